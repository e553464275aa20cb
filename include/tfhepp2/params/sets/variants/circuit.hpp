#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/sets/circuit.hpp"

namespace tfhepp2::params::variants {

/// For `circuit_bootstrap` on bits under a padding bit, which have half the margin that `params::Circuit` counts on.
struct Circuit : params::Circuit {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 3.57e-05;
    static constexpr std::size_t dimension = 680;
  };
  using KeySwitchGadget = Gadget<2, 6>;
};

}  // namespace tfhepp2::params::variants
