#pragma once

// A client and a server in one object, and files in memory.

#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "sampling.hpp"

namespace test {

using Tiny = tfhepp2::params::insecure::TinyIntegers;

/// In place of a seed, this asks for the simulator.
inline constexpr std::uint8_t simulated = 255;

/// A seed for measuring selectors. The model of a capped set speaks of its heaviest keys, so this finds heavy ones.
template <class P>
std::uint8_t modelled_seed() {
  if (!tfhepp2::lwe_shape<typename P::Lwe>.secret.capped) return 1;
  const auto weight = [](unsigned seed) {
    auto random = seeded_random(static_cast<std::uint8_t>(seed));
    const auto secrets = tfhepp2::detail::Access::circuit_secrets(tfhepp2::ClientKey<P>::generate(random));
    return weight_of(secrets.lwe) * weight_of(secrets.ring.extracted());
  };
  return static_cast<std::uint8_t>(std::ranges::max(std::views::iota(0U, unsigned{simulated}), {}, weight));
}

template <class P = Tiny>
struct Session {
  explicit Session(std::uint8_t seed = 1, const tfhepp2::EvaluatorOptions& options = {.threads = 1},
                   tfhepp2::Keys keys = tfhepp2::Keys::none)
      : random(seeded_random(seed)),
        client(seed == simulated ? tfhepp2::ClientKey<P>::simulated() : tfhepp2::ClientKey<P>::generate(random)),
        evaluator(client.server_key(keys, random), options) {}

  /// As digits alone, as an earlier computation leaves a value.
  template <class T>
  tfhepp2::Encrypted<T, P> in(const T& value) {
    return evaluator.bind(client.encrypt(value, random, {.digits_alone = true}));
  }
  template <class T>
  [[nodiscard]] T out(const tfhepp2::Encrypted<T, P>& value) const {
    return client.decrypt(value);
  }
  /// How many bootstraps `body` takes.
  template <class Body>
  [[nodiscard]] std::uint64_t cost(const Body& body) const {
    const std::uint64_t before = evaluator.bootstrap_count();
    body();
    return evaluator.bootstrap_count() - before;
  }

  tfhepp2::Random random;
  tfhepp2::ClientKey<P> client;
  tfhepp2::Evaluator<P> evaluator;
};

/// Options that ask for a stop once so many rotations are done.
inline tfhepp2::RunOptions stopping_at(std::uint64_t limit) {
  struct Token {  // in place of std::stop_token, which not every standard library has
    std::shared_ptr<std::atomic<bool>> flag = std::make_shared<std::atomic<bool>>();
    [[nodiscard]] bool stop_requested() const { return *flag; }
  } const token;
  return {[=](std::uint64_t done, std::uint64_t /*all*/) { *token.flag = *token.flag || done >= limit; }, token};
}

/// As `to_bytes`, but of secrets too, and as a string that a test can search and splice.
template <class T>
std::string bytes_of(const T& object, const tfhepp2::SaveOptions& options = {}) {
  std::vector<std::byte> bytes;
  tfhepp2::save_secret(bytes, object, options);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

using tfhepp2::from_bytes;

}  // namespace test
