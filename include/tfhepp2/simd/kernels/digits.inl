// The signed, rounded gadget decomposition, for single words and for vectors of them.

/// Splits x, rounded to `Levels * BaseBits` bits, into digits in [-B/2, B/2], the most significant first.
/// `Words` is `Word` or a vector of it; a digit comes back in two's complement.
///
/// Ties bias the digits by half a unit and the rounding by half a word unit, and a binary secret adds such a bias up
/// over all coefficients. Where that matters, with a small base or few dropped bits, ties follow the sign of x, so
/// that both biases vanish.
template <class Word, unsigned BaseBits, unsigned Levels, class Words = Word,
          bool Symmetric = has_symmetric_ties(BaseBits, bits_of<Word> - BaseBits * Levels)>
class Digits {
  static constexpr unsigned bits = bits_of<Word>;
  static constexpr unsigned dropped = bits - BaseBits * Levels;
  static constexpr auto half_base = static_cast<Word>(Word{1} << (BaseBits - 1));
  static constexpr auto mask = static_cast<Word>(half_base - 1 + half_base);

  static constexpr Word units(unsigned first_level) {
    Word sum = 0;
    for (unsigned level = first_level; level < Levels; ++level) sum = static_cast<Word>(sum + weight(level));
    return sum;
  }

 public:
  static constexpr Word weight(unsigned level) { return static_cast<Word>(Word{1} << (bits - BaseBits * (level + 1))); }

  TFHEPP2_INLINE explicit Digits(Words x) {
    constexpr auto half = static_cast<Word>(weight(Levels - 1) / 2);
    if constexpr (Symmetric) {
      // Digits lie in (-B/2, B/2] for x >= 0 and in [-B/2, B/2) for x < 0.
      const auto negative = static_cast<Words>(x >> (bits - 1));
      constexpr auto offset = static_cast<Word>(1U * units(0) * half_base + half - units(0));
      constexpr auto correction = static_cast<Word>(units(0) - (dropped > 0 ? 1 : 0));
      bias_ = static_cast<Words>(negative + static_cast<Word>(half_base - 1));
      shifted_ = static_cast<Words>(x + offset + (static_cast<Words>(-negative) & correction));
    } else {
      constexpr auto offset = static_cast<Word>(1U * units(1) * half_base + half);
      shifted_ = static_cast<Words>(x + offset);
    }
  }

  /// The digits of two vectors of words twice as wide, whose low halves have done their part in the rounding.
  template <class Wide>
  TFHEPP2_INLINE Digits(const Wide& a, const Wide& b) : shifted_(halves<true>(a.shifted_, b.shifted_)) {
    if constexpr (Symmetric) bias_ = halves<false>(a.bias_, b.bias_);
  }

  TFHEPP2_INLINE Words operator[](unsigned level) const {
    const unsigned shift = bits - BaseBits * (level + 1);
    if constexpr (Symmetric) {
      return static_cast<Words>((static_cast<Words>(shifted_ >> shift) & mask) - bias_);
    } else if (level > 0) {
      return static_cast<Words>((static_cast<Words>(shifted_ >> shift) & mask) - half_base);
    } else if constexpr (std::is_same_v<Words, Word>) {
      return static_cast<Word>(static_cast<SignedOf<Word>>(shifted_) >> shift);
    } else {
      return __builtin_bit_cast(Words, __builtin_bit_cast(Vector<SignedOf<Word>>, shifted_) >> shift);
    }
  }

 private:
  template <class, unsigned, unsigned, class, bool>
  friend class Digits;

  Words shifted_{};
  Words bias_{};
};

template <std::size_t N, unsigned BaseBits, unsigned Levels, class Word>
TFHEPP2_INLINE void store_digits(std::int32_t* to, Vector<Word> words, Lookahead& ahead) {
  const Digits<Word, BaseBits, Levels, Vector<Word>> digits(words);
  TFHEPP2_UNROLL
  for (unsigned level = 0; level < Levels; ++level) {
    store(to + level * N, __builtin_convertvector(digits[level], Vector<std::uint32_t, 4 * lanes<Word>>));
  }
  tick(ahead);
}

template <class Word, std::size_t Count>
TFHEPP2_INLINE Vector<Word> load_factors(const Factors<Word, Count>& factors, std::size_t i) {
  auto words = load<Vector<Word>>(factors.terms[0] + i);
  if constexpr (Count > 1) words -= load<Vector<Word>>(factors.terms[1] + i);
  if constexpr (Count > 2) words -= load<Vector<Word>>(factors.terms[2] + i) * factors.multiple;
  return words;
}

/// Writes the `Levels` digits of N words, level after level. Ticks once per vector of words.
template <std::size_t N, unsigned BaseBits, unsigned Levels, class Word, std::size_t Count>
TFHEPP2_INLINE void write_digits(std::int32_t* to, Factors<Word, Count> factors, Lookahead& ahead) {
#pragma GCC unroll 2
  for (std::size_t i = 0; i < N; i += lanes<std::int32_t>) {
    if constexpr (sizeof(Word) == 4) {
      store_digits<N, BaseBits, Levels, Word>(to + i, load_factors(factors, i), ahead);
    } else {
      const Digits<Word, BaseBits, Levels, Vector<Word>> a(load_factors(factors, i));
      const Digits<Word, BaseBits, Levels, Vector<Word>> b(load_factors(factors, i + width));
      constexpr bool symmetric = has_symmetric_ties(BaseBits, 64 - BaseBits * Levels);
      TFHEPP2_UNROLL
      for (unsigned level = 0; level < Levels; ++level) {
        if constexpr (BaseBits * Levels <= 32) {
          store(to + level * N + i,
                Digits<std::uint32_t, BaseBits, Levels, Vector<std::uint32_t>, symmetric>(a, b)[level]);
        } else {
          store(to + level * N + i, halves<false>(a[level], b[level]));
        }
      }
      tick<2>(ahead);
    }
  }
}

template <std::size_t N, unsigned BaseBits, unsigned Levels, class Word, std::size_t Count>
TFHEPP2_NOINLINE void decompose(std::int32_t* digits, const Factors<Word, Count>& factors, Lookahead& lookahead) {
  Lookahead ahead = lookahead;
  write_digits<N, BaseBits, Levels>(digits, factors, ahead);
  lookahead = ahead;
}

/// No branch depends on the exponent, so none is mispredicted.
template <std::size_t N, unsigned BaseBits, unsigned Levels, class Word>
TFHEPP2_NOINLINE void decompose(std::int32_t* digits, const Turned<Word>& turned, Lookahead& lookahead) {
  const auto [p, exponent] = turned;
  using Words = Vector<Word>;
  constexpr std::size_t count = lanes<Word>;
  const Words signs[2] = {Words{}, ~Words{}};
  Lookahead ahead = lookahead;
  // Coefficient i of X^e p is coefficient i - e of the sequence (p, -p), which has period 2N.
  // One vector of the result holds the seam between the end of p and its start.
  const std::size_t seam = exponent / count * count;
  const std::size_t past = count - exponent % count;
  Word ends[2 * count];
  store(ends, -load<Words>(p + N - count));
  store(ends + count, load<Words>(p));
#pragma GCC unroll 2
  for (std::size_t done = count; done < N; done += count) {
    const std::size_t i = (seam + done) % N;
    const Words sign = signs[(seam + done) / N % 2];
    const Words rotated = (load<Words>(p + past + done - count) ^ sign) - sign;
    store_digits<N, BaseBits, Levels, Word>(digits + i, rotated - load<Words>(p + i), ahead);
  }
  const Words sign = signs[seam / N];
  const Words rotated = (load<Words>(ends + past) ^ sign) - sign;
  store_digits<N, BaseBits, Levels, Word>(digits + seam % N, rotated - load<Words>(p + seam % N), ahead);
  lookahead = ahead;
}

/// Writes the non-adjacent form of N signed numbers of `Levels` bits, as a polynomial for each digit from the top.
/// Digit l of x is bit l + 1 of 3x less that of x. The top one counts modulo 2, so it is negated in odd numbers, which
/// makes its sign independent of the next digits'.
template <std::size_t N, unsigned Levels>
TFHEPP2_NOINLINE void write_non_adjacent(Path /*path*/, std::int32_t* digits, const std::int32_t* numbers) {
  using Words = Vector<std::int32_t>;
  for (unsigned level = 0; level < Levels; ++level, digits += N) {
    const auto bit = static_cast<int>(Levels - level);
    for (std::size_t i = 0; i < N; i += lanes<std::int32_t>) {
      const auto x = load<Words>(numbers + i);
      const Words digit = ((x + x + x) >> bit & 1) - (x >> bit & 1);
      const Words flip = level == 0 ? -(x & 1) : Words{};
      store(digits + i, (digit ^ flip) - flip);
    }
  }
}
