#pragma once

#include <cstddef>

namespace tfhepp2::detail {

/// The doubles in a vector of the widest path.
inline constexpr std::size_t most_lanes = 8;

/// A matrix of `Rows` by `Columns` polynomials of degree `N`, to be multiplied by a row of small polynomials.
/// A `Trimmed` matrix keeps each part of a Fourier coefficient as a fixed-point number of 48 bits.
template <std::size_t N, std::size_t Rows, std::size_t Columns, bool Trimmed = false>
struct MatrixShape {
  static constexpr std::size_t degree = N;
  static constexpr std::size_t rows = Rows;
  static constexpr std::size_t columns = Columns;
  static constexpr bool trimmed = Trimmed;

  /// Doubles in the Fourier form, which is laid out in the order that a product reads it.
  static constexpr std::size_t size = Rows * Columns * N / 4 * (Trimmed ? 3 : 4);
  /// Doubles of scratch that a product or a transform needs on any path.
  static constexpr std::size_t scratch_size = ((Rows > Columns ? Rows : Columns) + 1) * (N + 512);
};

/// Polynomials to decompose, which are made as they are read: the first, less the second, less a multiple of the third.
template <class Word, std::size_t Count>
struct Factors {
  const Word* terms[Count];
  Word multiple = 0;

  [[nodiscard]] Factors operator+(std::size_t offset) const {
    Factors moved = *this;
    for (const Word*& term : moved.terms) term += offset;
    return moved;
  }
};

/// Polynomials to decompose that are X^exponent - 1 times those at `words`, for an exponent below 2N.
template <class Word>
struct Turned {
  const Word* words;
  std::size_t exponent;

  [[nodiscard]] Turned operator+(std::size_t offset) const { return {words + offset, exponent}; }
};

/// A key-switching key: rows of `Width` words, cut into tiles that a batch reads while they are in the first cache.
/// A `Trimmed` table keeps the top three quarters of each word.
template <class Word, std::size_t Rows, std::size_t Width, bool Trimmed = false>
struct TableShape {
  using Torus = Word;
  static constexpr bool trimmed = Trimmed;
  static constexpr std::size_t tile_rows = 64;
  static constexpr std::size_t tile_width = 256 / sizeof(Word);
  static constexpr std::size_t stored_width = tile_width / 4 * (Trimmed ? 3 : 4);
  static constexpr std::size_t rows = (Rows + tile_rows - 1) / tile_rows * tile_rows;
  static constexpr std::size_t width = (Width + tile_width - 1) / tile_width * tile_width;
  static constexpr std::size_t size = rows * width / tile_width * stored_width;
};

}  // namespace tfhepp2::detail
