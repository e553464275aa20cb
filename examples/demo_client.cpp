// The client of the demo. It alone holds the secret key; FOLDER is all that it shares with demo_server.

#include <tfhepp2/client.hpp>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string_view>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using P = params::Standard;
using std::filesystem::path;

constexpr std::string_view usage =
    R"(usage: demo_client encrypt KEY_FILE FOLDER N A B X Y   (a 32-bit N; bits A and B; X and Y from 0 to 15)
       demo_client decrypt KEY_FILE FOLDER
)";

void encrypt_inputs(const path& key_file, const path& folder, const example::Arguments& values) {
  const auto n = example::parse_number<std::uint32_t>("N", values[0], 0, UINT32_MAX);
  const bool a = example::parse_number("A", values[1], 0, 1) == 1;
  const bool b = example::parse_number("B", values[2], 0, 1) == 1;
  const Small<4> x(example::parse_number("X", values[3], 0, 15));
  const Small<4> y(example::parse_number("Y", values[4], 0, 15));

  // A key that exists is kept, since replacing it would lose all that it has encrypted.
  const bool known = std::filesystem::exists(key_file);
  const auto client = known ? load<ClientKey<P>>(key_file) : ClientKey<P>::generate();
  if (!known) save_secret(key_file, client);
  save(folder / "server.key", client.server_key());
  save(folder / "n.ct", client.encrypt(n));
  save(folder / "a.ct", client.encrypt(a));
  save(folder / "b.ct", client.encrypt(b));
  save(folder / "x.ct", client.encrypt(x));
  save(folder / "y.ct", client.encrypt(y));
  std::cout << "client: encrypted n = " << n << ", a = " << a << ", b = " << b << ", x = " << x << ", y = " << y
            << "; the server key is " << std::filesystem::file_size(folder / "server.key") / 1'000'000 << " MB\n";
}

void decrypt_results(const path& key_file, const path& folder) {
  const auto client = load<ClientKey<P>>(key_file);
  const auto bit = [&](const char* name) { return client.decrypt(load<Ciphertext<bool, P>>(folder / name)); };
  const auto number = [&](const char* name) { return client.decrypt(load<Ciphertext<Small<4>, P>>(folder / name)); };
  std::ostringstream results;
  results << "client: decrypted the results\n"
          << "  (n > 10 ? n * n : n + 2) = " << client.decrypt(load<Ciphertext<std::uint32_t, P>>(folder / "out.ct"))
          << "\n  a AND b = " << bit("and.ct") << "\n  a NAND b = " << bit("nand.ct") << "\n  a OR b = " << bit("or.ct")
          << "\n  a XOR b = " << bit("xor.ct") << "\n  (x >= 8 ? a : b) = " << bit("mux.ct")
          << "\n  (x + y) mod 16 = " << number("sum.ct") << "\n  ((x + y)^2 + 1) mod 16 = " << number("table.ct")
          << '\n';
  std::cout << results.str() << std::ifstream(folder / "report.txt").rdbuf();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, usage, [](const example::Arguments& arguments) {
    if (arguments.size() == 8 && arguments[0] == "encrypt") {
      encrypt_inputs(arguments[1], arguments[2], {arguments.begin() + 3, arguments.end()});
    } else if (arguments.size() == 3 && arguments[0] == "decrypt") {
      decrypt_results(arguments[1], arguments[2]);
    } else {
      throw example::UsageError("wrong arguments");
    }
  });
}
