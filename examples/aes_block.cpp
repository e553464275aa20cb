// Encrypts one AES-128 block homomorphically, with the key and the block both encrypted, and prints the decrypted
// result.

#include <tfhepp2/tfhepp2.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/hex.hpp"

namespace {

using namespace tfhepp2;
using Bytes = std::vector<std::uint8_t>;

template <class Body>
void timed(const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t rotations = body();
  std::cout << rotations << " rotations in "
            << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << " s on "
            << default_threads() << " threads\n";
}

Bytes by_circuit(const AesBlock& key, const AesBlock& block) {
  using P = params::Integers;
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(Keys::aes));
  const Aes<P> aes(evaluator, encrypt_aes_key(client, key));
  std::vector<Encrypted<std::uint8_t, P>> state;
  for (const std::uint8_t byte : block) state.push_back(evaluator.bind(client.encrypt(byte)));
  evaluator.watch({.progress = ProgressBar("AES")});
  timed([&] {
    const std::uint64_t before = evaluator.bootstrap_count();
    state = aes.encrypt(state);
    return evaluator.bootstrap_count() - before;
  });
  Bytes result;
  for (const auto& byte : state) result.push_back(client.decrypt(byte));
  return result;
}

Bytes by_tree(const AesBlock& key, const AesBlock& block) {
  using P = params::Nibbles;
  Random random;
  Workspace workspace(default_threads());
  const auto lwe_key = TlweKey<P::Lwe>::generate(random);
  const auto ring_key = TrlweKey<P::Ring>::generate(random);
  const BootstrapKey<P> server(SeededBootstrapKey<P>::generate(lwe_key, ring_key, random, workspace), workspace);
  const EmbeddingKey<P> packing(EmbeddingKey<P>::Seeded::generate(ring_key, random, workspace), workspace);
  const auto round_keys = TreeAes<P>::encrypt_round_keys(key, ring_key, random);
  auto state = TreeAes<P>::encrypt_bytes(block, ring_key, random);
  timed([&] { return TreeAes<P>().encrypt(state, server, packing, round_keys, workspace); });
  return TreeAes<P>::decrypt_bytes(state, ring_key);
}

void encrypt_block(const example::Arguments& arguments) {
  example::Arguments values;
  std::string_view method = "circuit";
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == "--method") {
      method = ++i < arguments.size() ? arguments[i] : "";
    } else {
      values.push_back(arguments[i]);
    }
  }
  if (values.size() != 2) throw example::UsageError("expected a key and a block");
  if (method != "tree" && method != "circuit")
    throw example::UsageError("--method must be tree or circuit, not '" + std::string(method) + "'");
  const AesBlock key = example::parse_block("the key", values[0]);
  const AesBlock block = example::parse_block("the block", values[1]);
  const Bytes result = method == "tree" ? by_tree(key, block) : by_circuit(key, block);
  for (const unsigned byte : result) std::cout << std::hex << byte / 16 << byte % 16;
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "usage: aes_block KEY_HEX BLOCK_HEX [--method tree|circuit]\n", encrypt_block);
}
