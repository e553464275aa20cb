#pragma once

// A reply that takes no rotation. It is a stage of its own, beside the program, whose values all stay pending.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/runtime/sweep.hpp"

namespace tfhepp2::detail {

/// All that some values need of a program, with those values for its outputs.
class Cone {
 public:
  /// Throws `NeedsRotations` unless they come from uploads and constants alone. `repeats` has, for some first words,
  /// the replies that have computed them.
  TFHEPP2_RARE Cone(const Program& program, const Knowledge& knowledge, std::span<const Value* const> values,
                    std::span<const std::uint8_t> repeats) {
    LeanVector<WordId> locals;  // zero for a word that is needed, until it is copied
    locals.assign(program.words(), none);
    for (const Value* value : values) {
      if (value->pending) locals[value->word] = 0;
    }
    const auto is_needed = [&](const Op& op) {
      return std::ranges::count(std::span(locals).subspan(op.first_result, op.results.size()), 0) > 0;
    };
    for (std::size_t i = program.size(); i-- > 0;) {
      if (const Op op = program[i]; is_needed(op)) {
        for (const WordId word : op.operands) locals[word] = 0;
      }
    }
    LeanVector<const Value*> known(program.words());
    for (const auto& [word, value] : knowledge.facts) known[word] = value.get();

    for (std::size_t i = 0; i < program.size(); ++i) {
      const Op op = program[i];
      if (!is_needed(op)) continue;
      LeanVector<WordId, 4> operands;
      for (const WordId word : op.operands) operands.push_back(locals[word]);
      WordId word = op.is(op::input) ? add_input(known[op.first_result])
                                     : piece_.add(*op.definition, operands, op.results, op.attributes());
      for (WordId j = 0; j < op.results.size(); ++j) locals[op.first_result + j] = word++;
      if (digit_work(op) == 0) continue;
      const int earlier = op.first_result < repeats.size() ? repeats[op.first_result] : 0;
      size_ += digit_work(op);
      own_size_ += digit_work(op) / (1 + earlier);
      is_new_ = is_new_ || earlier == 0;
      computed.push_back(op.first_result);
    }
    for (const Value* value : values) piece_.outputs.push_back(value->pending ? locals[value->word] : add_input(value));
  }

  LeanVector<WordId> computed;  ///< the first result of each operation that takes work

  /// Writes them as ladders, each page a result of the stage, and returns the `ReplyWires::rooms`.
  /// Throws `NeedsRotations` if that cannot be done, or if digits would take less work.
  TFHEPP2_RARE LeanVector<double> write(Stage& stage, const BitLayout& layout, const Planning& planning) const {
    const double most = planning.model->rotates ? size_ + static_cast<double>(layout.slots()) : 0x1p20;
    LeanVector<double> rooms = LeveledPiece(piece_, inputs_, planning).write_reply(stage, layout, most);
    // Digits are computed once, and ladders for each reply anew. So a result that grows from one reply to the next has
    // only its share of their work to set against its own, and sooner or later becomes digits.
    const double share = is_new_ ? own_size_ / size_ : 1;
    if (!planning.model->rotates || surely_wins(price(stage.graph(), stage.plan()), share * size_)) return rooms;
    const double packing = planning.model->offload.host_price * pack_price(layout.slots() / 4);
    if (work_of(stage, planning) > share * work_by_digits(planning) + packing) throw NeedsRotations{};
    return rooms;
  }

 private:
  WordId add_input(const Value* value) {
    if (value == nullptr || !is_fresh_or_clear(*value)) throw NeedsRotations{};
    inputs_.push_back(value);
    return add_settled(piece_, *value, static_cast<int>(inputs_.size() - 1));
  }

  /// In rotations. A request seldom fills a device, so there it counts all that the device could have done meanwhile.
  static double work_of(const Stage& stage, const Planning& planning) {
    const std::size_t width = planning.model->offload.width;
    return width > 0 ? stage.time(planning.threads) * static_cast<double>(width) : price(stage.graph(), stage.plan());
  }

  [[nodiscard]] double work_by_digits(Planning planning) const {
    if (size_ > stage_nodes) return size_;  // its nodes would not fit in memory at once
    Program own = piece_;
    Stage stage(*planning.model);
    if (planning.model->offload.width == 0) planning.threads = 1;
    stage.write(own, inputs_, piece_.outputs, planning);
    return work_of(stage, planning);
  }

  Program piece_;
  LeanVector<const Value*> inputs_;
  double size_ = 0;
  double own_size_ = 0;  ///< `size_`, with each operation shared among the replies that computed it
  bool is_new_ = false;  ///< whether any is in none of them
};

}  // namespace tfhepp2::detail
