#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/poly/secret_product.hpp"

namespace tfhepp2 {

/// A clear polynomial of integers, ready to multiply ring samples of degree N by. It is immutable.
template <std::size_t N>
class ClearFactor {
  using Product = detail::SecretProduct<N, 1>;

 public:
  /// With limbs of up to 2^21, a coefficient of a product is then at most 2^21 sqrt(N) 2^15 <= 2^43, which stays exact.
  static constexpr double largest_norm = 0x1p15;

  /// Its first coefficients; the rest are zero. Throws `SizeError` on more than N, and `RangeError` if their 2-norm is
  /// above `largest_norm`.
  explicit ClearFactor(std::span<const std::int32_t> coefficients, Simd simd = default_simd()) : simd_(simd) {
    detail::require_supported(simd);
    if (coefficients.size() > N) detail::require_size("a clear factor", coefficients.size(), N);
    for (const double coefficient : coefficients) squared_norm_ += coefficient * coefficient;
    if (squared_norm_ > largest_norm * largest_norm) throw RangeError("the 2-norm of a clear factor is above 32768");
    std::vector<std::int32_t> all(N);
    std::ranges::copy(coefficients, all.begin());
    detail::dispatch(simd, [&](auto path) {
      *product_ = std::make_shared<const Product>(std::span<const std::int32_t, N>(all.data(), N), path);
    });
  }

  /// What it multiplies the variance of independent errors by.
  [[nodiscard]] double squared_norm() const { return squared_norm_; }

  /// Multiplies the phase of a sample by the polynomial. The product is exact on every torus, and modulo a prime, so it
  /// adds no noise of its own. `out` may be `in`.
  template <class Ring>
    requires(Ring::degree == N)
  friend void multiply(Trlwe<Ring>& out, const ClearFactor& factor, const Trlwe<Ring>& in, Workspace& workspace) {
    const auto scratch = workspace.borrow<typename Product::Scratch>();
    const auto sum = workspace.borrow<Trlwe<Ring>>();
    sum[0].set_zero();
    detail::dispatch(factor.simd_, [&](auto path) {
      for (std::size_t first = 0; first < in.word_count; first += N)
        (*factor.product_)->add(sum[0].words().data() + first, in.words().data() + first, 1, scratch[0], path);
    });
    out = sum[0];
  }

 private:
  detail::Owned<std::shared_ptr<const Product>> product_;
  Simd simd_;
  double squared_norm_ = 0;
};

}  // namespace tfhepp2
