// Whole programs, as a user would write them, on a deferred evaluator. peer/src/programs.rs has the
// same ones on TFHE-rs.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "requests.hpp"
#include "sha256.hpp"

namespace bench {
namespace {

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

constexpr std::string_view sentence =
    tiny ? "The Lazy Dog" : "The Quick Brown Fox Jumps Over The Lazy Dog And Runs Far Away No";
using Sentence = Text<sentence.size()>;

/// The lengths are hidden here, and public on the peer's side.
template <class Way>
void find_secret_text(benchmark::State& state) {
  const auto program = [](const auto& /*server*/, const auto& text, const auto& pattern) {
    return contains(text[0], pattern[0]);
  };
  Way::time(state, program, true, std::vector{Sentence(sentence)}, std::vector{Text("Lazy Dog")});
}

template <class Way>
void find_clear_text(benchmark::State& state) {
  const auto program = [](const auto& /*server*/, const auto& text) { return contains(text[0], "Lazy Dog"); };
  Way::time(state, program, true, std::vector{Sentence(sentence)});
}

template <class Way>
void lower_case(benchmark::State& state) {
  std::string lower(sentence);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(letter));
  const auto program = [](const auto& /*server*/, const auto& text) { return to_lower(text[0]); };
  Way::time(state, program, Sentence(lower), std::vector{Sentence(sentence)});
}

void hash_block(benchmark::State& state) {
  const auto start = root_fractions(2, 8);
  const auto block = words<std::uint32_t>(first_operand, 16);
  const std::size_t rounds = tiny ? 2 : 64;
  const auto program = [&](const auto& /*server*/, const auto&... in) { return sha256_block(in..., rounds); };
  Computed<>::time(state, program, sha256_block(start, block, rounds), start, block);
}

/// A request takes a hundredth of the time or less, and so is repeated more often.
template <class Way>
void add_programs(const std::string& prefix, int repeats) {
  add_timed(prefix + "transfer", 2 * repeats, transfer<Way>);
  add_timed(prefix + "query64", repeats, query<Way>);
  add_timed(prefix + "sort16", 1, sort_values<Way>);
  add_timed(prefix + "inner16", repeats * repeats, inner_product<Way>);
  add_timed(prefix + "forest16", repeats, forest<Way>);
  add_timed(prefix + "text-find", 1, find_secret_text<Way>);
  add_timed(prefix + "text-find-clear", repeats, find_clear_text<Way>);
  add_timed(prefix + "text-lower", repeats, lower_case<Way>);
}

template <class Way, class T, class Function>
void add_binary(const std::string& name, T a, T b, Function function, int iterations) {
  add_timed("compare/" + name, iterations, [=](benchmark::State& state) {
    const auto program = [&](const auto& /*server*/, const auto& in) { return function(in[0], in[1]); };
    Way::time(state, program, function(a, b), std::vector{a, b});
  });
}

/// Single operations as requests. integers.cpp and memory.cpp have the same ones on digits.
template <bool IsWeighted>
void request_terms(benchmark::State& state) {
  const auto clear = words<std::uint16_t>(first_operand, IsWeighted ? 64 : 256);
  const auto weights = words<std::uint16_t>(second_operand, clear.size());
  unsigned expected = 0;
  for (std::size_t i = 0; i < clear.size(); ++i) expected += unsigned{clear[i]} * (IsWeighted ? weights[i] : 1U);
  const auto program = [&](const auto& /*server*/, const auto& in) { return IsWeighted ? dot(in, weights) : sum(in); };
  Request<>::time(state, program, static_cast<std::uint16_t>(expected), clear);
}

void request_element(benchmark::State& state) {
  const auto clear = words<std::uint32_t>(first_operand, 256);
  const auto program = [](const auto& /*server*/, const auto& in, const auto& index) {
    return element_at(in, index[0]);
  };
  Request<>::time(state, program, clear[201], clear, std::vector<std::uint8_t>{201});
}

template <class Way>
void search(benchmark::State& state) {
  const auto list = words<std::uint32_t>(first_operand, tiny ? 64 : 1024);
  const std::uint32_t position = tiny ? 50 : 700;
  const auto program = [&](const auto& /*server*/, const auto& wanted) { return find(list, wanted[0]); };
  Way::time(state, program, std::pair{position, true}, std::vector{list[position]});
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_programs<Computed<>>("compare/", 1);
  add_programs<Request<>>("compare/request-", 5);
  add_timed("two_threads/query64", 1, query<Computed<2>>);
  add_timed("two_threads/request-query64", 5, query<Request<2>>);
  constexpr auto x32 = static_cast<std::uint32_t>(first_operand);
  constexpr auto y32 = static_cast<std::uint32_t>(second_operand) >> 9U;
  add_binary<Computed<>>("fast-u32-mul", x32, y32, std::multiplies<>{}, 8);
  add_binary<Computed<>>("fast-u64-mul", first_operand, second_operand, std::multiplies<>{}, 4);
  add_timed("compare/sha256", 1, hash_block);
  add_binary<Request<>>("request-u32-lt", x32, y32, std::less<>{}, 20);
  add_binary<Request<>>("request-u32-mul", x32, y32, std::multiplies<>{}, 200);
  add_binary<Request<>>("request-u64-mul", first_operand, second_operand, std::multiplies<>{}, 200);
  add_timed("compare/request-sum256", 50, request_terms<false>);
  add_timed("compare/request-dot64", 50, request_terms<true>);
  add_timed("compare/request-get256", 20, request_element);
  add_timed("compare/request-find1024", 2, search<Request<>>);
  add_timed("compare/find1024", 4, search<Computed<>>);
  return true;
}();

}  // namespace
}  // namespace bench
