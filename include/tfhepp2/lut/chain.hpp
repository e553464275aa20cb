#pragma once

#include <cstddef>

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/bootstrap/variant_noise.hpp"

namespace tfhepp2 {

/// The chaining method of Guimaraes, Borin and Aranha: each bootstrap's output goes into the next one's input. It suits
/// whatever has a carry, and its outputs have the noise of one bootstrap. Runs `count` chains of `steps` steps as
/// batches, over the workspace's threads.
///
/// - `select(sample, item, step)` gets the previous step's output, or zero, under the extracted ring key. It turns that
///   into the step's input by linear operations.
/// - `tables` is one test vector for all steps, or a range with one for each. Throws `SizeError` on another length.
/// - `emit(item, step, accumulator)` gets the rotated vector, to extract what it wants to keep.
template <class P, class Select, class Tables, class Emit>
void chain(const BootstrapKey<P>& key, std::size_t count, std::size_t steps, const Select& select, const Tables& tables,
           const Emit& emit, Workspace& workspace) {
  using Ring = typename P::Ring;
  static_assert(detail::allows_failure<P>(detail::log2_misreading<P>(noise::blind_rotation<P>, table_bits<P>)),
                "a step of a chain fails more often than 2^-64 on this set. Take fewer bits. A set for experiments can "
                "say allow_high_failure");
  const auto load = detail::table_loader<Ring>(tables, steps);
  workspace.for_each_run(count, detail::bootstrap_run, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto states = own.borrow<detail::OutputTlwe<P>>(size);
    const auto switched = own.borrow<detail::InputTlwe<P>>(size);
    for (auto& state : states) state.set_zero();
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t i = 0; i < size; ++i) select(states[i], first + i, step);
      key_switch(switched, key.key_switch, states, own, set_shape<P>.compensation);
      const auto finish = [&](std::size_t i, const Trlwe<Ring>& accumulator) {
        sample_extract(states[i], accumulator);
        emit(first + i, step, accumulator);
      };
      detail::rotate_each(
          key.rotation, size, detail::each_of(switched),
          [&](auto& accumulator, std::size_t /*i*/) { load(accumulator, step); }, finish, own);
    }
  });
}

}  // namespace tfhepp2
