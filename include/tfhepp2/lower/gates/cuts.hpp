#pragma once

// A *cut* of a gate is a few nodes, its *leaves*, of which it is a function. Each gate keeps its most promising ones,
// which are unions of its inputs' (Mishchenko, Cho, Chatterjee and Brayton, "Combinational and Sequential Mapping with
// Priority Cuts").

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <numbers>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/lower/gates/logic.hpp"
#include "tfhepp2/lower/gates/weights.hpp"

namespace tfhepp2::detail {

/// They are in rising order.
struct CutLeaves {
  std::array<std::uint32_t, most_variables> nodes = {};
  std::uint32_t size = 0;

  [[nodiscard]] std::span<const std::uint32_t> all() const { return {nodes.data(), size}; }
  friend bool operator==(const CutLeaves&, const CutLeaves&) = default;
};

struct Cut {
  Truth truth = 0;  ///< it depends on every leaf
  CutLeaves leaves = {};
  /// What it shares with the cuts of other gates that have these leaves, if there are any.
  std::uint32_t family = none;
  std::uint8_t linear = 0;  ///< the leaves that are only XORed in
  bool is_parity = false;
  bool is_usable = false;  ///< whether it takes at most one rotation
  bool has_twin = false;   ///< whether it could share that with another of its family

  [[nodiscard]] bool is_linear(std::size_t i) const { return (linear >> i & 1U) != 0; }
  /// A constant or a copy takes none.
  [[nodiscard]] bool rotates() const { return leaves.size > 1; }
};

class Cuts {
 public:
  Cuts(const Logic& logic, const GridLimits& limits)
      : logic_(&logic),
        limits_(limits),
        search_(limits),
        ends_(logic.size()),
        readers_(logic.size()),
        flows_(logic.size()) {
    const std::vector<bool> live = logic.live_nodes();
    for (const Literal output : logic.outputs) ++readers_[node_of(output)];
    for (std::uint32_t node = logic.first_gate(); node < logic.size(); ++node) {
      for (const Literal in : logic.gate(node).in) readers_[node_of(in)] += live[node] ? 1.0F : 0.0F;
    }
    for (std::uint32_t node = logic.first_gate(); node < logic.size(); ++node) {
      if (live[node]) enumerate(node);
      ends_[node] = static_cast<std::uint32_t>(cuts_.size());
    }
    find_families();
  }

  /// The cuts of a node are those from `first(node)` to before `end(node)`. A gate that nothing needs has none.
  [[nodiscard]] std::uint32_t first(std::uint32_t node) const { return node == 0 ? 0 : ends_[node - 1]; }
  [[nodiscard]] std::uint32_t end(std::uint32_t node) const { return ends_[node]; }
  [[nodiscard]] const Cut& operator[](std::uint32_t number) const { return cuts_[number]; }
  [[nodiscard]] std::size_t families() const { return families_; }
  /// By node, how many gates and outputs read it.
  [[nodiscard]] const std::vector<float>& readers() const { return readers_; }

  Weights weights(const Cut& cut) { return search_.single(cut.truth, cut.leaves.size); }

  /// The weights of one rotation for two cuts of a family, if that is not too noisy.
  std::optional<Weights> joint_weights(const Cut& a, const Cut& b) {
    const Weights joint = search_.pair(a.truth, b.truth, a.leaves.size);
    return is_quiet(joint, a.leaves) ? std::optional(joint) : std::nullopt;
  }

 private:
  // These are heuristics. They decide how long mapping takes and how few rotations it finds, and not what is computed.
  static constexpr std::size_t kept = 10;  ///< cuts for each gate
  static constexpr int kept_of_each_size = 2;
  static constexpr std::size_t most_shared_leaves = 4;  ///< of a cut that looks for a twin; at most 5
  /// In rotations, what is added to the flow of a cut to rank it.
  static constexpr float unusable_penalty = 1.5F;
  static constexpr float leaf_penalty = 0.1F;

  /// The rotations that a node takes with all that it needs.
  struct Flow {
    float as_bit = 0;
    float as_parity = 0;  ///< if it is only XORed
  };

  struct Ranked {
    float rank;
    std::size_t order;  ///< decides ties, so that every machine maps alike
    Cut cut;
  };

  /// As `Graph::noise` will find, if every leaf comes from a rotation of its own or is an input. One that is only XORed
  /// in can always be made so, at half a turn.
  [[nodiscard]] bool is_quiet(const Weights& weights, const CutLeaves& leaves) const {
    if (weights.grid == 0) return false;
    double inputs = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < leaves.size; ++i) {
      const double factor = limits_.factor(std::abs(weights.of[i]), weights.grid);
      if (leaves.nodes[i] < logic_->first_gate()) {
        inputs += factor * std::numbers::sqrt2;  // the norm of the output of a MUX, the noisiest bit there is
      } else {
        sum += weights.is_linear(i) ? 1 : factor;
        squares += weights.is_linear(i) ? 1 : square(factor);
      }
    }
    return combined_noise(inputs, sum, squares, limits_.shared) <= limits_.most_noise(weights.grid);
  }

  /// A cut's function on a superset of its leaves.
  static Truth widened(const Cut& cut, const CutLeaves& leaves) {
    Truth truth = cut.truth;
    // The last variable moves first, so that each finds its new place free.
    for (std::size_t from = cut.leaves.size; from-- > 0;) {
      std::size_t to = from;
      while (leaves.nodes[to] != cut.leaves.nodes[from]) ++to;
      if (from != to) truth = renamed(truth, from, to);
    }
    return truth;
  }

  /// The cut of a gate from one of each input, without the leaves that cancel. Nothing if they are too many.
  static std::optional<Cut> merged(const LogicGate& gate, const Cut& a, const Cut& b) {
    std::array<std::uint32_t, 2 * most_variables> both{};
    const auto count = std::ranges::set_union(a.leaves.all(), b.leaves.all(), both.begin()).out - both.begin();
    if (std::cmp_greater(count, most_variables)) return std::nullopt;
    CutLeaves all{.size = static_cast<std::uint32_t>(count)};
    std::copy_n(both.begin(), most_variables, all.nodes.begin());
    const Truth x = widened(a, all) ^ (is_negated(gate.in[0]) ? ~Truth{0} : 0);
    const Truth y = widened(b, all) ^ (is_negated(gate.in[1]) ? ~Truth{0} : 0);

    Cut cut{gate.is_xor ? x ^ y : x & y};
    for (std::size_t i = 0; i < all.size; ++i) {
      if (!depends_on(cut.truth, i)) continue;
      if (cut.leaves.size != i) cut.truth = renamed(cut.truth, i, cut.leaves.size);
      cut.leaves.nodes[cut.leaves.size++] = all.nodes[i];
    }
    return cut;
  }

  /// Completes a cut, and returns its *flow*: its own rotation, and each reader's share of those of its leaves.
  float rate(Cut& cut) {
    float flow = cut.rotates() ? 1 : 0;
    cut.is_parity = true;
    for (std::size_t i = 0; i < cut.leaves.size; ++i) {
      const bool is_linear = is_linear_in(cut.truth, i);
      cut.is_parity = cut.is_parity && is_linear;
      if (is_linear && cut.rotates()) cut.linear |= static_cast<std::uint8_t>(1U << i);
      const Flow& leaf = flows_[cut.leaves.nodes[i]];
      flow += cut.is_linear(i) ? leaf.as_parity : leaf.as_bit;
    }
    // Every set has gates.
    cut.is_usable = cut.leaves.size <= 2 || is_quiet(weights(cut), cut.leaves);
    return flow;
  }

  /// The cuts of a node, and the one that is the node itself.
  void gather(std::vector<Cut>& all, std::uint32_t node) const {
    all.assign(1, {variable_truth[0], {{node}, 1}});
    for (std::uint32_t number = first(node); number < end(node); ++number) all.push_back(cuts_[number]);
  }

  void enumerate(std::uint32_t node) {
    const LogicGate& gate = logic_->gate(node);
    gather(lefts_, node_of(gate.in[0]));
    gather(rights_, node_of(gate.in[1]));
    ranked_.clear();
    Flow least{INFINITY, INFINITY};
    for (const Cut& left : lefts_) {
      for (const Cut& right : rights_) {
        std::optional<Cut> cut = merged(gate, left, right);
        if (!cut || std::ranges::any_of(ranked_, [&](const Ranked& old) { return old.cut.leaves == cut->leaves; }))
          continue;
        const float flow = rate(*cut);
        if (cut->is_usable) {
          least.as_bit = std::min(least.as_bit, flow);
          least.as_parity = std::min(least.as_parity, cut->is_parity && cut->rotates() ? flow - 1 : flow);
        }
        // A small cut may be part of a good one further on, even if it is of no use here.
        const float rank =
            flow + (cut->is_usable ? 0.0F : unusable_penalty) + leaf_penalty * static_cast<float>(cut->leaves.size);
        ranked_.push_back({rank, ranked_.size(), *cut});
      }
    }
    flows_[node] = {least.as_bit / readers_[node], least.as_parity / readers_[node]};
    keep_best();
  }

  /// The first of `ranked_` is the gate's own inputs, which always stays. So do the best of each size, since the flows
  /// know nothing yet of shared rotations.
  void keep_best() {
    const auto sort = [&] {
      std::ranges::sort(ranked_.begin() + 1, ranked_.end(), {},
                        [](const Ranked& one) { return std::pair{one.rank, one.order}; });
    };
    sort();
    std::array<int, most_variables + 1> of_size{};
    for (Ranked& one : ranked_) {
      if (++of_size[one.cut.leaves.size] <= kept_of_each_size) one.rank = -1;
    }
    sort();
    for (std::size_t i = 0; i < std::min(kept, ranked_.size()); ++i) cuts_.push_back(ranked_[i].cut);
  }

  [[nodiscard]] std::uint32_t node_with(std::uint32_t cut) const {
    return static_cast<std::uint32_t>(std::ranges::upper_bound(ends_, cut) - ends_.begin());
  }

  /// A gate that only the other reads is no twin, since the other's cut makes it needless.
  bool are_twins(std::uint32_t earlier, std::uint32_t later) {
    const std::uint32_t inner = node_with(earlier);
    const auto [a, b] = logic_->gate(node_with(later)).in;
    if (readers_[inner] == 1 && (node_of(a) == inner || node_of(b) == inner)) return false;
    return joint_weights(cuts_[earlier], cuts_[later]).has_value();
  }

  /// Each cut looks for a twin in the first and in the latest of its family.
  void find_families() {
    HashIndex index;
    std::vector<std::uint32_t> latest;  // by family
    for (std::uint32_t number = 0; number < cuts_.size(); ++number) {
      Cut& cut = cuts_[number];
      if (!cut.is_usable || !cut.rotates() || cut.leaves.size > most_shared_leaves) continue;
      std::uint64_t hash = 0;
      for (const std::uint32_t leaf : cut.leaves.all()) hash = hash_in(hash, leaf);
      const std::uint32_t founder =
          index.find_or_add(hash, number, [&](std::uint32_t old) { return cuts_[old].leaves == cut.leaves; });
      if (founder == number) continue;
      if (cuts_[founder].family == none) {
        cuts_[founder].family = static_cast<std::uint32_t>(latest.size());
        latest.push_back(founder);
      }
      cut.family = cuts_[founder].family;
      for (const std::uint32_t other : {founder, std::exchange(latest[cut.family], number)}) {
        if (are_twins(other, number)) cut.has_twin = cuts_[other].has_twin = true;
      }
    }
    families_ = latest.size();
  }

  const Logic* logic_;
  GridLimits limits_;
  WeightSearch search_;
  std::deque<Cut> cuts_;
  std::vector<std::uint32_t> ends_;
  std::vector<float> readers_;
  std::vector<Flow> flows_;  ///< by node, each reader's share
  std::size_t families_ = 0;
  std::vector<Cut> lefts_;
  std::vector<Cut> rights_;
  std::vector<Ranked> ranked_;
};

}  // namespace tfhepp2::detail
