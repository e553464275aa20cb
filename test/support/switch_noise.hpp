#pragma once

#include <cmath>

#include "sampling.hpp"
#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/poly/decomposition.hpp"

namespace test {

/// `noise::key_switch` without the two margins that it has by design, so that a measurement can match it closely. It
/// counts a little too much for the top digit of a small base, and takes a capped key's rows at their cap.
template <class From, class To, class G, tfhepp2::Compensation C = tfhepp2::Compensation::mean>
double mean_key_switch() {
  using namespace tfhepp2;
  constexpr GadgetShape gadget = detail::SwitchGadgetTraits<G, From, To>::value;
  constexpr auto terms = noise_model::key_switch(lwe_shape<From>, lwe_shape<To>, gadget, C);
  double share = 1;  // of the rows' noise that is there
  if constexpr (gadget.key_rows == KeyRows::through_ring) {
    if (lwe_shape<To>.secret.capped) share = 1 / detail::switch_key_cap(lwe_shape<From>, gadget);
  } else if constexpr (gadget.key_rows == KeyRows::per_level && gadget.base_bits <= 4) {
    constexpr int words = 100'000;
    Inputs inputs(1);
    double energy = 0;
    for (int i = 0; i < words; ++i) {
      for (const auto digit : decompose<G>(inputs.word<typename From::Torus>()))
        energy += std::pow(static_cast<double>(digit), 2) / words;
    }
    share = energy / detail::digit_energy(gadget, lwe_shape<To>.modulus_bits);
  }
  return share * (terms.key + terms.arithmetic) + terms.rounding;
}

}  // namespace test
