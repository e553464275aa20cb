#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For tables of 2 bits.
///
/// From `find_parameters --message-bits 2`.
struct Table2 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 1.89e-05;
    static constexpr std::size_t dimension = 716;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 8.095e-16;
    static constexpr std::size_t degree = 1024;
    static constexpr std::size_t rank = 2;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<3, 4, KeyWords::trimmed>;
  using Encoding = Blocks<2, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
