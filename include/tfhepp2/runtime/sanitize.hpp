#pragma once

// Hides how a value was computed from the holder of the key, after Ducas and Stehle, "Sanitization of FHE Ciphertexts".
//
// A *round* takes a digit that a rotation has put at a multiple of 1/8. It adds a fresh zero, and noise that is uniform
// within W = 3/64, and rotates again. Of the margin of 1/16 that leaves 1/64, which is what the set's tables have, and
// so the set's failure rate holds.
//
// Let the noise before the flooding be within B. Whatever it is, the sum lies within W - B with the probability
// 1 - B / W, and is then uniform there. After such a round, the phase says nothing of what came before, and the mask is
// that of an encryption under a public key. So two programs differ only if some digit has no such round among its k,
// which for m digits has a probability of at most m (B / W)^k. That is kept below 2^-41.
//
// B is ten deviations under a heavy key, which is passed once in 2^75. With the bias of the flooding, which is below
// 2^-64, that stays under the other 2^-41 for up to 2^22 floodings.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/runtime/operands.hpp"

namespace tfhepp2::detail {

inline constexpr double washing_width = 3.0 / 64;
/// They take at most 29 rounds each.
inline constexpr std::size_t most_washed_digits = std::size_t{1} << 16U;

/// B / W.
template <class P>
inline constexpr double washing_miss =
    10 * sqrt(noise::heavy_budget<P>.output() + public_zero_variance<P>) / washing_width;

template <class P>
constexpr int washing_rounds(std::size_t digits) {
  static_assert(takes_integers<P> && washing_miss<P> <= 0.25,
                "sanitize needs a quiet set for integers, such as params::Standard");
  int rounds = 0;
  auto distance = static_cast<double>(digits);
  for (; distance > 0x1p-41; ++rounds) distance *= washing_miss<P>;
  return rounds;
}

/// Uniform from -3/64 to below 3/64: one of three stretches of 1/32, and every word within that.
template <class Torus>
Torus washing_noise(Random& random) {
  std::array<std::uint64_t, 3> words{};
  Stream(Entropy::draw_seed(random).bytes(), 0).fill(std::span(words));
  constexpr Torus stretch = Torus{1} << (bits_of<Torus> - 5);
  return static_cast<Torus>(words[2] % 3 * stretch + join_words(words.data()) % stretch - 3 * stretch / 2);
}

template <class P>
void flood_digits(const Backend& backend, const Work& work, Workspace& /*workspace*/) {
  Random random;
  for (std::size_t i = 0; i < work.size(); ++i) {
    backend.combine(*work.output(i), work.graph->wire(work.operand(i)), work.samples);
    if (backend.simulated()) continue;
    auto sample = read_sample<Tlwe<RestingLwe<P>>>(backend, work.output(i));
    add_zero(sample, CpuBackend<P>::of(backend).zeros(), random, backend.simd);
    sample.add_to_phase(washing_noise<typename P::Ring::Torus>(random));
    store_words(*work.output(i), sample);
  }
}

/// Each call has a kernel of its own, so no pass merges two. Throws `SizeError` on more than `most_washed_digits`.
template <class P>
Handles washed(const SharedRuntime& runtime, const Handles& leaves) {
  require_zeros_within<P>(backend_of(*runtime), public_zero_variance<P>);
  std::size_t digits = 0;
  for (const Handle& leaf : leaves) digits += type_of(leaf).shape().digits();
  if (digits > most_washed_digits)
    throw SizeError("sanitize takes at most 65,536 blocks at once, not " + std::to_string(digits));
  Attributes attributes =
      kernel_attributes({.kind = Kind::kernel}, {kernel_table({flood_digits<P>}, pack_price(0))}, true);
  attributes.number = washing_rounds<P>(digits);
  return record(op::wash, leaves, map_list(leaves, type_of), attributes, runtime);
}

/// A copy of a value that owns its leaves: any range but an array becomes a vector.
template <class Value>
auto owning(const Value& value) {
  if constexpr (Tuple<Value> || (List<Value> && !is_std_array<Value>)) {
    return map_each(value, [](const auto& part) { return owning(part); });
  } else {
    return value;
  }
}

template <class P, class Value>
auto sanitized(const SharedRuntime& runtime, const Value& value) {
  return as_one_program([&] {
    auto result = owning(value);
    const Handles leaves = washed<P>(runtime, leaves_of(result));
    const Handle* next = leaves.data();
    for_each_leaf(result, [&]<class T>(Encrypted<T, P>& leaf) {
      static_assert(!AnyLinear<T>, "a Linear is not sanitized: cast it to an integer first");
      Access::handle(leaf) = *next++;
    });
    return result;
  });
}

}  // namespace tfhepp2::detail
