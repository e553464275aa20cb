// The passes of the negacyclic FFT; see fft_plan.hpp. Each ticks once per pair of vectors and split.

/// A pass of radix 16 spills even with 32 registers. Only AVX-512 gains by it: NEON would take a tenth more
/// instructions.
template <std::size_t N>
using Plan = FftPlan<N, width, width == 8 ? 4 : 3>;

/// Real coefficients folded into complex ones: j + N/2 is the imaginary part of j. In memory that is `Half` numbers on,
/// and the inputs of a split lie `Stride` apart.
template <std::size_t Stride, std::size_t Half, class T = std::int32_t>
struct Folded {
  const T* data;

  TFHEPP2_INLINE Complex operator[](std::size_t j) const {
    return {load_doubles(data + j * Stride), load_doubles(data + j * Stride + Half)};
  }
};

/// A polynomial of signed words of any width, folded into complex numbers and times a factor.
template <std::size_t Stride, std::size_t Half, class Word>
struct Scaled {
  const Word* data;
  double factor;

  TFHEPP2_INLINE Complex operator[](std::size_t j) const { return {part(j * Stride), part(j * Stride + Half)}; }

  TFHEPP2_INLINE Doubles part(std::size_t at) const {
    if constexpr (sizeof(Word) == 8) {
      return opaque(opaque(to_doubles(load<Vector<std::uint64_t>>(data + at))) * factor);
    } else {
      return opaque(load_doubles(reinterpret_cast<const std::int32_t*>(data + at)) * factor);
    }
  }
};

/// The way back: applies the last twiddles, and stores the real results, taken modulo 1, plus the torus words `base`.
/// Where the words are doubles, it stores those results plus 3, which has rounded them to multiples of 2^-51.
template <std::size_t Stride, std::size_t Half, class Word>
struct Unfolded {
  using Bits = Vector<std::uint64_t>;
  Word* data;
  const Word* base;
  const double* slopes;

  TFHEPP2_INLINE void put(std::size_t j, const Complex& z) const {
    const Doubles tangent = broadcast(slopes[2 * j]);
    const Doubles cosine = broadcast(slopes[2 * j + 1]);
    const Bits re = fraction(j == 0 ? z.re : multiply_add(z.im, tangent, z.re), cosine);
    const Bits im = fraction(j == 0 ? z.im : multiply_add(-z.re, tangent, z.im), cosine);
    const std::size_t at = j * Stride;
    if constexpr (std::is_same_v<Word, double>) {
      store(data + at, re);
      store(data + at + Half, im);
    } else if constexpr (sizeof(Word) == 8) {
      add(at, re << 13U);
      add(at + Half, im << 13U);
    } else if constexpr (Half == width) {
      add(at, halves<false>(re, im));
    } else {
      add(at, narrow(re));
      add(at + Half, narrow(im));
    }
  }

  /// Of x * y, whose size is below 2^51. Adding `big` rounds it to an integer. Less that integer and plus `small`, it
  /// has its fraction as a fixed-point number at the bottom of the mantissa: 32 bits of it, or 51.
  TFHEPP2_INLINE static Bits fraction(Doubles x, Doubles y) {
    constexpr double big = 0x1.8p52;
    constexpr double small = sizeof(Word) == 4 ? 0x1.8p20 : 3;
    const Doubles whole = opaque(opaque(multiply_add(x, y, broadcast(big))) - (big + small));
    return __builtin_bit_cast(Bits, multiply_add(x, y, -whole));
  }

  template <class Words>
  TFHEPP2_INLINE void add(std::size_t at, Words words) const {
    store(data + at, load<Words>(base + at) + words);
  }
};

/// The first pass, from N real coefficients: a `Folded` or a `Scaled`.
template <std::size_t N, class In>
TFHEPP2_INLINE void first_splits(double* work, In in, const Plan<N>& plan, Lookahead& lookahead) {
  constexpr std::size_t stride = Plan<N>::stride(0);
  const SharedTwiddles twiddles{plan.template twiddles<0>(0)};
  Lookahead ahead = lookahead;
  for (std::size_t v = 0; v + 1 < stride; ++v, in.data += width)
    transform<false, Plan<N>::radix(0)>(Strided<stride>{work + v * complex_size}, in, twiddles, ahead);
  lookahead = ahead;
}

template <std::size_t N, class T>
TFHEPP2_NOINLINE void first_pass(double* work, const T* coefficients, const Plan<N>& plan, Lookahead& ahead) {
  first_splits<N>(work, Folded<N / 2 / Plan<N>::radix(0), N / 2, T>{coefficients}, plan, ahead);
}

/// The inverse of the first pass, plus the N torus words of `base`, which may be `words`.
template <std::size_t N, class Word>
TFHEPP2_NOINLINE void last_pass(Word* words, const Word* base, const double* work, const Plan<N>& plan,
                                Lookahead& lookahead) {
  constexpr std::size_t stride = Plan<N>::stride(0);
  Lookahead ahead = lookahead;
  for (std::size_t v = 0; v + 1 < stride; ++v) {
    const Unfolded<N / 2 / Plan<N>::radix(0), N / 2, Word> out{words + v * width, base + v * width, plan.slopes()};
    transform<true, Plan<N>::radix(0)>(out, Strided<stride, const double>{work + v * complex_size}, NoTwiddles{},
                                       ahead);
  }
  lookahead = ahead;
}

/// A later outer pass, in place.
template <bool Inverse, std::size_t Radix, std::size_t Stride>
TFHEPP2_NOINLINE void middle_pass(double* work, const double* table, Lookahead& lookahead) {
  Lookahead ahead = lookahead;
  for (std::size_t v = 0; v < Stride; ++v) {
    const Strided<Stride> data{work + v * complex_size};
    transform<Inverse, Radix>(data, data, SharedTwiddles{table}, ahead);
  }
  lookahead = ahead;
}

/// The twiddles of one block.
struct BlockTwiddles {
  SharedTwiddles shared;
  LaneTwiddles lanes;
};

template <class Out, class In>
TFHEPP2_INLINE void forward_block(Out&& out, const In& in, const BlockTwiddles& twiddles, Lookahead& ahead) {
  Held<width> x;
  transform<false, width>(x, in, twiddles.shared, ahead);
  transpose(x);
  transform<false, width>(out, x, twiddles.lanes, ahead);
}

template <class Out, class In>
TFHEPP2_INLINE void inverse_block(Out&& out, const In& in, const BlockTwiddles& twiddles, Lookahead& ahead) {
  Held<width> x;
  transform<true, width>(x, in, twiddles.lanes, ahead);
  transpose(x);
  transform<true, width>(out, x, twiddles.shared, ahead);
}

/// Takes `Inputs` polynomials from the first pass down to their blocks, depth first so that the data stays in cache.
/// There `leaf(work, block, twiddles, ahead)` turns them into `Outputs` polynomials, which come back up the same way.
/// Each stands for `Abreast` of them.
template <std::size_t N, std::size_t Inputs, std::size_t Outputs, std::size_t Abreast = 1, std::size_t Pass = 0,
          class Leaf>
void descend(double* work, std::size_t node, const Plan<N>& plan, const Leaf& leaf, Lookahead& ahead) {
  const double* table = plan.template twiddles<Pass>(node);
  if constexpr (Pass == Plan<N>::outer_passes) {
    leaf(work, node, BlockTwiddles{{table}, {plan.lane_twiddles(node)}}, ahead);
  } else {
    constexpr std::size_t radix = Plan<N>::radix(Pass);
    constexpr std::size_t stride = Plan<N>::stride(Pass) * Abreast;
    if constexpr (Pass > 0) {
      for (std::size_t p = 0; p < Inputs; ++p) {
        middle_pass<false, radix, stride>(work + p * Plan<N>::padded_size * Abreast, table, ahead);
      }
    }
    for (std::size_t t = 0; t < radix; ++t) {
      descend<N, Inputs, Outputs, Abreast, Pass + 1>(work + t * stride * complex_size, node * radix + t, plan, leaf,
                                                     ahead);
    }
    if constexpr (Pass > 0 && Outputs > 0) {
      for (std::size_t p = 0; p < Outputs; ++p) {
        middle_pass<true, radix, stride>(work + p * Plan<N>::padded_size * Abreast, table, ahead);
      }
    }
  }
}
