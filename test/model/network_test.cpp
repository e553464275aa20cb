#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "sample_models.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/session.hpp"
#include "tfhepp2/model/weighted_sums.inl"
#include "tfhepp2/runtime/stage.hpp"

namespace {

using namespace tfhepp2;
using sample::forward;
using sample::Rows;
using test::Session;
using test::simulated;

/// Returns its rotations.
template <class S>
std::uint64_t check_exact(S& s, const Network& model, const std::vector<double>& row) {
  const auto input = model.description().encrypt(s.client, row, s.random);
  return s.cost([&] {
    REQUIRE(model.description().decode(s.client.decrypt(model.evaluate(s.evaluator, input))) == model.predict(row));
  });
}

std::vector<double> forward_all(const std::vector<DenseLayer>& layers, std::vector<double> row) {
  for (const DenseLayer& layer : layers) row = forward(layer, row);
  return row;
}

TEST_CASE("a 64-64-32-10 network keeps its accuracy and its budget, and is exact", "[model]") {
  std::mt19937_64 random(3);
  const sample::Digits training(3000, random);
  const auto layers = sample::train(training, {64, 32}, random);
  const Network model(layers, training.rows);
  const sample::Digits trial(3000, random);
  double real_right = 0;
  double own_right = 0;
  double squares = 0;
  for (std::size_t i = 0; i < trial.rows.size(); ++i) {
    const std::vector<double> real = forward_all(layers, trial.rows[i]);
    real_right += std::cmp_equal(std::ranges::max_element(real) - real.begin(), trial.labels[i]) ? 1 : 0;
    own_right += model.predict_label(trial.rows[i]) == trial.labels[i] ? 1 : 0;
    squares += detail::square(model.predict(trial.rows[i])[0] - real[0]);
  }
  CAPTURE(real_right, own_right, model.rounding_error());
  CHECK(real_right > 0.8 * 3000);
  CHECK(own_right >= real_right - 0.01 * 3000);
  CHECK(std::sqrt(squares / 3000) / model.rounding_error() == Approx(0.9).margin(0.35));

  Session<params::FastIntegers> real(1, {.threads = 2, .deferred = true});
  CHECK(check_exact(real, model, trial.rows[0]) <= 1600);
  Session<params::Integers> clear(simulated);
  const auto input = model.description().encrypt(clear.client, trial.rows[1]);
  CHECK(clear.out(model.evaluate_label(clear.evaluator, input)) == model.predict_label(trial.rows[1]));
}

TEST_CASE("random networks are exact under every key, also where their units saturate", "[model]") {
  const std::vector<detail::Activation> activations{relu, [](double x) { return std::tanh(x); },
                                                    [](double x) { return std::abs(x); },
                                                    [](double x) { return x > 0 ? 1 : 0; }};
  Session<params::Integers> eager(simulated);
  Session<params::Standard> deferred(simulated, {.threads = 1, .deferred = true}, Keys::quiet);
  for (unsigned seed = 1; seed <= std::max({400U AND_IN_FULL(10'000U)}); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const std::size_t features = 1 + random() % 6;
    const Layer input = Layer::input({features});
    Layer last = input;
    for (std::size_t depth = random() % 4; depth > 0; --depth) {
      DenseLayer layer = sample::random_layer(random, last.shape()[0], 1 + random() % 6, activations[random() % 4]);
      if (random() % 3 == 0) layer.biases[0] = -100;  // a unit that never varies
      last = last.dense(layer);
    }
    DenseLayer scores = sample::random_layer(random, last.shape()[0], 2);
    if (seed % 5 == 0) scores.biases[0] = 1e6;
    last = last.dense(scores);
    if (seed % 2 == 0) last = last + input.dense(sample::random_layer(random, features, 2));
    const Rows samples = sample::random_rows(random, 3 + random() % 50, features);
    const Network model = [&] {
      try {
        return Network(last, samples, {.tolerance = 0.04 * (seed % 4)});
      } catch (const RangeError&) {  // a step may flip on a sample
        return Network(last, samples, {.tolerance = 1e99});
      }
    }();
    Session real(static_cast<std::uint8_t>(seed % 200));
    for (const std::vector<double>& far : sample::random_rows(random, 4, features, 1.5)) {
      std::vector<double> row = far;
      try {
        static_cast<void>(model.predict(row));
      } catch (const FeatureError&) {
        row = model.description().clamp(far);
      }
      check_exact(real, model, row);
      check_exact(eager, model, row);
      check_exact(deferred, model, row);
    }
  }
}

TEST_CASE("each code of a unit starts exactly where it does in the clear", "[model]") {
  const Network model({{{{1}}, {0}, relu}, {{{1}}, {0}}}, Rows{{-1}, {0.3}, {0.5}, {1}}, {.tolerance = 1});
  Session<params::Integers> s(simulated);
  for (int step = -96; step <= 96; ++step) check_exact(s, model, {step / 64.0});
  CHECK(model.predict({-1.4}) == model.predict({-0.1}));
  CHECK(model.predict({1.4}) == model.predict({1.2}));
  CHECK(
      test::contains(test::message_of<FeatureError>([&] { return model.predict({1.6}); }), "ModelDescription::clamp"));
}

TEST_CASE("wide layers take finer scales, and are read in parts", "[model]") {
  std::mt19937_64 random(6);
  const Rows rows = sample::random_rows(random, 40, 3);
  Session<params::Standard> standard(simulated);
  Session<params::Integers> binary(simulated);
  Session real;
  for (const std::size_t width : {50U, 256U, 512U, 700U}) {
    const std::vector layers{sample::random_layer(random, 3, width, relu), sample::random_layer(random, width, 2)};
    const Network model(layers, rows, {.tolerance = 0});
    CHECK(std::abs(model.predict(rows[0])[1] - forward_all(layers, rows[0])[1]) < 0.02);
    check_exact(standard, model, rows[0]);
    check_exact(binary, model, rows[1]);
    check_exact(real, model, rows[2]);
  }
}

/// The rungs of a sum of spread digits, beside what the reader counts on. It returns the variance over its bound.
template <class P>
double measure_rungs(std::uint8_t rotations) {
  using namespace detail;
  constexpr std::size_t units = 24;
  constexpr int places = 18;
  const Spreading form{3, rotations};
  Session<P> s(1, {.threads = 2});
  const Backend& backend = backend_of(*Access::runtime(s.evaluator));
  std::mt19937_64 random(rotations);
  Stage stage(backend.model);
  Builder builder(stage.graph());
  std::vector<std::int64_t> codes;
  LeanVector<Numeral> spread;
  while (codes.size() < units) {
    const auto code = s.in(UInt<6>::wrap(codes.emplace_back(random() % 64)));
    spread.push_back(spread_digits(builder, {stage.import(*Access::handle(code).value), {6, false}}, form));
  }
  std::vector<std::uint64_t> points;
  std::vector<RungError> errors;
  for (int round = 0; round < 60; ++round) {
    IntegerSum sum{.range = {0, 1 << places}};
    std::int64_t x = 0;
    for (std::uint32_t i = 0; i < units; ++i)
      x +=
          codes[i] * sum.terms.emplace_back(IntegerSum::Term{i, static_cast<std::int32_t>(random() % 129) - 64}).weight;
    const SumReading reading(std::make_shared<IntegerSum>(sum), std::vector(units, form), backend.model, 0);
    for (int place = 0; place < places; ++place) {
      stage.results.push_back({0, {reading.rung(stage.graph(), spread, {}, place)}});
      points.push_back(static_cast<std::uint64_t>(x) << (63 - place));
      errors.push_back(reading.error(place));
    }
  }
  stage.write_plan();
  std::atomic<std::uint64_t> count = 0;
  stage.run(backend, {nullptr, 2, nullptr, &count});
  NoiseMeter noise;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto sample =
        read_sample<Tlwe<RestingLwe<P>>>(backend, stage.blocks_of(stage.results[i], &backend)[0].sample.get());
    const double error = to_real(phase(sample, s.client.ring_key().extracted()) - points[i]);
    REQUIRE(std::abs(error) < errors[i].bias + 5 * errors[i].deviation);
    if (errors[i].bias < 0x1p-20) noise.add(error / errors[i].deviation);
  }
  return noise.variance();
}

TEST_CASE("the rungs of a sum have no more than their modelled noise", "[model][noise]") {
  // Under a capped spectrum the bound is 1.33 times the mean. Under a binary secret it takes the outputs of a rotation
  // as fully correlated, which is about twice the mean. The 288 outputs leave a deviation of a tenth.
  CHECK(measure_rungs<params::FastIntegers>(1) == Approx(0.75).margin(0.25));
  CHECK(measure_rungs<params::FastIntegers>(2) == Approx(0.75).margin(0.25));
  CHECK(measure_rungs<params::Integers>(1) == Approx(0.55).margin(0.3));
}

/// An image of 2 channels, 5 rows and 4 columns, by plain loops: a convolution of 2 x 3 with a column of padding on
/// the left, a batch normalisation, and then ReLU and a pooling of 2 x 2 in either order.
std::vector<double> plain_image(const std::vector<double>& image, const Convolution& filters, bool is_max,
                                bool pools_first) {
  const auto at = [&](std::size_t channel, std::size_t y, std::size_t x) {
    double sum = filters.biases[channel];
    for (std::size_t i = 0; i < 12; ++i) {
      if (x + i % 3 > 0)
        sum += filters.weights[12 * channel + i] * image[i / 6 * 20 + (y + i / 3 % 2) * 4 + x + i % 3 - 1];
    }
    sum = channel == 0 ? 2 * sum + 0.1 : -sum;
    return pools_first ? sum : relu(sum);
  };
  return detail::map_indices(4, [&](std::size_t i) {
    const std::size_t y = i % 2 * 2;
    const std::vector all{at(i / 2, y, 0), at(i / 2, y, 1), at(i / 2, y + 1, 0), at(i / 2, y + 1, 1)};
    return relu(is_max ? std::ranges::max(all) : (all[0] + all[1] + all[2] + all[3]) / 4);
  });
}

TEST_CASE("convolutions and poolings equal plain loops", "[model]") {
  const bool is_max = GENERATE(false, true);
  const bool pools_first = GENERATE(false, true);
  std::mt19937_64 random(7);
  const Rows images = sample::random_rows(random, 100, 40);
  const Convolution filters{
      {.size = {2, 3}, .padding = {0, 1, 0, 0}}, sample::random_rows(random, 1, 24)[0], {0.2, -0.3}};
  const auto pool = [&](const Layer& in) {
    return is_max ? in.max_pool({{2, 2}, {2, 2}}) : in.average_pool({{2, 2}, {2, 2}});
  };
  const Layer sums = Layer::input({2, 5, 4}).convolution(filters).scaled({2, -1}, {0.1, 0});
  const Layer output = pools_first ? pool(sums).activation(relu) : pool(sums.activation(relu));
  CHECK(output.shape() == std::vector<std::size_t>{2, 2, 1});
  const Network model(output, images, {.tolerance = 0});
  for (const std::vector<double>& image : images) {
    for (std::size_t i = 0; i < 4; ++i)
      REQUIRE(std::abs(model.predict(image)[i] - plain_image(image, filters, is_max, pools_first)[i]) < 0.1);
  }
  // ReLU and a maximum are one unit in either order, which reads 4 sums and compares 3 times.
  Session s;
  CHECK(check_exact(s, model, images[0]) < 4 * (4 * 18 + 3 * 12 + 14));
}

TEST_CASE("an outlier among the samples costs bits, and a model that it ruins is refused", "[model]") {
  std::mt19937_64 random(8);
  Rows rows = sample::random_rows(random, 200, 3);
  const std::vector layers{DenseLayer{{{1, -2, 0.5}}, {0}}};
  rows[0][0] = 1000;
  const Network model(layers, rows);
  for (std::size_t i = 0; i < 20; ++i)
    CHECK(std::abs(model.predict(rows[i])[0] - forward(layers[0], rows[i])[0]) < 0.15);
  rows[0][0] = 1e6;
  CHECK(test::contains(test::message_of<RangeError>([&] { return Network(layers, rows); }), "take outliers out"));
}

TEST_CASE("layers that do not fit together throw", "[model]") {
  std::mt19937_64 random(4);
  const Rows rows = sample::random_rows(random, 20, 5);
  std::vector layers{sample::random_layer(random, 5, 6, relu), sample::random_layer(random, 6, 2)};
  CHECK_THROWS_AS(Network(layers, Rows{}), SizeError);
  CHECK_THROWS_AS(Network(layers, Rows{{1, 2}}), SizeError);
  CHECK_THROWS_AS(Network(layers, Rows{rows[0], rows[0]}), RangeError);
  CHECK_THROWS_AS(Network({layers[0], layers[0]}, rows), SizeError);
  layers[0].activation = [](double x) { return std::log(x); };
  CHECK_THROWS_AS(Network(layers, rows), RangeError);
  layers[1].weights[0][0] = std::nan("");
  CHECK_THROWS_AS(Layer::input({6}).dense(layers[1]), RangeError);
  const Layer image = Layer::input({2, 3, 3});
  CHECK_THROWS_AS(image + Layer::input({2, 3, 3}), SizeError);
  CHECK_THROWS_AS(image.max_pool({{4, 1}}), SizeError);
  CHECK_THROWS_AS(image.max_pool({{1, 1}, {0, 1}}), SizeError);
  CHECK_THROWS_AS(image.reshaped({18}).max_pool({{1, 1}}), SizeError);
  CHECK_THROWS_AS(image.convolution({{{2, 2}}, {1, 2, 3, 4}, {0}}), SizeError);
  CHECK_THROWS_AS(image.max_pool({.size = {1, 1}, .padding = {4096, 4096, 4096, 4096}}), SizeLimitError);
  CHECK(Network({{{{1}}, {0}, relu}, {{{0}}, {3}}}, Rows{{0}, {1}}).predict({0.5})[0] == 3);
}

}  // namespace
