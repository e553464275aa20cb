#pragma once

// From linear combinations of samples at rest to samples under the LWE key, as keyswitch/ does it on the host.
// `Combine` comes first, and then one of the two switches.

#include "tfhepp2/cuda/kernels/fft.hpp"

TFHEPP2_DEVICE_CODE(key_switch_text)

struct Addend {
  Address sample;
  I64 weight;
};

/// The sum of some addends, and of an offset to its phase.
struct Combination {
  U32 first;
  U32 end;
  U64 offset;
};

struct SwitchArguments {
  Roots roots;
  const void* key;
  U64 sent;  ///< see `Address`
  const Addend* addends;
  const Combination* combinations;
  U32* masks;     ///< of the combinations, rounded for the gadget
  U32* switched;  ///< the results
  U32 count;
};

inline constexpr Needs combine_needs{512, 4};

/// A block sums one combination. It writes its rounded mask, and starts its result with the body alone.
template <Shape S>
struct Combine {
  using Arguments = SwitchArguments;
  static constexpr Needs needs = combine_needs;

  struct Shared {
    U32 body;
  };

  template <class Block>
  static TFHEPP2_DEVICE_INLINE void run(Block& block, Shared& shared, const Arguments& arguments) {
    constexpr U32 bits = S.switch_base_bits * S.switch_levels;
    const Combination own = arguments.combinations[block.index()];
    const auto word = [&](U32 i) {
      U64 sum = 0;
      for (U32 a = own.first; a < own.end; ++a) {
        const Addend addend = arguments.addends[a];
        sum += static_cast<U64>(addend.weight) * addend.sample.resolve<U64>(arguments.sent)[i];
      }
      return sum;
    };
    block.phase([&](U32 thread) {
      if (thread == 0) shared.body = narrowed<U32>(word(S.mask()) + own.offset);
    });
    block.phase([&](U32 thread) {
      U64 mean = 0;  // of the product of the secret with what the rounding drops
      for_own<S.mask(), needs.threads>(thread, [&](U32 i) {
        const U64 whole = word(i);
        const U32 rounded = static_cast<U32>(digit<bits, 1, true>(whole, 0)) << (32 - bits);
        arguments.masks[U64{block.index()} * S.mask() + i] = rounded;
        if constexpr (S.ring_rarity > 0)
          mean += static_cast<U64>(static_cast<I64>(whole - (U64{rounded} << 32U)) / S.ring_rarity);
      });
      if constexpr (S.ring_rarity > 0) add_atomically(shared.body, 0 - narrowed<U32>(mean));
    });
    block.phase([&](U32 thread) {
      for_own<S.switched(), needs.threads>(thread, [&](U32 i) {
        arguments.switched[U64{block.index()} * S.switched() + i] = i == S.dimension ? shared.body : 0;
      });
    });
  }
};

/// A block of a switch by a table has so many words of the masks of so many samples. Even one sample then spreads
/// the key over all processors, and a batch reads it once for a tile.
inline constexpr U32 table_band = 16;
inline constexpr U32 table_tile = 16;

constexpr Needs table_switch_needs(const Shape& shape) {
  return {shape.switched() / 4, 4 * table_band * shape.switch_levels * table_tile};
}

/// The key has a row of `switched()` words for each level of each word. A thread takes four columns,
/// a quarter of the row apart, which the key has side by side. Sums of words are the same in any order.
template <Shape S>
struct TableSwitch {
  using Arguments = SwitchArguments;
  static constexpr Needs needs = table_switch_needs(S);
  static constexpr U32 rows = table_band * S.switch_levels;

  struct alignas(16) Four {
    U32 at[4];
  };
  struct alignas(16) Shared {
    U32 digits[rows][table_tile];
  };

  template <class Block>
  static TFHEPP2_DEVICE_INLINE void run(Block& block, Shared& shared, const Arguments& arguments) {
    const U32 tiles = (arguments.count + table_tile - 1) / table_tile;
    const U32 band = block.index() / tiles;
    const U64 first = block.index() % tiles * table_tile;
    block.phase([&](U32 thread) {
      for_own<table_band * table_tile, needs.threads>(thread, [&](U32 work) {
        const U32 word = work % table_band;
        const U32 c = work / table_band;
        const U32 own =
            first + c < arguments.count ? arguments.masks[(first + c) * S.mask() + band * table_band + word] : 0;
        for (U32 level = 0; level < S.switch_levels; ++level) {
          shared.digits[word * S.switch_levels + level][c] =
              static_cast<U32>(-digit<S.switch_base_bits, S.switch_levels, true>(own, level));
        }
      });
    });
    block.phase([&](U32 thread) {
      const Four* key = static_cast<const Four*>(arguments.key) + U64{band} * rows * needs.threads + thread;
      Four sums[table_tile] = {};
      TFHEPP2_DEVICE_LOOP
      for (U32 start = 0; start < rows; start += 4) {
        TFHEPP2_DEVICE_UNROLL
        for (U32 row = 0; row < 4; ++row) {
          const Four own = read_only(key + (start + row) * needs.threads);
          TFHEPP2_DEVICE_UNROLL
          for (U32 i = 0; i < 4 * table_tile; ++i)
            sums[i / 4].at[i % 4] += shared.digits[start + row][i / 4] * own.at[i % 4];
        }
      }
      TFHEPP2_DEVICE_UNROLL
      for (U32 i = 0; i < 4 * table_tile; ++i) {
        if (first + i / 4 < arguments.count)
          add_atomically(arguments.switched[(first + i / 4) * S.switched() + i % 4 * needs.threads + thread],
                         sums[i / 4].at[i % 4]);
      }
    });
  }
};

/// The rows of a switch through a ring that are transformed at once.
inline constexpr U32 ring_band = 8;

constexpr Needs ring_switch_needs(const Shape& shape) {
  return {512, (ring_band + 2) * 16U << shape.switch_point_bits};
}

/// A block switches one sample; see keyswitch/through_ring.hpp. The key has two polynomials for each row.
template <Shape S>
struct RingSwitch {
  using F = Fft<S.switch_point_bits, 3, 0>;
  using First = typename F::First;
  using Arguments = SwitchArguments;
  static constexpr Needs needs = ring_switch_needs(S);
  static constexpr U32 degree = 2 * F::points;
  static constexpr U32 rows = (S.mask() + degree - 1) / degree * S.switch_levels;

  struct Shared {
    Complex digits[ring_band][F::points];
    Complex sums[2][F::points];
  };

  /// Coefficient i of a row's digits, which are the non-adjacent form of a word of the mask.
  static TFHEPP2_DEVICE_INLINE double coefficient(const U32* mask, U32 row, U32 i) {
    const U32 word = row / S.switch_levels * degree + i;
    const U32 level = row % S.switch_levels;
    const U32 x = word < S.mask() ? static_cast<U32>(static_cast<int>(mask[word]) >> (32 - S.switch_levels)) : 0;
    const U32 bit = S.switch_levels - level;
    const int own = static_cast<int>(3 * x >> bit & 1U) - static_cast<int>(x >> bit & 1U);
    return level == 0 && x % 2 == 1 ? -own : own;
  }

  template <class Block>
  static TFHEPP2_DEVICE_INLINE void add_band(Block& block, Shared& shared, const Arguments& arguments, U32 first) {
    const U32* mask = arguments.masks + U64{block.index()} * S.mask();
    block.phase([&](U32 thread) {
      for_own<ring_band * First::count, needs.threads>(thread, [&](U32 work) {
        const U32 item = work % First::count;
        const U32 row = first + work / First::count;
        First x;
        TFHEPP2_DEVICE_UNROLL
        for (U32 i = 0; i < First::size; ++i)
          x.at[i] = {coefficient(mask, row, First::point(item, i)),
                     coefficient(mask, row, First::point(item, i) + F::points)};
        x.forward(arguments.roots.first, item);
        x.store(shared.digits[row - first], item);
      });
    });
    F::template middle<true, ring_band, 1, needs.threads>(block, shared.digits, arguments.roots.all);
    block.phase([&](U32 thread) {
      for_own<2 * F::points, needs.threads>(thread, [&](U32 work) {
        const U32 place = F::place(work % F::points);
        const Complex* key = static_cast<const Complex*>(arguments.key) + first * 2 * F::points + work;
        Complex sum = first == 0 ? Complex{} : shared.sums[work / F::points][place];
        TFHEPP2_DEVICE_UNROLL
        for (U32 row = 0; row < ring_band; ++row) {
          if (rows % ring_band == 0 || first + row < rows)
            sum = add_product(sum, shared.digits[row][place], read_only(key + row * 2 * F::points));
        }
        shared.sums[work / F::points][place] = sum;
      });
    });
  }

  template <class Block>
  static TFHEPP2_DEVICE_INLINE void run(Block& block, Shared& shared, const Arguments& arguments) {
    TFHEPP2_DEVICE_LOOP
    for (U32 first = 0; first < rows; first += ring_band) add_band(block, shared, arguments, first);
    F::template middle<false, 2, 1, needs.threads>(block, shared.sums, arguments.roots.all);
    // The extraction of the constant term, as far as the LWE key goes.
    U32* out = arguments.switched + U64{block.index()} * S.switched();
    const auto put = [&](U32 column, U32 i, U32 word) {
      if (i == 0) out[column * S.dimension] += word;
      if (i > degree - S.dimension && column == 0) out[degree - i] = 0 - word;
    };
    block.phase([&](U32 thread) {
      for_own<2 * First::count, needs.threads>(thread, [&](U32 work) {
        const U32 item = work % First::count;
        First x;
        x.load(shared.sums[work / First::count], item);
        x.inverse(arguments.roots.first, item);
        TFHEPP2_DEVICE_UNROLL
        for (U32 i = 0; i < First::size; ++i) {
          put(work / First::count, First::point(item, i), to_word<U32>(x.at[i].re));
          put(work / First::count, First::point(item, i) + F::points, to_word<U32>(x.at[i].im));
        }
      });
    });
  }
};

)  // TFHEPP2_DEVICE_CODE
