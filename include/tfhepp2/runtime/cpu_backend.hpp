#pragma once

// Nodes on real samples. cpu_tables.hpp, cpu_moves.hpp and cpu_circuits.hpp have the kernels.

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "tfhepp2/runtime/cpu_moves.hpp"
#include "tfhepp2/scheme/server_key.hpp"

namespace tfhepp2::detail {

/// A key that is expanded when it is first used, so that a program neither compiles nor holds what it never uses.
template <class Key>
class LazyKey {
 public:
  explicit LazyKey(SharedSeeded<Key> seeded) : seeded_(std::move(seeded)) {}

  /// Throws `MissingKeyError` if there is none.
  const Key& get(WorkspacePool& pool, Simd simd) const {
    const std::scoped_lock lock(mutex_);
    if constexpr (!std::is_same_v<Key, NoKey>) {
      if (seeded_) pool.with_workspace([&](Workspace& workspace) { key_.emplace(*seeded_, workspace, simd); });
      seeded_ = nullptr;
    }
    if (!key_) throw MissingKeyError("the server key lacks an optional key");
    return *key_;
  }

 private:
  mutable std::mutex mutex_;
  mutable SharedSeeded<Key> seeded_;
  mutable std::optional<Key> key_;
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

template <class P>
class CpuBackend : public Backend {
 public:
  CpuBackend(const Setting& setting, const ServerKey<P>& key);

  /// The back end of a runtime of this set that is not simulated.
  static const CpuBackend& of(const Backend& backend) { return static_cast<const CpuBackend&>(backend); }

  void run(const Work& work, Workspace& workspace) const override;
  void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const override;

  [[nodiscard]] const BootstrapKey<P>& key() const { return key_; }
  /// Each expands its key on the first call. The server key must have had it.
  [[nodiscard]] const typename TraceOf<P>::Key& trace_key() const;
  [[nodiscard]] const typename CircuitOf<P>::Key& circuit_keys() const;
  [[nodiscard]] const typename CircuitOf<P>::Loop& loop_key() const;

  [[nodiscard]] const ZeroSource<typename P::Ring>& zeros() const { return zeros_; }
  /// Null without `Keys::large_tables`.
  [[nodiscard]] const typename CircuitOf<P>::Zeros* circuit_zeros() const { return circuit_zeros_.get(); }

 private:
  BootstrapKey<P> key_;
  LazyKey<typename TraceOf<P>::Key> trace_;
  LazyKey<typename CircuitOf<P>::Key> circuit_;
  LazyKey<typename CircuitOf<P>::Loop> loop_;
  ZeroSource<typename P::Ring> zeros_;
  std::unique_ptr<const typename CircuitOf<P>::Zeros> circuit_zeros_;
};

template <class P>
CpuBackend<P>::CpuBackend(const Setting& setting, const ServerKey<P>& key)
    : Backend(setting),
      key_(pool().with_workspace(
          [&](Workspace& workspace) { return BootstrapKey<P>(key.bootstrap_key(), workspace, setting.simd); })),
      trace_(Access::further_keys(key).trace),
      circuit_(Access::further_keys(key).circuit),
      loop_(Access::further_keys(key).loop),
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
    if (has_trace) static_cast<void>(trace_key());
  }
}

template <class P>
void CpuBackend<P>::run(const Work& work, Workspace& workspace) const {
  if (work.node(0).needs_circuit_set()) return circuits()->run(*this, work, workspace);
  if constexpr (HasTrace<P> && takes_integers<P>) {
    if (work.node(0).kind == Kind::pack) return pack_vectors(trace_key(), work, workspace);
    if (work.node(0).kind != Kind::table) return rotate_vectors(key_, work, workspace);
  }
  if constexpr (set_shape<P>.order == Order::key_switch_first) {
    run_tables<P>(key_.rotation, key_.key_switch, work, workspace, set_shape<P>.compensation);
  } else {  // such a set takes no integers, so each table has one output
    const auto blocks = workspace.borrow<InputTlwe<P>>(work.size());
    for (std::size_t i = 0; i < work.size(); ++i) read_operand(blocks[i], work, i);
    bootstrap<P>(
        blocks, key_, blocks,
        [&](Trlwe<typename P::Ring>& accumulator, std::size_t i) { load_test_vector<P>(accumulator, work, i); },
        workspace);
    for (std::size_t i = 0; i < work.size(); ++i) store_output(blocks[i], work, i, 0);
  }
}

template <class P>
void CpuBackend<P>::combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const {
  if constexpr (HasCircuitSet<P>) {
    if (out.sort >= Sort::entry) return combine_sample<typename P::CircuitSet::Ring::Torus>(out, wire, samples);
  }
  combine_sample<typename RestingLwe<P>::Torus>(out, wire, samples);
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

}  // namespace tfhepp2::detail
