#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"
#include "support/round_trip.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::from_bytes;
using test::little_endian;
using test::payload_of;
using test::Pipe;
using test::Tiny;
using test::with_number;
using test::with_payload;
using Bit = Ciphertext<bool, Tiny>;

/// The dimensions of `Tiny`, with other noise.
struct Twin : Tiny {
  struct Lwe : Tiny::Lwe {
    static constexpr double noise_stddev = 0x1p-25;
  };
};

/// Has a key of a megabyte.
struct Large : Tiny {
  struct Lwe : Tiny::Lwe {
    static constexpr std::size_t dimension = 256;
  };
  static constexpr bool allow_high_failure = true;
};

TEST_CASE("a large object comes back, from a stream that can seek and from one that cannot") {
  test::check_file(bytes_of(ClientKey<Large>::generate().server_key()), test::reload<ServerKey<Large>>);
}

TEST_CASE("a file has the documented layout") {
  Tlwe<Tiny::Lwe> sample = Tlwe<Tiny::Lwe>::trivial(0x01020304);
  std::string numbers;
  for (const double number : {9.0, 32.0, 0.0, 0.25, 0.0, 0x1p-24})
    numbers += little_endian(std::bit_cast<std::uint64_t>(number), 8);
  const std::string header = std::string("tfhepp2\0", 8) + little_endian(1, 4) + little_endian(16, 4) +
                             test::sha256(numbers).substr(0, 16) + std::string(32, 0);
  CHECK(bytes_of(sample) == with_payload(header, std::string(36, 0) + "\4\3\2\1"));
}

TEST_CASE("truncation anywhere and any flipped bit give typed errors") {
  const std::string bytes = bytes_of(test::Session().client.encrypt(true));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE_THROWS_AS(from_bytes<Bit>(bytes.substr(0, size)), TruncatedFileError);
  }
  for (std::size_t bit = 0; bit < 8 * bytes.size(); bit += bit < 1000 ? 1 : 7) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    if (bit / 32 == 2) {
      REQUIRE_THROWS_AS(from_bytes<Bit>(damaged), VersionError);
    } else {
      REQUIRE_THROWS_AS(from_bytes<Bit>(damaged), CorruptFileError);
    }
  }
}

TEST_CASE("another type, set or version is named") {
  const auto client = ClientKey<Tiny>::generate();
  const std::string bit = bytes_of(client.encrypt(true));
  CHECK(test::message_of<WrongTypeError>([&] { from_bytes<ServerKey<Tiny>>(bit); }) ==
        "expected a server key, found a ciphertext");
  CHECK(test::message_of<WrongTypeError>([&] { from_bytes<Ciphertext<Small<1>, Tiny>>(bit); }) ==
        "expected an encrypted Small<1>, found bool");
  CHECK_THROWS_AS((from_bytes<Ciphertext<bool, Twin>>(bit)), WrongParametersError);
  CHECK_THROWS_AS((from_bytes<Ciphertext<bool, params::insecure::TinyGates>>(bit)), WrongParametersError);
  CHECK(
      test::contains(test::message_of<VersionError>([&] { from_bytes<Bit>(with_number(bit, 8, 2, 4)); }), "version 2"));
  CHECK(test::message_of<CorruptFileError>([&] { from_bytes<Bit>(std::string("hello")); }) == "not a tfhepp2 file");
}

TEST_CASE("contents that contradict themselves are refused") {
  const auto client = ClientKey<Tiny>::generate();
  const std::string bit = bytes_of(client.encrypt(true));
  CHECK_THROWS_AS(from_bytes<Bit>(with_number(bit, 67, 2, 4)), CorruptFileError);    // its range
  CHECK_THROWS_AS(from_bytes<Bit>(with_number(bit, 71, 100, 4)), CorruptFileError);  // its noise
  CHECK_THROWS_AS(from_bytes<ClientKey<Tiny>>(with_number(bytes_of(client), 32, 0, 8)), CorruptFileError);
  CHECK_THROWS_AS(from_bytes<TlweKey<Tiny::Lwe>>(with_number(bytes_of(client.lwe_key()), 64, 2, 4)), CorruptFileError);

  const std::string key = bytes_of(client.server_key());
  const std::string sections = payload_of(key);
  CHECK_THROWS_AS(from_bytes<ServerKey<Tiny>>(with_payload(key, sections + sections)), CorruptFileError);
  CHECK_THROWS_AS(from_bytes<ServerKey<Tiny>>(with_number(key, 64, 99, 4)), CorruptFileError);
  CHECK_THROWS_AS(from_bytes<ServerKey<Tiny>>(with_number(key, 68, UINT64_MAX, 8)), CorruptFileError);
  const std::string unknown_section = little_endian(99, 4) + little_endian(3, 8) + "new";
  CHECK(bytes_of(from_bytes<ServerKey<Tiny>>(with_payload(key, unknown_section + sections))) == key);
}

TEST_CASE("a bad file is refused before any large allocation") {
  const std::string key = bytes_of(ClientKey<Large>::generate().server_key());
  const auto largest_allocation = [](const std::string& bytes, bool piped, const auto& check) {
    Pipe pipe(bytes);
    std::istream pipe_stream(&pipe);
    std::istringstream seekable(bytes);
    return test::heap_use([&] { check(piped ? pipe_stream : seekable); }).largest;
  };
  const auto expect = [&]<class Expected>(const std::string& bytes, std::uint64_t limit = LoadOptions{}.max_bytes) {
    for (const bool piped : {false, true}) {
      CHECK(largest_allocation(bytes, piped, [&](std::istream& stream) {
              CHECK_THROWS_AS(load<ServerKey<Large>>(stream, {limit}), Expected);
            }) < 65536);
    }
  };
  CHECK(largest_allocation(key, false, [](std::istream& stream) { load<ServerKey<Large>>(stream); }) > 1'000'000);
  std::string flipped = key;
  flipped[key.size() - 100] ^= 1;
  expect.operator()<CorruptFileError>(flipped);
  expect.operator()<TruncatedFileError>(key.substr(0, key.size() - 1));
  expect.operator()<TruncatedFileError>(with_number(key, 48, 1U << 31U, 8));
  expect.operator()<SizeLimitError>(with_number(key, 48, UINT64_MAX, 8));
  expect.operator()<CorruptFileError>(with_number(key, 48, 1000, 8));
  expect.operator()<SizeLimitError>(key, 1000);
}

TEST_CASE("errors about a file name it") {
  const test::TemporaryFolder folder;
  CHECK(
      test::contains(test::message_of<IoError>([&] { load<Bit>(folder / "absent.ct"); }), "absent.ct': No such file"));
  CHECK_THROWS_AS(load<Bit>(folder.path()), IoError);
  std::ofstream(folder / "long.ct", std::ios::binary) << bytes_of(ClientKey<Tiny>::generate().encrypt(true)) << '\n';
  CHECK(test::contains(test::message_of<CorruptFileError>([&] { load<Bit>(folder / "long.ct"); }),
                       "long.ct': there is data after"));
  std::ifstream failed(folder / "absent.ct");
  CHECK_THROWS_AS(load<Bit>(failed), IoError);
}

TEST_CASE("a saved result says nothing of its computation but the samples") {
  test::Session s;
  const auto x = s.in(Small<3>(5));
  const auto metadata = [](const auto& value) { return bytes_of(value).substr(0, 75); };
  CHECK(metadata(x + x + x) == metadata(x));
  CHECK(metadata(s.evaluator.constant(Small<3>(1))) == metadata(x));
  CHECK(s.client.decrypt(from_bytes<Ciphertext<Small<3>, Tiny>>(bytes_of(x + x + x))) == 7);
}

}  // namespace
