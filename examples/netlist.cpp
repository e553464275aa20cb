// Runs a circuit from a file on encrypted bits, with whichever of two parameter sets is faster for it.

#include <tfhepp2/netlist/netlist.hpp>
#include <tfhepp2/params/cost_model.hpp>
#include <tfhepp2/params/sets/fast_gates.hpp>
#include <tfhepp2/params/sets/fast_integers.hpp>
#include <tfhepp2/server.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;

constexpr std::string_view usage = R"(usage: netlist FILE --inputs BITS [--simulate]
FILE is a circuit in the Bristol, BLIF or AIGER format. BITS has a 0 or 1 for each input, in the file's order. Prints the
cost, and then the outputs in the same form. Latches have their initial values. With --simulate, it runs in the clear.
)";

std::vector<bool> take_inputs(example::Arguments& arguments) {
  const auto flag = std::ranges::find(arguments, "--inputs");
  if (arguments.end() - flag < 2) throw example::UsageError("expected --inputs and a string of bits");
  std::vector<bool> bits;
  for (const char bit : flag[1]) {
    if (bit != '0' && bit != '1')
      throw example::UsageError("input " + std::to_string(bits.size() + 1) + " is neither 0 nor 1");
    bits.push_back(bit == '1');
  }
  arguments.erase(flag, flag + 2);
  return bits;
}

/// The time that the cost model gives the circuit on a set, from its rotations on the simulator.
template <class P>
double predicted_time(const Netlist& netlist, const std::vector<bool>& bits) {
  const auto client = ClientKey<P>::simulated();
  const Evaluator<P> server(client.server_key());
  auto state = netlist.initial_state(server);
  netlist.step(server, state, server.bind(client.encrypt(bits)));
  return static_cast<double>(server.bootstrap_count()) * cost_model::of<P>.batch_time;
}

template <class P>
void run_on(std::string_view set, const Netlist& netlist, const std::vector<bool>& bits, bool simulate) {
  const auto client = simulate ? ClientKey<P>::simulated() : ClientKey<P>::generate();
  const Evaluator<P> server(client.server_key(), {.deferred = true});
  const auto inputs = server.bind(client.encrypt(bits));

  const auto start = std::chrono::steady_clock::now();
  auto state = netlist.initial_state(server);
  const auto outputs = netlist.step(server, state, inputs);
  std::cout << server.cost() << ", on " << set << '\n' << std::flush;
  server.run({.progress = ProgressBar("running")});
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (!simulate) std::cout << "took " << seconds.count() << " s\n";

  for (const bool bit : client.decrypt(outputs)) std::cout << bit;
  std::cout << '\n' << std::flush;
  if (!std::cout) throw IoError("cannot write the outputs");
}

void run_netlist(example::Arguments arguments) {
  const bool simulate = std::erase(arguments, "--simulate") > 0;
  const std::vector<bool> bits = take_inputs(arguments);
  if (arguments.size() != 1 || arguments[0].starts_with("--"))
    throw example::UsageError("expected one file, and no options but --inputs and --simulate");
  const Netlist netlist = Netlist::load(std::filesystem::path(arguments[0]));
  if (bits.size() != netlist.input_bits())
    throw example::UsageError("the circuit has " + std::to_string(netlist.input_bits()) + " inputs, not " +
                              std::to_string(bits.size()));

  // A rotation for integers computes more, and one for gates takes about half the time.
  if (predicted_time<params::FastGates>(netlist, bits) < predicted_time<params::FastIntegers>(netlist, bits)) {
    run_on<params::FastGates>("FastGates", netlist, bits, simulate);
  } else {
    run_on<params::FastIntegers>("FastIntegers", netlist, bits, simulate);
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, run_netlist); }
