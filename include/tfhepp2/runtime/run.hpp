#pragma once

// One run of a plan: threads take batches from its schedule until it is finished, is stopped or fails.

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/backend/backend.hpp"
#include "tfhepp2/backend/options.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/schedule.hpp"

namespace tfhepp2::detail {

class Run;

/// Other machines that take batches of a run.
class Helpers {
 public:
  Helpers() = default;
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  virtual ~Helpers() = default;

  /// Theirs, and those of this machine that work meanwhile.
  [[nodiscard]] virtual std::size_t threads() const = 0;
  /// Returns when the run is over. `work_here()` sets this machine's threads to work until then.
  virtual void drive(Run& run, FunctionRef<void()> work_here) = 0;
};

/// What a run takes from its evaluator.
struct RunContext {
  const RunOptions* options;  ///< or null
  std::size_t threads;
  Helpers* helpers;
  std::atomic<std::uint64_t>* rotations;
};

class Run {
 public:
  using Steps = LeanVector<std::uint32_t>;

  /// The counter of the evaluator whose progress function this thread is in, if any. Its job is locked meanwhile.
  static inline thread_local const void* reporting = nullptr;

  /// `all` has the graph and the plan, and `schedule` is started. `device` is null unless that offloads steps.
  Run(const Backend& backend, DeviceRun* device, const Work& all, Schedule& schedule, std::span<SampleRef> samples,
      const RunContext& context)
      : backend_(&backend), device_(device), all_(all), schedule_(&schedule), samples_(samples), context_(context) {
    if (schedule.rotations() > 0) report();
  }

  /// Takes a batch for someone who has so many threads. If there is none, it waits for one, or returns false.
  [[gnu::noinline]] bool take(Steps& batch, std::size_t threads, bool wait) {
    batch.clear();
    try {
      choose(batch, threads, wait);
      if (!batch.empty()) make_outputs(batch);
    } catch (...) {
      fail(batch);
      batch.clear();
    }
    return !batch.empty();
  }

  [[nodiscard]] Work work(std::span<const std::uint32_t> batch) const {
    return {all_.graph, all_.plan, batch, samples_};
  }

  [[gnu::noinline]] void finish(const Steps& batch) {
    const std::scoped_lock lock(mutex_);
    std::optional<Exclusive<SpareSamples>::Lock> spares;
    schedule_->finish(batch, [&](std::uint32_t source) {
      const std::uint32_t maker = all_.graph->sources()[source].node;
      if (device_ != nullptr) {
        if (maker == none) return;  // what is lost with a device is computed again from the inputs
        device_->release(source);
      }
      SampleRef sample = std::move(samples_[source]);
      if (maker == none || !backend_->recycles(all_.graph->nodes()[maker])) return;
      if (!spares) spares.emplace(backend_->spares());
      (*spares)->give(sample);
    });
    spares.reset();
    std::uint64_t rotations = 0;
    for (const std::uint32_t step : batch) rotations += schedule_->node(step).rotates() ? 1 : 0;
    done_ += rotations;
    context_.rotations->fetch_add(rotations, std::memory_order_relaxed);
    changed_.notify_all();
    if (rotations > 0 && !failure_) report();
  }

  /// Ends the run with the exception that is being handled. The batch was taken, and stays pending.
  void fail(const Steps& batch) {
    const std::scoped_lock lock(mutex_);
    end(batch);
  }

  /// Whether no further batch will be given out.
  [[nodiscard]] bool is_over() {
    const std::scoped_lock lock(mutex_);
    return failure_ || schedule_->is_finished();
  }

  [[gnu::noinline]] void compute(Steps& batch, Workspace& workspace) const {
    if (is_for_device(batch)) return device_->run(work(batch));
    for (std::span<std::uint32_t> rest = batch; !rest.empty();) {
      const std::size_t alike = schedule_->node(rest[0]).is_chained() ? 1 : gather_alike(rest);
      backend_->run({all_.graph, all_.plan, rest.first(alike), samples_, rest.subspan(alike)}, workspace);
      rest = rest.subspan(alike);
    }
  }

  /// The loop of one thread.
  [[gnu::noinline]] void serve(Workspace& workspace) {
    for (Steps batch; take(batch, 1, true);) {
      try {
        compute(batch, workspace);
      } catch (...) {
        return fail(batch);
      }
      finish(batch);
    }
  }

  /// Once every thread has left.
  void rethrow() const {
    if (!failure_) return;
    // A digit of Head Start depends on its noise, and all its readers must see the same. So if one sample has to be
    // computed again, all must.
    if (device_ != nullptr && !device_->fetch(samples_)) {
      for (std::size_t source = 0; source < samples_.size(); ++source) {
        if (all_.graph->sources()[source].node != none) samples_[source] = nullptr;
      }
    }
    std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] bool is_for_device(const Steps& batch) const {
    return device_ != nullptr && schedule_->is_offloaded(batch[0]);
  }

  void choose(Steps& batch, std::size_t threads, bool wait) {
    for (std::unique_lock lock(mutex_); !failure_ && !schedule_->is_finished(); changed_.wait(lock)) {
      if (context_.options != nullptr && context_.options->stop.stop_requested())
        throw CancelledError("the run was stopped; what it did not finish is still pending");
      schedule_->take(batch, threads);
      if (!batch.empty() || !wait) return;
    }
  }

  /// No lock is held while memory is mapped and cleared.
  void make_outputs(const Steps& batch) {
    const bool recycles = backend_->recycles(schedule_->node(batch[0]));
    if (recycles) lend_spares(batch);
    for_each_output(batch, [&](SampleRef& sample, const Node& node) {
      if (recycles) return sample->bytes.resize(backend_->model.bytes(node.to));
      sample = is_for_device(batch) ? std::make_shared<Sample>(node.to, 0) : backend_->make_sample(node.to);
    });
  }

  /// A ladder that only its own chain reads passes its memory on to a later step, which finds it in the cache.
  void lend_spares(const Steps& chain) {
    LeanVector<SampleRef, longest_chain> unused;
    const auto spares = backend_->spares().lock();
    for (const std::uint32_t step : chain) {
      for_each_output({&step, 1}, [&](SampleRef& sample, const Node& node) {
        const bool reuses = node.to == Sort::list && !unused.empty();
        sample = reuses ? unused.back() : spares->take(node.to);
        if (reuses) unused.pop_back();
      });
      for (const Term& term : all_.graph->terms(schedule_->node(step))) {
        if (!schedule_->ends_in_chain(term.source, chain[0], step)) continue;
        const SampleRef& sample = samples_[term.source];
        if (sample->sort == Sort::list && std::ranges::count(unused, sample) == 0) unused.push_back(sample);
      }
    }
  }

  void for_each_output(std::span<const std::uint32_t> batch, FunctionRef<void(SampleRef&, const Node&)> visit) {
    for (const std::uint32_t step : batch) {
      for (const std::uint32_t source : all_.plan->outputs(all_.plan->steps[step])) {
        if (source != none) visit(samples_[source], schedule_->node(step));
      }
    }
  }

  [[gnu::noinline]] void end(const Steps& unfinished) {
    if (!failure_) failure_ = std::current_exception();
    for_each_output(unfinished, [](SampleRef& sample, const Node& /*node*/) { sample = {}; });
    changed_.notify_all();
  }

  void report() {
    if (context_.options == nullptr || !context_.options->progress) return;
    const void* const outer = std::exchange(reporting, context_.rotations);
    try {
      context_.options->progress(done_, schedule_->rotations());
    } catch (...) {
      end({});
    }
    reporting = outer;
  }

  /// Moves the steps that one kernel can take with the first to the front, and counts them.
  [[nodiscard]] std::size_t gather_alike(std::span<std::uint32_t> steps) const {
    const Node& first = schedule_->node(steps[0]);
    std::size_t count = 0;
    for (std::uint32_t& step : steps) {
      const Node& node = schedule_->node(step);
      const bool has_same_kernel = !node.has_kernel() || node.table == first.table;
      if (node.kind == first.kind && node.from == first.from && node.to == first.to && has_same_kernel)
        std::swap(step, steps[count++]);
    }
    return count;
  }

  const Backend* backend_;
  DeviceRun* device_;
  Work all_;
  Schedule* schedule_;
  std::span<SampleRef> samples_;
  RunContext context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  std::uint64_t done_ = 0;
};

}  // namespace tfhepp2::detail
