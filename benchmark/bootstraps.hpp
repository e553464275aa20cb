#pragma once

// Whole bootstraps through the public API. Results are decrypted and checked outside the timing.

#include <benchmark/benchmark.h>
#include <tfhepp2/tfhepp2.hpp>

#include <cstddef>
#include <vector>

#include "harness.hpp"

namespace bench {

using namespace tfhepp2;

template <class P>
void report(benchmark::State& state, std::size_t batch) {
  state.counters["rotations"] = static_cast<double>(batch);
  state.counters["security_bits"] = security_bits<P>;
  state.counters["log2_failure"] = log2_failure<P>;
  state.counters["predicted_ms"] = 1e3 * (batch == 1 ? cost_model::of<P>.single_time : cost_model::of<P>.batch_time);
  state.counters["each"] = benchmark::Counter(
      static_cast<double>(batch), benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

/// The table (x^2 + 1) mod 4 on `batch` fresh encryptions, the first of them 3 if that fits.
template <class P>
void time_table(benchmark::State& state, std::size_t batch, std::size_t threads) {
  using Value = Small<table_bits<P>>;
  const auto function = [](unsigned x) { return Value::wrap((x * x + 1) % 4); };
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(), {.threads = threads});
  const Table<Value, Value, P> square(function);
  std::vector<Encrypted<Value, P>> in;
  in.reserve(batch);
  for (std::size_t i = 0; i < batch; ++i) in.push_back(evaluator.bind(client.encrypt(Value::wrap(3 + i))));
  auto out = in;
  for ([[maybe_unused]] auto iteration : state) evaluator.lookup(out, in, square);
  for (std::size_t i = 0; i < batch; ++i) {
    check(state, client.decrypt(out[i]) == function(Value::wrap(3 + i)));
  }
  report<P>(state, batch);
}

/// NAND on `batch` pairs of fresh encryptions, the first of them true and false.
template <class P>
void time_nand(benchmark::State& state, std::size_t batch, std::size_t threads) {
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(), {.threads = threads});
  std::vector<Encrypted<bool, P>> a;
  std::vector<Encrypted<bool, P>> b;
  for (std::size_t i = 0; i < batch; ++i) {
    a.push_back(evaluator.bind(client.encrypt(i % 2 == 0)));
    b.push_back(evaluator.bind(client.encrypt(i % 4 >= 2)));
  }
  auto out = a;
  for ([[maybe_unused]] auto iteration : state) evaluator.gate(out, Gate::nand, a, b);
  for (std::size_t i = 0; i < batch; ++i) {
    check(state, client.decrypt(out[i]) == (i % 4 != 2));
  }
  report<P>(state, batch);
}

template <class P, std::size_t Batch, std::size_t Threads = 1>
void table(benchmark::State& state) {
  time_table<Sized<P>>(state, Batch, Threads);
}

template <class P, std::size_t Batch, std::size_t Threads = 1>
void nand_gate(benchmark::State& state) {
  time_nand<Sized<P>>(state, Batch, Threads);
}

}  // namespace bench

/// Times a function on the wall clock, under a name.
#define TFHEPP2_BENCHMARK(name, ...) BENCHMARK(__VA_ARGS__)->Name(name)->UseRealTime()->Unit(benchmark::kMillisecond)
