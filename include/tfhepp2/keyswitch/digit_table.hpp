#pragma once

// The core of every key switch from LWE samples: the digits of words select or scale the rows of a key.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/seeded_rows.hpp"
#include "tfhepp2/poly/decomposition.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2::detail {

/// How the rows of such a key are ordered: word by word, then level by level, then by the size of the digit.
template <class From, class To, class G>
struct DigitRows {
  using Word = typename To::Torus;
  static constexpr GadgetShape gadget = SwitchGadgetTraits<G, From, To>::value;
  static_assert(gadget.key_rows != KeyRows::through_ring,
                "KeyRows::through_ring is for a plain key switch between LWE keys");
  static constexpr std::size_t per_level = gadget.rows_per_level();
  static constexpr std::size_t per_word = G::levels * per_level;
  /// Whether they are expanded into a `TiledTable`, and not a `RowTable`.
  static constexpr bool tiled = per_level == 1 && gadget.key_words != KeyWords::compressed && sizeof(Word) <= 8;

  template <std::size_t Words>
  using Seeded = SeededSamples<To, Words * per_word, gadget.masks>;

  /// The torus point that a row's secret is multiplied by.
  static Word weight(std::size_t row) {
    using A = Arithmetic<Word>;
    return A::multiply(gadget_weight<G, Word>(row / per_level % G::levels), A::from_integer(row % per_level + 1));
  }
};

/// One row per level, expanded and cut into tiles.
template <class From, class To, class G, std::size_t Words>
class TiledTable {
  using Word = typename To::Torus;
  static constexpr std::size_t rows = Words * G::levels;
  static constexpr std::size_t row_size = SampleOf<To>::word_count;
  using Shape = TableShape<Word, rows, row_size, SwitchGadgetTraits<G, From, To>::trimmed>;

 public:
  static constexpr std::size_t stride = Shape::width;
  static constexpr std::size_t memory_bytes = Shape::size * sizeof(Word);

  template <class Seeded>
  TiledTable(const Seeded& seeded, std::size_t first_row, Workspace& workspace, Simd simd)
      : simd_(require_supported(simd)) {
    workspace.for_each_run(rows, 1024, [&](std::size_t first, std::size_t size, Workspace& own) {
      const auto words = own.borrow<Word>(stride);
      std::fill(words.begin(), words.end(), Word{});
      for (std::size_t row = first; row < first + size; ++row) {
        seeded.expand_row(words.first(row_size), first_row + row);
        if constexpr (Shape::trimmed && compensates<To>(Compensation::mean)) compensate_trimming(words.data());
        dispatch(simd_, [&](auto path) { set_row<Shape>(path, tiles_.data(), row, words.data()); });
      }
    });
  }

  [[nodiscard]] Simd simd() const { return simd_; }

  template <class WordsOf>
  void subtract(Word* sums, std::size_t count, const WordsOf& words_of, Workspace& workspace) const {
    const auto digits = workspace.borrow<Word>(count * Shape::tile_rows);
    for (std::size_t first = 0; first < rows; first += Shape::tile_rows) {
      const std::size_t last = std::min(first + Shape::tile_rows, rows);
      for (std::size_t c = 0; c < count; ++c) {
        const auto* words = words_of(c);
        Word* band = digits.data() + c * Shape::tile_rows;
        // The rows past the last are zero, so whatever digits they are left with does no harm.
        for (std::size_t i = first / G::levels; i * G::levels < last; ++i) {
          const auto word_digits = decompose<G>(words[i]);
          TFHEPP2_UNROLL
          for (std::size_t level = 0; level < G::levels; ++level) {
            const std::size_t slot = i * G::levels + level - first;  // wraps for the rows of the band before
            if (slot < Shape::tile_rows) band[slot] = static_cast<Word>(word_digits[level]);
          }
        }
      }
      const Word* tiles = tiles_.data() + first * (Shape::size / Shape::rows);
      dispatch(simd_, [&](auto path) { subtract_band<Shape>(path, sums, digits.data(), count, tiles); });
    }
  }

 private:
  /// Trimming rounds each mask word, so the mean of that error comes off the body first.
  static void compensate_trimming(Word* words) {
    constexpr Word step = Word{1} << (bits_of<Word> / 4);
    MeanUnder<To> mean;
    for (std::size_t i = 0; i < To::dimension; ++i) {
      mean.add(static_cast<Word>(((words[i] + step / 2) & (step - 1)) - step / 2));
    }
    words[To::dimension] = Arithmetic<Word>::subtract(words[To::dimension], mean.value());
  }

  Simd simd_;
  Buffer<Word> tiles_{Shape::size};
};

/// Whole rows: for a row per digit value, for compressed keys, and for the 128-bit torus, which has no vectors.
template <class From, class To, class G, std::size_t Words>
class RowTable {
  using Word = typename To::Torus;
  using Rows = DigitRows<From, To, G>;
  static constexpr std::size_t rows = Words * Rows::per_word;
  static constexpr std::size_t row_size = SampleOf<To>::word_count;
  /// The words of each row that are expanded when it is used, and those that are held.
  static constexpr std::size_t dropped = Rows::gadget.key_words == KeyWords::compressed ? mask_size<To> : 0;
  static constexpr std::size_t held = row_size - dropped;
  /// Rows that share one pass over the sums.
  static constexpr std::size_t band = 8;
  using Band = std::array<std::size_t, band>;

 public:
  static constexpr std::size_t stride = round_up(row_size, cache_line / sizeof(Word));
  static constexpr std::size_t memory_bytes = rows * held * sizeof(Word);

  template <class Seeded>
  RowTable(const Seeded& seeded, std::size_t first_row, Workspace& workspace, Simd simd)
      : simd_(require_supported(simd)), first_row_(first_row), masks_(seeded.mask_seed(), simd) {
    if (!seeded.given_masks().empty())
      throw RangeError("a key with compressed rows, a row for each digit or 128-bit words needs a seed");
    workspace.for_each_run(rows, 1024, [&](std::size_t first, std::size_t size, Workspace& /*own*/) {
      for (std::size_t row = first; row < first + size; ++row) {
        const auto words = words_.span().subspan(row * held, held);
        if constexpr (dropped == 0) masks_.fill(words.first(mask_size<To>), first_row + row);
        std::copy_n(seeded.bodies().data() + (first_row + row) * body_size<To>, body_size<To>,
                    words.last(body_size<To>).data());
      }
    });
  }

  [[nodiscard]] Simd simd() const { return simd_; }

  template <class WordsOf>
  void subtract(Word* sums, std::size_t count, const WordsOf& words_of, Workspace& workspace) const {
    constexpr std::size_t digit_count = Words * G::levels;
    const auto digit = [&](std::size_t c, std::size_t i) {
      return i < digit_count ? decompose<G>(words_of(c)[i / G::levels])[i % G::levels] : 0;
    };
    const auto factors = workspace.borrow<Word>(band * count);
    const auto masks = workspace.borrow<Word>(band * dropped);
    Band chosen{};
    if constexpr (Rows::per_level == 1) {
      // All samples share each band. The last band is padded with the last row, at the factor 0.
      for (std::size_t first = 0; first < digit_count; first += band) {
        for (std::size_t r = 0; r < band; ++r) chosen[r] = std::min(first + r, digit_count - 1);
        for (std::size_t f = 0; f < band * count; ++f)
          factors[f] = static_cast<Word>(digit(f / band, first + f % band));
        subtract_band(sums, count, chosen, factors.data(), masks);
      }
    } else {
      // A digit's size picks its row, and its sign is the factor. Each sample gathers the rows of its non-zero digits
      // into bands. Past the last digit, factors of 0 fill the band that is begun.
      for (std::size_t c = 0; c < count; ++c) {
        for (std::size_t i = 0, used = 0; i < digit_count || used > 0; ++i) {
          const auto value = digit(c, i);
          if (value == 0 && i < digit_count) continue;
          if (value != 0) chosen[used] = i * Rows::per_level + static_cast<std::size_t>(value < 0 ? -value : value) - 1;
          factors[used] = static_cast<Word>((value > 0) - (value < 0));
          if (++used < band) continue;
          subtract_band(sums + c * stride, 1, chosen, factors.data(), masks);
          used = 0;
        }
      }
    }
  }

 private:
  void subtract_band(Word* sums, std::size_t count, const Band& chosen, const Word* factors,
                     std::span<Word> masks) const {
    std::array<const Word*, band> stored{};
    std::array<const Word*, band> expanded{};
    for (std::size_t r = 0; r < band; ++r) {
      stored[r] = words_.data() + chosen[r] * held;
      if constexpr (dropped > 0) {
        // Expanding is all arithmetic, so the body is fetched meanwhile.
        masks_.fill(masks.subspan(r * dropped, dropped), first_row_ + chosen[r],
                    std::as_bytes(std::span(stored[r], held)));
        expanded[r] = masks.data() + r * dropped;
      }
    }
    if constexpr (dropped > 0) subtract_words(sums, count, expanded.data(), dropped, factors);
    subtract_words(sums + dropped, count, stored.data(), held, factors);
  }

  void subtract_words(Word* out, std::size_t count, const Word* const* from, std::size_t size,
                      const Word* factors) const {
    if constexpr (sizeof(Word) > 8) {
      for (std::size_t f = 0; f < band * count; ++f) {
        add_scaled(std::span(out + f / band * stride, size), from[f % band], Arithmetic<Word>::negate(factors[f]));
      }
    } else {
      dispatch(simd_, [&](auto path) {
        subtract_rows<band, G::base_bits + 1>(path, out, stride, count, from, size, factors);
      });
    }
  }

  Simd simd_;
  std::size_t first_row_;
  MaskExpander<Rows::gadget.masks> masks_;
  Buffer<Word> words_{rows * held};
};

/// The rows for `Words` words of a `From` sample, from `first_row` of a seeded key on, in the form that G asks for.
/// `subtract(sums, count, words_of, workspace)` takes the digits of `words_of(c)`, times their rows, off each of
/// `count` samples that lie `stride` words apart.
template <class From, class To, class G, std::size_t Words>
using DigitTable =
    std::conditional_t<DigitRows<From, To, G>::tiled, TiledTable<From, To, G, Words>, RowTable<From, To, G, Words>>;

/// Sets each of `out` to minus the digits of `words_of(c)` times their rows. `words_of` may read `out`.
template <class Sample, class Table, class WordsOf>
void apply_table(std::span<Sample> out, const Table& table, const WordsOf& words_of, Workspace& workspace) {
  using Word = typename Sample::Torus;
  const auto sums = workspace.borrow<Word>(out.size() * Table::stride);
  std::fill(sums.begin(), sums.end(), Word{});
  table.subtract(sums.data(), out.size(), words_of, workspace);
  for (std::size_t c = 0; c < out.size(); ++c) {
    std::copy_n(sums.data() + c * Table::stride, Sample::word_count, out[c].words().data());
  }
}

/// How many samples share one pass over a table. More would push their sums out of the cache.
template <class To>
inline constexpr std::size_t table_run = IsRing<To> ? 16 : 32;

/// The body of a sample whose mask is about to be decomposed. Mask word i then loses a remainder r_i, so the phase
/// gains the sum of r_i s_i. The r_i and the mean of the secret's s_i are public, so the mean of that sum can come off
/// the body.
template <class G, class From>
typename From::Torus compensated_body(const Tlwe<From>& sample, Compensation compensation) {
  if (!compensates<From>(compensation)) return sample.body();
  MeanUnder<From> expected_error;
  for (const auto word : sample.mask()) expected_error.add(decomposition_remainder<G>(word));
  return Arithmetic<typename From::Torus>::subtract(sample.body(), expected_error.value());
}

/// A key switch whose rows hold their messages in the first `filled` words of the body.
template <class G, class To, class Table, class From>
void switch_by_table(std::span<SampleOf<To>> out, const Table& table, std::span<const Tlwe<From>> in,
                     std::size_t filled, Workspace& workspace, Compensation compensation) {
  using Word = typename To::Torus;
  require_matching("key_switch", out, in);
  workspace.for_each_run(out.size(), table_run<To>, [&](std::size_t first, std::size_t size, Workspace& own) {
    std::array<Word, table_run<To>> bodies{};
    for (std::size_t c = 0; c < size; ++c) bodies[c] = rescale<Word>(compensated_body<G>(in[first + c], compensation));
    apply_table(out.subspan(first, size), table, [&](std::size_t c) { return in[first + c].mask().data(); }, own);
    for (std::size_t c = 0; c < size; ++c) {
      for (Word& word : out[first + c].words().subspan(mask_size<To>, filled))
        word = Arithmetic<Word>::add(word, bodies[c]);
    }
  });
}

}  // namespace tfhepp2::detail
