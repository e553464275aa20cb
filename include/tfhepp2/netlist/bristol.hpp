#pragma once

// Reads Bristol Fashion and the old Bristol format. Both start with the numbers of gates and wires. The inputs are the
// first wires, and the outputs the last ones.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/netlist/draft.hpp"

namespace tfhepp2::detail {

class BristolReader {
 public:
  /// The lines stand at the first.
  explicit BristolReader(Lines& lines) : lines_(&lines), draft_(lines.place) {}

  Design read() {
    const Place header = lines_->place;
    lines_->require_words(2, 2, "the numbers of gates and of wires");
    const std::uint64_t gates = lines_->number(lines_->words[0]);
    wires_ = lines_->number(lines_->words[1]);
    // The shortest gate, "1 1 0 1 EQ", has 10 bytes, and every wire but an input needs a digit and a blank.
    const std::size_t bytes = lines_->rest.size();
    if (gates > bytes / 10) header.fail("the header claims more gates than the file can hold");
    header.limit(wires_, most_netlist_wires, "wires");
    bool has_gate = read_widths();
    if (wires_ > total(inputs_) + bytes / 2) header.fail("the header claims more wires than the file can hold");
    if (wires_ < total(inputs_) || wires_ < total(outputs_))
      header.fail("there are fewer wires than inputs or outputs");

    add_inputs();
    std::uint64_t found = 0;
    for (; has_gate; has_gate = lines_->next()) {
      if (++found > gates) lines_->place.fail("there are more gates than the header's " + std::to_string(gates));
      read_gate();
    }
    lines_->place = header;
    if (found < gates)
      header.fail("the header claims " + std::to_string(gates) + " gates, and the file has " + std::to_string(found));
    add_outputs();
    return draft_.finish();
  }

 private:
  using Widths = std::vector<std::uint64_t>;

  static std::uint64_t total(const Widths& widths) {
    return std::accumulate(widths.begin(), widths.end(), std::uint64_t{0});
  }

  [[nodiscard]] Widths numbers() const {
    Widths all;
    for (const std::string_view word : lines_->words) {
      all.push_back(lines_->number(word));
      lines_->place.limit(all.back(), most_netlist_ports, "bits in a port");
    }
    return all;
  }

  static Widths counted(Widths list, const Place& place) {
    if (list[0] != list.size() - 1) place.fail("expected a count of ports, and then the width of each");
    list.erase(list.begin());
    return list;
  }

  /// Bristol Fashion has a line for the inputs and one for the outputs. The old format has one line, with the widths
  /// of two inputs and an output, and then a gate, which ends in a name. Returns whether the lines stand at a gate.
  bool read_widths() {
    lines_->expect("the widths of the inputs");
    const Place second = lines_->place;
    const Widths first = numbers();
    bool has_gate = lines_->next();
    if (has_gate && lines_->words.back().back() <= '9') {
      inputs_ = counted(first, second);
      outputs_ = counted(numbers(), lines_->place);
      has_gate = lines_->next();
    } else {
      if (first.size() != 3)
        second.fail("expected the widths of two inputs and an output, or a further line for the outputs");
      inputs_ = {first[0], first[1]};
      outputs_ = {first[2]};
    }
    second.limit(total(inputs_), most_netlist_ports, "input bits");
    second.limit(total(outputs_), most_netlist_ports, "output bits");
    widths_line_ = second.line;
    return has_gate;
  }

  void add_inputs() {
    const std::uint32_t line = std::exchange(lines_->place.line, widths_line_);
    for (std::uint64_t wire = 0, end = total(inputs_); wire < end; ++wire) draft_.add_input(draft_.numbered(wire));
    add_ports(draft_.input_ports, "in", inputs_);
    lines_->place.line = line;
  }

  void add_outputs() {
    for (std::uint64_t wire = wires_ - total(outputs_); wire < wires_; ++wire) {
      if (!draft_.has_numbered(wire)) lines_->place.fail("nothing drives the output wire " + std::to_string(wire));
      draft_.add_output(draft_.numbered(wire));
    }
    add_ports(draft_.output_ports, "out", outputs_);
  }

  static void add_ports(PortList& list, const std::string& prefix, const Widths& widths) {
    std::size_t position = 0;
    for (std::size_t port = 0; port < widths.size(); ++port) {
      const std::string name = prefix + std::to_string(port);
      std::vector<NamedBit> bits;
      while (bits.size() < widths[port]) bits.push_back({name, position++});
      list.add(bits);
    }
  }

  /// Wire i of the gate, where the inputs come first.
  Literal wire(std::size_t i) {
    const std::string_view word = lines_->words[2 + i];
    const std::uint64_t number = lines_->number(word);
    if (number >= wires_)
      lines_->place.fail("the wire " + in_quotes(word) + " is not among the header's " + std::to_string(wires_));
    return draft_.numbered(number, word);
  }

  void read_gate() {
    const auto& words = lines_->words;
    lines_->require_words(5, SIZE_MAX, "a gate");
    const std::string_view kind = words.back();
    const bool is_binary = kind == "AND" || kind == "MAND" || kind == "XOR" || kind == "OR";
    if (!is_binary && kind != "INV" && kind != "NOT" && kind != "EQ" && kind != "EQW")
      lines_->place.fail("there is no gate " + in_quotes(kind));
    const std::size_t outs = kind == "MAND" ? (words.size() - 3) / 3 : 1;
    const std::size_t ins = is_binary ? 2 * outs : 1;
    if (lines_->number(words[0]) != ins || lines_->number(words[1]) != outs || words.size() != 3 + ins + outs)
      lines_->place.fail("the counts and the wires of this " + std::string(kind) + " do not fit it");

    if (kind == "EQ") {
      if (words[2] != "0" && words[2] != "1") lines_->place.fail("the constant of an EQ is 0 or 1");
      return draft_.drive_by(wire(1), words[2] == "1" ? true_literal : false_literal);
    }
    // A MAND lists all left operands, then all right ones. A copy or a negation is an XOR with a constant.
    for (std::size_t i = 0; i < outs; ++i) {
      const Literal a = wire(i);
      const Literal b = is_binary ? wire(outs + i) : kind == "EQW" ? false_literal : true_literal;
      const Literal out = wire(ins + i);
      if (kind == "OR") {
        draft_.drive_by(out, draft_.add_or(a, b));
      } else if (kind.ends_with("AND")) {
        draft_.drive_by_and(out, a, b);
      } else {
        draft_.drive_by_xor(out, a, b);
      }
    }
  }

  Lines* lines_;
  Draft draft_;
  std::uint64_t wires_ = 0;
  Widths inputs_;
  Widths outputs_;
  std::uint32_t widths_line_ = 0;
};

}  // namespace tfhepp2::detail
