// The operations that compare and search.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/lower/definitions/integer_passes.hpp"
#include "tfhepp2/lower/diagrams/indexing.hpp"
#include "tfhepp2/lower/digits/nibbles.hpp"
#include "tfhepp2/lower/ladders/choices.hpp"

namespace tfhepp2::detail {

inline WideInteger clear_outcome(ClearOperands a, ClearOperands b, const Outcomes& outcomes) {
  const auto [x, y] = std::ranges::mismatch(a, b);
  return WideInteger::of(x == a.end() ? outcomes.equal : *x < *y ? outcomes.below : outcomes.above);
}

TFHEPP2_DEFINITION op::compare{
    .name = "compare",
    .meaning =
        [](const Op& op, ClearOperands in) {
          return ClearResults{clear_outcome(in.first(in.size() / 2), in.last(in.size() / 2), Outcomes::of(op.number))};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const std::size_t half = in.size() / 2;
          return LeanVector{
              Numeral::bit(detail::compare(builder, in.first(half), in.last(half), Outcomes::of(op.number)))};
        },
    .rotations = 1,
    .passes = integer_passes,
    .ladders = &compare_rules};

TFHEPP2_DEFINITION op::compare_each{
    .name = "compare_each",
    .meaning =
        [](const Op& op, ClearOperands in) {
          ClearResults results;
          for (const int number : op.get<LeanVector<int>>())
            results.push_back(clear_outcome(in.first(1), in.subspan(1 + results.size(), 1), Outcomes::of(number)));
          return results;
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const Diagram diagram(builder.graph());
          const Numeral& x = in[0];
          LeanVector<Wire> selectors;
          if (diagram.model().reads(x.shape.bits, bit_margin) && builder.diagrams())
            selectors = selectors_of(diagram, x, x.shape.bits);
          Numeral flags;
          for (const int number : op.get<LeanVector<int>>()) {
            const Numeral& constant = in[1 + flags.digits.size()];
            flags.digits.push_back(selectors.empty()
                                       ? detail::compare(builder, x, constant, Outcomes::of(number))
                                       : flag_by_diagram(diagram, selectors, constant, Outcomes::of(number)));
          }
          return LeanVector{flags};
        }};

TFHEPP2_DEFINITION op::byte_rank{
    .name = "byte_rank",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const auto value = static_cast<int>(in[0].word(0));
          const int upper = std::clamp(value / 16 - op.number / 16, -1, 1);
          return ClearResults{WideInteger::of(1 + upper + (value % 16 >= op.number % 16 ? 1 : 0))};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          Numeral byte = in[0];
          byte.digits.resize(4);
          return LeanVector{Numeral{{byte_at_least(builder, byte.digits, op.number)}, op.shape()}};
        },
    .is_searched = false};

TFHEPP2_DEFINITION op::any{
    .name = "any",
    .meaning =
        [](const Op& /*op*/, ClearOperands in) {
          return ClearResults{clear_flag(std::ranges::count(in, WideInteger{}) < std::ssize(in))};
        },
    .lower = [](Builder& builder, Numerals in,
                const Op& /*op*/) { return LeanVector{Numeral::bit(is_nonzero(builder, joined(in)))}; },
    .ladders = &any_rules};

TFHEPP2_DEFINITION op::first_set{
    .name = "first_set",
    .meaning =
        [](const Op& /*op*/, ClearOperands in) {
          const auto first = std::ranges::find(in, WideInteger::of(1));
          return ClearResults{WideInteger::of(first - in.begin()), clear_flag(first != in.end())};
        },
    .bound = [](const Op& /*op*/, Bounds in) { return std::uint64_t{in.size()}; },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return detail::first_set(builder, joined(in).digits,
                                   Numeral::constant(WideInteger::of(in.size()), op.shape()));
        },
    .ladders = &position_rules<search_flags, count_of_operands>};

TFHEPP2_DEFINITION op::extreme{
    .name = "extreme",
    .meaning = [](const Op& op,
                  ClearOperands in) { return ClearResults{in[(in[0] < in[1]) == (op.number == 1) ? 1 : 0]}; },
    // The less of two is negative if either is.
    .bound =
        [](const Op& op, Bounds in) {
          return op.number == 1 || op.shape().is_signed ? largest_bound(in) : std::min(in[0], in[1]);
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return LeanVector{detail::extreme(builder, in[0], in[1], op.shape(), op.number == 1)};
        },
    .rotations = 1,
    .passes = integer_passes,
    .ladders = &choice_rules<extreme_candidates, nullptr>};

}  // namespace tfhepp2::detail
