#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/words.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/poly/polynomial.hpp"
#include "tfhepp2/poly/secret_product.hpp"

namespace tfhepp2 {

/// A ring sample (A_0, ..., A_(k-1), B) with the phase B - sum A_u S_u. `words()` is the k masks, then the body, each
/// from its constant term up. A new one is a noiseless encryption of zero.
template <class Ring>
class Trlwe
    : public detail::Words<Trlwe<Ring>, typename detail::RingTraits<Ring>::Torus, (Ring::rank + 1) * Ring::degree> {
 public:
  using Torus = typename Ring::Torus;

  /// The noiseless sample that has the phase `message` under every key. It hides nothing.
  static Trlwe trivial(const PolynomialOf<Ring>& message) {
    Trlwe sample;
    std::copy(message.words().begin(), message.words().end(), sample.body().begin());
    return sample;
  }

  /// All k mask polynomials, end to end.
  [[nodiscard]] auto mask() { return this->words().template first<Ring::rank * Ring::degree>(); }
  [[nodiscard]] auto mask() const { return this->words().template first<Ring::rank * Ring::degree>(); }
  [[nodiscard]] auto body() { return this->words().template last<Ring::degree>(); }
  [[nodiscard]] auto body() const { return this->words().template last<Ring::degree>(); }
};

namespace detail {
template <class Ring>
class RingCipher;
}

/// A ring secret. Move-only, and wiped when it dies.
template <class Ring>
class TrlweKey {
 public:
  static TrlweKey generate(Random& random) { return TrlweKey(TlweKey<Extracted<Ring>>::generate(random)); }

  /// The key whose k polynomials, end to end, are the coefficients of `key`.
  explicit TrlweKey(TlweKey<Extracted<Ring>> key) : extracted_(std::move(key)), product_(extracted_.coefficients()) {}

  /// The key of the samples that `sample_extract` returns.
  [[nodiscard]] const TlweKey<Extracted<Ring>>& extracted() const { return extracted_; }

 private:
  friend detail::RingCipher<Ring>;
  TlweKey<Extracted<Ring>> extracted_;
  detail::SecretProduct<Ring::degree, Ring::rank> product_;
};

namespace detail {

/// A ring key at work, with the wiped scratch that one thread needs.
template <class Ring>
class RingCipher {
  using Torus = typename Ring::Torus;
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t mask_size = Ring::rank * n;

 public:
  explicit RingCipher(const TrlweKey<Ring>& key) : key_(&key) {}

  /// Makes row `row` of an operation's encryptions. `add_message(words)` adds the plaintext to k + 1 zeroed
  /// polynomials. What it adds to mask u comes out in the phase times -S_u. The mask in `out` is the seeded one all
  /// the same.
  template <Masks M = Masks::aes, class AddMessage>
  void encrypt_row(std::span<Torus> out, const Entropy& entropy, std::size_t row, const AddMessage& add_message) {
    using A = Arithmetic<Torus>;
    const std::span<Torus> plain = plain_.span();
    std::fill(plain.begin(), plain.end(), Torus{});
    add_message(plain);
    expand_mask<M>(out.first(mask_size), entropy.mask, row);
    for (std::size_t i = 0; i < mask_size; ++i) plain[i] = A::subtract(out[i], plain[i]);
    key_->product_.add(plain.data() + mask_size, plain.data(), 1, scratch_);
    Stream noise(entropy.noise.bytes(), row);
    add_noise<Ring>(plain.last(n), noise);
    std::copy_n(plain.data() + mask_size, n, out.data() + mask_size);
  }

  void phase(Torus* out, const Torus* sample) {
    std::copy_n(sample + mask_size, n, out);
    key_->product_.add(out, sample, -1, scratch_);
  }

 private:
  const TrlweKey<Ring>* key_;
  typename SecretProduct<n, Ring::rank>::Scratch scratch_;
  SecretBuffer<Torus> plain_{mask_size + n};
};

}  // namespace detail

/// A sample whose coefficients have the variance `noise::fresh<Ring>` around those of `message`.
template <class Ring>
Trlwe<Ring> encrypt(const PolynomialOf<Ring>& message, const TrlweKey<Ring>& key, Random& random) {
  Trlwe<Ring> sample;
  detail::RingCipher<Ring>(key).encrypt_row(sample.words(), detail::Entropy::draw(random), 0, [&](auto plain) {
    std::copy(message.words().begin(), message.words().end(), plain.last(Ring::degree).begin());
  });
  return sample;
}

template <class Ring>
Trlwe<Ring> encrypt_zero(const TrlweKey<Ring>& key, Random& random) {
  return encrypt(PolynomialOf<Ring>{}, key, random);
}

/// The message plus the noise. Anyone who sees both a sample and its phase learns the key.
template <class Ring>
PolynomialOf<Ring> phase(const Trlwe<Ring>& sample, const TrlweKey<Ring>& key) {
  PolynomialOf<Ring> result;
  detail::RingCipher<Ring>(key).phase(result.words().data(), sample.words().data());
  return result;
}

/// Multiplies the phase by X^exponent, where X^N = -1. Adds no noise.
template <class Ring>
void multiply_by_monomial(Trlwe<Ring>& sample, std::int64_t exponent) {
  detail::rotate<Ring::degree, typename Ring::Torus>(sample.words(), static_cast<std::size_t>(exponent));
}

namespace detail {

/// out += weight * (the LWE sample of coefficient `index` of `in`). Indices count modulo 2N, with X^N = -1.
template <class Ring>
void add_extracted(Tlwe<Extracted<Ring>>& out, const Trlwe<Ring>& in, std::size_t index, std::int64_t weight) {
  using A = Arithmetic<typename Ring::Torus>;
  constexpr std::size_t n = Ring::degree;
  const auto factor = A::from_integer(index % (2 * n) < n ? weight : -weight);
  index %= n;
  for (std::size_t p = 0; p < Ring::rank; ++p) {
    const auto* from = in.mask().data() + p * n;
    auto* to = out.mask().data() + p * n;
    for (std::size_t i = 0; i <= index; ++i) to[i] = A::add(to[i], A::multiply(factor, from[index - i]));
    for (std::size_t i = index + 1; i < n; ++i) to[i] = A::subtract(to[i], A::multiply(factor, from[n + index - i]));
  }
  out.add_to_phase(A::multiply(factor, in.body()[index]));
}

/// Undoes `sample_extract`: the constant term of the phase of `out` is the phase of `in`. The other terms are uniform.
template <class Ring>
void unextract(Trlwe<Ring>& out, const Tlwe<Extracted<Ring>>& in) {
  constexpr std::size_t n = Ring::degree;
  for (std::size_t p = 0; p < Ring::rank; ++p) {
    const auto* from = in.mask().data() + p * n;
    auto* to = out.mask().data() + p * n;
    to[0] = from[0];
    for (std::size_t i = 1; i < n; ++i) to[i] = Arithmetic<typename Ring::Torus>::negate(from[n - i]);
  }
  std::fill_n(out.body().data(), n, typename Ring::Torus{});
  out.body()[0] = in.body();
}

}  // namespace detail

/// The LWE sample whose phase is coefficient `index` of the phase of `in`. Adds no noise.
/// Throws `RangeError` unless `index < N`.
template <class Ring>
void sample_extract(Tlwe<Extracted<Ring>>& out, const Trlwe<Ring>& in, std::size_t index = 0) {
  detail::require_index("sample_extract: coefficient", index, Ring::degree);
  out.set_zero();
  detail::add_extracted(out, in, index, 1);
}

}  // namespace tfhepp2
