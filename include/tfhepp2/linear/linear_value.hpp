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
  /// The mark of a value that may depend on noise, which all that is computed from it inherits. Without it, an
  /// operation that would make the value inexact throws.
  bool is_approximate = false;
  /// An exact value is a multiple of 2^step_bits, so noise below half of that does not change it.
  unsigned step_bits = 0;

  /// The most that an exact value may have: it then strays by just under half a step, but for the set's failure rate.
  [[nodiscard]] double most_exact_deviation(const Model& model) const {
    return std::ldexp(0.499, -static_cast<int>(bits - step_bits) - 2) / model.deviations();
  }

  /// By how much its decryption may differ from the exact computation, but for the set's failure rate.
  [[nodiscard]] double error(const Model& model) const {
    if (!is_approximate) return 0;
    return std::floor(misread + std::ldexp(model.deviations() * deviation, static_cast<int>(bits) + 2) + 0.5);
  }

  /// What its file says.
  [[nodiscard]] LinearState state() const {
    return is_approximate ? LinearState::approximate : step_bits > 0 ? LinearState::exact_in_steps : LinearState::exact;
  }

  /// Those of a file, whose samples have this deviation if they are fresh. Of any others it only says whether they are
  /// exact, so they get the most noise of their kind.
  static LinearBounds stored(unsigned bits, const auto& data, double fresh, const Model& model) {
    LinearBounds bounds{.bits = bits, .range = data.range, .step_bits = data.step_bits};
    bounds.range.high = bounds.range.high >> data.step_bits << data.step_bits;
    bounds.is_approximate = data.state == LinearState::approximate;
    bounds.deviation = data.state == LinearState::fresh ? fresh
                       : bounds.is_approximate          ? most_linear_noise / model.deviations()
                                                        : bounds.most_exact_deviation(model);
    return bounds;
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

/// Throws `ApproximateError` if noise would make an exact value inexact, naming the width that would do and any call
/// that allows it. Throws `RangeError` if noise would drown an approximate one.
TFHEPP2_COMPILED void require_quiet(const LinearBounds& bounds, const Model& model, const char* approximate_call = "");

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

/// An integer or a flag as a value of so many bits, for a rotation to four bits.
TFHEPP2_COMPILED LinearValue linear_from_blocks(const IntegerOperand& x, unsigned bits, bool is_approximate);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/linear/linear_value.inl"
#endif
