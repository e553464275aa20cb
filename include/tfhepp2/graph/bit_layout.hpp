#pragma once

// Where the bits of an upload or a reply stand in ring samples.
//
// The lower half of a polynomial is a *page* of N/2 slots, and the upper half is room for products. A *piece* of a
// value takes W slots, a power of two, from an address that W divides. Its bits stand N/2W coefficients apart, from the
// address with its bits reversed on. So each piece has a residue class to itself, which automorphisms can isolate.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/base/math.hpp"

namespace tfhepp2::detail {

/// The first coefficient of the piece at an address, whatever its page.
constexpr std::size_t first_coefficient(std::size_t degree, std::size_t address) {
  std::size_t reversed = 0;
  for (std::size_t weight = degree / 4; weight > 0; weight /= 2, address /= 2) reversed += address % 2 * weight;
  return reversed;
}

/// An integer of up to this many bits is one piece. Longer ones, and texts, are cut into bytes.
inline constexpr unsigned widest_piece = 128;

/// The place of a leaf.
struct BitField {
  std::size_t address = 0;
  unsigned bits = 0;
  unsigned piece = 0;  ///< the bits of each piece, but for the last

  [[nodiscard]] constexpr std::size_t width() const { return std::bit_ceil(piece); }
  [[nodiscard]] constexpr std::size_t pieces() const { return divide_up(bits, piece); }
  [[nodiscard]] constexpr std::size_t slots() const { return pieces() * width(); }
  /// One piece as a field of its own.
  [[nodiscard]] constexpr BitField operator[](std::size_t i) const {
    return {address + i * width(), std::min(piece, bits - static_cast<unsigned>(i) * piece), piece};
  }

  // These are for one piece.
  [[nodiscard]] constexpr std::size_t page(std::size_t degree) const { return address / (degree / 2); }
  [[nodiscard]] constexpr std::size_t stride(std::size_t degree) const { return degree / 2 / width(); }
  [[nodiscard]] constexpr std::size_t coefficient(std::size_t degree, std::size_t bit) const {
    return first_coefficient(degree, address) + bit * stride(degree);
  }
};

constexpr BitField field_of_integer(unsigned bits) { return {0, bits, bits > widest_piece ? 8 : bits}; }

/// The fields of rows that have the same leaves. They lie column by column, the widest first, which leaves no gaps.
class BitLayout {
 public:
  /// The addresses of the columns do not matter.
  BitLayout(LeanVector<BitField> columns, std::size_t rows) : columns_(std::move(columns)), rows_(rows) {
    for (std::size_t width = widest_piece; width > 0; width /= 2) {
      for (BitField& column : columns_) {
        if (column.width() == width) column.address = std::exchange(slots_, slots_ + rows * column.slots());
      }
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_.size(); }
  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] std::size_t pages(std::size_t degree) const { return divide_up(slots_, degree / 2); }
  [[nodiscard]] std::size_t slots_in(std::size_t degree, std::size_t page) const {
    return std::min(slots_ - page * (degree / 2), degree / 2);
  }

  /// The leaves are numbered row by row.
  [[nodiscard]] BitField operator[](std::size_t leaf) const {
    BitField field = columns_[leaf % columns()];
    field.address += leaf / columns() * field.slots();
    return field;
  }

  /// All pieces, by rising address.
  [[nodiscard]] LeanVector<BitField> pieces() const {
    LeanVector<BitField> all;
    for (std::size_t leaf = 0; leaf < rows_ * columns(); ++leaf) {
      for (std::size_t i = 0; i < (*this)[leaf].pieces(); ++i) all.push_back((*this)[leaf][i]);
    }
    std::ranges::sort(all, {}, &BitField::address);
    return all;
  }

 private:
  LeanVector<BitField> columns_;
  std::size_t rows_;
  std::size_t slots_ = 0;
};

}  // namespace tfhepp2::detail
