#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/random/seed.hpp"

namespace tfhepp2::detail {

/// A tag, so that generating a key never branches on a seed: the test of constant time takes each for a secret.
struct WithOwnMasks {};

/// Stands in place of the seed of rows that were made elsewhere, and so have masks of their own.
inline constexpr Seed no_seed = [] {
  Seed seed{};
  std::copy_n("the masks follow as whole words.", seed.size(), seed.begin());
  return seed;
}();

/// `Rows` LWE or ring samples in their stored form: one public seed for all masks, and the bodies.
template <class Torus, std::size_t Rows, std::size_t MaskSize, std::size_t BodySize, Masks M = Masks::aes>
class SeededRows {
 public:
  static constexpr Masks masks = M;
  static constexpr std::size_t row_count = Rows;
  /// A compressed key never holds its masks, which may pass 4 GB.
  static constexpr std::uint64_t mask_bytes = std::uint64_t{Rows} * MaskSize * sizeof(Torus);
  static constexpr std::size_t stored_bytes = sizeof(Seed) + Rows * BodySize * sizeof(Torus);

  explicit SeededRows(const Seed& mask_seed) : mask_seed_(mask_seed), masks_(0) {}
  explicit SeededRows(WithOwnMasks /*tag*/) : mask_seed_(no_seed), masks_(Rows * MaskSize) {}

  [[nodiscard]] const Seed& mask_seed() const { return mask_seed_; }
  [[nodiscard]] std::span<Torus> bodies() { return bodies_.span(); }
  [[nodiscard]] std::span<const Torus> bodies() const { return bodies_.span(); }

  /// The masks of rows without a seed, end to end. Others have none.
  [[nodiscard]] std::span<Torus> given_masks() { return masks_.span(); }
  [[nodiscard]] std::span<const Torus> given_masks() const { return masks_.span(); }

  /// Keeps the body of a sample that was made with this row's mask.
  void set_row(std::size_t row, std::span<const Torus> sample) {
    std::copy_n(sample.data() + MaskSize, BodySize, bodies_.data() + row * BodySize);
  }

  /// Writes the mask and the body of one row. Throws `RangeError` past the last, and `SizeError` on a wrong length.
  void expand_row(std::span<Torus> sample, std::size_t row) const {
    require_index("row", row, Rows);
    require_size("expand_row", sample.size(), MaskSize + BodySize);
    if (masks_.size() > 0) {
      std::copy_n(masks_.data() + row * MaskSize, MaskSize, sample.data());
    } else {
      expand_mask<M>(sample.first(MaskSize), mask_seed_, row);
    }
    std::copy_n(bodies_.data() + row * BodySize, BodySize, sample.data() + MaskSize);
  }

 protected:
  /// Takes whole samples, end to end. Throws `SizeError` on another length.
  template <class Derived>
  static Derived adopt(std::span<const Torus> words) {
    require_size("from_words", words.size(), Rows * (MaskSize + BodySize));
    Derived rows(WithOwnMasks{});
    for (std::size_t row = 0; row < Rows; ++row) {
      const auto sample = words.subspan(row * (MaskSize + BodySize));
      std::copy_n(sample.data(), MaskSize, rows.given_masks().data() + row * MaskSize);
      rows.set_row(row, sample);
    }
    return rows;
  }

 private:
  Seed mask_seed_;
  Buffer<Torus> masks_;
  Buffer<Torus> bodies_{Rows * BodySize};
};

/// What LWE and ring structs call by different names.
template <class P>
using SampleOf = std::conditional_t<IsRing<P>, Trlwe<P>, Tlwe<P>>;
template <class P>
using SecretOf = std::conditional_t<IsRing<P>, TrlweKey<P>, TlweKey<P>>;
template <class P>
inline constexpr std::size_t mask_size = key_shape<P>().dimension;
template <class P>
inline constexpr std::size_t body_size = SampleOf<P>::word_count - mask_size<P>;

template <class P, std::size_t Rows, Masks M = Masks::aes>
using SeededSamples = SeededRows<typename P::Torus, Rows, mask_size<P>, body_size<P>, M>;

/// Encrypts every row of a seeded key, over the workspace's threads. Each thread calls `make_writer()` for a function
/// `(plain, row)`, which adds that row's plaintext to the zeroed words of a sample. Only a ring takes any in its masks.
template <class P, class Seeded, class MakeWriter>
void encrypt_rows(Seeded& rows, const SecretOf<P>& key, const Entropy& entropy, Workspace& workspace,
                  const MakeWriter& make_writer) {
  workspace.for_each_run(Seeded::row_count, 1024, [&](std::size_t first, std::size_t size, Workspace& /*own*/) {
    auto write = make_writer();
    SampleOf<P> sample;
    if constexpr (IsRing<P>) {
      RingCipher<P> cipher(key);
      for (std::size_t row = first; row < first + size; ++row) {
        cipher.template encrypt_row<Seeded::masks>(sample.words(), entropy, row,
                                                   [&](auto plain) { write(plain, row); });
        rows.set_row(row, sample.words());
      }
    } else {
      for (std::size_t row = first; row < first + size; ++row) {
        sample.body() = {};
        write(std::span<typename P::Torus>(sample.words()), row);
        encrypt_row<Seeded::masks>(sample, sample.body(), key, entropy, row);
        rows.set_row(row, sample.words());
      }
    }
  });
}

}  // namespace tfhepp2::detail
