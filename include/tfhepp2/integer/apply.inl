#pragma once

// The definitions of apply.hpp, which is included first.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/integer/diagrams.hpp"
#include "tfhepp2/integer/fuse_sums.hpp"
#include "tfhepp2/integer/integer_recording.hpp"
#include "tfhepp2/integer/nibbles.hpp"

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

/// Orders an unsigned number of 5 to 8 bits and a constant by tests of its nibbles, if that is what they are. The first
/// such comparison of a number takes three rotations, as any other way does. A further one takes one, or none if it
/// only serves a choice.
TFHEPP2_RARE inline std::optional<Handle> order_byte(const IntegerRecording& recording, const IntegerOperand& x,
                                                     const IntegerOperand& other, const Outcomes& outcomes) {
  if (x.handle == nullptr) return order_byte(recording, other, x, outcomes.mirrored());
  if (other.handle != nullptr || x.shape.is_signed || x.shape.bits < 5 || x.shape.bits > 8 ||
      outcomes.below == outcomes.above)
    return std::nullopt;
  const WideInteger least = other.clear + WideInteger::of(outcomes.equal == outcomes.above ? 0 : 1);
  if (least.wrapped({8, false}) != least) return std::nullopt;

  Builder builder(recording.graph());
  Numeral byte = recording.numeral(x);
  byte.digits.resize(4);
  const Wire reaches = byte_at_least(builder, byte.digits, static_cast<int>(least.bits(0, 8)));
  const Wire basis = outcomes.above == 1 ? reaches : -1 * reaches + 3;
  Handle flag = recording.make(builder.lookup(basis, [](int value) { return value >= 2; }));
  flag.value->basis.push_back(basis);
  return flag;
}

TFHEPP2_COMPILED Handle apply_comparison(std::span<const IntegerOperand> operands, const Outcomes& outcomes) {
  const IntegerRecording recording(operands);
  const bool may_share = recording.is_deferred() && operands.size() == 2;
  if (may_share && recording.graph().model().moves) {
    if (auto flag = order_byte(recording, operands[0], operands[1], outcomes)) return std::move(*flag);
  }

  const auto comparison = [&](Builder& builder, Numerals in) {
    return LeanVector{Numeral::bit(compare(builder, in.first(in.size() / 2), in.last(in.size() / 2), outcomes))};
  };
  const auto truth_table = static_cast<unsigned>(4 * outcomes.below + 2 * outcomes.equal + outcomes.above);
  Handle result = std::move(recording.apply({word_of(RecipeKind::comparison), truth_table}, operands,
                                            std::array{value_type<bool>}, comparison)[0]);
  if (may_share && recording.has_diagrams()) {
    offer_comparison(recording.graph(), recording.numeral(operands[0]), recording.numeral(operands[1]), outcomes,
                     recording.read(result)[0]);
  }
  return result;
}

TFHEPP2_COMPILED LeanVector<Handle> apply_selection(std::span<const IntegerOperand> operands,
                                                    std::span<const ValueType> types, bool both) {
  const IntegerRecording recording(operands);
  LeanVector<Numeral> numerals = recording.numerals(operands);
  LeanVector<ValueType> results(types.data(), types.data() + types.size());
  if (both) results.append(types.data(), types.data() + types.size());

  // An index of four values moves four digits in one rotation.
  std::size_t digits = 0;
  for (const ValueType& type : results) digits += type.shape().digits();
  const Value* flag = operands[0].handle != nullptr ? operands[0].handle->value.get() : nullptr;
  if (flag != nullptr && flag->pending && !flag->basis.empty() && digits <= 4 && !both)
    numerals[0] = {flag->basis, {2, false}};

  const auto choose = [&](Builder& builder, Numerals in) {
    const Numeral a = joined(in.subspan(1, types.size()));
    const Numeral b = joined(in.last(types.size()));
    const Wire& index = in[0].digits[0];
    if (in[0].shape != one_bit) {
      const auto candidate = [&](std::size_t i, int value) { return (value >= 2 ? a : b).digits[i]; };
      return LeanVector{Numeral{move_blocks(builder, index, digits, candidate), b.shape}};
    }
    LeanVector chosen{select(builder, index, a, b)};
    if (both) chosen.push_back(select(builder, index, a, b, true));
    return chosen;
  };
  return recording.apply({word_of(RecipeKind::selection), both ? 1U : 0U}, numerals, results, choose);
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
    const Numeral& a = sum.numerals[0];
    const Numeral& b = sum.numerals[1];
    return other.shape == sum.shape &&
           ((other.numerals[0] == a && other.numerals[1] == b) || (other.numerals[0] == b && other.numerals[1] == a));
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
