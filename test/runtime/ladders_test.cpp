// Requests that take no rotation: their results against native C++, what a reply holds, and when digits take over.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/requests.hpp"
#include "support/round_trip.hpp"
#include "support/sampling.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::real_and_simulated;
using test::Requests;
using P = params::insecure::TinyStandard;
using U8 = std::uint8_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

TEST_CASE("sums and products of an upload take no rotation") {
  Requests s(real_and_simulated());
  const auto a = s.draw<U32>(20);
  const auto x = s.upload(a);
  CHECK(s.reply(x[0] * x[1] - 3 * x[2] * x[2] + 0x9e3779b9U * x[3] + (x[4] << 7U) + ~x[5] + 77) ==
        a[0] * a[1] - 3 * a[2] * a[2] + 0x9e3779b9U * a[3] + (a[4] << 7U) + ~a[5] + 77);
  CHECK(s.reply(cast<U64>(x[6]) * cast<U64>(x[7])) == U64{a[6]} * a[7]);

  CHECK(s.reply(sum(x | std::views::take(3) | std::views::transform([](const auto& v) { return 2 * v; }))) ==
        2 * (a[0] + a[1] + a[2]));

  const auto wide = s.draw<Uint128>(2);
  const auto y = s.upload(wide);
  CHECK((s.reply(y[0] * y[1] + y[0]) == wide[0] * wide[1] + wide[0]));

  const auto small = s.draw<std::int8_t>(9);
  const auto z = s.upload(small);
  auto total = s.evaluator.constant(std::int64_t{5});
  std::int64_t expected = 5;
  for (std::size_t i = 0; i < small.size(); ++i) {
    total -= cast<std::int64_t>(z[i]) * 1000;
    expected -= std::int64_t{small[i]} * 1000;
  }
  CHECK(s.reply(total) == expected);

  const auto odd = s.upload(std::array{Int<20>(-400'000), Int<20>(300'001)});
  CHECK(s.reply(cast<Int<24>>(odd[0]) - cast<Int<24>>(odd[1])) == -700'001);
}

TEST_CASE("products of sums and of products take no rotation") {
  Requests s(real_and_simulated());
  const auto a = s.draw<U32>(40);
  const auto x = s.upload(a);
  CHECK(s.reply((x[0] - x[1]) * (x[0] - x[1]) + (3 * x[2] + 9) * (x[3] + x[4] + x[5])) ==
        (a[0] - a[1]) * (a[0] - a[1]) + (3 * a[2] + 9) * (a[3] + a[4] + a[5]));
  CHECK(s.reply(x[0] * x[1] * x[2]) == a[0] * a[1] * a[2]);
  const U32 total = std::accumulate(a.begin(), a.end(), 0U);
  CHECK(s.reply(sum(x) * sum(x)) == total * total);

  // The first difference is exact, and the second wraps before it is widened.
  const auto y = s.upload(std::array{U8{3}, U8{200}});
  const auto exact = cast<int>(y[0]) - cast<int>(y[1]);
  CHECK(s.reply(exact * exact) == 197 * 197);
  CHECK(s.reply(exact * cast<int>(y[0] - y[1])) == -197 * 59);
}

TEST_CASE("comparisons choose among ladders") {
  Requests s(real_and_simulated());
  for (const auto& [a, b] : {std::pair{-5, 7}, {7, -5}, {9, 9}, {INT32_MIN, INT32_MAX}}) {
    const auto x = s.upload(std::array{a, b, 100});
    CHECK(s.reply(std::tuple{x[0] < x[1], x[0] == x[1], max(x[0], x[1]), select(x[0] >= 8, x[2], -x[2])}) ==
          std::tuple{a < b, a == b, std::max(a, b), a >= 8 ? 100 : -100});
  }
  const auto x = s.upload(std::array{-77, 12});
  CHECK(s.reply(abs(x[0]) + abs(x[1])) == 89);
}

TEST_CASE("a payment with two checks, and a report over rows") {
  Requests s(real_and_simulated());
  for (const U64 amount : {U64{30}, U64{101}, U64{60}}) {
    const std::array clear{U64{100}, UINT64_MAX - 50, amount};
    const auto x = s.upload(clear);
    const auto is_valid = (x[0] >= x[2]) & (x[1] + x[2] >= x[1]);
    const U64 moved = amount == 30 ? 30 : 0;
    CHECK(s.reply(std::pair{select(is_valid, x[0] - x[2], x[0]), select(is_valid, x[1] + x[2], x[1])}) ==
          std::pair{clear[0] - moved, clear[1] + moved});
  }

  using Row = std::tuple<U8, bool, U32>;
  const auto clear =
      detail::map_indices(12, [&](std::size_t i) { return Row(s.inputs.word<U8>(), i % 3 > 0, s.inputs.word<U32>()); });
  auto total = s.evaluator.constant(0U);
  auto count = s.evaluator.constant(U8{0});
  for (const auto& [age, is_active, pay] : s.upload(clear)) {
    total += (is_active & (age > 99)) * pay;
    count += is_active & (age > 99);
  }
  std::pair<U32, U8> expected;
  for (const auto& [age, is_active, pay] : clear) {
    if (is_active && age > 99) expected = {expected.first + pay, expected.second + 1};
  }
  CHECK(s.reply(std::pair{total, count}) == expected);
}

TEST_CASE("lists and tables are read by the bits of an index") {
  Requests s(real_and_simulated());
  const auto list = s.draw<U32>(37);
  const auto hidden = s.upload(list);
  for (const std::int8_t place : std::array<std::int8_t, 4>{0, 36, 37, -1}) {
    const auto index = s.upload(place)[0];
    const U32 expected = place >= 0 && place < 37 ? list[static_cast<U8>(place)] : 0;
    CHECK(s.reply(std::pair{element_at(hidden, index), element_at(list, index)}) == std::pair{expected, expected});
  }
  CHECK(s.reply(find(list, hidden[20])) == std::pair{20U, true});
  CHECK(s.reply(find(list, s.upload(list[20] ^ 1U)[0])) == std::pair{37U, false});

  const auto byte = s.upload(U8{201})[0];
  CHECK(s.reply(lookup(byte, Table<U8, U32, P>([](U8 x) { return 1U * x * x * x; }))) == 201U * 201 * 201);
  CHECK(s.reply(std::pair{byte / 7, byte % 7}) == std::pair<U8, U8>{28, 5});
  CHECK(s.reply(popcount(hidden[3])) == static_cast<U32>(std::popcount(list[3])));
}

TEST_CASE("a few records are sorted by their ranks, and ties keep their order") {
  Requests s(real_and_simulated());
  using Row = std::pair<std::int8_t, U8>;
  const std::vector<Row> rows{{5, 0}, {-7, 1}, {5, 2}, {100, 3}, {-128, 4}, {5, 5}, {100, 6}};
  auto expected = rows;
  std::ranges::sort(expected);
  const auto key = [](const auto& row) { return row.first; };
  auto hidden = s.upload(rows);
  CHECK(s.reply(top_k(hidden, 3, key)) == std::vector<Row>{{100, 3}, {100, 6}, {5, 0}});
  CHECK(s.reply(argmax<U8>(std::span(hidden).first(3), key)) == 0);
  sort(hidden, key);
  CHECK(s.reply(hidden) == expected);
  CHECK(s.client.decrypt(hidden) == expected);
}

TEST_CASE("the first of more records is found without a rotation, and the earliest wins a tie") {
  Requests s(real_and_simulated());
  auto clear = s.draw<std::int8_t>(40);
  clear[31] = clear[17] = 127;
  const auto x = s.upload(clear);
  CHECK(s.reply(min(x)) == std::ranges::min(clear));
  CHECK(s.reply(argmax(x)) == std::ranges::max_element(clear) - clear.begin());
  const auto low_bits = [](const auto& value) { return value & 7; };
  CHECK(s.reply(max(x, low_bits)) == *std::ranges::max_element(clear, {}, low_bits));
}

TEMPLATE_TEST_CASE("a division by a small constant takes no rotation", "", std::int16_t, U32) {
  using T = TestType;
  Requests s(real_and_simulated());
  auto clear = s.draw<T>(3);
  clear.insert(clear.end(), {0, 69, 70, static_cast<T>(-1), static_cast<T>(-70), std::numeric_limits<T>::min()});
  const auto x = s.upload(clear);
  for (std::size_t i = 0; i < clear.size(); ++i) {
    CAPTURE(clear[i]);
    CHECK(s.reply(3 * (x[i] / 7)) == static_cast<T>(3 * (clear[i] / 7)));
    CHECK(s.reply(x[i] % 10) == clear[i] % 10);
    CHECK(s.reply(x[i] % 7 == 6) == (clear[i] % 7 == 6));
    const auto [quotient, remainder] = divmod(x[i], 35);
    CHECK(s.reply(quotient - remainder) == static_cast<T>(clear[i] / 35 - clear[i] % 35));
    if constexpr (std::is_unsigned_v<T>) CHECK(s.reply(x[i] / 3 & 0x50U) == (clear[i] / 3 & 0x50U));
    CHECK(s.reply(cast<int>(cast<std::int8_t>(x[i])) / 3 < -5) == (static_cast<std::int8_t>(clear[i]) / 3 < -5));
  }
}

TEST_CASE("zeros are counted without a rotation") {
  Requests s(real_and_simulated());
  for (const U32 clear : {0U, 1U, 0x00345600U, 0x80000000U}) {
    const auto x = s.fresh(clear);
    CHECK(std::cmp_equal(s.reply(countl_zero(x)), std::countl_zero(clear)));
    CHECK(s.reply(countr_zero(x) > 8) == (std::countr_zero(clear) > 8));
  }
}

TEST_CASE("texts are searched and changed") {
  Requests s(real_and_simulated());
  const auto text = s.upload(Text<20>("@AZ[`az{ Lazy Dog"))[0];
  CHECK(s.reply(to_lower(text)) == "@az[`az{ lazy dog");
  CHECK(s.reply(std::tuple{contains(text, "Lazy"), contains(text, "Lazz"), ends_with(text, "Dog"),
                           ends_with(text, "Do")}) == std::tuple{true, false, true, false});
  const auto patterns = s.upload(std::array{Text<4>("Dog"), Text<4>("Dot")});
  CHECK(s.reply(std::pair{contains(text, patterns[0]), contains(text, patterns[1])}) == std::pair{true, false});
}

TEST_CASE("a long chain needs little stack, and a long reply several pages") {
  Requests s(real_and_simulated());
  const auto clear = s.draw<U32>(600);
  const auto x = s.upload(clear);
  const auto flags = s.upload(std::views::iota(0, 600) | std::views::transform([](int i) { return i == 2; }));
  auto last = x[0];
  for (std::size_t i = 1; i < x.size(); ++i) last = select(flags[i], x[i], last);
  CHECK(s.reply(last) == clear[2]);

  CHECK(s.reply(detail::map_indices(11, [&](std::size_t i) { return std::pair{!flags[i], x[i] + 1}; })) ==
        detail::map_indices(11, [&](std::size_t i) { return std::pair{i != 2, clear[i] + 1}; }));
}

TEST_CASE("an upload is digits too, and what was packed can still be saved") {
  Requests s(real_and_simulated());
  using Row = std::tuple<Small<3>, Text<3>, Int<5>, Fixed<4, 4>, UInt<130>>;
  const std::vector rows{Row(Small<3>(5), "ab", Int<5>(-9), Fixed<4, 4>(1.5), UInt<130>(77)), Row()};
  const auto list = s.client.encrypt_compact(rows, s.random);
  CHECK(s.client.decrypt(list) == rows);
  CHECK(s.client.decrypt(s.evaluator.bind(list)) == rows);
  CHECK(s.evaluator.bootstrap_count() == 0);
  CHECK(s.out(cast<U8>(s.upload(Addend<U8>{200})[0])) == 200);
  CHECK(s.upload(std::vector<U8>()).empty());

  const auto x = s.upload(std::array{U8{200}, U8{7}});
  const auto product = x[0] * x[1];
  CHECK(s.reply(product) == U8(200 * 7));
  CHECK(s.cost([&] { CHECK(s.client.decrypt(product.ciphertext()) == U8(200 * 7)); }) > 0);
}

TEST_CASE("digits take over where ladders cannot do it, or would be slower") {
  Requests s;
  const auto rotations = [&](const auto& value, auto expected) {
    return s.cost([&] { CHECK(s.client.decrypt(s.evaluator.pack(value))[0] == expected); });
  };
  const auto fresh = [&] { return s.upload(std::array{60000U, 7U}); };
  CHECK(rotations(fresh()[0] / fresh()[1], 60000U / 7) > 0);
  CHECK(rotations(fresh()[0] + s.in(1U), 60001U) > 0);
  CHECK(rotations(fresh()[0] ^ (fresh()[0] * fresh()[1]), 60000U ^ 420000U) > 0);

  // The server keys of release 1.1 have no section for ladders.
  const std::string bytes = test::bytes_of(s.client.server_key(s.random));
  const Evaluator old(
      test::from_bytes<ServerKey<P>>(test::with_payload(bytes, test::sections_up_to(test::payload_of(bytes), 7))),
      {.deferred = true});
  const auto x = old.bind(s.client.encrypt_compact(std::array{3U, 4U}));
  CHECK(s.client.decrypt(old.pack(x[0] + x[1]))[0] == 7);
  CHECK(old.bootstrap_count() == 16);

  test::Session<params::insecure::TinyIntegers> other;
  CHECK(other.out(other.evaluator.bind(other.client.encrypt_compact(9U))[0]) == 9);
}

TEST_CASE("an upload takes 20 bytes a bit, whatever the widths in a row") {
  Requests s;
  const std::vector<std::tuple<bool, U64, U8>> rows(1000);
  CHECK(test::bytes_of(s.client.encrypt_compact(rows)).size() < 20 * 73 * 1000 + 256);
}

TEST_CASE("a reply holds the rungs of its result alone, under a fresh mask") {
  Requests s;
  const auto x = s.upload(std::array{Int<5>(9), Int<5>(13), Int<5>(-2)});
  const auto table = s.draw<U8>(20);
  const auto check_reply = [&](const auto& value, std::size_t rungs, std::size_t stride) {
    const std::array replies{s.evaluator.pack(value), s.evaluator.pack(value)};
    const auto& sample = detail::Access::slots(replies[0]).samples()[0];
    std::size_t others = 0;
    for (std::size_t i = 0; i < P::Ring::degree; ++i)
      others += (i % stride != 0 || i / stride >= rungs) && sample.body()[i] != 0 ? 1 : 0;
    CHECK(others == 0);
    const auto again = detail::Access::slots(replies[1]).samples()[0].mask();
    std::size_t equal = 0;
    for (std::size_t i = 0; i < again.size(); ++i) equal += again[i] == sample.mask()[i] ? 1 : 0;
    CHECK(equal < 10);
  };
  check_reply(x[0] * x[1], 5, 16);              // beside the other inputs, and below the product's higher bits
  check_reply(element_at(table, x[0]), 8, 16);  // between the table's other entries
  check_reply(select(x[0] < x[0], U8{1}, U8{2}), 8, 16);  // a constant
  CHECK(s.evaluator.bootstrap_count() == 0);
}

TEST_CASE("a reply is refused under another key, and so is one with too few slots") {
  Requests s;
  const auto x = s.upload(std::array{3U, 4U});
  const auto reply = s.evaluator.pack(x[0] + x[1]);
  Requests stranger(2);
  CHECK_THROWS_AS(stranger.client.decrypt(reply), KeyMismatchError);
  CHECK_THROWS_AS(stranger.evaluator.pack(x[0] + x[1]), KeyMismatchError);
  CHECK_THROWS_AS(stranger.evaluator.bind(s.client.encrypt_compact(1U)), KeyMismatchError);

  const std::string bytes = test::bytes_of(reply);
  std::string payload = test::payload_of(bytes);
  payload[payload.find(test::little_endian(1, 8))] = 3;
  CHECK_THROWS_AS((test::from_bytes<PackedList<U32, P>>(test::with_payload(bytes, payload))), CorruptFileError);
}

}  // namespace
