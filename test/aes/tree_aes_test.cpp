#include <array>
#include <cstddef>

#include "support/reference_aes.hpp"
#include "support/variants.hpp"
#include "tfhepp2/aes/tree_aes.hpp"
#include "tfhepp2/params/sets/nibbles.hpp"
#include "tfhepp2/params/sets/paper/trama.hpp"

namespace {

using namespace tfhepp2;
using test::Bytes;

template <unsigned Bits>
struct Base : test::Set<test::Lwe<test::U32, 4, -24>, test::Ring<test::U64, 256, 1, -50>, Gadget<23, 1>, Gadget<4, 4>,
                        Blocks<Bits>> {
  using TraceGadget = Gadget<23, 1>;
};

/// Returns the rotations of one encryption.
template <class P, class Cipher = TreeAes<P>>
std::size_t check_cipher(TreeSharing sharing, const AesBlock& key, const Bytes& plain, bool back) {
  test::BareKeys<P> keys(1);
  Workspace workspace(2);
  const auto packing = test::make_key<EmbeddingKey<P>>(keys);
  const Cipher aes(sharing);
  const auto round_keys = aes.encrypt_round_keys(key, keys.ring, keys.random);
  auto state = aes.encrypt_bytes(plain, keys.ring, keys.random);
  const std::size_t rotations = aes.encrypt(state, keys.server, packing, round_keys, workspace);
  CHECK(aes.decrypt_bytes(state, keys.ring) == test::aes_blocks(key, plain));
  if (back) aes.decrypt(state, keys.server, packing, round_keys, workspace);
  if (back) CHECK(aes.decrypt_bytes(state, keys.ring) == plain);
  state.pop_back();
  CHECK_THROWS_AS(aes.encrypt(state, keys.server, packing, round_keys, workspace), SizeError);
  return rotations;
}

TEST_CASE("the tree method is AES in bases 4, 8 and 16, in both directions") {
  test::Inputs inputs(1);
  CHECK(test::aes_blocks(test::fips_key, test::bytes_in(test::fips_plain)) == test::bytes_in(test::fips_cipher));
  CHECK(check_cipher<Base<4>>(TreeSharing::shared, test::fips_key, test::bytes_in(test::fips_plain), true) == 3488);
  check_cipher<Base<4>>(TreeSharing::shared, test::random_bytes(inputs, AesBlock{}),
                        test::random_bytes(inputs, Bytes(32)), false);
  check_cipher<Base<3>>(TreeSharing::shared, test::random_bytes(inputs, AesBlock{}),
                        test::random_bytes(inputs, Bytes(16)), true);
  check_cipher<Base<2>>(TreeSharing::shared, test::random_bytes(inputs, AesBlock{}),
                        test::random_bytes(inputs, Bytes(16)), true);
}

TEST_CASE("without sharing, the counts are those of the paper's Tables 2 and 4") {
  const auto counts = []<class P>(P /*set*/) {
    const TreeAes<P> aes(TreeSharing::none);
    return std::array{aes.xor_rotations(), aes.table_rotations(),
                      check_cipher<P>(TreeSharing::none, test::fips_key, test::bytes_in(test::fips_plain), false)};
  };
  CHECK(counts(Base<4>{}) == std::array<std::size_t, 3>{4, 4, 4224});
  CHECK(counts(Base<3>{}) == std::array<std::size_t, 3>{6, 30, 17088});
  CHECK(counts(Base<2>{}) == std::array<std::size_t, 3>{8, 88, 44288});
}

TEST_CASE("the chaining method is AES in base 4, with one rotation for each digit of an XOR") {
  using P = Base<4>;
  const Bytes plain = test::bytes_in(test::fips_plain);
  const ChainingAes<P> aes(TreeSharing::none);
  CHECK(aes.xor_rotations() == 4);
  CHECK(aes.table_rotations() == 4 * (2 + 1));
  // The paper's block has 608 XORs and 448 tables.
  CHECK(check_cipher<P, ChainingAes<P>>(TreeSharing::none, test::fips_key, plain, false) == 608 * 4 + 448 * 12);
  CHECK(check_cipher<P, ChainingAes<P>>(TreeSharing::shared, test::fips_key, plain, true) < 608 * 4 + 448 * 12);
  CHECK(ChainingAes<params::paper::Trama4Chaining>().log2_failure() <= -32);  // as the paper says of it
}

TEST_CASE("the sound set for the tree method has 128 bits, and fails at most once in 2^128") {
  CHECK(security_bits<params::Nibbles> >= 128);
  CHECK(TreeAes<params::Nibbles>().log2_failure() <= -128);
}

}  // namespace
