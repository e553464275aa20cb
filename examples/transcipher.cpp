// Counts the lines and the digits of a file that stays encrypted with AES, and adds up its bytes.

#include <tfhepp2/tfhepp2.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string_view>
#include <utility>
#include <vector>

#include "support/hex.hpp"

namespace {

using namespace tfhepp2;
using P = params::Integers;

constexpr std::string_view usage = R"(usage: transcipher FILE KEY_HEX IV_HEX
FILE comes from: openssl enc -aes-128-ctr -K KEY_HEX -iv IV_HEX -in TEXT -out FILE
Each 16 bytes take a few seconds.
)";

void analyse(const example::Arguments& arguments) {
  if (arguments.size() != 3) throw example::UsageError("expected a file, a key and an IV");
  const AesBlock aes_key = example::parse_block("the key", arguments[1]);
  const AesBlock counter = example::parse_block("the IV", arguments[2]);
  const std::filesystem::path path(arguments[0]);
  const std::uint64_t size = std::filesystem::file_size(path);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw IoError("cannot open '" + path.string() + "'");

  // The client sends these two once.
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(Keys::aes), {.deferred = true});
  const Aes<P> aes(evaluator, encrypt_aes_key(client, aes_key));

  // The server keeps three running totals, and adds to them a block at a time.
  std::array totals{evaluator.constant(0U), evaluator.constant(0U), evaluator.constant(0U)};
  std::vector<Encrypted<std::uint8_t, P>> bytes;
  ProgressBar bar(path.filename().string());
  std::uint64_t read = 0;
  const auto add_bytes = [&](std::uint64_t done) {
    for (const auto& byte : std::exchange(bytes, {})) {
      totals[0] += byte == '\n';
      totals[1] += byte - '0' < 10;
      totals[2] += cast<unsigned>(byte);
    }
    evaluator.run();
    bar(read = done, size);
  };
  bar(0, size);
  aes.transcipher(file, counter, [&](auto byte) { bytes.push_back(std::move(byte)); }, {.progress = add_bytes});
  std::cerr << read << " of " << size << " bytes\n";

  std::cout << client.decrypt(totals[0]) << " lines, " << client.decrypt(totals[1])
            << " digits, and the bytes add up to " << client.decrypt(totals[2]) << '\n';
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, analyse); }
