#pragma once

// Sets for testing logic: a bootstrap takes microseconds, and they offer no security at all.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params::insecure {

/// The encoding of `params::Gates`.
struct TinyGates {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 9;
    static constexpr double noise_stddev = 0x1p-24;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr std::size_t degree = 256;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_stddev = 0x1p-50;
  };
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<4, 4>;
  using Encoding = Blocks<1>;
  static constexpr bool allow_low_security = true;
};

/// In place of `params::Circuit`.
struct TinyCircuit : TinyGates {
  using RotationGadget = Gadget<15, 2>;
  using TraceGadget = RotationGadget;
  using SchemeSwitchGadget = RotationGadget;
  using CircuitGadget = Gadget<7, 2>;
};

/// The encoding and the keys of `params::Integers`.
struct TinyIntegers : TinyGates {
  using Encoding = Blocks<2, 2, 5>;
  using TraceGadget = Gadget<15, 2>;
  using CircuitSet = TinyCircuit;
};

/// With the ring secret of `params::Standard`, so that it answers requests without rotations too.
struct TinyStandard : TinyIntegers {
  struct Ring : TinyGates::Ring {
    using Secret = secret::Capped<secret::Ternary>;
    static constexpr double noise_stddev = 0x1p-54;  // an upload under a public key must be far below a bootstrap
  };
};

}  // namespace tfhepp2::params::insecure
