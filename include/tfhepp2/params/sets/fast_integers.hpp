#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params {

/// `Integers` with a block secret and a key switch through a ring. Those add assumptions; see docs/security.md.
///
/// It is made for whole programs. Its 2-norm lets moved blocks go straight into a table on two of them, and its
/// selectors are under its own ring key. That secret is ternary, since the mean of a binary one would amplify
/// the errors of masks in a selector.
struct FastIntegers {
  struct Lwe {
    using Torus = std::uint32_t;
    using Secret = secret::BlockBinary<4>;
    static constexpr double noise_stddev = 6.467e-06;
    static constexpr std::size_t dimension = 888;
  };
  struct Ring {
    using Torus = std::uint64_t;
    using Secret = secret::Capped<secret::Ternary>;
    static constexpr double noise_stddev = 3.555e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Blockwise<>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<1, 16, KeyRows::through_ring>;
  using Encoding = Blocks<2, 2, 10>;
  using TraceGadget = Gadget<15, 2>;

  /// A quieter rotation on a shorter key, for bits at the phases 0 and 1/2.
  struct CircuitSet {
    struct Lwe {
      using Torus = std::uint32_t;
      using Secret = secret::BlockBinary<4>;
      static constexpr double noise_stddev = 3.522e-05;
      static constexpr std::size_t dimension = 792;
    };
    using Ring = FastIntegers::Ring;
    using Rotation = rotation::Blockwise<>;
    using RotationGadget = Gadget<15, 2>;
    using KeySwitchGadget = Gadget<1, 11, KeyRows::through_ring>;
    using Encoding = Blocks<1>;
    using TraceGadget = Gadget<12, 3>;
    using SchemeSwitchGadget = Gadget<18, 2>;
    using CircuitGadget = Gadget<6, 3>;
    static constexpr bool shares_ring_key = true;
  };
};

}  // namespace tfhepp2::params
