#include "tfhepp2/keyswitch/key_switch.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/switch_noise.hpp"
#include "tfhepp2/params/noise.hpp"

namespace {

using namespace tfhepp2;
using test::Lwe;
using test::noiseless;
using test::U128;
using test::U16;
using test::U32;
using test::U64;

template <class F, class T, class Gadget>
struct Switch {
  using From = F;
  using To = T;
  using G = Gadget;
};

/// The noise added to uniform samples, over many keys. Every path must give the same words.
template <class S>
NoiseMeter switch_noise(Compensation compensation) {
  using From = typename S::From;
  using To = typename S::To;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace two_threads(2);
  Workspace workspace;
  NoiseMeter noise;
  for (std::size_t round = 0; round < 200; ++round) {
    const auto from = detail::modelled_secret<From>(random);
    const auto to = TlweKey<To>::generate(random);
    const auto seeded = SeededKeySwitchKey<From, To, typename S::G>::generate(from, to, random, workspace);
    std::vector<Tlwe<From>> in(1 + 2 * round);
    for (auto& sample : in) sample = inputs.uniform<Tlwe<From>>();
    std::vector<Tlwe<To>> out(in.size());
    key_switch(out, KeySwitchKey(seeded, workspace), in, workspace, compensation);
    for (std::size_t i = 0; i < in.size(); ++i) {
      noise.add(detail::rescale<typename From::Torus>(phase(out[i], to)), phase(in[i], from));
    }
    if (round > 5) continue;
    for (const Simd simd : test::supported_paths()) {
      const KeySwitchKey key(seeded, workspace, simd);
      std::vector<Tlwe<To>> again(in.size());
      key_switch(again, key, in, two_threads, compensation);
      key_switch(again[0], key, in[0], workspace, compensation);
      REQUIRE(again == out);
    }
  }
  return noise;
}

template <unsigned Levels>
using ThroughRing = Gadget<1, Levels, KeyRows::through_ring>;
using InBlocks = secret::BlockBinary<4>;

TEMPLATE_TEST_CASE(
    "a key switch adds the modelled noise", "", (Switch<Lwe<U32, 256, -30>, Lwe<U32, 63, -20>, Gadget<3, 5>>),
    (Switch<Lwe<U64, 255, -50>, Lwe<U32, 65, -22>, Gadget<4, 3>>),
    (Switch<Lwe<U64, 100, -50>, Lwe<U16, 130, -14>, Gadget<2, 5>>),
    (Switch<Lwe<U64, 100, -50, secret::Gaussian<>>, Lwe<U64, 7, -45, secret::Ternary>, Gadget<16, 2>>),
    (Switch<Lwe<U64, 100, -50>, Lwe<U32, 200, noiseless>, Gadget<4, 6, KeyWords::trimmed>>),
    (Switch<Lwe<U32, 100, -30>, Lwe<U32, 5, -25>, Gadget<1, 32>>),
    (Switch<Lwe<U64, 100, -50>, Lwe<U32, 37, -15>, Gadget<4, 8, KeyRows::per_value>>),
    (Switch<Lwe<U32, 100, -30>, Lwe<U16, 70, -14>, Gadget<3, 4, KeyWords::compressed>>),
    (Switch<Lwe<U128, 100, -99, secret::Ternary>, Lwe<U128, 9, -110>, Gadget<20, 5>>),
    (Switch<Lwe<U128, 100, -99>, Lwe<U32, 9, -25>, Gadget<8, 4>>),
    (Switch<Lwe<U64, 512, -50, secret::Capped<secret::Ternary>>, Lwe<U32, 200, -14, InBlocks>, ThroughRing<12>>),
    (Switch<Lwe<U32, 300, -30>, Lwe<U32, 256, noiseless>, ThroughRing<16>>)) {
  using From = typename TestType::From;
  using To = typename TestType::To;
  using G = typename TestType::G;
  const auto plain = switch_noise<TestType>(Compensation::none);
  CHECK_NOISE_CLOSELY(plain, test::mean_key_switch<From, To, G, Compensation::none>());
  CHECK(plain.variance() < 1.03 * noise::key_switch<From, To, G, Compensation::none>);
  const auto compensated = switch_noise<TestType>(Compensation::mean);
  CHECK_NOISE_CLOSELY(compensated, test::mean_key_switch<From, To, G>());
  CHECK(compensated.variance() < 1.03 * noise::key_switch<From, To, G>);
}

TEST_CASE("mean compensation halves the key switch's rounding noise") {
  using S = Switch<Lwe<U64, 255, -50>, Lwe<U32, 65, noiseless>, Gadget<4, 3>>;
  CHECK(switch_noise<S>(Compensation::mean).variance() / switch_noise<S>(Compensation::none).variance() ==
        Approx(0.5).margin(0.04));
}

/// The variance under the noisiest of many keys. The masks need no rounding, so it is that of the rows alone.
template <class From, class To, class G>
double noisiest_rows() {
  auto random = test::seeded_random(3);
  test::Inputs inputs(3);
  Workspace workspace;
  std::vector<Tlwe<From>> in(2000);
  std::vector<Tlwe<To>> out(in.size());
  for (auto& sample : in) {
    for (auto& word : sample.mask()) word = inputs.word<U32>() << (32 - G::levels);
  }
  double most = 0;
  for (int round = 0; round < 150; ++round) {
    const auto from = TlweKey<From>::generate(random);
    const auto to = TlweKey<To>::generate(random);
    const KeySwitchKey key(SeededKeySwitchKey<From, To, G>::generate(from, to, random, workspace), workspace);
    key_switch(out, key, in, workspace);
    NoiseMeter noise;
    for (std::size_t i = 0; i < in.size(); ++i) noise.add(phase(out[i], to), phase(in[i], from));
    most = std::max(most, noise.variance());
  }
  return most;
}

TEST_CASE("through a ring to a capped secret, no key is noisier than the model") {
  using From = Lwe<U32, 2, -30>;
  using Capped = Lwe<U32, 8, -20, InBlocks>;
  using G = ThroughRing<6>;
  constexpr double modelled =
      noise_model::key_switch(lwe_shape<From>, lwe_shape<Capped>,
                              {.base_bits = 1, .levels = 6, .key_rows = G::key_rows}, Compensation::mean)
          .key;
  CHECK(noisiest_rows<From, Capped, G>() / modelled == Approx(1).margin(0.1));
  CHECK(noisiest_rows<From, Lwe<U32, 8, -20>, G>() / modelled > 1.2);
}

TEST_CASE("a key switch works in place, and refuses bad spans") {
  using P = Lwe<U32, 63, -25>;
  auto random = test::seeded_random(2);
  Workspace workspace;
  const auto from = TlweKey<P>::generate(random);
  const auto to = TlweKey<P>::generate(random);
  const KeySwitchKey key(SeededKeySwitchKey<P, P, Gadget<4, 4>>::generate(from, to, random, workspace), workspace);
  std::vector samples{encrypt(1U << 30U, from, random), encrypt(3U << 29U, from, random)};
  const std::span both(samples);
  CHECK_THROWS_AS(key_switch(both.first(1), key, both, workspace), SizeError);
  key_switch(both.first(0), key, both.first(0), workspace);
  key_switch(both, key, both, workspace);
  CHECK(to_real(phase(samples[0], to)) == Approx(0.25).margin(0.001));
  CHECK(to_real(phase(samples[1], to)) == Approx(0.375).margin(0.001));
}

TEST_CASE("an adopted key keeps its masks through a move to itself") {
  using P = Lwe<U32, 3, -25>;
  using Key = SeededKeySwitchKey<P, P, Gadget<4, 1>>;
  Key key = Key::from_words(std::vector<U32>(Key::row_count * Tlwe<P>::word_count, 7));
  Key& same = key;
  key = std::move(same);
  std::vector<U32> row(Tlwe<P>::word_count);
  key.expand_row(row, 2);
  CHECK(row == std::vector<U32>(row.size(), 7));
}

}  // namespace
