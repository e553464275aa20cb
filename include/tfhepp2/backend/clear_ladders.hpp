#pragma once

// The nodes that read an upload and compute on ladders, on the simulator. A selector there is the bits that it holds,
// in two words, and waves are their number.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/backend/sample_words.hpp"
#include "tfhepp2/base/words.hpp"
#include "tfhepp2/graph/bit_layout.hpp"

namespace tfhepp2::detail {

/// out += factor X^exponent in, where X^N = -1 and N is a power of two.
inline void add_turned(std::span<std::uint64_t> out, std::span<const std::uint64_t> in, int exponent, int factor) {
  const std::size_t shift = static_cast<std::size_t>(exponent) & (in.size() - 1);
  const auto weight =
      static_cast<std::uint64_t>((static_cast<std::size_t>(exponent) & in.size()) == 0 ? factor : -factor);
  add_scaled(out.subspan(shift), in.data(), weight);
  add_scaled(out.first(shift), in.data() + in.size() - shift, 0 - weight);
}

class ClearLadders {
 public:
  ClearLadders(const Work& work, std::size_t step) : work_(&work), step_(step), degree_(work.graph->model().degree) {}

  /// Its outputs are zero at first.
  TFHEPP2_RARE void run() const {
    const Kind kind = work_->node(step_).kind;
    if (kind == Kind::choice || kind == Kind::clear_choice) return choose();
    if (kind == Kind::polynomial) return add_up();
    if (kind == Kind::merge) return merge();
    if (kind == Kind::page) return expand_page(*work_, step_, 0);
    if (kind == Kind::wave_selectors) return fold_bits();
    const NodeTable& table = work_->table(step_);
    const auto bit = [&](std::size_t coefficient) { return std::uint64_t{phase_of(operand(0)[coefficient]) == 1}; };
    for (std::size_t j = 0; j < table.entries.size(); ++j) {
      const auto entry = static_cast<std::size_t>(table.entries[j]);
      Sample* out = work_->output(step_, kind == Kind::digits ? j / table.stride : j);
      if (out == nullptr) continue;
      const std::span<std::uint64_t> points = out->words<std::uint64_t>();
      if (kind == Kind::digits)
        points[0] += operand(0)[entry] * static_cast<std::uint64_t>(table.unit << j % table.stride);
      if (kind == Kind::bit_selectors) points[0] = bit(table.place + entry * degree_ / (2 * bit_group));
      for (std::size_t k = 0; kind == Kind::word_selector && k < entry; ++k)
        points[k / 64] |= bit(table.place + k * degree_ / (2 * entry)) << k % 64;
    }
  }

 private:
  [[nodiscard]] std::span<std::uint64_t> output() const { return work_->output(step_)->words<std::uint64_t>(); }
  /// Empty for zero.
  [[nodiscard]] std::span<const std::uint64_t> operand(std::size_t which) const {
    if (work_->operand(step_, which).terms == 0) return {};
    return work_->source(step_, which).words<std::uint64_t>();
  }

  void fold_bits() const {
    const std::uint64_t number = operand(0)[0];
    const std::uint64_t folded = number < 8 ? number : number ^ 7U;
    for (unsigned place = 0; place < wave_bits; ++place) {
      if (Sample* out = work_->output(step_, place)) out->words<std::uint64_t>()[0] = folded >> place & 1U;
    }
  }

  void choose() const {
    const Graph& graph = *work_->graph;
    const Node& maker = graph.maker(graph.terms(work_->node(step_)).back().source);
    if (maker.kind != Kind::word_selector) {
      std::ranges::copy(operand(operand(2)[0] == 1 ? 0 : 1), output().begin());
      return;
    }
    const auto width = static_cast<std::size_t>(graph.tables()[maker.table]->entries[0]);
    for (std::size_t k = 0; k < width; ++k) {
      if ((operand(2)[k / 64] >> k % 64 & 1U) == 1)
        add_turned(output(), operand(0), static_cast<int>(k * degree_ / (2 * width)), 1);
    }
  }

  void add_up() const {
    const NodeTable& table = work_->table(step_);
    for (std::size_t j = 0; 8 * j < table.hidden.size(); ++j) output()[j * table.stride] = table.word(j);
    for (std::size_t j = 0; 2 * j < table.entries.size(); ++j)
      add_turned(output(), operand(j), table.entries[2 * j], table.entries[2 * j + 1]);
  }

  void merge() const {
    BitField piece;
    for (std::size_t j = 0; j < work_->node(step_).operands; ++j, piece.address += piece.width()) {
      piece.piece = static_cast<unsigned>(work_->table(step_).entries[j]);
      for (std::size_t k = 0; k < piece.width() && !operand(j).empty(); ++k)
        output()[piece.coefficient(degree_, k)] = operand(j)[k * piece.stride(degree_)];
    }
  }

  const Work* work_;
  std::size_t step_;
  std::size_t degree_;
};

}  // namespace tfhepp2::detail
