// Against the standard library, on seeded rows.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <random>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using P = params::insecure::TinyStandard;
using Session = test::Session<P>;

struct Sale {
  std::int8_t shop = 0;
  std::int16_t cents = 0;

  friend bool operator==(const Sale&, const Sale&) = default;
};
TFHEPP2_RECORD(Sale, shop, cents);

std::vector<Sale> sales(std::size_t count, std::mt19937_64& random) {
  return detail::map_indices(count, [&](std::size_t) {
    const auto cents = static_cast<std::int16_t>(random() % 3 == 0 ? 32767 + random() % 2 : random());
    return Sale{static_cast<std::int8_t>(static_cast<int>(random() % 6) - 1), cents};
  });
}

/// Real and simulated, eager and deferred, on fresh inputs and on digits.
template <class Check>
void for_each_way(const Check& check) {
  for (std::uint8_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Session s(seed % 5 == 0 ? seed : test::simulated, {.threads = 1, .deferred = seed % 2 == 0});
    std::mt19937_64 random(seed);
    const auto bind = [&](const auto& clear) {
      return s.evaluator.bind(s.client.encrypt(clear, s.random, {.digits_alone = seed % 3 == 0}));
    };
    check(s, random, bind, std::size_t{seed} % 13);
  }
}

TEST_CASE("rows that are too many for a reply, and for one stage, still take under a rotation each") {
  test::Session<params::Standard> s(test::simulated, {.threads = 1, .deferred = true});
  const auto clear = detail::map_indices(8000, [](std::size_t i) { return static_cast<std::uint8_t>(i % 9); });
  const auto rows = s.evaluator.bind(s.client.encrypt_compact(clear));
  const auto sums = group_by(rows, 8).sum<std::uint16_t>();
  CHECK(s.evaluator.cost(sums).rotations < clear.size());
}

TEST_CASE("groups have the counts, sums, means and variances of their rows") {
  for_each_way([](Session& s, std::mt19937_64& random, const auto& bind, std::size_t count) {
    const std::vector<Sale> clear = sales(count, random);
    const auto groups = group_by(bind(clear), 4, &Sale::shop);
    const auto counts = s.client.decrypt(groups.count());
    const auto wrapped = s.client.decrypt(groups.sum(&Sale::cents));
    const auto sums = s.client.decrypt(groups.template sum<std::int32_t>(&Sale::cents));
    const auto means = s.client.decrypt(groups.mean(&Sale::cents));
    const auto variances = s.client.decrypt(groups.variance(&Sale::cents));
    for (std::size_t shop = 0; shop < 4; ++shop) {
      std::int64_t n = 0;
      std::int64_t total = 0;
      std::int64_t squares = 0;
      for (const Sale& sale : clear) {
        if (std::cmp_not_equal(+sale.shop, shop)) continue;
        ++n;
        total += sale.cents;
        squares += std::int64_t{sale.cents} * sale.cents;
      }
      REQUIRE((counts.at(shop) == n && sums.at(shop) == total && wrapped.at(shop) == static_cast<std::int16_t>(total)));
      REQUIRE(means.at(shop) == (n == 0 ? 0 : total / n));
      REQUIRE(variances.at(shop) == (n == 0 ? 0 : (n * squares - total * total) / (n * n)));
    }
  });
}

TEST_CASE("a key of any width names its own group or none") {
  for_each_way([](Session& s, std::mt19937_64& random, const auto& bind, std::size_t groups) {
    const std::vector<std::int64_t> numbers{0, 1, 1, 2, 3, 7, 8, 11, 16, -1, -8, 257, std::int64_t{1} << random() % 32};
    const auto check = [&](const auto& key_of, const auto& value_of) {
      std::vector<std::uint32_t> expected(groups);
      for (const std::int64_t number : numbers) {
        if (const std::int64_t key = value_of(number); key >= 0 && std::cmp_less(key, groups))
          ++expected[static_cast<std::size_t>(key)];
      }
      REQUIRE(s.client.decrypt(group_by(bind(detail::map_list(numbers, key_of)), groups).count()) == expected);
    };
    const auto as_int = [](std::int64_t x) { return static_cast<std::int32_t>(x); };
    const auto is_odd = [](std::int64_t x) { return x % 2 != 0; };
    check(as_int, as_int);
    check(is_odd, is_odd);
    check([](std::int64_t x) { return Int<3>::wrap(x); }, [](std::int64_t x) { return (x + 1028) % 8 - 4; });
  });
}

TEST_CASE("the memory of a grouped request does not follow its rows") {
  const auto bytes_for = [](std::size_t count) {
    test::Session<params::Standard> s(test::simulated, {.threads = 1, .deferred = true});
    using Row = std::pair<UInt<3>, std::uint32_t>;
    const auto groups = group_by(s.evaluator.bind(s.client.encrypt_compact(std::vector<Row>(count))), 8, &Row::first);
    return s.evaluator.cost(groups.sum(&Row::second)).bytes;
  };
  CHECK(bytes_for(2000) < 2 * bytes_for(500));
}

TEST_CASE("a request groups and sums fresh rows with no rotation") {
  test::Session<params::Standard> s(test::simulated, {.threads = 1, .deferred = true});
  const auto clear = detail::map_indices(
      300, [](std::size_t i) { return std::pair{UInt<3>::wrap(i), static_cast<std::uint32_t>(i)}; });
  using Row = decltype(clear)::value_type;
  const auto rows = s.evaluator.bind(s.client.encrypt_compact(clear));
  const auto groups = group_by(rows, 8, &Row::first);
  const auto reply = s.client.decrypt(s.evaluator.pack(std::pair{groups.count()[3], groups.sum(&Row::second)[3]}));
  CHECK(reply[0] == std::pair{38U, 38U * (3 + 299) / 2});
  const auto odd = std::views::iota(0U, 300U) | std::views::filter([](unsigned i) { return i % 2 == 1; });
  CHECK(s.out(sum(odd, [&](unsigned i) { return rows[i].second; })) == 150 * 150);
  CHECK(s.out(sum(rows, &Row::second)) == 299 * 150);
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK_THROWS_AS(group_by(rows, 5000, &Row::first), RangeError);
  CHECK_THROWS_AS(groups.count<std::uint8_t>(), RangeError);
}

TEST_CASE("a sort takes a comparison") {
  for_each_way([](Session& s, std::mt19937_64& random, const auto& bind, std::size_t count) {
    std::vector<Sale> clear = sales(count, random);
    auto rows = bind(clear);
    sort(rows, std::greater<>{}, &Sale::shop);
    std::multimap<int, Sale, std::greater<>> by_shop;  // which keeps equal keys in their order
    for (const Sale& sale : clear) by_shop.emplace(sale.shop, sale);
    std::ranges::copy(by_shop | std::views::values, clear.begin());
    REQUIRE(s.client.decrypt(rows) == clear);

    const auto is_before = [](const auto& a, const auto& b) {
      return (a.cents < b.cents) | ((a.cents == b.cents) & (a.shop > b.shop));
    };
    sort(rows, is_before);
    std::ranges::sort(clear, [&](const Sale& a, const Sale& b) { return is_before(a, b) != 0; });
    REQUIRE(s.client.decrypt(rows) == clear);

    auto shops = detail::map_list(rows, [](const auto& row) { return row.shop; });
    sort(shops, std::ranges::greater{});
    REQUIRE(std::ranges::is_sorted(s.client.decrypt(shops), std::greater<>{}));
  });
}

TEST_CASE("distinct values and intersections are those of sets") {
  for_each_way([](Session& s, std::mt19937_64& random, const auto& bind, std::size_t count) {
    const auto draw = [&](std::size_t size) {
      return detail::map_indices(
          size, [&](std::size_t) { return static_cast<std::int8_t>(static_cast<int>(random() % 9) - 4); });
    };
    const auto padded = [](std::vector<std::int8_t> values, std::size_t size) {
      const auto kept = static_cast<std::uint32_t>(values.size());
      values.resize(size);
      return std::pair{values, kept};
    };
    const std::vector<std::int8_t> a = draw(count);
    const std::vector<std::int8_t> b = draw(random() % 8);
    const std::set set(a.begin(), a.end());
    std::vector<std::int8_t> common;
    std::ranges::set_intersection(set, std::set(b.begin(), b.end()), std::back_inserter(common));
    REQUIRE(s.client.decrypt(distinct(bind(a))) == padded({set.begin(), set.end()}, a.size()));
    REQUIRE(s.client.decrypt(set_intersection(bind(a), bind(b))) == padded(common, std::min(a.size(), b.size())));
    REQUIRE(s.client.decrypt(set_intersection(bind(a), b)) == padded(common, std::min(a.size(), b.size())));
  });
}

TEST_CASE("a join finds the first row with each key") {
  for_each_way([](Session& s, std::mt19937_64& random, const auto& bind, std::size_t count) {
    const std::vector<Sale> left = sales(count, random);
    const std::vector<Sale> right = sales(random() % 7, random);
    const auto expected = detail::map_list(left, [&](const Sale& sale) {
      const auto found = std::ranges::find(right, sale.shop, &Sale::shop);
      return found == right.end() ? std::pair{Sale{}, false} : std::pair{*found, true};
    });
    REQUIRE(s.client.decrypt(join(bind(left), bind(right), &Sale::shop, &Sale::shop)) == expected);
    REQUIRE(s.client.decrypt(join(bind(left), right, &Sale::shop, &Sale::shop)) == expected);
  });
}

}  // namespace
