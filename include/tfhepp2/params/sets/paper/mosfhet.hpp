#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params::paper {

/// The set of Guimaraes, Borin and Aranha, "MOSFHET: Optimized Software for FHE over the Torus", Table 2. It falls
/// short of 128 bits today. The LWE key works in 32-bit words here, at the same relative noise, and the key switches to
/// the ring keep one row per level, where a row per digit value would take 4.3 GB. The paper names no gadget for the
/// other steps, so they take the rotation's.
struct Mosfhet {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 632;
    static constexpr double noise_stddev = 0x1p-15;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_stddev = 0x1p-44;
  };
  using RotationGadget = Gadget<9, 4>;
  using KeySwitchGadget = Gadget<4, 8, KeyRows::per_value>;
  using Encoding = Blocks<2>;

  using RingSwitchGadget = Gadget<4, 8, KeyWords::compressed>;
  using CircuitGadget = RotationGadget;
  using TrgswGadget = RotationGadget;
  using PubMuxGadget = RotationGadget;
  using RelinearizationGadget = RotationGadget;
  static constexpr bool allow_low_security = true;
};

}  // namespace tfhepp2::params::paper
