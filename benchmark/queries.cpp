// Reports over many rows, each as a request.

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

#include "requests.hpp"

namespace bench {
namespace {

/// The counts of the groups, and then their sums.
void count_and_sum(benchmark::State& state) {
  constexpr std::size_t groups = 8;
  const auto amounts = words<std::uint32_t>(first_operand, tiny ? 20 : 10000);
  const auto drawn = words<std::uint8_t>(second_operand, amounts.size());
  std::vector<UInt<3>> codes;
  std::vector<std::uint32_t> expected(2 * groups);
  for (std::size_t row = 0; row < drawn.size(); ++row) {
    const std::size_t group = drawn[row] >> 5U;
    codes.push_back(UInt<3>::wrap(group));
    expected[group] += 1;
    expected[groups + group] += amounts[row];
  }
  const auto program = [](const auto& /*server*/, const auto& code, const auto& amount) {
    const auto rows = std::views::iota(std::size_t{0}, code.size());
    const auto by_code = group_by(rows, groups, [&](std::size_t row) { return code[row]; });
    auto report = by_code.count();
    for (const auto& total : by_code.sum([&](std::size_t row) { return amount[row]; })) report.push_back(total);
    return report;
  };
  Request<>::time(state, program, expected, codes, amounts);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("compare/group10k", 1, count_and_sum);
  return true;
}();

}  // namespace
}  // namespace bench
