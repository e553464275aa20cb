#pragma once

// Reads the Berkeley Logic Interchange Format. The first model is the circuit, and each .subckt becomes a copy of the
// model that it names.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tfhepp2/netlist/blif_models.hpp"
#include "tfhepp2/netlist/covers.hpp"

namespace tfhepp2::detail {

class BlifReader {
 public:
  /// The lines stand at the first.
  explicit BlifReader(Lines& lines) : models_(BlifParser(lines).parse()), place_(lines.place), draft_(place_) {}

  Design read() {
    for (std::size_t i = 0; i < models_.size(); ++i) {
      place_.line = models_[i].line;
      if (!numbers_.try_emplace(models_[i].name, i).second)
        place_.fail("there are two models " + in_quotes(models_[i].name));
    }
    sizes_.resize(models_.size());
    measure(0, 0);

    const BlifModel& top = models_[0];
    std::vector<Literal> wires(top.signals.size(), none);
    add_wires(top, wires);
    for (const std::uint32_t signal : top.inputs) {
      place_.line = top.signals[signal].line;
      draft_.add_input(wires[signal]);
      draft_.input_names.add(top.signals[signal].name);
    }
    for (const std::uint32_t signal : top.outputs) {
      draft_.add_output(wires[signal]);
      draft_.output_names.add(top.signals[signal].name);
    }
    expand(top, wires);
    return draft_.finish();
  }

 private:
  static constexpr std::size_t deepest = 100;

  struct Size {
    std::uint64_t work = 0;  ///< 0 until it is known
    std::size_t depth = 0;
  };

  std::size_t model_of(const BlifModel::Instance& instance) {
    place_.line = instance.line;
    const auto found = numbers_.find(instance.model);
    if (found == numbers_.end() || models_[found->second].is_black_box)
      place_.fail("the file does not define the model " + in_quotes(instance.model) +
                  (instance.model.starts_with('$') ? ": let Yosys run synth, async2sync and dffunmap" : ""));
    return found->second;
  }

  /// What expanding a model takes, which a few lines can make exponential: a unit for each signal, and for each
  /// 8 symbols of a cover.
  Size measure(std::size_t number, std::size_t depth) {
    const BlifModel& model = models_[number];
    if (depth + sizes_[number].depth > deepest)
      place_.fail("a model contains itself, or sub-circuits nest more than " + std::to_string(deepest) + " deep");
    if (sizes_[number].work > 0) return sizes_[number];
    Size size{1 + model.signals.size()};
    for (const BlifModel::Cover& cover : model.covers) size.work += cover.signals.size() * (1 + cover.rows.size()) / 8;
    for (const BlifModel::Instance& instance : model.instances) {
      const Size inner = measure(model_of(instance), depth + 1);
      size = {size.work + inner.work, std::max(size.depth, inner.depth + 1)};
      place_.line = instance.line;
      place_.limit(size.work, most_netlist_wires, "wires, with its sub-circuits expanded");
    }
    return sizes_[number] = size;
  }

  /// Gives a wire to each signal that has none.
  void add_wires(const BlifModel& model, std::vector<Literal>& wires) {
    for (std::size_t i = 0; i < wires.size(); ++i) {
      place_.line = model.signals[i].line;
      if (wires[i] == none) wires[i] = draft_.add_wire(model.signals[i].name);
    }
  }

  void expand(const BlifModel& model, const std::vector<Literal>& wires) {
    std::vector<Literal> inputs;
    for (const BlifModel::Cover& cover : model.covers) {
      place_.line = cover.line;
      inputs.clear();
      for (std::size_t i = 0; i + 1 < cover.signals.size(); ++i) inputs.push_back(wires[cover.signals[i]]);
      draft_.drive_by(wires[cover.signals.back()],
                      cover_gates(draft_, inputs, cover.rows) ^ (cover.lists_zeros ? 1U : 0U));
    }
    for (const BlifModel::Latch& latch : model.latches) {
      place_.line = latch.line;
      const Literal clock = latch.clock == none ? none : wires[latch.clock] ^ (latch.is_falling ? 1U : 0U);
      draft_.add_latch(wires[latch.state], wires[latch.next], latch.initial, clock);
    }
    for (const BlifModel::Instance& instance : model.instances) expand(instance, wires);
  }

  /// The ports of the copy are the very wires that the instance joins them to.
  void expand(const BlifModel::Instance& instance, const std::vector<Literal>& outer) {
    const BlifModel& model = models_[model_of(instance)];
    std::vector<Literal> wires(model.signals.size(), none);
    for (const auto& [port, signal] : instance.ports) {
      const auto found = model.numbers.find(port);
      if (found == model.numbers.end() ||
          !(model.signals[found->second].is_input || model.signals[found->second].is_output))
        place_.fail("the model " + in_quotes(model.name) + " has no port " + in_quotes(port));
      if (std::exchange(wires[found->second], outer[signal]) != none)
        place_.fail("the port " + in_quotes(port) + " is joined twice");
    }
    for (const std::uint32_t input : model.inputs) {
      if (wires[input] == none)
        place_.fail("nothing drives the input " + in_quotes(model.signals[input].name) + " of this sub-circuit");
    }
    add_wires(model, wires);
    expand(model, wires);
  }

  std::vector<BlifModel> models_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
  std::vector<Size> sizes_;
  Place place_;
  Draft draft_;
};

}  // namespace tfhepp2::detail
