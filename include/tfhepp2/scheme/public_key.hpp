#pragma once

// Public-key encryption: a message, added to an encryption of zero from core/zero_source.hpp.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/core/zero_source.hpp"
#include "tfhepp2/io/save.hpp"
#include "tfhepp2/scheme/ring_lists.hpp"

namespace tfhepp2 {

/// Lets anyone encrypt for a client and its servers. `ClientKey::public_key` makes one. Threads may share it.
///
/// Operations draw fresh entropy from the system unless they are given a generator, and throw `EntropyError` if they
/// get none. Each block of digits alone has the variance `noise::public_encryption<P>`.
template <class P>
class PublicKey {
  static_assert(detail::rests_in_ring<P>);
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using Rows = detail::SeededZeros<Ring>;
  static constexpr std::size_t n = Ring::degree;

 public:
  [[nodiscard]] const KeyId& key_id() const { return key_id_; }

  /// Encrypts a range of values, or just one, into a list that is small on the wire. On a set such as
  /// `params::Standard` it has the forms for a request, and takes 44 bytes a bit. For digits alone it takes 3.
  template <class Values>
  [[nodiscard]] auto encrypt_compact(const Values& values, Random& random, const EncryptOptions& options = {}) const {
    if constexpr (detail::List<Values>) {
      detail::refuse_string<Values>();
      using T = std::ranges::range_value_t<Values>;
      if constexpr (detail::HasLadders<P>) {
        if (!options.digits_alone)
          return detail::Access::construct<CompactList<T, P>>(key_id_, upload_of(values, random));
      }
      using Slots = detail::RoundedSlots<Ring>;
      Slots slots(detail::CompactRounding<P>::value.bits);
      detail::SecretBuffer<Torus> points(n);
      std::size_t count = 0;
      for (const T& value : detail::elements_of(values)) {
        for (std::size_t i = 0; i < detail::ValueTraits<T, P>::blocks; ++i) {
          points.data()[count++] = detail::block_point<P>(value, i);
          if (count == n) append(slots, points.span().first(std::exchange(count, 0)), random);
        }
      }
      if (count > 0) append(slots, points.span().first(count), random);
      return detail::Access::construct<CompactList<T, P>>(key_id_, std::move(slots));
    } else {
      static_assert(detail::ValueTraits<Values, P>::blocks > 0);
      return encrypt_compact(std::span(&values, 1), random, options);
    }
  }

  template <class Values>
  [[nodiscard]] auto encrypt_compact(const Values& values, const EncryptOptions& options = {}) const {
    Random system;
    return encrypt_compact(values, system, options);
  }

  /// Encrypts a value into an ordinary `Ciphertext`, or a range, a pair or a tuple of them part by part.
  template <class T>
  [[nodiscard]] auto encrypt(const T& value, Random& random, const EncryptOptions& options = {}) const {
    if constexpr (detail::ListOrTuple<T>) {
      detail::refuse_string<T>();
      return detail::map_each(value, [&](const auto& part) { return this->encrypt(part, random, options); });
    } else {
      const auto list = encrypt_compact(value, random, options);
      Ciphertext<T, P> ciphertext = list.expand(0);
      detail::Access::contents(ciphertext) = detail::Access::contents(list);
      return ciphertext;
    }
  }

  template <class T>
  [[nodiscard]] auto encrypt(const T& value, const EncryptOptions& options = {}) const {
    Random system;
    return encrypt(value, system, options);
  }

  /// Adds to each block an encryption of zero, whose randomness is a hash of this key, all the inputs and the nonce. So
  /// anyone can repeat it, but no sender could have chosen the result. `inputs` is a `Ciphertext`, a `SeededCiphertext`
  /// or a `CompactList`, or ranges, pairs and tuples of those, and the result has a `Ciphertext` of digits alone for
  /// each value. Throws `KeyMismatchError` on one of another key.
  template <class Inputs>
  [[nodiscard]] auto rerandomize(const Inputs& inputs, std::string_view nonce) const {
    auto all = expanded(inputs);
    // On the simulator there is nothing to choose.
    if (detail::is_simulated(key_id_)) return all;
    Random random(
        detail::SecretSeed(detail::digest_of(*this, all)).derive("rerandomize " + std::string(nonce)).bytes());
    detail::RoundedSlots<Ring> zeros(detail::bits_of<Torus>);
    std::size_t used = 0;
    return plus_zeros(all, [&] {
      if (used == zeros.size()) {
        zeros = detail::RoundedSlots<Ring>(detail::bits_of<Torus>);
        append(zeros, std::vector<Torus>(n), random);
        used = 0;
      }
      return zeros.extract(used++);
    });
  }

 private:
  friend detail::Access;
  friend detail::Serializer<PublicKey>;

  PublicKey(const KeyId& key_id, Rows rows) : key_id_(key_id), rows_(std::move(rows)) {}

  PublicKey(const KeyId& key_id, const TrlweKey<Ring>& key, const detail::Entropy& entropy);

  template <class Inputs>
  [[nodiscard]] auto expanded(const Inputs& inputs) const {
    if constexpr (detail::ListOrTuple<Inputs>) {
      return detail::map_each(inputs, [&](const auto& part) { return this->expanded(part); });
    } else {
      detail::shared_key(inputs.key_id(), key_id_);
      if constexpr (requires { inputs.expand(0); }) {
        return detail::map_indices(inputs.size(), [&](std::size_t i) { return inputs.expand(i); });
      } else if constexpr (requires { inputs.expand(); }) {
        return inputs.expand();
      } else {
        static_assert(
            requires { inputs.blocks(); }, "rerandomize takes ciphertexts before they are bound, and no Linear");
        return inputs;
      }
    }
  }

  template <class Inputs>
  [[nodiscard]] Inputs plus_zeros(const Inputs& inputs, detail::FunctionRef<Tlwe<RestingLwe<P>>()> next_zero) const {
    if constexpr (detail::ListOrTuple<Inputs>) {
      return detail::map_each(inputs, [&](const auto& part) { return this->plus_zeros(part, next_zero); });
    } else {
      return {key_id_, detail::map_list(inputs.blocks(), [&](const auto& block) { return block + next_zero(); })};
    }
  }

  template <class Values>
  [[nodiscard]] std::shared_ptr<const detail::Upload> upload_of(const Values& values, Random& random) const {
    const detail::ZeroSource<Ring> zeros(rows_);
    const auto encrypt_zero = [&](std::span<Torus> words, std::size_t /*sample*/) {
      if (detail::is_simulated(key_id_)) return;
      const Trlwe<Ring> zero = zeros.draw(random);
      std::ranges::copy(zero.words(), words.begin());
    };
    return detail::upload_of(values, {n, detail::Entropy::draw(random).mask, true, encrypt_zero});
  }

  /// Adds a ring sample with these points in its slots.
  void append(detail::RoundedSlots<Ring>& slots, std::span<const Torus> points, Random& random) const;

  KeyId key_id_;
  Rows rows_;
};

template <class P>
PublicKey<P>::PublicKey(const KeyId& key_id, const TrlweKey<Ring>& key, const detail::Entropy& entropy)
    : key_id_(key_id), rows_(Rows::generate(key, entropy)) {}

template <class P>
void PublicKey<P>::append(detail::RoundedSlots<Ring>& slots, std::span<const Torus> points, Random& random) const {
  Trlwe<Ring> sample = detail::ZeroSource<Ring>(rows_).draw(random);
  for (std::size_t i = 0; i < points.size(); ++i) sample.body()[i * slots.stride(points.size())] += points[i];
  slots.append(sample, points.size());
}

template <class P>
struct detail::Serializer<PublicKey<P>> : SetSerializer<ObjectType::public_key, P> {
  using Rows = Serializer<typename PublicKey<P>::Rows>;

  static void write(Writer& writer, const PublicKey<P>& key) { Rows::write(writer, key.rows_); }
  static PublicKey<P> read(Reader& reader) { return {reader.key_id(), Rows::read(reader)}; }
};

}  // namespace tfhepp2
