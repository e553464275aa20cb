#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <ranges>
#include <vector>

#include "sample_models.hpp"
#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;

using Missing = DecisionTree::Missing;
using TinyStandard = params::insecure::TinyStandard;

bool leads_above(const DecisionTree::Node& node, double x, bool on_doubles) {
  if (std::isnan(x) || (node.zero_is_missing && x == 0)) return node.missing == Missing::above;
  const auto rounded = [&](double number) { return on_doubles ? number : static_cast<float>(number); };
  if (node.categories) return std::ranges::count(*node.categories, std::floor(rounded(x))) > 0;
  return node.or_equal ? rounded(x) > rounded(node.threshold) : rounded(x) >= rounded(node.threshold);
}

std::vector<double> walk(const std::vector<DecisionTree>& trees, std::vector<double> scores,
                         const std::vector<double>& row, bool on_doubles = false) {
  for (const DecisionTree& tree : trees) {
    const DecisionTree::Node* node = tree.nodes.data();
    while (node->below != 0)
      node = &tree.nodes[leads_above(*node, row[node->feature], on_doubles) ? node->above : node->below];
    if (node->values.empty()) scores[tree.output] += node->value;
    for (std::size_t i = 0; i < node->values.size(); ++i) scores[tree.output + i] += node->values[i];
  }
  return scores;
}

/// Returns the rotations of one row.
template <class S>
std::uint64_t check_trees(S& s, const std::vector<DecisionTree>& trees, std::size_t features,
                          const std::vector<double>& bases, std::size_t rows, unsigned leaf_bits = 16) {
  const TreeEnsemble model(features, trees, bases, leaf_bits);
  std::mt19937_64 random(rows);
  std::uint64_t rotations = 0;
  for (std::vector<double> row : sample::random_rows(random, rows, features, 1.2)) {
    for (const DecisionTree& tree : trees) {  // some features stand right on a threshold
      const DecisionTree::Node& node = tree.nodes[random() % tree.nodes.size()];
      if (node.below != 0 && random() % trees.size() < 2) row[node.feature] = node.threshold;
    }
    const std::vector<double> predicted = model.predict(row);
    const std::vector<double> exact = walk(trees, bases, row);
    for (std::size_t i = 0; i < bases.size(); ++i)
      REQUIRE(std::abs(predicted[i] - exact[i]) <= model.rounding_error() + 1e-12);
    const auto input = model.description().encrypt(s.client, row, s.random);
    rotations = s.cost([&] {
      REQUIRE(model.description().decode(s.client.decrypt(model.evaluate(s.evaluator, input))) == predicted);
    });
  }
  CHECK(model.rounding_error() <=
        static_cast<double>(trees.size() + 1) / (std::ldexp(1.0, static_cast<int>(leaf_bits)) - 1));
  return rotations;
}

TEST_CASE("trees equal a plain walk, by tables and by diagrams", "[model]") {
  std::mt19937_64 random(1);
  for (const Keys keys : {Keys::none, Keys::large_tables}) {
    Session real(1, {.threads = 1}, keys);
    Session<params::Integers> clear(simulated, {.threads = 1, .deferred = true}, keys);
    check_trees(real, sample::random_trees(random, 6, 4, 3, 2), 4, {0.5, -3}, 3);
    check_trees(real, sample::random_trees(random, 24, 4, 2), 2, {0}, 1, 5);
    check_trees(clear, sample::random_trees(random, 9, 5, 1, 3), 1, {1, 2, 3}, 10, 32);  // ranks of 9 bits
    check_trees(clear, sample::random_trees(random, 2, 0, 1), 0, {7, 8}, 1);
    check_trees(clear, {}, 2, {7}, 1);
  }
  // A key without a trace cannot move blocks.
  Session plain;
  plain.evaluator = Evaluator(ServerKey(plain.client.key_id(), plain.client.server_key().bootstrap_key()));
  check_trees(plain, sample::random_trees(random, 3, 4, 2), 2, {0}, 3);
}

TEST_CASE("a chain that is too deep for a diagram takes tables", "[model]") {
  std::mt19937_64 random(2);
  auto trees = sample::random_trees(random, 8, 6, 2);
  auto& chain = trees.emplace_back().nodes;
  for (std::size_t level = 0; level < 64; ++level) {
    chain.push_back({0, static_cast<float>(level) / 32 - 1, 2 * level + 1, 2 * level + 2});
    chain.push_back({.value = sample::uniform(random)});
  }
  chain.emplace_back();
  Session<params::Integers> s(simulated, {.threads = 1}, Keys::large_tables);
  check_trees(s, trees, 2, {0}, 4);
}

/// Trees of every kind of split and of leaf, on three features and with five scores.
std::vector<DecisionTree> varied_trees(std::mt19937_64& random) {
  auto trees = sample::random_trees(random, 1 + random() % 6, static_cast<unsigned>(1 + random() % 5), 3);
  for (DecisionTree& tree : trees) {
    const std::size_t width = random() % 5;
    tree.output = random() % (6 - std::max<std::size_t>(width, 1));
    for (DecisionTree::Node& node : tree.nodes) {
      node.values = sample::random_rows(random, 1, width)[0];
      node.threshold =
          random() % 9 == 0 ? std::copysign(HUGE_VAL, sample::uniform(random)) : 9 * sample::uniform(random);
      node.or_equal = random() % 2 == 0;
      node.missing = random() % 2 == 0 ? Missing::below : Missing::above;
      node.zero_is_missing = random() % 7 == 0;
      if (random() % 4 == 0)
        node.categories =
            detail::map_indices(random() % 5, [&](std::size_t) { return static_cast<std::uint32_t>(random() % 8); });
    }
  }
  return trees;
}

/// On a threshold, just beside one, missing, or a whole number.
double varied_feature(const std::vector<DecisionTree>& trees, std::mt19937_64& random) {
  const auto& nodes = trees[random() % trees.size()].nodes;
  const double threshold = std::clamp(nodes[random() % nodes.size()].threshold, -99.0, 99.0);
  const std::array all{
      threshold, std::nextafter(threshold, 100),        threshold - 1e-6, threshold + 1e-6, std::nan(""),
      0.0,       static_cast<double>(random() % 10) - 1};
  return all[random() % all.size()];
}

TEST_CASE("every kind of split and of leaf equals a plain walk, in each way to write a tree", "[model]") {
  Session<TinyStandard> ladders(1, {.threads = 1, .deferred = true});
  Session<TinyStandard> mixed(1, {.threads = 1}, Keys::quiet);
  Session<params::Standard> standard(simulated, {.threads = 1, .deferred = true});
  Session diagrams(1, {.threads = 1}, Keys::large_tables);
  Session<params::Integers> tables(simulated);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const auto trees = varied_trees(random);
    const std::vector<double> bases{0, 1, -2, 0.5, 0};
    const TreeEnsemble model(3, trees, bases, {.leaf_bits = 8, .on_doubles = seed % 2 == 0});
    const auto description = test::from_bytes<ModelDescription>(test::bytes_of(model.description()));
    std::vector<double> row(3);
    for (int round = 0; round < 100; ++round) {
      for (double& feature : row) feature = varied_feature(trees, random);
      const std::vector<double> exact = walk(trees, bases, row, seed % 2 == 0);
      for (std::size_t i = 0; i < 5; ++i)
        REQUIRE(std::abs(model.predict(row)[i] - exact[i]) <= model.rounding_error() + 1e-12);
    }
    const auto check = [&](auto& s) {
      const auto input = description.encrypt(s.client, row, s.random);
      REQUIRE(description.decode(s.client.decrypt(s.evaluator.pack(model.evaluate(s.evaluator, input)))) ==
              model.predict(row));
    };
    check(ladders);
    check(mixed);
    check(standard);
    check(diagrams);
    check(tables);
    REQUIRE(mixed.out(model.evaluate_label(mixed.evaluator, description.encrypt(mixed.client, row))) ==
            model.predict_label(row));
  }
  CHECK(standard.evaluator.bootstrap_count() == 0);
}

TEST_CASE("trees take no rotation on fresh rows, and ten classes share their splits", "[model]") {
  std::mt19937_64 random(5);
  auto trees = sample::random_trees(random, 12, 5, 4);
  const auto row = sample::random_rows(random, 1, 4)[0];
  Session<params::FastIntegers> s(1, {.threads = 2, .deferred = true}, Keys::requests);
  const auto steps = [&](const TreeEnsemble& model) {
    const auto inputs = std::vector(2, model.description().encrypt(s.client, row, s.random));
    const auto scores = model.evaluate(
        s.evaluator, test::from_bytes<std::vector<ModelInput<params::FastIntegers>>>(test::bytes_of(inputs))[0]);
    CHECK(model.description().decode(s.client.decrypt(s.evaluator.pack(scores))) == model.predict(row));
    return s.evaluator.cost(scores).seconds;
  };
  const double one = steps({4, trees, {0}});
  for (DecisionTree& tree : trees) {
    for (DecisionTree::Node& node : tree.nodes) node.values = sample::random_rows(random, 1, 10)[0];
  }
  CHECK(steps({4, trees, std::vector<double>(10)}) < 1.2 * one);  // both are counts of steps, at one price
  CHECK(s.evaluator.bootstrap_count() == 0);

  // Too many thresholds for unary digits, and a sum that is too deep for one ladder to be read.
  Session<params::Standard> packed(simulated, {.threads = 1, .deferred = true});
  Session<params::Standard> saved(simulated);
  const auto many = sample::random_trees(random, 500, 3, 300);
  CHECK(check_trees(packed, many, 300, {0}, 1) == 0);
  CHECK(check_trees(saved, many, 300, {0}, 1) < 120);
}

TEST_CASE("the client says what is missing, and an input without flags still serves", "[model]") {
  DecisionTree tree{{{.threshold = 2, .below = 1, .above = 2}, {.value = 0}, {.value = 10}}};
  const TreeEnsemble complete(1, {tree}, {0});
  tree.nodes[0].missing = Missing::above;
  const TreeEnsemble model(1, {tree}, {0}, {.names = {{"size", {"S", "M", "L"}}}});
  const auto description = test::from_bytes<ModelDescription>(test::bytes_of(model.description()));
  CHECK(description.names() == std::vector<FeatureName>{{"size", {"S", "M", "L"}}});
  CHECK(model.predict({-999.9})[0] == 0);
  CHECK(model.predict(description.mark_missing({-999.9F}, -999.9))[0] == 10);
  CHECK(TreeEnsemble(1, {tree}, {0}, {.sentinel = -1}).predict({-1})[0] == 10);
  CHECK_THROWS_AS(complete.predict({std::nan("")}), FeatureError);
  CHECK_THROWS_AS(TreeEnsemble(2, {tree}, {0}, {.names = {{"size"}}}), SizeError);
  const auto check = [&](auto s) {
    for (const double x : {1.0, 2.0}) {
      const auto scores = model.evaluate(s.evaluator, complete.description().encrypt(s.client, {x}));
      CHECK(description.decode(s.client.decrypt(scores)) == model.predict({x}));
      CHECK(s.out(model.evaluate_label(s.evaluator, description.encrypt(s.client, {x}))) == x - 1);
    }
    CHECK_THROWS_AS(complete.evaluate(s.evaluator, description.encrypt(s.client, {1})), KeyMismatchError);
  };
  check(Session());
  check(Session<TinyStandard>());
}

TEST_CASE("trees keep their budgets of rotations", "[model]") {
  std::mt19937_64 random(3);
  Session<params::Integers> plain(simulated);
  Session<params::Integers> optional(simulated, {.threads = 1}, Keys::large_tables);
  CHECK(check_trees(plain, sample::random_trees(random, 10, 3, 30), 30, {0}, 5) <= 250);
  CHECK(check_trees(optional, sample::random_trees(random, 100, 6, 30), 30, {0}, 1) <= 2000);
}

TEST_CASE("a client needs only the description, and mistakes throw", "[model]") {
  std::mt19937_64 random(4);
  auto trees = sample::random_trees(random, 3, 2, 3, 3);
  const TreeEnsemble model(3, trees, {0, 0.1, 0.2});
  const auto description = test::from_bytes<ModelDescription>(test::bytes_of(model.description()));
  CHECK(description == model.description());
  Session s;
  const std::vector<float> row{0.5F, -1, 0};
  const auto scores = model.evaluate(
      s.evaluator, test::from_bytes<ModelInput<test::Tiny>>(test::bytes_of(description.encrypt(s.client, row))));
  const std::vector<double> expected = model.predict(row);
  CHECK(description.decode(s.client.decrypt(s.evaluator.pack(scores))) == expected);
  CHECK(s.out(argmax(scores)) == std::ranges::max_element(expected) - expected.begin());

  CHECK_THROWS_AS(description.encrypt(s.client, std::array{1, 2}), SizeError);
  for (const double missing : {std::nan(""), HUGE_VAL, 1e39})
    CHECK_THROWS_AS(description.encrypt(s.client, std::array{1.0, missing, 2.0}), RangeError);
  CHECK_THROWS_AS(description.decode(std::vector<std::int64_t>{1}), SizeError);
  CHECK_THROWS_AS(model.evaluate(Session(2).evaluator, description.encrypt(s.client, row)), KeyMismatchError);
  trees[0].nodes[0].threshold += 0.001F;
  CHECK_THROWS_AS(TreeEnsemble(3, trees, {0, 0.1, 0.2}).evaluate(s.evaluator, description.encrypt(s.client, row)),
                  KeyMismatchError);

  CHECK_THROWS_AS(TreeEnsemble(3, trees, {0}), RangeError);
  CHECK_THROWS_AS(TreeEnsemble(3, trees, {}), SizeError);
  for (const DecisionTree::Node& bad : {DecisionTree::Node{3, 0, 3, 4},
                                        {0, 0, 3, 3},
                                        {0, 0, 3, 7},
                                        {0, 0, 3, 0},
                                        {0, 0, 1, 3},
                                        {.value = HUGE_VAL},
                                        {0, std::nan(""), 3, 4},
                                        {.values = {1, 2}}}) {
    trees[0].nodes[1] = bad;
    CHECK_THROWS_AS(TreeEnsemble(3, trees, {0, 0, 0}), RangeError);
  }
}

}  // namespace
