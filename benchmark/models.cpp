// Models on encrypted features. Each time is that of the server, from the input as it arrives.

#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <ranges>
#include <type_traits>
#include <vector>

#include "operations.hpp"
#include "sample_models.hpp"

namespace bench {
namespace {

/// `tolerance` is the most by which a score may differ from the clear prediction.
template <class Model>
void time_model(benchmark::State& state, const Model& model, const std::vector<double>& row, Keys keys,
                double tolerance) {
  const Server<FastIntegers> s(keys, {.threads = 1, .deferred = true});
  const auto input = model.description().encrypt(s.client, row);
  const auto evaluate = [&] {
    if constexpr (std::is_same_v<Model, Network>) {
      return model.evaluate_approximate(s.evaluator, input);
    } else {
      return model.evaluate(s.evaluator, input);
    }
  };
  const auto is_right = [&](const auto& scores) {
    return std::ranges::equal(model.description().decode(s.client.decrypt_approximate(scores)), model.predict(row),
                              [&](double a, double b) { return std::abs(a - b) <= tolerance; });
  };
  check(state, is_right(evaluate()));  // which also expands the optional keys
  s.time(state, evaluate, is_right);
}

void logistic(benchmark::State& state) {
  std::mt19937_64 random(first_operand);
  const auto rows = sample::random_rows(random, 100, 30);
  time_model(state, LinearModel(sample::random_layer(random, 30, 1), rows), rows[0], Keys::none, 0);
}

void ensemble(benchmark::State& state) {
  std::mt19937_64 random(first_operand);
  const TreeEnsemble model(30, sample::random_trees(random, tiny ? 3 : 100, 6, 30), {0.5});
  time_model(state, model, sample::random_rows(random, 1, 30)[0], Keys::large_tables, 0);
}

void network(benchmark::State& state) {
  std::mt19937_64 random(first_operand);
  const auto rows = sample::random_rows(random, 100, 64);
  const Network model({sample::random_layer(random, 64, 16, relu), sample::random_layer(random, 16, 10)}, rows);
  time_model(state, model, rows[0], Keys::none, 6 * model.typical_error<FastIntegers>());
}

void scores(benchmark::State& state) {
  const Server<FastIntegers> s;
  const auto query = words<std::int8_t>(first_operand, 768);
  std::vector<std::vector<std::int8_t>> rows;
  while (rows.size() < (tiny ? 10 : 10'000))
    rows.push_back(words<std::int8_t>(second_operand + rows.size() * first_operand, query.size()));
  const auto vector = s.in(LinearVector<26>(query));
  const auto is_right = [&](const auto& packed) {
    return std::ranges::equal(
        s.client.decrypt_approximate(packed).values(), rows,
        [&](std::int64_t score, const std::vector<std::int8_t>& row) {
          return std::abs(static_cast<double>(score - std::inner_product(row.begin(), row.end(), query.begin(), 0))) <=
                 packed.error();
        });
  };
  s.time(state, [&] { return matrix_product_approximate(rows, vector); }, is_right);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("compare/logistic30", 1000, logistic);
  add_timed("compare/score10k", 5, scores);
  add_timed("compare/forest100", 1, ensemble);
  add_timed("compare/network", 10, network);
  return true;
}();

}  // namespace
}  // namespace bench
