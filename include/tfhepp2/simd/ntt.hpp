#pragma once

// Builds the kernels modulo a prime for each path, and once more for the 52-bit multipliers of AVX-512 IFMA.

#include "tfhepp2/simd/dispatch.hpp"
#include "tfhepp2/simd/ntt_plan.hpp"

// `multiply_even` is the whole product of the low halves of 64-bit lanes.
// clang-format off
// NOLINTBEGIN(readability-duplicate-include)
namespace tfhepp2::detail::portable {
inline constexpr unsigned wide_product_bits = 64;
template <class V>
TFHEPP2_INLINE V multiply_even(V a, V b) { return (a & UINT32_MAX) * (b & UINT32_MAX); }
#include "tfhepp2/simd/kernels/ntt.inl"
}  // namespace tfhepp2::detail::portable

#ifdef __x86_64__
TFHEPP2_BEGIN_TARGET("avx2,fma")
namespace tfhepp2::detail::avx2 {
inline constexpr unsigned wide_product_bits = 64;
template <class V>
TFHEPP2_INLINE V multiply_even(V a, V b) {
  return __builtin_bit_cast(V, _mm256_mul_epu32(__builtin_bit_cast(__m256i, a), __builtin_bit_cast(__m256i, b)));
}
#include "tfhepp2/simd/kernels/ntt.inl"
}  // namespace tfhepp2::detail::avx2
TFHEPP2_END_TARGET

TFHEPP2_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")
namespace tfhepp2::detail::avx512 {
inline constexpr unsigned wide_product_bits = 64;
template <class V>
TFHEPP2_INLINE V multiply_even(V a, V b) {
  const __m512i product = _mm512_maskz_mul_epu32(0xff, __builtin_bit_cast(__m512i, a), __builtin_bit_cast(__m512i, b));
  return __builtin_bit_cast(V, product);
}
#include "tfhepp2/simd/kernels/ntt.inl"
}  // namespace tfhepp2::detail::avx512
TFHEPP2_END_TARGET

TFHEPP2_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl,avx512ifma")
namespace tfhepp2::detail::ifma {
inline constexpr unsigned wide_product_bits = 52;
using avx512::multiply_even;
#include "tfhepp2/simd/avx512.inl"
#include "tfhepp2/simd/kernels/vector.inl"
template <bool High, class V>
TFHEPP2_INLINE V multiply_52(V a, V b) {
  const auto x = __builtin_bit_cast(__m512i, a);
  const auto y = __builtin_bit_cast(__m512i, b);
  return __builtin_bit_cast(V, High ? _mm512_madd52hi_epu64(__m512i{}, x, y) : _mm512_madd52lo_epu64(__m512i{}, x, y));
}
#include "tfhepp2/simd/kernels/ntt.inl"
}  // namespace tfhepp2::detail::ifma
TFHEPP2_END_TARGET
#endif
// NOLINTEND(readability-duplicate-include)
// clang-format on

namespace tfhepp2::detail {

/// As `dispatch`, for the kernels modulo the prime of T.
template <class T, class Call>
void dispatch_modulo(Simd path, const Call& call) {
#ifdef __x86_64__
  if constexpr (T::bits > 30 && T::bits <= 50) {
    if (path == Simd::avx512 && __builtin_cpu_supports("avx512ifma")) return call(ifma::Path{});
  }
#endif
  dispatch(path, call);
}

}  // namespace tfhepp2::detail
