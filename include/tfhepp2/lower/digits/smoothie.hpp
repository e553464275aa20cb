#pragma once

// Sums of encrypted integers times clear ones (Pottier, D'Anvers, de Ruijter and Verbauwhede, "SMOOTHIE: (Multi-)Scalar
// Multiplication Optimizations on TFHE").
//
// Each clear factor is recoded into few odd signed digits of a sliding window. An input goes into the bucket of each of
// its factor's digits, shifted and perhaps negated. The buckets are then merged, from the largest down, by
// j = 4^p + r, which takes two additions and no product.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/lower/digits/columns.hpp"

namespace tfhepp2::detail {

/// Calls `emit(digit, position)` for the non-zero digits of `factor` modulo 2^bits: odd and of less than `window` bits
/// in size, or its one bits if the window is 1.
template <class Emit>
void recode(const WideInteger& factor, unsigned bits, unsigned window, const Emit& emit) {
  unsigned carry = 0;
  for (unsigned position = 0; position < bits;) {
    if (factor.bit(position) == carry) {
      ++position;
      continue;
    }
    const unsigned digit = factor.bits(position, window) + carry;
    carry = window > 1 ? digit >> (window - 1) & 1U : 0;
    emit(static_cast<int>(digit) - static_cast<int>(carry << window), position);
    position += window;
  }
}

class Smoothie {
 public:
  TFHEPP2_RARE Smoothie(Builder& builder, std::span<const Numeral> inputs, IntegerShape shape)
      : builder_(&builder), inputs_(inputs), shape_(shape), prepared_(inputs.size()) {
    if (builder.model().smoothie) {
      // Windows run from 2 bits up. A further bit doubles the buckets and saves a share of the terms, so the best one
      // grows with the logarithm of the input bits. These numbers only say where the search starts, and how far it
      // goes.
      const auto log_bits = static_cast<int>(std::bit_width(inputs.size() * shape.bits));
      const int widest = std::max(std::min({log_bits - 3, static_cast<int>(shape.bits), 14}), 2);
      const int likely = std::clamp(log_bits - 8, 2, widest);
      window_ = 2 + static_cast<unsigned>(builder.choose(Knob::window, widest - 1, likely - 2));
      doubling_ =
          static_cast<Doubling>(builder.choose(Knob::doubling, 3, inputs.size() >= 8 ? second_bank : by_bootstrap));
    }
    are_wide_ = std::all_of(inputs.begin(), inputs.end(),
                            [](const Numeral& x) { return Builder::is_wide_inside(x.digits[0]); });
    wide_ = (shape.bits >= 16 || are_wide_) && supports_head_start(builder.model()) &&
            builder.choose(Knob::wide_terms, 2, are_wide_ ? 1 : 0) == 1;
  }

  /// The sum of each input times its factor.
  Numeral dot(std::span<const WideInteger> factors) { return {columns(factors).numeral().digits, shape_}; }

  /// The sum of each input times its factor before its carries travel, so that more can be added.
  TFHEPP2_RARE Columns columns(std::span<const WideInteger> factors) {
    std::array<Buckets, 2> banks;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      recode(factors[i], shape_.bits, window_, [&](int digit, unsigned position) {
        const bool odd = position % 2 == 1;
        Columns& own = bucket(banks[odd && doubling_ == second_bank ? 1 : 0], std::abs(digit));
        const int factor = (digit < 0 ? -1 : 1) * (odd && doubling_ == by_weight ? 2 : 1);
        const Prepared& form = prepared(i, odd && doubling_ == by_bootstrap);
        for (std::size_t j = 0, column = position / 2; j < form.ordinary.size() && column < own.size(); ++j, ++column) {
          const bool is_wide = wide_ && (are_wide_ || column + 1 < own.size());
          own.add(column, factor * (is_wide ? form.wide[j] : form.ordinary[j]));
        }
      });
    }
    Columns sum = merged(banks[0]);
    sum.add(merged(banks[1]).compressed(), 0, 2);
    return sum;
  }

 private:
  /// Blocks shift by two bits at a time. So at an odd position an input counts twice, or its double is computed, or it
  /// goes into a second bank of buckets, whose sum counts twice.
  enum Doubling : std::uint8_t { by_weight, by_bootstrap, second_bank };
  /// By weight. One that was never used has no columns.
  using Buckets = LeanVector<Columns>;

  struct Prepared {
    LeanVector<Wire> ordinary;
    LeanVector<Wire> wide;
  };

  Columns& bucket(Buckets& buckets, int weight) {
    const auto place = static_cast<std::size_t>(weight);
    while (buckets.size() <= place) buckets.push_back({*builder_, 0});
    if (buckets[place].size() == 0) buckets[place] = {*builder_, shape_.bits};
    return buckets[place];
  }

  /// An input or its double, prepared once for all its uses.
  TFHEPP2_RARE const Prepared& prepared(std::size_t i, bool doubled) {
    Prepared& form = prepared_[i][doubled ? 1 : 0];
    if (!form.ordinary.empty()) return form;
    const Numeral& x = inputs_[i];
    form.ordinary = signed_digits(
        *builder_, doubled ? slice(*builder_, x, -1, {std::min(x.shape.bits + 1, shape_.bits), x.shape.is_signed}) : x,
        shape_.bits);
    for (const Wire& digit : form.ordinary) {
      if (wide_) form.wide.push_back(builder_->widened(digit));
    }
    return form;
  }

  /// The sum of each bucket times its weight. Writing that as 4^shift + rest leaves an odd rest of a smaller size.
  TFHEPP2_RARE Columns merged(Buckets& buckets) {
    bucket(buckets, 1);
    for (; buckets.size() > 2; buckets.pop_back()) {
      if (buckets.back().size() == 0) continue;
      const auto weight = static_cast<unsigned>(buckets.size() - 1);
      const Columns rows = std::move(buckets.back()).compressed();
      const auto shift = static_cast<unsigned>(std::bit_width(weight)) / 2;
      const int rest = static_cast<int>(weight) - (1 << (2 * shift));
      bucket(buckets, 1).add(rows, shift, 1);
      bucket(buckets, std::abs(rest)).add(rows, 0, rest < 0 ? -1 : 1);
    }
    return std::move(bucket(buckets, 1));
  }

  Builder* builder_;
  std::span<const Numeral> inputs_;
  IntegerShape shape_;
  LeanVector<std::array<Prepared, 2>> prepared_;
  unsigned window_ = 1;
  Doubling doubling_ = by_bootstrap;
  bool are_wide_ = false;  ///< as inputs, so that even the top column, which is cheap anyway, gains by it
  bool wide_ = false;      ///< whether the terms enter their buckets as wide blocks
};

}  // namespace tfhepp2::detail
