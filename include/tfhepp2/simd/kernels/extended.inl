// The step of an extended rotation. `Parts` accumulators stand for one of `Parts` times the degree, in a variable Y
// with Y^Parts = X. Part r of Y^e times that is part (r - e) mod Parts, times X^(e / Parts), and times X again if r is
// below e mod Parts. So the spectra of all parts are mixed, and then share one reading of each matrix.

/// The leaf of such a step, for `Count` matrices of shape S.
template <class S, std::size_t Count, std::size_t Parts>
struct ExtendedBlock {
  static constexpr std::size_t block_size = Layout<S>::block_size;
  static constexpr std::size_t padded_size = Plan<S::degree>::padded_size;

  const double* matrices;
  const std::size_t* exponents;
  double* spectra;

  TFHEPP2_NOINLINE void operator()(double* work, std::size_t block, const BlockTwiddles& block_twiddles,
                                   Lookahead& lookahead) const {
    const BlockTwiddles twiddles = block_twiddles;
    double* const inputs = spectra;
    double* const outputs = spectra + Parts * S::rows * block_size;
    Lookahead ahead = lookahead;
#pragma GCC unroll 1
    for (std::size_t p = 0; p < Parts * S::rows; ++p)
      forward_block(Strided<1>{inputs + p * block_size}, Strided<1>{work + p * padded_size}, twiddles, ahead);

    // Both monomials of each matrix, on the points of this block.
    alignas(cache_line) double monomials[2 * Count][block_size];
    const std::size_t block_exponent = Plan<S::degree>::get().block_exponent(block);
    for (std::size_t i = 0; i < 2 * Count; ++i) {
      const std::size_t exponent = exponents[i / 2] / Parts + i % 2;
      const double* root = Roots<S::degree>::get().at(block_exponent * exponent);
      const Factor own = factor({broadcast(root[0]), broadcast(root[1])});
      const Strided<1, const double> shared{BlockMonomials::get().at(exponent)};
      TFHEPP2_UNROLL
      for (std::size_t j = 0; j < width; ++j) store_complex(monomials[i] + j * complex_size, multiply(shared[j], own));
    }
#pragma GCC unroll 1
    for (std::size_t j = 0; j < width; ++j) {
      const std::size_t place = j * complex_size;
      mix(outputs + place, inputs + place, monomials[0] + place, matrices + Layout<S>::place(block, j, 0, 0), ahead);
    }
#pragma GCC unroll 1
    for (std::size_t p = 0; p < Parts * S::columns; ++p)
      inverse_block(Strided<1>{work + p * padded_size}, Strided<1>{outputs + p * block_size}, twiddles, ahead);
    lookahead = ahead;
  }

  /// For one vector of points. The sums of so many parts stay in registers together.
  TFHEPP2_INLINE void mix(double* __restrict outputs, const double* __restrict inputs,
                          const double* __restrict monomials, const double* __restrict entries,
                          Lookahead& ahead) const {
    constexpr std::size_t group = Parts * S::columns * 4 <= registers ? Parts : 2;
#pragma GCC unroll 1
    for (std::size_t first = 0; first < Parts; first += group) {
      Held<group * S::columns> sums{};
#pragma GCC unroll 1
      for (std::size_t m = 0; m < Count; ++m) {
        const std::size_t turn = exponents[m] % Parts;
        TFHEPP2_UNROLL
        for (std::size_t i = 0; i < group; ++i) {
          const std::size_t part = first + i;
          const Factor monomial = factor(load_complex(monomials + (2 * m + (part < turn ? 1 : 0)) * block_size));
          const double* moved = inputs + (part - turn) % Parts * S::rows * block_size;
          TFHEPP2_UNROLL
          for (std::size_t row = 0; row < S::rows; ++row) {
            const Complex own = load_complex(inputs + (part * S::rows + row) * block_size);
            const Complex digits = multiply_add(load_complex(moved + row * block_size), monomial, {-own.re, -own.im});
            TFHEPP2_UNROLL
            for (std::size_t column = 0; column < S::columns; ++column) {
              Complex& sum = sums.at[i * S::columns + column];
              sum = multiply_add(
                  digits, factor(load_complex(entries + m * S::size + Layout<S>::place(0, 0, row, column))), sum);
            }
            tick(ahead);
          }
        }
      }
      TFHEPP2_UNROLL
      for (std::size_t i = 0; i < group * S::columns; ++i)
        store_complex(outputs + (first * S::columns + i) * block_size, sums[i]);
    }
  }
};

/// words += sum over m < Count of (Y^exponents[m] - 1) (digits of words) matrices[m], for adjacent matrices. `scratch`
/// is `Parts` times that of a product.
template <class S, unsigned BaseBits, unsigned Levels, std::size_t Count, std::size_t Parts, class Word>
void add_extended_products(Path /*path*/, Word* words, const std::size_t* exponents, const double* matrices,
                           Upcoming upcoming, std::int32_t* digits, double* scratch) {
  constexpr std::size_t n = S::degree;
  constexpr std::size_t polynomials = Parts * S::columns;
  constexpr std::size_t ticks =
      Parts * (Pace<S>::in_transforms + Count * S::rows * Plan<n>::vectors) + polynomials * n / lanes<Word>;
  const auto& plan = Plan<n>::get();
  Lookahead ahead = look_ahead(upcoming, ticks, scratch);
  for (std::size_t p = 0; p < polynomials; ++p) {
    decompose<n, BaseBits, Levels>(digits, Factors<Word, 1>{{words + p * n}}, ahead);
    for (std::size_t level = 0; level < Levels; ++level)
      first_pass<n>(scratch + (p * Levels + level) * Plan<n>::padded_size, digits + level * n, plan, ahead);
  }
  descend<n, Parts * S::rows, polynomials>(
      scratch, 0, plan, ExtendedBlock<S, Count, Parts>{matrices, exponents, scratch + Parts * Layout<S>::spectra},
      ahead);
  for (std::size_t p = polynomials; p-- > 0;)
    last_pass<n>(words + p * n, words + p * n, scratch + p * Plan<n>::padded_size, plan, ahead);
}
