// Whole rows of words, such as those of a key-switching key that are picked by a digit, or are expanded as they are
// used.

/// out = a x + b y, for `size` words. `out` may be either.
template <class Word>
void combine_rows(Path /*path*/, Word* out, const Word* x, Word a, const Word* y, Word b, std::size_t size) {
  std::size_t i = 0;
  for (; i + lanes<Word> <= size; i += lanes<Word>)
    store(out + i, load<Vector<Word>>(x + i) * a + load<Vector<Word>>(y + i) * b);
  for (; i < size; ++i) out[i] = x[i] * a + y[i] * b;
}

/// A vector of words, less multiples of others.
template <class Word, bool ByHalves>
struct RowSum {
  Vector<Word> sum;

  TFHEPP2_INLINE void subtract(Vector<Word> words, const Word* factor) { sum -= words * *factor; }
  [[nodiscard]] TFHEPP2_INLINE Vector<Word> total() const { return sum; }
};

/// AVX2 makes a product of 64 bits from three of 32. If the factor is a signed number of 32 bits, two will do: a word
/// is its signed low half, plus 2^32 times the high half of the word plus 2^31.
template <class Word>
struct RowSum<Word, true> {
  using Parts = Vector<std::uint32_t>;
  Vector<Word> sum;
  Parts high{};  ///< in the high halves of its lanes

  TFHEPP2_INLINE void subtract(Vector<Word> words, const Word* factor) {
    const Parts factors = Parts{} + static_cast<std::uint32_t>(*factor);
    sum -= multiply_low_halves(words, __builtin_bit_cast(Vector<Word>, factors));
    high += __builtin_bit_cast(Parts, words + (Word{1} << 31U)) * factors;
  }
  [[nodiscard]] TFHEPP2_INLINE Vector<Word> total() const {
    return sum - (__builtin_bit_cast(Vector<Word>, high) >> 32U << 32U);
  }
};

template <std::size_t Rows, std::size_t Group, unsigned FactorBits, class Word>
TFHEPP2_INLINE void subtract_rows_from(Word* out, std::size_t stride, const Word* const* rows, std::size_t size,
                                       const Word* factors) {
  std::size_t i = 0;
  for (; i + lanes<Word> <= size; i += lanes<Word>) {
    RowSum<Word, vector_bytes == 32 && sizeof(Word) == 8 && FactorBits <= 32> sums[Group]{};
    TFHEPP2_UNROLL
    for (std::size_t c = 0; c < Group; ++c) sums[c].sum = load<Vector<Word>>(out + c * stride + i);
    TFHEPP2_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) {
      const auto words = load<Vector<Word>>(rows[r] + i);
      TFHEPP2_UNROLL
      for (std::size_t c = 0; c < Group; ++c) sums[c].subtract(words, factors + c * Rows + r);
    }
    TFHEPP2_UNROLL
    for (std::size_t c = 0; c < Group; ++c) store(out + c * stride + i, sums[c].total());
  }
  for (; i < size; ++i) {
    for (std::size_t f = 0; f < Group * Rows; ++f) {
      Word& word = out[f / Rows * stride + i];
      word = static_cast<Word>(word - 1U * rows[f % Rows][i] * factors[f]);
    }
  }
}

/// Takes `Rows` rows of `size` words off each of `count` outputs, which lie `stride` words apart and have `Rows`
/// factors each. Those are signed numbers of `FactorBits` bits.
template <std::size_t Rows, unsigned FactorBits, class Word>
void subtract_rows(Path /*path*/, Word* out, std::size_t stride, std::size_t count, const Word* const* rows,
                   std::size_t size, const Word* factors) {
  std::size_t c = 0;
  for (; c + 4 <= count; c += 4)
    subtract_rows_from<Rows, 4, FactorBits>(out + c * stride, stride, rows, size, factors + c * Rows);
  for (; c < count; ++c)
    subtract_rows_from<Rows, 1, FactorBits>(out + c * stride, stride, rows, size, factors + c * Rows);
}

/// Writes `steps` outputs of each of `Generators` xoroshiro128++ generators (Blackman and Vigna), interleaved.
/// `state` is the first words of all generators, then the second. Ticks once per cache line.
template <std::size_t Generators>
void run_xoroshiro(Path /*path*/, std::byte* out, std::uint64_t* state, std::size_t steps, Lookahead ahead) {
  using Words = Vector<std::uint64_t>;
  constexpr std::size_t count = Generators / width;
  Words words[2 * count];
  __builtin_memcpy(words, state, sizeof words);
  for (; steps > 0; --steps) {
    tick<Generators * 8 / cache_line>(ahead);
    TFHEPP2_UNROLL
    for (std::size_t v = 0; v < count; ++v, out += vector_bytes) {
      const Words a = words[v];
      const Words sum = a + words[count + v];
      const Words b = a ^ words[count + v];
      store(out, (sum << 17U | sum >> 47U) + a);
      words[v] = (a << 49U | a >> 15U) ^ b ^ (b << 21U);
      words[count + v] = b << 28U | b >> 36U;
    }
  }
  __builtin_memcpy(state, words, sizeof words);
}
