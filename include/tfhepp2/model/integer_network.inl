#pragma once

// The definitions of integer_network.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/model/weighted_sums.inl"

namespace tfhepp2::detail {

class NetworkScorer final : public Scorer {
 public:
  TFHEPP2_RARE explicit NetworkScorer(IntegerNetwork network)
      : network_(std::make_shared<const IntegerNetwork>(std::move(network))), forms_(network_->features) {
    for (const IntegerNetwork::Unit& unit : network_->hidden) {
      for (const IntegerSum& sum : unit.sums) refine_terms(sum);
      forms_.push_back({static_cast<std::uint8_t>(unit.sums[0].bits / 2)});
    }
    for (const IntegerNetwork::Score& score : network_->scores) refine_terms(score.sum);
    for (const std::vector<std::uint64_t>& entries : network_->tables) {
      WordTable table{{}, {entries.data(), entries.data() + entries.size()}};
      while (entries.size() >> 2 * table.radices.size() > 1) table.radices.push_back(4);
      Measures measures{.bytes = 8 * entries.size(), .nodes = entries.size() / 4};
      for (const std::uint64_t entry : entries) measures.hash = hash_in(measures.hash, entry);
      tables_.push_back(entries.empty() ? nullptr : attach(std::move(table), measures));
    }
  }

  [[nodiscard]] std::vector<std::int64_t> scores(std::span<const std::int64_t> features) const override {
    std::vector<std::int64_t> codes(features.begin(), features.end());
    for (const auto& [sums, channel] : network_->hidden) {
      std::int64_t code = 0;
      for (const IntegerSum& sum : sums) code = std::max(code, sum.of(codes));
      const std::vector<std::uint64_t>& table = network_->tables[channel];
      codes.push_back(table.empty() ? code : static_cast<std::int64_t>(table[static_cast<std::size_t>(code)]));
    }
    return map_list(network_->scores,
                    [&](const IntegerNetwork::Score& score) { return score.base + score.sum.of(codes); });
  }

  [[nodiscard]] TFHEPP2_RARE Handles scores(const BoundInput& input) const override {
    const DefaultFloatingPoint environment;
    const SharedRuntime& runtime = input.words[0].runtime;
    Handles units = input.words;
    const auto read = [&](const IntegerSum& sum) {
      const WordType type = WordType::of({sum.bits, false});
      if (sum.read(sum.range.low) == sum.read(sum.range.high)) {
        const Handle value = clear_operand(WideInteger::of(sum.read(sum.range.low)), type);
        return record(op::slice, {&value, 1}, {&type, 1}, {}, runtime)[0];
      }
      SumReading reading({network_, &sum}, forms_, backend_of(*runtime).model, input.deviation);
      return record(op::read_sum, map_list(sum.terms, [&](const IntegerSum::Term& term) { return units[term.unit]; }),
                    type, std::move(reading).attributes());
    };
    for (const auto& [sums, channel] : network_->hidden) {
      Handle code = largest(map_list(sums, read));
      if (tables_[channel]) code = record(op::digit_table, {&code, 1}, type_of(code), {.data = tables_[channel]});
      const Spreading form = forms_[units.size()];
      units.push_back(record(op::spread, {&code, 1}, WordType::of_samples(form.samples()),
                             {static_cast<int>(units.size()), attach(form, {.nodes = form.samples()})}));
    }
    return map_list(network_->scores, [&](const IntegerNetwork::Score& score) {
      Handles terms{read(score.sum)};
      if (score.base != 0) terms.push_back(clear_operand(WideInteger::of(score.base), word_type<std::int64_t>));
      return score_of(terms);
    });
  }

 private:
  /// With four scales, the terms of 256 digits leave a rung the margin of 1/16 that reads two bits at once. A longer
  /// sum takes eight, whose factors are half as large.
  void refine_terms(const IntegerSum& sum) {
    std::size_t digits = 0;
    for (const IntegerSum::Term& term : sum.terms) digits += forms_[term.unit].digits;
    for (const IntegerSum::Term& term : sum.terms) {
      if (digits > 256) forms_[term.unit].rotations = 2;
    }
  }

  /// By pairs, in few layers.
  static Handle largest(Handles codes) {
    for (std::size_t i = 0; i + 1 < codes.size(); i += 2)
      codes.push_back(record(op::extreme, std::span(codes).subspan(i, 2), type_of(codes[i]), {1}));
    return codes.back();
  }

  std::shared_ptr<const IntegerNetwork> network_;
  std::vector<Spreading> forms_;    ///< by unit
  std::vector<SharedData> tables_;  ///< by channel; null for the identity
};

TFHEPP2_RARE TFHEPP2_COMPILED std::shared_ptr<const Scorer> make_scorer(IntegerNetwork network) {
  return std::make_shared<const NetworkScorer>(std::move(network));
}

}  // namespace tfhepp2::detail
