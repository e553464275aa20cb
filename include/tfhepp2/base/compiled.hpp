#pragma once

// The target tfhepp2::precompiled defines TFHEPP2_PRECOMPILED, and the library's sources are the same either way.
//
// A large function that is no template is declared in NAME.hpp and defined in NAME.inl, both as TFHEPP2_COMPILED. The
// header includes the definitions unless they are precompiled. Templates are listed in simd/instances.hpp and in
// precompiled/.
//
// TFHEPP2_RARE marks a function that runs once for a file or a recipe, and not for each rotation. Where every program
// has to compile it, it is optimised for size, which is much quicker to do.

// TFHEPP2_DEFINITION starts the `Definition` of an operation, which a header declares `extern`, in the same way.

#ifdef TFHEPP2_PRECOMPILED
#define TFHEPP2_COMPILED
#define TFHEPP2_RARE
#else
#define TFHEPP2_COMPILED inline
#define TFHEPP2_RARE [[gnu::cold]]
#endif

#define TFHEPP2_DEFINITION TFHEPP2_COMPILED constexpr Definition
