#pragma once

// The definitions of leaves.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/boolean/threshold.hpp"
#include "tfhepp2/integer/integer_recording.hpp"
#include "tfhepp2/integer/selection.hpp"
#include "tfhepp2/runtime/handles.hpp"

namespace tfhepp2::detail {

inline void append_operands(LeanVector<IntegerOperand>& operands, std::span<const Leaf> leaves) {
  for (const Leaf& leaf : leaves) operands.push_back(leaf.number());
}

TFHEPP2_COMPILED Leaf constant_leaf(const Handle& other, ValueType type, FunctionRef<unsigned(std::size_t)> digit) {
  const auto block = [&](std::size_t i) { return Block{{}, static_cast<int>(digit(i)), 0}; };
  Leaf leaf{make_settled(other.runtime, type.blocks(), block), type};
  leaf.handle.scope = other.scope;
  return leaf;
}

/// The chosen record and, with `both`, the other. A pair of values that stands at several places is moved once, as the
/// key of a sort does that is also a member.
TFHEPP2_RARE inline std::array<Leaves, 2> choose_leaves(const Handle& condition, const Leaves& a, const Leaves& b,
                                                        bool both) {
  std::array results{a, b};
  const auto is_flag = [](const Leaf& leaf) { return leaf.type.kind == ValueKind::boolean; };
  if (!backend_of(condition).model.takes_integers && std::all_of(a.begin(), a.end(), is_flag)) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      results[0][i].handle = write_gate(AnyGate::mux, std::array{condition, a[i].handle, b[i].handle});
      if (both) results[1][i].handle = write_gate(AnyGate::mux, std::array{condition, b[i].handle, a[i].handle});
    }
    return results;
  }

  LeanVector<std::size_t> distinct;
  LeanVector<std::uint32_t> places;  // of each leaf among those
  HashIndex index;
  const auto pair_at = [&](std::size_t i) { return std::pair{a[i].handle.value.get(), b[i].handle.value.get()}; };
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::uint64_t hash = hash_in(reinterpret_cast<std::uintptr_t>(pair_at(i).first),
                                       reinterpret_cast<std::uintptr_t>(pair_at(i).second));
    const auto next = static_cast<std::uint32_t>(distinct.size());
    places.push_back(
        index.find_or_add(hash, next, [&](std::uint32_t other) { return pair_at(distinct[other]) == pair_at(i); }));
    if (places.back() == next) distinct.push_back(i);
  }

  LeanVector operands{IntegerOperand{&condition, one_bit}};
  LeanVector<ValueType> types;
  for (const std::size_t i : distinct) {
    operands.push_back(a[i].number());
    types.push_back(a[i].type);
  }
  for (const std::size_t i : distinct) operands.push_back(b[i].number());
  const LeanVector<Handle> moved = apply_selection(operands, types, both);
  for (std::size_t i = 0; i < a.size(); ++i) {
    results[0][i].handle = moved[places[i]];
    if (both) results[1][i].handle = moved[types.size() + places[i]];
  }
  return results;
}

TFHEPP2_RARE TFHEPP2_COMPILED Leaves select_leaves(const Handle& condition, const Leaves& a, const Leaves& b) {
  return std::move(choose_leaves(condition, a, b, false)[0]);
}

TFHEPP2_RARE TFHEPP2_COMPILED void swap_leaves(const Handle& condition, Leaves& a, Leaves& b) {
  std::array<Leaves, 2> both = choose_leaves(condition, b, a, true);
  a = std::move(both[0]);
  b = std::move(both[1]);
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle compare_leaves(std::span<const Leaf> a, std::span<const Leaf> b,
                                                    const Outcomes& outcomes) {
  LeanVector<IntegerOperand> operands;
  append_operands(operands, a);
  append_operands(operands, b);
  return apply_comparison(operands, outcomes);
}

TFHEPP2_RARE TFHEPP2_COMPILED Leaves leaves_at(std::span<const Leaves> records, const IntegerOperand& index) {
  Leaves result = records[0];
  if (result.empty()) return result;
  LeanVector<IntegerOperand> operands;
  for (const Leaves& record : records) append_operands(operands, record);
  operands.push_back(index);
  LeanVector<ValueType> types;
  for (const Leaf& leaf : result) types.push_back(leaf.type);

  const auto read = [&](Builder& builder, Numerals in) {
    LeanVector<Numeral> rows;
    for (std::size_t i = 0; i < records.size(); ++i) rows.push_back(joined(in.subspan(i * types.size(), types.size())));
    const auto digit = [&](std::size_t row, std::size_t i) { return rows[row].digits[i]; };
    return LeanVector{element_at(builder, rows.size(), digit, in.back(), rows[0].shape)};
  };
  const LeanVector<Handle> chosen =
      IntegerRecording(operands).apply({word_of(RecipeKind::leaves), types.size()}, operands, types, read);
  for (std::size_t i = 0; i < result.size(); ++i) result[i].handle = chosen[i];
  return result;
}

TFHEPP2_RARE inline Handle any_by_gates(std::span<const Leaf> flags) {
  if (flags.size() == 1) return flags[0].handle;
  const std::size_t half = flags.size() / 2;
  return write_gate(AnyGate::or_, std::array{any_by_gates(flags.first(half)), any_by_gates(flags.subspan(half))});
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle any_flag(const Leaves& flags) {
  if (!backend_of(flags[0].handle).model.takes_integers) return any_by_gates(flags);
  LeanVector<IntegerOperand> operands;
  append_operands(operands, flags);
  const Operation any = [](Builder& builder, Numerals in, IntegerShape) {
    return LeanVector{Numeral::bit(is_nonzero(builder, joined(in)))};
  };
  return std::move(apply_operation(operands, one_bit, {&value_type<bool>, 1}, any)[0]);
}

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Handle> first_flag(const Leaves& flags, ValueType type) {
  LeanVector<IntegerOperand> operands;
  append_operands(operands, flags);
  const Operation first = [](Builder& builder, Numerals in, IntegerShape shape) {
    return first_set(builder, joined(in).digits, Numeral::constant(WideInteger::of(in.size()), shape));
  };
  return apply_operation(operands, type.shape(), std::array{type, value_type<bool>}, first);
}

/// Whether the later of two records must go before the earlier.
TFHEPP2_RARE inline Handle overtakes(const Leaves& earlier, const Leaves& later, const Ranking& ranking) {
  return compare_leaves({later.data(), ranking.key_size}, {earlier.data(), ranking.key_size},
                        ranking.descending ? Outcomes{0, 0, 1} : Outcomes{1, 0, 0});
}

TFHEPP2_RARE TFHEPP2_COMPILED Leaves first_record(LeanVector<Leaves> records, const Ranking& ranking) {
  for (std::size_t gap = 1; gap < records.size() && ranking.key_size > 0; gap *= 2) {
    for (std::size_t i = 0; i + gap < records.size(); i += 2 * gap) {
      const Leaves later = std::move(records[i + gap]);
      records[i] = select_leaves(overtakes(records[i], later, ranking), later, records[i]);
    }
  }
  return std::move(records[0]);
}

/// Batcher's odd-even merge sort, for runs of any lengths (Knuth, "The Art of Computer Programming", 5.3.4). Of each
/// run it keeps only the records that can still be among the first `count`.
class MergeNetwork {
 public:
  using Run = LeanVector<Leaves>;

  MergeNetwork(const Ranking& ranking, std::size_t count) : ranking_(ranking), count_(count) {}

  [[nodiscard]] TFHEPP2_RARE Run sorted(std::span<Leaves> records) const {
    if (records.size() == 1) return {std::move(records[0])};
    Run lower = sorted(records.first(records.size() / 2));
    Run run = merged(std::move(lower), sorted(records.subspan(records.size() / 2)));
    run.truncate(count_);
    return run;
  }

 private:
  void order(Leaves& earlier, Leaves& later) const { swap_leaves(overtakes(earlier, later, ranking_), earlier, later); }

  [[nodiscard]] static Run every_other(Run& run, std::size_t first) {
    Run half;
    for (std::size_t i = first; i < run.size(); i += 2) half.push_back(std::move(run[i]));
    return half;
  }

  /// The even places of both runs are merged, and so are the odd ones. Dealt out in turn, only neighbours can then be
  /// out of order.
  [[nodiscard]] TFHEPP2_RARE Run merged(Run a, Run b) const {
    if (a.empty() || b.empty()) return a.empty() ? std::move(b) : std::move(a);
    if (a.size() == 1 && b.size() == 1) {
      order(a[0], b[0]);
      a.push_back(std::move(b[0]));
      return a;
    }
    Run even = merged(every_other(a, 0), every_other(b, 0));
    Run odd = merged(every_other(a, 1), every_other(b, 1));
    Run run;
    for (std::size_t i = 0; i < even.size(); ++i) {
      if (i > 0 && i <= odd.size()) order(run.back(), even[i]);
      run.push_back(std::move(even[i]));
      if (i < odd.size()) run.push_back(std::move(odd[i]));
    }
    return run;
  }

  Ranking ranking_;
  std::size_t count_;
};

TFHEPP2_RARE TFHEPP2_COMPILED LeanVector<Leaves> first_records(LeanVector<Leaves> records, const Ranking& ranking,
                                                               std::size_t count) {
  if (records.empty() || count == 0 || ranking.key_size == 0) {
    records.truncate(count);
    return records;
  }
  return MergeNetwork(ranking, count).sorted(records);
}

}  // namespace tfhepp2::detail
