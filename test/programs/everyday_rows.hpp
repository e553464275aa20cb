#pragma once

// The operations on floating point, money, enums and times; queries; and what a service adds. rows.hpp explains a row.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "other_rows.hpp"

namespace programs {

template <class P>
void add_floats(Rows<P>& table) {
  table.start({.name = "floats", .theme = 0.15});
  constexpr Types<float> one;
  // A double has over twice the bits, so rounding to it first changes nothing.
  table.template add_binary<float>(one, CALL(a + b), NATIVE(native::bits_of(double{real_of(a)} + real_of(b))));
  table.template add<Each, Each>(one, CALL(a - b), NATIVE(native::bits_of(double{real_of(a)} - real_of(b))));
  table.template add_binary<float>(one, CALL(a * b), NATIVE(native::bits_of(double{real_of(a)} * real_of(b))),
                                   {.weight = 0.5});
  constexpr Traits rare{.weight = 0.2};
  table.template add<Each, Each>(one, CALL(a / b), NATIVE(native::bits_of(double{real_of(a)} / real_of(b))), rare);
  table.template add<Each>(one, CALL(sqrt(a)), NATIVE(native::bits_of(std::sqrt(real_of(a)))), rare);
  table.template add<Each, Each>(one, CALL(cast<float>(cast<double>(a) + cast<double>(b))),
                                 NATIVE(native::bits_of(double{real_of(a)} + real_of(b))), rare);
  table.template add<Each>(one, CALL(-a), NATIVE(a ^ 0x80000000));
  table.template add<Each>(one, CALL(abs(a)), NATIVE(a & 0x7fffffff));
  table.template add<Each>(one, CALL(std::pair{isnan(a), isfinite(a)}),
                           NATIVE(Numbers{std::isnan(real_of(a)), std::isfinite(real_of(a))}));
  table.template add_binary<float>(one, CALL(a < b), NATIVE(real_of(a) < real_of(b)));
  table.template add<Each, Each>(one, CALL(a != b), NATIVE(real_of(a) != real_of(b)));
  table.template add<Each, Each>(one, CALL(max(a, b)), NATIVE(real_of(a) < real_of(b) ? b : a));
  table.template add<Each>(one, CALL(cast<std::int16_t>(a)), NATIVE(truncated(Codec<std::int16_t>::leaf, real_of(a))));
  table.template add<Each>(Types<Int<5>, std::uint32_t, Fixed<8, 8>>{}, CALL(cast<float>(a)),
                           NATIVE(native::bits_of(real(t, a))), {.weight = 0.5});
}

template <class P>
void add_coded(Rows<P>& table) {
  table.start({.name = "coded", .theme = 0.4});
  constexpr Types<Money, Days> quantities;
  constexpr auto ordered = quantities + Types<Colour>{};
  table.template add<Each, Each>(quantities, CALL(a - b), NATIVE(a - b));
  table.template add<List<Each>>(quantities, CALL(sum(a)), NATIVE(total(a)));
  table.template add<Each, Int<5>>(quantities, CALL(a * b), NATIVE(a * b));
  table.template add<Each, Each>(ordered, CALL(a < b), NATIVE(a < b));
  table.template add<Each, Clear<Each>>(ordered, CALL(a >= b), NATIVE(a >= b));
  table.template add<Each, Each>(ordered, CALL(min(a, b)), NATIVE(std::min(a, b)));
  table.template add<bool, Each, Clear<Each>>(coded, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c), {.weight = 0.5});
  table.template add<Each>(Types<Int<5>>{}, CALL(cast<std::uint8_t>(cast<Colour>(a))), NATIVE(a));

  constexpr Types<Money> money;
  table.template add_binary<Money>(money, CALL(a * b), NATIVE(rounded_quotient(a * b, 100)), {.weight = 0.5});
  table.template add<Each, Each>(money, CALL(a / b), NATIVE(rounded_quotient(100 * a, b)), {.weight = 0.3});
  table.template add<Each>(money, CALL(cast<Money>(cast<Decimal<5, 1>>(a))), NATIVE(10 * rounded_quotient(a, 10)));
  table.template add<Each>(money, CALL(cast<Int<5>>(a)), NATIVE(a / 100));

  constexpr Types<Days> days;
  table.template add<Each, Weeks>(days, CALL(a + b), NATIVE(a + 7 * b));
  table.template add<Each, Weeks>(days, CALL(a <= b), NATIVE(a <= 7 * b));
  table.template add<Clear<Each>, Weeks>(days, CALL(a < b), NATIVE(a < 7 * b));
  table.template add<Each>(days, CALL(cast<Weeks>(a)), NATIVE(a / 7));
  using std::chrono::sys_days;
  using std::chrono::year_month_day;
  table.template add<Each>(days, CALL(year_of(cast<year_month_day>(sys_days() + a))),
                           NATIVE(static_cast<int>(date_of(a).year())), {.weight = 0.1});
  table.template add<Each>(days, CALL(cast<Days>(cast<sys_days>(cast<year_month_day>(sys_days() + a)) - sys_days())),
                           NATIVE(a), {.weight = 0.1});
}

template <class Key, class Value>
auto groups_of(const std::vector<Key>& keys, const std::vector<Value>& values) {
  return group_by(detail::map_indices(keys.size(), [&](std::size_t i) { return std::pair{keys[i], values[i]}; }), 3,
                  &std::pair<Key, Value>::first);
}

inline constexpr auto second = [](const auto& pair) { return pair.second; };

template <class A>
auto sorted_by(std::vector<A> values, const auto& compare) {
  sort(values, compare);
  return values;
}

template <class P>
void add_queries(Rows<P>& table) {
  table.start({.name = "queries", .theme = 0.3});
  constexpr Types<Int<5>> one;
  using Codes = List<UInt<3>>;
  table.template add<List<Each>>(one, CALL(group_by(a, 3).template count<std::uint8_t>()),
                                 NATIVE(by_group(a, a, native::size_of)));
  table.template add<Codes, List<Each>>(Types<Int<5>, Money>{}, CALL(groups_of(a, b).sum(second)),
                                        NATIVE(by_group(a, b, total)));
  table.template add<Codes, List<Each>>(one, CALL(groups_of(a, b).mean(second)), NATIVE(by_group(a, b, mean)),
                                        {.weight = 0.5});
  table.template add<Codes, List<Each>>(one, CALL(cast<std::uint8_t>(groups_of(a, b).variance(second)[1])),
                                        NATIVE(by_group(a, b, variance)[1]), {.weight = 0.3});
  table.template add<List<Each>>(one, CALL(sorted_by(a, [](const auto& x, const auto& y) { return x > y; })),
                                 NATIVE(arranged(a, ranking(a, true))));
  table.template add<List<Each>>(one, CALL(distinct(a).first), NATIVE(common(a, a)));
  table.template add<List<Each>, List<Each>>(one, CALL(set_intersection(a, b).first), NATIVE(common(a, b)),
                                             {.weight = 0.5, .longest = 4});
  table.template add<List<Each>, List<Each>>(one, CALL(join(a, b, std::identity{}, std::identity{})[0]),
                                             NATIVE(Numbers{a[0] * position(b, a[0])[1], position(b, a[0])[1]}),
                                             {.weight = 0.5, .longest = 4});
}

template <class A>
auto shuffled(std::vector<A> values) {
  shuffle(values, "seed");
  return values;
}

/// Takes a random value on and off again.
template <class Server, class A>
auto remasked(const Server& server, const A& value) {
  const auto mask = server.template random<detail::ValueOf<A>>("seed");
  return value + mask - mask;
}

template <class Server, class A>
auto restored(const Server& server, const std::vector<A>& values, const A& first) {
  auto list = server.store(values);
  list.append(server.store(first));
  list.set(0, server.store(first));
  return server.bind(list, 0, values.size());
}

template <class A>
A after_refresh(A array) {
  array.refresh(4);
  return array;
}

template <class P>
void add_extras(Rows<P>& table) {
  table.start({.name = "extras", .theme = 0.4});
  constexpr Types<Int<5>, std::uint8_t, std::uint32_t> some;
  table.template add<Each>(integers, CALL(sqrt(a)), NATIVE(root(a)), {.is_steep = true});
  table.add_binary(few_integers, CALL(saturating_add(a, b)), NATIVE(clamped(t, a + b)));
  table.template add<Each, Each>(some, CALL(saturating_sub(a, b)), NATIVE(clamped(t, a - b)));
  table.template add<List<Each>>(some, CALL(saturating_sum(a)), NATIVE(clamped(t, total(a))));
  table.template add<Each>(some, CALL(saturating_cast<Int<5>>(a)), NATIVE(clamped(Codec<Int<5>>::leaf, a)));
  table.template add<Each, Each>(
      Types<std::uint8_t>{},
      CALL(cast<std::uint32_t>(((cast<UInt<400>>(a) << 315) * ((UInt<400>(1) << 8) + 3) + cast<UInt<400>>(b)) >> 315)),
      NATIVE(259 * a), {.weight = 0.3});

  table.template add<Each, Int<5>>(texts, CALL(cast<std::uint8_t>(a[b])), NATIVE(part_of(a, b, 1)));
  table.template add<Each, Int<5>>(texts, CALL(substr<2>(a, b)), NATIVE(part_of(a, b, 2)));
  table.template add<Each, UInt<3>, Int<5>>(texts, CALL(substr(a, b, c)), NATIVE(part_of(a, b, c)));
  table.template add<Each, Clear<Text<3>>>(Types<Text<2>>{}, CALL(b + a),
                                           NATIVE(number_of(string_of(b) + string_of(a))));
  table.template add<Each, Each>(Types<Text<2>>{}, CALL(a + b + "x"),
                                 NATIVE(number_of(string_of(a) + string_of(b) + "x")));

  table.template add<Each>(Types<bool, Small<4>, Int<5>, Row>{}, CALL(s.server.sanitize(a)), NATIVE(a),
                           {.weight = 0.5});
  table.template add<Each>(Types<Small<3>, Int<5>>{}, CALL(remasked(s.server, a)), NATIVE(a));
  table.template add<List<Each>>(Types<Int<5>>{}, CALL(sorted(shuffled(a))), NATIVE(arranged(a, ranking(a))),
                                 {.weight = 0.3, .longest = 4});
  table.template add<List<Each>, Each>(Types<Int<5>>{}, CALL(restored(s.server, a, b)), NATIVE(with_element(a, 0, b)));
  table.template add<Each>(arrays, CALL(after_refresh(a)), NATIVE(a), {.needs_keys = true});
}

}  // namespace programs
