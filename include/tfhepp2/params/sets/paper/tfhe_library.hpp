#pragma once

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params::paper {

/// The gate set of the TFHE library of Chillotti, Gama, Georgieva and Izabachene. It falls short of 128 bits today, and
/// a majority gate on three equal MUX outputs fails more often than 2^-64.
struct TfheLibrary {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 630;
    static constexpr double noise_stddev = 0x1p-15;
  };
  struct Ring {
    using Torus = std::uint32_t;
    static constexpr std::size_t degree = 1024;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_stddev = 0x1p-25;
  };
  using RotationGadget = Gadget<7, 3>;
  using KeySwitchGadget = Gadget<2, 8>;
  using Encoding = Blocks<1>;
  static constexpr Order order = Order::rotation_first;
  static constexpr bool allow_low_security = true;
  static constexpr bool allow_high_failure = true;
};

}  // namespace tfhepp2::params::paper
