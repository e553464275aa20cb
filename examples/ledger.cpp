// A confidential ledger for several tenants. Each command is one party's. The server is in support/ledger_server.hpp,
// and here it takes its requests from files, where a real one would from a network.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/arguments.hpp"
#include "support/ledger_server.hpp"

namespace {

using namespace ledger;
using Path = std::filesystem::path;

constexpr std::string_view usage =
    R"(usage: ledger join FOLDER SECRET_KEY PUBLIC_KEY      a tenant makes its keys, and gives the server one
       ledger seal PUBLIC_KEY REQUEST AMOUNT...      anyone encrypts amounts such as 12.50 for a tenant
       ledger serve FOLDER [MOST_ROTATIONS]          the server answers each line of its input
       ledger read SECRET_KEY REPLY                  a tenant reads which amounts were booked
       ledger balances FOLDER SECRET_KEY             a tenant reads its balances
A line is the file of a request, in quotes if it has spaces. Alone, it opens an account for each amount; accounts are
numbered from 0. After it may come the account that pays, and a payee for each amount. The reply goes to REQUEST.reply.
)";

void join(const Path& folder, const Path& secret_key, const Path& public_key) {
  const auto client = ClientKey<P>::generate();
  save_secret(secret_key, client);
  save(public_key, client.public_key());
  create_directories(folder / to_string(client.key_id()));
  save(folder / to_string(client.key_id()) / "server.key", client.server_key());
}

void answer_line(Server& server, const std::string& line) {
  std::istringstream words(line);
  std::string file;
  words >> std::quoted(file);
  std::vector<std::size_t> accounts;
  for (std::string word; words >> word;)
    accounts.push_back(example::parse_number<std::size_t>("an account", word, 0, UINT32_MAX));
  if (std::filesystem::file_size(file) > most_request_bytes)
    throw SizeError("'" + file + "' is too long for a request");
  std::ifstream in(file, std::ios::binary);
  std::ofstream out(file + ".reply", std::ios::binary);
  if (!in || !out) throw IoError("cannot read '" + file + "' and write its reply");
  const std::vector<char> body(std::istreambuf_iterator<char>(in), {});
  const std::vector<std::byte> reply = server.answer(std::as_bytes(std::span(body)), accounts);
  out.write(reinterpret_cast<const char*>(reply.data()), static_cast<std::streamsize>(reply.size())).flush();
  std::cout << (out ? "answered " : "booked, but could not write the reply to ") << file << '\n';
}

/// A bad request ends only itself.
void serve(Server server) {
  for (std::string line; std::getline(std::cin >> std::ws, line); std::cout << std::flush) {
    try {
      answer_line(server, line);
    } catch (const std::runtime_error& error) {
      std::cout << "refused: " << error.what() << '\n';
    }
  }
}

void run_command(const example::Arguments& words) {
  const std::string_view command = words.empty() ? "" : words[0];
  if (command == "join" && words.size() == 4) {
    join(words[1], words[2], words[3]);
  } else if (command == "seal" && words.size() >= 4) {
    const std::vector<Money> amounts(words.begin() + 3, words.end());
    save(Path(words[2]), load<PublicKey<P>>(Path(words[1])).encrypt_compact(amounts));
  } else if (command == "serve" && (words.size() == 2 || words.size() == 3)) {
    serve({words[1], words.size() == 2
                         ? 20'000
                         : example::parse_number<std::uint64_t>("MOST_ROTATIONS", words[2], 0, UINT64_MAX)});
  } else if (command == "read" && words.size() == 3) {
    for (const bool booked : load<ClientKey<P>>(Path(words[1])).decrypt(load<PackedList<bool, P>>(Path(words[2]))))
      std::cout << (booked ? "booked\n" : "declined\n");
  } else if (command == "balances" && words.size() == 3) {
    const auto client = load<ClientKey<P>>(Path(words[2]));
    for (const Money& balance :
         client.decrypt(load<Balances>(Path(words[1]) / to_string(client.key_id()) / "balances")))
      std::cout << balance << '\n';
  } else {
    throw example::UsageError("expected one of these commands, with its files");
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, run_command); }
