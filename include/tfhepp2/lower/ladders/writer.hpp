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
#include "tfhepp2/graph/wire.hpp"
#include "tfhepp2/ir/interpreter.hpp"
#include "tfhepp2/lower/ladders/from_digits.hpp"

namespace tfhepp2::detail {

class LadderWriter;

/// How result `which` of an operation is written without rotations. One that has no rules is a table, if it has a
/// meaning and reads few bits.
struct LadderRules {
  Flags (*bits)(LadderWriter&, const Op&, std::size_t which) = nullptr;
  /// That of the result times a clear factor. Without this, or if it gives `none`, the ladder comes from the bits.
  Ladder (*ladder)(LadderWriter&, const Op&, std::size_t which, const WideInteger& factor) = nullptr;
  /// For a value of an upload: the selector of all its bits, or `none` if that is of no use.
  std::uint32_t (*word)(LadderWriter&, const Op&) = nullptr;
  /// Whether that ladder is made of the ladder of operand i. Without this, the bits of all are read.
  bool (*carries)(const Op&, std::size_t i) = nullptr;
  bool adds = false;        ///< whether its bits are far more costly than its ladder
  bool only_moves = false;  ///< whether it takes next to no rotations on digits either
  /// Without this, they hold for all operands.
  bool (*applies)(const Program&, const Op&) = nullptr;
};

/// Null if the operation has none for its operands.
inline const LadderRules* rules_of(const Program& program, const Op& op) {
  const LadderRules* rules = op.definition->ladders;
  return rules == nullptr || rules->applies == nullptr || rules->applies(program, op) ? rules : nullptr;
}

/// Where the bits and the ladder of a word come from.
enum class Origin : std::uint8_t {
  maker,   ///< the rules of its operation
  digits,  ///< its digits, each by a conversion of its own
  bits     ///< the bits from its digits, and the ladder from those
};

/// About the rotations that an operation takes on digits.
inline double digit_work(const Op& op) {
  const LadderRules* rules = op.definition->ladders;
  return op.operands.empty() || (rules != nullptr && rules->only_moves) ? 0 : static_cast<double>(size_of(op));
}

/// The bits of a word with this bound that may be set.
inline std::size_t bits_within(WordType type, std::uint64_t bound) {
  return bound == unbounded ? type.bits
                            : std::min<std::size_t>(type.bits, static_cast<std::size_t>(std::bit_width(bound)));
}

/// A clear list, and the flags that spell a place in it.
struct ClearTable {
  Flags index;
  LeanVector<WideInteger> entries = {};
};

/// All its functions throw `NeedsRotations` on an operation that it cannot write, or once it has written too much.
class LadderWriter {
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

  static constexpr std::size_t most_table_bits = 10;

  const std::size_t degree;
  FlagGraph flags;
  Ladders ladders;

  /// From now on it may write ladders for twice the work of so many rotations, each of which is a hundred ladders.
  void allow(double rotations) {
    allowed_ = std::min(2000 + 200 * rotations, 0x1p20);
    const auto more = [&](std::size_t size, std::size_t each) {
      return std::min(size + each * static_cast<std::size_t>(allowed_), each << 20U);
    };
    ladders.most = more(ladders.size(), 1);
    most_known_ = more(known_.size(), 1);
    flags.most = more(flags.size(), 4);
    most_choices_ = more(choices_.size(), 4);
  }

  /// Those of a word that may be set.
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
                   : rules != nullptr    ? rules->bits(*this, op, word - op.first_result)
                                         : table_bits(table_of(op, word - op.first_result), program_->type(word).bits);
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

  /// Those of an index, with the sign above all places that a list can have.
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

  /// The same for a caller that adds up so many distinct shifts of it.
  Ladder multiplicand(WordId word, const WideInteger& factor, std::size_t shifts) {
    if (!is_converted(word) || !Summand{.factor = factor}.is_unit()) return ladder(word, factor);
    return ladders.sum({{.ladder = spread(word, shifts), .factor = factor.bit(1) == 1 ? -1 : 1}});
  }

  /// The same once the word is cast to a shape.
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

  /// The sum of `term(i)` over the bits i that are set. Those that are XORed with one top bit share its product.
  [[gnu::noinline]] Ladder weigh(std::span<const Flag> bits, FunctionRef<Ladder(std::size_t)> term) {
    LeanVector<Ladders::Part> parts;
    for (std::size_t i = 0; i < bits.size();) {
      const Flag top = flags.top_of(bits[i]);
      if (top == none) {
        if (bits[i] != 0) parts.push_back({choose(bits[i], term(i), 0)});
        ++i;
        continue;
      }
      LeanVector<Ladders::Part> low;
      LeanVector<Ladders::Part> all;
      for (; i < bits.size() && flags.top_of(bits[i]) == top; ++i)
        low.push_back({choose(flags[bits[i]].zero ^ bits[i] % 2, all.push_back({term(i)}).ladder, 0)});
      const Ladder beside = i < bits.size() && bits[i] == top ? term(i++) : 0;
      const Ladder chosen = ladders.sum(std::move(low));
      parts.push_back({ladders.reflect(flags[top].one, chosen, ladders.sum(std::move(all)), beside)});
    }
    return ladders.sum(std::move(parts));
  }

  /// `flag ? one : zero`. A flag that is itself a choice makes one among the outcomes of its two cases.
  [[gnu::noinline]] Ladder choose(Flag flag, Ladder one, Ladder zero) {
    if (one != zero && static_cast<double>(flags[flag].depth) > std::min(allowed_, deepest_choice))
      throw NeedsRotations{};
    for (LeanVector<Choosing> waiting{{flag, one, zero}}; !waiting.empty();) {
      const Choosing own = normal(waiting.back());
      const FlagGraph::Entry entry = flags[own.flag];
      const auto wanted = [&](const Choosing& part) {
        const Ladder result = chosen(part);
        if (result == none) waiting.push_back(part);
        return result;
      };
      Ladder result = chosen(own);
      if (result == none && entry.condition == none) {
        result = ladders.choose(entry.one, own.one, own.zero);
      } else if (result == none) {
        const Ladder if_set = wanted({entry.one, own.one, own.zero});
        const Ladder if_clear = wanted({entry.zero, own.one, own.zero});
        if (if_set != none && if_clear != none) result = wanted({entry.condition, if_set, if_clear});
      }
      if (result == none) continue;
      remember(own, result);
      waiting.pop_back();
    }
    return chosen({flag, one, zero});
  }

  /// A result for each value of the operands' bits that are no constants.
  TFHEPP2_RARE ClearTable table_of(const Op& op, std::size_t which) {
    if (op.definition->meaning == nullptr) throw NeedsRotations{};
    ClearTable table;
    for (const WordId word : op.operands) {
      for (const Flag bit : bits(word)) {
        if (bit > 1 && std::ranges::count(table.index, bit & ~1U) == 0) table.index.push_back(bit & ~1U);
        if (table.index.size() > most_table_bits) throw NeedsRotations{};
      }
    }
    ClearResults operands(op.operands.size());
    for (std::size_t place = 0; place >> table.index.size() == 0; ++place) {
      bool is_possible = true;
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const WordId word = op.operands[i];
        LeanVector<std::uint64_t, 4> words(divide_up(bits_[word].size(), 64));
        for (std::size_t j = 0; j < bits_[word].size(); ++j) {
          const Flag bit = bits_[word][j];
          const std::size_t own =
              bit < 2 ? 0 : place >> (std::ranges::find(table.index, bit & ~1U) - table.index.begin());
          words[j / 64] |= std::uint64_t{(own ^ bit) & 1U} << j % 64;
        }
        operands[i] = {words, program_->type(word).shape()};
        is_possible = is_possible && words[0] <= bounds_[word];
      }
      table.entries.push_back(is_possible ? interpret(op, operands)[which] : WideInteger{});
    }
    return table;
  }

  /// The entry that an index names, or zero.
  TFHEPP2_RARE Flags table_bits(const ClearTable& table, unsigned count) {
    Flags result;
    for (unsigned bit = 0; bit < count; ++bit) {
      Flags column;
      for (const WideInteger& entry : table.entries) column.push_back(entry.bit(bit));
      result.push_back(pick(std::move(column), table.index, [&](auto... in) { return flags.choose(in...); }));
    }
    return result;
  }

  /// A stride of entries share a polynomial, in which the low bits of the index turn the right one to the front. This
  /// is the vertical packing of Chillotti et al., "TFHE: Fast Fully Homomorphic Encryption over the Torus".
  TFHEPP2_RARE Ladder table_ladder(ClearTable table, const WideInteger& factor) {
    const std::size_t turning = std::min<std::size_t>(exact_log2(stride()), index_bits(table.entries.size()));
    for (WideInteger& entry : table.entries) entry = entry * factor;
    LeanVector<Ladder> polynomials;
    for (std::span<const WideInteger> rest = table.entries; !rest.empty();) {
      const std::size_t count = std::min(std::size_t{1} << turning, rest.size());
      polynomials.push_back(ladders.clear(rest.first(count), rungs_, stride(), 1));
      rest = rest.subspan(count);
    }
    Ladder result = pick(std::move(polynomials), std::span(table.index).subspan(turning),
                         [&](auto... in) { return choose(in...); });
    for (std::size_t i = 0; i < turning; ++i)
      result = choose(table.index[i], ladders.sum({{.ladder = result, .exponent = -(1 << i)}}), result);
    return result;
  }

 private:
  static constexpr std::size_t deepest = 24;
  static constexpr double deepest_choice = 0x1p16;  ///< more CMUXes than any ladder bears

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

  struct Choosing {
    Flag flag;
    Ladder one;
    Ladder zero;
    Ladder result = none;

    [[nodiscard]] std::uint64_t hash() const { return hash_in(hash_in(hash_in(0, flag), one), zero); }
    [[nodiscard]] bool asks_as(const Choosing& other) const {
      return flag == other.flag && one == other.one && zero == other.zero;
    }
  };

  void begin(const Wanted& wanted) {
    if (has_failed_[wanted.number()]) throw NeedsRotations{};
    waiting_.push_back(wanted);
    if (waiting_.size() > outermost_ + deepest) throw TooDeep{};
  }

  static bool fits(std::uint64_t bound, IntegerShape shape) {
    return bound != unbounded && std::cmp_less_equal(std::bit_width(bound) + (shape.is_signed ? 1 : 0), shape.bits);
  }

  static Choosing normal(const Choosing& own) {
    return own.flag % 2 == 0 ? own : Choosing{own.flag ^ 1U, own.zero, own.one};
  }

  /// `none` unless it was written, or takes nothing.
  [[nodiscard]] Ladder chosen(const Choosing& any) const {
    const Choosing own = normal(any);
    if (own.flag == 0 || own.one == own.zero) return own.zero;
    const std::uint32_t found =
        choice_index_.find(own.hash(), [&](std::uint32_t i) { return choices_[i].asks_as(own); });
    return found == none ? none : choices_[found].result;
  }

  void remember(Choosing own, Ladder result) {
    if (choices_.size() > most_choices_) throw NeedsRotations{};
    own.result = result;
    const auto next = static_cast<std::uint32_t>(choices_.size());
    if (choice_index_.find_or_add(own.hash(), next, [&](std::uint32_t i) { return choices_[i].asks_as(own); }) == next)
      choices_.push_back(own);
  }

  TFHEPP2_RARE Flags converted_bits(WordId word) {
    if (!model_->ladders.has_quiet || program_->type(word).kind > WordType::flag) throw NeedsRotations{};
    Flags result;
    for (std::size_t first = 0; first < used_bits(word); first += wave_bits) {
      const std::size_t count = std::min<std::size_t>(used_bits(word) - first, wave_bits);
      const auto selected = [&](std::size_t place) {
        const auto coefficient = static_cast<std::uint32_t>(first + place);
        return flags.input(ladders.selector(
            {.page = word, .coefficient = coefficient, .computed = static_cast<std::uint32_t>(count)}));
      };
      const Flag top = count == wave_bits ? selected(wave_bits - 1) : 0;
      for (std::size_t place = first_wave_place(count); place + 1 < wave_bits; ++place)
        result.push_back(flags.differ(top, selected(place)));
      if (top != 0) result.push_back(top);
    }
    return result;
  }

  Ladder spread(WordId word, std::size_t shifts) {
    if (program_->type(word).kind > WordType::flag) throw NeedsRotations{};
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

  /// Those of a constant, or of an input that is one.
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
  double allowed_ = 0;
  std::size_t most_known_ = 0;
  std::size_t most_choices_ = 0;
  LeanVector<std::uint64_t> bounds_;
  LeanVector<Flags> bits_;       ///< by word; empty until they are asked for
  LeanVector<bool> has_failed_;  ///< by `Wanted::number`, so that no attempt is repeated
  LeanVector<Known> known_;
  HashIndex known_index_;
  LeanVector<Choosing> choices_;
  HashIndex choice_index_;
  unsigned rungs_ = 0;
  std::size_t width_ = 1;
  LeanVector<Wanted> waiting_;
  std::size_t outermost_ = 0;  ///< the first of those whose calls are on the stack
};

}  // namespace tfhepp2::detail
