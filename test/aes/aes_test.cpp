#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/nodes.hpp"
#include "support/reference_aes.hpp"
#include "support/session.hpp"
#include "tfhepp2/aes/rounds.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using test::Bytes;
using test::Tiny;

template <class P = Tiny>
struct AesSession : test::Session<P> {
  explicit AesSession(std::size_t threads, std::uint8_t seed = 1)
      : test::Session<P>(seed, {.threads = threads}, Keys::aes) {}

  Aes<P> aes(const AesBlock& key, KeySchedule schedule = KeySchedule::client) {
    return {this->evaluator, test::from_bytes<EncryptedAesKey<P>>(
                                 test::bytes_of(encrypt_aes_key(this->client, key, schedule, this->random)))};
  }

  auto all_in(const Bytes& bytes) {
    std::vector<Encrypted<std::uint8_t, P>> values;
    for (const std::uint8_t byte : bytes) values.push_back(this->in(byte));
    return values;
  }

  template <class T>
  std::vector<T> all_out(const std::vector<Encrypted<T, P>>& values) const {
    std::vector<T> clear(values.size());
    std::transform(values.begin(), values.end(), clear.begin(), [&](const auto& value) { return this->out(value); });
    return clear;
  }
};

TEST_CASE("encrypted blocks are encrypted and decrypted as FIPS 197 and Crypto++ say, with either key schedule") {
  AesSession s(2);
  CHECK(s.all_out(s.aes(test::fips_key).encrypt(s.all_in(test::bytes_in(test::fips_plain)))) ==
        test::bytes_in(test::fips_cipher));
  test::Inputs inputs(1);
  for (const KeySchedule schedule : {KeySchedule::client, KeySchedule::server}) {
    const auto key = test::random_bytes(inputs, AesBlock{});
    const Bytes plain = test::random_bytes(inputs, Bytes(32));
    const auto aes = s.aes(key, schedule);
    const auto encrypted = aes.encrypt(s.all_in(plain));
    CHECK(s.all_out(encrypted) == test::aes_blocks(key, plain));
    CHECK(s.all_out(aes.decrypt(encrypted)) == plain);
    CHECK_THROWS_AS(aes.encrypt(std::span(encrypted).first(17)), SizeError);
  }
  CHECK(test::bytes_of(encrypt_aes_key(s.client, test::fips_key, KeySchedule::server)).size() < 1200);
}

TEST_CASE("a cipher works inside a function whose values belong to another evaluator of the key") {
  AesSession s(2);
  const auto aes = s.aes(test::fips_key);
  const Evaluator other(s.client.server_key(Keys::aes));
  const auto encrypt = [&](const auto& bytes) {
    return aes.encrypt(std::vector<Encrypted<std::uint8_t, Tiny>>(bytes.begin(), bytes.end()));
  };
  CHECK(s.all_out(evaluate(encrypt, other.bind(s.client.encrypt(test::fips_plain)))) ==
        test::bytes_in(test::fips_cipher));
}

TEST_CASE("counter mode is transciphered from any offset, with a counter that carries through all its bits") {
  test::Inputs inputs(2);
  const auto key = test::random_bytes(inputs, AesBlock{});
  const Bytes plain = test::random_bytes(inputs, Bytes(75));
  AesBlock counter;
  counter.fill(0xff);
  counter[15] = 0xfd;
  const Bytes sent = test::aes_counter_mode(key, counter, plain);
  for (const std::size_t threads : {1U, 5U}) {
    AesSession s(threads);
    const auto aes = s.aes(key);
    CHECK(s.all_out(aes.transcipher(sent, counter)) == plain);
    CHECK(aes.transcipher(Bytes{}, counter).empty());
    const auto numbers = aes.transcipher<std::int16_t>(std::span(sent).subspan(45, 6), counter, {.offset = 45});
    const auto number = [&](std::size_t i) {
      return static_cast<std::int16_t>(plain[45 + 2 * i] | plain[46 + 2 * i] << 8);
    };
    CHECK(s.out(numbers.at(0) * numbers.at(1) + numbers.at(2)) ==
          static_cast<std::int16_t>(number(0) * number(1) + number(2)));
    CHECK_THROWS_AS(aes.transcipher<std::uint32_t>(sent, counter), SizeError);
  }
}

TEST_CASE("a stream is transciphered in constant memory, with progress, and shares work between blocks") {
  AesSession s(1);
  const auto aes = s.aes(test::fips_key);
  const Bytes sent = test::aes_counter_mode(test::fips_key, {}, Bytes(16 * 6, 7));
  std::vector<std::uint64_t> progress;
  const auto run = [&](std::size_t size, std::size_t& received) {
    std::istringstream stream(std::string(sent.begin(), sent.begin() + static_cast<std::ptrdiff_t>(size)));
    aes.transcipher<std::uint32_t>(stream, {},
                                   [&](const auto& value) { received += s.out(value) == 0x07070707 ? 1U : 0U; },
                                   {.progress = [&](std::uint64_t done) { progress.push_back(done); }});
  };
  std::size_t received = 0;
  const auto short_run = test::heap_use([&] { CHECK(s.cost([&] { run(32, received); }) == 2 * (9 * 128 + 64) - 96); });
  const auto long_run = test::heap_use([&] { run(96, received); });
  CHECK(received == 8 + 24);
  CHECK(progress == std::vector<std::uint64_t>{16, 32, 16, 32, 48, 64, 80, 96});
  CHECK(long_run.largest <= short_run.largest);
  CHECK(long_run.kept <= 0);
  CHECK_THROWS_AS(run(5, received), SizeError);
  CHECK(received == 33);
}

TEST_CASE("AES needs its keys, of one client") {
  test::Session plain;
  const auto key = encrypt_aes_key(plain.client, test::fips_key);
  CHECK(test::contains(test::message_of<MissingKeyError>([&] { Aes<Tiny>(plain.evaluator, key); }), "Keys::aes"));
  CHECK_THROWS_AS(Aes<Tiny>(test::Session(2, {}, Keys::aes).evaluator, key), KeyMismatchError);
}

TEMPLATE_TEST_CASE("at full size, a block is right and real rounds have the modelled noise", "", params::Integers,
                   params::FastIntegers) {
  using P = TestType;
  CHECK(noise::log2_aes_failure<P> <= -128);
  AesSession<P> s(default_threads(), test::modelled_seed<P>());
  CHECK(s.all_out(s.aes(test::fips_key).transcipher(Bytes(16), test::fips_plain)) == test::bytes_in(test::fips_cipher));

  using namespace detail;
  using Entry = OutputTlwe<typename P::CircuitSet>;
  const SharedRuntime& runtime = Access::runtime(s.evaluator);
  const auto bits = Access::bits(encrypt_aes_key(s.client, test::fips_key, KeySchedule::client, s.random)).expand();
  const Handle key = make_settled(runtime, WordType::of_samples(bits.size()), [&](std::size_t i) {
    return Block{adopt(backend_of(*runtime), Sort::entry, bits[i], half_turn), 1, unrated};
  });
  const Handle entries =
      test::record_nodes(key, 10 * 16 * aes::multiples, [](Builder& builder, std::span<const Wire> keys) {
        const aes::Direction inverse{true};
        const aes::Rounds rounds{{builder.graph(), 0},
                                 inverse,
                                 aes::inverse_keys({keys.data(), keys.data() + keys.size()}),
                                 aes::round_table(inverse, inverse.box(), 0)};
        aes::Bits state(keys.data(), keys.data() + 128);
        aes::Bits all;
        for (std::size_t round = 1; round <= 10; ++round) {
          const aes::Bits looked_up = rounds.look_up(state, rounds.table);
          for (const Wire& bit : looked_up) all.push_back(bit);
          state = rounds.mixed(looked_up, round);
        }
        return all;
      });
  const auto secrets = Access::circuit_secrets(s.client);
  NoiseMeter noise;
  Entry entry;
  for (const Block& block : settled_blocks(entries)) {
    load_words(entry, block.sample->bytes.data());
    noise.add(std::remainder(to_real(phase(entry, secrets.ring.extracted())), 0.5));
  }
  CHECK_NOISE(noise, noise::aes_lookup<P>);
}

}  // namespace
