#pragma once

// A circuit while it is read. Its gates come in any order, so a wire may be read before it is driven.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tfhepp2/netlist/design.hpp"
#include "tfhepp2/netlist/lines.hpp"
#include "tfhepp2/netlist/ports.hpp"

namespace tfhepp2::detail {

/// Its literals are those of wires, and wire 0 is false. What is added is taken to stand at the current `Place`.
class Draft {
 public:
  /// The place must outlive the draft.
  explicit Draft(const Place& place) : place_(&place) { wires_.push_back({.drive = Drive::constant}); }

  PortList input_ports;
  PortList output_ports;

  /// A wire that nothing drives yet. Its name must outlive the draft.
  Literal add_wire(std::string_view name = {}) {
    place_->limit(wires_.size(), most_netlist_wires, "wires");
    wires_.push_back({.name = name, .line = place_->line});
    return static_cast<Literal>(2 * (wires_.size() - 1));
  }

  /// For the formats that number their wires: the one of this number, which `name` spells.
  Literal numbered(std::uint64_t number, std::string_view name = {}) {
    Literal& wire = numbered_[number];
    if (wire == false_literal) wire = add_wire();
    if (wires_[node_of(wire)].name.empty()) wires_[node_of(wire)].name = name;
    return wire;
  }

  [[nodiscard]] bool has_numbered(std::uint64_t number) const { return numbered_.contains(number); }

  [[nodiscard]] bool is_driven(Literal wire) const { return wires_[node_of(wire)].drive != Drive::nothing; }

  void add_input(Literal wire) {
    place_->limit(inputs_.size() + 1, most_netlist_ports, "input bits");
    drive(wire, Drive::outside, {});
    inputs_.push_back(wire);
  }

  void add_output(Literal literal) {
    place_->limit(outputs_.size() + 1, most_netlist_ports, "output bits");
    outputs_.push_back(literal);
  }

  /// `clock` is the literal at whose rising edge it takes `next`, or `none` if the file does not say. A constant stands
  /// for a clock that has no name, and is true for its falling edge.
  void add_latch(Literal wire, Literal next, bool initial, Literal clock = none) {
    drive(wire, Drive::outside, {});
    latches_.push_back({wire, next, clock, initial});
  }

  void drive_by_and(Literal wire, Literal a, Literal b) { drive(wire, Drive::by_and, {a, b}); }
  void drive_by_xor(Literal wire, Literal a, Literal b) { drive(wire, Drive::by_xor, {a, b}); }
  void drive_by(Literal wire, Literal literal) { drive_by_xor(wire, literal, false_literal); }

  Literal add_and(Literal a, Literal b) { return drive(add_wire(), Drive::by_and, {a, b}); }
  Literal add_xor(Literal a, Literal b) { return drive(add_wire(), Drive::by_xor, {a, b}); }
  Literal add_or(Literal a, Literal b) { return add_and(a ^ 1U, b ^ 1U) ^ 1U; }

  /// Throws on any cycle, and on a wire that nothing drives if an output or a latch depends on it.
  Design finish() {
    Design design{Logic(inputs_.size() + latches_.size()), input_ports.ports, output_ports.ports};
    design.unordered = input_ports.unordered.empty() ? output_ports.unordered : input_ports.unordered;
    Literal next_input = 0;
    wires_[0].result = false_literal;
    for (const Literal wire : inputs_) wires_[node_of(wire)].result = next_input += 2;
    for (const Latch& latch : latches_) wires_[node_of(latch.wire)].result = next_input += 2;
    for (std::uint32_t wire = 1; wire < wires_.size(); ++wire) resolve(design.logic, wire);

    for (const Literal output : outputs_) design.logic.outputs.push_back(needed(output));
    for (const Latch& latch : latches_) {
      design.logic.outputs.push_back(needed(latch.next));
      design.initial.push_back(latch.initial);
    }
    check_clocks();
    if (design.logic.outputs.empty()) place_->fail("the circuit has no outputs");
    return design;
  }

 private:
  enum class Drive : std::uint8_t { nothing, constant, outside, by_and, by_xor };

  struct DraftWire {
    std::string_view name = {};
    std::array<Literal, 2> in = {};
    Literal result = none;
    std::uint32_t line = 0;   ///< where it is driven, or else first read
    std::uint32_t lacks = 0;  ///< a wire that it depends on and that nothing drives, or else 0
    Drive drive = Drive::nothing;
    bool is_open = false;  ///< whether `resolve` has begun it
  };

  struct Latch {
    Literal wire;
    Literal next;
    Literal clock;
    bool initial;
  };

  Literal drive(Literal literal, Drive how, const std::array<Literal, 2>& in) {
    DraftWire& wire = wires_[node_of(literal)];
    if (wire.drive != Drive::nothing)
      place_->fail(name_of(wire) + " is driven twice, here and in line " + std::to_string(wire.line));
    wire = {.name = wire.name, .in = in, .line = place_->line, .drive = how};
    return literal;
  }

  static std::string name_of(const DraftWire& wire) {
    return wire.name.empty() ? "a wire" : "the wire " + in_quotes(wire.name);
  }

  [[noreturn]] void fail_at(const DraftWire& wire, const std::string& fault) const {
    Place{place_->file, wire.line}.fail(name_of(wire) + fault);
  }

  [[nodiscard]] Literal result_of(Literal literal) const { return wires_[node_of(literal)].result ^ (literal & 1U); }

  [[nodiscard]] Literal needed(Literal literal) const {
    const std::uint32_t lacks = wires_[node_of(literal)].lacks;
    if (lacks != 0) fail_at(wires_[lacks], " is read, but nothing drives it");
    return result_of(literal);
  }

  /// Adds a wire to the logic after all that it reads. The path is on the heap, since it may be as long as the file.
  void resolve(Logic& logic, std::uint32_t first) {
    if (wires_[first].result != none) return;
    for (path_.assign(1, first); !path_.empty();) {
      DraftWire& wire = wires_[path_.back()];
      wire.is_open = true;
      std::uint32_t waited_for = node_of(wire.in[0]);
      if (wires_[waited_for].result != none) waited_for = node_of(wire.in[1]);
      if (wires_[waited_for].result == none) {
        if (wires_[waited_for].is_open) fail_at(wires_[waited_for], " depends on itself: the gates form a cycle");
        path_.push_back(waited_for);
        continue;
      }
      const Literal a = result_of(wire.in[0]);
      const Literal b = result_of(wire.in[1]);
      wire.result = wire.drive == Drive::by_xor ? logic.add_xor(a, b) : logic.add_and(a, b);
      const std::uint32_t lacks = std::max(wires_[node_of(wire.in[0])].lacks, wires_[node_of(wire.in[1])].lacks);
      wire.lacks = wire.drive == Drive::nothing ? path_.back() : lacks;
      path_.pop_back();
    }
  }

  /// A step moves all latches at once, which is right only for one edge of one clock that comes from outside.
  void check_clocks() const {
    Literal first = none;
    Literal first_named = none;
    for (const Latch& latch : latches_) {
      if (latch.clock == none) continue;
      const Literal clock = needed(latch.clock);
      const bool is_named = node_of(latch.clock) != 0;
      if (first == none) first = clock;
      if (first_named == none && is_named) first_named = clock;
      const bool is_input = node_of(clock) != 0 && node_of(clock) <= inputs_.size();
      if (is_negated(clock) != is_negated(first) || (is_named && (clock != first_named || !is_input)))
        fail_at(wires_[node_of(latch.wire)], " has a clock of its own: all latches must take one edge of one input");
    }
  }

  const Place* place_;
  std::vector<DraftWire> wires_;
  std::unordered_map<std::uint64_t, Literal> numbered_;  ///< the numbers may have gaps
  std::vector<Literal> inputs_;
  std::vector<Literal> outputs_;
  std::vector<Latch> latches_;
  std::vector<std::uint32_t> path_;
};

}  // namespace tfhepp2::detail
