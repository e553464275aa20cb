#pragma once

// The key switch with `KeyRows::through_ring` (Bergerat, Chillotti, Ligier, Orfila, Roux-Langlois and Tap, "New Secret
// Keys for Enhanced Performance in (T)FHE").
//
// The output key, padded with zeros, is the secret of a ring of rank 1. The input mask is cut into polynomials, and
// the key holds a TRLev of the matching part of the input key, reversed. The constant term of their products is the
// inner product of mask and key, and extracting it gives a sample whose further mask words meet only the zeros.
//
// The digits are the non-adjacent form: -1, 0 or 1, of which two in three are zero, and with signs that are
// independent.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/core/matrix_key.hpp"

namespace tfhepp2 {

template <class From, class To, class G>
class SeededKeySwitchKey;
template <class From, class To, class G>
class KeySwitchKey;

namespace detail {

template <class G>
concept SwitchesThroughRing = requires { requires G::key_rows == KeyRows::through_ring; };

template <class From, class To, class G>
struct SwitchRing {
  static constexpr GadgetShape gadget = SwitchGadgetTraits<G, From, To>::value;

  struct Ring : NoiseOf<To> {
    using Torus = std::uint32_t;
    using Secret = secret::Gaussian<800>;  // its range holds every padded key, and it is never drawn
    static constexpr std::size_t degree = switch_ring_degree(To::dimension);
    static constexpr std::size_t rank = 1;
  };
  using Bits = Gadget<1, G::levels>;
  static constexpr std::size_t polynomials = divide_up(From::dimension, Ring::degree);

  /// The coefficient that meets word i of a polynomial in the constant term, where all but the first are negated.
  static constexpr std::size_t opposite(std::size_t i) { return (Ring::degree - i) % Ring::degree; }
  static constexpr std::size_t words_in(std::size_t polynomial) {
    return std::min(From::dimension - polynomial * Ring::degree, Ring::degree);
  }
};

template <class From, class To, class G, class S = SwitchRing<From, To, G>>
using SeededThroughRing =
    SeededTrlevs<SeededKeySwitchKey<From, To, G>, typename S::Ring, typename S::Bits, S::polynomials>;

}  // namespace detail

template <class From, class To, detail::SwitchesThroughRing G>
class SeededKeySwitchKey<From, To, G> : public detail::SeededThroughRing<From, To, G> {
  using Base = detail::SeededThroughRing<From, To, G>;
  using S = detail::SwitchRing<From, To, G>;
  using Ring = typename S::Ring;

 public:
  using Base::Base;

  /// If the output key is capped, so is the noise that the rows happen to draw.
  static SeededKeySwitchKey generate(const TlweKey<From>& from, const TlweKey<To>& to, Random& random,
                                     Workspace& workspace) {
    detail::SecretBuffer<std::int32_t> padded(Ring::degree);
    std::copy(to.coefficients().begin(), to.coefficients().end(), padded.data());
    const TrlweKey<Ring> ring_key(TlweKey<Extracted<Ring>>::from_coefficients(padded.span()));
    const auto write = [&](std::span<std::int32_t> message, std::size_t polynomial) {
      std::fill(message.begin(), message.end(), 0);
      for (std::size_t i = 0; i < S::words_in(polynomial); ++i)
        message[S::opposite(i)] = (i == 0 ? -1 : 1) * from.coefficients()[polynomial * Ring::degree + i];
      return Ring::rank;
    };
    constexpr double allowed =
        noise_model::key_switch(lwe_shape<From>, lwe_shape<To>, S::gadget, Compensation::mean).key;
    for (;;) {
      SeededKeySwitchKey key = Base::encrypt(ring_key, random, workspace, write);
      if (!lwe_shape<To>.secret.capped || key.row_variance(ring_key, write) <= allowed) return key;
    }
  }

 private:
  /// What the errors of these very rows add to a switch.
  template <class Write>
  [[nodiscard]] double row_variance(const TrlweKey<Ring>& key, const Write& write) const {
    const detail::DefaultFloatingPoint environment;
    detail::RingCipher<Ring> cipher(key);
    Trlwe<Ring> sample;
    detail::SecretBuffer<std::int32_t> message(Ring::degree);
    detail::SecretBuffer<std::uint32_t> phases(Ring::degree);
    double variance = 0;
    for (std::size_t row = 0; row < Base::row_count; ++row) {
      const auto level = static_cast<unsigned>(row % G::levels);
      write(message.span(), row / G::levels);
      this->expand_row(sample.words(), row);
      cipher.phase(phases.data(), sample.words().data());
      double squares = 0;
      for (std::size_t i = 0; i < S::words_in(row / G::levels); ++i) {
        const std::uint32_t plain = static_cast<std::uint32_t>(message.data()[S::opposite(i)]) << (31 - level);
        squares += detail::square(to_real(phases.data()[S::opposite(i)] - plain));
      }
      variance += detail::non_adjacent_density(G::levels - 1 - level) * squares;
    }
    return variance;
  }
};

template <class From, class To, detail::SwitchesThroughRing G>
class KeySwitchKey<From, To, G> {
  using S = detail::SwitchRing<From, To, G>;
  using Ring = typename S::Ring;
  using Matrix = detail::FourierMatrix<Ring, typename S::Bits, S::polynomials>;
  static constexpr std::size_t n = Ring::degree;

 public:
  using Seeded = SeededKeySwitchKey<From, To, G>;
  static constexpr std::size_t memory_bytes = Matrix::memory_bytes;

  KeySwitchKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : matrix_(Matrix::transform_all(1, simd, workspace, [&](auto words, std::size_t /*index*/, std::size_t row) {
                  seeded.expand_row(words, row);
                }).front()) {}

  [[nodiscard]] Simd simd() const { return matrix_.simd(); }

  /// As for any other `KeySwitchKey`. A batch gains nothing but the threads.
  friend void key_switch(detail::Batch<Tlwe<To>> out, const KeySwitchKey& key, detail::Batch<const Tlwe<From>> in,
                         Workspace& workspace, Compensation compensation = Compensation::mean) {
    detail::require_matching("key_switch", out, in);
    detail::for_each_item(out.size(), workspace,
                          [&](std::size_t i, Workspace& own) { key.apply(out[i], in[i], own, compensation); });
  }

 private:
  void apply(Tlwe<To>& out, const Tlwe<From>& in, Workspace& workspace, Compensation compensation) const {
    using Torus = typename From::Torus;
    using A = detail::Arithmetic<Torus>;
    using Rounding = Gadget<G::levels, 1>;
    const auto rounded = workspace.borrow<std::int32_t>(S::polynomials * n);
    const Torus* mask = in.mask().data();
    detail::MeanUnder<From> mean;  // as in `compensated_body`, but in the same pass over the mask
    for (std::size_t i = 0; i < From::dimension; ++i) {
      rounded[i] = static_cast<std::int32_t>(decompose<Rounding>(mask[i])[0]);
      if constexpr (detail::compensates<From>(Compensation::mean))
        mean.add(detail::decomposition_remainder<Rounding>(mask[i]));
    }
    std::fill(rounded.begin() + From::dimension, rounded.end(), 0);
    const Torus body = compensation == Compensation::mean ? A::subtract(in.body(), mean.value()) : in.body();

    const auto digits = workspace.borrow<std::int32_t>(rounded.size() * G::levels);
    for (std::size_t p = 0; p < S::polynomials; ++p) {
      detail::dispatch(simd(), [&](auto path) {
        write_non_adjacent<n, G::levels>(path, digits.data() + p * G::levels * n, rounded.data() + p * n);
      });
    }
    const auto sum = workspace.borrow<std::uint32_t>(2 * n);
    std::fill(sum.begin(), sum.end(), 0);
    typename Matrix::Multiplier(simd(), workspace).add_digit_product(sum.data(), digits.data(), matrix_of(matrix_));

    // The extraction of the constant term, as far as the output key goes.
    const auto words = out.words();
    words[0] = sum[0];
    for (std::size_t i = 1; i < To::dimension; ++i) words[i] = 0 - sum[n - i];
    out.body() = sum[n] + detail::rescale<std::uint32_t>(body);
  }

  Matrix matrix_;
};

}  // namespace tfhepp2
