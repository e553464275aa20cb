// Operations that move blocks through test vectors or decision diagrams: their results, and their rotations.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using params::Integers;
using test::Session;
using test::simulated;
using test::Tiny;

template <class T>
std::vector<T> random_values(std::size_t count, std::uint64_t seed = 1) {
  test::Inputs inputs(seed);
  std::vector<T> values(count);
  for (T& value : values) value = inputs.word<T>();
  return values;
}

TEST_CASE("the default keys move blocks within these budgets") {
  Session<Integers> s(simulated);
  const auto a = s.in(0x9e3779b9U);
  const auto b = s.in(77777U);
  const auto flag = s.in(true);
  const auto values = s.evaluator.bind(s.client.encrypt(random_values<std::uint32_t>(256)));
  CHECK(s.cost([&] { select(flag, a, b); }) <= 18);
  CHECK(s.cost([&] { max(a, b); }) <= 34);
  CHECK(s.cost([&] { abs(s.in(-5)); }) <= 19);
  CHECK(s.cost([&] { a << b; }) <= 46);
  CHECK(s.cost([&] { rotl(a, b); }) <= 40);
  CHECK(s.cost([&] { a* b; }) <= 167);
  CHECK(s.cost([&] { s.in(std::uint64_t{5}) * s.in(std::uint64_t{7}); }) <= 509);
  CHECK(s.cost([&] { a / b; }) <= 425);
  CHECK(s.cost([&] { element_at(values, s.in(std::uint8_t{201})); }) <= 288);
}

TEST_CASE("a chain of selects is cleaned once, and again only when its noise needs it") {
  Session<Integers> s(simulated, {.deferred = true});
  const auto rotations = [&](unsigned length) {
    auto value = s.in(0U);
    for (unsigned i = 1; i <= length; ++i) value = select(s.in(i % 7 == 3), s.in(i), value);
    return s.cost([&] { CHECK(s.out(value) == (length - 3) / 7 * 7 + 3); });
  };
  CHECK(rotations(10) == 10 * 2 + 16);
  const std::uint64_t many = rotations(2000);
  CHECK(many > 2000 * 2 + 16);
  CHECK(many < 2000 * 2 + 200);
}

TEST_CASE("a long chain of encrypted selects keeps its value") {
  Session s(1, {.threads = 2, .deferred = true});
  auto a = s.in(std::uint8_t{0xe4});
  auto b = s.in(std::uint8_t{0x1b});
  for (unsigned i = 0; i < 1001; ++i) swap_if(s.in(true), a, b);
  swap_if(s.in(false), a, b);
  swap_if(s.in(true), a, a);
  CHECK(s.client.decrypt(std::pair{a, b}) == std::pair<std::uint8_t, std::uint8_t>{0x1b, 0xe4});
  Encrypted<std::uint8_t, Tiny> empty;
  CHECK_THROWS_AS(swap_if(s.in(true), a, empty), EmptyError);
  CHECK(s.out(a) == 0x1b);
}

TEST_CASE("a key without a trace computes the same by tables") {
  const Session s;
  const Evaluator bare(ServerKey<Tiny>(s.client.key_id(), s.client.server_key().bootstrap_key()));
  const auto in = [&](auto value) { return bare.bind(s.client.encrypt(value)); };
  const auto list = random_values<std::uint16_t>(40);
  CHECK(s.out(select(in(false), in(5U), in(7U))) == 7);
  CHECK(bare.bootstrap_count() <= 33);
  CHECK(s.out(in(-1234) * in(567) / in(89) >> in(3)) == -1234 * 567 / 89 >> 3);
  CHECK(s.out(element_at(list, in(33))) == list[33]);
  CHECK(s.out(element_at(bare.bind(s.client.encrypt(list)), in(std::uint8_t{33}))) == list[33]);
  CHECK(s.client.decrypt(find(list, in(list[21]))) == std::pair{21U, true});
}

template <class T, class I>
void check_reads(Session<>& s, std::size_t size) {
  const std::vector<T> clear = random_values<T>(size, size);
  const auto hidden = s.evaluator.bind(s.client.encrypt(clear, s.random));
  const auto count = static_cast<int>(size);
  for (const int wanted : {0, 1, count / 2, count - 1, count, count + 1, 2 * count, -1, 127, -128, 256 + count / 2}) {
    const auto index = static_cast<I>(wanted);
    INFO("element " << +index << " of " << size);
    const T expected =
        std::cmp_less(index, 0) || std::cmp_greater_equal(index, size) ? T{} : clear[static_cast<std::size_t>(index)];
    CHECK(s.out(element_at(clear, s.in(index))) == expected);
    CHECK(s.out(element_at(clear, s.evaluator.constant(index))) == expected);
    if (size > 0) CHECK(s.out(element_at(hidden, s.in(index))) == expected);
  }
}

TEST_CASE("element_at reads every size by every kind of index, with and without the optional keys") {
  const Keys keys = GENERATE(Keys::none, Keys::large_tables);
  Session s(simulated, {}, keys);
  for (const std::size_t size : {0U, 1U, 2U, 4U, 5U, 16U, 17U, 64U, 65U, 129U, 256U, 300U, 1100U}) {
    check_reads<std::int16_t, std::int8_t>(s, size);
    check_reads<std::int16_t, std::uint8_t>(s, size);
    check_reads<std::int16_t, int>(s, size);
  }
  Session real(1, {.threads = 2}, keys);
  for (const std::size_t size : {3U, 300U}) check_reads<std::int16_t, int>(real, size);
}

TEST_CASE("one of a million clear entries is retrieved for a few rotations") {
  Session<Integers> s(simulated, {}, Keys::large_tables);
  const auto list = random_values<std::uint8_t>(std::size_t{1} << 20U);
  CHECK(s.cost([&] { CHECK(s.out(element_at(list, s.in(987654U))) == list[987654]); }) <= 40);
  CHECK(s.out(element_at(list, s.in(1U << 20U))) == 0);
}

template <class T, class Key>
void check_finds(Session<>& s, std::size_t size) {
  std::vector<T> list = random_values<T>(size, size);
  for (std::size_t i = 2; i < size; i += 3) list[i] = static_cast<T>(list[i] % 100);  // repeats, and near misses
  std::vector<Key> wanted{0, 1, 50, static_cast<Key>(-1)};
  for (std::size_t i = 0; i < size; i += 1 + size / 6) wanted.push_back(static_cast<Key>(list[i]));
  for (const Key key : wanted) {
    INFO("key " << +key << " among " << size);
    const auto position = static_cast<std::uint16_t>(
        std::ranges::find_if(list, [&](T entry) { return std::cmp_equal(entry, key); }) - list.begin());
    CHECK(s.client.decrypt(find<std::uint16_t>(list, s.in(key))) == std::pair{position, position < size});
    CHECK(s.out(find<std::uint16_t>(list, s.evaluator.constant(key)).first) == position);
  }
}

TEST_CASE("find equals the standard library's, with and without the optional keys") {
  const Keys keys = GENERATE(Keys::none, Keys::large_tables);
  Session s(simulated, {}, keys);
  for (const std::size_t size : {0U, 1U, 2U, 5U, 16U, 64U, 300U, 1024U}) {
    check_finds<std::int16_t, std::int16_t>(s, size);
    check_finds<std::int16_t, std::uint8_t>(s, size);
    check_finds<std::uint64_t, std::uint64_t>(s, size);
  }
  Session real(1, {.threads = 2}, keys);
  check_finds<std::int16_t, std::int16_t>(real, 300);

  CHECK(s.client.decrypt(find(std::list{Int<5>(3), Int<5>(-7)}, s.in(Int<5>(-7)))) == std::pair{1U, true});
  CHECK_THROWS_AS(find<std::uint8_t>(std::vector(256, 1), s.in(1)), RangeError);
}

TEST_CASE("a list whose trie would be too deep for the noise is searched by tables") {
  Session<Integers> s(simulated, {}, Keys::large_tables);
  std::vector<UInt<256>> list;
  for (std::size_t i = 0; i < 768; ++i) {
    UInt<256>::Words words{};
    words[i % 256 / 64] = std::uint64_t{i / 256 * 2 + 1} << i % 64;
    list.push_back(UInt<256>::from_words(words));
  }
  CHECK(s.cost([&] { CHECK(s.out(find(list, s.in(list[200])).first) == 200); }) > 768);
}

TEST_CASE("the optional keys make a search cheap, in evaluate too") {
  const auto list = random_values<std::uint32_t>(1024);
  const auto rotations = [&](Keys keys) {
    Session<Integers> s(simulated, {}, keys);
    const auto search = [&](const auto& key) { return find(list, key); };
    return s.cost([&] { CHECK(s.client.decrypt(evaluate(search, s.in(list[700]))) == std::pair{700U, true}); });
  };
  CHECK(rotations(Keys::none) <= 1250);
  CHECK(rotations(Keys::large_tables) <= 80);
}

/// Compares one value with so many constants in every way, and returns what `cost` said.
template <class P>
std::uint64_t compare_with_many(std::uint8_t key, Keys keys, std::int16_t value, std::size_t count) {
  Session<P> s(key, {.threads = 2, .deferred = true}, keys);
  auto bounds = random_values<std::int16_t>(count);
  bounds[0] = value;
  const auto x = s.in(value);
  std::vector<Encrypted<bool, P>> flags;
  std::vector<bool> expected;
  for (std::size_t i = 0; i < count; ++i) {
    const int c = bounds[i];
    flags.push_back(i % 5 == 0 ? x == c : i % 5 == 1 ? x < c : i % 5 == 2 ? c <= x : i % 5 == 3 ? x != c : x > 3 * c);
    expected.push_back(i % 5 == 0   ? value == c
                       : i % 5 == 1 ? value < c
                       : i % 5 == 2 ? c <= value
                       : i % 5 == 3 ? value != c
                                    : value > 3 * c);
  }
  const std::uint64_t rotations = s.evaluator.cost().rotations;
  CHECK(s.cost([&] { CHECK(s.client.decrypt(flags) == expected); }) == rotations);
  return rotations;
}

TEST_CASE("many comparisons with constants take a diagram, and a few do not") {
  for (const std::int16_t value : std::array<std::int16_t, 4>{-32768, -1, 12345, 32767}) {
    CHECK(compare_with_many<Integers>(simulated, Keys::large_tables, value, 100) <= 8 + 16 + 100);
    CHECK(compare_with_many<Integers>(simulated, Keys::none, value, 100) > 200);
    CHECK(compare_with_many<Integers>(simulated, Keys::large_tables, value, 3) ==
          compare_with_many<Integers>(simulated, Keys::none, value, 3));
    CHECK(compare_with_many<Tiny>(1, Keys::large_tables, value, 100) <= 8 + 16 + 100);
  }
}

TEST_CASE("a diagram does not stand in for the block that its own selector reads") {
  Session<Integers> s(simulated, {.deferred = true}, Keys::large_tables);
  const auto x = select(s.in(true), s.in(UInt<15>(0x4011)) & 0x40ff, s.in(UInt<15>(5)) & 0x40ff);
  std::vector<Encrypted<bool, Integers>> flags{x > 0x100};
  for (int i = 1; i < 120; ++i) flags.push_back(x > 2 * i + 1);
  CHECK(s.client.decrypt(flags) == std::vector(120, true));
}

TEST_CASE("a search by tables needs no more memory for a longer list") {
  const auto bytes = [](std::size_t size) {
    Session<Integers> s(simulated, {.threads = 1, .deferred = true});
    const auto found = find(random_values<std::uint32_t>(size), s.in(5U));
    return s.evaluator.cost().bytes;
  };
  CHECK(bytes(32'000) < 2 * bytes(4'000));
}

TEST_CASE("at full size, blocks are moved and diagrams are read") {
  Session<Integers> s(1, {.threads = 2, .deferred = true}, Keys::large_tables);
  const auto list = random_values<std::uint32_t>(5000);
  const auto entry = element_at(list, s.in(4321));
  const auto product = max(entry, s.in(5U)) * s.in(0xdeadbeefU) >> s.in(7U);
  CHECK(s.out(product) == list[4321] * 0xdeadbeefU >> 7U);
  CHECK(s.client.decrypt(find(list, entry)) == std::pair{4321U, true});
}

}  // namespace
