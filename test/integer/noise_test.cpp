// What graphs assume about noise, measured.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "support/catch.hpp"
#include "support/nodes.hpp"
#include "support/params.hpp"
#include "support/session.hpp"
#include "tfhepp2/lower/digits/head_start.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using detail::Graph;
using detail::Wire;

/// Its rotation is so noisy that Head Start's last bootstrap fails now and then.
struct Weak : test::Set<test::Lwe<test::U32, 48, -24>, test::Ring<test::U64, 256, 1, -50>, Gadget<16, 1>, Gadget<4, 5>,
                        Blocks<2, 2, 5>> {};

/// Runs `write(graph, input)` on encryptions of 3, and calls `see(output, phase)` for each wire that it returns, in
/// turn.
template <class Write, class See>
void run_on_three(const detail::Model& model, std::uint8_t keys, std::size_t copies, const Write& write,
                  const See& see) {
  for (std::uint8_t seed = 0; seed < keys; ++seed) {
    test::Session<Weak> s(seed, {.threads = 2, .deferred = true});
    detail::Recipe recipe{Graph(model)};
    recipe.results = write(recipe.graph, Wire::of(recipe.graph.input(1), 0, 3, detail::ordinary_unit));
    for (const Wire& result : recipe.results) recipe.plan.keep(result);
    detail::DropDead()(recipe.plan, recipe.graph, [](std::uint32_t) { return false; });
    const auto copy = [&](detail::Builder& builder, std::span<const Wire> in) {
      return recipe.copy_into(builder.graph(), {builder.graph(), in});
    };
    const auto outputs = detail::map_indices(copies, [&](std::size_t) {
      const auto three = s.in(UInt<2>(3));
      return test::record_nodes(detail::Access::handle(three), recipe.results.size(), copy);
    });
    for (const detail::Handle& output : outputs) {
      for (std::size_t i = 0; i < recipe.results.size(); ++i)
        see(i, phase(detail::to_sample<Weak>(settled_blocks(output)[i]), s.client.resting_key()));
    }
  }
}

/// The sum of so many wide copies of a block. Their tables have the same entries, and differ only in what
/// keeps them from being merged.
Wire wide_sum(Graph& graph, const Wire& in, int count) {
  Wire sum;
  for (int i = 0; i < count; ++i) {
    detail::TableData table{.entries = detail::LeanVector<detail::Phase>(16), .shift = detail::ordinary_unit / 2};
    for (int m = 0; m < 4; ++m) table.entries[static_cast<std::size_t>(m)] = m * detail::wide_unit;
    table.used += i;
    Wire copy = graph.apply(share(table), in, 0, 3);
    copy.unit = detail::wide_unit;
    sum = sum + copy;
  }
  return sum;
}

TEST_CASE("equal bootstraps of one input have independent noise, unless they are merged") {
  const int factor = GENERATE(1, 2);
  const detail::Model model = detail::model_of<Weak>({});
  double expected = 0;
  const auto write = [&](Graph& graph, const Wire& in) {
    const Wire once = wide_sum(graph, in, 4);
    const Wire sum = factor == 1 ? once : once + wide_sum(graph, in, 4);
    expected = graph.noise(sum);
    return detail::LeanVector{sum};
  };
  NoiseMeter noise;
  run_on_three(model, 40, 128, write, [&](std::size_t, test::U64 point) {
    noise.add(point, encode<test::U64, 6>(12U * static_cast<unsigned>(factor)));
  });
  CHECK(std::abs(expected / (4 * factor * factor) - 1) < 0.1);
  CHECK_NOISE(noise, expected * noise::bootstrap<Weak>);
}

TEST_CASE("on a weak set, Head Start fails as often as the model says") {
  auto model = detail::model_of<Weak>({});
  model.rotation = noise::bootstrap<Weak>;         // failures are counted over all keys, and not a heavy one
  model.allowed = detail::square(1.0 / 64 / 2.2);  // plan for a margin of 2.2 deviations
  double last = 0;
  const auto write = [&](Graph& graph, const Wire& in) {
    detail::Builder builder(graph);
    const auto digits = detail::extract_digits(builder, wide_sum(graph, in, 12));
    // A misreading of the last bootstrap always shows. One of an earlier stage may be absorbed by the next.
    const Wire read = graph.wire(graph.operands(graph.nodes().back())[0]);
    last = std::exp2(noise_model::log2_failure(model.variance(graph.noise(read), 1), read.terms[0].weight / 256.0));
    return detail::LeanVector{digits[0] + 4 * digits[1], digits[2]};
  };
  double trials = 0;
  double failures = 0;
  std::uint64_t low = 0;
  run_on_three(model, 20, 100, write, [&](std::size_t output, test::U64 point) {
    if (output == 0) return static_cast<void>(low = decode<4>(point));
    ++trials;
    failures += (low + 16 * decode<4>(point)) % 32 != 36 % 32 ? 1 : 0;
  });
  INFO(failures << " of " << trials << " failed; the last bootstrap alone should fail at " << last);
  CHECK(failures / trials > 0.4 * last);
  CHECK(failures / trials < 1.2 * (last + 2 * std::erfc(2.2 / std::numbers::sqrt2)));
}

}  // namespace
