#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/bootstrap/blind_rotation.hpp"
#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/keyswitch/key_switch.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {

namespace detail {

/// The LWE parameters of a rotation's output, its samples, and those of its input.
template <class P>
using ExtractedOf = Extracted<typename P::Ring>;
template <class P>
using OutputTlwe = Tlwe<ExtractedOf<P>>;
template <class P>
using InputTlwe = Tlwe<typename P::Lwe>;

template <class P>
using InputOf = std::type_identity_t<FunctionRef<const InputTlwe<P>&(std::size_t)>>;
template <class P>
using LoadAccumulator = std::type_identity_t<FunctionRef<void(Trlwe<typename P::Ring>&, std::size_t)>>;
template <class P>
using FinishAccumulator = std::type_identity_t<FunctionRef<void(std::size_t, const Trlwe<typename P::Ring>&)>>;

/// What every bootstrap variant shares. For each item below `count`: switches the sample `input(item)` to multiples of
/// 2^Theta steps, rotates what `load(accumulator, item)` wrote, and calls `finish(item, accumulator)`.
template <unsigned Theta = 0, class P>
void rotate_each(const RotationKey<P>& key, std::size_t count, InputOf<P> input, LoadAccumulator<P> load,
                 FinishAccumulator<P> finish, Workspace& workspace) {
  using Ring = typename P::Ring;
  constexpr unsigned theta = input_theta<P, Theta>;
  // Half a multiple less makes each coefficient serve the phases from its own up, so that every box is centred.
  constexpr auto offset = Arithmetic<typename P::Lwe::Torus>::from_fraction(
      -1, exact_log2(4 * Ring::degree * rotation_shape<P>.extension) - theta);
  for_each_rotation_run(count, workspace, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto switched = own.borrow<RotationInput<P>>(size);
    const auto accumulators = own.borrow<Trlwe<Ring>>(size);
    for (std::size_t i = 0; i < size; ++i) {
      modulus_switch<theta>(switched[i], input(first + i), RotationTraits<P>::compensation, offset);
      load(accumulators[i], first + i);
    }
    blind_rotate<P>(accumulators, key, switched, own);
    for (std::size_t i = 0; i < size; ++i) finish(first + i, accumulators[i]);
  });
}

/// The accessor that gives each sample of a span to `repeats` items in a row.
template <class T>
auto each_of(std::span<T> samples, std::size_t repeats = 1) {
  return [samples, repeats](std::size_t item) -> const T& { return samples[item / repeats]; };
}

}  // namespace detail

/// Modulus switch, blind rotation and extraction: `out[i]` gets the entry of its table that `in[i]` selects, under the
/// extracted ring key, with the variance `noise::blind_rotation<P>` plus an encrypted table's own.
///
/// `tables` is one test vector for all inputs, or a contiguous range with one for each. A test vector is a `Polynomial`
/// or, encrypted, a `Trlwe`. Throws `SizeError` if the lengths differ.
template <class P, class Tables>
void functional_bootstrap(detail::Batch<detail::OutputTlwe<P>> out, const RotationKey<P>& key,
                          detail::Batch<const detail::InputTlwe<P>> in, const Tables& tables, Workspace& workspace) {
  detail::require_matching("functional_bootstrap", out, in);
  detail::rotate_each(
      key, in.size(), detail::each_of(in), detail::table_loader<typename P::Ring>(tables, in.size()),
      [&](std::size_t item, const auto& accumulator) { sample_extract(out[item], accumulator); }, workspace);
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
                                     const TrlweKey<typename P::Ring>& ring_key, Random& random, Workspace& workspace);
};

template <class P>
SeededBootstrapKey<P> SeededBootstrapKey<P>::generate(const TlweKey<typename P::Lwe>& lwe_key,
                                                      const TrlweKey<typename P::Ring>& ring_key, Random& random,
                                                      Workspace& workspace) {
  return {Rotation::generate(lwe_key, ring_key, random, workspace),
          KeySwitch::generate(ring_key.extracted(), lwe_key, random, workspace)};
}

template <class P>
struct detail::Serializer<SeededBootstrapKey<P>>
    : SerializerBase<ObjectType::bootstrap_key, P, typename P::KeySwitchGadget> {
  using Key = SeededBootstrapKey<P>;

  static void write(Writer& writer, const Key& key) {
    Serializer<typename Key::Rotation>::write(writer, key.rotation);
    Serializer<typename Key::KeySwitch>::write(writer, key.key_switch);
  }
  static Key read(Reader& reader) {
    return {Serializer<typename Key::Rotation>::read(reader), Serializer<typename Key::KeySwitch>::read(reader)};
  }
};

/// The two keys that a bootstrap of the set P needs, expanded for one SIMD path.
template <class P>
struct BootstrapKey {
  using Seeded = SeededBootstrapKey<P>;
  using Rotation = RotationKey<P>;
  using KeySwitch = KeySwitchKey<Extracted<typename P::Ring>, typename P::Lwe, typename P::KeySwitchGadget>;
  static constexpr std::size_t memory_bytes = Rotation::memory_bytes + KeySwitch::memory_bytes;

  Rotation rotation;
  KeySwitch key_switch;

  BootstrapKey(const SeededBootstrapKey<P>& seeded, Workspace& workspace, Simd simd = default_simd());
};

template <class P>
BootstrapKey<P>::BootstrapKey(const SeededBootstrapKey<P>& seeded, Workspace& workspace, Simd simd)
    : rotation(seeded.rotation, workspace, simd), key_switch(seeded.key_switch, workspace, simd) {}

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
      functional_bootstrap<P>(out.subspan(first, size), key.rotation, between, run_tables, own);
    } else {
      const auto between = own.borrow<Tlwe<Extracted<Ring>>>(size);
      functional_bootstrap<P>(between, key.rotation, in.subspan(first, size), run_tables, own);
      key_switch(out.subspan(first, size), key.key_switch, between, own, set.compensation);
    }
  });
}

}  // namespace tfhepp2
