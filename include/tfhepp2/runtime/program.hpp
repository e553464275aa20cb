#pragma once

// A graph with the values that are pending in it, and the samples that its sources have so far.
//
// A run that ends early keeps what it computed and still needs. Every wire that can still be named can therefore be
// computed, from those samples or from inputs that its user holds, and the next run plans from there.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/graph/passes/choose_diagrams.hpp"
#include "tfhepp2/graph/passes/choose_lowering.hpp"
#include "tfhepp2/graph/passes/drop_dead.hpp"
#include "tfhepp2/graph/passes/merge_tables.hpp"
#include "tfhepp2/graph/passes/order_steps.hpp"
#include "tfhepp2/runtime/run.hpp"

namespace tfhepp2::detail {

/// A program runs by itself once its sources and its values' wires are this many, which is about 500 MB of them, or
/// once it has this much of tables, or of inputs that it alone holds.
inline constexpr std::size_t most_pending_wires = std::size_t{1} << 22U;
inline constexpr std::size_t most_orphaned_bytes = std::size_t{1} << 30U;

/// Whoever uses a program holds its mutex.
class Program {
 public:
  Program(const Backend& backend, const Recycler<Value>& values) : backend_(&backend), recycler_(&values) {}

  std::mutex mutex;
  Recipes recipes;

  [[nodiscard]] Graph& graph() { return state_->graph; }
  [[nodiscard]] Value& value(std::uint32_t number) const { return *state_->values[number]; }
  /// Whether anything but the program refers to a value.
  [[nodiscard]] bool is_held(std::uint32_t number) const { return !state_->values[number].is_only_owner(); }

  /// The wires of a value that is settled, or pending here.
  [[gnu::noinline]] Wires read(const Value& value) {
    if (value.pending.load(std::memory_order_acquire)) {
      if (value.wires.empty()) value.postponed->write(*this, value.number);
      return value.wires;
    }
    Wires wires;
    for (const Block& block : value.blocks) wires.push_back(import(block));
    return wires;
  }

  /// A new pending value, which has wires or is postponed. `size` is the wires that it keeps, or will write.
  [[gnu::noinline]] ValueRef add(Wires wires, std::unique_ptr<Postponed> postponed, bool may_clean, std::size_t size) {
    ValueRef value = recycler_->take();
    value->program = this;
    value->number = static_cast<std::uint32_t>(state_->values.size());
    value->wires = std::move(wires);
    value->postponed = std::move(postponed);
    value->may_clean = may_clean;
    value->pending.store(true, std::memory_order_release);
    state_->values.push_back(value);
    state_->wires += size;
    return value;
  }

  /// The earlier value for which `equal(number)` holds, or else this one, which later ones can then find.
  ValueRef merge_equal(const ValueRef& value, std::uint64_t hash, FunctionRef<bool(std::uint32_t)> equal) {
    return state_->values[state_->value_index.find_or_add(hash, value->number, equal)];
  }

  void add_salt(std::uint64_t salt) { state_->salt = hash_in(state_->salt, salt); }

  /// Gives a postponed value its wires.
  void define(std::uint32_t number, Wires wires) {
    state_->defined.push_back(number);
    value(number).wires = std::move(wires);
  }

  [[nodiscard]] bool is_overgrown() {
    State& s = *state_;
    if (s.wires + s.graph.sources().size() >= most_pending_wires) return true;
    if (s.graph.table_bytes() >= most_orphaned_bytes) return true;
    if (s.input_bytes < s.next_count) return false;
    // Each count comes after a quarter more inputs, so that all of them together take linear time.
    s.next_count = s.input_bytes + std::max(s.input_bytes, most_orphaned_bytes) / 4;
    std::size_t orphaned = 0;
    for (std::size_t i = 0; i < s.samples.size(); ++i) {
      if (s.samples[i] && s.graph.sources()[i].node == none && s.samples[i].is_only_owner())
        orphaned += backend_->model.bytes(s.samples[i]->sort);
    }
    return orphaned >= most_orphaned_bytes;
  }

  /// Settles every value that is held, and forgets the rest. `refilled` is the number of outputs of a batch that will
  /// come again, and must then find all the memory that it needs.
  [[gnu::noinline]] void run(const RunContext& context, std::size_t refilled = 0) {
    plan();
    std::size_t made = 0;  // the most samples that were alive at once
    if (!state_->plan.steps.empty()) {
      execute(context);
      made = static_cast<std::size_t>(state_->schedule.peak_bytes() / backend_->model.bytes(Sort::block));
    }
    made += settle();
    if (refilled == 0 && state_->graph.sources().size() + state_->wires > kept_wires) {
      state_ = std::make_unique<State>(backend_->model);
    } else {
      state_->clear();
    }
    if (refilled == 0) return;
    // The old outputs give their samples back before the run. The others, and the batches under way, need spare ones.
    // With the timing of the threads, `made` itself differs from run to run by up to those batches.
    const std::size_t under_way = std::min(refilled, full_batch * backend_->threads);
    backend_->samples(Sort::block).stock(made - std::min(made, refilled) + under_way, refilled, under_way);
    recycler_->stock(1, refilled);
  }

  /// Plans as a run would, and then takes back what that wrote, so that asking changes nothing.
  [[gnu::noinline]] Cost cost(std::size_t threads, FunctionRef<Timing()> timing) {
    State& s = *state_;
    Graph before = s.graph;
    const std::size_t defined = s.defined.size();
    plan();
    const Cost result = s.plan.steps.empty() ? Cost{} : cost_of(s.graph, s.plan, threads, timing());
    for (; s.defined.size() > defined; s.defined.pop_back()) value(s.defined.back()).wires.clear();
    s.graph = std::move(before);
    s.samples.resize(s.graph.sources().size());
    return result;
  }

 private:
  /// The memory of a program up to this size is kept for the next one.
  static constexpr std::size_t kept_wires = 1U << 14U;

  struct State {
    explicit State(const Model& model) : graph(model) {}

    void clear() {
      graph.clear();
      values.clear();
      samples.clear();
      defined.clear();
      input_index.clear();
      value_index.clear();
      wires = input_bytes = 0;
      salt = 0;
      next_count = most_orphaned_bytes;
    }

    Graph graph;
    LeanVector<ValueRef> values;
    LeanVector<SampleRef> samples;      ///< by source
    LeanVector<std::uint32_t> defined;  ///< the postponed values that have their wires, for `cost` to take back
    HashIndex input_index;
    HashIndex value_index;
    std::size_t wires = 0;
    std::size_t input_bytes = 0;
    std::size_t next_count = most_orphaned_bytes;  ///< the `input_bytes` at which `is_overgrown` looks at each input
    std::uint64_t salt = 0;                        ///< as in `Work`

    // Those of one run.
    LeanVector<Value*> held;
    LeanVector<Wire> results;  ///< of the held values, end to end
    Plan plan;
    DropDead drop_dead;
    OrderSteps order_steps;
    MergeTables merge_tables;
    Schedule schedule;
    LeanVector<Run::Steps> batches;  ///< by thread
  };

  /// The wire of a settled block. A sample that is read again is the same source, so that its noise counts as shared.
  Wire import(const Block& block) {
    if (!block.sample) return Wire::constant(block.largest, backend_->model.unit());
    State& s = *state_;
    const Sample* sample = block.sample.get();
    const auto next = static_cast<std::uint32_t>(s.graph.sources().size());
    s.samples.resize(next + 1);
    const std::uint32_t source =
        s.input_index.find_or_add(hash_in(0, reinterpret_cast<std::uintptr_t>(sample)), next, [&](std::uint32_t other) {
          return other < next && s.samples[other].get() == sample && s.graph.sources()[other].node == none;
        });
    if (source == next) {
      s.graph.input(block.norm);
      s.samples[next] = block.sample;
      s.input_bytes += backend_->model.bytes(sample->sort);
      std::uint64_t mask = 0;
      if (sample->bytes.size() >= sizeof mask) std::memcpy(&mask, sample->bytes.data(), sizeof mask);
      add_salt(mask);
    }
    return Wire::of(source, 0, block.largest, sample->sort == Sort::block ? backend_->model.unit() : half_turn);
  }

  /// Finds the values that are held, and the steps that they need.
  [[gnu::noinline]] void plan() {
    State& s = *state_;
    s.held.clear();
    s.results.clear();
    s.plan.results.clear();
    Builder builder(s.graph);
    std::optional<DefaultFloatingPoint> environment;
    for (std::uint32_t number = 0; number < s.values.size(); ++number) {
      if (!is_held(number)) continue;
      Value& own = value(number);
      if (own.may_clean && !environment) environment.emplace();
      if (own.wires.empty()) own.postponed->write(*this, number);
      s.held.push_back(&own);
      for (const Wire& wire : own.wires) s.plan.keep(s.results.push_back(own.may_clean ? builder.clean(wire) : wire));
    }
    s.samples.resize(s.graph.sources().size());
    const auto write_steps = [&] {
      s.drop_dead(s.plan, s.graph, [&](std::uint32_t source) { return static_cast<bool>(s.samples[source]); });
      s.order_steps(s.plan, s.graph);
      s.merge_tables(s.plan, s.graph, s.results);
    };
    write_steps();
    if (!s.graph.offers.empty()) choose_diagrams(s.plan, s.graph, write_steps);
  }

  [[gnu::noinline]] void execute(const RunContext& context) {
    State& s = *state_;
    // What is read on the way is freed, so from now on the values are their cleaned wires.
    const Wire* result = s.results.data();
    for (Value* own : s.held) {
      for (Wire& wire : own->wires) wire = *result++;
      own->basis.clear();
    }
    const std::size_t threads = backend_->simulated() ? 1 : backend_->threads;
    const std::size_t team = std::min(threads, s.plan.steps.size());
    while (s.batches.size() < team) s.batches.push_back({}).reserve(full_batch);
    s.schedule.start(s.graph, s.plan, context.helpers != nullptr ? context.helpers->threads() : threads);
    Run run(*backend_, {&s.graph, &s.plan, {}, {}, s.salt}, s.schedule, s.samples, context);
    const auto work_here = [&] {
      backend_->pool().with_workspace([&](Workspace& workspace) {
        workspace.for_each_run(team, 1,
                               [&](std::size_t i, std::size_t, Workspace& own) { run.serve(s.batches[i], own); });
      });
    };
    try {
      if (context.helpers != nullptr) {
        context.helpers->drive(run, work_here);
      } else {
        work_here();
      }
      run.rethrow();
    } catch (...) {
      doubt_merged_tables();
      throw;
    }
  }

  /// Outputs that came from one rotation stay, and later operations must not take them for independent.
  void doubt_merged_tables() {
    for (const Step& step : state_->plan.steps) {
      if (step.table == graph().nodes()[step.node].table) continue;
      for (const std::uint32_t source : state_->plan.outputs(step)) {
        if (source != none && state_->samples[source]) graph().count_as_input(source);
      }
    }
  }

  /// What a wire settles as, once its sources are computed. Without a key, that is a constant again.
  [[nodiscard]] Block block_of(const Wire& wire) const {
    if (wire.is_constant()) return {{}, wire.high, 0};
    if (backend_->is_keyless) {
      const SampleRef sum = backend_->make_sample(Sort::block);
      backend_->combine(*sum, wire, state_->samples);
      return {{}, sum->clear / wire.unit, 0};
    }
    const std::uint32_t first = wire.terms[0].source;
    if (wire.is_source()) return {state_->samples[first], wire.high, state_->graph.sources()[first].norm};
    const DefaultFloatingPoint environment;
    Block block{backend_->make_sample(state_->samples[first]->sort), wire.high, std::sqrt(state_->graph.noise(wire))};
    backend_->combine(*block.sample, wire, state_->samples);
    return block;
  }

  /// Returns how many samples it made. If it throws, all values are still pending.
  [[gnu::noinline]] std::size_t settle() {
    State& s = *state_;
    std::size_t made = 0;
    const Wire* wire = s.results.data();
    for (Value* own : s.held) {
      own->blocks.clear();
      for (std::size_t i = 0; i < own->wires.size(); ++i, ++wire) {
        own->blocks.push_back(block_of(*wire));
        made += wire->is_constant() || wire->is_source() ? 0 : 1;
      }
    }
    for (Value* own : s.held) {
      own->wires.clear();
      own->basis.clear();
      own->postponed = nullptr;
      own->pending.store(false, std::memory_order_release);
    }
    return made;
  }

  const Backend* backend_;
  const Recycler<Value>* recycler_;
  std::unique_ptr<State> state_ = std::make_unique<State>(backend_->model);
};

}  // namespace tfhepp2::detail
