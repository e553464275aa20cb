#pragma once

// What the public templates ask of a runtime. They see no more of it, so that it is compiled once.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/runtime/backend.hpp"
#include "tfhepp2/runtime/options.hpp"

namespace tfhepp2::detail {

TFHEPP2_COMPILED std::unique_ptr<const Backend> make_simulator(const Setting& setting);
TFHEPP2_COMPILED SharedRuntime make_runtime(std::unique_ptr<const Backend> backend, bool deferred);
/// It never dies, so that static destructors can still compute.
TFHEPP2_COMPILED const SharedRuntime& make_keyless(const Model& model, const Fingerprint& set);
TFHEPP2_COMPILED const Backend& backend_of(const Runtime& runtime);
TFHEPP2_COMPILED std::uint64_t rotations_of(const Runtime& runtime);

/// Without `options`, it takes those that the runtime is watched with.
TFHEPP2_COMPILED void run_pending(Runtime& runtime, const RunOptions* options);
TFHEPP2_COMPILED Cost pending_cost(Runtime& runtime, FunctionRef<Timing()> calibrate);
TFHEPP2_COMPILED void watch(Runtime& runtime, const RunOptions& options);

/// Throws `EmptyError` on a handle that is empty, or that outlived its scope. So does `settled_blocks`.
TFHEPP2_COMPILED const Backend& backend_of(const Handle& handle);

/// Runs what is pending first, if the value is.
TFHEPP2_COMPILED const BlockList& settled_blocks(const Handle& handle);

/// A settled value of so many blocks.
TFHEPP2_COMPILED Handle make_settled(const SharedRuntime& runtime, std::size_t count,
                                     FunctionRef<Block(std::size_t)> block);

struct TableMethods;

/// One call of `evaluate` or `elementwise`. The handles that enter it expire with it.
class ScopedCall {
 public:
  /// A call on a handle that has a scope becomes part of that one.
  TFHEPP2_COMPILED ScopedCall(const Handle& first, const TableMethods* methods, const Kernels* circuits);
  ScopedCall(const ScopedCall&) = delete;
  ScopedCall& operator=(const ScopedCall&) = delete;
  TFHEPP2_COMPILED ~ScopedCall();

  /// Makes `first` the better one to open a call on: one that is in a scope, or else one that has a key. Throws
  /// `EmptyError` on a handle that cannot be used.
  TFHEPP2_COMPILED static void prefer(Handle& first, const Handle& handle);

  /// Whether the calling thread is inside one.
  TFHEPP2_COMPILED static bool is_open();

  /// Both throw `EmptyError` or `KeyMismatchError` on a handle that does not belong with the first.
  [[nodiscard]] TFHEPP2_COMPILED Handle enter(const Handle& handle) const;
  [[nodiscard]] TFHEPP2_COMPILED Handle leave(const Handle& handle) const;

  /// Runs the call's program, unless the evaluator is deferred.
  TFHEPP2_COMPILED void finish() const;

 private:
  DefaultFloatingPoint environment_;
  std::shared_ptr<Scope> own_;
  std::shared_ptr<const Scope> scope_;
};

/// Those of the call that a symbol belongs to. Throws `RangeError` if its set takes no tables on integers.
TFHEPP2_COMPILED const TableMethods& table_methods_of(const Handle& symbol);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/runtime/handles.inl"
#endif
