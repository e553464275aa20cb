#pragma once

// The heart of a step of a rotation: the spectra of a block's digits, times the key, times the monomials. A thread does
// the tail of the transform, the product and the tail of the inverse for a few points, all in its registers.
//
// A step reads 256 KB of key on `params::FastIntegers`, and a processor takes in 64 bytes a cycle. So what matters is
// to read it once for several accumulators, or else all the while. There is a product for each. Both have:
//
// - `start`, for a phase before the first step;
// - `multiply`, which is a phase;
// - `prepare`, for the end of each phase before a step's product. Those count from the product before, which is 0.

#include "tfhepp2/cuda/kernels/fft.hpp"

TFHEPP2_DEVICE_CODE(products_text)

/// How the work of a rotation is spread.
struct Tiling {
  U32 accumulators;  ///< of a block
  U32 threads;
  U32 pass_bits;
  U32 ahead;  ///< the rows of the key that a thread of a `StreamedProduct` has on their way, or 0 for a `LoneProduct`
};

/// An input's exponents, with zeros up to one step past the last, and to whole 16 bytes.
constexpr U32 exponent_count(const Shape& shape) { return ((shape.steps() + 1) * shape.step_bits + 7) / 8 * 8; }

/// What a block keeps in shared memory for its products.
template <Shape S, Tiling T>
struct Spectra {
  using F = Fft<S.point_bits, T.pass_bits, S.tail_bits>;
  using Tail = typename F::Tail;

  /// The levels of each polynomial of each accumulator. A product's result takes the place of the first.
  Complex rows[T.accumulators * S.rows()][F::points];
  Complex roots[F::points];
  U16 exponents[T.accumulators / S.parts][exponent_count(S)];

  /// The exponent of the monomial that goes with a term of a step.
  [[nodiscard]] TFHEPP2_DEVICE_INLINE U32 exponent(U32 input, U32 step, U32 term) const {
    const U16* own = exponents[input] + step * S.step_bits;
    if constexpr (S.is_blockwise == 1) return own[term];
    U32 sum = 0;
    TFHEPP2_DEVICE_UNROLL
    for (U32 bit = 0; bit < S.step_bits; ++bit) sum += ((term + 1) >> bit & 1U) == 1 ? own[bit] : 0U;
    return sum;
  }

  /// Takes an item of an accumulator's rows through the tail.
  TFHEPP2_DEVICE_INLINE void take(Tail (&x)[S.rows()], U32 accumulator, U32 item) const {
    TFHEPP2_DEVICE_UNROLL
    for (U32 row = 0; row < S.rows(); ++row) {
      x[row].load(rows[accumulator * S.rows() + row], item);
      x[row].forward(roots, item);
    }
  }

  /// Puts the first of them back as its columns.
  TFHEPP2_DEVICE_INLINE void put(Tail (&x)[S.rows()], U32 accumulator, U32 item) {
    TFHEPP2_DEVICE_UNROLL
    for (U32 column = 0; column < S.columns(); ++column) {
      x[column].inverse(roots, item);
      x[column].store(rows[accumulator * S.rows() + column * S.levels], item);
    }
  }

  /// Where `TransformKey` has put an entry of a term's matrix, for point i of an item.
  static TFHEPP2_DEVICE_INLINE const Complex* entry(const Complex* key, U32 step, U32 item, U32 i, U32 term, U32 row,
                                                    U32 column) {
    const Complex* first = key + (U64{step} * S.step_polynomials() * F::points + item);
    return first + (((i * S.terms() + term) * S.rows() + row) * S.columns() + column) * Tail::count;
  }
};

/// For throughput: a thread multiplies all accumulators by each row of the key. Its rows come through a ring of its
/// own in shared memory. They cannot wait in registers, since a thread that needs the oldest waits for the newest too.
template <Shape S, Tiling T>
class StreamedProduct {
  using Own = Spectra<S, T>;
  using Tail = typename Own::Tail;

  // In each of its rounds, a thread has one item and goes through so many rows of the key.
  static constexpr U32 rounds = (Tail::count + T.threads - 1) / T.threads;
  static constexpr U32 round_rows = Tail::size * S.terms() * S.rows();

 public:
  struct Registers {};
  struct Shared : Own {
    Complex ring[T.ahead][S.columns()][T.threads];  ///< row r of a step waits in place r % T.ahead
  };

  static TFHEPP2_DEVICE_INLINE void start(Shared& /*shared*/, Registers& /*own*/, const Complex* /*key*/,
                                          U32 /*thread*/) {}

  /// The ring is filled during the first pass, which has the least use for shared memory.
  static TFHEPP2_DEVICE_INLINE void prepare(Shared& shared, Registers& /*own*/, const Complex* key, U32 step, U32 phase,
                                            U32 thread) {
    if (phase != Own::F::passes - 1 || step == S.steps()) return;
    TFHEPP2_DEVICE_UNROLL
    for (U32 place = 0; place < T.ahead; ++place) ask_for(shared, key, step, thread, place);
  }

  static TFHEPP2_DEVICE_INLINE void multiply(Shared& shared, Registers& /*own*/, const Complex* key, U32 step,
                                             U32 thread) {
    TFHEPP2_DEVICE_UNROLL
    for (U32 round = 0; round < rounds; ++round) {
      if (has_round(thread, round)) multiply_item(shared, key, step, thread, round);
    }
  }

 private:
  static constexpr bool has_round(U32 thread, U32 round) {
    return round < rounds && (Tail::count >= T.threads || thread < Tail::count);
  }

  /// Each place makes a group of copies, even past the last, so that the one to wait for is always as far back.
  static TFHEPP2_DEVICE_INLINE void ask_for(Shared& shared, const Complex* key, U32 step, U32 thread, U32 place) {
    const U32 item = thread + place / round_rows * T.threads;
    const U32 line = place % round_rows / S.rows();
    TFHEPP2_DEVICE_UNROLL
    for (U32 column = 0; column < S.columns(); ++column) {
      if (has_round(thread, place / round_rows))
        copy_soon(&shared.ring[place % T.ahead][column][thread],
                  Own::entry(key, step, item, line / S.terms(), line % S.terms(), place % S.rows(), column));
    }
    end_group();
  }

  /// Of one term at one point, for each accumulator.
  struct Monomials {
    U32 powers[T.accumulators];
    Complex values[T.accumulators];
  };

  /// In an extended rotation the power is one of Y. It brings in another part, times a power of X.
  static TFHEPP2_DEVICE_INLINE Monomials look_up(const Shared& shared, U32 step, U32 term, U32 point) {
    Monomials own;
    TFHEPP2_DEVICE_UNROLL
    for (U32 a = 0; a < T.accumulators; ++a) {
      const U32 power = own.powers[a] = shared.exponent(a / S.parts, step, term);
      own.values[a] = Own::F::monomial(shared.roots, (power + (a - power) % S.parts) / S.parts, point);
    }
    return own;
  }

  /// Point i of a row of accumulator a, times its monomial less 1.
  static TFHEPP2_DEVICE_INLINE Complex moved(const Tail (&x)[T.accumulators][S.rows()], U32 a, U32 row, U32 i,
                                             const Monomials& monomials) {
    const Complex own = x[a][row].at[i];
    if constexpr (S.is_cmux()) return own;
    Complex source = own;
    TFHEPP2_DEVICE_UNROLL
    for (U32 back = 1; back < S.parts; ++back) {
      // As a choice between elements, this would put them all in memory.
      const Complex other = x[a - a % S.parts + (a - back) % S.parts][row].at[i];
      const bool is_source = monomials.powers[a] % S.parts == back;
      source = {is_source ? other.re : source.re, is_source ? other.im : source.im};
    }
    return add_product({-own.re, -own.im}, monomials.values[a], source);
  }

  static TFHEPP2_DEVICE_INLINE void multiply_item(Shared& shared, const Complex* key, U32 step, U32 thread, U32 round) {
    const U32 item = thread + round * T.threads;
    // The monomials of a term are looked up while the one before it is at work.
    Monomials next = look_up(shared, step, 0, item * Tail::size);
    Tail x[T.accumulators][S.rows()];
    TFHEPP2_DEVICE_UNROLL
    for (U32 a = 0; a < T.accumulators; ++a) shared.take(x[a], a, item);
    TFHEPP2_DEVICE_UNROLL
    for (U32 i = 0; i < Tail::size; ++i) {
      Complex sums[T.accumulators][S.columns()] = {};
      TFHEPP2_DEVICE_UNROLL
      for (U32 term = 0; term < S.terms(); ++term) {
        const Monomials monomials = next;
        if (i + 1 < Tail::size || term + 1 < S.terms())
          next = look_up(shared, step, (term + 1) % S.terms(), item * Tail::size + i + (term + 1) / S.terms());
        TFHEPP2_DEVICE_UNROLL
        for (U32 row = 0; row < S.rows(); ++row) {
          const U32 place = round * round_rows + (i * S.terms() + term) * S.rows() + row;
          wait_for_groups<T.ahead - 1>();
          Complex entries[S.columns()];
          TFHEPP2_DEVICE_UNROLL
          for (U32 column = 0; column < S.columns(); ++column)
            entries[column] = shared.ring[place % T.ahead][column][thread];
          ask_for(shared, key, step, thread, place + T.ahead);
          TFHEPP2_DEVICE_UNROLL
          for (U32 a = 0; a < T.accumulators; ++a) {
            const Complex factor = moved(x, a, row, i, monomials);
            TFHEPP2_DEVICE_UNROLL
            for (U32 column = 0; column < S.columns(); ++column)
              sums[a][column] = add_product(sums[a][column], factor, entries[column]);
          }
        }
      }
      TFHEPP2_DEVICE_UNROLL
      for (U32 j = 0; j < T.accumulators * S.columns(); ++j)
        x[j / S.columns()][j % S.columns()].at[i] = sums[j / S.columns()][j % S.columns()];
    }
    TFHEPP2_DEVICE_UNROLL
    for (U32 a = 0; a < T.accumulators; ++a) shared.put(x[a], a, item);
  }
};

/// For the time of one rotation. The sum of a step's matrices times their monomials does not depend on the accumulator.
/// So a thread adds up its part of that during the transforms, a term in each phase, while the next term is on its way.
template <Shape S, Tiling T>
class LoneProduct {
  using Own = Spectra<S, T>;
  using Tail = typename Own::Tail;

  static constexpr U32 matrix = S.rows() * S.columns();
  static constexpr U32 phases = 2 * Own::F::passes;  ///< with that of the product
  static_assert(T.accumulators == 1 && Tail::count <= T.threads);

 public:
  struct Registers {
    Complex sum[Tail::size * matrix];
    // Of the next term.
    Complex entries[Tail::size * matrix];
    U32 power;
  };
  struct Shared : Own {};

  static TFHEPP2_DEVICE_INLINE void start(Shared& shared, Registers& own, const Complex* key, U32 thread) {
    if (Tail::count == T.threads || thread < Tail::count) ask_for(shared, own, key, 0, 0, thread);
  }

  /// The terms are spread over the phases, so that the last is added just before the product.
  static TFHEPP2_DEVICE_INLINE void prepare(Shared& shared, Registers& own, const Complex* key, U32 step, U32 phase,
                                            U32 thread) {
    if (Tail::count < T.threads && thread >= Tail::count) return;
    TFHEPP2_DEVICE_UNROLL
    for (U32 term = 0; term < S.terms(); ++term) {
      if (phase + (S.terms() - 1 - term) * phases / S.terms() != phases - 1) continue;
      add_term(shared, own, term == 0, thread);
      // A thread that needs one of its reads waits for all. So the next term is asked for only once this one is there.
      const U32 zero = zero_after(own.sum[Tail::size * matrix - 1].re);
      ask_for(shared, own, key + zero, step + (term + 1) / S.terms(), (term + 1) % S.terms(), thread);
    }
  }

  static TFHEPP2_DEVICE_INLINE void multiply(Shared& shared, Registers& own, const Complex* /*key*/, U32 /*step*/,
                                             U32 thread) {
    if (Tail::count < T.threads && thread >= Tail::count) return;
    Tail x[S.rows()];
    shared.take(x, 0, thread);
    TFHEPP2_DEVICE_UNROLL
    for (U32 i = 0; i < Tail::size; ++i) {
      Complex sums[S.columns()] = {};
      TFHEPP2_DEVICE_UNROLL
      for (U32 j = 0; j < matrix; ++j)
        sums[j % S.columns()] = add_product(sums[j % S.columns()], x[j / S.columns()].at[i], own.sum[i * matrix + j]);
      TFHEPP2_DEVICE_UNROLL
      for (U32 column = 0; column < S.columns(); ++column) x[column].at[i] = sums[column];
    }
    shared.put(x, 0, thread);
  }

 private:
  static TFHEPP2_DEVICE_INLINE void ask_for(const Shared& shared, Registers& own, const Complex* key, U32 step,
                                            U32 term, U32 item) {
    own.power = shared.exponent(0, step, term);
    TFHEPP2_DEVICE_UNROLL
    for (U32 j = 0; j < Tail::size * matrix; ++j)
      own.entries[j] =
          read_only(Own::entry(key, step, item, j / matrix, term, j % matrix / S.columns(), j % S.columns()));
    keep_order();
  }

  /// It reads shared memory first, which keeps the compiler from moving it into the phase before.
  static TFHEPP2_DEVICE_INLINE void add_term(const Shared& shared, Registers& own, bool is_first, U32 item) {
    const Complex first = Own::F::monomial(shared.roots, own.power, item * Tail::size);
    TFHEPP2_DEVICE_UNROLL
    for (U32 j = 0; j < Tail::size * matrix; ++j) {
      // The points of an item are the first times 1, -1, i and -i.
      const Complex monomial = turned(turned(first, own.power * (j / matrix / 2)), own.power * (j / matrix % 2 * 2));
      own.sum[j] = S.is_cmux()
                       ? own.entries[j]
                       : add_product(is_first ? Complex{} : own.sum[j], {monomial.re - 1, monomial.im}, own.entries[j]);
      keep_number(own.sum[j].re);
      keep_number(own.sum[j].im);
    }
  }
};

)  // TFHEPP2_DEVICE_CODE
