#pragma once

#include "tfhepp2/params/sets/integers.hpp"

namespace tfhepp2::params::variants {

/// For `multi_value_bootstrap` on any tables of 3 bits.
struct MultiValue : Integers {
  using Encoding = Blocks<3>;
};

}  // namespace tfhepp2::params::variants
