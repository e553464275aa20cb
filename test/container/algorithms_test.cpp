#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <span>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;

struct Row {
  std::int8_t key;
  std::uint8_t id;
  bool operator==(const Row&) const = default;
};
TFHEPP2_RECORD(Row, key, id);

/// Few distinct keys, so that there are ties.
std::vector<Row> random_rows(std::size_t count, std::uint64_t seed) {
  test::Inputs inputs(seed);
  return detail::map_indices(count, [&](std::size_t i) {
    return Row{static_cast<std::int8_t>(inputs.word<std::uint8_t>() % 7 * 40 - 120), static_cast<std::uint8_t>(i + 1)};
  });
}

template <class Iterator>
std::uint32_t place(const std::vector<Row>& rows, Iterator found) {
  return static_cast<std::uint32_t>(found - rows.begin());
}

void check_searches(Session<>& s, const std::vector<Row>& rows, std::int8_t key) {
  const auto bound = s.evaluator.bind(s.client.encrypt(rows));
  const auto secret = s.in(key);
  const auto first = std::ranges::find(rows, key, &Row::key);
  const std::pair position{place(rows, first), first != rows.end()};
  const std::pair element{position.second ? *first : Row{}, position.second};
  const auto number = static_cast<std::uint32_t>(std::ranges::count(rows, key, &Row::key));
  const auto all_of_them = [&](const auto& range, const auto& value) {
    return s.client.decrypt(std::tuple{find(range, value, &Row::key), find_element(range, value, &Row::key),
                                       count(range, value, &Row::key), contains(range, value, &Row::key)});
  };
  const std::tuple expected{position, element, number, position.second};
  CHECK((all_of_them(bound, secret) == expected));
  CHECK((all_of_them(bound, key) == expected));
  CHECK((all_of_them(rows, secret) == expected));

  const auto is_above = [&](const Row& row) { return row.key > key; };
  const auto secretly_above = [&](const auto& row) { return row.key > secret; };
  CHECK(s.out(any_of(bound, secretly_above)) == std::ranges::any_of(rows, is_above));
  CHECK(s.out(all_of(bound, secretly_above)) == std::ranges::all_of(rows, is_above));
  CHECK(s.out(none_of(rows, secretly_above)) == std::ranges::none_of(rows, is_above));
  CHECK(s.out(count_if<std::int8_t>(bound, secretly_above)) == std::ranges::count_if(rows, is_above));
  CHECK(s.out(find_if(bound, secretly_above).first) == place(rows, std::ranges::find_if(rows, is_above)));
}

void check_order(Session<>& s, const std::vector<Row>& rows) {
  auto bound = s.evaluator.bind(s.client.encrypt(rows));
  std::vector<Row> rising;
  std::vector<Row> falling;
  for (const Row& row : rows) {  // equal keys keep their order
    rising.insert(std::ranges::upper_bound(rising, row.key, {}, &Row::key), row);
    falling.insert(std::ranges::upper_bound(falling, row.key, std::greater{}, &Row::key), row);
  }
  falling.resize(std::min<std::size_t>(rows.size(), 3));

  CHECK(s.out(argmin(bound, &Row::key)) == place(rows, std::ranges::min_element(rows, {}, &Row::key)));
  CHECK(s.out(argmax(bound, &Row::key)) == place(rows, std::ranges::max_element(rows, {}, &Row::key)));
  CHECK(s.client.decrypt(top_k(bound, 3, &Row::key)) == falling);
  CHECK(top_k(bound, 0, &Row::key).empty());
  if (rows.empty()) {
    CHECK_THROWS_AS(min(bound), SizeError);
    CHECK_THROWS_AS(max(bound), SizeError);
    CHECK_THROWS_AS(median(bound), SizeError);
  } else {
    CHECK(s.client.decrypt(min(bound, &Row::key)) == rising[0]);
    CHECK(s.client.decrypt(max(bound, &Row::key)) == falling[0]);
    CHECK(s.client.decrypt(median(bound, &Row::key)) == rising[(rows.size() - 1) / 2]);
  }
  auto whole = bound;
  sort(bound, [](const auto& row) { return row.key; });
  sort(whole);  // the ids rise, so they break ties as a stable sort does
  CHECK(s.client.decrypt(bound) == rising);
  CHECK(s.client.decrypt(whole) == rising);
}

TEST_CASE("the algorithms agree with the standard ones at every length", "[algorithms]") {
  for (const bool deferred : {false, true}) {
    Session s(simulated, {.threads = 1, .deferred = deferred});
    for (std::size_t size = 0; size <= 21; size += size < 9 ? 1 : 4) {
      CAPTURE(deferred, size);
      const auto rows = random_rows(size, size + (deferred ? 100 : 0));
      for (const int key : {-121, 40}) check_searches(s, rows, static_cast<std::int8_t>(key));
      check_order(s, rows);
    }
  }
}

TEST_CASE("the algorithms work on real samples", "[algorithms]") {
  Session s;
  for (const std::size_t size : {0U, 6U}) {
    const auto rows = random_rows(size, 3);
    check_searches(s, rows, size > 0 ? rows[4].key : std::int8_t{0});
    check_order(s, rows);
  }
}

TEST_CASE("the network sorts every list of zeros and ones", "[algorithms]") {
  Session s(simulated);
  for (unsigned size = 2; size <= 9; ++size) {
    for (unsigned bits = 0; bits >> size == 0; ++bits) {
      auto clear = detail::map_indices(size, [&](std::size_t i) { return UInt<1>(bits >> i & 1U); });
      auto values = s.evaluator.bind(s.client.encrypt(clear));
      sort(values);
      std::sort(clear.begin(), clear.end());
      REQUIRE(s.client.decrypt(values) == clear);
    }
  }
}

TEST_CASE("the first of many flags is found wherever it is", "[algorithms]") {
  Session s(simulated);
  for (std::uint32_t first = 0; first <= 70; ++first) {
    const auto flags = detail::map_indices(70, [&](std::size_t i) { return i == first || (i > first && i % 3 == 0); });
    REQUIRE(s.client.decrypt(find_if(s.evaluator.bind(s.client.encrypt(flags)))) == std::pair{first, first < 70});
  }
}

TEST_CASE("keys of any structure, clear maps and views", "[algorithms]") {
  Session s(simulated);
  const std::map<std::uint16_t, Text<4>> names{{7, "oak"}, {300, "elm"}};
  const auto [entry, found] =
      find_element(names, s.in(std::uint16_t{300}), [](const auto& pair) { return pair.first; });
  CHECK((s.out(found) && s.out(entry.second) == "elm"));

  const auto texts = s.evaluator.bind(s.client.encrypt(std::vector<Text<4>>{"pine", "ash", "", "as"}));
  CHECK(s.out(find(texts, "ash").first) == 1);
  CHECK_FALSE(s.out(contains(texts, std::string("pines"))));
  CHECK(s.out(contains(std::vector<std::string>{"fir", "as"}, texts[3])));
  CHECK(s.client.decrypt(top_k(texts, 9)) == std::vector<Text<4>>{"pine", "ash", "as", ""});
  CHECK(s.out(max(texts | std::views::drop(1), [](const auto& text) { return std::pair{length(text), text}; })) ==
        "ash");

  const auto bytes = s.evaluator.bind(s.client.encrypt(std::vector<std::uint8_t>{44, 9}));
  CHECK(s.out(count(bytes, 300)) == 0);  // which is 44 in a byte
  const auto distance = [&](int point) { return abs(cast<std::int16_t>(bytes[0]) - point); };
  CHECK(s.out(min(std::vector{10, 50, 38}, distance)) == 50);
  CHECK_THROWS_AS(count<UInt<1>>(bytes, 9), RangeError);
  CHECK_THROWS_AS(argmax<UInt<1>>(bytes), RangeError);
}

TEST_CASE("clamp and histogram agree with plain loops", "[algorithms]") {
  Session s(simulated);
  const std::vector<std::uint8_t> clear{0, 3, 3, 9, 10, 200, 255, 1};
  const auto values = s.evaluator.bind(s.client.encrypt(clear));
  for (std::size_t i = 0; i < clear.size(); ++i) {
    CHECK(s.out(clamp(values[i], values[1], values[5])) == std::clamp(clear[i], clear[1], clear[5]));
    const auto clamped = s.out(clamp(values[i], -5, 9));
    CHECK(std::cmp_equal(clamped, std::clamp<int>(clear[i], -5, 9)));
  }
  CHECK(s.client.decrypt(histogram(values, 4)) == std::vector<std::uint32_t>{1, 1, 0, 2});
  CHECK(s.client.decrypt(histogram(values, std::array{-9, 3, 10, 255, 999})) == std::vector<std::uint32_t>{2, 3, 2, 1});
  CHECK(s.client.decrypt(histogram(std::span(values).first(0), 2)) == std::vector<std::uint32_t>{0, 0});
  CHECK(histogram(values, 0).empty());
  CHECK_THROWS_AS(histogram(values, std::array{3, 3}), RangeError);
}

TEST_CASE("what an empty range gives serves under any key", "[algorithms]") {
  const std::vector<Encrypted<bool, test::Tiny>> nothing;
  const auto zero = count_if(nothing);
  const auto seven = lookup(cast<std::uint8_t>(zero + 5U), [](std::uint8_t x) { return std::uint32_t{x + 2U}; });
  const auto file = test::bytes_of(seven);
  for (const std::uint8_t seed : {std::uint8_t{1}, std::uint8_t{2}, simulated}) {
    Session s(seed, {.threads = 1, .deferred = seed == 2});
    const auto loaded = test::from_bytes<Ciphertext<std::uint32_t, test::Tiny>>(file);
    const auto three = s.in(3U);
    CHECK(s.client.decrypt(loaded) == 7);
    CHECK(s.out(s.evaluator.bind(loaded) * three) == 21);
    CHECK(s.client.decrypt(std::pair{seven * three, select(all_of(nothing), three, zero)}) == std::pair{21U, 3U});
    CHECK(s.out(evaluate([](const auto& a, const auto& b) { return a + b; }, seven, three)) == 10);
    CHECK(s.client.decrypt(s.evaluator.pack(std::vector{seven, three})) == std::vector{7U, 3U});
    CHECK(s.out(evaluate([&](const auto& a) { return a + three; }, seven)) == 10);
    if (seed != simulated) {
      const auto both = test::from_bytes<std::vector<Ciphertext<std::uint32_t, test::Tiny>>>(
          test::bytes_of(std::vector{seven, three}));
      CHECK(s.client.decrypt(both) == std::vector{7U, 3U});
    }
  }
}

TEST_CASE("a failed sort leaves its range as it was", "[algorithms]") {
  Session s(simulated);
  const auto rows = random_rows(5, 1);
  auto bound = s.evaluator.bind(s.client.encrypt(rows));
  std::stop_source source;
  source.request_stop();
  s.evaluator.watch({.stop = source.get_token()});
  CHECK_THROWS_AS(sort(bound, &Row::key), CancelledError);
  s.evaluator.watch({});
  CHECK(s.client.decrypt(bound) == rows);
}

TEST_CASE("the top 3 of 64 pairs takes at most 6,000 rotations", "[algorithms]") {
  Session<params::Integers> s(simulated);
  test::Inputs inputs(1);
  using Pair = std::pair<std::uint32_t, std::uint32_t>;
  auto clear = detail::map_indices(
      64, [&](std::size_t) { return Pair{inputs.word<std::uint32_t>(), inputs.word<std::uint32_t>()}; });
  const auto pairs = s.evaluator.bind(s.client.encrypt(clear));
  std::ranges::sort(clear, std::greater{});
  clear.resize(3);
  const auto cost =
      s.cost([&] { CHECK(s.client.decrypt(top_k(pairs, 3, [](const auto& pair) { return pair.first; })) == clear); });
  CAPTURE(cost);
  CHECK(cost <= 6000);
}

TEST_CASE("a byte meets every constant, alone and in a choice", "[algorithms]") {
  Session s(simulated, {.threads = 1, .deferred = true});
  for (int value = 0; value < 256; value += 15) {
    const auto x = s.in(static_cast<std::uint8_t>(value));
    std::vector<std::tuple<bool, bool, bool, bool, std::uint8_t>> expected;
    const auto actual = detail::map_indices(259, [&](std::size_t i) {
      const int c = static_cast<int>(i) - 1;
      expected.emplace_back((value < c), value <= c, c<value, value >= c, value> c ? 77 : value);
      return std::tuple{(x < c), x <= c, c < x, x >= c, select(x > c, 77, x)};
    });
    REQUIRE((s.client.decrypt(actual) == expected));
  }
}

TEST_CASE("algorithms nest, and compound keys and members of pairs are taken as they are", "[algorithms]") {
  for (const bool deferred : {false, true}) {
    test::Session<params::Integers> s(test::simulated, {.threads = 1, .deferred = deferred});
    const auto left = s.evaluator.bind(s.client.encrypt(std::vector<std::uint8_t>{1, 5, 9}));
    const auto right = s.evaluator.bind(s.client.encrypt(std::vector<std::uint8_t>{9, 2, 1}));
    CHECK(s.out(count_if(left, [&](const auto& a) { return any_of(right, [&](const auto& b) { return a == b; }); })) ==
          2);
    CHECK(s.out(evaluate([&](const auto& a) { return count_if(left, [&](const auto& b) { return b > a; }); },
                         right[1])) == 2);
    CHECK(s.client.decrypt(histogram(left, {0, 6, 20})) == std::vector<std::uint32_t>{2, 1});

    using Entry = std::pair<std::uint8_t, bool>;
    const auto rows = s.evaluator.bind(s.client.encrypt(std::vector<Entry>{{44, true}, {7, false}}));
    CHECK(!s.out(contains(rows, std::pair{300, true})));
    CHECK(s.out(contains(std::vector<std::pair<int, bool>>{{300, true}, {7, false}}, rows[1])));
    CHECK(s.out(top_k(rows, 1, &Entry::first)[0].second));
  }
}

TEST_CASE("sets of different degrees share the library's fixed tables", "[algorithms]") {
  const auto check = [](auto&& s) {
    const auto x = s.in(std::uint8_t{21});
    CHECK(s.client.decrypt(std::vector{x > 99, x > 20, x > 21}) == std::vector{false, true, false});
  };
  check(test::Session(1, {.threads = 1, .deferred = true}));
  check(test::Session<params::Integers>(1, {.threads = 1, .deferred = true}));
}

}  // namespace
