#pragma once

// The pass that cleans a block as late as it can. An operation may leave its results with the noise of several
// bootstraps. The next one takes them as they are if that costs it nothing, and so a result that only feeds others is
// often never cleaned.

#include <cstddef>
#include <memory>
#include <span>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/graph/recipe.hpp"

namespace tfhepp2::detail {

/// Writes an operation into a graph, and returns its results. `cleaned` is `operands` with those cleaned that may be;
/// the nodes that do so are dropped if nothing reads them.
///
/// Cleaning serves all users of a value, so one user may spend only a quarter of it to avoid it. A long sum may spend
/// half, since most of its terms have no other user. What one user has had cleaned, all later ones take clean.
[[gnu::noinline]] inline LeanVector<Wire> write_operation(
    Graph& graph, std::span<const Wire> operands, std::span<const Wire> cleaned, bool is_long,
    FunctionRef<std::shared_ptr<const Recipe>(const Form&)> recipe_for) {
  const Form form(graph, cleaned);
  const auto recipe = recipe_for(form);
  const auto is_cleaned = [&](std::size_t i) { return !operands[i].is_constant() && operands[i] != cleaned[i]; };
  const auto is_paid_for = [&](std::size_t i) { return graph.sources()[cleaned[i].terms[0].source].is_paid_for; };
  std::size_t saved = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) saved += is_cleaned(i) && !is_paid_for(i) ? 1 : 0;
  if (saved == 0) return recipe->copy_into(graph, form);
  try {
    LeanVector<Wire> given;
    for (std::size_t i = 0; i < operands.size(); ++i)
      given.push_back(is_cleaned(i) && is_paid_for(i) ? cleaned[i] : operands[i]);
    const Form noisy_form(graph, given);
    const auto noisy = recipe_for(noisy_form);
    const double allowance = static_cast<double>(saved) / (is_long ? 2 : 4) + 1e-6;
    if (price(noisy->graph, noisy->plan) <= price(recipe->graph, recipe->plan) + allowance)
      return noisy->copy_into(graph, noisy_form);
  } catch (const Unreadable&) {  // NOLINT(*-empty-catch): then they must be cleaned
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (is_cleaned(i)) graph.mark_paid_for(cleaned[i].terms[0].source);
  }
  return recipe->copy_into(graph, form);
}

}  // namespace tfhepp2::detail
