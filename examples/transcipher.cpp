// Counts the lines and the digits of a file that stays encrypted with AES, and adds up its bytes.

#include <tfhepp2/tfhepp2.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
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

void draw_progress(std::uint64_t done, std::uint64_t size) {
  constexpr std::uint64_t width = 40;
  const std::uint64_t filled = done >= size ? width : done * width / size;
  std::cerr << "\r[" << std::string(filled, '#') << std::string(width - filled, ' ') << "] " << done << " of " << size
            << " bytes";
}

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
  const Evaluator<P> evaluator(client.server_key(Keys::aes));
  const Aes<P> aes(evaluator, encrypt_aes_key(client, aes_key));

  // The server keeps three running totals, and adds to them a block at a time.
  std::array totals{evaluator.constant(0U), evaluator.constant(0U), evaluator.constant(0U)};
  std::vector<Encrypted<std::uint8_t, P>> bytes;
  const auto add_bytes = [&](std::uint64_t done) {
    totals[0] += sum<unsigned>(elementwise([](const auto& byte) { return cast<UInt<1>>(byte == '\n'); }, bytes));
    totals[1] += sum<unsigned>(elementwise([](const auto& byte) { return cast<UInt<1>>(byte - '0' < 10); }, bytes));
    totals[2] += sum<unsigned>(bytes);
    bytes.clear();
    draw_progress(done, size);
  };
  draw_progress(0, size);
  aes.transcipher(file, counter, [&](auto byte) { bytes.push_back(std::move(byte)); }, {.progress = add_bytes});
  std::cerr << '\n';

  std::cout << client.decrypt(totals[0]) << " lines, " << client.decrypt(totals[1])
            << " digits, and the bytes add up to " << client.decrypt(totals[2]) << '\n';
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, analyse); }
