#pragma once

// `Kind::pack`, `Kind::rotate` and `Kind::multi_value` on real samples of a set for integers.

#include <algorithm>
#include <cstddef>
#include <vector>

#include "tfhepp2/backend/cpu/tables.hpp"
#include "tfhepp2/bootstrap/multi_value.hpp"
#include "tfhepp2/keyswitch/table_packing.hpp"

namespace tfhepp2::detail {

template <class Ring, class G>
void pack_vectors(const TraceKey<Ring, G>& key, const Work& work, Workspace& workspace) {
  const auto boxes = workspace.borrow<Tlwe<Extracted<Ring>>>(box_count);
  const auto vector = workspace.borrow<Trlwe<Ring>>();
  for (std::size_t i = 0; i < work.size(); ++i) {
    for (std::size_t box = 0; box < box_count; ++box) read_operand(boxes[box], work, i, box);
    pack_table<4>(vector, key, boxes, workspace);
    store_words(*work.output(i), vector[0]);
  }
}

template <class Ring, class G>
void pack_lists(const TraceKey<Ring, G>& key, const Work& work, Workspace& workspace) {
  for (std::size_t i = 0; i < work.size(); ++i) {
    std::vector<Tlwe<Extracted<Ring>>> slots(work.node(i).operands);  // too large for a workspace to keep
    const auto list = workspace.borrow<Trlwe<Ring>>();
    for (std::size_t j = 0; j < slots.size(); ++j) read_operand(slots[j], work, i, j);
    pack(list, key, slots, workspace);
    store_words(*work.output(i), list[0]);
  }
}

template <class Ring>
const std::vector<FactoredTable<Ring, 4>>& factored_outputs(const NodeTable& table) {
  return table.forms.get([&] {
    std::vector<FactoredTable<Ring, 4>> outputs;
    for (std::size_t first = 0; first < table.entries.size(); first += box_count)
      outputs.emplace_back([&](std::size_t m) { return table.entries[first + m] / table.unit; });
    return outputs;
  });
}

/// Rotates encrypted test vectors, or the constant ones of multi-value tables.
template <class P>
void rotate_vectors(const BootstrapKey<P>& key, const Work& work, Workspace& workspace) {
  using Ring = typename P::Ring;
  const bool is_packed = work.node(0).kind == Kind::rotate;
  const auto switched = workspace.borrow<InputTlwe<P>>(work.size());
  switch_operands(switched, key.key_switch, work, workspace, set_shape<P>.compensation);
  const auto load = [&](Trlwe<Ring>& accumulator, std::size_t i) {
    if (is_packed) {
      load_words(accumulator, work.source(i, 1).bytes.data());
    } else {
      accumulator.set_zero();
      std::fill_n(accumulator.body().data(), Ring::degree, to_torus<typename Ring::Torus>(work.table(i).unit / 2));
    }
    mark_test_vector<P>(accumulator, work, i);
  };
  const auto extracted = workspace.borrow<OutputTlwe<P>>();
  const auto finish = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
    for (std::size_t j = 0; j < work.step(i).outputs; ++j) {
      if (work.output(i, j) == nullptr) continue;
      if (is_packed) {
        sample_extract(extracted[0], accumulator, j * Ring::degree / box_count);
      } else {
        multi_value_extract(extracted[0], accumulator, factored_outputs<Ring>(work.table(i))[j]);
      }
      store_words(*work.output(i, j), extracted[0]);
    }
  };
  rotate_each(key.rotation, work.size(), each_of(switched), load, finish, workspace);
}

}  // namespace tfhepp2::detail
