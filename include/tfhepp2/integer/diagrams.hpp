#pragma once

// Decision diagrams on the bits of a numeral.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/diagram.hpp"
#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/integer/comparison.hpp"
#include "tfhepp2/integer/selection.hpp"

namespace tfhepp2::detail {

/// A selector, or a constant, for each of the low bits of x. They have noise that is independent of each other's and,
/// if they are `fresh`, of that of any earlier ones; see `CircuitNodes::split_apart`.
TFHEPP2_RARE inline LeanVector<Wire> selectors_of(const Diagram& diagram, const Numeral& x, unsigned count,
                                                  bool fresh = false) {
  LeanVector<Wire> bits;
  const unsigned present = std::min(count, x.shape.bits);
  for (unsigned bit = 0; bit < present; bit += 2)
    diagram.split_apart(bits, x.digits[bit / 2], std::min(present - bit, 2U), fresh);
  bits.resize(count);
  return diagram.selectors(std::move(bits));
}

/// The price of those, in rotations: one to split each digit, and a circuit bootstrap for each bit.
inline double selectors_price(const CircuitModel& model, unsigned count) {
  return count * (0.5 + selector_price * model.price);
}

inline Phase gray_phase(int digit) {
  return static_cast<Phase>(gray_place(static_cast<unsigned>(digit))) * quarter_turn;
}

/// Digits from entries at their `gray_place`.
TFHEPP2_RARE inline Numeral numeral_of(const Diagram& diagram, std::span<const Wire> entries, IntegerShape shape,
                                       Phase unit = ordinary_unit) {
  Numeral result{{}, shape};
  for (std::size_t i = 0; i < shape.digits(); ++i)
    result.digits.push_back(diagram.digit(entries[i], (1 << shape.digit_bits(i)) - 1, unit));
  return result;
}

/// One of three rings, as a number is below, equal to or above a constant of its shape. From the lowest of its bits up,
/// each selector either decides or passes on what the lower ones say.
TFHEPP2_RARE inline RingWire compare_by_diagram(const Diagram& diagram, std::span<const Wire> selectors,
                                                IntegerShape shape, const WideInteger& constant,
                                                const std::array<const RingWire*, 3>& outcomes) {
  RingWire state = *outcomes[1];
  for (unsigned bit = 0; bit < shape.bits; ++bit) {
    const bool is_set = constant.bit(bit) == 1;
    const bool is_sign = shape.is_signed && bit + 1 == shape.bits;
    const RingWire& differs = *outcomes[is_set != is_sign ? 0 : 2];
    state = is_set ? diagram.cmux(selectors[bit], state, differs) : diagram.cmux(selectors[bit], differs, state);
  }
  return state;
}

/// An index into so many elements.
struct IndexSelectors {
  LeanVector<Wire> bits;
  Wire inside;  ///< whether there is such an element

  TFHEPP2_RARE IndexSelectors(const Diagram& diagram, const Numeral& index, std::size_t size, bool fresh = false)
      : bits(selectors_of(diagram, index, index_bits(size), fresh)) {
    // As an unsigned number a negative index is too large. The digits at which the limit ends in zeros do not matter.
    Builder builder(diagram.graph());
    const std::size_t limit = reachable(size, index.shape);
    unsigned low = 0;
    while (low + 2 < index.shape.bits && limit >> low != 0 && (limit >> low) % 4 == 0) low += 2;
    const Numeral high{{index.digits.begin() + low / 2, index.digits.end()}, {index.shape.bits - low, false}};
    const Wire flag = compare(builder, high, Numeral::constant(WideInteger::of(limit >> low)), if_below);
    inside = selectors_of(diagram, Numeral::bit(flag), 1, fresh)[0];
  }

  /// The CMUXes on a path under them all.
  [[nodiscard]] double depth() const {
    const auto is_hidden = [](const Wire& bit) { return !bit.is_constant(); };
    return static_cast<double>(std::count_if(bits.begin(), bits.end(), is_hidden) + (is_hidden(inside) ? 1 : 0));
  }

  /// That element in the place of element 0, or zero.
  [[nodiscard]] RingWire read(const Diagram& diagram, const RingLayout& layout, std::size_t size,
                              FunctionRef<RingWire(std::size_t)> polynomial) const {
    return diagram.cmux(inside, diagram.choose(layout, bits, layout.polynomials(size), polynomial), {});
  }
};

/// The last source that the digits of x read. All comparisons of x have it in common, as they have its selectors.
inline std::uint32_t latest_source(const Numeral& x) {
  std::uint32_t latest = 0;
  for (const Wire& digit : x.digits) {
    for (const Term& term : digit.terms) latest = std::max(latest, term.source);
  }
  return latest;
}

/// The source of a flag that compares x with a constant by a chain of CMUXes, or `none` if the outcome is clear. Its
/// node is merged with no other, since a node can stand in for one source only.
TFHEPP2_RARE inline std::uint32_t comparison_stand_in(const Diagram& diagram, const Numeral& x,
                                                      const WideInteger& constant, const Outcomes& outcomes) {
  const auto leaf = [](int outcome) { return outcome == 0 ? RingWire{} : RingWire{.clear = {half_turn}}; };
  const RingWire below = leaf(outcomes.below);
  const RingWire equal = leaf(outcomes.equal);
  const RingWire above = leaf(outcomes.above);
  const RingWire state =
      compare_by_diagram(diagram, selectors_of(diagram, x, x.shape.bits), x.shape, constant, {&below, &equal, &above});
  if (state.hidden.is_constant()) return none;
  const Wire flag = diagram.refreshed(diagram.extract(state, 1, 1)[0], Sort::entry, Sort::block, ordinary_unit);
  Graph& graph = diagram.graph();
  const Node node = graph.nodes()[graph.sources()[flag.terms[0].source].node];
  return graph.add_apart(node, std::array{graph.wire(graph.operands(node)[0])});
}

/// Offers a chain of CMUXes in place of `result`, which compares two numerals by tables, if one of them is a constant.
/// graph/passes/choose_diagrams.hpp takes the offer if enough comparisons share the selectors of the other.
TFHEPP2_RARE inline void offer_comparison(Graph& graph, const Numeral& x, const Numeral& other,
                                          const Outcomes& outcomes, const Wire& result) {
  const auto constant = other.clear();
  if (!constant && x.clear()) return offer_comparison(graph, other, x, outcomes.mirrored(), result);
  if (!constant || constant->wrapped(x.shape) != *constant) return;

  // There is something to replace only if the result is the output of a rotation that came after x.
  const std::uint32_t family = latest_source(x);
  if (result.is_constant() || !result.is_source() || result.terms[0].source <= family) return;

  const Diagram diagram(graph);
  if (!diagram.model().reads(x.shape.bits, bit_margin)) return;  // a CMUX for each bit would be too noisy
  const std::uint32_t stand_in = comparison_stand_in(diagram, x, *constant, outcomes);
  if (stand_in == none) return;

  // Tables take at most a rotation for each digit, and the chain takes one.
  graph.offers.push_back({.source = result.terms[0].source,
                          .stand_in = stand_in,
                          .family = family,
                          .saving = static_cast<float>(x.digits.size() - 1),
                          .setup = static_cast<float>(selectors_price(diagram.model(), x.shape.bits))});
}

}  // namespace tfhepp2::detail
