#pragma once

// Reads AIGER, in ASCII and in binary (Biere, "The AIGER And-Inverter Graph (AIG) Format"). Of version 1.9 it takes the
// initial values of latches, and bad states as further outputs.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tfhepp2/netlist/draft.hpp"

namespace tfhepp2::detail {

class AigerReader {
 public:
  /// The lines stand at the header.
  explicit AigerReader(Lines& lines) : lines_(&lines), draft_(lines.place), is_binary_(lines.words[0] == "aig") {}

  Design read() {
    read_header();
    for (std::uint64_t i = 0; i < inputs_; ++i) {
      if (!is_binary_) take_line(1, 1, "an input");
      draft_.add_input(is_binary_ ? draft_.numbered(i + 1) : defined(0));
    }
    for (std::uint64_t i = 0; i < latches_; ++i) read_latch(inputs_ + 1 + i);
    for (std::uint64_t i = 0; i < outputs_ + bad_states_; ++i) {
      take_line(1, 1, "an output");
      draft_.add_output(literal(0));
    }
    for (std::uint64_t i = 0; i < gates_; ++i) read_gate(inputs_ + latches_ + 1 + i);
    read_symbols();
    return draft_.finish();
  }

 private:
  void read_header() {
    const Place& place = lines_->place;
    lines_->require_words(6, 10, "a header with five to nine numbers");
    std::array<std::uint64_t, 9> counts{};
    for (std::size_t i = 1; i < lines_->words.size(); ++i) {
      counts[i - 1] = lines_->number(lines_->words[i]);
      place.limit(counts[i - 1], most_netlist_wires, "wires");
    }
    std::tie(variables_, inputs_, latches_, outputs_, gates_, bad_states_) =
        std::tie(counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]);
    if (counts[6] + counts[7] + counts[8] > 0) place.fail("constraints, justice and fairness are not supported");
    place.limit(inputs_, most_netlist_ports, "input bits");
    place.limit(outputs_ + bad_states_, most_netlist_ports, "output bits");
    const std::uint64_t defined = inputs_ + latches_ + gates_;
    if (is_binary_ ? variables_ != defined : variables_ < defined)
      place.fail("the largest variable does not fit the numbers of inputs, latches and gates");
    // Each takes two bytes or more, but for the inputs of a binary file and a last newline.
    if (2 * (defined - (is_binary_ ? inputs_ : 0) + outputs_ + bad_states_) > lines_->rest.size() + 1)
      place.fail("the header claims more than the file can hold");
  }

  void take_line(std::size_t least, std::size_t most, const std::string& what) {
    lines_->expect(what + " that the header claims");
    lines_->require_words(least, most, what);
  }

  Literal literal_of(std::uint64_t number, std::string_view name = {}) {
    if (number / 2 > variables_)
      lines_->place.fail("the literal " + std::to_string(number) + " is past the header's largest");
    return (number < 2 ? false_literal : draft_.numbered(number / 2, name)) ^ static_cast<Literal>(number % 2);
  }

  Literal literal(std::size_t word) { return literal_of(lines_->number(lines_->words[word]), lines_->words[word]); }

  Literal defined(std::size_t word) {
    const Literal wire = literal(word);
    if (is_negated(wire) || wire == false_literal) lines_->place.fail("only an even literal above 0 can be defined");
    return wire;
  }

  /// A latch that names itself as its initial value has none, and starts at 0.
  void read_latch(std::uint64_t binary_variable) {
    const std::size_t next = is_binary_ ? 0 : 1;
    take_line(next + 1, next + 2, "a latch");
    const Literal wire = is_binary_ ? draft_.numbered(binary_variable) : defined(0);
    const Literal initial = lines_->words.size() > next + 1 ? literal(next + 1) : false_literal;
    if (node_of(initial) != 0 && initial != wire) lines_->place.fail("a latch starts at 0, at 1 or as itself");
    draft_.add_latch(wire, literal(next), initial == true_literal);
  }

  void read_gate(std::uint64_t binary_variable) {
    if (!is_binary_) {
      take_line(3, 3, "a gate");
      const std::array wires{defined(0), literal(1), literal(2)};
      return draft_.drive_by_and(wires[0], wires[1], wires[2]);
    }
    const std::uint64_t first = step_down(2 * binary_variable);
    const std::array wires{draft_.numbered(binary_variable), literal_of(first), literal_of(step_down(first))};
    draft_.drive_by_and(wires[0], wires[1], wires[2]);
  }

  /// A binary gate gives each operand as its distance below the literal before, in groups of 7 bits from the lowest.
  /// Five of them hold any literal.
  std::uint64_t step_down(std::uint64_t from) {
    std::uint64_t distance = 0;
    for (unsigned shift = 0; shift < 5 * 7; shift += 7) {
      if (lines_->rest.empty()) lines_->place.fail("the file ends within the binary gates that follow this line");
      const auto byte = static_cast<std::uint8_t>(lines_->rest.front());
      lines_->rest.remove_prefix(1);
      distance |= std::uint64_t{byte & 127U} << shift;
      if (byte < 128 && distance <= from) return from - distance;
      if (byte < 128) break;
    }
    lines_->place.fail("a binary gate after this line reads a literal below 0");
  }

  /// Lines such as "i3 name", up to the line "c" that starts the comments.
  void read_symbols() {
    std::vector<std::string_view> inputs(static_cast<std::size_t>(inputs_));
    std::vector<std::string_view> outputs(static_cast<std::size_t>(outputs_));
    std::vector<std::string_view> bad_states(static_cast<std::size_t>(bad_states_));
    while (!lines_->rest.empty()) {
      const std::string_view line = lines_->next_whole();
      if (line.empty() || line[0] == '#') continue;
      if (line[0] == 'c') break;
      const std::size_t kind = std::string_view("ilob").find(line[0]);
      const std::size_t blank = line.find_first_of(Lines::blanks);
      if (kind == std::string_view::npos || blank == std::string_view::npos)
        lines_->place.fail("expected a symbol or a comment after all that the header claims, found " + in_quotes(line));
      const std::uint64_t index = lines_->number(line.substr(1, blank - 1));
      if (index >= std::array{inputs_, latches_, outputs_, bad_states_}[kind])
        lines_->place.fail("the symbol " + in_quotes(line) + " names nothing");
      const std::string_view name = Lines::trimmed(line.substr(blank));
      if (line[0] == 'i') inputs[static_cast<std::size_t>(index)] = name;
      if (line[0] == 'o') outputs[static_cast<std::size_t>(index)] = name;
      if (line[0] == 'b') bad_states[static_cast<std::size_t>(index)] = name;
    }
    const bool is_by_abc = lines_->rest.find("written by ABC") != std::string_view::npos;
    const FallingIndices falling = is_by_abc ? FallingIndices::unknown : FallingIndices::highest_first;
    add_ports(draft_.input_ports, inputs, 0, "in", falling);
    add_ports(draft_.output_ports, outputs, 0, "out", falling);
    add_ports(draft_.output_ports, bad_states, outputs.size(), "bad", falling);
  }

  /// The bits that have no symbol make a port of their own.
  static void add_ports(PortList& list, const std::vector<std::string_view>& symbols, std::size_t first_position,
                        std::string_view default_name, FallingIndices falling) {
    std::vector<NamedBit> named;
    std::vector<NamedBit> unnamed;
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if (symbols[i].empty()) {
        unnamed.push_back({default_name, first_position + i});
      } else {
        named.push_back({symbols[i], first_position + i});
      }
    }
    list.add(named, falling);
    list.add(unnamed);
  }

  Lines* lines_;
  Draft draft_;
  bool is_binary_;
  std::uint64_t variables_ = 0;
  std::uint64_t inputs_ = 0;
  std::uint64_t latches_ = 0;
  std::uint64_t outputs_ = 0;
  std::uint64_t gates_ = 0;
  std::uint64_t bad_states_ = 0;
};

}  // namespace tfhepp2::detail
