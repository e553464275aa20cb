#pragma once

// Runs the recipe of an integer operation on the simulator, with every rotation misreading its input by all that the
// model allows. The simulator has no noise of its own, so this is what shows that the margins are where the plan
// thinks.

#include <algorithm>
#include <bit>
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
#include "tfhepp2/lower/digits/arithmetic.hpp"
#include "tfhepp2/lower/digits/shifts.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"
#include "tfhepp2/params/sets/integers.hpp"
#include "tfhepp2/runtime/evaluator.hpp"
#include "tfhepp2/scheme/client_key.hpp"

namespace test {

inline tfhepp2::detail::Model default_model(const tfhepp2::EvaluatorOptions& options = {}) {
  return tfhepp2::detail::model_of<tfhepp2::params::Integers>(options);
}

/// The back end of an evaluator with a simulated key.
inline const tfhepp2::detail::Backend& simulator() {
  using P = tfhepp2::params::Integers;
  static const tfhepp2::Evaluator<P> evaluator(tfhepp2::ClientKey<P>::simulated().server_key(), {.threads = 1});
  return backend_of(*tfhepp2::detail::Access::runtime(evaluator));
}

/// A planned operation on operands of given shapes, with clean results.
class StrayedRecipe {
  using Builder = tfhepp2::detail::Builder;
  using Node = tfhepp2::detail::Node;
  using Phase = tfhepp2::detail::Phase;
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
    write_twins();
  }
  StrayedRecipe(const StrayedRecipe&) = delete;
  StrayedRecipe& operator=(const StrayedRecipe&) = delete;

  [[nodiscard]] tfhepp2::Cost cost() const { return cost_of(graph_, plan_, 1, {}); }

  /// The nodes that run.
  [[nodiscard]] std::vector<Node> nodes() const {
    std::vector<Node> nodes;
    for (const auto& step : plan_.steps) nodes.push_back(graph_.nodes()[step.node]);
    return nodes;
  }

  /// A rotation strays upwards where `strays` has a one. The graph does not know the noise of an entry, so one strays
  /// by just under `entry_margin`, which is what its writer assumes. Throws `RangeError` if a wire leaves its range.
  [[nodiscard]] WideInteger run(std::span<const WideInteger> values, std::uint64_t strays,
                                Phase entry_margin = 0) const {
    using namespace tfhepp2::detail;
    for (const SampleRef& sample : samples_) std::ranges::fill(sample->bytes, std::byte{});  // as a run gives them
    std::size_t input = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < operands_[i].digits(); ++j)
        point(*samples_[input++]) =
            point_of(ordinary_unit * static_cast<Phase>(values[i].bits(2 * j, operands_[i].digit_bits(j))));
    }
    tfhepp2::Workspace workspace;
    for (std::uint32_t step = 0; step < plan_.steps.size(); ++step) {
      if (const Node& node = graph_.nodes()[plan_.steps[step].node]; node.rotates()) {
        if (node.from == Sort::entry && entry_margin == 0) FAIL("a rotation reads an entry, which needs a margin");
        strays = std::rotl(strays, 1);
        const Wire in = graph_.wire(graph_.operands(node)[0]);
        const Phase reach =
            node.from == Sort::entry ? entry_margin - 1 : static_cast<Phase>(model_.reach(graph_.noise(in), 1));
        const Phase strayed = reduced(phase(in) + (strays % 2 == 1 ? reach : -reach));
        const Phase grid = grid_of(node);
        point(*samples_[misread_]) = point_of((strayed + grid / 2) / grid * grid);
      }
      simulator().run({&graph_, &twins_, {&step, 1}, samples_}, workspace);
    }
    WideInteger result;
    for (std::size_t i = 0; i < result_.digits(); ++i) {
      const Wire& output = digits_[i];
      const Phase found = output.is_constant() ? output.low * ordinary_unit : phase(output);
      if (found % ordinary_unit != 0 || output.low < 0 || output.high >> result_.digit_bits(i) != 0)
        FAIL("digit " << i << " breaks its bounds");
      result.set_digit(i, static_cast<std::uint64_t>(found / ordinary_unit));
    }
    return result.wrapped(result_);
  }

 private:
  static std::uint64_t& point(tfhepp2::detail::Sample& sample) { return sample.words<std::uint64_t>()[0]; }

  /// A real rotation reads the nearest multiple of this, and the simulator expects to be given that. A table centres
  /// its input by itself.
  [[nodiscard]] static Phase grid_of(const Node& rotation) {
    using namespace tfhepp2::detail;
    if (rotation.kind == Kind::table) return 1;
    return rotation.kind == Kind::selector ? half_turn : ordinary_unit;
  }

  /// Gives each rotation a twin with the same outputs, which reads the source `misread_` in place of its wire.
  void write_twins() {
    using namespace tfhepp2::detail;
    const std::size_t sources = graph_.sources().size();
    misread_ = graph_.input(1);
    twins_ = plan_;
    for (Step& step : twins_.steps) {
      const Node node = graph_.nodes()[step.node];
      if (!node.rotates()) continue;
      std::vector<Wire> wires;
      for (const Operand& operand : graph_.operands(node)) wires.push_back(graph_.wire(operand));
      // Only a table can take every phase.
      const bool takes_all = node.kind == Kind::table;
      wires[0] = Wire::of(misread_, takes_all ? 0 : wires[0].low, takes_all ? turn - 1 : wires[0].high, 1);
      step.node = static_cast<std::uint32_t>(graph_.nodes().size());
      graph_.add_apart(node, wires);
    }
    for (const Source& source : graph_.sources().first(sources + 1))
      samples_.push_back(simulator().make_sample(source.node == none ? Sort::block : graph_.nodes()[source.node].to));
  }

  [[nodiscard]] Phase phase(const Wire& wire) const {
    simulator().combine(*sum_, wire, samples_);
    return tfhepp2::detail::phase_of(point(*sum_));
  }

  tfhepp2::detail::Model model_;
  tfhepp2::detail::Graph graph_{model_};
  tfhepp2::detail::Plan plan_;
  tfhepp2::detail::Plan twins_;  ///< the same steps, with the twin of each rotation
  std::uint32_t misread_ = 0;
  std::vector<tfhepp2::detail::SampleRef> samples_;  ///< by source
  tfhepp2::detail::SampleRef sum_ = simulator().make_sample(tfhepp2::detail::Sort::block);
  std::vector<Shape> operands_;
  Shape result_;
  std::vector<Wire> digits_;
};

}  // namespace test
