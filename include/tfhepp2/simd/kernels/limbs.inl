// Exact products with 128-bit words, which are cut into signed limbs. Each limb of each column is a column of the
// matrix.

template <std::size_t... Lane>
TFHEPP2_INLINE void add_wide(Uint128* to, Vector<std::uint64_t> low, Vector<std::uint64_t> high,
                             std::index_sequence<Lane...> /*lanes*/) {
  using Words = Vector<std::uint64_t>;
  const auto a = load<Words>(to);
  const auto b = load<Words>(to + width / 2);
  const Words sum = low + __builtin_shufflevector(a, b, (2 * Lane)...);
  high += __builtin_shufflevector(a, b, (2 * Lane + 1)...) - __builtin_bit_cast(Words, sum < low);
  store(to, __builtin_shufflevector(sum, high, (Lane / 2 + Lane % 2 * width)...));
  store(to + width / 2, __builtin_shufflevector(sum, high, (width / 2 + Lane / 2 + Lane % 2 * width)...));
}

/// Adds the results of `Count` limbs of `Bits` bits to N words. The matrix is scaled by 2^-51, so the last pass has
/// rounded each result to its integer, and the bits of its double are that plus the bits of 3.
template <std::size_t N, unsigned Bits, unsigned Count>
TFHEPP2_NOINLINE void join_limbs(Uint128* out, const double* results, Lookahead& lookahead) {
  using Words = Vector<std::uint64_t>;
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                "backend::Limbs needs a little-endian machine: use backend::Karatsuba");
  Uint128 unbias = 0;
  for (unsigned limb = 0; limb < Count; ++limb)
    unbias -= Uint128{__builtin_bit_cast(std::uint64_t, 3.0)} << (limb * Bits);
  Lookahead ahead = lookahead;
  for (std::size_t i = 0; i < N; i += width) {
    Words low = Words{} + static_cast<std::uint64_t>(unbias);
    Words high = Words{} + static_cast<std::uint64_t>(unbias >> 64U);
    TFHEPP2_UNROLL
    for (unsigned limb = 0; limb < Count; ++limb) {
      const auto result = load<Words>(results + limb * N + i);
      const unsigned shift = limb * Bits;
      const Words part = result << shift % 64;
      if (shift >= 64) {
        high += part;
      } else {
        low += part;
        high += (result >> 1U >> (63 - shift)) - __builtin_bit_cast(Words, low < part);
      }
      if (limb % 2 == 0) tick(ahead);
    }
    add_wide(out + i, low, high, std::make_index_sequence<width>{});
  }
  lookahead = ahead;
}

/// out += digits * matrix. `results` is scratch for `Count` polynomials.
template <class S, unsigned Bits, unsigned Count>
void add_limb_product(Path /*path*/, Uint128* out, const std::int32_t* digits, const double* matrix, Upcoming upcoming,
                      double* results, double* scratch) {
  constexpr std::size_t n = S::degree;
  const auto& plan = Plan<n>::get();
  Lookahead ahead = Pace<S>::start(upcoming, S::columns / Count * divide_up(Count, 2) * n / width, scratch);
  for (std::size_t row = 0; row < S::rows; ++row)
    first_pass<n>(scratch + row * Plan<n>::padded_size, digits + row * n, plan, ahead);
  multiply_blocks<S>(OneMatrix<S>{matrix}, scratch, ahead);
  for (std::size_t column = 0; column < S::columns; ++column) {
    last_pass<n>(results + column % Count * n, results, scratch + column * Plan<n>::padded_size, plan, ahead);
    if (column % Count == Count - 1) join_limbs<n, Bits, Count>(out + column / Count * n, results, ahead);
  }
}
