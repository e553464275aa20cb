#pragma once

// The nodes that take or give samples of a set's `CircuitSet`, on real samples.

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/lut/vertical_packing.hpp"
#include "tfhepp2/runtime/cpu_backend.hpp"

namespace tfhepp2::detail {

template <class P>
struct CircuitKernels {
  static void prepare(const Backend& backend);
  static void run(const Backend& backend, const Work& work, Workspace& workspace);
  static constexpr Kernels kernels{prepare, run};

 private:
  using C = typename P::CircuitSet;
  using Ring = typename C::Ring;

  /// Tables and selectors, whose inputs `switch_key` takes to the circuit set.
  template <class SwitchKey>
  static void rotate(const CircuitKeys<P>& keys, const SwitchKey& switch_key, const Work& work, Workspace& workspace) {
    if (work.node(0).kind == Kind::table) return run_tables<C>(keys.rotation, switch_key, work, workspace);
    const auto switched = workspace.borrow<InputTlwe<C>>(work.size());
    switch_operands(switched, switch_key, work, workspace);
    const auto selectors = workspace.borrow<Selector<C>>(work.size());
    make_selectors<TableLayout::interleaved, 0>(selectors, keys.rotation, keys.embedding, keys.mask_rows, switched,
                                                workspace);
    for (std::size_t i = 0; i < work.size(); ++i) store_words(*work.output(i), selectors[i]);
  }

  static PackedTable<Ring> clear_table(const TableData& table, unsigned bits) {
    return {bits, table.outputs, [&](std::size_t index, std::size_t output) {
              return to_torus<typename Ring::Torus>(table.entries[index * table.outputs + output]);
            }};
  }

  static PackedTable<Ring, Trlwe<Ring>> hidden_table(const TableData& table, unsigned bits) {
    std::vector<Trlwe<Ring>> vectors(PackedTable<Ring>::vector_count(bits, table.outputs));
    for (std::size_t i = 0; i < vectors.size(); ++i)
      load_words(vectors[i], table.hidden.data() + i * vectors[i].words().size_bytes());
    return {bits, table.outputs, std::move(vectors)};
  }

  static void look_up(const Work& work, std::size_t i, Simd simd, Workspace& workspace) {
    const unsigned bits = work.node(i).operands;
    const auto rows = workspace.borrow<Selector<C>>(bits);
    for (std::size_t bit = 0; bit < bits; ++bit)
      load_words(rows[bit], work.samples[work.graph->terms(work.operand(i, bit))[0].source]->bytes.data());
    const auto selectors = to_fourier<Ring, typename C::CircuitGadget>(rows, simd, workspace);
    const NodeTable& table = work.table(i);
    const auto entries = workspace.borrow<OutputTlwe<C>>(table.outputs);
    if (table.hidden.empty()) {
      vertical_lookup(entries, selectors, table.form([&] { return clear_table(table, bits); }), workspace);
    } else {
      vertical_lookup(entries, selectors, table.form([&] { return hidden_table(table, bits); }), workspace);
    }
    for (std::size_t j = 0; j < entries.size(); ++j) {
      if (work.output(i, j) != nullptr) store_words(*work.output(i, j), entries[j]);
    }
  }
};

template <class P>
void CircuitKernels<P>::prepare(const Backend& backend) {
  static_cast<void>(CpuBackend<P>::of(backend).circuit_keys());
}

template <class P>
void CircuitKernels<P>::run(const Backend& backend, const Work& work, Workspace& workspace) {
  const auto& cpu = CpuBackend<P>::of(backend);
  const CircuitKeys<P>& keys = cpu.circuit_keys();
  const Node& node = work.node(0);
  if (node.kind == Kind::packed) {
    for (std::size_t i = 0; i < work.size(); ++i) look_up(work, i, backend.simd, workspace);
  } else if (node.to == Sort::block) {
    run_tables<P>(cpu.key().rotation, keys.back, work, workspace);
  } else if (node.from == Sort::block) {
    rotate(keys, keys.into, work, workspace);
  } else {
    rotate(keys, cpu.loop_key(), work, workspace);
  }
}

}  // namespace tfhepp2::detail
