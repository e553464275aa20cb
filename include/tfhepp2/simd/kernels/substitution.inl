// p(X) becomes p(X^e) on whole vectors of 64-bit words.
//
// Coefficient i of the result is coefficient i f of the sequence (p, -p), for the inverse f of e modulo 2N. Write i as
// r + l R, with R = N / width, and call the words of one r a column. Then i f is r f + l f R. So column r of the result
// is column r f mod R of p, with its lanes in another order and some negated. Two transpositions make and undo columns.

/// Lane l is lane `from[l]` of x, modulo `width`.
TFHEPP2_INLINE Vector<std::uint64_t> pick_lanes(Vector<std::uint64_t> x, Vector<std::uint64_t> from) {
#ifdef __clang__
  Vector<std::uint64_t> picked{};
  TFHEPP2_UNROLL
  for (std::size_t lane = 0; lane < width; ++lane) picked[lane] = x[from[lane] % width];
  return picked;
#else
  return __builtin_shuffle(x, from);
#endif
}

/// out = in(X^e), plus `base` unless that is null. All three may be one. `columns` is scratch for N words.
template <std::size_t N>
void substitute_words(Path /*path*/, std::uint64_t* out, const std::uint64_t* base, const std::uint64_t* in,
                      std::size_t inverse, std::uint64_t* columns) {
  using Words = Vector<std::uint64_t>;
  constexpr std::size_t run = N / width;
  Words square[width];
  for (std::size_t first = 0; first < run; first += width) {
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < width; ++i) square[i] = load<Words>(in + i * run + first);
    transpose_square(square);
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < width; ++i) store(columns + (first + i) * width, square[i]);
  }
  Words places{};  // i f, for the words of a column
  for (std::size_t lane = 0; lane < width; ++lane) places[lane] = lane * run * inverse;
  for (std::size_t first = 0; first < run; first += width) {
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < width; ++i, places += inverse) {
      const Words sign = -(places / N % 2);
      square[i] = (pick_lanes(load<Words>(columns + (first + i) * inverse % run * width), places / run) ^ sign) - sign;
    }
    transpose_square(square);
    TFHEPP2_UNROLL
    for (std::size_t i = 0; i < width; ++i)
      store(out + i * run + first, base == nullptr ? square[i] : square[i] + load<Words>(base + i * run + first));
  }
}
