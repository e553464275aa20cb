#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>

#include "tfhepp2/ir/operation.hpp"
#include "tfhepp2/scheme/decimal.hpp"
#include "tfhepp2/scheme/fixed.hpp"

namespace tfhepp2::detail {

/// These numbers are in files: never change or reuse one.
enum class ValueKind : std::uint8_t {
  boolean = 1,
  small = 2,
  unsigned_integer = 3,
  signed_integer = 4,
  fixed = 5,
  text = 6,
  record = 7,  ///< only in files, where the types of its leaves follow
  unsigned_addend = 8,
  signed_addend = 9,
  floating = 10,
  decimal = 11,
  duration = 12,
  time_point = 13,
  date = 14
};

/// The clear type of a leaf, as files record it.
struct ValueType {
  ValueKind kind;
  unsigned bits;
  unsigned fraction_bits = 0;              ///< or the places of a `Decimal`
  std::array<std::uint64_t, 2> tick = {};  ///< of a time, as a fraction of a second

  static constexpr ValueType of(IntegerShape shape) {
    return {shape.is_signed ? ValueKind::signed_integer : ValueKind::unsigned_integer, shape.bits};
  }

  [[nodiscard]] constexpr bool has_fraction() const { return kind == ValueKind::fixed || kind == ValueKind::decimal; }
  [[nodiscard]] constexpr bool has_tick() const { return kind == ValueKind::duration || kind == ValueKind::time_point; }

  /// Every kind from `signed_addend` on is held as a signed integer.
  [[nodiscard]] constexpr IntegerShape shape() const {
    return {bits, kind == ValueKind::signed_integer || kind == ValueKind::fixed || kind >= ValueKind::signed_addend};
  }
  [[nodiscard]] constexpr bool is_addend() const {
    return kind == ValueKind::unsigned_addend || kind == ValueKind::signed_addend;
  }
  /// As a program has it.
  [[nodiscard]] constexpr WordType word() const {
    if (kind == ValueKind::boolean) return flag_type;
    return {kind == ValueKind::small ? WordType::small
            : is_addend()            ? WordType::addend
                                     : WordType::integer,
            shape().is_signed, bits};
  }

  [[nodiscard]] constexpr std::size_t blocks() const { return word().blocks(); }

  /// At rest, block i holds at most this, and has at most `norm()` times a bootstrap's deviation.
  [[nodiscard]] constexpr unsigned largest(std::size_t i) const {
    return (1U << (kind == ValueKind::small ? bits : shape().digit_bits(i))) - 1;
  }
  /// The output of a MUX is the sum of two bootstraps. An `Addend` rests only as a fresh encryption, which is noisiest
  /// under a public key: `CompactRounding` keeps that to 1/32.
  [[nodiscard]] constexpr double norm() const {
    return kind == ValueKind::boolean ? std::numbers::sqrt2 : is_addend() ? 1.0 / 32 : 1;
  }

  [[nodiscard]] std::string name() const {
    switch (kind) {
      case ValueKind::boolean: return "bool";
      case ValueKind::small: return "Small<" + std::to_string(bits) + ">";
      case ValueKind::unsigned_integer:
      case ValueKind::signed_integer: return shape_name(shape());
      case ValueKind::fixed: return fixed_name(bits - fraction_bits, fraction_bits);
      case ValueKind::text: return "Text<" + std::to_string(bits / 8) + ">";
      case ValueKind::unsigned_addend:
      case ValueKind::signed_addend: return "Addend<" + shape_name(shape()) + ">";
      case ValueKind::floating: return bits == 32 ? "float" : "double";
      case ValueKind::decimal: return decimal_name((bits - 1) * 30103 / 100000, fraction_bits);  // that is log10(2)
      case ValueKind::duration:
      case ValueKind::time_point:
        return std::string(kind == ValueKind::duration ? "duration" : "time point") + " of " + std::to_string(bits) +
               " bits in ticks of " + std::to_string(tick[0]) + "/" + std::to_string(tick[1]) + " s";
      case ValueKind::date: return "year_month_day";
      case ValueKind::record: return "record of " + std::to_string(bits) + " values";
    }
    return "an unknown type";
  }
  friend bool operator==(const ValueType&, const ValueType&) = default;
};

}  // namespace tfhepp2::detail
