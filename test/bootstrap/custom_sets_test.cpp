// Sets at the edges of what is allowed, as a user might write them.

#include <vector>

#include "support/catch.hpp"
#include "support/keys.hpp"
#include "support/params.hpp"

namespace {

using namespace tfhepp2;
using test::Lwe;
using test::Ring;
using test::Set;
using test::U128;
using test::U16;
using test::U32;
using test::U64;

// Gadgets one bit below the word and at it, ranks 1 to 4, odd dimensions, and the least and the largest degree.
using FullWords = Set<Lwe<U32, 1, -28>, Ring<U32, 256, 2, -30>, Gadget<8, 4>, Gadget<4, 8>>;
using AlmostFullWords = Set<Lwe<U16, 3, -15>, Ring<U64, 256, 3, -60>, Gadget<21, 3>, Gadget<1, 15>>;
using RankFour = Set<Lwe<U32, 5, -31>, Ring<U32, 256, 4, -31, secret::Ternary>, Gadget<11, 2>, Gadget<7, 4>, Blocks<2>,
                     rotation::Cggi<>, Order::rotation_first>;
using LargestDegree = Set<Lwe<U32, 3, -28>, Ring<U64, 16384, 1, -60>, Gadget<23, 1>, Gadget<4, 5>>;
using WidestWords = Set<Lwe<U128, 3, -110>, Ring<U128, 256, 1, -120>, Gadget<64, 2>, Gadget<32, 4>>;
// Blocks on the other words and on short keys, the largest extension, and key switches through a ring.
using ExtendedBlocks = Set<Lwe<U32, 6, -28, secret::BlockBinary<3>>, Ring<U64, 256, 2, -60>, Gadget<23, 1>,
                           Gadget<1, 28, KeyRows::through_ring>, Blocks<2>, rotation::Blockwise<8>>;
using OneWideBlock =
    Set<Lwe<U32, 4, -28, secret::BlockBinary<4>>, test::ByLimbs<Ring<U128, 256, 1, -100>>, Gadget<24, 1>,
        Gadget<1, 12, KeyRows::through_ring>, Blocks<2>, rotation::Blockwise<>, Order::rotation_first>;

TEMPLATE_TEST_CASE("a custom set bootstraps every message on every path", "", FullWords, AlmostFullWords, RankFour,
                   LargestDegree, WidestWords, ExtendedBlocks, OneWideBlock) {
  using P = TestType;
  using T = typename RestingLwe<P>::Torus;
  const auto table =
      make_test_vector<typename P::Ring, 2>([](unsigned m) { return encode<typename P::Ring::Torus, 2>(3 - m); });
  for (const Simd simd : test::supported_paths()) {
    test::BareKeys<P> keys(1, simd);
    std::vector<Tlwe<RestingLwe<P>>> samples(4);
    for (unsigned m = 0; m < 4; ++m) samples[m] = encrypt(encode<T, 2>(m), keys.resting(), keys.random);
    bootstrap<P>(samples, keys.server, samples, table, keys.workspace);
    for (unsigned m = 0; m < 4; ++m) CHECK(decode<2>(phase(samples[m], keys.resting())) == 3 - m);
  }
}

}  // namespace
