#pragma once

// A clear matrix times a vector in the coefficients of ring samples.
//
// The product of the vector's polynomial with that of a reversed row has their inner product as its constant term. A
// short vector leaves room for a row every `stride` coefficients. The trace then drops all the other coefficients, and
// interleaves the products.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/keyswitch/trace.hpp"
#include "tfhepp2/linear/linear_value.hpp"
#include "tfhepp2/params/list_noise.hpp"
#include "tfhepp2/runtime/cpu_backend.hpp"

namespace tfhepp2::detail {

inline constexpr std::int64_t most_packed_weight = std::int64_t{1} << 24U;

/// A matrix, whose rows `read(row, weights)` gives to any thread. It throws on a weight above `most_packed_weight`.
struct MatrixRows {
  std::size_t count;
  FunctionRef<void(std::size_t, std::span<std::int32_t>)> read;
};

template <class P>
class PackedProduct {
  using Ring = typename P::Ring;
  static_assert(HasTrace<P> && std::is_same_v<typename RingTraits<Ring>::Backend, backend::Fft>,
                "a matrix times a LinearVector needs a set with a TraceGadget, and the library's own FFT");
  static constexpr std::size_t n = Ring::degree;
  using Factor = FourierMatrix<Ring, Gadget<1, 1>, 1>;

 public:
  /// What the trace adds, with the rounding of a file, which adds a sixteenth more.
  static constexpr Rounding rounding{ring_shape<Ring>, TraceOf<P>::Key::added_noise.at_message(),
                                     TraceOf<P>::Key::added_noise.at_message() * 17 / 16};

  /// The vector has `size` elements, which is at least 1, and zeros after them.
  PackedProduct(const Backend& backend, std::span<const Trlwe<Ring>> vector, std::size_t size, const MatrixRows& rows)
      : backend_(&backend),
        vector_(vector),
        size_(size),
        stride_(std::min(std::bit_ceil(size), n)),
        rows_(rows),
        sums_(rows.count) {}

  std::vector<Trlwe<Ring>> compute() {
    backend_->require_trace();
    std::vector<Trlwe<Ring>> result(divide_up(rows_.count, n));
    if (backend_->simulated()) {
      std::vector<std::int32_t> weights(size_);
      for (std::size_t row = 0; row < rows_.count; ++row) {
        read(row, weights);
        for (std::size_t i = 0; i < size_; ++i)
          result[row / n].body()[row % n] += vector_[i / n].body()[i % n] * static_cast<std::uint64_t>(weights[i]);
      }
      return result;
    }
    const auto& key = CpuBackend<P>::of(*backend_).trace_key();
    backend_->pool().with_workspace([&](Workspace& workspace) {
      const auto factors = Factor::transform_all(vector_.size(), backend_->simd, workspace,
                                                 [&](auto words, std::size_t i, std::size_t /*row*/) {
                                                   std::copy_n(vector_[i].words().data(), words.size(), words.data());
                                                 });
      for_each_item(result.size(), workspace, [&](std::size_t i, Workspace& own) {
        const auto load = [&](Trlwe<Ring>& product, std::size_t z) { multiply(product, factors, i * n + z, own); };
        interleave(result[i], key, std::min(rows_.count - i * n, stride_), stride_, load, own);
      });
    });
    return result;
  }

  /// Those of the result, once it is computed. Throws `RangeError` if it could have overflowed.
  [[nodiscard]] LinearBounds bounds(const LinearBounds& in, bool is_approximate) const {
    RangeSum range;   // that holds the range of every row, and zero
    double norm = 0;  // the largest 1-norm of a row
    for (const auto& [positive, negative] : sums_) {
      RangeSum row;
      row.add(in.range, positive);
      row.add(in.range, negative);
      range = {std::min(range.low, row.low), std::max(range.high, row.high)};
      norm = std::max(norm, static_cast<double>(positive - negative));
    }
    // A coefficient has the noise of all the rows of its polynomial. The FFT errs in proportion to their 2-norm, which
    // is at most their 1-norm.
    const double all = norm * static_cast<double>(n) / static_cast<double>(stride_);
    constexpr RingShape ring = ring_shape<Ring>;
    constexpr double arithmetic = (1 + mask_gain(ring.lwe)) / 12 * fft_error(ring);
    const double deviation = all * in.deviation + std::sqrt(square(all) * arithmetic + rounding.variance);
    return {in.bits, range.checked(in.bits), deviation, norm * in.misread, is_approximate || in.is_approximate};
  }

 private:
  /// The sums of a row's weights above and below zero.
  struct Sums {
    std::int64_t positive = 0;
    std::int64_t negative = 0;
  };

  void read(std::size_t row, std::span<std::int32_t> weights) {
    rows_.read(row, weights);
    std::int64_t total = 0;
    std::int64_t positive = 0;
    for (const std::int32_t weight : weights) {
      total += weight;
      positive += std::max(weight, 0);
    }
    sums_[row] = {positive, total - positive};
  }

  /// The product for every `stride`-th row from `first` on, within one sample of the result.
  void multiply(Trlwe<Ring>& product, std::span<const Factor> factors, std::size_t first, Workspace& workspace) {
    const auto weights = workspace.borrow<std::int32_t>(size_);
    const auto digits = workspace.borrow<std::int32_t>(factors.size() * n);
    std::fill(digits.begin(), digits.end(), 0);
    for (std::size_t place = 0; place < n && first + place < rows_.count; place += stride_) {
      read(first + place, weights);
      for (std::size_t start = 0; start < size_; start += n) {
        // Weight i goes to X^(place - i), and X^-i is -X^(N - i).
        const std::size_t count = std::min(size_ - start, n);
        const std::size_t straight = std::min(place + 1, count);
        for (std::size_t i = 0; i < straight; ++i) digits[start + place - i] = weights[start + i];
        for (std::size_t i = straight; i < count; ++i) digits[start + n + place - i] = -weights[start + i];
      }
    }
    product.set_zero();
    typename Factor::Multiplier engine(backend_->simd, workspace);
    for (std::size_t i = 0; i < factors.size(); ++i)
      engine.add_digit_product(product.words().data(), digits.data() + i * n, matrix_of(factors[i]));
  }

  const Backend* backend_;
  std::span<const Trlwe<Ring>> vector_;
  std::size_t size_;
  std::size_t stride_;
  MatrixRows rows_;
  std::vector<Sums> sums_;
};

}  // namespace tfhepp2::detail
