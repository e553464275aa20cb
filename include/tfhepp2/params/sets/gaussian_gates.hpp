#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// Gates with Gaussian secrets of deviation 3.19, at 128 bits and 2^-128. Such a secret magnifies the rounding of the
/// modulus switch, and so needs a ring of four times the degree of `Gates`.
struct GaussianGates {
  struct Lwe {
    using Torus = std::uint32_t;
    using Secret = secret::Gaussian<>;
    static constexpr double noise_stddev = 3.4e-05;
    static constexpr std::size_t dimension = 640;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Gaussian<>;
    static constexpr double noise_stddev = 0x1p-50;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Ginx<1, 2, 4, 8, 16, -32>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<2, 7>;
  using Encoding = Blocks<1>;
};

}  // namespace tfhepp2::params
