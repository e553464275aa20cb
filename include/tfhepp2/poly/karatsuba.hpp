#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/poly/decomposition.hpp"
#include "tfhepp2/poly/engine.hpp"
#include "tfhepp2/poly/polynomial.hpp"

namespace tfhepp2 {
namespace detail {

/// out = a b modulo X^n + 1, exactly, for a power of two n >= 8. `scratch` is 4n words; nothing may alias `out`.
///
/// Splitting into even and odd coefficients, a = a0(X^2) + X a1(X^2), leaves three negacyclic products of half the
/// degree, so no double-length result is ever formed.
template <class T>
void karatsuba(T* __restrict out, const T* a, const T* b, std::size_t n, T* __restrict scratch) {
  using A = Arithmetic<T>;
  constexpr std::size_t base = 8;
  if (n == base) {
    std::array<T, 2 * base> wrapped{};  // -b, then b
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < base; ++i) {
      wrapped[i] = A::negate(b[i]);
      wrapped[base + i] = b[i];
    }
    for (std::size_t i = 0; i < base; ++i) {
      T sum{};
      TFHEPP2_UNROLL
      for (std::size_t j = 0; j < base; ++j) sum = A::add(sum, A::multiply(a[j], wrapped[base + i - j]));
      out[i] = sum;
    }
    return;
  }
  const std::size_t half = n / 2;
  T* x = out;  // the operands of each half-size product wait in the output
  T* y = out + half;
  T* even = scratch;
  T* odd = even + half;
  T* mixed = odd + half;
  for (std::size_t part = 0; part < 3; ++part) {
    for (std::size_t i = 0; i < half; ++i) {
      x[i] = part < 2 ? a[2 * i + part] : A::add(x[i], a[2 * i]);
      y[i] = part < 2 ? b[2 * i + part] : A::add(y[i], b[2 * i]);
    }
    karatsuba(scratch + part * half, x, y, half, mixed + half);
  }
  for (std::size_t i = 0; i < half; ++i) {
    out[2 * i] = i == 0 ? A::subtract(even[0], odd[half - 1]) : A::add(even[i], odd[i - 1]);
    out[2 * i + 1] = A::subtract(mixed[i], A::add(even[i], odd[i]));
  }
}

template <class Torus, std::size_t N, class G, std::size_t Inputs, std::size_t Columns>
class Engine<backend::Karatsuba, Torus, N, G, Inputs, Columns> {
  static constexpr std::size_t rows = Inputs * G::levels;

 public:
  using Element = Torus;
  static constexpr std::size_t size = rows * Columns * N;

  Engine(Simd /*simd*/, Workspace& workspace) : scratch_(workspace.borrow<Torus>((rows + 5) * N)) {}

  void set_entry(Torus* matrix, std::size_t row, std::size_t column, const Torus* polynomial) {
    std::copy_n(polynomial, N, matrix + (row * Columns + column) * N);
  }

  void add_product(Torus* out, const Torus* in, const Torus* matrix, Upcoming /*upcoming*/) {
    Torus* digits = scratch_.data();
    Torus* product = digits + rows * N;
    decompose_polynomials<G, N>(digits, std::span(in, Inputs * N), Arithmetic<Torus>::from_integer);
    for (std::size_t entry = 0; entry < rows * Columns; ++entry) {
      karatsuba(product, digits + entry / Columns * N, matrix + entry * N, N, product + N);
      add_scaled(std::span(out + entry % Columns * N, N), product, Arithmetic<Torus>::from_integer(1));
    }
  }

 private:
  Workspace::Loan<Torus> scratch_;
};

}  // namespace detail

/// The exact product modulo X^N + 1 and the torus word's modulus: one factor counts as an integer polynomial.
/// `out` may alias either factor.
template <class T, std::size_t N>
void multiply(Polynomial<T, N>& out, const Polynomial<T, N>& a, const Polynomial<T, N>& b, Workspace& workspace) {
  const auto scratch = workspace.borrow<T>(5 * N);
  detail::karatsuba(scratch.data(), a.words().data(), b.words().data(), N, scratch.data() + N);
  std::copy_n(scratch.data(), N, out.words().begin());
}

}  // namespace tfhepp2
