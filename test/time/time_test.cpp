// Against std::chrono.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using namespace std::chrono;
using P = params::insecure::TinyStandard;
using Session = test::Session<P>;

TEST_CASE("durations and time points compute as the standard library's") {
  test::Inputs inputs(1);
  Session s(test::simulated, {.threads = 1, .deferred = true});
  for (int round = 0; round < 30; ++round) {
    const hours span(inputs.word<std::int16_t>() >> inputs.below(16));
    const sys_days day(days(inputs.word<std::int16_t>()));
    const sys_seconds moment = day + seconds(inputs.word<std::int32_t>() >> (10 + inputs.below(22)));
    CAPTURE(round);
    const auto x = s.in(span);
    const auto d = s.in(day);
    const auto t = s.in(moment);
    CHECK((s.out(d + x) == day + span && s.out(t - d) == moment - day && s.out(90min - x) == 90min - span));
    CHECK((s.out(d - day) == days(0) && s.out(weeks(2) + d) == day + weeks(2) && s.out(abs(x)) == abs(span)));
    CHECK((s.out(x * s.in(std::int8_t{-3})) == span * -3 && s.out(x / 7) == span / 7 && s.out(-x) == -span));
    CHECK((s.out(cast<days>(x)) == duration_cast<days>(span) && s.out(cast<sys_days>(t)) == floor<days>(moment)));
    CHECK((s.out(cast<sys_seconds>(d)) == day && s.out(cast<int>(x)) == span.count()));
    CHECK((s.out(max(t, day)) == std::max<sys_seconds>(moment, day)));
    CHECK(s.client.decrypt(std::vector{t < d, d == t, d<moment, moment <= d, x> span - 1ms, x == minutes(span)}) ==
          std::vector{moment < day, day == moment, day < moment, moment <= day, true, true});
  }
  CHECK(test::contains(test::message_of<WrongTypeError>(
                           [&] { return from_bytes<Ciphertext<seconds, P>>(to_bytes(Session(1).in(5ms))); }),
                       "found duration of 64 bits in ticks of 1/1000 s"));
  CHECK_THROWS_AS(s.in(duration<std::int64_t, days::period>(std::int64_t{1} << 31)), RangeError);
}

TEST_CASE("a date and its day convert to each other in every year") {
  test::Inputs inputs(2);
  Session s(test::simulated);
  std::vector<sys_days> all{year::min() / 1 / 1, year::max() / 12 / 31};
  for (const int number : {-401, -400, -1, 0, 1900, 1970, 2000, 2023, 2024, 2100}) {
    for (const sys_days first : {sys_days(year(number) / 1 / 1), sys_days(year(number) / 3 / 1)})
      all.insert(all.end(), {first - days(1), first});
  }
  for (int i = 0; i < 200; ++i) all.emplace_back(days(inputs.word<std::int32_t>() >> 8));
  for (const sys_days day : all) {
    CAPTURE(day.time_since_epoch().count());
    const year_month_day date(day);
    CHECK((s.out(cast<year_month_day>(s.in(day))) == date && s.out(cast<sys_days>(s.in(date))) == day));
    CHECK(s.out(year_of(s.in(date))) == static_cast<int>(date.year()));
    CHECK(s.out(day_of(s.in(date))) == static_cast<unsigned>(date.day()));
  }
  CHECK_THROWS_AS(s.in(2024y / 13 / 1), RangeError);
}

enum class Shop : std::uint8_t { north, south, web };
using Money = Decimal<7, 2>;

struct Sale {
  year_month_day date{};
  Shop shop{};
  Money price;
};
TFHEPP2_RECORD(Sale, date, shop, price);

TEST_CASE("a report groups money by month and by an enum") {
  Session s(1, {.threads = 1, .deferred = true});
  const std::vector<Sale> clear{
      {2024y / 2 / 29, Shop::web, 19.99}, {2023y / 12 / 31, Shop::north, -5}, {2024y / 2 / 1, Shop::web, 0.02}};
  auto sales = s.evaluator.bind(s.client.encrypt_compact(clear));
  const auto by_month = group_by(sales, 13, [](const auto& sale) { return month_of(sale.date); }).sum(&Sale::price);
  const auto totals = s.client.decrypt(s.evaluator.pack(by_month));
  CHECK((totals[2] == 20.01 && totals[12] == -5 && totals[1] == 0 && s.evaluator.bootstrap_count() == 0));
  CHECK(s.client.decrypt(group_by(sales, 3, &Sale::shop).mean(&Sale::price)) == std::vector<Money>{-5, 0, 10});
  CHECK(s.out(count(sales, Shop::web, &Sale::shop)) == 2);
  CHECK(s.out(count_if(sales, [](const auto& sale) { return sale.date >= 2024y / 2 / 2; })) == 1);
  CHECK(s.out(select(sales[0].shop > Shop::south, Shop::north, sales[0].shop)) == Shop::north);
  CHECK(s.out(cast<Shop>(cast<int>(sales[0].shop) - 1)) == Shop::south);
  sort(sales, &Sale::date);
  CHECK((s.client.decrypt(s.evaluator.store(sales))[1].date == 2024y / 2 / 1));
}

}  // namespace
