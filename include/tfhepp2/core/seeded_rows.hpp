#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/random/seed.hpp"

namespace tfhepp2::detail {

/// `Rows` LWE or ring samples in their stored form: one public seed for all masks, and the bodies.
template <class Torus, std::size_t Rows, std::size_t MaskSize, std::size_t BodySize>
class SeededRows {
 public:
  static constexpr std::size_t row_count = Rows;
  static constexpr std::size_t stored_bytes = sizeof(Seed) + Rows * BodySize * sizeof(Torus);

  explicit SeededRows(const Seed& mask_seed) : mask_seed_(mask_seed) {}

  [[nodiscard]] const Seed& mask_seed() const { return mask_seed_; }
  [[nodiscard]] std::span<Torus> bodies() { return bodies_.span(); }
  [[nodiscard]] std::span<const Torus> bodies() const { return bodies_.span(); }

  /// Keeps the body of a sample that was made with this row's mask.
  void set_row(std::size_t row, std::span<const Torus> sample) {
    std::copy_n(sample.data() + MaskSize, BodySize, bodies_.data() + row * BodySize);
  }

  /// Writes the mask and the body of one row. Throws `RangeError` past the last, and `SizeError` on a wrong length.
  void expand_row(std::span<Torus> sample, std::size_t row) const {
    require_index("row", row, Rows);
    require_size("expand_row", sample.size(), MaskSize + BodySize);
    expand_mask(sample.first(MaskSize), mask_seed_, row);
    std::copy_n(bodies_.data() + row * BodySize, BodySize, sample.data() + MaskSize);
  }

 private:
  Seed mask_seed_;
  Buffer<Torus> bodies_{Rows * BodySize};
};

}  // namespace tfhepp2::detail
