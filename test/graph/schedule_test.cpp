// The order of steps and the schedule, in dry runs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/strayed_recipe.hpp"
#include "tfhepp2/graph/passes/order_steps.hpp"
#include "tfhepp2/graph/schedule.hpp"

namespace {

using namespace tfhepp2::detail;
using Batch = LeanVector<std::uint32_t>;

constexpr Timing unit_time{.single = 1, .further = 1};

/// A graph of rotations on bits.
struct Bench {
  Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  Wire input() { return Wire::of(graph.input(1), 0, 1, ordinary_unit); }

  /// One rotation.
  Wire both(const Wire& a, const Wire& b) {
    return builder.lookup(a + b, [](int sum) { return sum == 2; });
  }

  /// So many rotations in a row, on an input of their own.
  Wire chain(std::size_t length) {
    Wire wire = input();
    for (std::size_t i = 0; i < length; ++i) wire = both(wire, shared);
    return wire;
  }

  /// A step on ladders.
  Wire link(Kind kind, Sort to, const std::vector<Wire>& operands) {
    return Wire::anywhere(graph.add_apart({kind, Sort::list, to}, operands));
  }

  /// So many CMUXes in a row, each of the two before it, by a selector of their own.
  Wire choices(std::size_t length) {
    const Wire selector = link(Kind::word_selector, Sort::lean, {input()});
    std::vector<Wire> last{input(), input(), selector};
    for (std::size_t i = 0; i < length; ++i) last[i % 2] = link(Kind::choice, Sort::list, last);
    return last[(length - 1) % 2];
  }

  Wire tree(std::vector<Wire> wires) {
    for (std::size_t i = 0; i + 1 < wires.size(); i += 2) wires.push_back(both(wires[i], wires[i + 1]));
    return wires.back();
  }

  const Plan& plan(const std::vector<Wire>& results) {
    for (const Wire& result : results) planned.keep(result);
    DropDead()(planned, graph, [](std::uint32_t) { return false; });
    OrderSteps()(planned, graph);
    return planned;
  }

  const Plan& plan_chains(const std::vector<std::size_t>& lengths) {
    std::vector<Wire> ends;
    ends.reserve(lengths.size());
    for (const std::size_t length : lengths) ends.push_back(chain(length));
    return plan(ends);
  }

  /// Two trees, like two digits of a sum, over the two outputs of a rotation for each row.
  const Plan& plan_columns(std::size_t rows, FunctionRef<Wire(std::size_t)> row) {
    std::vector<Wire> low;
    std::vector<Wire> high;
    for (std::size_t i = 0; i < rows; ++i) {
      const auto bits = builder.lookups(row(i), [](int sum) { return sum % 2; }, [](int sum) { return sum / 2; });
      low.push_back(bits[0]);
      high.push_back(bits[1]);
    }
    return plan({tree(std::move(low)), tree(std::move(high))});
  }

  [[nodiscard]] tfhepp2::Cost cost(std::size_t threads, const Timing& timing = unit_time) const {
    return cost_of(graph, planned, threads, timing);
  }
  [[nodiscard]] std::uint64_t most_blocks() const { return cost(1).bytes / model.bytes(Sort::block); }

  Model model = test::default_model();
  Graph graph{model};
  Builder builder{graph};
  Wire shared = input();
  Plan planned;
};

Batch take(Schedule& schedule) {
  Batch batch;
  schedule.take(batch);
  return batch;
}

void finish(Schedule& schedule, const Batch& batch) {
  schedule.finish(batch, [](std::uint32_t) {});
}

TEST_CASE("the schedule has no barrier: a chain runs to its end while the first step of another is under way") {
  Bench b;
  Schedule schedule;
  schedule.start(b.graph, b.plan_chains({3, 3}), 2);
  const Batch slow = take(schedule);
  REQUIRE(slow == Batch{0});
  for (const std::uint32_t step : {3U, 4U, 5U}) {
    const Batch batch = take(schedule);
    REQUIRE(batch == Batch{step});
    finish(schedule, batch);
  }
  CHECK(take(schedule).empty());
  finish(schedule, slow);
  CHECK(take(schedule) == Batch{1});
}

TEST_CASE("the longest path goes first, wherever it stands in the plan") {
  Bench b;
  Schedule schedule;
  // The chains start at steps 0, 2, 6 and 7, and there is a thread for each.
  schedule.start(b.graph, b.plan_chains({2, 4, 1, 3}), 4);
  for (const std::uint32_t step : {2U, 7U, 0U, 6U}) CHECK(take(schedule) == Batch{step});
}

TEST_CASE("steps on ladders go out in chains, each step once and after all that it reads") {
  Bench b;
  Schedule schedule;
  const Plan& plan = b.plan({b.choices(40), b.choices(40)});
  schedule.start(b.graph, plan, 2);
  const auto steps = [](std::uint32_t first, std::uint32_t count) {
    Batch batch;
    while (batch.size() < count) batch.push_back(first++);
    return batch;
  };
  const Batch first = take(schedule);
  const Batch second = take(schedule);
  REQUIRE(first == steps(0, longest_chain));
  REQUIRE(second == steps(41, longest_chain));
  CHECK(take(schedule).empty());
  finish(schedule, first);
  const Batch rest = take(schedule);
  CHECK(rest == steps(longest_chain, 41 - longest_chain));  // the next step is taken
  finish(schedule, second);
  finish(schedule, rest);
  finish(schedule, take(schedule));
  CHECK(schedule.is_finished());

  const auto output = [&](std::uint32_t step) { return plan.outputs(plan.steps[step])[0]; };
  CHECK(schedule.ends_in_chain(output(5), 0, 7));
  CHECK_FALSE(schedule.ends_in_chain(output(5), 0, 6));
  CHECK_FALSE(schedule.ends_in_chain(output(31), 32, 33));
}

TEST_CASE("a selector that another thread could make starts a chain of its own, and a result keeps its memory") {
  Bench b;
  Schedule schedule;
  const Wire kept = b.choices(2);
  const Plan& plan = b.plan({kept, b.link(Kind::polynomial, Sort::list, {kept}), b.choices(2)});
  schedule.start(b.graph, plan, 2);
  CHECK(take(schedule) == Batch{0, 1, 2, 3});
  CHECK(take(schedule) == Batch{4, 5, 6});
  CHECK_FALSE(schedule.ends_in_chain(kept.terms[0].source, 0, 3));
}

TEST_CASE("a few rotations beyond whole vectors wait, unless they are on the longest path") {
  for (const std::size_t length : {1U, 2U}) {
    Bench b;
    std::vector<std::size_t> lengths(16, 2);
    lengths.resize(19, length);
    Schedule schedule;
    schedule.start(b.graph, b.plan_chains(lengths), 1);
    CHECK(take(schedule).size() == (length == 1 ? 16 : 19));
  }
}

TEST_CASE("quiet rotations wait for company, and share no batch with others") {
  Bench b;
  // The second can start only after two rotations of a chain, and neither lies on the longest path.
  const Wire early = b.link(Kind::waves, Sort::list, {b.input()});
  const Wire late = b.link(Kind::waves, Sort::list, {b.chain(2)});
  const Plan& plan = b.plan({early, late, b.chain(6)});
  Schedule schedule;
  schedule.start(b.graph, plan, 1);
  const auto is_quiet = [&](std::uint32_t step) { return schedule.node(step).kind == Kind::waves; };
  std::vector<std::size_t> quiet_batches;
  while (!schedule.is_finished()) {
    const Batch batch = take(schedule);
    if (std::ranges::any_of(batch, is_quiet)) quiet_batches.push_back(batch.size());
    finish(schedule, batch);
  }
  CHECK(quiet_batches == std::vector<std::size_t>{2});
}

TEST_CASE("many chains keep all threads busy") {
  Bench b;
  b.plan_chains(std::vector<std::size_t>(640, 20));
  CHECK(b.cost(64).depth == 20);
  CHECK(b.cost(64).seconds < 1.05 * 640 * 20 / 64);
}

TEST_CASE("chains that are longer than the schedule's window still run side by side") {
  Bench b;
  b.plan_chains(std::vector<std::size_t>(4, 5000));
  CHECK(b.cost(4).seconds == 5000);
}

TEST_CASE("a long chain does not wait for full batches of the work beside it") {
  Bench b;
  std::vector<std::size_t> lengths(3000, 1);
  lengths.push_back(500);
  b.plan_chains(lengths);
  CHECK(b.cost(8).seconds < 1.1 * 500);
  // Where there is time, batches are still large: in ones, this would take 1.6 times the work.
  CHECK(b.cost(2, {.single = 1.6, .further = 1}).seconds < 1.15 * 3500 / 2);
}

TEST_CASE("more threads take no longer") {
  Bench b;
  b.plan_columns(300, [&](std::size_t i) { return b.chain(1 + i % 5) + b.shared; });
  for (const Timing timing : {unit_time, Timing{.single = 1.6, .further = 1}}) {
    double least = b.cost(1, timing).seconds;
    for (std::size_t threads = 2; threads <= 256; ++threads) {
      INFO(threads << " threads");
      const double seconds = b.cost(threads, timing).seconds;
      CHECK(seconds <= 1.03 * least);
      least = std::min(least, seconds);
    }
  }
}

TEST_CASE("sums that are written after all their rows keep up with them") {
  // Depth first, an output of each row would wait, and as written both.
  constexpr std::size_t rows = 8000;
  Bench b;
  SECTION("if each row has inputs of its own, even where the rows were written layer by layer") {
    std::vector<Wire> inputs(rows);
    std::vector<Wire> first(rows);
    for (Wire& input : inputs) input = b.input();
    for (std::size_t i = 0; i < rows; ++i) first[i] = b.both(inputs[i], b.shared);
    b.plan_columns(rows, [&](std::size_t i) { return first[i] + b.both(inputs[i], negated(b.shared)); });
    CHECK(b.most_blocks() < 2000);
  }
  SECTION("if all rows read the last input") {
    std::vector<Wire> inputs(rows);
    for (Wire& input : inputs) input = b.input();
    const Wire last = b.input();
    b.plan_columns(rows, [&](std::size_t i) { return inputs[i] + last; });
    CHECK(b.most_blocks() < 2000);
  }
}

TEST_CASE("a loop over an accumulator runs as written, even if all of it waits for one step") {
  Bench b;
  const Wire start = b.chain(1);
  Wire state = start;
  Wire other = b.shared;
  for (std::size_t i = 0; i < 8000; ++i) {
    const auto bits =
        b.builder.lookups(state + start, [](int sum) { return sum % 2; }, [](int sum) { return sum / 2; });
    state = bits[0];
    other = b.both(other, bits[1]);
  }
  const LeanVector<Step>& steps = b.plan({state, other}).steps;
  CHECK(std::is_sorted(steps.begin(), steps.end(), [](const Step& x, const Step& y) { return x.node < y.node; }));
}

TEST_CASE("threads stay busy while memory is short") {
  Bench b;
  // The leaves of all these trees are ready at once, and fill the budget. Few of the chains after them fit in the
  // window.
  std::vector<Wire> ends(1000);
  for (Wire& end : ends) {
    std::vector<Wire> leaves(8);
    for (Wire& leaf : leaves) leaf = b.chain(1);
    end = b.tree(std::move(leaves));
    for (std::size_t i = 0; i < 60; ++i) end = b.both(end, b.shared);
  }
  b.plan(ends);
  const tfhepp2::Cost cost = b.cost(8);
  CHECK(cost.seconds < 1.05 * static_cast<double>(cost.rotations) / 8);
}

}  // namespace
