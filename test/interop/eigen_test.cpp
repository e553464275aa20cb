#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "tfhepp2/interop/eigen.hpp"

namespace {

using namespace tfhepp2;

TEST_CASE("an Eigen matrix multiplies encrypted integers and bare samples") {
  test::Session s;
  Eigen::Matrix<int, 3, 2> transposed;
  transposed << 3, -1, 0, 7, -20, 5;
  const Eigen::Vector3i clear(-100, 4, 9);
  const Eigen::Vector2i expected = 2 * transposed.transpose() * clear;
  std::vector<Encrypted<std::int8_t, test::Tiny>> values;
  std::vector<Tlwe<test::Tiny::Lwe>> samples;
  for (const int value : clear) {
    values.push_back(s.in(static_cast<std::int8_t>(value)));
    samples.push_back(encrypt(to_torus<std::uint32_t>(value / 4096.0), s.client.lwe_key(), s.random));
  }
  const auto integers = matrix_product<std::int16_t>(2 * transposed.transpose(), values);
  const auto sums = matrix_product(2 * transposed.transpose(), samples);
  for (std::size_t row = 0; row < 2; ++row) {
    CHECK(s.out(integers.at(row)) == expected[static_cast<Eigen::Index>(row)]);
    CHECK(4096 * to_real(phase(sums.at(row), s.client.lwe_key())) ==
          Approx(expected[static_cast<Eigen::Index>(row)]).margin(0.1));
  }
  CHECK_THROWS_AS(matrix_product(transposed, values), SizeError);
  CHECK_THROWS_AS(matrix_product(transposed, samples), SizeError);
  CHECK_THROWS_AS(matrix_product(Eigen::MatrixXi(2, 0), std::span(values).first(0)), SizeError);
  CHECK_THROWS_AS(matrix_product(Eigen::MatrixXi(2, 0), std::span(samples).first(0)), SizeError);
  CHECK_THROWS_AS(matrix_product(clear, values), SizeError);  // a column is no row
  CHECK(s.out(dot(values, Eigen::Vector3i(1, 0, 2))) == -82);
}

TEST_CASE("an Eigen vector, whose size is signed, serves as a clear array") {
  test::Session s;
  const Eigen::Vector3i array(-100, 4, 9);
  CHECK(s.out(element_at(array, s.in(std::uint8_t{2}))) == 9);
}

TEST_CASE("Eigen matrices multiply Linear values, and make layers", "[eigen]") {
  test::Session s;
  Eigen::Matrix<int, 3, 2> matrix;
  matrix << 1, -2, 30, 4, 0, 7;
  const std::vector values{s.in(Linear<16>(std::int8_t{5})), s.in(Linear<16>(std::int8_t{-9}))};
  CHECK(s.out(matrix_product(matrix, values)[1]) == 114);
  CHECK(s.out(matrix_product(2 * matrix, s.in(LinearVector<16>(std::array<std::int8_t, 2>{5, -9})))).values() ==
        std::vector<std::int64_t>{46, 228, -126});
  const auto wide = s.in(LinearVector<30>(std::array<std::int8_t, 2>{5, -9}));
  CHECK_THROWS_AS(matrix_product(matrix, wide), ApproximateError);
  const auto rough = matrix_product_approximate(matrix, wide);
  CHECK(std::abs(static_cast<double>(s.client.decrypt_approximate(rough).values()[1] - 114)) <= rough.error());
  CHECK_THROWS_AS(matrix_product(matrix.transpose(), values), SizeError);
  CHECK(s.evaluator.bootstrap_count() == 0);

  const LinearModel model(dense_layer(matrix.cast<float>(), Eigen::Vector3d(0, 0.5, 0)), to_rows(matrix));
  CHECK(std::abs(model.predict(Eigen::Vector2d(5, 3))[1] - 162.5) < 0.2);
}

}  // namespace
