#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "sample_netlists.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;
using Bits = std::vector<bool>;

std::string sample_text(const std::string& name) {
  return test::contents_of(TFHEPP2_SOURCE_DIR "/test/netlist/samples/" + name);
}

Bits bits_of(std::uint64_t number, std::size_t count) {
  return detail::map_indices(count, [&](std::size_t i) { return (number >> i & 1U) != 0; });
}

/// The outputs of the first cycle, for each assignment of the inputs.
std::vector<Bits> truth_table(const std::string& text) {
  const Netlist netlist = Netlist::parse(text);
  const Session s(simulated);
  return detail::map_indices(std::size_t{1} << netlist.input_bits(), [&](std::size_t number) {
    auto state = netlist.initial_state(s.evaluator);
    return s.client.decrypt(
        netlist.step(s.evaluator, state, s.evaluator.bind(s.client.encrypt(bits_of(number, netlist.input_bits())))));
  });
}

template <class Function>
std::vector<Bits> table_of(std::size_t inputs, const Function& function) {
  return detail::map_indices(std::size_t{1} << inputs,
                             [&](std::size_t number) -> Bits { return function(bits_of(number, inputs)); });
}

TEST_CASE("each format has the meaning of its specification", "[netlist]") {
  CHECK(truth_table(sample_text("fashion.txt")) ==
        table_of(4, [](const Bits& x) { return Bits{!(x[0] && x[2]), !(x[1] && x[3]), x[0] && x[3]}; }));
  CHECK(truth_table(sample_text("old.txt")) ==
        table_of(3, [](const Bits& x) { return Bits{(x[0] || x[1]) != x[2], !(x[0] || x[1])}; }));
  CHECK(truth_table(sample_text("select.aig")) == table_of(3, [](const Bits& x) { return Bits{x[0] ? x[1] : x[2]}; }));
  CHECK(truth_table(sample_text("toggle.aag")) == std::vector<Bits>(2, {true, false}));
  CHECK(truth_table(sample_text("counter.blif")) == std::vector<Bits>(4, {true, false, true, false}));
  CHECK(truth_table("aag 0 0 0 1 0 1\n1\n0") == std::vector<Bits>{{true, false}});

  CHECK(Netlist::parse(sample_text("fashion.txt")).outputs() == std::vector<Port>{{"out0", {0}}, {"out1", {1, 2}}});
  CHECK(Netlist::parse(sample_text("select.aig")).inputs() == std::vector<Port>{{"s", {0}}, {"a", {2, 1}}});
  CHECK(Netlist::parse(sample_text("toggle.aag")).outputs()[1].name == "not q");
  CHECK(Netlist::parse(".inputs m[1][10] m[1][9] m[x] [0]").inputs() ==
        std::vector<Port>{{"m[1]", {1, 0}}, {"m[x]", {2}}, {"[0]", {3}}});
}

TEST_CASE("a text file reads the same however it was saved", "[netlist]") {
  for (const char* name : {"fashion.txt", "old.txt", "counter.blif", "toggle.aag"}) {
    CAPTURE(name);
    const std::string clean = sample_text(name);
    std::string loose = "\xEF\xBB\xBF# first\r\n\r\n";
    std::string tight;
    std::istringstream lines(clean);
    for (std::string line; std::getline(lines, line);) {
      loose += " " + line + (line.ends_with('\\') ? "\r\n" : " \t\r\n\r\n# between\r\n");
      if (!line.empty()) tight += (tight.empty() ? "" : "\r") + line;
    }
    for (const std::string& text : {loose, tight}) {
      CHECK(truth_table(text) == truth_table(clean));
      CHECK(Netlist::parse(text).outputs() == Netlist::parse(clean).outputs());
    }
  }
}

TEST_CASE("gates may come in any order", "[netlist]") {
  std::mt19937_64 random(1);
  const sample::Circuit circuit = sample::random_circuit(random, 6, 100, 20, 40);
  std::vector<std::string> lines;
  std::istringstream text(circuit.bristol());
  for (std::string line; std::getline(text, line);) lines.push_back(line + '\n');
  std::shuffle(lines.begin() + 3, lines.end(), random);
  std::string shuffled;
  for (const std::string& line : lines) shuffled += line;
  CHECK(truth_table(shuffled) == table_of(6, [&](const Bits& x) { return circuit.evaluate(x); }));
}

TEST_CASE("a cover of any width is the OR of its rows", "[netlist]") {
  std::mt19937_64 random(1);
  for (std::size_t round = 0; round < 90; ++round) {
    const std::size_t width = 1 + round % 9;
    const bool lists_ones = round % 2 == 0;
    std::string names;
    for (std::size_t i = 0; i < width; ++i) names += " " + std::to_string(i);
    std::ostringstream text;
    text << ".inputs" << names << "\n.outputs y\n.names" << names << " y\n";
    std::vector<std::string> rows(1 + random() % 12, std::string(width, '-'));
    for (std::string& row : rows) {
      for (char& symbol : row) symbol = "01-"[random() % 3];
      text << row << ' ' << lists_ones << '\n';
    }
    CHECK(truth_table(text.str()) == table_of(width, [&](const Bits& x) {
            const auto fits = [](char symbol, bool bit) { return symbol != (bit ? '0' : '1'); };
            return Bits{std::ranges::any_of(rows, [&](const std::string& row) {
                          return std::equal(row.begin(), row.end(), x.begin(), fits);
                        }) == lists_ones};
          }));
  }
}

TEST_CASE("a fault is named with its file and line", "[netlist]") {
  const std::string bristol = "2 4\n1 2\n1 1\n\n";
  const std::string blif = ".model m\n.inputs a b\n.outputs y\n";
  const std::string inner = "\n.end\n.model n\n.inputs i\n.outputs o\n.names i o\n1 1\n";
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "f:0: the file ends before a netlist begins"},
      {"\nmodule m;", "f:2: this is no Bristol, BLIF or AIGER file"},
      {bristol + "2 1 0 3 2 AND\n2 1 2 1 3 XOR", "f:6: the wire '3' depends on itself"},
      {bristol + "2 1 0 1 3 AND\n2 1 0 1 3 XOR", "f:6: the wire '3' is driven twice, here and in line 5"},
      {bristol + "2 1 0 1 3 AND\n2 1 0 0 1 XOR", "f:6: the wire '1' is driven twice, here and in line 2"},
      {"1 4\n1 2\n1 1\n2 1 0 2 3 AND", "f:4: the wire '2' is read, but nothing drives it"},
      {"1 4\n1 2\n1 1\n2 1 0 1 2 AND", "f:1: nothing drives the output wire 3"},
      {bristol + "2 1 0 1 3 AND\n", "f:1: the header claims 2 gates, and the file has 1"},
      {"1 4\n1 2\n1 1\n2 1 0 1 2 AND\n2 1 0 1 3 AND", "f:5: there are more gates"},
      {bristol + "2 1 0 4 3 AND\n", "f:5: the wire '4' is not among the header's 4"},
      {bristol + "2 1 0 1 3 NAND\n", "f:5: there is no gate 'NAND'"},
      {bristol + "3 1 0 1 1 3 MAND\n", "f:5: the counts and the wires of this MAND"},
      {bristol + "2 1 0 -1 3 AND\n", "f:5: expected a whole number below 2^64, found '-1'"},
      {"1 4\n2 2\n1 1\n2 1 0 1 3 AND", "f:2: expected a count of ports"},
      {"9999999999 4\n1 2\n1 1\n", "f:1: the header claims more gates than the file can hold"},
      {"0 30000000\n1 2\n1 1\n", "f:1: the header claims more wires than the file can hold"},
      {blif + ".names a c y\n11 1", "f:4: the wire 'c' is read, but nothing drives it"},
      {blif + ".names y\n.names a y\n1 1", "f:5: the wire 'y' is driven twice, here and in line 4"},
      {blif + ".names y\n.names p q\n1 1\n.names q p\n0 1", "f:7: the wire 'p' depends on itself"},
      {blif + ".names a b y\n1 1", "f:5: expected a row with a 0, 1 or - for each of 2 inputs"},
      {blif + ".names a b y\n11 1\n00 0", "f:6: the rows of a cover all end in 0, or all in 1"},
      {blif + "11 1", "f:4: expected a command"},
      {blif + ".inputs a", "f:4: the wire 'a' is driven twice"},
      {blif + ".gate nand A=a", "f:4: '.gate' is not supported"},
      {blif + ".latch a y ah b", "f:4: a latch takes an edge"},
      {blif + ".latch a y re b\n.latch a z fe b", "f:5: the wire 'z' has a clock of its own"},
      {blif + ".latch a y re y", "f:4: the wire 'y' has a clock of its own"},
      {blif + ".subckt $_DFFE_PP_ D=a", "f:4: the file does not define the model '$_DFFE_PP_': let Yosys"},
      {blif + ".subckt m a=a b=b y=y", "f:4: a model contains itself"},
      {blif + ".subckt n o=y" + inner, "f:4: nothing drives the input 'i'"},
      {blif + ".subckt n i=a x=y" + inner, "f:4: the model 'n' has no port 'x'"},
      {blif + ".subckt n i=a o=y" + inner + ".model n", "f:11: there are two models 'n'"},
      {"aag 2 1 0 1 1\n2\n4\n4 2 4", "f:4: the wire '4' depends on itself"},
      {"aag 3 1 0 1 1\n2\n4\n4 2 6", "f:4: the wire '6' is read, but nothing drives it"},
      {"aag 2 1 0 1 1\n2\n4\n2 3 3", "f:4: the wire '2' is driven twice, here and in line 2"},
      {"aag 1 1 0 1 0\n2\n4", "f:3: the literal 4 is past"},
      {"aag 1 1 0 0 0\n3", "f:2: only an even literal"},
      {"aag 2 1 0 0 0\n2\n4 2 2", "f:3: expected a symbol or a comment"},
      {"aag 1 1 0 0 0\n2\ni1 x", "f:3: the symbol 'i1 x' names nothing"},
      {"aag 1 1 0 0 0 0 1\n2\n2", "f:1: constraints, justice and fairness are not supported"},
      {"aig 30000000 0 0 0 30000000\n", "f:1: the header claims more than the file can hold"},
      {"aig 2 1 0 0 1\n\x05\x01", "reads a literal below 0"},
      {"aig 2 1 0 0 1\n\x01\x81", "the file ends within the binary gates"}};
  for (const auto& fault : faults) {
    const std::string message = test::message_of<CorruptFileError>([&] { return Netlist::parse(fault.first, "f"); });
    CAPTURE(message, fault.second);
    CHECK(test::contains(message, fault.second));
  }

  std::ostringstream doubling;
  for (int i = 0; i < 60; ++i)
    doubling << ".model m" << i << "\n.subckt m" << i + 1 << "\n.subckt m" << i + 1 << "\n.end\n";
  CHECK_THROWS_AS(Netlist::parse(doubling.str() + ".model m60"), SizeLimitError);
  CHECK_THROWS_AS(Netlist::parse("aig 2000000 2000000 0 0 0\n"), SizeLimitError);
  CHECK_THROWS_AS(Netlist::parse("0 2000000\n1 2000000\n1 1\n"), SizeLimitError);
  CHECK_THROWS_AS(Netlist::load("no such file"), IoError);
  CHECK_THROWS_AS(Netlist::load(TFHEPP2_SOURCE_DIR), IoError);
}

}  // namespace
