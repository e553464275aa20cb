#pragma once

#include <cstddef>
#include <span>

#include "tfhepp2/bootstrap/blind_rotation.hpp"
#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/keyswitch/tlwe_key_switch.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {

/// Modulus switch, blind rotation and extraction: `out[i]` gets the entry of its table that `in[i]` selects, under the
/// extracted ring key, with the variance `noise::blind_rotation<P>` plus an encrypted table's own.
///
/// `tables` is one test vector for all inputs, or a contiguous range with one for each. A test vector is a `Polynomial`
/// or, encrypted, a `Trlwe`. Throws `SizeError` if the lengths differ.
template <class P, class Tables>
void functional_bootstrap(detail::Batch<Tlwe<Extracted<typename P::Ring>>> out, const RotationKey<P>& key,
                          detail::Batch<const Tlwe<typename P::Lwe>> in, const Tables& tables, Workspace& workspace,
                          Compensation compensation = Compensation::mean) {
  using Ring = typename P::Ring;
  detail::require_matching("functional_bootstrap", out, in);
  const auto load = detail::table_loader<Ring>(tables, in.size());
  // Half a step less makes coefficient i serve the phases [i, i + 1) / 2N, so that every box is centred.
  constexpr auto offset =
      detail::Arithmetic<typename P::Lwe::Torus>::from_fraction(-1, detail::exact_log2(4 * Ring::degree));
  workspace.for_each_run(in.size(), detail::rotation_run, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto switched = own.borrow<RotationInput<P>>(size);
    const auto accumulators = own.borrow<Trlwe<Ring>>(size);
    for (std::size_t i = 0; i < size; ++i) {
      modulus_switch(switched[i], in[first + i], compensation, offset);
      load(accumulators[i], first + i);
    }
    blind_rotate<P>(accumulators, key, switched, own);
    for (std::size_t i = 0; i < size; ++i) sample_extract(out[first + i], accumulators[i]);
  });
}

template <class P, class Table>
void functional_bootstrap(Tlwe<Extracted<typename P::Ring>>& out, const RotationKey<P>& key,
                          const Tlwe<typename P::Lwe>& in, const Table& table, Workspace& workspace,
                          Compensation compensation = Compensation::mean) {
  functional_bootstrap<P>({&out, 1}, key, {&in, 1}, table, workspace, compensation);
}

/// The stored form of the two keys that a bootstrap of the set P needs.
template <class P>
struct SeededBootstrapKey {
  using Rotation = SeededRotationKey<P>;
  using KeySwitch = SeededKeySwitchKey<Extracted<typename P::Ring>, typename P::Lwe, typename P::KeySwitchGadget>;
  static constexpr std::size_t stored_bytes = Rotation::stored_bytes + KeySwitch::stored_bytes;

  Rotation rotation;
  KeySwitch key_switch;

  static SeededBootstrapKey generate(const TlweKey<typename P::Lwe>& lwe_key,
                                     const TrlweKey<typename P::Ring>& ring_key, Random& random, Workspace& workspace) {
    return {Rotation::generate(lwe_key, ring_key, random, workspace),
            KeySwitch::generate(ring_key.extracted(), lwe_key, random, workspace)};
  }
};

/// The same two keys, expanded for one SIMD path.
template <class P>
struct BootstrapKey {
  using Rotation = RotationKey<P>;
  using KeySwitch = KeySwitchKey<Extracted<typename P::Ring>, typename P::Lwe, typename P::KeySwitchGadget>;
  static constexpr std::size_t memory_bytes = Rotation::memory_bytes + KeySwitch::memory_bytes;

  Rotation rotation;
  KeySwitch key_switch;

  BootstrapKey(const SeededBootstrapKey<P>& seeded, Workspace& workspace, Simd simd = default_simd())
      : rotation(seeded.rotation, workspace, simd), key_switch(seeded.key_switch, workspace, simd) {}
};

namespace detail {

/// How many ciphertexts share one pass over the key-switching key of a bootstrap.
inline constexpr std::size_t bootstrap_run = 2 * rotation_run;

}  // namespace detail

/// `functional_bootstrap` and a key switch, in the set's order, so that outputs can be inputs again. They have the
/// variance `noise::bootstrap<P>`. `out` may be `in`. Throws `SizeError` if the lengths differ.
template <class P, class Tables>
void bootstrap(detail::Batch<Tlwe<RestingLwe<P>>> out, const BootstrapKey<P>& key,
               detail::Batch<const Tlwe<RestingLwe<P>>> in, const Tables& tables, Workspace& workspace) {
  using Ring = typename P::Ring;
  constexpr SetShape set = set_shape<P>;
  detail::require_matching("bootstrap", out, in);
  const auto load = detail::table_loader<Ring>(tables, in.size());
  workspace.for_each_run(in.size(), detail::bootstrap_run, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto run_tables = [&](Trlwe<Ring>& accumulator, std::size_t i) { load(accumulator, first + i); };
    if constexpr (set.order == Order::key_switch_first) {
      const auto between = own.borrow<Tlwe<typename P::Lwe>>(size);
      key_switch(between, key.key_switch, in.subspan(first, size), own, set.compensation);
      functional_bootstrap<P>(out.subspan(first, size), key.rotation, between, run_tables, own, set.compensation);
    } else {
      const auto between = own.borrow<Tlwe<Extracted<Ring>>>(size);
      functional_bootstrap<P>(between, key.rotation, in.subspan(first, size), run_tables, own, set.compensation);
      key_switch(out.subspan(first, size), key.key_switch, between, own, set.compensation);
    }
  });
}

template <class P, class Table>
void bootstrap(Tlwe<RestingLwe<P>>& out, const BootstrapKey<P>& key, const Tlwe<RestingLwe<P>>& in, const Table& table,
               Workspace& workspace) {
  bootstrap<P>({&out, 1}, key, {&in, 1}, table, workspace);
}

}  // namespace tfhepp2
