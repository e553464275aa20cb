// Tables 2 to 5 of Trama, Clet, Boudguiga and Sirdey, "A Homomorphic AES Evaluation in Less than 30 Seconds by Means of
// TFHE": one bootstrap, one table on a byte and one block, in each base, with the rotations that they take.

#include <cryptopp/aes.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "fixture.hpp"

namespace bench {
namespace {

template <class P>
struct TreeFixture : Fixture<P> {
  TreeFixture() : Fixture<P>(default_simd()) {}

  BootstrapKey<P> key = this->template make<BootstrapKey<P>>(this->lwe, this->ring);
  EmbeddingKey<P> packing = this->template make<EmbeddingKey<P>>(this->ring);
};

template <class P>
void one_bootstrap(benchmark::State& state) {
  TreeFixture<P> f;
  auto digits = TreeAes<P>::encrypt_bytes(std::array<std::uint8_t, 1>{3}, f.ring, f.random);
  const auto identity = make_test_vector<typename P::Ring, table_bits<P>>(encode<std::uint64_t, table_bits<P>>);
  time(state, [&] { bootstrap<P>(digits[0], f.key, digits[0], identity, f.workspace); });
  check(state, TreeAes<P>::decrypt_bytes(digits, f.ring)[0] == 3);
}

template <class P, class Cipher>
void one_table(benchmark::State& state) {
  TreeFixture<P> f;
  const Cipher aes(TreeSharing::none);
  const auto in = aes.encrypt_bytes(std::array<std::uint8_t, 1>{0x53}, f.ring, f.random);
  auto out = in;
  time(state, [&] { aes.substitute(out = in, f.key, f.packing, f.workspace); });
  check(state, aes.decrypt_bytes(out, f.ring)[0] == 0xed);
  state.counters["rotations"] = static_cast<double>(aes.table_rotations());
  state.counters["xor_rotations"] = static_cast<double>(aes.xor_rotations());
}

template <class P, class Cipher = TreeAes<P>>
void add_block(const std::string& name, TreeSharing sharing, std::size_t threads = 1) {
  add_timed(name, 1, [=](benchmark::State& state) {
    TreeFixture<P> f;
    Workspace workspace(threads);
    const Cipher aes(sharing);
    const AesBlock key{0x2b, 0x7e, 0x15, 0x16, 0x28, 0xae, 0xd2, 0xa6, 0xab, 0xf7, 0x15, 0x88, 0x09, 0xcf, 0x4f, 0x3c};
    std::vector<std::uint8_t> block(16, 7);
    const auto round_keys = aes.encrypt_round_keys(key, f.ring, f.random);
    auto digits = aes.encrypt_bytes(block, f.ring, f.random);
    for ([[maybe_unused]] auto iteration : state) {
      state.counters["rotations"] = static_cast<double>(aes.encrypt(digits, f.key, f.packing, round_keys, workspace));
      CryptoPP::AES::Encryption(key.data(), key.size()).ProcessBlock(block.data());
    }
    check(state, aes.decrypt_bytes(digits, f.ring) == block);
    state.counters["security_bits"] = security_bits<P>;
    state.counters["log2_failure"] = aes.log2_failure();
  });
}

template <class P, class Cipher = TreeAes<P>>
void add_base(const std::string& base) {
  add_timed("trama/" + base + "/bootstrap", 30, one_bootstrap<P>);
  add_timed("trama/" + base + "/table", 3, one_table<P, Cipher>);
  add_block<P, Cipher>("trama/" + base + "/block", TreeSharing::none, default_threads());
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_base<Sized<params::paper::Trama4>>("4");
  add_base<Sized<params::paper::Trama8>>("8");
  add_base<Sized<params::paper::Trama16>>("16");
  using Chaining = Sized<params::paper::Trama4Chaining>;
  add_base<Chaining, ChainingAes<Chaining>>("4-chaining");
  add_block<Sized<params::paper::Trama16>>("compare/aes-tree", TreeSharing::shared);
  add_block<Sized<params::paper::Trama16>>("two_threads/aes-tree", TreeSharing::shared, 2);
  add_block<Sized<params::Nibbles>>("set/Nibbles-aes-tree", TreeSharing::shared);
  return true;
}();

}  // namespace
}  // namespace bench
