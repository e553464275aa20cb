#pragma once

// Whole bootstraps through the public API. Results are decrypted and checked outside the timing.

#include <benchmark/benchmark.h>
#include <tfhepp2/tfhepp2.hpp>

#include <cstddef>
#include <vector>

namespace bench {

using namespace tfhepp2;

template <class P>
void report(benchmark::State& state, std::size_t batch) {
  state.counters["security_bits"] = security_bits<P>;
  state.counters["log2_failure"] = log2_failure<P>;
  state.counters["predicted_ms"] = 1e3 * (batch == 1 ? cost_model::of<P>.single_time : cost_model::of<P>.batch_time);
  state.counters["each"] = benchmark::Counter(
      static_cast<double>(batch), benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

/// The table (x^2 + 1) mod 4 on `Batch` fresh encryptions, the first of them 3 if that fits.
template <class P, std::size_t Batch, std::size_t Threads = 1>
void table(benchmark::State& state) {
  using Value = Small<table_bits<P>>;
  const auto function = [](unsigned x) { return Value::wrap((x * x + 1) % 4); };
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(), {.threads = Threads});
  const Table<Value, Value, P> square(function);
  std::vector<Encrypted<Value, P>> in;
  in.reserve(Batch);
  for (std::size_t i = 0; i < Batch; ++i) in.push_back(evaluator.bind(client.encrypt(Value::wrap(3 + i))));
  auto out = in;
  for ([[maybe_unused]] auto iteration : state) evaluator.lookup(out, in, square);
  for (std::size_t i = 0; i < Batch; ++i) {
    if (client.decrypt(out[i]) != function(Value::wrap(3 + i))) state.SkipWithError("wrong result");
  }
  report<P>(state, Batch);
}

/// NAND on `Batch` pairs of fresh encryptions, the first of them true and false.
template <class P, std::size_t Batch, std::size_t Threads = 1>
void nand_gate(benchmark::State& state) {
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(), {.threads = Threads});
  std::vector<Encrypted<bool, P>> a;
  std::vector<Encrypted<bool, P>> b;
  for (std::size_t i = 0; i < Batch; ++i) {
    a.push_back(evaluator.bind(client.encrypt(i % 2 == 0)));
    b.push_back(evaluator.bind(client.encrypt(i % 4 >= 2)));
  }
  auto out = a;
  for ([[maybe_unused]] auto iteration : state) evaluator.gate(out, Gate::nand, a, b);
  for (std::size_t i = 0; i < Batch; ++i) {
    if (client.decrypt(out[i]) != (i % 4 != 2)) state.SkipWithError("wrong result");
  }
  report<P>(state, Batch);
}

}  // namespace bench

/// Times a function on the wall clock, under a name.
#define TFHEPP2_BENCHMARK(name, ...) BENCHMARK(__VA_ARGS__)->Name(name)->UseRealTime()->Unit(benchmark::kMillisecond)
