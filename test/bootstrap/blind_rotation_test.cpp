#include "tfhepp2/bootstrap/blind_rotation.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/bootstrap/probabilistic.hpp"
#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/poly/fftw.hpp"

namespace {

using namespace tfhepp2;
using rotation::Blockwise;
using rotation::Cggi;
using rotation::Unfolded;
using test::noiseless;
using test::Ring;
using test::U128;
using test::U32;
using test::U64;
using test::WithBackend;

template <std::size_t Dimension, class R, class G, class Strategy = Cggi<>, class Secret = secret::Binary>
struct Rotating {
  using Lwe = test::Lwe<U32, Dimension, -20, Secret>;
  using Ring = R;
  using RotationGadget = G;
  using Rotation = Strategy;
};

/// The noise added to uniform accumulators by uniform inputs, over many keys and all paths.
template <class P>
NoiseReport rotation_noise() {
  using R = typename P::Ring;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  const auto paths = test::supported_paths();
  std::size_t round = 0;
  const auto trial = [&](NoiseMeter& noise, const auto& lwe_key, const auto& ring_key) {
    const RotationKey<P> key(SeededRotationKey<P>::generate(lwe_key, ring_key, random, workspace), workspace,
                             paths[round++ % paths.size()]);
    std::vector<RotationInput<P>> in(4);
    std::vector<Trlwe<R>> accumulators;
    std::vector<PolynomialOf<R>> expected;
    for (auto& input : in) {
      modulus_switch(input, inputs.uniform<Tlwe<typename P::Lwe>>());
      accumulators.push_back(inputs.uniform<Trlwe<R>>());
      const std::size_t turn = phase(input, lwe_key) / rotation_shape<P>.extension;
      expected.push_back(test::rotated(phase(accumulators.back(), ring_key), (2 * R::degree - turn) % (2 * R::degree)));
    }
    blind_rotate<P>(accumulators, key, in, workspace);
    for (std::size_t i = 0; i < in.size(); ++i) noise.add(phase(accumulators[i], ring_key), expected[i]);
  };
  return measure_noise<typename P::Lwe, R>(ring_shape<R>.exact_products ? 30 : 120, noise::blind_rotation<P>, random,
                                           trial);
}

TEMPLATE_TEST_CASE("a blind rotation multiplies by X^-phase and adds the modelled noise", "",
                   (Rotating<15, Ring<U32, 256, 1, -25>, Gadget<7, 3>>),
                   (Rotating<16, Ring<U64, 256, 1, -45>, Gadget<23, 1>>),
                   (Rotating<16, Ring<U64, 256, 1, -45>, Gadget<23, 1>, Cggi<Compensation::mean>>),
                   (Rotating<15, Ring<U64, 256, 1, -47>, Gadget<23, 1>, Unfolded<2>>),
                   (Rotating<14, Ring<U32, 256, 1, -25>, Gadget<7, 3>, Unfolded<3>>),
                   (Rotating<16, WithBackend<Ring<U64, 256, 1, -45>, backend::Fftw>, Gadget<23, 1>>),
                   (Rotating<9, test::ByLimbs<Ring<U128, 256, 1, -100, secret::Gaussian<>>>, Gadget<40, 2>>),
                   (Rotating<9, Ring<U128, 256, 1, -100>, Gadget<50, 1>, Unfolded<2>>)AND_IN_FULL(
                       (Rotating<9, Ring<U64, 256, 2, -50, secret::Ternary>, Gadget<12, 3>>),
                       (Rotating<16, Ring<U64, 256, 1, -47>, Gadget<23, 1>, Unfolded<2, Compensation::mean>>),
                       (Rotating<14, Ring<U32, 256, 1, -25>, Gadget<7, 3>, Unfolded<4>>),
                       (Rotating<11, Ring<U64, 256, 1, -47>, Gadget<23, 1>, Unfolded<8>>),
                       (Rotating<15, WithBackend<Ring<U32, 256, 1, -25>, backend::Fftw>, Gadget<7, 3>, Unfolded<2>>))) {
  CHECK_REPORT(rotation_noise<TestType>());
}

using NineTerms = rotation::Ginx<1, 2, 4, 8, 16, 32, 64, 128, -256>;

TEMPLATE_TEST_CASE("so does one with probabilistic digits, or under a secret as wide as the root of 512", "",
                   (Rotating<15, Ring<U32, 256, 1, -25>, Gadget<7, 3>, rotation::Probabilistic>),
                   (Rotating<16, Ring<U64, 256, 1, -55>, Gadget<23, 1>, rotation::Probabilistic>),
                   (Rotating<4, Ring<U32, 256, 1, -25>, Gadget<7, 3>, NineTerms, secret::Gaussian<2263>>)) {
  CHECK_REPORT(rotation_noise<TestType>());
}

TEST_CASE("probabilistic digits and their remainder have mean zero, whatever the word") {
  using G = Gadget<3, 2>;
  constexpr unsigned unit = 22;  // the words have ten bits, of which the gadget drops four
  for (U32 word = 0; word < 1024; ++word) {
    std::array<int, 3> sums{};
    int widest = 0;
    for (U32 coins = 0; coins < 1024; ++coins) {
      const auto digits = detail::probabilistic_digits<G>(word << unit, coins << unit);
      const int remainder = (static_cast<int>(word) - 128 * digits[0] - 16 * digits[1] + 1536) % 1024 - 512;
      sums = {sums[0] + digits[0], sums[1] + digits[1], sums[2] + remainder};
      widest = std::max({widest, 2 * std::abs(digits[0]), 2 * std::abs(digits[1]), std::abs(remainder)});
    }
    REQUIRE(sums == std::array{0, 0, 0});
    REQUIRE(widest < 16);
  }
}

template <unsigned Size, class R, class G, unsigned Extension = 1>
using InBlocks = Rotating<8 * Size, R, G, Blockwise<Extension>, secret::BlockBinary<Size>>;
using CappedRing = Ring<U64, 256, 1, -47, secret::Capped<secret::Ternary>>;
using FftwRing = WithBackend<Ring<U32, 256, 1, -25>, backend::Fftw>;

TEMPLATE_TEST_CASE("so does one by blocks, plain or extended, under the heaviest keys", "",
                   (InBlocks<4, CappedRing, Gadget<23, 1>>), (InBlocks<4, CappedRing, Gadget<23, 1>, 4>),
                   (InBlocks<3, Ring<U64, 256, 3, -40, secret::Capped<secret::Binary>>, Gadget<18, 1>>),
                   (InBlocks<2, Ring<U32, 256, 1, -25>, Gadget<7, 3>, 2>), (InBlocks<2, FftwRing, Gadget<7, 3>, 2>),
                   (Rotating<15, CappedRing, Gadget<23, 1>, Blockwise<2>>),
                   (Rotating<16, CappedRing, Gadget<23, 1>, Cggi<>, secret::BlockBinary<4>>)) {
  CHECK_REPORT(rotation_noise<TestType>());
}

TEMPLATE_TEST_CASE("a batch, whose accumulators go abreast, has the very words of single rotations", "",
                   (InBlocks<4, CappedRing, Gadget<23, 1>>), (InBlocks<4, CappedRing, Gadget<12, 3>>),
                   (InBlocks<3, Ring<U64, 256, 3, -40, secret::Capped<secret::Binary>>, Gadget<18, 1>>),
                   (Rotating<15, Ring<U64, 256, 1, -47>, Gadget<23, 1>, Unfolded<2>>),
                   (Rotating<5, Ring<U64, 2048, 1, -47>, Gadget<23, 1>, Unfolded<2>>)AND_IN_FULL(
                       (Rotating<4, Ring<U32, 8192, 1, -25>, Gadget<7, 3>, rotation::Ternary, secret::Ternary>))) {
  using P = TestType;
  test::Inputs inputs(2);
  Workspace workspace;
  std::vector<RotationInput<P>> in(21);  // runs of 8 and of 13
  std::vector<Trlwe<typename P::Ring>> start;
  for (auto& input : in) {
    modulus_switch(input, inputs.uniform<Tlwe<typename P::Lwe>>());
    start.push_back(inputs.uniform<Trlwe<typename P::Ring>>());
  }
  SeededRotationKey<P> seeded(Seed{1});
  for (auto& word : seeded.bodies()) word = inputs.word<typename P::Ring::Torus>();
  std::ranges::fill(in[3].words().first(4), 0);  // a single rotation skips this step
  for (const Simd simd : test::supported_paths()) {
    const RotationKey<P> key(seeded, workspace, simd);
    auto together = start;
    auto apart = start;
    blind_rotate<P>(together, key, in, workspace);
    for (std::size_t i = 0; i < in.size(); ++i) blind_rotate<P>(apart[i], key, in[i], workspace);
    CAPTURE(to_string(simd));
    CHECK((together == apart));
  }
}

TEST_CASE("mean compensation halves the blind rotation's rounding noise") {
  using R = Ring<U32, 256, 1, noiseless>;
  const auto plain = rotation_noise<Rotating<15, R, Gadget<7, 3>>>();
  const auto compensated = rotation_noise<Rotating<15, R, Gadget<7, 3>, Cggi<Compensation::mean>>>();
  CHECK(compensated.errors.variance() / plain.errors.variance() == Approx(0.5).margin(0.04));
}

}  // namespace
