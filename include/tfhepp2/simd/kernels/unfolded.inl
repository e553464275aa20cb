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
      put_root(lane[0], lane[width], static_cast<long double>(i / points * point % points) / points);
    }
  }

  alignas(cache_line) double values_[points][2 * points];
};

/// Mixes `Count` matrices.
template <class S, std::size_t Count>
struct MonomialMatrices {
  using ProductPace = Pace<S, Count>;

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
    Held<2> weights[Count];

    TFHEPP2_INLINE Held<2> entry(std::size_t offset, Lookahead& ahead) const {
      Held<2> sums{};
#pragma GCC unroll 3
      for (std::size_t m = 0; m < Count; ++m) {
        tick<ProductPace::per_pair>(ahead);
        accumulate(sums, load_pair<S>(matrices[m] + offset), weights[m], m == 0);
      }
      return sums;
    }
  };

  TFHEPP2_INLINE Entries at(std::size_t block, std::size_t j) const {
    Entries entries;
#pragma GCC unroll 3
    for (std::size_t m = 0; m < Count; ++m) {
      const double* root = roots->at(plan->block_exponent(block) * terms[m].exponent);
      const Factor own = factor({broadcast(root[0]), broadcast(root[1])});
      const Strided<1, const double> shared{terms[m].monomial};
      const Complex minus_one{broadcast(-1), Doubles{}};
      entries.matrices[m] = terms[m].matrix;
      entries.weights[m] = {{multiply_add(shared[j], own, minus_one), multiply_add(shared[j + 1], own, minus_one)}};
    }
    return entries;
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
  add_mixed_product<S, BaseBits, Levels, false>(out, in, 0, mix, upcoming, digits, scratch);
}
