// The step of an unfolded rotation: several matrices, each times X^e - 1 for its own e, are summed into one on the fly.
// In the Fourier domain a monomial is a root of unity at each point, so it costs one multiplication.

/// X^e on the points of a block, but for a factor that depends on the block. That leaves e modulo the number of points.
class BlockMonomials {
 public:
  static const BlockMonomials& get() {
    static const BlockMonomials monomials;
    return monomials;
  }
  [[nodiscard]] const double* at(std::size_t exponent) const { return values_[exponent % points]; }

 private:
  static constexpr std::size_t points = width * width;

  BlockMonomials() {
    for (std::size_t i = 0; i < points * points; ++i) {
      const std::size_t point = i % points;
      double* lane = values_[i / points] + point / width * complex_size + point % width;
      put_root(lane[0], lane[width], static_cast<double>(i / points * point % points) / points);
    }
  }

  alignas(cache_line) double values_[points][2 * points];
};

/// X^e - 1, from a vector of `BlockMonomials` and the factor of its block.
TFHEPP2_INLINE Complex monomial_less_one(const Complex& shared, const Complex& root) {
  return multiply_add(shared, factor(root), {broadcast(-1), Doubles{}});
}

/// Mixes `Count` matrices.
template <class S, std::size_t Count>
struct MonomialMatrices {
  // Each entry is a chain of dependent multiplications, so several go side by side. With 32 registers those are two
  // vectors of one entry. With 16, the weights of two vectors would not fit, so they are up to four entries.
  static constexpr std::size_t vectors = registers == 32 || S::trimmed ? 2 : 1;
  static constexpr std::size_t rows = vectors == 2 ? 1 : S::rows % 4 == 0 ? 4 : S::rows % 3 == 0 ? 3 : 2 - S::rows % 2;
  using Part = Tile<rows == 2 && S::columns % 2 == 0 ? 2 : 1, rows, vectors>;
  using ProductPace = Pace<S, Count, vectors>;

  struct Term {
    const double* matrix;
    std::size_t exponent;
    const double* monomial;
  };
  const Term* terms;
  const Roots<S::degree>* roots;
  const Plan<S::degree>* plan;

  struct Entries {
    const double* matrices[Count];
    Held<vectors> weights[Count];

    TFHEPP2_INLINE Part tile(std::size_t offset, Lookahead& ahead) const {
      Part sums{};
#pragma GCC unroll 4
      for (std::size_t m = 0; m < Count; ++m) {
        TFHEPP2_UNROLL
        for (std::size_t i = 0; i < rows * Part::columns; ++i) {
          tick<ProductPace::per_reading>(ahead);
          const double* entry = matrices[m] + offset + Layout<S>::place(0, 0, i / Part::columns, i % Part::columns);
          accumulate(sums.entries[i], load_vectors<vectors, S::trimmed>(entry), weights[m], m == 0);
        }
      }
      return sums;
    }

    /// The whole product, with the weights on the inputs and not on the entries, which takes fewer multiplications.
    TFHEPP2_INLINE void multiply_by_rows(double* __restrict outputs, const double* __restrict inputs,
                                         std::size_t offset, Lookahead& ahead) const
      requires by_rows<S>
    {
      Held<S::columns> sums{};
#pragma GCC unroll 4
      for (std::size_t m = 0; m < Count; ++m) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < S::rows; ++row) {
          const Factor weighted =
              factor(multiply(load_complex(inputs + row * Layout<S>::block_size), factor(weights[m][0])));
          TFHEPP2_UNROLL
          for (std::size_t column = 0; column < S::columns; ++column) {
            tick<ProductPace::per_reading>(ahead);
            const Complex entry = load_complex(matrices[m] + offset + Layout<S>::place(0, 0, row, column));
            sums.at[column] = m + row == 0 ? multiply(entry, weighted) : multiply_add(entry, weighted, sums[column]);
          }
        }
      }
      TFHEPP2_UNROLL
      for (std::size_t column = 0; column < S::columns; ++column)
        store_complex(outputs + column * Layout<S>::block_size, sums[column]);
    }
  };

  struct Block {
    Term terms[Count];
    const double* roots[Count];

    TFHEPP2_INLINE Entries at(std::size_t j) const {
      Entries entries;
#pragma GCC unroll 4
      for (std::size_t m = 0; m < Count; ++m) {
        const Complex root{broadcast(roots[m][0]), broadcast(roots[m][1])};
        const Strided<1, const double> shared{terms[m].monomial};
        entries.matrices[m] = terms[m].matrix;
        TFHEPP2_UNROLL
        for (std::size_t i = 0; i < vectors; ++i) entries.weights[m].at[i] = monomial_less_one(shared[j + i], root);
      }
      return entries;
    }
  };

  TFHEPP2_INLINE Block at(std::size_t block) const {
    Block own;
#pragma GCC unroll 4
    for (std::size_t m = 0; m < Count; ++m) {
      own.terms[m] = terms[m];
      own.roots[m] = roots->at(plan->block_exponent(block) * terms[m].exponent);
    }
    return own;
  }
};

/// out += sum over m < count of (X^exponents[m] - 1) (digits of in) matrices[m], for 1 <= count <= Most adjacent
/// matrices.
template <class S, unsigned BaseBits, unsigned Levels, std::size_t Most, class Word>
void add_monomial_products(Path /*path*/, Word* out, const Word* in, const std::size_t* exponents, std::size_t count,
                           const double* matrices, Upcoming upcoming, std::int32_t* digits, double* scratch) {
  using Mix = MonomialMatrices<S, Most>;
  typename Mix::Term terms[Most];
  for (std::size_t m = 0; m < Most; ++m) {
    const std::size_t exponent = m < count ? exponents[m] : 0;  // X^0 - 1 is exactly 0
    terms[m] = {m < count ? matrices + m * S::size : matrices, exponent, BlockMonomials::get().at(exponent)};
  }
  const Mix mix{terms, &Roots<S::degree>::get(), &Plan<S::degree>::get()};
  mixed_product<S, BaseBits, Levels>(out, out, Factors<Word, 1>{{in}}, mix, upcoming, digits, scratch);
}
