#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For tables of 6 bits, by an extended rotation on a block secret. That adds assumptions; see docs/security.md.
///
/// From `find_parameters --message-bits 6 --blocks 4 --key-switch ring --max-extension 8`.
struct FastTable6 {
  struct Lwe {
    using Torus = std::uint32_t;
    using Secret = secret::BlockBinary<4>;
    static constexpr double noise_stddev = 1.358e-06;
    static constexpr std::size_t dimension = 976;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Capped<secret::Binary>;
    static constexpr double noise_stddev = 8.317e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Blockwise<4>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<1, 17, KeyRows::through_ring>;
  using Encoding = Blocks<6, 0, 3>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
