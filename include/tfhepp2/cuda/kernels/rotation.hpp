#pragma once

// From switched samples to samples at rest in one launch: the modulus switch, the blind rotation and the extractions,
// as bootstrap/ does them on the host. A block keeps its accumulators and their spectra in shared memory throughout.
// The last pass of one step and the first of the next are one phase.

#include "tfhepp2/cuda/kernels/products.hpp"

TFHEPP2_DEVICE_CODE(rotation_text)

/// `weight` times the extraction of a coefficient, which counts modulo 2N.
struct Tap {
  U32 index;
  int weight;
};

/// The sum of some taps, and of a bias to its phase.
struct Output {
  U32 first = 0;
  U32 end = 0;
  U64 bias = 0;
  U64 kept = 0;   ///< its address, if it stays on the device
  U32 reply = 0;  ///< its number from 1, if it is among the replies
};

struct Rotation {
  U32 input = 0;  ///< its number among the switched samples
  U32 first_output = 0;
  U32 end_output = 0;
  /// The test vector is so many `entries` of 24 bits, which cover the body evenly, or else a ring sample.
  Address vector = {};
  U32 entries = 0;
  U32 whitening = 0;  ///< a hash of the test vector and the mark
  U64 mark = 0;
};

struct RotationArguments {
  Roots roots;
  const Complex* key;  ///< with room for one more step, which is read and not used
  const U64* zeros;    ///< the two samples of `RotationKey::whiten`
  U64 sent;            ///< see `Address`
  const U32* switched;
  const Rotation* rotations;
  const Output* outputs;
  const Tap* taps;
  U64* replies;
  U32 count;
};

constexpr Needs rotation_needs(const Shape& shape, const Tiling& tiling) {
  const U32 accumulator = shape.rows() * shape.points() * 16 + shape.columns() * shape.degree() * shape.word_bits / 8;
  const U32 inputs = tiling.accumulators / shape.parts * (2 * exponent_count(shape) + 16);
  const U32 ring = tiling.ahead * shape.columns() * tiling.threads * 16;
  return {tiling.threads, tiling.accumulators * accumulator + 16 * shape.points() + inputs + ring};
}

template <Shape S, Tiling T>
class Rotate {
  using Product = typename Either<T.ahead == 0, LoneProduct<S, T>, StreamedProduct<S, T>>::Type;
  using F = typename Spectra<S, T>::F;
  using First = typename F::First;
  using Word = typename Either<S.word_bits == 64, U64, U32>::Type;

  static constexpr U32 degree = S.degree();
  static constexpr U32 columns = S.columns();
  static constexpr bool has_symmetric_ties = S.has_symmetric_ties == 1;
  static constexpr U32 inputs = T.accumulators / S.parts;
  static constexpr U32 polynomials = T.accumulators * columns;
  /// An input is rounded to so many bits, and then counts in steps of which a turn has 2N times the parts.
  static constexpr U32 step_bits = S.point_bits + 2 + (S.parts > 1) + (S.parts > 2) + (S.parts > 4);
  static constexpr U32 input_bits = step_bits - S.theta;

  /// Two coefficients that fold into one complex number.
  struct alignas(2 * sizeof(Word)) Pair {
    Word at[2];
  };

 public:
  using Arguments = RotationArguments;
  static constexpr Needs needs = rotation_needs(S, T);

  struct Shared : Product::Shared {
    Pair accumulators[polynomials][F::points];
    U32 bodies[inputs];
  };

  template <class Block>
  static TFHEPP2_DEVICE_INLINE void run(Block& block, Shared& shared, const Arguments& arguments) {
    typename Block::template Local<typename Product::Registers> registers(block);
    const auto prepare = [&](U32 step, U32 phase, U32 thread) {
      Product::prepare(shared, registers[thread], arguments.key, step, phase, thread);
    };

    const U32 first = block.index() * inputs;
    switch_modulus(block, shared, arguments, first);
    block.phase([&](U32 thread) {
      Product::start(shared, registers[thread], arguments.key, thread);
      for (U32 a = 0; a < T.accumulators; ++a) start(shared, arguments, first, a, thread);
    });
    block.phase([&](U32 thread) {
      TFHEPP2_DEVICE_UNROLL
      for (U32 phase = 0; phase <= F::passes; ++phase) prepare(0, phase, thread);
      if constexpr (!S.is_cmux()) first_pass<false, true>(shared, arguments, 0, thread);
    });

    TFHEPP2_DEVICE_LOOP
    for (U32 step = 0; step < S.steps(); ++step) {
      // A CMUX decomposes a shifted accumulator, of which other threads write most.
      if constexpr (S.is_cmux())
        block.phase([&](U32 thread) { first_pass<false, true>(shared, arguments, step, thread); });
      F::template middle<true, polynomials * S.levels, 1, T.threads>(
          block, shared.rows, shared.roots, [&](U32 thread, U32 number) { prepare(step, F::passes + number, thread); });
      block.phase([&](U32 thread) {
        Product::multiply(shared, registers[thread], arguments.key, step, thread);
        prepare(step + 1, 0, thread);
      });
      F::template middle<false, polynomials, S.levels, T.threads>(
          block, shared.rows, shared.roots, [&](U32 thread, U32 number) { prepare(step + 1, number, thread); });
      block.phase([&](U32 thread) {
        first_pass<true, !S.is_cmux()>(shared, arguments, step, thread);
        prepare(step + 1, F::passes, thread);
      });
    }

    block.phase([&](U32 thread) {
      for (U32 i = 0; i < inputs && first + i < arguments.count; ++i) {
        const Rotation& rotation = arguments.rotations[first + i];
        for (U32 output = rotation.first_output; output < rotation.end_output; ++output)
          extract(shared.accumulators + i * S.parts * columns, arguments, arguments.outputs[output], thread);
      }
    });
  }

 private:
  /// The last block fills up with copies of the last rotation, which have no outputs.
  static TFHEPP2_DEVICE_INLINE const Rotation& rotation_at(const Arguments& arguments, U32 i) {
    return arguments.rotations[i < arguments.count ? i : arguments.count - 1];
  }

  /// Coefficient i of a polynomial, where X^N = -1.
  static TFHEPP2_DEVICE_INLINE Word coefficient(const Pair* polynomial, U32 i) {
    const Word word = polynomial[i % F::points].at[i / F::points % 2];
    return i / degree % 2 == 0 ? word : 0 - word;
  }

  static TFHEPP2_DEVICE_INLINE U32 rounded(U32 word) {
    return static_cast<U32>(digit<input_bits, 1, true>(word, 0)) << (32 - input_bits);
  }

  /// Writes the roots, the exponents, and the bodies as they are about to be rounded. Those are half a multiple less,
  /// so that every box of a test vector is centred.
  template <class Block>
  static TFHEPP2_DEVICE_INLINE void switch_modulus(Block& block, Shared& shared, const Arguments& arguments,
                                                   U32 first) {
    const auto input = [&](U32 i) {
      return arguments.switched + U64{rotation_at(arguments, first + i).input} * S.switched();
    };
    block.phase([&](U32 thread) {
      for_own<F::points, T.threads>(thread, [&](U32 i) { shared.roots[i] = arguments.roots.all[i]; });
      if (thread < inputs) shared.bodies[thread] = input(thread)[S.dimension] - (1U << (31 - input_bits));
    });
    block.phase([&](U32 thread) {
      for (U32 i = 0; i < inputs; ++i) {
        const U32* mask = input(i);
        I64 dropped = 0;
        for_own<exponent_count(S), T.threads>(thread, [&](U32 j) {
          const U32 word = j < S.dimension ? mask[j] : 0;
          shared.exponents[i][j] = static_cast<U16>(rounded(word) >> (32 - step_bits));
          dropped += static_cast<int>(word - rounded(word));
        });
        if constexpr (S.lwe_rarity > 0) add_atomically(shared.bodies[i], static_cast<U32>(-dropped / S.lwe_rarity));
      }
    });
  }

  /// Accumulator a starts as its marked test vector, turned back by the body and whitened.
  static TFHEPP2_DEVICE_INLINE void start(Shared& shared, const Arguments& arguments, U32 first, U32 a, U32 thread) {
    const Rotation own = rotation_at(arguments, first + a / S.parts);
    const U32 body = rounded(shared.bodies[a / S.parts]) >> (32 - step_bits);
    const U32 turn = (body + a % S.parts) / S.parts;
    const U32 whitening = own.whitening + turn;
    for_own<columns * degree, T.threads>(thread, [&](U32 i) {
      const U32 column = i / degree;
      const U32 from = (i + turn) % degree;
      U64 word = own.entries == 0 ? own.vector.resolve<U64>(arguments.sent)[column * degree + from] : 0;
      if (column == S.rank && own.entries > 0)
        word = U64{own.vector.resolve<U32>(arguments.sent)[from * own.entries / degree]} << 40U;
      if (column == S.rank && S.marks == 1 && from < 64)
        word += (own.mark >> from & 1U) << (64 - S.base_bits * S.levels);
      const U64 zero = arguments.zeros[(columns + column) * degree + (i + whitening) % degree];
      word = ((i % degree + turn) / degree % 2 == 0 ? word : 0 - word) + arguments.zeros[i] +
             ((i % degree + whitening) / degree % 2 == 0 ? zero : 0 - zero);
      shared.accumulators[a * columns + column][i % F::points].at[i / F::points % 2] = narrowed<Word>(word);
    });
  }

  /// It ends a step's inverse, or begins the next transform, or both.
  template <bool Ends, bool Begins>
  static TFHEPP2_DEVICE_INLINE void first_pass(Shared& shared, const Arguments& arguments, U32 step, U32 thread) {
    for_own<polynomials * First::count, T.threads>(thread, [&](U32 work) {
      const U32 item = work % First::count;
      const U32 polynomial = work / First::count;
      Pair* accumulator = shared.accumulators[polynomial];
      First x;
      if constexpr (Ends) {
        x.load(shared.rows[polynomial * S.levels], item);
        x.inverse(arguments.roots.first, item);
      }
      Pair words[First::size];
      TFHEPP2_DEVICE_UNROLL
      for (U32 i = 0; i < First::size; ++i) {
        const U32 point = First::point(item, i);
        const Pair old = words[i] = accumulator[point];
        if constexpr (Ends) {
          accumulator[point] =
              words[i] = {{old.at[0] + to_word<Word>(x.at[i].re), old.at[1] + to_word<Word>(x.at[i].im)}};
        } else if constexpr (S.is_cmux()) {
          const U32 from = point - shared.exponents[polynomial / columns][step];
          words[i] = {
              {coefficient(accumulator, from) - old.at[0], coefficient(accumulator, from + F::points) - old.at[1]}};
        }
      }
      if constexpr (Begins) {
        TFHEPP2_DEVICE_UNROLL
        for (U32 level = 0; level < S.levels; ++level) {
          const auto part = [&](Word word) {
            return static_cast<double>(digit<S.base_bits, S.levels, has_symmetric_ties>(word, level));
          };
          TFHEPP2_DEVICE_UNROLL
          for (U32 i = 0; i < First::size; ++i) x.at[i] = {part(words[i].at[0]), part(words[i].at[1])};
          x.forward(arguments.roots.first, item);
          x.store(shared.rows[polynomial * S.levels + level], item);
        }
      }
    });
  }

  static TFHEPP2_DEVICE_INLINE void extract(const Pair (*accumulator)[F::points], const Arguments& arguments,
                                            Output output, U32 thread) {
    for_own<S.mask() + 1, T.threads>(thread, [&](U32 i) {
      Word sum = 0;
      for (U32 j = output.first; j < output.end; ++j) {
        const Tap tap = arguments.taps[j];
        sum += static_cast<Word>(tap.weight) * coefficient(accumulator[i / degree], tap.index - i % degree);
      }
      const U64 word = (U64{sum} << (64 - S.word_bits)) + (i == S.mask() ? output.bias : 0);
      if (output.kept != 0) reinterpret_cast<U64*>(output.kept)[i] = word;  // NOLINT(*-int-to-ptr)
      if (output.reply > 0) arguments.replies[U64{output.reply - 1} * (S.mask() + 1) + i] = word;
    });
  }
};

)  // TFHEPP2_DEVICE_CODE
