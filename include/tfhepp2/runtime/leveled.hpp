#pragma once

// The two ways in which a program on fresh inputs is written with ladders: all of it, for results that are only
// decrypted, or its start, for those that must be digits.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/lower/blocks.hpp"
#include "tfhepp2/lower/ladders/reading.hpp"
#include "tfhepp2/runtime/stage.hpp"

namespace tfhepp2::detail {

/// Whether a value is a page of an upload, or has one.
inline bool is_fresh(const Value* value) {
  return value->upload ||
         (value->blocks.size() == 1 && value->blocks[0].sample && value->blocks[0].sample->sort == Sort::page);
}

/// Whether ladders can read a settled value.
inline bool is_fresh_or_clear(const Value& value) {
  return is_fresh(&value) || std::ranges::none_of(value.blocks, [](const Block& block) { return bool{block.sample}; });
}

/// Whether a plan with ladders takes so little of the `digit_work` of its program, rough as that is, that no plan on
/// digits could be faster. The search for one may take longer than such a plan does to run.
constexpr bool surely_wins(double work, double by_digits) { return work <= std::max(2.0, by_digits / 16); }

/// A piece of a program, whose inputs come from their uploads if they have any, optimised for ladders.
class FreshPiece {
 public:
  TFHEPP2_RARE FreshPiece(Program piece, std::span<const Value* const> inputs, const Planning& planning)
      : program_(std::move(piece)), inputs_(inputs.data(), inputs.data() + inputs.size()), planning_(&planning) {
    Rewriter r(program_);
    r.rewrite([&](const Op& op) {
      const Paged* upload = op.is(op::input) ? inputs[static_cast<std::size_t>(op.number)]->upload.get() : nullptr;
      if (upload == nullptr) return WordIds{};
      WordIds pages;
      for (const SampleRef& sample : upload->pages) {
        Value& page = *pages_.push_back(std::make_shared<Value>());
        page.blocks.push_back(whole_block(sample));
        pages.push_back(r.emit(op::input, {}, WordType::of_samples(1), {static_cast<int>(inputs_.size())}));
        inputs_.push_back(&page);
      }
      return r.emit(op::from_bits, pages, op.results, field_attributes(upload->field));
    });
    optimise(program_, {.ladders = true}, planning.observer);
  }

  /// Plans its outputs as ladders, each page a result of the stage, and returns the `ReplyWires::rooms`. Throws
  /// `NeedsRotations` if that cannot be done, or would take far more work than so many rotations.
  TFHEPP2_RARE LeanVector<double> write_reply(Stage& stage, const BitLayout& layout, double most) const {
    const auto input = [&](int number) { return stage.import(*inputs_[static_cast<std::size_t>(number)]); };
    ReplyWires reply = detail::write_reply(stage.graph(), program_, layout, input, most);
    for (const Wire& page : reply.pages) stage.results.push_back({0, {page}});
    stage.write_plan();
    return std::move(reply.rooms);
  }

  /// Plans its outputs as digits, and as much as gains by it as ladders. Returns whether anything does.
  TFHEPP2_RARE bool write_mixed(Stage& stage, std::span<const WordId> words) && {
    const auto input = [&](int number) { return stage.import(*inputs_[static_cast<std::size_t>(number)]); };
    LeanVector<LeanVector<Wire>> digits = Frontier(stage.graph(), program_, input).write();
    if (digits.empty()) return false;
    LeanVector<LeanVector<Wire>> read;
    Rewriter r(program_);
    r.rewrite([&](const Op& op) {
      const auto own = std::span(digits).subspan(op.first_result, op.results.size());
      WordIds results;
      if (std::ranges::all_of(own, [](const auto& wires) { return wires.empty(); })) return results;
      for (std::size_t i = 0; i < own.size(); ++i) {  // one that has no digits is dead now
        results.push_back(r.emit(op::input, {}, op.results[i], {static_cast<int>(inputs_.size() + read.size())}));
        read.push_back(std::move(own[i]));
      }
      return results;
    });
    stage.write(program_, inputs_, words, *planning_, read);
    return true;
  }

 private:
  Program program_;
  LeanVector<const Value*> inputs_;
  LeanVector<ValueRef> pages_;  ///< the inputs that it added
  const Planning* planning_;
};

/// As `Stage::write` for an empty stage, with ladders if that takes less time.
inline void write_fastest(Stage& stage, Program& piece, std::span<const Value* const> inputs,
                          std::span<const WordId> words, const Planning& planning) {
  if (!planning.model->ladders.is_present || std::ranges::none_of(inputs, is_fresh))
    return stage.write(piece, inputs, words, planning);
  Stage mixed(*planning.model);
  const bool is_mixed = FreshPiece(piece, inputs, planning).write_mixed(mixed, words);
  double by_digits = 0;
  for (std::size_t i = 0; i < piece.size(); ++i) by_digits += digit_work(piece[i]);
  // Reading a ladder is a long chain, which gains nothing from threads.
  const std::size_t threads = planning.threads;
  const double time = is_mixed ? mixed.time(threads) : 0;
  if (!is_mixed || !surely_wins(time * static_cast<double>(threads), by_digits)) {
    stage.write(piece, inputs, words, planning);
    if (!is_mixed || stage.time(threads) <= time) return;
  }
  stage = std::move(mixed);
}

}  // namespace tfhepp2::detail
