#pragma once

// Slow and obvious arithmetic, which shares no code with the library.

#include <cstddef>
#include <span>
#include <vector>

namespace test {

/// out += a * b modulo X^n + 1 and the word of `out`, n being the length of `a`.
template <class T, class Factor>
void add_schoolbook_product(T* out, std::span<const Factor> a, const T* b) {
  const std::size_t n = a.size();
  for (std::size_t i = 0; i < n; ++i) {
    const auto factor = static_cast<T>(a[i]);
    if (factor == 0) continue;
    for (std::size_t j = 0; i + j < n; ++j) out[i + j] += factor * b[j];
    for (std::size_t j = n - i; j < n; ++j) out[i + j - n] -= factor * b[j];
  }
}

template <class Polynomial, class Factors>
Polynomial schoolbook_product(const Factors& a, const Polynomial& b) {
  Polynomial product;
  add_schoolbook_product(product.words().data(), std::span<const typename Factors::value_type>(a), b.words().data());
  return product;
}

/// X^exponent * p, for an exponent from 0 to 2N - 1.
template <class Polynomial>
Polynomial rotated(const Polynomial& p, std::size_t exponent) {
  std::vector<int> monomial(Polynomial::word_count);
  monomial[exponent % monomial.size()] = exponent < monomial.size() ? 1 : -1;
  return schoolbook_product(monomial, p);
}

}  // namespace test
