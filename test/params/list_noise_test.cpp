#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/params.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;

/// Its bootstrap is so quiet that a compact list keeps the noise of its encryption above that of its rounding.
template <class Secret, std::size_t Rank, std::size_t Dimension>
using Quiet = test::Set<test::Lwe<test::U32, Dimension, -24>, test::Ring<test::U64, 256, Rank, -40, Secret>,
                        Gadget<4, 12>, Gadget<4, 4>>;

/// Binary secrets tie the errors of one sample and of one key together, so few are taken of each.
template <class P>
NoiseMeter public_noise(std::size_t keys) {
  auto random = test::seeded_random(1);
  NoiseMeter noise;
  for (std::size_t i = 0; i < keys; ++i) {
    const auto client = ClientKey<P>::generate(random);
    const auto list = client.public_key(random).encrypt_compact(std::vector<bool>(5000 / keys + 1), random);
    for (std::size_t j = 0; j < list.size(); ++j)
      noise.add(phase(list.expand(j).blocks()[0], client.resting_key()), std::uint64_t{0});
  }
  return noise;
}

TEMPLATE_TEST_CASE("encryption under a public key has the noise that its security needs", "",
                   (Quiet<secret::Binary, 1, 3>), (Quiet<secret::Ternary, 2, 5>)) {
  const NoiseMeter noise = public_noise<TestType>(2500);
  CHECK_NOISE(noise, noise::public_encryption<TestType>);
  // So the check above fails without the key's noise or without the masks', each of which is half.
  CHECK(noise_model::public_encryption(ring_shape<typename TestType::Ring>) > 0.6 * noise::public_encryption<TestType>);
}

TEST_CASE("a public key has fresh noise, and so has the body of an encryption under it") {
  using P = Quiet<secret::Binary, 1, 2>;
  auto random = test::seeded_random(1);
  NoiseMeter rows;
  NoiseMeter bodies;
  for (int i = 0; i < 20; ++i) {
    const auto client = ClientKey<P>::generate(random);
    const std::string file = bytes_of(client.public_key(random));
    Seed seed{};
    Trlwe<P::Ring> row;
    std::memcpy(seed.data(), &file[test::header_size], sizeof seed);
    std::memcpy(row.body().data(), &file[test::header_size + sizeof seed], row.body().size_bytes());
    detail::expand_mask<Masks::aes>(row.mask(), seed, 0);
    rows.add(phase(row, client.ring_key()), PolynomialOf<P::Ring>{});

    // Under a key whose bodies are zero, a body is its noise alone.
    const std::string hollow = test::with_payload(file, std::string(sizeof seed + row.body().size_bytes(), 0));
    const auto list = test::from_bytes<PublicKey<P>>(hollow).encrypt_compact(std::vector<bool>(256), random);
    for (std::size_t j = 0; j < list.size(); ++j) bodies.add(list.expand(j).blocks()[0].body(), std::uint64_t{0});
  }
  CHECK_NOISE(rows, noise::fresh<P::Ring>);
  CHECK_NOISE(bodies, noise::fresh<P::Ring> + std::exp2(-2.0 * detail::CompactRounding<P>::value.bits) / 12);
}

TEMPLATE_TEST_CASE("at full size, a compact list has the modelled noise", "", params::Gates, params::Integers) {
  const NoiseMeter noise = public_noise<TestType>(1000);
  CHECK_NOISE(noise, noise::public_encryption<TestType>);
  CHECK(noise::public_encryption<TestType> <= noise::bootstrap<TestType> / 1024);
}

TEMPLATE_TEST_CASE("a packed list has the modelled noise", "", params::insecure::TinyIntegers) {
  NoiseMeter noise;
  for (std::uint8_t seed = 0; seed < 200; ++seed) {
    test::Session<TestType> s(seed);
    const auto zeros = s.evaluator.bind(s.client.encrypt(std::vector<bool>(8), s.random));
    for (std::size_t count = 5; count <= 8; ++count) {
      detail::Access::slots(s.evaluator.pack(std::span(zeros).first(count)))
          .for_each_phase(s.client.ring_key(), [&](std::uint64_t phase) { noise.add(phase, std::uint64_t{0}); });
    }
  }
  CHECK_NOISE(noise, noise::packed_list<TestType>);
}

TEMPLATE_TEST_CASE("a named set's packed lists fail no more often than its bootstraps", "", params::Gates,
                   params::Integers, params::Table2, params::Table3, params::Table4, params::Table5, params::Table6,
                   params::Nibbles) {
  CHECK(noise::log2_packed_list_failure<TestType> <= log2_failure<TestType>);
  CHECK(noise::public_encryption<TestType> > noise::fresh<typename TestType::Ring>);
}

TEST_CASE("at full size, a thousand 32-bit numbers go there and back in under 100 KB each way") {
  using P = params::Integers;
  test::Session<P> s(1, {});
  test::Inputs inputs(1);
  std::vector<std::uint32_t> values(1000);
  for (auto& value : values) value = inputs.word<std::uint32_t>();
  const auto key = s.client.public_key(s.random);
  const auto compact = key.encrypt_compact(values, s.random);
  auto numbers = s.evaluator.bind(compact);
  numbers[0] += numbers[1];
  values[0] += values[1];
  const std::string packed = bytes_of(s.evaluator.pack(numbers));
  CHECK(s.client.decrypt(test::from_bytes<PackedList<std::uint32_t, P>>(packed)) == values);
  CHECK(bytes_of(key).size() < 20'000);
  CHECK(bytes_of(compact).size() < 100'000);
  CHECK(packed.size() < 30'000);
}

}  // namespace
