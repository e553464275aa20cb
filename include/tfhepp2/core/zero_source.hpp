#pragma once

// Encryptions of zero without the secret, after Lyubashevsky, Peikert and Regev, in the module form. The key is k ring
// samples K_i of zero. An encryption is the sum of the R_i K_i for an ephemeral secret R, with fresh noise on every
// coefficient. R and the noise have the ring's own distributions, so the key and its encryptions are as hard as the
// ring's key.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "tfhepp2/core/seeded_rows.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/params/list_noise.hpp"

namespace tfhepp2::detail {

/// The stored form of a ring's public key.
template <class Ring>
class SeededZeros : public SeededSamples<Ring, Ring::rank> {
  using Base = SeededSamples<Ring, Ring::rank>;

 public:
  using Base::Base;

  static SeededZeros generate(const TrlweKey<Ring>& key, const Entropy& entropy) {
    SeededZeros rows(entropy.mask);
    Workspace workspace;
    encrypt_rows<Ring>(rows, key, entropy, workspace, [] { return [](auto /*plain*/, std::size_t) {}; });
    return rows;
  }
};

template <class Ring>
struct Serializer<SeededZeros<Ring>> : SeededSerializer<SeededZeros<Ring>, ObjectType::public_key, Ring> {};

[[noreturn]] inline void fail_to_mask() {
  throw RangeError("a result is masked before it leaves the server, and the noise of this one leaves no room for that");
}

/// A ring's public key, expanded. Threads may share it.
template <class Ring>
class ZeroSource {
  using Torus = typename Ring::Torus;
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t k = Ring::rank;
  static constexpr RingShape ring = ring_shape<Ring>;

 public:
  using Seeded = SeededZeros<Ring>;

  explicit ZeroSource(const Seeded& seeded) {
    Trlwe<Ring> sample;
    for (std::size_t row = 0; row < k; ++row) {
      seeded.expand_row(sample.words(), row);
      set_row(row, sample);
    }
  }

  /// In want of a public key, from the first k gadget vectors of another key, whose base is B. They have B^2 times the
  /// variance.
  ///
  /// On the torus, a top row holds an integer polynomial over B, so B times an encryption under such rows is one of
  /// zero. That is the same scheme modulo q / B, and uniform bits fill each word below it. Modulo a prime, a top row
  /// less B times the next is a sample of zero.
  template <class G, class Rows>
  ZeroSource(std::type_identity<G> /*gadget*/, const Rows& rows) : is_makeshift_(true) {
    constexpr double gain = exp2(2.0 * G::base_bits);
    Trlwe<Ring> sample;
    Trlwe<Ring> next;
    for (std::size_t row = 0; row < k; ++row) {
      rows.expand_row(sample.words(), row * G::levels);
      if constexpr (IsModular<Torus>) {
        rows.expand_row(next.words(), row * G::levels + 1);
        sample.add_scaled(next, -(std::int64_t{1} << G::base_bits));
      }
      set_row(row, sample);
    }
    if constexpr (IsModular<Torus>) {
      constexpr double variance = G::levels > 1 ? (gain + 1) * fresh_variance : std::numeric_limits<double>::max();
      variance_ = variance;
    } else {
      constexpr double variance =
          gain * fresh_variance + mask_rounding(ring, ring.lwe.modulus_bits - G::base_bits).at_message();
      scale_bits_ = G::base_bits;
      variance_ = variance;
    }
  }

  /// The variance of each coefficient of a zero.
  [[nodiscard]] double variance() const { return variance_; }

  void require_public_key() const {
    if (!is_makeshift_) return;
    throw MissingKeyError(
        "a result is masked before it leaves the server, and this one needs the public key that this server key "
        "lacks: make a new server key with ClientKey::server_key()");
  }

  /// If `variance()` is above `most`, throws `MissingKeyError` in want of a public key, and `RangeError` with one.
  void require_within(double most) const {
    if (variance_ <= most) return;
    require_public_key();
    fail_to_mask();
  }

  /// A fresh sample whose phase is zero on so many first coefficients. The rest of its body is left out, and is zero.
  template <class Path = portable::Path>
  [[nodiscard]] Trlwe<Ring> draw(Random& random, std::size_t coefficients = n, Path path = {}) const;

 private:
  /// For a ring whose own distribution cannot be drawn, and whose key was therefore adopted.
  struct TernaryRing : Ring {
    using Secret = secret::Ternary;
  };
  using Ephemeral = std::conditional_t<is_sampled(ring.lwe.secret), Ring, TernaryRing>;
  static constexpr double fresh_variance = noise_model::public_encryption(ring, ring_shape<Ephemeral>.lwe);

  void set_row(std::size_t row, const Trlwe<Ring>& sample) {
    for (std::size_t u = 0; u <= k; ++u)
      std::copy_n(sample.words().data() + u * n, n, columns_.data() + (u * k + row) * n);
  }

  Buffer<Torus> columns_{(k + 1) * k * n};  ///< polynomial u of every row, end to end, for each u in turn
  double variance_ = fresh_variance;
  unsigned scale_bits_ = 0;
  bool is_makeshift_ = false;
};

template <class Ring>
template <class Path>
Trlwe<Ring> ZeroSource<Ring>::draw(Random& random, std::size_t coefficients, Path path) const {
  const SecretProduct<n, k> ephemeral(TlweKey<Extracted<Ephemeral>>::generate(random).coefficients(), path);
  typename SecretProduct<n, k>::Scratch scratch;
  const SecretSeed noise_seed = Entropy::draw_seed(random);
  Stream noise(noise_seed.bytes(), 0);
  Trlwe<Ring> sample;
  for (std::size_t u = 0; u <= k; ++u)
    ephemeral.add(sample.words().data() + u * n, columns_.data() + u * k * n, 1, scratch, path);
  // Drawing the noise takes most of the time. A word without it would give the ephemeral secret away.
  const std::span<Torus> words = sample.words().first(k * n + coefficients);
  wipe(words.data() + words.size(), (n - coefficients) * sizeof(Torus));
  add_noise<Ring>(words, noise);
  if constexpr (!IsModular<Torus>) {
    if (scale_bits_ == 0) return sample;
    const Uint128 scale = Uint128{1} << scale_bits_;
    for_each_draw<2>(noise, words.size(), [&](std::size_t i, const std::uint64_t* uniform) {
      words[i] = static_cast<Torus>(words[i] * scale + (join_words(uniform) & (scale - 1)) - scale / 2);
    });
  }
  return sample;
}

}  // namespace tfhepp2::detail
