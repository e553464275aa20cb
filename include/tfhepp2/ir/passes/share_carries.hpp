#pragma once

// The pass that lets a comparison share the carries of a sum that is computed anyway. With one more bit, a - b has
// a < b as its top one, and an unsigned a + b has a > ~b.

#include <cstdint>
#include <utility>

#include "tfhepp2/ir/passes/patterns.hpp"

namespace tfhepp2::detail {

class CarrySharing {
 public:
  explicit CarrySharing(Rewriter& rewriter) : rewriter_(&rewriter) {}

  TFHEPP2_RARE void run() {
    Rewriter& r = *rewriter_;
    bool compares = false;
    r.for_each([&](const Op& op) { compares = compares || op.is(op::compare); });
    if (!compares) return;
    r.for_each([&](const Op& op) {
      if (const auto terms = two_wrapping_terms(op)) find(*terms, true);
    });
    if (sums_.empty()) return;
    r.for_each([&](const Op& op) {
      match_comparison(op, [&](WordId a, WordId b, const Outcomes& outcomes) {
        if (Sum* sum = sum_for(a, b, outcomes)) sum->is_shared = true;
        return WordIds{};
      });
    });
    r.rewrite([&](const Op& op) {
      if (const auto terms = two_wrapping_terms(op)) {
        const Sum& sum = *find(*terms, false);
        return sum.is_shared ? WordIds{r.emit(op::slice, {widened(sum.terms)}, op.results[0])} : WordIds{};
      }
      return match_comparison(op, [&](WordId a, WordId b, const Outcomes& outcomes) {
        const Sum* sum = sum_for(a, b, outcomes);
        if (sum == nullptr) return WordIds{};
        const WordId top =
            r.emit(op::slice, {widened(sum->terms)}, flag_type, {static_cast<int>(r.old().type(a).bits)});
        return WordIds{outcomes.below == 1 ? top : r.emit(op::complement, {top}, flag_type)};
      });
    });
  }

 private:
  struct Sum {
    TwoTerms terms;
    bool is_shared = false;
  };

  /// Null if there is none and it `adds` none.
  Sum* find(TwoTerms terms, bool adds) {
    if (!terms.subtracts && terms.b < terms.a) std::swap(terms.a, terms.b);
    const auto is_equal = [&](std::uint32_t i) {
      const TwoTerms& other = sums_[i].terms;
      return other.a == terms.a && other.b == terms.b && other.subtracts == terms.subtracts;
    };
    const std::uint64_t hash = hash_in(hash_in(0, terms.a), terms.b);
    const auto next = static_cast<std::uint32_t>(sums_.size());
    const std::uint32_t found = adds ? index_.find_or_add(hash, next, is_equal) : index_.find(hash, is_equal);
    if (found == next) sums_.push_back({terms});
    return found == none ? nullptr : &sums_[found];
  }

  /// The sum whose top bit says that a is below b, if that is all that the comparison asks.
  Sum* sum_for(WordId a, WordId b, const Outcomes& outcomes) {
    if (!asks_below(outcomes) || outcomes.below == outcomes.above) return nullptr;
    if (Sum* difference = find({a, b, true}, false)) return difference;
    const Op op = rewriter_->old().maker(a);
    const bool is_room = op.is(op::complement) && !op.results[0].is_signed && op.operand_type(0) == op.results[0];
    return is_room ? find({op.operands[0], b, false}, false) : nullptr;
  }

  WordId widened(const TwoTerms& terms) {
    Rewriter& r = *rewriter_;
    return emit_sum(r, {r(terms.a), r(terms.b), terms.subtracts},
                    WordType::of({r.old().type(terms.a).bits + 1, false}));
  }

  Rewriter* rewriter_;
  LeanVector<Sum> sums_;
  HashIndex index_;
};

inline void share_carries(Rewriter& rewriter) { CarrySharing(rewriter).run(); }

}  // namespace tfhepp2::detail
