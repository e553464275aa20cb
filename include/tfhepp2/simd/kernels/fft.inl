// The passes of the negacyclic FFT; see fft_plan.hpp. Each ticks once per pair of vectors and split.

/// A pass of radix 16 spills even with 32 registers. Only AVX-512 gains by it: NEON would take a tenth more
/// instructions.
template <std::size_t N>
using Plan = FftPlan<N, width, width == 8 ? 4 : 3>;

/// Real coefficients folded into complex ones: j + N/2 is the imaginary part of j.
template <std::size_t N, class T>
struct Folded {
  static constexpr std::size_t stride = N / 2 / Plan<N>::radix(0);
  const T* data;

  TFHEPP2_INLINE Complex operator[](std::size_t j) const {
    return {load_doubles(data + j * stride), load_doubles(data + j * stride + N / 2)};
  }
};

/// The way back: applies the last twiddles and adds the real results, taken modulo 1, to torus words. Where
/// the words are doubles, it stores those results plus 3, which has rounded them to multiples of 2^-51.
template <std::size_t N, class Word>
struct Unfolded {
  using Bits = Vector<std::uint64_t>;
  using Words = Vector<Word, width * sizeof(Word)>;
  static constexpr std::size_t stride = N / 2 / Plan<N>::radix(0);
  Word* data;
  const double* slopes;

  TFHEPP2_INLINE void put(std::size_t j, const Complex& z) const {
    const Doubles tangent = broadcast(slopes[2 * j]);
    const Doubles cosine = broadcast(slopes[2 * j + 1]);
    const Bits re = fraction(j == 0 ? z.re : multiply_add(z.im, tangent, z.re), cosine);
    const Bits im = fraction(j == 0 ? z.im : multiply_add(-z.re, tangent, z.im), cosine);
    Word* to = data + j * stride;
    if constexpr (std::is_same_v<Word, double>) {
      store(to, re);
      store(to + N / 2, im);
    } else if constexpr (sizeof(Word) == 8) {
      add(to, re << 13U);
      add(to + N / 2, im << 13U);
    } else {
      add(to, narrow(re));
      add(to + N / 2, narrow(im));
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

  TFHEPP2_INLINE static void add(Word* to, Words words) { store(to, load<Words>(to) + words); }
};

/// The first pass, from N real coefficients.
template <std::size_t N, class T>
TFHEPP2_NOINLINE void first_pass(double* work, const T* coefficients, const Plan<N>& plan, Lookahead& lookahead) {
  constexpr std::size_t stride = Plan<N>::stride(0);
  const SharedTwiddles twiddles{plan.template twiddles<0>(0)};
  Lookahead ahead = lookahead;
  for (std::size_t v = 0; v + 1 < stride; ++v) {
    transform<false, Plan<N>::radix(0)>(Strided<stride>{work + v * complex_size},
                                        Folded<N, T>{coefficients + v * width}, twiddles, ahead);
  }
  lookahead = ahead;
}

/// The inverse of the first pass, added to N torus words.
template <std::size_t N, class Word>
TFHEPP2_NOINLINE void last_pass(Word* words, const double* work, const Plan<N>& plan, Lookahead& lookahead) {
  constexpr std::size_t stride = Plan<N>::stride(0);
  Lookahead ahead = lookahead;
  for (std::size_t v = 0; v + 1 < stride; ++v) {
    transform<true, Plan<N>::radix(0)>(Unfolded<N, Word>{words + v * width, plan.slopes()},
                                       Strided<stride, const double>{work + v * complex_size}, NoTwiddles{}, ahead);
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
template <std::size_t N, std::size_t Inputs, std::size_t Outputs, std::size_t Pass = 0, class Leaf>
void descend(double* work, std::size_t node, const Plan<N>& plan, const Leaf& leaf, Lookahead& ahead) {
  const double* table = plan.template twiddles<Pass>(node);
  if constexpr (Pass == Plan<N>::outer_passes) {
    leaf(work, node, BlockTwiddles{{table}, {plan.lane_twiddles(node)}}, ahead);
  } else {
    constexpr std::size_t radix = Plan<N>::radix(Pass);
    constexpr std::size_t stride = Plan<N>::stride(Pass);
    if constexpr (Pass > 0) {
      for (std::size_t p = 0; p < Inputs; ++p) {
        middle_pass<false, radix, stride>(work + p * Plan<N>::padded_size, table, ahead);
      }
    }
    for (std::size_t t = 0; t < radix; ++t) {
      descend<N, Inputs, Outputs, Pass + 1>(work + t * stride * complex_size, node * radix + t, plan, leaf, ahead);
    }
    if constexpr (Pass > 0 && Outputs > 0) {
      for (std::size_t p = 0; p < Outputs; ++p) {
        middle_pass<true, radix, stride>(work + p * Plan<N>::padded_size, table, ahead);
      }
    }
  }
}
