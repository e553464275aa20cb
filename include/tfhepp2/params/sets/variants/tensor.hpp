#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/sets/integers.hpp"

namespace tfhepp2::params::variants {

/// For `tensor_full_domain_bootstrap` and `tlwe_product` on 3 bits. A product amplifies noise, so the rotation has two
/// levels and the ring secret a mean of zero.
struct Tensor : Integers {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 4.29e-06;
    static constexpr std::size_t dimension = 800;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Ternary;
    static constexpr double noise_stddev = 3.48e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Cggi<>;
  using RotationGadget = Gadget<15, 2>;
  using KeySwitchGadget = Gadget<3, 5>;
  using Encoding = Blocks<3>;

  using RelinearizationGadget = Gadget<15, 2>;
};

}  // namespace tfhepp2::params::variants
