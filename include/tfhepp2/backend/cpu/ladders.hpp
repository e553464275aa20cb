#pragma once

// The nodes that read an upload and compute on ladders, on real samples.
//
// Step l of the trace substitutes X^(2^l + 1) for X. Of the coefficients at the multiples of N / 2^l, that keeps the
// even ones and negates the odd ones. So the sum with the image has the former twice, and the difference the latter.
// The splitting is that of Chen, Chillotti and Ren, "Onion Ring ORAM".

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "tfhepp2/backend/cpu/tables.hpp"
#include "tfhepp2/scheme/ladder_keys.hpp"

namespace tfhepp2::detail {

/// The bytes of a selector's sample, whose transforms start on a cache line.
template <class Ring, class G>
inline constexpr std::size_t selector_bytes = FourierTrgsw<Ring, G>::memory_bytes + cache_line;

constexpr std::uint64_t half_lean_weight(std::size_t level) {
  return std::uint64_t{1} << (63 - LeanGadget::base_bits * (level + 1));
}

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
      const auto each = static_cast<std::size_t>(table.shift);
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
  template <class G>
  using Multiplier = typename FourierTrgsw<Ring, G>::Multiplier;

  LadderKernels(const LadderKeys<Ring>& keys, const Work& work, std::size_t step, Workspace& workspace)
      : keys_(&keys), work_(&work), step_(step), workspace_(&workspace) {}

  [[nodiscard]] const NodeTable& table() const { return work_->table(step_); }
  [[nodiscard]] Words output() const { return work_->output(step_)->template words<Torus>(); }
  /// Null for zero.
  [[nodiscard]] const Torus* operand(std::size_t which) const {
    return work_->operand(step_, which).terms == 0 ? nullptr
                                                   : work_->source(step_, which).template words<Torus>().data();
  }

  static double* matrix_in(Sample& selector) {
    void* start = selector.bytes.data();
    std::size_t room = selector.bytes.size();
    return static_cast<double*>(std::align(cache_line, room - cache_line, start, room));
  }

  /// out -= the sum of some rows times their factors.
  template <std::size_t Rows>
  void subtract(Words out, const std::array<const Torus*, Rows>& rows, const std::array<Torus, Rows>& factors) const {
    dispatch(keys_->trace.simd(),
             [&](auto path) { subtract_rows<Rows>(path, out.data(), 0, 1, rows.data(), out.size(), factors.data()); });
  }

  /// As `add_rotated`, on the key's SIMD path.
  void add_turned(Words out, const Torus* in, std::size_t exponent, Torus factor) const {
    const std::size_t shift = exponent % n;
    if (exponent % (2 * n) >= n) factor = -factor;
    for (std::size_t first = 0; first < 2 * n; first += n) {
      subtract<1>(out.subspan(first, shift), {in + first + n - shift}, {factor});
      subtract<1>(out.subspan(first + shift, n - shift), {in + first}, {-factor});
    }
  }

  template <class G>
  void run_with() const {
    Multiplier<G> engine(keys_->trace.simd(), *workspace_);
    if (work_->node(step_).to == Sort::list) return choose(engine);
    // The body rows of all that is selected, each coefficient times a weight of the gadget. Splitting multiplies by 32.
    const bool is_word = work_->node(step_).kind == Kind::word_selector;
    const std::size_t width = is_word ? static_cast<std::size_t>(table().entries[0]) : bit_group;
    const auto rows = workspace_->borrow<Trlwe<Ring>>(G::levels);
    for (unsigned level = 0; level < G::levels; ++level) {
      const Torus weight = Torus{1} << (bit_place - G::base_bits * (level + 1));
      rows[level].set_zero();
      add_turned(rows[level].words(), operand(0), 2 * n - static_cast<std::size_t>(table().shift),
                 is_word ? weight : weight / bit_group);
      for (unsigned step = exact_log2(4 * width); step <= exact_log2(n); ++step)
        keys_->trace.step(rows[level], step, *workspace_);
    }
    is_word ? complete(engine, rows, *work_->output(step_)) : split(engine, rows, 0, 1);
  }

  /// The rows hold the bits whose places in the group are `first` modulo `period`. The upper half of a page is zero, so
  /// the last step of the trace is not needed.
  template <class Engine>
  void split(Engine& engine, std::span<Trlwe<Ring>> rows, std::size_t first, std::size_t period) const {
    const auto wanted = [&](std::size_t place, std::size_t modulus) {
      return std::ranges::find_if(table().entries, [&](Phase bit) { return std::size_t(bit) % modulus == place; });
    };
    if (period == bit_group) {
      Sample* out = work_->output(step_, static_cast<std::size_t>(wanted(first, period) - table().entries.begin()));
      if (out != nullptr) complete(engine, rows, *out);
      return;
    }
    const bool has_odd = wanted(first + period, 2 * period) != table().entries.end();
    const auto odd = workspace_->borrow<Trlwe<Ring>>(rows.size());
    for (std::size_t level = 0; level < rows.size(); ++level)
      part(rows[level], has_odd ? &odd[level] : nullptr, exact_log2(2 * bit_group / period));
    if (wanted(first, 2 * period) != table().entries.end()) split(engine, rows, first, 2 * period);
    if (has_odd) split(engine, odd, first + period, 2 * period);
  }

  /// Of the coefficients at the multiples of N / 2^step, a sample keeps twice the even ones, and another takes twice
  /// the odd ones in their places. The difference with the image is twice the sample less the sum.
  void part(Trlwe<Ring>& even, Trlwe<Ring>* odd, unsigned step) const {
    const std::size_t back = 2 * n - (n >> step);
    if (odd != nullptr) {
      odd->set_zero();
      add_turned(odd->words(), even.words().data(), back, 2);
    }
    add_automorphism(even, keys_->trace, step - 1, (std::size_t{1} << step) + 1, even, *workspace_);
    if (odd != nullptr) add_turned(odd->words(), even.words().data(), back, ~Torus{});
  }

  /// Wave p stands at coefficient p N / 8, and is half a weight if the number plus p is below 8 modulo 16, or else
  /// minus that. So it tells whether the three low bits are below 8 - p, negated by the top bit. Bit i changes at each
  /// multiple of 2^i, so it is the alternating sum of those waves. Wave 0 tells the top bit.
  void select_by_waves() const {
    constexpr unsigned levels = LeanGadget::levels;
    constexpr std::size_t count = std::size_t{wave_bits} * levels;
    const auto rows = workspace_->borrow<Trlwe<Ring>>(count);
    const auto sums = workspace_->borrow<Tlwe<Extracted<Ring>>>(count);
    load_words(rows[0], work_->source(step_, 0).bytes.data());
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t bit = row / levels;
      sums[row].set_zero();
      sums[row].add_to_phase(half_lean_weight(row % levels));
      if (bit + 1 == wave_bits) add_extracted(sums[row], rows[0], row % levels, -1);
      for (std::size_t k = 1; k << bit < 8; ++k)
        add_extracted(sums[row], rows[0], (k << bit) * n / 8 + row % levels, k % 2 == 1 ? -1 : 1);
      for (Torus& word : sums[row].words()) word = (word + count / 2) / count;  // `part` undoes this
    }
    pack(rows.first(1), keys_->trace, sums, *workspace_);
    for (std::size_t done = 1; done < count; done *= 2) {
      for (std::size_t i = 0; i < done; ++i) part(rows[i], &rows[done + i], exact_log2(count / done));
    }
    Multiplier<LeanGadget> engine(keys_->trace.simd(), *workspace_);
    for (std::size_t bit = 0; bit < wave_bits; ++bit) {
      if (Sample* out = work_->output(step_, bit)) complete(engine, rows.subspan(bit * levels, levels), *out);
    }
  }

  /// Makes the mask rows of a selector, and transforms all.
  template <class Engine>
  void complete(Engine& engine, std::span<Trlwe<Ring>> rows, Sample& out) const {
    const auto mask_row = workspace_->borrow<Trlwe<Ring>>();
    for (std::size_t level = 0; level < rows.size(); ++level) {
      std::ranges::copy(rows[level].body(), mask_row[0].mask().begin());
      std::ranges::fill(mask_row[0].body(), 0);
      add_key_product(mask_row[0].words().data(), keys_->mask_rows, 0, rows[level].mask().data(), *workspace_);
      for (std::size_t column = 0; column < 2; ++column) {
        engine.set_entry(matrix_in(out), level, column, mask_row[0].words().data() + column * n);
        engine.set_entry(matrix_in(out), rows.size() + level, column, rows[level].words().data() + column * n);
      }
    }
  }

  /// The error of a product is a function of its digits. Ladders of one page have one mask, and a program may choose
  /// one ladder many times, so their errors would add up in step. A multiple of a zero, which differs from node to
  /// node, gives each product digits of its own.
  template <class Engine>
  void choose(Engine& engine) const {
    const auto difference = workspace_->borrow<Torus>(2 * n);
    const Words words = difference;
    const std::uint64_t mark =
        hash_in(hash_in(work_->graph->salt(), work_->step(step_).node), 1) >> (64 - mark_bits) | 1U;
    const auto read = [&](Words out, const Torus* in) {
      in == nullptr ? void(std::ranges::fill(out, 0)) : void(std::copy_n(in, 2 * n, out.data()));
    };
    read(words, operand(0));
    read(output(), operand(1));
    subtract<2>(words, {output().data(), keys_->zero.words().data()},
                {1, work_->node(step_).kind == Kind::choice ? mark : 0});
    // A selector is seldom in the second cache, so it is fetched while the factor is transformed.
    const double* matrix = matrix_in(work_->source(step_, 2));
    engine.add_product(output().data(), static_cast<const Torus*>(words.data()), matrix,
                       std::as_bytes(std::span(matrix, Engine::size)));
  }

  void add_up() const {
    std::ranges::fill(output(), 0);
    for (std::size_t j = 0; 8 * j < table().hidden.size(); ++j)
      output()[n + j * static_cast<std::size_t>(table().shift)] = table().word(j);
    for (std::size_t j = 0; 2 * j < table().entries.size(); ++j) {
      add_turned(output(), operand(j), static_cast<std::size_t>(table().entries[2 * j]),
                 static_cast<Torus>(table().entries[2 * j + 1]));
    }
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
