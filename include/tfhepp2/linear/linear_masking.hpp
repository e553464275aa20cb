#pragma once

// What runtime/masking.hpp does for blocks, for the samples of a `Linear` or a `LinearVector`.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/linear/linear_value.hpp"
#include "tfhepp2/runtime/masking.hpp"

namespace tfhepp2::detail {

/// Masks a ring sample whose first so many coefficients hold values. An exact value is flooded with all the noise that
/// it can take. An approximate one can take none without a larger error. Throws as `ZeroSource::require_within` does.
template <class P>
void mask_linear(const Backend& backend, const LinearBounds& bounds, Trlwe<typename P::Ring>& sample,
                 std::size_t count) {
  if (backend.simulated()) return;
  const DefaultFloatingPoint environment;
  const auto& zeros = CpuBackend<P>::of(backend).zeros();
  const double variance = square(bounds.deviation);
  const double room = square(bounds.most_exact_deviation(backend.model)) - variance;
  zeros.require_within(std::max(room, variance / (bounds.is_approximate ? passing_ratio : lasting_ratio)));
  Random random;
  sample += zeros.draw(random);
  if (!bounds.is_approximate) flood(sample.body().first(count), room - zeros.variance(), random);
}

}  // namespace tfhepp2::detail
