// What every path derives from its vector type.

/// Selects this path's kernels by argument-dependent lookup.
struct Path {};

template <class T, std::size_t Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};
template <class T, std::size_t Bytes = vector_bytes>
using Vector = typename VectorOf<T, Bytes>::Type;

template <class T>
inline constexpr std::size_t lanes = vector_bytes / sizeof(T);
inline constexpr std::size_t width = lanes<double>;

template <class V, class T>
TFHEPP2_INLINE V load(const T* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V, class T>
TFHEPP2_INLINE void store(T* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

TFHEPP2_INLINE Doubles load_doubles(const double* from) { return load<Doubles>(from); }

/// The nearest doubles to signed words of 64 bits. Only AVX-512 and ARM have an instruction for it. Elsewhere each half
/// of a word is the mantissa of a double, whose offset comes off exactly.
TFHEPP2_INLINE Doubles to_doubles(Vector<std::uint64_t> words) {
  if constexpr (registers == 32)
    return __builtin_convertvector(__builtin_bit_cast(Vector<std::int64_t>, words), Doubles);
  constexpr std::uint64_t high = __builtin_bit_cast(std::uint64_t, 0x1p84) | 1U << 31U;
  constexpr std::uint64_t low = __builtin_bit_cast(std::uint64_t, 0x1p52);
  return opaque(__builtin_bit_cast(Doubles, words >> 32U ^ high) - (0x1p84 + 0x1p63 + 0x1p52)) +
         __builtin_bit_cast(Doubles, (words & UINT32_MAX) | low);
}

/// The low half of each lane of 64 bits. A path may overload it with something faster.
template <class V>
TFHEPP2_INLINE auto narrow(V x) {
  return __builtin_convertvector(x, Vector<std::uint32_t, sizeof(V) / 2>);
}

/// The low or the high half of each lane of 64 bits, from a and then from b.
template <bool High, std::size_t... Lane>
TFHEPP2_INLINE Vector<std::uint32_t> halves(Vector<std::uint64_t> a, Vector<std::uint64_t> b,
                                            std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t first = High == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) ? 1 : 0;
  return __builtin_shufflevector(__builtin_bit_cast(Vector<std::uint32_t>, a),
                                 __builtin_bit_cast(Vector<std::uint32_t>, b), (first + 2 * Lane)...);
}
template <bool High>
TFHEPP2_INLINE Vector<std::uint32_t> halves(Vector<std::uint64_t> a, Vector<std::uint64_t> b) {
  return halves<High>(a, b, std::make_index_sequence<2 * width>{});
}

/// Spreads the prefetches of some bytes over so many ticks. If there are none, the ticks stay at `idle`.
inline Lookahead look_ahead(Upcoming upcoming, std::size_t ticks, const void* idle) {
  return {reinterpret_cast<std::uintptr_t>(upcoming.empty() ? idle : upcoming.data()),
          divide_up(upcoming.size(), ticks)};
}

/// Asks for the next cache lines of a key that a later product will read.
template <std::size_t Count = 1>
TFHEPP2_INLINE void tick(Lookahead& ahead) {
  TFHEPP2_UNROLL
  for (std::size_t left = Count; left > 0; --left) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead.address), 0, 3);  // NOLINT(performance-no-int-to-ptr)
    ahead.address += ahead.step;
  }
}

/// Swaps the odd runs of `Run` lanes in a with the even runs in b.
template <std::size_t Run, class V, std::size_t... Lane>
TFHEPP2_INLINE void interleave(V& a, V& b, std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t count = sizeof...(Lane);
  const V low = __builtin_shufflevector(a, b, ((Lane & Run) != 0 ? count + Lane - Run : Lane)...);
  b = __builtin_shufflevector(a, b, ((Lane & Run) != 0 ? count + Lane : Lane + Run)...);
  a = low;
}

/// Of `width` vectors of as many lanes.
template <std::size_t Run = 1, class V>
TFHEPP2_INLINE void transpose_square(V (&x)[width]) {
  if constexpr (Run < width) {
    transpose_square<2 * Run>(x);
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < width; ++i) {
      if ((i & Run) == 0) interleave<Run>(x[i], x[i + Run], std::make_index_sequence<width>{});
    }
  }
}

/// Reads four vectors from the three that `trim_words` made of them. Each word's low quarter comes back as zero.
template <class Word, class T>
TFHEPP2_INLINE void load_trimmed(Vector<Word> (&words)[4], const T* from) {
  constexpr unsigned quarter = bits_of<Word> / 4;
  constexpr auto low = static_cast<Word>((Word{1} << quarter) - 1);
  words[3] = Vector<Word>{};
  TFHEPP2_UNROLL
  for (unsigned i = 0; i < 3; ++i) {
    const auto trimmed = load<Vector<Word>>(from + i * lanes<T>);
    words[i] = trimmed & static_cast<Word>(~low);
    words[3] |= (trimmed & low) << (quarter * (i + 1));
  }
}

/// Rounds four vectors to the top three quarters of each word and stores them as three.
template <class Word, class T>
TFHEPP2_INLINE void trim_words(T* to, const T* from) {
  constexpr unsigned quarter = bits_of<Word> / 4;
  constexpr auto low = static_cast<Word>((Word{1} << quarter) - 1);
  constexpr auto half = static_cast<Word>(Word{1} << (quarter - 1));
  const auto last = load<Vector<Word>>(from + 3 * lanes<T>) + half;
  for (unsigned i = 0; i < 3; ++i) {
    const auto own = (load<Vector<Word>>(from + i * lanes<T>) + half) & static_cast<Word>(~low);
    store(to + i * lanes<T>, own | ((last >> (quarter * (i + 1))) & low));
  }
}
