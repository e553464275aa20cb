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

template <class S, class Model>
std::vector<double> encrypted_scores(S& s, const Model& model, const std::vector<double>& row) {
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
    CHECK(model.error<params::Integers>() == 0);
    for (std::size_t i = 0; i < 5; ++i) {
      CHECK(encrypted_scores(s, model, rows[i]) == model.predict(rows[i]));
      CHECK(std::abs(model.predict(rows[i])[2] - forward(layer, rows[i])[2]) < (features <= 30 ? 0.005 : 0.05));
    }
    const std::vector<double> far(features, -1e300);
    CHECK(encrypted_scores(s, model, far) == model.predict(far));
  }
  CHECK(s.evaluator.bootstrap_count() == 0);
}

TEST_CASE("an encrypted class takes three rotations, and is right outside its margin", "[model]") {
  std::mt19937_64 random(2);
  Rows rows = sample::random_rows(random, 150, 30);
  const DenseLayer layer = sample::random_layer(random, 30, 1);
  const LinearModel model(layer, rows);
  using P = params::FastIntegers;
  const double margin = model.class_margin<P>();
  CHECK(margin < 0.1);
  Session<P> s;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // Two thirds of the rows are moved along the weights, to just outside the margin or to some way beyond it.
    const double target = (i % 2 == 0 ? 1 : -1) * margin * (i % 3 == 0 ? 1.2 : 1.2 + static_cast<double>(i) / 4);
    const std::vector<double>& weights = layer.weights[0];
    const double change = (target - forward(layer, rows[i])[0]) /
                          std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    for (std::size_t j = 0; i % 3 != 2 && j < weights.size(); ++j) rows[i][j] += change * weights[j];
    const double score = model.predict(rows[i])[0];
    if (std::abs(score) <= margin) continue;
    CHECK(s.cost([&] {
      CHECK(s.out(model.classify(s.evaluator, model.description().encrypt(s.client, rows[i], s.random))[0]) ==
            (score > 0));
    }) == 3);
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
    const auto input = model.description().encrypt(s.client, {-5 * bias});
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
    const std::vector<double> scores = encrypted_scores(s, model, trial.rows[i]);
    const std::vector<double> predicted = model.predict(trial.rows[i]);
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
  check(LinearModel({{{2}}, {1}}, rows), [](const LinearModel& model) { return model.class_margin<P>(); });
  check(Network({{{{1}}, {0}, relu}, {{{2}}, {3}}}, rows), [](const Network& model) { return model.error<P>(); });
  const DecisionTree tree{{{.threshold = 0.5F, .below = 1, .above = 2}, {.value = -1}, {.value = 1}}};
  check(TreeEnsemble(1, {tree}, {0.5}), [](const TreeEnsemble& model) { return model.rounding_error(); });
}

}  // namespace
