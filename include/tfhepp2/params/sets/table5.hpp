#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For tables of 5 bits.
///
/// From `find_parameters --message-bits 5`.
struct Table5 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 4.899e-07;
    static constexpr std::size_t dimension = 922;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 2.169e-19;
    static constexpr std::size_t degree = 4096;
    static constexpr std::size_t rank = 1;
  };
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<3, 6, KeyWords::trimmed>;
  using Encoding = Blocks<5, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
