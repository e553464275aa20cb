#pragma once

// Whole operations on integers, through the public API.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "fixture.hpp"

namespace bench {

using Integers = Sized<params::Integers>;
using FastIntegers = Sized<params::FastIntegers>;
/// The same, with a stand-in that has `Keys::quiet`.
using QuietIntegers = Sized<params::FastIntegers, params::insecure::TinyStandard>;

/// The operands of the comparison with other libraries.
inline constexpr std::uint64_t first_operand = 0x9e3779b97f4a7c15;
inline constexpr std::uint64_t second_operand = 0x2545f4914f6cdd1d;

/// The top `bits` bits of seed, 2 seed, 3 seed and so on.
template <class T>
std::vector<T> words(std::uint64_t seed, std::size_t count, std::size_t bits = 8 * sizeof(T)) {
  std::vector<T> result(count);
  for (std::size_t i = 0; i < count; ++i) result[i] = static_cast<T>(seed * (i + 1) >> (64 - bits));
  return result;
}

/// Its inputs are digits alone, as an earlier computation leaves them.
template <class P = Integers>
struct Server {
  explicit Server(Keys keys = Keys::none, const EvaluatorOptions& options = {.threads = 1})
      : evaluator(client.server_key(keys), options), deferred(options.deferred) {}

  template <class T>
  [[nodiscard]] Encrypted<T, P> in(const T& value) const {
    return evaluator.bind(client.encrypt(value, {.digits_alone = true}));
  }

  template <class T>
  [[nodiscard]] std::vector<Encrypted<T, P>> in_each(const std::vector<T>& values) const {
    return evaluator.bind(client.encrypt(values, {.digits_alone = true}));
  }

  /// Times `operation`, and gives its last result to `is_right` afterwards.
  template <class Operation, class IsRight>
  void time(benchmark::State& state, const Operation& operation, const IsRight& is_right) const {
    decltype(operation()) result;
    expand_keys();
    const std::uint64_t before = evaluator.bootstrap_count();
    for ([[maybe_unused]] auto iteration : state) {
      result = operation();
      evaluator.run();
    }
    check(state, is_right(result));
    state.counters["rotations"] = benchmark::Counter(static_cast<double>(evaluator.bootstrap_count() - before),
                                                     benchmark::Counter::kAvgIterations);
    state.counters["security_bits"] = security_bits<P>;
    // A decision diagram or a ladder is only as deep as keeps its failures below 2^-128.
    state.counters["log2_failure"] =
        evaluator.keys() == Keys::aes
            ? noise::log2_aes_failure<P>
            : std::max(log2_failure<P>, evaluator.keys() == Keys::none ? log2_failure<P> : -128);
    if (!deferred) return;
    result = operation();
    state.counters["predicted_ms"] = 1e3 * evaluator.cost().seconds;
  }

  /// Optional keys are expanded when they are first used, which a server does once, and no row times.
  void expand_keys() const {
    if (contains(evaluator.keys(), Keys::quiet)) static_cast<void>((in(first_operand)*in(second_operand)).ciphertext());
    if (contains(evaluator.keys(), Keys::large_tables))
      static_cast<void>(element_at(words<std::uint32_t>(first_operand, 4000), in(std::uint16_t{9})).ciphertext());
  }

  template <class T>
  [[nodiscard]] auto equals(T expected) const {
    return [this, expected](const auto& result) { return client.decrypt(result) == expected; };
  }

  ClientKey<P> client = ClientKey<P>::generate();
  Evaluator<P> evaluator;
  bool deferred;
};

}  // namespace bench
