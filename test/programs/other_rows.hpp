#pragma once

// The operations on fixed point, text, lists, records, arrays and linear values, and what moves values or starts runs.
// rows.hpp explains a row.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "integer_rows.hpp"

namespace programs {

template <class A, class Projection = std::identity>
auto sorted(std::vector<A> values, const Projection& projection = {}) {
  sort(values, projection);
  return values;
}

template <class A, class I, class V>
A after_set(A array, const I& index, const V& value) {
  array.set(index, value);
  return array;
}

template <class P>
Encrypted<Row, P> row_of(const Encrypted<UInt<3>, P>& key, const Encrypted<std::int16_t, P>& amount,
                         Encrypted<Row, P> rest) {
  rest.key = key;
  rest.amount = amount;
  return rest;
}

template <class P>
void add_inputs(Rows<P>& table) {
  table.start({.name = "inputs", .theme = 0, .background = 0.1});
  constexpr auto plain = integers + flags + smalls + reals + texts + coded + rows;
  table.template add<Clear<Each>>(plain + addends, CALL(s.in(a)), NATIVE(a), {.is_input = true});
  table.template add<Clear<Each>>(arrays, CALL(s.in(a)), NATIVE(a), {.needs_keys = true, .is_input = true});
  table.template add<Clear<UInt<3>>>(linears, CALL(s.in(T(a))), NATIVE(a), {.is_input = true});
  table.template add<Clear<Each>>(plain + addends, CALL(s.server.constant(a)), NATIVE(a), {.weight = 2});
  table.template add<Clear<Int<5>>>(linears, CALL(s.server.constant(T(a))), NATIVE(a));
}

template <class P>
void add_runs(Rows<P>& table) {
  table.start({.name = "runs", .theme = 0.2, .background = 0.12});
  constexpr auto moved = Types<bool, Small<4>, Int<5>, std::uint32_t, float, Row>{};
  table.template add<Each>(moved, CALL(s.server.bind(a.ciphertext())), NATIVE(a), {.weight = 0.3});
  table.template add<Each>(moved, CALL(s.in(T(s.client.decrypt(s.server.pack(a))[0]))), NATIVE(a), {.weight = 0.3});
  table.template add<Each>(moved, CALL(s.server.bind(s.server.store(a), 0)), NATIVE(a), {.weight = 0.5});
  table.template add<Each, Each>(
      few_integers, CALL(evaluate([](const auto& x, const auto& y) { return max(x, y) - min(x, y) - x; }, a, b)),
      NATIVE(std::max(a, b) - std::min(a, b) - a), {.weight = 0.5});
  table.template add<List<Each>, Each>(Types<std::uint8_t>{}, CALL(elementwise(std::minus<>{}, a, b)),
                                       NATIVE(differences(a, b)), {.weight = 0.5});
  table.template add<>(flags, CALL(s.server.run()), NATIVE(Numbers()));
  table.template add<Clear<UInt<3>>>(flags, CALL(s.stop_at(a)), NATIVE(Numbers()));
  table.template add<Clear<UInt<3>>>(flags, CALL((s.stop_at(a), s.server.run())), NATIVE(Numbers()), {.weight = 2});
  table.template add<>(flags, CALL(s.ask_cost()), NATIVE(Numbers()), {.weight = 0.5, .threads = 3});
  table.template add<>(flags, CALL(s.run_at_cost()), NATIVE(Numbers()), {.weight = 0.5, .threads = 3});
}

template <class P>
void add_reals(Rows<P>& table) {
  table.start({.name = "fixed"});
  using Real = Clear<double>;
  table.template add<Each, Each>(reals, CALL(a + b), NATIVE(a + b), {.weight = 2});
  table.template add<Each, Each>(reals, CALL(a - b), NATIVE(a - b), {.weight = 2});
  table.template add<Real, Each>(reals, CALL(a - b), NATIVE(nearest(t, a) - b));
  table.template add<Each>(reals, CALL(-a), NATIVE(-a));
  table.template add<Each>(reals, CALL(abs(a)), NATIVE(a < 0 ? -a : a));
  table.template add<List<Each>>(reals, CALL(sum(a)), NATIVE(total(a)), {.longest = 20});
  constexpr Traits rounded{.is_rounded = true};
  table.template add<Each, Each>(reals, CALL(a * b), NATIVE(neighbours(a * b, 1 << t.fraction)), rounded);
  table.template add<Each, Real>(reals, CALL(a * b), NATIVE(neighbours(a * b, 1 << real_fraction)), rounded);
  table.template add<Each, Real>(reals, CALL(a / b), NATIVE(neighbours(a << real_fraction, b)), rounded);
  constexpr Traits steep{.weight = 0.5, .is_steep = true};
  table.template add<Each, Each>(reals, CALL(a / b), NATIVE(quotient(a << t.fraction, b)), steep);
  table.template add<Real, Each>(reals, CALL(a / b), NATIVE(quotient(a << t.fraction, fine(t, b))), steep);
  table.template add<Each>(reals, CALL(sqrt(a)), NATIVE(root(a << t.fraction)), steep);
  table.template add<Each>(reals, CALL(floor(a)), NATIVE(a >> t.fraction << t.fraction));
  table.template add<Each, Each>(reals, CALL(a < b), NATIVE(a < b));
  table.template add<Each, Real>(reals, CALL(a >= b), NATIVE(fine(t, a) >= b));
  table.template add<Real, Each>(reals, CALL(a == b), NATIVE(a == fine(t, b)), {.weight = 0.5});
  table.template add<Each, Each>(reals, CALL(min(a, b)), NATIVE(std::min(a, b)));
  table.template add<Each, Real>(reals, CALL(max(a, b)), NATIVE(std::max(a, t.fit(nearest(t, b)))));
  table.template add<bool, Real, Each>(reals, CALL(select(a, b, c)), NATIVE(choice(t, a, nearest(t, b), c)));
  constexpr Traits fitted{.weight = 0.1, .is_steep = true, .is_rounded = true};
  table.template add<Each>(reals, CALL(exp(a)), NATIVE(saturated(t, std::exp(real(t, a)))), fitted);
  table.template add<Each>(reals, CALL(log(a)), NATIVE(saturated(t, a > 0 ? std::log(real(t, a)) : -1e9)), fitted);
  table.template add<Each>(reals, CALL(tanh(a)), NATIVE(saturated(t, std::tanh(real(t, a)))), fitted);
  table.template add<Each>(reals, CALL(sigmoid(a)), NATIVE(saturated(t, 1 / (1 + std::exp(-real(t, a))))), fitted);
  table.template add<Each>(reals, CALL(cast<Int<5>>(a)), NATIVE(a / (1 << t.fraction)), {.weight = 0.5});
  for_each_type(reals, [&]<class U>() {
    table.template add<Each>(reals + few_integers, CALL(cast<U>(a)), NATIVE(rescaled(a, t.fraction, U::fraction_bits)),
                             {.weight = 0.5});
  });
}

template <class P>
void add_texts(Rows<P>& table) {
  table.start({.name = "text", .theme = 0.7});
  // A text of either capacity beside a short and a long one, and beside a clear one on either side.
  const auto add_test = [&](const char* text, auto call, auto exact) {
    table.template add<Each, Text<2>>(texts, text, call, exact);
    table.template add<Each, Text<5>>(texts, text, call, exact, {.weight = 0.5});
    table.template add<Each, Clear<Text<3>>>(texts, text, call, exact);
    table.template add<Clear<Text<3>>, Each>(texts, text, call, exact, {.weight = 0.5});
  };
  add_test(CALL(a == b), NATIVE(a == b));
  add_test(CALL(a < b), NATIVE(string_of(a) < string_of(b)));
  add_test(CALL(starts_with(a, b)), NATIVE(string_of(a).starts_with(string_of(b))));
  add_test(CALL(ends_with(a, b)), NATIVE(string_of(a).ends_with(string_of(b))));
  add_test(CALL(contains(a, b)), NATIVE(text_position(a, b, 0)[1]));
  table.template add<Each, Text<2>>(texts, CALL(find(a, b)), NATIVE(text_position(a, b, t.bits / 8)), {.weight = 2});
  table.template add<Each, Clear<Text<3>>>(texts, CALL(find(a, b)), NATIVE(text_position(a, b, t.bits / 8)));
  table.template add<Text<5>, Each>(texts, CALL(like(a, b, '!')), NATIVE(matches(string_of(a), string_of(b))),
                                    {.weight = 3});
  table.template add<Each, Clear<Text<5>>>(texts, CALL(like(a, b, '!')),
                                           NATIVE(matches(string_of(a), whole_pattern(b))), {.weight = 2});
  table.template add<Each>(texts, CALL(length(a)), NATIVE(static_cast<Number>(string_of(a).size())), {.weight = 2});
  table.template add<Each>(texts, CALL(to_lower(a)), NATIVE(change_case(a, 'A', 'a')), {.weight = 3});
  table.template add<Each>(texts, CALL(to_upper(a)), NATIVE(change_case(a, 'a', 'A')), {.weight = 3});
  table.template add<Each>(texts, CALL(cast<Text<5>>(a)), NATIVE(a), {.weight = 2});
  table.template add<bool, Each, Each>(texts, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c), {.weight = 4});
  table.template add<bool, Each, Clear<Each>>(texts, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c), {.weight = 3});
}

template <class P>
void add_lists(Rows<P>& table) {
  table.start({.name = "lists"});
  constexpr Types<Int<5>> one;
  table.template add<List<Each>, Int<5>>(integers, CALL(element_at(a, b)), NATIVE(element(a, b)), {.longest = 24});
  table.template add<List<Clear<std::int16_t>>, Each>(integers, CALL(element_at(a, b)), NATIVE(element(a, b)),
                                                      {.longest = 200});
  table.template add<List<Clear<Number>>, Each>(integers, CALL(find<std::uint8_t>(a, b)), NATIVE(position(a, b)),
                                                {.weight = 0.5, .longest = 20});
  table.template add<List<Clear<Each>>, Each>(Types<std::uint8_t, std::int16_t>{}, CALL(find<std::uint8_t>(a, b)),
                                              NATIVE(position(a, b)), {.longest = 200});
  table.template add<List<Each>, Each>(one, CALL(find<UInt<3>>(a, b)), NATIVE(position(a, b)));
  table.template add<List<Each>, Clear<Number>>(one, CALL(count(a, b)), NATIVE(count_between(a, b, b + 1)));
  table.template add<List<Each>, Each>(one, CALL(contains(a, b)), NATIVE(position(a, b)[1]));
  table.template add<List<Each>>(few_integers, CALL(sorted(a)), NATIVE(arranged(a, ranking(a))));
  table.template add<List<Each>>(one, CALL(max(a)), NATIVE(arranged(a, ranking(a, true), 1)));
  table.template add<List<Each>>(one, CALL(argmin<UInt<3>>(a)), NATIVE(ranking(a)[0]));
  table.template add<List<Each>>(one, CALL(median(a)), NATIVE(element(a, ranking(a)[(a.size() - 1) / 2])));
  table.template add<List<Each>>(one, CALL(histogram<std::uint8_t>(a, std::array{-20, 0, 3})),
                                 NATIVE(Numbers{count_between(a, -20, 0), count_between(a, 0, 3)}));
}

template <class P>
void add_records(Rows<P>& table) {
  table.start({.name = "records", .theme = 0.6});
  table.template add<UInt<3>, std::int16_t, Each>(rows, CALL(row_of(a, b, c)), NATIVE(Numbers{a, c[1], b, c[3]}),
                                                  {.weight = 2});
  table.template add<Each>(rows, CALL(std::pair{a.key, a.amount}), NATIVE(Numbers{a[0], a[2]}));
  table.template add<Each>(rows, CALL(std::pair{a.name, a.flag}), NATIVE(Numbers{a[1], a[3]}));
  table.template add_binary<Row>(rows, CALL(a == b), NATIVE(a == b));
  table.template add<bool, Each, Each>(rows, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c));
  table.template add<bool, Clear<Each>, Each>(rows, CALL(select(a, b, c)), NATIVE(a != 0 ? b : c));
  table.template add<bool, Each, Each>(rows, CALL(swapped(a, b, c)),
                                       NATIVE(a != 0 ? native::joined(c, b) : native::joined(b, c)));
  table.template add<List<Each>, UInt<3>>(rows, CALL(element_at(a, b)), NATIVE(element(a, b, 4)));
  table.template add<List<Clear<Each>>, Int<5>>(rows, CALL(element_at(a, b)), NATIVE(element(a, b, 4)),
                                                {.longest = 20});
  table.template add<List<Each>>(rows, CALL(sorted(a, &Row::key)), NATIVE(arranged(a, ranking(column(a, 0, 4)))),
                                 {.longest = 5});
  table.template add<List<Each>>(rows, CALL(top_k(a, 2, &Row::amount)),
                                 NATIVE(arranged(a, ranking(column(a, 2, 4), true), 2)), {.longest = 5});
  table.template add<List<Each>>(rows, CALL(min(a, &Row::name)),
                                 NATIVE(arranged(a, ranking(text_keys(column(a, 1, 4))), 1)));
  table.template add<List<Each>, UInt<3>>(
      rows, CALL(find_element(a, b, &Row::key)),
      NATIVE(native::joined(element(a, position(column(a, 0, 4), b)[0], 4), {position(column(a, 0, 4), b)[1]})));
  table.template add<List<Each>>(rows, CALL(count_if(a, &Row::flag)), NATIVE(total(column(a, 3, 4))));
}

template <class P>
void add_arrays(Rows<P>& table) {
  table.start({.name = "arrays", .theme = 0.7});
  constexpr Traits keyed{.needs_keys = true};
  for_each_type(few_integers, [&]<class U>() {
    using Cells = std::vector<U>;
    constexpr Types<U> own;
    table.template add<Each, Each>(own, CALL(Array(std::vector{a, b, a, ~a, b, b})), NATIVE(Numbers{a, b, a, ~a, b, b}),
                                   keyed);
    table.template add<Cells, Each>(own, CALL(a.get(b)), NATIVE(element(a, b)), keyed);
    table.template add<Cells, UInt<3>>(own, CALL(a.get(b)), NATIVE(element(a, b)), keyed);
    table.template add<Cells, Clear<Int<4>>>(own, CALL(a.get(b)), NATIVE(element(a, inside(a, b))), keyed);
    table.template add<Cells, Each, Each>(own, CALL(after_set(a, b, c)), NATIVE(with_element(a, b, c)), keyed);
    table.template add<Cells, UInt<3>, Each>(own, CALL(after_set(a, b, c)), NATIVE(with_element(a, b, c)), keyed);
    table.template add<Cells, UInt<3>, Clear<Each>>(own, CALL(after_set(a, b, c)), NATIVE(with_element(a, b, c)),
                                                    keyed);
    table.template add<Cells, Clear<Int<4>>, Each>(own, CALL(after_set(a, b, c)),
                                                   NATIVE(with_element(a, inside(a, b), c)), keyed);
    table.template add<Cells>(own, CALL(a.values()), NATIVE(a), {.weight = 0.5, .needs_keys = true});
    table.template add<Cells>(own, CALL(s.server.bind(a.ciphertext())), NATIVE(a), {.weight = 0.3, .needs_keys = true});
  });
  table.template add<std::vector<std::uint8_t>, UInt<3>, Clear<Number>>(Types<std::uint8_t>{}, CALL(after_set(a, b, c)),
                                                                        NATIVE(with_element(a, b, t.fit(c))), keyed);
}

/// Each of these is exact, or throws because its range or its noise is too large.
template <class P>
void add_linears(Rows<P>& table) {
  table.start({.name = "linear", .theme = 0.6});
  constexpr Traits exact{.may_refuse = true};
  table.template add<Clear<Int<5>>>(linears, CALL(s.server.bind(s.client.encrypt(T(a)))), NATIVE(a), exact);
  table.template add<Clear<std::int32_t>>(Types<Linear<32>>{}, CALL(s.server.bind(s.client.encrypt(T(a)))), NATIVE(a),
                                          exact);
  table.template add_binary<Int<5>>(linears, CALL(a + b), NATIVE(a + b), exact);
  table.template add_binary<Int<5>>(linears, CALL(a - b), NATIVE(a - b), exact);
  table.template add<Each>(linears, CALL(-a), NATIVE(-a), exact);
  table.template add<Each, Clear<Int<4>>>(linears, CALL(a * b), NATIVE(a * b), exact);
  table.template add<List<Each>>(linears, CALL(sum(a)), NATIVE(total(a)), exact);
  table.template add<List<Each>, List<Clear<Int<2>>>>(linears, CALL(dot(a, b)), NATIVE(inner(a, b)), exact);
  table.template add<Each>(linears, CALL(cast<Linear<7>>(a)), NATIVE(a), exact);
  table.template add<Each>(linears, CALL(cast<std::int16_t>(a)), NATIVE(a), exact);
  table.template add<Each>(linears, CALL(cast<UInt<3>>(a)), NATIVE(a), exact);
  table.template add<Each>(Types<bool, UInt<3>, Int<5>>{}, CALL(cast<Linear<7>>(a)), NATIVE(a), exact);
  table.template add<Each, Clear<Int<5>>>(
      linears, CALL(lookup(a, [&](std::int64_t v) { return v >= static_cast<int>(b); })), NATIVE(a >= b), exact);
  table.template add<Each>(
      linears, CALL(lookup(a, [](std::int64_t v) { return Small<3>::wrap(5 * std::clamp<std::int64_t>(v, -6, 6)); })),
      NATIVE(5 * std::clamp<Number>(a, -6, 6)), exact);
  table.template add<Each>(linears, CALL(lookup<Linear<7>>(a, [](std::int64_t v) { return v > 0 ? 5 : -3; })),
                           NATIVE(a > 0 ? 5 : -3), exact);
  table.template add<Each>(linears, CALL(s.server.bind(a.ciphertext())), NATIVE(a),
                           {.weight = 0.3, .may_refuse = true});
  using Weights = List<Clear<Int<2>>>;
  table.template add<Weights, Weights>(linears, CALL(dot(s.server.bind(s.client.encrypt(LinearVector<T::bits>(a))), b)),
                                       NATIVE(inner(a, b)), exact);
  table.template add<Weights, Weights>(
      linears, CALL(matrix_product(std::vector{a, b}, s.server.bind(s.client.encrypt(LinearVector<T::bits>(a))))[1]),
      NATIVE(inner(a, b)), exact);
}

}  // namespace programs
