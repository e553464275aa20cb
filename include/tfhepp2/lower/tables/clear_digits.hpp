#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/ir/operation.hpp"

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

  [[nodiscard]] Attributes attributes() && {
    Measures measures{.bytes = digits_.size(), .nodes = digits_.size() / 16};
    for (const std::uint8_t digit : digits_) measures.hash = 5 * measures.hash + digit;
    return {.data = attach(std::move(*this), measures)};
  }

  friend bool operator==(const ClearDigits&, const ClearDigits&) = default;

 private:
  IntegerShape shape_;
  LeanVector<std::uint8_t> digits_;
};

/// How many of so many elements an index of this shape can name.
constexpr std::size_t reachable(std::size_t size, IntegerShape index) {
  const unsigned bits = index.bits - (index.is_signed ? 1 : 0);
  return bits < 8 * sizeof size && size >> bits != 0 ? std::size_t{1} << bits : size;
}

}  // namespace tfhepp2::detail
