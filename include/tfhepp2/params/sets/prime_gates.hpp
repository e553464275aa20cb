#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/modular.hpp"
#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// Gates with ternary secrets and exact arithmetic modulo a prime, at 128 bits and 2^-128.
struct PrimeGates {
  struct Lwe {
    using Torus = std::uint16_t;
    using Secret = secret::Ternary;
    static constexpr double noise_stddev = 4.87e-05;
    static constexpr std::size_t dimension = 640;
  };
  struct Ring {
    using Torus = Prime<30, 512>;
    using Secret = secret::Ternary;
    static constexpr double noise_stddev = 3.19 / Torus::modulus;
    static constexpr std::size_t degree = 512;
    static constexpr std::size_t rank = 3;
  };
  using Rotation = rotation::Ternary;
  using RotationGadget = Gadget<7, 3>;
  using KeySwitchGadget = Gadget<2, 6>;
  using Encoding = Blocks<1>;
};

}  // namespace tfhepp2::params
