#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;
using Byte = Symbol<std::uint8_t>;

TEST_CASE("a symbol stays valid after its call, and a nested call may capture one") {
  Session s;
  const auto x = s.in(std::uint8_t{5});
  using Function = std::function<Byte(Byte)>;
  const auto run = [&](const Function& function) { return s.out(evaluate(function, x)); };
  std::optional<Byte> kept;
  CHECK(run([&](const Byte& a) { return kept.emplace(a + 1); }) == 6);
  REQUIRE(kept);
  const Byte later = kept.value();  // NOLINT(*-unchecked-optional-access)
  CHECK(run([&](const Byte& a) { return a + later; }) == 11);
  CHECK(run([&](const Byte&) -> const Byte& { return later; }) == 6);
  CHECK(run([&](const Byte&) { return later + 1; }) == 7);
  CHECK(run([&](const Byte& a) { return run([&](const Byte& b) { return a + b; }) + a; }) == 15);
  CHECK_THROWS_AS(run([](Byte a) {
                    const Byte b = std::move(a);
                    return a + b;  // NOLINT(*-use-after-move)
                  }),
                  EmptyError);
  CHECK(run([](Byte a) {
          Byte& same = a;
          a = std::move(same);
          return a + a;
        }) == 10);
}

/// As a program would have it, knowing nothing of symbols.
Encrypted<std::uint8_t, Tiny> twice(const Encrypted<std::uint8_t, Tiny>& x) { return x + x; }

TEST_CASE("symbols have every operation, and mix with encrypted values") {
  Session s(GENERATE(std::uint8_t{1}, test::simulated), {.threads = 2, .deferred = GENERATE(false, true)},
            Keys::large_tables);
  const auto captured = s.in(std::uint8_t{100});
  const Table<Small<3>, bool, Tiny> is_five([](unsigned v) { return v == 5; });
  const auto all = [&](const Byte& x, const Symbol<bool>& flag, const Symbol<Small<3>>& small) {
    auto total = s.evaluator.constant(std::uint8_t{1});
    total += x;
    auto both = flag;
    both &= nand(flag, ~flag);
    return std::tuple{lookup(x, [](std::uint8_t v) { return v / 3; }),
                      lookup(cast<UInt<9>>(x), [](UInt<9> v) { return v == 7; }),
                      majority(both, !flag, lookup(small + small - 1, is_five)),
                      lookup(flag, [](bool bit) { return bit ? 9 : 2; }),
                      std::pair{twice(x) + captured, total},
                      element_at(std::array{10, 20, 30, 40, 50, 60, 70, 80}, x)};
  };
  const auto results = evaluate(all, s.in(std::uint8_t{7}), s.in(true), s.in(Small<3>(3)));
  CHECK(s.client.decrypt(results) ==
        std::tuple{2, true, true, Small<4>(9), std::pair<std::uint8_t, std::uint8_t>{114, 8}, 80});
}

TEST_CASE("a select of flags costs the same inside and outside") {
  Session s(test::simulated);
  const auto pick = [](const auto& c, const auto& a, const auto& b) { return select(c, a, b); };
  CHECK(s.cost([&] { CHECK(s.out(evaluate(pick, s.in(false), s.in(false), s.in(true)))); }) == 2);
  CHECK(s.cost([&] { CHECK(s.out(pick(s.in(false), s.in(false), s.in(true)))); }) == 2);

  Session<params::insecure::TinyGates> gates;
  CHECK(gates.out(evaluate(pick, gates.in(true), gates.in(true), gates.in(false))));
  CHECK_THROWS_AS(evaluate([](const auto& bit) { return cast<bool>(bit * 3); }, gates.in(true)), RangeError);
  const auto foreign = Session(1).in(true);  // the same seed, and so the same identifier
  CHECK_THROWS_AS(evaluate([&](const auto& bit) { return bit & foreign; }, gates.in(true)), KeyMismatchError);
}

TEST_CASE("ranges go in and out of evaluate") {
  Session s(test::simulated);
  const auto values = s.evaluator.bind(s.client.encrypt(std::array<std::uint8_t, 3>{3, 5, 9}));
  const auto scaled = [](const std::vector<Byte>& in, const std::array<int, 3>& weights) {
    std::vector<Byte> out;
    out.reserve(in.size());
    for (const Byte& x : in) out.push_back(x * sum(in));
    return std::pair{out, dot(in, weights)};
  };
  CHECK(s.client.decrypt(evaluate(scaled, values, std::array{1, 2, 3})) ==
        std::pair<std::vector<std::uint8_t>, std::uint8_t>{{51, 85, 153}, 40});
  CHECK_THROWS_AS(evaluate(scaled, std::span(values).first(0), std::array{1, 2, 3}), SizeError);
}

TEST_CASE("a clear range goes element by element, unless the function takes it whole") {
  Session s(test::simulated);
  const auto values = s.evaluator.bind(s.client.encrypt(std::array<std::uint8_t, 3>{3, 5, 9}));
  const std::vector weights{2, 3, 4};
  using Bytes = std::vector<std::uint8_t>;
  CHECK(s.client.decrypt(elementwise([](const auto& x, int w) { return x * w; }, values, weights)) == Bytes{6, 15, 36});
  CHECK(s.client.decrypt(elementwise(std::multiplies<>{}, values, weights)) == Bytes{6, 15, 36});
  const auto by_any = [](const auto& x, const auto& w) { return x * w; };
  CHECK(s.client.decrypt(elementwise(by_any, values, each(weights))) == Bytes{6, 15, 36});
  const auto by_last = [](const auto& x, const auto& all) { return x * all.back(); };
  CHECK(s.client.decrypt(elementwise(by_last, values, weights)) == Bytes{12, 20, 36});
  CHECK_THROWS_AS(elementwise(by_any, values, each(std::array{1, 2})), SizeError);
}

}  // namespace
