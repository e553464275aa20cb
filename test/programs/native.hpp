#pragma once

// What the manual says that each operation gives, in plain C++ that uses nothing of the library.

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "program.hpp"

namespace programs::native {

using Bits = tfhepp2::Uint128;

inline Number quotient(Number a, Number b) { return b == 0 ? -1 : a / b; }
inline Number remainder(Number a, Number b) { return b == 0 ? a : a % b; }
inline Number truth(bool condition) { return condition ? 1 : 0; }

inline Numbers overflowing(const Leaf& t, Number exact) { return {exact, truth(t.wrap(exact) != exact)}; }

/// A clear operand that is past the end that `min` or `max` goes to would be the result.
inline Number least(const Leaf& t, Number a, Number b) { return t.fit(std::min(a, b)); }
inline Number most(const Leaf& t, Number a, Number b) { return t.fit(std::max(a, b)); }
inline Number choice(const Leaf& t, Number condition, Number a, Number b) {
  const Numbers both{t.fit(b), t.fit(a)};
  return both[condition != 0 ? 1 : 0];
}

inline bool is_past(const Leaf& t, Number by) {
  const Number width = t.bits;
  return by < 0 || by >= width;
}
inline Number shift_left(const Leaf& t, Number a, Number by) {
  return is_past(t, by) ? 0 : t.pattern(static_cast<Number>(static_cast<Bits>(a) << by));
}
inline Number shift_right(const Leaf& t, Number a, Number by) { return a >> (is_past(t, by) ? t.bits : by); }
inline Number rotate_left(const Leaf& t, Number a, Number by) {
  by = (by % t.bits + t.bits) % t.bits;
  return shift_left(t, a, by) | t.pattern(a) >> (t.bits - by);
}

inline std::uint64_t word(const Leaf& t, Number a) { return static_cast<std::uint64_t>(t.pattern(a)); }
inline Number leading_zeros(const Leaf& t, Number a) { return Number{t.bits} - 64 + std::countl_zero(word(t, a)); }
inline Number trailing_zeros(const Leaf& t, Number a) { return std::min<Number>(t.bits, std::countr_zero(word(t, a))); }

/// Modulo 2^128.
inline Number inner(const Numbers& a, const Numbers& b) {
  Bits total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) total += static_cast<Bits>(a[i]) * static_cast<Bits>(b[i]);
  return static_cast<Number>(total);
}
inline Number total(const Numbers& a) { return inner(a, Numbers(a.size(), 1)); }

inline Numbers differences(Numbers list, Number subtracted) {
  for (Number& x : list) x -= subtracted;
  return list;
}

inline Numbers each_unequal(Numbers a, const Numbers& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = truth(a[i] != b[i]);
  return a;
}

/// One of many functions into [0, 2^bits), by its seed: a scramble, of which some digits are constant, or a line.
inline unsigned table(Number seed, Number x, unsigned bits) {
  const auto s = static_cast<std::uint64_t>(seed);
  const auto input = static_cast<std::uint64_t>(x);
  const std::uint64_t scramble = (input + s) * (input ^ 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U >> 40U;
  const std::uint64_t value = s % 3 == 0 ? scramble : s % 3 == 1 ? scramble & s : input * (s / 3 % 5) + s;
  return static_cast<unsigned>(value % (1U << bits));
}

// Lists. An element is `each` numbers.

inline Numbers element(const Numbers& list, Number index, std::size_t each = 1) {
  if (index < 0 || index * static_cast<Number>(each) >= std::ssize(list))
    return Numbers(each);  // NOLINT(*-braced-init-list)
  const Number* first = list.data() + static_cast<std::size_t>(index) * each;
  return {first, first + each};
}

inline Numbers with_element(Numbers list, Number index, Number value) {
  if (index >= 0 && index < std::ssize(list)) list[static_cast<std::size_t>(index)] = value;
  return list;
}

inline Number inside(const Numbers& list, Number index) {
  return index >= 0 && index < std::ssize(list) ? index : throw Refusal();
}

inline Numbers column(const Numbers& list, std::size_t which, std::size_t each) {
  Numbers numbers;
  for (std::size_t i = which; i < list.size(); i += each) numbers.push_back(list[i]);
  return numbers;
}

inline Numbers joined(Numbers a, const Numbers& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// The first position or else the length, and whether there is one.
inline Numbers position(const Numbers& list, Number value) {
  const auto found = std::find(list.begin(), list.end(), value);
  return {found - list.begin(), truth(found != list.end())};
}

inline Number count_between(const Numbers& list, Number low, Number end) {
  return std::count_if(list.begin(), list.end(), [&](Number x) { return x >= low && x < end; });
}

/// The positions of the keys, from the least or from the largest. Equal ones keep their order.
inline Numbers ranking(const Numbers& keys, bool descending = false) {
  Numbers order(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::size_t before = 0;
    for (std::size_t j = 0; j < keys.size(); ++j)
      before += (keys[j] == keys[i] ? j < i : (keys[j] > keys[i]) == descending) ? 1U : 0U;
    order[before] = static_cast<Number>(i);
  }
  return order;
}

/// The elements at the first `count` of some positions.
inline Numbers arranged(const Numbers& list, const Numbers& order, std::size_t count = SIZE_MAX) {
  Numbers result;
  for (std::size_t i = 0; i < std::min(count, order.size()); ++i)
    result = joined(result, element(list, order[i], list.size() / order.size()));
  return result;
}

// Fixed point.

/// The two integers next to a / b, which are one if that is exact.
inline Numbers neighbours(Number a, Number b) {
  if (b == 0) throw Refusal();
  const Number beyond = a % b == 0 ? 0 : (a < 0) == (b < 0) ? 1 : -1;
  return {a / b, a / b + beyond};
}

/// The nearest number with `to` fraction bits. A tie goes up.
inline Number rescaled(Number a, unsigned from, unsigned to) { return ((2 * a << to >> from) + 1) >> 1; }

/// A clear `double` in the units of a type, and the reverse.
inline Number nearest(const Leaf& t, Number a) { return rescaled(a, real_fraction, t.fraction); }
inline Number fine(const Leaf& t, Number a) { return rescaled(a, t.fraction, real_fraction); }

inline Number root(Number a) {
  if (a < 0) return 0;
  const auto near = static_cast<Number>(std::sqrt(static_cast<double>(a)));
  return near * near > a ? near - 1 : near;
}

inline double real(const Leaf& t, Number a) { return static_cast<double>(a) / (1U << t.fraction); }

/// The two numbers next to y, as far as the type goes.
inline Numbers saturated(const Leaf& t, double y) {
  const double units =
      std::clamp(y * (1U << t.fraction), static_cast<double>(t.least()), static_cast<double>(t.most()));
  return {static_cast<Number>(std::floor(units)), static_cast<Number>(std::ceil(units))};
}

// Floating point, whose numbers are bits; money; and dates.

inline float real_of(Number bits) { return std::bit_cast<float>(static_cast<std::int32_t>(bits)); }
inline Number bits_of(double exact) {
  return std::isnan(exact) ? 0x7fc00000 : std::bit_cast<std::int32_t>(static_cast<float>(exact));
}

inline Number truncated(const Leaf& t, double x) {
  return std::isnan(x)
             ? 0
             : static_cast<Number>(std::clamp(x, static_cast<double>(t.least()), static_cast<double>(t.most())));
}
inline Number clamped(const Leaf& t, Number a) { return std::clamp(a, t.least(), t.most()); }

/// To the nearest, where a tie goes away from zero.
inline Number rounded_quotient(Number a, Number b) { return b == 0 ? -1 : a / b + 2 * (a % b) / b; }

inline std::chrono::year_month_day date_of(Number days) {
  return std::chrono::sys_days(std::chrono::days(static_cast<int>(days)));
}

// Queries.

/// `function` of the values in each of three groups, or 0 for one without any.
inline Numbers by_group(const Numbers& keys, const Numbers& values,
                        const std::function<Number(const Numbers&)>& function) {
  std::vector<Numbers> groups(3);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] >= 0 && keys[i] < 3) groups[static_cast<std::size_t>(keys[i])].push_back(values[i]);
  }
  Numbers results;
  for (const Numbers& group : groups) results.push_back(group.empty() ? 0 : function(group));
  return results;
}

inline Number size_of(const Numbers& a) { return std::ssize(a); }
inline Number mean(const Numbers& a) { return total(a) / size_of(a); }
inline Number variance(const Numbers& a) {
  return (size_of(a) * inner(a, a) - total(a) * total(a)) / (size_of(a) * size_of(a));
}

/// The values of both lists, in order and once each, and then zeros.
inline Numbers common(const Numbers& a, const Numbers& b) {
  Numbers both;
  for (const Number x : arranged(a, ranking(a))) {
    if (position(b, x)[1] == 1 && position(both, x)[1] == 0) both.push_back(x);
  }
  both.resize(a.size());
  return both;
}

// Text.

inline Number part_of(Number text, Number first, Number count = -1) {
  const std::string bytes = string_of(text);
  return number_of(
      bytes.substr(std::min(static_cast<std::size_t>(first), bytes.size()), static_cast<std::size_t>(count)));
}

/// Whether a text matches a pattern whose escape is `!`.
inline bool matches(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '%') return matches(text, pattern.substr(1)) || (!text.empty() && matches(text.substr(1), pattern));
  const std::size_t length = pattern[0] == '!' ? 2 : 1;
  return !text.empty() && length <= pattern.size() && (pattern[0] == '_' || pattern[length - 1] == text[0]) &&
         matches(text.substr(1), pattern.substr(length));
}

/// A clear pattern may not end in an escape.
inline std::string whole_pattern(Number pattern) {
  std::string text = string_of(pattern);
  if ((text.size() - (text.find_last_not_of('!') + 1)) % 2 == 1) throw Refusal();
  return text;
}

inline Number change_case(Number text, char from, char to) {
  std::string bytes = string_of(text);
  for (char& byte : bytes) byte = byte >= from && byte < from + 26 ? static_cast<char>(byte - from + to) : byte;
  return number_of(bytes);
}

inline Numbers text_position(Number text, Number part, std::size_t capacity) {
  const std::size_t place = string_of(text).find(string_of(part));
  return {static_cast<Number>(std::min(place, capacity)), truth(place != std::string::npos)};
}

/// Numbers that are ordered as these texts of two bytes are.
inline Numbers text_keys(Numbers texts) {
  for (Number& text : texts) text = text % 256 * 256 + text / 256;
  return texts;
}

}  // namespace programs::native
