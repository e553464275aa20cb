#pragma once

// The operations on integers, flags and `Small` values, and the conversions between them. rows.hpp explains a row.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "native.hpp"
#include "rows.hpp"

namespace programs {

using namespace native;

template <class Flag, class A>
auto swapped(const Flag& condition, A a, A b) {
  swap_if(condition, a, b);
  return std::pair{a, b};
}

/// A copy as an rvalue, which a sum may take over.
template <class A>
A temporary(const A& value) {
  return value;
}

/// Adds each value to a total, and takes the one before off again.
template <class A>
A telescoped(const std::vector<A>& values) {
  A total = values[0];
  for (std::size_t i = 1; i < values.size(); ++i) {
    total += values[i];
    total -= values[i - 1];
  }
  return total;
}

/// How many bounds are above x. A long list has enough comparisons for a diagram to pay.
template <class A>
auto bounds_above(const A& x, const Numbers& bounds) {
  std::vector<decltype(x < 0)> above;
  above.reserve(bounds.size());
  for (const Number bound : bounds) above.push_back(x < bound);
  return sum<std::uint8_t>(above);
}

template <class P>
void add_sums(Rows<P>& table) {
  table.start({.name = "sums", .theme = 5, .background = 0.1});
  table.add_binary(integers, CALL(a + b), NATIVE(a + b), {.weight = 4});
  table.add_binary(integers, CALL(a - b), NATIVE(a - b), {.weight = 5});
  table.template add<Each, Each>(integers, CALL(temporary(a) + b - b), NATIVE(a));
  table.template add<Each, Clear<Number>>(integers, CALL(a * b), NATIVE(a * b), {.weight = 2});
  table.template add<Each, Clear<Number>, Clear<Number>>(integers, CALL(b * a - a * c), NATIVE(b * a - a * c));
  table.template add<Each>(integers, CALL(-a), NATIVE(-a));
  table.template add<Each>(integers, CALL(~a), NATIVE(~a));
  table.template add<Each, Clear<UInt<3>>>(integers, CALL(a << b), NATIVE(shift_left(t, a, b)));
  table.template add<Each, bool>(integers, CALL(b - a), NATIVE(b - a), {.weight = 0.3});
  table.template add<List<Each>>(integers, CALL(telescoped(a)), NATIVE(a.back()), {.weight = 0.5, .longest = 30});
  table.template add<List<Each>>(integers + addends + flags, CALL(sum(a)), NATIVE(total(a)), {.longest = 40});
  table.template add<List<Each>, List<Clear<Int<2>>>>(integers + addends, CALL(dot(a, b)), NATIVE(inner(a, b)),
                                                      {.longest = 40});
  table.template add<List<Each>, List<Clear<std::int16_t>>>(few_integers + addends + flags,
                                                            CALL(dot<std::uint32_t>(a, b)), NATIVE(inner(a, b)),
                                                            {.weight = 0.5, .longest = 10});
  table.template add<List<Each>, List<Clear<Number>>, List<Clear<Number>>>(
      few_integers + addends, CALL(matrix_product(std::vector{b, c}, a)), NATIVE(Numbers{inner(a, b), inner(a, c)}),
      {.weight = 0.5, .longest = 10});
}

template <class P>
void add_products(Rows<P>& table) {
  table.start({.name = "products"});
  constexpr Traits steep{.weight = 0.5, .is_steep = true};
  table.template add<Each, Each>(integers, CALL(a * b), NATIVE(a * b), {.weight = 4, .is_steep = true});
  table.template add<Each, bool>(integers, CALL(a * b), NATIVE(a * b), {.weight = 0.5});
  table.template add<Each, Each>(integers, CALL(a * b - b * a), NATIVE(0), steep);
  table.template add<List<Each>, List<Each>>(few_integers + addends, CALL(dot<std::int16_t>(a, b)), NATIVE(inner(a, b)),
                                             steep);
  table.add_binary(integers, CALL(divmod(a, b)), NATIVE(Numbers{quotient(a, b), native::remainder(a, b)}), steep);
  table.add_binary(few_integers, CALL(a / b), NATIVE(quotient(a, b)), steep);
  table.add_binary(few_integers, CALL(a % b), NATIVE(native::remainder(a, b)), steep);
  table.add_binary(integers, CALL(overflowing_mul(a, b)), NATIVE(overflowing(t, a * b)), steep);
  table.add_binary(few_integers, CALL(cast<std::int16_t>(widening_mul(a, b))),
                   NATIVE(Leaf{.bits = 2 * t.bits, .is_signed = t.is_signed}.wrap(a * b)), steep);
}

template <class P>
void add_bits(Rows<P>& table) {
  table.start({.name = "bits", .theme = 1.5});
  table.add_binary(integers, CALL(a & b), NATIVE(a & b), {.weight = 2});
  table.add_binary(integers, CALL(a | b), NATIVE(a | b));
  table.add_binary(integers, CALL(a ^ b), NATIVE(a ^ b));
  table.template add<Each>(integers, CALL(popcount(a)), NATIVE(std::popcount(word(t, a))));
  table.template add<Each>(integers, CALL(countl_zero(a)), NATIVE(leading_zeros(t, a)));
  table.template add<Each>(integers, CALL(countr_zero(a)), NATIVE(trailing_zeros(t, a)));
  table.template add<Each, Each, Each>(few_integers, CALL((a & b) ^ (~a & c)), NATIVE((a & b) ^ (~a & c)));
  table.template add<Each, Each, Each>(few_integers, CALL((a & b) | (c & (a ^ b))), NATIVE((a & b) | (c & (a ^ b))));
  table.template add<Each, Each, Clear<UInt<3>>>(
      few_integers, CALL(rotr(a, 3) ^ rotl(b, c) ^ (a << c)),
      NATIVE(rotate_left(t, a, -3) ^ rotate_left(t, b, c) ^ shift_left(t, a, c)));
  const auto add_shift = [&](const char* text, auto call, auto exact) {
    table.template add<Each, Int<5>>(integers, text, call, exact, {.weight = 0.5});
    table.template add<Each, Clear<Number>>(integers, text, call, exact, {.weight = 0.5});
    table.template add<Each, Each>(few_integers, text, call, exact, {.weight = 0.3});
    table.template add<Clear<Each>, Each>(few_integers, text, call, exact, {.weight = 0.3});
  };
  add_shift(CALL(a << b), NATIVE(shift_left(t, a, b)));
  add_shift(CALL(a >> b), NATIVE(shift_right(t, a, b)));
  add_shift(CALL(rotl(a, b)), NATIVE(rotate_left(t, a, b)));
  add_shift(CALL(rotr(a, b)), NATIVE(rotate_left(t, a, -b)));
  table.template add<Each, Small<3>>(few_integers, CALL(a >> b), NATIVE(shift_right(t, a, b)), {.weight = 0.3});
  table.template add<Each, bool>(few_integers, CALL(a << b), NATIVE(shift_left(t, a, b)), {.weight = 0.3});
}

template <class P>
void add_choices(Rows<P>& table) {
  table.start({.name = "choices", .theme = 2});
  table.add_binary(integers, CALL(a < b), NATIVE(a < b));
  table.add_binary(integers, CALL(a == b), NATIVE(a == b));
  table.add_binary(integers, CALL(a >= b), NATIVE(a >= b));
  table.add_binary(few_integers, CALL(a != b), NATIVE(a != b));
  table.add_binary(few_integers, CALL(a <= b), NATIVE(a <= b));
  table.add_binary(few_integers, CALL(a > b), NATIVE(a > b));
  table.add_binary(integers, CALL(min(a, b)), NATIVE(least(t, a, b)));
  table.add_binary(integers, CALL(max(a, b)), NATIVE(most(t, a, b)));
  table.template add<Each, Clear<Number>, Clear<Number>>(few_integers, CALL(clamp(a, b, c)),
                                                         NATIVE(least(t, most(t, a, b), c)));
  table.template add<Each>(integers, CALL(abs(a)), NATIVE(a < 0 ? -a : a));
  table.template add<bool, Each, Each>(integers + smalls, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c), {.weight = 3});
  table.template add<bool, Each, Clear<Number>>(integers, CALL(select(a, b, c)), NATIVE(choice(t, a, b, c)));
  table.template add<bool, Clear<Each>, Clear<Each>>(few_integers, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c));
  table.template add<Clear<bool>, Clear<Number>, Each>(few_integers + flags, CALL(select(a, b, c)),
                                                       NATIVE(choice(t, a, b, c)), {.weight = 0.3});
  table.template add<bool, Each, Each>(integers, CALL(swapped(a, b, c)),
                                       NATIVE(a != 0 ? Numbers{c, b} : Numbers{b, c}));
  table.add_binary(integers, CALL(overflowing_add(a, b)), NATIVE(overflowing(t, a + b)), {.weight = 0.5});
  table.add_binary(few_integers, CALL(overflowing_sub(a, b)), NATIVE(overflowing(t, a - b)), {.weight = 0.5});
  table.template add<Each, List<Clear<Number>>>(integers, CALL(bounds_above(a, b)),
                                                NATIVE(count_between(b, a + 1, Number{1} << 64)),
                                                {.weight = 0.4, .longest = 60});
}

/// A batch, in place.
template <class P>
auto each_xor(const Session<P>& s, std::vector<Encrypted<bool, P>> a, const std::vector<Encrypted<bool, P>>& b) {
  s.server.gate(a, Gate::xor_, a, b);
  return a;
}

template <class P>
void add_gates(Rows<P>& table) {
  table.start({.name = "gates", .theme = 0.7, .background = 0.02});
  table.template add<Each>(flags, CALL(!a), NATIVE(1 - a));
  table.template add_binary<bool>(flags, CALL(a & b), NATIVE(a & b));
  table.template add_binary<bool>(flags, CALL(a | b), NATIVE(a | b));
  table.template add_binary<bool>(flags, CALL(a ^ b), NATIVE(a ^ b));
  table.template add_binary<bool>(flags, CALL(a == b), NATIVE(a == b));
  table.template add_binary<bool>(flags, CALL(nand(a, b)), NATIVE(1 - (a & b)));
  table.template add_binary<bool>(flags, CALL(nor(a, b)), NATIVE(1 - (a | b)));
  table.template add<Each, Each, Each>(flags, CALL(majority(a, b, c)), NATIVE(a + b + c > 1), {.weight = 2});
  table.template add<Each, Each, Each>(flags, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c), {.weight = 3});
  table.template add<Each, Clear<bool>, Each>(flags, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c));
  table.template add<List<Each>, List<Each>>(flags, CALL(each_xor(s, a, b)), NATIVE(each_unequal(a, b)));
  table.template add<List<Each>>(flags, CALL(any_of(a)), NATIVE(total(a) > 0), {.longest = 20});
  table.template add<List<Each>>(flags, CALL(all_of(a)), NATIVE(count_between(a, 0, 1) == 0), {.longest = 20});
  table.template add<List<Each>>(flags, CALL(find_if<std::uint8_t>(a)), NATIVE(position(a, 1)), {.longest = 20});
}

/// `native::table` of a seed as a callable that gives a U. It reads two arguments as one number.
template <class U>
auto function(Number seed) {
  return [seed](const auto&... x) {
    Number input = 0;
    ((input = 256 * input + Codec<std::remove_cvref_t<decltype(x)>>::to(x)), ...);
    return Codec<U>::from(Codec<U>::leaf.wrap(native::table(seed, input, Codec<U>::leaf.bits)));
  };
}

template <class U>
auto block_function(Number seed) {
  return [seed](unsigned x) { return Codec<U>::from(native::table(seed, x, Codec<U>::leaf.bits)); };
}

template <class P>
void add_tables(Rows<P>& table) {
  table.start({.name = "tables"});
  table.template add<Each, Each>(smalls, CALL(a + b), NATIVE(a + b), {.weight = 3});
  table.template add<Each, Each>(smalls, CALL(a - b), NATIVE(a - b), {.weight = 3});
  table.template add<Each, Clear<Int<5>>>(smalls, CALL(a + static_cast<int>(b)), NATIVE(a + t.fit(b)));
  table.template add<Clear<Each>, Each>(smalls, CALL(a - b), NATIVE(a - b));
  table.template add<bool, Clear<Int<5>>, Each>(smalls, CALL(select(a, static_cast<int>(b), c)),
                                                NATIVE(choice(t, a, b, c)));
  for_each_type(smalls + flags, [&]<class U>() {
    table.template add<Each, Clear<Number>>(smalls + flags, CALL(lookup(a, block_function<U>(b))),
                                            NATIVE(native::table(b, a, Codec<U>::leaf.bits)), {.weight = 0.5});
  });
  table.template add<Each, Clear<Number>>(
      Types<Small<4>>{}, CALL(lookup(a, s.client.encrypt(Table<T, T, P>(block_function<T>(b)), s.random))),
      NATIVE(native::table(b, a, t.bits)));
  for_each_type(Types<bool, std::int16_t>{}, [&]<class U>() {
    table.template add<Each, Clear<Number>>(few_integers + Types<UInt<3>>{}, CALL(lookup(a, function<U>(b))),
                                            NATIVE(native::table(b, a, Codec<U>::leaf.bits)));
  });
  table.template add<Each, UInt<3>, Clear<Number>>(Types<UInt<1>, Int<5>>{},
                                                   CALL(lookup(a, b, function<std::uint8_t>(c))),
                                                   NATIVE(native::table(c, 256 * a + b, 8)));
  table.template add<Each, Int<5>, Clear<Number>>(Types<Int<5>>{}, CALL(lookup(a, b, function<Int<5>>(c))),
                                                  NATIVE(native::table(c, 256 * a + b, 5)), {.needs_keys = true});
}

template <class P>
void add_casts(Rows<P>& table) {
  table.start({.name = "casts", .theme = 0.5, .background = 0.15});
  for_each_type(integers + smalls, [&]<class U>() {
    table.template add<Each>(integers + smalls + flags + addends, CALL(cast<U>(a)), NATIVE(a));
  });
  table.template add<Each>(integers + smalls, CALL(cast<bool>(a)), NATIVE(a != 0));
  for_each_type(addends, [&]<class U>() {
    table.template add<Each>(few_integers + Types<std::int16_t>{}, CALL(cast<U>(a)), NATIVE(a));
  });
}

}  // namespace programs
