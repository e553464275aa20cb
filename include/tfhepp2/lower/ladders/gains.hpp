#pragma once

// What each word of a program gains by being written as a ladder, and which words are better converted from their
// digits. It goes forwards, and each reader of a word takes its share of what that word gained, as the area flow of a
// mapper does.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/ir/interpreter.hpp"
#include "tfhepp2/lower/ladders/rules.hpp"

namespace tfhepp2::detail {

struct Gains {
  /// By word: the rotations on digits that its maker and all before it spare, less those of conversions.
  LeanVector<double> worths;
  LeanVector<Origin> origins;
  bool any = false;       ///< whether a word may be worth more than reading it takes
  bool converts = false;  ///< whether such a word needs a conversion
};

/// How the readers of a word would take it.
struct Need {
  bool bits = false;
  bool factor = false;  ///< as a factor of a product of two secrets
};

TFHEPP2_RARE inline LeanVector<Need> find_needs(const Program& program, std::span<const std::uint32_t> uses) {
  LeanVector<Need> needs(program.words());
  for (std::size_t i = program.size(); i-- > 0;) {
    const Op op = program[i];
    const LadderRules* rules = rules_of(program, op);
    if (!is_used(op, uses)) continue;
    const auto own = std::span(needs).subspan(op.first_result, op.results.size());
    const bool passes_bits = rules == nullptr || (!rules->adds && std::ranges::any_of(own, &Need::bits));
    for (std::size_t j = 0; j < op.operands.size(); ++j) {
      if (passes_bits || rules->carries == nullptr || !rules->carries(op, j)) needs[op.operands[j]].bits = true;
    }
    // The factor of a product is the word before it was widened.
    if (own[0].factor && op.is(op::slice) && op.number == 0 && holds(op.shape(), op.operand_type(0).shape()))
      needs[op.operands[0]].factor = std::exchange(own[0].factor, false);
    if (!op.is(op::sum)) continue;
    for (const Summand& summand : op.get<Summands>()) {
      if (summand.is_product()) needs[op.operands[summand.x]].factor = needs[op.operands[summand.y]].factor = true;
    }
  }
  return needs;
}

class GainFinder {
 public:
  GainFinder(const Program& program, const Model& model)
      : program_(&program),
        model_(&model.ladders),
        quiet_price_(model.offload.host_price * model.ladders.quiet_price),
        bounds_(find_bounds(program)),
        words_(program.words()) {
    count_uses(uses_, program);
    needs_ = find_needs(program, uses_);
    gains_.worths.resize(program.words());
    gains_.origins.resize(program.words());
  }

  /// `is_computed(number)` says whether an input is digits alone, and `work(i)` what operation i takes on digits.
  TFHEPP2_RARE Gains find(FunctionRef<bool(int)> is_computed, FunctionRef<double(std::size_t)> work) && {
    for (std::size_t i = 0; i < program_->size(); ++i) {
      const Op op = (*program_)[i];
      if (!is_used(op, uses_)) continue;
      Word before{.gain = work(i)};
      for (const WordId word : op.operands) {
        before.gain += words_[word].gain / uses_[word];
        before.is_computed = before.is_computed || words_[word].is_computed;
        before.has_sum = before.has_sum || words_[word].has_sum;
      }
      const auto own = std::span(uses_).subspan(op.first_result, op.results.size());
      before.gain /= static_cast<double>(std::ssize(own) - std::ranges::count(own, 0U));
      const bool is_writable = op.is(op::input) ? !is_computed(op.number) : can_write(op);
      for (WordId word = op.first_result; word < op.first_result + op.results.size(); ++word)
        decide(word, rules_of(*program_, op), before, is_writable);
    }
    return std::move(gains_);
  }

 private:
  struct Word {
    double gain = 0;           ///< for its readers
    bool is_computed = false;  ///< whether it takes a conversion, of itself or of an earlier word
    bool has_sum = false;      ///< whether it takes the bits of a sum
  };

  [[nodiscard]] std::size_t used_bits(WordId word) const { return bits_within(program_->type(word), bounds_[word]); }

  /// False if it surely fails.
  [[nodiscard]] bool can_write(const Op& op) const {
    const LadderRules* rules = rules_of(*program_, op);
    const auto lacks_bits = [&](std::size_t j) { return words_[op.operands[j]].is_computed && !model_->has_quiet; };
    std::size_t bits = 0;
    for (std::size_t j = 0; j < op.operands.size(); ++j) {
      if (lacks_bits(j) && (rules == nullptr || rules->carries == nullptr || !rules->carries(op, j))) return false;
      if (rules == nullptr && program_->constant(op.operands[j]) == nullptr) bits += used_bits(op.operands[j]);
    }
    if (rules == nullptr) return op.definition->meaning != nullptr && bits <= most_tabulated_bits;
    const auto lacks_factor = [&](const Summand& s) { return s.is_product() && lacks_bits(s.x) && lacks_bits(s.y); };
    return !op.is(op::sum) || std::ranges::none_of(op.get<Summands>(), lacks_factor);
  }

  [[nodiscard]] bool is_wide_product(WordId word) const {
    const Op op = program_->maker(word);
    const auto is_wide = [&](const Summand& s) {
      return s.is_product() && std::min(used_bits(op.operands[s.x]), used_bits(op.operands[s.y])) > 8 &&
             program_->constant(op.operands[s.x]) == nullptr && program_->constant(op.operands[s.y]) == nullptr;
    };
    return op.is(op::sum) && used_bits(word) > 8 && std::ranges::any_of(op.get<Summands>(), is_wide);
  }

  void decide(WordId word, const LadderRules* rules, const Word& before, bool is_writable) {
    const Need need = needs_[word];
    const auto bits = static_cast<double>(used_bits(word));
    const bool by_waves = model_->has_quiet && (need.bits || need.factor);
    const double conversion = by_waves ? std::ceil(bits / wave_bits) * quiet_price_ : std::ceil(bits / 2);
    if (is_writable) gains_.worths[word] = before.gain;
    if (is_writable && before.gain > bits) {
      gains_.any = true;
      gains_.converts = gains_.converts || before.is_computed;
    }
    // The bits of one sum of fresh values may be worth their steps. Those of a sum of such bits never are, nor those of
    // a wide product. Only the ladder from digits is quiet enough for a computed factor.
    const bool is_costly = rules != nullptr && rules->adds && (need.bits || need.factor);
    const bool is_cut = before.is_computed ? is_costly || need.factor || before.gain < -conversion
                                           : is_costly && ((before.has_sum && (model_->has_quiet || need.bits)) ||
                                                           (need.bits && is_wide_product(word)));
    if (is_writable && !is_cut) {
      words_[word] = {before.gain, before.is_computed, before.has_sum || is_costly};
      return;
    }
    words_[word] = {-conversion, true};
    gains_.origins[word] = model_->has_quiet && need.bits ? Origin::bits : Origin::digits;
  }

  const Program* program_;
  const LadderModel* model_;
  double quiet_price_;
  // By word.
  LeanVector<std::uint64_t> bounds_;
  LeanVector<Word> words_;
  LeanVector<std::uint32_t> uses_;
  LeanVector<Need> needs_;
  Gains gains_;
};

}  // namespace tfhepp2::detail
