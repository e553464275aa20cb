#pragma once

// The pass that turns an expression of few digits into one table, which the interpreter fills.
//
// The *leaves* of a word are the earliest words, of at most four digits in all, of which it is a function. The
// operations between them and it are its *cone*. The table must take fewer rotations than those of the cone that
// nothing else needs.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/ir/passes/patterns.hpp"

namespace tfhepp2::detail {

class TableFusion {
 public:
  explicit TableFusion(Rewriter& rewriter)
      : rewriter_(&rewriter),
        old_(&rewriter.old()),
        bounds_(find_bounds(*old_)),
        uses_(rewriter.uses().data(), rewriter.uses().data() + old_->words()),
        cones_(old_->words()) {}

  TFHEPP2_RARE void run() {
    rewriter_->for_each([&](const Op& op) { find_cone(op); });
    // From the last word back, so that the largest cone is tried first.
    for (auto word = static_cast<WordId>(old_->words()); word-- > 0;) {
      if (uses_[word] > 0 && cones_[word].operations > 1) try_to_fuse(word);
    }
    if (fused_.empty()) return;
    rewriter_->rewrite([&](const Op& op) {
      if (fused_.empty() || fused_.back().word != op.first_result) return WordIds{};
      const WordId word = write(fused_.back());
      fused_.pop_back();
      return WordIds{word};
    });
  }

 private:
  static constexpr std::size_t most_digits = 4;
  static constexpr std::size_t most_operations = 32;  ///< of a cone, which bounds the time to fill its table
  static constexpr std::size_t one_rotation = 16;     ///< the entries that one reads

  struct Cone {
    LeanVector<WordId, most_digits> leaves = {};  ///< in rising order
    std::size_t operations = 0;                   ///< at most; none if the word has no cone
  };

  struct Fused {
    WordId word;
    LeanVector<WordId, most_digits> leaves;
    WordTable table;
    /// If it has entries, the first leaf is replaced by its class in it: values that the table cannot tell apart.
    WordTable classes = {};
    bool is_tally = false;  ///< whether the first leaf is a sum that is read without its carries
  };

  /// The radices of a word's digits, up to the last that can be other than zero.
  [[nodiscard]] LeanVector<unsigned, most_digits + 1> radices(WordId word) const {
    const WordType type = old_->type(word);
    std::uint64_t rest =
        bounds_[word] == unbounded && type.bits < 64 ? (std::uint64_t{1} << type.bits) - 1 : bounds_[word];
    LeanVector<unsigned, most_digits + 1> all;
    for (; (rest > 0 || all.empty()) && all.size() <= most_digits; rest /= 4)
      all.push_back(static_cast<unsigned>(std::min<std::uint64_t>(rest, 3)) + 1);
    return all;
  }

  [[nodiscard]] bool fits(const Cone& cone) const {
    std::size_t digits = 0;
    for (const WordId leaf : cone.leaves)
      digits += old_->type(leaf).is_number() ? radices(leaf).size() : most_digits + 1;
    return digits <= most_digits && cone.operations <= most_operations;
  }

  TFHEPP2_RARE void find_cone(const Op& op) {
    if (op.definition->meaning == nullptr || op.results.size() > 1 || op.operands.size() > most_operations) return;
    if (!op.results[0].is_number() || op.results[0].bits > 64) return;
    for (const bool goes_on : {true, false}) {
      Cone cone{.operations = op.operands.empty() ? 0U : 1U};
      for (const WordId word : op.operands) {
        if (goes_on && cones_[word].operations > 0) {
          cone.leaves.append(cones_[word].leaves.begin(), cones_[word].leaves.end());
          cone.operations += cones_[word].operations;
        } else if (old_->constant(word) == nullptr) {
          cone.leaves.push_back(word);
        }
      }
      sort_distinct(cone.leaves);
      if (!fits(cone)) continue;
      cones_[op.first_result] = std::move(cone);
      return;
    }
  }

  /// The words of a cone and its constants, in rising order.
  [[nodiscard]] TFHEPP2_RARE LeanVector<WordId> inside(WordId root) const {
    const auto& leaves = cones_[root].leaves;
    LeanVector<WordId> words{root};
    for (std::size_t i = 0; i < words.size(); ++i) {
      for (const WordId word : old_->maker(words[i]).operands) {
        if (std::ranges::count(leaves, word) + std::ranges::count(words, word) == 0) words.push_back(word);
      }
    }
    sort_distinct(words);
    return words;
  }

  /// Takes away the uses that only this cone makes, or gives them back. Returns the least rotations of what dies, or
  /// none if that is only gates, which the mapper covers better.
  TFHEPP2_RARE double count_out(std::span<const WordId> words, bool gives_back) {
    double rotations = 0;
    bool is_logic = true;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const WordId word = words[gives_back ? i : words.size() - 1 - i];
      if (word != words.back() && uses_[word] > 0) continue;
      const Op op = old_->maker(word);
      for (const WordId operand : op.operands) gives_back ? ++uses_[operand] : --uses_[operand];
      const bool is_gate = op.definition->is_gate;
      if (is_gate && op.number == static_cast<int>(AnyGate::negate)) continue;
      rotations += std::ceil(op.definition->rotations * static_cast<float>(radices(word).size()));
      is_logic = is_logic && (is_gate || op.definition->rotations == 0);
    }
    return is_logic ? 0 : rotations;
  }

  /// The table of the last of `words`, with the digits of the leaves in their order.
  [[nodiscard]] TFHEPP2_RARE WordTable fill(std::span<const WordId> leaves, std::span<const WordId> words) const {
    WordTable table;
    LeanVector<WordId> all(leaves.data(), leaves.data() + leaves.size());
    all.append(words.data(), words.data() + words.size());
    LeanVector<std::size_t> counts;  // of the patterns of each leaf's digits
    std::size_t size = 1;
    for (const WordId leaf : leaves) {
      std::size_t& count = counts.push_back(1);
      for (const unsigned radix : radices(leaf)) count *= table.radices.push_back(radix);
      table.radices.resize(table.radices.size() + old_->type(leaf).blocks() - radices(leaf).size());
      size *= count;
    }
    std::replace(table.radices.begin(), table.radices.end(), 0U, 1U);
    LeanVector<Op> operations;
    LeanVector<std::size_t> places;  // of their operands among all words
    for (const WordId word : words) {
      for (const WordId operand : operations.push_back(old_->maker(word)).operands)
        places.push_back(static_cast<std::size_t>(std::ranges::find(all, operand) - all.begin()));
    }
    LeanVector<WideInteger> values;
    LeanVector<WideInteger> operands;
    for (std::size_t index = 0; index < size; ++index) {
      values.clear();
      for (std::size_t i = 0, rest = index; i < leaves.size(); rest /= counts[i++])
        values.push_back(WideInteger::of(rest % counts[i]).wrapped(old_->type(leaves[i]).shape()));
      const std::size_t* place = places.data();
      for (const Op& op : operations) {
        operands.clear();
        for (std::size_t i = 0; i < op.operands.size(); ++i) operands.push_back(values[*place++]);
        values.push_back(interpret(op, operands)[0]);
      }
      table.entries.push_back(values.back().word(0));
    }
    return table;
  }

  /// Whether a word that nothing else reads is a sum of single digits, and below 16.
  [[nodiscard]] bool is_tally(WordId word) const {
    const Op op = old_->maker(word);
    if (!op.is(op::sum) || uses_[word] > 0) return false;
    std::uint64_t most = 0;
    for (const Summand& summand : op.get<Summands>()) {
      const WordId term = op.operands[summand.x];
      if (summand.is_product() || summand.factor != WideInteger::of(1) || bounds_[term] > 3) return false;
      most += bounds_[term];
    }
    return most == bounds_[word] && most < one_rotation && op.get<Summands>().size() == op.operands.size();
  }

  /// Gives the first leaf classes, if it has two digits and one rotation then reads all.
  TFHEPP2_RARE bool classify(Fused& fused) const {
    const auto own = radices(fused.leaves[0]);
    if (own.size() != 2) return false;
    const std::size_t count = std::size_t{own[0]} * own[1];
    const std::size_t others = fused.table.entries.size() / count;
    LeanVector<std::size_t> firsts;  // the first value of each class
    WordTable classes{{fused.table.radices.begin(), fused.table.radices.begin() + old_->type(fused.leaves[0]).blocks()},
                      {}};
    for (std::size_t value = 0; value < count; ++value) {
      const auto is_alike = [&](std::size_t first) {
        bool alike = true;
        for (std::size_t i = 0; i < others; ++i)
          alike = alike && fused.table.entries[i * count + first] == fused.table.entries[i * count + value];
        return alike || value > bounds_[fused.leaves[0]];
      };
      const auto number = static_cast<std::size_t>(std::ranges::find_if(firsts, is_alike) - firsts.begin());
      if (classes.entries.push_back(number) == firsts.size()) firsts.push_back(value);
    }
    if (firsts.size() > 4 || firsts.size() * others > one_rotation) return false;
    WordTable table{{static_cast<unsigned>(firsts.size())}, {}};
    table.radices.append(fused.table.radices.begin() + classes.radices.size(), fused.table.radices.end());
    for (std::size_t i = 0; i < others; ++i) {
      for (const std::size_t first : firsts) table.entries.push_back(fused.table.entries[i * count + first]);
    }
    fused.table = std::move(table);
    fused.classes = std::move(classes);
    return true;
  }

  TFHEPP2_RARE void try_to_fuse(WordId word) {
    const LeanVector<WordId> words = inside(word);
    const double saved = count_out(words, false);
    Fused fused{word, cones_[word].leaves, {}};
    // The widest leaf goes first, to get the classes.
    const auto digits_of = [&](WordId leaf) { return radices(leaf).size(); };
    if (!fused.leaves.empty()) std::swap(fused.leaves[0], *std::ranges::max_element(fused.leaves, {}, digits_of));
    // Filling a table of four digits takes long, and reading it at least three rotations, unless it has classes.
    const bool is_long = !fused.leaves.empty() && digits_of(fused.leaves[0]) > 2;
    if (saved >= (is_long ? 4 : 2) && !fused.leaves.empty()) {
      fused.table = fill(fused.leaves, words);
      std::uint64_t varying = 0;
      for (const std::uint64_t entry : fused.table.entries) varying |= entry ^ fused.table.entries[0];
      double digits = 0;
      for (std::size_t i = 0; i < old_->type(word).blocks(); ++i) digits += (varying >> 2 * i & 3U) != 0 ? 1 : 0;
      const bool is_short = fused.table.entries.size() <= one_rotation;
      // A long table takes a multi-value rotation, and then one to move each digit and one to clean it.
      const double long_price = rewriter_->abilities.moves ? 1 + 2 * digits : saved;
      const double price = is_short ? digits : classify(fused) ? 1 + digits : long_price;
      if (price < saved) {
        fused.is_tally =
            (!fused.classes.entries.empty() || (is_short && fused.leaves.size() == 1)) && is_tally(fused.leaves[0]);
        for (const WordId leaf : fused.leaves) ++uses_[leaf];
        // The leaf of a tally is gone, and its terms are read as they are.
        if (fused.is_tally) cones_[fused.leaves[0]] = {};
        fused_.push_back(std::move(fused));
        return;
      }
    }
    count_out(words, true);
  }

  WordId emit_table(std::span<const WordId> operands, WordTable table, WordType type, bool is_tally) {
    Measures measures{.bytes = sizeof(std::uint64_t) * table.entries.size()};
    for (const std::uint64_t entry : table.entries) measures.hash = hash_in(measures.hash, entry);
    return rewriter_->emit(op::digit_table, operands, {&type, 1},
                           {is_tally ? 1 : 0, attach(std::move(table), measures)})[0];
  }

  TFHEPP2_RARE WordId write(const Fused& fused) {
    Rewriter& r = *rewriter_;
    WordIds first{r(fused.leaves[0])};
    if (fused.is_tally) {
      first.clear();
      for (const WordId term : old_->maker(fused.leaves[0]).operands) first.push_back(r(term));
    }
    const bool has_classes = !fused.classes.entries.empty();
    if (has_classes) first = {emit_table(first, fused.classes, WordType::of({2, false}), fused.is_tally)};
    for (const WordId leaf : std::span(fused.leaves).subspan(1)) first.push_back(r(leaf));
    return emit_table(first, fused.table, old_->type(fused.word), fused.is_tally && !has_classes);
  }

  Rewriter* rewriter_;
  const Program* old_;
  LeanVector<std::uint64_t> bounds_;
  LeanVector<std::uint32_t> uses_;  ///< by word, without those of the cones that were fused
  LeanVector<Cone> cones_;          ///< by word
  LeanVector<Fused> fused_;         ///< from the last back
};

inline void fuse_tables(Rewriter& rewriter) {
  std::size_t computing = 0;
  rewriter.for_each([&](const Op& op) { computing += op.definition->rotations > 0 ? 1 : 0; });
  if (computing > 1 && !rewriter.abilities.ladders) TableFusion(rewriter).run();
}

}  // namespace tfhepp2::detail
