#pragma once

// The sets of Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in TFHE", for digits in base 4. They
// have the keys of the TFHE library, and like it fall short of 128 bits today.

#include "tfhepp2/params/sets/paper/tfhe_library.hpp"

namespace tfhepp2::params::paper {

/// The paper's 5_5_6_2.
struct Gba5562 : TfheLibrary {
  using RotationGadget = Gadget<5, 5>;
  using KeySwitchGadget = Gadget<2, 8, KeyRows::per_value>;
  using BaseAwareGadget = Gadget<6, 2, KeyRows::per_value>;
  using Encoding = Blocks<2>;
  static constexpr Order order = Order::key_switch_first;
};

/// The paper's 6_4_6_3.
struct Gba6463 : Gba5562 {
  using RotationGadget = Gadget<4, 6>;
  using BaseAwareGadget = Gadget<6, 3, KeyRows::per_value>;
};

}  // namespace tfhepp2::params::paper
