#pragma once

// AES-256-CTR on the CPU's AES instructions: AES-NI or Arm's, which encrypt one block at once, and VAES, which encrypt
// two or four.

#include <cstddef>
#include <cstdint>
#include <span>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#define TFHEPP2_AES_INSTRUCTIONS
#elif defined(__AARCH64EL__) && (defined(__ARM_FEATURE_AES) || defined(__linux__))
#include <arm_neon.h>
#ifndef __ARM_FEATURE_AES
#include <sys/auxv.h>
#endif
#define TFHEPP2_AES_INSTRUCTIONS
#endif

#include "tfhepp2/simd/attributes.hpp"
#include "tfhepp2/simd/sliced_aes.hpp"

namespace tfhepp2::detail {

// NOLINTBEGIN(readability-duplicate-include)
#ifdef __x86_64__

inline bool has_aes_instructions() {
  __builtin_cpu_init();  // a static constructor may get here before the runtime's own
  return __builtin_cpu_supports("aes") && __builtin_cpu_supports("ssse3");
}

/// A hypervisor may show VAES and hide AES-NI, which the key schedule takes, so this alone is not enough.
inline bool has_vector_aes() {
  static const bool present = [] {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (c & bit_VAES) != 0;
  }();
  return present;
}

TFHEPP2_BEGIN_TARGET("ssse3,aes")
namespace native_aes {
using Blocks = __m128i;
TFHEPP2_INLINE Blocks repeat(const void* block) { return _mm_loadu_si128(static_cast<const __m128i*>(block)); }
TFHEPP2_INLINE Blocks swap_bytes(Blocks x) {
  constexpr std::uint64_t order[] = {0x0001020304050607, 0x08090a0b0c0d0e0f};
  return _mm_shuffle_epi8(x, repeat(order));
}
TFHEPP2_INLINE Blocks first_round(Blocks x, Blocks key) { return x ^ key; }
TFHEPP2_INLINE Blocks middle_round(Blocks x, Blocks key) { return _mm_aesenc_si128(x, key); }
TFHEPP2_INLINE Blocks last_round(Blocks x, Blocks key) { return _mm_aesenclast_si128(x, key); }
/// The S-box on each byte. Shifting the rows does nothing to four equal columns.
inline std::uint32_t substitute_word(std::uint32_t word) {
  return static_cast<std::uint32_t>(_mm_cvtsi128_si32(last_round(_mm_set1_epi32(static_cast<int>(word)), Blocks{})));
}
#include "tfhepp2/simd/kernels/counter_mode.inl"
}  // namespace native_aes
TFHEPP2_END_TARGET

TFHEPP2_BEGIN_TARGET("avx2,aes,vaes")
namespace vaes256 {
using Blocks = __m256i;
TFHEPP2_INLINE Blocks repeat(const void* block) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(block)));
}
TFHEPP2_INLINE Blocks swap_bytes(Blocks x) {
  constexpr std::uint64_t order[] = {0x0001020304050607, 0x08090a0b0c0d0e0f};
  return _mm256_shuffle_epi8(x, repeat(order));
}
TFHEPP2_INLINE Blocks first_round(Blocks x, Blocks key) { return x ^ key; }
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
TFHEPP2_INLINE Blocks first_round(Blocks x, Blocks key) { return x ^ key; }
TFHEPP2_INLINE Blocks middle_round(Blocks x, Blocks key) { return _mm512_aesenc_epi128(x, key); }
TFHEPP2_INLINE Blocks last_round(Blocks x, Blocks key) { return _mm512_aesenclast_epi128(x, key); }
#include "tfhepp2/simd/kernels/counter_mode.inl"
}  // namespace vaes512
TFHEPP2_END_TARGET

#elif defined(TFHEPP2_AES_INSTRUCTIONS)

inline bool has_aes_instructions() {
#ifdef __ARM_FEATURE_AES
  return true;
#else
  return (::getauxval(AT_HWCAP) & HWCAP_AES) != 0;
#endif
}

// Arm's instruction adds the key before it substitutes and shifts, so its rounds are cut in other places.
TFHEPP2_BEGIN_TARGET("+crypto")
namespace native_aes {
using Blocks = int64x2_t;
TFHEPP2_INLINE uint8x16_t bytes_in(Blocks x) { return vreinterpretq_u8_s64(x); }
TFHEPP2_INLINE Blocks repeat(const void* block) {
  return vreinterpretq_s64_u8(vld1q_u8(static_cast<const std::uint8_t*>(block)));
}
TFHEPP2_INLINE Blocks swap_bytes(Blocks x) { return vreinterpretq_s64_u8(vrev64q_u8(bytes_in(x))); }
TFHEPP2_INLINE Blocks first_round(Blocks x, Blocks key) {
  return vreinterpretq_s64_u8(vaeseq_u8(bytes_in(x), bytes_in(key)));
}
TFHEPP2_INLINE Blocks middle_round(Blocks x, Blocks key) {
  return vreinterpretq_s64_u8(vaeseq_u8(vaesmcq_u8(bytes_in(x)), bytes_in(key)));
}
TFHEPP2_INLINE Blocks last_round(Blocks x, Blocks key) { return x ^ key; }
/// The S-box on each byte. Shifting the rows does nothing to four equal columns.
inline std::uint32_t substitute_word(std::uint32_t word) {
  return vgetq_lane_u32(vreinterpretq_u32_s64(first_round(vreinterpretq_s64_u32(vdupq_n_u32(word)), Blocks{})), 0);
}
#include "tfhepp2/simd/kernels/counter_mode.inl"
}  // namespace native_aes
TFHEPP2_END_TARGET

#else

inline bool has_aes_instructions() { return false; }

#endif
// NOLINTEND(readability-duplicate-include)

}  // namespace tfhepp2::detail
