#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {

/// An unsigned number of `Bits` bits that is encrypted as one block, so `Bits` is at most the set's `table_bits`.
template <unsigned Bits>
class Small {
  static_assert(Bits >= 1 && Bits <= 16, "Small needs between 1 and 16 bits");

 public:
  static constexpr unsigned bits = Bits;
  static constexpr unsigned max = (1U << Bits) - 1;

  constexpr Small() = default;

  /// Throws `RangeError` if `value` does not fit; `wrap` reduces it instead.
  template <std::integral Integer>
  constexpr explicit Small(Integer value) : value_(static_cast<unsigned>(value) & max) {
    if (static_cast<Int128>(value) != value_) {
      throw RangeError(std::to_string(value) + " does not fit in Small<" + std::to_string(Bits) +
                       ">, which holds 0 to " + std::to_string(max));
    }
  }

  /// `value` modulo 2^Bits.
  template <std::integral Integer>
  static constexpr Small wrap(Integer value) {
    return Small(static_cast<unsigned>(value) & max);
  }

  [[nodiscard]] constexpr unsigned value() const { return value_; }
  constexpr operator unsigned() const { return value_; }  // NOLINT(*-explicit-*): it reads as a number

 private:
  unsigned value_ = 0;
};

namespace detail {

/// These numbers are in files: never change or reuse one.
enum class ValueKind : std::uint8_t { boolean = 1, small = 2 };

/// The clear type of a ciphertext, as files record it.
struct ValueType {
  ValueKind kind;
  unsigned bits;

  [[nodiscard]] std::string name() const {
    if (kind == ValueKind::boolean) return "bool";
    return kind == ValueKind::small ? "Small<" + std::to_string(bits) + ">" : "an unknown type";
  }
  friend bool operator==(const ValueType&, const ValueType&) = default;
};

/// How a clear type is held in blocks of the set P. A block at rest has a value of at most `max`, and noise of at most
/// `norm` times a bootstrap's deviation.
template <class T, class P>
struct ValueTraits {
  static_assert(always_false<T>, "only bool and Small<Bits> can be encrypted");
};

template <class P>
struct ValueTraits<bool, P> {
  static constexpr ValueType type{ValueKind::boolean, 1};
  static constexpr std::size_t blocks = 1;
  static constexpr unsigned max = 1;
  static constexpr double norm = std::numbers::sqrt2;  // a MUX output is the sum of two bootstraps
  static constexpr bool from_message(std::uint64_t message) { return (message & 1U) != 0; }
};

template <unsigned Bits, class P>
struct ValueTraits<Small<Bits>, P> {
  static_assert(Bits <= table_bits<P>, "Small<Bits> is wider than the tables of this parameter set");
  static constexpr ValueType type{ValueKind::small, Bits};
  static constexpr std::size_t blocks = 1;
  static constexpr unsigned max = Small<Bits>::max;
  static constexpr double norm = 1;
  static constexpr Small<Bits> from_message(std::uint64_t message) { return Small<Bits>::wrap(message); }
};

template <class T>
inline constexpr bool is_small = false;
template <unsigned Bits>
inline constexpr bool is_small<Small<Bits>> = true;

}  // namespace detail
}  // namespace tfhepp2
