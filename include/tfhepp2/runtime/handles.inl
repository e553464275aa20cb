#pragma once

// The definitions of handles.hpp, which is included first.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "tfhepp2/runtime/clear_backend.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

TFHEPP2_COMPILED std::unique_ptr<const Backend> make_simulator(const Setting& setting) {
  return std::make_unique<const ClearBackend>(setting);
}

TFHEPP2_COMPILED SharedRuntime make_runtime(std::unique_ptr<const Backend> backend, bool deferred) {
  return std::make_shared<Runtime>(std::move(backend), deferred);
}

TFHEPP2_COMPILED const SharedRuntime& make_keyless(const Model& model, const Fingerprint& set) {
  const Setting setting{model, keyless_id, set, Keys::none, true, Simd::portable, 1, true};
  return *new SharedRuntime(make_runtime(make_simulator(setting), false));
}

TFHEPP2_COMPILED const Backend& backend_of(const Runtime& runtime) { return runtime.backend(); }
TFHEPP2_COMPILED std::uint64_t rotations_of(const Runtime& runtime) { return runtime.rotations(); }

TFHEPP2_COMPILED void run_pending(Runtime& runtime, const RunOptions* options) {
  const Runtime::Lease lease(runtime);
  const auto lock = runtime.lock(lease.program());
  runtime.run(lease.program(), options);
}

TFHEPP2_COMPILED Cost pending_cost(Runtime& runtime, FunctionRef<Timing()> calibrate) {
  const DefaultFloatingPoint environment;
  const Runtime::Lease lease(runtime);
  const auto lock = runtime.lock(lease.program());
  return runtime.cost(lease.program(), calibrate);
}

TFHEPP2_COMPILED void watch(Runtime& runtime, const RunOptions& options) { runtime.watch(options); }

TFHEPP2_COMPILED const Backend& backend_of(const Handle& handle) {
  require_usable(handle);
  return handle.runtime->backend();
}

TFHEPP2_COMPILED const BlockList& settled_blocks(const Handle& handle) {
  require_usable(handle);
  settle(handle);
  return handle.value->blocks;
}

TFHEPP2_COMPILED Handle make_settled(const SharedRuntime& runtime, std::size_t count,
                                     FunctionRef<Block(std::size_t)> block) {
  Handle handle{runtime, runtime->values().take()};
  handle.value->program = nullptr;
  for (std::size_t i = 0; i < count; ++i) handle.value->blocks.push_back(block(i));
  return handle;
}

inline thread_local std::size_t open_calls = 0;

TFHEPP2_COMPILED bool ScopedCall::is_open() { return open_calls > 0; }

TFHEPP2_COMPILED ScopedCall::ScopedCall(const Handle& first, const TableMethods* methods, const Kernels* circuits)
    : scope_(first.scope) {
  backend_of(first).allow_circuits(circuits);
  if (!scope_) scope_ = own_ = std::make_shared<Scope>(first.runtime);
  if (methods != nullptr) scope_->table_methods = methods;
  ++open_calls;
}

TFHEPP2_COMPILED ScopedCall::~ScopedCall() {
  --open_calls;
  if (!own_) return;
  own_->ended = true;
  own_->lease.reset();
}

TFHEPP2_COMPILED void ScopedCall::prefer(Handle& first, const Handle& handle) {
  require_usable(handle);
  if (!first.value || (!first.scope && (handle.scope || is_keyless(first)))) first = handle;
}

TFHEPP2_COMPILED Handle ScopedCall::enter(const Handle& handle) const {
  require_beside(handle, *scope_->runtime, scope_.get());
  return {handle.runtime, handle.value, scope_};
}

TFHEPP2_COMPILED Handle ScopedCall::leave(const Handle& handle) const {
  require_beside(handle, *scope_->runtime, scope_.get());
  return {handle.runtime, handle.value, own_ ? nullptr : scope_};
}

TFHEPP2_COMPILED void ScopedCall::finish() const {
  if (!own_ || own_->runtime->deferred() != nullptr) return;
  const auto lock = own_->runtime->lock(*own_->program);
  own_->runtime->run(*own_->program);
}

TFHEPP2_COMPILED const TableMethods& table_methods_of(const Handle& symbol) {
  require_usable(symbol);
  if (!symbol.scope || symbol.scope->table_methods == nullptr)
    throw RangeError("tables on integers need a set with a TraceGadget, such as params::Integers");
  return *symbol.scope->table_methods;
}

}  // namespace tfhepp2::detail
