#pragma once

// A parameter set as the numbers that a graph works with.

#include <algorithm>
#include <cstddef>

#include "tfhepp2/backend/backend.hpp"
#include "tfhepp2/backend/cpu/ladders.hpp"
#include "tfhepp2/backend/options.hpp"
#include "tfhepp2/backend/untyped_key.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/keyswitch/table_packing.hpp"
#include "tfhepp2/params/cost_model.hpp"
#include "tfhepp2/params/ring_noise.hpp"
#include "tfhepp2/scheme/server_key.hpp"

namespace tfhepp2::detail {

template <class Entity>
inline constexpr std::size_t bytes_of = Entity::word_count * sizeof(typename Entity::Torus);

template <class P>
Model model_of(const EvaluatorOptions& options) {
  const DefaultFloatingPoint environment;
  constexpr SetShape set = set_shape<P>;
  constexpr auto budget = noise::heavy_budget<P>;
  // On a set for integers each rotation's test vector gets a mark of its own, which is an error of at most the gadget's
  // last unit. On any other set, nothing is assumed.
  constexpr double shared = noise_model::shared_by_rotations(set.rotation) + exp2(-2.0 * set.rotation.gadget.bits());
  constexpr float log2_rate = stored_failure(log2_failure<P>);
  Model model{.table_bits = table_bits<P>,
              .degree = P::Ring::degree,
              .max_norm = set.encoding.max_norm,
              .takes_integers = takes_integers<P>,
              .log2_failure = log2_rate,
              .rotation = std::max(budget.output(), budget.fresh),
              .switches = budget.key_switch + budget.modulus_switch,
              .allowed = budget.at_rotation(set.encoding.max_norm),
              .shared = takes_integers<P> ? shared / std::max(noise::bootstrap<P>, shared) : 1,
              .sample_bytes = {bytes_of<Tlwe<RestingLwe<P>>>, bytes_of<Trlwe<typename P::Ring>>},
              .smoothie = options.smoothie,
              .head_start = options.head_start};
  if constexpr (HasTrace<P> && takes_integers<P>) {
    // Both grow with the key's weight, so their ratio is that of the mean key.
    model.packing = noise::table_packing<4, typename TraceOf<P>::Key> / std::max(noise::bootstrap<P>, budget.fresh);
    model.moves = model.packing <= 1;
  }
  if constexpr (HasCircuitSet<P>) {
    using C = typename P::CircuitSet;
    model.sample_bytes = {model.bytes(Sort::block), model.bytes(Sort::vector), bytes_of<OutputTlwe<C>>,
                          bytes_of<Selector<C>>, bytes_of<Trlwe<typename C::Ring>>};
    model.circuit = CircuitKeys<P>::model();
    model.circuit.price = cost_model::of<C>.batch_time / cost_model::of<P>.batch_time;
  }
  model.sample_bytes[static_cast<std::size_t>(Sort::list)] = model.bytes(Sort::vector);
  if constexpr (HasLadders<P>) {
    model.sample_bytes[static_cast<std::size_t>(Sort::lean)] = FourierTrgsw<typename P::Ring, LeanGadget>::memory_bytes;
    model.sample_bytes[static_cast<std::size_t>(Sort::fine)] = FourierTrgsw<typename P::Ring, FineGadget>::memory_bytes;
    model.ladders = ladder_model<P>();
  }
  return model;
}

template <class P>
const Fingerprint& set_identity() {
  static const Fingerprint fingerprint = set_fingerprint<P>();
  return fingerprint;
}

/// Inlined, it has GCC 12 warn of reading an empty optional.
[[gnu::noinline]] inline Simd simd_of(const EvaluatorOptions& options) {
  return options.simd ? require_supported(*options.simd) : default_simd();
}

/// Throws `SimdError` on a path that this CPU lacks, and `DeviceError` on a set that the device has no kernels for.
template <class P>
Setting setting_of(const ServerKey<P>& key, const EvaluatorOptions& options) {
  const DefaultFloatingPoint environment;
  Model model = model_of<P>(options);
  model.rotates = key.keys() != Keys::requests;
  // With no key to rotate, a program is still recorded as for the default one. Only its plan tells what it needs.
  const bool has_trace =
      HasTrace<P> && (is_simulated(key.key_id()) || !model.rotates || Access::further_keys(key).trace);
  model.moves = model.moves && has_trace;
  model.has_diagrams = takes_integers<P> && contains(key.keys(), Keys::large_tables) && model.circuit.degree > 0;
  if (!is_simulated(key.key_id()) && !Access::further_keys(key).ladders) model.ladders = {};
  model.ladders.has_quiet = contains(key.keys(), Keys::quiet);
  const std::size_t threads = options.threads.value_or(default_threads());
  if (options.device != nullptr && model.rotates) {
    Offload& offload = model.offload = options.device->offload(untyped_set<P>);
    offload.host_price =
        std::max(offload.speed * static_cast<double>(offload.width) / static_cast<double>(threads), 1.0);
  }
  Setting setting{.model = model,
                  .key_id = key.key_id(),
                  .set = set_identity<P>(),
                  .keys = key.keys(),
                  .has_trace = has_trace,
                  .simd = simd_of(options),
                  .threads = threads,
                  .device = options.device};
  if constexpr (HasCircuitSet<P>) {
    if (contains(key.keys(), Keys::large_tables)) setting.circuit_key_bytes = CircuitKeys<P>::memory_bytes;
    if (contains(key.keys(), Keys::aes)) setting.circuit_key_bytes += CircuitOf<P>::Loop::memory_bytes;
  }
  if constexpr (HasQuiet<P>) setting.quiet_key_bytes = model.ladders.has_quiet ? QuietKeyOf<P>::memory_bytes : 0;
  return setting;
}

}  // namespace tfhepp2::detail
