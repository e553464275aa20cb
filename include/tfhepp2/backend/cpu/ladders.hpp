#pragma once

// The nodes that read an upload and compute on ladders, on real samples.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/backend/cpu/selectors.hpp"
#include "tfhepp2/backend/cpu/tables.hpp"

namespace tfhepp2::detail {

/// `Kind::waves`. Only even rotations are left after the modulus switch, so the two levels never mix.
template <class P, class SwitchKey>
void rotate_waves(const RotationKey<QuietSet<P>>& key, const SwitchKey& switch_key, const Work& work,
                  Workspace& workspace) {
  using Ring = typename P::Ring;
  const auto switched = workspace.borrow<InputTlwe<P>>(work.size());
  switch_operands(switched, switch_key, work, workspace, set_shape<P>.compensation);
  for (InputTlwe<P>& sample : switched) sample.add_to_phase(to_torus<typename P::Lwe::Torus>(Phase{turn / 32}));
  const auto load = [&](Trlwe<Ring>& accumulator, std::size_t i) {
    accumulator.set_zero();
    for (std::size_t j = 0; j < Ring::degree; ++j) accumulator.body()[j] = half_lean_weight(j % LeanGadget::levels);
    mark_test_vector<QuietSet<P>>(accumulator, work, i);
  };
  const auto finish = [&](std::size_t i, const Trlwe<Ring>& accumulator) { store_words(*work.output(i), accumulator); };
  rotate_each<1>(key, work.size(), each_of(switched), load, finish, workspace);
}

template <class Ring>
class LadderKernels {
  using Torus = std::uint64_t;
  using Words = std::span<Torus>;
  static constexpr std::size_t n = Ring::degree;

 public:
  /// `Kind::digits`, which takes no key.
  static void extract_digits(const Work& work, Workspace& workspace) {
    const auto page = workspace.borrow<Trlwe<Ring>>();
    const auto block = workspace.borrow<Tlwe<Extracted<Ring>>>();
    for (std::size_t i = 0; i < work.size(); ++i) {
      const NodeTable& table = work.table(i);
      const std::size_t each = table.stride;
      load_words(page[0], work.source(i, 0).bytes.data());
      for (std::size_t j = 0; j < table.outputs; ++j) {
        if (work.output(i, j) == nullptr) continue;
        block[0].set_zero();
        for (std::size_t bit = each * j; bit < std::min(each * (j + 1), table.entries.size()); ++bit)
          add_extracted(block[0], page[0], static_cast<std::size_t>(table.entries[bit]), table.unit << bit % each);
        store_words(*work.output(i, j), block[0]);
      }
    }
  }

  /// The nodes from lists to lists and to selectors. Their outputs hold anything at first.
  static void run(const LadderKeys<Ring>& keys, const Work& work, Workspace& workspace) {
    for (std::size_t i = 0; i < work.size(); ++i) {
      const LadderKernels own(keys, work, i, workspace);
      const Node& node = work.node(i);
      if (node.kind == Kind::polynomial) {
        own.add_up();
      } else if (node.kind == Kind::merge) {
        own.merge_page();
      } else if (node.kind == Kind::wave_selectors) {
        own.select_by_waves();
      } else if ((node.to == Sort::list ? work.source(i, 2).sort : node.to) == Sort::lean) {
        own.template run_with<LeanGadget>();
      } else {
        own.template run_with<FineGadget>();
      }
    }
  }

 private:
  LadderKernels(const LadderKeys<Ring>& keys, const Work& work, std::size_t step, Workspace& workspace)
      : keys_(&keys), work_(&work), step_(step), workspace_(&workspace) {}

  [[nodiscard]] const NodeTable& table() const { return work_->table(step_); }
  [[nodiscard]] Words output() const { return work_->output(step_)->template words<Torus>(); }
  /// Null for zero.
  [[nodiscard]] const Torus* operand(std::size_t which) const {
    return work_->operand(step_, which).terms == 0 ? nullptr
                                                   : work_->source(step_, which).template words<Torus>().data();
  }

  static double* matrix_in(Sample& selector) { return selector.words<double>().data(); }

  /// The matrix of an output, or null if nothing needs it.
  [[nodiscard]] double* selector_for(std::size_t which) const {
    Sample* out = work_->output(step_, which);
    return out == nullptr ? nullptr : matrix_in(*out);
  }

  [[nodiscard]] const Torus* blank() const { return keys_->blank.words().data(); }

  template <class G>
  void run_with() const {
    if (work_->node(step_).to == Sort::list) return choose<G>();
    SelectorMaker<Ring, G> maker(*keys_, *workspace_);
    const std::size_t first = table().place;
    const auto entry = [&](std::size_t i) { return static_cast<std::size_t>(table().entries[i]); };
    if (work_->node(step_).kind == Kind::word_selector)
      return maker.select_word(selector_for(0), operand(0), first, entry(0));
    std::array<double*, bit_group> selectors{};
    for (std::size_t i = 0; i < table().entries.size(); ++i) selectors[entry(i)] = selector_for(i);
    maker.select_bits(selectors, operand(0), first);
  }

  void select_by_waves() const {
    std::array<double*, wave_bits> selectors{};
    for (std::size_t bit = 0; bit < wave_bits; ++bit) selectors[bit] = selector_for(bit);
    SelectorMaker<Ring, LeanGadget>(*keys_, *workspace_).select_by_waves(selectors, operand(0));
  }

  /// The error of a product is a function of its digits. Ladders of one page have one mask, and a program may choose
  /// one ladder many times, so their errors would add up in step. A multiple of a zero, which differs from node to
  /// node, gives each product digits of its own.
  template <class G>
  void choose() const {
    typename FourierTrgsw<Ring, G>::Multiplier engine(keys_->trace.simd(), *workspace_);
    const std::uint64_t mark =
        hash_in(hash_in(work_->graph->salt(), work_->step(step_).node), 1) >> (64 - mark_bits) | 1U;
    const auto read = [&](const Torus* in) { return in == nullptr ? blank() : in; };
    const Torus* if_zero = read(operand(1));
    const Factors<Torus, 3> difference{{read(operand(0)), if_zero, keys_->zero.words().data()},
                                       work_->node(step_).kind == Kind::choice ? mark : 0};
    // A selector is seldom in the second cache, so the next one of the chain is fetched meanwhile.
    Sample& selector = work_->source(step_, 2);
    const Sample* next = next_selector(selector);
    engine.product(output().data(), if_zero, difference, matrix_in(selector),
                   Upcoming((next != nullptr ? *next : selector).bytes));
  }

  /// The first other one that a later step reads, or null.
  [[nodiscard]] const Sample* next_selector(const Sample& own) const {
    const Work later{work_->graph, work_->plan, work_->later, work_->samples};
    for (std::size_t i = 0; i < later.size(); ++i) {
      const bool chooses = later.node(i).kind == Kind::choice || later.node(i).kind == Kind::clear_choice;
      if (chooses && &later.source(i, 2) != &own) return &later.source(i, 2);
    }
    return nullptr;
  }

  void add_up() const {
    const std::size_t terms = table().entries.size() / 2;
    if (terms == 0) std::ranges::fill(output(), 0);
    for (std::size_t j = 0; j < terms; ++j) {
      const Multiple term{operand(j), static_cast<Torus>(table().entries[2 * j + 1])};
      add_turned<n>(keys_->trace.simd(), output().data(), static_cast<std::size_t>(table().entries[2 * j]), term,
                    {j == 0 ? blank() : output().data()}, false);
    }
    for (std::size_t j = 0; 8 * j < table().hidden.size(); ++j) output()[n + j * table().stride] += table().word(j);
  }

  void merge_page() const {
    std::size_t slots = 0;
    for (const Phase width : table().entries) slots += static_cast<std::size_t>(width);
    const auto page = workspace_->borrow<Trlwe<Ring>>();
    std::size_t next = 0;
    merge(page[0], std::bit_ceil(slots), next);
    store_words(*work_->output(step_), page[0]);
  }

  /// Takes the pieces from `next` on that fill so many slots, as `TraceKey` takes those of a list.
  void merge(Trlwe<Ring>& out, std::size_t slots, std::size_t& next) const {
    if (std::cmp_equal(table().entries[next], slots)) {
      const Torus* words = operand(next++);
      words == nullptr ? out.set_zero() : void(std::copy_n(words, 2 * n, out.words().data()));
      return;
    }
    const unsigned step = exact_log2(2 * slots);
    merge(out, slots / 2, next);
    if (next == table().entries.size()) return keys_->trace.step(out, step, *workspace_);
    const auto odd = workspace_->borrow<Trlwe<Ring>>();
    merge(odd[0], slots / 2, next);
    keys_->trace.join(out, odd[0], step, *workspace_);
  }

  const LadderKeys<Ring>* keys_;
  const Work* work_;
  std::size_t step_;
  Workspace* workspace_;
};

}  // namespace tfhepp2::detail
