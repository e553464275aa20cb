#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Tiny;

TEST_CASE("bytes in memory are what a file has, in any container") {
  using Stored = Ciphertext<std::uint8_t, Tiny>;
  const auto client = ClientKey<Tiny>::generate();
  const Stored ciphertext = client.encrypt(std::uint8_t{77});
  const std::vector<std::byte> bytes = to_bytes(ciphertext);
  const std::string text = test::bytes_of(ciphertext);
  CHECK(std::ranges::equal(bytes, std::as_bytes(std::span(text))));
  CHECK(bytes.capacity() == bytes.size());
  CHECK(from_bytes<Stored>(bytes) == ciphertext);
  CHECK(from_bytes<Stored>(std::span(bytes)) == ciphertext);
  CHECK(from_bytes<Stored>(std::string_view(text)) == ciphertext);
  CHECK(from_bytes<Stored>(std::vector<unsigned char>(text.begin(), text.end())) == ciphertext);
  CHECK_THROWS_AS(from_bytes<Stored>(text + '\n'), CorruptFileError);
  CHECK_THROWS_AS(from_bytes<Stored>(std::span<const std::byte>()), TruncatedFileError);
  CHECK_THROWS_AS(from_bytes<Stored>(bytes, {.max_bytes = 100}), SizeLimitError);

  const ObjectInfo info = inspect(std::span(bytes).first(64));
  CHECK((info.kind == "a ciphertext" && info.key_id == client.key_id() && info.size == bytes.size() &&
         !info.is_simulated));
  CHECK(inspect(text).key_id == client.key_id());
  CHECK_THROWS_AS(inspect(std::span(bytes).first(63)), TruncatedFileError);
  CHECK_THROWS_AS(inspect(std::string(64, 'x')), CorruptFileError);
}

TEST_CASE("a key's identifier prints and hashes") {
  const KeyId id{{0x01, 0xab, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xf0}};
  std::ostringstream text;
  text << id;
  CHECK(text.str() == "01ab00000000000000000000000000f0");
  CHECK(std::unordered_set<KeyId>{id, id, KeyId{}}.size() == 2);
}

TEST_CASE("a whole service can be simulated through bytes, which nothing real takes") {
  using P = params::insecure::TinyStandard;
  const auto sent = []<class T>(const T& object) {
    CHECK_THROWS_AS(test::bytes_of(object), SimulationError);
    std::vector<std::byte> bytes;
    save_secret(bytes, object, {.simulated = true});
    CHECK(inspect(bytes).is_simulated);
    CHECK_THROWS_AS(from_bytes<detail::Stored<T>>(bytes), CorruptFileError);
    return from_bytes<detail::Stored<T>>(bytes, {.simulated = true});
  };
  const auto client = sent(ClientKey<P>::simulated());
  const Evaluator server(sent(client.server_key(Keys::large_tables)), {.threads = 1, .deferred = true});
  CHECK(server.keys() == Keys::large_tables);
  const auto a = server.bind(sent(client.encrypt(Int<5>(-3))));
  const auto b = server.bind(sent(sent(client.public_key()).encrypt_compact(std::array{Int<5>(4)})))[0];
  const auto c = server.bind(sent(client.encrypt_seeded(Int<5>(2))));
  CHECK(client.decrypt(sent(server.pack(a * b)))[0] == -12);
  CHECK(client.decrypt(server.bind(sent(server.store(a + c)), 0)) == -1);
  CHECK(client.decrypt(sent(b - c)) == 2);
  CHECK(client.decrypt(sent(3 * server.bind(sent(client.encrypt(Linear<9>(5, 0, 9)))))) == 15);
  auto array = server.bind(sent(client.encrypt_array(std::array<std::uint8_t, 2>{7, 8})));
  array.set(c - 1, std::uint8_t{9});
  CHECK(client.decrypt(sent(array)) == std::vector<std::uint8_t>{7, 9});
  CHECK_THROWS_AS(ClientKey<P>::generate().decrypt(sent(c)), KeyMismatchError);
}

}  // namespace
