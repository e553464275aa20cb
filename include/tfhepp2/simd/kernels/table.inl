// Rows of digits times a table of words: the heart of the TLWE key switch.

/// A tile is cut into strips four vectors wide, each stored row after row.
template <class S>
struct Strips {
  using Word = typename S::Torus;
  static constexpr std::size_t strip_width = 4 * lanes<Word>;
  static constexpr std::size_t stored_width = (S::trimmed ? 3 : 4) * lanes<Word>;
  static constexpr std::size_t count = S::width / strip_width;
  static constexpr std::size_t size = S::tile_rows * stored_width;
};

/// Stores the `S::width` words of one row.
template <class S>
void set_row(Path /*path*/, typename S::Torus* table, std::size_t row, const typename S::Torus* words) {
  using L = Strips<S>;
  for (std::size_t strip = 0; strip < L::count; ++strip) {
    auto* to = table + (row / S::tile_rows * L::count + strip) * L::size + row % S::tile_rows * L::stored_width;
    if constexpr (S::trimmed) {
      trim_words<typename S::Torus>(to, words + strip * L::strip_width);
    } else {
      __builtin_memcpy(to, words + strip * L::strip_width, 4 * vector_bytes);
    }
  }
}

/// Subtracts one strip, weighted by their digits, from `Group` outputs, whose sums stay in registers meanwhile.
template <class S, std::size_t Group, class Word>
TFHEPP2_INLINE void subtract_strip(Word* out, const Word* digits, const Word* strip, Lookahead& ahead) {
  Vector<Word> sums[Group][4];
  TFHEPP2_UNROLL
  for (std::size_t i = 0; i < 4 * Group; ++i) {
    sums[i / 4][i % 4] = load<Vector<Word>>(out + i / 4 * S::width + i % 4 * lanes<Word>);
  }
  for (std::size_t row = 0; row < S::tile_rows; ++row, strip += Strips<S>::stored_width) {
    Vector<Word> words[4];
    if constexpr (S::trimmed) load_trimmed<Word>(words, strip);
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
      if constexpr (!S::trimmed) words[i] = load<Vector<Word>>(strip + i * lanes<Word>);
      if (i * vector_bytes % cache_line == 0) tick(ahead);
    }
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < 4 * Group; ++i) sums[i / 4][i % 4] -= words[i % 4] * digits[i / 4 * S::tile_rows + row];
  }
  TFHEPP2_UNROLL
  for (std::size_t i = 0; i < 4 * Group; ++i) store(out + i / 4 * S::width + i % 4 * lanes<Word>, sums[i / 4][i % 4]);
}

/// out[c] -= digits[c] * tiles, for `count` outputs of `S::width` words and `S::tile_rows` digits each.
/// `tiles` is one band of `S::tile_rows` rows; what follows it in memory is prefetched.
template <class S, class Word>
void subtract_band(Path /*path*/, Word* out, const Word* digits, std::size_t count, const Word* tiles) {
  using L = Strips<S>;
  constexpr std::size_t group = registers / 8;
  constexpr std::size_t ticks = S::tile_rows * divide_up(4 * vector_bytes, cache_line);
  const std::size_t step = divide_up(L::size * sizeof(Word), ticks * (count / group + count % group));
  for (std::size_t strip = 0; strip < L::count; ++strip, tiles += L::size, out += L::strip_width) {
    // A lone output reads as fast as memory allows, and wants its lines only a little early.
    Lookahead ahead{reinterpret_cast<std::uintptr_t>(tiles) + (count == 1 ? 4096 : L::size * sizeof(Word)), step};
    std::size_t c = 0;
    for (; c + group <= count; c += group) {
      subtract_strip<S, group>(out + c * S::width, digits + c * S::tile_rows, tiles, ahead);
    }
    for (; c < count; ++c) subtract_strip<S, 1>(out + c * S::width, digits + c * S::tile_rows, tiles, ahead);
  }
}
