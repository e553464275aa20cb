#pragma once

// The pass that collects sums into linear forms. A sum that only another reads becomes part of that one, whose carries
// are then propagated once. Equal terms are joined, so x k - x m is one product, and a flag times a word is a choice.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/ir/passes/patterns.hpp"

namespace tfhepp2::detail {

class SumCollector {
 public:
  explicit SumCollector(Rewriter& rewriter) : rewriter_(&rewriter), old_(&rewriter.old()) {}

  TFHEPP2_RARE void run() {
    // From the last sum back, so that each is visited by the one that takes it in before it is by this loop.
    for (std::size_t i = old_->size(); i-- > 0;) {
      const Op op = (*old_)[i];
      if (!is_root(op) || !is_used(op, rewriter_->uses())) continue;
      places_.resize(old_->words());
      is_taken_.resize(old_->words());
      if (!is_taken_[op.first_result]) collect(op);
    }
    if (forms_.empty()) return;
    rewriter_->rewrite([&](const Op& op) {
      if (forms_.empty() || forms_.back().word != op.first_result) return WordIds{};
      const WordId word = write(forms_.back());
      forms_.pop_back();
      return WordIds{word};
    });
  }

 private:
  /// Its summands name old words.
  struct LinearForm {
    WordId word;
    Summands summands = {};
    WideInteger constant = {};
  };

  /// A word times a factor. It `is_own` if nothing else reads any word on the way to it.
  struct Part {
    WordId word;
    WideInteger factor;
    bool is_own;
  };

  /// A cast of a sum to fewer bits is a narrower sum.
  [[nodiscard]] bool is_root(const Op& op) const {
    if (op.is(op::sum)) return true;
    return is_cast(op) && op.results[0].bits < op.operand_type(0).bits && rewriter_->uses()[op.operands[0]] == 1 &&
           old_->maker(op.operands[0]).is(op::sum);
  }

  static bool is_cast(const Op& op) {
    return op.is(op::slice) && op.number == 0 && op.results[0].kind == WordType::integer;
  }

  /// Steps over the casts that do not change a word modulo 2^bits.
  TFHEPP2_RARE Part uncast(Part part, unsigned bits) {
    for (Op op = old_->maker(part.word); is_cast(op); op = old_->maker(part.word)) {
      if (op.results[0].bits < bits && !holds(op.shape(), op.operand_type(0).shape())) break;
      part.is_own = part.is_own && rewriter_->uses()[part.word] == 1;
      is_taken_[part.word] = is_taken_[part.word] || part.is_own;
      part.word = op.operands[0];
      is_changed_ = true;
    }
    part.is_own = part.is_own && rewriter_->uses()[part.word] == 1;
    return part;
  }

  /// Pushes the terms of a sum, so that the first is on top. A product of two secrets goes to the form at once.
  TFHEPP2_RARE void open(const Op& op, const WideInteger& scale, unsigned bits, LinearForm& form) {
    const auto& summands = op.get<Summands>();
    const std::size_t first = parts_.size();
    for (const Summand& summand : summands) {
      const WideInteger factor = scale * summand.factor;
      const WordId x = op.operands[summand.x];
      if (!summand.is_product()) {
        parts_.push_back({x, factor, true});
      } else if (const WordId y = op.operands[summand.y];
                 old_->constant(x) != nullptr || old_->constant(y) != nullptr) {
        const bool is_second = old_->constant(y) != nullptr;
        parts_.push_back({is_second ? x : y, factor * *old_->constant(is_second ? y : x), true});
        is_changed_ = true;
      } else {
        // In one order, so that x y and y x are merged.
        const auto [a, b] = std::minmax({uncast({x, {}, false}, bits).word, uncast({y, {}, false}, bits).word});
        form.summands.push_back({a, b, factor});
        is_changed_ = is_changed_ || a != x || is_choice(form.summands.back());
      }
    }
    std::reverse(parts_.begin() + first, parts_.end());
  }

  /// A factor is not spread over several terms, since each would become a product.
  [[nodiscard]] bool can_take(const Op& op, const Part& part, unsigned bits) const {
    if (!part.is_own || !op.is(op::sum) || op.results[0].bits < bits) return false;
    const auto& summands = op.get<Summands>();
    if (Summand{.factor = part.factor}.is_unit()) return true;
    const auto is_clear = [&](std::size_t i) { return old_->constant(op.operands[i]) != nullptr; };
    return summands.size() == 1 && (!summands[0].is_product() || is_clear(summands[0].x) || is_clear(summands[0].y));
  }

  TFHEPP2_RARE void collect(const Op& root) {
    const unsigned bits = root.results[0].bits;
    LinearForm form{root.first_result};
    is_changed_ = !root.is(op::sum);
    if (root.is(op::sum)) {
      open(root, WideInteger::of(1), bits, form);
    } else {
      parts_.push_back({root.operands[0], WideInteger::of(1), true});
    }
    std::size_t constants = 0;
    while (!parts_.empty()) {
      const Part part = uncast(parts_.back(), bits);
      parts_.pop_back();
      const Op op = old_->maker(part.word);
      if (op.is(op::constant)) {
        form.constant = form.constant + part.factor * op.get<WideInteger>();
        is_changed_ = is_changed_ || ++constants > 1 || part.factor != WideInteger::of(1);
      } else if (can_take(op, part, bits)) {
        is_taken_[part.word] = is_changed_ = true;
        open(op, part.factor, bits, form);
      } else if (const std::uint32_t place = places_[part.word]; place > 0) {
        form.summands[place - 1].factor = form.summands[place - 1].factor + part.factor;
        is_changed_ = true;
      } else {
        form.summands.push_back({.x = part.word, .factor = part.factor});
        places_[part.word] = static_cast<std::uint32_t>(form.summands.size());
      }
    }
    for (const Summand& summand : form.summands) places_[summand.x] = 0;
    const bool may_be_free = form.summands.size() < 2 && (form.summands.empty() || !form.summands[0].is_product());
    if (is_changed_ || may_be_free) forms_.push_back(std::move(form));
  }

  [[nodiscard]] bool is_choice(const Summand& product) const {
    const auto chooses = [&](std::size_t flag, std::size_t other) {
      const WordType type = old_->type(static_cast<WordId>(other));
      return old_->type(static_cast<WordId>(flag)) == flag_type && type.kind == WordType::integer && type.bits > 2;
    };
    return chooses(product.x, product.y) || chooses(product.y, product.x);
  }

  TFHEPP2_RARE WordId write(const LinearForm& form) {
    Rewriter& r = *rewriter_;
    const WordType type = old_->type(form.word);
    WordIds operands;
    Summands summands;
    WordType last_type = type;
    for (const Summand& summand : form.summands) {
      // Modulo 2, -1 is 1 again.
      const WideInteger factor = summand.factor.wrapped({type.bits, type.bits > 1});
      if (factor == WideInteger{}) continue;
      auto x = static_cast<WordId>(summand.x);
      auto y = static_cast<WordId>(summand.y);
      summands.push_back({.x = operands.size(), .factor = factor});
      if (summand.is_product() && is_choice(summand)) {
        if (old_->type(x) == flag_type) std::swap(x, y);
        operands.push_back(r.emit(op::select, {r(y), r(x), r.constant({}, old_->type(x))}, old_->type(x)));
      } else {
        operands.push_back(r(x));
        if (summand.is_product()) summands.back().y = operands.size();
        if (summand.is_product()) operands.push_back(r(y));
      }
      last_type = old_->type(x);
    }
    const WideInteger constant = form.constant.wrapped({type.bits, true});
    if (operands.empty()) return r.constant(constant, type);
    if (operands.size() == 1 && summands[0].factor == WideInteger::of(1) && constant == WideInteger{})
      return last_type == type ? operands[0] : r.emit(op::slice, {operands[0]}, type);
    if (operands.size() == 1 && last_type == type && summands[0].factor == constant && constant == WideInteger::of(-1))
      return r.emit(op::complement, {operands[0]}, type);
    if (constant != WideInteger{}) {
      summands.push_back({.x = operands.size()});
      operands.push_back(r.constant(constant, type));
    }
    return r.emit(op::sum, operands, {&type, 1}, sum_attributes(std::move(summands)))[0];
  }

  Rewriter* rewriter_;
  const Program* old_;
  LeanVector<LinearForm> forms_;  ///< of the sums that change, from the last back
  LeanVector<Part> parts_;
  LeanVector<std::uint32_t> places_;  ///< by word: one more than its place in the form that is being collected
  LeanVector<bool> is_taken_;         ///< by word
  bool is_changed_ = false;
};

inline void collect_sums(Rewriter& rewriter) { SumCollector(rewriter).run(); }

}  // namespace tfhepp2::detail
