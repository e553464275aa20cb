#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <numeric>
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
using sample::Rows;
using test::Session;
using test::simulated;

std::vector<double> forward(const DenseLayer& layer, const std::vector<double>& row) {
  return detail::map_indices(layer.biases.size(), [&](std::size_t i) {
    const double sum = std::inner_product(row.begin(), row.end(), layer.weights[i].begin(), layer.biases[i]);
    return layer.activation ? layer.activation(sum) : sum;
  });
}

template <class S>
std::vector<double> encrypted_scores(S& s, const LinearModel& model, const std::vector<double>& row) {
  return model.description().decode(
      s.client.decrypt(model.evaluate(s.evaluator, model.description().encrypt(s.client, row, s.random))));
}

template <class S>
std::vector<double> encrypted_scores(S& s, const Network& model, const std::vector<double>& row) {
  return model.description().decode(s.client.decrypt_approximate(
      model.evaluate_approximate(s.evaluator, model.description().encrypt(s.client, row, s.random))));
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
    CHECK(model.error<params::Integers>() == 0);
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
  const Network network({{{{1}}, {0}, relu}, {{{1}}, {0}}}, Rows{{0}, {10}});
  CHECK_THROWS_AS(network.predict({10.1}), RangeError);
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

/// Ten classes of 64 features, each a pattern under so much noise that they overlap.
struct Digits {
  Rows rows;
  std::vector<std::size_t> labels;

  Digits(std::size_t count, std::mt19937_64& random) : rows(sample::random_rows(random, count, 64, 2.4)) {
    std::mt19937_64 fixed(7);
    const Rows patterns = sample::random_rows(fixed, 10, 64);
    for (std::vector<double>& row : rows) {
      const std::size_t label = labels.emplace_back(random() % 10);
      for (std::size_t i = 0; i < row.size(); ++i) row[i] += patterns[label][i];
    }
  }
};

/// Stochastic gradient descent on the cross entropy.
std::vector<DenseLayer> train(const Digits& data, std::mt19937_64& random) {
  std::vector layers{sample::random_layer(random, 64, 16, relu), sample::random_layer(random, 16, 10)};
  const auto descend = [](DenseLayer& layer, const std::vector<double>& in, const std::vector<double>& slopes) {
    std::vector<double> earlier(in.size());
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      layer.biases[i] -= 0.003 * slopes[i];
      for (std::size_t j = 0; j < in.size(); ++j) {
        earlier[j] += in[j] > 0 ? slopes[i] * layer.weights[i][j] : 0;
        layer.weights[i][j] -= 0.003 * slopes[i] * in[j];
      }
    }
    return earlier;
  };
  for (std::size_t step = 0; step < 4 * data.rows.size(); ++step) {
    const std::size_t i = step % data.rows.size();
    const std::vector<double> hidden = forward(layers[0], data.rows[i]);
    auto slopes = detail::map_list(forward(layers[1], hidden), [](double score) { return std::exp(score); });
    const double total = std::accumulate(slopes.begin(), slopes.end(), 0.0);
    for (double& slope : slopes) slope /= total;
    slopes[data.labels[i]] -= 1;
    descend(layers[0], data.rows[i], descend(layers[1], hidden, slopes));
  }
  return layers;
}

TEST_CASE("a class that no row can change is a constant, and a layer of zeros is its biases", "[model]") {
  Session s;
  for (const double bias : {1000.0, -1000.0}) {
    const LinearModel model({{{1}}, {bias}}, Rows{{0}, {1}});
    const auto input = model.description().encrypt(s.client, model.description().clamp({-5 * bias}));
    CHECK(s.cost([&] { CHECK(s.out(model.classify(s.evaluator, input)[0]) == (bias > 0)); }) == 0);
  }
  const Network flat({{{{1}}, {0}, relu}, {{{0}}, {3}}}, Rows{{0}, {1}});
  CHECK(encrypted_scores(s, flat, {0.5}) == flat.predict({0.5}));
}

TEST_CASE("a 64-16-10 network keeps its accuracy, its error and its budget", "[model]") {
  using P = params::FastIntegers;
  std::mt19937_64 random(3);
  const Digits training(5000, random);
  const auto layers = train(training, random);
  const Network model(layers, training.rows);
  const Digits trial(std::getenv("TFHEPP2_FULL_TESTS") != nullptr ? 1000 : 100,
                     random);  // NOLINT(concurrency-mt-unsafe)
  Session<P> s(1, {});
  const auto best = [](const std::vector<double>& scores) {
    return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
  };
  double real_right = 0;
  double encrypted_right = 0;
  double squares = 0;
  for (std::size_t i = 0; i < trial.rows.size(); ++i) {
    const std::vector<double> row = model.description().clamp(trial.rows[i]);
    const std::vector<double> scores = encrypted_scores(s, model, row);
    const std::vector<double> predicted = model.predict(row);
    for (std::size_t j = 0; j < scores.size(); ++j) {
      REQUIRE(std::abs(scores[j] - predicted[j]) <= model.error<P>());
      squares += detail::square(scores[j] - predicted[j]);
    }
    real_right += best(forward(layers[1], forward(layers[0], trial.rows[i]))) == trial.labels[i] ? 1 : 0;
    encrypted_right += best(scores) == trial.labels[i] ? 1 : 0;
  }
  const auto count = static_cast<double>(trial.rows.size());
  const double typical = std::sqrt(squares / count / 10);
  CAPTURE(real_right, encrypted_right, typical, model.typical_error<P>(), model.error<P>());
  CHECK(real_right > 0.8 * count);
  CHECK(encrypted_right >= real_right - 0.02 * count);
  CHECK((typical <= model.typical_error<P>() && typical >= model.typical_error<P>() / 12));
  CHECK(s.evaluator.bootstrap_count() == 32 * trial.rows.size());
}

TEST_CASE("a deeper network takes any activation, eager or deferred", "[model]") {
  std::mt19937_64 random(4);
  const Rows rows = sample::random_rows(random, 200, 5);
  std::vector layers{sample::random_layer(random, 5, 6, [](double x) { return std::tanh(x); }),
                     sample::random_layer(random, 6, 4, relu), sample::random_layer(random, 4, 2)};
  layers[1].biases[0] = -100;  // a unit that never fires
  const Network model(layers, rows);
  Session<params::Integers> real(1, {.deferred = true});
  Session<params::Integers> clear(simulated);
  for (std::size_t i = 0; i < 3; ++i) {
    const double predicted = model.predict(rows[i])[1];
    CHECK(std::abs(predicted - forward(layers[2], forward(layers[1], forward(layers[0], rows[i])))[1]) < 0.05);
    CHECK(std::abs(encrypted_scores(real, model, rows[i])[1] - predicted) <=
          4 * model.typical_error<params::Integers>());
    CHECK(std::abs(encrypted_scores(clear, model, rows[i])[1] - predicted) <= model.typical_error<params::Integers>());
  }

  const auto input = model.description().encrypt(clear.client, rows[0]);
  CHECK_THROWS_AS(model.evaluate(clear.evaluator, input), ApproximateError);
  CHECK_THROWS_AS(clear.client.decrypt(model.evaluate_approximate(clear.evaluator, input)), ApproximateError);

  CHECK_THROWS_AS(Network(layers, Rows{}), SizeError);
  CHECK_THROWS_AS(Network(layers, Rows{{1, 2}}), SizeError);
  CHECK_THROWS_AS(Network({layers[0], layers[2]}, rows), SizeError);
  CHECK_THROWS_AS(Network({layers[0], layers[1]}, rows), RangeError);
  layers[2].weights[0][0] = std::nan("");
  CHECK_THROWS_AS(Network(layers, rows), RangeError);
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
  using P = params::Integers;
  const Rows rows{{0}, {1}};
  check(LinearModel({{{2}}, {1}}, rows), [](const LinearModel& model) { return model.predict({0.75}); });
  check(Network({{{{1}}, {0}, relu}, {{{2}}, {3}}}, rows), [](const Network& model) { return model.error<P>(); });
  const DecisionTree tree{{{.threshold = 0.5F, .below = 1, .above = 2}, {.value = -1}, {.value = 1}}};
  check(TreeEnsemble(1, {tree}, {0.5}), [](const TreeEnsemble& model) { return model.rounding_error(); });
}

}  // namespace
