#pragma once

// AES-256-CTR on the VAES instructions, which encrypt two or four blocks at once. It expands public masks only.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

#include "tfhepp2/simd/attributes.hpp"
#include "tfhepp2/simd/path.hpp"

namespace tfhepp2::detail {

using AesRoundKeys = std::array<std::uint32_t, 60>;

#ifdef __x86_64__

inline bool has_vector_aes(Simd path) {
  static const bool present = [] {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    // The key schedule takes AES-NI, which a hypervisor may hide on its own.
    const bool aes = __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_AES) != 0;
    return aes && __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (c & bit_VAES) != 0;
  }();
  return present && path != Simd::portable;
}

// NOLINTBEGIN(readability-duplicate-include)
TFHEPP2_BEGIN_TARGET("avx2,aes,vaes")
/// The key schedule of FIPS 197.
inline void expand_aes_key(AesRoundKeys& words, const std::uint8_t* key) {
  __builtin_memcpy(words.data(), key, 32);
  for (std::size_t i = 8; i < words.size(); ++i) {
    std::uint32_t word = words[i - 1];
    if (i % 4 == 0) {
      const __m128i substituted = _mm_aeskeygenassist_si128(_mm_set1_epi32(static_cast<int>(word)), 0);
      word = static_cast<std::uint32_t>(_mm_cvtsi128_si32(substituted));
    }
    if (i % 8 == 0) word = (word >> 8U | word << 24U) ^ (1U << (i / 8 - 1));
    words[i] = words[i - 8] ^ word;
  }
}

namespace vaes256 {
using Blocks = __m256i;
TFHEPP2_INLINE Blocks repeat(const void* block) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(block)));
}
TFHEPP2_INLINE Blocks swap_bytes(Blocks x) {
  constexpr std::uint64_t order[] = {0x0001020304050607, 0x08090a0b0c0d0e0f};
  return _mm256_shuffle_epi8(x, repeat(order));
}
TFHEPP2_INLINE Blocks middle_round(Blocks x, Blocks key) { return _mm256_aesenc_epi128(x, key); }
TFHEPP2_INLINE Blocks last_round(Blocks x, Blocks key) { return _mm256_aesenclast_epi128(x, key); }
#include "tfhepp2/simd/kernels/counter_mode.inl"
}  // namespace vaes256
TFHEPP2_END_TARGET

TFHEPP2_BEGIN_TARGET("avx2,aes,vaes,avx512f,avx512bw")
namespace vaes512 {
using Blocks = __m512i;
TFHEPP2_INLINE Blocks repeat(const void* block) {
  return _mm512_maskz_broadcast_i32x4(0xffff, _mm_loadu_si128(static_cast<const __m128i*>(block)));
}
TFHEPP2_INLINE Blocks swap_bytes(Blocks x) {
  constexpr std::uint64_t order[] = {0x0001020304050607, 0x08090a0b0c0d0e0f};
  return _mm512_shuffle_epi8(x, repeat(order));
}
TFHEPP2_INLINE Blocks middle_round(Blocks x, Blocks key) { return _mm512_aesenc_epi128(x, key); }
TFHEPP2_INLINE Blocks last_round(Blocks x, Blocks key) { return _mm512_aesenclast_epi128(x, key); }
#include "tfhepp2/simd/kernels/counter_mode.inl"
}  // namespace vaes512
TFHEPP2_END_TARGET
// NOLINTEND(readability-duplicate-include)

#endif

}  // namespace tfhepp2::detail
