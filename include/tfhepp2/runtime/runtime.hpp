#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tfhepp2/base/pool.hpp"
#include "tfhepp2/runtime/program.hpp"

namespace tfhepp2::detail {

/// What an `Evaluator`, its copies and their values share: a back end, and the programs that run on it.
///
/// A deferred runtime has one program. An eager one lends each operation a program of its own, so that threads compute
/// side by side.
class Runtime {
 public:
  Runtime(std::unique_ptr<const Backend> backend, bool deferred) : backend_(std::move(backend)) {
    if (deferred) deferred_ = std::make_unique<Program>(*backend_, values_);
  }

  [[nodiscard]] const Backend& backend() const { return *backend_; }
  [[nodiscard]] const Recycler<Value>& values() const { return values_; }
  [[nodiscard]] std::uint64_t rotations() const { return rotations_.load(std::memory_order_relaxed); }
  /// Null if the runtime is eager.
  [[nodiscard]] Program* deferred() { return deferred_.get(); }

  /// The deferred program, or an idle one until the end of the scope. That is the one that was used last, so an
  /// operation that was stopped and is repeated finds its work again.
  class Lease {
   public:
    explicit Lease(Runtime& runtime) : program_(runtime.deferred()) {
      if (program_ == nullptr) program_ = &held_.emplace(runtime.programs_, *runtime.backend_, runtime.values_).get();
    }

    [[nodiscard]] Program& program() const { return *program_; }

   private:
    Program* program_;
    std::optional<Pool<Program>::Lease> held_;
  };

  /// Locks one of the runtime's programs. Throws `Error` inside a progress function, whose run has one locked.
  [[nodiscard]] std::unique_lock<std::mutex> lock(Program& program) const {
    if (Run::reporting == backend_.get())
      throw Error("a progress function may not compute on the evaluator that calls it");
    return std::unique_lock(program.mutex);
  }

  /// Runs a program that is locked. Without `options`, it takes those that the runtime is watched with.
  [[gnu::noinline]] void run(Program& program, const RunOptions* options = nullptr, std::size_t refilled = 0) {
    std::shared_ptr<const RunOptions> watching;
    {
      const std::scoped_lock lock(mutex_);
      watching = watching_;
    }
    program.run({options != nullptr ? options : watching.get(), helpers(), &rotations_}, refilled);
  }

  /// The same for the cost.
  Cost cost(Program& program, FunctionRef<Timing()> calibrate) {
    const Helpers* others = helpers();
    return program.cost(others != nullptr ? others->threads() : backend_->threads, [&] {
      const std::scoped_lock lock(timing_mutex_);
      if (!timing_) timing_ = calibrate();
      return *timing_;
    });
  }

  void watch(RunOptions options) {
    auto shared = std::make_shared<const RunOptions>(std::move(options));
    const std::scoped_lock lock(mutex_);
    watching_.swap(shared);
  }

  /// From now on, runs that this thread starts have these helpers, or none.
  void set_helpers(Helpers* helpers) {
    helpers_ = helpers;
    helped_thread_ = helpers != nullptr ? std::this_thread::get_id() : std::thread::id();
  }

 private:
  [[nodiscard]] Helpers* helpers() const {
    return helped_thread_ == std::this_thread::get_id() ? helpers_.load() : nullptr;
  }

  std::unique_ptr<const Backend> backend_;
  Recycler<Value> values_{0, 256};
  std::atomic<std::uint64_t> rotations_ = 0;
  std::atomic<Helpers*> helpers_ = nullptr;
  std::atomic<std::thread::id> helped_thread_;

  // No program dies before the runtime, since values name them.
  std::unique_ptr<Program> deferred_;
  Pool<Program> programs_;

  std::mutex mutex_;
  std::shared_ptr<const RunOptions> watching_ = std::make_shared<const RunOptions>();

  std::mutex timing_mutex_;
  std::optional<Timing> timing_;
};

struct TableMethods;

/// One call of `evaluate` or `elementwise`, during which operations on its symbols are deferred.
struct Scope {
  explicit Scope(SharedRuntime shared)
      : runtime(std::move(shared)), lease(std::in_place, *runtime), program(&lease->program()) {}

  SharedRuntime runtime;
  std::optional<Runtime::Lease> lease;  ///< until the call ends
  std::atomic<bool> ended = false;
  Program* program;
  /// A symbol needs them from here, since its type names no set.
  mutable std::atomic<const TableMethods*> table_methods = nullptr;
};

}  // namespace tfhepp2::detail
