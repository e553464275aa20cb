#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/base/words.hpp"
#include "tfhepp2/params/concepts.hpp"
#include "tfhepp2/random/masks.hpp"
#include "tfhepp2/random/random.hpp"
#include "tfhepp2/random/samplers.hpp"

namespace tfhepp2 {

/// An LWE sample (a, b) on the torus, with the phase b - <a, s>. `words()` is the mask a, then the body b.
/// A new one is a noiseless encryption of zero.
template <class P>
class Tlwe : public detail::Words<Tlwe<P>, typename detail::LweTraits<P>::Torus, P::dimension + 1> {
 public:
  using Torus = typename P::Torus;

  /// The noiseless sample that has the phase `message` under every key. It hides nothing.
  static Tlwe trivial(Torus message) {
    Tlwe sample;
    sample.body() = message;
    return sample;
  }

  [[nodiscard]] std::span<Torus, P::dimension> mask() { return this->words().template first<P::dimension>(); }
  [[nodiscard]] std::span<const Torus, P::dimension> mask() const {
    return this->words().template first<P::dimension>();
  }
  [[nodiscard]] Torus& body() { return this->words().back(); }
  [[nodiscard]] const Torus& body() const { return this->words().back(); }

  /// Adds a clear point to the phase.
  void add_to_phase(Torus point) { body() = detail::Arithmetic<Torus>::add(body(), point); }
};

/// An LWE secret. Move-only, and wiped when it dies.
template <class P>
class TlweKey {
  using Secret = typename detail::LweTraits<P>::Secret;

 public:
  static TlweKey generate(Random& random) { return TlweKey(detail::Entropy::draw_seed(random)); }

  /// Adopts a key from elsewhere. Throws `SizeError`, or `RangeError` if the distribution cannot give it.
  static TlweKey from_coefficients(std::span<const std::int32_t> coefficients) {
    detail::require_size("a key's coefficients", coefficients.size(), P::dimension);
    constexpr std::int32_t least = detail::least_coefficient(Secret::shape);
    constexpr std::int32_t most = detail::most_coefficient(Secret::shape);
    std::int64_t outside = 0;
    for (const std::int64_t c : coefficients) outside |= (c - least) | (most - c);
    if (outside < 0) throw RangeError("a key's coefficient lies outside the range of its distribution");
    if (!detail::keeps_weight<Secret>(coefficients))
      throw RangeError("a key has more non-zero coefficients than its distribution allows, in all or in one block");
    TlweKey key;
    std::copy(coefficients.begin(), coefficients.end(), key.coefficients_.data());
    return key;
  }

  explicit TlweKey(const detail::SecretSeed& seed) {
    detail::Stream stream(seed.bytes(), 0);
    detail::sample_secret<Secret>(coefficients_.span(), stream);
  }

  [[nodiscard]] std::span<const std::int32_t, P::dimension> coefficients() const {
    return coefficients_.span().template first<P::dimension>();
  }

 private:
  TlweKey() = default;
  detail::SecretBuffer<std::int32_t> coefficients_{P::dimension};
};

namespace detail {

template <class P>
typename P::Torus mask_times_secret(const typename P::Torus* mask, const TlweKey<P>& key) {
  using A = Arithmetic<typename P::Torus>;
  const auto secret = key.coefficients();
  typename P::Torus sum{};
  for (std::size_t i = 0; i < P::dimension; ++i) sum = A::add(sum, A::multiply(mask[i], A::from_integer(secret[i])));
  return sum;
}

/// Fills `sample` with row `row` of an operation's encryptions.
template <Masks M = Masks::aes, class P>
void encrypt_row(Tlwe<P>& sample, typename P::Torus message, const TlweKey<P>& key, const Entropy& entropy,
                 std::size_t row) {
  expand_mask<M>(sample.mask(), entropy.mask, row);
  sample.body() = mask_times_secret(sample.mask().data(), key);
  sample.add_to_phase(message);
  Stream noise(entropy.noise.bytes(), row);
  add_noise<P>(sample.words().last(1), noise);
}

}  // namespace detail

/// A sample of variance `noise::fresh<P>` around `message`.
template <class P>
Tlwe<P> encrypt(typename P::Torus message, const TlweKey<P>& key, Random& random) {
  Tlwe<P> sample;
  detail::encrypt_row(sample, message, key, detail::Entropy::draw(random), 0);
  return sample;
}

template <class P>
Tlwe<P> encrypt_zero(const TlweKey<P>& key, Random& random) {
  return encrypt(typename P::Torus{}, key, random);
}

/// The message plus the noise. Anyone who sees both a sample and its phase learns a linear equation in the key.
template <class P>
typename P::Torus phase(const Tlwe<P>& sample, const TlweKey<P>& key) {
  return detail::Arithmetic<typename P::Torus>::subtract(sample.body(),
                                                         detail::mask_times_secret(sample.mask().data(), key));
}

}  // namespace tfhepp2
