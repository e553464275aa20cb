#pragma once

// What runtime/masking.hpp does for blocks, for the samples of a `Linear` or a `LinearVector`.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/linear/linear_value.hpp"
#include "tfhepp2/runtime/masking.hpp"

namespace tfhepp2::detail {

/// Masks a ring sample whose first so many coefficients hold values, and floods those with all the noise that still
/// rounds away. None does once a table has misread the value. Throws as `ZeroSource::require_within` does.
template <class P>
void mask_linear(const Backend& backend, const LinearBounds& bounds, Trlwe<typename P::Ring>& sample,
                 std::size_t count) {
  const DefaultFloatingPoint environment;
  const double variance = square(bounds.deviation);
  const double room = square(bounds.most_exact_deviation(backend.model)) - variance;
  const double most = std::max(room, variance / (bounds.is_approximate ? passing_ratio : lasting_ratio));
  if (backend.simulated()) {
    if (noise_model::public_encryption(ring_shape<typename P::Ring>) > most) fail_to_mask();
    return;
  }
  const auto& zeros = CpuBackend<P>::of(backend).zeros();
  zeros.require_within(most);
  Random random;
  sample += zeros.draw(random);
  if (bounds.misread == 0) flood(sample.body().first(count), room - zeros.variance(), random);
}

}  // namespace tfhepp2::detail
