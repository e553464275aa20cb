#pragma once

// An encrypted `Linear`, whatever its width and its set.
//
// Its phase needs more bits than a graph's, so it is kept in two parts. What comes from fresh samples is summed at
// once, word by word. What comes from rotations is a wire of the graph, and stays pending as any other does.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/runtime/handles.hpp"
#include "tfhepp2/scheme/linear.hpp"

namespace tfhepp2::detail {

/// The range of a weighted sum, which may outgrow any `LinearRange` while its terms are added.
struct RangeSum {
  Int128 low = 0;
  Int128 high = 0;

  void add(const LinearRange& range, std::int64_t weight) {
    low += Int128{weight} * (weight < 0 ? range.high : range.low);
    high += Int128{weight} * (weight < 0 ? range.low : range.high);
  }

  [[nodiscard]] LinearRange checked(unsigned bits) const { return LinearRange::checked(low, high, bits); }
};

/// How far the noise of any value may reach, in turns. The values of b bits reach as far from zero, 2^(b - 1) units.
inline constexpr double most_linear_noise = 0.125;

/// What is known of a value. Its noise is in turns.
struct LinearBounds {
  unsigned bits = 0;
  LinearRange range = {};
  double deviation = 0;
  /// How far the tables before it may have taken it from the exact computation, in its own units.
  double misread = 0;
  /// If so, an operation that would make it inexact throws.
  bool must_be_exact = true;

  /// By how much its decryption may differ from the exact computation, but for the set's failure rate.
  [[nodiscard]] double error(const Model& model) const {
    return std::floor(misread + std::ldexp(model.deviations() * deviation, static_cast<int>(bits) + 2) + 0.5);
  }

  /// Those of a file, whose samples have this deviation if they are fresh. Of any others it only says whether they are
  /// exact, so they get the most noise of their kind: just under half a unit, or else `most_linear_noise`.
  static LinearBounds stored(unsigned bits, LinearRange range, LinearState state, double fresh, const Model& model) {
    const double most_exact = std::ldexp(0.499, -static_cast<int>(bits) - 2) / model.deviations();
    if (state == LinearState::approximate) return {bits, range, most_linear_noise / model.deviations(), 0, false};
    return {bits, range, state == LinearState::fresh ? fresh : most_exact};
  }
};

struct LinearValue {
  Handle rotated = {};  ///< one block, which is a constant zero if nothing was rotated
  std::shared_ptr<const std::vector<std::uint64_t>> words = nullptr;  ///< of the other part, unless that is a constant
  std::uint64_t offset = 0;
  double word_deviation = 0;  ///< the part of the deviation that is not the wire's
  LinearBounds bounds = {};
};

TFHEPP2_COMPILED LinearValue linear_constant(const SharedRuntime& runtime, std::int64_t value, unsigned bits);

/// The words of a sample, which is not the output of a rotation.
TFHEPP2_COMPILED LinearValue linear_sample(const SharedRuntime& runtime, std::span<const std::uint64_t> words,
                                           const LinearBounds& bounds);

/// Throws `RangeError` if noise would make an exact value inexact, naming the width that would do, or drown any other.
TFHEPP2_COMPILED void require_quiet(const LinearBounds& bounds, const Model& model);

struct LinearTerm {
  const LinearValue* value;
  std::int64_t weight;
};

/// The sum of at least one term of one width, and of a constant. Throws `RangeError` if it could overflow or is too
/// noisy, and otherwise as `Recording` does.
TFHEPP2_COMPILED LinearValue linear_sum(std::span<const LinearTerm> terms, std::int64_t constant);

/// The same value in fewer bits.
TFHEPP2_COMPILED LinearValue narrowed(const LinearValue& x, unsigned bits);

/// The whole sample, of so many words. If it is pending, all that is pending runs.
TFHEPP2_COMPILED std::vector<std::uint64_t> linear_words(const LinearValue& x, std::size_t count);

/// How a table reads a value: times `factor`, with the middle of its range at a quarter turn.
struct Reading {
  /// Throws `RangeError` if the value is too noisy for any.
  TFHEPP2_COMPILED Reading(const Model& model, const LinearBounds& bounds);

  /// The value for which an entry of the table stands.
  [[nodiscard]] TFHEPP2_COMPILED std::int64_t value_at(std::size_t entry) const;

  LinearRange range;
  std::size_t entries;
  std::uint64_t factor = 1;
  double scale = 0;  ///< the turns for each unit of the value
  double error = 0;  ///< by how many units the value that is read may differ from the one that is held
};

using LinearFunction = FunctionRef<double(std::int64_t)>;

/// A table whose entries are values of so many bits. Throws `RangeError` if one is not finite, or does not fit.
TFHEPP2_COMPILED LinearValue linear_table(const LinearValue& x, LinearFunction function, unsigned bits);
/// The same for a `bool` or a `Small`.
TFHEPP2_COMPILED Handle linear_block_table(const LinearValue& x, LinearFunction function, ValueType type);

/// Whether a value is above zero, in at most three rotations. It may be wrong within `sign_margin` of zero.
TFHEPP2_COMPILED Handle linear_sign(const LinearValue& x);
TFHEPP2_COMPILED double sign_margin(const Model& model, const LinearBounds& bounds);

/// An integer or a flag as a value of so many bits, for a rotation to four bits.
TFHEPP2_COMPILED LinearValue linear_from_blocks(const IntegerOperand& x, unsigned bits, bool must_be_exact);
/// The way back, wrapped to a type, for two rotations a bit of its range. Throws `RangeError` unless it is exact.
TFHEPP2_COMPILED Handle linear_to_blocks(const LinearValue& x, ValueType type);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/linear/linear_value.inl"
#endif
