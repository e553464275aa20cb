#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For Boolean circuits: the fastest gates, and tables of one bit.
///
/// From `find_parameters --message-bits 1`.
struct Gates {
  struct Lwe {
    using Torus = std::uint16_t;
    static constexpr double noise_stddev = 5.247e-05;
    static constexpr std::size_t dimension = 658;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 8.09e-12;
    static constexpr std::size_t degree = 512;
    static constexpr std::size_t rank = 3;
  };
  using RotationGadget = Gadget<18, 1>;
  using KeySwitchGadget = Gadget<2, 5>;
  using Encoding = Blocks<1, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

/// For tables of one bit.
using Table1 = Gates;

}  // namespace tfhepp2::params
