#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/lean_vector.hpp"

namespace tfhepp2::detail {

/// A point of the torus, without noise. The finest that is needed is half a unit of a 16-bit table, 2^-18 of a turn.
using Phase = std::int32_t;
inline constexpr unsigned turn_bits = 24;
inline constexpr Phase turn = 1 << turn_bits;
inline constexpr Phase half_turn = turn / 2;

/// The same point, in [0, turn).
constexpr Phase reduced(std::int64_t phase) { return static_cast<Phase>(phase & (turn - 1)); }

/// Between phases and the points of a torus of 64 bits. The phase is the nearest.
constexpr std::uint64_t point_of(std::int64_t phase) { return static_cast<std::uint64_t>(phase) << (64 - turn_bits); }
constexpr Phase phase_of(std::uint64_t point) {
  return static_cast<Phase>((point + point_of(1) / 2) >> (64 - turn_bits));
}

/// Where 1 stands in a block for tables of so many bits, under one padding bit.
constexpr Phase unit_of(unsigned table_bits) { return half_turn >> table_bits; }

/// The blocks of integers, and the wide ones of Head Start.
inline constexpr Phase ordinary_unit = unit_of(4);
inline constexpr Phase wide_unit = unit_of(6);

struct Term {
  std::uint32_t source = 0;
  int weight = 0;

  friend bool operator==(const Term&, const Term&) = default;
};

/// A linear combination of a graph's sources. Its phase is `unit` times a value that lies in [low, high].
struct Wire {
  LeanVector<Term, 3> terms;  ///< by rising source; a gate reads three
  std::int64_t offset = 0;    ///< the constant, as a phase that is not reduced
  int low = 0;
  int high = 0;
  Phase unit = ordinary_unit;
  unsigned depth = 0;  ///< the layers of rotations before it, within its operation

  static Wire constant(int value, Phase unit = ordinary_unit) {
    return {{}, std::int64_t{value} * unit, value, value, unit};
  }

  static Wire of(std::uint32_t source, int low, int high, Phase unit) { return {{{source, 1}}, 0, low, high, unit}; }

  /// A source whose phase the graph knows nothing of.
  static Wire anywhere(std::uint32_t source) { return of(source, 0, turn / ordinary_unit, ordinary_unit); }

  [[nodiscard]] bool is_constant() const { return low == high; }
  /// Whether it is one source as it stands.
  [[nodiscard]] bool is_source() const { return terms.size() == 1 && terms[0].weight == 1 && reduced(offset) == 0; }
  [[nodiscard]] int degree() const { return high - low; }

  /// With what the caller knows of the value and interval arithmetic does not.
  [[nodiscard]] Wire within(int least, int most) const { return wrapping(std::max(low, least), std::min(high, most)); }

  /// With the range in which its value lies once whole turns are taken off.
  [[nodiscard]] Wire wrapping(int least, int most) const {
    Wire result = *this;
    result.low = least;
    result.high = most;
    return result;
  }

  /// The same phase in another unit, of which all its values are multiples.
  [[nodiscard]] Wire counted_in(Phase other) const {
    const auto count = [&](int value) { return static_cast<int>(std::int64_t{value} * unit / other); };
    Wire result = wrapping(count(low), count(high));
    result.unit = other;
    return result;
  }

  friend bool operator==(const Wire& a, const Wire& b) {
    return a.offset == b.offset && a.low == b.low && a.high == b.high && a.unit == b.unit && a.terms == b.terms;
  }

  friend Wire operator+(Wire a, int value) {
    a.offset += std::int64_t{value} * a.unit;
    a.low += value;
    a.high += value;
    return a;
  }

  [[gnu::noinline]] friend Wire operator*(int factor, const Wire& a) {
    if (factor == 0) return constant(0, a.unit);
    Wire product =
        factor < 0 ? a.wrapping(factor * a.high, factor * a.low) : a.wrapping(factor * a.low, factor * a.high);
    for (Term& term : product.terms) term.weight *= factor;
    product.offset *= factor;
    return product;
  }

  /// The operands have one unit, unless one is a constant. Terms that cancel leave a constant.
  [[gnu::noinline]] friend Wire operator+(const Wire& a, const Wire& b) {
    if (b.is_constant()) return a + b.low;
    if (a.is_constant()) return b + a.low;
    Wire sum{{}, a.offset + b.offset, a.low + b.low, a.high + b.high, a.unit, std::max(a.depth, b.depth)};
    const Term* x = a.terms.begin();
    const Term* y = b.terms.begin();
    while (x != a.terms.end() || y != b.terms.end()) {
      const bool from_a = y == b.terms.end() || (x != a.terms.end() && x->source <= y->source);
      Term term = from_a ? *x++ : *y++;
      if (from_a && y != b.terms.end() && y->source == term.source) term.weight += y++->weight;
      if (term.weight != 0) sum.terms.push_back(term);
    }
    return sum.terms.empty() ? constant(static_cast<int>(sum.offset / sum.unit), sum.unit) : sum;
  }

  friend Wire operator-(const Wire& a, const Wire& b) { return a + -1 * b; }
};

/// Of a wire whose value is 0 or 1. It takes no rotation.
inline Wire negated(const Wire& bit) { return -1 * bit + 1; }

}  // namespace tfhepp2::detail
