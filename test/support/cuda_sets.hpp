#pragma once

// Small sets that take every branch of the CUDA kernels between them. As in the real ones, the error of the transforms
// is much of the noise of those with a base of 2^23.

#include "params.hpp"

namespace test {

using TernaryRing = Ring<U64, 256, 1, -54, tfhepp2::secret::Capped<tfhepp2::secret::Ternary>>;
using ThroughRing = tfhepp2::Gadget<1, 11, tfhepp2::KeyRows::through_ring>;

/// CMUXes on a ring of rank 2, words of 16 bits, and means to compensate.
struct SmallCmux : Set<Lwe<U16, 11, -14>, Ring<U64, 256, 2, -40>, tfhepp2::Gadget<18, 1>, tfhepp2::Gadget<2, 5>> {};

/// A tail of one stage, two levels, an accumulator of 64 bits, and a last step of one bit.
struct SmallUnfolded : Set<Lwe<U32, 7, -20>, Ring<U64, 1024, 1, -50>, tfhepp2::Gadget<15, 2>, tfhepp2::Gadget<3, 4>,
                           tfhepp2::Blocks<2>, tfhepp2::rotation::Unfolded<2>> {};

/// More terms than a step has phases, and a coarser modulus switch.
struct SmallCoarse : Set<Lwe<U32, 9, -20>, TernaryRing, tfhepp2::Gadget<20, 1>, tfhepp2::Gadget<4, 4>,
                         tfhepp2::Blocks<2>, tfhepp2::rotation::Unfolded<3>> {
  static constexpr std::size_t switched_modulus = 256;
};

/// The shape of `params::FastIntegers`.
struct SmallBlockwise : Set<Lwe<U32, 24, -17, tfhepp2::secret::BlockBinary<4>>, TernaryRing, tfhepp2::Gadget<23, 1>,
                            ThroughRing, tfhepp2::Blocks<2, 2, 5>, tfhepp2::rotation::Blockwise<>> {
  using TraceGadget = tfhepp2::Gadget<15, 2>;
};

/// An extended rotation, whose base is so small that ties matter.
struct SmallExtended : Set<Lwe<U32, 6, -17, tfhepp2::secret::BlockBinary<3>>, TernaryRing, tfhepp2::Gadget<8, 2>,
                           ThroughRing, tfhepp2::Blocks<2>, tfhepp2::rotation::Blockwise<4>> {};

}  // namespace test
