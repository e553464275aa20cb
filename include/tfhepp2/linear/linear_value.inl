#pragma once

// The definitions of linear_value.hpp, which is included first.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/linear/definitions.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED void require_quiet(const LinearBounds& bounds, const Model& model,
                                                 const char* approximate_call) {
  constexpr double slack = 1 + 1e-9;  // so that a value from a file, which is at the limit, passes
  if (bounds.is_approximate) {
    if (model.deviations() * bounds.deviation <= most_linear_noise * slack) return;
    throw RangeError("the noise of this result could be as large as a whole Linear");
  }
  const double most = bounds.most_exact_deviation(model) * slack;
  if (bounds.misread == 0 && bounds.deviation <= most) return;
  // Each bit fewer doubles the most.
  const double widest = bounds.bits - std::max(std::ceil(std::log2(bounds.deviation / most)), 1.0);
  std::string message =
      "the noise of this result is too large for an exact Linear<" + std::to_string(bounds.bits) + ">";
  if (widest >= 2) message += ": it is exact in at most " + std::to_string(static_cast<int>(widest)) + " bits";
  if (*approximate_call != 0) message += std::string("; ") + approximate_call + " allows an error";
  throw ApproximateError(message);
}

TFHEPP2_COMPILED std::uint64_t new_rotations(LinearValue& x, std::size_t count) {
  static std::atomic<std::uint64_t> next = 0;
  const std::uint64_t first = next.fetch_add(count);
  for (std::size_t i = 0; i < count; ++i) x.rotations.push_back({first + i, 1});
  return first;
}

TFHEPP2_COMPILED void rate_noise(LinearValue& x, const Model& model, const char* approximate_call) {
  double sizes = 0;
  double squares = 0;
  for (const auto& [name, weight] : x.rotations) {
    sizes += std::abs(static_cast<double>(weight));
    squares += square(static_cast<double>(weight));
  }
  x.bounds.deviation = x.other_deviation + std::sqrt(combined_noise(0, sizes, squares, model.shared) * model.rotation);
  require_quiet(x.bounds, model, approximate_call);
}

/// All that is known of a sum before it is rated.
inline LinearValue bounds_of_sum(std::span<const LinearTerm> terms, std::int64_t constant) {
  const unsigned bits = terms[0].value->bounds.bits;
  LinearValue sum{.bounds = {bits}};
  RangeSum range{constant, constant};
  std::map<std::uint64_t, Int128> rotations;
  unsigned step_bits = bits;  // of the terms that are no constants
  for (const auto& [x, weight] : terms) {
    range.add(x->bounds.range, weight);
    const double size = std::abs(static_cast<double>(weight));
    sum.other_deviation += size * x->other_deviation;
    sum.bounds.misread += size * x->bounds.misread;
    sum.bounds.is_approximate = sum.bounds.is_approximate || x->bounds.is_approximate;
    if (x->bounds.deviation > 0 || x->bounds.range.low != x->bounds.range.high)
      step_bits = std::min(step_bits, x->bounds.step_bits);
    for (const auto& [name, own] : x->rotations) rotations[name] += Int128{weight} * own;
  }
  sum.bounds.range = range.checked(bits);
  // The least sum is one that can occur, so it is a multiple of the step just if the constants are.
  if (step_bits < bits && !sum.bounds.is_approximate && sum.bounds.range.low % (std::int64_t{1} << step_bits) == 0)
    sum.bounds.step_bits = step_bits;
  for (const auto& [name, weight] : rotations) {
    // A weight that is cut to this is still far too noisy, and is refused for that.
    if (weight != 0) sum.rotations.push_back({name, static_cast<int>(std::clamp<Int128>(weight, -turn, turn))});
  }
  return sum;
}

/// Rates such a sum and records it. With `bits`, it is the same phase in so many fewer.
inline LinearValue record_sum(std::span<const LinearTerm> terms, std::int64_t constant,
                              std::optional<unsigned> bits = {}) {
  const DefaultFloatingPoint environment;
  Handles operands;
  LeanVector<std::uint64_t> words;
  for (const auto& [x, weight] : terms) {
    operands.push_back(x->handle);
    words.push_back(static_cast<std::uint64_t>(weight));
  }
  const Model& model = backend_of(*runtime_of(operands)).model;
  const LinearBounds& first = terms[0].value->bounds;
  const LinearRange range = bits ? LinearRange::checked(first.range.low, first.range.high, *bits) : LinearRange{};
  LinearValue sum = bounds_of_sum(terms, constant);
  if (bits) sum.bounds = {*bits, range, 0, first.misread, first.is_approximate, std::min(first.step_bits, *bits - 1)};
  rate_noise(sum, model);
  words.push_back(linear_point(constant, first.bits));
  const SharedTable table = word_table(words);
  sum.handle = record(op::linear_sum, operands, linear_type, BlockTable{table}.attributes());
  return sum;
}

TFHEPP2_COMPILED LinearValue linear_sum(std::span<const LinearTerm> terms, std::int64_t constant) {
  return record_sum(terms, constant);
}

/// The same phase stands for 2^k times the value in k more bits.
TFHEPP2_RARE TFHEPP2_COMPILED LinearValue narrowed(const LinearValue& x, unsigned bits) {
  type_of(x.handle);
  return record_sum(std::array{LinearTerm{&x, std::int64_t{1} << (x.bounds.bits - bits)}}, 0, bits);
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue linear_from_blocks(const Handle& x, unsigned bits, bool is_approximate) {
  const DefaultFloatingPoint environment;
  const IntegerShape shape = type_of(x).shape();
  const unsigned size = shape.bits - (shape.is_signed ? 1 : 0);
  if (size >= 64) throw RangeError("an integer of " + std::to_string(shape.bits) + " bits does not fit in a Linear");
  const std::size_t nibbles = divide_up(shape.bits, 4);
  const LinearRange range =
      LinearRange::checked(shape.is_signed ? -(Int128{1} << size) : 0, (Int128{1} << size) - 1, bits);
  LinearValue result{.bounds = {bits, range, 0, static_cast<double>(nibbles) * entry_rounding(bits), is_approximate}};
  LinearTable table{.bounds = result.bounds, .name = new_rotations(result, nibbles)};
  rate_noise(result, backend_of(x).model, "approximate<>");
  result.handle = record(op::to_linear, {&x, 1}, linear_type, std::move(table).attributes());
  return result;
}

}  // namespace tfhepp2::detail
