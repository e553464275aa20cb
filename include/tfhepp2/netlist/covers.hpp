#pragma once

// Turns a cover, which is an OR of rows such as "1-0", into gates.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/lower/gates/truth.hpp"
#include "tfhepp2/netlist/draft.hpp"

namespace tfhepp2::detail {

/// A narrow cover is rebuilt from its function, since a tool may have listed that one assignment at a time.
class TruthGates {
 public:
  TruthGates(Draft& draft, std::span<const Literal> inputs) : draft_(&draft), inputs_(inputs) {}

  Literal of(Truth truth) {
    if (truth % 2 == 1) return of(~truth) ^ 1U;
    if (truth == 0) return false_literal;
    for (const auto& [made, literal] : made_) {
      if (made == truth) return literal;
    }
    const Literal literal = split(truth);
    made_.emplace_back(truth, literal);
    return literal;
  }

 private:
  /// By a variable that one gate joins to the rest if there is one, and otherwise by a choice on the last.
  Literal split(Truth truth) {
    std::size_t last = 0;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!depends_on(truth, i)) continue;
      last = i;
      if (truth == variable_truth[i]) return inputs_[i];
      if (is_linear_in(truth, i)) return draft_->add_xor(inputs_[i], of(cofactor(truth, i, false)));
      for (const bool value : {false, true}) {
        const Literal is_value = inputs_[i] ^ (value ? 0U : 1U);
        const Truth other = cofactor(truth, i, !value);
        if (other == 0) return draft_->add_and(is_value, of(cofactor(truth, i, value)));
        if (~other == 0) return draft_->add_or(is_value ^ 1U, of(cofactor(truth, i, value)));
      }
    }
    const Literal if_true = draft_->add_and(inputs_[last], of(cofactor(truth, last, true)));
    return draft_->add_or(if_true, draft_->add_and(inputs_[last] ^ 1U, of(cofactor(truth, last, false))));
  }

  Draft* draft_;
  std::span<const Literal> inputs_;
  std::vector<std::pair<Truth, Literal>> made_;
};

/// As a balanced tree.
inline Literal and_of_all(Draft& draft, std::span<const Literal> literals) {
  if (literals.size() < 2) return literals.empty() ? true_literal : literals[0];
  const Literal first = and_of_all(draft, literals.first(literals.size() / 2));
  return draft.add_and(first, and_of_all(draft, literals.subspan(literals.size() / 2)));
}

/// Each row has a 0, a 1 or a dash for each input.
inline Literal cover_gates(Draft& draft, std::span<const Literal> inputs, std::span<const std::string> rows) {
  if (inputs.size() <= most_variables) {
    Truth truth = 0;
    for (const std::string_view row : rows) {
      Truth product = ~Truth{0};
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i] != '-') product &= row[i] == '1' ? variable_truth[i] : ~variable_truth[i];
      }
      truth |= product;
    }
    return TruthGates(draft, inputs).of(truth);
  }
  std::vector<Literal> misses;
  for (const std::string_view row : rows) {
    std::vector<Literal> factors;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i] != '-') factors.push_back(inputs[i] ^ (row[i] == '1' ? 0U : 1U));
    }
    misses.push_back(and_of_all(draft, factors) ^ 1U);
  }
  return and_of_all(draft, misses) ^ 1U;
}

}  // namespace tfhepp2::detail
