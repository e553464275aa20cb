#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/integer/lowering.hpp"
#include "tfhepp2/integer/small_nodes.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

/// An operation on numbers, while it writes its nodes. Throws `RangeError` on a set that takes no integers.
class IntegerRecording : public Recording {
 public:
  explicit IntegerRecording(std::span<const IntegerOperand> operands) : IntegerRecording(secrets(operands)) {}

  /// Whether the operation may write decision diagrams.
  [[nodiscard]] bool has_diagrams() const {
    return backend().circuits() != nullptr && graph().model().circuit.degree > 0;
  }

  [[nodiscard, gnu::noinline]] Numeral numeral(const IntegerOperand& operand) const {
    if (operand.handle == nullptr) return Numeral::constant(operand.clear, operand.shape);
    const Wires wires = read(*operand.handle);
    if (operand.is_addend) {
      // Four times a wide block is an ordinary one, and `Builder::widened` takes the factor off again.
      Numeral result{{}, operand.shape};
      for (const Wire& wide : wires)
        result.digits.push_back(wide.is_constant() ? wide : (4 * wide).wrapping(wide.low, wide.high));
      return result;
    }
    if (!operand.is_small) return {{wires.begin(), wires.end()}, operand.shape};
    // A sum of `Small` values may have run into the padding bit.
    const Wire block = wires[0].high > 15 ? reduced_block(graph(), wires[0], operand.shape.bits) : wires[0];
    Numeral result{{}, operand.shape};
    for (unsigned i = 0; i < operand.shape.digits(); ++i) {
      const int mask = (1 << operand.shape.digit_bits(i)) - 1;
      result.digits.push_back(Builder(graph()).lookup(block, [&](int value) { return value >> (2 * i) & mask; }));
    }
    return result;
  }

  /// For an operation that writes its nodes without a recipe.
  [[nodiscard]] Numeral clean_numeral(const IntegerOperand& operand) const {
    Builder builder(graph());
    return clean_digits(builder, numeral(operand));
  }

  [[nodiscard, gnu::noinline]] LeanVector<Numeral> numerals(std::span<const IntegerOperand> operands) const {
    LeanVector<Numeral> all;
    all.reserve(operands.size());
    for (const IntegerOperand& operand : operands) all.push_back(numeral(operand));
    return all;
  }

  using Write = FunctionRef<LeanVector<Numeral>(Builder&, Numerals)>;

  /// Writes an operation and finishes. `name` is as for `lower_operation`.
  [[nodiscard]] LeanVector<Handle> apply(LeanVector<std::uint64_t> name, std::span<const IntegerOperand> operands,
                                         std::span<const ValueType> types, Write operation) const {
    return apply(std::move(name), numerals(operands), types, operation);
  }
  [[nodiscard, gnu::noinline]] LeanVector<Handle> apply(LeanVector<std::uint64_t> name, Numerals operands,
                                                        std::span<const ValueType> types, Write operation) const {
    LeanVector<Handle> results =
        make_numbers(lower_operation(program(), aim(), std::move(name), operands, operation), types);
    finish();
    return results;
  }

  /// Values of these types, from their digits end to end.
  [[nodiscard, gnu::noinline]] LeanVector<Handle> make_numbers(std::span<const Wire> rest,
                                                               std::span<const ValueType> types) const {
    LeanVector<Handle> results;
    for (const ValueType& type : types) {
      const auto digits = rest.first(type.shape().digits());
      rest = rest.subspan(digits.size());
      if (type.kind == ValueKind::small) {
        const auto join = [](int upper, int lower) { return 4 * upper + lower; };
        results.push_back(make(Builder(graph()).lookup(digits.size() > 1 ? digits[1] : Wire{}, digits[0], join)));
      } else if (type.is_addend()) {
        Wires wires;
        for (const Wire& digit : digits) {
          // A value's wires count in ordinary units, as those of a settled one do. The range from 0 covers its phases.
          const Wire wide = Builder(graph()).widened(digit);
          wires.push_back(wide.is_constant() ? wide : wide.wrapping(0, wide.high)).unit = ordinary_unit;
        }
        results.push_back(make(std::move(wires)));
      } else {
        results.push_back(make(integer_wires(graph(), digits, type.shape()), true));
      }
    }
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

}  // namespace tfhepp2::detail
