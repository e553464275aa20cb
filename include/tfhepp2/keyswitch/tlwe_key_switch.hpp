#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/seeded_rows.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/poly/decomposition.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2 {

/// The stored form of a key that switches samples from `From` to `To`, whose word may be narrower.
/// Row `i * G::levels + j` encrypts s_i B^-(j+1) under the output key, s being the input key.
template <class From, class To, class G>
class SeededKeySwitchKey
    : public detail::SeededRows<typename To::Torus,
                                From::dimension * detail::SwitchGadgetTraits<G, From, To>::value.levels, To::dimension,
                                1> {
 public:
  using SeededKeySwitchKey::SeededRows::SeededRows;

  static SeededKeySwitchKey generate(const TlweKey<From>& from, const TlweKey<To>& to, Random& random,
                                     Workspace& workspace) {
    using Torus = typename To::Torus;
    using A = detail::Arithmetic<Torus>;
    const auto entropy = detail::Entropy::draw(random);
    SeededKeySwitchKey key(entropy.mask);
    workspace.for_each_run(key.row_count, 1024, [&](std::size_t first, std::size_t size, Workspace& /*own*/) {
      Tlwe<To> sample;
      for (std::size_t row = first; row < first + size; ++row) {
        const Torus coefficient = A::from_integer(from.coefficients()[row / G::levels]);
        detail::encrypt_row(sample, A::multiply(coefficient, gadget_weight<G, Torus>(row % G::levels)), to, entropy,
                            row);
        key.set_row(row, sample.words());
      }
    });
    return key;
  }
};

namespace detail {

template <class From, class To, class G>
struct Serializer<SeededKeySwitchKey<From, To, G>>
    : SeededSerializer<SeededKeySwitchKey<From, To, G>, ObjectType::key_switch_key, From, To, G> {};

/// The rows of a key-switching key, laid out for the kernels. The 128-bit torus has no vectors, and gets plain loops.
template <class Word, std::size_t Rows, std::size_t Width, bool Packed>
class WordTable {
 public:
  using Shape = TableShape<Word, Rows, Width, Packed>;

  explicit WordTable(Simd simd) : simd_(require_supported(simd)) {}
  [[nodiscard]] Simd simd() const { return simd_; }

  void set(std::size_t row, const Word* words) {
    if constexpr (sizeof(Word) > 8) {
      std::copy_n(words, Shape::width, words_.data() + row * Shape::width);
    } else {
      dispatch(simd_, [&](auto path) { set_row<Shape>(path, words_.data(), row, words); });
    }
  }

  /// Subtracts the `Shape::tile_rows` rows from `first_row` on, weighted by their digits, from `count` outputs.
  void subtract(Word* out, const Word* digits, std::size_t count, std::size_t first_row) const {
    const Word* band = words_.data() + first_row * (Shape::size / Shape::rows);
    if constexpr (sizeof(Word) > 8) {
      for (std::size_t i = 0; i < count * Shape::tile_rows; ++i) {
        add_scaled(std::span(out + i / Shape::tile_rows * Shape::width, Width),
                   band + i % Shape::tile_rows * Shape::width, Arithmetic<Word>::negate(digits[i]));
      }
    } else {
      dispatch(simd_, [&](auto path) { subtract_band<Shape>(path, out, digits, count, band); });
    }
  }

 private:
  Simd simd_;
  Buffer<Word> words_{Shape::size};
};

}  // namespace detail

/// A key-switching key, expanded for one SIMD path. Immutable, so threads may share it.
template <class From, class To, class G>
class KeySwitchKey {
  using Word = typename To::Torus;
  static constexpr bool packed = detail::SwitchGadgetTraits<G, From, To>::value.key_words == KeyWords::packed;
  static constexpr std::size_t rows = From::dimension * G::levels;
  using Table = detail::WordTable<Word, rows, To::dimension + 1, packed>;
  using Shape = typename Table::Shape;

 public:
  static constexpr std::size_t memory_bytes = Shape::size * sizeof(Word);

  KeySwitchKey(const SeededKeySwitchKey<From, To, G>& seeded, Workspace& workspace, Simd simd = default_simd())
      : table_(simd) {
    workspace.for_each_run(rows, 1024, [&](std::size_t first, std::size_t size, Workspace& own) {
      const auto words = own.borrow<Word>(Shape::width);
      std::fill(words.begin(), words.end(), Word{});
      for (std::size_t row = first; row < first + size; ++row) {
        seeded.expand_row(words.first(To::dimension + 1), row);
        if constexpr (packed && detail::compensates<To>(Compensation::mean)) compensate_packing(words.data());
        table_.set(row, words.data());
      }
    });
  }

  [[nodiscard]] Simd simd() const { return table_.simd(); }

  /// Moves each `in[i]` to the output key, over the workspace's threads, with one pass over the key per 32 samples.
  /// Adds `noise::key_switch<From, To, G, compensation>` variance. `out` may be `in` where the types allow it.
  /// Throws `SizeError` if the spans differ in length or overlap at an offset.
  friend void key_switch(std::span<Tlwe<To>> out, const KeySwitchKey& key, std::span<const Tlwe<From>> in,
                         Workspace& workspace, Compensation compensation = Compensation::mean) {
    detail::require_matching("key_switch", out, in);
    workspace.for_each_run(out.size(), 32, [&](std::size_t first, std::size_t size, Workspace& own) {
      key.switch_run(out.subspan(first, size), in.subspan(first, size), own, detail::compensates<From>(compensation));
    });
  }

  friend void key_switch(Tlwe<To>& out, const KeySwitchKey& key, const Tlwe<From>& in, Workspace& workspace,
                         Compensation compensation = Compensation::mean) {
    key_switch(std::span(&out, 1), key, std::span(&in, 1), workspace, compensation);
  }

 private:
  /// Packing rounds each mask word, so the mean of that error comes off the body first.
  static void compensate_packing(Word* words) {
    constexpr Word step = Word{1} << (detail::bits_of<Word> / 4);
    detail::HalfSum<Word> mean;
    for (std::size_t i = 0; i < To::dimension; ++i)
      mean.add(static_cast<Word>(((words[i] + step / 2) & (step - 1)) - step / 2));
    words[To::dimension] = detail::Arithmetic<Word>::subtract(words[To::dimension], mean.value());
  }

  void switch_run(std::span<Tlwe<To>> out, std::span<const Tlwe<From>> in, Workspace& workspace,
                  bool compensate) const {
    using Wide = typename From::Torus;
    const std::size_t count = out.size();
    const auto sums = workspace.borrow<Word>(count * Shape::width);
    const auto digits = workspace.borrow<Word>(count * Shape::tile_rows);
    std::fill(sums.begin(), sums.end(), Word{});
    for (std::size_t first = 0; first < rows; first += Shape::tile_rows) {
      const std::size_t last = std::min(first + Shape::tile_rows, rows);
      for (std::size_t c = 0; c < count; ++c) {
        const Wide* mask = in[c].mask().data();
        Word* band = digits.data() + c * Shape::tile_rows;
        // The rows past the last are zero, so whatever digits they are left with does no harm.
        for (std::size_t i = first / G::levels; i * G::levels < last; ++i) {
          const auto word_digits = decompose<G>(mask[i]);
          TFHEPP2_UNROLL
          for (std::size_t level = 0; level < G::levels; ++level) {
            const std::size_t slot = i * G::levels + level - first;  // wraps for the rows of the band before
            if (slot < Shape::tile_rows) band[slot] = static_cast<Word>(word_digits[level]);
          }
        }
      }
      table_.subtract(sums.data(), digits.data(), count, first);
    }
    for (std::size_t c = 0; c < count; ++c) {
      detail::HalfSum<Wide> mean;
      if (compensate) {
        for (const Wide word : in[c].mask()) mean.add(detail::decomposition_remainder<G>(word));
      }
      const Word body = detail::rescale<Word>(detail::Arithmetic<Wide>::subtract(in[c].body(), mean.value()));
      std::copy_n(sums.data() + c * Shape::width, To::dimension + 1, out[c].words().data());
      out[c].add_to_phase(body);
    }
  }

  Table table_;
};

}  // namespace tfhepp2
