#include <array>
#include <cstdint>
#include <list>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/heap.hpp"
#include "support/params.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::from_bytes;
using test::Session;
using test::Tiny;
using test::with_number;

/// A rank above one, a ternary secret and 32-bit words.
struct Module : test::Set<test::Lwe<test::U32, 9, -24>, test::Ring<test::U32, 256, 3, -30, secret::Ternary>,
                          Gadget<8, 3>, Gadget<4, 4>> {
  using TraceGadget = Gadget<8, 3>;
};

template <class T>
std::vector<T> random_values(std::size_t count) {
  test::Inputs inputs(count);
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<T, bool>) {
      values[i] = inputs.bit();
    } else if constexpr (std::is_integral_v<T>) {
      values[i] = inputs.word<T>();
    } else {
      values[i] = T::wrap(inputs.word<std::uint64_t>());
    }
  }
  return values;
}

/// To the server under the public key, and back packed, with everything passing through a file.
template <class T, class P>
void check_round_trips(Session<P>& s, std::initializer_list<std::size_t> counts) {
  const auto key = from_bytes<PublicKey<P>>(bytes_of(s.client.public_key(s.random)));
  for (const std::size_t count : counts) {
    INFO(count << " values");
    const auto values = random_values<T>(count);
    const auto compact = from_bytes<CompactList<T, P>>(bytes_of(key.encrypt_compact(values, s.random)));
    CHECK(compact.size() == count);
    CHECK((s.client.decrypt(compact) == values));
    const auto packed = from_bytes<PackedList<T, P>>(bytes_of(s.evaluator.pack(s.evaluator.bind(compact))));
    CHECK(packed.size() == count);
    CHECK((s.client.decrypt(packed) == values));
  }
}

TEST_CASE("lists of any type and length go there under a public key, and come back packed") {
  test::on_small_stack([] {
    Session s(1, {.threads = 2});
    check_round_trips<bool>(s, {0, 1, 255, 256, 257, 512, 600});
    check_round_trips<Int<5>>(s, {1, 85, 86});  // three blocks, so values straddle the samples
    check_round_trips<std::uint32_t>(s, {33});
    CHECK(s.evaluator.bootstrap_count() == 0);
    Session<Module> module;
    check_round_trips<Small<2>>(module, {3, 300});
  });
}

TEST_CASE("what a public key encrypts is an ordinary ciphertext") {
  Session s;
  const auto key = s.client.public_key();
  const auto both = s.evaluator.bind(key.encrypt_compact(std::list{Small<4>(13), Small<4>(7)}));
  const auto total = both[0] + both[1] + s.evaluator.bind(key.encrypt(Small<4>(1))) + s.in(Small<4>(2));
  CHECK(s.out(total) == 7);
  CHECK(s.client.decrypt(s.evaluator.pack(total)) == std::vector{Small<4>(7)});  // a sum is cleaned first
  CHECK(s.client.decrypt(key.encrypt(std::views::iota(-1, 2))) == std::vector{-1, 0, 1});
  const auto odd = std::views::iota(0, 4) | std::views::filter([](int x) { return x % 2 == 1; });
  CHECK(s.client.decrypt(key.encrypt_compact(odd)) == s.client.decrypt(s.client.encrypt(odd)));
  CHECK(s.client.decrypt(s.evaluator.pack(both | std::views::filter([&](auto& x) { return s.out(x) == 7; }))).size() ==
        1);
  CHECK(key.encrypt(true) != key.encrypt(true));
  CHECK(bytes_of(key) != bytes_of(s.client.public_key()));
}

TEST_CASE("each ring sample of a compact list has its own uniform mask") {
  Session s;
  const auto list = s.client.public_key(s.random).encrypt_compact(std::vector<bool>(256 * 40), s.random);
  std::array<int, 16> counts{};
  for (std::size_t i = 0; i < list.size(); i += 256) {
    const auto ciphertext = list.expand(i);
    if (i > 0) CHECK(ciphertext.blocks()[0].mask()[0] != list.expand(0).blocks()[0].mask()[0]);
    for (const auto word : ciphertext.blocks()[0].mask()) ++counts.at(word >> 60U);
  }
  for (const int count : counts) CHECK(std::abs(count - 640) < 125);  // five standard errors
}

TEST_CASE("a seeded ciphertext is small, and loads as a whole one") {
  using Number = Ciphertext<std::uint32_t, Tiny>;
  Session s;
  const auto seeded = s.client.encrypt_seeded(std::uint32_t{4'000'000'000});
  CHECK(s.client.decrypt(seeded) == 4'000'000'000);
  CHECK(s.out(s.evaluator.bind(seeded)) == 4'000'000'000);
  CHECK(from_bytes<Number>(bytes_of(seeded)) == seeded.expand());
  CHECK(seeded.expand().blocks()[0].mask()[0] != seeded.expand().blocks()[1].mask()[0]);
  CHECK(bytes_of(seeded) != bytes_of(s.client.encrypt_seeded(std::uint32_t{4'000'000'000})));
  CHECK_THROWS_AS((from_bytes<SeededCiphertext<std::uint32_t, Tiny>>(bytes_of(seeded.expand()))), WrongTypeError);
  CHECK_THROWS_AS((from_bytes<Ciphertext<std::int32_t, Tiny>>(bytes_of(seeded))), WrongTypeError);
  CHECK(bytes_of(ClientKey<params::Integers>::generate().encrypt_seeded(std::uint32_t{1})).size() < 300);
}

TEST_CASE("any range of ciphertexts is one object") {
  using Numbers = std::vector<Ciphertext<std::int16_t, Tiny>>;
  Session s;
  const std::vector<std::int16_t> values{-1, 0, 12345};
  const auto bound = s.evaluator.bind(s.client.encrypt(values));
  CHECK(s.client.decrypt(from_bytes<Numbers>(bytes_of(bound))) == values);
  CHECK(s.client.decrypt(from_bytes<Numbers>(bytes_of(std::span(bound).last(1)))) == std::vector{values[2]});
  CHECK(s.client.decrypt(from_bytes<Numbers>(bytes_of(s.client.encrypt_seeded(values)))) == values);
  CHECK(from_bytes<Numbers>(bytes_of(Numbers{})).empty());
  const std::vector<std::vector<std::int16_t>> rows{{}, values};
  CHECK(s.client.decrypt(from_bytes<std::vector<Numbers>>(bytes_of(s.evaluator.bind(s.client.encrypt(rows))))) == rows);
  CHECK(test::message_of<WrongTypeError>([&] { from_bytes<Numbers>(bytes_of(bound[0])); }) ==
        "expected a list, found a ciphertext");
  CHECK_THROWS_AS(from_bytes<std::vector<Numbers>>(bytes_of(bound)), WrongTypeError);
}

TEST_CASE("lists refuse foreign, empty and missing parts") {
  Session s;
  Session stranger(2);
  const auto compact = stranger.client.public_key().encrypt_compact(true);
  CHECK_THROWS_AS(s.evaluator.bind(compact), KeyMismatchError);
  CHECK_THROWS_AS(s.client.decrypt(compact), KeyMismatchError);
  CHECK_THROWS_AS(compact.expand(1), RangeError);
  CHECK_THROWS_AS(s.client.decrypt(stranger.evaluator.pack(stranger.in(true))), KeyMismatchError);
  const std::array mixed{s.in(true), stranger.in(true)};
  CHECK_THROWS_AS(s.evaluator.pack(mixed), KeyMismatchError);
  CHECK_THROWS_AS(bytes_of(mixed), KeyMismatchError);
  CHECK_THROWS_AS(s.evaluator.pack(Encrypted<bool, Tiny>{}), EmptyError);
  CHECK_THROWS_AS(bytes_of(std::vector<Ciphertext<bool, Tiny>>(1)), EmptyError);
  const Evaluator bare(ServerKey<Tiny>(s.client.key_id(), s.client.server_key().bootstrap_key()));
  CHECK_THROWS_AS(bare.pack(mixed[0]), MissingKeyError);
}

TEST_CASE("a list that lies, or expands past the limit, is refused") {
  using Compact = CompactList<std::uint8_t, Tiny>;
  Session s;
  const std::string compact = bytes_of(s.client.public_key().encrypt_compact(std::vector<std::uint8_t>(640)));
  for (const unsigned bits : {0U, 1U, 64U, 65U})
    CHECK_THROWS_AS(from_bytes<Compact>(with_number(compact, 67, bits, 1)), CorruptFileError);
  const auto coarse = [&](std::size_t bits) {  // one value, with all of its bytes
    const std::string start =
        test::payload_of(compact).substr(0, 3) + test::little_endian(bits, 1) + test::little_endian(4, 8);
    return test::with_payload(compact, start + std::string((260 * bits + 7) / 8, 0));
  };
  CHECK(from_bytes<Compact>(coarse(32)).size() == 1);
  CHECK_THROWS_AS(from_bytes<Compact>(coarse(16)), CorruptFileError);
  for (const std::uint64_t slots : {0ULL, 2559ULL, 2564ULL, 1ULL << 62U}) {
    const std::string lie = with_number(compact, 68, slots, 8);
    CHECK(test::heap_use([&] { CHECK_THROWS_AS(from_bytes<Compact>(lie), CorruptFileError); }).largest < 65536);
  }
  CHECK(from_bytes<Compact>(compact, {.max_bytes = 10 * 4096}).size() == 640);
  CHECK_THROWS_AS(from_bytes<Compact>(compact, {.max_bytes = 10 * 4096 - 1}), SizeLimitError);

  const std::string seeded = bytes_of(s.client.encrypt_seeded(std::vector<bool>(100)));
  using Bits = std::vector<Ciphertext<bool, Tiny>>;
  CHECK(from_bytes<Bits>(seeded, {.max_bytes = 100 * 257 * 8}).size() == 100);
  CHECK_THROWS_AS(from_bytes<Bits>(seeded, {.max_bytes = 100 * 257 * 8 - 1}), SizeLimitError);
}

}  // namespace
