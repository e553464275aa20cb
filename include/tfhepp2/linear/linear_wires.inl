#pragma once

// The part of a `LinearValue` that is a wire of the graph. linear_value.hpp is included first.

#include <cmath>
#include <cstdint>

#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

/// A wire of a `LinearValue` may lie anywhere on the torus. Its bounds are kept beside it.
inline Wire anywhere(const Wire& wire) {
  Wire result = wire.terms.empty() ? Wire{} : wire.wrapping(0, turn / ordinary_unit);
  result.unit = ordinary_unit;
  return result;
}

inline double turns_of(double value, unsigned bits) { return std::ldexp(value, -static_cast<int>(bits) - 2); }
inline Phase nearest_phase(double turns) { return static_cast<Phase>(std::llround(turns * turn)); }
/// By how much rounding an entry to a `Phase` may change it, in units of a value of so many bits.
inline double entry_rounding(unsigned bits) {
  return bits + 2 > turn_bits ? std::ldexp(0.5, static_cast<int>(bits + 2 - turn_bits)) : 0;
}

/// Gives a value its wire, whose noise the graph knows. Throws as `require_quiet` does.
inline LinearValue with_wire(LinearValue x, const Recording& recording, const Wire& wire,
                             const char* approximate_call = "") {
  const Model& model = recording.graph().model();
  x.bounds.deviation = x.word_deviation + std::sqrt(recording.graph().noise(wire) * model.rotation);
  require_quiet(x.bounds, model, approximate_call);
  x.rotated = recording.finish(anywhere(wire));
  return x;
}

}  // namespace tfhepp2::detail
