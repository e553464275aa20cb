#pragma once

// The definitions of leaves.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/container/ranked.hpp"
#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/io/list.hpp"

namespace tfhepp2::detail {

inline Handle record_gate(AnyGate gate, std::initializer_list<Handle> in) {
  return record(op::gate, in, flag_type, {static_cast<int>(gate)});
}

/// A pair of values that stands at several places is moved once, as the key of a sort does that is also a member.
TFHEPP2_RARE TFHEPP2_COMPILED std::array<Handles, 2> choose_leaves(const Handle& condition, const Handles& a,
                                                                   const Handles& b, bool both) {
  std::array results{a, b};
  const auto is_flag = [](const Handle& leaf) { return type_of(leaf) == flag_type; };
  if (!backend_of(condition).model.takes_integers && std::ranges::all_of(a, is_flag)) {
    Deferral deferral;
    for (std::size_t i = 0; i < a.size(); ++i) {
      results[0][i] = record_gate(AnyGate::mux, {condition, a[i], b[i]});
      if (both) results[1][i] = record_gate(AnyGate::mux, {condition, b[i], a[i]});
    }
    deferral.finish();
    return results;
  }

  LeanVector<std::size_t> distinct;
  LeanVector<std::uint32_t> places;  // of each leaf among those
  HashIndex index;
  const auto pair_at = [&](std::size_t i) { return std::pair{a[i].value.get(), b[i].value.get()}; };
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::uint64_t hash = hash_in(reinterpret_cast<std::uintptr_t>(pair_at(i).first),
                                       reinterpret_cast<std::uintptr_t>(pair_at(i).second));
    const auto next = static_cast<std::uint32_t>(distinct.size());
    places.push_back(
        index.find_or_add(hash, next, [&](std::uint32_t other) { return pair_at(distinct[other]) == pair_at(i); }));
    if (places.back() == next) distinct.push_back(i);
  }

  Handles operands{condition};
  LeanVector<WordType> types;
  for (const std::size_t i : distinct) operands.push_back(a[i]);
  for (const std::size_t i : distinct) operands.push_back(b[i]);
  for (std::size_t i = 1; i <= (both ? 2 : 1) * distinct.size(); ++i) types.push_back(type_of(operands[i]));
  const Handles moved = record(op::select, operands, types, {both ? 1 : 0});
  for (std::size_t i = 0; i < a.size(); ++i) {
    results[0][i] = moved[places[i]];
    if (both) results[1][i] = moved[distinct.size() + places[i]];
  }
  return results;
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle compare_leaves(std::span<const Handle> a, std::span<const Handle> b,
                                                    const Outcomes& outcomes) {
  Handles operands(a.begin(), a.end());
  operands.insert(operands.end(), b.begin(), b.end());
  return record(op::compare, operands, flag_type, {outcomes.number()});
}

TFHEPP2_RARE TFHEPP2_COMPILED Handles leaves_at(std::span<const Handles> records, const Handle& index) {
  Handles operands;
  for (const Handles& leaves : records) operands.insert(operands.end(), leaves.begin(), leaves.end());
  operands.push_back(index);
  return record(op::element_at, operands, map_list(records[0], type_of));
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle any_flag(std::span<const Handle> flags) {
  if (backend_of(flags[0]).model.takes_integers) return record(op::any, flags, flag_type);
  if (flags.size() == 1) return flags[0];
  const std::size_t half = flags.size() / 2;
  return record_gate(AnyGate::or_, {any_flag(flags.first(half)), any_flag(flags.subspan(half))});
}

/// Whether the later of two records must go before the earlier.
TFHEPP2_RARE inline Handle overtakes(const Handles& earlier, const Handles& later, const Ranking& ranking) {
  return compare_leaves({later.data(), ranking.key_size}, {earlier.data(), ranking.key_size},
                        ranking.descending ? if_above : if_below);
}

// Past so many records, the ladders of a sort are too noisy for any selectors, and those of the first record alone take
// about as long as digits.
inline constexpr std::size_t most_ranked = 32;
inline constexpr std::size_t most_in_contest = 64;

/// What `network` gives for some records. Up to `most_records` may be ranked with no rotation instead; see ranked.hpp.
TFHEPP2_RARE inline std::vector<Handles> rank_records(std::vector<Handles> records, const Ranking& ranking,
                                                      std::size_t most_records,
                                                      FunctionRef<std::vector<Handles>(std::vector<Handles>)> network) {
  if (records.size() < 3 || records.size() > most_records || ranking.key_size == 0 ||
      !backend_of(*runtime_of(records[0])).model.ladders.is_present)
    return network(std::move(records));
  std::vector<Handles> first = network(records);
  Handles operands;
  for (const Handles& leaves : first) operands.insert(operands.end(), leaves.begin(), leaves.end());
  const std::vector<WordType> types = map_list(operands, type_of);
  for (const Handles& leaves : records) operands.insert(operands.end(), leaves.begin(), leaves.end());
  const std::size_t leaves = records[0].size();
  const Handles results =
      record(op::ranked, operands, types, {.data = attach(RankedShape{leaves, ranking.key_size, ranking.descending})});
  for (std::size_t i = 0; i < results.size(); ++i) first[i / leaves][i % leaves] = results[i];
  return first;
}

TFHEPP2_RARE inline Handles tournament(std::vector<Handles> records, const Ranking& ranking) {
  for (std::size_t gap = 1; gap < records.size() && ranking.key_size > 0; gap *= 2) {
    for (std::size_t i = 0; i + gap < records.size(); i += 2 * gap) {
      const Handles later = std::move(records[i + gap]);
      records[i] = choose_leaves(overtakes(records[i], later, ranking), later, records[i], false)[0];
    }
  }
  return std::move(records[0]);
}

TFHEPP2_RARE TFHEPP2_COMPILED Handles first_record(std::vector<Handles> records, const Ranking& ranking) {
  const auto network = [&](std::vector<Handles> all) { return std::vector(1, tournament(std::move(all), ranking)); };
  return rank_records(std::move(records), ranking, most_in_contest, network)[0];
}

/// Batcher's odd-even merge sort, for runs of any lengths (Knuth, "The Art of Computer Programming", 5.3.4). Of each
/// run it keeps only the records that can still be among the first `count`.
class MergeNetwork {
 public:
  using Run = std::vector<Handles>;

  MergeNetwork(Overtakes order, std::size_t count) : overtakes_(order), count_(count) {}

  [[nodiscard]] TFHEPP2_RARE Run sorted(std::span<Handles> records) const {
    if (records.size() == 1) return {std::move(records[0])};
    Run lower = sorted(records.first(records.size() / 2));
    Run run = merged(std::move(lower), sorted(records.subspan(records.size() / 2)));
    run.resize(std::min(run.size(), count_));
    return run;
  }

 private:
  void order(Handles& earlier, Handles& later) const {
    std::array both = choose_leaves(overtakes_(earlier, later), later, earlier, true);
    earlier = std::move(both[0]);
    later = std::move(both[1]);
  }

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

  Overtakes overtakes_;
  std::size_t count_;
};

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handles> sorted_records(std::vector<Handles> records, Overtakes overtakes) {
  return MergeNetwork(overtakes, records.size()).sorted(records);
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handles> first_records(std::vector<Handles> records, const Ranking& ranking,
                                                                 std::size_t count) {
  if (records.empty() || count == 0 || ranking.key_size == 0) {
    records.resize(std::min(records.size(), count));
    return records;
  }
  const auto by_keys = [&](const Handles& earlier, const Handles& later) { return overtakes(earlier, later, ranking); };
  const auto network = [&](std::vector<Handles> all) { return MergeNetwork(by_keys, count).sorted(all); };
  return rank_records(std::move(records), ranking, most_ranked, network);
}

/// For each bit of a key, a network takes about 0.7 rotations for each of its comparisons. Narrowing down the
/// candidates takes 2.4 for each record, in more layers.
TFHEPP2_RARE TFHEPP2_COMPILED Handles record_of_rank(std::vector<Handles> records, std::size_t key_size,
                                                     std::size_t rank) {
  const std::size_t count = records.size();
  if (count <= 64 || key_size == 0) return first_records(std::move(records), {key_size}, rank + 1).back();
  const WordType position = WordType::of({index_bits(count + 1), false});
  Handles state(1 + count, clear_operand(WideInteger::of(1), flag_type));
  state[0] = clear_operand(WideInteger::of(rank), position);
  const std::vector<WordType> types = map_list(state, type_of);
  for (std::size_t leaf = 0; leaf < key_size; ++leaf) {
    const IntegerShape shape = type_of(records[0][leaf]).shape();
    for (std::size_t i = shape.digits(); i-- > 0;) {
      const WordType digit = WordType::of({shape.digit_bits(i), false});
      for (const Handles& leaves : records)
        state.push_back(record(op::slice, {&leaves[leaf], 1}, digit, {2 * static_cast<int>(i)}));
      const int sign = shape.is_signed && i + 1 == shape.digits() ? 1 << (digit.bits - 1) : 0;
      state = record(op::keep_candidates, state, types, {sign});
    }
  }
  return leaves_at(records, record(op::first_set, std::span(state).subspan(1), std::array{position, flag_type})[0]);
}

}  // namespace tfhepp2::detail
