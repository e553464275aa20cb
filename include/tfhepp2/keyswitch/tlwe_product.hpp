#pragma once

#include <algorithm>
#include <cstddef>

#include "tfhepp2/keyswitch/tensor_product.hpp"

namespace tfhepp2 {

namespace noise {

/// The variance of `tlwe_product`, for independent operands of the variances `a` and `b`.
template <unsigned Bits, class Embedding, class Ring, class G, class Backend = detail::TensorBackend<Ring>>
constexpr double tlwe_product(double a, double b) {
  double variance = tensor_product<Bits, Ring, G, Backend>(Embedding::added_noise.with_spike(a),
                                                           Embedding::added_noise.with_spike(b));
  // Each operand's noise is multiplied by the other's masks, of N words of variance 1/12, and by their secrets.
  if constexpr (requires { Embedding::excess_times_secret; })
    variance += 2 * detail::exp2(2.0 * Bits) * Ring::rank * Ring::degree / 12 * Embedding::excess_times_secret;
  return variance;
}

}  // namespace noise

/// Multiplies the messages of `a[i]` and `b[i]`, which stand at m / 2^Bits, modulo 2^Bits: both are moved into the ring
/// for a `tensor_product`. `embedding` is a `TraceKey`, or a `KeySwitchKey` from the extracted key to the ring.
/// `out` may be either input. Throws `SizeError` if the spans differ in length or overlap at an offset.
template <unsigned Bits, class Backend = void, class Embedding, class Ring, class G>
void tlwe_product(detail::Batch<Tlwe<Extracted<Ring>>> out, const Embedding& embedding,
                  const RelinearizationKey<Ring, G>& key, detail::Batch<const Tlwe<Extracted<Ring>>> a,
                  detail::Batch<const Tlwe<Extracted<Ring>>> b, Workspace& workspace) {
  static_assert(detail::product_has_precision(noise::tlwe_product<Bits, Embedding, Ring, G>(0, 0), Bits),
                "this TLWE product lacks the precision even for noiseless operands: take fewer bits, finer gadgets or "
                "a wider torus");
  detail::require_matching("tlwe_product", out, a);
  detail::require_matching("tlwe_product", out, b);
  workspace.for_each_run(out.size(), 8, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto operands = own.borrow<Tlwe<Extracted<Ring>>>(2 * size);  // together, for one pass over the key
    const auto embedded = own.borrow<Trlwe<Ring>>(2 * size);
    std::copy_n(a.data() + first, size, operands.data());
    std::copy_n(b.data() + first, size, operands.data() + size);
    key_switch(embedded, embedding, operands, own);
    tensor_product<Bits, Backend>(embedded.first(size), key, embedded.first(size), embedded.last(size), own);
    for (std::size_t i = 0; i < size; ++i) sample_extract(out[first + i], embedded[i]);
  });
}

}  // namespace tfhepp2
