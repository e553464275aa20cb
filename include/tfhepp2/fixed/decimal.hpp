#pragma once

// Arithmetic on encrypted `Decimal` numbers. Sums and comparisons are exact. All else rounds to the nearest, and a tie
// goes away from zero. A clear operand is a `Decimal`, an integer or a `double`, which counts as the shortest decimal
// that reads back as it.

#include <algorithm>
#include <array>
#include <concepts>

#include "tfhepp2/integer/coded.hpp"

namespace tfhepp2 {

namespace detail {

template <class A>
concept SecretDecimal = is_decimal<ValueOf<A>>;

template <class A, class B>
concept DecimalBeside = SecretDecimal<A> && (SecretDecimal<B> || ClearDecimal<B>);
template <class A, class B>
concept DecimalOperands = DecimalBeside<A, B> || DecimalBeside<B, A>;

/// A factor or a divisor may also be an encrypted integer or flag.
template <class A, class B>
concept DecimalFactors = DecimalOperands<A, B> || (is_decimal<TypeOf<A>> && SecretIntegral<B>) ||
                         (SecretIntegral<A> && is_decimal<TypeOf<B>>);

/// The type of the first encrypted `Decimal`, or else of the clear one.
template <class A, class B>
using DecimalResult = TypeOf<std::conditional_t<SecretDecimal<A> || (is_decimal<A> && !SecretDecimal<B>), A, B>>;

template <class A, class B>
  requires DecimalOperands<A, B>
struct Addition<A, B> {
  static auto of(const A& a, const B& b, const Attributes& attributes) {
    using T = CommonType<A, B>;
    return apply<T>(op::sum, attributes, raw_as<T>(a), raw_as<T>(b));
  }
};

template <class A, class B>
  requires DecimalOperands<A, B>
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    using T = CommonType<A, B>;
    if constexpr (!IsSecret<A>) {
      return Comparison<B, A>::of(b, a, outcomes.mirrored());
    } else if constexpr (IsSecret<B>) {
      return apply<bool>(op::compare, {outcomes.number()}, a, b);
    } else {
      const DecimalValue other = DecimalValue::of(b);
      return compare_with_fraction(a, other.units * power_of_ten(T::places), power_of_ten(other.places), outcomes);
    }
  }
};

/// A word over 10^places.
struct DecimalWord {
  Handle units;
  unsigned places;
};

template <class A>
DecimalWord decimal_word(const A& operand, const SharedRuntime& runtime) {
  if constexpr (IsSecret<A>) {
    return {Access::handle(operand), value_type<ValueOf<A>>.fraction_bits};
  } else {
    const DecimalValue value = DecimalValue::of(operand);
    return {{runtime, exact_operand(value.units, {}).value}, value.places};
  }
}

/// x y, in a type that holds it.
inline Handle whole_product(const Handle& x, const Handle& y) {
  return record(op::sum, std::array{x, y}, WordType::of({type_of(x).bits + type_of(y).bits + 1, true}), a_times_b());
}

/// x / y to so many places, wrapped to a type. Half the size of the divisor moves the dividend away from zero, and the
/// quotient then goes towards it.
inline Handle rounded_quotient(const DecimalWord& x, const DecimalWord& y, unsigned places, WordType type) {
  const unsigned common = std::min(x.places, y.places + places);
  const auto scaled = [](const Handle& word, unsigned power) {
    return whole_product(word, exact_operand(power_of_ten(power), {}));
  };
  const Handle dividend = scaled(x.units, y.places + places - common);
  const Handle divisor = scaled(y.units, x.places - common);
  const Handle size = record(op::abs, {&divisor, 1}, type_of(divisor));
  const Handle half = record(op::slice, {&size, 1}, type_of(divisor), {1});
  const Handle is_negative =
      record(op::compare, std::array{dividend, exact_operand({}, {})}, flag_type, {if_below.number()});
  const Handle away = record(
      op::select, std::array{is_negative, record(op::sum, {&half, 1}, type_of(half), minus_a()), half}, type_of(half));
  const WordType both = WordType::of({std::max(type_of(dividend).bits, type_of(divisor).bits) + 1, true});
  return record(op::quotient, std::array{record(op::sum, std::array{dividend, away}, both, a_plus_b()), divisor}, type);
}

/// x to so many places, wrapped to a type.
inline Handle rounded_decimal(const DecimalWord& x, unsigned places, WordType type) {
  if (x.places > places) return rounded_quotient(x, decimal_word(1, x.units.runtime), places, type);
  return record(op::sum, std::array{x.units, exact_operand(power_of_ten(places - x.places), {})}, type, a_times_b());
}

}  // namespace detail

/// The result has the type of the first encrypted `Decimal`. The other operand may have any places, as a rate does.
template <class A, class B>
  requires detail::DecimalFactors<A, B>
auto operator*(const A& a, const B& b) {
  using namespace detail;
  using T = DecimalResult<A, B>;
  const DecimalWord x = decimal_word(a, first_runtime(a, b));
  const DecimalWord y = decimal_word(b, first_runtime(a, b));
  return result_like<T, A, B>(as_one_program([&] {
    return rounded_decimal({whole_product(x.units, y.units), x.places + y.places}, T::places, word_type<T>);
  }));
}

/// An encrypted divisor of zero gives the largest number below zero, and a clear one throws `RangeError`.
template <class A, class B>
  requires detail::DecimalFactors<A, B>
auto operator/(const A& a, const B& b) {
  using namespace detail;
  using T = DecimalResult<A, B>;
  if constexpr (!IsSecret<B>) {
    if (DecimalValue::of(b).units == WideInteger{}) throw RangeError("a Decimal was divided by a clear zero");
  }
  const SharedRuntime& runtime = first_runtime(a, b);
  return result_like<T, A, B>(as_one_program(
      [&] { return rounded_quotient(decimal_word(a, runtime), decimal_word(b, runtime), T::places, word_type<T>); }));
}

/// Converts to or from a `Decimal`, and wraps. To an integer it rounds towards zero, and to a `bool` it compares with
/// zero.
template <class To, detail::IsSecret A>
  requires((detail::SecretDecimal<A> && (detail::is_decimal<To> || detail::Integral<To>)) ||
           (detail::is_decimal<To> && detail::SecretIntegral<A>))
auto cast(const A& value) {
  using namespace detail;
  const DecimalWord x = decimal_word(value, {});
  if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else if constexpr (is_decimal<To>) {
    return result_like<To, A>(as_one_program([&] { return rounded_decimal(x, To::places, word_type<To>); }));
  } else {
    return result_like<To, A>(
        record(op::quotient, std::array{x.units, exact_operand(power_of_ten(x.places), {})}, word_type<To>));
  }
}

}  // namespace tfhepp2
