#pragma once

// Functions that read a word's bits in turn and keep a small state: counts of zeros, and division by a small constant.
// They take a CMUX for each bit and each state.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/lower/ladders/writer.hpp"

namespace tfhepp2::detail {

/// The flag or the ladder that stands for a clear result.
using AtValue = FunctionRef<std::uint32_t(const WideInteger&)>;
/// Gives `at(result)` of an operation, by choices among those.
using Automaton = std::uint32_t (*)(LadderWriter&, const Op&, AtValue at, AnyChoice choose);

TFHEPP2_RARE inline Flags automaton_bits(LadderWriter& w, const Op& op, Automaton automaton) {
  Flags result;
  for (unsigned bit = 0; bit < op.shape().bits; ++bit) {
    const auto at = [&](const WideInteger& value) { return Flag{value.bit(bit)}; };
    result.push_back(automaton(w, op, at, [&](auto... in) { return w.flags.choose(in...); }));
  }
  return result;
}

TFHEPP2_RARE inline Ladder automaton_ladder(LadderWriter& w, const Op& op, Automaton automaton,
                                            const WideInteger& factor) {
  const auto at = [&](const WideInteger& value) { return w.constant(value.wrapped(op.shape()) * factor); };
  return automaton(w, op, at, [&](auto... in) { return w.choose(in...); });
}

inline std::uint32_t count_zero_bits(LadderWriter& w, const Op& op, AtValue at, AnyChoice choose) {
  const Flags bits = w.bits(op.operands[0], op.shape().bits);
  std::uint32_t result = at(WideInteger::of(bits.size()));
  for (std::size_t count = bits.size(); count-- > 0;)
    result = choose(bits[op.number == 1 ? bits.size() - 1 - count : count], at(WideInteger::of(count)), result);
  return result;
}

inline constexpr LadderRules count_zeros_rules{
    [](LadderWriter& w, const Op& op, std::size_t /*which*/) { return automaton_bits(w, op, count_zero_bits); },
    [](LadderWriter& w, const Op& op, std::size_t /*which*/, const WideInteger& factor) {
      return automaton_ladder(w, op, count_zero_bits, factor);
    }};

/// Long division from the top bit down, whose state is the remainder so far.
///
/// A negative dividend a is divided by its size, which is ~a + 1. So its complemented bits are read, and a last
/// remainder of d - 1 adds one more to the quotient.
class LongDivision {
 public:
  /// Past this many remainders, their CMUXes take longer than digits do.
  static constexpr std::uint64_t largest_divisor = 1024;

  /// A narrow dividend is a table, and the bits of a sum are too costly to read in every state.
  static bool applies(const Program& program, const Op& op) {
    const LadderRules* of_dividend = program.maker(op.operands[0]).definition->ladders;
    if (of_dividend != nullptr && of_dividend->adds) return false;
    const WideInteger* divisor = program.constant(op.operands[1]);
    return divisor != nullptr && divisor->wrapped({16, false}) == *divisor && divisor->word(0) > 1 &&
           divisor->word(0) <= largest_divisor && op.operand_type(0).bits > most_tabulated_bits;
  }

  LongDivision(LadderWriter& w, const Op& op)
      : bits_(w.bits(op.operands[0], op.operand_type(0).bits + 1)),
        divisor_(static_cast<std::size_t>(w.program().constant(op.operands[1])->word(0))),
        sign_(bits_.back()) {
    while (!bits_.empty() && bits_.back() == sign_) bits_.pop_back();
  }

  TFHEPP2_RARE static std::uint32_t remainder(LadderWriter& w, const Op& op, AtValue at, AnyChoice choose) {
    const LongDivision own(w, op);
    const auto of_sign = [&](Flag sign) {
      const auto end = [&](std::size_t rest) {
        return at(sign == 1 ? -WideInteger::of((rest + 1) % own.divisor_) : WideInteger::of(rest));
      };
      return own.walk(sign, end, [](std::size_t /*place*/, std::uint32_t next) { return next; }, choose);
    };
    return own.by_sign(of_sign, choose);
  }

  /// `none` if the result's type may wrap it.
  TFHEPP2_RARE static Ladder quotient_ladder(LadderWriter& w, const Op& op, const WideInteger& factor) {
    if (op.shape().bits < w.rungs() && !holds(op.shape(), op.operand_type(0).shape())) return none;
    const LongDivision own(w, op);
    const auto choose = [&](auto... in) { return w.choose(in...); };
    const auto of_sign = [&](Flag sign) {
      const WideInteger unit = sign == 1 ? -factor : factor;
      const auto end = [&](std::size_t rest) { return sign == 1 && rest + 1 == own.divisor_ ? w.constant(unit) : 0; };
      const auto count = [&](std::size_t place, Ladder next) {
        return w.ladders.sum({{next}, {w.constant(unit.shifted(static_cast<int>(place)))}});
      };
      return own.walk(sign, end, count, choose);
    };
    return own.by_sign(of_sign, choose);
  }

  /// If the dividend may be negative, the bits come from a table, for which it must have few of its own.
  TFHEPP2_RARE static Flags quotient_bits(LadderWriter& w, const Op& op) {
    const LongDivision own(w, op);
    if (own.sign_ != 0) return bits_of_entry(w.flags, w.table_of(op, 0), op.shape().bits);
    Flags result;
    for (std::size_t bit = 0; bit < op.shape().bits; ++bit) {
      const auto count = [&](std::size_t place, Flag next) { return place == bit ? 1 : next; };
      result.push_back(own.walk(
          0, [](std::size_t /*rest*/) { return Flag{}; }, count, [&](auto... in) { return w.flags.choose(in...); }));
    }
    return result;
  }

 private:
  [[nodiscard]] std::uint32_t by_sign(FunctionRef<std::uint32_t(Flag)> of_sign, AnyChoice choose) const {
    if (sign_ < 2) return of_sign(sign_);
    const std::uint32_t negative = of_sign(1);
    return choose(sign_, negative, of_sign(0));
  }

  /// It writes from the last bit back: for each remainder that the bits above can leave, what comes of it.
  /// `end(remainder)` is the outcome, and `count(place, next)` that of `next` with this bit of the quotient set.
  [[nodiscard]] std::uint32_t walk(Flag sign, FunctionRef<std::uint32_t(std::size_t)> end,
                                   FunctionRef<std::uint32_t(std::size_t, std::uint32_t)> count,
                                   AnyChoice choose) const {
    const auto remainders = [&](std::size_t read) {
      return read < index_bits(divisor_) ? std::size_t{1} << read : divisor_;
    };
    LeanVector<std::uint32_t> outcomes;
    for (std::size_t rest = 0; rest < remainders(bits_.size()); ++rest) outcomes.push_back(end(rest));
    for (std::size_t place = 0; place < bits_.size(); ++place) {
      const LeanVector<std::uint32_t> later = std::exchange(outcomes, {});
      const auto after = [&](std::size_t sum) {
        return sum < divisor_ ? later[sum] : count(place, later[sum - divisor_]);
      };
      for (std::size_t rest = 0; rest < remainders(bits_.size() - 1 - place); ++rest) {
        const std::uint32_t if_set = after(2 * rest + 1);
        outcomes.push_back(choose(bits_[place] ^ sign, if_set, after(2 * rest)));
      }
    }
    return outcomes[0];
  }

  Flags bits_;  ///< below those that repeat the sign
  std::size_t divisor_;
  Flag sign_;
};

/// For an operation whose result `Quotient` is that, and whose other result is the remainder.
template <std::size_t Quotient>
inline constexpr LadderRules division_rules{
    .bits =
        [](LadderWriter& w, const Op& op, std::size_t which) {
          return which == Quotient ? LongDivision::quotient_bits(w, op)
                                   : automaton_bits(w, op, LongDivision::remainder);
        },
    .ladder =
        [](LadderWriter& w, const Op& op, std::size_t which, const WideInteger& factor) {
          return which == Quotient ? LongDivision::quotient_ladder(w, op, factor)
                                   : automaton_ladder(w, op, LongDivision::remainder, factor);
        },
    .applies = LongDivision::applies};

}  // namespace tfhepp2::detail
