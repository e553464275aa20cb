#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/sampling.hpp"
#include "tfhepp2/random/masks.hpp"

namespace {

using namespace tfhepp2;
using detail::MaskExpander;

constexpr Seed seed{1,  2,  3,  4,  5,  6,  7,  8,  9,  200, 11, 12, 13, 14, 15, 16,
                    17, 18, 19, 20, 21, 22, 23, 24, 25, 26,  27, 28, 29, 30, 31, 255};

TEST_CASE("vectorised AES-CTR equals Crypto++'s, at every length and on every path", "[masks]") {
  for (const Simd simd : test::supported_paths()) {
    for (const std::size_t size : {1U, 15U, 16U, 255U, 512U, 513U, 5000U}) {
      const std::uint64_t row = size * 0x0123456789abU;
      std::vector<std::uint8_t> expected(size + 1);
      auto actual = expected;
      detail::Stream(seed, row).fill(std::span(expected).first(size));
      MaskExpander<Masks::aes>(seed, simd).fill(std::span(actual).first(size), row);
      REQUIRE(actual == expected);
    }
  }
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
