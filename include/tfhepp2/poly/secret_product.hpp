#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/modular.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2::detail {

/// The exact product of `Rank` masks with `Rank` secret polynomials, summed: what encryption and decryption need.
///
/// Mask words are cut into signed limbs of 22 bits, and each limb goes through the FFT. Limbs are uniform, and secrets
/// have a deviation of at most 2^6, so a sum of N * Rank <= 2^18 products has one below 2^(21 + 6 + 9). A result has
/// room for 2^47. The FFT errs by 2^-50 of that deviation, far below 1/2, and rounding recovers the sum. The code has
/// no data-dependent branch or address, and meets no subnormal number. A client takes the portable path, which keeps
/// its programs quick to compile. All calls on one object must name the same path.
template <std::size_t N, std::size_t Rank>
class SecretProduct {
  using Shape = MatrixShape<N, Rank, 1>;
  static constexpr unsigned limb_bits = 22;
  static constexpr unsigned fraction_bits = 16;  // a result r comes back as the 64-bit word r * 2^16

 public:
  /// Wiped, since what passes through it reveals the secret.
  struct Scratch {
    SecretBuffer<double> spectra{Shape::scratch_size};
    SecretBuffer<std::int32_t> limbs{Rank * N};
    SecretBuffer<std::uint64_t> sums{N};
  };

  template <class Path = portable::Path>
  explicit SecretProduct(std::span<const std::int32_t, Rank * N> secret, Path path = {}) {
    const DefaultFloatingPoint environment;
    SecretBuffer<double> scratch(Shape::scratch_size);
    for (std::size_t p = 0; p < Rank; ++p) {
      transform_entry<Shape>(path, spectrum_.data(), p, 0, secret.data() + p * N, exp2(fraction_bits - 64.0),
                             scratch.data());
    }
  }

  /// out += sign * (masks . secret), for a sign of 1 or -1.
  template <TorusElement T, class Path = portable::Path>
  void add(T* out, const T* masks, int sign, Scratch& scratch, Path path = {}) const {
    using A = Arithmetic<T>;
    using Word = std::conditional_t<IsModular<T>, std::uint64_t, T>;
    constexpr Word half = Word{1} << (limb_bits - 1);
    constexpr double bits = A::modulus_bits + (IsModular<T> ? 1 : 0);  // modulo a prime, the offset may not wrap
    constexpr Word offset = [] {
      Word sum = 0;
      for (unsigned shift = 0; shift + limb_bits < bits; shift += limb_bits) sum += half << shift;
      return sum;
    }();
    const DefaultFloatingPoint environment;
    std::int32_t* limbs = scratch.limbs.data();
    std::uint64_t* sums = scratch.sums.data();
    for (unsigned shift = 0; shift < bits; shift += limb_bits) {
      for (std::size_t i = 0; i < Rank * N; ++i) {
        const auto limb = static_cast<std::int32_t>(
            static_cast<SignedOf<Word>>(static_cast<Word>(A::centered(masks[i])) + offset) >> shift);
        limbs[i] = shift + limb_bits < bits
                       ? (limb & static_cast<std::int32_t>(2 * half - 1)) - static_cast<std::int32_t>(half)
                       : limb;
      }
      std::fill_n(sums, N, std::uint64_t{1} << (fraction_bits - 1));
      add_plain_product<Shape>(path, sums, limbs, spectrum_.data(), scratch.spectra.data());
      const T weight = A::from_integer(sign * (Int128{1} << shift));
      for (std::size_t i = 0; i < N; ++i) {
        out[i] =
            A::add(out[i], A::multiply(A::from_integer(static_cast<std::int64_t>(sums[i]) >> fraction_bits), weight));
      }
    }
  }

 private:
  SecretBuffer<double> spectrum_{Shape::size};
};

}  // namespace tfhepp2::detail
