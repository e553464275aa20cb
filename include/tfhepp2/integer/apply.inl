#pragma once

// The definitions of apply.hpp, which is included first.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/integer/fuse_sums.hpp"
#include "tfhepp2/integer/small_nodes.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

class IntegerRecording : public Recording {
 public:
  explicit IntegerRecording(std::span<const IntegerOperand> operands) : IntegerRecording(secrets(operands)) {}

  [[nodiscard, gnu::noinline]] Numeral numeral(const IntegerOperand& operand) const {
    if (operand.handle == nullptr) return Numeral::constant(operand.clear, operand.shape);
    const Wires wires = read(*operand.handle);
    if (!operand.is_small) return {{wires.begin(), wires.end()}, operand.shape};
    const Wire block = wires[0].high > 15 ? reduced_block(graph(), wires[0], operand.shape.bits) : wires[0];
    Numeral result{{}, operand.shape};
    for (unsigned i = 0; i < operand.shape.digits(); ++i) {
      const int mask = (1 << operand.shape.digit_bits(i)) - 1;
      result.digits.push_back(Builder(graph()).lookup(block, [&](int value) { return value >> (2 * i) & mask; }));
    }
    return result;
  }

  [[nodiscard, gnu::noinline]] LeanVector<Handle> apply(
      LeanVector<std::uint64_t> name, std::span<const IntegerOperand> operands, std::span<const ValueType> types,
      FunctionRef<LeanVector<Numeral>(Builder&, Numerals)> operation) const {
    LeanVector<Numeral> numerals;
    numerals.reserve(operands.size());
    for (const IntegerOperand& operand : operands) numerals.push_back(numeral(operand));
    const LeanVector<Wire> wires = lower_operation(program(), threads(), std::move(name), numerals, operation);
    LeanVector<Handle> results;
    std::span<const Wire> rest = wires;
    for (const ValueType& type : types) {
      const auto digits = std::exchange(rest, rest.subspan(type.shape().digits())).first(type.shape().digits());
      if (type.kind == ValueKind::small) {
        const auto join = [](int upper, int lower) { return 4 * upper + lower; };
        results.push_back(make(Builder(graph()).lookup(digits.size() > 1 ? digits[1] : Wire{}, digits[0], join)));
      } else {
        results.push_back(make(integer_wires(graph(), digits, type.shape()), true));
      }
    }
    finish();
    return results;
  }

 private:
  explicit IntegerRecording(const LeanVector<const Handle*>& handles)
      : Recording(nullptr, handles.size(), [&](std::size_t i) -> const Handle& { return *handles[i]; }) {
    if (!graph().model().takes_integers) throw RangeError("integers need a set like params::Integers");
  }

  static LeanVector<const Handle*> secrets(std::span<const IntegerOperand> operands) {
    LeanVector<const Handle*> handles;
    for (const IntegerOperand& operand : operands) {
      if (operand.handle != nullptr) handles.push_back(operand.handle);
    }
    return handles;
  }

  DefaultFloatingPoint environment_;
};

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
  sum->threads = recording.threads();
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
