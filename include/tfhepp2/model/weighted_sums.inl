#pragma once

// Exact sums of many small numbers with clear weights, as ladders whose rungs are LWE samples. That takes no key
// beyond the bootstrap's, and only the rungs that are read are ever computed. integer_network.hpp is included first.
//
// A rung of a sum of features is a multiple of one sample, since those have next to no noise. The output of a rotation
// has too much for that. So each digit d of a hidden unit is *spread*: a rotation gives d / 2^p for four *scales* p, or
// two give eight. Its part in a rung is then a sum of those with small factors, which are the digits of a fraction.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/linear/definitions.hpp"

namespace tfhepp2::detail {

/// How a unit stands in a sum. A feature has no digits.
struct Spreading {
  std::uint8_t digits = 0;
  std::uint8_t rotations = 1;  ///< for each digit, 1 or 2

  [[nodiscard]] unsigned scales() const { return 4U * rotations; }
  /// The scales are 3, 6, 9 and 12, or the even numbers up to 16.
  [[nodiscard]] unsigned scale(unsigned i) const { return (i + 1) * (4U - rotations); }
  [[nodiscard]] std::size_t samples() const { return std::size_t{digits} * scales(); }

  /// Calls `visit(i, factor)` for each scale, so that they add up to weight / 2^(place + 1) modulo 1. Returns what is
  /// left of that, in turns.
  template <class Visit>
  double split(std::int64_t weight, int place, const Visit& visit) const {
    std::uint64_t rest = static_cast<std::uint64_t>(weight) << (63 - place);
    for (unsigned i = 0; i < scales(); ++i) {
      const unsigned down = 64 - scale(i);
      const std::int64_t factor = static_cast<std::int64_t>(rest + (std::uint64_t{1} << (down - 1))) >> down;
      rest -= static_cast<std::uint64_t>(factor) << down;
      visit(i, static_cast<int>(factor));
    }
    return static_cast<double>(static_cast<std::int64_t>(rest)) * 0x1p-64;
  }

  friend bool operator==(const Spreading&, const Spreading&) = default;
};

/// A sum as one set reads it.
class SumReading {
 public:
  /// The features have this deviation. Throws `RangeError` if the set is too noisy.
  TFHEPP2_RARE SumReading(std::shared_ptr<const IntegerSum> sum, std::span<const Spreading> units, const Model& model,
                          double fresh)
      : sum_(std::move(sum)) {
    for (const auto& [unit, weight] : sum_->terms) forms_.push_back(units[unit]);
    const std::int64_t size = std::int64_t{1} << (sum_->shift + sum_->bits);
    const std::int64_t reach =
        std::max({sum_->range.high - sum_->origin, sum_->origin + size - sum_->range.low - 1, size});
    for (int place = 0; std::cmp_less_equal(place, std::bit_width(static_cast<std::uint64_t>(reach))); ++place) {
      if (!can_read(model, errors_.push_back(error_of(place, model, fresh)), place, place - 1))
        throw RangeError("this parameter set is too noisy for the sums of this network");
    }
  }

  [[nodiscard]] Attributes attributes() && {
    // A term of a wire takes an eighth of the memory of a node.
    const Measures measures{.hash = reinterpret_cast<std::uintptr_t>(sum_.get()), .nodes = 16 + 4 * forms_.size()};
    return {.data = attach(std::move(*this), measures)};
  }

  /// Its bits, from the samples of its terms.
  [[nodiscard]] TFHEPP2_RARE Numeral write(Builder& builder, Numerals in) const {
    const Wire features = feature_sum(builder.graph(), in);
    const auto wire = [&](int place) { return rung(builder.graph(), in, features, place); };
    const auto errors = [&](int place) { return error(place); };
    const BitReader reader(builder.graph(), {sum_->range, wire, errors});
    const auto shift = static_cast<int>(sum_->shift);

    BitReader::Known known;
    LeanVector<BitReader::Digit> digits;
    for (unsigned bit = 0; bit + 1 < sum_->bits; bit += 2)
      digits.push_back(reader.digit(sum_->origin, shift + static_cast<int>(bit), known));
    if (sum_->bits % 2 == 1)
      digits.push_back({reader.bit(sum_->origin, shift + static_cast<int>(sum_->bits) - 1, known), {0, 1}});
    const Wire side = reader.side(sum_->origin, known, 4);

    Numeral result{{}, {sum_->bits, false}};
    for (const BitReader::Digit& digit : digits) {
      const int most = (1 << result.shape.digit_bits(result.digits.size())) - 1;
      const auto decode = [&](int code) {
        return code < 4 ? 0 : code < 8 ? digit.values[static_cast<std::size_t>(code - 4)] : most;
      };
      result.digits.push_back(builder.lookup(digit.code + side, decode));
    }
    return result;
  }

  /// `features` is the sum of those alone, or a constant if it has none.
  [[nodiscard]] Wire rung(Graph& graph, Numerals in, const Wire& features, int place) const {
    Wire sum;
    if (!features.is_constant()) {
      const std::array<std::uint64_t, 2> words{static_cast<std::uint64_t>(feature_factor(place)), 0};
      sum = write_sum(graph, word_table(words), {&features, 1});
    }
    double middle = 0;  // of what the digits lack
    for (std::size_t term = 0; term < forms_.size(); ++term) {
      const Spreading form = forms_[term];
      for (unsigned digit = 0; digit < form.digits; ++digit) {
        middle +=
            1.5 * form.split(std::int64_t{sum_->terms[term].weight} << 2 * digit, place, [&](unsigned i, int factor) {
              if (factor != 0)
                sum.terms.push_back({in[term].digits[digit * form.scales() + i].terms[0].source, factor});
            });
      }
    }
    std::ranges::sort(sum.terms, {}, &Term::source);
    sum.offset = std::llround(middle * turn);
    return sum.wrapping(0, turn / ordinary_unit);  // even without terms, since its offset is no whole number of units
  }

  [[nodiscard]] RungError error(int place) const { return errors_[static_cast<std::size_t>(place)]; }

  friend bool operator==(const SumReading& a, const SumReading& b) { return a.sum_ == b.sum_; }

 private:
  /// The factor that takes a sum of features to a rung.
  static double feature_factor(int place) { return std::ldexp(1.0, 33 - static_cast<int>(feature_shift) - place); }

  /// The outputs of one rotation may be fully correlated, unless the secret's spectrum is capped. Different rotations
  /// share only `Model::shared`, and fresh samples nothing. What a digit lacks lies from 0 to three times its rest.
  [[nodiscard]] RungError error_of(int place, const Model& model, double fresh) const {
    const double cap = model.ladders.is_present ? spectrum_cap(model.degree / 4) : 4;
    double weights = 0;  // the squares of those of the features
    double sizes = 0;
    double squares = 0;
    double bias = 0.5 / turn;
    for (std::size_t term = 0; term < forms_.size(); ++term) {
      const Spreading form = forms_[term];
      const std::int64_t weight = sum_->terms[term].weight;
      if (form.digits == 0) weights += square(static_cast<double>(weight));
      for (unsigned digit = 0; digit < form.digits; ++digit) {
        std::array<int, 2> own_sizes{};  // by rotation
        std::array<int, 2> own_squares{};
        bias += 1.5 * std::abs(form.split(weight << 2 * digit, place, [&](unsigned i, int factor) {
                  own_sizes[i % form.rotations] += std::abs(factor);
                  own_squares[i % form.rotations] += factor * factor;
                }));
        for (std::size_t i = 0; i < 2; ++i) {
          sizes += own_sizes[i];
          squares += std::min<double>(own_sizes[i] * own_sizes[i], cap * own_squares[i]);
        }
      }
    }
    const double rotated = combined_noise(0, sizes, squares, model.shared) * model.rotation;
    return {std::sqrt(rotated + weights * square(fresh * feature_factor(place))), bias};
  }

  [[nodiscard]] Wire feature_sum(Graph& graph, Numerals in) const {
    LeanVector<Wire> samples;
    LeanVector<std::uint64_t> factors;
    for (std::size_t term = 0; term < forms_.size() && forms_[term].digits == 0; ++term) {
      samples.push_back(in[term].digits[0]);
      factors.push_back(static_cast<std::uint64_t>(sum_->terms[term].weight));
    }
    factors.push_back(0);
    return samples.empty() ? Wire{} : write_sum(graph, word_table(factors), samples);
  }

  std::shared_ptr<const IntegerSum> sum_;
  LeanVector<Spreading> forms_;   ///< by term
  LeanVector<RungError> errors_;  ///< by place
};

/// Each rotation has noise of its own. Two for one digit take the scales by turns.
TFHEPP2_RARE inline Numeral spread_digits(Builder& builder, const Numeral& x, Spreading form) {
  Numeral samples{LeanVector<Wire>(form.samples()), {}};
  for (unsigned digit = 0; digit < form.digits; ++digit) {
    const Wire clean = builder.clean(x.digits[digit]);
    for (unsigned first = 0; first < form.rotations; ++first) {
      TableData table{.outputs = 4, .shift = ordinary_unit / 2};
      for (unsigned i = 0; i < 16; ++i)
        table.entries.push_back(static_cast<Phase>(i % 4) * (turn >> form.scale(first + i / 4 * form.rotations)));
      const Node node{.table = builder.graph().number(share(std::move(table))),
                      .log2_failure = builder.model().log2_failure};
      std::uint32_t source = builder.graph().add_apart(node, {&clean, 1});
      for (unsigned i = first; i < form.scales(); i += form.rotations)
        samples.digits[digit * form.scales() + i] = Wire::anywhere(source++);
    }
  }
  return samples;
}

namespace op {

/// Its data is a `Spreading`. Its number is that of its unit, so that no two units are merged.
inline constexpr Definition spread = raw_definition("spread", [](Builder& builder, Numerals in, const Op& op) {
  return LeanVector{spread_digits(builder, in[0], op.get<Spreading>())};
});
/// Its data is a `SumReading`, and its operands are features and spread units.
inline constexpr Definition read_sum = raw_definition("read_sum", [](Builder& builder, Numerals in, const Op& op) {
  return LeanVector{op.get<SumReading>().write(builder, in)};
});

}  // namespace op
}  // namespace tfhepp2::detail
