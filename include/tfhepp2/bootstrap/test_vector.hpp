#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <string>
#include <type_traits>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/poly/polynomial.hpp"

namespace tfhepp2 {
namespace detail {

[[noreturn, gnu::cold]] inline void fail_message(std::uint64_t message, unsigned bits) {
  throw RangeError("the message " + std::to_string(message) + " is not below " +
                   std::to_string(std::uint64_t{1} << bits));
}

}  // namespace detail

/// The torus point m / 2^(Bits + 1) that stands for the message m of `Bits` bits, under one padding bit.
/// Throws `RangeError` if m has more bits.
template <TorusElement T, unsigned Bits>
constexpr T encode(std::uint64_t message) {
  static_assert(Bits >= 1 && Bits < 63 && Bits + 1 < detail::Arithmetic<T>::modulus_bits,
                "the message bits and the padding bit must fit in the torus word");
  if (message >> Bits != 0) detail::fail_message(message, Bits);
  return detail::Arithmetic<T>::from_fraction(static_cast<std::int64_t>(message), Bits + 1);
}

/// The message nearest to `point`, with the padding bit as bit `Bits`.
template <unsigned Bits, TorusElement T>
constexpr std::uint64_t decode(T point) {
  static_assert(encode<T, Bits>(0) == T{});
  return detail::Arithmetic<T>::to_fraction(point, Bits + 1);
}

namespace detail {

template <unsigned Bits, class Torus, std::size_t N, class Function>
void fill_test_vector(std::span<Torus, N> vector, Function&& function) {
  static_assert(Bits < exact_log2(N),
                "the table has too many bits for the ring degree: each entry needs two coefficients");
  static_assert(std::same_as<std::remove_cvref_t<std::invoke_result_t<Function&, unsigned>>, Torus>,
                "a test vector's function must return a point of the ring's torus; see encode()");
  constexpr std::size_t box = N >> Bits;
  for (unsigned m = 0; m < 1U << Bits; ++m) std::fill_n(vector.data() + m * box, box, function(m));
  rotate<N, Torus>(vector, 2 * N - box / 2);  // centres each box on its message
}

/// Loads an accumulator with `make_test_vector(function)`, without allocating.
template <unsigned Bits, class Ring, class Function>
void load_function(Trlwe<Ring>& accumulator, const Function& function) {
  accumulator.set_zero();
  fill_test_vector<Bits>(accumulator.body(), function);
}

}  // namespace detail

/// The polynomial with which a bootstrap turns `encode<_, Bits>(m)` into the torus point `function(m)`. With the
/// padding bit set, it gives the negative of that. Encrypt it to hide the table from the server.
template <class Ring, unsigned Bits, class Function>
PolynomialOf<Ring> make_test_vector(Function&& function) {
  PolynomialOf<Ring> vector;
  detail::fill_test_vector<Bits>(vector.words(), function);
  return vector;
}

namespace detail {

template <class T, class Ring>
concept TestVector = std::same_as<T, PolynomialOf<Ring>> || std::same_as<T, Trlwe<Ring>>;

template <class Ring>
void load_table(Trlwe<Ring>& accumulator, const PolynomialOf<Ring>& clear) {
  accumulator.set_zero();
  std::copy(clear.words().begin(), clear.words().end(), accumulator.body().begin());
}

template <class Ring>
void load_table(Trlwe<Ring>& accumulator, const Trlwe<Ring>& encrypted) {
  accumulator = encrypted;
}

/// Gives the function `(accumulator, i)` that loads the table of a batch's item i. `tables` is one test vector, clear
/// or encrypted, for all items; or a range with one for each; or a function that is already of that form.
template <class Ring, class Tables>
auto table_loader(const Tables& tables, std::size_t count) {
  if constexpr (TestVector<Tables, Ring>) {
    return [&tables](Trlwe<Ring>& accumulator, std::size_t /*item*/) { load_table(accumulator, tables); };
  } else if constexpr (std::invocable<const Tables&, Trlwe<Ring>&, std::size_t>) {
    return [&tables](Trlwe<Ring>& accumulator, std::size_t item) { tables(accumulator, item); };
  } else {
    static_assert(
        requires { requires TestVector<std::ranges::range_value_t<Tables>, Ring>; },
        "a table is a Polynomial or a Trlwe of the key's ring, or a range of them; see make_test_vector()");
    require_size("the tables of a batch", length_of(tables), count);
    return [&tables](Trlwe<Ring>& accumulator, std::size_t item) { load_table(accumulator, std::data(tables)[item]); };
  }
}

}  // namespace detail
}  // namespace tfhepp2
