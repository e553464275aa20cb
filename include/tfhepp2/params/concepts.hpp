#pragma once

// What a parameter struct must hold, the defaults of its optional members, and the check of every structural rule.
// The concepts only ask for members; the traits in `detail` refuse bad values, each with a message of its own.

#include <bit>
#include <cstddef>
#include <type_traits>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/base/modular.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/params/parts.hpp"
#include "tfhepp2/params/shapes.hpp"
#include "tfhepp2/params/spelling.hpp"

namespace tfhepp2 {
namespace detail {

template <class P>
concept HasTorus = requires { typename P::Torus; };
template <class P>
concept HasStddev = requires { P::noise_stddev; };
template <class P>
concept HasBound = requires { P::noise_bound; };

}  // namespace detail

/// `Torus`, `dimension`, and either `noise_stddev` (Gaussian) or `noise_bound` (uniform, a power of two), both as
/// fractions of the torus. Optionally `Secret`.
template <class P>
concept LweParams = detail::HasTorus<P> && requires { P::dimension; } && (detail::HasStddev<P> || detail::HasBound<P>);

/// As `LweParams`, with `degree` and `rank` in place of `dimension`. Optionally `Backend`.
template <class P>
concept RingParams =
    detail::HasTorus<P> && requires { P::degree + P::rank; } && (detail::HasStddev<P> || detail::HasBound<P>);

/// `base_bits` and `levels`. Optionally `key_words`, `key_rows` and `masks`.
template <class G>
concept GadgetParams = detail::IsGadget<G>;

/// `message_bits`, `carry_bits` and `max_norm`.
template <class E>
concept EncodingParams = requires { E::message_bits + E::carry_bits + E::max_norm; };

namespace detail {

template <class P>
constexpr auto secret_tag() {
  if constexpr (requires { typename P::Secret; }) {
    static_assert(IsSecretTag<typename P::Secret>,
                  "Secret must be secret::Binary, secret::Ternary or secret::Gaussian, or BlockBinary or Capped");
    return typename P::Secret{};
  } else {
    return secret::Binary{};
  }
}

/// What LWE and ring structs have in common.
template <class P>
struct SampleTraits : SampleSpelling<P> {
  static_assert(HasTorus<P>, "the parameter struct needs a type Torus");
  static_assert(HasStddev<P> || HasBound<P>, "the parameter struct needs a noise_stddev or a noise_bound");
  static_assert(!(HasStddev<P> && HasBound<P>), "give either noise_stddev or noise_bound, not both");
  using Torus = typename P::Torus;
  static_assert(TorusElement<Torus>, "Torus must be an unsigned word of 16, 32, 64 or 128 bits, or a Modular<Q>");
  using Secret = decltype(secret_tag<P>());

  static constexpr LweShape shape(std::size_t dimension) {
    constexpr double bits = Arithmetic<Torus>::modulus_bits;
    if constexpr (HasBound<P>) {
      static_assert(TorusWord<Torus>, "noise modulo a prime is Gaussian: give a noise_stddev");
      static_assert(P::noise_bound >= exp2(-bits) && P::noise_bound < 0.25,
                    "noise_bound is a fraction of the torus, from one unit of the word to below 1/4");
      static_assert(exp2(static_cast<int>(log2(P::noise_bound))) == P::noise_bound,
                    "noise_bound must be a power of two");
      const double variance = square(P::noise_bound) / 3 + exp2(-2 * bits) / 6;
      return {dimension, bits, sqrt(variance), Secret::shape, NoiseKind::bounded_uniform};
    } else {
      static_assert(P::noise_stddev >= 0 && P::noise_stddev < 0.25,
                    "noise_stddev is a fraction of the torus, from 0 to below 1/4");
      // Modulo a prime, noise of a few units comes from a table of the discrete Gaussian. Otherwise it is rounded.
      const double units = P::noise_stddev * exp2(bits);
      const bool discrete = IsModular<Torus> && units >= 0.8 && units <= 8;
      return {dimension, bits, P::noise_stddev, Secret::shape,
              discrete ? NoiseKind::discrete_gaussian : NoiseKind::gaussian};
    }
  }
};

template <class P>
constexpr auto backend_tag() {
  if constexpr (requires { typename P::Backend; }) {
    static_assert(IsBackendTag<typename P::Backend>,
                  "Backend must be backend::Fft, backend::Fftw, backend::Ntt or backend::Karatsuba, or backend::Limbs");
    return typename P::Backend{};
  } else if constexpr (IsModular<typename P::Torus>) {
    return backend::Ntt{};
  } else {
    return std::conditional_t<(sizeof(typename P::Torus) > 8), backend::Karatsuba, backend::Fft>{};
  }
}

template <std::size_t N>
inline constexpr bool valid_degree = [] {
  static_assert(std::has_single_bit(N), "the ring degree must be a power of two");
  static_assert(N >= 256 && N <= 16384, "the ring degree must lie between 256 and 16384");
  return true;
}();

template <class P>
struct RingTraits : SampleTraits<P> {
  static_assert(requires { P::degree; }, "a ring struct needs a degree");
  static_assert(requires { P::rank; }, "a ring struct needs a rank");
  static_assert(valid_degree<P::degree>);
  static_assert(P::rank >= 1 && P::rank <= 16, "the ring rank must lie between 1 and 16");
  static_assert(sizeof(typename P::Torus) >= 4, "a ring needs a torus of at least 32 bits");
  using Backend = decltype(backend_tag<P>());
  static_assert(Backend::exact || sizeof(typename P::Torus) <= 8,
                "an FFT in doubles lacks the precision for a 128-bit torus: use backend::Karatsuba or backend::Limbs");
  static_assert(!std::is_same_v<Backend, backend::Limbs> || std::is_same_v<typename P::Torus, Uint128>,
                "backend::Limbs is for the 128-bit torus");
  static_assert(SampleTraits<P>::Secret::shape.block == 1, "secret::BlockBinary is for an LWE key, not for a ring's");
  static_assert(std::is_same_v<Backend, backend::Karatsuba> ||
                    IsModular<typename P::Torus> == std::is_same_v<Backend, backend::Ntt>,
                "backend::Ntt is for rings modulo a prime, and the FFT for the torus");
  static_assert(
      !requires { requires P::Torus::modulus % (2 * P::degree) != 1; },
      "the prime of a ring must be 1 modulo twice its degree");

  static constexpr RingShape value{P::degree, SampleTraits<P>::shape(P::rank* P::degree), Backend::exact,
                                   std::is_same_v<Backend, backend::Limbs>};
};

template <class P>
struct LweTraits : SampleTraits<P> {
  static_assert(requires { P::dimension; }, "an LWE struct needs a dimension");
  static_assert(P::dimension >= 1 && P::dimension <= (1 << 20), "the LWE dimension must lie between 1 and 2^20");
  static_assert(P::dimension % SampleTraits<P>::Secret::shape.block == 0,
                "the LWE dimension must be a multiple of its secret's blocks");
  static constexpr LweShape value = SampleTraits<P>::shape(P::dimension);
};

/// A gadget, as used on words of the type `Torus`.
template <class G, class Torus>
struct GadgetTraits : GadgetSpelling<G> {
  static_assert(GadgetParams<G>, "a gadget needs base_bits and levels");
  static_assert(G::base_bits >= 1, "a gadget needs base_bits of at least 1");
  static_assert(G::levels >= 1, "a gadget needs at least one level");
  // A prime is no power of two, so there the top level may be short.
  static_assert(1.0 * G::base_bits * G::levels <=
                    Arithmetic<Torus>::modulus_bits + (IsModular<Torus> ? G::base_bits : 0),
                "the gadget's levels * base_bits exceeds the bits of the torus word");
  static_assert(G::base_bits < Arithmetic<Torus>::modulus_bits, "the gadget's base must be smaller than the modulus");
  static constexpr GadgetShape value = [] {
    GadgetShape shape{G::base_bits, G::levels};
    if constexpr (requires { G::key_words; }) shape.key_words = G::key_words;
    if constexpr (requires { G::key_rows; }) shape.key_rows = G::key_rows;
    if constexpr (requires { G::masks; }) shape.masks = G::masks;
    return shape;
  }();
};

/// A gadget, as used in the products of a ring.
template <class G, class Ring>
struct RingGadgetTraits : GadgetTraits<G, typename RingTraits<Ring>::Torus> {
  using Backend = typename RingTraits<Ring>::Backend;
  static_assert(Backend::exact || G::base_bits <= 30, "an FFT in doubles lacks the precision for base_bits above 30");
  static_assert(RingGadgetTraits::value.key_words != KeyWords::trimmed || std::is_same_v<Backend, backend::Fft>,
                "KeyWords::trimmed on a ring needs backend::Fft");
  static_assert(RingGadgetTraits::value.key_rows == KeyRows::per_level,
                "KeyRows::per_value needs scalar digits, as does through_ring: a key that is multiplied by polynomials "
                "has one row per level");
  static_assert(
      RingGadgetTraits::value.key_words != KeyWords::compressed && RingGadgetTraits::value.masks == Masks::aes,
      "a key that is multiplied by polynomials is held transformed: it takes no KeyWords::compressed or Masks");
};

/// Whether a parameter struct describes ring samples, as opposed to LWE samples.
template <class P>
concept IsRing = requires { P::degree; };

/// The LWE problem behind an LWE or ring struct.
template <class P>
constexpr LweShape key_shape() {
  if constexpr (IsRing<P>) {
    return RingTraits<P>::value.lwe;
  } else {
    return LweTraits<P>::value;
  }
}

/// A gadget, as used in a key switch from the LWE struct `From` to the LWE or ring struct `To`.
template <class G, class From, class To>
struct SwitchGadgetTraits : GadgetTraits<G, typename SampleTraits<To>::Torus> {
  using Word = typename To::Torus;
  static constexpr bool trimmed = SwitchGadgetTraits::value.key_words == KeyWords::trimmed;
  static constexpr bool per_level = SwitchGadgetTraits::value.key_rows == KeyRows::per_level;
  static_assert(TorusWord<Word>, "a key switch leads to a torus word, not to a prime modulus");
  static_assert(IsModular<typename From::Torus> ? sizeof(Word) <= 8
                                                : key_shape<To>().modulus_bits <= LweTraits<From>::value.modulus_bits,
                "a key switch may narrow the torus word, but not widen it");
  static_assert(!trimmed || sizeof(Word) <= 8, "KeyWords::trimmed in a key switch needs a torus of at most 64 bits");
  static_assert(!trimmed || (per_level && !IsRing<To>),
                "KeyWords::trimmed in a key switch needs KeyRows::per_level and an LWE output");
  static_assert(per_level || G::base_bits <= 16, "KeyRows::per_value needs base_bits of at most 16");

  static constexpr bool through_ring = SwitchGadgetTraits::value.key_rows == KeyRows::through_ring;
  static_assert(!through_ring || (G::base_bits == 1 && G::levels <= 28),
                "KeyRows::through_ring takes the gadgets from Gadget<1, 1> to Gadget<1, 28>");
  static_assert(
      !through_ring ||
          (!IsRing<To> && sizeof(Word) == 4 && key_shape<To>().dimension <= 16384 && TorusWord<typename From::Torus>),
      "KeyRows::through_ring leads from the torus to an LWE key of 32-bit words and a dimension of at most 16384");
  static_assert(!through_ring || (SwitchGadgetTraits::value.key_words == KeyWords::full &&
                                  SwitchGadgetTraits::value.masks == Masks::aes),
                "KeyRows::through_ring takes no KeyWords or Masks");
};

template <class P>
struct NoiseOf {
  static constexpr double noise_stddev = P::noise_stddev;
};
template <HasBound P>
struct NoiseOf<P> {
  static constexpr double noise_bound = P::noise_bound;
};

}  // namespace detail

/// The LWE parameters of the samples that are extracted from a ring: its key's coefficients, laid end to end.
template <class Ring>
struct Extracted : detail::NoiseOf<Ring> {
  using Torus = typename detail::RingTraits<Ring>::Torus;
  using Secret = typename detail::RingTraits<Ring>::Secret;
  static constexpr std::size_t dimension = Ring::rank * Ring::degree;
};

template <class P>
inline constexpr LweShape lwe_shape = detail::LweTraits<P>::value;

template <class P>
inline constexpr RingShape ring_shape = detail::RingTraits<P>::value;

}  // namespace tfhepp2
