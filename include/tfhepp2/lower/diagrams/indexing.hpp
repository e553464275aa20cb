#pragma once

// Decision diagrams on the bits of a numeral.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/diagram.hpp"
#include "tfhepp2/lower/digits/comparison.hpp"
#include "tfhepp2/lower/digits/selection.hpp"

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

/// The flag that compares the number of these selectors with a constant of its shape, for one rotation.
TFHEPP2_RARE inline Wire flag_by_diagram(const Diagram& diagram, std::span<const Wire> selectors,
                                         const Numeral& constant, const Outcomes& outcomes) {
  const auto leaf = [](int outcome) { return outcome == 0 ? RingWire{} : RingWire{.clear = {half_turn}}; };
  const RingWire below = leaf(outcomes.below);
  const RingWire equal = leaf(outcomes.equal);
  const RingWire above = leaf(outcomes.above);
  const RingWire state = compare_by_diagram(diagram, selectors, constant.shape,
                                            constant.clear().value_or(WideInteger{}), {&below, &equal, &above});
  if (state.hidden.is_constant()) return Wire::constant(state.is_zero() ? 0 : 1);
  return diagram.refreshed(diagram.extract(state, 1, 1)[0], Sort::entry, Sort::block, ordinary_unit);
}

}  // namespace tfhepp2::detail
