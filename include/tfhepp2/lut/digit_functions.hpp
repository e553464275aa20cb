#pragma once

// The functions of Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in TFHE", on numbers in base
// B = 2^table_bits with no carry space. Digits are under the extracted ring key, the least significant first. Outputs
// keep their inputs' noise and gain more, so refresh them before a second use. All throw `SizeError` on unequal or
// empty spans, and refuse a set that does not allow their failure rate. Outputs may be inputs. For everyday arithmetic,
// see `Encrypted`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tfhepp2/bootstrap/multi_value.hpp"
#include "tfhepp2/keyswitch/table_packing.hpp"
#include "tfhepp2/lut/chain.hpp"

namespace tfhepp2 {
namespace noise {

/// log2 of the probability of misreading a digit that went through so many selections, from inputs with the noise of a
/// bootstrap. `relu_digits` takes one selection, `compare_digits` one for each digit, and `max_digits` two more.
template <class P, class Packing>
constexpr double log2_selection_failure(std::size_t selections) {
  // A selector is the difference of two digits, whose deviations may add.
  const double selector = noise_model::linear(blind_rotation<P>, 2);
  const double each = table_packing<table_bits<P>, Packing> + blind_rotation<P>;
  return detail::log2_misreading<P>(std::max(selector, blind_rotation<P> + static_cast<double>(selections) * each),
                                    table_bits<P>);
}

/// log2 of the probability of misreading an output of `add_digits`. That is two digits, which may be the same one, and
/// the carry in, less B extractions of the carry out.
template <class P>
inline constexpr double log2_add_digits_failure = [] {
  constexpr double base = 1U << table_bits<P>;
  const double carry_out = base * (accumulator<P>.white + base * accumulator<P>.smooth);
  return detail::log2_misreading<P>((4 + 1) * blind_rotation<P> + carry_out, table_bits<P>);
}();

}  // namespace noise

namespace detail {

template <class P>
using DigitBatch = Batch<const OutputTlwe<P>>;

inline void require_digits(const char* what, std::size_t a, std::size_t b) {
  if (a == 0) throw SizeError(std::string(what) + ": a number needs at least one digit");
  require_size(what, b, a);
}

/// Throws `RangeError` if the set does not allow the failure rate of a digit that went through so many selections.
template <class P, class Packing>
void require_selections(const char* what, std::size_t selections) {
  require_allowed_failure<P>(what, [&] { return noise::log2_selection_failure<P, Packing>(selections); });
}

template <class P>
constexpr auto digit_point(std::int64_t halves) {
  return Arithmetic<typename P::Ring::Torus>::from_fraction(halves, table_bits<P> + 2);
}

/// `out[i]` gets the sample that `entry(sample, i, m)` writes, m being the message of `selector`. `out` may be
/// anything.
template <class P, class Packing, class Entry>
void select_digits(std::span<OutputTlwe<P>> out, const BootstrapKey<P>& key, const Packing& packing,
                   const OutputTlwe<P>& selector, const Entry& entry, Workspace& workspace) {
  constexpr unsigned bits = table_bits<P>;
  const auto entries = workspace.borrow<OutputTlwe<P>>(out.size() << bits);
  const auto vectors = workspace.borrow<Trlwe<typename P::Ring>>(out.size());
  const auto switched = workspace.borrow<InputTlwe<P>>(out.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i].set_zero();
    entry(entries[i], i >> bits, i % (1U << bits));
  }
  pack_table<bits>(vectors, packing, entries, workspace);
  key_switch(switched[0], key.key_switch, selector, workspace, set_shape<P>.compensation);
  std::fill(switched.begin() + 1, switched.end(), switched[0]);
  functional_bootstrap(out, key.rotation, switched, vectors, workspace);
}

template <class P>
constexpr bool is_negative_digit(std::size_t top) {
  return top >> (table_bits<P> - 1) != 0;
}

}  // namespace detail

/// The message 1, 0 or -1, as the unsigned number `a` is above, equal to or below `b`. One bootstrap per digit.
template <class P, class Packing>
void compare_digits(detail::OutputTlwe<P>& out, const BootstrapKey<P>& key, const Packing& packing,
                    detail::DigitBatch<P> a, detail::DigitBatch<P> b, Workspace& workspace) {
  detail::require_digits("compare_digits", a.size(), b.size());
  detail::require_selections<P, Packing>("compare_digits on so many digits", a.size());
  const auto work = workspace.borrow<detail::OutputTlwe<P>>(2);
  auto& verdict = work[0];
  verdict.set_zero();
  // A negative difference has the padding bit set, which negates the 1.
  const auto entry = [&](auto& sample, std::size_t /*i*/, std::size_t m) {
    if (m == 0) {
      sample = verdict;
    } else {
      sample.add_to_phase(detail::digit_point<P>(2));
    }
  };
  for (std::size_t i = 0; i < a.size(); ++i) {
    work[1] = a[i];
    work[1] -= b[i];
    detail::select_digits(work.first(1), key, packing, work[1], entry, workspace);
  }
  out = verdict;
}

/// max(in, 0), in two's complement. One bootstrap per digit, as one batch.
template <class P, class Packing>
void relu_digits(detail::Batch<detail::OutputTlwe<P>> out, const BootstrapKey<P>& key, const Packing& packing,
                 detail::DigitBatch<P> in, Workspace& workspace) {
  detail::require_digits("relu_digits", in.size(), out.size());
  detail::require_selections<P, Packing>("relu_digits", 1);
  const auto entry = [&](auto& sample, std::size_t i, std::size_t top) {
    if (!detail::is_negative_digit<P>(top)) sample = in[i];
  };
  detail::select_digits(out, key, packing, in.back(), entry, workspace);
}

/// max(a, b), in two's complement. Two bootstraps per digit, and two more.
template <class P, class Packing>
void max_digits(detail::Batch<detail::OutputTlwe<P>> out, const BootstrapKey<P>& key, const Packing& packing,
                detail::DigitBatch<P> a, detail::DigitBatch<P> b, Workspace& workspace) {
  static_assert(table_bits<P> >= 2, "max_digits needs digits of at least 2 bits");
  detail::require_digits("max_digits", a.size(), out.size());
  detail::require_selections<P, Packing>("max_digits on so many digits", a.size() + 2);
  const auto verdict = workspace.borrow<detail::OutputTlwe<P>>();
  compare_digits(verdict[0], key, packing, a, b, workspace);
  // Each negative operand turns the unsigned verdict around.
  const auto turned = [&](auto& sample, std::size_t /*i*/, std::size_t top) {
    sample.add_scaled(verdict[0], detail::is_negative_digit<P>(top) ? -1 : 1);
  };
  detail::select_digits(verdict, key, packing, a.back(), turned, workspace);
  detail::select_digits(verdict, key, packing, b.back(), turned, workspace);
  verdict[0].add_to_phase(detail::digit_point<P>(2));
  detail::select_digits(
      out, key, packing, verdict[0], [&](auto& sample, std::size_t i, std::size_t m) { sample = m < 2 ? b[i] : a[i]; },
      workspace);
}

/// a + b modulo B^digits, by chaining: the padding bit of each digit's sum is its carry. One bootstrap per digit.
template <class P>
void add_digits(detail::Batch<detail::OutputTlwe<P>> out, const BootstrapKey<P>& key, detail::DigitBatch<P> a,
                detail::DigitBatch<P> b, Workspace& workspace) {
  constexpr std::int64_t base = std::int64_t{1} << table_bits<P>;
  static_assert(detail::allows_failure<P>(noise::log2_add_digits_failure<P>),
                "add_digits fails more often than 2^-64 on this set. Take fewer bits or a quieter rotation. A set for "
                "experiments can say allow_high_failure");
  detail::require_digits("add_digits", a.size(), b.size());
  detail::require_matching("add_digits", out, a);
  detail::require_matching("add_digits", out, b);
  const auto scaled = workspace.borrow<detail::OutputTlwe<P>>();
  // The bootstrap gives the carry less 1/2.
  const auto select = [&](auto& sum, std::size_t /*item*/, std::size_t i) {
    if (i > 0) sum.add_to_phase(detail::digit_point<P>(1));
    out[i] = (sum += a[i]) += b[i];
  };
  const auto table = [](auto& accumulator, std::size_t /*step*/) {
    detail::load_function<table_bits<P>>(accumulator, [](unsigned /*m*/) { return detail::digit_point<P>(-1); });
  };
  const auto emit = [&](std::size_t /*item*/, std::size_t i, const auto& accumulator) {
    scaled_extract(scaled[0], accumulator, base);
    (out[i] -= scaled[0]).add_to_phase(detail::digit_point<P>(-base));
  };
  chain(key, 1, a.size(), select, table, emit, workspace);
}

}  // namespace tfhepp2
