// Exact products modulo a prime q, by the number-theoretic transform; see ntt_plan.hpp. Between the steps, values lie
// below 2q. The path supplies `multiply_even`, `wide_product_bits` and, if that is 52, `multiply_52`.

template <bool High, class V>
V multiply_52(V a, V b);

template <class T>
struct Field {
  using Word = typename T::Word;
  using V = Vector<Word>;
  using Quads = Vector<std::uint64_t>;
  static constexpr Word q = T::modulus;
  static constexpr unsigned product_bits = sizeof(Word) == 4 ? 32 : wide_product_bits;
  static constexpr Word low_mask = static_cast<Word>(UINT64_MAX >> (64 - product_bits));
  static constexpr Word inverse = [] {  // of q, modulo 2^product_bits, by Newton's iteration
    Word x = q;
    for (int step = 0; step < 5; ++step) x *= 2 - q * x;
    return x & low_mask;
  }();

  TFHEPP2_INLINE static V low(V a, V b) {
    if constexpr (product_bits == 52) return multiply_52<false>(a, b);
    return a * b;
  }

  TFHEPP2_INLINE static V high(V a, V b) {
    const auto x = __builtin_bit_cast(Quads, a);
    const auto y = __builtin_bit_cast(Quads, b);
    constexpr std::uint64_t half = UINT32_MAX;
    if constexpr (product_bits == 32) {
      return __builtin_bit_cast(V, multiply_even(x, y) >> 32U | (multiply_even(x >> 32U, y >> 32U) & ~half));
    } else if constexpr (product_bits == 52) {
      return multiply_52<true>(a, b);
    } else {
      const Quads middle = multiply_even(x >> 32U, y) + (multiply_even(x, y) >> 32U);
      return multiply_even(x >> 32U, y >> 32U) + (middle >> 32U) +
             ((multiply_even(x, y >> 32U) + (middle & half)) >> 32U);
    }
  }

  /// Takes `bound` off what reaches it.
  TFHEPP2_INLINE static V reduce(V x, Word bound = 2 * q) {
    const V less = x - bound;
    return less < x ? less : x;
  }

  /// x w, for x below 4q (Shoup).
  TFHEPP2_INLINE static V times(V x, V w, V quotient) {
    return (low(x, w) - low(high(x, quotient), V{} + q)) & low_mask;
  }

  /// a b / 2^product_bits (Montgomery).
  TFHEPP2_INLINE static V product(V a, V b) { return high(a, b) - high(low(low(a, b), V{} + inverse), V{} + q) + q; }

  template <bool Inverse>
  TFHEPP2_INLINE static void butterfly(V& a, V& b, V w, V quotient) {
    const V t = Inverse ? b : times(b, w, quotient);
    b = Inverse ? times(a - t + 2 * q, w, quotient) : reduce(a - t + 2 * q);
    a = reduce(a + t);
  }
};

template <class T, std::size_t N>
using PlanModulo = NttPlan<T, N, lanes<typename T::Word>, Field<T>::product_bits>;

/// The passes within a pair of vectors, from runs of `Run` lanes down, or back up. `place` is that of their twiddles.
template <class T, bool Inverse, std::size_t Run, class V, class Factors>
TFHEPP2_INLINE void lane_passes(V& a, V& b, const Factors& twiddles, std::size_t place) {
  if constexpr (Run > 0) {
    constexpr std::size_t count = lanes<typename T::Word>;
    if constexpr (Inverse) lane_passes<T, Inverse, Run / 2>(a, b, twiddles, place + count);
    if constexpr (!Inverse) interleave<Run>(a, b, std::make_index_sequence<count>{});
    Field<T>::template butterfly<Inverse>(a, b, load<V>(twiddles.values.data() + place),
                                          load<V>(twiddles.quotients.data() + place));
    if constexpr (Inverse) interleave<Run>(a, b, std::make_index_sequence<count>{});
    if constexpr (!Inverse) lane_passes<T, Inverse, Run / 2>(a, b, twiddles, place + count);
  }
}

/// In place. The inverse leaves a factor N.
template <class T, std::size_t N, bool Inverse>
TFHEPP2_NOINLINE void ntt(typename T::Word* data, Lookahead& lookahead) {
  using F = Field<T>;
  using V = typename F::V;
  using Tables = PlanModulo<T, N>;
  constexpr std::size_t count = lanes<typename T::Word>;
  const auto& twiddles = Inverse ? Tables::get().inverse : Tables::get().forward;
  Lookahead ahead = lookahead;
  for (std::size_t pass = 1; pass < N / count; pass *= 2) {
    const std::size_t groups = Inverse ? N / count / 2 / pass : pass;
    const std::size_t half = N / 2 / groups;
    for (std::size_t group = 0; group < groups; ++group) {
      const V w = V{} + twiddles.shared.values[groups + group];
      const V quotient = V{} + twiddles.shared.quotients[groups + group];
      for (std::size_t i = 2 * half * group; i < 2 * half * group + half; i += count) {
        V a = load<V>(data + i);
        V b = load<V>(data + i + half);
        if (Inverse && half == count)
          lane_passes<T, true, count / 2>(a, b, twiddles.by_lane, i / 2 * Tables::lane_passes);
        F::template butterfly<Inverse>(a, b, w, quotient);
        if (!Inverse && half == count)
          lane_passes<T, false, count / 2>(a, b, twiddles.by_lane, i / 2 * Tables::lane_passes);
        store(data + i, a);
        store(data + i + half, b);
        tick(ahead);
      }
    }
  }
  lookahead = ahead;
}

/// Sets one entry of a matrix of shape S, which is laid out in the order that a product reads it. `scratch` is N words.
template <class S, class T, class Word>
void transform_modular_entry(Path /*path*/, Word* matrix, std::size_t row, std::size_t column, const T* polynomial,
                             Word* scratch) {
  using V = Vector<Word>;
  __builtin_memcpy(scratch, polynomial, S::degree * sizeof(Word));
  Lookahead ahead{reinterpret_cast<std::uintptr_t>(scratch), 0};
  ntt<T, S::degree, false>(scratch, ahead);
  const V scale = V{} + PlanModulo<T, S::degree>::get().entry_scale;
  for (std::size_t i = 0; i < S::degree; i += lanes<Word>) {
    store(matrix + (column * S::degree + i) * S::rows + row * lanes<Word>,
          Field<T>::product(load<V>(scratch + i), scale));
  }
}

/// Writes the transforms of the digit polynomials of `S::rows / Levels` polynomials.
template <class S, unsigned BaseBits, unsigned Levels, class T, class Word>
void transform_digits(Word* spectra, const T* in, Lookahead& ahead) {
  using Layout = ModularGadget<T, BaseBits, Levels>;
  using Signed = SignedOf<Word>;
  using V = Vector<Signed>;
  constexpr auto q = static_cast<Signed>(T::modulus);
  constexpr auto half_base = static_cast<Signed>(Layout::half_base);
  constexpr std::size_t n = S::degree;
  for (std::size_t i = 0; i < S::rows / Levels * n; i += lanes<Word>) {
    const V x = load<V>(in + i);
    const V shifted = (x > q / 2 ? x - q : x) + static_cast<Signed>(Layout::offset);
    TFHEPP2_UNROLL
    for (std::size_t level = 0; level < Levels; ++level) {
      const V digit = shifted >> Layout::shift(level);
      store(spectra + (i / n * Levels + level) * n + i % n,
            level == 0 ? digit + q : (digit & (2 * half_base - 1)) + (q - half_base));
    }
  }
  for (std::size_t row = 0; row < S::rows; ++row) ntt<T, n, false>(spectra + row * n, ahead);
}

/// out += (digits of in) times the sum over m of (X^exponents[m] - 1) matrices[m], for `count` adjacent matrices; or,
/// without `exponents`, times the one matrix. `in` may be `out`. `scratch` is rows + columns + 1 polynomials.
template <class S, unsigned BaseBits, unsigned Levels, class T, class Word>
void add_modular_products(Path /*path*/, T* out, const T* in, const std::size_t* exponents, std::size_t count,
                          const Word* matrices, Upcoming upcoming, Word* scratch) {
  using F = Field<T>;
  using V = Vector<Word>;
  constexpr std::size_t n = S::degree;
  constexpr std::size_t vectors = n / lanes<Word>;
  const auto& plan = PlanModulo<T, n>::get();
  Word* const sums = scratch + S::rows * n;
  Word* const weights = sums + S::columns * n;
  const std::size_t ticks =
      (S::rows + S::columns) * exact_log2(vectors) * vectors / 2 + count * S::rows * S::columns * vectors;
  Lookahead ahead = look_ahead(upcoming, ticks, scratch);
  transform_digits<S, BaseBits, Levels>(scratch, in, ahead);
  for (std::size_t m = 0; m < count; ++m) {
    for (std::size_t i = 0; exponents != nullptr && i < n; ++i)
      weights[i] = plan.steps[plan.points[i] * exponents[m] % (2 * n)];
    for (std::size_t i = 0; i < S::columns * n; i += lanes<Word>) {
      V sum{};
      TFHEPP2_UNROLL
      for (std::size_t row = 0; row < S::rows; ++row, matrices += lanes<Word>) {
        sum = F::reduce(sum + F::product(load<V>(scratch + row * n + i % n), load<V>(matrices)));
        tick(ahead);
      }
      if (exponents != nullptr) sum = F::product(sum, load<V>(weights + i % n));
      store(sums + i, m == 0 ? sum : F::reduce(sum + load<V>(sums + i)));
    }
  }
  for (std::size_t column = 0; column < S::columns; ++column) ntt<T, n, true>(sums + column * n, ahead);
  for (std::size_t i = 0; i < S::columns * n; i += lanes<Word>) {
    store(static_cast<void*>(out + i), F::reduce(F::reduce(load<V>(sums + i) + load<V>(out + i)), F::q));
  }
}
