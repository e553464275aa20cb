#pragma once

// Tables over several digits by the tree method of Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in
// TFHE". The first digit selects from every clear subtable at once, by a multi-value bootstrap. The results are packed
// into test vectors for the next digit to select from, and so on.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/bootstrap/multi_value.hpp"
#include "tfhepp2/bootstrap/trgsw_bootstrap.hpp"
#include "tfhepp2/keyswitch/table_packing.hpp"
#include "tfhepp2/lut/tree_plan.hpp"

namespace tfhepp2 {

struct TreeOptions {
  /// An output of 1 stands at `encode<_, output_bits>(1)`. At most the set's table bits, and by default as many.
  /// Fewer leave more room for noise.
  std::optional<unsigned> output_bits = std::nullopt;
  /// Whether constant, repeated and linear subtables are spared their rotations.
  bool prune = true;
  Scaling scaling = Scaling::multiply;
};

namespace detail {

template <class P>
concept HasTrgswGadget = requires { typename P::TrgswGadget; };

template <class P, class Packing>
class TreeRun;

}  // namespace detail

/// A function of digits, ready for `tree_lookup`. Digit i lies below `radices[i]`, which is any number from 2 to
/// 2^table_bits, and is encoded as any message of the set. The digits of several arguments simply follow each other.
template <class P>
class Tree {
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using Plan = detail::TreePlan;
  static constexpr unsigned bits = table_bits<P>;

 public:
  /// `function(digits, output)` gives each output for a `std::span<const unsigned>` of digits, as a 32-bit integer.
  /// Throws `RangeError`, before it is first called, on a bad radix or option or on more than `max_table_entries`.
  template <class Function>
  Tree(std::vector<unsigned> radices, std::size_t outputs, const Function& function, const TreeOptions& options = {})
      : Tree(std::move(radices), outputs, options) {
    for (std::size_t output = 0; output < outputs; ++output) {
      std::vector<Plan::Value> leaves;
      detail::for_each_input(*radices_, [&](auto digits) { leaves.push_back({0, checked(function(digits, output))}); });
      plan_->add_output(std::move(leaves), *radices_, 0);
    }
    finish(options.scaling);
  }

  /// A table that the server cannot read, from `encrypt_vectors` with the same shape and options. Nothing of it can
  /// be pruned. Throws `SizeError` on another number of vectors.
  static Tree from_vectors(std::vector<unsigned> radices, std::size_t outputs, std::vector<Trlwe<Ring>> vectors,
                           const TreeOptions& options = {}) {
    Tree tree(std::move(radices), outputs, options);
    const std::size_t each = detail::table_size(*tree.radices_, outputs, 1U << bits) / (*tree.radices_)[0];
    detail::require_size("the vectors of an encrypted tree", vectors.size(), outputs * each);
    *tree.vectors_ = std::move(vectors);
    for (std::size_t output = 0; output < outputs; ++output) {
      std::vector<Plan::Value> leaves(each);
      for (std::size_t i = 0; i < each; ++i) leaves[i] = tree.plan_->given(output * each + i);
      tree.plan_->add_output(std::move(leaves), *tree.radices_, 1);
    }
    tree.finish(options.scaling);
    return tree;
  }

  /// The test vectors of the first digit, encrypted. Throws as the constructor does.
  template <class Function>
  static std::vector<Trlwe<Ring>> encrypt_vectors(const std::vector<unsigned>& radices, std::size_t outputs,
                                                  const Function& function, const TrlweKey<Ring>& key, Random& random,
                                                  const TreeOptions& options = {}) {
    const Tree shape(radices, outputs, options);
    std::vector<Trlwe<Ring>> vectors;
    std::array<Torus, 1U << bits> entries{};
    for (std::size_t output = 0; output < outputs; ++output) {
      detail::for_each_input(radices, [&](auto digits) {
        entries[digits[0]] = shape.point(checked(function(digits, output)));
        if (digits[0] + 1 < radices[0]) return;
        vectors.push_back(encrypt(make_test_vector<Ring, bits>([&](unsigned m) { return entries[m]; }), key, random));
      });
    }
    return vectors;
  }

  [[nodiscard]] std::size_t inputs() const { return radices_->size(); }
  [[nodiscard]] std::size_t outputs() const { return plan_->outputs().size(); }

  /// What `from_vectors` was given.
  [[nodiscard]] std::span<const Trlwe<Ring>> vectors() const { return *vectors_; }

  /// The blind rotations of one lookup.
  [[nodiscard]] std::size_t rotations() const {
    std::size_t count = 0;
    for (const Level& level : *levels_)
      count += (level.has_clear ? 1 : 0) + (level.by_trgsw ? trgsw_rows() : level.selects.size());
    return count;
  }

  /// The most variance that an output can have, with a packing key of this type and inputs of this variance.
  template <class Packing>
  [[nodiscard]] double variance(double input_variance = noise::blind_rotation<P>) const {
    // Inputs may be equal, so the deviations of the terms of a sum are added.
    std::vector<double> deviations;
    for (const Plan::Node& node : plan_->nodes()) {
      double deviation = 0;
      if (node.kind == Plan::Kind::linear) {
        deviation = deviations[node.base] + std::abs(static_cast<double>(slope(node))) * std::sqrt(input_variance);
      } else if (node.kind == Plan::Kind::clear) {
        deviation = deviations[node.base] +
                    std::sqrt((*factored_)[(*slots_)[deviations.size()]].variance(noise::accumulator<P>));
      } else if (node.kind != Plan::Kind::zero) {
        for (const Plan::Value& entry : node.entries) deviation = std::max(deviation, deviations[entry.node]);
        const double vector = node.kind == Plan::Kind::given ? noise::fresh<Ring> : noise::table_packing<bits, Packing>;
        deviation = std::sqrt(deviation * deviation + vector +
                              ((*levels_)[node.digit].by_trgsw ? trgsw_variance() : noise::blind_rotation<P>));
      }
      deviations.push_back(deviation);
    }
    double worst = 0;
    for (const Plan::Value& output : plan_->outputs()) worst = std::max(worst, deviations[output.node]);
    return worst * worst;
  }

  /// log2 of the probability that a lookup misreads such an input, or that the set's bootstrap misreads an output.
  template <class Packing>
  [[nodiscard]] double log2_failure(double input_variance = noise::blind_rotation<P>) const {
    double margin = detail::padded_margin(bits);
    for (const auto& table : *factored_) margin = std::min(margin, table.margin());
    const double input = noise_model::log2_failure(input_variance + noise::switches<P>, margin);
    const double output = variance<Packing>(input_variance) + noise::switches<P>;
    if constexpr (detail::HasTrgswGadget<P>) {
      const auto lookups = static_cast<double>(std::ranges::count_if(*levels_, &Level::by_trgsw));
      return std::max(input, detail::log2_lookups_failure<P, typename P::TrgswGadget>(
                                 output, lookups, detail::padded_margin(output_bits_)));
    } else {
      return std::max(input, noise_model::log2_failure(output, detail::padded_margin(output_bits_)));
    }
  }

 private:
  template <class, class>
  friend class detail::TreeRun;

  /// What one digit selects.
  struct Level {
    std::vector<std::size_t> selects;
    bool has_clear = false;
    bool by_trgsw = false;
  };

  Tree(std::vector<unsigned> radices, std::size_t outputs, const TreeOptions& options)
      : radices_(std::move(radices)), output_bits_(options.output_bits.value_or(bits)), plan_(Plan(options.prune)) {
    detail::table_size(*radices_, outputs, 1U << bits);
    if (output_bits_ > bits) throw RangeError("a tree's output_bits are at most the set's table bits");
  }

  static std::int64_t checked(Int128 entry) {
    if (entry != static_cast<std::int32_t>(entry)) throw RangeError("a tree's entries have at most 32 bits");
    return static_cast<std::int64_t>(entry);
  }

  static constexpr std::size_t trgsw_rows() {
    if constexpr (detail::HasTrgswGadget<P>) return Trgsw<Ring, typename P::TrgswGadget>::row_count;
    return 0;
  }

  static constexpr double trgsw_variance() {
    if constexpr (detail::HasTrgswGadget<P>) return noise::trgsw_lookup<P, typename P::TrgswGadget>;
    return 0;
  }

  [[nodiscard]] Torus point(std::int64_t value) const {
    return detail::Arithmetic<Torus>::from_fraction(value, output_bits_ + 1);
  }
  [[nodiscard]] std::int64_t slope(const Plan::Node& node) const {
    return node.entries[1].offset * (std::int64_t{1} << (bits - output_bits_));
  }

  void finish(Scaling scaling) {
    levels_->resize(radices_->size());
    for (const Plan::Node& node : plan_->nodes()) {
      if (node.kind == Plan::Kind::clear) {
        (*levels_)[node.digit].has_clear = true;
        slots_->push_back(factored_->size());
        factored_->emplace_back([&](std::size_t m) { return node.centred(m); }, scaling);
      } else if (node.kind == Plan::Kind::select || node.kind == Plan::Kind::given) {
        (*levels_)[node.digit].selects.push_back(slots_->size());
        slots_->push_back(stored_++);
      } else {
        slots_->push_back(0);
      }
    }
    for (Level& level : *levels_) level.by_trgsw = trgsw_rows() > 0 && level.selects.size() > trgsw_rows();
  }

  detail::Owned<std::vector<unsigned>> radices_;
  unsigned output_bits_;
  detail::Owned<Plan> plan_;
  detail::Owned<std::vector<Trlwe<Ring>>> vectors_;
  detail::Owned<std::vector<FactoredTable<Ring, bits>>> factored_;
  detail::Owned<std::vector<Level>> levels_;
  /// Per node: its factored table, or its place among the stored results.
  detail::Owned<std::vector<std::size_t>> slots_;
  std::size_t stored_ = 0;
};

}  // namespace tfhepp2
