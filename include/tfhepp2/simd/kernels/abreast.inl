// The step of an unfolded rotation for `width` accumulators *abreast*, one in each lane. Nothing is transposed, and one
// reading of the key serves them all. Each number goes through the operations of unfolded.inl, so the bits are the
// same.
//
// A point of a transform takes the place of a whole vector there. So all strides are `width` times as long.

/// Accumulators abreast lie in the order of the first pass, in pieces of the coefficients that it splits together.
template <std::size_t N>
struct Pieces {
  static constexpr std::size_t radix = Plan<N>::radix(0);
  static constexpr std::size_t count = N / 2 / radix;
  static constexpr std::size_t size = radix * complex_size;

  /// Of the first lane of coefficient i of some polynomials that lie end to end.
  static constexpr std::size_t place(std::size_t i) {
    return (i / N * count + i % count) * size + i % (N / 2) / count * complex_size + i % N / (N / 2) * width;
  }
};

/// Rearranges `count` samples of `size` words from end to end to abreast, or `Back`, in groups of `width`. `copy` is
/// scratch for a group.
template <std::size_t N, bool Back, class Word>
void line_up_samples(Path /*path*/, Word* words, std::size_t count, std::size_t size, Word* copy) {
  for (; count > 0; count -= width, words += width * size) {
    __builtin_memcpy(copy, words, width * size * sizeof(Word));
    for (std::size_t i = 0; i < width * size; ++i) {
      const std::size_t apart = i % width * size + i / width;
      const std::size_t abreast = Pieces<N>::place(i / width) + i % width;
      words[Back ? apart : abreast] = copy[Back ? abreast : apart];
    }
  }
}

/// Decomposes one polynomial, and takes each level through the first pass. The digits are made a piece early, since a
/// load must wait for a wider store.
template <std::size_t N, unsigned BaseBits, unsigned Levels, class Word>
TFHEPP2_NOINLINE void first_pass_abreast(double* work, const Word* words, const Plan<N>& plan, Lookahead ahead) {
  constexpr std::size_t size = Pieces<N>::size;
  const SharedTwiddles twiddles{plan.template twiddles<0>(0)};
  alignas(cache_line) std::int32_t digits[2][Levels * size];
  for (std::size_t piece = 0; piece <= Pieces<N>::count; ++piece) {
    if (piece < Pieces<N>::count)
      write_digits<size, BaseBits, Levels>(digits[piece % 2], Factors<Word, 1>{{words + piece * size}}, ahead);
#pragma GCC unroll 1
    for (std::size_t level = 0; piece > 0 && level < Levels; ++level) {
      double* const spectrum = work + level * Plan<N>::padded_size * width + (piece - 1) * complex_size;
      transform<false, Pieces<N>::radix>(Strided<Plan<N>::stride(0) * width>{spectrum},
                                         Folded<complex_size, width>{digits[(piece - 1) % 2] + level * size}, twiddles,
                                         ahead);
    }
  }
}

template <std::size_t N, class Word>
TFHEPP2_NOINLINE void last_pass_abreast(Word* words, const double* work, const Plan<N>& plan, Lookahead ahead) {
  for (std::size_t piece = 0; piece < Pieces<N>::count; ++piece, words += Pieces<N>::size, work += complex_size) {
    transform<true, Pieces<N>::radix>(Unfolded<complex_size, width, Word>{words, words, plan.slopes()},
                                      Strided<Plan<N>::stride(0) * width, const double>{work}, NoTwiddles{}, ahead);
  }
}

/// One lane of `LaneTwiddles`, for all lanes.
struct TwiddlesOfLane {
  const double* table;
  TFHEPP2_INLINE Factor operator[](std::size_t j) const {
    return factor(broadcast_lane(table + (j - 1) * complex_size));
  }
};

/// The last split of a block, in place. Lane l of vector j of `forward_block` is point `l * width + j` here.
template <bool Inverse>
TFHEPP2_NOINLINE void innermost_pass(double* work, const double* table, Lookahead ahead) {
  for (std::size_t lane = 0; lane < width; ++lane) {
    const Strided<1> points{work + lane * width * complex_size};
    transform<Inverse, width>(points, points, TwiddlesOfLane{table + lane}, ahead);
  }
}

/// The leaf of such a step, for `Count` matrices of shape S.
template <class S, std::size_t Count>
struct AbreastBlock {
  static constexpr std::size_t padded_size = Plan<S::degree>::padded_size * width;
  static constexpr std::size_t monomials_size = width * width * Count * complex_size;

  const double* matrices;
  const std::size_t* exponents;  ///< `Count` for each lane
  const double* monomials;       ///< those of `BlockMonomials`, by point and then by matrix

  void operator()(double* work, std::size_t block, const BlockTwiddles& twiddles, Lookahead& ahead) const {
    for (std::size_t row = 0; row < S::rows; ++row) {
      middle_pass<false, width, width>(work + row * padded_size, twiddles.shared.table, ahead);
      innermost_pass<false>(work + row * padded_size, twiddles.lanes.table, ahead);
    }
    mix(work, block);
    for (std::size_t column = 0; column < S::columns; ++column) {
      innermost_pass<true>(work + column * padded_size, twiddles.lanes.table, ahead);
      middle_pass<true, width, width>(work + column * padded_size, twiddles.shared.table, ahead);
    }
  }

  TFHEPP2_NOINLINE void mix(double* work, std::size_t block) const {
    alignas(cache_line) double roots[Count][complex_size];
    const std::size_t block_exponent = Plan<S::degree>::get().block_exponent(block);
    const auto& circle = Roots<S::degree>::get();
    for (std::size_t i = 0; i < width * Count; ++i) {
      const double* root = circle.at(block_exponent * exponents[i]);
      roots[i % Count][i / Count] = root[0];
      roots[i % Count][width + i / Count] = root[1];
    }
    // Each point asks for its share of the key half a block on, which leaves memory the time to answer.
    constexpr std::size_t share = Layout<S>::place(1, 0, 0, 0) * sizeof(double) / (width * width);
    auto ahead = reinterpret_cast<std::uintptr_t>(matrices + Layout<S>::place(block, width / 2, 0, 0));
    const double* own = monomials;
    for (std::size_t j = 0; j < width; ++j) {
      const double* entries = matrices + Layout<S>::place(block, j, 0, 0);
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < width; ++lane, ahead += share) {
        Held<Count> weights;
        TFHEPP2_UNROLL
        for (std::size_t m = 0; m < Count; ++m, own += complex_size) {
          weights.at[m] = monomial_less_one(load_complex(own), load_complex(roots[m]));
          Lookahead lines{ahead + m * S::size * sizeof(double), cache_line};
          tick<divide_up(share, cache_line)>(lines);
        }
        multiply_point(work + (lane * width + j) * complex_size, entries + lane, weights);
      }
    }
  }

  TFHEPP2_INLINE static void multiply_point(double* point, const double* entries, const Held<Count>& weights) {
    Held<1> sums[S::columns]{};
#pragma GCC unroll 8
    for (std::size_t row = 0; row < S::rows; ++row) {
      Held<1> mixed[S::columns]{};
      TFHEPP2_UNROLL
      for (std::size_t i = 0; i < Count * S::columns; ++i) {
        const double* entry = entries + i / S::columns * S::size + Layout<S>::place(0, 0, row, i % S::columns);
        accumulate(mixed[i % S::columns], {{broadcast_lane(entry)}}, {{weights[i / S::columns]}}, i < S::columns);
      }
      const Held<1> digits = load_vectors<1>(point + row * padded_size);
      TFHEPP2_UNROLL
      for (std::size_t column = 0; column < S::columns; ++column)
        accumulate(sums[column], digits, mixed[column], row == 0);
    }
    TFHEPP2_UNROLL
    for (std::size_t column = 0; column < S::columns; ++column)
      store_complex(point + column * padded_size, sums[column][0]);
  }
};

/// How many accumulators go abreast for `Count` matrices of shape S, or 0 where that gains nothing: with two lanes,
/// with more weights than the registers hold, or beside a product that takes fewer multiplications.
template <class S, std::size_t Count>
constexpr std::size_t lanes_abreast(Path /*path*/) {
  return width >= 4 && Count <= 4 && !S::trimmed && !by_rows<S> ? width : 0;
}

/// As `add_monomial_products` with `Count` matrices and exponents, in place, for each accumulator of one group.
/// `scratch` is `width` times that of a product.
template <class S, unsigned BaseBits, unsigned Levels, std::size_t Count, class Word>
void add_group_products(Path /*path*/, Word* words, const std::size_t* exponents, const double* matrices,
                        double* scratch) {
  using Leaf = AbreastBlock<S, Count>;
  constexpr std::size_t n = S::degree;
  static_assert(width * Layout<S>::spectra + Leaf::monomials_size <= width * S::scratch_size);
  double* const monomials = scratch + width * Layout<S>::spectra;
  for (std::size_t i = 0; i < Count * width; ++i) {
    const std::size_t m = i / width;
    const std::size_t j = i % width;
    Held<width> points;
    for (std::size_t lane = 0; lane < width; ++lane)
      points.at[lane] = load_complex(BlockMonomials::get().at(exponents[lane * Count + m]) + j * complex_size);
    transpose(points);
    for (std::size_t lane = 0; lane < width; ++lane)
      store_complex(monomials + ((j * width + lane) * Count + m) * complex_size, points[lane]);
  }

  const auto& plan = Plan<n>::get();
  Lookahead idle = look_ahead({}, 1, scratch);
  for (std::size_t p = 0; p < S::columns; ++p)
    first_pass_abreast<n, BaseBits, Levels>(scratch + p * Levels * Leaf::padded_size, words + p * n * width, plan,
                                            idle);
  descend<n, S::rows, S::columns, width>(scratch, 0, plan, Leaf{matrices, exponents, monomials}, idle);
  for (std::size_t p = S::columns; p-- > 0;)
    last_pass_abreast<n>(words + p * n * width, scratch + p * Leaf::padded_size, plan, idle);
}
