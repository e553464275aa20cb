#pragma once

// Chooses among blocks without reading them. The candidates are packed into the boxes of a test vector, and the index
// rotates that (Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in TFHE"). The box that comes to the
// front is not the only one that can be extracted, so an index of v values makes 16 / v choices in one rotation, or up
// to 17 - v where their candidates overlap, as those of a shift do.
//
// A chosen block keeps its noise and gains a rotation's. It is cleaned only when a reader needs that.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/builder.hpp"

namespace tfhepp2::detail {

/// Packs `box_count` wires, rotates them by a block, and returns the first source of the boxes from that one on.
TFHEPP2_RARE inline std::uint32_t rotate_boxes(Graph& graph, const Wire& index, std::span<const Wire> boxes,
                                               float log2_failure) {
  const std::uint32_t vector = graph.add({.kind = Kind::pack, .to = Sort::vector}, boxes);
  return graph.add({.kind = Kind::rotate, .log2_failure = log2_failure},
                   std::array{index, Wire::of(vector, 0, 1, half_turn)});
}

/// Whether a block of this noise can be moved and then cleaned. The factor 2 is to spare: a graph's estimate of a wire
/// may exceed that of the recipe it was copied from, when some of the recipe's nodes were there before.
inline bool is_movable(const Model& model, double noise, int values, Phase unit) {
  return model.factor(2 * (noise + model.packing + 1), values, unit, half_turn) > 0;
}

/// The gain of a multi-value table of digits is at most that of 15 steps of 3 and one of 6.
inline constexpr double most_digit_gain = 15 * 9 + 36;

/// Several choices by one index.
class Moves {
 public:
  /// For a choice and a value of the index. Those that are not constants have the unit of the `Moves`.
  using Candidate = FunctionRef<Wire(std::size_t, int)>;

  TFHEPP2_RARE Moves(Builder& builder, const Wire& index, std::size_t count, Candidate candidate, Phase unit)
      : builder_(&builder),
        index_(index + -index.low),
        values_(static_cast<std::size_t>(index.degree() + 1)),
        unit_(unit) {
    if (!builder.readable(index_.wrapping(0, box_count - 1))) index_ = builder.clean(index_);
    for (std::size_t list = 0; list < count; ++list) {
      for (int value = index.low; value <= index.high; ++value) candidates_.push_back(candidate(list, value));
    }
  }

  /// The candidate of each list that the index names.
  TFHEPP2_RARE LeanVector<Wire> write() && {
    results_.resize(candidates_.size() / values_);
    LeanVector<std::size_t> clear;
    LeanVector<std::size_t> hidden;
    for (std::size_t list = 0; list < results_.size(); ++list) {
      bool same = true;
      bool constant = true;
      for (Wire& wire : own(list)) {
        if (wire.is_constant()) wire = Wire::constant(wire.low, unit_);
        same = same && wire == own(list)[0];
        constant = constant && wire.is_constant();
      }
      if (same) {
        results_[list] = constant ? Wire::constant(own(list)[0].low) : own(list)[0];
      } else {
        (constant ? clear : hidden).push_back(list);
      }
    }
    write_clear(clear);
    write_hidden(std::move(hidden));
    return std::move(results_);
  }

 private:
  struct Place {
    std::size_t list;
    std::size_t start;  ///< its first box on a tape
  };

  /// Candidates in a row, with the place of each list.
  struct Tape {
    LeanVector<const Wire*> boxes;
    LeanVector<Place> places;
  };

  std::span<Wire> own(std::size_t list) { return {candidates_.data() + list * values_, values_}; }

  void set_result(std::size_t list, std::uint32_t source, unsigned depth) {
    Wire& result = results_[list] = Wire::of(source, own(list)[0].low, own(list)[0].high, unit_);
    for (const Wire& wire : own(list))
      result = result.wrapping(std::min(result.low, wire.low), std::max(result.high, wire.high));
    result.depth = depth + 1;
  }

  /// Lists of constants need no packing, and give clean blocks.
  TFHEPP2_RARE void write_clear(std::span<const std::size_t> lists) {
    const std::size_t width = std::bit_ceil(values_);
    LeanVector<std::size_t> distinct;
    LeanVector<std::pair<std::size_t, std::size_t>> copies;
    for (const std::size_t list : lists) {
      const auto* equal = std::find_if(distinct.begin(), distinct.end(), [&](std::size_t other) {
        return std::equal(own(list).begin(), own(list).end(), own(other).begin());
      });
      LeanVector<int> values;
      for (const Wire& wire : own(list)) values.push_back(wire.low);
      if (equal != distinct.end()) {
        copies.push_back({list, *equal});
      } else if (auto free = fold(builder_->graph(), index_, values, unit_)) {
        results_[list] = std::move(*free);
      } else {
        distinct.push_back(list);
      }
    }
    for (std::span<const std::size_t> rest = distinct; !rest.empty();) {
      const auto group = rest.first(std::min(box_count / width, rest.size()));
      rest = rest.subspan(group.size());
      TableData table{.entries = LeanVector<Phase>(box_count),
                      .outputs = static_cast<std::uint32_t>(box_count / width),
                      .shift = ordinary_unit / 2};
      for (std::size_t i = 0; i < group.size() * values_; ++i)
        table.entries[i / values_ * width + i % values_] = own(group[i / values_])[i % values_].low * unit_;
      const std::uint32_t first = builder_->rotate(index_, std::move(table), 0, 1).terms[0].source;
      for (std::uint32_t i = 0; i < group.size(); ++i) set_result(group[i], first + i, index_.depth);
    }
    for (const auto& [list, other] : copies) results_[list] = results_[other];
  }

  /// The most candidates with which a list starts and the tape ends.
  std::size_t overlap(const Tape& tape, std::size_t list) {
    const auto is_same = [](const Wire* a, const Wire& b) { return *a == b; };
    std::size_t count = std::min(values_, tape.boxes.size());
    while (!std::equal(tape.boxes.end() - count, tape.boxes.end(), own(list).begin(), is_same)) --count;
    return count;
  }

  /// Each next list is the first of those that overlap most with the tape so far.
  TFHEPP2_RARE Tape lay_out(LeanVector<std::size_t> lists) {
    Tape tape;
    for (auto* next = lists.begin(); next != lists.end(); ++next) {
      std::size_t shared = 0;
      auto* best = next;
      for (auto* other = next; other != lists.end(); ++other) {
        if (const std::size_t count = overlap(tape, *other); count > shared) {
          shared = count;
          best = other;
        }
      }
      for (; best != next; --best) std::swap(best[0], best[-1]);  // the others keep their order
      tape.places.push_back({*next, tape.boxes.size() - shared});
      for (const Wire& wire : own(*next).subspan(shared)) tape.boxes.push_back(&wire);
    }
    return tape;
  }

  TFHEPP2_RARE void write_hidden(LeanVector<std::size_t> lists) {
    for (const std::size_t list : lists) {
      for (Wire& wire : own(list)) {
        if (!builder_->is_clean(wire) &&
            !is_movable(builder_->model(), builder_->noise(wire), std::max(wire.degree() + 1, 4), unit_))
          wire = builder_->refresh(wire, unit_);
      }
    }
    Tape tape = lay_out(lists);
    std::reverse(lists.begin(), lists.end());
    if (Tape backwards = lay_out(lists); backwards.boxes.size() < tape.boxes.size()) tape = std::move(backwards);

    // Each rotation takes as many of the next lists as lie within one test vector.
    for (const Place* first = tape.places.begin(); first != tape.places.end();) {
      const std::size_t start = first->start;
      const Place* last = first;
      while (last != tape.places.end() && last->start + values_ <= start + box_count) ++last;
      LeanVector<Wire> boxes(box_count);
      unsigned depth = index_.depth;
      for (std::size_t i = start; i < last[-1].start + values_; ++i) {
        boxes[i - start] = *tape.boxes[i];
        depth = std::max(depth, tape.boxes[i]->depth);
      }
      const std::uint32_t source = rotate_boxes(builder_->graph(), index_, boxes, builder_->model().log2_failure);
      for (; first != last; ++first)
        set_result(first->list, source + static_cast<std::uint32_t>(first->start - start), depth);
    }
  }

  Builder* builder_;
  Wire index_;
  std::size_t values_;
  LeanVector<Wire> candidates_;
  Phase unit_;
  LeanVector<Wire> results_;
};

/// `candidate(i, index)` for each i below `count`.
TFHEPP2_RARE inline LeanVector<Wire> move_blocks(Builder& builder, const Wire& index, std::size_t count,
                                                 Moves::Candidate candidate, Phase unit = ordinary_unit) {
  // The time to lay out choices grows as the square of their number. These are the digits of 256 bits.
  constexpr std::size_t together = 128;
  LeanVector<Wire> chosen;
  for (std::size_t first = 0; first < count; first += together) {
    const auto own = [&](std::size_t i, int value) { return candidate(first + i, value); };
    const LeanVector<Wire> part = Moves(builder, index, std::min(count - first, together), own, unit).write();
    chosen.append(part.begin(), part.end());
  }
  return chosen;
}

}  // namespace tfhepp2::detail
