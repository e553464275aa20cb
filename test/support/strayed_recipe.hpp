#pragma once

// Runs the recipe of an integer operation on clear phases, with every rotation misreading its input by all that the
// model allows. The simulator has no noise, so this is what shows that the margins are where the plan thinks.

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "tfhepp2/graph/passes/choose_lowering.hpp"
#include "tfhepp2/graph/passes/merge_tables.hpp"
#include "tfhepp2/integer/ranges.hpp"
#include "tfhepp2/params/sets/integers.hpp"
#include "tfhepp2/runtime/clear_backend.hpp"

namespace test {

inline tfhepp2::detail::Model default_model(const tfhepp2::EvaluatorOptions& options = {}) {
  return tfhepp2::detail::model_of<tfhepp2::params::Integers>(options);
}

/// A planned operation on operands of given shapes, with clean results.
class StrayedRecipe {
  using Builder = tfhepp2::detail::Builder;
  using Wire = tfhepp2::detail::Wire;
  using Numeral = tfhepp2::detail::Numeral;
  using Shape = tfhepp2::detail::IntegerShape;
  using WideInteger = tfhepp2::detail::WideInteger;

 public:
  using Build = std::function<Numeral(Builder&, std::span<const Numeral>)>;

  StrayedRecipe(std::vector<Shape> operands, const Build& build, std::size_t threads = 1,
                const tfhepp2::detail::Model& model = default_model())
      : model_(model), operands_(std::move(operands)) {
    using namespace tfhepp2::detail;
    std::vector<Wire> inputs;
    for (const Shape shape : operands_) {
      for (std::size_t i = 0; i < shape.digits(); ++i)
        inputs.push_back(Wire::of(graph_.input(1), 0, (1 << shape.digit_bits(i)) - 1, ordinary_unit));
    }
    const Form form(graph_, inputs);
    const auto recipe = choose_lowering(model_, {threads}, form, [&](Builder& builder, std::span<const Wire> wires) {
      std::vector<Numeral> numerals;
      for (const Shape shape : operands_) {
        const auto own = std::exchange(wires, wires.subspan(shape.digits())).first(shape.digits());
        numerals.push_back({{own.data(), own.data() + own.size()}, shape});
      }
      const Numeral result = build(builder, numerals);
      result_ = result.shape;
      return result.digits;
    });
    // A copy into another graph would forget which of its moved blocks are independent.
    graph_ = recipe->graph;
    for (const Wire& digit : recipe->results) plan_.keep(digits_.emplace_back(Builder(graph_).clean(digit)));
    DropDead()(plan_, graph_, [](std::uint32_t) { return false; });
    MergeTables()(plan_, graph_, digits_);
  }
  StrayedRecipe(const StrayedRecipe&) = delete;
  StrayedRecipe& operator=(const StrayedRecipe&) = delete;

  [[nodiscard]] tfhepp2::Cost cost() const { return cost_of(graph_, plan_, 1, {}); }

  /// A rotation strays upwards where `strays` has a one.
  [[nodiscard]] WideInteger run(std::span<const WideInteger> values, std::uint64_t strays) const {
    using namespace tfhepp2::detail;
    std::vector<std::int64_t> phases;
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < operands_[i].digits(); ++j)
        phases.push_back(std::int64_t{ordinary_unit} * values[i].bits(2 * j, operands_[i].digit_bits(j)));
    }
    phases.resize(graph_.sources().size());
    const auto phase = [&](const Wire& wire) {
      std::int64_t sum = wire.offset;
      for (const Term& term : wire.terms) sum += term.weight * phases[term.source];
      return reduced(sum);
    };
    for (const Step& step : plan_.steps) {
      const Node& node = graph_.nodes()[step.node];
      if (node.kind == Kind::pack) continue;  // its boxes are read where it is rotated
      strays = std::rotl(strays, 1);
      const Wire in = graph_.wire(graph_.operands(node)[0]);
      const auto reach = static_cast<Phase>(model_.reach(graph_.noise(in), 1));
      const Phase read = phase(in) + (strays % 2 == 1 ? reach : -reach);
      for (std::uint32_t j = 0; j < step.outputs; ++j) {
        const std::uint32_t source = plan_.outputs(step)[j];
        if (source == none) continue;
        phases[source] =
            node.kind == Kind::table
                ? ClearBackend::look_up(*graph_.tables()[step.table], read, j)
                : phase(box_at(node, static_cast<std::size_t>(reduced(read + ordinary_unit / 2) / ordinary_unit) + j));
      }
    }
    WideInteger result;
    for (std::size_t i = 0; i < result_.digits(); ++i) {
      const Wire& output = digits_[i];
      const int digit = phase(output) / ordinary_unit;
      if (phase(output) % ordinary_unit != 0 || digit > output.high || output.low < 0 ||
          output.high >> result_.digit_bits(i) != 0)
        FAIL("digit " << i << " breaks its bounds");
      result.set_digit(i, static_cast<std::uint64_t>(digit));
    }
    return result.wrapped(result_);
  }

 private:
  [[nodiscard]] Wire box_at(const tfhepp2::detail::Node& rotation, std::size_t box) const {
    if (box >= tfhepp2::detail::box_count) FAIL("a rotation went past its boxes");
    const auto& vector = graph_.sources()[graph_.terms(graph_.operands(rotation)[1])[0].source];
    return graph_.wire(graph_.operands(graph_.nodes()[vector.node])[box]);
  }

  tfhepp2::detail::Model model_;
  tfhepp2::detail::Graph graph_{model_};
  tfhepp2::detail::Plan plan_;
  std::vector<Shape> operands_;
  Shape result_;
  std::vector<Wire> digits_;
};

}  // namespace test
