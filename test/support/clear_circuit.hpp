#pragma once

// Runs integer circuits on clear phases, so that every input of a small width can be tried in moments.

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "tfhepp2/integer/ranges.hpp"
#include "tfhepp2/params/sets/integers.hpp"

namespace test {

inline tfhepp2::detail::CircuitModel default_model(std::size_t threads = 1,
                                                   const tfhepp2::EvaluatorOptions& options = {}) {
  return tfhepp2::detail::circuit_model<tfhepp2::params::Integers>(options, threads);
}

/// A planned circuit over operands of given shapes.
class ClearCircuit {
  using Circuit = tfhepp2::detail::Circuit;
  using Wire = tfhepp2::detail::Wire;
  using Numeral = tfhepp2::detail::Numeral;
  using Shape = tfhepp2::detail::IntegerShape;

 public:
  using Build = std::function<Numeral(Circuit&, std::span<const Numeral>)>;

  ClearCircuit(std::vector<Shape> operands, const Build& build,
               const tfhepp2::detail::CircuitModel& model = default_model())
      : operands_(std::move(operands)), circuit_(tfhepp2::detail::plan(model, 1, [&](Circuit& circuit) {
          std::vector<Numeral> numerals;
          std::size_t slot = 0;
          for (const Shape shape : operands_) {
            Numeral& numeral = numerals.emplace_back(Numeral{{}, shape});
            for (std::size_t i = 0; i < shape.digits(); ++i)
              numeral.digits.push_back(circuit.input(slot++, (1 << shape.digit_bits(i)) - 1, 1));
          }
          const Numeral result = build(circuit, numerals);
          result_ = result.shape;
          for (const Wire& digit : result.digits) circuit.output(digit);
        })) {}

  [[nodiscard]] const Circuit& circuit() const { return circuit_; }
  [[nodiscard]] std::size_t rotations() const { return tfhepp2::detail::Schedule(circuit_).rotations; }
  [[nodiscard]] std::size_t layers() const { return tfhepp2::detail::Schedule(circuit_).layers.size(); }

  /// Every rotation misreads its input by all that the model allows, upwards where `strays` has a one.
  [[nodiscard]] tfhepp2::detail::WideInteger run(std::span<const tfhepp2::detail::WideInteger> values,
                                                 std::uint64_t strays) const {
    std::vector<int> inputs;
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < operands_[i].digits(); ++j)
        inputs.push_back(8 * static_cast<int>(values[i].bits(2 * j, operands_[i].digit_bits(j))));
    }
    std::vector<int> cells(circuit_.sources().size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (circuit_.sources()[i].node == Circuit::no_node) cells[i] = inputs[circuit_.sources()[i].slot];
    }
    const auto phase = [&](const Wire& wire) {
      int sum = wire.cells;
      for (const auto& term : wire.terms) sum += term.weight * cells[term.source];
      return sum & 255;
    };
    for (const auto& node : circuit_.nodes()) {
      strays = std::rotl(strays, 1);
      const double reach = circuit_.model().reach(circuit_.noise(node.input), 1);
      const auto read = static_cast<unsigned>(std::floor(phase(node.input) + 256 + (strays % 2 == 1 ? reach : -reach)));
      for (unsigned j = 0; j < node.outputs; ++j) {
        const unsigned cell = (read + j * 128 / node.outputs) % 256;
        cells[node.first_source + j] = (cell < 128 ? 1 : -1) * circuit_.table(node)[cell % 128];
      }
    }
    tfhepp2::detail::WideInteger result;
    for (std::size_t i = 0; i < result_.digits(); ++i) {
      const Wire& output = circuit_.outputs()[i];
      const int digit = phase(output) / 8;
      if (phase(output) % 8 != 0 || digit > output.high || output.low < 0 || output.high >> result_.digit_bits(i) != 0)
        FAIL("digit " << i << " breaks its bounds");
      result.set_digit(i, static_cast<std::uint64_t>(digit));
    }
    return result.wrapped(result_);
  }

 private:
  std::vector<Shape> operands_;
  Shape result_;
  Circuit circuit_;
};

}  // namespace test
