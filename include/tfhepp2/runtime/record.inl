#pragma once

// The definitions of record.hpp, which is included first.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/backend/clear.hpp"
#include "tfhepp2/runtime/runtime.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED SharedRuntime make_runtime(std::unique_ptr<const Backend> backend, const Setting& setting,
                                                         const EvaluatorOptions& options) {
  if (!backend) backend = std::make_unique<const ClearBackend>(setting);
  return std::make_shared<Runtime>(std::make_shared<Core>(std::move(backend)), options, setting.is_keyless ? 0 : 1);
}

TFHEPP2_RARE TFHEPP2_COMPILED const SharedRuntime& make_keyless(const Model& model, const Fingerprint& set) {
  const Setting setting{.model = model,
                        .key_id = keyless_id,
                        .set = set,
                        .keys = Keys::none,
                        .has_trace = true,
                        .simd = Simd::portable,
                        .threads = 1,
                        .is_keyless = true};
  return *new SharedRuntime(make_runtime(nullptr, setting, {}));  // NOLINT(*-owning-memory): static values may need it
}

TFHEPP2_COMPILED SharedRuntime make_runtime(const Runtime& other, const EvaluatorOptions& options) {
  if (options.threads == 0U) throw RangeError("an evaluator needs at least one thread");
  if (options.simd.value_or(other.backend().simd) != other.backend().simd)
    throw SimdError("an evaluator that shares another's keys has the same SIMD path");
  if (options.device != nullptr && options.device != other.backend().device)
    throw DeviceError("an evaluator that shares another's keys has the same device");
  EvaluatorOptions own = options;
  own.threads = options.threads.value_or(other.threads);
  return std::make_shared<Runtime>(other.core, own, other.rank + 1);
}

TFHEPP2_COMPILED const Backend& backend_of(const Runtime& runtime) { return runtime.backend(); }
TFHEPP2_COMPILED std::size_t threads_of(const Runtime& runtime) { return runtime.threads; }
TFHEPP2_COMPILED std::uint64_t rotations_of(const Runtime& runtime) { return runtime.rotations; }

TFHEPP2_COMPILED void run_pending(const SharedRuntime& runtime, const RunOptions* options) {
  const Deferral deferral;
  runtime->run(*runtime->lock(Deferral::job_of(runtime)), Demand::stopped, true, options);
}

TFHEPP2_COMPILED Cost pending_cost(const SharedRuntime& runtime, Demand demand, std::optional<std::size_t> threads,
                                   FunctionRef<Timing()> calibrate) {
  const Deferral deferral;
  return runtime->cost(*runtime->lock(Deferral::job_of(runtime)), demand, threads, calibrate);
}

TFHEPP2_COMPILED void watch(Runtime& runtime, const RunOptions& options) {
  auto shared = std::make_shared<const RunOptions>(options);
  runtime.watching.lock()->swap(shared);
}

TFHEPP2_COMPILED WordType type_of(const Handle& handle) {
  if (!handle.value)
    throw EmptyError("an empty Encrypted was used; get one from Evaluator::bind or Evaluator::constant");
  return handle.value->type;
}

TFHEPP2_COMPILED const Backend& backend_of(const Handle& handle) {
  type_of(handle);
  return handle.runtime->backend();
}

/// For a value that is pending in a job which is locked.
inline void require_present(const Value& value, const Job& job) {
  if (value.generation != job.generation)
    throw Error(
        "this value is lost: it was pending on an evaluator that another thread was using when the process forked");
}

TFHEPP2_COMPILED const BlockList& settled_blocks(const Handle& handle) {
  type_of(handle);
  const Value& value = *handle.value;
  if (!value.pending.load(std::memory_order_acquire)) return value.blocks;
  const auto job = handle.runtime->lock(*value.job);
  // Another thread may make the value spare between the look at its demand and the run.
  while (value.pending.load(std::memory_order_acquire)) {
    require_present(value, *job);
    handle.runtime->run(*job, value.demand);
  }
  return value.blocks;
}

/// Calls `compute` if some leaves may gain by ladders, and all that are pending are so in one job that can have them.
TFHEPP2_RARE inline void with_ladders(std::span<const Handle> leaves,
                                      FunctionRef<void(Runtime&, Job&, const Planning&, const RunContext&)> compute) {
  if (leaves.empty()) return;
  Runtime& runtime = *runtime_of(leaves);
  if (are_settled(leaves) && runtime.model().rotates) return;
  if (!runtime.is_deferred || !runtime.model().ladders.is_present) return;
  const auto job = runtime.lock(runtime.deferred_job);
  for (const Handle& leaf : leaves) {
    if (!leaf.value->pending) continue;
    if (leaf.value->job != &runtime.deferred_job) return;
    require_present(*leaf.value, *job);
  }
  runtime.with_ladders(
      [&](const Planning& planning, const RunContext& context) { compute(runtime, *job, planning, context); });
}

inline LeanVector<const Value*> values_of(std::span<const Handle> handles) {
  LeanVector<const Value*> values;
  for (const Handle& handle : handles) values.push_back(handle.value.get());
  return values;
}

TFHEPP2_COMPILED std::optional<Reply> run_reply(std::span<const Handle> leaves, const BitLayout& layout) {
  std::optional<Reply> reply;
  with_ladders(leaves, [&](const Runtime& runtime, Job& job, const Planning& planning, const RunContext& context) {
    reply = job.reply(values_of(leaves), layout, planning, runtime.backend(), context);
  });
  return reply;
}

TFHEPP2_COMPILED std::optional<Cost> reply_cost(std::span<const Handle> leaves, const BitLayout& layout,
                                                FunctionRef<Timing()> calibrate) {
  std::optional<Cost> cost;
  with_ladders(leaves, [&](const Runtime& runtime, Job& job, const Planning& planning, const RunContext&) {
    cost = job.reply_cost(values_of(leaves), layout, planning, [&] { return runtime.timing(calibrate); });
  });
  return cost;
}

TFHEPP2_COMPILED LeanVector<SharedPaged> ladders_of(std::span<const Handle> leaves) {
  LeanVector<SharedPaged> ladders;
  with_ladders(leaves, [&](const Runtime& runtime, Job& job, const Planning& planning, const RunContext& context) {
    ladders = job.ladders(leaves, planning, runtime.backend(), context);
  });
  return ladders;
}

TFHEPP2_COMPILED const SharedRuntime& runtime_of(std::span<const Handle> operands, const SharedRuntime& own) {
  const SharedRuntime* chosen = &own;
  for (const Handle& operand : operands) {
    type_of(operand);
    if (!own && operand.runtime && (!*chosen || operand.runtime->rank > (*chosen)->rank)) chosen = &operand.runtime;
  }
  const Backend& backend = (*chosen)->backend();
  for (const Handle& operand : operands) {
    if (!operand.runtime || &operand.runtime->backend() == &backend || operand.runtime->backend().is_keyless) continue;
    require_same_key(operand.runtime->backend().key_id, backend.key_id);
    if (operand.runtime->backend().set != backend.set)
      throw KeyMismatchError("values of different parameter sets were mixed");
  }
  return *chosen;
}

TFHEPP2_COMPILED Handle make_settled(const SharedRuntime& runtime, WordType type,
                                     FunctionRef<Block(std::size_t)> block) {
  Handle handle{runtime, std::make_shared<Value>()};
  handle.value->type = type;
  handle.value->blocks.reserve(type.blocks());
  for (std::size_t i = 0; i < type.blocks(); ++i) handle.value->blocks.push_back(block(i));
  return handle;
}

TFHEPP2_COMPILED Handle clear_operand(const WideInteger& value, WordType type) {
  return make_settled(nullptr, type, [&](std::size_t i) {
    return Block{nullptr, static_cast<int>(value.bits(2 * i, type.shape().digit_bits(i))), 0};
  });
}

TFHEPP2_COMPILED void spare(const Handle& handle) {
  // Its job holds it too.
  if (handle.value && handle.value.use_count() == 2 && handle.value->pending) handle.value->demand = Demand::spare;
}

TFHEPP2_COMPILED Handles record(const Definition& definition, std::span<const Handle> operands,
                                std::span<const WordType> results, const Attributes& attributes,
                                const SharedRuntime& runtime) {
  const SharedRuntime& own = runtime_of(operands, runtime);
  if (!definition.is_raw && !own->model().takes_integers) throw RangeError("integers need a set like params::Integers");
  if (results.empty()) return {};
  Deferral deferral;
  Exclusive<Job>& job = Deferral::job_of(own);
  for (const Handle& operand : operands) {
    if (operand.value->job != &job) settled_blocks(operand);
  }
  Handles values;
  values.reserve(results.size());
  for (const WordType& type : results) {
    Value& value = *values.emplace_back(Handle{own, std::make_shared<Value>()}).value;
    value.type = type;
    value.job = &job;
  }
  {
    const auto locked = own->lock(job);
    for (const Handle& operand : operands) {
      if (operand.value->pending) require_present(*operand.value, *locked);
    }
    if (locked->is_overgrown(own->model())) own->run(*locked, Demand::stopped, false);
    locked->record(definition, operands, values, attributes);
  }
  deferral.finish();
  return values;
}

TFHEPP2_COMPILED Handle record(const Definition& definition, std::span<const Handle> operands, WordType result,
                               const Attributes& attributes) {
  return std::move(record(definition, operands, {&result, 1}, attributes)[0]);
}

/// Recording and planning a rotation take half as long as a device does to compute it. So a long eager batch goes as
/// many programs, on as many threads as the device has lanes. Returns false, and does nothing, where the batch must be
/// one program: to be watched, or to finish one that was stopped.
inline bool run_batch_in_parts(Runtime& runtime, std::size_t count, FunctionRef<Handle(std::size_t)> record_item,
                               FunctionRef<Handle&(std::size_t)> out) {
  const Offload& offload = runtime.model().offload;
  const std::size_t threads = std::min(runtime.threads, offload.lanes);
  if (threads < 2 || count <= offload.width || runtime.is_deferred || Deferral::is_open() || runtime.is_watched())
    return false;
  if (!runtime.backend().simulated() && runtime.backend().device_key() == nullptr) return false;  // it is lost
  for (std::size_t item = 0; item < count; ++item) {
    if (!are_settled({&out(item), 1})) return false;
  }
  Handles results(count);
  const std::size_t parts = round_up(divide_up(count, offload.batch), threads);
  Workspace team(runtime.backend().team(threads));
  team.for_each_run(parts, 1, [&](std::size_t part, std::size_t /*one*/, Workspace& /*own*/) {
    Deferral deferral;
    for (std::size_t item = part * count / parts; item < (part + 1) * count / parts; ++item)
      results[item] = record_item(item);
    deferral.finish();
  });
  for_each_item(count, team, [&](std::size_t item, Workspace& /*own*/) { out(item) = std::move(results[item]); });
  return true;
}

TFHEPP2_COMPILED void record_batch(const SharedRuntime& runtime, const Definition& definition, WordType result,
                                   std::size_t count, std::size_t arity, FunctionRef<const Handle&(std::size_t)> in,
                                   FunctionRef<Handle&(std::size_t)> out,
                                   FunctionRef<Attributes(std::size_t)> attributes) {
  const auto record_item = [&](std::size_t item, const Attributes& own) {
    LeanVector<Handle, 3> operands;
    for (std::size_t i = item * arity; i < (item + 1) * arity; ++i) operands.push_back(in(i));
    return std::move(record(definition, operands, {&result, 1}, own, runtime)[0]);
  };
  const auto record_anew = [&](std::size_t item) { return record_item(item, attributes(item)); };
  if (run_batch_in_parts(*runtime, count, record_anew, out)) return;

  Deferral deferral;
  Handles results;
  LeanVector<std::uint64_t> calls;
  for (std::size_t item = 0; item < count; ++item) {
    const Attributes own = attributes(item);
    std::uint64_t call = hash_in(reinterpret_cast<std::uintptr_t>(&definition), own.data ? own.data->hash : 0);
    call = hash_in(hash_in(call, static_cast<unsigned>(own.number)), reinterpret_cast<std::uintptr_t>(&out(item)));
    for (std::size_t i = item * arity; i < (item + 1) * arity; ++i) {
      const Value* value = in(i).value.get();
      call = hash_in(call, &in(i) == &out(item) ? 0 : reinterpret_cast<std::uintptr_t>(value));
    }
    Value* const old = out(item).value.get();
    const bool repeats = old != nullptr && old->pending && old->call == call;
    results.push_back(repeats ? out(item) : record_item(item, own));
    calls.push_back(repeats ? 0 : call);
  }
  for (std::size_t item = 0; item < count; ++item) out(item) = std::move(results[item]);
  try {
    deferral.finish();
  } catch (...) {
    for (std::size_t item = 0; item < count; ++item)
      out(item).value->call = calls[item] != 0 ? calls[item] : out(item).value->call;
    throw;
  }
  for (std::size_t item = 0; item < count; ++item) {
    if (calls[item] == 0) settled_blocks(out(item));
  }
}

TFHEPP2_COMPILED bool are_settled(std::span<const Handle> values) {
  return std::ranges::none_of(values, [](const Handle& handle) { return handle.value && handle.value->pending; });
}

/// A job that a runtime has lent. That is the one that was used last, so an operation that was stopped and is
/// repeated finds its work again.
struct Deferral::Loan {
  explicit Loan(SharedRuntime lender) : runtime(std::move(lender)), lease(runtime->eager_jobs) {}

  SharedRuntime runtime;
  Pool<Exclusive<Job>>::Lease lease;
  std::unique_ptr<Loan> next;
};

TFHEPP2_COMPILED Deferral::Deferral(bool is_apart) : is_apart_(is_apart) {
  if (outermost == nullptr) outermost = this;
}

TFHEPP2_COMPILED Deferral::~Deferral() {
  if (outermost == this) outermost = nullptr;
}

TFHEPP2_COMPILED void Deferral::finish() {
  if (outermost == this) outermost = nullptr;
  for (Loan* loan = loans_.get(); loan != nullptr; loan = loan->next.get())
    loan->runtime->run(*loan->runtime->lock(loan->lease.get()), Demand::spare);
}

TFHEPP2_COMPILED Exclusive<Job>& Deferral::job_of(const SharedRuntime& runtime) {
  if (runtime->is_deferred && !outermost->is_apart_) return runtime->deferred_job;
  std::unique_ptr<Loan>* loan = &outermost->loans_;
  while (*loan && (*loan)->runtime != runtime) loan = &(*loan)->next;
  if (!*loan) *loan = std::make_unique<Loan>(runtime);
  return (*loan)->lease.get();
}

}  // namespace tfhepp2::detail
