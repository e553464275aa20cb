#pragma once

// What the public templates ask of a runtime. They see no more of it, so that it is compiled once.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "tfhepp2/backend/backend.hpp"
#include "tfhepp2/backend/options.hpp"
#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/bit_layout.hpp"
#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/runtime/value.hpp"

namespace tfhepp2::detail {

/// Without a back end, it gets a simulator of this setting.
TFHEPP2_COMPILED SharedRuntime make_runtime(std::unique_ptr<const Backend> backend, const Setting& setting,
                                            const EvaluatorOptions& options);
/// A runtime for the constants of no key, which never dies.
TFHEPP2_COMPILED const SharedRuntime& make_keyless(const Model& model, const Fingerprint& set);
/// A runtime on another's back end. Throws `RangeError` on zero threads, and `SimdError` on another path than its own.
TFHEPP2_COMPILED SharedRuntime make_runtime(const Runtime& other, const EvaluatorOptions& options);

TFHEPP2_COMPILED const Backend& backend_of(const Runtime& runtime);
TFHEPP2_COMPILED std::size_t threads_of(const Runtime& runtime);
TFHEPP2_COMPILED std::uint64_t rotations_of(const Runtime& runtime);

/// Without `options`, it takes those that the runtime is watched with.
TFHEPP2_COMPILED void run_pending(const SharedRuntime& runtime, const RunOptions* options);
TFHEPP2_COMPILED Cost pending_cost(const SharedRuntime& runtime, Demand demand, std::optional<std::size_t> threads,
                                   FunctionRef<Timing()> calibrate);
/// The leaves of a layout as ladders, if they are pending in one program that is faster so. They stay pending.
TFHEPP2_COMPILED std::optional<Reply> run_reply(std::span<const Handle> leaves, const BitLayout& layout);
/// What `run_reply` would take.
TFHEPP2_COMPILED std::optional<Cost> reply_cost(std::span<const Handle> leaves, const BitLayout& layout,
                                                FunctionRef<Timing()> calibrate);
/// The ladders to decrypt, of each leaf or of none. The leaves stay pending.
TFHEPP2_COMPILED LeanVector<SharedPaged> ladders_of(std::span<const Handle> leaves);
TFHEPP2_COMPILED void watch(Runtime& runtime, const RunOptions& options);

/// Each of these throws `EmptyError` on a handle that is empty.
TFHEPP2_COMPILED WordType type_of(const Handle& handle);
TFHEPP2_COMPILED const Backend& backend_of(const Handle& handle);
/// Runs what is pending first, if the value is.
TFHEPP2_COMPILED const BlockList& settled_blocks(const Handle& handle);

/// The runtime that an operation on these belongs to, or `own` if that is given. Throws `EmptyError`, and
/// `KeyMismatchError` unless all are of one key and set.
TFHEPP2_COMPILED const SharedRuntime& runtime_of(std::span<const Handle> operands, const SharedRuntime& own = {});

/// A settled value with the blocks that its type has.
TFHEPP2_COMPILED Handle make_settled(const SharedRuntime& runtime, WordType type,
                                     FunctionRef<Block(std::size_t)> block);
/// An integer or a flag that belongs to no runtime, and so can only be an operand.
TFHEPP2_COMPILED Handle clear_operand(const WideInteger& value, WordType type);

/// Says that a value is likely to die unread, if this handle is all that holds it; see `Demand::spare`.
TFHEPP2_COMPILED void spare(const Handle& handle);

/// The one way from an operator to a program. It returns a value of each type, which on an eager evaluator is computed
/// unless a `Deferral` is open. Throws as `runtime_of` does, and `RangeError` if the set takes no such operation.
TFHEPP2_COMPILED Handles record(const Definition& definition, std::span<const Handle> operands,
                                std::span<const WordType> results, const Attributes& attributes = {},
                                const SharedRuntime& runtime = {});
TFHEPP2_COMPILED Handle record(const Definition& definition, std::span<const Handle> operands, WordType result,
                               const Attributes& attributes = {});

/// One operation for each of `count` items, as one program. Its operands are `in(item * arity + i)`, and its result
/// replaces `out(item)`, which may be one of them. If the run throws, the outputs are pending or as they were, and the
/// same call again finishes them.
TFHEPP2_COMPILED void record_batch(const SharedRuntime& runtime, const Definition& definition, WordType result,
                                   std::size_t count, std::size_t arity, FunctionRef<const Handle&(std::size_t)> in,
                                   FunctionRef<Handle&(std::size_t)> out,
                                   FunctionRef<Attributes(std::size_t)> attributes);

/// While one is open, the calling thread's operations are deferred on eager evaluators too.
class Deferral {
 public:
  /// If it `is_apart`, a deferred evaluator takes them as an eager one does, and leaves its own program pending.
  TFHEPP2_COMPILED explicit Deferral(bool is_apart = false);
  Deferral(const Deferral&) = delete;
  Deferral& operator=(const Deferral&) = delete;
  TFHEPP2_COMPILED ~Deferral();

  /// Runs those operations, unless it lies within another. Without this, they stay pending.
  TFHEPP2_COMPILED void finish();

  [[nodiscard]] static bool is_open() { return outermost != nullptr; }

  /// The job that an operation of a runtime goes to.
  TFHEPP2_COMPILED static Exclusive<Job>& job_of(const SharedRuntime& runtime);

 private:
  struct Loan;

  static inline thread_local Deferral* outermost = nullptr;
  bool is_apart_;
  std::unique_ptr<Loan> loans_;
};

/// `function(arguments...)` as one program.
template <class Function, class... Arguments>
auto as_one_program(const Function& function, const Arguments&... arguments) {
  Deferral deferral;
  auto result = function(arguments...);
  deferral.finish();
  return result;
}

/// Whether none of these is pending, so that their last steps before a read can be a `Deferral` apart.
TFHEPP2_COMPILED bool are_settled(std::span<const Handle> values);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/runtime/record.inl"
#endif
