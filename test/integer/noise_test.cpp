// What circuits assume about noise, measured.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/session.hpp"
#include "tfhepp2/integer/head_start.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using detail::Circuit;
using detail::Wire;

/// Its rotation is so noisy that Head Start's last bootstrap fails now and then.
struct Weak : test::Set<test::Lwe<test::U32, 48, -24>, test::Ring<test::U64, 256, 1, -50>, Gadget<16, 1>, Gadget<4, 5>,
                        Blocks<2, 2, 5>> {};

/// Runs a circuit on copies of an encryption of 3, and calls `see(output, phase)` for each output of each.
template <class See>
void run_on_three(const Circuit& circuit, std::uint8_t keys, std::size_t copies, const See& see) {
  for (std::uint8_t seed = 0; seed < keys; ++seed) {
    test::Session<Weak> s(seed, {.threads = 2});
    std::vector<Encrypted<UInt<2>, Weak>> values(copies);
    std::vector<const detail::Block<Weak>*> inputs;
    inputs.reserve(values.size());
    for (auto& value : values) inputs.push_back(&detail::Access::block(value = s.in(UInt<2>(3))));
    const detail::CircuitRun<Weak> run(circuit, detail::Schedule(circuit), *detail::Access::engine(values[0]), inputs,
                                       copies);
    Tlwe<RestingLwe<Weak>> sample;
    for (std::size_t i = 0; i < copies * circuit.outputs().size(); ++i) {
      run.read(sample, circuit.outputs()[i % circuit.outputs().size()], i / circuit.outputs().size());
      see(i % circuit.outputs().size(), phase(sample, s.client.resting_key()));
    }
  }
}

Wire wide_sum(Circuit& circuit, int count) {
  const Wire in = circuit.input(0, 3, 1);
  Wire sum;
  for (int i = 0; i < count; ++i) sum = sum + circuit.lookup(in, [](int value) { return value; }, detail::wide_unit);
  return sum;
}

TEST_CASE("equal bootstraps of one input have independent noise inside a circuit") {
  Circuit circuit(detail::circuit_model<Weak>({}, 1), {});
  const Wire sum = wide_sum(circuit, 4);
  circuit.output(sum, 100);
  test::Noise noise;
  run_on_three(circuit, 40, 128, [&](std::size_t, test::U64 point) { noise.add(point, encode<test::U64, 6>(12)); });
  CHECK_NOISE(noise, circuit.noise(sum) * noise::bootstrap<Weak>);
}

TEST_CASE("on a weak set, Head Start fails as often as the model says") {
  auto model = detail::circuit_model<Weak>({}, 1);
  model.allowed = detail::square(1.0 / 64 / 2.2);  // plan for a margin of 2.2 deviations
  Circuit circuit(model, {});
  const Wire sum = wide_sum(circuit, 12);
  const auto digits = detail::extract_digits(circuit, sum);
  circuit.output(digits[0] + 4 * digits[1], 100);
  circuit.output(digits[2], 100);

  // A misreading of the last bootstrap always shows. One of an earlier stage may be absorbed by the next.
  const auto rate = [&](const Circuit::Node& node, double cells) {
    return std::exp2(noise_model::log2_failure(model.variance(circuit.noise(node.input), 1), cells / 256));
  };
  const auto stages = detail::dirty_stages(model, sum.high, circuit.noise(sum));
  REQUIRE(stages);
  const double last = rate(circuit.nodes().back(), circuit.nodes().back().input.terms[0].weight);
  double trials = 0;
  double failures = 0;
  std::uint64_t low = 0;
  run_on_three(circuit, 20, 100, [&](std::size_t output, test::U64 point) {
    if (output == 0) return static_cast<void>(low = decode<4>(point));
    ++trials;
    failures += (low + 16 * decode<4>(point)) % 32 != 36 % 32 ? 1 : 0;
  });
  INFO(failures << " of " << trials << " failed; the last bootstrap alone should fail at " << last);
  CHECK(failures / trials > 0.4 * last);
  CHECK(failures / trials < 1.2 * (last + 2 * std::erfc(2.2 / std::numbers::sqrt2)));
}

}  // namespace
