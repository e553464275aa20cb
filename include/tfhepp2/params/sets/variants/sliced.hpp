#pragma once

#include "tfhepp2/params/sets/integers.hpp"

namespace tfhepp2::params::variants {

/// For `sliced_bootstrap` on messages of 4 bits.
struct Sliced : Integers {
  using Encoding = Blocks<4>;
};

}  // namespace tfhepp2::params::variants
