// Sums, products and quotients.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/lower/definitions/integer_passes.hpp"
#include "tfhepp2/lower/digits/arithmetic.hpp"
#include "tfhepp2/lower/digits/square_root.hpp"
#include "tfhepp2/lower/ladders/arithmetic.hpp"
#include "tfhepp2/lower/ladders/automata.hpp"

namespace tfhepp2::detail {

TFHEPP2_DEFINITION op::sum{
    .name = "sum",
    .meaning =
        [](const Op& op, ClearOperands in) {
          WideInteger total;
          for (const Summand& summand : op.get<Summands>())
            total = total + summand.factor * (summand.is_product() ? in[summand.x] * in[summand.y] : in[summand.x]);
          return ClearResults{total};
        },
    .bound =
        [](const Op& op, Bounds in) {
          Uint128 total = 0;  // below 2^64 before each step, which adds at most (2^64 - 1)^2
          for (const Summand& summand : op.get<Summands>()) {
            const std::uint64_t other = summand.is_product() ? in[summand.y] : summand.factor.word(0);
            total += Uint128{in[summand.x]} * other;
            if (summand.factor.wrapped({63, false}) != summand.factor || in[summand.x] == unbounded ||
                other == unbounded || total >= unbounded)
              return unbounded;
          }
          return static_cast<std::uint64_t>(total);
        },
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{sum_of(builder, in, op.get<Summands>(), op.shape())}; },
    .rotations = 1,
    .nodes =
        [](const Op& op) {
          std::size_t nodes = 0;
          for (const Summand& summand : op.get<Summands>()) {
            const bool multiplies = summand.is_product() || !summand.is_unit();
            nodes += multiplies ? op.operand_type(summand.x).blocks() * op.results[0].blocks() / 2 : 0;
          }
          return nodes;
        },
    .passes = integer_passes,
    .ladders = &sum_rules};

inline ClearResults clear_divmod(const Op& /*op*/, ClearOperands in) {
  if (in[1] == WideInteger{}) return {WideInteger::of(-1), in[0]};
  const WideInteger quotient = in[0] / in[1];
  return {quotient, in[0] - quotient * in[1]};
}

TFHEPP2_DEFINITION op::quotient{
    .name = "quotient",
    .meaning = [](const Op& op, ClearOperands in) { return ClearResults{clear_divmod(op, in)[0]}; },
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{divide(builder, in[0], in[1], op.shape()).quotient}; },
    .rotations = 2,
    .nodes = quadratic_nodes,
    .passes = integer_passes,
    .ladders = &division_rules<0>};

TFHEPP2_DEFINITION op::remainder{
    .name = "remainder",
    .meaning = [](const Op& op, ClearOperands in) { return ClearResults{clear_divmod(op, in)[1]}; },
    // It has the sign of the dividend, and is no larger.
    .bound = [](const Op& /*op*/, Bounds in) { return in[0]; },
    .lower = [](Builder& builder, Numerals in,
                const Op& op) { return LeanVector{modulo(builder, in[0], in[1], op.shape())}; },
    .rotations = 2,
    .nodes = quadratic_nodes,
    .passes = integer_passes,
    .ladders = &division_rules<1>};

TFHEPP2_DEFINITION op::divmod{.name = "divmod",
                              .meaning = clear_divmod,
                              .lower =
                                  [](Builder& builder, Numerals in, const Op& op) {
                                    const Division division = divide(builder, in[0], in[1], op.shape());
                                    return LeanVector{division.quotient, division.remainder};
                                  },
                              .nodes = quadratic_nodes,
                              .ladders = &division_rules<0>};

inline ClearResults with_overflow(const WideInteger& exact, IntegerShape shape) {
  return {exact, clear_flag(exact.wrapped(shape) != exact)};
}

TFHEPP2_DEFINITION op::overflowing_add{
    .name = "overflowing_add",
    .meaning = [](const Op& op, ClearOperands in) { return with_overflow(in[0] + in[1], op.shape()); },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return reported(builder, add(builder, in[0], in[1], sum_shape(in[0].shape, in[1].shape, false), 1),
                          op.shape());
        },
    .passes = integer_passes};

TFHEPP2_DEFINITION op::overflowing_sub{
    .name = "overflowing_sub",
    .meaning = [](const Op& op, ClearOperands in) { return with_overflow(in[0] - in[1], op.shape()); },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return reported(builder, add(builder, in[0], in[1], sum_shape(in[0].shape, in[1].shape, true), -1),
                          op.shape());
        },
    .passes = integer_passes};

TFHEPP2_DEFINITION op::overflowing_mul{
    .name = "overflowing_mul",
    .meaning = [](const Op& op, ClearOperands in) { return with_overflow(in[0] * in[1], op.shape()); },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return reported(builder, multiply(builder, in[0], in[1], product_shape(in[0].shape, in[1].shape)),
                          op.shape());
        },
    .nodes = quadratic_nodes};

TFHEPP2_DEFINITION op::abs{
    .name = "abs",
    .meaning = [](const Op& /*op*/, ClearOperands in) { return ClearResults{in[0].magnitude()}; },
    .lower = [](Builder& builder, Numerals in,
                const Op& /*op*/) { return LeanVector{negate_if(builder, is_negative(builder, in[0]), in[0])}; },
    .ladders = &abs_rules};

TFHEPP2_DEFINITION op::root{
    .name = "root",
    .meaning = [](const Op& op, ClearOperands in) { return ClearResults{in[0].shifted(op.number).root()}; },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return LeanVector{square_root(builder, in[0], static_cast<unsigned>(op.number), op.shape())};
        },
    .rotations = 2,
    .nodes = quadratic_nodes};

}  // namespace tfhepp2::detail
