#pragma once

// Builds the kernels once per instruction set, each copy in a namespace of its own, and picks one at run time.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/params/shapes.hpp"
#include "tfhepp2/simd/attributes.hpp"
#include "tfhepp2/simd/fft_plan.hpp"
#include "tfhepp2/simd/matrix_shape.hpp"
#include "tfhepp2/simd/path.hpp"

// clang-format off
// NOLINTBEGIN(readability-duplicate-include)
namespace tfhepp2::detail::portable {
#include "tfhepp2/simd/portable.inl"
#include "tfhepp2/simd/kernels/all.inl"
}  // namespace tfhepp2::detail::portable

#ifdef __x86_64__
TFHEPP2_BEGIN_TARGET("avx2,fma")
namespace tfhepp2::detail::avx2 {
#include "tfhepp2/simd/avx2.inl"
#include "tfhepp2/simd/kernels/all.inl"
}  // namespace tfhepp2::detail::avx2
TFHEPP2_END_TARGET

TFHEPP2_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")
namespace tfhepp2::detail::avx512 {
#include "tfhepp2/simd/avx512.inl"
#include "tfhepp2/simd/kernels/all.inl"
}  // namespace tfhepp2::detail::avx512
TFHEPP2_END_TARGET
#endif
// NOLINTEND(readability-duplicate-include)
// clang-format on

namespace tfhepp2::detail {

/// Calls `call(tag)` with the tag of `path`, which the caller has checked with `require_supported`.
/// A kernel that takes the tag as its first argument is found in that path's namespace.
template <class Call>
void dispatch([[maybe_unused]] Simd path, const Call& call) {
#ifdef __x86_64__
  if (path == Simd::avx512) return call(avx512::Path{});
  if (path == Simd::avx2) return call(avx2::Path{});
#endif
  call(portable::Path{});
}

}  // namespace tfhepp2::detail

#ifdef TFHEPP2_PRECOMPILED
#include "tfhepp2/simd/instances.hpp"
TFHEPP2_KERNEL_INSTANCES(extern)
#endif
