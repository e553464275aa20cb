// The AVX2 and FMA vector type.

inline constexpr std::size_t vector_bytes = 32;
inline constexpr std::size_t registers = 16;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;

TFHEPP2_INLINE Doubles broadcast(double x) { return _mm256_set1_pd(x); }
TFHEPP2_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }

TFHEPP2_INLINE Doubles load_doubles(const std::int32_t* from) {
  return _mm256_cvtepi32_pd(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

/// Hides a value from the optimiser, so that -ffast-math cannot reassociate across it.
TFHEPP2_INLINE Doubles opaque(Doubles x) {
  __asm__("" : "+x"(x));
  return x;
}
