#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/full_size.hpp"

namespace {

using namespace tfhepp2;
using namespace tfhepp2::params;

TEMPLATE_TEST_CASE("a fast set has 128 bits, and fails at most once in 2^128 under every key", "", FastGates,
                   FastIntegers, FastTable5, FastTable6) {
  CHECK(security_bits<TestType> >= 128);
  CHECK(log2_failure<TestType> <= -128);
  CHECK(lwe_shape<typename TestType::Lwe>.secret.capped);
  CHECK(ring_shape<typename TestType::Ring>.lwe.secret.capped);
  CHECK(BootstrapKey<TestType>::memory_bytes <= 65'000'000);
}

TEST_CASE("the models of the variants count an extension, and the mean of the heaviest key") {
  CHECK(noise::log2_sliced_failure<Slice{0, 6}, FastTable6>() == Approx(log2_table_failure<FastTable6>(1)));
  // Of the 2,048 coefficients, 1,069 may be ones.
  constexpr auto accumulator = noise::accumulator<FastTable5>;
  CHECK(accumulator.smooth / accumulator.at_message() == Approx(1069.0 / 2048).margin(0.02));
}

TEST_CASE("the selectors of the fast integers have that security and failure rate too") {
  CHECK(security_bits<FastIntegers::CircuitSet> >= 128);
  CHECK(noise::log2_circuit_failure<FastIntegers::CircuitSet, TableLayout::interleaved, 0>(32) <= -128);
  CHECK(noise::log2_aes_failure<FastIntegers> <= -128);
}

TEST_CASE("the fast gates take public keys and lists") {
  test::Session<FastGates> s(1, {});
  const std::vector clear{true, false, true};
  auto bits = s.evaluator.bind(s.client.public_key(s.random).encrypt_compact(clear, s.random));
  bits[2] = bits[0] ^ bits[2];
  CHECK(s.client.decrypt(s.evaluator.pack(bits)) == std::vector{true, false, false});
}

TEST_CASE("the fast integers take public keys, lists, tables of every width and searches, from saved keys") {
  auto random = test::seeded_random(1);
  const auto client =
      test::from_bytes<ClientKey<FastIntegers>>(test::bytes_of(ClientKey<FastIntegers>::generate(random)));
  const Evaluator evaluator(
      test::from_bytes<ServerKey<FastIntegers>>(test::bytes_of(client.server_key(Keys::large_tables, random))));
  const auto x =
      evaluator.bind(client.public_key(random).encrypt_compact(std::vector<std::uint16_t>{51234, 77}, random));
  const auto low = lookup(cast<std::uint8_t>(x[1]), [](std::uint8_t v) { return static_cast<std::uint16_t>(v * v); });
  const auto wide = lookup(x[0], [](std::uint16_t v) { return static_cast<std::uint16_t>(v % 251); });
  CHECK(client.decrypt(evaluator.pack(std::vector{low, wide})) == std::vector<std::uint16_t>{77 * 77, 51234 % 251});

  std::vector<std::uint16_t> list(300);
  for (unsigned i = 0; i < list.size(); ++i) list[i] = static_cast<std::uint16_t>(51234 + 97 * (i - 211));
  const auto [position, found] = tfhepp2::find(list, x[0]);
  CHECK((client.decrypt(found) && client.decrypt(position) == 211));
  CHECK(client.decrypt(element_at(list, x[1])) == list[77]);
}

}  // namespace
