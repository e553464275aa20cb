// Models on encrypted features. Each time is that of the server, from the input as it arrives.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <vector>

#include "operations.hpp"
#include "sample_models.hpp"

namespace bench {
namespace {

using P = QuietIntegers;

void logistic(benchmark::State& state) {
  std::mt19937_64 random(first_operand);
  const auto rows = sample::random_rows(random, 100, 30);
  const LinearModel model(sample::random_layer(random, 30, 1), rows);
  const Server<P> s(Keys::none, {.threads = 1, .deferred = true});
  const auto input = model.description().encrypt(s.client, rows[0]);
  s.time(
      state, [&] { return model.evaluate(s.evaluator, input); },
      [&](const auto& scores) {
        return model.description().decode(s.client.decrypt(scores)) == model.predict(rows[0]);
      });
}

/// To its packed scores.
void time_model(benchmark::State& state, const TrainedModel& model, const std::vector<double>& row) {
  const Server<P> s(Keys::none, {.threads = 1, .deferred = true});
  const auto input = model.description().encrypt(s.client, row);
  const auto reply = [&] { return std::optional(s.evaluator.pack(model.evaluate(s.evaluator, input))); };
  const auto is_right = [&](const auto& scores) {
    return model.description().decode(s.client.decrypt(*scores)) == model.predict(row);
  };
  if (!tiny) check(state, is_right(reply()));  // which also expands the keys of ladders
  s.time(state, reply, is_right);
  state.counters.erase("predicted_ms");  // which is of what a reply leaves pending
}

void ensemble(benchmark::State& state) {
  std::mt19937_64 random(first_operand);
  const TreeEnsemble model(30, sample::random_trees(random, tiny ? 3 : 100, 6, 30), {0.5});
  time_model(state, model, sample::random_rows(random, 1, 30)[0]);
}

void network(benchmark::State& state, const std::vector<std::size_t>& widths) {
  std::mt19937_64 random(first_operand);
  const sample::Digits data(tiny ? 50 : 5000, random);
  time_model(state, Network(sample::train(data, widths, random), data.rows), data.rows[0]);
}

/// Four filters of 5 x 5 with a stride of 2, ReLU, the averages of 2 x 2, and ten scores.
void convolutional(benchmark::State& state) {
  std::mt19937_64 random(first_operand);
  const std::size_t side = tiny ? 8 : 28;
  const auto images = sample::random_rows(random, 200, side * side);
  const Convolution filters{
      {.size = {5, 5}, .stride = {2, 2}}, sample::random_rows(random, 1, 100, 0.4)[0], {0, 0, 0, 0}};
  const Layer pooled = Layer::input({1, side, side})
                           .convolution(filters)
                           .activation(relu)
                           .average_pool({.size = {2, 2}, .stride = {2, 2}});
  const Layer output = pooled.dense(sample::random_layer(random, 4 * pooled.shape()[1] * pooled.shape()[2], 10));
  time_model(state, Network(output, images), images[0]);
}

void scores(benchmark::State& state) {
  const Server<P> s;
  const auto query = words<std::int8_t>(first_operand, 768);
  std::vector<std::vector<std::int8_t>> rows;
  while (rows.size() < (tiny ? 10 : 10'000))
    rows.push_back(words<std::int8_t>(second_operand + rows.size() * first_operand, query.size()));
  const auto vector = s.in(LinearVector<24>(query));
  const auto score_of = [&](const std::vector<std::int8_t>& row) {
    return std::inner_product(row.begin(), row.end(), query.begin(), 0);
  };
  s.time(
      state, [&] { return matrix_product(rows, vector); },
      [&](const auto& packed) {
        return std::ranges::equal(s.client.decrypt(packed).values(), rows, {}, {}, score_of);
      });
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("compare/logistic30", 1000, logistic);
  add_timed("compare/score10k", 5, scores);
  add_timed("compare/forest100", 3, ensemble);
  add_timed("compare/network", 3, [](benchmark::State& state) { network(state, {16}); });
  add_timed("models/network-64-64-32-10", 1, [](benchmark::State& state) { network(state, {64, 32}); });
  add_timed("models/convolutional-28x28", 1, convolutional);
  return true;
}();

}  // namespace
}  // namespace bench
