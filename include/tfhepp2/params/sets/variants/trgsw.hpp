#pragma once

#include "tfhepp2/params/sets/variants/tensor.hpp"

namespace tfhepp2::params::variants {

/// For `trgsw_bootstrap` and encrypted tables of 3 bits.
struct Trgsw : Tensor {
  using TrgswGadget = Gadget<8, 2>;
};

}  // namespace tfhepp2::params::variants
