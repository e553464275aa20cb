#pragma once

// The pass that joins bitwise operations on three words into one, as the rounds of hashes and ciphers have them. A word
// that is only shifted or rotated by a clear distance is read where it stands.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tfhepp2/ir/bit_function.hpp"
#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/ir/rewriter.hpp"

namespace tfhepp2::detail {

inline bool is_bitwise(const Op& op) { return op.is(op::bit_and) || op.is(op::bit_or) || op.is(op::bit_xor); }

class BitFusion {
 public:
  explicit BitFusion(Rewriter& rewriter)
      : rewriter_(&rewriter), old_(&rewriter.old()), cones_(old_->words()), is_split_(old_->words()) {}

  TFHEPP2_RARE void run() {
    rewriter_->for_each([&](const Op& op) { find_cone(op); });
    rewriter_->rewrite([&](const Op& op) -> WordIds {
      const Cone& cone = cones_[op.first_result];
      BitFunction function{.truth = cone.truth, .is_counted = gains_by_counting(cone)};
      if (!function.is_counted && !gains_by_masks(cone)) return {};
      WordIds operands;
      for (const Leaf& leaf : cone.leaves) {
        function.moves[operands.size()] = leaf.move;
        operands.push_back((*rewriter_)(leaf.word));
      }
      return rewriter_->emit(op::bit_function, operands, op.results, {.data = attach(function, {.hash = cone.truth})});
    });
  }

 private:
  struct Leaf {
    WordId word;
    BitFunction::Move move = {};

    friend bool operator==(const Leaf&, const Leaf&) = default;
  };

  /// A word as a function of earlier ones. One without leaves is no bitwise function.
  struct Cone {
    LeanVector<Leaf, 3> leaves = {};
    unsigned truth = BitFunction::truth_of_operand(0);
    int rotations = 0;  ///< for each digit, of the operations on two words that only this cone needs
  };

  static Cone alone(const Leaf& leaf) { return {{leaf}}; }

  /// The words of the leaves that `counts`, each once.
  static int count_words(const Cone& cone, FunctionRef<bool(const Leaf&)> counts) {
    LeanVector<WordId> words;
    for (const Leaf& leaf : cone.leaves) {
      if (counts(leaf)) words.push_back(leaf.word);
    }
    sort_distinct(words);
    return static_cast<int>(words.size());
  }

  /// lower/digits/bit_function.hpp has the two ways, and their rotations for each digit. This one takes two.
  static bool gains_by_masks(const Cone& cone) {
    return cone.leaves.size() == 3 && cone.rotations > 2 && BitFunction{cone.truth}.masking_operand().has_value();
  }

  /// This takes one, and one for each word that is not split yet. In any other way, an odd move takes one.
  [[nodiscard]] bool gains_by_counting(const Cone& cone) const {
    if (cone.leaves.size() < 3 || !BitFunction{cone.truth}.is_symmetric()) return false;
    const int odd = count_words(cone, [](const Leaf& leaf) { return leaf.move.right % 2 != 0; });
    const int whole = count_words(cone, [&](const Leaf& leaf) { return !is_split_[leaf.word]; });
    return 1 + whole < odd + (gains_by_masks(cone) ? 2 : cone.rotations);
  }

  [[nodiscard]] std::optional<BitFunction::Move> move_of(const Op& op) const {
    const bool wraps = op.is(op::rotate);
    if (!wraps && (!op.is(op::shift) || op.shape().is_signed)) return std::nullopt;
    const WideInteger* distance = old_->constant(op.operands[1]);
    if (distance == nullptr || distance->negative() || !(*distance < WideInteger::of(op.shape().bits)))
      return std::nullopt;
    return BitFunction::Move{(op.number == 1 ? -1 : 1) * static_cast<int>(distance->word(0)), wraps};
  }

  /// The function that a part of a cone is of all its leaves, to which it adds its own. Nothing if they are too many.
  static std::optional<unsigned> include(Cone& whole, const Cone& part) {
    std::array<unsigned, 3> truths{};
    for (std::size_t i = 0; i < part.leaves.size(); ++i) {
      const auto place = static_cast<unsigned>(std::ranges::find(whole.leaves, part.leaves[i]) - whole.leaves.begin());
      if (place == 3) return std::nullopt;
      if (place == whole.leaves.size()) whole.leaves.push_back(part.leaves[i]);
      truths[i] = BitFunction::truth_of_operand(place);
    }
    unsigned truth = 0;
    for (unsigned row = 0; row < 8; ++row)
      truth |= BitFunction{part.truth}(truths[0] >> row & 1U, truths[1] >> row & 1U, truths[2] >> row & 1U) << row;
    return truth;
  }

  /// An operand with all that leads to it, or else as a leaf.
  [[nodiscard]] Cone part(WordId word, bool goes_on) const {
    if (cones_[word].leaves.empty() || (!goes_on && cones_[word].leaves.size() > 1)) return alone({word});
    Cone cone = cones_[word];
    if (rewriter_->uses()[word] > 1) cone.rotations = 0;
    return cone;
  }

  /// Of an operation on two words, with as much of their cones as fits.
  [[nodiscard]] Cone joined(const Op& op) const {
    for (unsigned stops = 0;; ++stops) {  // at 3, each part has one leaf
      const Cone a = part(op.operands[0], stops / 2 == 0);
      const Cone b = part(op.operands[1], stops % 2 == 0);
      Cone cone{.rotations = 1 + a.rotations + b.rotations};
      const auto x = include(cone, a);
      const auto y = include(cone, b);
      if (!x || !y) continue;
      cone.truth = op.is(op::bit_and) ? *x & *y : op.is(op::bit_or) ? *x | *y : *x ^ *y;
      return cone;
    }
  }

  /// An operation with a constant often takes no rotation, so it stays as it is.
  TFHEPP2_RARE void find_cone(const Op& op) {
    const WordType type = op.results[0];
    if (op.operands.empty() || type.kind != WordType::integer || type.bits % 2 != 0 || op.operand_type(0) != type)
      return;
    const auto is_alike = [&](WordId word) { return old_->type(word) == type && old_->constant(word) == nullptr; };
    Cone& cone = cones_[op.first_result];
    if (const auto move = move_of(op)) {
      cone = alone({op.operands[0], *move});
    } else if (op.is(op::complement)) {
      cone = part(op.operands[0], true);
      cone.truth ^= 0xffU;
    } else if (is_bitwise(op) && std::ranges::all_of(op.operands, is_alike)) {
      cone = joined(op);
    }
    if (!gains_by_counting(cone)) return;
    for (const Leaf& leaf : cone.leaves) is_split_[leaf.word] = true;
  }

  Rewriter* rewriter_;
  const Program* old_;
  LeanVector<Cone> cones_;     ///< by word
  LeanVector<bool> is_split_;  ///< by word: whether some function counts its bits
};

inline void fuse_bits(Rewriter& rewriter) {
  std::size_t count = 0;
  rewriter.for_each([&](const Op& op) { count += is_bitwise(op) ? 1 : 0; });
  if (count > 1 && !rewriter.abilities.ladders) BitFusion(rewriter).run();
}

}  // namespace tfhepp2::detail
