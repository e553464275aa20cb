#pragma once

// A deferred session on the tiny set that has ladders.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "catch.hpp"
#include "session.hpp"

namespace test {

struct Requests : Session<tfhepp2::params::insecure::TinyStandard> {
  explicit Requests(std::uint8_t seed = 1, tfhepp2::Keys keys = tfhepp2::Keys::none)
      : Session(seed, {.threads = 2, .deferred = true}, keys) {}

  template <class Values>
  auto upload(const Values& values) {
    return evaluator.bind(client.encrypt_compact(values, random));
  }

  /// With every form.
  template <class T>
  auto fresh(const T& value) {
    return evaluator.bind(client.encrypt(value, random));
  }

  template <class T>
  std::vector<T> draw(std::size_t count) {
    return tfhepp2::detail::map_indices(count, [&](std::size_t) { return inputs.word<T>(); });
  }

  /// What the client reads, of a reply that must take no rotation.
  template <class Values>
  auto reply(const Values& values) {
    const std::uint64_t before = evaluator.bootstrap_count();
    auto results = client.decrypt(evaluator.pack(values));
    CHECK(evaluator.bootstrap_count() == before);
    if constexpr (tfhepp2::detail::List<Values>) {
      return results;
    } else {
      return typename decltype(results)::value_type(results.at(0));
    }
  }

  Inputs inputs{7};
};

inline std::uint8_t real_and_simulated() { return GENERATE(std::uint8_t{1}, simulated); }

}  // namespace test
