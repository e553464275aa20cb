#pragma once

// Whole parameter sets: an LWE struct, a ring, two gadgets and an encoding, bundled.

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "tfhepp2/params/concepts.hpp"
#include "tfhepp2/params/rotations.hpp"
#include "tfhepp2/params/shapes.hpp"
#include "tfhepp2/params/spelling.hpp"

namespace tfhepp2 {

/// The types `Lwe`, `Ring` and `RotationGadget`. Optionally `Rotation`, and `switched_modulus`: the power of two q to
/// which inputs are rounded, by default 2N.
template <class P>
concept RotationParams =
    LweParams<typename P::Lwe> && RingParams<typename P::Ring> && GadgetParams<typename P::RotationGadget>;

/// As `RotationParams`, with the types `KeySwitchGadget` and `Encoding`. Optionally `order`, `compensation`,
/// `allow_low_security` and `allow_high_failure`.
template <class P>
concept SetParams =
    RotationParams<P> && GadgetParams<typename P::KeySwitchGadget> && EncodingParams<typename P::Encoding>;

namespace detail {

template <class P>
constexpr auto rotation_tag() {
  if constexpr (requires { typename P::Rotation; }) {
    static_assert(
        requires(RotationShape shape) {
          P::Rotation::key_format, P::Rotation::key_count(shape), P::Rotation::variance(shape);
        }, "Rotation must be a tag with key_format, key_count and variance, such as rotation::Cggi<>");
    return typename P::Rotation{};
  } else {
    return rotation::Cggi<>{};
  }
}

template <class P>
struct RotationTraits : SetSpelling<P> {
  static_assert(requires { typename P::Lwe; }, "a parameter set needs a type Lwe");
  static_assert(requires { typename P::Ring; }, "a parameter set needs a type Ring");
  static_assert(requires { typename P::RotationGadget; }, "a parameter set needs a type RotationGadget");
  using Strategy = decltype(rotation_tag<P>());
  static constexpr RotationShape value = [] {
    RotationShape shape{lwe_shape<typename P::Lwe>, ring_shape<typename P::Ring>,
                        RingGadgetTraits<typename P::RotationGadget, typename P::Ring>::value};
    if constexpr (requires { Strategy::compensation; }) shape.compensation = Strategy::compensation;
    if constexpr (requires { Strategy::unfolding; }) shape.unfolding = Strategy::unfolding;
    if constexpr (requires { requires Strategy::blockwise; }) {
      constexpr SecretShape secret = lwe_shape<typename P::Lwe>.secret;
      static_assert(secret.is_binary(), "rotation::Blockwise needs a secret::BlockBinary, or a binary LWE secret");
      static_assert(Strategy::extension * P::Ring::degree <= 16384,
                    "the ring degree times the extension must be at most 16384");
      static_assert(
          Strategy::extension == 1 || !requires { P::switched_modulus; },
          "an extended rotation takes no switched_modulus");
      shape.blockwise = true;
      shape.unfolding = secret.block;
      shape.extension = Strategy::extension;
    }
    if constexpr (requires { P::switched_modulus; }) {
      static_assert(std::has_single_bit(std::size_t{P::switched_modulus}) && P::switched_modulus >= 8 &&
                        P::switched_modulus <= 2 * P::Ring::degree,
                    "switched_modulus must be a power of two, from 8 to twice the ring degree");
      shape.theta = exact_log2(2 * P::Ring::degree / P::switched_modulus);
    }
    return shape;
  }();
  static_assert(TorusWord<typename SampleTraits<typename P::Lwe>::Torus>,
                "the LWE key of a set needs a torus word: only its ring may be modulo a prime");
  static_assert(TorusWord<typename P::Ring::Torus> || value.compensation == Compensation::none,
                "a rotation modulo a prime has no mean compensation");
  static_assert(value.lwe.modulus_bits > log2(2.0 * P::Ring::degree * value.extension),
                "the LWE modulus must be larger than twice the ring degree");
  static constexpr std::size_t key_count = Strategy::key_count(value);

  /// For the switches around the rotation.
  static constexpr Compensation compensation = [] {
    if constexpr (requires { P::compensation; }) return P::compensation;
    return Compensation::mean;
  }();
};

template <class P>
struct SetTraits {
  static constexpr RotationShape rotation = RotationTraits<P>::value;
  static_assert(requires { typename P::KeySwitchGadget; }, "a parameter set needs a type KeySwitchGadget");
  static_assert(requires { typename P::Encoding; }, "a parameter set needs a type Encoding");
  using Encoding = typename P::Encoding;
  static_assert(EncodingParams<Encoding>, "an encoding needs message_bits, carry_bits and max_norm");
  static_assert(Encoding::message_bits >= 1, "an encoding needs at least one message bit");
  static_assert(Encoding::max_norm >= 1, "an encoding's max_norm must be at least 1");
  static_assert(Encoding::message_bits + Encoding::carry_bits + rotation.theta < exact_log2(P::Ring::degree),
                "the encoding has too many bits for the ring degree: each table entry needs two coefficients");

  static constexpr SetShape value = [] {
    SetShape shape{rotation,
                   SwitchGadgetTraits<typename P::KeySwitchGadget, Extracted<typename P::Ring>, typename P::Lwe>::value,
                   {Encoding::message_bits, Encoding::carry_bits, Encoding::max_norm}};
    if constexpr (requires { P::order; }) shape.order = P::order;
    shape.compensation = RotationTraits<P>::compensation;
    return shape;
  }();
};

}  // namespace detail

template <class P>
inline constexpr RotationShape rotation_shape = detail::RotationTraits<P>::value;

namespace detail {

template <class P>
concept HasTrace = requires { typename P::TraceGadget; };
/// The `TraceGadget` of a set, checked against its ring.
template <class P>
inline constexpr GadgetShape trace_shape = RingGadgetTraits<typename P::TraceGadget, typename P::Ring>::value;

/// A rotation by multiples of 2^Theta coefficients rounds its input to multiples of 2^theta of its own steps.
template <class P, unsigned Theta>
inline constexpr unsigned input_theta =
    std::max(Theta == 0 ? 0 : Theta + exact_log2(rotation_shape<P>.extension), rotation_shape<P>.theta);

}  // namespace detail

template <class P>
inline constexpr SetShape set_shape = detail::SetTraits<P>::value;

/// The LWE parameters of the ciphertexts that enter and leave a bootstrap of the set P.
template <class P>
using RestingLwe =
    std::conditional_t<set_shape<P>.order == Order::key_switch_first, Extracted<typename P::Ring>, typename P::Lwe>;

/// Bits in the input of the set's tables.
template <class P>
inline constexpr unsigned table_bits = set_shape<P>.encoding.table_bits();

}  // namespace tfhepp2
