#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <ranges>
#include <utility>
#include <vector>

#include "sample_models.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using sample::forward;
using sample::Rows;
using test::Session;
using test::simulated;

template <class S>
std::vector<double> encrypted_scores(S& s, const LinearModel& model, const std::vector<double>& row) {
  return model.description().decode(
      s.client.decrypt(model.evaluate(s.evaluator, model.description().encrypt(s.client, row, s.random))));
}

TEST_CASE("a linear model equals its prediction exactly, for no rotation", "[model]") {
  std::mt19937_64 random(1);
  Session<params::Integers> s;
  for (const std::size_t features : {1U, 30U, 700U}) {
    Rows rows = sample::random_rows(random, 50, features);
    DenseLayer layer = sample::random_layer(random, features, 3);
    for (std::vector<double>& row : rows) row.back() = 5000 + 1000 * row.back();  // in other units
    for (std::vector<double>& weights : layer.weights) weights.back() /= 1000;
    const LinearModel model(layer, rows);
    for (std::size_t i = 0; i < 5; ++i) {
      CHECK(encrypted_scores(s, model, rows[i]) == model.predict(rows[i]));
      CHECK(std::abs(model.predict(rows[i])[2] - forward(layer, rows[i])[2]) < (features <= 30 ? 0.005 : 0.05));
    }
    const std::vector<double> far = model.description().clamp(std::vector<double>(features, -1e300));
    CHECK(encrypted_scores(s, model, far) == model.predict(far));
  }
  CHECK(s.evaluator.bootstrap_count() == 0);
}

TEST_CASE("the integers of a linear model are the same under every key, and through a file", "[model]") {
  using P = params::Integers;
  std::mt19937_64 random(5);
  const Rows rows = sample::random_rows(random, 50, 700);
  const LinearModel model(sample::random_layer(random, 700, 2), rows);
  const auto scores = [&](auto& s) {
    return model.evaluate(s.evaluator, model.description().encrypt(s.client, rows[0]));
  };
  Session<P> clear(simulated);
  const auto expected = clear.client.decrypt(scores(clear));
  Session<P> real;
  for (int round = 0; round < 10; ++round) {
    const auto file = test::from_bytes<std::vector<Ciphertext<Linear<32>, P>>>(test::bytes_of(scores(real)));
    REQUIRE(real.client.decrypt(file) == expected);
    REQUIRE(real.out(real.evaluator.bind(file[1])) == expected[1]);
  }
  CHECK(real.out(cast<int>(scores(real)[0])) == expected[0]);

  const LinearModel small({{{2}, {-1}}, {1, 0}}, Rows{{0}, {10}});
  const auto two = small.evaluate(real.evaluator, small.description().encrypt(real.client, {3.0}));
  CHECK(real.out(two[0] + two[1]) == real.out(two[0]) + real.out(two[1]));
  CHECK_THROWS_AS(two[0] + 1, ApproximateError);  // which is no step, and far below the noise
}

TEST_CASE("a feature that a model cannot encode throws, unless it is clamped", "[model]") {
  Session s;
  const LinearModel model({{{1, 1}}, {0}}, Rows{{0, 0.1}, {10, 0.1}});
  const ModelDescription& description = model.description();
  CHECK(std::abs(model.predict({15, 0.1})[0] - 15.1) < 0.01);
  for (const std::vector<double>& row : Rows{{100, 0.1}, {15.01, 0.1}, {-5.01, 0.1}, {5, 0.2}}) {
    CHECK(test::contains(test::message_of<RangeError>([&] { return model.predict(row); }), "ModelDescription::clamp"));
    CHECK_THROWS_AS(description.encrypt(s.client, row), RangeError);
    const double expected = std::clamp(row[0], -5.0, 15.0) + 0.1;
    CHECK(std::abs(encrypted_scores(s, model, description.clamp(row))[0] - expected) < 0.01);
  }
  CHECK_THROWS_AS(description.clamp({std::nan(""), 0.1}), RangeError);
  CHECK_THROWS_AS(description.clamp({1.0}), SizeError);
  CHECK_THROWS_AS(LinearModel({{{1}}, {0}, relu}, Rows{{0}, {10}}), RangeError);
}

TEST_CASE("an encrypted class is that of the prediction, however near the score is to zero", "[model]") {
  std::mt19937_64 random(2);
  Rows rows = sample::random_rows(random, 150, 30);
  const DenseLayer layer = sample::random_layer(random, 30, 1);
  const LinearModel model(layer, rows);
  Session<params::FastIntegers> s;
  const auto classify = [&](const LinearModel& any, const std::vector<double>& row) {
    return s.out(any.classify(s.evaluator, any.description().encrypt(s.client, row, s.random))[0]);
  };
  for (std::size_t i = 0; i < 30; ++i) {
    // The bias moves the score of this row to within a few of its steps of zero.
    const double bias = layer.biases[0] - model.predict(rows[i])[0] + 2e-8 * (static_cast<double>(i % 7) - 3);
    const LinearModel moved({layer.weights, {bias}}, rows);
    CHECK(classify(moved, rows[i]) == (moved.predict(rows[i])[0] > 0));
    CHECK(s.cost([&] { CHECK(classify(model, rows[i]) == (model.predict(rows[i])[0] > 0)); }) <= 10);
  }
  for (const double bias : {-1e6, 1e6}) {
    const LinearModel certain({layer.weights, {bias}}, rows);
    CHECK(s.out(certain.classify(s.evaluator, certain.description().encrypt(s.client, rows[0]))[0]) == (bias > 0));
  }
}

TEST_CASE("a class that no row can change is a constant", "[model]") {
  Session s;
  for (const double bias : {1000.0, -1000.0}) {
    const LinearModel model({{{1}}, {bias}}, Rows{{0}, {1}});
    const auto input = model.description().encrypt(s.client, model.description().clamp({-5 * bias}));
    CHECK(s.cost([&] { CHECK(s.out(model.classify(s.evaluator, input)[0]) == (bias > 0)); }) == 0);
  }
}

TEST_CASE("a model survives a move to itself, and throws once it is moved from", "[model]") {
  const auto check = [](auto model, const auto& use) {
    const auto expected = model.predict({0.75});
    auto& same = model;
    model = std::move(same);
    CHECK(model.predict({0.75}) == expected);
    const auto other = std::move(model);
    CHECK(other.predict({0.75}) == expected);
    CHECK_THROWS_AS(use(model), EmptyError);  // NOLINT(*-use-after-move)
  };
  const Rows rows{{0}, {1}};
  check(LinearModel({{{2}}, {1}}, rows), [](const LinearModel& model) { return model.predict({0.75}); });
  check(Network({{{{1}}, {0}, relu}, {{{2}}, {3}}}, rows), [](const Network& model) { return model.predict({0.75}); });
  const DecisionTree tree{{{.threshold = 0.5F, .below = 1, .above = 2}, {.value = -1}, {.value = 1}}};
  check(TreeEnsemble(1, {tree}, {0.5}), [](const TreeEnsemble& model) { return model.rounding_error(); });
}

}  // namespace
