#pragma once

// Any number of clear tables from one rotation (Carpov, Izabachene and Mollimard, "New Techniques for Multi-value Input
// Homomorphic Evaluation and Applications"). Since (1 - X)(1 + X + ... + X^(N-1)) = 2, a test vector t is a constant
// polynomial times (1 - X) t, which has one term per entry. The constant one is rotated, and each table is then a
// short sum of extractions.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/bootstrap/variant_noise.hpp"

namespace tfhepp2 {

/// How an extraction is scaled by an integer b.
enum class Scaling : std::uint8_t {
  multiply,  ///< the variance grows by b^2
  /// The sum of b neighbouring extractions: the multi-value extract of Guimaraes, Borin and Aranha. White noise grows
  /// by b only, and b/2 steps of the input's margin are lost.
  spread
};

/// The multi-value extract: `factor` times the constant term of an accumulator whose neighbouring coefficients hold the
/// same message. Throws `RangeError` unless `factor` lies between 1 and N.
template <class Ring>
void scaled_extract(Tlwe<Extracted<Ring>>& out, const Trlwe<Ring>& accumulator, std::size_t factor) {
  if (factor == 0 || factor > Ring::degree)
    throw RangeError("scaled_extract: the factor lies between 1 and the ring degree");
  out.set_zero();
  for (std::size_t i = 0; i < factor; ++i) detail::add_extracted(out, accumulator, i - factor / 2, 1);
}

namespace detail {

/// `weight` times the extraction of a coefficient, which counts modulo 2N.
struct Extraction {
  std::size_t index;
  std::int64_t weight;
};

/// Term m of a table's sum of extractions in a ring of this degree. It is the step up to entry m, and the first step is
/// from the negated last entry.
template <class Entry>
Extraction table_step(std::span<const Entry> entries, std::size_t m, std::size_t degree) {
  const std::size_t box = degree / entries.size();
  return {(box / 2 - m * box) % (2 * degree), std::int64_t{entries[m]} - (m == 0 ? -entries.back() : entries[m - 1])};
}

}  // namespace detail

/// A table of integers over `Bits` bits, as the sum of extractions that gives it.
template <class Ring, unsigned Bits>
class FactoredTable {
  static_assert(Bits < detail::exact_log2(Ring::degree),
                "the table has too many bits for the ring degree: each entry needs two coefficients");
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t box = n >> Bits;

 public:
  /// Calls `function` once on each message. Throws `RangeError` if an entry has more than 32 bits, or if
  /// `Scaling::spread` would take more than half the input's margin.
  template <std::invocable<unsigned> Function>
  explicit FactoredTable(Function function, Scaling scaling = Scaling::multiply) {
    std::vector<std::int64_t> entries;
    for (unsigned m = 0; m < 1U << Bits; ++m) {
      const Int128 entry = function(m);
      if (entry != static_cast<std::int32_t>(entry))
        throw RangeError("a factored table's entries have at most 32 bits");
      entries.push_back(static_cast<std::int64_t>(entry));
    }
    for (std::size_t m = 0; m < entries.size(); ++m) {
      // The first step may be twice as large as any other. Spreading it like the others is what keeps the growth linear
      // for every table.
      const auto [index, step] = detail::table_step<std::int64_t>(entries, m, n);
      if (step == 0) continue;
      const auto size = static_cast<std::uint64_t>(step < 0 ? -step : step);  // up to 2^32
      if (scaling == Scaling::spread && size / 2 > box / 4)
        throw RangeError("this table's entries are too far apart for Scaling::spread");
      const std::size_t copies = scaling == Scaling::spread ? static_cast<std::size_t>(size) : 1;
      lost_steps_ = std::max(lost_steps_, copies / 2);
      for (std::size_t i = 0; i < copies; ++i) {
        terms_->push_back({(index + i - copies / 2) % (2 * n), step / static_cast<std::int64_t>(copies)});
      }
    }
    find_gains();
  }

  /// The variance of an output, from `noise::accumulator<P>`.
  [[nodiscard]] double variance(const noise_model::RingNoise& accumulator) const {
    terms_.require();
    return white_gain_ * accumulator.white + smooth_gain_ * accumulator.smooth;
  }

  /// log2 of the probability that this table fails on the set P, with an entry of 1 at the torus point `unit`: that it
  /// misreads a bootstrap's output, or that its own is off by half a unit.
  template <class P>
  [[nodiscard]] double log2_failure(typename Ring::Torus unit) const {
    const double half_unit = std::abs(to_real(unit)) / 2;
    // Outputs that are finer than the inputs are there to be decrypted, not to be read by a rotation.
    const double output = variance(noise::accumulator<P>) + (half_unit >= margin() ? noise::switches<P> : 0);
    return std::max(noise_model::log2_failure(noise::blind_rotation<P> + noise::switches<P>, margin()),
                    noise_model::log2_failure(output, half_unit));
  }

  /// Half the width of the phases that give each entry.
  [[nodiscard]] double margin() const {
    return detail::padded_margin(Bits) - static_cast<double>(lost_steps_) / (2 * n);
  }

  /// The entry that an accumulator of `multi_value_rotate` selects, times its unit.
  friend void multi_value_extract(Tlwe<Extracted<Ring>>& out, const Trlwe<Ring>& accumulator,
                                  const FactoredTable& table) {
    const auto& terms = *table.terms_;
    out.set_zero();
    for (const Term& term : terms) detail::add_extracted(out, accumulator, term.index, term.weight);
  }

 private:
  using Term = detail::Extraction;

  /// Smooth noise has the correlation 1 - 2 lag / N between coefficients that lie `lag` apart.
  void find_gains() {
    const detail::DefaultFloatingPoint environment;
    for (const Term& a : *terms_) {
      white_gain_ += detail::square(static_cast<double>(a.weight));
      for (const Term& b : *terms_) {
        const std::size_t lag = std::min((a.index - b.index) % (2 * n), (b.index - a.index) % (2 * n));
        smooth_gain_ +=
            static_cast<double>(a.weight) * static_cast<double>(b.weight) * (1 - 2.0 * static_cast<double>(lag) / n);
      }
    }
  }

  detail::Owned<std::vector<Term>> terms_;
  double white_gain_ = 0;
  double smooth_gain_ = 0;
  std::size_t lost_steps_ = 0;
};

namespace noise {

/// The most variance that a table over `bits` bits can give, if its entries lie between 0 and `largest`.
template <class P>
constexpr double multi_value(unsigned bits, double largest, Scaling scaling = Scaling::multiply) {
  const double entries = detail::exp2(bits);
  // The worst table has a first step of twice `largest`, and `entries - 2` more of `largest`. White noise grows by the
  // sum of their squares or, if they are spread, by their sum. Smooth noise grows by at most the square of the first.
  const double gain = scaling == Scaling::spread ? entries * largest : (entries + 2) * largest * largest;
  return gain * accumulator<P>.white + 4 * largest * largest * accumulator<P>.smooth;
}

/// For the worst table from the set's messages to themselves.
template <class P, Scaling S = Scaling::multiply>
inline constexpr double log2_multi_value_failure = [] {
  const double largest = detail::exp2(table_bits<P>) - 1;
  const double lost = S == Scaling::spread ? largest / (2 * P::Ring::degree) : 0;
  return noise_model::log2_failure(multi_value<P>(table_bits<P>, largest, S) + switches<P>,
                                   detail::padded_margin(table_bits<P>) - lost);
}();

}  // namespace noise

namespace detail {

template <class P, class Finish>
void rotate_constant(const RotationKey<P>& key, std::span<const InputTlwe<P>> in, typename P::Ring::Torus unit,
                     const Finish& finish, Workspace& workspace) {
  static_assert(TorusWord<typename P::Ring::Torus>, "the multi-value bootstrap needs a ring on the torus");
  if (unit % 2 != 0) throw RangeError("a multi-value bootstrap halves its unit, which must be an even word");
  const auto load = [unit](auto& accumulator, std::size_t /*item*/) {
    accumulator.set_zero();
    std::fill_n(accumulator.body().data(), P::Ring::degree, unit / 2);
  };
  rotate_each(key, in.size(), each_of(in), load, finish, workspace);
}

}  // namespace detail

/// The half of a multi-value bootstrap that all tables share. An entry of 1 will stand at the torus point `unit`.
/// It cannot see the tables, so check their `log2_failure` yourself. Throws `SizeError` if the lengths differ, and
/// `RangeError` if `unit` is an odd word, or so small that even the quietest table would fail more often than the set
/// allows.
template <class P>
void multi_value_rotate(detail::Batch<Trlwe<typename P::Ring>> accumulators, const RotationKey<P>& key,
                        detail::Batch<const detail::InputTlwe<P>> in, typename P::Ring::Torus unit,
                        Workspace& workspace) {
  detail::require_matching("multi_value_rotate", accumulators, in);
  detail::require_allowed_failure<P>("a multi-value bootstrap with this unit", [&] {
    return noise_model::log2_failure(noise::blind_rotation<P>, std::abs(to_real(unit)) / 2);
  });
  detail::rotate_constant(
      key, in, unit, [&](std::size_t item, const auto& rotated) { accumulators[item] = rotated; }, workspace);
}

/// Both halves: `out[i * tables.size() + j]` gets `unit` times the entry of `tables[j]` for `in[i]`. `tables` is a
/// range of `FactoredTable`. Throws `SizeError` unless each input has an output for each table, and `RangeError` if a
/// table would fail more often than the set allows.
template <class P, std::ranges::sized_range Tables>
void multi_value_bootstrap(detail::Batch<detail::OutputTlwe<P>> out, const RotationKey<P>& key,
                           detail::Batch<const detail::InputTlwe<P>> in, const Tables& tables,
                           typename P::Ring::Torus unit, Workspace& workspace) {
  detail::require_size("multi_value_bootstrap", out.size(), in.size() * detail::length_of(tables));
  for (const auto& table : tables) {
    detail::require_allowed_failure<P>("a table of this multi-value bootstrap",
                                       [&] { return table.template log2_failure<P>(unit); });
  }
  const auto finish = [&](std::size_t item, const auto& accumulator) {
    std::size_t next = item * detail::length_of(tables);
    for (const auto& table : tables) multi_value_extract(out[next++], accumulator, table);
  };
  detail::rotate_constant(key, in, unit, finish, workspace);
}

}  // namespace tfhepp2
