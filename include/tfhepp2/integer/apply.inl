#pragma once

// The definitions of apply.hpp, which is included first.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/integer/diagrams.hpp"
#include "tfhepp2/integer/fuse_sums.hpp"
#include "tfhepp2/integer/integer_recording.hpp"

namespace tfhepp2::detail {

TFHEPP2_COMPILED LeanVector<Handle> apply_operation(std::span<const IntegerOperand> operands, IntegerShape shape,
                                                    std::span<const ValueType> results, Operation operation) {
  return IntegerRecording(operands).apply({reinterpret_cast<std::uintptr_t>(operation), word_of(shape)}, operands,
                                          results,
                                          [&](Builder& builder, Numerals in) { return operation(builder, in, shape); });
}

TFHEPP2_COMPILED LeanVector<Handle> apply_once(std::span<const IntegerOperand> operands,
                                               std::span<const ValueType> results,
                                               FunctionRef<LeanVector<Numeral>(Builder&, Numerals)> operation) {
  return IntegerRecording(operands).apply({}, operands, results, operation);
}

TFHEPP2_COMPILED Handle apply_comparison(std::span<const IntegerOperand> operands, const Outcomes& outcomes) {
  const IntegerRecording recording(operands);
  const auto comparison = [&](Builder& builder, Numerals in) {
    return LeanVector{Numeral::bit(compare(builder, in[0], in[1], outcomes))};
  };
  // No function has the address 1.
  const auto truth_table = static_cast<unsigned>(4 * outcomes.below + 2 * outcomes.equal + outcomes.above);
  Handle result = std::move(recording.apply({1, truth_table}, operands, std::array{value_type<bool>}, comparison)[0]);
  if (recording.is_deferred() && recording.has_diagrams()) {
    offer_comparison(recording.graph(), recording.numeral(operands[0]), recording.numeral(operands[1]), outcomes,
                     recording.read(result)[0]);
  }
  return result;
}

/// A product of two secret values that is written again is the same value. Otherwise each copy would be fused into its
/// own sum, and be added up a second time.
TFHEPP2_RARE inline ValueRef merge_equal_product(Program& program, const ValueRef& value) {
  const PostponedSum& sum = PostponedSum::of(*value);
  if (!sum.parts.empty() || sum.summands.size() != 1 || !sum.summands[0].is_product()) return value;
  std::uint64_t hash = 0;  // a sum, so that the order of the factors does not matter
  for (const Numeral& factor : sum.numerals) {
    for (const Wire& digit : factor.digits) hash += digit.terms.empty() ? 0 : hash_in(1, digit.terms[0].source);
  }
  return program.merge_equal(value, hash, [&](std::uint32_t number) {
    const PostponedSum& other = PostponedSum::of(program.value(number));
    const auto& [a, b] = std::pair{&sum.numerals[0], &sum.numerals[1]};
    return other.shape == sum.shape && ((other.numerals[0] == *a && other.numerals[1] == *b) ||
                                        (other.numerals[0] == *b && other.numerals[1] == *a));
  });
}

TFHEPP2_COMPILED Handle apply_sum(std::span<const IntegerOperand> operands, std::span<const Summand> summands,
                                  IntegerShape shape) {
  const IntegerRecording recording(operands);
  auto sum = std::make_unique<PostponedSum>();
  sum->shape = shape;
  sum->aim = recording.aim();
  std::size_t size = 1;
  for (Summand summand : summands) {
    const IntegerOperand& x = operands[summand.x];
    const Value* value = x.handle != nullptr ? x.handle->value.get() : nullptr;
    if (value != nullptr && value->pending && value->wires.empty() && x.shape.bits == shape.bits &&
        !summand.is_product() && summand.is_unit()) {
      sum->parts.push_back({value->number, summand.factor.negative()});
      ++PostponedSum::of(*value).users;
      continue;
    }
    Numeral first = recording.numeral(x);
    Numeral second = summand.is_product() ? recording.numeral(operands[summand.y]) : Numeral{};
    if (summand.is_product() && first.clear()) std::swap(first, second);
    if (const auto factor = summand.is_product() ? second.clear() : std::nullopt) summand = {.factor = *factor};
    // A product of n digits will write about n^2 nodes.
    size += summand.is_product() || !summand.is_unit() ? first.digits.size() * shape.digits() : first.digits.size();
    summand.x = sum->numerals.size();
    sum->numerals.push_back(std::move(first));
    if (summand.is_product()) {
      summand.y = sum->numerals.size();
      sum->numerals.push_back(std::move(second));
    }
    sum->summands.push_back(summand);
  }
  Program& program = recording.program();
  Handle result = recording.handle(merge_equal_product(program, program.add({}, std::move(sum), true, size)));
  recording.finish();
  return result;
}

}  // namespace tfhepp2::detail
