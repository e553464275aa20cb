#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// `Gates` with a block secret and a key switch through a ring. Those add assumptions; see docs/security.md.
///
/// From `find_parameters --message-bits 1 --blocks 3 --key-switch ring`.
struct FastGates {
  struct Lwe {
    using Torus = std::uint32_t;
    using Secret = secret::BlockBinary<3>;
    static constexpr double noise_stddev = 9.477e-05;
    static constexpr std::size_t dimension = 702;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Capped<secret::Ternary>;
    static constexpr double noise_stddev = 3.492e-12;
    static constexpr std::size_t degree = 512;
    static constexpr std::size_t rank = 3;
  };
  using Rotation = rotation::Blockwise<>;
  using RotationGadget = Gadget<18, 1>;
  using KeySwitchGadget = Gadget<1, 12, KeyRows::through_ring>;
  using Encoding = Blocks<1, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
