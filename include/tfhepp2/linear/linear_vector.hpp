#pragma once

// Products of an encrypted `LinearVector` with clear weights. They take no bootstrap, and run at once on any evaluator.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/linear/linear.hpp"
#include "tfhepp2/linear/packed_product.hpp"

namespace tfhepp2 {

namespace detail {

template <class Ring>
struct LinearVectorValue {
  SharedRuntime runtime;
  std::shared_ptr<const std::vector<Trlwe<Ring>>> samples;
  std::size_t size = 0;
  LinearBounds bounds = {};
  unsigned kept_bits = 64;  ///< of a word in a file; the bounds allow for that

  [[nodiscard]] const Backend& backend() const {
    if (!runtime) throw EmptyError("an empty Encrypted was used; get one from Evaluator::bind");
    return backend_of(*runtime);
  }

  /// The sum of each element from `first` on times its weight. Throws `RangeError` as `linear_sum` does.
  [[nodiscard]] LinearValue dot(std::size_t first, std::span<const std::int64_t> weights) const {
    const DefaultFloatingPoint environment;
    RangeSum range;
    double norm = 0;
    Tlwe<Extracted<Ring>> sum;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      range.add(bounds.range, weights[i]);
      norm += std::abs(static_cast<double>(weights[i]));
      add_extracted(sum, (*samples)[(first + i) / Ring::degree], (first + i) % Ring::degree, weights[i]);
    }
    const LinearBounds own{bounds.bits, range.checked(bounds.bits), norm * bounds.deviation, norm * bounds.misread,
                           bounds.is_approximate};
    require_quiet(own, backend().model);
    return linear_sample(runtime, sum.words(), own);
  }
};

}  // namespace detail

/// An encrypted `LinearVector`.
template <unsigned Bits, class P>
class Encrypted<LinearVector<Bits>, P> {
  using Stored = Ciphertext<LinearVector<Bits>, P>;
  using Ring = typename P::Ring;

 public:
  Encrypted() = default;

  [[nodiscard]] const KeyId& key_id() const { return contents_.backend().key_id; }
  [[nodiscard]] std::size_t size() const noexcept { return contents_.runtime ? contents_.size : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// As for a `Linear`, for every element.
  [[nodiscard]] bool is_approximate() const { return contents_.bounds.is_approximate; }
  [[nodiscard]] double error() const { return contents_.bounds.error(contents_.backend().model); }

  /// Throws `RangeError` unless `index < size()`.
  [[nodiscard]] Encrypted<Linear<Bits>, P> operator[](std::size_t index) const {
    detail::require_index("element", index, size());
    return detail::Access::construct<Encrypted<Linear<Bits>, P>>(contents_.dot(index, std::array{std::int64_t{1}}));
  }

  /// The vector as plain data, which `save` also uses. The words of a product keep only the bits above its noise.
  /// It is masked as a `Linear` is.
  [[nodiscard]] Stored ciphertext() const {
    return stored(key_id(), [&](Trlwe<Ring> sample) {
      detail::mask_linear<P>(contents_.backend(), contents_.bounds, sample, Ring::degree);
      return sample;
    });
  }

 private:
  friend detail::Access;

  explicit Encrypted(detail::LinearVectorValue<Ring> value) : contents_(std::move(value)) {}
  Encrypted(const detail::SharedRuntime& runtime, const Stored& given) {
    const auto& data = given.data();
    contents_ = {
        runtime,
        std::make_shared<const std::vector<Trlwe<Ring>>>(data.slots.samples().begin(), data.slots.samples().end()),
        data.size, detail::LinearBounds::stored(Bits, data, std::sqrt(noise::fresh<Ring>), backend_of(*runtime).model)};
  }

  [[nodiscard]] Stored stored(const KeyId& key, const auto& prepare) const {
    detail::RoundedSlots<Ring> slots(contents_.kept_bits);
    for (const Trlwe<Ring>& sample : *contents_.samples) slots.append(prepare(sample), Ring::degree);
    return Stored(typename Stored::Data{key, contents_.size, contents_.bounds.state(),
                                        detail::LinearRange::of_bits(Bits), std::move(slots)});
  }

  [[nodiscard]] Stored unreduced(const KeyId& client) const {
    return stored(detail::shared_key(key_id(), client), std::identity{});
  }

  detail::LinearVectorValue<Ring> contents_;
};

namespace detail {

/// Throws `RangeError` on one that is too large.
template <ClearInteger T>
std::int32_t packed_weight(const T& weight) {
  const std::int64_t value = linear_factor(weight);
  if (value < -most_packed_weight || value > most_packed_weight)
    throw RangeError("a weight for a LinearVector is at most 2^24 in size");
  return static_cast<std::int32_t>(value);
}

template <unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> rows_times(const MatrixRows& rows, const Encrypted<LinearVector<Bits>, P>& vector,
                                            bool is_approximate) {
  const auto& in = Access::contents(vector);
  const Backend& backend = in.backend();
  if (in.size == 0) throw SizeError("matrix_product: the vector is empty");
  PackedProduct<P> product(backend, *in.samples, in.size, rows);
  auto samples = std::make_shared<const std::vector<Trlwe<typename P::Ring>>>(product.compute());
  const DefaultFloatingPoint environment;
  const LinearBounds bounds = product.bounds(in.bounds, is_approximate);
  require_quiet(bounds, backend.model, "matrix_product_approximate");
  return Access::construct<Encrypted<LinearVector<Bits>, P>>(LinearVectorValue<typename P::Ring>{
      in.runtime, std::move(samples), rows.count, bounds, PackedProduct<P>::rounding.bits});
}

template <class M>
concept WeightRows = IndexedRange<M> && ClearRange<std::ranges::range_value_t<M>> &&
                     std::ranges::sized_range<std::ranges::range_value_t<M>>;

template <WeightRows M, unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> rows_times(const M& matrix, const Encrypted<LinearVector<Bits>, P>& vector,
                                            bool is_approximate) {
  const auto read = [&](std::size_t number, std::span<std::int32_t> weights) {
    const auto& row = std::ranges::begin(matrix)[static_cast<std::ptrdiff_t>(number)];
    require_size("matrix_product: a row", length_of(row), weights.size());
    std::ranges::transform(row, weights.begin(), [](const auto& weight) { return packed_weight(weight); });
  };
  return rows_times(MatrixRows{length_of(matrix), read}, vector, is_approximate);
}

}  // namespace detail

/// An exact inner product with clear weights. Throws `SizeError` on another length, and `RangeError` as a sum does.
template <unsigned Bits, class P, detail::ClearRange W>
Encrypted<Linear<Bits>, P> dot(const Encrypted<LinearVector<Bits>, P>& vector, const W& weights) {
  const auto factors = detail::map_list(weights, [](const auto& weight) { return detail::linear_factor(weight); });
  detail::require_size("dot", factors.size(), vector.size());
  return detail::Access::construct<Encrypted<Linear<Bits>, P>>(detail::Access::contents(vector).dot(0, factors));
}

/// A clear matrix, as a range of rows, times the vector. The result is packed again, whose noise leaves it exact up to
/// about 17 bits. Throws `ApproximateError` on more, `SizeError` on a row of another length, and `RangeError` if it
/// could overflow.
template <detail::WeightRows M, unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> matrix_product(const M& matrix, const Encrypted<LinearVector<Bits>, P>& vector) {
  return detail::rows_times(matrix, vector, false);
}

/// `matrix_product` at any width. The result is approximate, within its `error()`.
template <detail::WeightRows M, unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> matrix_product_approximate(const M& matrix,
                                                            const Encrypted<LinearVector<Bits>, P>& vector) {
  return detail::rows_times(matrix, vector, true);
}

}  // namespace tfhepp2
