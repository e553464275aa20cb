// What the passes make of whole programs, from digits to clean digits. Each result is checked against native code.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using P = params::FastIntegers;
using U64 = std::uint64_t;

struct Budgets : test::Session<P> {
  explicit Budgets(std::size_t threads = 1) : Session(test::simulated, {.threads = threads, .deferred = true}) {}

  template <class T>
  std::vector<T> draw(std::size_t count) {
    return detail::map_indices(count, [&](std::size_t) {
      return static_cast<T>(inputs.word<U64>() % (std::same_as<T, bool> ? 2 : UINT64_MAX));
    });
  }

  template <class T>
  auto all_in(const std::vector<T>& values) {
    return detail::map_indices(values.size(), [&](std::size_t i) { return in<T>(values[i]); });
  }

  template <class Function, class Expected>
  std::uint64_t rotations(const Function& function, const Expected& expected) {
    return cost([&] {
      const auto result = function();
      CHECK(client.decrypt(result) == expected);
    });
  }

  test::Inputs inputs{1};
};

TEST_CASE_METHOD(Budgets, "remainders by small constants, squares, and a comparison beside a difference") {
  for (const U64 x : draw<U64>(20)) {
    const U64 y = draw<U64>(1)[0];
    const auto a = in(x);
    const auto b = in(y);
    CHECK(rotations([&] { return a % 3; }, x % 3) <= 40);
    CHECK(rotations([&] { return a % 10; }, x % 10) <= 80);
    CHECK(rotations([&] { return a % 97; }, x % 97) <= 100);
    CHECK(rotations([&] { return a * a; }, x * x) <= 340);
    CHECK(rotations([&] { return std::pair(a >= b, a - b); }, std::pair(x >= y, x - y)) <= 34);
  }
}

TEST_CASE_METHOD(Budgets, "the bitwise functions of SHA-256") {
  using std::rotr;
  const auto sigma = [](const auto& x) { return rotr(x, 6) ^ rotr(x, 11) ^ rotr(x, 25); };
  const auto majority = [](const auto& x, const auto& y, const auto& z) { return (x & y) ^ (x & z) ^ (y & z); };
  const auto x = draw<std::uint32_t>(3);
  const auto a = all_in(x);
  CHECK(rotations([&] { return sigma(a[0]); }, sigma(x[0])) <= 32);
  CHECK(rotations([&] { return majority(a[0], a[1], a[2]); }, majority(x[0], x[1], x[2])) <= 48);
}

TEST_CASE_METHOD(Budgets, "every bitwise function of three words is right, however they are moved") {
  using std::rotl;
  // As an XOR of products, of which bit i of `terms` has the one of the operands that are set in i.
  const auto function = [](unsigned terms, const auto& x, const auto& y, const auto& z) {
    const std::vector products{x, y, x & y, z, x & z, y & z, x & y & z};
    auto result = x;
    for (unsigned i = 1; i < 8; ++i) {
      if ((terms >> i & 1U) != 0) result ^= products[i - 1];
    }
    return terms % 2 == 0 ? result : ~result;
  };
  for (unsigned terms = 0; terms < 256; ++terms) {
    const auto x = draw<std::uint32_t>(3);
    const auto a = all_in(x);
    const auto by = draw<std::uint8_t>(3);
    const auto moved = [&](const auto& w) {
      return function(terms, rotl(w[0], by[0] % 32), w[1] >> by[1] % 32, w[2] << by[2] % 32);
    };
    CHECK(client.decrypt(function(terms, a[0], a[1], a[2])) == function(terms, x[0], x[1], x[2]));
    CHECK(client.decrypt(moved(a)) == moved(x));
  }
}

TEST_CASE_METHOD(Budgets, "a filtered sum costs the same however it is spelt") {
  const auto numbers = draw<std::uint32_t>(1000);
  const auto bits = draw<bool>(1000);
  const auto xs = all_in(numbers);
  const auto flags = all_in(bits);
  std::uint32_t expected = 0;
  for (std::size_t i = 0; i < 1000; ++i) expected += bits[i] ? numbers[i] : 0;
  const auto loop = [&](const auto& step) {
    return [&] {
      auto total = evaluator.constant(0U);
      for (std::size_t i = 0; i < 1000; ++i) total = step(total, flags[i], xs[i]);
      return total;
    };
  };
  const std::uint64_t by_dot = rotations([&] { return dot(flags, xs); }, expected);
  CHECK(by_dot <= 8400);
  CHECK(rotations(loop([](auto& t, auto& flag, auto& x) { return t + flag * x; }), expected) == by_dot);
  CHECK(rotations(loop([](auto& t, auto& flag, auto& x) { return t + select(flag, x, 0); }), expected) == by_dot);
  CHECK(rotations(loop([](auto& t, auto& flag, auto& x) { return t + x * cast<unsigned>(flag); }), expected) == by_dot);
}

TEST_CASE_METHOD(Budgets, "so does a transfer that checks both balances") {
  const U64 x = GENERATE(U64{5}, UINT64_MAX);
  const U64 y = GENERATE(U64{9}, UINT64_MAX - 6, UINT64_MAX - 7);
  const auto from = in(x);
  const auto to = in(y);
  const auto amount = in(U64{7});
  const auto expected = x >= 7 && y + 7 >= y ? std::pair(x - 7, y + 7) : std::pair(x, y);
  const auto by_flags = [&] {
    const auto [less, borrows] = overflowing_sub(from, amount);
    const auto [more, carries] = overflowing_add(to, amount);
    return std::pair(select(borrows | carries, from, less), select(borrows | carries, to, more));
  };
  const auto by_zeroing = [&] {
    const auto moved = select((from >= amount) & (to + amount >= to), amount, 0);
    return std::pair(from - moved, to + moved);
  };
  const auto by_room = [&] {
    const auto fits = (from >= amount) & (to <= UINT64_MAX - amount);
    return std::pair(select(fits, from - amount, from), select(fits, to + amount, to));
  };
  const auto by_products = [&] {
    const auto fits = cast<U64>(amount <= from && !(to + amount < amount));
    return std::pair(from - fits * amount, to + fits * amount);
  };
  CHECK(rotations(by_flags, expected) <= 115);
  CHECK(rotations(by_zeroing, expected) <= 115);
  CHECK(rotations(by_room, expected) <= 115);
  CHECK(rotations(by_products, expected) <= 115);
}

TEST_CASE_METHOD(Budgets, "a cell of the Game of Life on bytes") {
  for (unsigned board = 0; board < 512; ++board) {
    const auto cells = all_in(detail::map_indices(9, [&](std::size_t i) { return (board >> i & 1U) != 0; }));
    const auto next = [&] {
      auto count = cast<std::uint8_t>(cells[1]);
      for (std::size_t i = 2; i < 9; ++i) count += cast<std::uint8_t>(cells[i]);
      return (count == 3) | (cells[0] & (count == 2));
    };
    const int neighbours = std::popcount(board / 2);
    CHECK(rotations(next, neighbours == 3 || (board % 2 == 1 && neighbours == 2)) <= 3);
  }
}

template <class Bit>
std::vector<Bit> ripple(const std::vector<Bit>& bits) {
  std::vector<Bit> sum{Bit(bits[0] ^ bits[64])};
  Bit carry = bits[0] & bits[64];
  for (std::size_t i = 1; i < 64; ++i) {
    sum.push_back(bits[i] ^ bits[64 + i] ^ carry);
    carry = (bits[i] & bits[64 + i]) | (carry & (bits[i] ^ bits[64 + i]));
  }
  sum.push_back(carry);
  return sum;
}

TEST_CASE_METHOD(Budgets, "an adder of gates is mapped as a netlist is") {
  const auto bits = draw<bool>(128);
  const auto flags = all_in(bits);
  const std::vector<unsigned> sum = ripple(std::vector<unsigned>(bits.begin(), bits.end()));
  CHECK(rotations([&] { return ripple(flags); }, std::vector<bool>(sum.begin(), sum.end())) <= 65);
}

TEST_CASE_METHOD(Budgets, "a median of many narrows down its candidates") {
  auto numbers = draw<std::uint32_t>(1000);
  const auto xs = all_in(numbers);
  std::ranges::sort(numbers);
  CHECK(rotations([&] { return median(xs); }, numbers[499]) <= 80'000);

  // Signed keys of an odd width, with many ties, of which the earlier comes first.
  using Row = std::pair<Int<5>, std::uint8_t>;
  const std::size_t count = GENERATE(64U, 65U, 200U);
  auto rows = detail::map_indices(count, [&](std::size_t i) { return Row(Int<5>::wrap(inputs.word<int>()), i); });
  const auto secret = evaluator.bind(client.encrypt(rows));
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair{static_cast<int>(row.first), row.second}; });
  CHECK(client.decrypt(median(secret, &Row::first)) == rows[(count - 1) / 2]);
}

TEST_CASE_METHOD(Budgets, "a stored value that was only bound is packed from its slots") {
  const auto numbers = draw<U64>(3);
  const auto bound = evaluator.bind(evaluator.store(all_in(numbers)));
  CHECK(rotations([&] { return evaluator.pack(bound); }, numbers) == 0);
  CHECK(out(bound[1] + 1) == numbers[1] + 1);
}

TEST_CASE("a program is written for the threads that each operation gets") {
  const auto rotations = [](std::size_t threads, std::size_t count) {
    Budgets s(threads);
    auto sums = s.all_in(s.draw<U64>(count));
    for (auto& sum : sums) sum += s.in(U64{7});
    return s.cost([&] { s.evaluator.run(); });
  };
  CHECK(rotations(64, 200) == 200 * 32);
  CHECK(rotations(1, 2) == 2 * 32);
  CHECK(rotations(64, 2) > 4 * 32);  // in fewer layers
}

}  // namespace
