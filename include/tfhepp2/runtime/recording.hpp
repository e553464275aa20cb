#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "tfhepp2/runtime/runtime.hpp"

namespace tfhepp2::detail {

/// Throws `EmptyError` on a handle that is empty, or that outlived its scope.
inline void require_usable(const Handle& handle) {
  if (!handle.value)
    throw EmptyError("an empty Encrypted was used; get one from Evaluator::bind or Evaluator::constant");
  if (handle.scope && handle.scope->ended) throw EmptyError("a Symbol was used outside the call that received it");
}

/// Of a handle that is not empty.
inline bool is_keyless(const Handle& handle) { return handle.runtime->backend().is_keyless; }

/// Throws as `require_usable` does, and unless the handle may be an operand of an operation of this runtime, in this
/// scope if any.
[[gnu::noinline]] inline void require_beside(const Handle& handle, const Runtime& runtime, const Scope* scope) {
  require_usable(handle);
  if (handle.scope && scope != nullptr && handle.scope.get() != scope)
    throw EmptyError("a Symbol was used outside the call that received it");
  if (handle.runtime.get() == &runtime || is_keyless(handle)) return;
  require_same_key(handle.runtime->backend().key_id, runtime.backend().key_id);
  if (handle.runtime->backend().set != runtime.backend().set)
    throw KeyMismatchError("values of different parameter sets were mixed");
}

/// Runs the program that a value is pending in, if it is.
[[gnu::noinline]] inline void settle(const Handle& handle) {
  if (!handle.value->pending.load(std::memory_order_acquire)) return;
  const auto lock = handle.runtime->lock(*handle.value->program);
  if (handle.value->pending.load(std::memory_order_acquire)) handle.runtime->run(*handle.value->program);
}

/// One operation, while it writes its nodes: `read` the operands, `make` the results, and `finish`. One that reckons
/// with noise sets a `DefaultFloatingPoint` itself, since that would take a simulated gate a fifth longer.
class Recording {
 public:
  /// The operation belongs to the scope of any of its operands, or else to `runtime`, or else to that of the first
  /// operand that has a key. Throws `EmptyError` or `KeyMismatchError`. A program that has grown too large runs first.
  [[gnu::noinline]] Recording(SharedRuntime runtime, std::size_t count, FunctionRef<const Handle&(std::size_t)> operand)
      : runtime_(std::move(runtime)) {
    for (std::size_t i = 0; i < count && !runtime_; ++i) {
      require_usable(operand(i));
      if (!is_keyless(operand(i)) || i + 1 == count) runtime_ = operand(i).runtime;
    }
    for (std::size_t i = 0; i < count; ++i) {
      require_beside(operand(i), *runtime_, scope_.get());
      if (!scope_) scope_ = operand(i).scope;
    }
    if (scope_) {
      if (!backend().is_keyless) require_same_key(scope_->runtime->backend().key_id, backend().key_id);
      runtime_ = scope_->runtime;
    }
    program_ = scope_ ? scope_->program : runtime_->deferred();
    for (std::size_t i = 0; i < count; ++i) {
      if (operand(i).value->program != program_) settle(operand(i));
    }
    if (program_ == nullptr) program_ = &lease_.emplace(*runtime_).program();
    lock_ = runtime_->lock(*program_);
    if (is_deferred() && program_->is_overgrown()) runtime_->run(*program_);
  }

  explicit Recording(const Handle& operand)
      : Recording(nullptr, 1, [&](std::size_t) -> const Handle& { return operand; }) {}

  [[nodiscard]] const Backend& backend() const { return runtime_->backend(); }
  [[nodiscard]] Program& program() const { return *program_; }
  [[nodiscard]] Graph& graph() const { return program_->graph(); }
  [[nodiscard]] bool is_deferred() const { return !lease_; }

  /// An operation that is deferred will share the threads with others, and is taken to be one of 16, so it spends
  /// rotations on depth only on a large machine.
  [[nodiscard]] Aim aim() const {
    return {is_deferred() ? std::max<std::size_t>(backend().threads / 16, 1) : backend().threads, is_deferred()};
  }

  [[nodiscard]] Wires read(const Handle& operand) const { return program_->read(*operand.value); }

  [[nodiscard, gnu::noinline]] Handle handle(ValueRef value) const { return {runtime_, std::move(value), scope_}; }

  /// `may_clean` says that the wires are the digits of an integer, which must be clean when it settles.
  [[nodiscard, gnu::noinline]] Handle make(Wires wires, bool may_clean = false) const {
    const std::size_t size = wires.size();
    return handle(program_->add(std::move(wires), nullptr, may_clean, size));
  }
  [[nodiscard, gnu::noinline]] Handle make(const Wire& wire) const {
    Wires wires;
    wires.push_back(wire);
    return make(std::move(wires));
  }

  /// Runs the operation unless it is deferred. `refilled` is as for `Program::run`.
  void finish(std::size_t refilled = 0) const {
    if (!is_deferred()) runtime_->run(*program_, nullptr, refilled);
  }

  /// Both, for an operation with one result.
  [[nodiscard]] Handle finish(const Wire& wire) const {
    Handle result = make(wire);
    finish();
    return result;
  }

 private:
  SharedRuntime runtime_;
  std::shared_ptr<const Scope> scope_;
  std::optional<Runtime::Lease> lease_;
  Program* program_ = nullptr;
  std::unique_lock<std::mutex> lock_;
};

/// One operation on each of `count` items, whose operands are `in(item * arity + i)`. The result of an item may replace
/// its own operands. `write(recording, item)` gives its wires.
[[gnu::noinline]] inline void write_batch(const SharedRuntime& runtime, std::size_t count, std::size_t arity,
                                          FunctionRef<const Handle&(std::size_t)> in,
                                          FunctionRef<Handle&(std::size_t)> out,
                                          FunctionRef<Wires(const Recording&, std::size_t)> write) {
  if (count == 0) return;
  const Recording recording(runtime, count * arity, in);
  for (std::size_t item = 0; item < count; ++item) out(item) = recording.make(write(recording, item));
  recording.finish(runtime ? count : 0);
}

}  // namespace tfhepp2::detail
