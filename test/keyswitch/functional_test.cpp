// The public and private functional key switches, and packing, with keys in every form.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/ring_inputs.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/keyswitch/packing_key_switch.hpp"
#include "tfhepp2/keyswitch/private_key_switch.hpp"

namespace {

using namespace tfhepp2;
using test::Lwe;
using test::Ring;
using test::RingCase;
using test::U128;
using test::U32;
using test::U64;

using R32 = Ring<U32, 256, 1, -24>;
using R64 = Ring<U64, 256, 2, -45>;
using R128 = Ring<U128, 256, 1, -100>;

template <class R>
using Source = Lwe<typename R::Torus, 30, -20>;

#define ALL_FORMS                                                                                         \
  (RingCase<R32, Gadget<4, 5>>), (RingCase<R32, Gadget<4, 5, KeyRows::per_value, KeyWords::compressed>>), \
      (RingCase<R64, Gadget<12, 3, KeyWords::compressed, Masks::insecure_xoroshiro>>),                    \
      (RingCase<R64, Gadget<3, 4, KeyRows::per_value>>),                                                  \
      (RingCase<R128, Gadget<30, 3, Masks::shake256, KeyWords::compressed>>),                             \
      (RingCase<R128, Gadget<2, 6, KeyRows::per_value>>)

TEMPLATE_TEST_CASE("a key switch to a ring fills the constant term, and applies public maps", "", ALL_FORMS) {
  using R = typename TestType::Ring;
  using From = Source<R>;
  using Key = KeySwitchKey<From, R, typename TestType::G>;
  NoiseMeter constant;
  NoiseMeter others;
  NoiseMeter mapped;
  NoiseMeter packed;
  test::for_each_key<R>(12, [&](auto& keys) {
    const auto from = TlweKey<From>::generate(keys.random);
    const auto key = keys.template make<Key>(from, keys.ring);
    const auto in = keys.template uniform<Tlwe<From>>(420);
    std::vector<Trlwe<R>> out(in.size());
    key_switch(out, key, in, keys.workspace);
    for (std::size_t i = 0; i < in.size(); ++i) {
      const auto result = phase(out[i], keys.ring);
      constant.add(result[0], phase(in[i], from));
      others.add(result[1 + i % 255], {});
    }

    std::vector<PolynomialOf<R>> factors(2);  // 2 - X^255, and 3 X^7
    factors[0][0] = 2;
    factors[0][255] -= 1;
    factors[1][7] = 3;
    public_key_switch(std::span(out).first(20), key, std::span(in).first(40), factors, keys.workspace);
    for (std::size_t i = 0; i < 20; ++i) {
      PolynomialOf<R> expected;
      for (std::size_t t = 0; t < R::degree; ++t)
        expected[t] = factors[0][t] * phase(in[2 * i], from) + factors[1][t] * phase(in[2 * i + 1], from);
      mapped.add(phase(out[i], keys.ring), expected);
    }

    pack(std::span(out).first(140), key, in, keys.workspace);
    for (std::size_t i = 0; i < in.size(); ++i)
      packed.add(phase(out[i / 3], keys.ring)[i % 3 * 64], phase(in[i], from));
    CHECK_THROWS_AS(pack(std::span(out).first(11), key, in, keys.workspace), SizeError);
    CHECK_THROWS_AS(pack(out[0], key, in, keys.workspace), SizeError);
    CHECK_THROWS_AS(public_key_switch(out, key, in, factors, keys.workspace), SizeError);
  });
  CHECK_NOISE(constant, noise::key_switch<From, R, typename TestType::G>);
  CHECK_NOISE(others, Key::added_noise.white);
  CHECK_NOISE(mapped, 14 * Key::added_noise.mean(R::degree));
  CHECK_NOISE(packed, 3 * Key::added_noise.white + Key::added_noise.spike);
}

TEMPLATE_TEST_CASE("a private key switch to a ring applies its hidden map", "", ALL_FORMS) {
  using R = typename TestType::Ring;
  using G = typename TestType::G;
  using From = Source<R>;
  std::vector<std::int32_t> factors(2 * R::degree);
  for (std::size_t t = 0; t < R::degree; ++t) factors[t] = t % 3 == 0 ? 2 : -2;
  factors[R::degree + 5] = 3;
  NoiseMeter noise;
  test::for_each_key<R>(12, [&](auto& keys) {
    const auto from = TlweKey<From>::generate(keys.random);
    const auto key = keys.template make<PrivateKeySwitchKey<From, R, G, 2>>(from, keys.ring, factors);
    const auto in = keys.template uniform<Tlwe<From>>(840);
    std::vector<Trlwe<R>> out(in.size() / 2);
    private_key_switch(out, key, in, keys.workspace);
    for (std::size_t i = 0; i < out.size(); ++i) {
      noise.add(phase(out[i], keys.ring)[5],
                static_cast<typename R::Torus>(3 * phase(in[2 * i + 1], from) - 2 * phase(in[2 * i], from)));
    }
    CHECK_THROWS_AS(private_key_switch(out[0], key, in[0], keys.workspace), SizeError);
    CHECK_THROWS_AS(private_key_switch(out[0], key, 2, in[0], keys.workspace), RangeError);
  });
  CHECK_NOISE(noise, noise::private_key_switch<From, R, G>(2) + noise::private_key_switch<From, R, G>(3));
}

TEMPLATE_TEST_CASE("functional key switches to LWE samples apply their maps", "", (RingCase<R32, Gadget<4, 4>>),
                   (RingCase<R64, Gadget<4, 6, KeyRows::per_value>>),
                   (RingCase<R128, Gadget<9, 3, KeyWords::compressed>>)) {
  using Torus = typename TestType::Ring::Torus;
  using G = typename TestType::G;
  using From = Lwe<Torus, 40, -20>;
  using To = Lwe<Torus, 21, -24>;
  NoiseMeter open;
  NoiseMeter hidden;
  test::for_each_key<R32>(25, [&](auto& keys) {
    const auto from = TlweKey<From>::generate(keys.random);
    const auto to = TlweKey<To>::generate(keys.random);
    const auto in = keys.template uniform<Tlwe<From>>(400);
    const auto check = [&](NoiseMeter& noise, const std::vector<Tlwe<To>>& out) {
      for (std::size_t i = 0; i < out.size(); ++i) {
        noise.add(phase(out[i], to), static_cast<Torus>(5 * phase(in[2 * i], from) - phase(in[2 * i + 1], from)));
      }
    };
    std::vector<Tlwe<To>> out(in.size() / 2);
    public_key_switch(out, keys.template make<KeySwitchKey<From, To, G>>(from, to), in,
                      std::array<std::int64_t, 2>{5, -1}, keys.workspace);
    check(open, out);
    private_key_switch(out, keys.template make<PrivateKeySwitchKey<From, To, G, 2>>(from, to, std::array{5, -1}), in,
                       keys.workspace);
    check(hidden, out);
    CHECK_THROWS_AS((keys.template make<PrivateKeySwitchKey<From, To, G, 2>>(from, to, std::array{5})), SizeError);
  });
  CHECK_NOISE(open, noise::key_switch<From, To, G>);
  CHECK_NOISE(hidden, noise::private_key_switch<From, To, G>(5) + noise::private_key_switch<From, To, G>(1));
}

TEMPLATE_TEST_CASE("packing by polynomial products fills a ring sample, and applies dense maps", "",
                   (RingCase<R32, Gadget<7, 3>>),
                   (RingCase<R64, Gadget<15, 2>>)AND_IN_FULL((RingCase<R128, Gadget<45, 1>>))) {
  using R = typename TestType::Ring;
  using G = typename TestType::G;
  using From = Source<R>;
  NoiseMeter packed;
  NoiseMeter mapped;
  test::for_each_key<R>(40, [&](auto& keys) {
    const auto from = TlweKey<From>::generate(keys.random);
    const auto key = keys.template make<PackingKey<From, R, G>>(from, keys.ring);
    const auto in = keys.template uniform<Tlwe<From>>(200);
    std::vector<Trlwe<R>> out(2);
    pack(out, key, in, keys.workspace);
    const std::array phases{phase(out[0], keys.ring), phase(out[1], keys.ring)};
    for (std::size_t i = 0; i < in.size(); ++i) packed.add(phases[i / 100][i % 100 * 2], phase(in[i], from));

    const auto factors = keys.template uniform<PolynomialOf<R>>(3);
    public_key_switch(out[0], key, std::span(in).first(3), factors, keys.workspace);
    PolynomialOf<R> expected;
    for (std::size_t i = 0; i < 3 * R::degree; ++i) expected[i / 3] += factors[i % 3][i / 3] * phase(in[i % 3], from);
    mapped.add(phase(out[0], keys.ring), expected);
  });
  CHECK_NOISE(packed, noise::packing_key_switch<From, R, G>(100));
  CHECK_NOISE(mapped, noise::packing_key_switch<From, R, G>(R::degree));
}

TEST_CASE("a compressed key gives the same words as an expanded one, in half the memory") {
  using From = Source<R32>;
  using Full = KeySwitchKey<From, R32, Gadget<4, 5, KeyRows::per_value>>;
  using Compressed = KeySwitchKey<From, R32, Gadget<4, 5, KeyRows::per_value, KeyWords::compressed>>;
  CHECK(Full::memory_bytes == 2 * Compressed::memory_bytes);
  test::for_each_key<R32>(3, [&](auto& keys) {
    const auto from = TlweKey<From>::generate(keys.random);
    const auto file = test::bytes_of(Full::Seeded::generate(from, keys.ring, keys.random, keys.workspace));
    const auto in = keys.template uniform<Tlwe<From>>(19);
    std::vector<Trlwe<R32>> a(in.size());
    auto b = a;
    key_switch(a, Full(test::from_bytes<Full::Seeded>(file), keys.workspace, Simd::portable), in, keys.workspace);
    key_switch(b, Compressed(test::from_bytes<Compressed::Seeded>(file), keys.workspace, keys.simd), in,
               keys.workspace);
    CHECK(a == b);
    using OtherMasks = SeededKeySwitchKey<From, R32, Gadget<4, 5, KeyRows::per_value, Masks::shake256>>;
    CHECK_THROWS_AS(test::from_bytes<OtherMasks>(file), WrongParametersError);
  });
}

}  // namespace
