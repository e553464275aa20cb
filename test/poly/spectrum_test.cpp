#include "tfhepp2/poly/spectrum.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/poly/substitution.hpp"

namespace {

using namespace tfhepp2;
using test::U128;
using test::U32;
using test::U64;

template <std::size_t N>
std::vector<std::int32_t> small_numbers(test::Inputs& inputs, unsigned bits) {
  std::vector<std::int32_t> numbers(N);
  for (std::int32_t& number : numbers) number = inputs.word<std::int32_t>() >> (32 - bits);
  return numbers;
}

TEST_CASE("sums and products of spectra are those of their polynomials, with the modelled error") {
  constexpr std::size_t n = 2048;
  constexpr unsigned bits = 12;
  test::Inputs inputs(1);
  Workspace workspace;
  for (const Simd simd : test::supported_paths()) {
    NoiseMeter errors;
    for (int round = 0; round < 3; ++round) {
      const auto a = inputs.uniform<Polynomial<U64, n>>();
      const auto b = inputs.uniform<Polynomial<U64, n>>();
      const auto p = small_numbers<n>(inputs, bits);
      const auto q = small_numbers<n>(inputs, bits);
      std::vector<Spectrum<n>> of(4, Spectrum<n>(simd));
      to_fourier(of[0], a, workspace);
      to_fourier(of[1], b, workspace);
      to_fourier(of[2], p, workspace);
      to_fourier(of[3], q, workspace);
      multiply(of[2], of[2], of[0]);
      multiply_add(of[2], of[3], of[1]);
      (of[2] += of[0]) -= of[1];
      Polynomial<U64, n> found = a;
      from_fourier(found, of[2], workspace);
      errors.add(found, test::schoolbook_product(p, a) + test::schoolbook_product(q, b) + a - b);
    }
    const double mean_square = 2 * n * detail::exp2(2 * bits) / 144;
    CAPTURE(to_string(simd));
    CHECK_NOISE(errors, (simd == Simd::avx2 ? 0.8 : 1) * noise::spectrum_product<n> * mean_square);
  }
}

TEST_CASE("a product of spectra is exact on 32-bit words") {
  test::Inputs inputs(2);
  Workspace workspace;
  for (const Simd simd : test::supported_paths()) {
    auto a = inputs.uniform<Polynomial<U32, 256>>();
    const auto p = small_numbers<256>(inputs, 8);
    const auto expected = test::schoolbook_product(p, a);
    Spectrum<256> of_a(simd);
    Spectrum<256> of_p(simd);
    to_fourier(of_a, a, workspace);
    to_fourier(of_p, p, workspace);
    multiply(of_a, of_a, of_p);
    from_fourier(a, of_a, workspace);
    CHECK(a == expected);
  }
}

TEST_CASE("spectra refuse another length, and another path") {
  Workspace workspace;
  Spectrum<256> own(Simd::portable);
  CHECK_THROWS_AS(to_fourier(own, std::vector<std::int32_t>(255), workspace), SizeError);
  CHECK_THROWS_AS(Spectrum<256>(static_cast<Simd>(9)), SimdError);
  for (const Simd simd : test::supported_paths()) {
    if (simd == Simd::portable) continue;
    CHECK_THROWS_AS(own += Spectrum<256>(simd), RangeError);
    CHECK_THROWS_AS(multiply(own, own, Spectrum<256>(simd)), RangeError);
  }
}

template <class T, class G>
void check_digits() {
  test::Inputs inputs(3);
  auto in = inputs.uniform<Polynomial<T, 256>>();
  for (unsigned bit = 0; bit < 64; ++bit) {  // ties, which the low halves of the words decide
    in[bit] = static_cast<T>(inputs.word<T>() << bit % (8 * sizeof(T)));
    in[64 + bit] = static_cast<T>(in[bit] - 1);
  }
  std::vector<std::int32_t> expected(G::levels * 256);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = static_cast<std::int32_t>(decompose<G>(in[i % 256])[i / 256]);
  for (const Simd simd : test::supported_paths()) {
    std::vector<std::int32_t> found(expected.size());
    decompose<G>(found, in, simd);
    CHECK(found == expected);
    CHECK_THROWS_AS(decompose<G>(std::span(found).first(255), in, simd), SizeError);
  }
}

TEST_CASE("the digits of a polynomial are those of its words") {
  check_digits<U32, Gadget<7, 3>>();
  check_digits<U64, Gadget<8, 2>>();
  check_digits<U64, Gadget<8, 4>>();
  check_digits<U64, Gadget<16, 2>>();
  check_digits<U64, Gadget<9, 7>>();
  check_digits<U64, Gadget<10, 4>>();
  check_digits<U128, Gadget<24, 2>>();
}

TEMPLATE_TEST_CASE("a substitution moves each coefficient to its power, for every odd exponent", "", U32, U64) {
  constexpr std::size_t n = 256;
  const auto in = test::Inputs(4).uniform<Polynomial<TestType, n>>();
  Workspace workspace;
  for (std::int64_t exponent = 1 - std::int64_t{n}; exponent < std::int64_t{n}; exponent += 2) {
    Polynomial<TestType, n> expected;
    for (std::size_t i = 0; i < n; ++i) {
      const std::size_t power = i * static_cast<std::size_t>(exponent + 2 * std::int64_t{n}) % (2 * n);
      expected[power % n] = power < n ? in[i] : 0 - in[i];
    }
    for (const Simd simd : test::supported_paths()) {
      auto found = in;
      substitute(found, found, exponent, workspace, simd);
      REQUIRE(found == expected);
    }
  }
  auto untouched = in;
  CHECK_THROWS_AS(substitute(untouched, in, 4, workspace), RangeError);
}

}  // namespace
