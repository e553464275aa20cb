#pragma once

// Ready-made parts of parameter structs. For a gadget or an encoding, any struct with the same members serves as well.

#include <type_traits>

#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2 {

/// The distributions that a struct may name as its `Secret`. Keys of no other can be generated: each needs a
/// sampler that runs in constant time, and data on its security.
namespace secret {

/// Uniform on {0, 1}: the default.
struct Binary {
  static constexpr SecretShape shape{.kind = SecretKind::binary, .mean = 0.5, .variance = 0.25};
};

/// Uniform on {-1, 0, 1}.
struct Ternary {
  static constexpr SecretShape shape{.kind = SecretKind::ternary, .mean = 0, .variance = 2.0 / 3};
};

/// The discrete Gaussian whose standard deviation is `Hundredths / 100`. It may be as wide as the square
/// root of a dimension of 4096.
template <unsigned Hundredths = 319>
struct Gaussian {
  static_assert(Hundredths >= 80 && Hundredths <= 100 * detail::widest_gaussian,
                "a Gaussian secret's deviation must lie between 0.8 and 64");
  static constexpr SecretShape shape{
      .kind = SecretKind::gaussian, .mean = 0, .variance = detail::square(Hundredths / 100.0)};
};

/// Blocks of `Size` coefficients, each uniform over zero and the unit vectors (Lee, Min, Seo and Song, "Faster TFHE
/// Bootstrapping with Block Binary Keys"), for `rotation::Blockwise`. It is capped as `Capped` says, and adds an
/// assumption; see docs/security.md.
template <unsigned Size>
struct BlockBinary {
  static_assert(Size >= 2 && Size <= 4,
                "a block secret has blocks of 2 to 4 coefficients; the security of larger ones is unknown");
  static constexpr SecretShape shape = SecretShape::of_blocks(Size);
};

/// `Binary` or `Ternary`, but a key whose weight is over two deviations above the mean is drawn again. The noise model
/// then takes the heaviest key. docs/security.md says what else a failure rate for every key needs.
template <class Base>
struct Capped {
  static_assert(std::is_same_v<Base, Binary> || std::is_same_v<Base, Ternary>,
                "secret::Capped takes secret::Binary or secret::Ternary");
  static constexpr SecretShape shape{
      .kind = Base::shape.kind, .mean = Base::shape.mean, .variance = Base::shape.variance, .capped = true};
};

}  // namespace secret

/// The ways of multiplying polynomials that a ring may name as its `Backend`.
namespace backend {

/// The library's own FFT in doubles: the default on 32- and 64-bit tori.
struct Fft {
  static constexpr bool exact = false;
};

/// FFTW3. Include tfhepp2/poly/fftw.hpp and link tfhepp2::fftw, which puts the program under the GPL.
struct Fftw {
  static constexpr bool exact = false;
};

/// The number-theoretic transform: exact, and the default modulo a prime.
struct Ntt {
  static constexpr bool exact = true;
};

/// The library's FFT on limbs so short that rounding recovers each product, for the 128-bit torus. The transformed
/// factor must be an encryption, whose words are uniform. One that is made by hand may give wrong products.
struct Limbs {
  static constexpr bool exact = true;
};

/// Exact at every width and for any factors, and slow: the default on the 128-bit torus.
struct Karatsuba {
  static constexpr bool exact = true;
};

}  // namespace backend

namespace detail {

/// The last of `options` that has the type of `value`, or else `value`.
template <class T, class... Options>
constexpr T option_or(T value, Options... options) {
  [[maybe_unused]] const auto take = [&]<class Option>(Option option) {
    if constexpr (std::is_same_v<Option, T>) value = option;
  };
  (take(options), ...);
  return value;
}

template <class T>
concept GadgetOption = std::is_same_v<T, KeyWords> || std::is_same_v<T, KeyRows> || std::is_same_v<T, Masks>;

}  // namespace detail

/// `Options` are a `KeyWords`, a `KeyRows` and a `Masks`, each optional and in any order.
template <unsigned BaseBits, unsigned Levels, auto... Options>
struct Gadget {
  static_assert((detail::GadgetOption<std::remove_const_t<decltype(Options)>> && ...),
                "a gadget's options are a KeyWords, a KeyRows and a Masks");
  static constexpr unsigned base_bits = BaseBits;
  static constexpr unsigned levels = Levels;
  static constexpr KeyWords key_words = detail::option_or(KeyWords::full, Options...);
  static constexpr KeyRows key_rows = detail::option_or(KeyRows::per_level, Options...);
  static constexpr Masks masks = detail::option_or(Masks::aes, Options...);
};

/// See `EncodingShape`. A sum of two `Small` values needs a `MaxNorm` of 3.
template <unsigned MessageBits, unsigned CarryBits = 0, unsigned MaxNorm = 3>
struct Blocks {
  static constexpr unsigned message_bits = MessageBits;
  static constexpr unsigned carry_bits = CarryBits;
  static constexpr double max_norm = MaxNorm;
};

}  // namespace tfhepp2
