// Results that leave the server, as someone sees them who has every file and no secret, and as the client sees them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/params.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::from_bytes;
using test::Session;
using test::Tiny;

/// The share of the bytes of their payloads in which two files of one size agree. By chance, that is 1/256.
double agreement(const std::string& first, const std::string& second) {
  const std::string a = test::payload_of(first);
  const std::string b = test::payload_of(second);
  REQUIRE(a.size() == b.size());
  double same = 0;
  for (std::size_t i = 0; i < a.size(); ++i) same += a[i] == b[i] ? 1 : 0;
  return same / static_cast<double>(a.size());
}

/// Whether no two words of the masks are equal or opposite. They are in a constant, in blocks that are multiples of one
/// sample, and in the coefficients of one ring sample.
template <class T, class P>
bool has_unrelated_masks(const Ciphertext<T, P>& ciphertext) {
  std::set<std::uint64_t> sizes;
  for (const auto& block : ciphertext.blocks()) {
    for (const std::uint64_t word : block.mask()) sizes.insert(std::min(word, 0 - word));
  }
  return sizes.size() == ciphertext.blocks().size() * ciphertext.blocks()[0].mask().size();
}

/// The same key as one of release 1.1, whose file has no sections for public keys.
template <class P>
ServerKey<P> without_public_keys(const ServerKey<P>& key) {
  const std::string file = bytes_of(key);
  return from_bytes<ServerKey<P>>(test::with_payload(file, test::sections_up_to(test::payload_of(file), 5)));
}

/// Two files of one result may agree in this share of their bytes.
void check_masked(Session<>& s, const Evaluator<Tiny>& server, double share) {
  const auto flag = server.bind(s.client.encrypt(true, s.random));
  const auto price = select(flag, server.constant(1000000U), server.constant(1000003U));
  const auto file = from_bytes<Ciphertext<unsigned, Tiny>>(bytes_of(price));
  CHECK(s.client.decrypt(file) == 1000000);
  CHECK(has_unrelated_masks(file));
  CHECK(s.client.decrypt(server.bind(file) + 5U) == 1000005);

  // Whoever guesses the program cannot confirm the guess by repeating it.
  const auto is_fresh = [&](const auto& make) { return agreement(bytes_of(make()), bytes_of(make())) < share; };
  const auto rotated = price * price;
  const std::vector constants(64, server.constant(std::uint8_t{7}));
  CHECK(is_fresh([&] { return !flag; }));
  CHECK(is_fresh([&] { return rotated.ciphertext(); }));
  CHECK(is_fresh([&] { return std::pair{flag, std::vector{price, price}}; }));
  CHECK(is_fresh([&] { return server.pack(constants); }));
  CHECK(is_fresh([&] { return server.store(constants); }));
  CHECK(s.client.decrypt(server.pack(constants)) == std::vector<std::uint8_t>(64, 7));
  CHECK(s.client.decrypt(server.bind(server.store(constants))) == std::vector<std::uint8_t>(64, 7));

  const Array array(constants);
  CHECK(is_fresh([&] { return array.ciphertext(); }));
  CHECK(s.client.decrypt(server.bind(array.ciphertext()).get(server.bind(s.client.encrypt(9U)))) == 7);

  const auto x = server.bind(s.client.encrypt(Linear<16>(3, 0, 9), s.random));
  CHECK(is_fresh([&] { return 77 * x + 5; }));
  CHECK(is_fresh([&] { return approximate<Linear<12>>(flag); }));
  CHECK(s.client.decrypt((77 * x + 5).ciphertext()) == 236);
  const auto vector = server.bind(s.client.encrypt(LinearVector<12>(std::array{1, -2}, -2, 2), s.random));
  const auto scores = matrix_product(std::vector<std::array<int, 2>>{{5, 1}, {0, 9}}, vector);
  CHECK(is_fresh([&] { return scores.ciphertext(); }));
  CHECK(s.client.decrypt(scores.ciphertext()).values() == std::vector<std::int64_t>{3, -18});
}

TEST_CASE("whatever leaves the server is masked anew", "[masking]") {
  Session s(1, {.threads = 2}, Keys::large_tables);
  check_masked(s, s.evaluator, 0.06);  // a few bytes of types and sizes
}

TEST_CASE("a server key without a public key masks with its other rows, or names the way out", "[masking]") {
  Session s;
  const Evaluator old(without_public_keys(s.client.server_key(Keys::large_tables, s.random)));
  check_masked(s, old, 0.56);  // its blocks pass a bootstrap, which leaves the low half of each word zero
  const auto wide = old.bind(s.client.encrypt(Linear<32>(3, 0, 9))) + 1;
  CHECK(s.client.decrypt(wide) == 4);
  CHECK(test::contains(test::message_of<MissingKeyError>([&] { bytes_of(wide); }), "ClientKey::server_key()"));

  const Evaluator bare(ServerKey<Tiny>(s.client.key_id(), s.client.server_key().bootstrap_key()));
  const auto constant = bare.constant(std::uint16_t{513}).ciphertext();
  CHECK((s.client.decrypt(constant) == 513 && has_unrelated_masks(constant)));
}

TEST_CASE("the weight and the bias of a linear score cannot be solved for", "[masking]") {
  Session s;
  const auto input = s.client.encrypt(Linear<20>(3, 0, 9), s.random);
  // The words of the sample end the payload, and its body is the last.
  const auto words = [](const std::string& file) {
    const std::string payload = test::payload_of(file);
    std::vector<std::uint64_t> result(Tiny::Ring::degree + 1);
    payload.copy(reinterpret_cast<char*>(result.data()), 8 * result.size(), payload.size() - 8 * result.size());
    return result;
  };
  const auto in = words(bytes_of(input));
  const auto out = words(bytes_of(77 * s.evaluator.bind(input) + 5));
  double squares = 0;
  for (std::size_t i = 0; i < in.size(); ++i) squares += detail::square(to_real(out[i] - 77 * in[i]));
  // Uniform words have a mean square of 1/12, and that of 257 has a deviation of 0.005.
  CHECK(std::abs(squares / static_cast<double>(in.size()) - 1.0 / 12) < 0.025);
}

TEST_CASE("bare samples are masked on request", "[masking]") {
  Session s;
  const auto in = encrypt(encode<std::uint64_t, 4>(3), s.client.resting_key(), s.random);
  std::vector out(2, 5 * in);
  s.evaluator.mask(out);
  CHECK(has_unrelated_masks(Ciphertext<UInt<6>, Tiny>(s.client.key_id(), {out[0], out[1], 5 * in})));
  CHECK(decode<4>(phase(out[1], s.client.resting_key())) == 15);
  CHECK_THROWS_AS(Evaluator(without_public_keys(s.client.server_key())).mask(out), MissingKeyError);
}

TEST_CASE("flooding fills the noise that a file may have", "[masking][noise]") {
  Session s;
  const auto zero = s.evaluator.constant(std::uint64_t{0});
  const auto flag = s.evaluator.constant(false);
  const auto x = s.in(Linear<20>(0, 0, 9));
  NoiseMeter blocks;
  NoiseMeter flags;
  NoiseMeter linear;
  for (std::size_t i = 0; i < test::least_errors; ++i) {
    if (i % 32 == 0) {
      const auto ciphertext = zero.ciphertext();
      for (const auto& block : ciphertext.blocks()) blocks.add(to_real(phase(block, s.client.resting_key())));
    }
    flags.add(to_real(phase(flag.ciphertext().blocks()[0], s.client.resting_key())));
    const std::string payload = test::payload_of(bytes_of(3 * x));
    Trlwe<Tiny::Ring> sample;
    constexpr std::size_t size = 8 * (Tiny::Ring::degree + 1);
    payload.copy(reinterpret_cast<char*>(sample.words().data()), size, payload.size() - size);
    linear.add(to_real(phase(sample, s.client.ring_key())[0]));
  }
  CHECK_NOISE(blocks, noise::bootstrap<Tiny>);
  CHECK_NOISE(flags, 2 * noise::bootstrap<Tiny>);
  // Half a unit of a Linear<20> is 2^17 times less than that of a block.
  CHECK_NOISE(linear, noise::budget<Tiny>.at_rotation(5) * 0x1p-34);
}

TEST_CASE("a Linear that has no room for a zero is not saved", "[masking]") {
  Session s;
  const auto narrow = s.evaluator.bind((s.in(Linear<12>(5, 0, 9)) + 1).ciphertext());
  CHECK(s.client.decrypt(narrow.ciphertext()) == 6);
  const auto wide = s.evaluator.bind((s.in(Linear<32>(5, 0, 9)) + 1).ciphertext());
  CHECK(s.out(wide) == 6);
  CHECK(test::contains(test::message_of<RangeError>([&] { bytes_of(wide); }), "no room"));
}

/// Its blocks rest under the LWE key, and its ring is modulo a prime.
using Switched =
    test::Set<test::Lwe<test::U32, 8, -20, secret::Ternary>, test::Ring<Prime<30, 256>, 256, 1, -28, secret::Ternary>,
              Gadget<5, 6>, Gadget<4, 3>, Blocks<1>, rotation::Ternary, Order::rotation_first>;

TEST_CASE("blocks under the LWE key are masked on their way through a bootstrap", "[masking]") {
  Session<Switched> s;
  const Evaluator old(without_public_keys(s.client.server_key(s.random)));
  for (const Evaluator<Switched>& server : {s.evaluator, old}) {
    for (const bool bit : {false, true}) {
      for (const auto& value : {server.constant(bit), !server.bind(s.client.encrypt(!bit))}) {
        CHECK(s.client.decrypt(value.ciphertext()) == bit);
        CHECK(value.ciphertext().blocks()[0].mask()[0] != value.ciphertext().blocks()[0].mask()[0]);
      }
    }
  }
}

template <class Ring, class G>
void check_zeros() {
  NoiseMeter direct;
  NoiseMeter makeshift;
  std::array<double, 2> variances{};
  for (std::uint8_t seed = 0; seed < 60; ++seed) {
    auto random = test::seeded_random(seed);
    const auto key = TrlweKey<Ring>::generate(random);
    const detail::ZeroSource<Ring> zeros(detail::SeededZeros<Ring>::generate(key, detail::Entropy::draw(random)));
    struct Rows {
      Trgsw<Ring, G> sample;
      void expand_row(std::span<typename Ring::Torus> words, std::size_t row) const {
        std::ranges::copy(sample.row(row), words.begin());
      }
    };
    const detail::ZeroSource<Ring> others(std::type_identity<G>{}, Rows{encrypt_trgsw<G>(1, key, random)});
    const auto measure = [&](NoiseMeter& noise, const detail::ZeroSource<Ring>& source) {
      const auto errors = phase(source.draw(random), key);
      for (const auto error : errors.words()) noise.add(to_real(error));
      return source.variance();
    };
    variances = {measure(direct, zeros), measure(makeshift, others)};
  }
  CHECK_NOISE(direct, variances[0]);
  // On the torus all the noise is scaled up. Modulo a prime only that of the rows is, which is half of the bound.
  CHECK_NOISE(makeshift, variances[1] / (detail::IsModular<typename Ring::Torus> ? 2 : 1));
}

TEST_CASE("zeros have their modelled noise", "[masking][noise]") {
  check_zeros<test::Ring<test::U64, 256, 2, -50, secret::Ternary>, Gadget<15, 2>>();
  check_zeros<Switched::Ring, Switched::RotationGadget>();
}

}  // namespace
