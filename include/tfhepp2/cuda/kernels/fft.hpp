#pragma once

// The negacyclic transform. A polynomial of degree N = 2M is folded into M complex numbers, a_j + i a_(j+M), which
// count modulo X^M - i. Each stage splits a factor X^2m - w^2 into X^m - w and X^m + w, so there is no twist of its
// own. Point p ends as the value at exp(2 pi i (4 rev(p) + 1) / 2N), where rev reverses the bits.
//
// One table serves all stages and all monomials: the M roots of the first quadrant, in bit-reversed order. The factors
// 2b and 2b + 1 of stage l have the roots w = table[2^l + b] and i w.
//
// A pass does several stages on numbers that one thread holds. However they are grouped, the bits are the same.

#include "tfhepp2/cuda/kernels/shape.hpp"

TFHEPP2_DEVICE_CODE(fft_text)

struct alignas(16) Complex {
  double re;
  double im;
};

/// The table of roots. Its start is all that the first pass reads, and comes with a kernel's arguments, where
/// reading is free.
struct Roots {
  Complex first[16];
  const Complex* all;
};

/// sum + a b.
TFHEPP2_DEVICE_INLINE Complex add_product(Complex sum, Complex a, Complex b) {
  return {fused(a.re, b.re, fused(-a.im, b.im, sum.re)), fused(a.re, b.im, fused(a.im, b.re, sum.im))};
}

/// x i^quarters, with no arithmetic on doubles.
TFHEPP2_DEVICE_INLINE Complex turned(Complex x, U32 quarters) {
  const bool swaps = quarters % 2 == 1;
  return {from_bits(to_bits(swaps ? x.im : x.re) ^ U64{(quarters + 1) << 30U & 1U << 31U} << 32U),
          from_bits(to_bits(swaps ? x.re : x.im) ^ U64{quarters << 30U & 1U << 31U} << 32U)};
}

/// A number of turns, below 2^51 in size, as a point of the torus. Adding 1.5 2^k rounds to a multiple of 2^(k -
/// 52).
template <class Word>
TFHEPP2_DEVICE_INLINE Word to_word(double turns) {
  const double whole = turns + 0x1.8p52;
  if constexpr (sizeof(Word) == 4) return static_cast<Word>(to_bits(turns + (0x1.8p52 + 0x1.8p20 - whole)));
  return static_cast<Word>(static_cast<U64>(static_cast<I64>((turns + (0x1.8p52 - whole)) * 0x1p63)) << 1U);
}

struct Nothing {
  void operator()(U32 /*thread*/, U32 /*number*/) const {}
};

/// Of 2^Bits points, in passes of at most `PassBits` stages, and then a tail of 0 to 2 stages on neighbouring
/// points. The inverse leaves a factor of 2^Bits.
template <U32 Bits, U32 PassBits, U32 TailBits, bool IsCareful = false>
struct Fft {
  static constexpr U32 points = 1U << Bits;
  static constexpr U32 passes = (Bits - TailBits + PassBits - 1) / PassBits;
  static_assert(PassBits <= 4 && TailBits <= 2);

  /// The stages before a pass. The tail is pass number `passes`.
  static constexpr U32 stage(U32 pass) { return pass > passes ? Bits : pass * (Bits - TailBits) / passes; }

  /// Where a point lies in shared memory. Eight neighbouring threads are served at once if their places differ in
  /// the three low bits. Only in the tail and in the pass before it would they not, so the bits that vary there are
  /// mixed in.
  static constexpr U32 place(U32 point) {
    return point ^ (point >> 3U & ((1U << TailBits) - 1)) ^ (point >> (Bits - stage(passes - 1)) << TailBits & 7U);
  }

  /// The value of X^exponent at a point.
  static TFHEPP2_DEVICE_INLINE Complex monomial(const Complex* roots, U32 exponent, U32 point) {
    const U32 power = exponent * (4 * (reversed(point) >> (32 - Bits)) + 1);
    return turned(roots[reversed(power) >> (32 - Bits)], power >> Bits);
  }

  /// What one thread holds of a polynomial in a pass.
  template <U32 Pass>
  struct Item {
    static constexpr U32 stages = stage(Pass + 1) - stage(Pass);
    static constexpr U32 size = 1U << stages;
    static constexpr U32 count = points / size;  ///< in a polynomial
    static constexpr U32 stride = points >> stage(Pass + 1);

    Complex at[size];

    static constexpr U32 factor(U32 item) { return Pass == 0 ? 0 : item / stride; }
    static constexpr U32 point(U32 item, U32 i) { return (factor(item) * size + i) * stride + item % stride; }

    /// `place` is linear over the bits, so all but the three low ones of an element's offset are a constant to add.
    static constexpr U32 place_of(U32 item, U32 i) {
      return (place(point(item, 0)) ^ (place(i * stride) & 7U)) + (place(i * stride) & ~7U);
    }

    TFHEPP2_DEVICE_INLINE void load(const Complex* polynomial, U32 item) {
      TFHEPP2_DEVICE_UNROLL
      for (U32 i = 0; i < size; ++i) at[i] = polynomial[place_of(item, i)];
    }

    TFHEPP2_DEVICE_INLINE void store(Complex* polynomial, U32 item) const {
      TFHEPP2_DEVICE_UNROLL
      for (U32 i = 0; i < size; ++i) polynomial[place_of(item, i)] = at[i];
    }

    /// The root of the pair whose lower element is i, in stage s of the pass.
    static TFHEPP2_DEVICE_INLINE Complex root(const Complex* roots, U32 item, U32 s, U32 i) {
      const U32 own = i >> (stages - s);
      const Complex even =
          roots[(1U << (stage(Pass) + s)) + (s == 0 ? factor(item) / 2 : (factor(item) << (s - 1)) + own / 2)];
      if (s == 0 && Pass > 0) return turned(even, factor(item) % 2);
      return own % 2 == 0 ? even : Complex{-even.im, even.re};
    }

    /// (a, b) becomes (a + w b, a - w b). The second is 2a less the first, which saves a quarter of the
    /// arithmetic. A transform that `IsCareful` does without, and errs less.
    TFHEPP2_DEVICE_INLINE void forward(const Complex* roots, U32 item) {
      TFHEPP2_DEVICE_UNROLL
      for (U32 s = 0; s + 1 <= stages; ++s) {
        const U32 half = size >> (s + 1);
        TFHEPP2_DEVICE_UNROLL
        for (U32 i = 0; i < size; ++i) {
          if ((i & half) != 0) continue;
          const Complex a = at[i];
          const Complex w = root(roots, item, s, i);
          at[i] = add_product(a, w, at[i | half]);
          at[i | half] = IsCareful ? add_product(a, {-w.re, -w.im}, at[i | half])
                                   : Complex{fused(2, a.re, -at[i].re), fused(2, a.im, -at[i].im)};
        }
      }
    }

    /// (a, b) becomes (a + b, (a - b) / w).
    TFHEPP2_DEVICE_INLINE void inverse(const Complex* roots, U32 item) {
      TFHEPP2_DEVICE_UNROLL
      for (U32 left = stages; left > 0; --left) {
        const U32 half = size >> left;
        TFHEPP2_DEVICE_UNROLL
        for (U32 i = 0; i < size; ++i) {
          if ((i & half) != 0) continue;
          const Complex w = root(roots, item, left - 1, i);
          const Complex b = at[i | half];
          const Complex step{at[i].re - b.re, at[i].im - b.im};
          at[i] = {at[i].re + b.re, at[i].im + b.im};
          at[i | half] = {fused(step.re, w.re, step.im * w.im), fused(step.im, w.re, -(step.re * w.im))};
        }
      }
    }
  };

  using First = Item<0>;
  using Tail = Item<passes>;

  /// The phases of the passes between the first and the tail, on `Count` polynomials that lie `Apart` from each other.
  /// Each ends with `after(thread, number)`, for numbers from 1.
  template <bool IsForward, U32 Count, U32 Apart, U32 Threads, U32 Number = 1, class Block, class After = Nothing>
  static TFHEPP2_DEVICE_INLINE void middle(Block& block, Complex (*polynomials)[points], const Complex* roots,
                                           const After& after = {}) {
    if constexpr (Number < passes) {
      using Own = Item<IsForward ? Number : passes - Number>;
      block.phase([&](U32 thread) {
        for_own<Count * Own::count, Threads>(thread, [&](U32 work) {
          const U32 item = work % Own::count;
          Own x;
          x.load(polynomials[work / Own::count * Apart], item);
          IsForward ? x.forward(roots, item) : x.inverse(roots, item);
          x.store(polynomials[work / Own::count * Apart], item);
        });
        after(thread, Number);
      });
      middle<IsForward, Count, Apart, Threads, Number + 1>(block, polynomials, roots, after);
    }
  }
};

struct TransformArguments {
  Roots roots;
  const U64* words;  ///< of the polynomials, end to end
  Complex* key;
  U32 first;  ///< the number of the first polynomial in the key
};

constexpr Needs transform_needs(U32 point_bits) { return {128, 16U << point_bits}; }

/// Transforms the polynomials of a key, one in each block, and divides them by the factor of the inverse. A step
/// has `Step` of them. They are laid out as threads read them: by step, element of the tail, polynomial and item.
template <U32 Bits, U32 TailBits, U32 Step>
struct TransformKey {
  using F = Fft<Bits, 3, TailBits, true>;
  using Arguments = TransformArguments;
  static constexpr Needs needs = transform_needs(Bits);

  struct Shared {
    Complex polynomial[1][F::points];
  };

  template <class Block>
  static TFHEPP2_DEVICE_INLINE void run(Block& block, Shared& shared, const Arguments& arguments) {
    const U64* words = arguments.words + U64{block.index()} * 2 * F::points;
    const auto number = [&](U32 i) { return static_cast<double>(static_cast<I64>(words[i])); };
    block.phase([&](U32 thread) {
      for_own<F::First::count, needs.threads>(thread, [&](U32 item) {
        typename F::First x;
        TFHEPP2_DEVICE_UNROLL
        for (U32 i = 0; i < F::First::size; ++i)
          x.at[i] = {number(F::First::point(item, i)), number(F::First::point(item, i) + F::points)};
        x.forward(arguments.roots.first, item);
        x.store(shared.polynomial[0], item);
      });
    });
    F::template middle<true, 1, 1, needs.threads>(block, shared.polynomial, arguments.roots.all);
    const U64 own = arguments.first + block.index();
    block.phase([&](U32 thread) {
      for_own<F::Tail::count, needs.threads>(thread, [&](U32 item) {
        constexpr double scale = 0x1p-64 / F::points;
        typename F::Tail x;
        x.load(shared.polynomial[0], item);
        x.forward(arguments.roots.all, item);
        TFHEPP2_DEVICE_UNROLL
        for (U32 i = 0; i < F::Tail::size; ++i) {
          const U64 line = (own / Step * F::Tail::size + i) * Step + own % Step;
          arguments.key[line * F::Tail::count + item] = {x.at[i].re * scale, x.at[i].im * scale};
        }
      });
    });
  }
};

)  // TFHEPP2_DEVICE_CODE
