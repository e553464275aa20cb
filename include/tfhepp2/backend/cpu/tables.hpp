#pragma once

// `Kind::table` on real samples, and what the other kernels share with it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/backend/sample_words.hpp"
#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// Operand `which` of step i, shifted as its table asks.
template <class Lwe>
void read_operand(Tlwe<Lwe>& out, const Work& work, std::size_t i, std::size_t which = 0) {
  Wire wire = work.graph->wire(work.operand(i, which));
  wire.offset += work.shift(i);
  combine_words<typename Lwe::Torus>(out.words(), wire, work.samples);
}

/// The first operand of each step, switched to the key of a rotation. Neighbours with one operand share the work.
template <class From, class To, class G>
void switch_operands(std::span<Tlwe<To>> out, const KeySwitchKey<From, To, G>& key, const Work& work,
                     Workspace& workspace, Compensation compensation = Compensation::mean) {
  const auto in = workspace.borrow<Tlwe<From>>(work.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < work.size(); ++i) {
    if (!work.repeats_operand(i)) read_operand(in[count++], work, i);
  }
  key_switch(out.first(count), key, in.first(count), workspace, compensation);
  // The results lie at the front. They are spread out from the back, so that none is overwritten before it is read.
  for (std::size_t i = work.size(); i > count;) {
    out[--i] = out[count - 1];
    if (!work.repeats_operand(i)) --count;
  }
}

/// A rotation is deterministic, so related tables on one input would give related noise. A mark in the last bit that
/// the gadget keeps changes how the accumulator is whitened, and so every digit.
template <class S>
void mark_test_vector([[maybe_unused]] Trlwe<typename S::Ring>& accumulator, [[maybe_unused]] const Work& work,
                      [[maybe_unused]] std::size_t i) {
  if constexpr (takes_integers<S>) {
    const std::uint64_t mark = work.mark(i);
    for (std::size_t bit = 0; bit < 64; ++bit)
      accumulator.body()[bit] +=
          Arithmetic<typename S::Ring::Torus>::from_fraction(mark >> bit & 1U, rotation_shape<S>.gadget.bits());
  }
}

/// Loads the test vector of step i for a rotation of the set S.
template <class S>
void load_test_vector(Trlwe<typename S::Ring>& accumulator, const Work& work, std::size_t i) {
  using Torus = typename S::Ring::Torus;
  const NodeTable& table = work.table(i);
  const auto body = accumulator.body();
  if (table.hidden.empty()) {
    accumulator.set_zero();
    const std::size_t run = body.size() / table.entries.size();
    for (std::size_t j = 0; j < table.entries.size(); ++j)
      std::fill_n(body.data() + j * run, run, to_torus<Torus>(table.entries[j]));
  } else {
    load_words(accumulator, table.hidden.data());
  }
  mark_test_vector<S>(accumulator, work, i);
}

/// Stores output `which` of the table of step i.
template <class Lwe>
void store_output(Tlwe<Lwe>& sample, const Work& work, std::size_t i, std::size_t which) {
  sample.add_to_phase(to_torus<typename Lwe::Torus>(work.table(i).bias));
  store_words(*work.output(i, which), sample);
}

/// Tables whose inputs `switch_key` takes to the set S, and whose outputs stay under its ring key.
template <class S, class SwitchKey>
void run_tables(const RotationKey<S>& key, const SwitchKey& switch_key, const Work& work, Workspace& workspace,
                Compensation compensation = Compensation::mean) {
  const auto switched = workspace.borrow<InputTlwe<S>>(work.size());
  switch_operands(switched, switch_key, work, workspace, compensation);
  const auto extracted = workspace.borrow<OutputTlwe<S>>();
  const auto finish = [&](std::size_t i, const Trlwe<typename S::Ring>& accumulator) {
    for (std::size_t j = 0; j < work.step(i).outputs; ++j) {
      if (work.output(i, j) == nullptr) continue;
      sample_extract(extracted[0], accumulator, j * S::Ring::degree / work.step(i).outputs);
      store_output(extracted[0], work, i, j);
    }
  };
  rotate_each(
      key, work.size(), each_of(switched),
      [&](Trlwe<typename S::Ring>& accumulator, std::size_t i) { load_test_vector<S>(accumulator, work, i); }, finish,
      workspace);
}

}  // namespace tfhepp2::detail
