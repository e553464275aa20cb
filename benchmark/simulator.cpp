// The simulator, and with it what a program costs beside its rotations: recording, planning and scheduling.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "operations.hpp"

namespace bench {
namespace {

using Word = Encrypted<std::uint32_t, params::Integers>;

struct Simulator {
  explicit Simulator(const EvaluatorOptions& options) : evaluator(client.server_key(), options) {}

  template <class T>
  [[nodiscard]] auto in(const T& clear) const {
    return evaluator.bind(client.encrypt(clear));
  }

  /// Times `program`, which tells whether its result is right.
  template <class Program>
  void time(benchmark::State& state, const Program& program) const {
    for ([[maybe_unused]] auto iteration : state) check(state, program());
    const auto rotations = static_cast<double>(evaluator.bootstrap_count());
    state.counters["rotations"] = benchmark::Counter(rotations, benchmark::Counter::kAvgIterations);
    state.counters["per_second"] = benchmark::Counter(rotations, benchmark::Counter::kIsRate);
  }

  ClientKey<params::Integers> client = ClientKey<params::Integers>::simulated();
  Evaluator<params::Integers> evaluator;
};

/// A step of a hash, of about 220 rotations.
template <class T>
T scrambled(const T& x, const T& key) {
  using std::max;
  return max(x * key + key, key) ^ x >> 4U;
}

void chain_of_integers(benchmark::State& state, std::size_t steps, bool deferred) {
  const Simulator s({.threads = 1, .deferred = deferred});
  s.time(state, [&] {
    auto clear = static_cast<std::uint32_t>(first_operand);
    const Word key = s.in(0x9e3779b9U);
    Word x = s.in(clear);
    for (std::size_t i = 0; i < steps; ++i) {
      x = scrambled(x, key);
      clear = scrambled(clear, 0x9e3779b9U);
    }
    return s.client.decrypt(x) == clear;
  });
}

/// A shift register with a feedback that is not linear, so that its gates do not cancel.
template <class Bit>
std::vector<Bit> shifted(std::vector<Bit> bits, std::size_t gates) {
  for (std::size_t i = 0; i < gates / 2; ++i) {
    const Bit& first = bits[(i + 7) % 31];
    const Bit& second = bits[(i + 30) % 31];
    bits[i % 31] = bits[i % 31] != static_cast<Bit>(first | second);
  }
  return bits;
}

void chain_of_gates(benchmark::State& state, std::size_t steps, bool deferred) {
  const Simulator s({.threads = 1, .deferred = deferred});
  const auto start = detail::map_indices(31, [](std::size_t i) { return (first_operand >> i) % 2 == 1; });
  s.time(state, [&] { return s.client.decrypt(shifted(s.in(start), steps)) == shifted(start, steps); });
}

/// One fused sum, whose recipe is too large to keep and is chosen among a dozen.
void dot_product(benchmark::State& state, std::size_t terms, bool deferred) {
  const Simulator s({.threads = 1, .deferred = deferred});
  const auto clear = words<std::uint16_t>(first_operand, terms);
  const auto weights = words<std::uint16_t>(second_operand, terms);
  const auto values = s.in(clear);
  s.time(state, [&] {
    unsigned expected = 0;
    auto total = s.evaluator.constant(std::uint16_t{0});
    for (std::size_t i = 0; i < terms; ++i) {
      total += values[i] * weights[i];
      expected += unsigned{clear[i]} * weights[i];
    }
    return s.client.decrypt(total) == static_cast<std::uint16_t>(expected);
  });
}

/// A dry run of a filtered sum on 64 threads, in which each rotation takes one unit of time. No schedule is shorter
/// than the work of a thread, or than the depth.
void makespan(benchmark::State& state, std::size_t rows, bool deferred) {
  const Simulator s({.threads = 64, .deferred = deferred});
  const auto ages = s.in(words<std::uint8_t>(first_operand, rows));
  const auto salaries = s.in(words<std::uint32_t>(second_operand, rows, 20));
  const auto bounds = s.in(std::vector<std::uint8_t>{40, 180});
  Word total = s.evaluator.constant(0U);
  for (std::size_t i = 0; i < rows; ++i)
    total += select((ages[i] >= bounds[0]) & (ages[i] <= bounds[1]), salaries[i], 0U);
  Cost cost;
  for ([[maybe_unused]] auto iteration : state)
    cost = pending_cost(detail::Access::runtime(s.evaluator), detail::Demand::stopped, {},
                        [] { return detail::Timing{.single = 1, .further = 1}; });
  const double bound = std::max(static_cast<double>(cost.rotations) / 64, static_cast<double>(cost.depth));
  check(state, cost.seconds >= bound);
  state.counters["rotations"] = static_cast<double>(cost.rotations);
  state.counters["depth"] = static_cast<double>(cost.depth);
  state.counters["makespan"] = cost.seconds;
  state.counters["over_bound"] = cost.seconds / bound;
  state.counters["peak_mb"] = static_cast<double>(cost.bytes) / 1e6;
}

void add_sized(const std::string& name, void (*body)(benchmark::State&, std::size_t, bool), std::size_t size,
               bool deferred = true) {
  add_timed(name + "/" + std::to_string(size), 1,
            [=](benchmark::State& state) { body(state, tiny ? size / 100 + 1 : size, deferred); });
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_sized("simulator/eager-integers", chain_of_integers, 3000, false);
  add_sized("simulator/eager-gates", chain_of_gates, 1'000'000, false);
  // About 10^5 and 10^6 rotations.
  for (const std::size_t scale : {1U, 10U}) {
    add_sized("simulator/integers", chain_of_integers, 450 * scale);
    add_sized("simulator/gates", chain_of_gates, 100'000 * scale);
  }
  for (const std::size_t terms : {24'000U, 240'000U}) add_sized("simulator/dot", dot_product, terms);
  for (const std::size_t rows : {64U, 1000U, 10'000U}) add_sized("makespan/query", makespan, rows);
  return true;
}();

}  // namespace
}  // namespace bench
