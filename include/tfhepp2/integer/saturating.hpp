#pragma once

// Operations on integers that give the least or the largest number of their type, where others would wrap.

#include <algorithm>
#include <array>

#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/integer/ranges.hpp"

namespace tfhepp2 {

namespace detail {

/// The T that is nearest to an integer.
template <class T, class... Operands>
auto saturated(const Handle& exact) {
  const WideInteger least = WideInteger::of(integer_shape<T>.is_signed ? -1 : 0).shifted(integer_shape<T>.bits - 1);
  const Handle wrapped = record(op::slice, {&exact, 1}, word_type<T>);
  const auto is = [&](const Outcomes& outcomes, const Handle& other) {
    return record(op::compare, std::array{exact, other}, flag_type, {outcomes.number()});
  };
  const Handle limit = record(op::select,
                              std::array{is(if_below, exact_operand({}, {})), clear_operand(least, word_type<T>),
                                         clear_operand(least - WideInteger::of(1), word_type<T>)},
                              word_type<T>);
  return result_like<T, Operands...>(
      record(op::select, std::array{is(if_equal, wrapped), wrapped, limit}, word_type<T>));
}

/// A sum of two has one bit more than either, and one more if their signs differ. So has a difference.
template <class A, class B>
auto saturating(const A& a, const B& b, const Attributes& summands) {
  using T = CommonType<A, B>;
  return as_one_program([&] {
    const std::array in{number_of(a, integer_shape<T>), number_of(b, integer_shape<T>)};
    const unsigned bits = std::max(type_of(in[0]).bits, type_of(in[1]).bits) + 2;
    return saturated<T, A, B>(record(op::sum, in, WordType::of({bits, true}), summands));
  });
}

}  // namespace detail

template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto saturating_add(const A& a, const B& b) {
  return detail::saturating(a, b, detail::a_plus_b());
}

template <class A, class B>
  requires detail::IntegerOperands<A, B>
auto saturating_sub(const A& a, const B& b) {
  return detail::saturating(a, b, detail::a_minus_b());
}

template <detail::ClearInteger To, detail::SecretInteger A>
auto saturating_cast(const A& value) {
  return detail::as_one_program([&] { return detail::saturated<To, A>(detail::Access::handle(value)); });
}

/// The number of the type that is nearest to the exact sum of a range. Throws `SizeError` if that is empty.
template <class Result = void, detail::IntegerRange R>
auto saturating_sum(const R& values) {
  using namespace detail;
  Handles numbers;
  append_numbers("saturating_sum", numbers, values);
  WordType whole = word_type<IntegerElement<R>>;
  whole.bits += index_bits(numbers.size());
  return as_one_program([&] {
    return saturated<ResultOr<Result, R>, ElementOf<R>>(
        record(op::sum, numbers, whole, total_attributes(numbers.size())));
  });
}

}  // namespace tfhepp2
