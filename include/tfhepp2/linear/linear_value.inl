#pragma once

// The definitions of linear_value.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/words.hpp"
#include "tfhepp2/integer/integer_recording.hpp"
#include "tfhepp2/integer/selection.hpp"
#include "tfhepp2/linear/linear_wires.inl"
#include "tfhepp2/scheme/phases.hpp"

namespace tfhepp2::detail {

TFHEPP2_COMPILED LinearValue linear_constant(const SharedRuntime& runtime, std::int64_t value, unsigned bits) {
  return {make_settled(runtime, 1, [](std::size_t) { return Block{}; }),
          nullptr,
          linear_point(value, bits),
          0,
          {bits, {value, value}}};
}

TFHEPP2_COMPILED LinearValue linear_sample(const SharedRuntime& runtime, std::span<const std::uint64_t> words,
                                           const LinearBounds& bounds) {
  return {linear_constant(runtime, 0, bounds.bits).rotated,
          std::make_shared<const std::vector<std::uint64_t>>(words.begin(), words.end()), 0, bounds.deviation, bounds};
}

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

/// The words of the terms as one sample. Their deviations add, which bounds any correlation.
inline LinearValue sum_of_words(std::span<const LinearTerm> terms, std::int64_t constant) {
  const unsigned bits = terms[0].value->bounds.bits;
  LinearValue sum{terms[0].value->rotated, nullptr, linear_point(constant, bits), 0, {bits}};
  RangeSum range{constant, constant};
  std::vector<std::uint64_t> words;
  unsigned step_bits = bits;  // of the terms that are no constants
  for (const auto& [x, weight] : terms) {
    range.add(x->bounds.range, weight);
    const double size = std::abs(static_cast<double>(weight));
    sum.word_deviation += size * x->word_deviation;
    sum.bounds.misread += size * x->bounds.misread;
    sum.bounds.is_approximate = sum.bounds.is_approximate || x->bounds.is_approximate;
    if (x->bounds.deviation > 0 || x->bounds.range.low != x->bounds.range.high)
      step_bits = std::min(step_bits, x->bounds.step_bits);
    sum.offset += static_cast<std::uint64_t>(weight) * x->offset;
    if (!x->words || weight == 0) continue;
    words.resize(x->words->size());
    add_scaled<std::uint64_t>(words, x->words->data(), static_cast<std::uint64_t>(weight));
  }
  sum.bounds.range = range.checked(bits);
  // The least sum is one that can occur, so it is a multiple of the step just if the constants are.
  if (step_bits < bits && !sum.bounds.is_approximate && sum.bounds.range.low % (std::int64_t{1} << step_bits) == 0)
    sum.bounds.step_bits = step_bits;
  if (!words.empty()) sum.words = std::make_shared<const std::vector<std::uint64_t>>(std::move(words));
  return sum;
}

/// Gives such a sum the wires of its terms.
inline LinearValue add_wires(LinearValue sum, const Recording& recording, std::span<const LinearTerm> terms) {
  LeanVector<std::pair<std::uint32_t, Int128>> all;
  for (const auto& [x, weight] : terms) {
    const Wires wires = recording.read(x->rotated);
    for (const Term& term : wires[0].terms) all.push_back({term.source, Int128{weight} * term.weight});
  }
  std::sort(all.begin(), all.end());
  Wire wire;
  for (std::size_t i = 0; i < all.size(); ++i) {
    Int128 weight = all[i].second;
    while (i + 1 < all.size() && all[i + 1].first == all[i].first) weight += all[++i].second;
    // A weight that is cut to this is still far too noisy, and is refused for that.
    if (weight != 0) wire.terms.push_back({all[i].first, static_cast<int>(std::clamp<Int128>(weight, -turn, turn))});
  }
  return with_wire(std::move(sum), recording, wire);
}

TFHEPP2_COMPILED LinearValue linear_sum(std::span<const LinearTerm> terms, std::int64_t constant) {
  const DefaultFloatingPoint environment;
  const Recording recording(nullptr, terms.size(),
                            [&](std::size_t i) -> const Handle& { return terms[i].value->rotated; });
  return add_wires(sum_of_words(terms, constant), recording, terms);
}

/// The same phase stands for 2^k times the value in k more bits.
TFHEPP2_RARE TFHEPP2_COMPILED LinearValue narrowed(const LinearValue& x, unsigned bits) {
  const DefaultFloatingPoint environment;
  const Recording recording(x.rotated);
  const LinearRange range = LinearRange::checked(x.bounds.range.low, x.bounds.range.high, bits);
  const std::array terms{LinearTerm{&x, std::int64_t{1} << (x.bounds.bits - bits)}};
  LinearValue result = sum_of_words(terms, 0);
  result.bounds = {bits, range, 0, x.bounds.misread, x.bounds.is_approximate, std::min(x.bounds.step_bits, bits - 1)};
  return add_wires(std::move(result), recording, terms);
}

TFHEPP2_COMPILED std::vector<std::uint64_t> linear_words(const LinearValue& x, std::size_t count) {
  const Block& block = settled_blocks(x.rotated)[0];
  std::vector<std::uint64_t> words = x.words ? *x.words : std::vector<std::uint64_t>(count);
  words.back() += x.offset;
  if (block.sample && backend_of(x.rotated).simulated()) {
    words.back() += to_torus<std::uint64_t>(block.sample->clear);
  } else if (block.sample) {
    add_scaled<std::uint64_t>(words, reinterpret_cast<const std::uint64_t*>(block.sample->bytes.data()), 1);
  }
  return words;
}

TFHEPP2_RARE TFHEPP2_COMPILED LinearValue linear_from_blocks(const IntegerOperand& x, unsigned bits,
                                                             bool is_approximate) {
  const IntegerRecording recording({&x, 1});
  const unsigned size = x.shape.bits - (x.shape.is_signed ? 1 : 0);
  if (size >= 64) throw RangeError("an integer of " + std::to_string(x.shape.bits) + " bits does not fit in a Linear");
  LinearValue result{
      .bounds = {bits,
                 LinearRange::checked(x.shape.is_signed ? -(Int128{1} << size) : 0, (Int128{1} << size) - 1, bits), 0,
                 0, is_approximate}};
  Builder builder(recording.graph());
  Numeral number = recording.numeral(x);
  const std::size_t count = number.digits.size();
  number.digits.resize(count + 1);
  Wire sum;
  for (std::size_t i = 0; i < count; i += 2) {
    const auto worth = [&](int nibble) {
      return wrap_to<std::int64_t>(WideInteger::of(std::int64_t{nibble} << 2 * i).wrapped(x.shape));
    };
    const Wire nibble = digit_pair(builder, std::span(number.digits).subspan(i));
    if (nibble.is_constant()) {
      result.offset += linear_point(worth(nibble.low), bits);
      continue;
    }
    TableData table{.shift = ordinary_unit / 2};
    for (int value = 0; value < 16; ++value)
      table.entries.push_back(nearest_phase(turns_of(static_cast<double>(worth(value)), bits)));
    sum = anywhere(sum + anywhere(builder.rotate(nibble, std::move(table), 0, 1)));
    result.bounds.misread += entry_rounding(bits);
  }
  return with_wire(std::move(result), recording, sum, "approximate<>");
}

}  // namespace tfhepp2::detail
