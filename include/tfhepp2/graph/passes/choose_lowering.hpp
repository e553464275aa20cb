#pragma once

// The pass that chooses between the ways to write an operation as nodes, by writing each and pricing it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/passes/drop_dead.hpp"
#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/graph/recipe.hpp"

namespace tfhepp2::detail {

/// Writes an operation on these operands, and returns its results.
using Lowering = FunctionRef<LeanVector<Wire>(Builder&, std::span<const Wire>)>;

/// An operation on more wires than this is not kept, and is searched less.
inline constexpr std::size_t most_recipe_operands = 4096;

/// What an operation is written for.
struct Aim {
  std::size_t threads = 1;
  /// Whether its results may go to other operations as they are. One that is noisy then costs half a cleaning.
  bool is_lazy = false;
};

/// The time of a plan, layer by layer, in rotations of a batch. Reading the key costs each run of 16 about 0.6 more.
TFHEPP2_RARE inline double layered_time(const Graph& graph, const Plan& plan, std::size_t threads) {
  LeanVector<std::uint32_t> depths(graph.sources().size());
  LeanVector<std::uint32_t> widths;
  double total = 0;
  for (const Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    const std::uint32_t rotations = node.rotates() ? 1 : 0;
    std::uint32_t depth = 0;
    for (const Term& term : graph.terms(node)) depth = std::max(depth, depths[term.source]);
    for (std::uint32_t i = 0; i < node.outputs; ++i) depths[node.first_source + i] = depth + rotations;
    if (depth == widths.size()) widths.push_back(0);
    widths[depth] += rotations;
    total += (price(graph, step) - rotations) / static_cast<double>(threads);
  }
  for (const std::uint32_t width : widths) {
    const std::size_t each = divide_up(width, threads);
    total += static_cast<double>(each) + 0.6 * static_cast<double>(divide_up(each, 16));
  }
  return total;
}

/// Writes an operation with one choice of the knobs after another, and keeps the fastest.
class LoweringSearch {
 public:
  LoweringSearch(const Model& model, const Aim& aim, const Form& form, Lowering lower)
      : model_(&model), aim_(aim), form_(&form), lower_(lower) {
    attempt({}, SIZE_MAX);
  }

  /// Tries the other values of a knob, or for a window its neighbours. Returns whether any was better.
  TFHEPP2_RARE bool turn_knob(Knob knob, bool to_the_first_better) {
    const auto which = static_cast<std::size_t>(knob);
    const KnobState start = chosen_[which];
    const int reach = knob == Knob::window ? 1 : start.count;
    bool better = false;
    for (int value = std::max(start.value - reach, 0); value < start.count && value <= start.value + reach; ++value) {
      Knobs knobs = chosen_;
      knobs[which].value = value;
      try {
        // Tables in place of a diagram or of moves may take a thousand times its rotations, so they are given up early.
        const auto patience = 256 + 4 * static_cast<std::size_t>(price(best_->graph, best_->plan));
        better = attempt(knobs, knob == Knob::diagrams || knob == Knob::moves ? patience : SIZE_MAX) || better;
      } catch (const Unreadable&) {  // NOLINT(*-empty-catch): this way needs cleaner operands than the first one did
      }
      if (better && to_the_first_better) break;
    }
    return better;
  }

  [[nodiscard]] const std::shared_ptr<Recipe>& best() const { return best_; }

 private:
  [[nodiscard]] static std::uint64_t name_of(const Knobs& knobs) {
    static_assert(knob_count <= 12, "each knob has five bits of the name");
    std::uint64_t name = 0;
    for (const KnobState& state : knobs) name = name << 5U | static_cast<std::uint8_t>(state.value + 1);
    return name;
  }

  TFHEPP2_RARE [[gnu::noinline]] bool attempt(const Knobs& knobs, std::size_t patience) {
    for (const std::uint64_t name : tried_) {
      if (name == name_of(knobs)) return false;
    }
    auto recipe = std::make_shared<Recipe>(Recipe{Graph(*model_)});
    for (const Source& input : form_->inputs) recipe->graph.input(input);
    Builder builder(recipe->graph, aim_.threads, knobs, patience);
    recipe->results = lower_(builder, form_->wires);
    tried_.push_back(name_of(best_ ? knobs : builder.knobs()));
    std::size_t noisy = 0;
    for (const Wire& result : recipe->results) {
      recipe->plan.keep(result);
      if (builder.is_clean(result)) continue;
      if (!builder.readable(result)) throw Unreadable();
      ++noisy;
    }
    drop_dead_(recipe->plan, recipe->graph, [](std::uint32_t) { return false; });
    const double time = layered_time(recipe->graph, recipe->plan, aim_.threads) +
                        (aim_.is_lazy ? 0.5 : 1) * static_cast<double>(divide_up(noisy, aim_.threads));
    if (best_ && time >= least_) return false;
    least_ = time;
    chosen_ = builder.knobs();
    best_ = std::move(recipe);
    return true;
  }

  const Model* model_;
  Aim aim_;
  const Form* form_;
  Lowering lower_;
  DropDead drop_dead_;
  LeanVector<std::uint64_t> tried_;
  std::shared_ptr<Recipe> best_;
  Knobs chosen_;
  double least_ = 0;
};

/// The fastest recipe. It turns one of the knobs that were asked about at a time, for as long as that helps. A large
/// operation turns each once and then follows the window alone, so that its search grows as it does.
/// Throws `Unreadable` if the operands are too noisy for the operation, or leave a result too noisy to clean.
TFHEPP2_RARE [[gnu::noinline]] inline std::shared_ptr<const Recipe> choose_lowering(const Model& model, const Aim& aim,
                                                                                    const Form& form, Lowering lower) {
  LoweringSearch search(model, aim, form, lower);
  const bool is_large = form.wires.size() > most_recipe_operands;
  for (bool again = true; again;) {
    again = false;
    for (std::size_t i = 0; i < knob_count; ++i) {
      const auto knob = static_cast<Knob>(i);
      const bool better = search.turn_knob(knob, is_large && knob == Knob::window);
      if (better && !is_large) again = true;
    }
  }
  while (is_large && search.turn_knob(Knob::window, true)) continue;
  // A program takes the nodes in the order of their writing, which may be the one that holds the fewest samples.
  std::ranges::sort(search.best()->plan.steps, {}, &Step::node);
  return search.best();
}

}  // namespace tfhepp2::detail
