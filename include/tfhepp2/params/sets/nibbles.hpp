#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// For trees in base 16 whose outputs go into further trees as they are, as in `TreeAes`. The rotation has two levels,
/// so that the multi-value bootstrap of any table leaves it quiet enough.
struct Nibbles {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 1.48e-06;
    static constexpr std::size_t dimension = 860;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 8.14e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<15, 2>;
  using KeySwitchGadget = Gadget<3, 5>;
  using Encoding = Blocks<4>;
  using TraceGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params
