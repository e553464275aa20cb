#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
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
using test::Tiny;

struct Address {
  Text<3> town;
  std::array<std::int8_t, 2> place;
  bool operator==(const Address&) const = default;
};
TFHEPP2_RECORD(Address, town, place);

struct Account {
  bool open;
  Small<3> grade;
  Int<5> balance;
  Fixed<4, 3> rate;
  Address address;
  std::pair<bool, std::uint16_t> last;
  bool operator==(const Account&) const = default;
};
TFHEPP2_RECORD(Account, open, grade, balance, rate, address, last);

Account account(unsigned i) {
  return {i % 2 == 0,
          Small<3>::wrap(5 * i + 7),
          Int<5>::wrap(11 * i + 17),
          Fixed<4, 3>::from_raw(Int<7>::wrap(37 * i + 70)),
          {std::string(i % 4, static_cast<char>('a' + i)), {static_cast<std::int8_t>(100 * i), -1}},
          {i % 3 == 0, static_cast<std::uint16_t>(40503 * i)}};
}

std::vector<Account> accounts(unsigned count) {
  return detail::map_indices(count, [](std::size_t i) { return account(static_cast<unsigned>(i)); });
}

TEST_CASE("a struct travels in every form", "[records]") {
  Session s;
  const auto rows = accounts(3);
  const auto public_key = s.client.public_key(s.random);
  const auto reloaded = [&](const auto& object) {
    return test::from_bytes<Ciphertext<Account, Tiny>>(test::bytes_of(object));
  };

  CHECK(s.client.decrypt(reloaded(s.client.encrypt(rows[1]))) == rows[1]);
  CHECK(s.client.decrypt(reloaded(s.client.encrypt_seeded(rows[2]))) == rows[2]);
  CHECK(s.client.decrypt(public_key.encrypt(rows[0])) == rows[0]);
  CHECK(s.client.decrypt(s.evaluator.constant(rows[1])) == rows[1]);

  auto bound =
      s.evaluator.bind(test::from_bytes<CompactList<Account, Tiny>>(test::bytes_of(public_key.encrypt_compact(rows))));
  CHECK(s.client.decrypt(bound) == rows);
  CHECK(s.out(bound[1].address.place[0]) == 100);
  bound[0].grade += bound[1].grade;  // leaves a sum that must be reduced
  bound[0].open = select(bound[1].open, bound[2].open, bound[2].last.first);
  auto changed = rows;
  changed[0].grade = Small<3>::wrap(rows[0].grade + rows[1].grade);
  changed[0].open = false;
  CHECK(s.client.decrypt(reloaded(bound[0])) == changed[0]);
  CHECK(s.client.decrypt(test::from_bytes<PackedList<Account, Tiny>>(test::bytes_of(s.evaluator.pack(bound)))) ==
        changed);

  CHECK_THROWS_AS((test::from_bytes<Ciphertext<Address, Tiny>>(test::bytes_of(bound[0]))), WrongTypeError);
  CHECK_THROWS_AS((test::from_bytes<Ciphertext<Fixed<3, 4>, Tiny>>(test::bytes_of(bound[0].rate))), WrongTypeError);
  CHECK_THROWS_AS((test::from_bytes<Ciphertext<UInt<24>, Tiny>>(test::bytes_of(bound[0].address.town))),
                  WrongTypeError);
  bound[0].rate = {};
  CHECK_THROWS_AS(test::bytes_of(bound[0]), EmptyError);
  Session other(2);
  bound[0].rate = other.in(rows[0].rate);
  CHECK_THROWS_AS(s.client.decrypt(bound[0]), KeyMismatchError);
  CHECK_THROWS_AS(select(bound[1].open, bound[0], bound[1]), KeyMismatchError);
}

TEST_CASE("pairs, tuples and vectors nest", "[records]") {
  Session s;
  using Nested = std::tuple<std::vector<std::pair<std::uint8_t, bool>>, Address, std::vector<std::vector<bool>>>;
  const Nested first{{{1, true}, {200, false}}, account(1).address, {{}, {true}}};
  const Nested second{{{7, false}, {9, true}}, account(2).address, {{}, {false}}};
  using Stored = decltype(s.client.encrypt(first));
  auto a = s.evaluator.bind(test::from_bytes<Stored>(test::bytes_of(s.client.encrypt_seeded(first))));
  auto b = s.evaluator.bind(s.client.public_key().encrypt(second));
  CHECK((s.client.decrypt(test::from_bytes<Stored>(test::bytes_of(a))) == first));
  CHECK_THROWS_AS((test::from_bytes<std::pair<Ciphertext<bool, Tiny>, Ciphertext<bool, Tiny>>>(test::bytes_of(a))),
                  WrongTypeError);

  for (const bool flag : {false, true}) {
    CHECK((s.client.decrypt(select(s.in(flag), a, b)) == (flag ? first : second)));
    CHECK((s.client.decrypt(select(s.in(flag), first, b)) == (flag ? first : second)));
    CHECK((s.client.decrypt(select(flag, a, second)) == (flag ? first : second)));
  }
  swap_if(s.in(false), a, b);
  swap_if(s.in(true), a, b);
  swap_if(s.in(true), a, a);
  CHECK((s.client.decrypt(std::pair{b, a}) == std::pair{first, second}));

  const auto pairs = std::get<0>(a);
  CHECK(s.client.decrypt(s.evaluator.pack(pairs)) == std::get<0>(second));
  CHECK(s.client.decrypt(s.evaluator.bind(s.client.public_key().encrypt_compact(std::get<0>(first)))) ==
        std::get<0>(first));
  CHECK_THROWS_AS(select(s.in(true), pairs[0], std::pair{256, true}), RangeError);
  std::get<0>(a).pop_back();
  CHECK_THROWS_AS(swap_if(s.in(true), a, b), SizeError);
  CHECK((s.client.decrypt(b) == first));
}

TEST_CASE("a choice among spans leaves their elements alone", "[records]") {
  Session s(simulated);
  auto values = s.evaluator.bind(s.client.encrypt(std::vector<std::uint8_t>{1, 2, 3, 4}));
  auto low = std::span(values).first(2);
  auto high = std::span(values).last(2);
  CHECK(s.client.decrypt(select(s.in(false), low, high)) == std::vector<std::uint8_t>{3, 4});
  CHECK(s.client.decrypt(values) == std::vector<std::uint8_t>{1, 2, 3, 4});
  swap_if(s.in(true), low, high);
  CHECK(s.client.decrypt(values) == std::vector<std::uint8_t>{3, 4, 1, 2});
}

TEST_CASE("element_at reads encrypted and clear structs", "[records]") {
  for (const std::uint8_t seed : {std::uint8_t{1}, simulated}) {
    Session s(seed);
    for (const unsigned size : {0U, 1U, 5U, 18U}) {
      const auto rows = accounts(size);
      const auto bound = s.evaluator.bind(s.client.encrypt(rows));
      for (const int index : {-1, 0, 4, 17, 18}) {
        const Account expected =
            index >= 0 && std::cmp_less(index, size) ? rows[static_cast<std::size_t>(index)] : Account{};
        const auto place = s.in(static_cast<std::int8_t>(index));
        CHECK(s.client.decrypt(element_at(bound, place)) == expected);
        CHECK(s.client.decrypt(element_at(rows, place)) == expected);
      }
    }
  }
}

TEST_CASE("all blocks of a record move together", "[records]") {
  Session<params::Integers> s(simulated, {.threads = 1, .deferred = true});
  const std::array<UInt<2>, 8> digits{};
  const auto a = s.evaluator.bind(s.client.encrypt(digits));
  const auto b = s.evaluator.bind(s.client.encrypt(digits));
  const auto chosen = select(s.in(true), a, b);
  CHECK(s.evaluator.cost().rotations <= 1 + 8);  // one to choose, and then each is cleaned
}

TEST_CASE("structs compare, and pass through evaluate and elementwise", "[records]") {
  Session s(simulated);
  const auto rows = accounts(3);
  const auto bound = s.evaluator.bind(s.client.encrypt(rows));
  CHECK(s.out(bound[1] == rows[1]));
  CHECK(s.out(bound[1] != bound[2]));
  Account nearly = rows[1];
  nearly.last.first = !nearly.last.first;
  CHECK_FALSE(s.out(bound[1] == nearly));

  const auto credit = [](auto row, const auto& amount) {
    row.balance += amount;
    return row;
  };
  CHECK(s.client.decrypt(evaluate(credit, bound[0], s.in(Int<5>(3)))).balance == -12);
  CHECK(s.client.decrypt(elementwise(credit, bound, 1))[1].balance == -3);
}

TEST_CASE("a set for gates selects and swaps records of bits", "[records]") {
  Session<params::insecure::TinyGates> s;
  auto a = s.evaluator.bind(s.client.encrypt(std::vector<bool>{true, false, true}));
  auto b = s.evaluator.bind(s.client.encrypt(std::vector<bool>{false, false, false}));
  CHECK(s.client.decrypt(select(s.in(true), a, b)) == std::vector<bool>{true, false, true});
  swap_if(s.in(true), a, b);
  CHECK(s.client.decrypt(std::tuple{any_of(a), any_of(b), all_of(b), none_of(a)}) ==
        std::tuple{false, true, false, true});
}

}  // namespace
