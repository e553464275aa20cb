#pragma once

// Choices among numerals by an encrypted flag or index. Their digits may be left with more noise than a bootstrap's.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/lower/digits/comparison.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/tables/clear_digits.hpp"

namespace tfhepp2::detail {

/// `select` by tables, for a condition that is 0 or 8. It takes a bootstrap a digit, and leaves that with the noise of
/// the bootstrap and of b's, unless either is a constant.
TFHEPP2_RARE inline Numeral select_by_eight(Builder& builder, const Wire& eight, const Numeral& a, const Numeral& b,
                                            bool other) {
  if (eight.is_constant()) return (eight.low != 0) != other ? a : b;
  // The result is one candidate, plus the step to the other if that is chosen. A step has at most 7 values, so one
  // table reads it beside the condition.
  const auto choose = [&](const Wire& x, const Wire& y) {
    const bool from_x = x.is_constant();
    const Wire& base = from_x ? x : y;
    const Wire step = (from_x ? y : x) - base;
    const auto change = [&](int value) {
      return (value >= 8) == from_x ? 0 : std::min(value % 8 + step.low, step.high);
    };
    return base + builder.lookup(eight + (step + -step.low), change);
  };
  Numeral result = b;
  for (std::size_t i = 0; i < b.digits.size(); ++i) {
    const Wire& x = a.digits[i];
    const Wire& y = b.digits[i];
    // Beside a constant, a bootstrap of its own gives a clean digit.
    const Wire digit = !other ? choose(x, y) : x.is_constant() || y.is_constant() ? choose(y, x) : x + y - choose(x, y);
    result.digits[i] = digit.within(0, std::max(x.high, y.high));
  }
  return result;
}

/// `condition ? a : b`, for numerals of one shape. With `other`, it gives the one that is not chosen, and shares what
/// work it can with that choice.
TFHEPP2_RARE inline Numeral select(Builder& builder, const Wire& condition, const Numeral& a, const Numeral& b,
                                   bool other = false) {
  if (condition.is_constant() || !builder.moves()) {
    if (condition.is_constant() || !b.clear())
      return select_by_eight(builder, builder.lookup(condition, [](int value) { return 8 * value; }), a, b, other);
    Numeral result = b;
    for (std::size_t i = 0; i < b.digits.size(); ++i) {
      const auto choose = [&](int flag, int digit) { return (flag == 1) != other ? digit : b.digits[i].low; };
      result.digits[i] = builder.lookup(condition, a.digits[i], choose);
    }
    return result;
  }
  const auto candidate = [&](std::size_t i, int chosen) { return (chosen == 1 ? a : b).digits[i]; };
  return {move_blocks(builder, other ? negated(condition) : condition, b.digits.size(), candidate), b.shape};
}

TFHEPP2_RARE inline Numeral extreme(Builder& builder, const Numeral& a, const Numeral& b, IntegerShape shape,
                                    bool larger) {
  // Both extremes, of both orders, ask the same question and move the same digits.
  if (b.precedes(a)) return extreme(builder, b, a, shape, larger);
  const Numeral x = resize(builder, a, shape);
  const Numeral y = resize(builder, b, shape);
  if (builder.moves()) return select(builder, compare(builder, a, b, if_below), x, y, larger);
  return select_by_eight(builder, compare(builder, a, b, {8, 0, 0}), x, y, larger);
}

/// One wire for the first two digits of an index.
TFHEPP2_RARE inline Wire digit_pair(Builder& builder, std::span<const Wire> index) {
  const Wire pair = 4 * index[1] + index[0];
  return builder.readable(pair.wrapping(0, box_count - 1)) ? pair
                                                           : 4 * builder.clean(index[1]) + builder.clean(index[0]);
}

/// The element that the digits of an unsigned index name, or zero if there is none. The elements lie end to end, and
/// the index can reach them all. It needs `Builder::moves`.
///
/// Each level of the tree divides the elements by 16, at a rotation for each digit that is left.
TFHEPP2_RARE inline Numeral move_element(Builder& builder, LeanVector<Wire> elements, std::span<const Wire> index,
                                         IntegerShape shape) {
  const std::size_t width = shape.digits();
  while (elements.size() > width) {
    const bool by_pair = elements.size() > 4 * width;
    const Wire place = by_pair ? digit_pair(builder, index) : index[0];
    index = index.subspan(by_pair ? 2 : 1);
    LeanVector<Wire> chosen;
    for (std::size_t first = 0; first < elements.size(); first += (by_pair ? 16 : 4) * width) {
      const auto candidate = [&](std::size_t i, int element) {
        const std::size_t at = first + static_cast<std::size_t>(element) * width + i;
        return at < elements.size() ? elements[at] : Wire{};
      };
      for (const Wire& digit : move_blocks(builder, place, width, candidate)) chosen.push_back(digit);
    }
    elements = std::move(chosen);
  }
  const Wire outside = is_nonzero(builder, {{index.data(), index.data() + index.size()}, {}});
  return select(builder, outside, Numeral::constant({}, shape), {std::move(elements), shape});
}

/// `sum + term`, which is known to lie in [0, largest], as where at most one of many terms is not zero. The sum is
/// cleaned first if it must be.
TFHEPP2_RARE inline Wire add_bounded(Builder& builder, const Wire& sum, const Wire& term, int largest) {
  const Wire larger = (sum + term).within(0, largest);
  return is_movable(builder.model(), builder.noise(larger), 4, ordinary_unit) || builder.is_clean(sum)
             ? larger
             : (builder.clean(sum) + term).within(0, largest);
}

/// The element that any index names, or zero, with any keys. `digit(element, i)` is digit i of an element.
TFHEPP2_RARE inline Numeral element_at(Builder& builder, std::size_t size,
                                       FunctionRef<Wire(std::size_t, std::size_t)> digit, const Numeral& index,
                                       IntegerShape shape) {
  size = reachable(size, index.shape);
  Numeral result = Numeral::constant({}, shape);
  if (size > 0 && builder.moves()) {
    LeanVector<Wire> elements;
    for (std::size_t j = 0; j < size * shape.digits(); ++j)
      elements.push_back(digit(j / shape.digits(), j % shape.digits()));
    return move_element(builder, std::move(elements), index.digits, shape);
  }
  for (std::size_t j = 0; j < size; ++j) {
    const Wire hit = compare(builder, index, Numeral::constant(WideInteger::of(j), index.shape), if_equal);
    for (std::size_t i = 0; i < shape.digits(); ++i) {
      const Wire term = builder.lookup(hit, digit(j, i), [](int bit, int value) { return bit * value; });
      result.digits[i] = add_bounded(builder, result.digits[i], term, (1 << shape.digit_bits(i)) - 1);
    }
  }
  return result;
}

/// The first of up to four flags that is set, or anything if none is.
TFHEPP2_RARE inline Wire first_of_four(Builder& builder, std::span<const Wire> flags) {
  if (flags.size() == 1) return {};
  if (flags.size() == 4) {
    const Wire all = 4 * flags[0] + 2 * flags[1] + flags[2];
    if (builder.readable(all))
      return builder.lookup(all, [](int value) { return 3 - std::bit_width(static_cast<unsigned>(value)); });
  }
  const auto place = [](int flag, int later) { return flag == 1 ? 0 : later + 1; };
  return builder.lookup(flags[0], first_of_four(builder, flags.subspan(1)), place);
}

/// The position of the first flag that is set, or else `absent`; and whether there is one. It takes under a rotation
/// for each flag, and no carries.
///
/// Each level joins four runs, and gives their positions one more digit.
TFHEPP2_RARE inline LeanVector<Numeral> first_set(Builder& builder, std::span<const Wire> flags,
                                                  const Numeral& absent) {
  if (flags.empty()) return {absent, Numeral::bit({})};
  LeanVector<Wire> found(flags.data(), flags.data() + flags.size());
  LeanVector<Wire> positions;  // end to end
  unsigned width = 0;
  for (; found.size() > 1; ++width) {
    LeanVector<Wire> joined_found;
    LeanVector<Wire> joined_positions;
    for (std::size_t first = 0; first < found.size(); first += 4) {
      const auto four = std::span(found).subspan(first, std::min<std::size_t>(found.size() - first, 4));
      const Wire run = first_of_four(builder, four);
      if (width > 0) {
        const auto digit = [&](std::size_t element, std::size_t i) { return positions[(first + element) * width + i]; };
        const Numeral lower = element_at(builder, four.size(), digit, {{run}, {2, false}}, {2 * width, false});
        joined_positions.append(lower.digits.begin(), lower.digits.end());
      }
      joined_positions.push_back(run);
      joined_found.push_back(is_nonzero(builder, {{four.data(), four.data() + four.size()}, {}}));
    }
    found = std::move(joined_found);
    positions = std::move(joined_positions);
  }
  positions.resize(std::max(width, 1U));
  const Numeral position = resize(builder, {positions, {2 * std::max(width, 1U), false}}, absent.shape);
  return {select(builder, found[0], position, absent), Numeral::bit(found[0])};
}

}  // namespace tfhepp2::detail
