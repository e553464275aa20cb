#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For tables of 6 bits.
///
/// From `find_parameters --message-bits 6 --max-key-mb 300`.
struct Table6 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 1.939e-07;
    static constexpr std::size_t dimension = 974;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 2.169e-19;
    static constexpr std::size_t degree = 8192;
    static constexpr std::size_t rank = 1;
  };
  using RotationGadget = Gadget<15, 2>;
  using KeySwitchGadget = Gadget<3, 6>;
  using Encoding = Blocks<6, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
