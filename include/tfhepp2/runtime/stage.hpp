#pragma once

// A piece of a program as nodes, with the samples that their sources have so far. A run that ends early keeps what it
// computed and still needs, so the next one plans from there.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/graph/passes/drop_dead.hpp"
#include "tfhepp2/graph/passes/merge_tables.hpp"
#include "tfhepp2/graph/passes/order_steps.hpp"
#include "tfhepp2/ir/rewriter.hpp"
#include "tfhepp2/lower/lowering.hpp"
#include "tfhepp2/runtime/run.hpp"
#include "tfhepp2/runtime/value.hpp"
#include "tfhepp2/scheme/uploads.hpp"

namespace tfhepp2::detail {

/// All that a plan depends on beside its program, and the recipes that spare it work.
struct Planning {
  const Model* model;
  std::size_t threads;
  Recipes* recipes;
  const PassObserver* observer;
};

class Stage {
 public:
  struct Result {
    WordId word;  ///< in the whole program
    LeanVector<Wire> wires;
  };

  explicit Stage(const Model& model) : graph_(model) {}

  LeanVector<Result> results;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Optimises a piece, lowers it and plans it. Its input i is `inputs[i]`, and its output i is the word `words[i]`.
  /// `begin` is called before each attempt, with a graph that has what this one has now.
  ///
  /// Few rotations suit few threads, and few layers many. So it is written for ever more threads, and the form that
  /// takes the least time on those at hand is kept. More threads only add forms to choose from.
  [[gnu::noinline]] void write(Program& piece, std::span<const Value* const> inputs, std::span<const WordId> words,
                               const Planning& planning, const std::function<void(Graph&)>& begin = {}) {
    optimise(piece, {.moves = planning.model->moves, .diagrams = planning.model->has_diagrams}, planning.observer);
    const std::size_t threads = planning.threads;
    const std::size_t workers = planning.model->offload.workers(threads);
    std::size_t searched = 0;
    for (std::size_t i = 0; i < piece.size(); ++i)
      searched += !piece[i].operands.empty() && piece[i].definition->is_searched ? 1 : 0;
    const auto lower_into = [&](Stage& stage, FunctionRef<std::size_t(std::size_t)> share) {
      const auto input = [&](int number) { return stage.import(*inputs[static_cast<std::size_t>(number)]); };
      if (begin) begin(stage.graph_);
      LeanVector<Numeral> outputs = ProgramLowering(piece, stage.graph_, *planning.recipes).write(input, share);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        stage.results.push_back({words[i], std::move(outputs[i].digits)});
      stage.write_plan();
    };
    const auto alone = [](std::size_t) { return std::size_t{1}; };
    // No form with fewer layers has less than twice the rotations.
    if (searched == 0 || workers < 3) return lower_into(*this, alone);

    const Stage start = *this;
    lower_into(*this, alone);
    double least = time(threads);
    const double bound = price(graph_, plan_) / static_cast<double>(workers);
    LeanVector<std::uint32_t> tried;
    tried.assign(piece.size(), 1);
    // Writing a program takes a third as long as a device does to run it, so that is done only twice more.
    const bool offloads = planning.model->offload.width > 0;
    for (std::size_t aim = offloads ? workers / 2 : 2; aim <= 2 * workers && least > 1.03 * bound;
         aim *= offloads ? 4 : 2) {
      LeanVector<std::uint32_t> shares = share_threads(piece, aim);
      if (shares == tried) continue;
      tried = std::move(shares);
      Stage other = start;
      lower_into(other, [&](std::size_t i) { return std::size_t{tried[i]}; });
      const double own = other.time(threads);
      if (own < least) *this = std::move(other);
      least = std::min(least, own);
    }
  }

  /// The time of its plan, in rotations of a batch on one thread, or on one processor of a device. One takes 1.6 times
  /// as long alone. Measured times would make the choice of a plan differ from run to run.
  [[nodiscard]] double time(std::size_t threads) const {
    const Offload& offload = graph_.model().offload;
    const Timing timing{.single = 1.6 * offload.speed,
                        .further = offload.speed,
                        .device_single = 1.6,
                        .device_further = 1 / static_cast<double>(offload.workers(threads))};
    return cost_of(graph_, plan_, threads, timing).seconds;
  }

  /// The wires of a settled value.
  LeanVector<Wire> import(const Value& value) {
    LeanVector<Wire> wires;
    wires.reserve(value.blocks.size());
    for (const Block& block : value.blocks) wires.push_back(import(block));
    return wires;
  }

  /// Finds the steps that the results still need.
  [[gnu::noinline]] void write_plan() {
    plan_.results.clear();
    wires_.clear();
    for (const Result& result : results) wires_.append(result.wires.begin(), result.wires.end());
    for (const Wire& wire : wires_) plan_.keep(wire);
    samples_.resize(graph_.sources().size());
    drop_dead_(plan_, graph_, [&](std::uint32_t source) { return samples_[source] != nullptr; });
    order_steps_(plan_, graph_);
    merge_tables_(plan_, graph_, wires_);
  }

  [[gnu::noinline]] void run(const Backend& backend, const RunContext& context) {
    if (plan_.steps.empty()) return;
    backend.prepare(graph_, plan_);
    const DeviceKey* key = backend.device_key();
    const std::unique_ptr<DeviceRun> device = key != nullptr ? key->begin(graph_, plan_) : nullptr;
    const Offload offload = device || backend.simulated() ? graph_.model().offload : Offload{};
    const std::size_t team = worthy_threads(backend.team(context.threads), offload);
    schedule_.start(graph_, plan_, context.helpers != nullptr ? context.helpers->threads() : team, offload);
    Run run(backend, device.get(), {&graph_, &plan_, {}, {}}, schedule_, samples_, context);
    const auto work_here = [&] {
      backend.pool().with_workspace([&](Workspace& workspace) {
        workspace.for_each_run(team, 1, [&](std::size_t, std::size_t, Workspace& own) { run.serve(own); });
      });
    };
    context.helpers != nullptr ? context.helpers->drive(run, work_here) : work_here();
    run.rethrow();
  }

  /// In place of `run`, gives the results samples that have no words.
  TFHEPP2_RARE void pretend() {
    for (const std::uint32_t source : plan_.results) {
      if (!samples_[source]) samples_[source] = std::make_shared<Sample>(graph_.maker(source).to, 0);
    }
  }

  /// What a result settles as. Without a back end, after `pretend`, nothing is computed.
  [[nodiscard]] BlockList blocks_of(const Result& result, const Backend* backend) const {
    BlockList blocks;
    blocks.reserve(result.wires.size());
    for (const Wire& wire : result.wires) {
      Block& block = blocks.push_back({nullptr, wire.high, 0});
      if (wire.is_constant()) continue;
      block.sample = samples_[wire.terms[0].source];
      block.norm = wire.is_source() ? graph_.sources()[wire.terms[0].source].norm : std::sqrt(graph_.noise(wire));
      if (!wire.is_source()) {
        block.sample = backend != nullptr ? backend->make_sample(block.sample->sort)
                                          : std::make_shared<Sample>(block.sample->sort, 0);
        if (backend != nullptr) backend->combine(*block.sample, wire, samples_);
      }
      if (backend != nullptr && backend->is_keyless) block = backend->as_constant(*block.sample, wire.unit);
    }
    return blocks;
  }

  /// Forgets everything, and keeps the memory.
  void clear() {
    results.clear();
    graph_.clear();
    samples_.clear();
    sources_.clear();
  }

 private:
  /// How many of so many threads the plan is worth. Waking one takes about a hundredth of a rotation.
  [[nodiscard]] std::size_t worthy_threads(std::size_t threads, const Offload& offload) const {
    if (threads == 1) return 1;
    double on_host = 0;
    std::size_t on_device = 0;
    for (const Step& step : plan_.steps) {
      if (offload.takes(graph_.nodes()[step.node])) {
        ++on_device;
      } else {
        on_host += host_time(graph_, step);
      }
    }
    const std::size_t lanes = on_device == 0 ? 1 : std::min(divide_up(on_device, offload.batch), offload.lanes);
    return std::min({threads, plan_.steps.size(), lanes + static_cast<std::size_t>(20 * on_host)});
  }

  /// The wire of a settled block. A sample that is read again is the same source, so that its noise counts as shared.
  Wire import(const Block& block) {
    const Phase unit = graph_.model().unit();
    if (!block.sample) return Wire::constant(block.largest, unit);
    const auto next = static_cast<std::uint32_t>(graph_.sources().size());
    // Each `bind` of one ciphertext has a copy of its pages.
    const bool is_page = block.sample->sort == Sort::page;
    const std::uint64_t hash = is_page ? hash_in(block.sample->salt(), UploadPage(block.sample->bytes).number())
                                       : hash_in(0, reinterpret_cast<std::uintptr_t>(block.sample.get()));
    const std::uint32_t source = sources_.find_or_add(hash, next, [&](std::uint32_t i) {
      return samples_[i] == block.sample || (is_page && samples_[i] && samples_[i]->bytes == block.sample->bytes);
    });
    if (source == next) {
      samples_.resize(graph_.input(block.norm));
      graph_.add_salt(samples_.push_back(block.sample)->salt());
    }
    return Wire::of(source, 0, block.largest, is_of_circuit_set(block.sample->sort) ? half_turn : unit);
  }

  Graph graph_;
  LeanVector<SampleRef> samples_;  ///< by source
  HashIndex sources_;              ///< of the inputs, by their samples
  Plan plan_;

  // These only keep their memory.
  LeanVector<Wire> wires_;
  DropDead drop_dead_;
  OrderSteps order_steps_;
  MergeTables merge_tables_;
  Schedule schedule_;
};

}  // namespace tfhepp2::detail
