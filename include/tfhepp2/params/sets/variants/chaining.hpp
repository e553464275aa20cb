#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/sets/integers.hpp"

namespace tfhepp2::params::variants {

/// For `chaining_full_domain_bootstrap` on 4 bits. Its second rotation sees two key switches, so they are quieter.
struct Chaining : Integers {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 1.48e-06;
    static constexpr std::size_t dimension = 860;
  };
  using KeySwitchGadget = Gadget<3, 6>;
  using Encoding = Blocks<4>;
};

}  // namespace tfhepp2::params::variants
