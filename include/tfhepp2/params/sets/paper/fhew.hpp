#pragma once

// The sets of Micciancio and Polyakov, "Bootstrapping in FHEW-like Cryptosystems", Tables 2 and 3: ternary secrets, and
// a ring modulo a prime. Some fall short of their names today; docs/reference/sets.md rates each.
//
// A set rotates by the ternary shortcut of GINX, or by AP where the paper allows nothing else. `ByAp<Set>` and
// `ByGinx<Set>` choose. The LWE key works in whole words, at the relative noise that it has modulo Q_ks.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/base/modular.hpp"
#include "tfhepp2/params/fhew_noise.hpp"
#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::params::paper {

template <FhewRow Row, bool ApOnly = false>
struct Fhew {
  static constexpr FhewRow row = Row;

  struct Lwe {
    using Torus = std::conditional_t<Row.log2_switch_modulus <= 16, std::uint16_t, std::uint32_t>;
    using Secret = secret::Ternary;
    static constexpr std::size_t dimension = Row.dimension;
    static constexpr double noise_stddev = FhewRow::deviation * detail::exp2(-1.0 * Row.log2_switch_modulus);
  };
  struct Ring {
    using Torus = Prime<Row.log2_ring_modulus, Row.degree>;
    using Secret = secret::Ternary;
    static constexpr std::size_t degree = Row.degree;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_stddev = FhewRow::deviation / static_cast<double>(Torus::modulus);
  };
  using Rotation = std::conditional_t<ApOnly, rotation::Ap<Row.ap_base>, rotation::Ternary>;
  using RotationGadget = Gadget<Row.log2_gadget_base, Row.gadget_digits()>;
  /// With a row per digit value, the noise depends on the number of digits alone. So the base 28 becomes 32.
  using KeySwitchGadget = Gadget<std::bit_width(Row.switch_base - 1), Row.switch_digits(), KeyRows::per_value>;
  using Encoding = Blocks<1>;
  static constexpr std::size_t switched_modulus = Row.modulus;
  static constexpr Order order = Order::rotation_first;
  static constexpr bool allow_low_security = true;
  static constexpr bool allow_high_failure = true;
};

template <class Set, unsigned Base = Set::row.ap_base>
struct ByAp : Set {
  using Rotation = rotation::Ap<Base>;
};

/// One CMUX after the other, without the shortcut.
template <class Set>
struct ByGinx : Set {
  using Rotation = rotation::Ginx<1, -1>;
};

// clang-format off
//                                      n     q     N   Q  Qks  Bks  Bg  Br
struct Std128      : Fhew<FhewRow{ 512, 1024, 1024, 27, 14, 128,  7, 32}> {};
struct Std128Ap    : Fhew<FhewRow{ 512, 1024, 1024, 27, 14, 128,  9, 32}, true> {};
struct Std192      : Fhew<FhewRow{1024, 1024, 2048, 37, 19,  28, 13, 32}> {};
struct Std256      : Fhew<FhewRow{1024, 2048, 2048, 29, 14, 128,  8, 46}> {};
struct Std128Q     : Fhew<FhewRow{1024, 1024, 2048, 50, 25,  32, 25, 32}> {};
struct Std192Q     : Fhew<FhewRow{1024, 1024, 2048, 35, 17,  64, 12, 32}> {};
struct Std256Q     : Fhew<FhewRow{2048, 2048, 2048, 27, 16,  16,  7, 32}> {};
struct Std128Opt   : Fhew<FhewRow{ 502, 1024, 1024, 27, 14, 128,  7, 32}> {};
struct Std128ApOpt : Fhew<FhewRow{ 502, 1024, 1024, 27, 14, 128,  9, 32}, true> {};
struct Std192Opt   : Fhew<FhewRow{ 755, 1024, 2048, 37, 15,  32, 13, 32}> {};
struct Std256Opt   : Fhew<FhewRow{ 990, 2048, 2048, 29, 14, 128,  8, 46}> {};
struct Std128QOpt  : Fhew<FhewRow{ 585, 1024, 2048, 50, 15,  32, 25, 32}> {};
struct Std192QOpt  : Fhew<FhewRow{ 875, 1024, 2048, 35, 15,  32, 12, 32}> {};
struct Std256QOpt  : Fhew<FhewRow{1225, 1024, 2048, 27, 16,  16,  7, 32}> {};
// clang-format on

}  // namespace tfhepp2::params::paper
