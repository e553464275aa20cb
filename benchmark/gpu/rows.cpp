// Rotations and whole programs on a GPU, through the public API. scripts/gpu runs them. The rows "host/" are the same
// programs on all threads of the CPU.

#include <tfhepp2/cuda.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "programs.hpp"

namespace bench {
namespace {

/// Its keys are made once for all repetitions.
template <class P, bool OnDevice = true, bool Deferred = false>
const Server<P>& server() {
  static const Server<P> own(Deferred ? Keys::quiet : Keys::none,
                             {.deferred = Deferred, .device = OnDevice ? cuda_device() : nullptr});
  return own;
}

/// Times `body` once it has run, which makes its plan and its buffers.
template <class P, class Body>
void time_rotations(benchmark::State& state, const Evaluator<P>& evaluator, const Body& body) {
  body();
  const std::uint64_t before = evaluator.bootstrap_count();
  for ([[maybe_unused]] auto iteration : state) body();
  const auto rotations = static_cast<double>(evaluator.bootstrap_count() - before);
  state.counters["rotations"] = benchmark::Counter(rotations, benchmark::Counter::kAvgIterations);
  state.counters["rate"] = benchmark::Counter(rotations, benchmark::Counter::kIsRate);
}

/// A table on so many distinct inputs, from the memory of the host and back to it.
template <class P>
void add_tables(const std::string& name, std::size_t count, int iterations) {
  add_timed("gpu/" + name + (count == 1 ? "" : "-x" + std::to_string(count)), iterations,
            [count](benchmark::State& state) {
              using Value = Small<table_bits<P>>;
              const Server<P>& s = server<P>();
              const auto function = [](unsigned x) { return Value::wrap(x * x * x + 1); };
              const Table<Value, Value, P> table(function);
              std::vector<Value> clear(count);
              for (std::size_t i = 0; i < count; ++i) clear[i] = Value::wrap(3 + i);
              const auto in = s.in_each(clear);
              auto out = in;
              time_rotations(state, s.evaluator, [&] { s.evaluator.lookup(out, in, table); });
              for (std::size_t i = 0; i < count; ++i) check(state, s.client.decrypt(out[i]) == function(clear[i]));
            });
}

/// As `Computed`.
template <bool OnDevice>
struct Machine {
  using P = params::FastIntegers;

  template <class Program, class Result, class... Lists>
  static void time(benchmark::State& state, const Program& program, const Result& expected, const Lists&... lists) {
    const Server<P>& s = server<P, OnDevice, true>();
    const std::tuple in{s.in_each(lists)...};
    const auto record = [&] {
      return std::apply([&](const auto&... all) { return program(s.evaluator, all...); }, in);
    };
    auto result = record();
    state.counters["predicted_ms"] = 1e3 * s.evaluator.cost().seconds;
    time_rotations(state, s.evaluator, [&] {
      result = record();
      s.evaluator.run();
    });
    check(state, s.client.decrypt(result) == expected);
  }
};

template <class Way, std::size_t Count>
void products(benchmark::State& state) {
  const auto a = words<std::uint64_t>(first_operand, Count);
  const auto b = words<std::uint64_t>(second_operand, Count);
  const auto program = [](const auto& /*server*/, auto x, const auto& y) {
    for (std::size_t i = 0; i < Count; ++i) x[i] *= y[i];
    return x;
  };
  Way::time(state, program, program(nullptr, a, b), a, b);
}

template <class Way>
void add_programs(const std::string& prefix, int iterations) {
  add_timed(prefix + "transfer", iterations, transfer<Way>);
  add_timed(prefix + "query64", iterations, query<Way>);
  add_timed(prefix + "sort16", iterations, sort_values<Way>);
  add_timed(prefix + "u64-mul", iterations, products<Way, 1>);
  add_timed(prefix + "u64-mul-x64", 1, products<Way, 64>);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  constexpr std::size_t bulk = 16'384;
  for (const std::size_t count : {1U, 100U, 1000U})
    add_tables<params::FastIntegers>("fast-pbs4", count, count == 1 ? 200 : 20);
  add_tables<params::FastIntegers>("fast-pbs4", bulk, 3);
  const auto add_set = [&]<class P>(const std::string& name) {
    add_tables<P>(name, 1, 100);
    add_tables<P>(name, bulk, 1);
  };
  add_set.operator()<params::Standard>("standard-pbs4");
  add_set.operator()<params::Integers>("pbs4");
  add_set.operator()<params::FastGates>("fast-pbs1");
  add_set.operator()<params::Gates>("pbs1");
  add_set.operator()<params::FastTable6>("fast-pbs6");
  add_programs<Machine<true>>("gpu/", 10);
  add_programs<Machine<false>>("host/", 1);
  return true;
}();

}  // namespace
}  // namespace bench
