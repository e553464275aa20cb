// The AVX-512 vector type. The all-ones masks avoid GCC 12's false warnings about the unmasked intrinsics.

inline constexpr std::size_t vector_bytes = 64;
inline constexpr std::size_t registers = 32;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;

TFHEPP2_INLINE Doubles broadcast(double x) { return _mm512_set1_pd(x); }
TFHEPP2_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }

TFHEPP2_INLINE Doubles load_doubles(const std::int32_t* from) {
  return _mm512_maskz_cvtepi32_pd(0xff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}

/// Hides a value from the optimiser, so that -ffast-math cannot reassociate across it.
TFHEPP2_INLINE Doubles opaque(Doubles x) {
  __asm__("" : "+v"(x));
  return x;
}
