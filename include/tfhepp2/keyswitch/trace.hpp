#pragma once

// LWE samples into a ring sample by automorphisms, with a key of log2 N steps where a `KeySwitchKey` has N (Chen, Dai,
// Kim and Song, "Efficient Homomorphic Conversion Between (Ring) LWE Ciphertexts").
//
// Step l adds the image under X -> X^(2^l + 1), which doubles what it keeps. On the torus nothing undoes the factor N
// that this builds up, so each step halves its sample first. A halved phase is off by a multiple of 1/2, which the
// steps from there on cancel, provided that they run from l = 1 up. No noise is amplified that way.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/keyswitch/automorphism.hpp"

namespace tfhepp2 {

template <class Ring, class G>
class TraceKey;

namespace detail {

template <class Ring>
using LoadSample = std::type_identity_t<FunctionRef<void(Trlwe<Ring>&, std::size_t)>>;

/// Packs `count` ring samples, at most `stride`, which `load(sample, z)` gives. The coefficient j * `stride` of sample
/// z goes to j * `stride` + z, and all others are dropped. The stride is a power of two. Takes about `count` products.
template <class Ring, class G>
void interleave(Trlwe<Ring>& out, const TraceKey<Ring, G>& key, std::size_t count, std::size_t stride,
                LoadSample<Ring> load, Workspace& workspace) {
  key.merge(out, {count, exact_log2(Ring::degree / stride), load}, 0, 1, exact_log2(Ring::degree), workspace);
}

}  // namespace detail

/// A trace key, expanded for one SIMD path. Its inputs are under the ring's extracted key.
template <class Ring, class G>
class TraceKey : public detail::MatrixKey<Ring, G, Ring::rank, detail::exact_log2(Ring::degree)> {
  using Torus = typename Ring::Torus;
  using In = Tlwe<Extracted<Ring>>;
  static constexpr std::size_t n = Ring::degree;

 public:
  /// The stored form of the automorphism keys for the exponents 3, 5, 9, ..., N + 1.
  class Seeded : public detail::SeededTrlevs<Seeded, Ring, G, Ring::rank * detail::exact_log2(Ring::degree)> {
   public:
    using Seeded::SeededTrlevs::SeededTrlevs;
    using SavedAs = detail::SeededSerializer<Seeded, detail::ObjectType::trace_key, Ring, G>;

    static Seeded generate(const TrlweKey<Ring>& key, Random& random, Workspace& workspace) {
      return Seeded::encrypt(key, random, workspace, [&](auto message, std::size_t index) {
        detail::substitute_secret(message, key, index % Ring::rank, (std::size_t{2} << index / Ring::rank) + 1);
        return Ring::rank;
      });
    }
  };

  /// What both conversions add, however many samples are packed.
  static constexpr noise_model::RingNoise added_noise =
      noise_model::trace(ring_shape<Ring>, detail::RingGadgetTraits<G, Ring>::value);
  /// What that noise has beyond `noise_model::times_secret`, once a polynomial of the secret has multiplied it.
  static constexpr double excess_times_secret =
      detail::trace_times_secret_excess(ring_shape<Ring>, detail::RingGadgetTraits<G, Ring>::value);

  TraceKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : TraceKey::MatrixKey(seeded, workspace, simd) {}

  /// Packs each group of p = `in.size() / out.size()` samples into one: sample z goes to coefficient z N / bit_ceil(p),
  /// and the others become zero. Takes about p + log2 N products. Throws `SizeError` unless p is whole and from 1 to N.
  friend void pack(detail::Batch<Trlwe<Ring>> out, const TraceKey& key, detail::Batch<const In> in,
                   Workspace& workspace) {
    const std::size_t group = detail::group_size("pack", in.size(), out.size(), n);
    const unsigned depth = detail::exact_log2(std::bit_ceil(group));
    detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      const auto load = [&](Trlwe<Ring>& sample, std::size_t z) { detail::unextract(sample, in[i * group + z]); };
      key.merge(out[i], {group, 0, load}, 0, 1, depth, own);
      for (unsigned level = depth + 1; level <= detail::exact_log2(n); ++level) key.step(out[i], level, own);
    });
  }

  /// Moves each `in[i]` to the constant term of a ring sample. Throws `SizeError` if the spans differ in length.
  friend void key_switch(detail::Batch<Trlwe<Ring>> out, const TraceKey& key, detail::Batch<const In> in,
                         Workspace& workspace) {
    detail::require_matching("key_switch", out, in);
    pack(out, key, in, workspace);
  }

  /// Of the coefficients at the multiples of N / 2^level, it keeps the even ones and clears the odd ones.
  void step(Trlwe<Ring>& sample, unsigned level, Workspace& workspace) const {
    for (Torus& word : sample.words()) word = halve(word);
    detail::switch_image(sample, *this, level - 1, (std::size_t{1} << level) + 1, sample, true, workspace);
  }

  /// A `step` on `even`, whose odd coefficients then get the even ones of `odd`. It changes that sample too.
  void join(Trlwe<Ring>& even, Trlwe<Ring>& odd, unsigned level, Workspace& workspace) const {
    // This step negates the monomial that shifts the odd sample, so one image of even - odd serves both.
    multiply_by_monomial(odd, static_cast<std::int64_t>(n >> level));
    even -= odd;
    step(even, level, workspace);
    even += odd;
  }

 private:
  friend void detail::interleave<Ring, G>(Trlwe<Ring>&, const TraceKey&, std::size_t, std::size_t,
                                          detail::LoadSample<Ring>, Workspace&);

  /// Samples whose messages the first `level` steps would tell apart, and which therefore skip those.
  struct Inputs {
    std::size_t count;
    unsigned level;
    detail::LoadSample<Ring> load;
  };

  /// Ties go to even. Of the two halves of a word, which lie 1/2 apart, its eighth bit from the top picks one. Always
  /// the lower would give the top digits a mean, and the FFT's error on that falls where a binary secret amplifies it.
  static Torus halve(Torus word) {
    constexpr Torus half = detail::Arithmetic<Torus>::from_fraction(1, 1);
    return (word + (word >> 1U & 1U)) >> 1U | (word << 7U & half);
  }

  /// Runs the first `level` steps on every `stride`-th sample from `first` on, and interleaves them.
  void merge(Trlwe<Ring>& out, const Inputs& in, std::size_t first, std::size_t stride, unsigned level,
             Workspace& workspace) const {
    if (level == in.level) return in.load(out, first);
    merge(out, in, first, 2 * stride, level - 1, workspace);
    if (in.count <= first + stride) return step(out, level, workspace);
    const auto odd = workspace.borrow<Trlwe<Ring>>();
    merge(odd[0], in, first + stride, 2 * stride, level - 1, workspace);
    join(out, odd[0], level, workspace);
  }
};

}  // namespace tfhepp2
