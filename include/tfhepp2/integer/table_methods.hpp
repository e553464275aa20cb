#pragma once

// What tables on integers need of a parameter set.

#include <algorithm>
#include <optional>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/integer/wide_table.hpp"
#include "tfhepp2/lut/tree.hpp"
#include "tfhepp2/runtime/cpu_circuits.hpp"

namespace tfhepp2::detail {

inline constexpr TreeOptions coarse_tree{.output_bits = 2};

template <class P>
struct TableJudgeOf {
  static_assert(HasTrace<P>, "tables on integers need a set with a TraceGadget, such as params::Integers");

  /// The plan of a tree, unless it would fail too often. Its digits are 4 a + b, of two clean blocks whose deviations
  /// may add.
  static std::optional<TreePlan> checked(const Tree<P>& tree) {
    const DefaultFloatingPoint environment;
    const double rate =
        tree.template log2_failure<typename TraceOf<P>::Key>(noise_model::linear(noise::bootstrap<P>, 5));
    return reliable(rate) ? std::optional(Access::plan(tree)) : std::nullopt;
  }

  static std::optional<TreePlan> plan_tree(const TableInputs& inputs, const Planes& planes);

  static bool allows_packing([[maybe_unused]] unsigned bits) {
    if constexpr (HasCircuitSet<P>) {
      const DefaultFloatingPoint environment;
      return reliable(std::max(CircuitKeys<P>::log2_into_failure, CircuitKeys<P>::log2_back_failure(bits)));
    } else {
      return false;
    }
  }

  static constexpr TableJudge judge{plan_tree, allows_packing};

 private:
  /// The set's own rate may be summed in another order.
  static bool reliable(double log2_rate) { return log2_rate <= log2_table_limit(log2_failure<P>) + 1e-6; }
};

/// Pruning saves rotations, and may add noise.
template <class P>
std::optional<TreePlan> TableJudgeOf<P>::plan_tree(const TableInputs& inputs, const Planes& planes) {
  const auto attempt = [&](bool prune) {
    return checked(Tree<P>(inputs.radices(), planes.size(), inputs.tree_function(planes),
                           {.output_bits = coarse_tree.output_bits, .prune = prune}));
  };
  auto pruned = attempt(true);
  return pruned ? pruned : attempt(false);
}

template <class P>
inline constexpr TableMethods table_methods{TableJudgeOf<P>::judge, circuit_kernels<P>()};

/// Null if the set takes no tables on integers.
template <class P>
const TableMethods* table_methods_of() {
  if constexpr (HasTrace<P> && takes_integers<P>) {
    return &table_methods<P>;
  } else {
    return nullptr;
  }
}

}  // namespace tfhepp2::detail
