#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/params/set.hpp"
#include "tfhepp2/scheme/integer_types.hpp"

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
enum class ValueKind : std::uint8_t { boolean = 1, small = 2, unsigned_integer = 3, signed_integer = 4 };

/// The clear type of a ciphertext, as files record it.
struct ValueType {
  ValueKind kind;
  unsigned bits;

  [[nodiscard]] constexpr IntegerShape shape() const { return {bits, kind == ValueKind::signed_integer}; }
  [[nodiscard]] constexpr std::size_t blocks() const { return kind == ValueKind::small ? 1 : shape().digits(); }

  [[nodiscard]] std::string name() const {
    if (kind == ValueKind::boolean) return "bool";
    if (kind == ValueKind::unsigned_integer || kind == ValueKind::signed_integer) return shape_name(shape());
    return kind == ValueKind::small ? "Small<" + std::to_string(bits) + ">" : "an unknown type";
  }
  friend bool operator==(const ValueType&, const ValueType&) = default;
};

template <class T>
inline constexpr ValueType value_type{
    integer_shape<T>.is_signed ? ValueKind::signed_integer : ValueKind::unsigned_integer, integer_shape<T>.bits};
template <>
inline constexpr ValueType value_type<bool>{ValueKind::boolean, 1};
template <unsigned Bits>
inline constexpr ValueType value_type<Small<Bits>>{ValueKind::small, Bits};

/// Any of those types as an integer.
template <class T>
inline constexpr IntegerShape numeral_shape = value_type<T>.shape();

/// What block i of a value holds.
template <class T>
constexpr unsigned message_of(const T& value, [[maybe_unused]] std::size_t i) {
  if constexpr (ClearInteger<T>) {
    return exact(value).bits(2 * i, integer_shape<T>.digit_bits(i));
  } else {
    return static_cast<unsigned>(value);
  }
}

template <class P>
inline constexpr bool takes_integers = [] {
  constexpr SetShape set = set_shape<P>;
  return set.encoding.message_bits == 2 && set.encoding.carry_bits == 2 && set.encoding.max_norm >= 5 &&
         set.order == Order::key_switch_first && TorusWord<typename P::Ring::Torus> &&
         set.rotation.switched_modulus() >= 256;
}();

/// How a clear type is held in blocks of the set P. A block at rest has a value of at most `max`, and noise of at most
/// `norm` times a bootstrap's deviation. `largest(i)` is the bound of block i.
template <class T, class P>
struct ValueTraits {
  static_assert(always_false<T>, "only bool, Small<Bits> and integer types can be encrypted");
};

template <ClearInteger T, class P>
struct ValueTraits<T, P> {
  static_assert(takes_integers<P>,
                "integers need a set like params::Integers: a ring on the torus, 2 message and 2 carry bits, a 2-norm "
                "of at least 5, and the key switch first");
  static constexpr IntegerShape shape = integer_shape<T>;
  static constexpr std::size_t blocks = shape.digits();
  static constexpr unsigned max = shape.bits == 1 ? 1 : 3;
  static constexpr double norm = 1;

  static constexpr unsigned largest(std::size_t i) { return (1U << shape.digit_bits(i)) - 1; }

  template <class MessageOf>
  static constexpr T from_messages(const MessageOf& message_at) {
    WideInteger value;
    for (std::size_t i = 0; i < blocks; ++i) value.set_digit(i, message_at(i) & 3U);
    return wrap_to<T>(value);
  }
};

template <class T, unsigned Max>
struct OneBlock {
  static constexpr std::size_t blocks = 1;
  static constexpr unsigned max = Max;

  static constexpr unsigned largest(std::size_t /*i*/) { return Max; }

  static constexpr T from_message(std::uint64_t message) {
    if constexpr (std::is_same_v<T, bool>) {
      return (message & 1U) != 0;
    } else {
      return T::wrap(message);
    }
  }

  template <class MessageOf>
  static constexpr T from_messages(const MessageOf& message_at) {
    return from_message(message_at(0));
  }
};

template <class P>
struct ValueTraits<bool, P> : OneBlock<bool, 1> {
  static constexpr double norm = std::numbers::sqrt2;  // a MUX output is the sum of two bootstraps
};

template <unsigned Bits, class P>
struct ValueTraits<Small<Bits>, P> : OneBlock<Small<Bits>, Small<Bits>::max> {
  static_assert(Bits <= table_bits<P>, "Small<Bits> is wider than the tables of this parameter set");
  static constexpr double norm = 1;
};

/// The phase of block i of a value. No branch depends on the value.
template <class P, class T>
auto block_point(const T& value, std::size_t i) {
  static_assert(ValueTraits<T, P>::blocks > 0);
  return Arithmetic<typename RestingLwe<P>::Torus>::from_fraction(message_of(value, i), table_bits<P> + 1);
}

template <class T>
inline constexpr bool is_small = false;
template <unsigned Bits>
inline constexpr bool is_small<Small<Bits>> = true;

/// The input of a table over several blocks: an integer, or a pair.
template <class T>
concept WideInput = ClearInteger<T> || requires { typename T::second_type; };

}  // namespace detail
}  // namespace tfhepp2
