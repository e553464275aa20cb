#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/base/words.hpp"
#include "tfhepp2/params/concepts.hpp"

namespace tfhepp2 {

/// A polynomial modulo X^N + 1 with torus coefficients. `words()` holds them from the constant term up.
template <TorusElement T, std::size_t N>
class Polynomial : public detail::Words<Polynomial<T, N>, T, N> {
  static_assert(detail::valid_degree<N>);

 public:
  /// Throws `RangeError` unless `index < N`.
  T& operator[](std::size_t index) { return this->template part<1>("coefficient", index)[0]; }
  const T& operator[](std::size_t index) const { return this->template part<1>("coefficient", index)[0]; }
};

/// The plaintexts of a ring.
template <class Ring>
using PolynomialOf = Polynomial<typename detail::RingTraits<Ring>::Torus, Ring::degree>;

namespace detail {

/// Multiplies each polynomial of degree N in `words` by X^exponent, in place.
template <std::size_t N, class T>
void rotate(std::span<T> words, std::size_t exponent) {
  const std::size_t shift = exponent % N;
  for (T* p = words.data(); p != words.data() + words.size(); p += N) {
    std::rotate(p, p + (N - shift), p + N);
    const bool flipped = exponent % (2 * N) >= N;
    std::transform(flipped ? p + shift : p, flipped ? p + N : p + shift, flipped ? p + shift : p,
                   Arithmetic<T>::negate);
  }
}

/// out += (X^exponent - 1) in, for each polynomial of degree N in them. They may not overlap.
template <std::size_t N, class T>
void add_rotation_difference(std::span<T> out, const T* in, std::size_t exponent) {
  using A = Arithmetic<T>;
  const std::size_t shift = exponent % N;
  const T sign = A::from_integer(exponent % (2 * N) < N ? 1 : -1);
  add_scaled(out, in, A::from_integer(-1));
  for (std::size_t first = 0; first < out.size(); first += N) {
    add_scaled(out.subspan(first, shift), in + first + N - shift, A::negate(sign));
    add_scaled(out.subspan(first + shift, N - shift), in + first, sign);
  }
}

}  // namespace detail

/// Multiplies by X^exponent, where X^N = -1. The exponent may be negative.
template <class T, std::size_t N>
void multiply_by_monomial(Polynomial<T, N>& polynomial, std::int64_t exponent) {
  detail::rotate<N, T>(polynomial.words(), static_cast<std::size_t>(exponent));
}

}  // namespace tfhepp2
