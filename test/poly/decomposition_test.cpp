#include "tfhepp2/poly/decomposition.hpp"

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "tfhepp2/params/noise_model.hpp"

namespace {

using namespace tfhepp2;
using test::U128;
using test::U16;
using test::U32;
using test::U64;

template <class T, unsigned BaseBits, unsigned Levels>
struct Case {
  using Torus = T;
  using G = Gadget<BaseBits, Levels>;
};

/// 0, all ones, the ties of the rounding and of every digit, their neighbours and negatives, and some random words.
template <class T>
std::vector<T> edge_words() {
  std::vector<T> words;
  test::Inputs inputs(1);
  for (unsigned bit = 0; bit < 8 * sizeof(T); ++bit) {
    const auto power = static_cast<T>(T{1} << bit);
    for (const T tie : {power, static_cast<T>((1U * inputs.word<T>() | 1U) << bit), inputs.word<T>()}) {
      for (const T word : {tie, static_cast<T>(tie - 1), static_cast<T>(tie + 1)}) {
        words.insert(words.end(), {word, static_cast<T>(0 - word)});
      }
    }
  }
  return words;
}

TEMPLATE_TEST_CASE("digits are balanced and sum to the nearest multiple", "", (Case<U16, 2, 5>), (Case<U16, 15, 1>),
                   (Case<U16, 4, 4>), (Case<U32, 1, 31>), (Case<U32, 1, 32>), (Case<U32, 31, 1>), (Case<U32, 7, 3>),
                   (Case<U32, 10, 2>), (Case<U32, 16, 2>), (Case<U64, 23, 1>), (Case<U64, 9, 7>), (Case<U64, 21, 3>),
                   (Case<U64, 16, 4>), (Case<U64, 63, 1>), (Case<U128, 24, 1>), (Case<U128, 127, 1>),
                   (Case<U128, 32, 4>), (Case<U128, 3, 42>)) {
  using T = typename TestType::Torus;
  using G = typename TestType::G;
  constexpr unsigned bits = 8 * sizeof(T);
  constexpr T half_step = static_cast<T>(T{1} << (bits - G::base_bits * G::levels)) / 2;
  constexpr Int128 half_base = Int128{1} << (G::base_bits - 1);
  for (const T word : edge_words<T>()) {
    const auto digits = decompose<G>(word);
    U128 sum = 0;
    for (unsigned level = 0; level < G::levels; ++level) {
      REQUIRE((digits[level] >= -half_base && digits[level] <= half_base));
      sum += static_cast<U128>(digits[level]) << (bits - G::base_bits * (level + 1));
    }
    REQUIRE((static_cast<T>(word - sum + half_step) <= U128{2} * half_step));
  }
  CHECK((decompose<G>(T{0}) == decltype(decompose<G>(T{0})){}));
  CHECK((gadget_weight<G, T>(0) == T{1} << (bits - G::base_bits)));
  CHECK_THROWS_AS((gadget_weight<G, T>(G::levels)), RangeError);
}

TEMPLATE_TEST_CASE("small digits and short remainders have no bias", "", (Case<U16, 1, 12>), (Case<U16, 2, 5>),
                   (Case<U16, 4, 4>), (Case<U16, 12, 1>)) {
  using G = typename TestType::G;
  std::vector<double> sums(G::levels);
  double remainders = 0;
  for (unsigned word = 0; word < 65536; ++word) {
    const auto digits = decompose<G>(static_cast<U16>(word));
    for (unsigned level = 0; level < G::levels; ++level) sums[level] += digits[level];
    remainders += static_cast<std::int16_t>(detail::decomposition_remainder<G>(static_cast<U16>(word)));
  }
  // Only the word 1/2, which is its own negative, has no partner to cancel it.
  for (const double sum : sums) CHECK(std::abs(sum) <= 1U << G::base_bits);
  CHECK(remainders == 0);
}

TEMPLATE_TEST_CASE("the model's digit energy is an upper bound, by less than a half", "", (Case<U16, 1, 12>),
                   (Case<U16, 2, 5>), (Case<U16, 3, 4>), (Case<U16, 5, 2>), (Case<U16, 7, 1>)) {
  using G = typename TestType::G;
  double energy = 0;
  for (unsigned word = 0; word < 65536; ++word) {
    if (word == 32768) continue;  // its own negative, which weighs nothing on longer words
    for (const double digit : decompose<G>(static_cast<U16>(word))) energy += digit * digit / 65536;
  }
  const double modelled = detail::digit_energy(detail::GadgetTraits<G, U16>::value, 16);
  CHECK(energy <= modelled);
  CHECK(energy > modelled - 0.5);
}

TEST_CASE("half a sum is right where the sum itself would wrap") {
  detail::MeanSum<U16> half;
  for (int i = 0; i < 5; ++i) half.add(20'001);
  half.add(static_cast<U16>(-3));
  CHECK(half.value() == 50'001);
}

}  // namespace
