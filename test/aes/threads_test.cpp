#include <array>
#include <cstdint>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/reference_aes.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;

TEST_CASE("threads share a public key, integers, a table and an AES key from a cold start", "[threads]") {
  const test::Session s(1, {.threads = 1}, Keys::aes);
  const auto key = s.client.public_key();
  const auto seven = s.evaluator.bind(key.encrypt(std::uint8_t{7}));
  const Table<std::uint8_t, std::uint8_t, test::Tiny> half([](std::uint8_t x) { return x / 2; });
  const Aes aes(s.evaluator, encrypt_aes_key(s.client, test::fips_key));
  std::array<std::vector<std::uint8_t>, 4> results;
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    threads.emplace_back([&, i] {
      const auto block = s.evaluator.bind(key.encrypt_compact(test::fips_cipher));
      const auto values = i < 2 ? aes.decrypt(block) : std::vector{lookup(block[0] * seven, half)};
      results[i] = s.client.decrypt(s.evaluator.pack(values));
    });
  }
  for (auto& thread : threads) thread.join();
  const std::vector halved{static_cast<std::uint8_t>(test::fips_cipher[0] * 7 % 256 / 2)};
  CHECK(results == std::array{test::bytes_in(test::fips_plain), test::bytes_in(test::fips_plain), halved, halved});
}

}  // namespace
