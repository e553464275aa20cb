#include "tfhepp2/poly/polynomial.hpp"

#include <algorithm>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "support/schoolbook.hpp"
#include "tfhepp2/poly/karatsuba.hpp"
#include "tfhepp2/poly/secret_product.hpp"

namespace {

using namespace tfhepp2;
using test::U128;
using test::U16;
using test::U32;
using test::U64;

TEMPLATE_TEST_CASE("linear operations are those of the words, aliased or not", "", U16, U32, U64, U128) {
  using Poly = Polynomial<TestType, 256>;
  test::Inputs inputs(1);
  const auto a = inputs.uniform<Poly>();
  const auto b = inputs.uniform<Poly>();
  const Poly mixed = 3 * a - b * -5 + -a;
  for (std::size_t i = 0; i < 256; ++i) REQUIRE((mixed[i] == static_cast<TestType>(2U * a[i] + 5U * b[i])));
  Poly x = a;
  const Poly& same = x;
  CHECK((x += same) == 2 * a);
  CHECK(x.add_scaled(same, 2) == 6 * a);
  CHECK((x -= same) == Poly{});
  CHECK(Poly::from_words(a.words()) == a);
  CHECK_THROWS_AS(Poly::from_words(a.words().first(255)), SizeError);
  CHECK_THROWS_AS(a[256], RangeError);
}

TEST_CASE("monomials multiply as in the schoolbook") {
  const auto p = test::Inputs(2).uniform<Polynomial<U32, 256>>();
  for (std::int64_t exponent = -600; exponent <= 600; ++exponent) {
    auto actual = p;
    multiply_by_monomial(actual, exponent);
    REQUIRE(actual == test::rotated(p, static_cast<std::size_t>(exponent + 1024) % 512));
  }
}

TEMPLATE_TEST_CASE("Karatsuba's product is exact", "", (Polynomial<U32, 256>), (Polynomial<U64, 512>),
                   (Polynomial<U128, 256>), (Polynomial<U128, 1024>),
                   (Polynomial<U128, 2048>)AND_IN_FULL((Polynomial<U32, 16384>), (Polynomial<U64, 8192>),
                                                       (Polynomial<U128, 4096>))) {
  test::Inputs inputs(3);
  Workspace workspace;
  auto a = inputs.uniform<TestType>();
  const auto b = inputs.uniform<TestType>();
  const auto expected = test::schoolbook_product(a.words(), b);
  multiply(a, a, b, workspace);
  CHECK(a == expected);
  multiply(a, a, a, workspace);
  CHECK(a == test::schoolbook_product(expected.words(), expected));
}

template <class T, std::size_t N, std::size_t Rank>
void check_secret_product(std::int32_t largest) {
  using Product = detail::SecretProduct<N, Rank>;
  test::Inputs inputs(4);
  std::vector<std::int32_t> secret(Rank * N);
  std::vector<T> masks(Rank * N);
  // Equal coefficients and extreme limbs give the largest sums that the transform can meet.
  for (const bool extreme : {false, true}) {
    std::ranges::generate(secret, [&] { return extreme ? largest : inputs.word<std::int32_t>() % (largest + 1); });
    std::ranges::generate(masks,
                          [&] { return extreme ? static_cast<T>(0x7ffffdfffff7ffffU << 2U | 3U) : inputs.word<T>(); });
    std::vector<T> expected(N);
    for (std::size_t p = 0; p < Rank; ++p) {
      test::add_schoolbook_product(expected.data(), std::span<const std::int32_t>(&secret[p * N], N), &masks[p * N]);
    }
    std::vector<T> actual(N);
    typename Product::Scratch scratch;
    Product(std::span<const std::int32_t, Rank * N>(secret)).add(actual.data(), masks.data(), 1, scratch);
    CHECK((actual == expected));
  }
}

TEST_CASE("the product of masks and a secret is exact") {
  check_secret_product<U32, 256, 1>(1);
  check_secret_product<U128, 256, 1>(73);
  check_secret_product<U64, 2048, 1>(1);
  check_secret_product<U64, 16384, 2>(73);
}

}  // namespace
