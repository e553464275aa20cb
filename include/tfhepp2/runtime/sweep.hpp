#pragma once

// One way through a recorded program, to run it or to price it. It is cut into stages, so that the nodes of only one
// exist at a time.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/runtime/leveled.hpp"

namespace tfhepp2::detail {

/// A stage has about this many nodes, which take some 200 MB.
inline constexpr std::size_t stage_nodes = std::size_t{3} << 18U;

/// What is known of the words of a program: its inputs, and what runs have left.
struct Knowledge {
  struct Fact {
    WordId word;
    ValueRef value;  ///< which is settled. Null once nothing needs it
  };

  LeanVector<Fact> facts;
  std::list<Stage> stages;  ///< that were begun, and whose results are on their way
};

/// Appends a settled value to a program, as a constant if it is one. Otherwise it is the input of this number.
inline WordId add_settled(Program& program, const Value& value, int number) {
  WideInteger constant;
  bool is_constant = value.type.is_number();
  for (std::size_t i = 0; is_constant && i < value.blocks.size(); ++i) {
    is_constant = !value.blocks[i].sample;
    constant.set_digit(i, static_cast<std::uint64_t>(value.blocks[i].largest));
  }
  if (!is_constant) return program.add(op::input, {}, {&value.type, 1}, {number});
  return program.add(op::constant, {}, {&value.type, 1}, constant_attributes(constant.wrapped(value.type.shape())));
}

/// Whether an operation gives a value of an upload.
inline bool reads_upload(const Op& op) { return op.is(op::from_bits); }

/// It is an object only so that it can keep its memory.
class Sweep {
 public:
  /// Computes a stage that is planned, and returns the back end that did, if any.
  using Compute = FunctionRef<const Backend*(Stage&)>;

  /// Makes the `roots` known. `held` has them, and the other words that may be asked for later.
  [[gnu::noinline]] void operator()(const Program& program, Knowledge& knowledge, std::span<const WordId> roots,
                                    std::span<const WordId> held, const Planning& planning, Compute compute) {
    program_ = &program;
    knowledge_ = &knowledge;
    find_places();
    find_last_readers(held);
    forget(0, 0);
    for (Stage& stage : knowledge.stages)
      erase_if(stage.results, [&](const Stage::Result& result) { return last_[result.word] == 0; });
    knowledge.stages.remove_if([](const Stage& stage) { return stage.results.empty(); });
    if (roots.size() < held.size()) find_last_readers(roots);

    for (auto stage = knowledge.stages.begin(); stage != knowledge.stages.end();) {
      const auto own = stage++;
      if (std::ranges::none_of(own->results, [&](const Stage::Result& result) { return last_[result.word] > 0; }))
        continue;
      own->write_plan();
      finish(own, compute);
    }
    // What is held and not computed now needs the facts so far later. Those of a begun stage have replaced its inputs.
    const std::size_t first_own = roots.size() == held.size() ? 0 : knowledge.facts.size();
    for (std::size_t next = 0; cut_piece(next);) {
      if (spare_.empty()) spare_.emplace_back(*planning.model);
      std::list<Stage> stage = std::exchange(spare_, {});
      write_fastest(stage.front(), piece_, inputs_, words_, planning);
      knowledge.stages.splice(knowledge.stages.begin(), stage);
      forget(first_own, next);
      finish(knowledge.stages.begin(), compute);
    }
  }

  /// The value of a word, if the last sweep knew it or made it.
  [[nodiscard]] const Value* value_of(WordId word) const {
    return word < places_.size() && places_[word] < staged ? knowledge_->facts[places_[word]].value.get() : nullptr;
  }

 private:
  /// The place of a word that a stage will give.
  static constexpr std::uint32_t staged = none - 1;

  void find_places() {
    places_.assign(program_->words(), none);
    for (const Stage& stage : knowledge_->stages) {
      for (const Stage::Result& result : stage.results) places_[result.word] = staged;
    }
    for (std::uint32_t i = 0; i < knowledge_->facts.size(); ++i) {
      if (knowledge_->facts[i].value) places_[knowledge_->facts[i].word] = i;
    }
    locals_.assign(program_->words(), none);
  }

  [[nodiscard]] bool is_needed(const Op& op) const {
    for (WordId word = op.first_result; word < op.first_result + op.results.size(); ++word) {
      if (last_[word] > 0 && places_[word] == none) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_remade(const Op& op) const { return reads_upload(op) && last_[op.first_result] != none; }

  void find_last_readers(std::span<const WordId> roots) {
    last_.assign(program_->words(), 0);
    for (const WordId word : roots) last_[word] = none;
    for (auto end = static_cast<std::uint32_t>(program_->size()); end > 0; --end) {
      const Op op = (*program_)[end - 1];
      if (!is_needed(op)) continue;
      for (const WordId word : op.operands) last_[word] = std::max(last_[word], end);
    }
  }

  /// Lets go of the facts from `first` on that no operation from `next` on reads. One that others hold costs nothing to
  /// keep, and an operation that is repeated after a stop knows its operands again by it. A reply may still need a
  /// fresh one.
  void forget(std::size_t first, std::size_t next) {
    for (auto& [word, value] : std::span(knowledge_->facts).subspan(first)) {
      if (last_[word] <= next && value.use_count() == 1 && !is_fresh_or_clear(*value)) value = nullptr;
    }
  }

  /// Copies an operation into the piece.
  void copy(const Op& op) {
    LeanVector<WordId, 4> operands;
    for (const WordId word : op.operands) operands.push_back(local_of(word));
    const WordId first = piece_.add(*op.definition, operands, op.results, op.attributes());
    for (WordId i = 0; i < op.results.size(); ++i) {
      if (places_[op.first_result + i] == none || reads_upload(op))
        locals_[seen_.push_back(op.first_result + i)] = first + i;
    }
  }

  WordId local_of(WordId word) {
    if (locals_[word] != none) return locals_[word];
    if (const Op maker = program_->maker(word); reads_upload(maker)) {
      copy(maker);
    } else {
      locals_[seen_.push_back(word)] = add_settled(piece_, *value_of(word), static_cast<int>(inputs_.size()));
      inputs_.push_back(value_of(word));
    }
    return locals_[word];
  }

  /// Copies the needed operations from `next` on, as many as make a stage. Returns whether there are any.
  ///
  /// Each stage that reads a value of an upload takes it from its pages anew. As digits, it would have lost its other
  /// forms, and would take a hundred times the memory.
  bool cut_piece(std::size_t& next) {
    piece_.clear();
    inputs_.clear();
    words_.clear();
    seen_.clear();
    for (std::size_t size = 0; next < program_->size() && size < stage_nodes; ++next) {
      const Op op = (*program_)[next];
      if (!is_needed(op) || is_remade(op)) continue;
      copy(op);
      size += size_of(op);
    }
    for (const WordId word : seen_) {
      if (places_[word] == none && last_[word] > next && !is_remade(program_->maker(word)))
        piece_.outputs.push_back(locals_[words_.push_back(word)]);
      locals_[word] = none;
    }
    return !words_.empty();
  }

  void finish(std::list<Stage>::iterator stage, Compute compute) {
    const Backend* backend = compute(*stage);
    for (const Stage::Result& result : stage->results) {
      auto value = std::make_shared<Value>();
      value->type = program_->type(result.word);
      value->blocks = stage->blocks_of(result, backend);
      knowledge_->facts.push_back({result.word, std::move(value)});
      places_[result.word] = static_cast<std::uint32_t>(knowledge_->facts.size() - 1);
    }
    // The memory of a small stage is kept for the next one.
    const bool is_kept = spare_.empty() && stage->graph().sources().size() < (1U << 14U);
    stage->clear();
    if (is_kept) return spare_.splice(spare_.begin(), knowledge_->stages, stage);
    knowledge_->stages.erase(stage);
  }

  const Program* program_ = nullptr;
  Knowledge* knowledge_ = nullptr;
  // By word.
  LeanVector<std::uint32_t> places_;  ///< among the facts, or `staged`, or `none`
  LeanVector<std::uint32_t> last_;    ///< one past the last operation that reads it. For a root it is `none`
  LeanVector<WordId> locals_;         ///< in the piece

  Program piece_;
  LeanVector<const Value*> inputs_;  ///< of the piece
  LeanVector<WordId> words_;         ///< of its outputs
  LeanVector<WordId> seen_;          ///< all that have a local word
  std::list<Stage> spare_;
};

}  // namespace tfhepp2::detail
