#pragma once

// Takes an operation on numerals through the passes that work on wires.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/passes/place_cleaning.hpp"
#include "tfhepp2/integer/numeral.hpp"
#include "tfhepp2/runtime/program.hpp"

namespace tfhepp2::detail {

/// The name of a recipe starts with the address of its `Operation`, or with one of these, which no function has.
enum class RecipeKind : std::uint8_t { sum, comparison, selection, leaves };

constexpr std::uint64_t word_of(RecipeKind kind) { return static_cast<std::uint64_t>(kind); }

constexpr std::uint64_t word_of(IntegerShape shape) {
  return 2 * std::uint64_t{shape.bits} + (shape.is_signed ? 1 : 0);
}

/// Writes an operation into a program, and returns the digits of its results, end to end. `name` is as for
/// `Recipes::find`, less the shapes of the operands.
TFHEPP2_RARE [[gnu::noinline]] inline LeanVector<Wire> lower_operation(
    Program& program, const Aim& aim, LeanVector<std::uint64_t> name, std::span<const Numeral> operands,
    FunctionRef<LeanVector<Numeral>(Builder&, std::span<const Numeral>)> operation) {
  LeanVector<Wire> wires;
  std::size_t count = 0;
  for (const Numeral& operand : operands) count += operand.digits.size();
  wires.reserve(count);
  for (const Numeral& operand : operands) {
    if (!name.empty()) name.push_back(word_of(operand.shape));
    for (const Wire& digit : operand.digits) wires.push_back(digit);
  }

  // The same wires with the noisy ones cleaned, or none if all are clean. A flag is taken with the noise that it has.
  LeanVector<Wire> cleaned;
  Builder cleaner(program.graph());
  std::size_t place = 0;
  for (const Numeral& operand : operands) {
    for (const Wire& digit : operand.digits) {
      if (operand.shape != one_bit && !cleaner.is_clean(digit)) {
        if (cleaned.empty()) cleaned = wires;
        cleaned[place] = cleaner.clean(digit);
      }
      ++place;
    }
  }

  const auto on_wires = [&](Builder& builder, std::span<const Wire> in) {
    LeanVector<Numeral> numerals;
    numerals.reserve(operands.size());
    for (const Numeral& operand : operands) {
      const std::span<const Wire> own = in.first(operand.digits.size());
      in = in.subspan(own.size());
      numerals.push_back({{own.data(), own.data() + own.size()}, operand.shape});
    }
    LeanVector<Wire> out;
    for (const Numeral& result : operation(builder, numerals)) {
      for (const Wire& digit : result.digits) out.push_back(digit);
    }
    return out;
  };
  const bool is_long = operands.size() > 3;  // more than a choice has
  return write_operation(program.graph(), wires, cleaned.empty() ? wires : cleaned, is_long, [&](const Form& form) {
    return program.recipes.find(program.graph().model(), aim, name, form, on_wires);
  });
}

/// The digits of an integer as the wires of its value. A flag is cleaned at once, since its readers do not clean it.
inline Wires integer_wires(Graph& graph, std::span<const Wire> digits, IntegerShape shape) {
  Wires wires;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    // A short top digit may have been moved as if it were a whole one.
    const Wire digit = digits[i].within(0, (1 << shape.digit_bits(i)) - 1);
    wires.push_back(shape == one_bit ? Builder(graph).clean(digit) : digit);
  }
  return wires;
}

}  // namespace tfhepp2::detail
