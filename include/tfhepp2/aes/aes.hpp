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
#include "tfhepp2/aes/counter_mode.hpp"
#include "tfhepp2/io/input.hpp"
#include "tfhepp2/scheme/evaluator.hpp"

namespace tfhepp2 {

struct TranscipherOptions {
  /// Where the given bytes start in the whole message, whose first block has the initial counter.
  std::uint64_t offset = 0;
  /// Called after each batch of blocks with the bytes done so far, on the caller's thread. It may throw, to cancel.
  std::function<void(std::uint64_t)> progress = {};
};

/// AES-128 under a key that the server cannot read. Threads may share one, and its copies share the expanded key.
template <class P>
class Aes {
  using Rounds = detail::aes::Rounds<P>;
  using Byte = Encrypted<std::uint8_t, P>;
  static_assert(detail::allows_failure<P>(noise::log2_aes_failure<P>),
                "a bootstrap of AES on this set's CircuitSet fails more often than 2^-64. A set for experiments can "
                "say allow_high_failure");

 public:
  /// Takes 256 circuit bootstraps, and the key schedule if the client left that to the server. Throws `MissingKeyError`
  /// unless the evaluator has `Keys::aes`, and `KeyMismatchError` on another client's key.
  Aes(const Evaluator<P>& evaluator, const EncryptedAesKey<P>& key) {
    detail::require_same_key(key.key_id(), evaluator.key_id());
    Rounds rounds(detail::Access::engine(evaluator.constant(false)));
    auto round_keys = detail::Access::bits(key).expand();
    rounds.expand(round_keys);
    state_ = std::make_shared<State>(rounds, rounds.schedule({false}, round_keys),
                                     rounds.selectors(std::span(round_keys).first(128)));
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

  /// The same for a stream of any length, in constant memory: `sink` gets each integer in turn. Throws `IoError` if the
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
    return cipher(blocks, state().forward);
  }
  [[nodiscard]] std::vector<Byte> decrypt(std::span<const Byte> blocks) const {
    State& own = state();
    std::call_once(own.inverse_made, [&] {
      own.inverse = std::make_unique<Schedule>(own.rounds.schedule({true}, own.forward.round_keys));
    });
    return cipher(blocks, *own.inverse);
  }

 private:
  using Schedule = typename Rounds::Schedule;

  struct State {
    State(Rounds shared, Schedule schedule, typename Rounds::Selectors key)
        : rounds(std::move(shared)), forward(std::move(schedule)), first_key(std::move(key)) {}

    Rounds rounds;
    Schedule forward;
    typename Rounds::Selectors first_key;
    std::once_flag inverse_made;
    std::unique_ptr<Schedule> inverse;
  };

  [[nodiscard]] State& state() const {
    if (!state_) throw EmptyError("an Aes was used after it was moved from");
    return *state_;
  }

  /// A block keeps four threads busy with full batches.
  [[nodiscard]] std::size_t batch_bytes() const {
    return 16 * detail::divide_up(state().rounds.engine()->threads(), 4);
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

  /// Moves samples to `pending`, and gives each integer that this completes to `sink`.
  template <class T, class Sink>
  void deliver(std::vector<detail::OutputTlwe<P>> samples, std::vector<detail::Block<P>>& pending, Sink& sink) const {
    for (auto& sample : samples) {
      pending.push_back({std::move(sample), 3, 1});
      if (pending.size() == detail::ValueTraits<T, P>::blocks)
        sink(detail::Access::make<Encrypted<T, P>>(state().rounds.engine(), std::exchange(pending, {})));
    }
  }

  template <class T, class Read, class Sink>
  void stream(const Read& read, const AesBlock& initial, Sink&& sink, const TranscipherOptions& options) const {
    const State& own = state();
    detail::aes::CounterRounds<P> start(own.rounds, own.forward, own.first_key);
    std::vector<std::uint8_t> bytes(batch_bytes());
    std::vector<detail::Block<P>> pending;
    AesBlock counter = detail::aes::advanced(initial, options.offset / 16);
    std::uint64_t done = 0;
    for (std::size_t skipped = options.offset % 16;; skipped = 0) {
      const std::size_t count = read(std::span(bytes).subspan(skipped));
      if (count == 0) break;
      const auto ninth =
          own.rounds.middle_rounds(start.states(counter, detail::divide_up(skipped + count, 16)), own.forward, 3);
      deliver<T>(own.rounds.last_round(ninth, own.forward, skipped, std::span(bytes).subspan(skipped, count)), pending,
                 sink);
      counter = detail::aes::advanced(counter, bytes.size() / 16);
      done += count;
      if (options.progress) options.progress(done);
      if (skipped + count < bytes.size()) break;
    }
    require_whole<T>(done);
  }

  [[nodiscard]] std::vector<Byte> cipher(std::span<const Byte> bytes, const Schedule& schedule) const {
    const Rounds& rounds = state().rounds;
    if (bytes.size() % 16 != 0)
      throw SizeError("AES takes whole blocks of 16 bytes, not " + std::to_string(bytes.size()));
    std::vector<const detail::Block<P>*> blocks;
    for (const Byte& byte : bytes) detail::append_blocks(blocks, rounds.engine(), byte);
    std::vector<Byte> out;
    std::vector<detail::Block<P>> pending;
    const auto sink = [&](Byte byte) { out.push_back(std::move(byte)); };
    for (std::size_t first = 0; first < bytes.size(); first += batch_bytes()) {
      const std::vector<std::uint8_t> no_masks(std::min(batch_bytes(), bytes.size() - first));
      auto bits = rounds.bits_of(std::span(blocks).subspan(4 * first, 4 * no_masks.size()));
      for (std::size_t i = 0; i < bits.size(); ++i) bits[i] += schedule.round_keys[i % 128];
      deliver<std::uint8_t>(
          rounds.last_round(rounds.middle_rounds(std::move(bits), schedule, 1), schedule, 0, no_masks), pending, sink);
    }
    return out;
  }

  std::shared_ptr<State> state_;
};

}  // namespace tfhepp2
