// What it takes to make 1,000 32-bit numbers small on the wire, and how small they get.

#include <cstdint>
#include <numeric>
#include <vector>

#include "operations.hpp"

namespace bench {
namespace {

std::vector<std::uint32_t> numbers() {
  std::vector<std::uint32_t> values(1000);
  std::iota(values.begin(), values.end(), static_cast<std::uint32_t>(first_operand));
  return values;
}

template <class Object>
double saved_bytes(const Object& object) {
  return static_cast<double>(to_bytes(object).size());
}

/// Times `make()`, whose result must decrypt to the numbers, and returns that.
template <class Make>
auto time_list(benchmark::State& state, const Server<>& server, const Make& make) {
  auto list = make();
  for ([[maybe_unused]] auto iteration : state) list = make();
  check(state, server.client.decrypt(list) == numbers());
  return list;
}

/// For the first 64 of them.
template <class P>
void time_stored(benchmark::State& state, bool storing) {
  const Server<P> s;
  std::vector<std::uint32_t> clear = numbers();
  clear.resize(tiny ? 2 : 64);
  const auto values = s.evaluator.bind(s.client.encrypt(clear));
  auto list = s.evaluator.store(values);
  if (storing) {
    for ([[maybe_unused]] auto iteration : state) list = s.evaluator.store(values);
    check(state, s.client.decrypt(list) == clear);
  } else {
    s.time(
        state, [&] { return s.evaluator.bind(list); },
        [&](const auto& bound) { return s.client.decrypt(bound) == clear; });
  }
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("lists/encrypt_seeded", 3, [](benchmark::State& state) {
    const Server s;
    state.counters["bytes"] = saved_bytes(time_list(state, s, [&] { return s.client.encrypt_seeded(numbers()); }));
  });
  add_timed("lists/encrypt_compact", 20, [](benchmark::State& state) {
    const Server s;
    const auto key = s.client.public_key();
    state.counters["bytes"] = saved_bytes(time_list(state, s, [&] { return key.encrypt_compact(numbers()); }));
    state.counters["key_bytes"] = saved_bytes(key);
  });
  add_timed("lists/bind", 3, [](benchmark::State& state) {
    const Server s;
    const auto compact = s.client.public_key().encrypt_compact(numbers());
    time_list(state, s, [&] { return s.evaluator.bind(compact); });
  });
  add_timed("lists/pack", 3, [](benchmark::State& state) {
    const Server s;
    const auto results = s.evaluator.bind(s.client.encrypt(numbers()));
    state.counters["bytes"] = saved_bytes(time_list(state, s, [&] { return s.evaluator.pack(results); }));
  });
  add_timed("lists/ciphertext", 1, [](benchmark::State& state) {
    const Server s;
    const auto results = s.evaluator.bind(s.client.encrypt(numbers()));
    time_list(state, s,
              [&] { return detail::map_list(results, [](const auto& result) { return result.ciphertext(); }); });
  });
  add_timed("lists/store", 1, [](benchmark::State& state) { time_stored<Integers>(state, true); });
  add_timed("lists/bind-stored", 1, [](benchmark::State& state) { time_stored<Integers>(state, false); });
  add_timed("lists/fast-store", 1, [](benchmark::State& state) { time_stored<FastIntegers>(state, true); });
  add_timed("lists/fast-bind-stored", 1, [](benchmark::State& state) { time_stored<FastIntegers>(state, false); });
  return true;
}();

}  // namespace
}  // namespace bench
