#pragma once

// Whole programs on integers, as a user would write them. A `Way` is one of requests.hpp.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "operations.hpp"

namespace bench {

/// Moves an amount between two balances, unless the first is too low.
template <class Way>
void transfer(benchmark::State& state) {
  constexpr std::uint64_t moved = second_operand >> 3U;
  const auto program = [](const auto& /*server*/, const auto& in) {
    const auto [rest, is_short] = overflowing_sub(in[0], in[2]);
    return std::pair{select(is_short, in[0], rest), in[1] + select(is_short, 0U, in[2])};
  };
  Way::time(state, program, std::pair{first_operand - moved, second_operand + moved},
            std::vector{first_operand, second_operand, moved});
}

/// The sum of the salaries in the rows whose age lies between two encrypted bounds.
template <class Way>
void query(benchmark::State& state) {
  const std::size_t rows = tiny ? 6 : 64;
  const auto clear_ages = words<std::uint8_t>(first_operand, rows);
  const auto clear_salaries = words<std::uint32_t>(second_operand, rows, 20);
  std::uint32_t expected = 0;
  for (std::size_t i = 0; i < rows; ++i)
    expected += clear_ages[i] >= 40 && clear_ages[i] <= 180 ? clear_salaries[i] : 0;

  const auto program = [&](const auto& server, const auto& ages, const auto& salaries, const auto& bounds) {
    auto total = server.constant(std::uint32_t{0});
    for (std::size_t i = 0; i < rows; ++i)
      total += select((ages[i] >= bounds[0]) & (ages[i] <= bounds[1]), salaries[i], 0U);
    return total;
  };
  Way::time(state, program, expected, clear_ages, clear_salaries, std::vector<std::uint8_t>{40, 180});
}

template <class Way>
void sort_values(benchmark::State& state) {
  const auto clear = words<std::uint16_t>(first_operand, tiny ? 4 : 16);
  auto expected = clear;
  std::ranges::sort(expected);
  const auto program = [](const auto& /*server*/, auto values) {
    sort(values);
    return values;
  };
  Way::time(state, program, expected, clear);
}

template <class Way>
void inner_product(benchmark::State& state) {
  const auto clear_a = words<std::uint16_t>(first_operand, tiny ? 3 : 16);
  const auto clear_b = words<std::uint16_t>(second_operand, clear_a.size());
  unsigned expected = 0;
  for (std::size_t i = 0; i < clear_a.size(); ++i) expected += unsigned{clear_a[i]} * clear_b[i];

  const auto program = [](const auto& server, const auto& a, const auto& b) {
    auto total = server.constant(std::uint16_t{0});
    for (std::size_t i = 0; i < a.size(); ++i) total += a[i] * b[i];
    return total;
  };
  Way::time(state, program, static_cast<std::uint16_t>(expected), clear_a, clear_b);
}

/// Node 1 is a tree's root, nodes 2i and 2i + 1 are the children of i, and 16 to 31 are leaves.
struct TreeNode {
  TreeNode(std::uint64_t tree, std::uint64_t index)
      : feature(second_operand * (32 * tree + index) >> 40U & 15U),
        value(static_cast<std::uint8_t>(second_operand * (32 * tree + index) >> 56U)) {}

  std::size_t feature;
  std::uint8_t value;  ///< of a leaf, or the threshold above which the feature leads to 2i + 1
};

/// The sum of clear decision trees of depth 4 on encrypted features.
template <class Way>
void forest(benchmark::State& state) {
  const std::uint64_t trees = tiny ? 2 : 16;
  const auto clear = words<std::uint8_t>(first_operand, 16);
  unsigned expected = 0;
  for (std::uint64_t tree = 0; tree < trees; ++tree) {
    std::uint64_t i = 1;
    while (i < 16) i = 2 * i + (clear[TreeNode(tree, i).feature] > TreeNode(tree, i).value ? 1 : 0);
    expected += TreeNode(tree, i).value;
  }

  const auto program = [&](const auto& server, const auto& features) {
    auto total = server.constant(std::uint16_t{0});
    for (std::uint64_t tree = 0; tree < trees; ++tree) {
      std::vector<Encrypted<std::uint8_t, typename Way::P>> below(32);
      for (std::size_t i = 31; i > 0; --i) {
        const TreeNode node(tree, i);
        below[i] = i >= 16 ? server.constant(node.value)
                           : select(features[node.feature] > node.value, below[2 * i + 1], below[2 * i]);
      }
      total += cast<std::uint16_t>(below[1]);
    }
    return total;
  };
  Way::time(state, program, static_cast<std::uint16_t>(expected), clear);
}

}  // namespace bench
