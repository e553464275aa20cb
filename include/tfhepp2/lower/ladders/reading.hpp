#pragma once

// From ladders back to digits, at one rotation a bit.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/graph/builder.hpp"
#include "tfhepp2/lower/ladders/noise.hpp"

namespace tfhepp2::detail {

/// The ways to read a ladder, from the one that bears the least noise.
enum class Read : std::uint8_t {
  hastily,   ///< two bits at once, in one layer
  in_pairs,  ///< the same in two layers
  singly
};

/// How the worst rung is read. What comes off it is a bit or a digit times at most 4, or if it is read singly, three
/// bits times at most 8, 2 and 2. The margins are derived below.
inline Tolerance tolerance_of(Read way, const Model& model) {
  if (way == Read::singly) return {model.variance(square(8 + 2 + 2), 1), 7.0 / 32};
  return {model.variance(4 * 4, 1), way == Read::hastily ? 1.0 / 16 : 3.0 / 32};
}

/// The first source of these coefficients of a ladder, as blocks.
inline std::uint32_t extract_rungs(Graph& graph, const Wire& ladder, LeanVector<Phase> places) {
  const auto count = static_cast<std::uint32_t>(places.size());
  const SharedTable table = share({.entries = std::move(places), .outputs = count, .unit = 1, .stride = 1});
  return graph.add({Kind::digits, Sort::list, Sort::block, graph.number(table)}, {&ladder, 1});
}

/// Output j is `high` if the phase, plus `shift` and j / outputs of half a turn, lies in the upper half of the turn,
/// and otherwise 0. Returns the first source.
inline std::uint32_t read_halves(Graph& graph, const Wire& phase, Phase shift, Phase high, std::uint32_t outputs) {
  const SharedTable halves =
      share({.entries = {-high / 2, -high / 2}, .outputs = outputs, .shift = shift, .bias = high / 2});
  const auto failure = static_cast<float>(graph.model().ladders.log2_limit);
  return graph.add({.table = graph.number(halves), .log2_failure = failure}, {&phase, 1});
}

/// The clean digits of the lowest bits of a ladder.
///
/// Rung 2j + 1 is d / 4 + e / 16 + r, for digit j, the digit before it, and 0 <= r < 1/16. So once e is taken off, the
/// phase is within 1/32 of (d + 1/8) / 4, which leaves a margin of 3/32. A constant test vector tells in which half of
/// the turn that lies, and a quarter turn further on it tells the other bit of d in Gray code. A second rotation
/// decodes those. A last single bit is half a turn of rung 2j, so there all is twice as large.
///
/// If it `is_hasty`, only the top bit of e is taken off, so that no digit waits for the decoding of the one before. The
/// phase is then within 1/16 of (d + 1/4) / 4, which leaves a margin of 1/16.
TFHEPP2_RARE inline LeanVector<Wire> read_pairs(Graph& graph, const Wire& ladder, std::size_t stride, std::size_t bits,
                                                bool is_hasty) {
  LeanVector<Phase> places;
  for (std::size_t bit = 0; bit < bits; bit += 2)
    places.push_back(static_cast<Phase>(std::min(bit + 1, bits - 1) * stride));
  std::uint32_t rung = extract_rungs(graph, ladder, std::move(places));
  Builder builder(graph);
  LeanVector<Wire> digits;
  Wire known;  // of the digit before
  for (std::size_t bit = 0; bit < bits; bit += 2) {
    const bool is_single = bit + 1 == bits;
    const Phase box = is_single ? turn / 2 : turn / 4;
    const Wire phase = Wire::anywhere(rung++) - box / 4 / ordinary_unit * known;
    const Phase middle = bit == 0 ? 0 : is_hasty ? box / 4 : box / 8;  // of what is left of the digits before
    const std::uint32_t source = read_halves(graph, phase, box / 2 - middle, ordinary_unit, is_single ? 1 : 2);
    const Wire top = Wire::of(source, 0, 1, ordinary_unit);
    const auto decode = [](int high, int gray) { return 2 * high + (high ^ gray); };
    digits.push_back(is_single ? top : builder.lookup(top, Wire::of(source + 1, 0, 1, ordinary_unit), decode));
    known = is_hasty ? 2 * top : digits.back();
  }
  return digits;
}

/// Reads five times the variance that `read_pairs` does. It is twice as deep, and each digit is the sum of two outputs.
///
/// Once the three bits before it are taken off, rung k is half its bit plus r, with 0 <= r < 1/16. That leaves a margin
/// of 1/4 - 1/32.
TFHEPP2_RARE inline LeanVector<Wire> read_singly(Graph& graph, const Wire& ladder, std::size_t stride,
                                                 std::size_t bits) {
  LeanVector<Phase> places;
  for (std::size_t k = 0; k < bits; ++k) places.push_back(static_cast<Phase>(k * stride));
  std::uint32_t rung = extract_rungs(graph, ladder, std::move(places));
  LeanVector<Wire> found;  // each at its weight in its digit
  LeanVector<Wire> digits(divide_up(bits, 2));
  for (std::size_t k = 0; k < bits; ++k) {
    Wire phase = Wire::anywhere(rung++);
    for (std::size_t back = 1; back <= std::min<std::size_t>(k, 3); ++back)
      phase = phase - (16 >> back) / found[k - back].high * found[k - back];
    const int weight = k % 2 == 0 ? 1 : 2;
    const std::uint32_t source = read_halves(graph, phase, turn / 4 - turn / 32, weight * ordinary_unit, 1);
    digits[k / 2] = digits[k / 2] + found.push_back(Wire::of(source, 0, weight, ordinary_unit));
  }
  return digits;
}

inline LeanVector<Wire> read_ladder(Graph& graph, const Wire& ladder, std::size_t stride, std::size_t bits, Read way) {
  return way == Read::singly ? read_singly(graph, ladder, stride, bits)
                             : read_pairs(graph, ladder, stride, bits, way == Read::hastily);
}

}  // namespace tfhepp2::detail
