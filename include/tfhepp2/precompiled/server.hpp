#pragma once

// What tfhepp2::precompiled holds of a server, in the manner of client.hpp.

#include <cstddef>
#include <optional>
#include <span>

#include "tfhepp2/precompiled/client.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
/// For a set whose key switch is by a table.
#define TFHEPP2_SWITCH_INSTANCE(prefix, P)                                                      \
  prefix template void KeySwitchKey<detail::ExtractedOf<P>, P::Lwe, P::KeySwitchGadget>::apply( \
      std::span<detail::InputTlwe<P>>, std::span<const detail::OutputTlwe<P>>, Workspace&, Compensation) const;

#define TFHEPP2_SERVER_INSTANCES(prefix, P)                                                                          \
  prefix template BootstrapKey<P>::BootstrapKey(const SeededBootstrapKey<P>&, Workspace&, Simd);                     \
  prefix template void detail::rotate_each<0>(const RotationKey<P>&, std::size_t, detail::InputOf<P>,                \
                                              detail::LoadAccumulator<P>, detail::FinishAccumulator<P>, Workspace&); \
  prefix template void blind_rotate<P>(detail::Batch<Trlwe<P::Ring>>, const RotationKey<P>&,                         \
                                       detail::Batch<const RotationInput<P>>, Workspace&);                           \
  prefix template void detail::mask_blocks<P>(const detail::CpuBackend<P>&, std::span<Tlwe<RestingLwe<P>>>,          \
                                              std::span<const double>);                                              \
  prefix template detail::Timing detail::calibrate<P>(const detail::Backend&);                                       \
  prefix template detail::RoundedSlots<P::Ring> detail::pack_leaves<P>(                                              \
      const detail::SharedRuntime&, const detail::Handles&, detail::SlotNoise, const detail::Rounding&);             \
  prefix template detail::SharedRuntime detail::make_runtime(const ServerKey<P>&, const EvaluatorOptions&);

/// For a set that answers requests without rotations.
#define TFHEPP2_LADDER_INSTANCE(prefix, P)                                              \
  prefix template std::optional<detail::RoundedSlots<P::Ring>> detail::pack_ladders<P>( \
      const detail::SharedRuntime&, const detail::Handles&, const detail::BitLayout&);

/// For a set that takes integers, and has a `CircuitSet`.
#define TFHEPP2_INTEGER_INSTANCES(prefix, P)                                                                          \
  prefix template void detail::rotate_each<0>(const RotationKey<P::CircuitSet>&, std::size_t,                         \
                                              detail::InputOf<P::CircuitSet>, detail::LoadAccumulator<P::CircuitSet>, \
                                              detail::FinishAccumulator<P::CircuitSet>, Workspace&);
// NOLINTEND(bugprone-macro-parentheses)

#ifdef TFHEPP2_PRECOMPILED
namespace tfhepp2 {
TFHEPP2_SWITCH_INSTANCE(extern, params::Gates)
TFHEPP2_SERVER_INSTANCES(extern, params::Gates)
TFHEPP2_SWITCH_INSTANCE(extern, params::Integers)
TFHEPP2_SERVER_INSTANCES(extern, params::Integers)
TFHEPP2_INTEGER_INSTANCES(extern, params::Integers)
TFHEPP2_SWITCH_INSTANCE(extern, params::insecure::TinyIntegers)
TFHEPP2_SERVER_INSTANCES(extern, params::insecure::TinyIntegers)
TFHEPP2_INTEGER_INSTANCES(extern, params::insecure::TinyIntegers)
TFHEPP2_SERVER_INSTANCES(extern, params::FastIntegers)
TFHEPP2_LADDER_INSTANCE(extern, params::FastIntegers)
TFHEPP2_INTEGER_INSTANCES(extern, params::FastIntegers)
TFHEPP2_SWITCH_INSTANCE(extern, params::Standard)
TFHEPP2_SERVER_INSTANCES(extern, params::Standard)
TFHEPP2_LADDER_INSTANCE(extern, params::Standard)
TFHEPP2_INTEGER_INSTANCES(extern, params::Standard)
TFHEPP2_SWITCH_INSTANCE(extern, params::insecure::TinyStandard)
TFHEPP2_SERVER_INSTANCES(extern, params::insecure::TinyStandard)
TFHEPP2_LADDER_INSTANCE(extern, params::insecure::TinyStandard)
}  // namespace tfhepp2
#endif
