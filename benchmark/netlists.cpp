// Netlists: how long reading and mapping take, and a run.

#include <tfhepp2/netlist/netlist.hpp>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "operations.hpp"
#include "sample_netlists.hpp"

namespace bench {
namespace {

/// From the text to the outputs. On the simulator, nearly all of that is the mapping.
void time_netlist(benchmark::State& state, const sample::Circuit& circuit, bool simulate) {
  const auto client = simulate ? ClientKey<FastIntegers>::simulated() : ClientKey<FastIntegers>::generate();
  const Evaluator<FastIntegers> server(client.server_key(), {.threads = 1});
  const auto bits =
      detail::map_list(words<std::uint8_t>(first_operand, circuit.inputs), [](int byte) { return byte > 127; });
  const auto inputs = server.bind(client.encrypt(bits));
  const std::string text = circuit.bristol();
  std::vector<Encrypted<bool, FastIntegers>> outputs;
  for ([[maybe_unused]] auto iteration : state) outputs = Netlist::parse(text).evaluate(server, inputs);
  check(state, client.decrypt(outputs) == circuit.evaluate(bits));
  state.counters["gates"] = static_cast<double>(circuit.gates.size());
  state.counters["rotations"] = static_cast<double>(server.bootstrap_count());
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("netlist/multiplier", 1,
            [](benchmark::State& state) { time_netlist(state, sample::multiplier(tiny ? 4 : 64), false); });
  add_timed("netlist/map-multiplier", 1,
            [](benchmark::State& state) { time_netlist(state, sample::multiplier(tiny ? 4 : 578), true); });
  add_timed("netlist/map-random", 1, [](benchmark::State& state) {
    std::mt19937_64 random(first_operand);
    time_netlist(state, sample::random_circuit(random, 256, tiny ? 100 : 1'000'000, 1000, 40), true);
  });
  return true;
}();

}  // namespace
}  // namespace bench
