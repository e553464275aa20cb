#pragma once

// The kernels must be as fast at -O2 as at -O3, so they spell out their inlining and unrolling.

#define TFHEPP2_PRAGMA(text) _Pragma(#text)
#define TFHEPP2_NOINLINE [[gnu::noinline]]
#define TFHEPP2_UNROLL TFHEPP2_PRAGMA(GCC unroll 16)

// At -O0, Clang keeps the variables of all inlined calls apart, so one product would take over 300 KB of stack.
#if defined(__clang__) && !defined(__OPTIMIZE__)
#define TFHEPP2_INLINE inline
#else
#define TFHEPP2_INLINE [[gnu::always_inline]] inline
#endif

// Functions between these two are compiled for `features`, whatever the command line says. Include headers outside
// the region, use no lambdas or in-class friends inside it, and pass pointers, never vectors, across its border.
#ifdef __clang__
#define TFHEPP2_BEGIN_TARGET(features) \
  TFHEPP2_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TFHEPP2_END_TARGET TFHEPP2_PRAGMA(clang attribute pop)
#else
#define TFHEPP2_BEGIN_TARGET(features) TFHEPP2_PRAGMA(GCC push_options) TFHEPP2_PRAGMA(GCC target(features))
#define TFHEPP2_END_TARGET TFHEPP2_PRAGMA(GCC pop_options)
#endif
