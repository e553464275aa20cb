#pragma once

// The two ways in which a whole program is timed. Each takes a function of an evaluator and of one vector of encrypted
// values for each clear one, and what its result must decrypt to.

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <vector>

#include "operations.hpp"

namespace bench {

/// From digits, as an earlier computation leaves them, to clean digits.
template <std::size_t Threads = 1>
struct Computed {
  using P = QuietIntegers;

  template <class Program, class Result, class... Lists>
  static void time(benchmark::State& state, const Program& program, const Result& expected, const Lists&... lists) {
    const Server<P> s(Keys::quiet, {.threads = Threads, .deferred = true});
    const std::tuple in{s.in_each(lists)...};
    const auto run = [&] { return std::apply([&](const auto&... all) { return program(s.evaluator, all...); }, in); };
    s.time(state, run, s.equals(expected));
  }
};

/// From the bytes of an upload to the bytes of the reply.
template <std::size_t Threads = 1, class Set = Sized<params::Standard, params::insecure::TinyStandard>>
struct Request {
  using P = Set;

  template <class Program, class Result, class... Lists>
  static void time(benchmark::State& state, const Program& program, const Result& expected, const Lists&... lists) {
    const Server<P> s(Keys::none, {.threads = Threads});
    const std::tuple upload{s.client.encrypt_compact(lists)...};
    const std::vector<std::byte> body = to_bytes(upload);
    std::uint64_t rotations = 0;
    const auto answer = [&] {
      const Evaluator<P> request(s.evaluator, {.deferred = true});
      const auto inputs = request.bind(from_bytes<std::remove_const_t<decltype(upload)>>(body));
      auto reply = request.pack(std::apply([&](const auto&... all) { return program(request, all...); }, inputs));
      rotations = request.bootstrap_count();
      return reply;
    };
    std::vector<std::byte> reply;
    bench::time(state, [&] { reply = to_bytes(answer()); });

    const auto results = s.client.decrypt(from_bytes<decltype(answer())>(reply));
    if constexpr (detail::List<Result>) {
      check(state, results == expected);
    } else {
      check(state, results.size() == 1 && results[0] == expected);
    }
    state.counters["rotations"] = static_cast<double>(rotations);
    state.counters["upload_bytes"] = static_cast<double>(body.size());
    state.counters["reply_bytes"] = static_cast<double>(reply.size());
    state.counters["security_bits"] = security_bits<P>;
    state.counters["log2_failure"] = detail::log2_table_limit(log2_failure<P>);
  }
};

}  // namespace bench
