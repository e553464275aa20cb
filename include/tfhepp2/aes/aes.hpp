#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/aes/aes_key.hpp"
#include "tfhepp2/aes/keyed_cipher.hpp"
#include "tfhepp2/aes/noise.hpp"
#include "tfhepp2/io/input.hpp"
#include "tfhepp2/lower/integers.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

namespace tfhepp2 {

struct TranscipherOptions {
  /// Where the given bytes start in the whole message, whose first block has the initial counter.
  std::uint64_t offset = 0;
  /// Called after each batch of blocks with the bytes done so far, on the caller's thread. It may throw, to cancel.
  /// On a deferred evaluator those bytes are only recorded.
  std::function<void(std::uint64_t)> progress = {};
};

/// AES-128 under a key that the server cannot read. Threads may share one, and its copies share the expanded key.
template <class P>
class Aes {
  using Byte = Encrypted<std::uint8_t, P>;
  static_assert(detail::allows_failure<P>(noise::log2_aes_failure<P>),
                "a bootstrap of AES on this set's CircuitSet fails more often than 2^-64. A set for experiments can "
                "say allow_high_failure");

 public:
  /// Takes 256 circuit bootstraps, and the key schedule if the client left that to the server. Throws `MissingKeyError`
  /// unless the evaluator has `Keys::aes`, and `KeyMismatchError` on another client's key.
  Aes(const Evaluator<P>& evaluator, const EncryptedAesKey<P>& key) {
    detail::require_same_key(key.key_id(), evaluator.key_id());
    using namespace detail;
    const SharedRuntime& runtime = Access::runtime(evaluator);
    const Backend& backend = backend_of(*runtime);
    aes::require_keys(backend);
    const auto bits = Access::bits(key).expand();
    const auto bit = [&](std::size_t i) { return Block{adopt(backend, Sort::entry, bits[i], half_turn), 1, unrated}; };
    cipher_ = std::make_shared<const aes::KeyedCipher>(make_settled(runtime, WordType::of_samples(bits.size()), bit),
                                                       noise::log2_aes_failure<P>);
  }

  /// Turns AES-128-CTR ciphertext into encrypted integers of the type T, each made of little-endian bytes of the
  /// message. `counter` is the initial counter block, or IV. Throws `SizeError` unless the bytes make whole integers.
  template <class T = std::uint8_t>
  [[nodiscard]] std::vector<Encrypted<T, P>> transcipher(std::span<const std::uint8_t> ciphertext,
                                                         const AesBlock& counter,
                                                         const TranscipherOptions& options = {}) const {
    require_whole<T>(ciphertext.size());
    std::vector<Encrypted<T, P>> values;
    const auto read = [&](std::span<std::uint8_t> to) {
      const std::size_t count = std::min(to.size(), ciphertext.size());
      std::copy_n(ciphertext.begin(), count, to.begin());
      ciphertext = ciphertext.subspan(count);
      return count;
    };
    stream<T>(read, counter, [&](Encrypted<T, P> value) { values.push_back(std::move(value)); }, options);
    return values;
  }

  /// Transciphers a stream of any length, in constant memory: `sink` gets each integer in turn. Throws `IoError` if the
  /// stream fails, and `SizeError` at its end if that is inside an integer.
  template <class T = std::uint8_t, std::invocable<Encrypted<T, P>> Sink>
  void transcipher(std::istream& ciphertext, const AesBlock& counter, Sink&& sink,
                   const TranscipherOptions& options = {}) const {
    if (!ciphertext) throw IoError("cannot read from a stream that has failed");
    const auto read = [&](std::span<std::uint8_t> to) { return detail::Input(*ciphertext.rdbuf()).read_some(to); };
    stream<T>(read, counter, sink, options);
  }

  /// The cipher and its inverse, on encrypted blocks of 16 bytes. They throw `SizeError` unless the bytes make whole
  /// blocks, and `KeyMismatchError` or `EmptyError` on a bad one.
  [[nodiscard]] std::vector<Byte> encrypt(std::span<const Byte> blocks) const {
    return apply({.inverse = false}, blocks);
  }
  [[nodiscard]] std::vector<Byte> decrypt(std::span<const Byte> blocks) const {
    return apply({.inverse = true}, blocks);
  }

 private:
  [[nodiscard]] const detail::aes::KeyedCipher& cipher() const {
    if (!cipher_) throw EmptyError("an Aes was used after it was moved from");
    return *cipher_;
  }

  template <class T>
  static void require_whole(std::uint64_t bytes) {
    static_assert(detail::ClearInteger<T> && detail::integer_shape<T>.bits % 8 == 0,
                  "transciphering gives integers of whole bytes");
    constexpr std::size_t size = detail::integer_shape<T>.bits / 8;
    if (bytes % size != 0)
      throw SizeError(std::to_string(bytes) + " bytes of ciphertext do not make whole integers of " +
                      std::to_string(size) + " bytes");
  }

  /// The integer of some bytes, the lowest first.
  template <class T>
  static detail::Handle joined(const detail::Handles& bytes) {
    using namespace detail;
    Summands summands;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      summands.push_back({.x = i, .factor = WideInteger::of(1).shifted(8 * static_cast<int>(i))});
    return record(op::sum, bytes, word_type<T>, sum_attributes(std::move(summands)));
  }

  template <class T, class Read, class Sink>
  void stream(const Read& read, const AesBlock& initial, Sink&& sink, const TranscipherOptions& options) const {
    using namespace detail;
    // A round of one block is 128 rotations, which is a full batch for each of four threads.
    std::vector<std::uint8_t> bytes(16 * divide_up(threads_of(*cipher().runtime()), 4));
    aes::CounterColumns kept;
    std::vector<Handle> parts;
    AesBlock counter = aes::advanced(initial, options.offset / 16);
    std::uint64_t done = 0;
    for (std::size_t skipped = options.offset % 16;; skipped = 0) {
      const std::size_t count = read(std::span(bytes).subspan(skipped));
      if (count == 0) break;
      Deferral deferral;
      Handles values;
      for (std::size_t first = skipped; first < skipped + count; first = first / 16 * 16 + 16) {
        const auto masks = std::span(bytes).subspan(first, std::min(16 - first % 16, skipped + count - first));
        for (Handle& byte : cipher().key_stream(kept, counter, first % 16, masks)) {
          parts.push_back(std::move(byte));
          if (8 * parts.size() == integer_shape<T>.bits) values.push_back(joined<T>(std::exchange(parts, {})));
        }
        counter = aes::advanced(counter, 1);
      }
      deferral.finish();
      for (Handle& value : values) sink(Access::construct<Encrypted<T, P>>(std::move(value)));
      done += count;
      if (options.progress) options.progress(done);
      if (skipped + count < bytes.size()) break;
    }
    require_whole<T>(done);
  }

  [[nodiscard]] std::vector<Byte> apply(detail::aes::Direction direction, std::span<const Byte> bytes) const {
    using namespace detail;
    if (bytes.size() % 16 != 0)
      throw SizeError("AES takes whole blocks of 16 bytes, not " + std::to_string(bytes.size()));
    const aes::KeyedCipher& own = cipher();
    const Handles in = map_list(bytes, [](const Byte& byte) { return Access::handle(byte); });
    std::vector<Byte> out;
    Deferral deferral;
    for (std::size_t first = 0; first < in.size(); first += 16) {
      for (Handle& byte : own.apply(direction, std::span(in).subspan(first, 16)))
        out.push_back(Access::construct<Byte>(std::move(byte)));
    }
    deferral.finish();
    return out;
  }

  std::shared_ptr<const detail::aes::KeyedCipher> cipher_;
};

}  // namespace tfhepp2
