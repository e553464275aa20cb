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

std::vector<double> walk(const std::vector<DecisionTree>& trees, std::vector<double> scores,
                         const std::vector<double>& row) {
  for (const DecisionTree& tree : trees) {
    const DecisionTree::Node* node = tree.nodes.data();
    while (node->below != 0)
      node = &tree.nodes[static_cast<float>(row[node->feature]) < node->threshold ? node->below : node->above];
    scores[tree.output] += node->value;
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

  chain.back() = {0, 2, chain.size(), chain.size() + 1};
  chain.resize(chain.size() + 2);
  CHECK_THROWS_AS(TreeEnsemble(2, trees, {0}), RangeError);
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
  for (const DecisionTree::Node& bad :
       {DecisionTree::Node{3, 0, 3, 4}, {0, 0, 3, 3}, {0, 0, 3, 7}, {0, 0, 3, 0}, {0, 0, 1, 3}, {.value = HUGE_VAL}}) {
    trees[0].nodes[1] = bad;
    CHECK_THROWS_AS(TreeEnsemble(3, trees, {0, 0, 0}), RangeError);
  }
}

}  // namespace
