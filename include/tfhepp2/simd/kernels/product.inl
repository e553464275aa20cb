// A row of small polynomials times a matrix of polynomials in Fourier form: the heart of every external product.
// The last forward split, the multiplications and the first inverse split share one visit to each block.

/// Where things are in a matrix of shape S and in its scratch.
template <class S>
struct Layout {
  using FftPlan = Plan<S::degree>;
  static constexpr std::size_t block_size = width * complex_size;
  static constexpr std::size_t entry_size = block_size / 4 * (S::packed ? 3 : 4);
  static constexpr std::size_t spectra = (S::rows > S::columns ? S::rows : S::columns) * FftPlan::padded_size;
  static_assert(spectra + S::rows * block_size + S::degree <= S::scratch_size);

  static constexpr std::size_t entry(std::size_t block, std::size_t row, std::size_t column) {
    return ((block * S::columns + column) * S::rows + row) * entry_size;
  }
};

template <class S>
struct StoreEntry {
  double* matrix;
  std::size_t row, column;

  TFHEPP2_NOINLINE void operator()(double* work, std::size_t block, const BlockTwiddles& twiddles,
                                   Lookahead& ahead) const {
    double* entry = matrix + Layout<S>::entry(block, row, column);
    forward_block(Strided<1>{S::packed ? work : entry}, Strided<1>{work}, twiddles, ahead);
    if constexpr (S::packed) {
      for (std::size_t j = 0; j < width / 2; ++j) pack_words<std::uint64_t>(entry + 3 * j * width, work + 4 * j * width);
    }
  }
};

/// Sets one entry of the matrix to the polynomial `coefficients * scale`, in units of the torus.
template <class S, class Integer>
void transform_entry(Path /*path*/, double* matrix, std::size_t row, std::size_t column, const Integer* coefficients,
               double scale, double* scratch) {
  constexpr std::size_t n = S::degree;
  const auto& plan = Plan<n>::get();
  double* reals = scratch + Layout<S>::spectra;
  // The factor N/2 that the inverse transform leaves is divided out here, once.
  for (std::size_t i = 0; i < n; ++i) {
    reals[i] = static_cast<double>(static_cast<SignedOf<Integer>>(coefficients[i])) * (scale * 2 / n);
  }
  Lookahead ahead{reinterpret_cast<std::uintptr_t>(scratch), 0};
  first_pass<n>(scratch, reals, plan, ahead);
  descend<n, 1, 0>(scratch, 0, plan, StoreEntry<S>{matrix, row, column}, ahead);
}

/// sums += spectrum * entry, for `Count` vectors of one matrix entry. `Start` starts the sums.
/// Ticks `Ticks` times per pair.
template <class S, bool Start, std::size_t Ticks, std::size_t Count>
TFHEPP2_INLINE void accumulate(Held<Count>& sums, const double* spectrum, const double* entry, Lookahead& ahead) {
  TFHEPP2_UNROLL
  for (std::size_t j = 0; j < Count; j += 2) {
    Vector<std::uint64_t> words[4];
    if constexpr (S::packed) load_packed<std::uint64_t>(words, entry + j / 2 * 3 * width);
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < 2; ++i) {
      const Complex digit = load_complex(spectrum + (j + i) * complex_size);
      const Complex key =
          S::packed ? Complex{__builtin_bit_cast(Doubles, words[2 * i]), __builtin_bit_cast(Doubles, words[2 * i + 1])}
                    : load_complex(entry + (j + i) * complex_size);
      sums.at[j + i] = Start ? multiply(digit, factor(key)) : multiply_add(digit, factor(key), sums.at[j + i]);
    }
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < Ticks; ++i) tick(ahead);
  }
}

/// The row vector `spectra` times one column of a matrix, for `Count` vectors of a block from the `First` on.
template <class S, std::size_t Ticks, std::size_t First = 0, std::size_t Count>
TFHEPP2_INLINE void multiply_column(Held<Count>& sums, const double* spectra, const double* column, Lookahead& ahead) {
  spectra += First * complex_size;
  column += First * Layout<S>::entry_size / width;
  accumulate<S, true, Ticks>(sums, spectra, column, ahead);
#pragma GCC unroll 1
  for (std::size_t row = 1; row < S::rows; ++row) {
    accumulate<S, false, Ticks>(sums, spectra + row * Layout<S>::block_size, column + row * Layout<S>::entry_size,
                                ahead);
  }
}

/// How a product of shape S, which reads `Matrices` matrices, spreads its prefetches.
template <class S, std::size_t Matrices = 1>
struct Pace {
  using FftPlan = Plan<S::degree>;
  static constexpr std::size_t in_transforms =
      (S::rows + S::columns) * (FftPlan::outer_passes + 2) * FftPlan::vectors / 2;
  static constexpr std::size_t pairs = Matrices * S::rows * S::columns * FftPlan::vectors / 2;
  static constexpr std::size_t lines = Matrices * S::size * sizeof(double) / cache_line;
  /// Ticks per pair of multiplications: as few as let the whole product reach every line.
  static constexpr std::size_t per_pair = lines > in_transforms ? divide_up(lines - in_transforms, pairs) : 0;

  static Lookahead start(Upcoming upcoming, std::size_t other_ticks, const void* idle) {
    const std::size_t ticks = in_transforms + per_pair * pairs + other_ticks;
    return {reinterpret_cast<std::uintptr_t>(upcoming.empty() ? idle : upcoming.data()),
            divide_up(upcoming.size(), ticks)};
  }
};

/// The plain way to get a block of output from the blocks of the inputs: one matrix.
template <class S>
struct OneMatrix {
  using ProductPace = Pace<S>;
  const double* matrix;

  TFHEPP2_INLINE void operator()(Held<width>& sums, const double* spectra, std::size_t block, std::size_t column,
                                 Lookahead& ahead) const {
    multiply_column<S, ProductPace::per_pair>(sums, spectra, matrix + Layout<S>::entry(block, 0, column), ahead);
  }
};

template <class S, class Mix>
struct MultiplyBlock {
  Mix mix;
  double* spectra;

  TFHEPP2_NOINLINE void operator()(double* work, std::size_t block, const BlockTwiddles& block_twiddles,
                                   Lookahead& lookahead) const {
    constexpr std::size_t padded_size = Plan<S::degree>::padded_size;
    const MultiplyBlock self = *this;
    const BlockTwiddles twiddles = block_twiddles;
    Lookahead ahead = lookahead;
#pragma GCC unroll 1
    for (std::size_t row = 0; row < S::rows; ++row) {
      forward_block(Strided<1>{self.spectra + row * Layout<S>::block_size}, Strided<1>{work + row * padded_size},
                    twiddles, ahead);
    }
#pragma GCC unroll 1
    for (std::size_t column = 0; column < S::columns; ++column) {
      Held<width> sums;
      self.mix(sums, self.spectra, block, column, ahead);
      inverse_block(Strided<1>{work + column * padded_size}, sums, twiddles, ahead);
    }
    lookahead = ahead;
  }
};

/// Everything after the first passes: adds the `S::columns` results to `out`.
template <class S, class Word, class Mix>
void finish_product(Word* out, const Mix& mix, double* scratch, Lookahead& ahead) {
  constexpr std::size_t n = S::degree;
  const auto& plan = Plan<n>::get();
  descend<n, S::rows, S::columns>(scratch, 0, plan, MultiplyBlock<S, Mix>{mix, scratch + Layout<S>::spectra}, ahead);
  // Backwards, so that the next product starts on what is still in cache.
  for (std::size_t column = S::columns; column-- > 0;) {
    last_pass<n>(out + column * n, scratch + column * Plan<n>::padded_size, plan, ahead);
  }
}

/// out += row * matrix, for a row of `S::rows` integer polynomials.
template <class S, class Word>
void add_integer_product(Path /*path*/, Word* out, const std::int32_t* row, const double* matrix, double* scratch) {
  constexpr std::size_t n = S::degree;
  Lookahead ahead = Pace<S>::start({}, 0, scratch);
  for (std::size_t r = 0; r < S::rows; ++r) {
    first_pass<n>(scratch + r * Plan<n>::padded_size, row + r * n, Plan<n>::get(), ahead);
  }
  finish_product<S>(out, OneMatrix<S>{matrix}, scratch, ahead);
}

/// out += mix(digits of in), or of (X^exponent - 1) in if `Rotated`. `in` holds `S::rows / Levels` polynomials and
/// may be `out`. `digits` is scratch for `Levels` polynomials.
template <class S, unsigned BaseBits, unsigned Levels, bool Rotated, class Word, class Mix>
void add_mixed_product(Word* out, const Word* in, std::size_t exponent, const Mix& mix, Upcoming upcoming,
                       std::int32_t* digits, double* scratch) {
  constexpr std::size_t n = S::degree;
  const auto& plan = Plan<n>::get();
  Lookahead ahead = Mix::ProductPace::start(upcoming, S::rows / Levels * n / lanes<Word>, scratch);
  for (std::size_t p = 0; p < S::rows / Levels; ++p) {
    if constexpr (Rotated) {
      decompose_rotated<n, BaseBits, Levels>(digits, in + p * n, exponent, ahead);
    } else {
      decompose<n, BaseBits, Levels>(digits, in + p * n, ahead);
    }
    for (std::size_t level = 0; level < Levels; ++level) {
      first_pass<n>(scratch + (p * Levels + level) * Plan<n>::padded_size, digits + level * n, plan, ahead);
    }
  }
  finish_product<S>(out, mix, scratch, ahead);
}

/// The same with one matrix.
template <class S, unsigned BaseBits, unsigned Levels, bool Rotated, class Word>
void add_gadget_product(Path /*path*/, Word* out, const Word* in, std::size_t exponent, const double* matrix,
                        Upcoming upcoming, std::int32_t* digits, double* scratch) {
  add_mixed_product<S, BaseBits, Levels, Rotated>(out, in, exponent, OneMatrix<S>{matrix}, upcoming, digits, scratch);
}
