// The forms of a value: where they come from, the way from ladders back to digits, and the keys that each takes.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/requests.hpp"

namespace {

using namespace tfhepp2;
using test::real_and_simulated;
using test::Requests;
using P = params::insecure::TinyStandard;
using U8 = std::uint8_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

struct Account {
  U32 balance;
  bool is_open;

  friend bool operator==(const Account&, const Account&) = default;
};
TFHEPP2_RECORD(Account, balance, is_open);

/// The rotations for a value's clean digits, which must be right.
template <class Session, class Value, class Clear>
U64 cleaning(const Session& s, const Value& value, const Clear& expected) {
  const U64 planned = s.evaluator.cost().rotations;
  const U64 taken = s.cost([&] { CHECK(s.client.decrypt(value.ciphertext()) == expected); });
  CHECK(taken == planned);
  return taken;
}

TEST_CASE("what client.encrypt made, and is only decrypted, takes no rotation") {
  Requests s(real_and_simulated());
  const auto a = s.fresh(60000U);
  const auto account = s.fresh(Account{7, true});
  const auto text = s.fresh(Text<5>("Hello"));
  CHECK(s.out(select(account.is_open & (a > 9U), a * account.balance, a)) == 420000);
  CHECK(s.out(Encrypted<Account, P>{{account.balance + a, account.is_open}}) == Account{60007, true});
  CHECK(s.out(to_upper(text)) == "HELLO");
  CHECK(s.out(s.fresh(Small<3>(5)) + s.fresh(Small<3>(6))) == Small<3>(3));
  CHECK(s.reply(a - account.balance) == 59993);
  CHECK(s.evaluator.bootstrap_count() == 0);

  Requests stranger(2);
  CHECK_THROWS_AS(stranger.out(a + a), KeyMismatchError);
}

TEST_CASE("the forms travel with a ciphertext, and an option or a seeded one leaves them out") {
  Requests s;
  const auto rotations = [&](const auto& ciphertext) {
    const auto x = s.evaluator.bind(test::from_bytes<Ciphertext<U32, P>>(test::bytes_of(ciphertext)));
    return s.cost([&] { CHECK(s.out(x + 1U) == 42); });
  };
  CHECK(rotations(s.client.encrypt(41U)) == 0);
  CHECK(rotations(s.client.encrypt(41U, {.digits_alone = true})) > 0);
  CHECK(rotations(s.client.encrypt_seeded(41U)) > 0);
  CHECK(rotations(s.fresh(41U).ciphertext()) > 0);
  const auto sender = s.client.public_key();
  CHECK(rotations(sender.encrypt(41U)) == 0);
  CHECK(rotations(sender.encrypt(41U, {.digits_alone = true})) > 0);
  CHECK(rotations(sender.rerandomize(sender.encrypt(41U), "once")) > 0);

  const std::string bytes = test::bytes_of(s.client.encrypt(41U));
  const std::size_t forms = 8 + 32 + 1 + 20 * 32;
  CHECK(bytes.size() == test::bytes_of(s.client.encrypt(41U, {.digits_alone = true})).size() + forms);
  std::string payload = test::payload_of(bytes);
  payload[payload.size() - forms] = 0;
  CHECK_THROWS_AS((test::from_bytes<Ciphertext<U32, P>>(test::with_payload(bytes, payload))), CorruptFileError);
}

TEST_CASE("the list of a public key has the forms too, at 44 bytes a bit") {
  Requests s;
  const auto sender = s.client.public_key(s.random);
  const auto clear = s.draw<U32>(100);
  const std::string bytes = test::bytes_of(sender.encrypt_compact(clear, s.random));
  CHECK(bytes.size() < 44 * 32 * 100 + 256);
  const auto list = test::from_bytes<CompactList<U32, P>>(bytes);
  CHECK(s.client.decrypt(list) == clear);
  const auto x = s.evaluator.bind(list);
  CHECK(s.reply(max(x[0], x[99]) + x[50] * s.fresh(77U)) == std::max(clear[0], clear[99]) + clear[50] * 77);
  CHECK(cleaning(s, x[1] / x[2], clear[1] / clear[2]) > 0);

  for (const auto& small : {sender.encrypt_compact(clear, {.digits_alone = true}),
                            s.client.encrypt_compact(clear, {.digits_alone = true})}) {
    CHECK(test::bytes_of(small).size() < 4 * 32 * 100);
    CHECK(s.client.decrypt(small) == clear);
  }

  std::string payload = test::payload_of(bytes);
  payload[payload.find(test::little_endian(100, 8)) + 8 + 32] = 2;
  CHECK_THROWS_AS((test::from_bytes<CompactList<U32, P>>(test::with_payload(bytes, payload))), CorruptFileError);
}

TEST_CASE("an input keeps its forms when a run has computed on it") {
  Requests s(real_and_simulated());
  const auto x = s.upload(std::array{60000U, 7U});
  CHECK(cleaning(s, x[0] / x[1], 60000U / 7) > 0);
  CHECK(s.reply(x[0] * x[1]) == 420000);
}

TEST_CASE("results that are decrypted one by one are computed together") {
  Requests s(test::simulated);
  auto clear = s.draw<U8>(16);
  auto values = s.fresh(clear);
  sort(values);
  std::ranges::sort(clear);
  for (std::size_t i = 0; i < clear.size(); ++i) CHECK(s.out(values[i]) == clear[i]);
  CHECK(s.evaluator.bootstrap_count() == 0);
}

TEST_CASE("a result that grows from reply to reply becomes digits") {
  Requests s(test::simulated);
  const auto clear = s.draw<U8>(200);
  auto total = s.evaluator.constant(U8{0});
  U8 expected = 0;
  std::size_t replies = 0;
  for (; s.evaluator.bootstrap_count() == 0 && replies < clear.size(); ++replies) {
    const auto x = s.fresh(clear[replies]);
    total += select(x > 99, x, U8{0});
    expected = static_cast<U8>(expected + (clear[replies] > 99 ? clear[replies] : 0));
    CHECK(s.client.decrypt(s.evaluator.pack(total))[0] == expected);
  }
  CHECK(replies > 4);
  CHECK(replies < 100);
}

TEST_CASE("a ladder becomes clean digits at a rotation a bit") {
  Requests s(real_and_simulated());
  for (const auto& [a, b] : {std::pair{UINT32_MAX, 1U}, {0x9e3779b9U, 0x7f4a7c15U}, {0xaaaaaaaaU, 1U}, {0U, 5U}})
    CHECK(cleaning(s, s.fresh(a) * s.fresh(b), a * b) == 32);
  CHECK(cleaning(s, s.fresh(Int<21>(-1000)) * s.fresh(Int<21>(777)), Int<21>(-777'000)) == 21);
  CHECK(cleaning(s, s.fresh(U64{5}) < s.fresh(U64{1} << 40U), true) == 1);

  // Only the bits that can be set are read.
  const auto bytes = s.draw<U8>(30);
  auto total = s.evaluator.constant(U64{0});
  for (const U8 byte : bytes) total += cast<U64>(s.fresh(byte));
  CHECK(cleaning(s, total, std::accumulate(bytes.begin(), bytes.end(), U64{0})) == 13);
}

TEST_CASE("an eager operation on fresh inputs takes ladders where they are faster") {
  test::Session<P> s(real_and_simulated());
  const auto a = s.evaluator.bind(s.client.encrypt(60000U));
  const auto b = s.evaluator.bind(s.client.encrypt(70000U));
  CHECK(s.cost([&] { CHECK(s.out(a * b) == 60000U * 70000U); }) == 32);
  CHECK(s.cost([&] { CHECK(s.out(a + b) == 130000); }) == 16);
}

TEST_CASE("a program starts on ladders, and goes on with digits") {
  Requests s(real_and_simulated());
  using Row = std::pair<U8, std::uint16_t>;
  const auto rows = detail::map_indices(24, [&](std::size_t) { return Row(s.inputs.word<U8>(), s.inputs.word<U8>()); });
  unsigned sum = 0;
  unsigned count = 0;
  for (const auto& [age, pay] : rows) {
    sum += age > 99 ? pay : 0U;
    count += age > 99 ? 1 : 0;
  }
  const auto rotations = [&](const auto& hidden) {
    const auto mean = [&] {
      auto total = s.evaluator.constant(std::uint16_t{0});
      auto chosen = s.evaluator.constant(std::uint16_t{0});
      for (const auto& [age, pay] : hidden) {
        total += select(age > 99, pay, std::uint16_t{0});
        chosen += age > 99;
      }
      return total / chosen + s.in(std::uint16_t{1});
    };
    return cleaning(s, mean(), sum / count + 1);
  };
  const U64 mixed = rotations(s.upload(rows));
  CHECK(mixed + 100 < rotations(s.evaluator.bind(s.client.encrypt(rows, {.digits_alone = true}))));
}

TEST_CASE("a sum that is too noisy for one ladder is read in parts") {
  test::Session<params::FastIntegers> s(test::simulated, {.threads = 1, .deferred = true});
  std::vector<U32> clear(600);
  std::iota(clear.begin(), clear.end(), 1000U);
  const auto bound = s.evaluator.bind(s.client.encrypt(1200U));
  auto total = s.evaluator.constant(0U);
  for (const auto& x : s.evaluator.bind(s.client.encrypt_compact(clear))) total += select(x < bound, x, 0U);
  const U64 rotations = cleaning(s, total, 200U * 1000 + 199 * 100);
  CHECK(rotations > 32);
  CHECK(rotations < 600 * 3);
}

TEST_CASE("a stopped run goes on from the ladders that it has") {
  Requests s(real_and_simulated());
  const auto product = s.fresh(60000U) * s.fresh(70000U);
  struct Token {
    const std::atomic<U64>* done;
    [[nodiscard]] bool stop_requested() const { return *done > 10; }
  };
  std::atomic<U64> done = 0;
  CHECK_THROWS_AS(s.evaluator.run({.progress = [&](U64 now, U64) { done = now; }, .stop = Token{&done}}),
                  CancelledError);
  s.evaluator.run();
  CHECK(s.out(product) == 60000U * 70000U);
  CHECK(s.evaluator.bootstrap_count() == 32);
}

TEST_CASE("the cost of some results is what packing them takes, and names its keys") {
  Requests s(real_and_simulated(), Keys::large_tables);
  const auto x = s.upload(std::array{60000U, 7U});
  {
    const std::pair results{max(x[0], x[1]), x[0] * x[1]};
    const Cost cost = s.evaluator.cost(results);
    CHECK(cost.rotations == 0);
    CHECK(cost.keys == Keys::requests);
    CHECK(cost.seconds > 0);
    CHECK(cost.log2_failure == Approx(detail::log2_table_limit(log2_failure<P>) + 6));
    CHECK(s.evaluator.cost().keys == Keys::none);
  }
  const auto quotient = x[0] / x[1];
  const Cost cost = s.evaluator.cost(quotient);
  CHECK(cost.keys == Keys::none);
  CHECK(s.cost([&] { static_cast<void>(s.evaluator.pack(quotient)); }) == cost.rotations);

  const auto stored = s.evaluator.bind(s.evaluator.store(s.fresh(std::vector(20, 5U))));
  const auto part = stored[0] + stored[1];
  const U64 planned = s.evaluator.cost(part).rotations;
  CHECK(s.cost([&] { static_cast<void>(s.evaluator.pack(part)); }) == planned);

  const auto entry = element_at(s.draw<U32>(4000), s.in(std::uint16_t{9}));
  CHECK(s.evaluator.cost().keys == Keys::large_tables);
}

TEST_CASE("a key for requests answers them, and refuses a rotation") {
  Requests s(real_and_simulated(), Keys::requests);
  CHECK(s.evaluator.keys() == Keys::requests);
  const auto x = s.upload(std::array{U8{200}, U8{7}});
  CHECK(s.reply(std::tuple{x[0] * x[1], lookup(x[0], [](U8 v) { return U8(v / 3); }), x[0] < x[1]}) ==
        std::tuple{U8(200 * 7), U8{66}, false});
  CHECK(s.reply(s.fresh(5U)) == 5);

  const auto sum = x[0] + x[1];
  CHECK_THROWS_AS(sum.ciphertext(), MissingKeyError);
  CHECK_THROWS_AS(s.evaluator.pack(sum + s.in(U8{1})), MissingKeyError);
  CHECK(s.evaluator.cost().keys == Keys::none);
  CHECK(s.reply(sum) == 207);

  const auto quotient = s.fresh(60000U) / s.fresh(7U);
  CHECK(s.out(x[0] - x[1]) == 193);
}

TEST_CASE("a key for requests is small, and a set without them gets its default key") {
  const auto client = ClientKey<params::Standard>::generate();
  const std::string bytes = test::bytes_of(client.server_key(Keys::requests));
  CHECK(bytes.size() < 1'000'000);
  const auto key = test::from_bytes<ServerKey<params::Standard>>(bytes);
  CHECK(key.keys() == Keys::requests);
  CHECK_THROWS_AS(key.bootstrap_key(), MissingKeyError);
  const Evaluator server(key, {.deferred = true});
  const auto x = server.bind(client.encrypt_compact(std::array{60000U, 7U}));
  CHECK(client.decrypt(server.pack(max(x[0], x[1]) * x[1]))[0] == 420000);

  CHECK(ClientKey<test::Tiny>::generate().server_key(Keys::requests).keys() == Keys::none);
  STATIC_REQUIRE((Keys::requests | Keys::none) == Keys::none);
  STATIC_REQUIRE(contains(Keys::aes, Keys::requests));
  STATIC_REQUIRE(!contains(Keys::requests, Keys::none));
}

}  // namespace
