#pragma once

// Finds the words of a program that are better read from ladders than computed on digits, from its outputs back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/ir/rewriter.hpp"
#include "tfhepp2/lower/ladders/gains.hpp"
#include "tfhepp2/lower/ladders/nodes.hpp"
#include "tfhepp2/lower/ladders/reading.hpp"
#include "tfhepp2/lower/ladders/writer.hpp"

namespace tfhepp2::detail {

class Frontier {
 public:
  /// `input` is as for a `LadderWriter`.
  TFHEPP2_RARE Frontier(const Program& program, const Model& model, FunctionRef<LeanVector<Wire>(int)> input,
                        Gains gains)
      : model_(&model),
        writer_(program, input, model, std::move(gains.origins)),
        noise_(writer_.ladders, model, model.ladders.fine) {
    LeanVector<bool> is_wanted(program.words());  // as digits
    for (const WordId word : program.outputs) is_wanted[word] = true;
    for (std::size_t i = program.size(); i-- > 0;) {
      const Op op = program[i];
      WordIds words;
      double worth = 0;
      for (WordId word = op.first_result; word < op.first_result + op.results.size(); ++word) {
        writer_.reopen(word);
        if (is_wanted[word]) worth += gains.worths[words.push_back(word)];
      }
      if (words.empty()) continue;
      if (follows_operand(op, is_wanted) || !take(words, worth)) {
        for (const WordId word : op.operands) is_wanted[word] = true;
        continue;
      }
      for (const WordId word : words) {
        for (const WordId converted : readings_[word].converted) is_wanted[converted] = true;
      }
    }
    LadderNoise lean(writer_.ladders, model, model.ladders.lean);
    for (auto& [word, reading] : readings_) {
      for (Piece& piece : reading.pieces) {
        if (sort_ == Sort::lean) piece.lean_noise = lean(piece.ladder);
        if (sort_ == Sort::lean && !lean.is_quiet(piece.lean_noise, tolerance_of(piece.way, model))) sort_ = Sort::fine;
        roots_.push_back(piece.ladder);
      }
    }
    hasten();
  }
  Frontier(const Frontier&) = delete;
  Frontier& operator=(const Frontier&) = delete;
  ~Frontier() = default;

  /// Gives each of its words an operation that reads it, whose operands are the words that it converts. Returns whether
  /// there is any.
  TFHEPP2_RARE static bool rewrite(const std::shared_ptr<Frontier>& frontier, Program& program) {
    static constexpr Definition read = raw_definition("read", [](Builder& builder, Numerals in, const Op& op) {
      return LeanVector{op.get<std::shared_ptr<Frontier>>()->write(builder.graph(), in, op)};
    });
    const SharedData data = attach_shared(frontier, 0);
    const std::map<WordId, Reading>& readings = frontier->readings_;
    Rewriter r(program);
    return r.rewrite([&](const Op& op) {
      WordIds results;
      const auto end = op.first_result + static_cast<WordId>(op.results.size());
      if (readings.lower_bound(op.first_result) == readings.lower_bound(end)) return results;
      for (WordId word = op.first_result; word < end; ++word) {  // one that is not read is dead now
        WordIds operands;
        if (readings.contains(word)) {
          for (const WordId converted : readings.at(word).converted) operands.push_back(r(converted));
        }
        results.push_back(r.emit(read, operands, {&op.types[word], 1}, {static_cast<int>(word), data})[0]);
      }
      return results;
    });
  }

  /// Is called before those operations are written into a graph, which has the pages that `input` gave.
  void begin(Graph& graph) { nodes_ = std::make_unique<LadderNodes>(graph, writer_.ladders, sort_, roots_); }

 private:
  /// So many bits of a word, from a whole digit on, are in a ladder.
  struct Piece {
    std::size_t first;
    std::size_t bits;
    std::size_t stride;
    Ladder ladder;
    Read way = Read::in_pairs;
    RungNoise fine_noise = {};
    RungNoise lean_noise = {};
  };

  struct Reading {
    LeanVector<Piece> pieces;
    WordIds converted;  ///< in rising order
  };

  /// Whether a slice is better cut from the digits of its operand, which are needed anyway or are no more to read.
  [[nodiscard]] bool follows_operand(const Op& op, std::span<const bool> is_wanted) const {
    return op.is(op::slice) &&
           (is_wanted[op.operands[0]] || writer_.used_bits(op.operands[0]) <= writer_.used_bits(op.first_result));
  }

  /// Takes some results of one operation, if their ladders are quiet enough, and less work than `worth`.
  TFHEPP2_RARE bool take(std::span<const WordId> words, double worth) {
    for (const WordId word : words) {
      if (!writer_.program().type(word).is_number()) return false;
      worth -= static_cast<double>(writer_.used_bits(word));
    }
    if (worth <= 0) return false;
    const double before = writer_.ladders.price();
    LeanVector<Reading> readings;
    try {
      writer_.allow(worth / model_->offload.host_price);
      for (const WordId word : words) readings.push_back(ladders_of(word));
    } catch (const NeedsRotations&) {
      return false;
    }
    worth -= model_->offload.host_price * model_->ladders.price * (writer_.ladders.price() - before);
    for (Reading& reading : readings) {
      for (Piece& piece : reading.pieces) {
        if (worth <= 0) return false;
        const RungNoise& noise = piece.fine_noise = noise_(piece.ladder);
        if (piece.bits > 1 && noise_.is_quiet(noise, tolerance_of(Read::in_pairs, *model_))) continue;
        piece.way = Read::singly;
        if (!noise_.is_quiet(noise, tolerance_of(piece.way, *model_))) return false;
        worth -= static_cast<double>(piece.bits - 1) / 2;  // for the cleaning
      }
    }
    if (worth <= 0) return false;
    for (std::size_t i = 0; i < words.size(); ++i) find_converted(readings_[words[i]] = std::move(readings[i]));
    return true;
  }

  /// Haste is not worth finer selectors, so it only takes the room that those leave which were chosen.
  void hasten() {
    for (auto& [word, reading] : readings_) {
      for (Piece& piece : reading.pieces) {
        const RungNoise& noise = sort_ == Sort::lean ? piece.lean_noise : piece.fine_noise;
        if (piece.way == Read::in_pairs && noise_.is_quiet(noise, tolerance_of(Read::hastily, *model_)))
          piece.way = Read::hastily;
      }
    }
  }

  Reading ladders_of(WordId word) {
    const BitField field = field_of_integer(writer_.program().type(word).bits);
    const std::size_t used = std::max<std::size_t>(writer_.used_bits(word), 1);
    Reading reading;
    for (std::size_t i = 0; i * field.piece < used; ++i) {
      reading.pieces.push_back({i * field.piece, std::min<std::size_t>(field.piece, used - i * field.piece),
                                field.stride(writer_.degree), writer_.write(word, field, i)});
    }
    return reading;
  }

  void find_converted(Reading& reading) {
    const Ladders& ladders = writer_.ladders;
    LeanVector<Ladder> roots;
    for (const Piece& piece : reading.pieces) roots.push_back(piece.ladder);
    is_seen_.resize(ladders.size());
    LeanVector<WordId> words;
    for (const Ladder ladder : ladders.cone(roots, is_seen_)) {
      is_seen_[ladder] = false;
      const Ladders::Entry& entry = ladders[ladder];
      if (entry.digits != none) words.push_back(entry.digits);
      if (entry.selector != none && ladders.selectors()[entry.selector].is_computed())
        words.push_back(ladders.selectors()[entry.selector].page);
    }
    sort_distinct(words);
    reading.converted.append(words.begin(), words.end());
  }

  TFHEPP2_RARE Numeral write(Graph& graph, Numerals in, const Op& op) {
    const Reading& reading = readings_.at(static_cast<WordId>(op.number));
    const auto digits_of = [&](WordId word) -> const Numeral& {
      return in[static_cast<std::size_t>(std::ranges::lower_bound(reading.converted, word) -
                                         reading.converted.begin())];
    };
    Numeral result{LeanVector<Wire>(op.results[0].blocks()), op.shape()};
    for (const Piece& piece : reading.pieces) {
      if (piece.ladder == 0) continue;
      nodes_->write({&piece.ladder, 1}, digits_of);
      std::ranges::move(read_ladder(graph, nodes_->wire(piece.ladder), piece.stride, piece.bits, piece.way),
                        &result.digits[piece.first / 2]);
    }
    return result;
  }

  const Model* model_;
  LadderWriter writer_;  ///< whose program is gone after `rewrite`
  LadderNoise noise_;
  LeanVector<bool> is_seen_;  ///< by ladder; only `find_converted` sets any
  std::map<WordId, Reading> readings_;
  LeanVector<Ladder> roots_;
  Sort sort_ = Sort::lean;
  std::unique_ptr<LadderNodes> nodes_;
};

}  // namespace tfhepp2::detail
