#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// The encoding of `Integers` on the 128-bit torus. Its products by encryptions are exact.
struct Torus128 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 5.021e-06;
    static constexpr std::size_t dimension = 791;
  };
  struct Ring {
    using Torus = Uint128;
    using Backend = backend::Limbs;
    static constexpr double noise_stddev = 8.095e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using RotationGadget = Gadget<24, 1>;
  using KeySwitchGadget = Gadget<1, 15, KeyWords::trimmed>;
  using Encoding = Blocks<2, 2, 5>;
};

}  // namespace tfhepp2::params
