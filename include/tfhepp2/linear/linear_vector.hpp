#pragma once

// Products of an encrypted `LinearVector` with clear weights. They take no bootstrap.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/backend/packed_product.hpp"
#include "tfhepp2/linear/linear.hpp"

namespace tfhepp2 {

namespace detail {

template <class Ring>
struct LinearVectorValue {
  Handle handle;  ///< ring samples
  std::size_t size = 0;
  LinearBounds bounds = {};
  unsigned kept_bits = 64;  ///< of a word in a file; the bounds allow for that

  /// The sum of each element from `first` on times its weight. Throws `RangeError` as `linear_sum` does.
  [[nodiscard]] LinearValue dot(std::size_t first, std::vector<std::int64_t> weights) const {
    const DefaultFloatingPoint environment;
    const Model& model = backend_of(handle).model;
    RangeSum range;
    double norm = 0;
    for (const std::int64_t weight : weights) {
      range.add(bounds.range, weight);
      norm += std::abs(static_cast<double>(weight));
    }
    const LinearBounds own{bounds.bits, range.checked(bounds.bits), norm * bounds.deviation, norm * bounds.misread,
                           bounds.is_approximate};
    require_quiet(own, model);
    const std::size_t count = weights.size();
    const auto run = [first, factors = std::move(weights)](const Backend& backend, const Work& work,
                                                           Workspace& /*workspace*/) {
      for (std::size_t step = 0; step < work.size(); ++step) {
        Tlwe<Extracted<Ring>> sum;
        Trlwe<Ring> sample;
        for (std::size_t i = first; i < first + factors.size(); ++i) {
          if (i == first || i % Ring::degree == 0)
            sample = read_sample<Trlwe<Ring>>(backend, &work.source(step, i / Ring::degree));
          add_extracted(sum, sample, i % Ring::degree, factors[i - first]);
        }
        write_sample(backend, *work.output(step), sum);
      }
    };
    const SharedTable table = kernel_table({run}, sum_price * static_cast<double>(count));
    const Attributes kernel = kernel_attributes({.kind = Kind::kernel, .from = Sort::list}, {table}, false, 8 * count);
    return {record(op::kernel, {&handle, 1}, linear_type, kernel), own, own.deviation};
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

  [[nodiscard]] const KeyId& key_id() const { return backend_of(contents_.handle).key_id; }
  [[nodiscard]] std::size_t size() const noexcept { return contents_.handle.value ? contents_.size : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// As for a `Linear`, for every element.
  [[nodiscard]] bool is_approximate() const { return contents_.bounds.is_approximate; }
  [[nodiscard]] double error() const { return contents_.bounds.error(backend_of(contents_.handle).model); }

  /// Throws `RangeError` unless `index < size()`.
  [[nodiscard]] Encrypted<Linear<Bits>, P> operator[](std::size_t index) const {
    detail::require_index("element", index, size());
    return detail::Access::construct<Encrypted<Linear<Bits>, P>>(contents_.dot(index, {1}));
  }

  /// The vector as plain data, which `save` also uses. The words of a product keep only the bits above its noise.
  /// It is masked as a `Linear` is.
  [[nodiscard]] Stored ciphertext() const {
    return stored(key_id(), [&](Trlwe<Ring> sample) {
      detail::mask_linear<P>(backend_of(contents_.handle), contents_.bounds, sample, Ring::degree);
      return sample;
    });
  }

 private:
  friend detail::Access;

  explicit Encrypted(detail::LinearVectorValue<Ring> value) : contents_(std::move(value)) {}
  Encrypted(const detail::SharedRuntime& runtime, const Stored& given) {
    const auto& data = given.data();
    const auto block = [&](std::size_t i) {
      return detail::Block{adopt(backend_of(*runtime), detail::Sort::list, data.slots.samples()[i]), 1,
                           detail::unrated};
    };
    contents_ = {make_settled(runtime, detail::WordType::of_samples(data.slots.samples().size()), block), data.size,
                 detail::LinearBounds::stored(Bits, data, noise::fresh<Ring>, backend_of(*runtime).model)};
  }

  [[nodiscard]] Stored stored(const KeyId& key, const auto& prepare) const {
    detail::RoundedSlots<Ring> slots(contents_.kept_bits);
    for (const detail::Block& block : settled_blocks(contents_.handle))
      slots.append(prepare(detail::read_sample<Trlwe<Ring>>(backend_of(contents_.handle), block.sample.get())),
                   Ring::degree);
    return Stored(typename Stored::Data{key, contents_.size, contents_.bounds.state(),
                                        detail::LinearRange::of_bits(Bits), std::move(slots)});
  }

  [[nodiscard]] Stored unreduced(const KeyId& client) const {
    return stored(detail::shared_key(key_id(), client), std::identity{});
  }

  detail::LinearVectorValue<Ring> contents_;
};

namespace detail {

inline constexpr std::int64_t most_packed_weight = std::int64_t{1} << 24U;

/// Throws `RangeError` on one that is too large.
template <ClearInteger T>
std::int32_t packed_weight(const T& weight) {
  const std::int64_t value = linear_factor(weight);
  if (value < -most_packed_weight || value > most_packed_weight)
    throw RangeError("a weight for a LinearVector is at most 2^24 in size");
  return static_cast<std::int32_t>(value);
}

/// A matrix, whose rows `read(row, weights)` gives. It throws on a weight above `most_packed_weight`.
struct MatrixRows {
  std::size_t count;
  FunctionRef<void(std::size_t, std::span<std::int32_t>)> read;
};

template <unsigned Bits, class P>
Encrypted<LinearVector<Bits>, P> rows_times(const MatrixRows& rows, const Encrypted<LinearVector<Bits>, P>& vector,
                                            bool is_approximate) {
  using Ring = typename P::Ring;
  const DefaultFloatingPoint environment;
  const Handle& handle = Access::contents(vector).handle;
  const std::size_t size = Access::contents(vector).size;
  const LinearBounds& in = Access::contents(vector).bounds;
  const Backend& backend = backend_of(handle);
  if (size == 0) throw SizeError("matrix_product: the vector is empty");
  backend.require_trace();
  LeanVector<std::int32_t> weights(rows.count * size);
  RangeSum range;      // that holds the range of every row, and zero
  double norm = 0;     // the largest 1-norm of a row
  double squares = 0;  // and the square of the largest 2-norm
  for (std::size_t number = 0; number < rows.count; ++number) {
    const std::span row(&weights[number * size], size);
    rows.read(number, row);
    std::int64_t total = 0;
    std::int64_t positive = 0;
    Int128 own_squares = 0;
    for (const std::int32_t weight : row) {
      own_squares += std::int64_t{weight} * weight;
      total += weight;
      positive += std::max(weight, 0);
    }
    RangeSum own;
    own.add(in.range, positive);
    own.add(in.range, total - positive);
    range = {std::min(range.low, own.low), std::max(range.high, own.high)};
    norm = std::max(norm, static_cast<double>(2 * positive - total));
    squares = std::max(squares, static_cast<double>(own_squares));
  }
  // A coefficient has the noise of all the rows of its polynomial. The FFT errs in proportion to their 2-norm.
  const double sharing = static_cast<double>(Ring::degree) / static_cast<double>(PackedProduct<P>::stride(size));
  constexpr double arithmetic = (1 + mask_gain(ring_shape<Ring>.lwe)) / 12 * fft_error(ring_shape<Ring>);
  const auto bounds_with = [&](const Rounding& rounding) {
    const double deviation =
        sharing * norm * in.deviation + std::sqrt(sharing * squares * arithmetic + rounding.variance);
    return LinearBounds{Bits, range.checked(Bits), deviation, norm * in.misread, is_approximate || in.is_approximate};
  };
  const auto multiply = [&]<class Product>(std::type_identity<Product>) {
    const LinearBounds bounds = bounds_with(Product::rounding);
    require_quiet(bounds, backend.model, "matrix_product_approximate");
    const Attributes kernels =
        kernel_attributes({.kind = Kind::kernel, .from = Sort::list, .to = Sort::list},
                          Product::kernels(std::make_shared<const Product>(std::move(weights), size)), false,
                          sizeof(std::int32_t) * rows.count * size);
    const Handle product =
        record(op::kernel, {&handle, 1}, WordType::of_samples(divide_up(rows.count, Ring::degree)), kernels);
    return Access::construct<Encrypted<LinearVector<Bits>, P>>(
        LinearVectorValue<Ring>{product, rows.count, bounds, Product::rounding.bits});
  };
  if constexpr (HasLadders<P>) {
    const LinearBounds coarse = bounds_with(PackedProduct<P>::rounding);
    if (backend.model.ladders.is_present && !coarse.is_approximate &&
        coarse.deviation > coarse.most_exact_deviation(backend.model))
      return multiply(std::type_identity<PackedProduct<P, true>>{});
  }
  return multiply(std::type_identity<PackedProduct<P>>{});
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
/// 24 bits on a set such as `params::Standard`, and 17 on others. Throws `ApproximateError` on more, `SizeError`
/// on a row of another length, and `RangeError` if it could overflow.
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
