// Whole programs, as a user would write them, on a deferred evaluator. peer/src/programs.rs has the
// same ones on TFHE-rs.

#include <cctype>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "programs.hpp"
#include "requests.hpp"
#include "sha256.hpp"

namespace bench {
namespace {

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
  add_timed(prefix + "sort16", repeats, sort_values<Way>);
  add_timed(prefix + "inner16", repeats * repeats, inner_product<Way>);
  add_timed(prefix + "forest16", repeats, forest<Way>);
  add_timed(prefix + "text-find", repeats, find_secret_text<Way>);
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
  add_timed("two_threads/request-sort16", 5, sort_values<Request<2>>);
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
