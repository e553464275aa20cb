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
#include <utility>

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
  double bias = 0;     ///< a bound on the part that is not random
  double heavy = 0;    ///< the part of the variance that is products of two Gaussians
  double largest = 0;  ///< a bound on the variance of any one of those

  /// log2 of a bound on the probability that it is misread.
  [[nodiscard]] double log2_failure(const Tolerance& tolerance) const {
    if (bias >= tolerance.margin) return 0;
    return noise_model::log2_failure(variance - heavy + tolerance.variance, heavy, heavy > 0 ? heavy / largest : 1,
                                     tolerance.margin - bias);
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
  /// The selectors of uploads have this noise.
  LadderNoise(const Ladders& ladders, const Model& model, const SelectorNoise& selectors)
      : ladders_(&ladders), model_(&model), selectors_(&selectors) {}

  [[nodiscard]] bool is_quiet(const RungNoise& noise, const Tolerance& tolerance) const {
    return noise.log2_failure(tolerance) <= model_->ladders.log2_limit;
  }

  /// Ladders that share much may take long to bound. After too many steps, it gives up with an error of a whole turn.
  TFHEPP2_RARE RungNoise operator()(Ladder root) {
    // The values that one ladder holds side by side are turns of it, and have its noise.
    while (is_turn((*ladders_)[root])) root = (*ladders_)[root].parts[0].ladder;
    if (root == last_root_) return last_noise_;
    if (is_exhausted()) return {1, 1};
    find_owners();
    LeanVector<Ladder> all;
    walk(root, true, [&](Ladder ladder) { all.push_back(ladder); });
    sort_distinct(all);
    for (const Ladder ladder : all) states_[ladder].paths = states_[states_[ladder].owner].weight = 0;
    open_paths(root, 1);
    for (std::size_t i = all.size(); i-- > 0;) {
      if (is_exhausted()) return {1, 1};
      if (branches(all[i]))
        for_each_input(all[i], [&](Ladder in, double factor) { open_paths(in, factor * states_[all[i]].paths); });
    }

    heavy_parts_.clear();
    for (const Ladder ladder : all) add_up(ladder);
    RungNoise noise = states_[root].noise;
    for (const auto& [rows, part] : heavy_parts_)
      noise.largest = std::max(noise.largest, std::min(part.variance, noise.heavy) / part.terms);
    last_root_ = root;
    return last_noise_ = noise;
  }

 private:
  static bool is_turn(const Ladders::Entry& entry) {
    return entry.selector == none && entry.parts.size() == 1 && std::abs(entry.parts[0].factor) == 1;
  }

  struct State {
    Ladder owner = 0;   ///< the first choice with the same error, which keeps its `weight`
    double weight = 0;  ///< w
    double paths = 0;   ///< the same for the ladder itself
    RungNoise noise = {};
    std::uint64_t seen = 0;  ///< the last walk that came by
    std::uint64_t counted = 0;
  };

  /// What all products by the same rows add. The selectors of one quiet rotation count as having the same.
  struct HeavyPart {
    double variance = 0;
    double terms = 0;
  };

  void add_up(Ladder ladder) {
    const Ladders::Entry& entry = (*ladders_)[ladder];
    const double weight = states_[states_[ladder].owner].weight;
    RungNoise& noise = states_[ladder].noise = {weight * entry.error.variance, entry.error.bias};
    const bool takes_one = entry.selector != none && entry.beside == none;
    for_each_input(ladder, [&](Ladder in, double factor) {
      for (double RungNoise::* const part : {&RungNoise::variance, &RungNoise::bias, &RungNoise::heavy})
        noise.*part = std::max(noise.*part, (takes_one ? 0 : noise.*part) + factor * states_[in].noise.*part);
    });
    if (entry.selector == none) return;

    const Ladders::Selector& selector = ladders_->selectors()[entry.selector];
    const SelectorNoise& rows =
        selector.is_computed() ? model_->ladders.of_digits[selector.coefficient % wave_bits] : *selectors_;
    const bool is_clear = ladders_->multiplies_clear(entry);
    const double own = is_clear              ? rows.clear
                       : selector.width == 0 ? rows.of_bit()
                                             : rows.of_word(selector.bits, model_->degree / 2 / selector.width);
    const double heavy = own * rows.heavy / rows.of_bit();
    noise.variance += weight * own;
    noise.heavy += weight * heavy;
    noise.bias += is_clear ? selector.bits * rows.bias : 0;
    HeavyPart& part = heavy_parts_[selector.is_computed() ? std::pair{selector.page, selector.coefficient / wave_bits}
                                                          : std::pair{none, entry.selector}];
    part = {part.variance + weight * weight * heavy, rows.terms};
  }

  [[nodiscard]] bool is_exhausted() const { return steps_ > 128 * ladders_->size() + (1U << 16U); }

  /// For the ladders that are new. The digits of clear factors are not independent, so all their errors under one
  /// selector count as one. So do those of all ladders from the digits of one word.
  void find_owners() {
    first_clear_.resize(ladders_->selectors().size());
    for (auto i = static_cast<Ladder>(states_.size()); i < ladders_->size(); ++i) {
      const Ladders::Entry& entry = (*ladders_)[i];
      states_.push_back({entry.selector == none || entry.parts.empty() ? i : entry.parts.back().ladder});
      if (entry.digits != none) states_[i].owner = first_spread_.try_emplace(entry.digits, i).first->second;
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
    visit(entry.beside != none ? entry.beside : entry.one, ladders_->selectors()[entry.selector].bits);
    visit(entry.zero, 1);
  }

  /// Whether more than one path may go on from a ladder. Clear ladders have no error, so none leads to them.
  [[nodiscard]] bool branches(Ladder ladder) const {
    const Ladders::Entry& entry = (*ladders_)[ladder];
    if (entry.selector != none) return entry.beside != none || ladders_->selectors()[entry.selector].bits > 1;
    std::int64_t paths = 0;
    for (const Ladders::Part& part : entry.parts)
      paths += (*ladders_)[part.ladder].is_clear ? 0 : std::abs(part.factor);
    return paths > 1;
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
  const Model* model_;
  const SelectorNoise* selectors_;
  std::size_t steps_ = 0;
  LeanVector<State> states_;
  LeanVector<Ladder> first_clear_;  ///< by selector
  std::map<WordId, Ladder> first_spread_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, HeavyPart> heavy_parts_;
  LeanVector<Ladder> waiting_;
  std::uint64_t walks_ = 0;
  Ladder last_root_ = none;
  RungNoise last_noise_;
};

}  // namespace tfhepp2::detail
