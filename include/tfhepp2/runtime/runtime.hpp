#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <utility>

#include "tfhepp2/base/pool.hpp"
#include "tfhepp2/runtime/job.hpp"

namespace tfhepp2::detail {

/// What all evaluators of one expanded key share.
struct Core {
  explicit Core(std::unique_ptr<const Backend> own) : backend(std::move(own)) {
    for (std::size_t i = 0; i < models.size(); ++i) {
      models[i] = backend->model;
      models[i].smoothie = i / 2 == 1;
      models[i].head_start = i % 2 == 1;
    }
  }

  std::unique_ptr<const Backend> backend;
  std::array<Model, 4> models;  ///< for each choice of the options. Recipes refer to them
  Recipes recipes;
  Exclusive<std::optional<Timing>> timing;
};

/// What an `Evaluator`, its copies and their values share.
///
/// A deferred runtime has one job. An eager one lends each `Deferral` a job of its own, so that threads compute side by
/// side.
class Runtime {
 public:
  Runtime(std::shared_ptr<Core> own, const EvaluatorOptions& options, int own_rank)
      : core(std::move(own)),
        rank(own_rank),
        threads(std::min(options.threads.value_or(SIZE_MAX), backend().threads)),
        is_deferred(options.deferred),
        model_(&core->models[(options.smoothie ? 2U : 0U) + (options.head_start ? 1U : 0U)]) {}

  const std::shared_ptr<Core> core;
  /// An operation belongs to the operand with the highest: an evaluator ranks above the one that it was made from, and
  /// any above that of no key.
  const int rank;
  const std::size_t threads;
  const bool is_deferred;

  // No job dies before the runtime, since values name them.
  Exclusive<Job> deferred_job;
  Pool<Exclusive<Job>> eager_jobs;

  std::atomic<std::uint64_t> rotations = 0;
  Exclusive<std::shared_ptr<const RunOptions>> watching;
  PassObserver observer;  ///< for tests, which set it before any run

  [[nodiscard]] const Backend& backend() const { return *core->backend; }
  [[nodiscard]] const Model& model() const { return *model_; }

  /// Whether its runs report their progress, or may be stopped.
  [[nodiscard]] bool is_watched() {
    const std::shared_ptr<const RunOptions> options = *watching.lock();
    return options && (options->progress || options->stop.stop_possible());
  }

  /// Locks one of the runtime's jobs. Throws `Error` inside a progress function, whose run has one locked.
  [[nodiscard]] Exclusive<Job>::Lock lock(Exclusive<Job>& job) const {
    if (Run::reporting == &rotations) throw Error("a progress function may not compute on the evaluator that calls it");
    return job.lock();
  }

  /// As `Job::run`. Without `options`, it takes those that the runtime is watched with.
  [[gnu::noinline]] void run(Job& job, Demand demand, bool asked = true, const RunOptions* options = nullptr) {
    const std::shared_ptr<const RunOptions> watched = *watching.lock();
    job.run(demand, asked, planning(std::nullopt), backend(),
            {.options = options != nullptr ? options : watched.get(),
             .threads = threads,
             .helpers = helpers(),
             .rotations = &rotations});
  }

  /// `compute(planning, context)` for ladders alone, whose steps are too short for other machines to help.
  void with_ladders(FunctionRef<void(const Planning&, const RunContext&)> compute) {
    const std::shared_ptr<const RunOptions> watched = *watching.lock();
    compute(planning(threads),
            {.options = watched.get(), .threads = threads, .helpers = nullptr, .rotations = &rotations});
  }

  Timing timing(FunctionRef<Timing()> calibrate) const {
    const auto timing = core->timing.lock();
    return *timing ? **timing : timing->emplace(calibrate());
  }

  Cost cost(Job& job, Demand demand, std::optional<std::size_t> other_threads, FunctionRef<Timing()> calibrate) {
    return job.cost(demand, planning(other_threads), backend(), [&] { return timing(calibrate); });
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

  [[nodiscard]] Planning planning(std::optional<std::size_t> other_threads) {
    const Helpers* others = helpers();
    return {model_, other_threads.value_or(others != nullptr ? others->threads() : threads), &core->recipes, &observer};
  }

  const Model* model_;
  std::atomic<Helpers*> helpers_ = nullptr;
  std::atomic<std::thread::id> helped_thread_;
};

}  // namespace tfhepp2::detail
