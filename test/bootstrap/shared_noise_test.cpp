// What rotations have in common under one key, and how their noise differs from key to key.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/bootstrap/blind_rotation.hpp"
#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/params/ring_noise.hpp"
#include "tfhepp2/params/sets/insecure/tiny.hpp"
#include "tfhepp2/params/sets/integers.hpp"

namespace {

using namespace tfhepp2;

/// The ring and the rotation of `params::Integers`, for eight steps. So whatever the first adds stands out.
struct EightSteps {
  using Lwe = test::Lwe<test::U32, 16, -24>;
  using Ring = params::Integers::Ring;
  using Rotation = params::Integers::Rotation;
  using RotationGadget = params::Integers::RotationGadget;
};

/// Rotates clear tables under one key. Each differs from the last by the least that the gadget sees.
template <class P>
class Rotations {
  using Ring = typename P::Ring;

 public:
  explicit Rotations(std::uint8_t seed) : random_(test::seeded_random(seed)) {}

  /// A new encryption of one message.
  [[nodiscard]] RotationInput<P> input() {
    RotationInput<P> switched;
    modulus_switch(switched, encrypt(encode<test::U32, 4>(3), lwe_, random_));
    return switched;
  }

  /// Adds the noise of the sum of so many rotations, each of the input that `next()` gives.
  template <class Next>
  void add_sum(NoiseMeter& noise, std::size_t count, const Next& next) {
    Trlwe<Ring> sum;
    PolynomialOf<Ring> expected;
    for (std::size_t i = 0; i < count; ++i) {
      const RotationInput<P>& in = next();
      table_[i % Ring::degree] += gadget_weight<typename P::RotationGadget, test::U64>(0);
      auto accumulator = Trlwe<Ring>::trivial(table_);
      blind_rotate<P>(accumulator, key_, in, workspace_);
      sum += accumulator;
      expected += test::rotated(table_, (2 * Ring::degree - phase(in, lwe_)) % (2 * Ring::degree));
    }
    noise.add(phase(sum, ring_), expected);
  }

 private:
  Random random_;
  Workspace workspace_;
  TlweKey<typename P::Lwe> lwe_ = TlweKey<typename P::Lwe>::generate(random_);
  TrlweKey<Ring> ring_ = TrlweKey<Ring>::generate(random_);
  RotationKey<P> key_{SeededRotationKey<P>::generate(lwe_, ring_, random_, workspace_), workspace_};
  PolynomialOf<Ring> table_ =
      make_test_vector<Ring, 4>([](unsigned m) { return encode<test::U64, 4>((7 * m + 11) % 16); });
};

/// The variance of a sum of so many rotations, if each two share all that the model allows.
template <class P>
double modelled_sum(double count) {
  return count * (noise::blind_rotation<P> + (count - 1) * noise_model::shared_by_rotations(rotation_shape<P>));
}

TEST_CASE("rotations of a clear table have the modelled noise, and add up as independent ones under every key") {
  // Were even one of the eight steps shared, a sum of 32 would have five times the variance.
  const bool on_one_input = GENERATE(true, false);
  constexpr std::size_t count = 32;
  NoiseMeter all;
  for (std::uint8_t seed = 0; seed < 40; ++seed) {
    Rotations<EightSteps> rotations(seed);
    NoiseMeter own;
    for (int round = 0; round < 4; ++round) {
      const auto first = rotations.input();
      rotations.add_sum(own, count, [&] { return on_one_input ? first : rotations.input(); });
    }
    CHECK(own.variance() < 2 * modelled_sum<EightSteps>(count));
    all += own;
  }
  // Over half of this noise is the FFT's, which errs a fifth less on the AVX2 path.
  CHECK(all.variance() / (count * noise::blind_rotation<EightSteps>) == Approx(0.95).margin(0.2));
}

TEST_CASE("the bias of ties shows in a long sum of rotations of one input, as the model counts it") {
  using P = params::insecure::TinyIntegers;
  constexpr std::size_t count = 2000;
  NoiseMeter noise;
  for (std::uint8_t seed = 0; seed < 40; ++seed) {
    Rotations<P> rotations(seed);
    const auto in = rotations.input();
    rotations.add_sum(noise, count, [&]() -> const auto& { return in; });
  }
  REQUIRE(modelled_sum<P>(count) > 2 * count * noise::blind_rotation<P>);
  CHECK(noise.variance() / modelled_sum<P>(count) == Approx(1).margin(0.25));
}

TEST_CASE("a rotation's noise differs from key to key as the model says") {
  using P = params::insecure::TinyIntegers;
  constexpr std::uint8_t keys = 200;
  double squares = 0;
  for (std::uint8_t seed = 0; seed < keys; ++seed) {
    Rotations<P> rotations(seed);
    NoiseMeter own;
    for (int round = 0; round < 100; ++round) rotations.add_sum(own, 1, [&] { return rotations.input(); });
    squares += std::pow(own.variance() / noise::blind_rotation<P> - 1, 2);
  }
  CHECK(std::sqrt(squares / keys) / noise_model::rotation_deviation(rotation_shape<P>) == Approx(1).margin(0.15));
}

}  // namespace
