#pragma once

// Where the ranks of a row stand in its input, which is a string of bits in words of 32.
//
// First each rank has its binary digits, and then each flag of a missing feature has one. Those are all that an input
// of digits has. An upload goes on with each rank in base 16 or less, with a bit for each value from 1 on that says
// whether a digit reaches it. With those, comparing 8 bits with a constant takes three CMUXes in place of eight.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/model/codes.hpp"

namespace tfhepp2::detail {

class RankLayout {
 public:
  static constexpr unsigned word_bits = 32;

  struct Field {
    std::uint32_t largest = 0;
    std::size_t first = 0;  ///< of its binary digits
    /// The same rank in digits of so many bits, each in unary. With 1, those are the bits above.
    unsigned digit_bits = 1;
    std::size_t first_unary = first;

    [[nodiscard]] unsigned bits() const { return static_cast<unsigned>(std::bit_width(largest)); }
    [[nodiscard]] std::size_t digits() const { return divide_up(bits(), digit_bits); }
    [[nodiscard]] std::uint32_t digit(std::uint32_t rank, std::size_t i) const {
      return rank >> i * digit_bits & ((1U << digit_bits) - 1);
    }
    [[nodiscard]] std::uint32_t largest_digit(std::size_t i) const {
      return digit(i + 1 == digits() ? largest : UINT32_MAX, i);
    }
    /// The bit that says whether digit i is at least a value from 1 to its largest.
    [[nodiscard]] std::size_t place(std::size_t i, std::uint32_t value) const {
      return first_unary + i * ((1U << digit_bits) - 1) + value - 1;
    }
    [[nodiscard]] Field in_binary() const { return {largest, first}; }
    /// The most CMUXes that comparing it with a constant takes.
    [[nodiscard]] std::size_t steps() const { return digit_bits == 1 ? bits() : 2 * digits() - 1; }
  };

  explicit RankLayout(const ModelCodes& codes) {
    const auto add = [&](std::size_t largest) {
      fields_.push_back({static_cast<std::uint32_t>(largest), bits_});
      bits_ += 2 * divide_up(fields_.back().bits(), 2);
    };
    for (const FeatureCode& feature : codes.features) add(feature.thresholds.size());
    const std::size_t rank_bits = bits_;
    for (const FeatureCode& feature : codes.features) add(feature.thresholds.empty() ? 0 : 1);
    blocks_ = (codes.missing == MissingRank::refused ? rank_bits : bits_) / 2;

    std::vector<Field> unary = fields_;
    std::size_t end = bits_;
    for (Field& field : unary) {
      if (field.bits() < 2) continue;
      field.digit_bits = static_cast<unsigned>(divide_up(field.bits(), divide_up(field.bits(), 4)));
      field.first_unary = end;
      end = field.place(field.digits() - 1, field.largest_digit(field.digits() - 1)) + 1;
    }
    // Each bit becomes a selector of 128 KB or more, so these take 400 MB at most.
    if (end - bits_ > 3072) return;
    fields_ = std::move(unary);
    bits_ = end;
  }

  /// They are numbered as the codes of `ModelCodes::encode` are.
  [[nodiscard]] std::span<const Field> fields() const { return fields_; }
  /// Of an input of digits.
  [[nodiscard]] std::size_t blocks() const { return blocks_; }
  /// Of an upload. There is always one.
  [[nodiscard]] std::size_t words() const { return bits_ / word_bits + 1; }

  /// No branch and no address here depends on a code.
  [[nodiscard]] std::vector<std::uint32_t> write(std::span<const std::int64_t> codes) const {
    std::vector<std::uint32_t> all(words());
    for (std::size_t number = 0; number < fields_.size(); ++number) {
      for (const Field& field : {fields_[number].in_binary(), fields_[number]}) {
        for (std::size_t i = 0; i < field.digits(); ++i) {
          const std::uint32_t digit = field.digit(static_cast<std::uint32_t>(codes[number]), i);
          for (std::uint32_t value = 1; value <= field.largest_digit(i); ++value)
            all[field.place(i, value) / word_bits] |= (value - 1 - digit) >> 31U << field.place(i, value) % word_bits;
        }
      }
    }
    return all;
  }

 private:
  std::vector<Field> fields_;
  std::size_t bits_ = 0;
  std::size_t blocks_ = 0;
};

}  // namespace tfhepp2::detail
