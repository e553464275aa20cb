#pragma once

// The improved programmable bootstrap of Chillotti, Ligier, Orfila and Tap, which reads some of a message's bits.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/bootstrap/variant_noise.hpp"

namespace tfhepp2 {

/// Where a table's input lies in a message of `kappa + bits + below` bits under a padding bit.
struct Slice {
  unsigned kappa = 0;  ///< bits above it. The lowest of them becomes the padding bit: if set, the output is negated.
  unsigned bits = 1;
  unsigned below = 0;  ///< bits below it, which may hold anything
  unsigned theta = 0;  ///< the sample is rounded to multiples of 2^theta steps, as interleaved tables need
};

namespace noise {

/// log2 of the probability that the slice is misread, in an input of the given variance under the LWE key.
template <Slice S, class P>
constexpr double log2_sliced_failure(double variance = blind_rotation<P> + detail::key_switch_variance<P>()) {
  // The input is multiplied by 2^kappa after its key switch, and before its modulus switch.
  return noise_model::log2_failure(detail::exp2(2.0 * S.kappa) * variance + detail::modulus_switch_variance<P, S.theta>,
                                   detail::padded_margin(S.bits + S.below));
}

}  // namespace noise

/// As `functional_bootstrap`, for test vectors over `S.bits` bits, which are applied to that slice of each message.
template <Slice S, class P, class Tables>
void sliced_bootstrap(detail::Batch<detail::OutputTlwe<P>> out, const RotationKey<P>& key,
                      detail::Batch<const detail::InputTlwe<P>> in, const Tables& tables, Workspace& workspace) {
  using A = detail::Arithmetic<typename P::Lwe::Torus>;
  static_assert(S.bits + S.below + S.theta < detail::exact_log2(P::Ring::degree),
                "this slice lacks the precision: bits + below + theta must be less than log2 of the ring degree");
  static_assert(S.kappa + S.bits + S.below + 2 <= A::modulus_bits && S.kappa < 63,
                "this slice lacks the precision: the message does not fit in the LWE word");
  static_assert(detail::allows_failure<P>(noise::log2_sliced_failure<S, P>()),
                "this sliced bootstrap fails more often than 2^-64 on this set. Take a message of fewer bits. A set "
                "for experiments can say allow_high_failure");
  detail::require_matching("sliced_bootstrap", out, in);
  // The bits below the slice only ever add, so the middle of their range goes to the middle of a box.
  constexpr auto offset = A::from_fraction(1 - (std::int64_t{1} << S.below), S.bits + S.below + 2);
  const auto shifted = workspace.borrow<detail::InputTlwe<P>>(in.size());
  detail::rotate_each<S.theta>(
      key, in.size(),
      [&](std::size_t item) -> const auto& {
        shifted[item] = in[item];
        shifted[item] *= std::int64_t{1} << S.kappa;
        shifted[item].add_to_phase(offset);
        return shifted[item];
      },
      detail::table_loader<typename P::Ring>(tables, in.size()),
      [&](std::size_t item, const auto& accumulator) { sample_extract(out[item], accumulator); }, workspace);
}

}  // namespace tfhepp2
