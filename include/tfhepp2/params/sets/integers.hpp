#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"
#include "tfhepp2/params/sets/circuit.hpp"

namespace tfhepp2::params {

/// For integers in blocks of 2 message and 2 carry bits, and for tables of 4 bits. Its rotation is quiet enough to read
/// digits out of 6-bit sums (D'Anvers, Pottier, de Ruijter and Verbauwhede, "Head Start").
///
/// From `find_parameters --message-bits 2 --carry-bits 2 --norm 5 --max-key-mb 45 --max-rotation-variance 2e-9`.
struct Integers {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr double noise_stddev = 2.261e-06;
    static constexpr std::size_t dimension = 836;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr double noise_stddev = 8.095e-16;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<23, 1>;
  using KeySwitchGadget = Gadget<3, 5, KeyWords::trimmed>;
  using Encoding = Blocks<2, 2, 5>;
  using TraceGadget = Gadget<15, 2>;
  using CircuitSet = Circuit;
};

}  // namespace tfhepp2::params
