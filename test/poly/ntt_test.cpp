// Arithmetic modulo a prime, against 128-bit remainders and the schoolbook product.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/session.hpp"
#include "tfhepp2/core/external_product.hpp"
#include "tfhepp2/core/serializers.hpp"

namespace {

using namespace tfhepp2;
using detail::Arithmetic;

template <class T>
T residue(Int128 value) {
  return {static_cast<typename T::Word>((value % T::modulus + T::modulus) % T::modulus)};
}

TEST_CASE("primes are found at compile time") {
  static_assert(Prime<27, 1024>::modulus == 134215681);
  for (std::uint64_t n = 0; n < 5000; ++n) {
    std::uint64_t divisor = 2;
    while (divisor < n && n % divisor != 0) ++divisor;
    REQUIRE(detail::is_prime(n) == (divisor == n));
  }
  CHECK(!detail::is_prime(3825123056546413051));  // a strong pseudoprime to the first nine prime bases
}

TEMPLATE_TEST_CASE("arithmetic modulo a prime equals remainders", "", (Prime<20, 256>), (Prime<30, 256>),
                   (Prime<31, 256>), (Prime<62, 256>), Modular<786433>) {
  using T = TestType;
  using A = Arithmetic<T>;
  test::Inputs inputs(1);
  std::vector<Int128> values{0, 1, -1, T::modulus / 2, T::modulus / 2 + 1, T::modulus, UINT64_MAX, -Int128{UINT64_MAX}};
  std::generate_n(std::back_inserter(values), 60, [&] { return inputs.word<std::int64_t>(); });
  for (const Int128 x : values) {
    const T a = residue<T>(x);
    REQUIRE(A::from_integer(x) == a);
    REQUIRE(residue<T>(A::centered(a)) == a);
    REQUIRE(std::abs(to_real(a)) <= 0.5);
    REQUIRE(std::abs(std::remainder(to_real(A::to_word(a)) - to_real(a), 1.0)) < 1e-12);
    for (const Int128 y : values) {
      const T b = residue<T>(y);
      REQUIRE(std::array{A::add(a, b), A::subtract(a, b), A::multiply(a, b)} ==
              std::array{residue<T>(x + y), residue<T>(x - y), residue<T>(Int128{a.value} * b.value)});
    }
  }
  for (unsigned m = 0; m < 16; ++m) CHECK(decode<4>(encode<T, 4>(m)) == m);
}

template <unsigned Bits, std::size_t N, class Gadget, std::size_t Rank = 1>
struct Case {
  struct Ring {
    using Torus = Prime<Bits, N>;
    using Secret = secret::Ternary;
    static constexpr std::size_t degree = N;
    static constexpr std::size_t rank = Rank;
    static constexpr double noise_stddev = 3.19 / static_cast<double>(Torus::modulus);
  };
  using G = Gadget;
};

#define ALL_WIDTHS                                                                                 \
  (Case<27, 256, Gadget<9, 3>>), (Case<30, 512, Gadget<7, 3>, 2>), (Case<37, 256, Gadget<13, 3>>), \
      (Case<50, 2048, Gadget<25, 2>>), (Case<62, 256, Gadget<20, 2>>)

TEMPLATE_TEST_CASE("the transform gives the schoolbook product exactly, on every path", "[quick]", ALL_WIDTHS) {
  using Ring = typename TestType::Ring;
  using G = typename TestType::G;
  using T = typename Ring::Torus;
  constexpr std::size_t n = Ring::degree;
  test::Inputs inputs(1);
  Trlev<Ring, G> factor;
  PolynomialOf<Ring> in;
  for (T& word : factor.words()) word = residue<T>(inputs.below(8) == 0 ? -1 : inputs.word<std::int64_t>());
  for (std::size_t i = 0; i < n; ++i)
    in[i] = residue<T>(i < 4 ? Int128{T::modulus / 2} * (i / 2) - i % 2 + i / 2 : inputs.word<std::int64_t>());
  std::vector<Int128> sums(Trlwe<Ring>::word_count);
  for (std::size_t i = 0; i < n; ++i) {
    Int128 rest = in[i].value;
    for (std::size_t level = 0; level < G::levels; ++level) {
      const Int128 digit = decompose<G>(in[i])[level];
      REQUIRE((digit * digit <= Int128{1} << (2 * G::base_bits - 2)));
      rest -= digit * gadget_weight<G, T>(level).value;
      for (std::size_t j = 0; j < sums.size(); ++j)
        sums[j / n * n + (i + j) % n] += (i + j % n < n ? digit : -digit) * factor.row(level)[j].value;
    }
    REQUIRE(2 * std::abs(Arithmetic<T>::centered(residue<T>(rest))) <=
            static_cast<std::int64_t>(gadget_weight<G, T>(G::levels - 1).value));
  }
  Trlwe<Ring> expected;
  std::transform(sums.begin(), sums.end(), expected.words().begin(), residue<T>);
  Workspace workspace;
  for (const Simd simd : test::supported_paths()) {
    Trlwe<Ring> out;
    gadget_product(out, FourierTrlev<Ring, G>(factor, simd), in, workspace);
    CHECK((out == expected));
  }
}

TEMPLATE_TEST_CASE("modulo a prime, masks are uniform and noise is as modelled", "", ALL_WIDTHS) {
  using Ring = typename TestType::Ring;
  using G = typename TestType::G;
  using T = typename Ring::Torus;
  auto random = test::seeded_random(1);
  Workspace workspace;
  NoiseMeter masks;
  NoiseMeter fresh;
  NoiseMeter product;
  double zeros = 0;
  for (int round = 0; round < 60; ++round) {
    const auto key = TrlweKey<Ring>::generate(random);
    auto sample = test::from_bytes<Trlwe<Ring>>(test::bytes_of(encrypt_zero(key, random)));
    for (const T word : sample.mask()) masks.add(to_real(word));
    const auto before = phase(sample, key);
    external_product(sample, FourierTrgsw(encrypt_trgsw<G>(-1, key, random)), sample, workspace);
    const auto added = phase(sample, key) + before;
    for (std::size_t i = 0; i < Ring::degree; ++i) {
      fresh.add(to_real(before[i]));
      product.add(to_real(added[i]));
      zeros += before[i] == T{} ? 1 : 0;
    }
  }
  CHECK_NOISE(masks, 1.0 / 12);
  CHECK_NOISE(fresh, noise::fresh<Ring>);
  CHECK_NOISE(product, noise::external_product<Ring, G>);
  CHECK(zeros / static_cast<double>(fresh.count()) ==
        Approx(1 / (3.19 * std::sqrt(2 * std::numbers::pi))).epsilon(0.08));

  Trlwe<Ring> outside;
  outside.body()[3].value = T::modulus;
  CHECK_THROWS_AS(test::from_bytes<Trlwe<Ring>>(test::bytes_of(outside)), CorruptFileError);
}

TEST_CASE("masks are uniform modulo a prime that is far from a power of two") {
  using T = Modular<786433>;
  std::vector<T> words(30000);
  detail::expand_mask<Masks::aes>(std::span(words), Seed{1}, 0);
  CHECK(std::all_of(words.begin(), words.end(), [](T word) { return word.value < T::modulus; }));
  CHECK(static_cast<double>(std::count_if(words.begin(), words.end(), [](T word) {
          return word.value < T::modulus / 3;
        })) == Approx(10000).margin(400));
}

}  // namespace
