#pragma once

// The pass that gathers gates into *regions*, each one operation, which the mapper of netlists then covers. An
// operation that reads a gate of the open region waits for it to close, and it closes when a gate reads one of those.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/ir/rewriter.hpp"

namespace tfhepp2::detail {

class GateGathering {
 public:
  explicit GateGathering(Rewriter& rewriter) : rewriter_(&rewriter), old_(&rewriter.old()) {}

  TFHEPP2_RARE void run() {
    if (!find_neighbours()) return;
    uses_ = {rewriter_->uses().data(), rewriter_->uses().data() + old_->words()};
    places_.assign(old_->words(), none);
    rewriter_->for_each([&](const Op& op) {
      const auto reads = [&](State state) {
        return std::ranges::any_of(op.operands, [&](WordId word) { return states_[word] == state; });
      };
      if (states_[op.first_result] == State::neighbour) {
        if (reads(State::waiting) || region_.size() == most_gates) close();
        region_.push_back(op);
        states_[op.first_result] = State::in_region;
      } else if (reads(State::in_region) || reads(State::waiting)) {
        waiting_.push_back(op);
        std::fill_n(&states_[op.first_result], op.results.size(), State::waiting);
      } else {
        rewriter_->copy(op);
      }
    });
    close();
    rewriter_->commit();
  }

 private:
  /// A region then has few enough operands for its lowering to be kept, which the next turns of a loop use again.
  static constexpr std::size_t most_gates = 1024;

  enum class State : std::uint8_t { other, gate, neighbour, in_region, waiting };

  /// Marks the gates that read another or are read by one, which alone can gain. Returns whether there are any.
  bool find_neighbours() {
    if (old_->size() < 3) return false;
    states_.assign(old_->words(), State::other);
    bool any = false;
    rewriter_->for_each([&](const Op& op) {
      if (!op.is(op::gate)) return;
      states_[op.first_result] = State::gate;
      for (const WordId word : op.operands) {
        if (states_[word] != State::other) any = true;
        if (states_[word] != State::other) states_[word] = states_[op.first_result] = State::neighbour;
      }
    });
    return any;
  }

  TFHEPP2_RARE void close() {
    LeanVector<WordId> inputs;
    for (const Op& op : region_) {
      for (const WordId word : op.operands) {
        if (states_[word] == State::in_region) {
          --uses_[word];
        } else if (places_[word] == none) {
          places_[word] = static_cast<std::uint32_t>(inputs.size());
          inputs.push_back(word);
        }
      }
    }
    GateList list;
    Measures measures{.bytes = sizeof(GateList::Entry) * region_.size(), .nodes = region_.size()};
    LeanVector<WordType> results;
    for (const Op& op : region_) {
      places_[op.first_result] = static_cast<std::uint32_t>(inputs.size() + list.gates.size());
      GateList::Entry& entry = list.gates.push_back({static_cast<AnyGate>(op.number), {}});
      for (std::size_t i = 0; i < op.operands.size(); ++i)
        measures.hash = hash_in(measures.hash, 16 * (entry.in[i] = places_[op.operands[i]]) + std::uint32_t(op.number));
      if (uses_[op.first_result] == 0) continue;
      list.outputs.push_back(places_[op.first_result]);
      results.push_back(flag_type);
    }
    for (WordId& word : inputs) {
      places_[word] = none;
      word = (*rewriter_)(word);
    }
    const WordIds flags = rewriter_->emit(op::gates, inputs, results, {.data = attach(std::move(list), measures)});
    const WordId* flag = flags.data();
    for (const Op& op : region_) {
      if (uses_[op.first_result] > 0) rewriter_->replace(op, {flag++, 1});
      places_[op.first_result] = none;
      states_[op.first_result] = State::other;
    }
    for (const Op& op : waiting_) {
      rewriter_->copy(op);
      std::fill_n(&states_[op.first_result], op.results.size(), State::other);
    }
    region_.clear();
    waiting_.clear();
  }

  Rewriter* rewriter_;
  const Program* old_;
  LeanVector<State> states_;          ///< by word, as are the next two
  LeanVector<std::uint32_t> uses_;    ///< but for those within its region
  LeanVector<std::uint32_t> places_;  ///< among the bits of the region that is being closed
  LeanVector<Op> region_;
  LeanVector<Op> waiting_;
};

inline void gather_gates(Rewriter& rewriter) { GateGathering(rewriter).run(); }

}  // namespace tfhepp2::detail
