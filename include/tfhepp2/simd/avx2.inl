// The AVX2 and FMA vector type.

inline constexpr std::size_t vector_bytes = 32;
inline constexpr std::size_t registers = 16;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;

TFHEPP2_INLINE Doubles broadcast(double x) { return _mm256_set1_pd(x); }
TFHEPP2_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }

TFHEPP2_INLINE Doubles load_doubles(const std::int32_t* from) {
  return _mm256_cvtepi32_pd(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

using Longs [[gnu::vector_size(vector_bytes)]] = std::uint64_t;
using Halves [[gnu::vector_size(vector_bytes / 2)]] = std::uint32_t;

/// The low half of each lane. There is no narrowing move, and this way crosses the middle of the vector fastest.
TFHEPP2_INLINE Halves narrow(Longs x) {
  const auto words = __builtin_bit_cast(__m256, x);
  return __builtin_bit_cast(Halves,
                            _mm_shuffle_ps(_mm256_castps256_ps128(words), _mm256_extractf128_ps(words, 1), 0x88));
}

/// The whole product of the signed low halves of each lane.
TFHEPP2_INLINE Longs multiply_low_halves(Longs a, Longs b) {
  return __builtin_bit_cast(Longs, _mm256_mul_epi32(__builtin_bit_cast(__m256i, a), __builtin_bit_cast(__m256i, b)));
}

/// Hides a value from the optimiser, so that -ffast-math cannot reassociate across it.
TFHEPP2_INLINE Doubles opaque(Doubles x) {
  __asm__("" : "+x"(x));
  return x;
}
