// The portable vector type, which the compiler maps to SSE2, NEON or scalars.

inline constexpr std::size_t vector_bytes = 16;
#ifdef __aarch64__
inline constexpr std::size_t registers = 32;
#else
inline constexpr std::size_t registers = 16;
#endif
using Doubles [[gnu::vector_size(vector_bytes)]] = double;

TFHEPP2_INLINE Doubles broadcast(double x) { return Doubles{x, x}; }
TFHEPP2_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return a * b + c; }

TFHEPP2_INLINE Doubles load_doubles(const std::int32_t* from) {
#ifdef __aarch64__  // the compiler would convert the numbers one by one
  return vcvtq_f64_s64(vmovl_s32(vld1_s32(from)));
#else
  return Doubles{static_cast<double>(from[0]), static_cast<double>(from[1])};
#endif
}

/// Hides a value from the optimiser, so that -ffast-math cannot reassociate across it.
TFHEPP2_INLINE Doubles opaque(Doubles x) {
#if defined(__x86_64__)
  __asm__("" : "+x"(x));
#elif defined(__aarch64__)
  __asm__("" : "+w"(x));
#else
  __asm__("" : "+m"(x));
#endif
  return x;
}
