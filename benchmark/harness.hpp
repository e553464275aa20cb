#pragma once

// What every benchmark shares: the check of its result, and the tiny sets on which the tests run it.

#include <benchmark/benchmark.h>

#include <type_traits>

#include "tfhepp2/params/sets/insecure/tiny.hpp"

namespace bench {

#ifdef TFHEPP2_TINY_BENCHMARKS
inline constexpr bool tiny = true;
#else
inline constexpr bool tiny = false;
#endif

/// The set P, or its stand-in for the tests.
template <class P, class Tiny = tfhepp2::params::insecure::TinyIntegers>
using Sized = std::conditional_t<tiny, Tiny, P>;

/// Google Benchmark reports a wrong result, but would still end with success.
inline bool any_wrong = false;  // NOLINT(*-avoid-non-const-global-variables)

inline void check(benchmark::State& state, bool right) {
  if (right) return;
  state.SkipWithError("wrong result");
  any_wrong = true;
}

}  // namespace bench
