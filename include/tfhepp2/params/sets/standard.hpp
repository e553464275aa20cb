#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/sets/circuit.hpp"

namespace tfhepp2::params {

/// The set to start with. It rests on the assumptions of `Integers` alone, and is made for whole programs as
/// `FastIntegers` is: its ring secret lets it answer a request without rotations, its selectors are under that same
/// secret, and its 2-norm lets moved blocks go straight into a table on two of them.
struct Standard {
  struct Lwe {
    using Torus = std::uint32_t;
    using Secret = secret::Capped<secret::Binary>;
    static constexpr double noise_stddev = 1.605e-06;
    static constexpr std::size_t dimension = 856;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Capped<secret::Ternary>;
    static constexpr double noise_stddev = 3.555e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<2, 8, KeyWords::trimmed>;
  using Encoding = Blocks<2, 2, 10>;
  using TraceGadget = Gadget<15, 2>;

  struct CircuitSet : Circuit {
    using Ring = Standard::Ring;
    using TraceGadget = Gadget<12, 3>;
    using SchemeSwitchGadget = Gadget<18, 2>;
    using CircuitGadget = Gadget<6, 3>;
    static constexpr bool shares_ring_key = true;
  };
};

}  // namespace tfhepp2::params
