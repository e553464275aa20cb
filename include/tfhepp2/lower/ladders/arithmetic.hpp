#pragma once

// Sums, products and the operations that move bits, without rotations.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tfhepp2/lower/ladders/writer.hpp"

namespace tfhepp2::detail {

/// sum += factor * term, for a term of as many bits.
TFHEPP2_RARE inline void add_multiple(FlagGraph& flags, Flags& sum, const Flags& term, const WideInteger& factor) {
  for_each_signed_digit(factor, sum.size(),
                        [&](std::size_t place, int sign) { flags.add_to(sum, term, place, sign < 0); });
}

TFHEPP2_RARE inline Flags sum_bits(LadderWriter& w, const Op& op, std::size_t /*which*/) {
  Flags sum(op.shape().bits);
  for (const Summand& summand : op.get<Summands>()) {
    const Flags x = w.bits(op.operands[summand.x], sum.size());
    const Flags y = summand.is_product() ? w.bits(op.operands[summand.y], sum.size()) : Flags{1};
    for (std::size_t i = 0; i < y.size(); ++i) {
      Flags row = x;
      for (Flag& bit : row) bit = w.flags.both(y[i], bit);
      if (y[i] != 0) add_multiple(w.flags, sum, row, summand.factor.shifted(static_cast<int>(i)));
    }
  }
  return sum;
}

/// A word without the casts that the rungs cannot tell.
inline WordId uncast(const LadderWriter& w, WordId word) {
  for (Op op = w.program().maker(word);
       !w.is_converted(word) && op.is(op::slice) && op.number == 0 && w.survives(op.operands[0], op.shape());)
    op = w.program().maker(word = op.operands[0]);
  return word;
}

/// A word as a sum of others times clear factors, as far as it is one. Each summand names its word.
TFHEPP2_RARE inline Summands terms_of(const LadderWriter& w, WordId word) {
  constexpr std::size_t most = 1024;
  Summands terms;
  std::size_t opened = 0;
  for (Summands waiting{{.x = word}}; !waiting.empty();) {
    const Summand term{.x = uncast(w, static_cast<WordId>(waiting.back().x)), .factor = waiting.back().factor};
    waiting.pop_back();
    const Op op = w.program().maker(static_cast<WordId>(term.x));
    if (w.is_converted(op.first_result) || !op.is(op::sum) || !w.is_exact(op) ||
        std::ranges::any_of(op.get<Summands>(), &Summand::is_product) || opened + op.operands.size() > most) {
      terms.push_back(term);
      continue;
    }
    opened += op.operands.size();
    for (const Summand& own : op.get<Summands>())
      waiting.push_back({.x = op.operands[own.x], .factor = term.factor * own.factor});
  }
  return terms;
}

inline bool has_costly_bits(const LadderWriter& w, WordId word) {
  return w.is_converted(word) || w.program().maker(word).is(op::sum);
}

/// The bits of one factor choose among the shifts of the other's ladder. A word of an upload does so in one product.
TFHEPP2_RARE inline Ladder plain_product(LadderWriter& w, WordId x, WordId y, const WideInteger& factor) {
  if (const WideInteger* value = w.program().constant(x)) return w.ladder(y, factor * *value);
  // Each shift passes on the noise of that ladder. Past about 256 CMUXes in all, it is written anew for each bit.
  const auto can_shift = [&](Ladder ladder, std::size_t bits) {
    const Ladders::Entry& entry = w.ladders[ladder];
    return entry.extent + (bits - 1) * w.stride() <= w.degree && static_cast<double>(bits * bits) * entry.depth <= 256;
  };
  for (const auto& [word, other] : {std::pair{x, y}, std::pair{y, x}}) {
    const Op maker = w.program().maker(word);
    const LadderRules* rules = maker.definition->ladders;
    const std::uint32_t selector = rules != nullptr && rules->word != nullptr ? rules->word(w, maker) : none;
    if (selector == none) continue;
    const Ladder ladder = w.multiplicand(other, factor, maker.shape().bits);
    if (can_shift(ladder, maker.shape().bits)) return w.ladders.multiply(selector, ladder, w.stride());
  }

  const auto price_of_bits = [&](WordId word) { return std::pair{has_costly_bits(w, word), w.used_bits(word)}; };
  if (price_of_bits(y) < price_of_bits(x)) std::swap(x, y);
  const Flags bits = w.bits(x);
  const std::size_t count = std::min<std::size_t>(bits.size(), w.rungs());
  const std::span<const Flag> low = std::span(bits).first(count);
  const Ladder ladder = w.multiplicand(y, factor, count - static_cast<std::size_t>(std::ranges::count(low, 0U)));
  return w.weigh(low, [&](std::size_t i) {
    const int sign = w.program().type(x).is_signed && i + 1 == bits.size() ? -1 : 1;
    return can_shift(ladder, count) ? w.ladders.sum({{ladder, static_cast<int>(i * w.stride()), sign}})
                                    : w.ladder(y, (factor * WideInteger::of(sign)).shifted(static_cast<int>(i)));
  });
}

/// The bits of a sum are costly. So if both factors are sums, each term of the shorter one multiplies the other.
TFHEPP2_RARE inline Ladder product_ladder(LadderWriter& w, WordId x, WordId y, const WideInteger& factor) {
  x = uncast(w, x);
  y = uncast(w, y);
  if (!has_costly_bits(w, x) || !has_costly_bits(w, y)) return plain_product(w, x, y, factor);
  Summands terms = terms_of(w, x);
  if (Summands others = terms_of(w, y); terms[0].x == x || (others[0].x != y && others.size() < terms.size())) {
    terms = std::move(others);
    y = x;
  }
  LeanVector<Ladders::Part> parts;
  for (const Summand& term : terms)
    parts.push_back({plain_product(w, static_cast<WordId>(term.x), y, factor * term.factor)});
  return w.ladders.sum(std::move(parts));
}

TFHEPP2_RARE inline Ladder sum_ladder(LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
  if (!w.is_exact(op)) return none;
  LeanVector<Ladders::Part> parts;
  for (const auto& [x, y, own] : op.get<Summands>()) {
    parts.push_back({y == SIZE_MAX ? w.ladder(op.operands[x], factor * own)
                                   : product_ladder(w, op.operands[x], op.operands[y], factor * own)});
  }
  return w.ladders.sum(std::move(parts));
}

inline bool carries_all(const Op& /*op*/, std::size_t /*i*/) { return true; }

inline constexpr LadderRules sum_rules{.bits = sum_bits, .ladder = sum_ladder, .carries = carries_all, .adds = true};

inline constexpr LadderRules matrix_rules{
    .bits =
        [](LadderWriter& w, const Op& op, std::size_t row) {
          const WideInteger* entry = &op.get<std::vector<WideInteger>>()[row * op.operands.size()];
          Flags sum(op.shape().bits);
          for (const WordId word : op.operands) add_multiple(w.flags, sum, w.bits(word, sum.size()), *entry++);
          return sum;
        },
    .ladder =
        [](LadderWriter& w, const Op& op, std::size_t row, const WideInteger& factor) {
          if (!w.is_exact(op)) return none;
          const WideInteger* entry = &op.get<std::vector<WideInteger>>()[row * op.operands.size()];
          LeanVector<Ladders::Part> parts;
          for (const WordId word : op.operands) parts.push_back({w.ladder(word, factor * *entry++)});
          return w.ladders.sum(std::move(parts));
        },
    .carries = carries_all,
    .adds = true};

inline constexpr LadderRules abs_rules{
    [](LadderWriter& w, const Op& op, std::size_t /*which*/) {
      const Flags x = w.bits(op.operands[0], op.shape().bits + 1);
      Flags result(x.size());
      w.flags.add_to(result, x, 0, true);
      for (std::size_t i = 0; i < x.size(); ++i) result[i] = w.flags.choose(x.back(), result[i], x[i]);
      return result;
    },
    [](LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
      if (!w.is_exact(op)) return none;
      const Flag is_negative = w.bits(op.operands[0], op.shape().bits + 1).back();
      const Ladder negated = w.ladder(op.operands[0], -factor);
      return w.choose(is_negative, negated, w.ladder(op.operands[0], factor));
    }};

inline constexpr LadderRules slice_rules{
    .bits =
        [](LadderWriter& w, const Op& op, std::size_t /*which*/) {
          const int end = op.number + static_cast<int>(op.shape().bits);
          const Flags x = w.bits(op.operands[0], static_cast<std::size_t>(std::max(end, 0)));
          Flags result;
          for (int i = op.number; i < end; ++i) result.push_back(i < 0 ? 0 : x[static_cast<std::size_t>(i)]);
          return result;
        },
    .ladder =
        [](LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
          if (op.number == 0) return w.ladder_as(op.operands[0], op.shape(), factor);
          return op.number < 0 && w.is_exact(op) ? w.ladder(op.operands[0], factor.shifted(-op.number)) : none;
        },
    .carries = [](const Op& op, std::size_t /*i*/) { return op.number <= 0; },
    .only_moves = true};

inline constexpr LadderRules complement_rules{
    .bits =
        [](LadderWriter& w, const Op& op, std::size_t /*which*/) {
          Flags result = w.bits(op.operands[0]);
          for (Flag& bit : result) bit ^= 1U;
          return result;
        },
    .ladder =
        [](LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
          const Ladder negated = w.ladder_as(op.operands[0], op.shape(), -factor);
          return w.ladders.sum({{negated}, {w.constant(WideInteger::of(-1).wrapped(op.shape()) * factor)}});
        },
    .carries = carries_all,
    .only_moves = true};

template <class Function>
inline constexpr LadderRules bitwise_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  Flags result = w.bits(op.operands[0], op.shape().bits);
  const Flags other = w.bits(op.operands[1], result.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto given = [&](Flag own) { return w.flags.choose(other[i], Function{}(own, 1U), Function{}(own, 0U)); };
    result[i] = w.flags.choose(result[i], given(1), given(0));
  }
  return result;
}};

/// A barrel shifter. The distance counts as unsigned.
inline constexpr LadderRules shift_rules{
    [](LadderWriter& w, const Op& op, std::size_t /*which*/) {
      Flags x = w.bits(op.operands[0], std::max(op.shape().bits, op.operand_type(0).bits));
      const Flag fill = op.number == 0 && op.operand_type(0).is_signed ? x.back() : 0;
      const Flags distance = w.index(op.operands[1]);
      const std::size_t used_bits = index_bits(x.size());
      for (std::size_t bit = 0; bit <= used_bits; ++bit) {
        const Flag moves = bit < used_bits ? distance[bit] : w.flags.any(std::span(distance).subspan(used_bits));
        const Flags before = x;
        for (std::size_t i = 0; i < x.size(); ++i) {
          const std::size_t from = op.number == 1 ? i - (std::size_t{1} << bit) : i + (std::size_t{1} << bit);
          x[i] = w.flags.choose(moves, from < x.size() ? before[from] : fill, before[i]);
        }
      }
      return x;
    },
    [](LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
      const WideInteger* distance = w.program().constant(op.operands[1]);
      if (op.number == 0 || distance == nullptr || distance->wrapped({8, false}) != *distance || !w.is_exact(op))
        return none;
      return w.ladder(op.operands[0], factor.shifted(static_cast<int>(distance->word(0))));
    }};

/// Each bit of the distance turns the word by its worth, modulo the width.
inline constexpr LadderRules rotate_rules{[](LadderWriter& w, const Op& op, std::size_t /*which*/) {
  Flags x = w.bits(op.operands[0], op.shape().bits);
  const Flags distance = w.bits(op.operands[1]);
  std::size_t worth = 1 % x.size();
  for (std::size_t bit = 0; bit < distance.size(); ++bit, worth = 2 * worth % x.size()) {
    const bool is_negative = op.operand_type(1).is_signed && bit + 1 == distance.size();
    const std::size_t right = (op.number == 1) == is_negative ? worth : x.size() - worth;
    const Flags before = x;
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] = w.flags.choose(distance[bit], before[(i + right) % x.size()], before[i]);
  }
  return x;
}};

inline constexpr LadderRules popcount_rules{
    .bits =
        [](LadderWriter& w, const Op& op, std::size_t /*which*/) {
          Flags count(index_bits(op.shape().bits + 1));
          Flags term(count.size());
          for (const Flag bit : w.bits(op.operands[0], op.shape().bits)) {
            term[0] = bit;
            w.flags.add_to(count, term, 0, false);
          }
          return count;
        },
    .ladder =
        [](LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
          if (!w.is_exact(op)) return none;
          LeanVector<Ladders::Part> parts;
          for (const Flag bit : w.bits(op.operands[0], op.shape().bits))
            parts.push_back({w.choose(bit, w.constant(factor), 0)});
          return w.ladders.sum(std::move(parts));
        },
    .adds = true};

}  // namespace tfhepp2::detail
