#pragma once

// From ladders back to digits. The start of a program is written as ladders as far as that saves work, and the words
// that the rest needs of it are read at one rotation a bit.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/lower/ladders/nodes.hpp"

namespace tfhepp2::detail {

/// How the worst of so many rungs is read by `read_ladder`. What comes off a rung is a digit times at most 4.
inline Tolerance by_rotation(const Model& model, std::size_t bits) {
  return {model.variance(4 * 4, 1), bits == 1 ? 1.0 / 4 : 3.0 / 32};
}

/// The clean digits of the lowest bits of a ladder.
///
/// Rung 2j + 1 is d / 4 + e / 16 + r, for digit j, the digit before it, and 0 <= r < 1/16. So once e is taken off, the
/// phase is within 1/32 of (d + 1/8) / 4, which leaves a margin of 3/32. A constant test vector tells in which half of
/// the turn that lies, and a quarter turn further on it tells the other bit of d in Gray code. A second rotation
/// decodes those. A last single bit is half a turn of rung 2j, so there all is twice as large.
TFHEPP2_RARE inline LeanVector<Wire> read_ladder(Graph& graph, const Wire& ladder, std::size_t stride,
                                                 std::size_t bits) {
  TableData places{.outputs = static_cast<std::uint32_t>(divide_up(bits, 2)), .shift = 1, .unit = 1};
  for (std::size_t bit = 0; bit < bits; bit += 2)
    places.entries.push_back(static_cast<Phase>(std::min(bit + 1, bits - 1) * stride));
  std::uint32_t rung =
      graph.add({Kind::digits, Sort::list, Sort::block, graph.number(share(std::move(places)))}, {&ladder, 1});

  Builder builder(graph);
  LeanVector<Wire> digits;
  for (std::size_t bit = 0; bit < bits; bit += 2) {
    const bool is_single = bit + 1 == bits;
    const Phase box = is_single ? turn / 2 : turn / 4;
    const Wire phase = Wire::anywhere(rung++) - (bit == 0 ? Wire{} : box / 4 / ordinary_unit * digits.back());
    const SharedTable halves = share({.entries = {-ordinary_unit / 2, -ordinary_unit / 2},
                                      .outputs = is_single ? 1U : 2U,
                                      .shift = box / 2 - (bit == 0 ? 0 : box / 8),
                                      .bias = ordinary_unit / 2});
    const auto failure = static_cast<float>(graph.model().ladders.log2_limit);
    const std::uint32_t source = graph.add({.table = graph.number(halves), .log2_failure = failure}, {&phase, 1});
    const Wire top = Wire::of(source, 0, 1, ordinary_unit);
    const auto decode = [](int high, int gray) { return 2 * high + (high ^ gray); };
    digits.push_back(is_single ? top : builder.lookup(top, Wire::of(source + 1, 0, 1, ordinary_unit), decode));
  }
  return digits;
}

/// Finds the words of a program that are better read from ladders, from its outputs back.
class Frontier {
 public:
  /// `input` is as for a `LadderWriter`.
  Frontier(Graph& graph, const Program& program, FunctionRef<LeanVector<Wire>(int)> input)
      : graph_(&graph),
        program_(&program),
        writer_(program, input, graph.model().degree),
        noise_(writer_.ladders, graph.model().ladders, graph.model().ladders.fine),
        is_wanted_(program.words()) {}

  /// Writes their nodes, and returns the digits by word. Other words have none.
  TFHEPP2_RARE LeanVector<LeanVector<Wire>> write() && {
    const LeanVector<double> worths = find_worths();
    for (const WordId word : program_->outputs) is_wanted_[word] = true;
    for (std::size_t i = program_->size(); i-- > 0;) {
      const Op op = (*program_)[i];
      LeanVector<WordId> words;
      double worth = 0;
      for (WordId word = op.first_result; word < op.first_result + op.results.size(); ++word) {
        if (is_wanted_[word]) worth += worths[words.push_back(word)];
      }
      if (words.empty() || take(words, worth)) continue;
      for (const WordId word : op.operands) is_wanted_[word] = true;
    }
    return read_all();
  }

 private:
  /// So many bits of a word, from a whole digit on, are in a ladder.
  struct Piece {
    WordId word;
    std::size_t first;
    std::size_t bits;
    std::size_t stride;
    Ladder ladder;
  };

  /// About the rotations that each word takes as digits, with its share of those of the words that it reads.
  [[nodiscard]] LeanVector<double> find_worths() const {
    LeanVector<std::uint32_t> uses;
    count_uses(uses, *program_);
    LeanVector<double> worths(program_->words());
    for (std::size_t i = 0; i < program_->size(); ++i) {
      const Op op = (*program_)[i];
      if (!is_used(op, uses)) continue;
      double worth = digit_work(op);
      for (const WordId word : op.operands) worth += worths[word] / uses[word];
      const auto own = std::span(uses).subspan(op.first_result, op.results.size());
      const auto used = static_cast<double>(std::ssize(own) - std::ranges::count(own, 0U));
      std::fill_n(&worths[op.first_result], op.results.size(), worth / used);
    }
    return worths;
  }

  /// Takes some results of one operation, if their ladders are quiet enough, and less work than `worth`.
  TFHEPP2_RARE bool take(std::span<const WordId> words, double worth) {
    for (const WordId word : words) {
      if (program_->type(word).kind > WordType::flag) return false;
      worth -= static_cast<double>(writer_.used_bits(word));
    }
    if (worth <= 0) return false;
    const double before = writer_.ladders.price();
    const std::size_t taken = pieces_.size();
    try {
      writer_.allow(worth);
      for (const WordId word : words) add_pieces(word);
      if (writer_.ladders.price() - before < worth && are_quiet(noise_, std::span(pieces_).subspan(taken))) return true;
    } catch (const NeedsRotations&) {  // NOLINT(*-empty-catch): it is not taken
    }
    pieces_.truncate(taken);
    return false;
  }

  void add_pieces(WordId word) {
    const BitField field = field_of_integer(program_->type(word).bits);
    const std::size_t used = std::max<std::size_t>(writer_.used_bits(word), 1);
    for (std::size_t i = 0; i * field.piece < used; ++i) {
      pieces_.push_back({word, i * field.piece, std::min<std::size_t>(field.piece, used - i * field.piece),
                         field.stride(writer_.degree), writer_.write(word, field, i)});
    }
  }

  bool are_quiet(LadderNoise& noise, std::span<const Piece> pieces) const {
    return std::ranges::all_of(pieces, [&](const Piece& piece) {
      return noise.is_quiet(noise(piece.ladder), by_rotation(graph_->model(), piece.bits));
    });
  }

  TFHEPP2_RARE LeanVector<LeanVector<Wire>> read_all() {
    if (pieces_.empty()) return {};
    const LadderModel& model = graph_->model().ladders;
    LadderNoise lean(writer_.ladders, model, model.lean);
    LadderNodes nodes(*graph_, writer_.ladders, are_quiet(lean, pieces_) ? Sort::lean : Sort::fine);
    LeanVector<Ladder> roots;
    for (const Piece& piece : pieces_) roots.push_back(piece.ladder);
    nodes.write(roots);
    LeanVector<LeanVector<Wire>> digits(program_->words());
    for (const auto& [word, first, bits, stride, ladder] : pieces_) {
      digits[word].resize(program_->type(word).blocks());
      if (ladder != 0)
        std::ranges::move(read_ladder(*graph_, nodes.wire(ladder), stride, bits), &digits[word][first / 2]);
    }
    return digits;
  }

  Graph* graph_;
  const Program* program_;
  LadderWriter writer_;
  LadderNoise noise_;
  LeanVector<bool> is_wanted_;  ///< by word: whether it is an output, or an operation on digits reads it
  LeanVector<Piece> pieces_;
};

}  // namespace tfhepp2::detail
