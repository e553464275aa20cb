#pragma once

// The arithmetic of IEEE 754, rounded to the nearest with ties to even, as programs on integers. So each step takes the
// passes and the forms that integers do. Every NaN that comes out is the positive, quiet one.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>

#include "tfhepp2/integer/coded.hpp"
#include "tfhepp2/integer/saturating.hpp"

namespace tfhepp2::detail::ieee {

using Bit = Symbol<bool>;

/// Moving a number by an even distance takes no rotation.
constexpr int even_up(int bits) { return bits + bits % 2; }

template <class A>
inline constexpr int width_of = numeral_shape<ValueOf<A>>.bits;

/// So many bits of a number from `First` on. Below bit 0 they are zero.
template <int First, int Count, class A>
Symbol<UInt<Count>> bits(const A& x) {
  return apply<UInt<Count>>(op::slice, {First}, x);
}

template <int First, int Count, class A>
Bit has_any(const A& x) {
  return cast<bool>(bits<First, Count>(x));
}

/// The format of a T. Its *magnitude* is all bits but the sign.
template <class T>
struct Format {
  static constexpr int fraction = std::numeric_limits<T>::digits - 1;
  static constexpr int field = 8 * sizeof(T) - 1 - fraction;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr int special_field = 2 * bias + 1;
  /// The width of a significand, and a distance that moves one below a quarter of a unit.
  static constexpr int width = even_up(fraction + 1);
  static constexpr int reach = even_up(fraction + 3);

  using Magnitude = UInt<field + fraction>;
  /// It holds four times the bias, and so the sum or the difference of any two exponents with a bias and some widths.
  using Exponent = Int<even_up(field + 2)>;
};

/// A finite number is `significand` 2^(exponent - bias - fraction), where the exponent is at least 1.
template <class T>
struct Parts {
  using F = Format<T>;
  using Magnitude = Symbol<typename F::Magnitude>;

  Bit is_negative;
  Magnitude magnitude;

  static Parts of(const Symbol<T>& x) {
    const auto raw = raw_of(x);
    const Bit sign = has_any<F::field + F::fraction, 1>(raw);
    const auto rest = cast<typename F::Magnitude>(raw);
    return {sign, select(sign, ~rest, rest)};
  }

  [[nodiscard]] auto field() const { return bits<F::fraction, F::field>(magnitude); }
  [[nodiscard]] Bit is_normal() const { return cast<bool>(field()); }
  /// Infinite or NaN.
  [[nodiscard]] Bit is_special() const { return !cast<bool>(~field()); }
  [[nodiscard]] Bit is_nan() const { return is_special() & has_any<0, F::fraction>(magnitude); }
  [[nodiscard]] Bit is_zero() const { return !(is_normal() | has_any<0, F::fraction>(magnitude)); }

  [[nodiscard]] auto exponent() const { return field() | cast<UInt<F::field>>(!is_normal()); }
  [[nodiscard]] auto significand() const {
    return bits<0, F::width>(bits<0, F::fraction>(magnitude)) | bits<-F::fraction, F::width>(is_normal());
  }

  /// The exponent and the significand once the top bit of that is set, unless it is zero.
  [[nodiscard]] auto normalised() const {
    const auto zeros = bits<0, 6>(countl_zero(significand()));
    return std::pair{apply<typename F::Exponent>(op::sum, a_minus_b(), exponent(), zeros), significand() << zeros};
  }
};

/// What takes the place of a rounded result. Each outranks those before it.
struct Exceptions {
  Bit is_zero;
  Bit is_infinite;
  Bit is_nan;
};

/// A constant that belongs to the runtime of a value.
template <class T, class A>
Symbol<T> constant_beside(const A& value, const T& constant) {
  return constant_form<void>(first_runtime(value), constant);
}

/// The T that is nearest to `number` 2^(exponent + offset - bias - fraction), for a number of an even width.
///
/// Unless it is zero, the number moves down by a distance of at least `Least`, which is even and not positive. The
/// distance is at most `Most` too, unless that is past the width: any such distance leaves under half a unit.
template <class T, int Least, int Most, class Exponent, class Number>
Symbol<T> rounded(const Bit& is_negative, const Symbol<Exponent>& exponent, int offset, const Number& number,
                  Exceptions exceptions) {
  using F = Format<T>;
  constexpr int width = width_of<Number>;
  // The field less 1, which the leading bit of a normal significand adds. So does one that is rounded up to the next
  // power of two, which may then be infinity.
  const auto lifted = exponent - cast<Exponent>(countl_zero(number)) + (offset + width - F::fraction - 2);
  const auto base = select(lifted < 0, 0, lifted);
  const auto distance = base - exponent + (1 - offset - Least);
  constexpr auto shift_bits = static_cast<int>(std::bit_width(unsigned{Most - Least}));
  exceptions.is_infinite |= (lifted >= F::special_field - 1) & !exceptions.is_zero;
  if constexpr (Most > width)
    exceptions.is_zero |= has_any<shift_bits, width_of<Symbol<Exponent>> - shift_bits>(distance);

  // An odd distance takes a rotation for each digit. So the number moves the last three places only once it is cut to
  // its significand, a digit below that, and the two above that may yet come down.
  constexpr int below = std::max(even_up(Most), 4);
  const auto wide = bits<Least - below, std::max(width - Least, F::width + 4) + below>(number) >>
                    bits<-2, shift_bits>(bits<2, shift_bits - 2>(distance));
  const auto moved = bits<below - 2, F::width + 6>(wide) >> bits<0, 2>(distance);
  const Bit is_inexact =
      has_any<0, below - 2>(wide) | cast<bool>(bits<below - 2, 4>(wide) & ((UInt<4>(2) << bits<0, 2>(distance)) - 1));
  const Bit goes_up = has_any<1, 1>(moved) & (is_inexact | has_any<2, 1>(moved));

  using Raw = RawOf<T>;
  const auto packed =
      apply<Raw>(op::slice, {-F::fraction}, base) + cast<Raw>(bits<2, F::fraction + 1>(moved)) + goes_up;
  const auto special =
      select(exceptions.is_nan, RawForm<T>::raw(std::numeric_limits<T>::quiet_NaN()),
             select(exceptions.is_infinite, RawForm<T>::raw(std::numeric_limits<T>::infinity()), Raw{}));
  const auto magnitude = select(exceptions.is_zero | exceptions.is_infinite | exceptions.is_nan, special, packed);
  return retyped<T>(select(is_negative & !exceptions.is_nan, ~magnitude, magnitude));
}

/// The smaller operand keeps two bits below the larger one's last, and a digit for whether any further bit is set. That
/// is enough: if any is, the exponents differ by over 1, and so at most one bit cancels.
template <class T>
Symbol<T> sum(const Symbol<T>& a, const Symbol<T>& b) {
  using F = Format<T>;
  auto large = Parts<T>::of(a);
  auto small = Parts<T>::of(b);
  const Bit subtracts = large.is_negative ^ small.is_negative;
  const Bit swaps = large.magnitude < small.magnitude;
  swap_if(swaps, large.magnitude, small.magnitude);

  constexpr int width = even_up(F::fraction + 6);
  // From `reach` on, all distances give the same sum. So one that is longer than `near` bits only fills those.
  constexpr auto shift_bits = static_cast<int>(std::bit_width(unsigned{F::reach}));
  const auto distance = large.exponent() - small.exponent();
  const auto moved = bits<-F::reach, F::width + F::reach>(small.significand()) >>
                     select(has_any<shift_bits, F::field - shift_bits>(distance), (1 << shift_bits) - 1,
                            bits<0, shift_bits>(distance));
  const auto term =
      bits<-2, width>(bits<F::reach - 2, F::width + 2>(moved)) | cast<UInt<width>>(has_any<0, F::reach - 2>(moved));
  const auto total = bits<-4, width>(large.significand()) + select(subtracts, ~term, term) + subtracts;

  // Only the sum of two negative zeros is a negative zero.
  const Bit is_zero = countl_zero(total) == width;
  const Bit is_negative = (large.is_negative ^ (swaps & subtracts)) & !(is_zero & subtracts);
  return rounded<T, -even_up(F::fraction), 5>(
      is_negative, cast<typename F::Exponent>(large.exponent()), -4, total,
      {is_zero, large.is_special(), large.is_nan() | (small.is_special() & subtracts)});
}

/// If neither significand is normal, the product is far below the least number. So it never moves up.
template <class T>
Symbol<T> product(const Symbol<T>& a, const Symbol<T>& b) {
  using F = Format<T>;
  const auto x = Parts<T>::of(a);
  const auto y = Parts<T>::of(b);
  constexpr int width = 2 * F::fraction + 2;
  const Bit is_zero = x.is_zero() | y.is_zero();
  const Bit is_special = x.is_special() | y.is_special();
  return rounded<T, 0, width + 1>(
      x.is_negative ^ y.is_negative, apply<typename F::Exponent>(op::sum, a_plus_b(), x.exponent(), y.exponent()),
      -(F::bias + F::fraction), apply<UInt<width>>(op::sum, a_times_b(), x.significand(), y.significand()),
      {is_zero, is_special, x.is_nan() | y.is_nan() | (is_special & is_zero)});
}

/// The quotient has `reach` bits or one more. A digit below them says whether there is a remainder.
template <class T>
Symbol<T> quotient(const Symbol<T>& a, const Symbol<T>& b) {
  using F = Format<T>;
  const auto x = Parts<T>::of(a);
  const auto y = Parts<T>::of(b);
  const auto [x_exponent, dividend] = x.normalised();
  const auto [y_exponent, divisor] = y.normalised();
  constexpr int width = F::reach + 4;
  using Quotient = UInt<F::reach + 2>;
  const auto [whole, rest] = record_pair<Quotient, Quotient, Bit>(
      op::divmod,
      std::array{handle_as<bool>(bits<-F::reach, F::width + F::reach>(dividend)), handle_as<bool>(divisor)});
  return rounded<T, 0, width + 1>(
      x.is_negative ^ y.is_negative, x_exponent - y_exponent, F::bias + F::fraction - F::reach - 2,
      bits<-2, width>(whole) | cast<UInt<width>>(cast<bool>(rest)),
      {x.is_zero() | y.is_special(), x.is_special() | y.is_zero(),
       x.is_nan() | y.is_nan() | (x.is_special() & y.is_special()) | (x.is_zero() & y.is_zero())});
}

/// No root is a tie, whose square would have more bits than a significand. So a 1 below it stands for the remainder.
template <class T>
Symbol<T> root(const Symbol<T>& a) {
  using F = Format<T>;
  const auto x = Parts<T>::of(a);
  const auto [exponent, significand] = x.normalised();
  const auto power = exponent - (F::bias + F::fraction);
  constexpr int scale = F::width + 2;
  const auto square =
      select(has_any<0, 1>(power), bits<-1, F::width + 1>(significand), bits<0, F::width + 1>(significand));
  constexpr int width = F::width + 4;
  const auto whole = bits<-2, width>(apply<UInt<width - 2>>(op::root, {scale}, square)) | 1;
  return rounded<T, 0, width - F::fraction - 1>(
      x.is_negative, power >> 1, F::bias + F::fraction - scale / 2 - 2, whole,
      {x.is_zero(), x.is_special(), x.is_nan() | (x.is_negative & !x.is_zero())});
}

/// The raw forms differ from the numbers in having two zeros, and in giving NaNs a place.
template <class T>
Bit compare(const Symbol<T>& a, const Symbol<T>& b, const Outcomes& outcomes) {
  const auto x = Parts<T>::of(a);
  const auto y = Parts<T>::of(b);
  const Bit by_raw = apply<bool>(op::compare, {outcomes.number()}, a, b);
  const Bit are_zeros = x.is_zero() & y.is_zero();
  const Bit ordered = outcomes.equal == 1 ? by_raw | are_zeros : by_raw & !are_zeros;
  const Bit has_nan = x.is_nan() | y.is_nan();
  return outcomes.number() == if_unequal.number() ? ordered | has_nan : ordered & !has_nan;
}

/// The exponent of a `double` also holds the width of any integer.
using AnyExponent = Format<double>::Exponent;

template <class To, class From>
Symbol<To> resized(const Symbol<From>& a) {
  using F = Format<From>;
  const auto x = Parts<From>::of(a);
  constexpr int offset = Format<To>::bias + Format<To>::fraction - F::bias - F::fraction;
  return rounded<To, -even_up(Format<To>::fraction), F::width + 1>(x.is_negative, cast<AnyExponent>(x.exponent()),
                                                                   offset, x.significand(),
                                                                   {x.is_zero(), x.is_special(), x.is_nan()});
}

/// From an integer over 2^Scale.
template <class To, int Scale, class Integer>
Symbol<To> from_integer(const Symbol<Integer>& x) {
  using F = Format<To>;
  constexpr int width = integer_shape<Integer>.bits;
  const Bit never = constant_beside(x, false);
  return rounded<To, -even_up(F::fraction), std::max(even_up(width) - F::fraction - 1, 2)>(
      x < 0, constant_beside(x, AnyExponent(0)), F::bias + F::fraction - Scale,
      bits<0, even_up(width)>(bits<0, width>(abs(x))), {!cast<bool>(x), never, never});
}

/// The number times 2^Scale, towards zero, or with `ToNearest` with ties away from it. It saturates, and NaN gives 0.
template <class Integer, int Scale, bool ToNearest, class From>
Symbol<Integer> to_integer(const Symbol<From>& a) {
  using F = Format<From>;
  const auto x = Parts<From>::of(a);
  constexpr int scale = Scale + (ToNearest ? 1 : 0);
  constexpr int width = even_up(integer_shape<Integer>.bits + 1);
  // Unless the scaled number has over `width` bits, its significand moves up by less than that.
  const Bit is_large = (x.exponent() >= F::bias + width - scale) | x.is_special();
  const auto distance = apply<AnyExponent>(op::sum, a_minus_b(), width + F::bias + F::fraction - scale, x.exponent());
  auto size = select(is_large, UInt<width + 2>(1) << width,
                     bits<0, width + 2>(bits<0, width>(bits<-width, F::width + width>(x.significand()) >> distance)));
  if constexpr (ToNearest) size = (size + 1) >> 1;
  const auto value = cast<Int<width + 2>>(size);
  return select(x.is_nan(), Integer{}, saturating_cast<Integer>(select(x.is_negative, ~value, value) + x.is_negative));
}

}  // namespace tfhepp2::detail::ieee
