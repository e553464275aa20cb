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
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/backend/cpu/backend.hpp"
#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/keyswitch/trace.hpp"
#include "tfhepp2/params/list_noise.hpp"

namespace tfhepp2::detail {

/// If it `IsFine`, it takes the trace key of ladders, which is slower and leaves seven more bits exact.
template <class P, bool IsFine = false>
class PackedProduct {
  using Ring = typename P::Ring;
  static_assert(HasTrace<P> && std::is_same_v<typename RingTraits<Ring>::Backend, backend::Fft>,
                "a matrix times a LinearVector needs a set with a TraceGadget, and the library's own FFT");
  static constexpr std::size_t n = Ring::degree;
  using Factor = FourierMatrix<Ring, Gadget<1, 1>, 1>;
  using Key = TraceKey<Ring, std::conditional_t<IsFine, LadderTraceGadget, typename P::TraceGadget>>;

 public:
  /// What the trace adds, with the rounding of a file, which adds a sixteenth more.
  static constexpr Rounding rounding{ring_shape<Ring>, Key::added_noise.at_message(),
                                     Key::added_noise.at_message() * 17 / 16};

  /// `weights` is the rows, end to end. The vector has `size` elements, which is at least 1, and zeros after them.
  PackedProduct(LeanVector<std::int32_t> weights, std::size_t size)
      : weights_(std::move(weights)), size_(size), rows_(weights_.size() / size), stride_(stride(size)) {}

  static std::size_t stride(std::size_t size) { return std::min(std::bit_ceil(size), n); }

  /// A kernel for each sample of the result, which reads all those of the vector.
  static LeanVector<SharedTable> kernels(const std::shared_ptr<const PackedProduct>& product) {
    LeanVector<SharedTable> tables;
    for (std::size_t first = 0; first < product->rows_; first += n) {
      const auto run = [product, first](const Backend& backend, const Work& work, Workspace& workspace) {
        for (std::size_t i = 0; i < work.size(); ++i) {
          std::vector<Trlwe<Ring>> vector;
          vector.reserve(work.node(i).operands);
          for (std::size_t j = 0; j < work.node(i).operands; ++j)
            vector.push_back(read_sample<Trlwe<Ring>>(backend, &work.source(i, j)));
          write_sample(backend, *work.output(i), product->compute(backend, vector, first, workspace));
        }
      };
      // A product of polynomials takes a fifth of the time of an automorphism.
      const std::size_t products = std::min(product->rows_ - first, product->stride_);
      const std::size_t steps = IsFine ? products * 3 / 2 : products;
      tables.push_back(kernel_table({run}, pack_price(steps + products * divide_up(product->size_, n) / 5)));
    }
    return tables;
  }

 private:
  [[nodiscard]] Trlwe<Ring> compute(const Backend& backend, std::span<const Trlwe<Ring>> vector, std::size_t first,
                                    Workspace& workspace) const {
    Trlwe<Ring> result;
    for (std::size_t row = first; backend.simulated() && row < std::min(first + n, rows_); ++row) {
      for (std::size_t i = 0; i < size_; ++i)
        result.body()[row - first] +=
            vector[i / n].body()[i % n] * static_cast<std::uint64_t>(weights_[row * size_ + i]);
    }
    if (backend.simulated()) return result;
    const auto factors = Factor::transform_all(vector.size(), backend.simd, workspace,
                                               [&](auto words, std::size_t i, std::size_t /*row*/) {
                                                 std::copy_n(vector[i].words().data(), words.size(), words.data());
                                               });
    const auto load = [&](Trlwe<Ring>& product, std::size_t z) {
      multiply(product, factors, first + z, backend.simd, workspace);
    };
    interleave(result, key(CpuBackend<P>::of(backend)), std::min(rows_ - first, stride_), stride_, load, workspace);
    return result;
  }

  static const Key& key(const CpuBackend<P>& backend) {
    if constexpr (IsFine) {
      return backend.ladder_keys().trace;
    } else {
      return backend.trace_key();
    }
  }

  /// The product for every `stride`-th row from `first` on, within one sample of the result.
  void multiply(Trlwe<Ring>& product, std::span<const Factor> factors, std::size_t first, Simd simd,
                Workspace& workspace) const {
    const auto digits = workspace.borrow<std::int32_t>(factors.size() * n);
    std::fill(digits.begin(), digits.end(), 0);
    for (std::size_t place = 0; place < n && first + place < rows_; place += stride_) {
      const std::int32_t* weights = &weights_[(first + place) * size_];
      for (std::size_t start = 0; start < size_; start += n) {
        // Weight i goes to X^(place - i), and X^-i is -X^(N - i).
        const std::size_t count = std::min(size_ - start, n);
        const std::size_t straight = std::min(place + 1, count);
        for (std::size_t i = 0; i < straight; ++i) digits[start + place - i] = weights[start + i];
        for (std::size_t i = straight; i < count; ++i) digits[start + n + place - i] = -weights[start + i];
      }
    }
    product.set_zero();
    typename Factor::Multiplier engine(simd, workspace);
    for (std::size_t i = 0; i < factors.size(); ++i)
      engine.add_digit_product(product.words().data(), digits.data() + i * n, matrix_of(factors[i]));
  }

  LeanVector<std::int32_t> weights_;
  std::size_t size_;
  std::size_t rows_;
  std::size_t stride_;
};

}  // namespace tfhepp2::detail
