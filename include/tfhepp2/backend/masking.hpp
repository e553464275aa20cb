#pragma once

// What a server does to every sample that leaves it.
//
// Computing is deterministic, so the words of a result are a function of the inputs and of the server's clear operands,
// which anyone who has seen the inputs could solve for. A fresh encryption of zero makes them look uniform to all but
// the holder of the secret, who sees the noise too. Fresh noise, the *flooding*, covers as much of that as fits.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/backend/cpu/backend.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2::detail {

/// A zero counts for nothing beside a variance this many times its own. A value can then be loaded and saved 2^32
/// times, with nothing that cleans it in between, before that variance has grown by 1/256.
inline constexpr double lasting_ratio = 0x1p40;
/// The `lasting_ratio` of a sample that is masked only once. It takes at most half a bit off a failure rate of 2^-128.
inline constexpr double passing_ratio = 256;

/// Adds Gaussian noise of this variance to each word.
template <class Torus>
void flood(std::span<Torus> words, double variance, Random& random) {
  if (variance <= 0) return;
  const DefaultFloatingPoint environment;
  const double scale = std::ldexp(std::sqrt(variance), -static_cast<int>(normal_fraction_bits));
  const SecretSeed seed = Entropy::draw_seed(random);
  Stream stream(seed.bytes(), 0);
  for_each_draw<3>(stream, words.size(), [&](std::size_t i, const std::uint64_t* uniform) {
    const double noise = scale * static_cast<double>(normal_pair(uniform)[0]);
    words[i] = Arithmetic<Torus>::add(words[i], tfhepp2::to_torus<Torus>(noise));
  });
}

/// Each sample gets a zero of its own. The coefficients of one zero have masks that are shifts of each other, so the
/// differences between the samples' masks would still show.
template <class Ring>
void add_zero(Tlwe<Extracted<Ring>>& sample, const ZeroSource<Ring>& zeros, Random& random, Simd simd) {
  dispatch(simd, [&](auto path) { add_extracted(sample, zeros.draw(random, 1, path), 0, 1); });
}

/// Masks the blocks of a `Ciphertext`, whose noise stays what its type allows. `room` is how far the variance of each
/// is below that, in bootstraps. Throws as `ZeroSource::require_within` does.
///
/// Where a zero would count, or is under another key than the blocks, they are bootstrapped, and it goes in before the
/// key switch, whose noise covers it.
template <class P>
void mask_blocks(const CpuBackend<P>& backend, std::span<Tlwe<RestingLwe<P>>> blocks, std::span<const double> room) {
  using Ring = typename P::Ring;
  const DefaultFloatingPoint environment;
  const ZeroSource<Ring>& zeros = backend.zeros();
  zeros.require_within(noise::budget<P>.key_switch / passing_ratio);
  const auto identity = [] {
    return make_test_vector<Ring, table_bits<P>>(encode<typename Ring::Torus, table_bits<P>>);
  };
  Random random;
  backend.pool().with_workspace([&](Workspace& workspace) {
    const auto add_zeros = [&](std::span<Tlwe<Extracted<Ring>>> samples) {
      for_each_item(samples.size(), workspace,
                    [&](std::size_t i, Workspace&) { add_zero(samples[i], zeros, random, backend.simd); });
    };
    if constexpr (set_shape<P>.order == Order::key_switch_first) {
      add_zeros(blocks);
      if (zeros.variance() * lasting_ratio > noise::bootstrap<P>)
        return bootstrap<P>(blocks, backend.key(), blocks, identity(), workspace);
      for (std::size_t i = 0; i < blocks.size(); ++i)
        flood(std::span(&blocks[i].body(), 1), room[i] * noise::bootstrap<P>, random);
    } else {
      std::vector<Tlwe<Extracted<Ring>>> rotated(blocks.size());
      functional_bootstrap<P>(rotated, backend.key().rotation, blocks, identity(), workspace);
      add_zeros(rotated);
      key_switch(blocks, backend.key().key_switch, rotated, workspace, set_shape<P>.compensation);
    }
  });
}

/// A ciphertext of these blocks as it leaves the server: masked, unless it is simulated or belongs to no key.
template <class T, class P>
Ciphertext<T, P> masked(const Backend& backend, Ciphertext<T, P> plain, std::span<const Block> blocks) {
  if (backend.simulated()) return plain;
  const DefaultFloatingPoint environment;
  std::vector<double> room;
  for (const ValueType& type : value_types<T>()) {
    for (std::size_t i = 0; i < type.blocks(); ++i)
      room.push_back(square(type.norm()) - square(blocks[room.size()].norm));
  }
  std::vector<Tlwe<RestingLwe<P>>> samples(plain.blocks().begin(), plain.blocks().end());
  mask_blocks<P>(CpuBackend<P>::of(backend), samples, room);
  return {plain.key_id(), std::move(samples)};
}

/// Throws as `ZeroSource::require_within` does, and so does the simulator where a server key of today would.
template <class P>
void require_zeros_within(const Backend& backend, double most) {
  if (!backend.simulated()) return CpuBackend<P>::of(backend).zeros().require_within(most);
  if (public_zero_variance<P> > most) fail_to_mask();
}

/// Adds a zero to a ring sample of the set, and to its first `flooded` coefficients noise that makes up this variance.
template <class P>
void mask_list(const Backend& backend, Trlwe<typename P::Ring>& sample, std::size_t flooded = 0, double variance = 0) {
  if (backend.simulated()) return;
  const auto& zeros = CpuBackend<P>::of(backend).zeros();
  Random random;
  dispatch(backend.simd, [&](auto path) { sample += zeros.draw(random, P::Ring::degree, path); });
  flood(sample.body().first(flooded), variance - zeros.variance(), random);
}

/// Adds a zero to each ring sample of an `Array`. 2^32 rounds of loading and saving then wear it as one CMUX does.
template <class P>
void mask_rings(const Backend& backend, std::span<Trlwe<typename P::CircuitSet::Ring>> samples) {
  if (backend.simulated()) return;
  const auto& zeros = *CpuBackend<P>::of(backend).circuit_zeros();
  constexpr double most = noise::selected_cmux<typename P::CircuitSet>().total() * 0x1p-32;
  zeros.require_within(most);
  Random random;
  for (auto& sample : samples) sample += zeros.draw(random);
}

}  // namespace tfhepp2::detail
