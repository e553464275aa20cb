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
using PolynomialOf = Polynomial<typename Ring::Torus, Ring::degree>;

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

/// out += factor X^exponent in, for each polynomial of degree N in them. They may not overlap.
template <std::size_t N, class T>
void add_rotated(std::span<T> out, const T* in, std::size_t exponent, T factor) {
  using A = Arithmetic<T>;
  const std::size_t shift = exponent % N;
  if (exponent % (2 * N) >= N) factor = A::negate(factor);
  for (std::size_t first = 0; first < out.size(); first += N) {
    add_scaled(out.subspan(first, shift), in + first + N - shift, A::negate(factor));
    add_scaled(out.subspan(first + shift, N - shift), in + first, factor);
  }
}

/// out += (X^exponent - 1) in, for each polynomial of degree N in them. They may not overlap.
template <std::size_t N, class T>
void add_rotation_difference(std::span<T> out, const T* in, std::size_t exponent) {
  add_scaled(out, in, Arithmetic<T>::from_integer(-1));
  add_rotated<N>(out, in, exponent, Arithmetic<T>::from_integer(1));
}

/// out = in times the `box` monomials from X^(-box/2) up, for an even box. This widens a coefficient into the centred
/// box of a test vector. They may not overlap.
template <std::size_t N, class T>
void multiply_by_box(std::span<T> out, const T* in, std::size_t box) {
  using A = Arithmetic<T>;
  for (std::size_t first = 0; first < out.size(); first += N) {
    const auto at = [&](std::size_t i) { return i % (2 * N) < N ? in[first + i % N] : A::negate(in[first + i % N]); };
    T sum{};
    for (std::size_t i = 0; i < box; ++i) sum = A::add(sum, at(box / 2 - 1 - i));
    for (std::size_t i = 0; i < N; ++i) {
      sum = A::add(sum, A::subtract(at(i + box / 2), at(i - box / 2)));
      out[first + i] = sum;
    }
  }
}

}  // namespace detail

/// Multiplies by X^exponent, where X^N = -1. The exponent may be negative.
template <class T, std::size_t N>
void multiply_by_monomial(Polynomial<T, N>& polynomial, std::int64_t exponent) {
  detail::rotate<N, T>(polynomial.words(), static_cast<std::size_t>(exponent));
}

}  // namespace tfhepp2
