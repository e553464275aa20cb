#pragma once

// The pass that chooses between the ways to write an operation as nodes, by writing each and pricing it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/passes/drop_dead.hpp"
#include "tfhepp2/graph/recipe.hpp"

namespace tfhepp2::detail {

/// Writes an operation on these operands, and returns its results.
using Lowering = FunctionRef<std::vector<Wire>(Builder&, std::span<const Wire>)>;

/// The time of a recipe, layer by layer, in rotations of a batch. Reading the key costs each run of 16 about 0.6 more.
inline double layered_time(const Recipe& recipe, std::size_t threads) {
  std::vector<std::uint32_t> depths(recipe.graph.sources().size());
  std::vector<std::uint32_t> widths;
  for (const Step& step : recipe.plan.steps) {
    const Node& node = recipe.graph.nodes()[step.node];
    std::uint32_t depth = 0;
    for (const Term& term : recipe.graph.terms(node)) depth = std::max(depth, depths[term.source]);
    std::fill_n(depths.begin() + node.first_source, node.outputs, depth + 1);
    if (depth == widths.size()) widths.push_back(0);
    ++widths[depth];
  }
  double total = 0;
  for (const std::uint32_t width : widths) {
    const std::size_t each = divide_up(width, threads);
    total += static_cast<double>(each) + 0.6 * static_cast<double>(divide_up(each, 16));
  }
  return total;
}

/// The fastest recipe on so many threads. It turns one of the knobs that were asked about at a time, for as long as
/// that helps. Throws `Unreadable` if the operands are too noisy for the operation, or leave a result too noisy to
/// clean.
[[gnu::noinline]] inline std::shared_ptr<const Recipe> choose_lowering(const Model& model, std::size_t threads,
                                                                       const Form& form, Lowering lower) {
  std::shared_ptr<const Recipe> best;
  Choices chosen;
  double least = 0;
  std::vector<Choices> tried;
  const auto improves = [&](const Choices& choices) {
    const auto same = [&](const Choices& other) {
      return std::equal(other.begin(), other.end(), choices.begin(),
                        [](const Choice& a, const Choice& b) { return a.value == b.value; });
    };
    if (std::any_of(tried.begin(), tried.end(), same)) return false;
    auto recipe = std::make_shared<Recipe>(Recipe{Graph(model)});
    for (const Source& input : form.inputs) recipe->graph.input(input.norm, input.group);
    Builder builder(recipe->graph, threads, choices);
    recipe->results = lower(builder, form.wires);
    tried.push_back(best ? choices : builder.choices());
    for (const Wire& result : recipe->results) {
      if (!builder.is_clean(result) && !builder.readable(result)) throw Unreadable();
      recipe->plan.keep(result);
    }
    DropDead()(recipe->plan, recipe->graph, [](std::uint32_t) { return false; });
    const double time = layered_time(*recipe, threads);
    if (best && time >= least) return false;
    least = time;
    chosen = builder.choices();
    best = std::move(recipe);
    return true;
  };
  for (bool again = improves({}); again;) {
    again = false;
    for (std::size_t knob = 0; knob < chosen.size(); ++knob) {
      const Choice now = chosen[knob];
      const int reach = static_cast<Knob>(knob) == Knob::window ? 1 : now.count;
      for (int value = std::max(now.value - reach, 0); value < now.count && value <= now.value + reach; ++value) {
        Choices choices = chosen;
        choices[knob].value = value;
        again = improves(choices) || again;
      }
    }
  }
  return best;
}

/// The recipes that were chosen so far.
class Recipes {
 public:
  /// `name` tells the operation from every other, and may be empty if it is not to be kept.
  [[gnu::noinline]] std::shared_ptr<const Recipe> find(const Model& model, std::size_t threads,
                                                       std::span<const std::uint64_t> name, const Form& form,
                                                       Lowering lower) {
    if (name.empty() || form.wires.size() > most_operands) return choose_lowering(model, threads, form, lower);
    if (size_ > most_size) *this = {};
    key_.assign(name.begin(), name.end());
    key_.push_back(threads);
    form.describe(key_);
    std::uint64_t hash = 0;
    for (const std::uint64_t word : key_) hash = hash_in(hash, word);
    const auto next = static_cast<std::uint32_t>(entries_.size());
    entries_.emplace_back();
    const std::uint32_t number =
        index_.find_or_add(hash, next, [&](std::uint32_t i) { return entries_[i].key == key_; });
    if (number != next) entries_.pop_back();
    Entry& entry = entries_[number];
    if (!entry.recipe) {
      entry.key = key_;
      size_ += key_.size();
      entry.recipe = choose_lowering(model, threads, form, lower);
      size_ += 16 * entry.recipe->graph.nodes().size() + 32 * entry.recipe->graph.tables().size();
    }
    return entry.recipe;
  }

 private:
  static constexpr std::size_t most_operands = 4096;
  static constexpr std::size_t most_size = std::size_t{1} << 21U;  ///< in words, so 16 MB

  struct Entry {
    std::vector<std::uint64_t> key;
    std::shared_ptr<const Recipe> recipe;
  };

  std::vector<Entry> entries_;
  HashIndex index_;
  std::vector<std::uint64_t> key_;
  std::size_t size_ = 0;
};

}  // namespace tfhepp2::detail
