#pragma once

// Nodes on real samples. tables.hpp, moves.hpp, circuits.hpp and ladders.hpp have the kernels.

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "tfhepp2/backend/cpu/circuits.hpp"
#include "tfhepp2/backend/cpu/ladders.hpp"
#include "tfhepp2/backend/cpu/moves.hpp"
#include "tfhepp2/backend/untyped_key.hpp"
#include "tfhepp2/base/exclusive.hpp"
#include "tfhepp2/scheme/server_key.hpp"

namespace tfhepp2::detail {

/// A key that is expanded when it is first used, so that a program does not hold what it never uses.
template <class Key>
class LazyKey {
 public:
  explicit LazyKey(SharedSeeded<Key> seeded) : seeded_(std::move(seeded)) {}

  /// Throws `MissingKeyError` if there is none.
  const Key& get(WorkspacePool& pool, Simd simd) const {
    if (const Key* key = ready_.load(std::memory_order_acquire)) return *key;
    const auto key = key_.lock();
    if constexpr (!std::is_same_v<Key, NoKey>) {
      if (!*key && seeded_) pool.with_workspace([&](Workspace& workspace) { key->emplace(*seeded_, workspace, simd); });
    }
    if (!*key) throw MissingKeyError("the server key lacks an optional key");
    ready_.store(&**key, std::memory_order_release);
    seeded_ = nullptr;
    return **key;
  }

 private:
  mutable SharedSeeded<Key> seeded_;
  mutable Exclusive<std::optional<Key>> key_;
  mutable std::atomic<const Key*> ready_ = nullptr;
};

/// The public key in a server key. One without it has zeros from its trace key, or else from its rotation key.
template <class P>
ZeroSource<typename P::Ring> zeros_of(const ServerKey<P>& key) {
  const auto& further = Access::further_keys(key);
  if (further.zeros) return ZeroSource<typename P::Ring>(*further.zeros);
  if constexpr (HasTrace<P>) {
    if (further.trace) return {std::type_identity<typename P::TraceGadget>{}, *further.trace};
  }
  return {std::type_identity<typename P::RotationGadget>{}, key.bootstrap_key().rotation};
}

/// `Kind::sum`, whose outputs are zero at first.
inline void run_sums(const Work& work) {
  for (std::size_t i = 0; i < work.size(); ++i) {
    const std::span<std::uint64_t> out = work.output(i)->words<std::uint64_t>();
    out.back() = work.factor(i, work.node(i).operands);
    for (std::size_t j = 0; j < work.node(i).operands; ++j) {
      out.back() += work.factor(i, j) * point_of(work.operand(i, j).offset);
      for (const Term& term : work.graph->terms(work.operand(i, j)))
        add_scaled<std::uint64_t>(out, work.samples[term.source]->words<std::uint64_t>().data(),
                                  work.factor(i, j) * static_cast<std::uint64_t>(term.weight));
    }
  }
}

template <class P>
class CpuBackend : public Backend {
 public:
  CpuBackend(const Setting& setting, const ServerKey<P>& key);

  /// The back end of a runtime of this set that is not simulated.
  static const CpuBackend& of(const Backend& backend) { return static_cast<const CpuBackend&>(backend); }

  void run(const Work& work, Workspace& workspace) const override;
  void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const override;
  [[nodiscard]] const DeviceKey* device_key() const override {
    return device_key_ && device_key_->is_usable() ? device_key_.get() : nullptr;
  }

  /// Throws `MissingKeyError` if there are only `Keys::requests`.
  [[nodiscard]] const BootstrapKey<P>& key() const {
    if (!key_) fail_to_rotate();
    return *key_;
  }
  /// Each expands its key on the first call. The server key must have had it.
  [[nodiscard]] const typename TraceOf<P>::Key& trace_key() const;
  [[nodiscard]] const typename CircuitOf<P>::Key& circuit_keys() const;
  [[nodiscard]] const typename CircuitOf<P>::Loop& loop_key() const;
  [[nodiscard]] const LadderKeysOf<P>& ladder_keys() const;

  [[nodiscard]] const ZeroSource<typename P::Ring>& zeros() const { return zeros_; }
  /// Null without `Keys::large_tables`.
  [[nodiscard]] const typename CircuitOf<P>::Zeros* circuit_zeros() const { return circuit_zeros_.get(); }

  /// How long its bootstrap key took to expand.
  [[nodiscard]] double expansion_seconds() const { return std::chrono::duration<double>(expanded_ - begun_).count(); }

 private:
  void expand(Keys needed) const override;

  std::chrono::steady_clock::time_point begun_ = std::chrono::steady_clock::now();
  std::optional<BootstrapKey<P>> key_;
  std::chrono::steady_clock::time_point expanded_ = std::chrono::steady_clock::now();
  LazyKey<typename TraceOf<P>::Key> trace_;
  LazyKey<typename CircuitOf<P>::Key> circuit_;
  LazyKey<typename CircuitOf<P>::Loop> loop_;
  LazyKey<LadderKeysOf<P>> ladders_;
  LazyKey<QuietKeyOf<P>> quiet_;
  ZeroSource<typename P::Ring> zeros_;
  std::unique_ptr<const typename CircuitOf<P>::Zeros> circuit_zeros_;
  std::unique_ptr<const DeviceKey> device_key_;
};

template <class P>
CpuBackend<P>::CpuBackend(const Setting& setting, const ServerKey<P>& key)
    : Backend(setting),
      key_(pool().with_workspace([&](Workspace& workspace) {
        if (!model.rotates) return std::optional<BootstrapKey<P>>();
        return std::optional<BootstrapKey<P>>(std::in_place, key.bootstrap_key(), workspace, setting.simd);
      })),
      trace_(Access::further_keys(key).trace),
      circuit_(Access::further_keys(key).circuit),
      loop_(Access::further_keys(key).loop),
      ladders_(Access::further_keys(key).ladders),
      quiet_(Access::further_keys(key).quiet),
      zeros_(zeros_of(key)) {
  if constexpr (HasCircuitSet<P>) {
    using Zeros = typename CircuitOf<P>::Zeros;
    using G = typename P::CircuitSet::RotationGadget;
    if (const auto& further = Access::further_keys(key); further.circuit_zeros) {
      circuit_zeros_ = std::make_unique<const Zeros>(*further.circuit_zeros);
    } else if (further.circuit) {
      circuit_zeros_ = std::make_unique<const Zeros>(std::type_identity<G>{}, further.circuit->rotation);
    }
  }
  if constexpr (HasTrace<P> && takes_integers<P>) {
    if (has_trace && model.rotates) static_cast<void>(trace_key());
  }
  if (model.offload.width > 0)
    pool().with_workspace(
        [&](Workspace& workspace) { device_key_ = load_key(*device, key.bootstrap_key(), workspace); });
}

template <class P>
void CpuBackend<P>::run(const Work& work, Workspace& workspace) const {
  if (work.node(0).has_kernel()) return work.table(0).kernel->run(*this, work, workspace);
  if constexpr (HasLadders<P>) {
    using Kernels = LadderKernels<typename P::Ring>;
    if (work.node(0).kind == Kind::page) {
      for (std::size_t i = 0; i < work.size(); ++i) expand_page(work, i, P::Ring::degree);
      return;
    }
    if (work.node(0).kind == Kind::digits) return Kernels::extract_digits(work, workspace);
    if (work.node(0).from == Sort::list) return Kernels::run(ladder_keys(), work, workspace);
  }
  if constexpr (HasQuiet<P>) {
    if (work.node(0).kind == Kind::waves)
      return rotate_waves<P>(quiet_.get(pool(), simd), key().key_switch, work, workspace);
  }
  if constexpr (HasCircuitSet<P> && takes_integers<P>) {
    if (work.node(0).needs_circuit_set()) return CircuitKernels<P>::run(*this, work, workspace);
  }
  if constexpr (std::is_same_v<typename RestingLwe<P>::Torus, std::uint64_t>) {
    if (work.node(0).kind == Kind::sum) return run_sums(work);
  }
  if constexpr (HasTrace<P> && set_shape<P>.order == Order::key_switch_first && TorusWord<typename P::Ring::Torus>) {
    if (work.node(0).to == Sort::list) return pack_lists(trace_key(), work, workspace);
  }
  if constexpr (HasTrace<P> && takes_integers<P>) {
    if (work.node(0).kind == Kind::pack) return pack_vectors(trace_key(), work, workspace);
    if (work.node(0).kind != Kind::table) return rotate_vectors(key(), work, workspace);
  }
  if constexpr (set_shape<P>.order == Order::key_switch_first) {
    run_tables<P>(key().rotation, key().key_switch, work, workspace, set_shape<P>.compensation);
  } else {  // such a set takes no integers, so each table has one output
    const auto blocks = workspace.borrow<InputTlwe<P>>(work.size());
    for (std::size_t i = 0; i < work.size(); ++i) read_operand(blocks[i], work, i);
    bootstrap<P>(
        blocks, key(), blocks,
        [&](Trlwe<typename P::Ring>& accumulator, std::size_t i) { load_test_vector<P>(accumulator, work, i); },
        workspace);
    for (std::size_t i = 0; i < work.size(); ++i) store_output(blocks[i], work, i, 0);
  }
}

template <class P>
void CpuBackend<P>::combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const {
  if constexpr (HasCircuitSet<P>) {
    if (is_of_circuit_set(out.sort))
      return combine_words(out.words<typename P::CircuitSet::Ring::Torus>(), wire, samples);
  }
  combine_words(out.words<typename RestingLwe<P>::Torus>(), wire, samples);
}

template <class P>
void CpuBackend<P>::expand(Keys needed) const {
  if (contains(needed, Keys::quiet)) static_cast<void>(quiet_.get(pool(), simd));
  if (!contains(needed, Keys::large_tables)) return;
  static_cast<void>(circuit_keys());
  if (contains(keys, Keys::aes)) static_cast<void>(loop_key());
}

template <class P>
const typename TraceOf<P>::Key& CpuBackend<P>::trace_key() const {
  return trace_.get(pool(), simd);
}

template <class P>
const typename CircuitOf<P>::Key& CpuBackend<P>::circuit_keys() const {
  return circuit_.get(pool(), simd);
}

template <class P>
const typename CircuitOf<P>::Loop& CpuBackend<P>::loop_key() const {
  return loop_.get(pool(), simd);
}

template <class P>
const LadderKeysOf<P>& CpuBackend<P>::ladder_keys() const {
  return ladders_.get(pool(), simd);
}

/// Null for a simulated key, which needs none of its set.
template <class P>
std::unique_ptr<const Backend> make_backend(const Setting& setting, const ServerKey<P>& key) {
  if (is_simulated(key.key_id())) return nullptr;
  return std::make_unique<const CpuBackend<P>>(setting, key);
}

}  // namespace tfhepp2::detail
