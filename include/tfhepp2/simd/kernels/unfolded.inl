// The step of an unfolded rotation: several matrices, each times X^e - 1 for its own e, share one set of transforms.
// In the Fourier domain a monomial is a root of unity at each point, so it costs one multiplication.

/// Mixes up to `Most` matrices that lie one after the other.
template <class S, std::size_t Most>
struct MonomialMatrices {
  using ProductPace = Pace<S, Most>;
  static constexpr std::size_t block_size = Layout<S>::block_size;

  const double* matrices;
  const std::size_t* exponents;
  std::size_t count;
  const Roots<S::degree>* roots;
  const Plan<S::degree>* plan;
  double* monomials;  ///< per matrix: a block of X^e up to the block's own factor, then the current block of X^e - 1

  TFHEPP2_INLINE void operator()(Held<width>& sums, const double* spectra, std::size_t block, std::size_t column,
                                 Lookahead& ahead) const {
    if (column == 0) enter(block);
    const double* entries = matrices + Layout<S>::entry(block, 0, column);
    add_half<0>(sums, spectra, entries, ahead);
    if constexpr (width > part) add_half<part>(sums, spectra, entries, ahead);
  }

 private:
  static constexpr std::size_t part = width > 2 ? width / 2 : width;  // the sums of a whole block would spill

  TFHEPP2_INLINE void enter(std::size_t block) const {
    for (std::size_t m = 0; m < count; ++m) {
      const double* root = roots->at(plan->block_exponent(block) * exponents[m]);
      const Factor own = factor({broadcast(root[0]), broadcast(root[1])});
      const Strided<1> data{monomials + 2 * m * block_size};
      TFHEPP2_UNROLL
      for (std::size_t j = 0; j < width; ++j) data.put(width + j, multiply_add(data[j], own, {broadcast(-1), Doubles{}}));
    }
  }

  template <std::size_t First>
  TFHEPP2_INLINE void add_half(Held<width>& sums, const double* spectra, const double* entries, Lookahead& ahead) const {
    TFHEPP2_UNROLL
    for (std::size_t j = First; j < First + part; ++j) sums.at[j] = Complex{};
#pragma GCC unroll 1
    for (std::size_t m = 0; m < count; ++m) {
      Held<part> product;
      multiply_column<S, ProductPace::per_pair, First>(product, spectra, entries + m * S::size, ahead);
      const Strided<1> monomial{monomials + (2 * m + 1) * block_size};
      TFHEPP2_UNROLL
      for (std::size_t j = 0; j < part; ++j) {
        sums.at[First + j] = multiply_add(product.at[j], factor(monomial[First + j]), sums.at[First + j]);
      }
    }
  }
};

/// out += sum over m of (X^exponents[m] - 1) (digits of in) matrices[m]. `monomials` is 256 doubles per matrix.
template <class S, unsigned BaseBits, unsigned Levels, std::size_t Most, class Word>
void add_monomial_products(Path /*path*/, Word* out, const Word* in, const std::size_t* exponents, std::size_t count,
                           const double* matrices, Upcoming upcoming, std::int32_t* digits, double* scratch,
                           double* monomials) {
  constexpr std::size_t points = width * width;
  const auto& roots = Roots<S::degree>::get();
  for (std::size_t m = 0; m < count; ++m) {
    double* block = monomials + 2 * m * Layout<S>::block_size;
    for (std::size_t point = 0; point < points; ++point) {
      const double* root = roots.at(2 * S::degree / points * point * exponents[m]);
      block[point / width * complex_size + point % width] = root[0];
      block[point / width * complex_size + point % width + width] = root[1];
    }
  }
  const MonomialMatrices<S, Most> mix{matrices, exponents, count, &roots, &Plan<S::degree>::get(), monomials};
  add_mixed_product<S, BaseBits, Levels, false>(out, in, 0, mix, upcoming, digits, scratch);
}
