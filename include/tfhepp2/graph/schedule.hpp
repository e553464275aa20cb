#pragma once

// The order in which the steps of a plan run. It has no layers: whoever is free takes a batch of the steps that are
// ready. It holds no samples and no lock, so a real run and a dry one use it alike.
//
// The steps with the longest path ahead of them go first, which keeps many threads busy to the end. Before them come
// only those that take no rotation, since they are soon done and fill the next batch. On a wide program that alone
// would start everything at once. So while the samples that wait for a reader pass a budget, steps go in the plan's own
// order, which finishes what is begun, and none starts far ahead of the oldest.
//
// A large batch does the most work in a given time, but each of its steps is done only when all are. So a batch is no
// larger than a thread's share of the steps that may start, nor than the longest path can afford to wait for.
//
// Steps on ladders share no key, and take less time than it would to hand them out one by one. They go in chains:
// neighbours in the plan, each of which lacks only what the ones before it give.
//
// Quiet rotations have a key of their own, three times as large. So they wait apart, for company, until the longest
// path needs one or nothing else can start. The steps that a device takes wait apart too, and a batch for it has all
// that are ready, up to its own size.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2::detail {

/// The rotations that share one pass over the key-switching key, and one over the rotation key.
inline constexpr std::size_t full_batch = 32;
inline constexpr std::size_t half_batch = 16;
/// And those that fill the lanes of the widest vector.
inline constexpr std::size_t quarter_batch = 8;
/// The outputs of a chain: about 0.2 ms of CMUXes, or the selectors of one group.
inline constexpr std::size_t longest_chain = 32;

/// So many blocks may wait for a reader whatever the threads, which is 16 MB on `params::Integers`.
inline constexpr std::size_t least_window = 1024;

class Schedule {
 public:
  /// The graph and the plan must outlive the run.
  [[gnu::noinline]] void start(const Graph& graph, const Plan& plan, std::size_t threads, const Offload& offload = {}) {
    graph_ = &graph;
    plan_ = &plan;
    threads_ = threads;
    offload_ = offload;
    // Enough to fill the batches of all threads several times over: 20 MB for one thread on `params::Integers`.
    window_ = least_window + 8 * (full_batch * threads + offload.batch * offload.lanes);
    oldest_ = device_batches_ = rotations_ = 0;
    waiting_bytes_ = result_bytes_ = peak_bytes_ = 0;
    link();
    unfinished_.clear();
    for (auto step = static_cast<std::uint32_t>(states_.size()); step-- > 0;) {
      State& state = states_[step];
      for (const std::uint32_t reader : readers(step)) state.height = std::max(state.height, states_[reader].height);
      state.height += node(step).rotates() ? 1 : 0;
      rotations_ += node(step).rotates() ? 1 : 0;
      while (unfinished_.size() <= state.height) unfinished_.push_back(0);
      ++unfinished_[state.height];
    }
    rotations_left_ = rotations_;
    host_.reset(states_.size());
    chains_.reset(graph.model().ladders.is_present ? states_.size() : 0);
    quiet_.reset(graph.model().ladders.has_quiet ? states_.size() : 0);
    device_.reset(offload.width > 0 ? states_.size() : 0);
    for (std::uint32_t step = 0; step < states_.size(); ++step) {
      if (states_[step].missing == 0) make_ready(step);
    }
  }

  [[nodiscard]] const Node& node(std::uint32_t step) const { return graph_->nodes()[plan_->steps[step].node]; }
  [[nodiscard]] bool is_offloaded(std::uint32_t step) const { return offload_.takes(node(step)); }
  /// The steps that read this one, once for each term.
  [[nodiscard]] std::span<const std::uint32_t> readers(std::uint32_t step) const {
    return {readers_.data() + states_[step].first_reader, states_[step].readers};
  }

  /// Whether a step of the chain that starts at `first` is the last to read a source of that chain, which is no result.
  /// Any thread may ask.
  [[nodiscard]] bool ends_in_chain(std::uint32_t source, std::uint32_t first, std::uint32_t step) const {
    return last_readers_[source] == step && makers_[source] != none && makers_[source] >= first;
  }

  [[nodiscard]] std::size_t rotations() const { return rotations_; }
  [[nodiscard]] bool is_finished() const { return oldest_ == states_.size(); }
  /// The most that the samples which the run made have taken at once.
  [[nodiscard]] std::uint64_t peak_bytes() const { return peak_bytes_; }

  /// Fills `batch` with the share of someone who has so many threads, or with steps for the device. It stays empty if
  /// no step can start yet.
  [[gnu::noinline]] void take(LeanVector<std::uint32_t>& batch, std::size_t threads = 1) {
    batch.clear();
    // The steps of the host fill the device's next batch. They wait only if that is full, or if the device would idle.
    if (device_.count >= offload_.batch || (device_batches_ == 0 && threads_ > 1)) take_for_device(batch);
    if (batch.empty() && is_turn_of_chains()) take_chain(next_of(chains_), batch);
    if (batch.empty()) take_for_host(is_turn_of_quiet() ? quiet_ : host_, batch, threads);
    if (batch.empty()) take_for_device(batch);
    peak_bytes_ = std::max(peak_bytes_, waiting_bytes_ + result_bytes_);
  }

  /// Takes note that a batch is done, and calls `release(source)` for each source that it was the last to read.
  [[gnu::noinline]] void finish(std::span<const std::uint32_t> batch, FunctionRef<void(std::uint32_t)> release) {
    device_batches_ -= !batch.empty() && is_offloaded(batch[0]) ? 1 : 0;
    for (const std::uint32_t step : batch) {
      states_[step].done = true;
      waiting_for(step).running -= node(step).is_chained() ? 0 : 1;
      --unfinished_[states_[step].height];
      rotations_left_ -= node(step).rotates() ? 1 : 0;
      for (const Term& term : graph_->terms(node(step))) {
        if (--uses_[term.source] != 0) continue;
        if (makers_[term.source] != none) waiting_bytes_ -= bytes(makers_[term.source]);
        release(term.source);
      }
      for (const std::uint32_t reader : readers(step)) {
        if (--states_[reader].missing == 0 && !states_[reader].taken) make_ready(reader);
      }
    }
    while (!unfinished_.empty() && unfinished_.back() == 0) unfinished_.pop_back();
    for (; oldest_ < states_.size() && states_[oldest_].done; ++oldest_) {
      const std::size_t entering = oldest_ + window_;
      if (entering < states_.size() && states_[entering].missing == 0 && !states_[entering].taken)
        ++waiting_for(static_cast<std::uint32_t>(entering)).in_window;
    }
  }

 private:
  /// Is added to the uses of a result, so that they never run out.
  static constexpr std::uint32_t kept = 1U << 31U;

  struct State {
    std::uint32_t first_reader = 0;
    std::uint32_t readers = 0;
    std::uint32_t missing = 0;  ///< of its terms
    std::uint32_t height = 0;   ///< the rotations on the longest path from it
    bool taken = false;
    bool done = false;
  };

  /// A step's place in a heap. The earlier step wins a tie.
  struct Turn {
    bool goes_first = false;
    std::uint32_t height = 0;
    std::uint32_t step = 0;

    friend bool operator<(const Turn& a, const Turn& b) {
      return std::tie(a.goes_first, a.height, b.step) < std::tie(b.goes_first, b.height, a.step);
    }
  };

  /// The steps that are ready, and may be in one batch.
  struct Ready {
    LeanVector<Turn> by_height;
    LeanVector<Turn> by_order;
    std::size_t count = 0;
    std::size_t in_window = 0;
    std::size_t running = 0;

    void reset(std::size_t steps) {
      count = in_window = running = 0;
      for (auto* queue : {&by_height, &by_order}) {
        queue->clear();
        queue->reserve(steps);
      }
    }
  };

  Ready& waiting_for(std::uint32_t step) {
    if (is_offloaded(step)) return device_;
    return node(step).is_chained() ? chains_ : node(step).kind == Kind::waves ? quiet_ : host_;
  }

  [[nodiscard]] bool is_on_longest_path(std::uint32_t step) const {
    return states_[step].height + 1 == unfinished_.size();
  }

  /// The step whose turn it is, or `none`.
  std::uint32_t next_of(Ready& ready) {
    if (ready.count == 0) return none;
    const bool crowded = is_crowded();
    // A step leaves each heap when it is found there to be taken.
    for (LeanVector<Turn>& queue = crowded ? ready.by_order : ready.by_height;; queue.pop_back()) {
      const std::uint32_t step = queue[0].step;
      if (!states_[step].taken) return !crowded || is_in_window(step) || gathers(step) ? step : none;
      std::pop_heap(queue.begin(), queue.end());
    }
  }

  void begin(std::uint32_t step, LeanVector<std::uint32_t>& batch) {
    Ready& ready = waiting_for(batch.push_back(step));
    states_[step].taken = true;
    if (states_[step].missing == 0) {
      --ready.count;
      ready.in_window -= is_in_window(step) ? 1 : 0;
    }
    ready.running += node(step).is_chained() ? 0 : 1;
    for (const std::uint32_t source : plan_->outputs(plan_->steps[step])) {
      if (source != none) (uses_[source] >= kept ? result_bytes_ : waiting_bytes_) += bytes(step);
    }
  }

  /// Even in the plan's order, chains go ahead of rotations that lack company, since they may lead to more.
  bool is_turn_of_chains() {
    const std::uint32_t chain = next_of(chains_);
    const std::uint32_t other = next_of(host_);
    if (chain == none || other == none) return chain != none;
    if (is_crowded()) return chain < other || (node(other).rotates() && host_.in_window < quarter_batch);
    return node(other).rotates() || states_[chain].height >= states_[other].height;
  }

  bool is_turn_of_quiet() {
    const std::uint32_t quiet = next_of(quiet_);
    if (quiet == none) return false;
    const std::uint32_t other = next_of(host_);
    return other == none || (node(other).rotates() && is_on_longest_path(quiet));
  }

  void take_for_host(Ready& ready, LeanVector<std::uint32_t>& batch, std::size_t threads) {
    std::size_t share = fair_share(ready);
    // In the plan's order the kinds of step are mixed, and four that do not rotate then count as one.
    for (std::size_t quarters = 0; quarters < 4 * share * threads;) {
      const std::uint32_t step = next_of(ready);
      if (step == none) break;
      const bool crowded = is_crowded();
      const bool rotates = node(step).rotates();
      if (!crowded && !batch.empty() && rotates != node(batch[0]).rotates()) break;
      if (rotates) share = std::min(share, affordable_batch(step));
      // A few rotations that could fill no vector wait for company, unless the longest path would wait with them.
      const std::size_t lanes = batch.size() % quarter_batch;
      const bool may_end = !batch.empty() && (lanes == 0 || is_on_longest_path(batch.back()));
      if (rotates && may_end && lanes + ready.count < quarter_batch && !is_on_longest_path(step)) break;
      if (quarters >= 4 * share * threads) break;
      begin(step, batch);
      quarters += crowded && !rotates ? 1 : 4;
    }
  }

  /// A selector that is ready starts a chain of its own, since another thread could make it meanwhile.
  void take_chain(std::uint32_t first, LeanVector<std::uint32_t>& batch) {
    const auto is_there = [&](const Term& term) {
      const std::uint32_t maker = makers_[term.source];
      return maker == none || maker >= first || states_[maker].done;
    };
    std::size_t outputs = 0;
    std::uint32_t step = first;
    do {
      outputs += plan_->steps[step].outputs;
      begin(step++, batch);
    } while (step < states_.size() && node(step).is_chained() && !states_[step].taken &&
             outputs + plan_->steps[step].outputs <= longest_chain &&
             (node(step).to == Sort::list || states_[step].missing > 0) &&
             std::ranges::all_of(graph_->terms(node(step)), is_there));
  }

  void take_for_device(LeanVector<std::uint32_t>& batch) {
    if (device_batches_ == offload_.lanes) return;
    for (std::uint32_t step = next_of(device_); step != none && batch.size() < offload_.batch; step = next_of(device_))
      begin(step, batch);
    device_batches_ += batch.empty() ? 0 : 1;
  }

  [[nodiscard]] std::size_t bytes(std::uint32_t step) const { return graph_->model().bytes(node(step).to); }
  /// A plan that fits in the window needs no second queue.
  [[nodiscard]] bool may_crowd() const { return plan_->sources.size() > window_; }
  [[nodiscard]] bool is_crowded() const {
    return may_crowd() && waiting_bytes_ > std::uint64_t{window_} * graph_->model().bytes(Sort::block);
  }
  [[nodiscard]] bool is_in_window(std::uint32_t step) const { return step < oldest_ + window_; }

  /// A thread's part of the steps that run or may start.
  [[nodiscard]] std::size_t fair_share(const Ready& ready) const {
    // A step that `gathers` may start even if no other can.
    const std::size_t may_start = is_crowded() ? std::max<std::size_t>(ready.in_window, 1) : ready.count;
    const std::size_t share = divide_up(may_start + ready.running, threads_);
    if (share >= full_batch) return full_batch;
    // What lies between takes two passes over the key anyway, and the second half may find company or a free thread.
    return threads_ > 1 ? std::min(share, half_batch) : share;
  }

  /// The largest batch that a rotation may be in. To end with the rest of the work, the longest path must pass a layer
  /// while each thread does its part of an average one. A step has that long, and as long again for each layer by which
  /// its own path is shorter. The batch is one larger than that, since the smallest ones waste the most.
  [[nodiscard]] std::size_t affordable_batch(std::uint32_t step) const {
    if (threads_ == 1) return full_batch;
    const std::uint64_t longest = unfinished_.size() - 1;
    const std::uint64_t layers = 1 + longest - states_[step].height;
    const std::uint64_t batch = 1 + layers * rotations_left_ / (longest * threads_);
    return static_cast<std::size_t>(std::min<std::uint64_t>(batch, full_batch));
  }

  /// Whether a step reads far more than it gives. It never waits for its turn, since several long sums over the same
  /// samples would otherwise keep them all.
  [[nodiscard]] bool gathers(std::uint32_t step) const {
    return node(step).kind == Kind::table && graph_->terms(node(step)).size() >= 32;
  }

  void link() {
    states_.assign(plan_->steps.size(), {});
    uses_.assign(graph_->sources().size(), 0);
    makers_.assign(graph_->sources().size(), none);
    last_readers_.assign(graph_->sources().size(), none);
    for (const std::uint32_t source : plan_->results) uses_[source] = kept;
    for (std::uint32_t step = 0; step < states_.size(); ++step) {
      for (const std::uint32_t source : plan_->outputs(plan_->steps[step])) {
        if (source != none) makers_[source] = step;
      }
      for (const Term& term : graph_->terms(node(step))) {
        if (++uses_[term.source] < kept) last_readers_[term.source] = step;
        if (makers_[term.source] == none) continue;
        ++states_[makers_[term.source]].readers;
        ++states_[step].missing;
      }
    }
    std::uint32_t total = 0;
    for (State& state : states_) {
      state.first_reader = total;
      total += std::exchange(state.readers, 0);
    }
    readers_.assign(total, 0);
    for (std::uint32_t step = 0; step < states_.size(); ++step) {
      for (const Term& term : graph_->terms(node(step))) {
        if (makers_[term.source] == none) continue;
        State& maker = states_[makers_[term.source]];
        readers_[maker.first_reader + maker.readers++] = step;
      }
    }
  }

  [[gnu::noinline]] static void push(LeanVector<Turn>& queue, const Turn& turn_of_step) {
    queue.push_back(turn_of_step);
    std::push_heap(queue.begin(), queue.end());
  }

  void make_ready(std::uint32_t step) {
    Ready& ready = waiting_for(step);
    push(ready.by_height, {.goes_first = !node(step).rotates(), .height = states_[step].height, .step = step});
    if (may_crowd()) push(ready.by_order, {.goes_first = gathers(step), .step = step});
    ++ready.count;
    ready.in_window += is_in_window(step) ? 1 : 0;
  }

  const Graph* graph_ = nullptr;
  const Plan* plan_ = nullptr;
  std::size_t threads_ = 1;
  Offload offload_;
  std::size_t window_ = 0;  ///< in steps, and the budget in blocks
  LeanVector<State> states_;
  LeanVector<std::uint32_t> readers_;
  LeanVector<std::uint32_t> uses_;          ///< by source: the terms that have yet to read it
  LeanVector<std::uint32_t> makers_;        ///< by source: its step, if it has one
  LeanVector<std::uint32_t> last_readers_;  ///< by source, unless it is a result
  LeanVector<std::uint32_t> unfinished_;    ///< by height, up to the greatest: the steps that are not done
  Ready chains_;
  Ready host_;
  Ready quiet_;
  Ready device_;
  std::size_t device_batches_ = 0;  ///< that are running
  std::size_t oldest_ = 0;          ///< the first step that is not done
  std::size_t rotations_ = 0;
  std::size_t rotations_left_ = 0;
  // A dry run may count more than this machine can address.
  std::uint64_t waiting_bytes_ = 0;
  std::uint64_t result_bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;
};

}  // namespace tfhepp2::detail
