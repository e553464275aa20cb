// The selectors and the ladders that come from digits, beside their noise model. The ladders are written by hand, since
// a planner would leave no noise that can be seen.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "tfhepp2/runtime/leveled.hpp"

namespace {

using namespace tfhepp2;
using namespace tfhepp2::detail;
using P = params::FastIntegers;
using Session = test::Session<P>;
constexpr std::size_t degree = P::Ring::degree;

const std::vector<Session>& sessions() {
  static const auto all = map_indices(std::max({2U AND_IN_FULL(12U)}), [](std::size_t i) {
    return Session(static_cast<std::uint8_t>(1 + i), {.threads = 2}, Keys::quiet);
  });
  return all;
}

/// Ladders from the digits of some words.
class Bench {
 public:
  Bench(const Session& s, const std::vector<std::uint64_t>& words) : s_(&s), stage_(model()) {
    ladders.most = SIZE_MAX;
    auto random = test::seeded_random(100);
    for (const auto& word : s.evaluator.bind(s.client.encrypt(words, random, {.digits_alone = true})))
      numerals.push_back({stage_.import(*Access::handle(word).value), {64, false}});
  }

  Ladders ladders;
  std::vector<Numeral> numerals;
  std::vector<Ladder> roots;

  [[nodiscard]] const Model& model() const { return backend().model; }

  std::uint32_t selector(WordId word, std::uint32_t place) {
    return ladders.selector({.page = word, .coefficient = place, .computed = wave_bits});
  }

  /// A ladder of zero with a mask, and with the little noise of a packed constant.
  Ladder masked_zero() { return ladders.spread(static_cast<WordId>(numerals.size()), 1, 1, {}); }

  [[nodiscard]] RungNoise bound(Ladder ladder) const {
    return LadderNoise(ladders, model(), model().ladders.lean)(ladder);
  }

  /// The phases of each root, in turns.
  std::vector<std::vector<double>> run() {
    numerals.push_back({LeanVector<Wire>(1), {1, false}});
    LadderNodes nodes(stage_.graph(), ladders, Sort::lean, roots);
    nodes.write(roots, [&](WordId word) -> const Numeral& { return numerals[word]; });
    for (const Ladder root : roots) stage_.results.push_back({0, {nodes.wire(root)}});
    stage_.write_plan();

    std::atomic<std::uint64_t> rotations = 0;
    stage_.run(backend(), {nullptr, 2, nullptr, &rotations});
    return map_list(stage_.results, [&](const Stage::Result& result) {
      Trlwe<P::Ring> sample;
      load_words(sample, stage_.blocks_of(result, &backend())[0].sample->bytes.data());
      const auto phases = phase(sample, s_->client.ring_key());
      return map_list(phases.words(), [](std::uint64_t word) { return to_real(word); });
    });
  }

 private:
  [[nodiscard]] const Backend& backend() const { return backend_of(*Access::runtime(s_->evaluator)); }

  const Session* s_;
  Stage stage_;
};

TEST_CASE("a quiet rotation gives its selectors while its input keeps to the margin, and no further") {
  // The input is twice its digits, with a margin of 1/32. The switches take the last quarter of that.
  const int quarters = GENERATE(-5, -3, 3, 5);
  Bench bench(sessions()[0], {0xfedcba9876543210});
  for (std::size_t i = 0; i < 32; i += 2) bench.numerals[0].digits[i].offset += quarters * turn / 256;
  const WideInteger value = WideInteger::of(1);
  const Ladder one = bench.ladders.clear({&value, 1}, 1, 1, 1);
  for (std::uint32_t bit = 0; bit < 64; ++bit)
    bench.roots.push_back(bench.ladders.choose(bench.selector(0, bit), one, 0));
  const auto phases = bench.run();
  for (std::size_t x = 0; x < 16; ++x) {
    int found = 0;
    for (std::size_t bit = 0; bit < 4; ++bit) found |= (std::abs(phases[4 * x + bit][0]) > 0.25 ? 1 : 0) << bit;
    CHECK((found < 8 ? found : found ^ 7) == (static_cast<int>(x) + 16 + quarters / 4) % 16);
  }
}

TEST_CASE("a choice by a selector from digits has its modelled noise", "[noise]") {
  const std::uint32_t place = GENERATE(0U, 1U, 2U, 3U);
  // Each selector is set, since only then does it pass on the rounding. The top one reverses the others.
  const std::vector<std::uint64_t> words(2, 0x8888888888888888);
  NoiseMeter noise;
  double modelled = 0;
  for (const Session& s : sessions()) {
    Bench bench(s, words);
    for (std::uint32_t i = 0; i < 16 * words.size(); ++i)
      bench.roots.push_back(bench.ladders.choose(bench.selector(i / 16, i % 16 * 4 + place), bench.masked_zero(), 0));
    modelled = bench.bound(bench.roots[0]).variance;
    for (const auto& errors : bench.run()) {
      for (const double error : errors) noise.add(error);
    }
  }
  // As for the selectors of an upload, the model has the heaviest key, the caps, and the FFT that errs most.
  // Each selector's error is only two numbers, so chance leaves a deviation of a tenth.
  // The cap on the spectrum is for the worst key, and the mean key has 1 in its place.
  using Keys = LadderKeys<P::Ring>;
  const double typical =
      wave_noise(ring_shape<P::Ring>, Keys::trace_gadget, RingGadgetTraits<LeanGadget, P::Ring>::value,
                 noise::scheme_switch<P::Ring, LadderSwitchGadget>,
                 noise::bootstrap<QuietSet<P>> / spectrum_cap(degree / 8), place)
          .of_bit();
  INFO("a CMUX adds " << noise.variance() << " of " << typical << ", and at most " << modelled);
  CHECK(noise.variance() / modelled < 1.1);
  CHECK(noise.variance() / typical == Approx(1).margin(sessions().size() > 2 ? 0.15 : 0.35));
}

TEST_CASE("the ladder from digits has its modelled noise, and lacks no more than its bias", "[noise]") {
  // What a rung lacks is at one end of its range for zero, and at the other for all ones.
  const std::uint64_t word = GENERATE(std::uint64_t{0}, UINT64_MAX);
  constexpr std::size_t stride = degree / 128;
  constexpr std::size_t count = 24;
  NoiseMeter noise;
  double mean = 0;
  OwnError bound;
  for (const Session& s : sessions()) {
    Bench bench(s, std::vector(count, word));
    bound = spread_error(bench.model(), 32, 64, 1);
    for (WordId i = 0; i < count; ++i) bench.roots.push_back(bench.ladders.spread(i, 64, stride, bound));
    const auto phases = bench.run();
    for (std::size_t k = 16; k < 64; ++k) {
      const double exact = word == 0 ? 0 : -std::ldexp(1.0, -1 - static_cast<int>(k));
      // Two ladders of one word lack the same, and so differ by their noise.
      for (std::size_t i = 0; i < count; i += 2)
        noise.add((phases[i][k * stride] - phases[i + 1][k * stride]) / std::numbers::sqrt2);
      for (std::size_t i = 0; i < count && k % 2 == 1; ++i)
        mean += (phases[i][k * stride] - exact) / static_cast<double>(24 * count * sessions().size());
    }
  }
  INFO("variance " << noise.variance() << " of " << bound.variance << ", mean " << mean << " of " << bound.bias);
  // The model has the heaviest key, and chance leaves a deviation of 6%.
  CHECK(noise.variance() / bound.variance == Approx(0.95).margin(0.25));
  CHECK(std::abs(mean) < bound.bias);
  CHECK(std::abs(mean) > bound.bias / 8);
}

TEST_CASE("a ladder that is far too noisy fails, and less often than its bound says", "[noise]") {
  // A chain of choices, each by a selector of its own, and then 36 times that.
  std::size_t failures = 0;
  double predicted = 0;
  for (const Session& s : sessions()) {
    Bench bench(s, {0x8888888888888888});
    for (int chain = 0; chain < 4; ++chain) {
      Ladder ladder = bench.ladders.sum({{.ladder = bench.masked_zero(), .exponent = chain}});
      for (std::uint32_t bit = 0; bit < 64; ++bit) ladder = bench.ladders.choose(bench.selector(0, bit), ladder, 0);
      bench.roots.push_back(bench.ladders.sum({{.ladder = ladder, .factor = 36}}));
      predicted += degree * std::exp2(bench.bound(bench.roots.back()).log2_failure({0, 0.25}));
    }
    for (const auto& errors : bench.run())
      failures += static_cast<std::size_t>(std::ranges::count_if(errors, [](double e) { return std::abs(e) > 0.25; }));
  }
  INFO(failures << " rungs failed, of at most " << predicted);
  CHECK(predicted < 0.1 * 4 * degree * static_cast<double>(sessions().size()));
  CHECK(static_cast<double>(failures) < predicted);
  // Chernoff's bound is seven times a Gaussian's tail here, and the model's variance is a sixth too high.
  CHECK(static_cast<double>(failures) > predicted / 100);
}

}  // namespace
