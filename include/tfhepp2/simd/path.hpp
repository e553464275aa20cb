#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2 {

/// An instruction set that the kernels are built for. All of them are in every x86-64 binary, with no `-m` flag.
enum class Simd : std::uint8_t {
  portable,  ///< the compiler's 128-bit vectors: SSE2, NEON or plain scalars
  avx2,      ///< AVX2 with FMA
  avx512     ///< AVX-512 F, DQ, BW and VL
};

/// From slowest to fastest.
inline constexpr std::array all_simd_paths{Simd::portable, Simd::avx2, Simd::avx512};

constexpr std::string_view to_string(Simd path) {
  switch (path) {
    case Simd::portable: return "portable";
    case Simd::avx2: return "avx2";
    case Simd::avx512: return "avx512";
  }
  return "unknown";
}

/// Whether this CPU and operating system can run `path`.
inline bool is_supported(Simd path) {
#ifdef __x86_64__
  __builtin_cpu_init();  // a static constructor may get here before the runtime's own
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (path == Simd::avx2) return avx2;
  if (path == Simd::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  }
#endif
  return path == Simd::portable;
}

namespace detail {

[[noreturn, gnu::cold]] inline void fail_unsupported(Simd path) {
  throw SimdError("this CPU cannot run the SIMD path '" + std::string(to_string(path)) + "'");
}

inline Simd require_supported(Simd path) {
  if (!is_supported(path)) fail_unsupported(path);
  return path;
}

}  // namespace detail

/// The path that the environment variable TFHEPP2_SIMD names, or else the fastest that this CPU has.
/// Throws `SimdError` if the variable holds an unknown or unsupported name.
inline Simd default_simd() {
  const char* name = std::getenv("TFHEPP2_SIMD");
  const bool named = name != nullptr && *name != '\0';
  for (const Simd path : {Simd::avx512, Simd::avx2, Simd::portable}) {
    if (named ? to_string(path) == name : is_supported(path)) return detail::require_supported(path);
  }
  throw SimdError("TFHEPP2_SIMD is '" + std::string(named ? name : "") + "'; expected avx512, avx2 or portable");
}

}  // namespace tfhepp2
