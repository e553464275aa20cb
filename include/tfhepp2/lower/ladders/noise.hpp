#pragma once

// A bound on the noise of a ladder, whatever the inputs are.
//
// A choice passes on the error of the ladder that it chose, and adds that of its product. A sum passes on those of all
// its parts. So the error is a sum over the *paths* that the inputs open, and a product that w of them pass counts w
// times. Each product has digits of its own, and so an error that is uncorrelated with the others', so the variance is
// the sum of w^2 v over the products. That is the sum over the paths of w v for each product on them, which one walk
// bounds once each w has a bound.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numbers>

#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/lower/ladders/ladders.hpp"

namespace tfhepp2::detail {

/// How a rung is read: the variance that this adds, and how far its phase may stray.
struct Tolerance {
  double variance;
  double margin;
};

/// The error of a rung.
struct RungNoise {
  double variance = 0;
  double bias = 0;      ///< a bound on the part that is not random
  double heaviest = 0;  ///< a bound on the variance that comes from any one selector

  /// log2 of a bound on the probability that it is misread.
  [[nodiscard]] double log2_failure(const SelectorNoise& selectors, const Tolerance& tolerance) const {
    if (bias >= tolerance.margin) return 0;
    const double heavy = variance * selectors.heavy / selectors.of_bit();
    const double terms = selectors.terms * (variance > heaviest ? variance / heaviest : 1);
    return noise_model::log2_failure(variance - heavy + tolerance.variance, heavy, terms, tolerance.margin - bias);
  }

  /// A variance that it can still take in a reply, which may be negative. For a sum of k products of variance 1 / k
  /// each, Chernoff's bound at t = sqrt(3k / 4) is 2^(k + 1) exp(-t z). A Gaussian part only lowers that.
  [[nodiscard]] double room(const LadderModel& model, const SelectorNoise& selectors) const {
    const double z = (selectors.terms + 1 - model.log2_limit) * std::numbers::ln2 / std::sqrt(0.75 * selectors.terms);
    return square(std::max(0.25 - bias, 0.0) / z) - variance - model.reply;
  }
};

/// It is an object only so that it can keep its memory.
class LadderNoise {
 public:
  LadderNoise(const Ladders& ladders, const LadderModel& model, const SelectorNoise& selectors)
      : ladders_(&ladders), model_(&model), selectors_(&selectors) {}

  [[nodiscard]] bool is_quiet(const RungNoise& noise, const Tolerance& tolerance) const {
    return noise.log2_failure(*selectors_, tolerance) <= model_->log2_limit;
  }

  /// Ladders that share much may take long to bound. After too many steps, it gives up with an error of a whole turn.
  TFHEPP2_RARE RungNoise operator()(Ladder root) {
    if (is_exhausted()) return {1, 1, 1};
    find_owners();
    LeanVector<Ladder> all;
    walk(root, true, [&](Ladder ladder) { all.push_back(ladder); });
    sort_distinct(all);
    for (const Ladder ladder : all) states_[ladder].paths = states_[states_[ladder].owner].weight = 0;
    open_paths(root, 1);
    for (std::size_t i = all.size(); i-- > 0;) {
      if (is_exhausted()) return {1, 1, 1};
      if (branches(all[i]))
        for_each_input(all[i], [&](Ladder in, double factor) { open_paths(in, factor * states_[all[i]].paths); });
    }

    std::map<std::uint32_t, double> by_selector;
    double heaviest = 0;
    for (const Ladder ladder : all) {
      const Ladders::Entry& entry = (*ladders_)[ladder];
      State& state = states_[ladder];
      state.variance = 0;
      state.bias = entry.page == none ? 0 : model_->fresh_bias;
      for_each_input(ladder, [&](Ladder in, double factor) {
        const State& own = states_[in];
        const bool is_choice = entry.selector != none;
        state.variance = std::max(state.variance, (is_choice ? 0 : state.variance) + factor * own.variance);
        state.bias = std::max(state.bias, (is_choice ? 0 : state.bias) + factor * own.bias);
      });
      if (entry.selector == none) continue;
      const Ladders::Selector& selector = ladders_->selectors()[entry.selector];
      const bool is_clear = ladders_->multiplies_clear(entry);
      const double own = is_clear              ? selectors_->clear
                         : selector.width == 0 ? selectors_->of_bit()
                                               : selectors_->of_word(selector.bits);
      const double weight = states_[state.owner].weight;
      state.variance += weight * own;
      state.bias += is_clear ? selector.bits * selectors_->bias : 0;
      heaviest = std::max(heaviest, by_selector[entry.selector] += weight * weight * own);
    }
    return {states_[root].variance, states_[root].bias, heaviest};
  }

 private:
  struct State {
    Ladder owner = 0;   ///< the first choice with the same error, which keeps its `weight`
    double weight = 0;  ///< w
    double paths = 0;   ///< the same for the ladder itself
    double variance = 0;
    double bias = 0;
    std::uint64_t seen = 0;  ///< the last walk that came by
    std::uint64_t counted = 0;
  };

  [[nodiscard]] bool is_exhausted() const { return steps_ > 128 * ladders_->size() + (1U << 16U); }

  /// For the ladders that are new. The digits of clear factors are not independent, so all their errors under one
  /// selector count as one.
  void find_owners() {
    first_clear_.resize(ladders_->selectors().size());
    for (auto i = static_cast<Ladder>(states_.size()); i < ladders_->size(); ++i) {
      const Ladders::Entry& entry = (*ladders_)[i];
      states_.push_back({entry.selector == none || entry.parts.empty() ? i : entry.parts.back().ladder});
      if (entry.selector == none || !ladders_->multiplies_clear(entry)) continue;
      if (first_clear_[entry.selector] == 0) first_clear_[entry.selector] = i;
      states_[i].owner = first_clear_[entry.selector];
    }
  }

  /// A word's polynomial opens a path for each of its bits.
  void for_each_input(Ladder ladder, FunctionRef<void(Ladder, double)> visit) const {
    const Ladders::Entry& entry = (*ladders_)[ladder];
    if (entry.selector == none) {
      for (const Ladders::Part& part : entry.parts) visit(part.ladder, std::abs(part.factor));
      return;
    }
    visit(entry.one, ladders_->selectors()[entry.selector].bits);
    visit(entry.zero, 1);
  }

  /// Whether more than one path may go on from a ladder.
  [[nodiscard]] bool branches(Ladder ladder) const {
    const Ladders::Entry& entry = (*ladders_)[ladder];
    if (entry.selector != none) return ladders_->selectors()[entry.selector].bits > 1;
    return entry.parts.size() > 1 || (entry.parts.size() == 1 && std::abs(entry.parts[0].factor) > 1);
  }

  /// Visits each ladder that leads to one, once. It stops at those that branch, unless it `goes_on`.
  void walk(Ladder root, bool goes_on, FunctionRef<void(Ladder)> visit) {
    ++walks_;
    for (waiting_ = {root}; !waiting_.empty();) {
      const Ladder ladder = waiting_.back();
      waiting_.pop_back();
      if (std::exchange(states_[ladder].seen, walks_) == walks_) continue;
      ++steps_;
      visit(ladder);
      if (goes_on || !branches(ladder)) for_each_input(ladder, [&](Ladder in, double) { waiting_.push_back(in); });
    }
  }

  /// So many paths start at a ladder. Each takes one way, and may pass all that lies before the next branch.
  void open_paths(Ladder root, double count) {
    walk(root, false, [&](Ladder ladder) {
      states_[ladder].paths += count;
      State& owner = states_[states_[ladder].owner];
      if (std::exchange(owner.counted, walks_) != walks_) owner.weight += count;
    });
  }

  const Ladders* ladders_;
  const LadderModel* model_;
  const SelectorNoise* selectors_;
  std::size_t steps_ = 0;
  LeanVector<State> states_;
  LeanVector<Ladder> first_clear_;  ///< by selector
  LeanVector<Ladder> waiting_;
  std::uint64_t walks_ = 0;
};

}  // namespace tfhepp2::detail
