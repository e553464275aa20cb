// The default sets with one choice made the other way, to show what each choice is worth. Only their speed is of
// interest: they are not tuned for their noise.

#include "bootstraps.hpp"

namespace bench {
namespace {

template <class Base, class Strategy, KeyWords RotationWords = KeyWords::full,
          KeyWords SwitchWords = Base::KeySwitchGadget::key_words>
struct Variant : Base {
  using Rotation = Strategy;
  using RotationGadget = Gadget<Base::RotationGadget::base_bits, Base::RotationGadget::levels, RotationWords>;
  using KeySwitchGadget = Gadget<Base::KeySwitchGadget::base_bits, Base::KeySwitchGadget::levels, SwitchWords>;
  static constexpr bool allow_high_failure = true;
};

using params::Gates;
using params::Integers;
using Plain = rotation::Cggi<>;
using Unfolded = rotation::Unfolded<2>;

TFHEPP2_BENCHMARK("alternative/pbs4-not-unfolded", table<Variant<Integers, Plain>, 1>);
TFHEPP2_BENCHMARK("alternative/pbs4-not-unfolded-x32", table<Variant<Integers, Plain>, 32>);
TFHEPP2_BENCHMARK("alternative/pbs4-compensated-rotation",
                  table<Variant<Integers, rotation::Cggi<Compensation::mean>>, 1>);
TFHEPP2_BENCHMARK("alternative/pbs4-full-switch-key",
                  table<Variant<Integers, Unfolded, KeyWords::full, KeyWords::full>, 1>);
TFHEPP2_BENCHMARK("alternative/nand-trimmed", nand_gate<Variant<Gates, Plain, KeyWords::trimmed>, 1>);
TFHEPP2_BENCHMARK("alternative/nand-trimmed-x32", nand_gate<Variant<Gates, Plain, KeyWords::trimmed>, 32>);
TFHEPP2_BENCHMARK("alternative/nand-unfolded", nand_gate<Variant<Gates, Unfolded>, 1>);
TFHEPP2_BENCHMARK("alternative/nand-unfolded-x32", nand_gate<Variant<Gates, Unfolded>, 32>);

template <class Base, class Rotating, class Switching = typename Base::KeySwitchGadget>
struct WithGadgets : Base {
  using RotationGadget = Rotating;
  using KeySwitchGadget = Switching;
  static constexpr bool allow_high_failure = true;
};

TFHEPP2_BENCHMARK("alternative/fast-nand-trimmed",
                  nand_gate<WithGadgets<params::FastGates, Gadget<18, 1, KeyWords::trimmed>>, 1>);
TFHEPP2_BENCHMARK("alternative/fast-pbs4-table-switch",
                  table<WithGadgets<params::FastIntegers, Gadget<23, 1>, Integers::KeySwitchGadget>, 1>);

}  // namespace
}  // namespace bench
