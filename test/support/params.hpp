#pragma once

// Parameter structs in one line each. None of them is secure.

#include <tfhepp2/params/set.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace test {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using U128 = tfhepp2::Uint128;

/// As a `Log2Stddev`: no noise at all.
inline constexpr int noiseless = -2000;

template <class T, std::size_t Dimension, int Log2Stddev, class S = tfhepp2::secret::Binary>
struct Lwe {
  using Torus = T;
  using Secret = S;
  static constexpr std::size_t dimension = Dimension;
  static constexpr double noise_stddev = tfhepp2::detail::exp2(Log2Stddev);
};

template <class T, std::size_t Degree, std::size_t Rank, int Log2Stddev, class S = tfhepp2::secret::Binary>
struct Ring {
  using Torus = T;
  using Secret = S;
  static constexpr std::size_t degree = Degree;
  static constexpr std::size_t rank = Rank;
  static constexpr double noise_stddev = tfhepp2::detail::exp2(Log2Stddev);
};

template <class BaseRing, class B>
struct WithBackend : BaseRing {
  using Backend = B;
};

template <class BaseRing>
using ByLimbs = WithBackend<BaseRing, tfhepp2::backend::Limbs>;

template <class L, class R, class RotationG, class SwitchG, class E = tfhepp2::Blocks<2>,
          class Strategy = tfhepp2::rotation::Cggi<>, tfhepp2::Order O = tfhepp2::Order::key_switch_first>
struct Set {
  using Lwe = L;
  using Ring = R;
  using RotationGadget = RotationG;
  using KeySwitchGadget = SwitchG;
  using Encoding = E;
  using Rotation = Strategy;
  static constexpr tfhepp2::Order order = O;
  static constexpr bool allow_low_security = true;
  static constexpr bool allow_high_failure = true;
};

}  // namespace test
