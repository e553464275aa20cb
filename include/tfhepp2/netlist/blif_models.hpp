#pragma once

// The models of a BLIF file, as they are written.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/netlist/lines.hpp"
#include "tfhepp2/netlist/yosys_cells.hpp"

namespace tfhepp2::detail {

/// Its signals are numbered in the order in which they first appear.
struct BlifModel {
  struct Signal {
    std::string_view name;
    std::uint32_t line;
    bool is_input = false;
    bool is_output = false;
    bool is_clock = false;
  };
  struct Cover {
    std::uint32_t line;
    std::vector<std::uint32_t> signals = {};  ///< the last is the output
    std::vector<std::string> rows = {};
    bool lists_zeros = false;
  };
  struct Latch {
    std::uint32_t line;
    std::uint32_t next;
    std::uint32_t state;
    std::uint32_t clock = none;
    bool has_edge = false;
    bool is_falling = false;
    bool initial = false;
  };
  struct Instance {
    std::uint32_t line;
    std::string_view model;
    std::vector<std::pair<std::string_view, std::uint32_t>> ports = {};
  };

  std::string_view name = {};
  std::uint32_t line = 0;
  std::vector<Signal> signals = {};
  std::unordered_map<std::string_view, std::uint32_t> numbers = {};
  std::vector<std::uint32_t> inputs = {};
  std::vector<std::uint32_t> outputs = {};
  std::vector<Cover> covers = {};
  std::vector<Latch> latches = {};
  std::vector<Instance> instances = {};
  bool is_black_box = false;
  bool lists_ports = false;
  bool has_end = false;
};

class BlifParser {
 public:
  /// The lines stand at the first.
  explicit BlifParser(Lines& lines) : lines_(&lines) {}

  std::vector<BlifModel> parse() {
    do {
      const std::string_view command = lines_->words[0];
      if (command == ".model" || (models_.empty() && command.starts_with('.'))) open_model();
      if (state_ == State::ended) lines_->place.fail("expected .model after .end, found " + in_quotes(command));
      if (command == ".end" || command == ".exdc") {
        models_.back().has_end = command == ".end";
        state_ = command == ".end" ? State::ended : State::unused;
      } else if (state_ != State::unused && command != ".model") {
        if (command.starts_with('.')) {
          read_command();
        } else {
          read_row();
        }
      }
    } while (lines_->next());
    return std::move(models_);
  }

 private:
  /// What follows .exdc says where the outputs do not matter, and is not used.
  enum class State : std::uint8_t { commands, rows, unused, ended };

  /// What says nothing of the function.
  static constexpr std::array<std::string_view, 21> ignored{".area",
                                                            ".attr",
                                                            ".clock_event",
                                                            ".cname",
                                                            ".cycle",
                                                            ".default_input_arrival",
                                                            ".default_input_drive",
                                                            ".default_max_input_load",
                                                            ".default_output_load",
                                                            ".default_output_required",
                                                            ".delay",
                                                            ".input_arrival",
                                                            ".input_drive",
                                                            ".latch_order",
                                                            ".max_input_load",
                                                            ".output_load",
                                                            ".output_required",
                                                            ".param",
                                                            ".wire",
                                                            ".wire_load_slope",
                                                            ".and_gate_delay"};

  void open_model() {
    models_.push_back({.name = lines_->words[0] == ".model" && lines_->words.size() > 1 ? lines_->words[1] : "",
                       .line = lines_->place.line});
    state_ = State::commands;
  }

  std::uint32_t signal(std::string_view name) {
    BlifModel& model = models_.back();
    const auto [entry, is_new] = model.numbers.try_emplace(name, static_cast<std::uint32_t>(model.signals.size()));
    if (is_new) {
      lines_->place.limit(++signals_, most_netlist_wires, "wires");
      model.signals.push_back({name, lines_->place.line});
    }
    return entry->second;
  }

  void read_command() {
    const std::string_view command = lines_->words[0];
    const auto arguments = std::span(lines_->words).subspan(1);
    BlifModel& model = models_.back();
    state_ = command == ".names" ? State::rows : State::commands;
    if (command == ".inputs" || command == ".outputs" || command == ".clock") {
      model.lists_ports = model.lists_ports || command != ".clock";
      for (const std::string_view name : arguments) add_port(command, name);
    } else if (command == ".names") {
      lines_->require_words(2, SIZE_MAX, "the inputs and the output of a cover");
      model.covers.push_back({lines_->place.line});
      for (const std::string_view name : arguments) model.covers.back().signals.push_back(signal(name));
    } else if (command == ".conn" || command == ".barbuf") {
      lines_->require_words(3, 3, "two signals");
      model.covers.push_back({lines_->place.line, {signal(arguments[0]), signal(arguments[1])}, {"1"}});
    } else if (command == ".latch") {
      read_latch(arguments);
    } else if (command == ".subckt") {
      read_instance(arguments);
    } else if (command == ".blackbox") {
      model.is_black_box = true;
    } else if (std::find(ignored.begin(), ignored.end(), command) == ignored.end()) {
      lines_->place.fail(in_quotes(command) + " is not supported: write the logic as .names, .latch and .subckt");
    }
  }

  void add_port(std::string_view command, std::string_view name) {
    const std::uint32_t number = signal(name);
    BlifModel& model = models_.back();
    if (command == ".outputs") {
      model.signals[number].is_output = true;
      model.outputs.push_back(number);
      return;
    }
    // A clock is an input, and may also be listed as one.
    BlifModel::Signal& own = model.signals[number];
    own.is_clock = own.is_clock || command == ".clock";
    if (!std::exchange(own.is_input, true)) {
      model.inputs.push_back(number);
    } else if (!own.is_clock) {
      lines_->place.fail("the wire " + in_quotes(name) + " is driven twice: it is an input already");
    }
  }

  /// A row that goes on in the next line comes as several words.
  void read_row() {
    const Place& place = lines_->place;
    if (state_ != State::rows) place.fail("expected a command, found " + in_quotes(lines_->words[0]));
    BlifModel::Cover& cover = models_.back().covers.back();
    const std::size_t width = cover.signals.size() - 1;
    std::string row;
    for (std::size_t i = 0; i + 1 < lines_->words.size(); ++i) row += lines_->words[i];
    const std::string_view value = lines_->words.back();
    if (row.size() != width || row.find_first_not_of("01-") != std::string::npos || (value != "0" && value != "1"))
      place.fail("expected a row with a 0, 1 or - for each of " + std::to_string(width) + " inputs, and then a 0 or 1");
    if (!cover.rows.empty() && cover.lists_zeros != (value == "0"))
      place.fail("the rows of a cover all end in 0, or all in 1");
    cover.lists_zeros = value == "0";
    cover.rows.push_back(std::move(row));
  }

  /// Its input and output, perhaps a type and a clock, and perhaps an initial value, of which 2 and 3 leave it open.
  void read_latch(std::span<const std::string_view> arguments) {
    lines_->require_words(3, 6, "a latch");
    BlifModel::Latch latch{lines_->place.line, signal(arguments[0]), signal(arguments[1])};
    if (arguments.size() >= 4) {
      if (arguments[2] != "re" && arguments[2] != "fe")
        lines_->place.fail("a latch takes an edge of its clock, as 're' or 'fe', and not " + in_quotes(arguments[2]));
      latch.has_edge = true;
      latch.is_falling = arguments[2] == "fe";
      if (arguments[3] != "NIL") latch.clock = signal(arguments[3]);
    }
    const std::uint64_t initial = arguments.size() % 2 == 1 ? lines_->number(arguments.back()) : 0;
    if (initial > 3) lines_->place.fail("the initial value of a latch is 0, 1, 2 or 3");
    latch.initial = initial == 1;
    models_.back().latches.push_back(latch);
  }

  void read_instance(std::span<const std::string_view> arguments) {
    lines_->require_words(2, SIZE_MAX, "the name of a model");
    BlifModel::Instance instance{lines_->place.line, arguments[0]};
    for (const std::string_view word : arguments.subspan(1)) {
      const std::size_t equals = word.find('=');
      if (equals == std::string_view::npos) lines_->place.fail("expected port=signal, found " + in_quotes(word));
      if (equals + 1 < word.size())
        instance.ports.emplace_back(word.substr(0, equals), signal(word.substr(equals + 1)));
    }
    for (const YosysGate& gate : yosys_gates) {
      if (gate.name == instance.model) return add_gate(gate, instance);
    }
    models_.back().instances.push_back(std::move(instance));
  }

  void add_gate(const YosysGate& gate, const BlifModel::Instance& instance) {
    BlifModel::Cover cover{.line = instance.line, .lists_zeros = gate.lists_zeros};
    const std::string ports = std::string(gate.inputs) + 'Y';
    for (const char port : ports) {
      const auto found = std::find_if(instance.ports.begin(), instance.ports.end(),
                                      [&](const auto& joined) { return joined.first == std::string_view(&port, 1); });
      if (found == instance.ports.end() || instance.ports.size() != ports.size())
        lines_->place.fail("the gate " + in_quotes(gate.name) + " takes one signal for each of the ports " + ports);
      cover.signals.push_back(found->second);
    }
    for (std::size_t i = 0; i < gate.rows.size(); i += gate.inputs.size())
      cover.rows.emplace_back(gate.rows.substr(i, gate.inputs.size()));
    models_.back().covers.push_back(std::move(cover));
  }

  Lines* lines_;
  std::vector<BlifModel> models_;
  State state_ = State::ended;
  std::size_t signals_ = 0;
};

}  // namespace tfhepp2::detail
