#pragma once

// An encrypted index or key against a clear list. With the optional keys, each takes a decision diagram where that is
// cheaper. Their nodes go straight into the program, since a recipe would be as large as the list.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/integer/numeral.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// The digits of clear numbers of one shape.
class ClearDigits {
 public:
  explicit ClearDigits(IntegerShape shape) : shape_(shape) {}

  void push_back(const WideInteger& value) {
    for (std::size_t i = 0; i < width(); ++i)
      digits_.push_back(static_cast<std::uint8_t>(value.bits(2 * i, shape_.digit_bits(i))));
  }

  /// The next digit, for rows that are written digit by digit.
  void push_digit(unsigned digit) { digits_.push_back(static_cast<std::uint8_t>(digit)); }

  [[nodiscard]] IntegerShape shape() const { return shape_; }
  [[nodiscard]] std::size_t width() const { return shape_.digits(); }
  [[nodiscard]] std::size_t size() const { return digits_.size() / width(); }
  /// Past the end, zero.
  [[nodiscard]] int operator()(std::size_t row, std::size_t i) const {
    return row < size() ? digits_[row * width() + i] : 0;
  }
  [[nodiscard]] std::span<const std::uint8_t> row(std::size_t number) const {
    return {digits_.data() + number * width(), width()};
  }

 private:
  IntegerShape shape_;
  LeanVector<std::uint8_t> digits_;
};

/// The row that the index names, or zero. The index can reach them all.
TFHEPP2_COMPILED Numeral read_rows(Builder& builder, const ClearDigits& rows, const Numeral& index, bool has_diagrams);

/// The same as values of these types, whose digits make up a row.
TFHEPP2_COMPILED LeanVector<Handle> read_clear(const ClearDigits& rows, const IntegerOperand& index,
                                               std::span<const ValueType> types);

struct ClearList {
  std::size_t size;
  FunctionRef<WideInteger(std::size_t)> entry;
};

/// The entry that the index names, as a value of this type, or zero. Both throw as `apply_operation` does.
TFHEPP2_COMPILED Handle read_clear(const ClearList& list, const IntegerOperand& index, ValueType type);

/// The position of the first entry that equals the key, or the size, as a value of this type; and whether there is one.
TFHEPP2_COMPILED LeanVector<Handle> find_in_clear(const ClearList& list, const IntegerOperand& key, ValueType type);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/integer/clear_lists.inl"
#endif
