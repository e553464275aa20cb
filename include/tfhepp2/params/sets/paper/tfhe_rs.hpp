#pragma once

// The default sets of TFHE-rs 1.8, for comparing the two libraries on equal numbers.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params::paper {

/// Its 2+2-bit set. The LWE key works in 32-bit words here, at the same relative noise.
struct TfheRsIntegers {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 918;
    static constexpr double noise_bound = 0x1p-19;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_bound = 0x1p-47;
  };
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<4, 4>;
  using Encoding = Blocks<2, 2, 5>;
};

/// Its Boolean set.
struct TfheRsGates {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 805;
    static constexpr double noise_stddev = 5.8615896642671336e-06;
  };
  struct Ring {
    using Torus = std::uint32_t;
    static constexpr std::size_t degree = 512;
    static constexpr std::size_t rank = 3;
    static constexpr double noise_stddev = 9.315272083503367e-10;
  };
  using RotationGadget = Gadget<10, 2>;
  using KeySwitchGadget = Gadget<3, 5>;
  using Encoding = Blocks<1>;
  static constexpr Order order = Order::rotation_first;
};

}  // namespace tfhepp2::params::paper
