#pragma once

// The nodes of the tree method on real samples: `Kind::multi_value` and `Kind::pick`.

#include <cstddef>
#include <vector>

#include "tfhepp2/bootstrap/multi_value.hpp"
#include "tfhepp2/keyswitch/table_packing.hpp"
#include "tfhepp2/runtime/cpu_backend.hpp"

namespace tfhepp2::detail {

template <class P>
struct TreeKernels {
  static void prepare(const Backend& backend);
  static void run(const Backend& backend, const Work& work, Workspace& workspace);
  static constexpr Kernels kernels{prepare, run};

 private:
  using Ring = typename P::Ring;

  static const auto& factored(const NodeTable& table) {
    return table.form([&] {
      std::vector<FactoredTable<Ring, 4>> outputs;
      for (std::size_t first = 0; first < table.entries.size(); first += 16)
        outputs.emplace_back([&](std::size_t m) { return table.entries[first + m] / coarse_unit; });
      return outputs;
    });
  }
};

template <class P>
void TreeKernels<P>::prepare(const Backend& backend) {
  static_cast<void>(CpuBackend<P>::of(backend).trace_key());
}

template <class P>
void TreeKernels<P>::run(const Backend& backend, const Work& work, Workspace& workspace) {
  const auto& cpu = CpuBackend<P>::of(backend);
  const auto switched = workspace.borrow<InputTlwe<P>>(work.size());
  switch_operands(switched, cpu.key().key_switch, work, workspace, set_shape<P>.compensation);
  const auto samples = workspace.borrow<OutputTlwe<P>>(16);
  if (work.node(0).kind == Kind::multi_value) {
    const auto extract_all = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
      const auto& tables = factored(work.table(i));
      for (std::size_t j = 0; j < tables.size(); ++j) {
        if (work.output(i, j) == nullptr) continue;
        multi_value_extract(samples[0], accumulator, tables[j]);
        store_words(*work.output(i, j), samples[0]);
      }
    };
    return rotate_constant<P>(cpu.key().rotation, switched, to_torus<typename Ring::Torus>(coarse_unit), extract_all,
                              workspace);
  }
  const auto pack_entries = [&](Trlwe<Ring>& accumulator, std::size_t i) {
    for (std::size_t m = 0; m < samples.size(); ++m) read_operand(samples[m], work, i, 1 + m);
    pack_table<4>(accumulator, cpu.trace_key(), samples, workspace);
  };
  const auto extract = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
    sample_extract(samples[0], accumulator);
    store_words(*work.output(i), samples[0]);
  };
  rotate_each(cpu.key().rotation, work.size(), each_of(switched), pack_entries, extract, workspace);
}

}  // namespace tfhepp2::detail
