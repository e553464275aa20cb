#pragma once

// The first of a few records, in order. On digits a network of comparisons finds them. It compares what it has chosen,
// which ladders cannot do. So the operation `ranked` has both the network's results and the records, and without
// rotations it compares each record with every other.

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/ir/rewriter.hpp"
#include "tfhepp2/lower/ladders/choices.hpp"

namespace tfhepp2::detail {

struct RankedShape {
  std::size_t leaves;    ///< of a record
  std::size_t key_size;  ///< the first so many are its key
  bool descending;

  friend bool operator==(const RankedShape&, const RankedShape&) = default;
};

/// Whether one record goes before another. Among equal keys the earlier does.
inline Flag goes_before(LadderWriter& w, const Op& op, std::size_t record, std::size_t other) {
  const auto& [leaves, key_size, descending] = op.get<RankedShape>();
  const std::span<const WordId> records = op.operands.subspan(op.results.size());
  Flag result = record < other ? 1 : 0;
  for (std::size_t i = key_size; i-- > 0;)
    result = compare_words(w, records[record * leaves + i], records[other * leaves + i],
                           descending ? if_above : if_below, result);
  return result;
}

/// The first record alone takes each comparison once. Going back from the last record, it finds what comes of each
/// earlier one if that leads so far.
TFHEPP2_RARE inline Ladder first_ladder(LadderWriter& w, const Op& op, std::size_t leaf, const WideInteger& factor) {
  const std::size_t leaves = op.results.size();
  LeanVector<Ladder> outcomes;
  for (std::size_t own = leaves; own < op.operands.size(); own += leaves)
    outcomes.push_back(w.ladder_as(op.operands[own + leaf], op.results[leaf].shape(), factor));
  for (std::size_t later = outcomes.size(); later-- > 1;) {
    for (std::size_t leader = 0; leader < later; ++leader)
      outcomes[leader] = w.choose(goes_before(w, op, later, leader), outcomes[later], outcomes[leader]);
  }
  return outcomes[0];
}

/// Each record's ladder moves up one coefficient for each record that goes before it. Their sum then has the one of
/// rank p in residue class p. The ladders come from bits, since an uploaded one has others between its rungs.
TFHEPP2_RARE inline Ladder ranked_ladder(LadderWriter& w, const Op& op, std::size_t which, const WideInteger& factor) {
  const std::size_t leaves = op.get<RankedShape>().leaves;
  if (op.results.size() == leaves) return first_ladder(w, op, which, factor);
  const std::span<const WordId> records = op.operands.subspan(op.results.size());
  if (records.size() / leaves > w.stride()) return none;
  const int back = -static_cast<int>(which / leaves);
  const auto at_rank = [&](Ladder all) { return w.ladders.sum({{all, back}}); };
  // The ladder of the first record has the others between its rungs, unless it comes from its digits.
  const std::size_t leaf = which % leaves;
  const WordId first = op.first_result + static_cast<WordId>(leaf);
  if (which != leaf && !w.is_converted(first)) return at_rank(w.ladder(first, factor));
  LeanVector<Ladders::Part> parts;
  for (std::size_t own = 0; own < records.size(); own += leaves) {
    Ladder ladder = w.by_bits(w.bits(records[own + leaf]), op.results[which].is_signed, factor);
    for (std::size_t other = 0; other < records.size(); other += leaves) {
      if (other == own) continue;
      ladder = w.choose(goes_before(w, op, other / leaves, own / leaves), w.ladders.sum({{ladder, 1}}), ladder);
    }
    parts.push_back({ladder});
  }
  return at_rank(w.ladders.sum(std::move(parts)));
}

inline constexpr LadderRules ranked_rules{
    [](LadderWriter& w, const Op& op, std::size_t which) { return w.bits(op.operands[which]); }, ranked_ladder};

/// The pass that puts the network's results in its place, before any other looks at them.
TFHEPP2_RARE inline void keep_networks(Rewriter& r) {
  r.rewrite([&](const Op& op) {
    WordIds results;
    if (op.definition->ladders != &ranked_rules || r.abilities.ladders) return results;
    for (const WordId word : op.operands.first(op.results.size())) results.push_back(r(word));
    return results;
  });
}

inline constexpr std::array ranked_passes{Pass{"keep_networks", 0, keep_networks}};

namespace op {

/// Its operands are its results, and then all the records. Its data is a `RankedShape`.
inline constexpr Definition ranked{
    .name = "ranked",
    .meaning = [](const Op& op, ClearOperands in) { return ClearResults(in.data(), in.data() + op.results.size()); },
    .lower = [](Builder&, Numerals in,
                const Op& op) { return LeanVector<Numeral>(in.data(), in.data() + op.results.size()); },
    .is_raw = true,
    .is_searched = false,
    .passes = ranked_passes,
    .ladders = &ranked_rules};

}  // namespace op
}  // namespace tfhepp2::detail
