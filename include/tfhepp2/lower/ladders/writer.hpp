#pragma once

// Takes a program from words to ladders. It works back from the results: each operation's `LadderRules` ask for its
// operands in the form that they need, as bits or as a ladder.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <utility>

#include "tfhepp2/graph/bit_layout.hpp"
#include "tfhepp2/lower/ladders/clear_table.hpp"
#include "tfhepp2/lower/ladders/from_digits.hpp"
#include "tfhepp2/lower/ladders/rules.hpp"

namespace tfhepp2::detail {

/// All its functions throw `NeedsRotations` on an operation that it cannot write, or once it has written too much.
class LadderWriter : public LadderChooser {
 public:
  /// `input(number)` gives the blocks of an input, which are constants or the pages of an upload.
  /// Without `origins`, all words come from their makers.
  LadderWriter(const Program& program, FunctionRef<LeanVector<Wire>(int)> input, const Model& model,
               LeanVector<Origin> origins = {})
      : degree(model.degree),
        program_(&program),
        input_(input),
        model_(&model),
        origins_(std::move(origins)),
        bounds_(find_bounds(program)),
        bits_(program.words()),
        has_failed_(2 * program.words()) {
    origins_.resize(program.words());
  }

  const std::size_t degree;

  /// From now on it may write about twice the work of so many rotations.
  void allow(double rotations) {
    allow_choices(rotations);
    most_known_ = limit_after(known_.size(), 1);
  }

  /// The bits of a word that may be set.
  [[nodiscard]] std::size_t used_bits(WordId word) const { return bits_within(program_->type(word), bounds_[word]); }

  [[nodiscard]] bool is_converted(WordId word) const { return origins_[word] != Origin::maker; }

  /// From now on a word comes from its maker. Its readers are all written.
  void reopen(WordId word) {
    if (std::exchange(origins_[word], Origin::maker) == Origin::maker) return;
    bits_[word].clear();
    has_failed_[2 * std::size_t{word}] = has_failed_[2 * std::size_t{word} + 1] = false;
  }

  /// The ladder of piece i of a word, as it stands in this field.
  TFHEPP2_RARE Ladder write(WordId word, const BitField& field, std::size_t i) {
    rungs_ = field[i].bits;
    width_ = field.width();
    const bool is_whole = field.pieces() == 1;
    // When the calls nest too deep, each is made again from the innermost out, so that the stack stays small.
    for (waiting_ = {{word, is_whole ? WideInteger::of(1) : WideInteger{}}}; !waiting_.empty();) {
      const Wanted wanted = waiting_.back();
      waiting_.pop_back();
      outermost_ = waiting_.size();
      try {
        wanted.factor == WideInteger{} ? void(bits(wanted.word)) : void(ladder(wanted.word, wanted.factor));
      } catch (const TooDeep&) {  // NOLINT(*-empty-catch): they are all waiting now
      } catch (const NeedsRotations&) {
        for (const Wanted& each : waiting_) has_failed_[each.number()] = true;
        throw;
      }
    }
    if (is_whole) return ladder(word, WideInteger::of(1));
    return by_bits(std::span(bits_[word]).subspan(i * field.piece, rungs_), false, WideInteger::of(1));
  }

  /// The ladder that is being written counts modulo 2^rungs, and takes this many slots.
  [[nodiscard]] unsigned rungs() const { return rungs_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t stride() const { return degree / 2 / width_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] LeanVector<Wire> input(WordId word) const { return input_(program_->maker(word).number); }

  [[gnu::noinline]] const Flags& bits(WordId word) {
    if (!bits_[word].empty()) return bits_[word];
    begin({word, {}});
    const Op op = program_->maker(word);
    const LadderRules* rules = rules_of(*program_, op);
    Flags result = is_converted(word)    ? converted_bits(word)
                   : op.operands.empty() ? constant_bits(op)
                   : rules != nullptr
                       ? rules->bits(*this, op, word - op.first_result)
                       : bits_of_entry(flags, table_of(op, word - op.first_result), program_->type(word).bits);
    result.truncate(used_bits(word));
    result.resize(program_->type(word).bits);
    waiting_.pop_back();
    return bits_[word] = std::move(result);
  }

  /// So many bits of a word's exact value.
  Flags bits(WordId word, std::size_t count) {
    Flags result = bits(word);
    const Flag sign = program_->type(word).is_signed ? result.back() : 0;
    while (result.size() < count) result.push_back(sign);
    result.truncate(count);
    return result;
  }

  /// The bits of an index, with the sign above all places that a list can have.
  Flags index(WordId word) {
    Flags result = bits(word);
    const Flag sign = program_->type(word).is_signed ? std::exchange(result.back(), 0) : 0;
    result.resize(std::max<std::size_t>(result.size(), 32));
    result.push_back(sign);
    return result;
  }

  /// The ladder of a word's exact value times a factor. A factor goes down to the constants and the uploaded ladders,
  /// where it finds no noise to amplify.
  [[gnu::noinline]] Ladder ladder(WordId word, const WideInteger& any_factor) {
    const WideInteger factor = any_factor.wrapped({rungs_, rungs_ > 1});
    if (factor == WideInteger{}) return 0;
    const std::uint64_t hash = hash_in(hash_in(hash_in(0, word), factor.word(0) ^ factor.word(1)), rungs_);
    const auto is_same = [&](std::uint32_t i) {
      return known_[i].word == word && known_[i].rungs == rungs_ && known_[i].width == width_ &&
             known_[i].factor == factor && known_[i].origin == origins_[word];
    };
    if (const std::uint32_t found = known_index_.find(hash, is_same); found != none) return known_[found].ladder;
    begin({word, factor});
    if (known_.size() > most_known_) throw NeedsRotations{};
    const Op op = program_->maker(word);
    const LadderRules* rules = rules_of(*program_, op);
    Ladder result = none;
    if (is_converted(word)) {
      if (origins_[word] == Origin::digits) result = converted_ladder(word, factor);
    } else if (op.is(op::constant)) {
      result = constant(op.get<WideInteger>() * factor);
    } else if (rules != nullptr && rules->ladder != nullptr) {
      result = rules->ladder(*this, op, word - op.first_result, factor);
    } else if (rules == nullptr && !op.operands.empty()) {
      result = table_ladder(table_of(op, word - op.first_result), factor);
    }
    if (result == none) result = by_bits(bits(word), program_->type(word).is_signed, factor);
    waiting_.pop_back();
    known_index_.find_or_add(hash, static_cast<std::uint32_t>(known_.size()), is_same);
    return known_.push_back({word, origins_[word], rungs_, width_, factor, result}).ladder;
  }

  /// The ladder of a word times a factor, for a caller that adds up so many distinct shifts of it.
  Ladder multiplicand(WordId word, const WideInteger& factor, std::size_t shifts) {
    if (!is_converted(word) || !Summand{.factor = factor}.is_unit()) return ladder(word, factor);
    return ladders.sum({{.ladder = spread(word, shifts), .factor = factor.bit(1) == 1 ? -1 : 1}});
  }

  /// The ladder of a word that is cast to a shape, times a factor.
  Ladder ladder_as(WordId word, IntegerShape shape, const WideInteger& factor) {
    return survives(word, shape) ? ladder(word, factor) : by_bits(bits(word, shape.bits), shape.is_signed, factor);
  }

  /// Whether the rungs cannot tell a word from its cast to a shape.
  [[nodiscard]] bool survives(WordId word, IntegerShape shape) const {
    return shape.bits >= rungs_ || holds(shape, program_->type(word).shape()) || fits(bounds_[word], shape);
  }

  /// Whether the rungs cannot tell the first result of an operation from its value before it is wrapped.
  [[nodiscard]] bool is_exact(const Op& op) const {
    LeanVector<std::uint64_t> bounds;
    if (op.shape().bits >= rungs_ || op.definition->bound == nullptr) return op.shape().bits >= rungs_;
    for (const WordId word : op.operands) bounds.push_back(bounds_[word]);
    return fits(op.definition->bound(op, bounds), op.shape());
  }

  Ladder constant(const WideInteger& value) { return ladders.clear({&value, 1}, rungs_, stride(), 1); }

  [[gnu::noinline]] Ladder by_bits(std::span<const Flag> bits, bool is_signed, const WideInteger& factor) {
    const auto worth = [&](std::size_t i) {
      return (is_signed && i + 1 == bits.size() ? -factor : factor).shifted(static_cast<int>(i));
    };
    Flags hidden(std::min<std::size_t>(bits.size(), rungs_));
    WideInteger known;
    for (std::size_t i = 0; i < hidden.size(); ++i) {
      if (bits[i] == 1) known = known + worth(i);
      if (bits[i] > 1) hidden[i] = bits[i];
    }
    const Ladder sum = weigh(hidden, [&](std::size_t i) { return constant(worth(i)); });
    return ladders.sum({{sum}, {constant(known)}});
  }

  /// A result for each value of the operands' bits that are no constants.
  TFHEPP2_RARE ClearTable table_of(const Op& op, std::size_t which) {
    if (op.definition->meaning == nullptr) throw NeedsRotations{};
    Flags hidden;
    for (const WordId word : op.operands) {
      for (const Flag bit : bits(word)) {
        if (bit > 1 && std::ranges::count(hidden, bit & ~1U) == 0) hidden.push_back(bit & ~1U);
        if (hidden.size() > most_tabulated_bits) throw NeedsRotations{};
      }
    }
    return tabulate(op, which, std::move(hidden), bits_, bounds_);
  }

  /// The entry that an index names, times a factor.
  Ladder table_ladder(ClearTable table, const WideInteger& factor) {
    for (WideInteger& entry : table.entries) entry = entry * factor;
    return ladder_of_entry(*this, table, rungs_, stride());
  }

 private:
  static constexpr std::size_t deepest = 24;

  /// A ladder that is asked for or, with the factor zero, bits.
  struct Wanted {
    WordId word;
    WideInteger factor;

    [[nodiscard]] std::size_t number() const { return 2 * std::size_t{word} + (factor == WideInteger{} ? 0 : 1); }
  };

  struct TooDeep : std::exception {};

  struct Known {
    WordId word;
    Origin origin;
    unsigned rungs;
    std::size_t width;
    WideInteger factor;
    Ladder ladder;
  };

  void begin(const Wanted& wanted) {
    if (has_failed_[wanted.number()]) throw NeedsRotations{};
    waiting_.push_back(wanted);
    if (waiting_.size() > outermost_ + deepest) throw TooDeep{};
  }

  static bool fits(std::uint64_t bound, IntegerShape shape) {
    return bound != unbounded && std::cmp_less_equal(std::bit_width(bound) + (shape.is_signed ? 1 : 0), shape.bits);
  }

  TFHEPP2_RARE Flags converted_bits(WordId word) {
    if (!model_->ladders.has_quiet || !program_->type(word).is_number()) throw NeedsRotations{};
    return bits_by_waves(flags, ladders, word, used_bits(word));
  }

  Ladder spread(WordId word, std::size_t shifts) {
    if (!program_->type(word).is_number()) throw NeedsRotations{};
    return ladders.spread(word, rungs_, stride(), spread_error(*model_, program_->type(word).blocks(), rungs_, shifts));
  }

  TFHEPP2_RARE Ladder converted_ladder(WordId word, const WideInteger& factor) {
    LeanVector<Ladders::Part> parts;
    for_each_signed_digit(factor, rungs_, [&](std::size_t place, int sign) {
      parts.push_back({0, static_cast<int>(place * stride()), sign});
    });
    for (Ladders::Part& part : parts) part.ladder = spread(word, parts.size());
    return ladders.sum(std::move(parts));
  }

  /// The bits of a constant, or of an input that is one.
  TFHEPP2_RARE Flags constant_bits(const Op& op) const {
    Flags result;
    if (op.is(op::constant)) {
      for (unsigned i = 0; i < op.shape().bits; ++i) result.push_back(op.get<WideInteger>().bit(i));
      return result;
    }
    const unsigned each = op.results[0].kind == WordType::small ? op.shape().bits : 2;
    for (const Wire& block : input_(op.number)) {
      if (!block.is_constant()) throw NeedsRotations{};
      for (unsigned i = 0; i < each; ++i) result.push_back(static_cast<Flag>(block.low) >> i & 1U);
    }
    return result;
  }

  const Program* program_;
  FunctionRef<LeanVector<Wire>(int)> input_;
  const Model* model_;
  LeanVector<Origin> origins_;  ///< by word
  std::size_t most_known_ = 0;
  LeanVector<std::uint64_t> bounds_;
  LeanVector<Flags> bits_;       ///< by word; empty until they are asked for
  LeanVector<bool> has_failed_;  ///< by `Wanted::number`, so that no attempt is repeated
  LeanVector<Known> known_;
  HashIndex known_index_;
  unsigned rungs_ = 0;
  std::size_t width_ = 1;
  LeanVector<Wanted> waiting_;
  std::size_t outermost_ = 0;  ///< the first of those whose calls are on the stack
};

}  // namespace tfhepp2::detail
