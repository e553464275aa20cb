#pragma once

// Decision diagrams: CMUXes between ring samples of the `CircuitSet`, under the selectors of encrypted bits. One takes
// a two-hundredth of a rotation's time, and moves a thousand coefficients. Its noise is far above a rotation's, so the
// writer counts how many a coefficient has passed, and asks `CircuitModel::reads` before it reads one.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/circuit_nodes.hpp"
#include "tfhepp2/graph/ring_layout.hpp"

namespace tfhepp2::detail {

/// A sum of ring samples, plus a clear polynomial, of which the lowest coefficients are given.
struct RingWire {
  Wire hidden = {};
  LeanVector<Phase> clear = {};

  [[nodiscard]] bool is_zero() const { return hidden.is_constant() && clear.empty(); }
  friend bool operator==(const RingWire&, const RingWire&) = default;
};

/// a + sign * b, for ring samples. Their range only says whether there are any.
inline Wire ring_sum(const Wire& a, const Wire& b, int sign = 1) {
  const Wire sum = a + sign * b;
  return sum.is_constant() ? Wire{} : sum.wrapping(0, 1);
}

class Diagram : public CircuitNodes {
 public:
  explicit Diagram(Graph& graph) : CircuitNodes(graph, graph.model().circuit.log2_limit) {}

  [[nodiscard]] const CircuitModel& model() const { return graph().model().circuit; }

  /// A selector for each bit that is not a constant.
  [[nodiscard]] LeanVector<Wire> selectors(LeanVector<Wire> bits) const {
    for (Wire& bit : bits) {
      if (!bit.is_constant()) bit = selector(bit, Sort::block);
    }
    return bits;
  }

  /// `one` times X^shift under a selector of 1, and `zero` under one of 0.
  [[nodiscard]] TFHEPP2_RARE RingWire cmux(const Wire& selector, const RingWire& one, const RingWire& zero,
                                           int shift = 0) const {
    if ((selector.is_constant() && selector.low == 0) || (one == zero && (shift == 0 || one.is_zero()))) return zero;
    if (selector.is_constant()) return shift == 0 ? one : RingWire{sample(one, shift)};
    const std::size_t length = std::max(one.clear.size(), zero.clear.size());
    TableData table{.entries = LeanVector<Phase>(2 * length), .exponent = shift};
    std::copy(one.clear.begin(), one.clear.end(), table.entries.begin());
    std::copy(zero.clear.begin(), zero.clear.end(), table.entries.begin() + length);
    return {add_cmux(std::move(table), std::array{one.hidden, zero.hidden, selector})};
  }

  /// `ring` times X^shift as one source, or as zero. It takes no product.
  [[nodiscard]] TFHEPP2_RARE Wire sample(const RingWire& ring, int shift = 0) const {
    if (ring.is_zero() || (ring.clear.empty() && ring.hidden.is_source() && shift == 0)) return ring.hidden;
    return add_cmux({.entries = ring.clear, .exponent = shift}, {&ring.hidden, 1});
  }

  /// The element of a layout that the selectors spell, the lowest first, in the place of element 0. Polynomials
  /// that are missing are zero.
  [[nodiscard]] TFHEPP2_RARE RingWire choose(const RingLayout& layout, std::span<const Wire> selectors,
                                             std::size_t polynomials,
                                             FunctionRef<RingWire(std::size_t)> polynomial) const {
    const std::size_t turning = std::min<std::size_t>(selectors.size(), layout.place_bits());
    RingWire chosen = choose_polynomial(selectors.subspan(turning), 0, polynomials, polynomial);
    for (std::size_t bit = 0; bit < turning; ++bit) chosen = cmux(selectors[bit], chosen, chosen, -(1 << bit));
    return chosen;
  }

  /// So many coefficients, `stride` apart, as entries at multiples of a quarter turn.
  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> extract(const RingWire& ring, std::size_t count,
                                                      std::size_t stride) const {
    LeanVector<Wire> entries;
    if (ring.hidden.is_constant()) {
      for (std::size_t i = 0; i < count * stride; i += stride)
        entries.push_back(Wire::constant(i < ring.clear.size() ? ring.clear[i] / quarter_turn : 0, quarter_turn));
      return entries;
    }
    const SharedTable table =
        share({.outputs = static_cast<std::uint32_t>(count), .stride = static_cast<std::uint32_t>(stride)});
    const std::uint32_t first = add(Kind::extract, Sort::ring, Sort::entry, table, std::array{sample(ring)});
    for (std::uint32_t i = 0; i < count; ++i) entries.push_back(Wire::of(first + i, 0, 3, quarter_turn));
    return entries;
  }

  /// A ring sample of entries that are spread over the whole polynomial. Their number is a power of two.
  [[nodiscard]] Wire pack(std::span<const Wire> entries) const {
    return Wire::of(add(Kind::pack, Sort::entry, Sort::ring, nullptr, entries), 0, 1, half_turn);
  }

  /// An entry at the `gray_place` of a digit, as a clean block, ordinary or wide. It may stray by `digit_margin`.
  [[nodiscard]] TFHEPP2_RARE Wire digit(const Wire& entry, int largest, Phase to = ordinary_unit) const {
    if (entry.is_constant()) return Wire::constant(static_cast<int>(gray_place(static_cast<unsigned>(entry.low))));
    // The second half turn gives the negatives: 3/2 + 3/2 and 3/2 + 1/2.
    const SharedTable& table = fixed_table(to == wide_unit ? 6 : 4, [](Phase unit) {
      return TableData{.entries = {-3 * unit / 2, -unit / 2}, .shift = digit_margin, .bias = 3 * unit / 2};
    });
    return Wire::of(add(Kind::table, Sort::entry, Sort::block, table, {&entry, 1}), 0, largest, to);
  }

 private:
  [[nodiscard]] Wire add_cmux(TableData table, std::span<const Wire> operands) const {
    return Wire::of(add(Kind::cmux, Sort::ring, Sort::ring, share(std::move(table)), operands), 0, 1, half_turn);
  }

  /// It recurses once for each selector.
  [[nodiscard]] TFHEPP2_RARE RingWire choose_polynomial(std::span<const Wire> selectors, std::size_t first,
                                                        std::size_t count,
                                                        FunctionRef<RingWire(std::size_t)> polynomial) const {
    if (first >= count) return {};
    if (selectors.empty()) return polynomial(first);
    const auto lower = selectors.first(selectors.size() - 1);
    const auto half = [&](int bit) {
      if (selectors.back().is_constant() && selectors.back().low != bit) return RingWire{};
      return choose_polynomial(lower, first + (static_cast<std::size_t>(bit) << lower.size()), count, polynomial);
    };
    const RingWire zero = half(0);
    return cmux(selectors.back(), half(1), zero);
  }
};

}  // namespace tfhepp2::detail
