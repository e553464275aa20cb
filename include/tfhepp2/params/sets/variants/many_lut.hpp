#pragma once

#include "tfhepp2/params/sets/integers.hpp"

namespace tfhepp2::params::variants {

/// For `many_lut_bootstrap` on four tables of 2 bits, or two of 3 bits.
struct ManyLut : Integers {
  using Encoding = Blocks<2>;
};

}  // namespace tfhepp2::params::variants
