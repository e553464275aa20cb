#pragma once

// From a seed to a program. Faults hide where a few things meet many times, so each program has a few operands, a few
// constants with both signs, and only some of the operations.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "program.hpp"
#include "support/sampling.hpp"

namespace programs {

/// Its draws are the same with every compiler and standard library.
class Dice : public test::Inputs {
 public:
  using Inputs::Inputs;

  double fraction() { return below(1U << 30U) * 0x1p-30; }
  bool chance(double probability) { return fraction() < probability; }

  template <class Range>
  auto among(const Range& range) {
    return range[below(range.size())];
  }

  /// An index, by the running sums of some weights.
  std::size_t weighted(const std::vector<double>& sums) {
    return static_cast<std::size_t>(std::upper_bound(sums.begin(), sums.end() - 1, fraction() * sums.back()) -
                                    sums.begin());
  }
};

enum class Mode : std::uint8_t { simulated, tiny, secure };

/// So many seeds in a row share a setting and its evaluator, whose keys and plans take longer to make than a program.
inline constexpr std::uint64_t seeds_per_setting = 50;

inline Setting setting_for(Mode mode, std::uint64_t seed) {
  Dice dice(~(seed / seeds_per_setting));
  const bool is_real = mode != Mode::simulated;
  const std::size_t set = mode == Mode::tiny ? 0 : is_real ? 1 + dice.below(2) : dice.below(3);
  // The threads bear on the plans, in a deferred program from 32 on. The simulator starts none.
  const std::array<std::size_t, 6> threads{1, 1, 2, 3, is_real ? 2U : 16U, is_real ? 8U : 64U};
  return {.catalogue = &catalogues()[set],
          .key = static_cast<std::uint8_t>(is_real ? 1 + dice.below(255) : 0),
          .large_tables = dice.bit(),
          .threads = dice.among(threads),
          .deferred = dice.chance(0.65),
          .smoothie = dice.chance(0.9),
          .head_start = dice.chance(0.9),
          .is_request = set != 1 && dice.chance(0.25),
          .has_forms = set != 1 && dice.chance(0.4),
          .quiet = set != 1 && dice.bit(),
          .is_public = dice.chance(0.2)};
}

class Generator {
 public:
  /// A `family` that is not empty is the only theme.
  Generator(const Setting& setting, std::uint64_t seed, const std::string& family)
      : catalogue_(setting.catalogue), dice_(seed), program_{setting, {}} {
    for (Number& constant : constants_) constant = draw_constant();
    do {
      choose_families(family);
      choose_operations();
    } while (shares_.back() == 0);
  }

  Program write() && {
    const double drops = dice_.among(std::array{0.0, 0.5, 0.9, 1.0});
    const double checks = program_.setting.deferred ? dice_.among(std::array{0.0, 0.0, 0.2}) : 1;
    // Most are short, and a few are long enough for noise to pile up.
    const std::size_t longest = dice_.chance(0.9) ? 16 : dice_.chance(0.85) ? 60 : 250;
    for (unsigned left = 3 + dice_.below(longest); left > 0; --left) {
      const Step step = call(draw_operation());
      for (Name name = step.name; name < values_.size(); ++name) {
        if (dice_.chance(checks)) program_.steps.push_back({Step::check, name});
      }
      for (const Operand& operand : step.operands) {
        for (const Name name : operand.names) {
          if (std::find(inputs_.begin(), inputs_.end(), name) == inputs_.end() && dice_.chance(drops)) drop(name);
        }
      }
      while (live_.size() > most_live) drop(dice_.among(live_));
    }
    for (const Name name : live_) program_.steps.push_back({Step::check, name});
    return std::move(program_);
  }

 private:
  static constexpr std::size_t most_live = 12;

  struct Offer {
    std::vector<const Operation*> operations;
    std::vector<double> sums;  ///< of their weights
  };

  void choose_families(const std::string& only) {
    std::vector<double> themes;
    shares_.clear();
    for (const Family& family : catalogue_->families) {
      themes.push_back((themes.empty() ? 0 : themes.back()) + (only.empty() ? family.theme : family.name == only));
      shares_.push_back(dice_.bit() ? 2 * family.background : 0);
    }
    for (unsigned left = 1 + dice_.below(3); left > 0; --left) shares_[dice_.weighted(themes)] += 1;
  }

  void choose_operations() {
    std::vector<bool> is_left_out(catalogue_->operations.back().row + 1);
    const double left_out = dice_.among(std::array{0.0, 0.3, 0.6});
    std::generate(is_left_out.begin(), is_left_out.end(), [&] { return dice_.chance(left_out); });
    offers_.assign(shares_.size(), {});
    for (const Operation& operation : catalogue_->operations) {
      const Traits& traits = operation.traits;
      if (shares_[operation.family] == 0 || is_left_out[operation.row] || program_.setting.threads > traits.threads ||
          (traits.needs_keys && !program_.setting.large_tables))
        continue;
      const double bytes = traits.is_steep ? std::max(operation.subject->leaves[0].bits / 8.0, 1.0) : 1;
      Offer& offer = offers_[operation.family];
      offer.operations.push_back(&operation);
      offer.sums.push_back((offer.sums.empty() ? 0 : offer.sums.back()) + traits.weight / (bytes * bytes));
    }
    for (std::size_t i = 0; i < shares_.size(); ++i)
      shares_[i] = (i == 0 ? 0 : shares_[i - 1]) + (offers_[i].sums.empty() ? 0 : shares_[i]);
  }

  /// Nearly always one on a type that the program has.
  const Operation& draw_operation() {
    const Offer& offer = offers_[dice_.weighted(shares_)];
    for (int tries = 0;; ++tries) {
      const Operation& operation = *offer.operations[dice_.weighted(offer.sums)];
      if (tries == 30 || operation.results.empty() || !live_of(operation.subject).empty()) return operation;
    }
  }

  [[nodiscard]] std::vector<Name> live_of(const Type* type) {
    std::vector<Name> names;
    for (const Name name : live_) {
      if (values_[name].type == type) names.push_back(name);
    }
    return names;
  }

  void drop(Name name) {
    if (std::erase(live_, name) > 0) program_.steps.push_back({Step::drop, name});
  }

  Step call(const Operation& operation) {
    Step step{.operation = &operation};
    const std::size_t length = 1 + dice_.below(1 + dice_.below(operation.traits.longest));
    for (const Parameter& parameter : operation.parameters) {
      Operand& operand = step.operands.emplace_back();
      for (std::size_t i = 0; i < (parameter.is_list ? length : 1); ++i) {
        if (parameter.is_secret) {
          operand.names.push_back(draw_secret(parameter.type));
          continue;
        }
        for (const Leaf& leaf : parameter.type->leaves)
          operand.clear.push_back(draw_number(leaf, operation.subject->leaves[0]));
      }
    }
    step.name = values_.size();
    add_results(step);
    program_.steps.push_back(step);
    return step;
  }

  void add_results(const Step& step) {
    std::vector<Argument> arguments;
    values_.gather(arguments, step);
    try {
      std::vector<Value> results = native_results(*step.operation, arguments);
      if (step.operation->traits.is_rounded) results.pop_back();
      for (Value& result : results) {
        live_.push_back(values_.size());
        values_[live_.back()] = std::move(result);
      }
    } catch (const Refusal&) {  // NOLINT(*-empty-catch): the step stays, to see that the library refuses too
    }
    if (step.operation->traits.is_input) inputs_.push_back(step.name);
  }

  /// The newest value comes most often, so that chains form.
  Name draw_secret(const Type* type) {
    const std::vector<Name> names = live_of(type);
    if (names.empty() || (names.size() < 3 && dice_.chance(fresh_))) return call(*catalogue_->input_of(type)).name;
    return dice_.chance(0.35) ? names.back() : dice_.among(names);
  }

  Number draw_constant() {
    const unsigned bits = dice_.among(std::array{1U, 2U, 3U, 4U, 8U, 8U, 16U, 32U, 32U, 44U, 62U});
    if (dice_.chance(0.2)) return (Number{1} << bits) + dice_.below(3) - 1;
    return Leaf{.bits = bits}.pattern(dice_.word<Number>());
  }

  Number draw_text(const Leaf& leaf) {
    const std::string alphabet = dice_.among(std::array{"ab", "ab", "a%_!", "a%%_", "AZaz@[`{\xc3"});
    std::string text(dice_.below(leaf.bits / 8 + 1), ' ');
    for (char& byte : text) byte = dice_.among(alphabet);
    return number_of(text);
  }

  Number draw_number(const Leaf& leaf, const Leaf& subject) {
    if (leaf.kind == Leaf::text) return draw_text(leaf);
    const unsigned way = dice_.below(10);
    auto number = dice_.word<Number>();
    if (way < 2 && !live_.empty()) {  // next to a value of the program, where comparisons turn
      const Value& value = values_[dice_.among(live_)];
      number = value.numbers[0] * (1 << leaf.fraction) / (1 << value.type->leaves[0].fraction);
      number += Number{dice_.below(3)} - 1;
    } else if (way < 4) {
      const bool has_edges = leaf.kind != Leaf::literal;
      number = dice_.among(std::array<Number, 7>{0, 1, 1, -1, -1, has_edges ? leaf.least() : subject.least(),
                                                 has_edges ? leaf.most() : subject.most()});
    } else if (way < 6 || leaf.kind == Leaf::literal) {
      number = dice_.among(constants_);
      if (dice_.bit()) number = -number;
    } else if (leaf.kind == Leaf::fixed) {
      number >>= 127 - dice_.below(leaf.bits);
    }
    return leaf.wrap(leaf.kind == Leaf::literal && dice_.chance(0.4) ? subject.wrap(number) : number);
  }

  const Catalogue* catalogue_;
  Dice dice_;
  Program program_;
  double fresh_ = dice_.among(std::array{0.0, 0.2, 0.6});  ///< the chance of a further input, while there are few
  std::array<Number, 3> constants_{};
  std::vector<double> shares_;  ///< by family, and in the end as running sums
  std::vector<Offer> offers_;   ///< by family
  Values values_;
  std::vector<Name> live_;
  std::vector<Name> inputs_;
};

}  // namespace programs
