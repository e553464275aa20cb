#pragma once

// The kernels that tfhepp2::precompiled holds: those of the default sets. Any other set with the same shapes shares
// them. `prefix` is `extern` where they are used, and nothing where they are compiled.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TFHEPP2_PASSES(prefix, N)                                                                                     \
  prefix template void first_pass<N>(double*, const std::int32_t*, const Plan<N>&, Lookahead&);                       \
  prefix template void last_pass<N>(std::uint32_t*, const std::uint32_t*, const double*, const Plan<N>&, Lookahead&); \
  prefix template void last_pass<N>(std::uint64_t*, const std::uint64_t*, const double*, const Plan<N>&, Lookahead&); \
  prefix template void transform_polynomial<N>(const StoreBlock&, const std::uint32_t*, double, double*);             \
  prefix template void transform_polynomial<N>(const StoreBlock&, const std::uint64_t*, double, double*);

#define TFHEPP2_PRODUCT(prefix, ...)                                                                                  \
  prefix template void multiply_blocks<MatrixShape<__VA_ARGS__>>(const OneMatrix<MatrixShape<__VA_ARGS__>>&, double*, \
                                                                 Lookahead&);

/// A step that is unfolded by two bits, or takes a block of three.
#define TFHEPP2_UNFOLDED_PRODUCT(prefix, ...)                                                                          \
  prefix template void multiply_blocks<MatrixShape<__VA_ARGS__>>(const MonomialMatrices<MatrixShape<__VA_ARGS__>, 3>&, \
                                                                 double*, Lookahead&);

/// What a client needs, on the portable path alone.
#define TFHEPP2_SECRET_PRODUCT(prefix, N, rank)                                                          \
  prefix template void transform_polynomial<N>(const StoreBlock&, const std::int32_t*, double, double*); \
  TFHEPP2_PRODUCT(prefix, N, rank, 1)

// For the tiny sets, `Gates` and `FastGates`, `Circuit`, and the ring of `Integers` and `Standard` in turn.
#define TFHEPP2_PATH_INSTANCES(prefix, path)   \
  namespace tfhepp2::detail::path {            \
  TFHEPP2_PASSES(prefix, 256)                  \
  TFHEPP2_PRODUCT(prefix, 256, 2, 2)           \
  TFHEPP2_PRODUCT(prefix, 256, 4, 2)           \
  TFHEPP2_PRODUCT(prefix, 256, 6, 2)           \
  TFHEPP2_PASSES(prefix, 512)                  \
  TFHEPP2_UNFOLDED_PRODUCT(prefix, 512, 4, 4)  \
  TFHEPP2_PRODUCT(prefix, 512, 4, 4)           \
  TFHEPP2_PRODUCT(prefix, 512, 6, 4)           \
  TFHEPP2_PASSES(prefix, 1024)                 \
  TFHEPP2_UNFOLDED_PRODUCT(prefix, 1024, 6, 3) \
  TFHEPP2_PRODUCT(prefix, 1024, 4, 3)          \
  TFHEPP2_PRODUCT(prefix, 1024, 6, 3)          \
  TFHEPP2_PASSES(prefix, 2048)                 \
  TFHEPP2_UNFOLDED_PRODUCT(prefix, 2048, 2, 2) \
  TFHEPP2_PRODUCT(prefix, 2048, 2, 2)          \
  TFHEPP2_PRODUCT(prefix, 2048, 3, 2)          \
  TFHEPP2_PRODUCT(prefix, 2048, 4, 2)          \
  TFHEPP2_PRODUCT(prefix, 2048, 6, 2)          \
  }

#ifdef __x86_64__
#define TFHEPP2_VECTOR_INSTANCES(prefix) TFHEPP2_PATH_INSTANCES(prefix, avx2) TFHEPP2_PATH_INSTANCES(prefix, avx512)
#else
#define TFHEPP2_VECTOR_INSTANCES(prefix)
#endif

#define TFHEPP2_KERNEL_INSTANCES(prefix)   \
  TFHEPP2_VECTOR_INSTANCES(prefix)         \
  TFHEPP2_PATH_INSTANCES(prefix, portable) \
  namespace tfhepp2::detail::portable {    \
  TFHEPP2_SECRET_PRODUCT(prefix, 256, 1)   \
  TFHEPP2_SECRET_PRODUCT(prefix, 512, 3)   \
  TFHEPP2_SECRET_PRODUCT(prefix, 1024, 2)  \
  TFHEPP2_SECRET_PRODUCT(prefix, 2048, 1)  \
  }
// NOLINTEND(bugprone-macro-parentheses)
