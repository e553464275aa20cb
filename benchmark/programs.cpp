// Whole programs, as a user would write them, on a deferred evaluator. peer/src/programs.rs has the
// same ones on TFHE-rs.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "operations.hpp"

namespace bench {
namespace {

template <class T>
using Secret = Encrypted<T, FastIntegers>;

Server<FastIntegers> deferred_server(std::size_t threads = 1) {
  return Server<FastIntegers>(Keys::none, {.threads = threads, .deferred = true});
}

/// Moves an amount between two balances, unless the first is too low.
void transfer(benchmark::State& state) {
  const Server s = deferred_server();
  constexpr std::uint64_t moved = second_operand >> 3U;
  const auto from = s.in(first_operand);
  const auto to = s.in(second_operand);
  const auto amount = s.in(moved);
  const auto program = [&] {
    const auto [rest, is_short] = overflowing_sub(from, amount);
    return std::pair{select(is_short, from, rest), to + select(is_short, 0U, amount)};
  };
  s.time(state, program, s.equals(std::pair{first_operand - moved, second_operand + moved}));
}

/// The sum of the salaries in the rows whose age lies between two encrypted bounds.
template <std::size_t Threads>
void query(benchmark::State& state) {
  const Server s = deferred_server(Threads);
  const std::size_t rows = tiny ? 6 : 64;
  const auto clear_ages = words<std::uint8_t>(first_operand, rows);
  const auto clear_salaries = words<std::uint32_t>(second_operand, rows, 20);
  std::uint32_t expected = 0;
  for (std::size_t i = 0; i < rows; ++i)
    expected += clear_ages[i] >= 40 && clear_ages[i] <= 180 ? clear_salaries[i] : 0;

  const auto ages = s.in_each(clear_ages);
  const auto salaries = s.in_each(clear_salaries);
  const auto low = s.in(std::uint8_t{40});
  const auto high = s.in(std::uint8_t{180});
  const auto program = [&] {
    auto total = s.evaluator.constant(std::uint32_t{0});
    for (std::size_t i = 0; i < rows; ++i) total += select((ages[i] >= low) & (ages[i] <= high), salaries[i], 0U);
    return total;
  };
  s.time(state, program, s.equals(expected));
}

void sort_values(benchmark::State& state) {
  const Server s = deferred_server();
  auto clear = words<std::uint16_t>(first_operand, tiny ? 4 : 16);
  const auto values = s.in_each(clear);
  std::ranges::sort(clear);
  const auto program = [&] {
    auto v = values;
    sort(v);
    return v;
  };
  s.time(state, program, s.equals(clear));
}

void inner_product(benchmark::State& state) {
  const Server s = deferred_server();
  const auto clear_a = words<std::uint16_t>(first_operand, tiny ? 3 : 16);
  const auto clear_b = words<std::uint16_t>(second_operand, clear_a.size());
  unsigned expected = 0;
  for (std::size_t i = 0; i < clear_a.size(); ++i) expected += unsigned{clear_a[i]} * clear_b[i];

  const auto a = s.in_each(clear_a);
  const auto b = s.in_each(clear_b);
  const auto program = [&] {
    auto total = s.evaluator.constant(std::uint16_t{0});
    for (std::size_t i = 0; i < a.size(); ++i) total += a[i] * b[i];
    return total;
  };
  s.time(state, program, s.equals(static_cast<std::uint16_t>(expected)));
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
void forest(benchmark::State& state) {
  const Server s = deferred_server();
  const std::uint64_t trees = tiny ? 2 : 16;
  const auto clear = words<std::uint8_t>(first_operand, 16);
  unsigned expected = 0;
  for (std::uint64_t tree = 0; tree < trees; ++tree) {
    std::uint64_t i = 1;
    while (i < 16) i = 2 * i + (clear[TreeNode(tree, i).feature] > TreeNode(tree, i).value ? 1 : 0);
    expected += TreeNode(tree, i).value;
  }

  const auto features = s.in_each(clear);
  const auto program = [&] {
    auto total = s.evaluator.constant(std::uint16_t{0});
    for (std::uint64_t tree = 0; tree < trees; ++tree) {
      std::vector<Secret<std::uint8_t>> below(32);
      for (std::size_t i = 31; i > 0; --i) {
        const TreeNode node(tree, i);
        below[i] = i >= 16 ? s.evaluator.constant(node.value)
                           : select(features[node.feature] > node.value, below[2 * i + 1], below[2 * i]);
      }
      total += cast<std::uint16_t>(below[1]);
    }
    return total;
  };
  s.time(state, program, s.equals(static_cast<std::uint16_t>(expected)));
}

constexpr std::string_view sentence =
    tiny ? "The Lazy Dog" : "The Quick Brown Fox Jumps Over The Lazy Dog And Runs Far Away No";
using Sentence = Text<sentence.size()>;

/// The lengths are hidden here, and public on the peer's side.
template <bool IsPatternClear>
void find_in_text(benchmark::State& state) {
  const Server s = deferred_server();
  const auto text = s.in(Sentence(sentence));
  const auto pattern = s.in(Text("Lazy Dog"));
  s.time(state, [&] { return IsPatternClear ? contains(text, "Lazy Dog") : contains(text, pattern); }, s.equals(true));
}

void lower_case(benchmark::State& state) {
  const Server s = deferred_server();
  const auto text = s.in(Sentence(sentence));
  std::string lower(sentence);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(letter));
  s.time(state, [&] { return to_lower(text); }, s.equals(lower));
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("compare/transfer", 2, transfer);
  add_timed("compare/query64", 1, query<1>);
  add_timed("two_threads/query64", 1, query<2>);
  add_timed("compare/sort16", 1, sort_values);
  add_timed("compare/inner16", 1, inner_product);
  add_timed("compare/forest16", 1, forest);
  add_timed("compare/text-find", 1, find_in_text<false>);
  add_timed("compare/text-find-clear", 1, find_in_text<true>);
  add_timed("compare/text-lower", 1, lower_case);
  return true;
}();

}  // namespace
}  // namespace bench
