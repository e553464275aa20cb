// The kernels, written once. dispatch.hpp includes this list in the namespace of each path, after its vector type.

// clang-format off
#include "tfhepp2/simd/kernels/vector.inl"
#include "tfhepp2/simd/kernels/butterfly.inl"
#include "tfhepp2/simd/kernels/fft.inl"
#include "tfhepp2/simd/kernels/digits.inl"
#include "tfhepp2/simd/kernels/product.inl"
#include "tfhepp2/simd/kernels/unfolded.inl"
#include "tfhepp2/simd/kernels/abreast.inl"
#include "tfhepp2/simd/kernels/extended.inl"
#include "tfhepp2/simd/kernels/limbs.inl"
#include "tfhepp2/simd/kernels/table.inl"
#include "tfhepp2/simd/kernels/rows.inl"
#include "tfhepp2/simd/kernels/spectra.inl"
#include "tfhepp2/simd/kernels/substitution.inl"
// clang-format on
