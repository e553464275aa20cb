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

/// The low half of each lane of 64 bits. A path may overload it with something faster.
template <class V>
TFHEPP2_INLINE auto narrow(V x) {
  return __builtin_convertvector(x, Vector<std::uint32_t, sizeof(V) / 2>);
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
