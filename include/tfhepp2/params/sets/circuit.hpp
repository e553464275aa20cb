#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For the refined circuit bootstrap, on bits at the phases 0 and 1/2. Its LWE key is too small for bits under a
/// padding bit, so it is no set for a `ClientKey`: `Integers` names it for large tables and AES. The ring secret is
/// ternary, since the mean of a binary one would amplify the trace's noise in the mask rows.
struct Circuit {
  struct Lwe {
    using Torus = std::uint16_t;
    static constexpr double noise_stddev = 1.099e-04;
    static constexpr std::size_t dimension = 616;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Ternary;
    static constexpr double noise_stddev = 3.48e-16;
    static constexpr std::size_t degree = 1024;
    static constexpr std::size_t rank = 2;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<15, 2>;
  using KeySwitchGadget = Gadget<2, 5>;
  using Encoding = Blocks<1>;
  using TraceGadget = Gadget<13, 3>;
  using SchemeSwitchGadget = Gadget<17, 2>;
  using CircuitGadget = Gadget<7, 2>;
};

}  // namespace tfhepp2::params
