#pragma once

// The two ways in which a program is written with ladders: all of it, for results that are only decrypted, or the parts
// that gain by it, for those that must be digits.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/lower/blocks.hpp"
#include "tfhepp2/lower/ladders/frontier.hpp"
#include "tfhepp2/lower/ladders/reply.hpp"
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
class LeveledPiece {
 public:
  TFHEPP2_RARE LeveledPiece(Program piece, std::span<const Value* const> inputs, const Planning& planning)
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
    const auto is_computed = [&](int number) { return !is_fresh_or_clear(*inputs_[static_cast<std::size_t>(number)]); };
    const Model& model = *planning_->model;
    // A choice or a bitwise operation takes less than a rotation for each digit, and so is seldom worth reading.
    const auto rough_work = [&](std::size_t i) {
      const double each = program_[i].definition->rotations;
      return digit_work(program_[i]) * (each > 0 && each < 1 ? each : 1);
    };
    Gains gains = GainFinder(program_, model).find(is_computed, rough_work);
    if (gains.converts) {  // a conversion costs about as much as an operation on digits, so rough work will not do
      const LeanVector<double> work = work_on_digits();
      gains = GainFinder(program_, model).find(is_computed, [&](std::size_t i) { return work[i]; });
    }
    if (!gains.any) return false;
    const auto input = [&](int number) { return stage.import(*inputs_[static_cast<std::size_t>(number)]); };
    const auto frontier = std::make_shared<Frontier>(program_, model, input, std::move(gains));
    if (!Frontier::rewrite(frontier, program_)) return false;
    stage.write(program_, inputs_, words, *planning_, [&](Graph& graph) { frontier->begin(graph); });
    return true;
  }

 private:
  /// By operation, in rotations.
  [[nodiscard]] LeanVector<double> work_on_digits() const {
    Stage stage(*planning_->model);
    const Graph& graph = stage.graph();
    LeanVector<double> work(program_.size());
    std::size_t last = 0;
    std::uint32_t counted = 0;
    const auto count_until = [&](std::size_t next) {
      for (; counted < graph.nodes().size(); ++counted)
        work[last] += price(graph, {.node = counted,
                                    .table = graph.nodes()[counted].table,
                                    .first_output = 0,
                                    .outputs = graph.nodes()[counted].outputs});
      last = next;
      return std::size_t{1};
    };
    const auto input = [&](int number) { return stage.import(*inputs_[static_cast<std::size_t>(number)]); };
    ProgramLowering(program_, stage.graph(), *planning_->recipes).write(input, count_until);
    count_until(last);
    return work;
  }

  Program program_;
  LeanVector<const Value*> inputs_;
  LeanVector<ValueRef> pages_;  ///< the inputs that it added
  const Planning* planning_;
};

/// The `digit_work` of a whole program, and a bound on that of any one word with all that leads to it.
struct DigitWork {
  double all = 0;
  double most = 0;

  explicit DigitWork(const Program& program) {
    LeanVector<double> cones(program.words());
    for (std::size_t i = 0; i < program.size(); ++i) {
      const Op op = program[i];
      double cone = digit_work(op);
      all += cone;
      for (const WordId word : op.operands) cone += cones[word];
      cone = std::min(cone, all);  // what several operands share was counted for each
      std::fill_n(&cones[op.first_result], op.results.size(), cone);
      most = std::max(most, cone);
    }
  }
};

/// As `Stage::write` for an empty stage, with ladders if that takes less time.
inline void write_fastest(Stage& stage, Program& piece, std::span<const Value* const> inputs,
                          std::span<const WordId> words, const Planning& planning) {
  if (!planning.model->ladders.is_present) return stage.write(piece, inputs, words, planning);
  // Reading a bit of a ladder takes a rotation, so a word that takes no more on digits has nothing to gain. Converting
  // a byte and reading one take 12, so a program that takes no more has nothing to gain from computed values.
  const DigitWork by_digits(piece);
  if (by_digits.most <= 1 || (by_digits.all <= 12 && std::ranges::none_of(inputs, is_fresh)))
    return stage.write(piece, inputs, words, planning);
  Stage mixed(*planning.model);
  const bool is_mixed = LeveledPiece(piece, inputs, planning).write_mixed(mixed, words);
  // Reading a ladder is a long chain, which gains nothing from threads. Conversions are too costly for a sure win.
  const std::size_t threads = planning.threads;
  const double time = is_mixed ? mixed.time(threads) : 0;
  if (!is_mixed || keys_of(mixed.graph(), mixed.plan()) == Keys::quiet ||
      !surely_wins(time * static_cast<double>(planning.model->offload.workers(threads)), by_digits.all)) {
    stage.write(piece, inputs, words, planning);
    if (!is_mixed || stage.time(threads) <= time) return;
  }
  stage = std::move(mixed);
}

}  // namespace tfhepp2::detail
