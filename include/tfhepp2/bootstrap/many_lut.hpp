#pragma once

// Several tables in one test vector, for one rotation (Chillotti, Ligier, Orfila and Tap). Each output has the noise of
// an ordinary bootstrap. The price is paid on the input.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/bootstrap/variant_noise.hpp"

namespace tfhepp2 {

/// How q tables on one input are evaluated, q being rounded up to a power of two.
enum class TableLayout : std::uint8_t {
  separate,    ///< one rotation each
  blocks,      ///< side by side within each box: the input's margin is divided by q
  interleaved  ///< in neighbouring coefficients: the modulus switch is q times coarser
};

/// `Count` tables over `Bits` bits, in one of those layouts.
template <class Ring, unsigned Bits, std::size_t Count, TableLayout Layout>
struct ManyLut {
  static_assert(Count >= 1, "many-LUT needs at least one table");
  using Torus = typename Ring::Torus;
  static constexpr std::size_t count = Count;
  /// The tables in one test vector, and the test vectors that all tables take.
  static constexpr std::size_t slots = Layout == TableLayout::separate ? 1 : std::bit_ceil(Count);
  static constexpr std::size_t vectors = Layout == TableLayout::separate ? Count : 1;
  static constexpr unsigned theta = Layout == TableLayout::interleaved ? detail::exact_log2(slots) : 0;
  static constexpr double margin = detail::padded_margin(Bits) / (Layout == TableLayout::blocks ? slots : 1);
  static_assert(Bits + detail::exact_log2(slots) < detail::exact_log2(Ring::degree),
                "many-LUT lacks the precision: each entry of each table needs two coefficients of the ring");

  /// The coefficient of the rotated vector that holds a table's output.
  static constexpr std::size_t position(std::size_t table) { return table % slots * run; }

  /// Writes the test vector of the tables from `first` on. `entry(table, m)` gives a torus point.
  template <class Entry>
  static void fill(std::span<Torus, Ring::degree> vector, const Entry& entry, std::size_t first = 0) {
    static_assert(std::same_as<std::remove_cvref_t<std::invoke_result_t<const Entry&, std::size_t, unsigned>>, Torus>,
                  "a test vector's function must return a point of the ring's torus; see encode()");
    for (unsigned m = 0; m < 1U << Bits; ++m) {
      for (std::size_t slot = 0; slot < slots; ++slot) {
        const Torus point = first + slot < Count ? entry(first + slot, m) : Torus{};
        for (std::size_t i = slot * run; i < box; i += slots * run)
          std::fill_n(vector.data() + m * box + i, run, point);
      }
    }
    detail::rotate<Ring::degree, Torus>(vector, 2 * Ring::degree - (Layout == TableLayout::blocks ? run : box) / 2);
  }

  /// The test vector for `many_lut_bootstrap`. Encrypt it to hide the tables from the server.
  template <class Entry>
  static PolynomialOf<Ring> test_vector(const Entry& entry) {
    static_assert(vectors == 1, "TableLayout::separate has no single test vector: use functional_bootstrap");
    PolynomialOf<Ring> vector;
    fill(vector.words(), entry);
    return vector;
  }

 private:
  static constexpr std::size_t box = Ring::degree >> Bits;
  /// Neighbouring coefficients that are alike.
  static constexpr std::size_t run = Layout == TableLayout::interleaved ? 1 : box / slots;
};

namespace noise {

/// log2 of the probability that the tables `Lut` misread an input, of the given variance before its key switch.
template <class Lut, class P>
constexpr double log2_many_lut_failure(double variance = blind_rotation<P>) {
  return noise_model::log2_failure(variance + switches<P, Lut::theta>, Lut::margin);
}

}  // namespace noise

namespace detail {

/// `load(accumulator, item, first)` writes the test vector of an item's tables from `first` on.
template <class Lut, class P, class Load>
void rotate_tables(std::span<OutputTlwe<P>> out, const RotationKey<P>& key, std::span<const InputTlwe<P>> in,
                   const Load& load, Workspace& workspace) {
  rotate_each<Lut::theta>(
      key, in.size() * Lut::vectors, each_of(in, Lut::vectors),
      [&](auto& accumulator, std::size_t i) { load(accumulator, i / Lut::vectors, i % Lut::vectors); },
      [&](std::size_t i, const auto& accumulator) {
        constexpr std::size_t outputs = Lut::count / Lut::vectors;
        for (std::size_t j = 0; j < outputs; ++j) sample_extract(out[i * outputs + j], accumulator, Lut::position(j));
      },
      workspace);
}

/// `out[item * Lut::count + table]` gets `entry(item, table, m)`, m being the message of `in[item]`, in any layout.
template <class Lut, class P, class Entry>
void evaluate_tables(std::span<OutputTlwe<P>> out, const RotationKey<P>& key, std::span<const InputTlwe<P>> in,
                     const Entry& entry, Workspace& workspace) {
  const auto load = [&](auto& accumulator, std::size_t item, std::size_t first) {
    accumulator.set_zero();
    Lut::fill(accumulator.body(), [&](std::size_t table, unsigned m) { return entry(item, table, m); }, first);
  };
  rotate_tables<Lut>(out, key, in, load, workspace);
}

}  // namespace detail

/// As `functional_bootstrap`, for test vectors from `Lut::test_vector`: `out[i * Lut::count + j]` gets table j's entry
/// for `in[i]`. Throws `SizeError` unless there are `Lut::count` outputs for each input.
template <class Lut, class P, class Tables>
void many_lut_bootstrap(detail::Batch<detail::OutputTlwe<P>> out, const RotationKey<P>& key,
                        detail::Batch<const detail::InputTlwe<P>> in, const Tables& tables, Workspace& workspace) {
  static_assert(Lut::vectors == 1, "TableLayout::separate has no single test vector: use functional_bootstrap");
  static_assert(detail::allows_failure<P>(noise::log2_many_lut_failure<Lut, P>()),
                "this many-LUT bootstrap fails more often than 2^-64 on this set. Take fewer tables or fewer bits. A "
                "set for experiments can say allow_high_failure");
  detail::require_size("many_lut_bootstrap", out.size(), in.size() * Lut::count);
  const auto load = detail::table_loader<typename P::Ring>(tables, in.size());
  detail::rotate_tables<Lut>(
      out, key, in, [&](auto& accumulator, std::size_t item, std::size_t /*first*/) { load(accumulator, item); },
      workspace);
}

}  // namespace tfhepp2
