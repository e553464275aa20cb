#pragma once

// From the digits of a computed word to its selectors, and to its ladder.
//
// One quiet rotation gives the selectors of four bits. Those fill the whole turn, so it gives only functions that flip
// at half a turn. The top bit is one, and so is each other bit XORed with the top one.
//
// A ladder takes one ordinary rotation a digit, and no further key. Digit j adds d / 2^p to rung k, for p = k + 1 - 2j.
// The rotation gives d / 2^3, d / 2^6, d / 2^9 and d / 2^12, and each term is one of those times 1, 2 or 4. The smaller
// terms are left out, and the middle of their range stands for them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/ladders/ladders.hpp"

namespace tfhepp2::detail {

/// Fewer than `wave_bits` bits stand just below a top bit of zero, where the selectors are the quietest.
constexpr std::size_t first_wave_place(std::size_t bits) { return bits == wave_bits ? 0 : wave_bits - 1 - bits; }

/// The lowest bits of a computed word, as functions of the selectors that its quiet rotations give.
TFHEPP2_RARE inline Flags bits_by_waves(FlagGraph& flags, Ladders& ladders, WordId word, std::size_t bits) {
  Flags result;
  for (std::size_t first = 0; first < bits; first += wave_bits) {
    const std::size_t count = std::min<std::size_t>(bits - first, wave_bits);
    const auto selected = [&](std::size_t place) {
      const auto coefficient = static_cast<std::uint32_t>(first + place);
      return flags.input(
          ladders.selector({.page = word, .coefficient = coefficient, .computed = static_cast<std::uint32_t>(count)}));
    };
    const Flag top = count == wave_bits ? selected(wave_bits - 1) : 0;
    for (std::size_t place = first_wave_place(count); place + 1 < wave_bits; ++place)
      result.push_back(flags.differ(top, selected(place)));
    if (top != 0) result.push_back(top);
  }
  return result;
}

/// The largest p, and the output that a term is a multiple of.
inline constexpr std::size_t finest_term = 12;
constexpr std::size_t output_of_term(std::size_t p) { return (p - 1) / 3; }
constexpr int scale_of_term(std::size_t p) { return 4 >> (p - 1) % 3; }

/// The error of such a ladder, as a share of that of a sum of so many distinct shifts of it. One rung has six terms.
/// A sum has each rung at most once, and so each output at most 1 + 2 + 4 times.
TFHEPP2_RARE inline OwnError spread_error(const Model& model, std::size_t digits, std::size_t rungs,
                                          std::size_t shifts) {
  double squares = 0;
  for (std::size_t j = 0; j < digits; ++j) {
    for (std::size_t first = 1; first <= finest_term; first += 3) {
      double scale = 0;
      for (std::size_t p = first; p < first + 3 && 2 * j + p <= rungs; ++p) scale += scale_of_term(p);
      squares += square(scale);
    }
  }
  const auto share = static_cast<double>(std::max<std::size_t>(shifts, 1));
  const double rotations = std::min(2.0 * (1 + 4 + 16), spectrum_cap(model.degree / 4) * squares / square(share));
  // What a rung lacks has a range of under 2^-11 or 2^-12, by turns. Its middle is rounded to a phase.
  const double lacking = rungs > finest_term ? 0.75 * static_cast<double>(rungs - finest_term) + 0.25 : 0;
  const double common = 2 * (1 + 2 + 4) * model.deviations() * std::sqrt(model.shared * model.rotation);
  return {(rotations + model.packing) * model.rotation, 0x1p-12 * std::min(1.0, lacking / share) + 1.0 / turn + common};
}

/// Writes each rotation once. Those of different words are kept apart, since the bound on the noise counts them so.
class Conversions {
 public:
  explicit Conversions(Graph& graph) : builder_(graph) {}

  /// The source of a selector from these digits.
  TFHEPP2_RARE std::uint32_t selector(const Ladders::Selector& wanted, const Numeral& x) {
    const std::uint32_t place = wanted.coefficient % wave_bits;
    const auto [found, is_new] = selectors_.try_emplace({wanted.page, wanted.coefficient - place}, 0);
    if (is_new) found->second = write_selectors(x, wanted.coefficient - place, wanted.computed);
    return found->second + place;
  }

  /// The source of a ladder from these digits.
  TFHEPP2_RARE std::uint32_t ladder(WordId word, const Numeral& x, std::size_t rungs, std::size_t stride) {
    LeanVector<Wire> slots(builder_.model().degree / stride);
    for (std::size_t k = 0; k < rungs; ++k) slots[k] = rung(word, x, k);
    return builder_.graph().add({.kind = Kind::pack, .to = Sort::list, .log2_failure = log2_never}, slots);
  }

 private:
  std::uint32_t write_selectors(const Numeral& x, std::size_t first, std::size_t count) {
    const Model& model = builder_.model();
    const Wire& low = x.digits[first / 2];
    const Wire high = count > 2 ? x.digits[first / 2 + 1] : Wire{};
    const int scale = 2 << first_wave_place(count);
    const auto log2_failure = [&](const Wire& phase) {
      return noise_model::log2_failure(builder_.noise(phase) * model.rotation + model.ladders.quiet_switches, 1.0 / 32);
    };
    Wire phase = scale * (4 * high + low);
    if (log2_failure(phase) > model.ladders.log2_limit)
      phase = scale * (4 * builder_.clean(high) + builder_.clean(low));
    const Node rotation{.kind = Kind::waves, .to = Sort::list, .log2_failure = stored_failure(log2_failure(phase))};
    Graph& graph = builder_.graph();
    const Wire waves = Wire::anywhere(graph.add_apart(rotation, {&phase, 1}));
    return graph.add({Kind::wave_selectors, Sort::list, Sort::lean, graph.number(share({.outputs = wave_bits}))},
                     {&waves, 1});
  }

  /// The first source of the four outputs for digit j.
  std::uint32_t terms_of(WordId word, const Numeral& x, std::size_t j) {
    const auto [found, is_new] = terms_.try_emplace({word, j}, 0);
    if (!is_new) return found->second;
    const Model& model = builder_.model();
    TableData table{.outputs = 4, .shift = ordinary_unit / 2};
    for (int i = 0; i < 16; ++i) table.entries.push_back(x.worth(j, i % 4) * (turn >> (3 * (i / 4) + 3)));
    const bool is_readable = model.variance(builder_.noise(x.digits[j]), 1) <= model.allowed;
    const Wire digit = is_readable ? x.digits[j] : builder_.clean(x.digits[j]);
    const Node node{.table = builder_.graph().number(share(std::move(table))), .log2_failure = model.log2_failure};
    return found->second = builder_.graph().add_apart(node, {&digit, 1});
  }

  Wire rung(WordId word, const Numeral& x, std::size_t k) {
    Wire sum;
    double middle = 0;  // of what it lacks, in turns
    for (std::size_t j = 0; 2 * j <= k && j < x.digits.size(); ++j) {
      const Wire& digit = x.digits[j];
      const std::size_t p = k + 1 - 2 * j;
      if (p <= finest_term && !digit.is_constant()) {
        const auto output = static_cast<std::uint32_t>(output_of_term(p));
        sum = sum + scale_of_term(p) * Wire::anywhere(terms_of(word, x, j) + output);
        continue;
      }
      int least = x.worth(j, digit.low);
      int most = least;
      for (int value = digit.low; value <= digit.high; ++value) {
        least = std::min(least, x.worth(j, value));
        most = std::max(most, x.worth(j, value));
      }
      middle += std::ldexp(least + most, -1 - static_cast<int>(p));
    }
    sum.offset = std::llround(middle * turn);
    return sum.terms.empty() ? Wire::constant(reduced(sum.offset), 1) : sum;
  }

  Builder builder_;
  // Their first sources, by the word and the number of the rotation.
  std::map<std::pair<WordId, std::size_t>, std::uint32_t> selectors_;
  std::map<std::pair<WordId, std::size_t>, std::uint32_t> terms_;
};

}  // namespace tfhepp2::detail
