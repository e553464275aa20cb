#pragma once

// Runs a circuit on ciphertexts: its operands go in as blocks, and each layer is one batch of bootstraps.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/integer/numeral.hpp"
#include "tfhepp2/integer/schedule.hpp"
#include "tfhepp2/scheme/encrypted.hpp"

namespace tfhepp2::detail {

template <class P>
CircuitModel circuit_model(const EvaluatorOptions& options, std::size_t threads) {
  constexpr SetShape set = set_shape<P>;
  constexpr auto budget = noise::budget<P>;
  // Each rotation gets a test vector of its own, so two on one input part ways after their first step.
  const double shared = static_cast<double>(set.rotation.unfolding) / static_cast<double>(set.rotation.lwe.dimension);
  return {std::max(budget.output(), budget.fresh),
          budget.key_switch + budget.modulus_switch,
          budget.at_rotation(set.encoding.max_norm),
          std::min(shared, 1.0),
          threads,
          options.smoothie,
          options.head_start};
}

/// Copies of a circuit, run side by side. A source is freed after the last layer that reads it.
template <class P>
class CircuitRun {
  using Sample = typename BlockEngine<P>::Sample;
  using Ring = typename P::Ring;
  using A = Arithmetic<typename Ring::Torus>;

 public:
  /// `inputs[copy * slots + slot]` is an input of one copy.
  CircuitRun(const Circuit& circuit, const Schedule& schedule, const BlockEngine<P>& engine,
             std::span<const Block<P>* const> inputs, std::size_t copies)
      : circuit_(&circuit),
        inputs_(inputs),
        copies_(copies),
        marks_(copies),
        values_(circuit.sources().size() * copies) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      std::uint64_t& mark = marks_[i / (inputs.size() / copies)];
      for (const auto word : inputs[i]->sample.mask().first(4))
        mark = (std::rotl(mark, 29) ^ rescale<std::uint64_t>(word)) * 0x9e3779b97f4a7c15;
    }
    std::vector<std::size_t> last_read(circuit.sources().size());
    for (std::size_t layer = 0; layer < schedule.layers.size(); ++layer) {
      for (const std::uint32_t node : schedule.layers[layer]) {
        for (const Wire::Term& term : circuit.nodes()[node].input.terms) last_read[term.source] = layer;
      }
    }
    for (const Wire& output : circuit.outputs()) {
      for (const Wire::Term& term : output.terms) last_read[term.source] = schedule.layers.size();
    }
    for (std::size_t layer = 0; layer < schedule.layers.size(); ++layer) {
      run_layer(engine, schedule.layers[layer]);
      for (const std::uint32_t node : schedule.layers[layer]) {
        for (const Wire::Term& term : circuit.nodes()[node].input.terms) {
          if (last_read[term.source] == layer)
            std::fill_n(values_.begin() + static_cast<std::ptrdiff_t>(term.source * copies), copies, std::nullopt);
        }
      }
    }
  }

  void read(Sample& sample, const Wire& wire, std::size_t copy) const {
    sample.set_zero();
    sample.add_to_phase(A::from_fraction(wire.cells, 8));
    for (const Wire::Term& term : wire.terms) {
      const Circuit::Source& source = circuit_->sources()[term.source];
      const auto& computed = values_[term.source * copies_ + copy];
      sample.add_scaled(computed ? *computed : inputs_[copy * (inputs_.size() / copies_) + source.slot]->sample,
                        term.weight);
    }
  }

 private:
  void load(Trlwe<Ring>& accumulator, std::uint32_t node, std::size_t copy) const {
    constexpr std::size_t run = Ring::degree / half_turn;
    accumulator.set_zero();
    const auto body = accumulator.body();
    const Circuit::Cells& cells = circuit_->table(circuit_->nodes()[node]);
    for (std::size_t cell = 0; cell < cells.size(); ++cell)
      std::fill_n(body.data() + cell * run, run, A::from_fraction(cells[cell], 8));
    // A rotation is deterministic, so equal inputs would give equal noise. A mark in the last bit that the gadget keeps
    // changes a digit of the first step, and with it every later one. The mark differs from node to node, and from that
    // of any earlier circuit whose output is an input here.
    const std::uint64_t mark = marks_[copy] + node;
    for (std::size_t bit = 0; bit < 64; ++bit)
      body[bit] += A::from_fraction(mark >> bit & 1U, rotation_shape<P>.gadget.bits());
  }

  void run_layer(const BlockEngine<P>& engine, std::span<const std::uint32_t> nodes) {
    engine.with_workspace(nodes.size() * copies_, [&](Workspace& workspace) {
      workspace.for_each_run(
          nodes.size() * copies_, bootstrap_run, [&](std::size_t first, std::size_t size, Workspace& own) {
            const auto sums = own.borrow<Sample>(size);
            const auto switched = own.borrow<InputTlwe<P>>(size);
            const auto node_of = [&](std::size_t i) { return nodes[(first + i) / copies_]; };
            for (std::size_t i = 0; i < size; ++i)
              read(sums[i], circuit_->nodes()[node_of(i)].input, (first + i) % copies_);
            key_switch(switched, engine.key().key_switch, sums, own, set_shape<P>.compensation);
            const auto finish = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
              const Circuit::Node& node = circuit_->nodes()[node_of(i)];
              for (std::size_t j = 0; j < node.outputs; ++j) {
                sample_extract(values_[(node.first_source + j) * copies_ + (first + i) % copies_].emplace(),
                               accumulator, j * Ring::degree / node.outputs);
              }
            };
            rotate_each(
                engine.key().rotation, size, each_of(switched),
                [&](auto& accumulator, std::size_t i) { load(accumulator, node_of(i), (first + i) % copies_); }, finish,
                own);
          });
    });
  }

  const Circuit* circuit_;
  std::span<const Block<P>* const> inputs_;
  std::size_t copies_;
  std::vector<std::uint64_t> marks_;  ///< a hash of each copy's inputs
  std::vector<std::optional<Sample>> values_;
};

/// One computation, on as many copies of its operands as it is given: add the operands, `run`, and `take` the results.
template <class P>
class Program {
  static_assert(ValueTraits<UInt<2>, P>::blocks == 1);  // which checks that the set suits integers

 public:
  explicit Program(std::size_t copies) : copies_(copies), inputs_(copies) {}

  /// Adds an operand, of which `value_of(copy)` is an `Encrypted` that outlives the program, and returns its number.
  /// Throws `EmptyError` or `KeyMismatchError`.
  template <class T>
  std::size_t add(FunctionRef<const Encrypted<T, P>&(std::size_t)> value_of) {
    operands_.push_back({inputs_[0].size(), numeral_shape<T>, is_small<T>});
    for (std::size_t copy = 0; copy < copies_; ++copy) {
      const Encrypted<T, P>* value = &value_of(copy);
      if (!engine_) engine_ = Access::engine(*value);
      require_same_key(value->key_id(), engine_->key_id());
      auto blocks = Access::blocks(*value);
      if constexpr (is_small<T>) {
        if (blocks[0].overflows())
          blocks = {&refreshed_.emplace_back(Block<P>{value->ciphertext().blocks()[0], T::max, 1}), 1};
      }
      for (const Block<P>& block : blocks) inputs_[copy].push_back(&block);
    }
    return operands_.size() - 1;
  }

  /// An operand inside the circuit.
  Numeral read(Circuit& circuit, std::size_t number) const;

  /// Makes a numeral the next output of the circuit, as a T.
  template <class T>
  static void write(Circuit& circuit, const Numeral& numeral) {
    if constexpr (is_small<T>) {
      const Wire upper = numeral.digits.size() > 1 ? numeral.digits[1] : Wire{};
      circuit.output(circuit.lookup(upper, numeral.digits[0], [](int a, int b) { return 4 * a + b; }));
    } else {
      output(circuit, numeral, ValueTraits<T, P>::norm);
    }
  }

  void run(FunctionRef<void(Circuit&)> build);

  /// The next output of one copy.
  template <class T>
  Encrypted<T, P> take(std::size_t copy) {
    std::vector<Block<P>> blocks;
    for (; blocks.size() < ValueTraits<T, P>::blocks; outputs_[copy].pop_front())
      blocks.push_back(std::move(outputs_[copy].front()));
    return Access::make<Encrypted<T, P>>(engine_, std::move(blocks));
  }

 private:
  struct Operand {
    std::size_t first_slot;
    IntegerShape shape;
    bool small;
  };

  /// With the bounds of all copies. A block without noise has no mask either, so its value is in plain view.
  Wire input(Circuit& circuit, std::size_t slot) const {
    std::uint64_t largest = 0;
    double norm = 0;
    bool constant = true;
    for (const auto& blocks : inputs_) {
      largest = std::max(largest, blocks[slot]->largest);
      norm = std::max(norm, blocks[slot]->norm);
      constant = constant && norm == 0 && blocks[slot]->sample.body() == inputs_[0][slot]->sample.body();
    }
    if (constant || largest == 0)
      return Wire::constant(constant ? static_cast<int>(decode<4>(inputs_[0][slot]->sample.body())) : 0);
    return circuit.input(slot, static_cast<int>(largest), std::max(norm, 1.0));
  }

  std::size_t copies_;
  SharedEngine<P> engine_;
  std::vector<Operand> operands_;
  std::vector<std::vector<const Block<P>*>> inputs_;
  std::deque<Block<P>> refreshed_;
  std::vector<std::deque<Block<P>>> outputs_;
};

template <class P>
Numeral Program<P>::read(Circuit& circuit, std::size_t number) const {
  const auto [first, shape, small] = operands_[number];
  Numeral numeral{{}, shape};
  for (unsigned i = 0; i < shape.digits(); ++i) {
    const int mask = (1 << shape.digit_bits(i)) - 1;
    numeral.digits.push_back(
        small ? circuit.lookup(input(circuit, first), [&](int value) { return value >> (2 * i) & mask; })
              : input(circuit, first + i));
  }
  return numeral;
}

template <class P>
void Program<P>::run(FunctionRef<void(Circuit&)> build) {
  const DefaultFloatingPoint environment;
  const Circuit circuit = plan(circuit_model<P>(engine_->options(), engine_->threads()), copies_, build);
  const Schedule schedule(circuit);
  outputs_.resize(copies_);
  // Enough copies to fill the batches of every thread, but no more than about a quarter of a gigabyte.
  const std::size_t threads = engine_->threads();
  const std::size_t together = std::clamp(16384 / (schedule.rotations + 1), threads, bootstrap_run * threads);
  for (std::size_t first = 0; first < copies_; first += together) {
    const std::size_t count = std::min(together, copies_ - first);
    std::vector<const Block<P>*> inputs;
    for (std::size_t copy = first; copy < first + count; ++copy)
      inputs.insert(inputs.end(), inputs_[copy].begin(), inputs_[copy].end());
    const CircuitRun<P> finished(circuit, schedule, *engine_, inputs, count);
    for (std::size_t copy = 0; copy < count; ++copy) {
      for (const Wire& wire : circuit.outputs()) {
        Block<P>& block = outputs_[first + copy].emplace_back();
        finished.read(block.sample, wire, copy);
        block.largest = static_cast<std::uint64_t>(wire.high);
        block.norm = std::sqrt(circuit.noise(wire));
      }
    }
  }
}

}  // namespace tfhepp2::detail
