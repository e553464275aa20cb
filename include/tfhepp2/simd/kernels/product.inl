// A row of small polynomials times a matrix of polynomials in Fourier form: the heart of every external product.
// The last forward split, the multiplications and the first inverse split share one visit to each block.

/// Whether a product keeps the sums of all columns in registers, and so reads each input once. Four columns make the
/// eight independent sums that hide the latency of a multiplication, and leave half of 16 registers free.
template <class S>
inline constexpr bool by_rows = registers == 16 && S::columns == 4 && !S::trimmed;

/// Where things are in a matrix of shape S and in its scratch. A matrix lies in the order of its reading, which
/// is by rows, or else by columns in pairs of complex vectors.
template <class S>
struct Layout {
  static constexpr std::size_t block_size = width * complex_size;
  static constexpr std::size_t pair_size = (S::trimmed ? 3 : 4) * width;
  static constexpr std::size_t polynomials = S::rows > S::columns ? S::rows : S::columns;
  static constexpr std::size_t spectra = polynomials * Plan<S::degree>::padded_size;
  static_assert(spectra + 2 * polynomials * block_size + S::degree <= S::scratch_size);

  /// Of vector j of a block. In a trimmed matrix, only an even one has a place of its own.
  static constexpr std::size_t place(std::size_t block, std::size_t j, std::size_t row, std::size_t column) {
    if (by_rows<S>) return (((block * width + j) * S::rows + row) * S::columns + column) * complex_size;
    return (((block * width + j) / 2 * S::columns + column) * S::rows + row) * pair_size + j % 2 * complex_size;
  }
};

/// The parts of a torus polynomial's Fourier coefficients lie between -1 and 1, as they are scaled. Plus `offset`, all
/// have the same top 16 bits. So three vectors can hold the rest of a fourth there.
struct ShortWords {
  using Words = Vector<std::uint64_t>;
  static constexpr double offset = 33;
  static constexpr std::uint64_t low = (std::uint64_t{1} << 48U) - 1;
  static constexpr std::uint64_t top = __builtin_bit_cast(std::uint64_t, offset) & ~low;

  TFHEPP2_INLINE static Doubles value(Words bits) { return opaque(__builtin_bit_cast(Doubles, bits | top) - offset); }

  TFHEPP2_INLINE static Held<2> read(const double* from) {
    const auto a = load<Words>(from);
    const auto b = load<Words>(from + width);
    const auto c = load<Words>(from + 2 * width);
    const Words d = a >> 48U | (b >> 32U & 0xffff0000U) | (c >> 16U & 0xffff00000000U);
    return {{{value(a & low), value(b & low)}, {value(c & low), value(d)}}};
  }

  TFHEPP2_INLINE static void write(double* to, const double* from) {
    const auto last = __builtin_bit_cast(Words, load<Doubles>(from + 3 * width) + offset);
    for (unsigned i = 0; i < 3; ++i) {
      const auto own = __builtin_bit_cast(Words, load<Doubles>(from + i * width) + offset);
      store(to + i * width, (own & low) | last >> (16 * i) << 48U);
    }
  }
};

template <std::size_t Count, bool Trimmed = false>
TFHEPP2_INLINE Held<Count> load_vectors(const double* from) {
  if constexpr (Trimmed) {
    return ShortWords::read(from);
  } else if constexpr (Count == 1) {
    return {{load_complex(from)}};
  } else {
    return {{load_complex(from), load_complex(from + complex_size)}};
  }
}

/// sums = a b if `first`, and otherwise sums += a b.
template <std::size_t Count>
TFHEPP2_INLINE void accumulate(Held<Count>& sums, const Held<Count>& a, const Held<Count>& b, bool first) {
  TFHEPP2_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    sums.at[i] = first ? multiply(a[i], factor(b[i])) : multiply_add(a[i], factor(b[i]), sums[i]);
  }
}

/// The leaf of a plain transform. Its vectors go to `data` in pairs: so many doubles from pair to pair, and from the
/// first of one to the second.
struct StoreBlock {
  double* data;
  std::size_t pair_stride = 2 * complex_size;
  std::size_t second = complex_size;

  TFHEPP2_INLINE void put(std::size_t j, const Complex& z) const {
    store_complex(data + j / 2 * pair_stride + j % 2 * second, z);
  }

  TFHEPP2_NOINLINE void operator()(double* work, std::size_t block, const BlockTwiddles& twiddles,
                                   Lookahead& ahead) const {
    forward_block(StoreBlock{data + block * width / 2 * pair_stride, pair_stride, second}, Strided<1>{work}, twiddles,
                  ahead);
  }
};

/// Writes the transform of `coefficients * scale`, block after block. All shapes of one degree share it.
template <std::size_t N, class Integer>
TFHEPP2_NOINLINE void transform_polynomial(const StoreBlock& out, const Integer* coefficients, double scale,
                                           double* scratch) {
  const auto& plan = Plan<N>::get();
  Lookahead ahead = look_ahead({}, 1, scratch);
  // The factor N/2 that the inverse transform leaves is divided out here, once.
  first_splits<N>(scratch, Scaled<N / 2 / Plan<N>::radix(0), N / 2, Integer>{coefficients, scale * 2 / N}, plan, ahead);
  descend<N, 1, 0>(scratch, 0, plan, out, ahead);
}

/// Sets one entry of the matrix to the polynomial `coefficients * scale`, in units of the torus.
template <class S, class Integer>
void transform_entry(Path /*path*/, double* matrix, std::size_t row, std::size_t column, const Integer* coefficients,
                     double scale, double* scratch) {
  double* const entry = matrix + Layout<S>::place(0, 0, row, column);
  if constexpr (S::trimmed) {
    double* spectrum = scratch + Layout<S>::spectra;
    transform_polynomial<S::degree>({spectrum}, coefficients, scale, scratch);
    for (std::size_t j = 0; j < Plan<S::degree>::vectors; j += 2)
      ShortWords::write(entry + Layout<S>::place(0, j, 0, 0), spectrum + j * complex_size);
  } else {
    transform_polynomial<S::degree>({entry, Layout<S>::place(0, 2, 0, 0), Layout<S>::place(0, 1, 0, 0)}, coefficients,
                                    scale, scratch);
  }
}

/// How a product of shape S, which reads `Matrices` matrices so many `Vectors` at a time, spreads its prefetches.
template <class S, std::size_t Matrices = 1, std::size_t Vectors = 2>
struct Pace {
  using FftPlan = Plan<S::degree>;
  static constexpr std::size_t in_transforms =
      (S::rows + S::columns) * (FftPlan::outer_passes + 2) * FftPlan::vectors / 2;
  static constexpr std::size_t readings = Matrices * S::rows * S::columns * FftPlan::vectors / Vectors;
  static constexpr std::size_t lines = Matrices * S::size * sizeof(double) / cache_line;
  /// Ticks per reading: as few as let the whole product reach every line.
  static constexpr std::size_t per_reading = lines > in_transforms ? divide_up(lines - in_transforms, readings) : 0;

  static Lookahead start(Upcoming upcoming, std::size_t other_ticks, const void* idle) {
    return look_ahead(upcoming, in_transforms + per_reading * readings + other_ticks, idle);
  }
};

/// A `Mix` supplies the matrix of a product, in tiles of so many `columns` and `rows`, each entry being one or two
/// `vectors`. `at(block).at(j)` gives an object whose `tile(offset, ahead)` gives the tile that starts there.
template <std::size_t Columns, std::size_t Rows, std::size_t Vectors>
struct Tile {
  static constexpr std::size_t columns = Columns;
  static constexpr std::size_t rows = Rows;
  static constexpr std::size_t vectors = Vectors;
  Held<Vectors> entries[Rows * Columns];  ///< row by row
};

/// The plain one, which reads a single matrix.
template <class S>
struct OneMatrix {
  static constexpr std::size_t vectors = by_rows<S> ? 1 : 2;
  using Part = Tile<by_rows<S> ? S::columns : 1, 1, vectors>;
  using ProductPace = Pace<S, 1, Part::columns * vectors>;
  const double* matrix;

  TFHEPP2_INLINE OneMatrix at(std::size_t /*block_or_vector*/) const { return *this; }

  TFHEPP2_INLINE Part tile(std::size_t offset, Lookahead& ahead) const {
    tick<ProductPace::per_reading>(ahead);
    Part part;
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < Part::columns; ++i)
      part.entries[i] = load_vectors<vectors, S::trimmed>(matrix + offset + Layout<S>::place(0, 0, 0, i));
    return part;
  }
};

/// The leaf of a product: finishes the forward transforms of one block, multiplies, and starts the inverse ones.
template <class S, class Mix>
struct MultiplyBlock {
  using Part = typename Mix::Part;
  static constexpr std::size_t block_size = Layout<S>::block_size;
  Mix mix;
  double* spectra;

  TFHEPP2_NOINLINE void operator()(double* work, std::size_t block, const BlockTwiddles& block_twiddles,
                                   Lookahead& lookahead) const {
    constexpr std::size_t padded_size = Plan<S::degree>::padded_size;
    const BlockTwiddles twiddles = block_twiddles;
    double* const inputs = spectra;
    double* const outputs = spectra + S::rows * block_size;
    Lookahead ahead = lookahead;
#pragma GCC unroll 1
    for (std::size_t row = 0; row < S::rows; ++row) {
      forward_block(Strided<1>{inputs + row * block_size}, Strided<1>{work + row * padded_size}, twiddles, ahead);
    }
    const auto own = mix.at(block);
#pragma GCC unroll 1
    for (std::size_t j = 0; j < width; j += Part::vectors) {
      const auto entries = own.at(j);
      const std::size_t offset = Layout<S>::place(block, j, 0, 0);
      if constexpr (requires { entries.multiply_by_rows(outputs, inputs, offset, ahead); }) {
        entries.multiply_by_rows(outputs + j * complex_size, inputs + j * complex_size, offset, ahead);
      } else {
        multiply_vectors(outputs + j * complex_size, inputs + j * complex_size, entries, offset, ahead);
      }
    }
#pragma GCC unroll 1
    for (std::size_t column = 0; column < S::columns; ++column) {
      inverse_block(Strided<1>{work + column * padded_size}, Strided<1>{outputs + column * block_size}, twiddles,
                    ahead);
    }
    lookahead = ahead;
  }

  template <class Entries>
  TFHEPP2_INLINE static void multiply_vectors(double* __restrict outputs, const double* __restrict inputs,
                                              const Entries& entries, std::size_t offset, Lookahead& ahead) {
#pragma GCC unroll 4
    for (std::size_t column = 0; column < S::columns; column += Part::columns) {
      Held<Part::vectors> sums[Part::columns]{};
#pragma GCC unroll 8
      for (std::size_t row = 0; row < S::rows; row += Part::rows) {
        const Part tile = entries.tile(offset + Layout<S>::place(0, 0, row, column), ahead);
        TFHEPP2_UNROLL
        for (std::size_t i = 0; i < Part::columns * Part::rows; ++i) {
          const std::size_t own_row = row + i / Part::columns;
          accumulate(sums[i % Part::columns], load_vectors<Part::vectors>(inputs + own_row * block_size),
                     tile.entries[i], own_row == 0);
        }
      }
      TFHEPP2_UNROLL
      for (std::size_t i = 0; i < Part::columns * Part::vectors; ++i)
        store_complex(outputs + (column + i / Part::vectors) * block_size + i % Part::vectors * complex_size,
                      sums[i / Part::vectors][i % Part::vectors]);
    }
  }
};

/// From the first passes of a row to just before the last passes of its product.
template <class S, class Mix>
void multiply_blocks(const Mix& mix, double* scratch, Lookahead& ahead) {
  descend<S::degree, S::rows, S::columns>(scratch, 0, Plan<S::degree>::get(),
                                          MultiplyBlock<S, Mix>{mix, scratch + Layout<S>::spectra}, ahead);
}

/// Everything after the first passes: writes the `S::columns` results plus `base`, which may be `out`.
template <class S, class Word, class Mix>
void finish_product(Word* out, const Word* base, const Mix& mix, double* scratch, Lookahead& ahead) {
  constexpr std::size_t n = S::degree;
  const auto& plan = Plan<n>::get();
  multiply_blocks<S>(mix, scratch, ahead);
  // Backwards, so that the next product starts on what is still in cache.
  for (std::size_t column = S::columns; column-- > 0;) {
    last_pass<n>(out + column * n, base + column * n, scratch + column * Plan<n>::padded_size, plan, ahead);
  }
}

/// out += row * matrix, for a row of `S::rows` polynomials of 32-bit integers or of doubles.
template <class S, class Word, class Number>
void add_plain_product(Path /*path*/, Word* out, const Number* row, const double* matrix, double* scratch) {
  constexpr std::size_t n = S::degree;
  Lookahead ahead = Pace<S>::start({}, 0, scratch);
  for (std::size_t r = 0; r < S::rows; ++r) {
    first_pass<n>(scratch + r * Plan<n>::padded_size, row + r * n, Plan<n>::get(), ahead);
  }
  finish_product<S>(out, out, OneMatrix<S>{matrix}, scratch, ahead);
}

/// out = base + mix(digits of in), for `Factors` or a `Turned` of `S::rows / Levels` polynomials. All may be at `out`.
/// `digits` is scratch for `Levels` polynomials.
template <class S, unsigned BaseBits, unsigned Levels, class Word, class In, class Mix>
void mixed_product(Word* out, const Word* base, const In& in, const Mix& mix, Upcoming upcoming, std::int32_t* digits,
                   double* scratch) {
  constexpr std::size_t n = S::degree;
  const auto& plan = Plan<n>::get();
  Lookahead ahead = Mix::ProductPace::start(upcoming, S::rows / Levels * n / lanes<Word>, scratch);
  for (std::size_t p = 0; p < S::rows / Levels; ++p) {
    decompose<n, BaseBits, Levels>(digits, in + p * n, ahead);
    for (std::size_t level = 0; level < Levels; ++level) {
      first_pass<n>(scratch + (p * Levels + level) * Plan<n>::padded_size, digits + level * n, plan, ahead);
    }
  }
  finish_product<S>(out, base, mix, scratch, ahead);
}

/// out = base + (digits of in) matrix: a `mixed_product` with one matrix.
template <class S, unsigned BaseBits, unsigned Levels, class Word, class In>
void matrix_product(Path /*path*/, Word* out, const Word* base, const In& in, const double* matrix, Upcoming upcoming,
                    std::int32_t* digits, double* scratch) {
  mixed_product<S, BaseBits, Levels>(out, base, in, OneMatrix<S>{matrix}, upcoming, digits, scratch);
}
