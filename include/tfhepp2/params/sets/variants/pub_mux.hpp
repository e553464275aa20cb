#pragma once

#include "tfhepp2/params/sets/integers.hpp"

namespace tfhepp2::params::variants {

/// For `pub_mux_full_domain_bootstrap` on 4 bits.
struct PubMux : Integers {
  using Encoding = Blocks<4>;
  using PubMuxGadget = Gadget<4, 1>;
};

}  // namespace tfhepp2::params::variants
