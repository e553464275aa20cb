#include <cryptopp/aes.h>
#include <cryptopp/modes.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/aes_paths.hpp"
#include "support/catch.hpp"
#include "support/sampling.hpp"
#include "tfhepp2/random/masks.hpp"

namespace {

using namespace tfhepp2;
using detail::MaskExpander;

constexpr Seed seed{1,  2,  3,  4,  5,  6,  7,  8,  9,  200, 11, 12, 13, 14, 15, 16,
                    17, 18, 19, 20, 21, 22, 23, 24, 25, 26,  27, 28, 29, 30, 31, 255};

/// Crypto++'s key stream, from the counter `row` * 2^64 + `first` on.
std::vector<std::uint8_t> reference_stream(const Seed& key, std::uint64_t row, std::uint64_t first, std::size_t size) {
  std::array<std::uint8_t, 16> counter{};
  for (std::size_t i = 0; i < 8; ++i) {
    counter[7 - i] = static_cast<std::uint8_t>(row >> (8 * i));
    counter[15 - i] = static_cast<std::uint8_t>(first >> (8 * i));
  }
  std::vector<std::uint8_t> bytes(size);
  CryptoPP::CTR_Mode<CryptoPP::AES>::Encryption(key.data(), key.size(), counter.data())
      .GenerateBlock(bytes.data(), size);
  return bytes;
}

TEST_CASE("AES-CTR equals Crypto++'s, at every length and on every path, with AES instructions or none", "[masks]") {
  const test::HiddenAesInstructions hidden(GENERATE(false, true));
  test::Inputs inputs(1);
  for (const Simd simd : test::supported_paths()) {
    for (const std::size_t size : {1U, 15U, 16U, 255U, 512U, 513U, 5000U}) {
      Seed key{};
      for (std::uint8_t& byte : key) byte = inputs.word<std::uint8_t>();
      const auto row = inputs.word<std::uint64_t>();
      auto expected = reference_stream(key, row, 0, size);
      expected.push_back(0);
      std::vector<std::uint8_t> actual(size + 1);
      MaskExpander<Masks::aes>(key, simd).fill(std::span(actual).first(size), row);
      REQUIRE(actual == expected);
    }
  }
}

TEST_CASE("the counter carries past 32 bits", "[masks]") {
  const test::HiddenAesInstructions hidden(GENERATE(false, true));
  constexpr std::uint64_t first = 0x01020304fffffff5;
  std::vector<std::uint8_t> actual(1000);
  detail::KeyStream(seed).write(std::as_writable_bytes(std::span(actual)), 7, first);
  CHECK(actual == reference_stream(seed, 7, first, actual.size()));
}

TEST_CASE("SHAKE256 masks equal those of Python's hashlib, past the first block") {
  std::array<std::uint64_t, 100> words{};
  MaskExpander<Masks::shake256>(seed).fill(std::span(words), 5);
  CHECK(words[0] == 0xcb986a6c3dc98163);
  CHECK(words[99] == 0xacec75834f9450af);
}

TEST_CASE("vectorised xoroshiro equals the scalar generator, on every path") {
  std::uint64_t mixer = 0x0807060504030201;
  const auto split_mix = [&] {
    std::uint64_t x = mixer += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27U) * 0x94d049bb133111eb;
    return x ^ x >> 31U;
  };
  std::array<std::uint64_t, 32> state{};
  for (int row = 0; row <= 3; ++row) std::generate(state.begin(), state.end(), split_mix);
  std::vector<std::uint64_t> expected(77);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    std::uint64_t& a = state[i % 16];
    std::uint64_t& b = state[16 + i % 16];
    expected[i] = std::rotl(a + b, 17) + a;
    b ^= a;
    a = std::rotl(a, 49) ^ b ^ (b << 21U);
    b = std::rotl(b, 28);
  }
  for (const Simd simd : test::supported_paths()) {
    std::vector<std::uint64_t> actual(expected.size());
    MaskExpander<Masks::insecure_xoroshiro>(seed, simd).fill(std::span(actual), 3);
    CHECK(actual == expected);
  }
}

}  // namespace
