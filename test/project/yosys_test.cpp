// Steps what yosys.sh makes of designs.v on random inputs, beside a model of each design.

#include <tfhepp2/tfhepp2.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using Values = std::map<std::string, unsigned>;

/// `model` returns the outputs before the clock's edge, and then moves. Each run starts with a new copy of it.
void check_file(const std::string& file, const std::function<Values(Values&)>& model) {
  const Netlist netlist = Netlist::load(file);
  test::Session s(test::simulated);
  std::mt19937_64 random(1);
  for (int run = 0; run < 10; ++run) {
    std::function<Values(Values&)> running = model;
    auto state = netlist.initial_state(s.evaluator);
    for (int cycle = 0; cycle < 20; ++cycle) {
      Values inputs;
      Signals<test::Tiny> signals;
      for (const Port& port : netlist.inputs()) {
        std::vector<bool> bits(port.positions.size());
        inputs[port.name] = static_cast<unsigned>(random() % (1U << bits.size()));
        for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = (inputs[port.name] >> i & 1U) != 0;
        if (port.name != "clock") signals.emplace(port.name, s.evaluator.bind(s.client.encrypt(bits)));
      }
      Values outputs;
      for (const auto& [name, bus] : netlist.step(s.evaluator, state, signals))
        outputs[name] = s.out(bus.as<unsigned>());
      CAPTURE(file, run, cycle);
      REQUIRE(outputs == running(inputs));
    }
  }
}

void check_design(const std::string& top, const std::function<Values(Values&)>& model) {
  check_file(top + ".blif", model);
  check_file(top + ".aig", model);
}

TEST_CASE("a register without an initial value starts at 0", "[yosys]") {
  check_design("flags", [now = Values{{"seen", 0}, {"both", 2}, {"held", 0}}](Values& in) mutable {
    if (in["set"] == 1) now["held"] = 1;
    Values before = now;
    if (in["hit"] % 2 == 1) now["seen"] = 1;
    if (in["hit"] == 2) now["held"] = 1;
    if (in["hit"] == 3) now["both"] = 1;
    return before;
  });
  check_design("machine", [last = 0U](Values& in) mutable {
    Values before{{"found", last == 0b101}};
    last = in["reset"] == 7 ? 0 : (2 * last + in["x"]) % 8;
    return before;
  });
}

TEST_CASE("so does a memory", "[yosys]") {
  check_design("memories", [words = std::array{0U, 9U, 0U, 0U}, marks = 0U, late = 0U](Values& in) mutable {
    constexpr std::array<unsigned, 16> table{3, 1, 4, 1, 5, 9, 2, 6, 5};
    const unsigned at = in["address"];
    Values before{
        {"now", words.at(at)}, {"late", late}, {"visited", marks >> at & 1U}, {"entry", table.at(in["data"])}};
    late = words.at(at);
    if (in["write"] == 1 && at < 3) words.at(at) = in["data"];
    marks |= in["write"] << at;
    return before;
  });
}

TEST_CASE("a port has the value that it has in Verilog, whatever its range", "[yosys]") {
  check_design("ranges", [](Values& in) {
    const unsigned sum = in["a"] + in["d"];
    return Values{{"joined", 256 * in["a"] + 16 * in["b"] + in["c"]}, {"sum", sum}, {"again", sum}, {"two", 2}};
  });
}

TEST_CASE("sub-modules run inside the top one", "[yosys]") {
  check_design("nested", [now = Values{{"first", 0}, {"second", 0}, {"full", 0}}](Values& in) mutable {
    Values before = now;
    if (now["first"] == 15) now["full"] = 1;
    now["second"] = (now["second"] + now["first"]) % 16;
    now["first"] = (now["first"] + in["x"]) % 16;
    return before;
  });
}

TEST_CASE("an assertion is dropped, or is a port of its own", "[yosys]") {
  check_design("checked", [](Values& in) { return Values{{"out", 3 - in["a"]}}; });
  check_file("asserting.aag", [](Values& in) { return Values{{"out", 3 - in["a"]}, {"bad", in["a"] == 3}}; });
}

TEST_CASE("a second clock is refused", "[yosys]") {
  CHECK(test::contains(test::message_of<CorruptFileError>([] { return Netlist::load("two_clocks.blif"); }),
                       "has a clock of its own"));
}

}  // namespace
