#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For tables of 4 bits.
///
/// From `find_parameters --message-bits 4`.
struct Table4 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 2.385e-06;
    static constexpr std::size_t dimension = 833;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 8.095e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<3, 5, KeyWords::trimmed>;
  using Encoding = Blocks<4, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
