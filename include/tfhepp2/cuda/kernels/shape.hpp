#pragma once

// What specialises the kernels, and the words that they share.

#include "tfhepp2/cuda/kernels/intrinsics.hpp"

TFHEPP2_DEVICE_CODE(shape_text)

/// A parameter set. Samples rest on the 64-bit torus, and are switched to one of 32 bits.
struct Shape {
  U32 point_bits;  ///< log2 of the points of a transform, which are half the ring's degree
  U32 rank;
  U32 dimension;  ///< of the LWE secret
  U32 base_bits;
  U32 levels;
  U32 has_symmetric_ties;
  U32 word_bits;  ///< of an accumulator
  U32 step_bits;  ///< of the secret that a step goes through
  U32 is_blockwise;
  U32 parts;  ///< the accumulators of an extended rotation
  U32 theta;
  U32 marks;
  U32 switch_base_bits;
  U32 switch_levels;
  U32 switch_point_bits;  ///< of the ring that the key switch goes through, or 0 if it is by a table
  // One in so many coefficients of each secret is 1, or 0 if its mean is not compensated.
  U32 ring_rarity;
  U32 lwe_rarity;
  U32 tail_bits;  ///< the stages of a transform that are done together with the product. The key is laid out for
                  ///< them

  [[nodiscard]] constexpr U32 points() const { return 1U << point_bits; }
  [[nodiscard]] constexpr U32 degree() const { return 2 * points(); }
  [[nodiscard]] constexpr U32 columns() const { return rank + 1; }
  [[nodiscard]] constexpr U32 rows() const { return columns() * levels; }
  [[nodiscard]] constexpr U32 steps() const { return (dimension + step_bits - 1) / step_bits; }
  /// The TRGSW samples of a step.
  [[nodiscard]] constexpr U32 terms() const { return is_blockwise == 1 ? step_bits : (1U << step_bits) - 1; }
  [[nodiscard]] constexpr U32 step_polynomials() const { return terms() * rows() * columns(); }
  /// Whether a step is a CMUX. Any other multiplies by its monomials after the transform.
  [[nodiscard]] constexpr bool is_cmux() const { return is_blockwise == 0 && step_bits == 1; }
  /// The words in the mask of a sample at rest.
  [[nodiscard]] constexpr U32 mask() const { return rank * degree(); }
  /// The words from one switched sample to the next, which are whole groups of four.
  [[nodiscard]] constexpr U32 switched() const { return dimension / 4 * 4 + 4; }
};

/// What a block of a kernel takes.
struct Needs {
  U32 threads;
  U32 shared_bytes;
};

/// An address on the device. If its lowest bit is set, it counts from the start of what was sent with a batch.
struct Address {
  U64 bits;

  template <class T>
  [[nodiscard]] const T* resolve(U64 sent) const {
    return reinterpret_cast<const T*>(bits % 2 == 1 ? sent + bits - 1 : bits);  // NOLINT(*-int-to-ptr)
  }
};

/// Calls `body(item)` for the items below `Count` that fall to one of so many threads.
template <U32 Count, U32 Threads, class Body>
TFHEPP2_DEVICE_INLINE void for_own(U32 thread, const Body& body) {
  TFHEPP2_DEVICE_LOOP
  for (U32 first = 0; first < Count; first += Threads) {
    if (Count % Threads == 0 || first + thread < Count) body(first + thread);
  }
}

/// Digit `level`, from the top, of a word that is rounded to `Levels` digits in [-B/2, B/2]. If it is `Symmetric`,
/// the digits of -x are those of x negated, so that neither they nor the rounding have a bias.
template <U32 BaseBits, U32 Levels, bool Symmetric, class Word>
TFHEPP2_DEVICE_INLINE int digit(Word word, U32 level) {
  constexpr U32 bits = 8 * sizeof(Word);
  constexpr U32 half_base = 1U << (BaseBits - 1);
  // Half of the last weight rounds, and half the base at each level centres its digit.
  Word offset = (Word{1} << (bits - BaseBits * Levels)) / 2;
  TFHEPP2_DEVICE_UNROLL
  for (U32 i = 0; i < Levels; ++i) offset += Word{1} << (bits - 1 - BaseBits * i);
  const bool flips = Symmetric && word >> (bits - 1) == 1;
  const Word shifted = (flips ? 0 - word : word) + offset;
  const U32 raised = static_cast<U32>(shifted >> (bits - BaseBits * (level + 1))) & (2 * half_base - 1);
  return static_cast<int>(flips ? half_base - raised : raised - half_base);
}

/// The nearest word of a torus that is no wider.
template <class Word>
TFHEPP2_DEVICE_INLINE Word narrowed(U64 word) {
  constexpr U32 dropped = 64 - 8 * sizeof(Word);
  return static_cast<Word>((word + (U64{1} << dropped) / 2) >> dropped);
}

template <bool Condition, class IfTrue, class IfFalse>
struct Either {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Either<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};

)  // TFHEPP2_DEVICE_CODE
