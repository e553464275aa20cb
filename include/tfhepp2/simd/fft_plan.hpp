#pragma once

// The plan of the negacyclic FFT. A real polynomial modulo X^N + 1 folds into a complex one modulo X^(N/2) - i, and
// each X^m - r splits into factors of the same form. That needs no twisting pass and no bit reversal.
//
// "Outer" passes split whole vectors until `Width` vectors are left. Such a "block" is finished in registers: one more
// split, a transposition, and a last split with one twiddle per lane.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/simd/unit_circle.hpp"

namespace tfhepp2::detail {

/// Where the kernels are in prefetching a key. They advance by `step` bytes at points spread through a whole product.
struct Lookahead {
  std::uintptr_t address = 0;
  std::size_t step = 0;
};

/// The bytes to prefetch during one product.
using Upcoming = std::span<const std::byte>;

template <std::size_t N, std::size_t Width, unsigned MaxRadixBits>
class FftPlan {
 public:
  static constexpr std::size_t vectors = N / 2 / Width;
  static constexpr std::size_t blocks = vectors / Width;
  static constexpr std::size_t outer_passes = divide_up(exact_log2(blocks), MaxRadixBits);

  /// Pass number `outer_passes` is the first split inside a block.
  static constexpr std::size_t radix(std::size_t pass) {
    if (pass == outer_passes) return Width;
    return std::size_t{1} << ((exact_log2(blocks) + outer_passes - 1 - pass) / outer_passes);
  }
  /// How many polynomials enter a pass. The t-th factor of node v is node `v * radix + t` of the next pass.
  static constexpr std::size_t nodes(std::size_t pass) { return pass == 0 ? 1 : nodes(pass - 1) * radix(pass - 1); }
  /// The distance in vectors between the factors that a pass makes. One spare vector after each factor of the first
  /// pass keeps them off a single cache set.
  static constexpr std::size_t stride(std::size_t pass) { return vectors / nodes(pass + 1) + (pass == 0 ? 1 : 0); }
  /// Doubles in one transformed polynomial, padding included.
  static constexpr std::size_t padded_size = radix(0) * stride(0) * 2 * Width;

  /// The tables have no destructor, so they outlive every key.
  static const FftPlan& get() {
    static const FftPlan plan;
    return plan;
  }

  /// The twiddles of one split, each as re, im, re, im.
  template <std::size_t Pass>
  [[nodiscard]] const double* twiddles(std::size_t node) const {
    constexpr std::size_t first = offset(Pass);
    constexpr std::size_t count = radix(Pass);
    return shared_.data() + 4 * (first + node * count);
  }
  /// The twiddles of the first pass again, each as tangent and cosine.
  [[nodiscard]] const double* slopes() const { return slopes_.data(); }
  [[nodiscard]] const double* lane_twiddles(std::size_t block) const { return lanes_.data() + block * lane_size; }

  /// Point p of a block, counting lanes first, is the value at exp(2 pi i (block_exponent / 2N + p / Width^2)).
  [[nodiscard]] std::size_t block_exponent(std::size_t block) const { return block_exponents_[block]; }

 private:
  /// Node `node` of pass `pass` works modulo X^m - exp(2 pi i `turns(pass, node)`). That is a multiple of 1 / 2N, so
  /// doubles hold it exactly.
  [[gnu::cold]] static double turns(std::size_t pass, std::size_t node) {
    if (pass == 0) return 0.25;
    const std::size_t parts = radix(pass - 1);
    return (turns(pass - 1, node / parts) + static_cast<double>(node % parts)) / static_cast<double>(parts);
  }

  static constexpr std::size_t lane_size = (Width - 1) * 2 * Width;
  static constexpr std::size_t offset(std::size_t pass) { return pass == 0 ? 0 : offset(pass - 1) + nodes(pass); }

  [[gnu::cold]] FftPlan() {
    double* next = shared_.data();
    for (std::size_t pass = 0; pass <= outer_passes; ++pass) {
      for (std::size_t node = 0; node < nodes(pass); ++node) {
        for (std::size_t j = 0; j < radix(pass); ++j, next += 4) {
          put_root(next[0], next[1], turns(pass, node) * static_cast<double>(j) / static_cast<double>(radix(pass)));
          std::copy_n(next, 2, next + 2);
        }
      }
    }
    for (std::size_t j = 0; j < radix(0); ++j) {
      const UnitPoint point(turns(0, 0) * static_cast<double>(j) / radix(0));
      slopes_[2 * j] = point.tangent();
      slopes_[2 * j + 1] = point.cosine();
    }
    for (std::size_t block = 0; block < blocks; ++block) {
      block_exponents_[block] = static_cast<std::size_t>(turns(outer_passes, block) * 4 * blocks);
    }
    for (std::size_t node = 0; node < vectors; ++node) {
      for (std::size_t j = 1; j < Width; ++j) {
        double* lane = lanes_.data() + node / Width * lane_size + (j - 1) * 2 * Width + node % Width;
        put_root(lane[0], lane[Width], turns(outer_passes + 1, node) * static_cast<double>(j) / Width);
      }
    }
  }

  alignas(cache_line) std::array<double, blocks * lane_size> lanes_;
  std::array<double, 4 * offset(outer_passes + 1)> shared_;
  std::array<double, 2 * radix(0)> slopes_;
  std::array<std::size_t, blocks> block_exponents_;
};

/// The 2N-th roots of unity.
template <std::size_t N>
class Roots {
 public:
  static const Roots& get() {
    static const Roots roots;
    return roots;
  }
  /// The real and imaginary part of exp(2 pi i exponent / 2N).
  [[nodiscard]] const double* at(std::size_t exponent) const { return parts_.data() + 2 * (exponent % (2 * N)); }

 private:
  Roots() {
    for (std::size_t e = 0; e < 2 * N; ++e)
      put_root(parts_[2 * e], parts_[2 * e + 1], static_cast<double>(e) / (2 * N));
  }
  std::array<double, 4 * N> parts_;
};

}  // namespace tfhepp2::detail
