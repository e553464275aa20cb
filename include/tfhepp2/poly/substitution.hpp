#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/poly/polynomial.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2 {
namespace detail {

/// The exponent of an automorphism, from 1 to 2N - 1. Throws `RangeError` if it is even.
inline std::size_t odd_exponent(std::int64_t exponent, std::size_t degree) {
  if (exponent % 2 == 0) throw RangeError("an automorphism's exponent must be odd, not " + std::to_string(exponent));
  return static_cast<std::size_t>(exponent) % (2 * degree);
}

/// Modulo 2^24. An odd number is its own inverse modulo 8, and each of Newton's steps doubles the bits that are right.
constexpr std::size_t odd_inverse(std::size_t odd) {
  std::size_t inverse = odd;
  for (int step = 0; step < 3; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

/// out = in(X^exponent), plus `base` unless that is null, for each polynomial of degree N in them. All may be one.
template <std::size_t N, class T>
void substitute(std::span<T> out, const std::type_identity_t<T>* base, const T* in, std::size_t exponent, Simd simd,
                Workspace& workspace) {
  using A = Arithmetic<T>;
  const std::size_t inverse = odd_inverse(exponent) % (2 * N);
  const auto copy = workspace.borrow<T>(2 * N);
  for (std::size_t first = 0; first < out.size(); first += N) {
    const T* added = base == nullptr ? nullptr : base + first;
    if constexpr (std::is_same_v<T, std::uint64_t>) {
      dispatch(simd,
               [&](auto path) { substitute_words<N>(path, &out[first], added, in + first, inverse, copy.data()); });
    } else {
      std::transform(in + first, in + first + N, std::copy_n(in + first, N, copy.data()), A::negate);
      for (std::size_t i = 0; i < N; ++i)
        out[first + i] = A::add(copy[i * inverse % (2 * N)], added == nullptr ? T{} : added[i]);
    }
  }
}

}  // namespace detail

/// Turns p(X) into p(X^exponent). The exponent may be negative, and `out` may be `in`. Throws `RangeError` if it is
/// even.
template <class T, std::size_t N>
void substitute(Polynomial<T, N>& out, const Polynomial<T, N>& in, std::int64_t exponent, Workspace& workspace,
                Simd simd = default_simd()) {
  detail::require_supported(simd);
  detail::substitute<N, T>(out.words(), nullptr, in.words().data(), detail::odd_exponent(exponent, N), simd, workspace);
}

}  // namespace tfhepp2
