#pragma once

// Comparisons, choices and searches without rotations.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/ladders/writer.hpp"
#include "tfhepp2/lower/tables/clear_digits.hpp"

namespace tfhepp2::detail {

/// One of the outcomes for two words, or `equal`.
TFHEPP2_RARE inline Flag compare_words(LadderWriter& w, WordId a, WordId b, const Outcomes& outcomes, Flag equal) {
  const IntegerShape shape = common_shape(w.program().type(a).shape(), w.program().type(b).shape());
  const Flags x = w.bits(a, shape.bits);
  return w.flags.compare(x, w.bits(b, shape.bits), shape.is_signed, static_cast<Flag>(outcomes.below), equal,
                         static_cast<Flag>(outcomes.above));
}

inline constexpr LadderRules compare_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  const Outcomes outcomes = Outcomes::of(op.number);
  const std::size_t half = op.operands.size() / 2;
  auto result = static_cast<Flag>(outcomes.equal);
  for (std::size_t i = half; i-- > 0;)
    result = compare_words(w, op.operands[i], op.operands[half + i], outcomes, result);
  return Flags{result};
}};

inline constexpr LadderRules any_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  Flag result = 0;
  for (const WordId word : op.operands) result = w.flags.either(w.flags.any(w.bits(word)), result);
  return Flags{result};
}};

/// An index, and the words that it chooses among.
struct Candidates {
  Flags index;
  LeanVector<WordId> words;
};

/// The rules of an operation whose results are each one of its operands.
template <Candidates (*Find)(LadderWriter&, const Op&, std::size_t), bool (*Carries)(const Op&, std::size_t)>
inline constexpr LadderRules choice_rules{
    .bits =
        [](LadderWriter& w, const Op& op, std::size_t which) {
          const auto [index, words] = Find(w, op, which);
          LeanVector<Flags> columns(op.results[which].bits);
          for (const WordId word : words) {
            const Flags own = w.bits(word, columns.size());
            for (std::size_t i = 0; i < own.size(); ++i) columns[i].push_back(own[i]);
          }
          Flags result;
          for (Flags& column : columns)
            result.push_back(pick(std::move(column), index, [&](auto... in) { return w.flags.choose(in...); }));
          return result;
        },
    .ladder =
        [](LadderWriter& w, const Op& op, std::size_t which, const WideInteger& factor) {
          const auto [index, words] = Find(w, op, which);
          LeanVector<Ladder> ladders;
          for (const WordId word : words) ladders.push_back(w.ladder_as(word, op.results[which].shape(), factor));
          return pick(std::move(ladders), index, [&](auto... in) { return w.choose(in...); });
        },
    .carries = Carries};

inline bool is_after_flag(const Op& /*op*/, std::size_t i) { return i > 0; }
inline bool is_before_index(const Op& op, std::size_t i) { return i + 1 < op.operands.size(); }

inline Candidates select_candidates(LadderWriter& w, const Op& op, std::size_t which) {
  const std::size_t count = op.operands.size() / 2;
  return {w.bits(op.operands[0]), {op.operands[1 + (count + which) % (2 * count)], op.operands[1 + which]}};
}

inline Candidates extreme_candidates(LadderWriter& w, const Op& op, std::size_t /*which*/) {
  const Flag is_below = compare_words(w, op.operands[0], op.operands[1], if_below, 0);
  return {{op.number == 1 ? is_below : is_below ^ 1U}, {op.operands[0], op.operands[1]}};
}

inline Candidates element_candidates(LadderWriter& w, const Op& op, std::size_t which) {
  Candidates candidates{w.index(op.operands.back()), {}};
  for (std::size_t i = which; i + 1 < op.operands.size(); i += op.results.size())
    candidates.words.push_back(op.operands[i]);
  return candidates;
}

/// The rules of an operation that reads a clear table.
template <ClearTable (*Find)(LadderWriter&, const Op&, std::size_t)>
inline constexpr LadderRules table_rules{
    [](LadderWriter& w, const Op& op, std::size_t which) {
      return bits_of_entry(w.flags, Find(w, op, which), op.results[which].bits);
    },
    [](LadderWriter& w, const Op& op, std::size_t which, const WideInteger& factor) {
      return w.table_ladder(Find(w, op, which), factor);
    }};

/// The entries for one result, from `digit(row, i)` for the digits of all results, end to end.
TFHEPP2_RARE inline LeanVector<WideInteger> entries_of(const Op& op, std::size_t which, std::size_t rows,
                                                       FunctionRef<int(std::size_t, std::size_t)> digit) {
  const IntegerShape shape = op.results[which].shape();
  std::size_t first = 0;
  for (const WordType& type : op.results.first(which)) first += type.shape().digits();
  LeanVector<WideInteger> entries(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < shape.digits(); ++i)
      entries[row].set_digit(i, static_cast<std::uint64_t>(digit(row, first + i)));
    entries[row] = entries[row].wrapped(shape);
  }
  return entries;
}

inline ClearTable clear_elements(LadderWriter& w, const Op& op, std::size_t which) {
  const auto& rows = op.get<ClearDigits>();
  return {w.index(op.operands[0]), entries_of(op, which, rows.size(), rows)};
}

/// The flag or the ladder that stands for a position.
using AtPosition = FunctionRef<std::uint32_t(std::size_t)>;

/// The rules of an operation that gives a position, and whether there is one. `Search` gives `at(position)`, and for no
/// position `at(SIZE_MAX)`, which counts as `Absent`.
template <std::uint32_t (*Search)(LadderWriter&, const Op&, AtPosition, AnyChoice), std::size_t (*Absent)(const Op&)>
inline constexpr LadderRules position_rules{
    [](LadderWriter& w, const Op& op, std::size_t which) {
      Flags result;
      for (unsigned bit = 0; bit < op.results[which].bits; ++bit) {
        const auto at = [&](std::size_t i) {
          return which == 1 ? Flag{i != SIZE_MAX} : WideInteger::of(i == SIZE_MAX ? Absent(op) : i).bit(bit);
        };
        result.push_back(Search(w, op, at, [&](auto... in) { return w.flags.choose(in...); }));
      }
      return result;
    },
    [](LadderWriter& w, const Op& op, std::size_t which, const WideInteger& factor) {
      // The flag stands half way between the rungs of the position, so that one search gives both.
      const BitField field = field_of_integer(which == 0 ? w.rungs() : op.shape().bits);
      const std::size_t stride = which == 0 ? w.stride() : field.stride(w.degree);
      if (which == 1 && (w.rungs() > 1 || stride == 1)) return none;
      const auto at = [&](std::size_t i) {
        const WideInteger position = WideInteger::of(i == SIZE_MAX ? Absent(op) : i).wrapped(op.shape());
        const std::array both{which == 0 ? position * factor : position, WideInteger::of(i == SIZE_MAX ? 0 : 1)};
        return w.ladders.clear(std::span(both).first(std::min(op.results.size(), stride)), field.piece, stride,
                               stride / 2);
      };
      const Ladder both = Search(w, op, at, [&](auto... in) { return w.choose(in...); });
      return which == 0 ? both : w.ladders.sum({{both, -static_cast<int>(stride / 2)}});
    }};

inline std::uint32_t search_flags(LadderWriter& w, const Op& op, AtPosition at, AnyChoice choose) {
  std::uint32_t result = at(SIZE_MAX);
  for (std::size_t i = op.operands.size(); i-- > 0;) result = choose(w.bits(op.operands[i])[0], at(i), result);
  return result;
}
inline std::size_t count_of_operands(const Op& op) { return op.operands.size(); }

/// The search for a key in a clear list. A tree that tests only the bits in which rows differ leads to the one row
/// that the key can be. The other bits are compared a byte at a time, each byte under that tree again. A trie would
/// take a CMUX for nearly each bit of each row, and this takes under two for each byte, since rows share the ends of
/// bytes.
class RowSearch {
 public:
  TFHEPP2_RARE RowSearch(const ClearDigits& list, Flags key)
      : list_(&list), key_(std::move(key)), is_tested_(key_.size()) {
    for (std::size_t row = 0; row < list.size(); ++row) {
      if (list(row, divide_up(key_.size(), 2)) == 0) rows_.push_back(row);
    }
    std::sort(rows_.begin(), rows_.end(), [&](std::size_t a, std::size_t b) {
      const std::size_t end = differs_below(a, b);
      return end == 0 ? a < b : bit(b, end - 1);
    });
  }

  TFHEPP2_RARE std::uint32_t write(FlagGraph& flags, AtPosition at, AnyChoice choose) {
    if (rows_.empty()) return at(SIZE_MAX);
    std::uint32_t result = tree(rows_, at, choose);
    for (std::size_t first = 0; first < key_.size(); first += 8) {
      const auto matches = [&](std::size_t row) {
        Flag all = 1;
        for (std::size_t i = first; i < std::min(first + 8, key_.size()); ++i)
          all = is_tested_[i] ? all : flags.both(key_[i] ^ (bit(row, i) ? 0U : 1U), all);
        return all;
      };
      result = choose(tree(rows_, matches, [&](auto... in) { return flags.choose(in...); }), result, at(SIZE_MAX));
    }
    return result;
  }

 private:
  [[nodiscard]] bool bit(std::size_t row, std::size_t i) const { return ((*list_)(row, i / 2) >> i % 2 & 1) == 1; }

  /// One more than the highest bit in which two rows differ, or 0.
  [[nodiscard]] std::size_t differs_below(std::size_t a, std::size_t b) const {
    std::size_t end = key_.size();
    while (end > 0 && bit(a, end - 1) == bit(b, end - 1)) --end;
    return end;
  }

  /// `leaf(row)` for the first of some sorted rows that the key can be. It nests at most once for each bit.
  TFHEPP2_RARE std::uint32_t tree(std::span<const std::size_t> rows, AtPosition leaf, AnyChoice choose) {
    const std::size_t end = differs_below(rows.front(), rows.back());
    if (end == 0) return leaf(rows.front());
    const auto lower = std::ranges::partition_point(rows, [&](std::size_t row) { return !bit(row, end - 1); });
    is_tested_[end - 1] = true;
    const std::uint32_t if_clear = tree({rows.begin(), lower}, leaf, choose);
    const std::uint32_t if_set = tree({lower, rows.end()}, leaf, choose);
    is_tested_[end - 1] = false;
    return choose(key_[end - 1], if_set, if_clear);
  }

  const ClearDigits* list_;
  Flags key_;
  LeanVector<bool> is_tested_;    ///< by bit: on the way to the leaf at hand
  LeanVector<std::size_t> rows_;  ///< those that the key's type can hold, by value
};

inline std::uint32_t search_rows(LadderWriter& w, const Op& op, AtPosition at, AnyChoice choose) {
  if (op.operand_type(0).bits > 1024) throw NeedsRotations{};  // for the stack
  return RowSearch(op.get<ClearDigits>(), w.bits(op.operands[0])).write(w.flags, at, choose);
}
inline std::size_t count_of_rows(const Op& op) { return op.get<ClearDigits>().size(); }

}  // namespace tfhepp2::detail
