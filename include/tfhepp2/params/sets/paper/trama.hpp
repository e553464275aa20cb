#pragma once

// The sets of Trama, Clet, Boudguiga and Sirdey, "A Homomorphic AES Evaluation in Less than 30 Seconds by Means of
// TFHE", Table 1, with two corrections. The ring has 64-bit words, since the paper's noise is less than a unit of 32.
// The key switch has a row per digit value, as its noise needs, and is compressed, which turns up to 17 GB into 8 MB.
// Tables are packed by the trace.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params::paper {

struct Trama16 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 1024;
    static constexpr double noise_stddev = 6.5e-8;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr std::size_t degree = 2048;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_stddev = 9.6e-11;
  };
  using RotationGadget = Gadget<8, 3>;
  using KeySwitchGadget = Gadget<10, 2, KeyRows::per_value, KeyWords::compressed>;
  using Encoding = Blocks<4>;
  using TraceGadget = Gadget<8, 3>;
  static constexpr bool allow_low_security = true;
  static constexpr bool allow_high_failure = true;
};

struct Trama8 : Trama16 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 700;
    static constexpr double noise_stddev = 1.9e-5;
  };
  using RotationGadget = Gadget<11, 2>;
  using Encoding = Blocks<3>;
};

struct Trama4 : Trama8 {
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr std::size_t degree = 1024;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_stddev = 5.6e-8;
  };
  using RotationGadget = Gadget<4, 5>;
  using Encoding = Blocks<2>;
  using TraceGadget = RotationGadget;
};

/// For `ChainingAes`: a table has room for two digits in base 4.
struct Trama4Chaining : Trama8 {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 850;
    static constexpr double noise_stddev = 1.27e-6;
  };
  using Encoding = Blocks<2, 2, 4 + 1>;
};

}  // namespace tfhepp2::params::paper
