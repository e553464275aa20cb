#pragma once

// Small sets for the bootstrap variants, and the measurement that all their tests share.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/keys.hpp"
#include "support/params.hpp"

namespace test {

template <class R, class G>
using VariantSet = Set<Lwe<U32, 32, -24>, R, G, tfhepp2::Gadget<4, 5>, tfhepp2::Blocks<2>>;

using On32 = VariantSet<Ring<U32, 256, 1, -29>, tfhepp2::Gadget<7, 3>>;

/// Goes into the ring by key-switching tables, as MOSFHET does.
struct On64 : VariantSet<Ring<U64, 256, 1, -48>, tfhepp2::Gadget<15, 2>> {
  using RingSwitchGadget = tfhepp2::Gadget<15, 2>;
  using RelinearizationGadget = RotationGadget;
  using PubMuxGadget = tfhepp2::Gadget<2, 1>;
  using CircuitGadget = tfhepp2::Gadget<5, 3>;
  using TrgswGadget = CircuitGadget;
};

/// Goes there by the trace, and has rank 2, a ternary ring secret and an unfolded rotation.
struct Traced : VariantSet<Ring<U64, 256, 2, -50, tfhepp2::secret::Ternary>, tfhepp2::Gadget<15, 2>> {
  using Rotation = tfhepp2::rotation::Unfolded<2>;
  using TraceGadget = RotationGadget;
  using SchemeSwitchGadget = RotationGadget;
  using RelinearizationGadget = RotationGadget;
  using PubMuxGadget = tfhepp2::Gadget<1, 2>;
  using CircuitGadget = tfhepp2::Gadget<7, 2>;
  using TrgswGadget = CircuitGadget;
};

struct On128 : VariantSet<ByLimbs<Ring<U128, 256, 1, -85>>, tfhepp2::Gadget<45, 1>> {
  using Lwe = test::Lwe<U32, 8, -24>;
  using RingSwitchGadget = RotationGadget;
  using RelinearizationGadget = RotationGadget;
  using PubMuxGadget = tfhepp2::Gadget<2, 1>;
  using CircuitGadget = tfhepp2::Gadget<17, 1>;
  using TrgswGadget = CircuitGadget;
};

/// Calls `run(keys, messages, noise)` under many keys and on every path. The messages cover all below `space`.
template <class P, class Run>
tfhepp2::NoiseMeter measure(unsigned space, const Run& run, std::size_t per_key = 128) {
  std::vector<unsigned> messages(per_key);
  for (unsigned i = 0; i < messages.size(); ++i) messages[i] = i % space;
  tfhepp2::NoiseMeter noise;
  const auto paths = supported_paths();
  for (std::uint8_t seed = 0; seed < 40; ++seed) {
    BareKeys<P> keys(seed, paths[seed % 8 < paths.size() ? seed % 8 : paths.size() - 1]);
    run(keys, messages, noise);
  }
  return noise;
}

/// Fresh inputs of a rotation, at m / 2^log2_denominator.
template <class P>
auto encrypt_all(BareKeys<P>& keys, const std::vector<unsigned>& messages, unsigned log2_denominator) {
  using Torus = typename P::Lwe::Torus;
  std::vector<tfhepp2::Tlwe<typename P::Lwe>> samples;
  samples.reserve(messages.size());
  for (const unsigned m : messages) {
    samples.push_back(
        encrypt(tfhepp2::to_torus<Torus>(std::ldexp(m, -static_cast<int>(log2_denominator))), keys.lwe, keys.random));
  }
  return samples;
}

template <class P>
using Outputs = std::vector<tfhepp2::Tlwe<tfhepp2::Extracted<typename P::Ring>>>;

/// Records the error of an output, which must be too small to change a message of up to 5 bits.
template <class P, class Sample>
void record(tfhepp2::NoiseMeter& noise, const BareKeys<P>& keys, const Sample& sample, double expected) {
  const double error = tfhepp2::to_real(static_cast<typename P::Ring::Torus>(
      phase(sample, keys.ring.extracted()) - tfhepp2::to_torus<typename P::Ring::Torus>(expected)));
  REQUIRE(std::abs(error) <= 1.0 / 128);
  noise.add(error);
}

/// A further key of the ring, on the path of the others.
template <class Key, class P>
Key make_key(BareKeys<P>& keys) {
  return Key(Key::Seeded::generate(keys.ring, keys.random, keys.workspace), keys.workspace,
             keys.server.rotation.simd());
}

}  // namespace test
