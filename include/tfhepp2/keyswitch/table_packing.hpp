#pragma once

// Packing LWE samples into an encrypted test vector, in which each fills a whole box.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/keyswitch/public_key_switch.hpp"
#include "tfhepp2/keyswitch/trace.hpp"

namespace tfhepp2 {

/// A base-aware key, ready for one SIMD path. `pack_table` uses it.
template <class Ring, class G, unsigned Bits>
class BaseAwareKey {
  static_assert(Bits < detail::exact_log2(Ring::degree),
                "the table has too many bits for the ring degree: each entry needs two coefficients");
  using From = Extracted<Ring>;
  using Table = detail::DigitTable<From, Ring, G, From::dimension>;

 public:
  /// The stored form of the base-aware key of Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in
  /// TFHE", for tables of `Bits` bits: the rows of a `SeededKeySwitchKey`, each times the box of message 0. The paper
  /// stores them for every box. Those are rotations of the first, so this key is 2^Bits times smaller.
  class Seeded : public detail::DigitRows<From, Ring, G>::template Seeded<From::dimension> {
    using Rows = detail::DigitRows<From, Ring, G>;
    using Base = typename Rows::template Seeded<From::dimension>;

   public:
    using Base::Base;
    using SavedAs = detail::SeededSerializer<Seeded, detail::ObjectType::base_aware_key, Ring, G, detail::Number<Bits>>;

    static Seeded generate(const TrlweKey<Ring>& key, Random& random, Workspace& workspace) {
      using A = detail::Arithmetic<typename Ring::Torus>;
      const auto entropy = detail::Entropy::draw(random);
      Seeded rows(entropy.mask);
      detail::encrypt_rows<Ring>(rows, key, entropy, workspace, [&] {
        return [&](auto plain, std::size_t row) {
          const auto secret = A::from_integer(key.extracted().coefficients()[row / Rows::per_word]);
          std::fill_n(plain.data() + detail::mask_size<Ring>, Ring::degree >> Bits,
                      A::multiply(secret, Rows::weight(row)));
        };
      });
      return rows;
    }
  };

  static constexpr std::size_t memory_bytes = Table::memory_bytes;

  BaseAwareKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : table_(seeded, 0, workspace, simd) {}

  /// Moves each `in[i]` to the first N / 2^Bits coefficients of a ring sample.
  friend void key_switch(detail::Batch<Trlwe<Ring>> out, const BaseAwareKey& key, detail::Batch<const Tlwe<From>> in,
                         Workspace& workspace) {
    detail::switch_by_table<G, Ring>(out, key.table_, in, Ring::degree >> Bits, workspace, Compensation::mean);
  }

 private:
  Table table_;
};

namespace detail {

template <class Key, unsigned Bits>
struct TablePacking {
  static_assert(always_false<Key>, "tables are packed with a TraceKey, or a BaseAwareKey for the same number of bits");
};

template <class R, class G, unsigned Bits>
struct TablePacking<BaseAwareKey<R, G, Bits>, Bits> {
  using Ring = R;
  static constexpr auto one = KeySwitchKey<Extracted<Ring>, Ring, G>::added_noise;
  static constexpr double variance = exp2(Bits) * one.white + one.spike;
  using Sample = Trlwe<Ring>;

  static void apply(std::span<Sample> out, const BaseAwareKey<Ring, G, Bits>& key,
                    std::span<const Tlwe<Extracted<Ring>>> in, Workspace& workspace) {
    constexpr std::size_t box = Ring::degree >> Bits;
    switch_and_add(out, key, in, std::size_t{1} << Bits, workspace, [](auto& sum, const auto& term, std::size_t z) {
      add_rotated<Ring::degree, typename Ring::Torus>(sum.words(), term.words().data(), z * box - box / 2, 1);
    });
  }
};

template <class R, class G, unsigned Bits>
struct TablePacking<TraceKey<R, G>, Bits> {
  using Ring = R;
  static constexpr double variance = noise_model::times_box(TraceKey<Ring, G>::added_noise, Ring::degree >> Bits);
  using Sample = Trlwe<Ring>;

  static void apply(std::span<Sample> out, const TraceKey<Ring, G>& key, std::span<const Tlwe<Extracted<Ring>>> in,
                    Workspace& workspace) {
    for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      const auto spikes = own.borrow<Sample>();
      pack(spikes, key, in.subspan(i << Bits, std::size_t{1} << Bits), own);
      multiply_by_box<Ring::degree, typename Ring::Torus>(out[i].words(), spikes[0].words().data(),
                                                          Ring::degree >> Bits);
    });
  }
};

}  // namespace detail

namespace noise {

/// What `pack_table` adds to each entry.
template <unsigned Bits, class Key>
inline constexpr double table_packing = detail::TablePacking<Key, Bits>::variance;

}  // namespace noise

/// Makes a test vector over `Bits` bits of each 2^Bits samples, which are under the ring's extracted key. `key` is a
/// `TraceKey` or a `BaseAwareKey`. Throws `SizeError` unless there are that many for each output.
template <unsigned Bits, class Key, class Ring = typename detail::TablePacking<Key, Bits>::Ring>
void pack_table(detail::Batch<Trlwe<Ring>> out, const Key& key, detail::Batch<const Tlwe<Extracted<Ring>>> in,
                Workspace& workspace) {
  detail::require_size("pack_table", in.size(), out.size() << Bits);
  detail::TablePacking<Key, Bits>::apply(out, key, in, workspace);
}

}  // namespace tfhepp2
