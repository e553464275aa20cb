#include "tfhepp2/random/random.hpp"
#include "tfhepp2/simd/sliced_aes.hpp"

#include <cryptopp/aes.h>

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "support/aes_paths.hpp"
#include "support/catch.hpp"
#include "support/entropy.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"
#include "support/sampling.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/random/stream.hpp"

namespace {

using namespace tfhepp2;
using detail::Entropy;
using detail::to_hex;

std::string next_mask(Random& random) { return to_hex(Entropy::draw(random).mask); }

TEST_CASE("a stream is AES-256 in counter mode, however it is cut") {
  const Seed seed{1, 2, 3};
  const CryptoPP::AES::Encryption cipher(seed.data(), seed.size());
  std::vector<std::uint8_t> expected;
  for (unsigned block = 0; block < 5000; ++block) {
    std::array<std::uint8_t, 16> bytes{0, 0, 0, 0, 0, 0, 1, 2};
    bytes[14] = static_cast<std::uint8_t>(block / 256);
    bytes[15] = static_cast<std::uint8_t>(block);
    cipher.ProcessBlock(bytes.data());
    expected.insert(expected.end(), bytes.begin(), bytes.end());
  }
  const std::size_t longest = GENERATE(1U, 17U, 300U, 80'000U);
  const test::HiddenAesInstructions hidden(GENERATE(false, true));
  test::Inputs inputs(longest);
  detail::Stream stream(seed, 0x0102);
  std::vector<std::uint8_t> actual(expected.size(), 0xff);
  for (std::span rest(actual); !rest.empty();) {
    const std::size_t size = std::min<std::size_t>(rest.size(), inputs.below(longest + 1));
    stream.fill(rest.first(size));
    rest = rest.subspan(size);
  }
  CHECK(actual == expected);
}

TEST_CASE("seeds derive by SHAKE256") {
  // Python: hashlib.shake_256(bytes([7] + [0] * 31) + (5).to_bytes(8, "little") + b"label").hexdigest(32)
  CHECK(to_hex(detail::SecretSeed(Seed{7}).derive("label", 5).bytes()) ==
        "31eb257817d93c9554baeb4a922b53d416b633ad9a513f3bb69492ab8150de36");
}

TEST_CASE("a seeded generator repeats its run, and never a draw") {
  auto first = test::seeded_random(1);
  auto again = test::seeded_random(1);
  auto other = test::seeded_random(2);
  std::set<std::string> seen;
  for (int draw = 0; draw < 100; ++draw) {
    const Entropy entropy = Entropy::draw(first);
    CHECK(to_hex(entropy.mask) == next_mask(again));
    seen.insert({to_hex(entropy.mask), to_hex(entropy.noise.bytes()), next_mask(other)});
  }
  CHECK(seen.size() == 300);
}

TEST_CASE("threads that share a generator get different masks", "[threads]") {
  Random random = GENERATE(true, false) ? test::seeded_random(1) : Random();
  std::vector<std::vector<std::string>> masks(8);
  std::vector<std::thread> threads;
  threads.reserve(masks.size());
  for (auto& own : masks) {
    threads.emplace_back([&] {
      for (int draw = 0; draw < 200; ++draw) own.push_back(next_mask(random));
    });
  }
  for (auto& thread : threads) thread.join();
  std::set<std::string> seen;
  for (const auto& own : masks) seen.insert(own.begin(), own.end());
  CHECK(seen.size() == 1600);
}

#ifndef _WIN32
TEST_CASE("masks differ across fork", "[fork]") {
  Random random;
  std::set<std::string> seen{next_mask(random)};
  for (int child = 0; child < 3; ++child) seen.insert(test::in_child_process([&] { return next_mask(random); }));
  seen.insert(next_mask(random));
  CHECK(seen.size() == 5);
}

TEST_CASE("a seeded generator refuses to work in a forked child", "[fork]") {
  auto random = test::seeded_random(1);
  const auto draw = [&] { return test::message_of<EntropyError>([&] { next_mask(random); }); };
  CHECK(test::contains(test::in_child_process(draw), "inherited across fork"));
}

// Sanitizers need descriptors of their own.
TEST_CASE("entropy needs neither a file nor a descriptor", "[fork][descriptors]") {
  const auto without_descriptors = [] {
    const rlimit none{0, 0};
    ::setrlimit(RLIMIT_NOFILE, &none);
    Random random;
    return std::string(next_mask(random) != next_mask(random) ? "fresh" : "repeated");
  };
  CHECK(test::in_child_process(without_descriptors) == "fresh");
}

TEST_CASE("failing entropy throws") {
  Random random;
  const auto draw = [&] { test::without_entropy([&] { next_mask(random); }); };
  CHECK(test::contains(test::message_of<EntropyError>(draw), "gave no entropy"));
}
#endif

TEST_CASE("a stream wipes its round keys and what it has not given out") {
  auto stream = std::make_unique<detail::Stream>(Seed{1}, 0U);
  std::array<std::uint8_t, 1> byte{};
  stream->fill(std::span(byte));
  constexpr std::size_t first_members = sizeof(detail::sliced_aes::State) + sizeof(detail::AesRoundKeys);
  CHECK(test::released_as_zeros(stream.get(), first_members, [&] { stream.reset(); }));
}

TEST_CASE("a stream leaves no copy of itself on the heap") {
  detail::Stream stream(Seed{1}, 0);
  std::vector<std::uint8_t> bytes(100'003);
  CHECK(test::heap_use([&] { stream.fill(std::span(bytes)); }).allocations == 0);
}

}  // namespace
