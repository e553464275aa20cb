#pragma once

// Exact products on the 128-bit torus, by the FFT on limbs of the matrix (Belorgey, Carpov, Gama, Guasch and Jetchev,
// "Revisiting Key Decomposition Techniques for FHE: Simpler, Faster and More Generic").

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/limb_shape.hpp"
#include "tfhepp2/poly/decomposition.hpp"
#include "tfhepp2/poly/engine.hpp"

namespace tfhepp2::detail {

/// Takes a signed limb off the bottom of a number.
template <unsigned Bits, class Number>
std::int32_t take_limb(Number& rest) {
  const auto limb = static_cast<std::int32_t>(static_cast<std::uint32_t>(rest) << (32 - Bits)) >> (32 - Bits);
  rest = (rest >> Bits) + (limb < 0 ? 1 : 0);
  return limb;
}

/// An `Engine`. With `AnyFactors` its limbs are so short that it is exact whatever the matrix holds.
template <std::size_t N, class G, std::size_t Inputs, std::size_t Columns, bool AnyFactors>
class LimbEngine {
  static constexpr LimbShape limbs{N, Inputs* G::levels, G::base_bits, AnyFactors};
  using Shape = MatrixShape<N, Inputs * G::levels * limbs.parts, Columns * limbs.count>;

 public:
  using Element = double;
  static constexpr std::size_t size = Shape::size;

  LimbEngine(Simd simd, Workspace& workspace)
      : simd_(simd),
        scratch_(workspace.borrow<double>(Shape::scratch_size)),
        digits_(workspace.borrow<std::int32_t>(std::max<std::size_t>(Shape::rows, limbs.count) * N)),
        results_(workspace.borrow<double>(limbs.count * N)) {}

  /// Each part of a long digit has a row of its own.
  void set_entry(double* matrix, std::size_t row, std::size_t column, const Uint128* polynomial) {
    for (unsigned part = 0; part < limbs.parts; ++part) {
      for (std::size_t i = 0; i < N; ++i) {
        auto rest = static_cast<Int128>(polynomial[i] << (part * limbs.part_bits));
        for (std::size_t limb = 0; limb < limbs.count; ++limb) digits_[limb * N + i] = take_limb<limbs.bits>(rest);
      }
      for (std::size_t limb = 0; limb < limbs.count; ++limb) {
        dispatch(simd_, [&](auto path) {
          transform_entry<Shape>(path, matrix, row * limbs.parts + part, column * limbs.count + limb,
                                 digits_.data() + limb * N, 0x1p-51, scratch_.data());
        });
      }
    }
  }

  void add_product(Uint128* out, const Uint128* in, const double* matrix, Upcoming upcoming) {
    for (std::size_t p = 0; p < Inputs; ++p) {
      for (std::size_t i = 0; i < N; ++i) put_digits(digits_.data(), p, i, in[p * N + i]);
    }
    multiply(out, matrix, upcoming);
  }

  void add_rotated_product(Uint128* words, std::size_t exponent, const double* matrix, Upcoming upcoming) {
    const std::size_t shift = exponent % N;
    std::int32_t* const digits = digits_.data();
    for (std::size_t p = 0; p < Inputs; ++p) {
      const Uint128* own = words + p * N;
      if (exponent < N) {
        for (std::size_t i = 0; i < shift; ++i) put_digits(digits, p, i, -(own[i + N - shift] + own[i]));
        for (std::size_t i = shift; i < N; ++i) put_digits(digits, p, i, own[i - shift] - own[i]);
      } else {
        for (std::size_t i = 0; i < shift; ++i) put_digits(digits, p, i, own[i + N - shift] - own[i]);
        for (std::size_t i = shift; i < N; ++i) put_digits(digits, p, i, -(own[i - shift] + own[i]));
      }
    }
    multiply(words, matrix, upcoming);
  }

 private:
  /// Writes the digits of coefficient i of polynomial p.
  TFHEPP2_INLINE static void put_digits(std::int32_t* to, std::size_t p, std::size_t i, Uint128 word) {
    const portable::Digits<Uint128, G::base_bits, G::levels> digits(word);
    to += p * G::levels * limbs.parts * N + i;
    TFHEPP2_UNROLL
    for (unsigned level = 0; level < G::levels; ++level, to += N) {
      auto rest = static_cast<Int128>(digits[level]);
      for (unsigned part = 1; part < limbs.parts; ++part, to += N) *to = take_limb<limbs.part_bits>(rest);
      *to = static_cast<std::int32_t>(rest);
    }
  }

  void multiply(Uint128* out, const double* matrix, Upcoming upcoming) {
    dispatch(simd_, [&](auto path) {
      add_limb_product<Shape, limbs.bits, limbs.count>(path, out, digits_.data(), matrix, upcoming, results_.data(),
                                                       scratch_.data());
    });
  }

  DefaultFloatingPoint environment_;
  Simd simd_;
  Workspace::Loan<double> scratch_;
  Workspace::Loan<std::int32_t> digits_;
  Workspace::Loan<double> results_;
};

template <std::size_t N, class G, std::size_t Inputs, std::size_t Columns>
class Engine<backend::Limbs, Uint128, N, G, Inputs, Columns> : public LimbEngine<N, G, Inputs, Columns, false> {
 public:
  using Engine::LimbEngine::LimbEngine;
};

}  // namespace tfhepp2::detail
