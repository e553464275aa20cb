// Each pass, on the text form of small graphs.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/strayed_recipe.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/graph/passes/place_cleaning.hpp"
#include "tfhepp2/graph/text.hpp"
#include "tfhepp2/ir/program.hpp"
#include "tfhepp2/lower/recipes.hpp"

namespace {

using namespace tfhepp2::detail;

/// A graph with two inputs of 2 bits, s0 and s1.
struct Bench {
  Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  Wire is(const Wire& in, int wanted) {
    return builder.lookup(in, [&](int value) { return value == wanted; });
  }

  Plan plan(const LeanVector<Wire>& results) {
    Plan own;
    for (const Wire& result : results) own.keep(result);
    DropDead()(own, graph, [](std::uint32_t) { return false; });
    MergeTables()(own, graph, results);
    return own;
  }
  std::string text(const LeanVector<Wire>& results) { return to_text(graph, plan(results)); }

  Model model = test::default_model();
  Graph graph{model};
  Builder builder{graph};
  Wire x = Wire::of(graph.input(1), 0, 3, ordinary_unit);
  Wire y = Wire::of(graph.input(1), 0, 3, ordinary_unit);
};

TEST_CASE("constants are folded") {
  Bench b;
  CHECK(b.is(b.x, 7) == Wire::constant(0));
  CHECK(b.is(b.x - b.x + 2, 2) == Wire::constant(1));
  CHECK(to_text(b.builder.lookup(b.x, [](int value) { return 3 - value; })) == "-s0 + 3/32");
  // The same table on a noisy wire is there to clean it.
  CHECK(b.text({b.builder.lookup(b.x + b.y, [](int value) { return 6 - value; })}) == "s2 = table t0 (s0 + s1)\n");
}

TEST_CASE("equal nodes are merged, and their users count as correlated") {
  Bench b;
  const Wire once = b.is(4 * b.x + b.y, 5);
  const Wire twice = once + b.is(b.y + 4 * b.x, 5);
  CHECK(to_text(twice) == "2 s2");
  CHECK(b.text({twice}) == "s2 = table t0 (4 s0 + s1)\n");
  CHECK(b.graph.noise(twice) == 4);
  CHECK(b.graph.noise(once + b.is(4 * b.x + b.y, 6)) == Approx(2).epsilon(0.01));
}

TEST_CASE("what is dead is dropped, and a step stands next to its reader") {
  Bench b;
  const Wire first = b.is(4 * b.x + b.y, 1);
  b.is(4 * b.x + b.y, 2);
  const Wire second = b.is(4 * b.x + b.y, 3);
  const auto [low, high] = b.builder.lookups(first + b.x, [](int v) { return v % 2; }, [](int v) { return v / 2; });
  CHECK(b.text({high, second}) ==
        "s2 = table t0 (4 s0 + s1)\n"
        "_ s6 = table t3 (s0 + s2)\n"
        "s4 = table t2 (4 s0 + s1)\n");
}

TEST_CASE("tables on one input share a rotation, as far as there is room") {
  Bench b;
  const LeanVector four{b.is(b.x, 0), b.is(b.x, 1), b.is(b.x + 5, 7)};
  CHECK(b.text(four) == "s2 s3 s4 _ = table t3 (s0)\n");
  const LeanVector two{b.is(b.x + b.y, 0), b.is(b.x + b.y, 1), b.is(b.x + b.y, 2)};
  CHECK(b.text(two) ==
        "s5 s6 = table t7 (s0 + s1)\n"
        "s7 = table t6 (s0 + s1)\n");
  // These two were added up as independent.
  CHECK(b.text({four[0] + four[1], four[2]}) ==
        "s2 s4 = table t8 (s0)\n"
        "s3 = table t1 (s0)\n");
}

/// Writes the table `function` on the sum of the operands, by way of a recipe.
LeanVector<Wire> write_table(Bench& b, const std::vector<Wire>& operands, int weight, Builder::Function function) {
  std::vector<Wire> cleaned;
  cleaned.reserve(operands.size());
  for (const Wire& operand : operands) cleaned.push_back(b.builder.clean(operand));
  return write_operation(b.graph, operands, cleaned, false, [&](const Form& form) {
    return choose_lowering(b.model, {}, form, [&](Builder& builder, std::span<const Wire> in) {
      return LeanVector{builder.lookup(weight * in[0] + in[1], function)};
    });
  });
}

TEST_CASE("a noisy block is cleaned only for a reader that needs it") {
  Bench b;
  const Wire noisy = (b.x + b.y).within(0, 3);
  const auto parity = [](int value) { return value % 2; };
  CHECK(b.text(write_table(b, {noisy, b.y}, 1, parity)) == "s3 = table t1 (s0 + 2 s1)\n");
  CHECK(b.text(write_table(b, {noisy, b.y}, 4, parity)) ==
        "s2 = table t0 (s0 + s1)\n"
        "s4 = table t2 (s1 + 4 s2)\n");
}

TEST_CASE("a recipe's node is not merged with the one that gave its operand") {
  Bench b;
  const auto parity = [](int value) { return value % 2; };
  const Wire operand = b.builder.lookup(b.x, parity);
  const Wire again = write_table(b, {operand, b.x}, 0, parity)[0];
  CHECK(to_text(operand + again) == "s2 + s3");
}

TEST_CASE("the lowering is chosen by its time on the threads at hand") {
  Bench b;
  const auto steps = [&](std::size_t threads) {
    const auto lower = [](Builder& builder, std::span<const Wire> in) {
      // Four rotations side by side, or two in a row.
      const auto is = [&](const Wire& wire, int wanted) {
        return builder.lookup(wire, [&](int v) { return v == wanted; });
      };
      if (builder.shallow()) return LeanVector{is(in[0], 0), is(in[0], 1), is(in[0], 2), is(in[0], 3)};
      return LeanVector{is(is(in[0], 0) + in[0], 1)};
    };
    return choose_lowering(b.model, {threads}, Form(b.graph, {&b.x, 1}), lower)->plan.steps.size();
  };
  CHECK(steps(1) == 2);
  CHECK(steps(4) == 4);
}

TEST_CASE("operands that are too noisy for an operation are tried once") {
  Bench b;
  const Wire noisy = (1000 * b.x).within(0, 3);
  const Form form(b.graph, {&noisy, 1});
  int attempts = 0;
  const auto lower = [&](Builder& builder, std::span<const Wire> in) {
    ++attempts;
    return LeanVector{builder.clean(in[0])};
  };
  Recipes recipes;
  const WordType type = WordType::of_samples(1);
  Program program;
  program.add(op::input, {}, {&type, 1});
  for (int i = 0; i < 3; ++i) CHECK_THROWS_AS(recipes.find(b.model, {}, program[0], form, lower), Unreadable);
  CHECK(attempts == 1);
}

LeanVector<Wire> choose_among(Bench& b, const Wire& index, const std::vector<std::vector<Wire>>& lists) {
  return move_blocks(b.builder, index, lists.size(),
                     [&](std::size_t i, int value) { return lists[i][static_cast<std::size_t>(value)]; });
}

TEST_CASE("choices by one index share a test vector, and the boxes that they have in common") {
  Bench b;
  const Wire flag = b.is(b.x, 1);
  const Wire one = Wire::constant(1);
  const auto chosen = choose_among(b, flag, {{b.x, b.y}, {one, one}, {b.y, one}, {b.y, b.y}, {Wire{}, one}});
  CHECK(b.text({chosen[0], chosen[2]}) ==
        "s2 = table t0 (s0)\n"
        "s3 = pack (s0) (s1) (1/32) (0) (0) (0) (0) (0) (0) (0) (0) (0) (0) (0) (0) (0)\n"
        "s4 s5 _ _ _ _ _ _ _ _ _ _ _ _ _ _ = rotate (s2) (s3)\n");
  CHECK(chosen[1] == one);
  CHECK(chosen[3] == b.y);
  CHECK(chosen[4] == flag);
}

TEST_CASE("a moved block is counted as correlated with all that it may have come from") {
  Bench b;
  std::vector<Wire> own;
  own.reserve(4);
  for (int i = 0; i < 4; ++i) own.push_back(b.is(4 * b.x + b.y, i));
  const Wire first = choose_among(b, b.is(b.x, 1), {{own[0], own[1]}})[0];
  const Wire second = choose_among(b, b.is(b.x, 2), {{own[2], own[3]}})[0];
  const auto both = choose_among(b, b.is(b.x, 3), {{own[0], own[1]}, {own[2], own[3]}});
  const auto near = [](double variance) { return Approx(variance).epsilon(0.01); };
  CHECK(b.graph.noise(first) == near(2));
  CHECK(b.graph.noise(first + second) == near(4));
  CHECK(b.graph.noise(first + own[3]) == near(3));
  CHECK(b.graph.noise(first + own[1]) == near(2 * 2 + 1));
  CHECK(b.graph.noise(both[0] + both[1]) == near(1 + 1 + 2 * 2));
}

}  // namespace
