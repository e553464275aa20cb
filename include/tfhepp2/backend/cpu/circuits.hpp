#pragma once

// The nodes that take or give samples of a set's `CircuitSet`, on real samples.

#include <cstddef>
#include <utility>
#include <vector>

#include "tfhepp2/backend/cpu/tables.hpp"
#include "tfhepp2/lut/vertical_packing.hpp"

namespace tfhepp2::detail {

template <class P>
class CpuBackend;

template <class P>
struct CircuitKernels {
  static void run(const CpuBackend<P>& cpu, const Work& work, Workspace& workspace);

 private:
  using C = typename P::CircuitSet;
  using Ring = typename C::Ring;
  using Torus = typename Ring::Torus;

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
              return to_torus<Torus>(table.entries[index * table.outputs + output]);
            }};
  }

  static PackedTable<Ring, Trlwe<Ring>> hidden_table(const TableData& table, unsigned bits) {
    std::vector<Trlwe<Ring>> vectors(PackedTable<Ring>::vector_count(bits, table.outputs));
    for (std::size_t i = 0; i < vectors.size(); ++i)
      load_words(vectors[i], table.hidden.data() + i * vectors[i].words().size_bytes());
    return {bits, table.outputs, std::move(vectors)};
  }

  /// It is kept with the sample, since many CMUXes read one selector.
  static const FourierSelector<C>& transformed(Sample& sample, Simd simd, Workspace& workspace) {
    return sample.forms.get([&]() -> FourierSelector<C> {
      const auto rows = workspace.borrow<Selector<C>>();
      load_words(rows[0], sample.bytes.data());
      return to_fourier<Ring, typename C::CircuitGadget>(rows, simd, workspace)[0];
    });
  }

  static void choose(const Work& work, std::size_t i, Simd simd, Workspace& workspace) {
    const auto rings = workspace.borrow<Trlwe<Ring>>(2);
    const bool has_choice = work.node(i).operands > 1;
    for (std::size_t which = 0; which < (has_choice ? 2U : 1U); ++which) {
      combine_words<Torus>(rings[which].words(), work.graph->wire(work.operand(i, which)), work.samples);
      Torus* word = rings[which].body().data();
      for (const Phase phase : work.clear_polynomial(i, which)) {
        *word = Arithmetic<Torus>::add(*word, to_torus<Torus>(phase));
        ++word;
      }
    }
    if (work.table(i).exponent != 0) multiply_by_monomial(rings[0], work.table(i).exponent);
    if (has_choice) cmux(rings[0], transformed(work.source(i, 2), simd, workspace), rings[0], rings[1], workspace);
    store_words(*work.output(i), rings[0]);
  }

  static void extract(const Work& work, std::size_t i, Workspace& workspace) {
    const auto ring = workspace.borrow<Trlwe<Ring>>();
    const auto entry = workspace.borrow<OutputTlwe<C>>();
    load_words(ring[0], work.source(i, 0).bytes.data());
    for (std::size_t j = 0; j < work.step(i).outputs; ++j) {
      if (work.output(i, j) == nullptr) continue;
      sample_extract(entry[0], ring[0], j * std::size_t{work.table(i).stride});
      store_words(*work.output(i, j), entry[0]);
    }
  }

  /// Only a circuit set with a trace has such nodes.
  static void pack_entries([[maybe_unused]] const CircuitKeys<P>& keys, [[maybe_unused]] const Work& work,
                           [[maybe_unused]] std::size_t i, [[maybe_unused]] Workspace& workspace) {
    if constexpr (HasTrace<C>) {
      const auto entries = workspace.borrow<OutputTlwe<C>>(work.node(i).operands);
      const auto ring = workspace.borrow<Trlwe<Ring>>();
      for (std::size_t j = 0; j < entries.size(); ++j) read_operand(entries[j], work, i, j);
      pack(ring, keys.embedding, entries, workspace);
      store_words(*work.output(i), ring[0]);
    }
  }

  static void look_up(const Work& work, std::size_t i, Simd simd, Workspace& workspace) {
    const unsigned bits = work.node(i).operands;
    const auto rows = workspace.borrow<Selector<C>>(bits);
    for (std::size_t bit = 0; bit < bits; ++bit) load_words(rows[bit], work.source(i, bit).bytes.data());
    const auto selectors = to_fourier<Ring, typename C::CircuitGadget>(rows, simd, workspace);
    const NodeTable& table = work.table(i);
    const auto entries = workspace.borrow<OutputTlwe<C>>(table.outputs);
    if (table.hidden.empty()) {
      vertical_lookup(entries, selectors, table.forms.get([&] { return clear_table(table, bits); }), workspace);
    } else {
      vertical_lookup(entries, selectors, table.forms.get([&] { return hidden_table(table, bits); }), workspace);
    }
    for (std::size_t j = 0; j < entries.size(); ++j) {
      if (work.output(i, j) != nullptr) store_words(*work.output(i, j), entries[j]);
    }
  }
};

template <class P>
void CircuitKernels<P>::run(const CpuBackend<P>& cpu, const Work& work, Workspace& workspace) {
  const CircuitKeys<P>& keys = cpu.circuit_keys();
  const Node& node = work.node(0);
  if (!node.rotates()) {
    for (std::size_t i = 0; i < work.size(); ++i) {
      if (node.kind == Kind::cmux) choose(work, i, cpu.simd, workspace);
      if (node.kind == Kind::extract) extract(work, i, workspace);
      if (node.kind == Kind::pack) pack_entries(keys, work, i, workspace);
      if (node.kind == Kind::packed) look_up(work, i, cpu.simd, workspace);
    }
  } else if (SharesRingKey<P> && node.kind == Kind::table) {
    run_tables<P>(cpu.key().rotation, cpu.key().key_switch, work, workspace);
  } else if (node.to == Sort::block) {
    run_tables<P>(cpu.key().rotation, keys.back, work, workspace);
  } else if (node.from == Sort::block) {
    rotate(keys, keys.into, work, workspace);
  } else {
    rotate(keys, cpu.loop_key(), work, workspace);
  }
}

}  // namespace tfhepp2::detail
