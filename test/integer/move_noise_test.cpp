// The noise of blocks that were moved through a test vector, beside what their graph counts.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/nodes.hpp"
#include "support/params.hpp"
#include "support/session.hpp"
#include "tfhepp2/graph/moves.hpp"

namespace {

using namespace tfhepp2;
using detail::Access;
using detail::Wire;

/// Its packing adds a good part of a bootstrap's noise, and two rotations have little in common.
struct RoughTrace : test::Set<test::Lwe<test::U32, 64, -24>, test::Ring<test::U64, 256, 1, -50>, Gadget<20, 1>,
                              Gadget<4, 5>, Blocks<2, 2, 5>> {
  using TraceGadget = Gadget<21, 1>;
};

/// The errors of eight blocks that one rotation chose, of a ninth that another rotation chose from the same place
/// as the first, and of the first one's origin.
template <class P>
struct Errors {
  static constexpr std::size_t count = 10;

  Errors(std::uint8_t keys, std::size_t rounds, bool from_bootstraps) {
    for (std::uint8_t seed = 0; seed < keys; ++seed) {
      test::Session<P> s(seed, {.threads = 2, .deferred = true});
      const auto write = [&](detail::Builder& builder, std::span<const Wire> digits) {
        std::vector<Wire> boxes(digits.begin(), digits.begin() + 16);
        for (std::size_t i = 1; from_bootstraps && i < 16; i += 2)
          boxes[i] = builder.refresh(boxes[i], detail::ordinary_unit);
        const auto candidate = [&](std::size_t i, int value) { return boxes[2 * i + static_cast<std::size_t>(value)]; };
        wires = move_blocks(builder, digits[16].within(0, 1), 8, candidate);
        wires.push_back(move_blocks(builder, digits[17].within(0, 1), 8, candidate)[0]);
        wires.push_back(boxes[1]);
        for (std::size_t j = 0; j < count; ++j) counted[j] = builder.noise(wires[0] + wires[j]);
        return wires;
      };
      const auto outputs = detail::map_indices(rounds, [&](std::size_t) {
        const auto ones = s.in(std::uint64_t{0x5555555555555555});
        return test::record_nodes(Access::handle(ones), count, write);
      });
      for (const detail::Handle& output : outputs) {
        for (const detail::Block& block : settled_blocks(output))
          errors.push_back(to_real(phase(detail::to_sample<P>(block), s.client.resting_key())) - 1.0 / 32);
      }
    }
  }

  [[nodiscard]] NoiseMeter of_each() const {
    NoiseMeter noise;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (i % count < 8) noise.add(errors[i]);
    }
    return noise;
  }

  /// Of the first wire plus another.
  [[nodiscard]] NoiseMeter of_sum(std::size_t other) const {
    NoiseMeter noise;
    for (std::size_t i = 0; i < errors.size(); i += count) noise.add(errors[i] + errors[i + other]);
    return noise;
  }

  /// Between two of the eight that are so far apart.
  [[nodiscard]] double correlation(std::size_t distance) const {
    double sum = 0;
    double pairs = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (i % count + distance >= 8) continue;
      sum += errors[i] * errors[i + distance];
      ++pairs;
    }
    return sum / pairs / of_each().variance();
  }

  std::vector<double> errors;
  detail::LeanVector<Wire> wires;
  std::array<double, count> counted{};
};

TEST_CASE("a moved block has the noise of its box, of the packing and of the rotation") {
  constexpr double bootstrap = noise::bootstrap<RoughTrace>;
  const double packing = detail::model_of<RoughTrace>({}).packing;
  REQUIRE(packing > 0.25);
  CHECK_NOISE(Errors<RoughTrace>(20, 50, false).of_each(), (packing + 1) * bootstrap);

  const Errors<RoughTrace> moved(50, 100, true);
  CHECK_NOISE(moved.of_each(), (1 + packing + 1) * bootstrap);
  // The graph bounds each sum, and beside the block's own origin it is near the truth.
  for (std::size_t other = 1; other < moved.count; ++other)
    CHECK(moved.of_sum(other).variance() < moved.counted[other] * bootstrap);
  CHECK_NOISE(moved.of_sum(9), (2 * 2 + packing + 1) * bootstrap);
  CHECK_NOISE(moved.of_sum(8), (2 * 2 * (1 + packing) + 2) * bootstrap);
}

TEST_CASE("at full size, the outputs of one rotation are correlated, and less than the graph counts") {
  const Errors<params::Integers> moved(2, 320, false);
  CHECK_NOISE(moved.of_each(), noise::bootstrap<params::Integers>);
  // A binary key has a mean, which gives the smooth half of the noise a correlation that falls linearly with the
  // distance, to 0 at half the ring. The boxes of these outputs are two sixteenths apart.
  for (const std::size_t distance : {1U, 2U, 4U, 6U}) {
    INFO("distance " << distance);
    CHECK(moved.correlation(distance) == Approx(0.49 * (1 - static_cast<double>(distance) / 4)).margin(0.1));
  }
  CHECK(moved.of_sum(1).variance() < moved.counted[1] * noise::bootstrap<params::Integers>);
}

}  // namespace
