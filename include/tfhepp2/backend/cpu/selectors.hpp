#pragma once

// The selectors of ladders, from the bits of an upload or from the waves of a quiet rotation.
//
// Step l of the trace substitutes X^(2^l + 1) for X. Of the coefficients at the multiples of N / 2^l, that keeps the
// even ones and negates the odd ones. So the sum with the image has the former twice, and the difference the latter.
// The splitting is that of Chen, Chillotti and Ren, "Onion Ring ORAM".
//
// The body has as many levels as the mask. With one fewer, its digits or its rounding would double a CMUX's noise.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/scheme/ladder_keys.hpp"

namespace tfhepp2::detail {

constexpr std::uint64_t half_lean_weight(std::size_t level) {
  return std::uint64_t{1} << (63 - LeanGadget::base_bits * (level + 1));
}

/// Some words of a ring sample of rank 1, times a factor.
struct Multiple {
  const std::uint64_t* words;
  std::uint64_t factor = 1;
};

/// out = X^exponent a + X^(exponent if `turns_both`) b. Only a b that stays in place may be `out`.
template <std::size_t N>
void add_turned(Simd simd, std::uint64_t* out, std::size_t exponent, Multiple a, Multiple b, bool turns_both) {
  const std::size_t shift = exponent % N;
  const std::uint64_t sign = exponent % (2 * N) < N ? 1 : ~std::uint64_t{};
  const auto write = [&](std::size_t to, std::size_t from, std::size_t size, std::uint64_t own_sign) {
    dispatch(simd, [&](auto path) {
      combine_rows(path, out + to, a.words + from, own_sign * a.factor, b.words + (turns_both ? from : to),
                   turns_both ? own_sign * b.factor : b.factor, size);
    });
  };
  for (std::size_t first = 0; first < 2 * N; first += N) {
    write(first, first + N - shift, shift, -sign);
    write(first + shift, first, N - shift, sign);
  }
}

/// Makes selectors of the gadget G, as the matrices of its engine. It is a local variable of one thread.
template <class Ring, class G>
class SelectorMaker {
  static constexpr std::size_t n = Ring::degree;
  using Engine = typename FourierTrgsw<Ring, G>::Multiplier;
  using Rows = std::span<Trlwe<Ring>>;

 public:
  SelectorMaker(const LadderKeys<Ring>& keys, Workspace& workspace)
      : keys_(&keys), workspace_(&workspace), engine_(keys.trace.simd(), workspace) {}

  /// The selector of the polynomial of the piece of a page from coefficient `first` on.
  void select_word(double* out, const std::uint64_t* page, std::size_t first, std::size_t width) {
    const auto rows = workspace_->borrow<Trlwe<Ring>>(G::levels);
    isolate(rows, page, first, width, 1);
    complete(out, rows);
  }

  /// The selectors of the bits of a page's group, by their places in it. None is made where `out` is null.
  void select_bits(const std::array<double*, bit_group>& out, const std::uint64_t* page, std::size_t group) {
    const auto rows = workspace_->borrow<Trlwe<Ring>>(G::levels);
    isolate(rows, page, group, bit_group, bit_group);  // splitting multiplies by as much
    expect(out[0]);
    split(out, rows, 0, 1);
  }

  /// Wave p stands at coefficient p N / 8, and is half a weight if the number plus p is below 8 modulo 16, or else
  /// minus that. So it tells whether the three low bits are below 8 - p, negated by the top bit. Bit i changes at each
  /// multiple of 2^i, so it is the alternating sum of those waves. Wave 0 tells the top bit.
  void select_by_waves(const std::array<double*, wave_bits>& out, const std::uint64_t* waves) {
    constexpr unsigned levels = G::levels;
    constexpr std::size_t count = std::size_t{wave_bits} * levels;
    const auto rows = workspace_->borrow<Trlwe<Ring>>(count);
    const auto sums = workspace_->borrow<Tlwe<Extracted<Ring>>>(count);
    std::copy_n(waves, 2 * n, rows[0].words().data());
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t bit = row / levels;
      sums[row].set_zero();
      sums[row].add_to_phase(half_lean_weight(row % levels));
      if (bit + 1 == wave_bits) add_extracted(sums[row], rows[0], row % levels, -1);
      for (std::size_t k = 1; k << bit < 8; ++k)
        add_extracted(sums[row], rows[0], (k << bit) * n / 8 + row % levels, k % 2 == 1 ? -1 : 1);
      for (std::uint64_t& word : sums[row].words()) word = (word + count / 2) / count;  // `part` undoes this
    }
    pack(rows.first(1), keys_->trace, sums, *workspace_);
    for (std::size_t done = 1; done < count; done *= 2) {
      for (std::size_t i = 0; i < done; ++i) part(rows[i], &rows[done + i], exact_log2(count / done));
    }
    for (std::size_t bit = 0; bit < wave_bits; ++bit) {
      if (out[bit] != nullptr) complete(out[bit], rows.subspan(bit * levels, levels));
    }
  }

 private:
  /// The place that `split` reaches next. It counts with the bits reversed.
  static std::size_t following(std::size_t place) {
    std::size_t bit = bit_group / 2;
    for (; (place & bit) != 0; bit /= 2) place -= bit;
    return place + bit;
  }

  /// A selector's memory is seldom in a cache. It is fetched during the products that come before it is written.
  void expect(const double* out) { upcoming_ = std::as_bytes(std::span(out, out == nullptr ? 0 : Engine::size)); }

  Upcoming next_quarter() {
    const std::size_t bytes = std::min(upcoming_.size(), Engine::size * sizeof(double) / 4);
    return std::exchange(upcoming_, upcoming_.subspan(bytes)).first(bytes);
  }

  /// The body rows of a piece: each of its coefficients times a weight of the gadget, over a divisor.
  void isolate(Rows rows, const std::uint64_t* page, std::size_t first, std::size_t width,
               std::uint64_t divisor) const {
    for (unsigned level = 0; level < G::levels; ++level) {
      const std::uint64_t weight = std::uint64_t{1} << (bit_place - G::base_bits * (level + 1));
      add_turned<n>(keys_->trace.simd(), rows[level].words().data(), 2 * n - first, {page, weight / divisor}, {page, 0},
                    true);
      for (unsigned step = exact_log2(4 * width); step <= exact_log2(n); ++step)
        keys_->trace.step(rows[level], step, *workspace_);
    }
  }

  /// The rows hold the bits whose places in the group are `first` modulo `period`. The upper half of a page is zero, so
  /// the last step of the trace is not needed.
  void split(const std::array<double*, bit_group>& out, Rows rows, std::size_t first, std::size_t period) {
    if (period == bit_group) {
      expect(out[following(first)]);
      return complete(out[first], rows);
    }
    const auto is_wanted = [&](std::size_t place) {
      while (place < bit_group && out[place] == nullptr) place += 2 * period;
      return place < bit_group;
    };
    const bool has_odd = is_wanted(first + period);
    const auto odd = workspace_->borrow<Trlwe<Ring>>(rows.size());
    for (std::size_t level = 0; level < rows.size(); ++level)
      part(rows[level], has_odd ? &odd[level] : nullptr, exact_log2(2 * bit_group / period));
    if (is_wanted(first)) split(out, rows, first, 2 * period);
    if (has_odd) split(out, odd, first + period, 2 * period);
  }

  /// Of the coefficients at the multiples of N / 2^step, a sample keeps twice the even ones, and another takes twice
  /// the odd ones in their places. The difference with the image is twice the sample less the sum.
  void part(Trlwe<Ring>& even, Trlwe<Ring>* odd, unsigned step) {
    const auto sum = workspace_->borrow<Trlwe<Ring>>();
    switch_image(sum[0], keys_->trace, step - 1, (std::size_t{1} << step) + 1, even, true, *workspace_, next_quarter());
    if (odd != nullptr) {
      add_turned<n>(keys_->trace.simd(), odd->words().data(), 2 * n - (n >> step), {even.words().data(), 2},
                    {sum[0].words().data(), ~std::uint64_t{}}, true);
    }
    std::swap(even, sum[0]);
  }

  /// Makes the mask rows of a selector, and transforms all.
  void complete(double* out, Rows rows) {
    const auto mask_row = workspace_->borrow<Trlwe<Ring>>();
    for (std::size_t level = 0; level < rows.size(); ++level) {
      std::ranges::copy(rows[level].body(), mask_row[0].mask().begin());
      std::ranges::fill(mask_row[0].body(), 0);
      add_key_product(mask_row[0].words().data(), keys_->mask_rows, 0, rows[level].mask().data(), *workspace_,
                      next_quarter());
      for (std::size_t column = 0; column < 2; ++column) {
        engine_.set_entry(out, level, column, mask_row[0].words().data() + column * n);
        engine_.set_entry(out, rows.size() + level, column, rows[level].words().data() + column * n);
      }
    }
  }

  const LadderKeys<Ring>* keys_;
  Workspace* workspace_;
  Engine engine_;
  Upcoming upcoming_;
};

}  // namespace tfhepp2::detail
