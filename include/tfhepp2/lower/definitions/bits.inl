// The operations that move, combine or count bits.

#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "tfhepp2/lower/definitions/integer_passes.hpp"
#include "tfhepp2/lower/digits/bit_function.hpp"
#include "tfhepp2/lower/digits/shifts.hpp"
#include "tfhepp2/lower/ladders/arithmetic.hpp"
#include "tfhepp2/lower/ladders/automata.hpp"

namespace tfhepp2::detail {

TFHEPP2_DEFINITION op::slice{
    .name = "slice",
    .meaning = [](const Op& op, ClearOperands in) { return ClearResults{in[0].shifted(-op.number)}; },
    .bound = [](const Op& op, Bounds in) { return op.number == 0 ? in[0] : unbounded; },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          // Digits that do not change keep their noise, for their readers to judge.
          const auto end = static_cast<int>(in[0].shape.bits);
          Numeral result{{}, op.shape()};
          int place = op.number;
          for (; place % 2 == 0 && place + 2 <= end && result.digits.size() < op.shape().bits / 2; place += 2)
            result.digits.push_back(place < 0 ? Wire{} : in[0].digits[static_cast<std::size_t>(place / 2)]);
          const unsigned left = op.shape().bits - static_cast<unsigned>(place - op.number);
          if (left == 0) return LeanVector{result};
          return LeanVector{result, detail::slice(builder, in[0], place, {left, false})};
        },
    .is_searched = false,
    .ladders = &slice_rules};

TFHEPP2_DEFINITION op::complement{
    .name = "complement",
    .meaning = [](const Op& /*op*/, ClearOperands in) { return ClearResults{WideInteger::of(-1) - in[0]}; },
    .lower = [](Builder& /*builder*/, Numerals in, const Op& /*op*/) { return LeanVector{detail::complement(in[0])}; },
    .is_searched = false,
    .ladders = &complement_rules};

template <class Function>
constexpr Definition bitwise_definition(const char* name, std::uint64_t (*bound)(const Op&, Bounds)) {
  return {.name = name,
          .meaning = [](const Op& /*op*/, ClearOperands in) { return ClearResults{in[0].bitwise(in[1], Function{})}; },
          .bound = bound,
          .lower = [](Builder& builder, Numerals in,
                      const Op& op) { return LeanVector{bitwise(builder, in[0], in[1], op.shape(), Function{})}; },
          .rotations = 0.5,
          .passes = integer_passes,
          .ladders = &bitwise_rules<Function>};
}

/// No bit is set above those of both operands.
inline std::uint64_t bound_of_either(const Op& /*op*/, Bounds in) {
  const std::uint64_t both = in[0] | in[1];
  return both == 0 ? 0 : unbounded >> std::countl_zero(both);
}

TFHEPP2_DEFINITION op::bit_and =
    bitwise_definition<std::bit_and<>>("and", [](const Op& /*op*/, Bounds in) { return std::min(in[0], in[1]); });
TFHEPP2_DEFINITION op::bit_or = bitwise_definition<std::bit_or<>>("or", bound_of_either);
TFHEPP2_DEFINITION op::bit_xor = bitwise_definition<std::bit_xor<>>("xor", bound_of_either);

TFHEPP2_DEFINITION op::bit_function{
    .name = "bit_function",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const auto& function = op.get<BitFunction>();
          const auto result_at = [&](std::size_t place) {
            const auto bit = [&](std::size_t i) {
              const int source = function.moves[i].source(static_cast<int>(place), static_cast<int>(op.shape().bits));
              return source < 0 ? 0 : in[i].bit(static_cast<std::size_t>(source));
            };
            return function(bit(0), bit(1), bit(2));
          };
          WideInteger result;
          for (std::size_t i = 0; i < op.shape().digits(); ++i)
            result.set_digit(i, result_at(2 * i) + 2 * result_at(2 * i + 1));
          return ClearResults{result};
        },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const auto& function = op.get<BitFunction>();
          return LeanVector{(function.is_counted ? by_counting : by_masks)(builder, in, function)};
        }};

TFHEPP2_DEFINITION op::shift{
    .name = "shift",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const int distance = shift_distance(in[1], std::max(op.shape().bits, op.operand_type(0).bits));
          return ClearResults{in[0].shifted(op.number == 1 ? distance : -distance)};
        },
    .bound = [](const Op& op, Bounds in) { return op.number == 1 ? unbounded : in[0]; },
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{detail::shift(builder, in[0], in[1], op.shape(), op.number == 1)}; },
    .ladders = &shift_rules};

TFHEPP2_DEFINITION op::rotate{
    .name = "rotate",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const auto width = static_cast<int>(op.shape().bits);
          const WideInteger rest = in[1] - in[1] / WideInteger::of(width) * WideInteger::of(width);
          const int left = floor_modulo((op.number == 1 ? 1 : -1) * static_cast<int>(rest.word(0)), width);
          const WideInteger bits = in[0].wrapped({op.shape().bits, false});
          return ClearResults{bits.shifted(left) + bits.shifted(left - width)};
        },
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{detail::rotate(builder, in[0], in[1], op.shape(), op.number == 1)}; },
    .ladders = &rotate_rules};

inline std::uint64_t bound_of_count(const Op& op, Bounds /*in*/) { return op.shape().bits; }

TFHEPP2_DEFINITION op::popcount{
    .name = "popcount",
    .meaning =
        [](const Op& op, ClearOperands in) {
          unsigned count = 0;
          for (unsigned i = 0; i < op.shape().bits; ++i) count += in[0].bit(i);
          return ClearResults{WideInteger::of(count)};
        },
    .bound = bound_of_count,
    .lower = [](Builder& builder, Numerals in, const Op& /*op*/) { return LeanVector{count_ones(builder, in[0])}; },
    .rotations = 1,
    .ladders = &popcount_rules};

TFHEPP2_DEFINITION op::count_zeros{
    .name = "count_zeros",
    .meaning =
        [](const Op& op, ClearOperands in) {
          const unsigned bits = op.shape().bits;
          unsigned count = 0;
          while (count < bits && in[0].bit(op.number == 1 ? bits - 1 - count : count) == 0) ++count;
          return ClearResults{WideInteger::of(count)};
        },
    .bound = bound_of_count,
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{detail::count_zeros(builder, in[0], op.number == 1)}; },
    .rotations = 1,
    .ladders = &count_zeros_rules};

}  // namespace tfhepp2::detail
