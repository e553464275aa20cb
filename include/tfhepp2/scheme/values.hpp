#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/params/set.hpp"
#include "tfhepp2/scheme/raw_forms.hpp"
#include "tfhepp2/scheme/record.hpp"
#include "tfhepp2/scheme/text.hpp"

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

/// It has no bits unless T is a leaf that can be encrypted.
template <class T>
inline constexpr ValueType value_type = ValueType::of(integer_shape<T>);
template <>
inline constexpr ValueType value_type<bool>{ValueKind::boolean, 1};
template <unsigned Bits>
inline constexpr ValueType value_type<Small<Bits>>{ValueKind::small, Bits};

template <Coded T>
inline constexpr ValueType value_type<T> = RawForm<T>::type;
template <std::size_t Capacity>
inline constexpr ValueType value_type<Text<Capacity>>{ValueKind::text, 8 * Capacity};

template <class T>
inline constexpr ValueType value_type<Addend<T>>{
    integer_shape<T>.is_signed ? ValueKind::signed_addend : ValueKind::unsigned_addend, integer_shape<T>.bits};

template <class T>
inline constexpr WordType word_type = value_type<T>.word();

/// The bits that the blocks of a T have room for, under their padding bit.
template <class T, class P>
inline constexpr unsigned room_bits = table_bits<P> + (is_addend<T> ? 2 : 0);

/// A `bool`, a `Small` or an integer.
template <class T>
concept Integral = value_type<T>.bits > 0 && value_type<T>.kind <= ValueKind::signed_integer && !Coded<T>;

/// A clear value whose leaves are encrypted end to end, as one `Ciphertext`.
template <class T>
concept Composite = HasParts<T> || is_std_array<T>;

/// The types of the leaves of such a value, or of a single one.
template <class T>
std::vector<ValueType> value_types() {
  std::vector<ValueType> types;
  const auto value = std::make_unique<const T>();
  for_each_leaf(*value, [&]<class Leaf>(const Leaf& /*leaf*/) { types.push_back(value_type<Leaf>); });
  return types;
}

/// The sum of `measure(type)` over those.
template <class T>
constexpr std::size_t total_over_leaves(std::size_t (*measure)(const ValueType&)) {
  if constexpr (is_std_array<T>) {
    return std::tuple_size_v<T> * total_over_leaves<typename T::value_type>(measure);
  } else if constexpr (HasParts<T>) {
    return [&]<class... Parts>(std::type_identity<std::tuple<Parts...>>) {
      return (std::size_t{0} + ... + total_over_leaves<Parts>(measure));
    }(std::type_identity<PartsOf<T>>{});
  } else {
    return measure(value_type<T>);
  }
}

template <class T>
inline constexpr std::size_t blocks_of = total_over_leaves<T>([](const ValueType& type) { return type.blocks(); });

/// A leaf as an integer.
template <class T>
inline constexpr IntegerShape numeral_shape = value_type<T>.shape();

/// What block i of a value holds.
template <class T>
constexpr unsigned message_of(const T& value, [[maybe_unused]] std::size_t i) {
  if constexpr (ClearInteger<T>) {
    return exact(value).bits(2 * i, integer_shape<T>.digit_bits(i));
  } else if constexpr (Coded<T>) {
    return message_of(RawForm<T>::raw(value), i);
  } else if constexpr (is_addend<T>) {
    return message_of(value.value, i);
  } else if constexpr (is_text<T>) {
    return text_digit(value.bytes(), i);
  } else if constexpr (is_std_array<T>) {
    constexpr std::size_t each = std::max<std::size_t>(blocks_of<typename T::value_type>, 1);
    return message_of(value[i / each], i % each);
  } else if constexpr (HasParts<T>) {
    unsigned message = 0;
    const auto look = [&]<class Part>(const Part& part) {
      if (i < blocks_of<Part>) message = message_of(part, i);
      i -= blocks_of<Part>;  // past its own part, it wraps to more than any has
    };
    std::apply([&](const auto&... parts) { (look(parts), ...); }, parts_of(value));
    return message;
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

/// Whether the set P can hold a leaf. If not, it says why.
template <class Leaf, class P>
constexpr bool check_leaf() {
  constexpr ValueType type = value_type<Leaf>;
  static_assert(
      type.bits > 0,
      "only bool, Small<Bits>, integers, float, double, Fixed, Decimal, Text, enums, std::chrono's times and records "
      "of them can be encrypted. A string becomes a Text, and a struct a record by TFHEPP2_RECORD; its members have "
      "fixed "
      "sizes. A Linear is no member, and has no seeded form");
  static_assert(type.kind != ValueKind::small || type.bits <= table_bits<P>,
                "Small<Bits> is wider than the tables of this parameter set");
  static_assert(type.bits == 0 || type.kind <= ValueKind::small || takes_integers<P>,
                "integers need a set like params::Integers: a ring on the torus, 2 message and 2 carry bits, a 2-norm "
                "of at least 5, and the key switch first");
  return true;
}

/// What `TFHEPP2_RECORD` asks of each member, so that an error can name it. A record in it answers for its own.
struct MemberCheck {
  template <class T>
  static constexpr bool passes() {
    if constexpr (is_std_array<T>) {
      return passes<typename T::value_type>();
    } else {
      return HasParts<T> || value_type<T>.bits > 0;
    }
  }
};

template <class T, class P>
constexpr bool check_leaves() {
  if constexpr (Record<T>) static_assert(tfhepp2_check_members(std::type_identity<T>{}, MemberCheck{}));
  if constexpr (is_std_array<T>) {
    return check_leaves<typename T::value_type, P>();
  } else if constexpr (HasParts<T>) {
    return []<class... Parts>(std::type_identity<std::tuple<Parts...>>) {
      return (check_leaves<Parts, P>() && ...);
    }(std::type_identity<PartsOf<T>>{});
  } else {
    return check_leaf<T, P>();
  }
}

/// How a clear type is held in blocks of the set P.
template <class T, class P>
struct ValueTraits {
  static_assert(check_leaves<T, P>());
  static constexpr std::size_t blocks = std::max<std::size_t>(blocks_of<T>, 1);
  static_assert(!Composite<T> || blocks_of<T> > 0, "a record must hold something");
  static_assert(!Composite<T> || total_over_leaves<T>([](const ValueType& type) {
                                   return std::size_t{type.is_addend() ? 1U : 0U};
                                 }) == 0,
                "an Addend cannot be a member of a record");
};

/// The leaf whose block i holds `message_at(i)`. No branch depends on a message.
template <class T, class MessageOf>
constexpr T leaf_from_messages(const MessageOf& message_at) {
  if constexpr (std::is_same_v<T, bool>) {
    return (message_at(0) & 1U) != 0;
  } else if constexpr (Coded<T>) {
    return RawForm<T>::value(leaf_from_messages<RawOf<T>>(message_at));
  } else if constexpr (is_addend<T>) {
    return {leaf_from_messages<decltype(T::value)>(message_at)};
  } else if constexpr (is_text<T>) {
    typename T::Bytes bytes{};
    for (std::size_t i = 0; i < blocks_of<T>; ++i) {
      char& byte = bytes[T::capacity - 1 - i / 4];
      byte = static_cast<char>(static_cast<unsigned char>(byte) | (message_at(i) & 3U) << 2 * (i % 4));
    }
    return T::from_bytes(bytes);
  } else if constexpr (ClearInteger<T>) {
    WideInteger value;
    for (std::size_t i = 0; i < blocks_of<T>; ++i) value.set_digit(i, message_at(i) & 3U);
    return wrap_to<T>(value);
  } else {
    return T::wrap(message_at(0));
  }
}

/// The value whose block i holds `message_at(i)`. With `Shared` blocks to a slot, `message_at` gives slots, and each
/// leaf starts a new one.
template <class T, std::size_t Shared = 1, class MessageOf>
constexpr T from_messages(const MessageOf& message_at) {
  T value{};
  std::size_t first = 0;
  for_each_leaf(value, [&]<class Leaf>(Leaf& leaf) {
    leaf = leaf_from_messages<Leaf>([&](std::size_t i) { return message_at(first + i / Shared) >> 2 * (i % Shared); });
    first += divide_up(blocks_of<Leaf>, Shared);
  });
  return value;
}

/// The phase of block i of a value. No branch depends on the value.
template <class P, class T>
auto block_point(const T& value, std::size_t i) {
  static_assert(ValueTraits<T, P>::blocks > 0);
  return Arithmetic<typename RestingLwe<P>::Torus>::from_fraction(message_of(value, i), room_bits<T, P> + 1);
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
