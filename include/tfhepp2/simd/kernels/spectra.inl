// Single polynomials in the Fourier domain, as N doubles in the order of their blocks.

/// The transform of `coefficients * scale`, without the division that a matrix has.
template <std::size_t N, class Integer>
void write_spectrum(Path /*path*/, double* spectrum, const Integer* coefficients, double scale, double* scratch) {
  transform_polynomial<N>({spectrum}, coefficients, scale * N / 2, scratch);
}

/// The leaf of the way back, which divides by the N/2 that the inverse transform leaves.
template <std::size_t N>
struct LoadBlock {
  const double* spectrum;

  TFHEPP2_INLINE Complex operator[](std::size_t j) const {
    const Complex z = load_complex(spectrum + j * complex_size);
    return {z.re * (2.0 / N), z.im * (2.0 / N)};
  }

  TFHEPP2_NOINLINE void operator()(double* work, std::size_t block, const BlockTwiddles& twiddles,
                                   Lookahead& ahead) const {
    inverse_block(Strided<1>{work}, LoadBlock{spectrum + block * width * complex_size}, twiddles, ahead);
  }
};

/// Adds the polynomial of a spectrum, modulo 1, to N torus words.
template <std::size_t N, class Word>
void add_spectrum(Path /*path*/, Word* words, const double* spectrum, double* scratch) {
  Lookahead ahead = look_ahead({}, 1, scratch);
  descend<N, 0, 1>(scratch, 0, Plan<N>::get(), LoadBlock<N>{spectrum}, ahead);
  last_pass<N>(words, words, scratch, Plan<N>::get(), ahead);
}

/// out = a b, or out += a b if it `Adds`. `out` may be either.
template <std::size_t N, bool Adds>
void multiply_spectra(Path /*path*/, double* out, const double* a, const double* b) {
  for (std::size_t i = 0; i < N; i += complex_size) {
    const Factor other = factor(load_complex(b + i));
    store_complex(out + i, Adds ? multiply_add(load_complex(a + i), other, load_complex(out + i))
                                : multiply(load_complex(a + i), other));
  }
}

/// Writes the digit polynomials of N words, level after level.
template <std::size_t N, unsigned BaseBits, unsigned Levels, class Word>
void decompose_words(Path /*path*/, std::int32_t* digits, const Word* words) {
  Lookahead ahead = look_ahead({}, 1, digits);
  decompose<N, BaseBits, Levels>(digits, Factors<Word, 1>{{words}}, ahead);
}
