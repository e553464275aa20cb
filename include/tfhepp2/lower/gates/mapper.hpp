#pragma once

// Covers a circuit with the cuts that take the fewest rotations.
//
// A node has two *forms*. As a bit, it takes a rotation, and any cell can read it. As a parity, it can only be XORed,
// and is either that bit or, for nothing, the XOR of other parities. A first cover follows each form's flow. Then each
// form in turn takes the cut that adds the fewest rotations to those of all the others.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tfhepp2/lower/gates/cell.hpp"

namespace tfhepp2::detail {

class Mapper {
 public:
  Mapper(const Logic& logic, const GridLimits& limits)
      : logic_(&logic), cuts_(logic, limits), forms_(2 * std::size_t{logic.size()}) {}

  /// Two gates that could share a rotation only do so if both choose it, which no single improvement finds. So one
  /// start counts on no sharing, and another takes all of it to be free.
  Cells map() {
    Cells best;
    int fewest = INT32_MAX;
    for (const float price_with_twin : {1.0F, 0.0F}) {
      std::vector<float> readers = cuts_.readers();
      for (int pass = 0; pass < 2; ++pass) follow_flow(readers, price_with_twin);
      int rotations = 0;
      for (int pass = 0; pass < 2; ++pass) rotations = improve();
      if (rotations < fewest) best = cells();
      fewest = std::min(fewest, rotations);
    }
    return best;
  }

 private:
  /// How far an improvement looks, which keeps its time bounded on a long chain.
  static constexpr int horizon = 8;

  struct Form {
    std::uint32_t cut = none;      ///< a parity that is its node's bit has none
    std::uint32_t partner = none;  ///< the form that it shares its rotation with
    std::uint32_t readers = 0;
    bool is_held = false;  ///< whether it counts among the readers of what it needs
  };

  // The forms of a node are neighbours, so `form / 2` is the node, and `form - 1` the bit of a parity.
  static constexpr std::uint32_t bit_of(std::uint32_t node) { return 2 * node; }
  static constexpr std::uint32_t parity_of(std::uint32_t node) { return 2 * node + 1; }
  static constexpr bool is_parity(std::uint32_t form) { return form % 2 == 1; }

  /// It has none if nothing needs its gate.
  [[nodiscard]] bool has_cuts(std::uint32_t form) const { return cuts_.first(form / 2) != cuts_.end(form / 2); }

  /// Calls `visit` on each form that a form needs with this cut.
  template <class Visit>
  void for_each_need(std::uint32_t form, std::uint32_t number, const Visit& visit) const {
    if (number == none) {
      if (is_parity(form)) visit(form - 1);
      return;
    }
    const Cut& cut = cuts_[number];
    for (std::size_t i = 0; i < cut.leaves.size; ++i)
      visit(is_parity(form) || cut.is_linear(i) ? parity_of(cut.leaves.nodes[i]) : bit_of(cut.leaves.nodes[i]));
  }

  /// Gives a gate's form the cut of least price, or the first of several, and returns that price.
  template <class Price>
  float choose(std::uint32_t form, const Price& price_of) {
    std::uint32_t best = none;
    float least = is_parity(form) ? price_of(none) : INFINITY;
    for (std::uint32_t number = cuts_.first(form / 2); number < cuts_.end(form / 2); ++number) {
      if (!cuts_[number].is_usable || (is_parity(form) && !cuts_[number].is_parity)) continue;
      if (const float price = price_of(number); price < least) {
        least = price;
        best = number;
      }
    }
    forms_[form].cut = best;
    return least;
  }

  [[nodiscard]] bool rotates(std::uint32_t form, std::uint32_t cut) const {
    return !is_parity(form) && cut != none && cuts_[cut].rotates();
  }

  /// `readers` is the guess, for each node, of how many share its price. It then moves towards what the cover has.
  void follow_flow(std::vector<float>& readers, float price_with_twin) {
    std::vector<float> flows(forms_.size());
    for (std::uint32_t form = bit_of(logic_->first_gate()); form < forms_.size(); ++form) {
      if (!has_cuts(form)) continue;
      flows[form] = choose(form, [&](std::uint32_t cut) {
        if (cut == none) return flows[form - 1];
        float flow = 0;
        if (rotates(form, cut)) flow = cuts_[cut].has_twin ? price_with_twin : 1;
        for_each_need(form, cut, [&](std::uint32_t need) { flow += flows[need]; });
        return flow / readers[form / 2];
      });
    }
    count();
    for (std::uint32_t node = 0; node < logic_->size(); ++node) {
      const auto actual = static_cast<float>(bit_readers(node) + forms_[parity_of(node)].readers);
      readers[node] = std::max((readers[node] + 2 * actual) / 3, 1.0F);
    }
  }

  /// Returns the rotations of the new cover.
  int improve() {
    for (std::uint32_t form = bit_of(logic_->first_gate()); form < forms_.size(); ++form) {
      if (!has_cuts(form)) continue;
      const bool was_held = forms_[form].is_held;
      if (was_held) release(form, horizon);
      choose(form, [&](std::uint32_t cut) {
        forms_[form].cut = cut;
        const int added = hold(form, horizon);
        release(form, horizon);
        return static_cast<float>(added);
      });
      if (was_held) hold(form, horizon);
    }
    return count();
  }

  /// Holds exactly what the outputs need, and returns its rotations.
  int count() {
    for (Form& form : forms_) form = {form.cut};
    unpaired_.assign(cuts_.families(), none);
    for (const Literal output : logic_->outputs) ++forms_[bit_of(node_of(output))].readers;
    int rotations = 0;
    for (auto form = static_cast<std::uint32_t>(forms_.size()); form-- > 0;) {
      if (forms_[form].readers > 0) rotations += hold(form, 0);
    }
    return rotations;
  }

  /// Adds a form to the cover, with what it needs down to this depth. Returns the rotations that this adds.
  int hold(std::uint32_t form, int depth) {
    forms_[form].is_held = true;
    int added = rotates(form, forms_[form].cut) && !find_partner(form) ? 1 : 0;
    for_each_need(form, forms_[form].cut, [&](std::uint32_t need) {
      ++forms_[need].readers;
      if (depth > 0 && !forms_[need].is_held) added += hold(need, depth - 1);
    });
    return added;
  }

  void release(std::uint32_t form, int depth) {
    forms_[form].is_held = false;
    if (rotates(form, forms_[form].cut)) leave_partner(form);
    for_each_need(form, forms_[form].cut, [&](std::uint32_t need) {
      if (--forms_[need].readers == 0 && depth > 0 && forms_[need].is_held) release(need, depth - 1);
    });
  }

  /// Joins the one of its family that waits for a partner, or else waits itself.
  bool find_partner(std::uint32_t form) {
    const Cut& cut = cuts_[forms_[form].cut];
    if (cut.family == none) return false;
    std::uint32_t& other = unpaired_[cut.family];
    if (other == none) other = form;
    if (other == form || !joint_weights(form, other)) return false;
    forms_[other].partner = form;
    forms_[form].partner = std::exchange(other, none);
    return true;
  }

  void leave_partner(std::uint32_t form) {
    const std::uint32_t family = cuts_[forms_[form].cut].family;
    const std::uint32_t partner = std::exchange(forms_[form].partner, none);
    if (partner != none) forms_[partner].partner = none;
    if (family != none && (partner != none || unpaired_[family] == form)) unpaired_[family] = partner;
  }

  /// The earlier form is the first output.
  std::optional<Weights> joint_weights(std::uint32_t a, std::uint32_t b) {
    return cuts_.joint_weights(cuts_[forms_[std::min(a, b)].cut], cuts_[forms_[std::max(a, b)].cut]);
  }

  /// The readers of a node that need more than its parity.
  [[nodiscard]] std::uint32_t bit_readers(std::uint32_t node) const {
    const Form& parity = forms_[parity_of(node)];
    return forms_[bit_of(node)].readers - (parity.is_held && parity.cut == none ? 1 : 0);
  }

  Cell::Result result_of(std::uint32_t form) {
    const Cut& cut = cuts_[forms_[form].cut];
    return {form / 2, cut.truth, cuts_.weights(cut), bit_readers(form / 2) > 0};
  }

  Cells cells() {
    Cells all;
    for (std::uint32_t form = 0; form < forms_.size(); ++form) {
      const Form& own = forms_[form];
      // Of two partners, the earlier makes the cell. `none` is above every form.
      if (!own.is_held || own.cut == none || own.partner < form) continue;
      Cell& cell = all.emplace_back(Cell{cuts_[own.cut].leaves, is_parity(form), result_of(form)});
      if (own.partner == none) continue;
      cell.second = result_of(own.partner);
      cell.joint = joint_weights(form, own.partner).value_or(Weights{});
    }
    return all;
  }

  const Logic* logic_;
  Cuts cuts_;
  std::vector<Form> forms_;
  std::vector<std::uint32_t> unpaired_;  ///< by family
};

}  // namespace tfhepp2::detail
