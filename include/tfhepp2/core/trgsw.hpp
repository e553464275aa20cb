#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/words.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/poly/decomposition.hpp"

namespace tfhepp2 {
namespace detail {

/// Adds row `row` of `message` times the gadget matrix to the words of a sample. A TRLev is the last `G::levels` rows.
template <class Ring, class G>
void add_gadget_row(std::span<typename Ring::Torus> words, std::span<const std::int32_t> message, std::size_t row) {
  using A = Arithmetic<typename Ring::Torus>;
  const auto weight = gadget_weight<G, typename Ring::Torus>(row % G::levels);
  auto* polynomial = words.data() + row / G::levels * Ring::degree;
  for (std::size_t i = 0; i < message.size(); ++i) {
    polynomial[i] = A::add(polynomial[i], A::multiply(A::from_integer(message[i]), weight));
  }
}

/// `Groups * G::levels` ring samples, one after the other.
template <class Derived, class Ring, class G, std::size_t Groups>
class GadgetRows : public Words<Derived, typename Ring::Torus,
                                Groups * RingGadgetTraits<G, Ring>::value.levels * Trlwe<Ring>::word_count> {
 public:
  static constexpr std::size_t row_count = Groups * G::levels;

  /// The noiseless sample, under every key, of the integer polynomial whose first coefficients are `message`. It hides
  /// nothing. Throws `SizeError` on more than N.
  static Derived trivial(std::span<const std::int32_t> message) {
    if (message.size() > Ring::degree) require_size("a gadget sample's message", message.size(), Ring::degree);
    Derived rows;
    for (std::size_t i = 0; i < row_count; ++i)
      add_gadget_row<Ring, G>(rows.row(i), message, (Ring::rank + 1 - Groups) * G::levels + i);
    return rows;
  }
  static Derived trivial(std::int32_t message) { return trivial(std::span<const std::int32_t>(&message, 1)); }

  /// Multiplies the message by X^exponent, where X^N = -1. Adds no noise.
  friend void multiply_by_monomial(Derived& sample, std::int64_t exponent) {
    rotate<Ring::degree, typename Ring::Torus>(sample.words(), static_cast<std::size_t>(exponent));
  }

  /// The words of one row, in the order of `Trlwe::words()`. Throws `RangeError` past the last.
  [[nodiscard]] auto row(std::size_t index) { return this->template part<Trlwe<Ring>::word_count>("row", index); }
  [[nodiscard]] auto row(std::size_t index) const { return this->template part<Trlwe<Ring>::word_count>("row", index); }
};

template <class Ring, class G, class Rows>
Rows encrypt_gadget_rows(std::span<const std::int32_t> message, const TrlweKey<Ring>& key, Random& random) {
  if (message.size() > Ring::degree) require_size("a gadget sample's message", message.size(), Ring::degree);
  constexpr std::size_t first = (Ring::rank + 1) * G::levels - Rows::row_count;
  const Entropy entropy = Entropy::draw(random);
  RingCipher<Ring> cipher(key);
  Rows rows;
  for (std::size_t row = 0; row < Rows::row_count; ++row) {
    cipher.encrypt_row(rows.row(row), entropy, row,
                       [&](auto plain) { add_gadget_row<Ring, G>(plain, message, first + row); });
  }
  return rows;
}

}  // namespace detail

/// The gadget vector of an integer polynomial m: row j is a ring sample of m B^-(j+1).
template <class Ring, class G>
class Trlev : public detail::GadgetRows<Trlev<Ring, G>, Ring, G, 1> {};

/// k + 1 gadget vectors, one after the other: those of -S_0 m, ..., -S_(k-1) m, and of m.
template <class Ring, class G>
class Trgsw : public detail::GadgetRows<Trgsw<Ring, G>, Ring, G, Ring::rank + 1> {};

/// Encrypts the integer polynomial whose first coefficients are `message`; the rest are zero.
/// Throws `SizeError` on more than N. Each row has the variance `noise::fresh<Ring>`.
template <class G, class Ring>
Trlev<Ring, G> encrypt_trlev(std::span<const std::int32_t> message, const TrlweKey<Ring>& key, Random& random) {
  return detail::encrypt_gadget_rows<Ring, G, Trlev<Ring, G>>(message, key, random);
}
template <class G, class Ring>
Trlev<Ring, G> encrypt_trlev(std::int32_t message, const TrlweKey<Ring>& key, Random& random) {
  return encrypt_trlev<G>(std::span<const std::int32_t>(&message, 1), key, random);
}

/// Encrypts the integer polynomial whose first coefficients are `message`; the rest are zero.
/// Throws `SizeError` on more than N. Each row has the variance `noise::fresh<Ring>`.
template <class G, class Ring>
Trgsw<Ring, G> encrypt_trgsw(std::span<const std::int32_t> message, const TrlweKey<Ring>& key, Random& random) {
  return detail::encrypt_gadget_rows<Ring, G, Trgsw<Ring, G>>(message, key, random);
}
template <class G, class Ring>
Trgsw<Ring, G> encrypt_trgsw(std::int32_t message, const TrlweKey<Ring>& key, Random& random) {
  return encrypt_trgsw<G>(std::span<const std::int32_t>(&message, 1), key, random);
}

/// The phase of one row of a TRLev or TRGSW.
template <class Derived, class Ring, class G, std::size_t Groups>
PolynomialOf<Ring> phase(const detail::GadgetRows<Derived, Ring, G, Groups>& sample, std::size_t row,
                         const TrlweKey<Ring>& key) {
  return phase(Trlwe<Ring>::from_words(sample.row(row)), key);
}

}  // namespace tfhepp2
