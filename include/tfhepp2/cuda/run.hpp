#pragma once

// The steps of a plan as batches, and the samples that stay on the device between them.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/bootstrap/multi_value.hpp"
#include "tfhepp2/cuda/bootstrapper.hpp"

namespace tfhepp2::detail::cuda {

/// Places for samples on the device. There are as many as were ever in use at once. Threads may share them.
class Slots {
 public:
  explicit Slots(const Bootstrapper& bootstrapper)
      : context_(&bootstrapper.context()), bytes_(bootstrapper.sample_bytes()) {}

  /// Throws `DeviceError` if the device has no more memory.
  std::uint64_t take() {
    const auto state = state_.lock();
    if (state->free.empty()) {
      state->free.reserve((state->chunks.size() + 1) * chunk);  // so that `give` allocates nothing
      const Memory& memory = state->chunks.emplace_back(*context_, Place::device, chunk * bytes_);
      for (std::size_t i = 0; i < chunk; ++i) state->free.push_back(memory.address() + i * bytes_);
    }
    const std::uint64_t slot = state->free.back();
    state->free.pop_back();
    return slot;
  }

  void give(std::uint64_t slot) noexcept { state_.lock()->free.push_back(slot); }

 private:
  static constexpr std::size_t chunk = 1024;

  struct State {
    std::list<Memory> chunks;
    std::vector<std::uint64_t> free;
  };

  const Context* context_;
  std::size_t bytes_;
  Exclusive<State> state_;
};

/// An output goes to where its readers are: it stays in a slot, or comes back with its batch, or both. What the host
/// has made is sent with each batch that reads it.
class CudaRun : public DeviceRun {
 public:
  CudaRun(const Bootstrapper& bootstrapper, Slots& slots, const Graph& graph, const Plan& plan)
      : bootstrapper_(&bootstrapper), slots_(&slots), sources_(graph.sources().size()) {
    for (const std::uint32_t source : plan.results) sources_[source].is_read_on_host = true;
    for (const Step& step : plan.steps) {
      const Node& node = graph.nodes()[step.node];
      const bool is_offloaded = graph.model().offload.takes(node);
      for (const Term& term : graph.terms(node))
        (is_offloaded ? sources_[term.source].is_read_on_device : sources_[term.source].is_read_on_host) = true;
    }
  }

  ~CudaRun() override {
    for (std::uint32_t source = 0; source < sources_.size(); ++source) CudaRun::release(source);
  }

  void run(const Work& work) override {
    for (std::size_t i = 0; i < work.size();) {
      Batch batch;
      for (; i < work.size() && batch.sent_bytes() + batch.replies.size() * bootstrapper_->sample_bytes() < most_bytes;
           ++i)
        add(batch, work, i);
      bootstrapper_->run(batch);
    }
  }

  void release(std::uint32_t source) noexcept override {
    if (sources_[source].slot != 0) slots_->give(std::exchange(sources_[source].slot, 0));
  }

  [[nodiscard]] bool fetch(std::span<const SampleRef> samples) noexcept override {
    try {
      for (std::size_t source = 0; source < sources_.size(); ++source) {
        const SampleRef& sample = samples[source];
        if (sources_[source].slot == 0 || !sample || !sample->bytes.empty()) continue;
        sample->bytes.resize(bootstrapper_->sample_bytes());
        bootstrapper_->download(sample->bytes.data(), sources_[source].slot);
      }
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

 private:
  /// Steps that read many samples of the host, or give it many, go in several batches of about this size.
  static constexpr std::size_t most_bytes = std::size_t{32} << 20U;

  struct Whereabouts {
    std::uint64_t slot = 0;
    bool is_read_on_host = false;
    bool is_read_on_device = false;
  };

  void add(Batch& batch, const Work& work, std::size_t i) {
    if (batch.combinations.empty() || !work.repeats_operand(i)) add_combination(batch, work, i);
    kernels::Rotation rotation = test_vector(batch, work, i);
    rotation.input = count_of(batch.combinations) - 1;
    rotation.mark = work.mark(i);
    rotation.whitening = static_cast<std::uint32_t>(hash_in(rotation.whitening, rotation.mark));
    rotation.first_output = count_of(batch.outputs);
    for (std::size_t j = 0; j < work.step(i).outputs; ++j) {
      if (work.output(i, j) != nullptr) add_output(batch, work, i, j);
    }
    rotation.end_output = count_of(batch.outputs);
    batch.rotations.push_back(rotation);
  }

  void add_combination(Batch& batch, const Work& work, std::size_t i) const {
    const std::uint32_t first = count_of(batch.addends);
    for (const Term& term : work.graph->terms(work.operand(i))) {
      const std::uint64_t slot = sources_[term.source].slot;
      batch.addends.push_back(
          {slot != 0 ? kernels::Address{slot} : batch.send(work.samples[term.source]->bytes), term.weight});
    }
    batch.combinations.push_back({first, count_of(batch.addends), point_of(work.operand(i).offset + work.shift(i))});
  }

  /// A rotation with no more than its test vector, and a hash of that for its whitening.
  static kernels::Rotation test_vector(Batch& batch, const Work& work, std::size_t i) {
    static_assert(turn_bits == 24, "the kernel widens the entries");
    const auto with = [](kernels::Address vector, std::size_t entries, std::uint64_t hash) {
      return kernels::Rotation{.vector = vector,
                               .entries = static_cast<std::uint32_t>(entries),
                               .whitening = static_cast<std::uint32_t>(hash)};
    };
    if (work.node(i).kind == Kind::rotate)
      return with(batch.send(work.source(i, 1).bytes), 0, work.source(i, 1).salt());
    const NodeTable& table = work.table(i);
    if (work.node(i).kind == Kind::multi_value) return with(batch.send_constant(table.unit / 2), 1, 0);
    if (!table.hidden.empty()) return with(batch.send(table.hidden), 0, table.hash());
    return with(batch.send(table.entries), table.entries.size(), table.hash());
  }

  void add_output(Batch& batch, const Work& work, std::size_t i, std::size_t j) {
    const Kind kind = work.node(i).kind;
    const std::size_t degree = bootstrapper_->shape().degree();
    kernels::Output output{.first = count_of(batch.taps),
                           .bias = kind == Kind::table ? point_of(work.table(i).bias) : 0};
    if (kind == Kind::multi_value) {
      const auto entries = std::span(work.table(i).entries).subspan(j * box_count, box_count);
      for (std::size_t m = 0; m < box_count; ++m) {
        const auto [index, step] = table_step(entries, m, degree);
        if (step != 0)
          batch.taps.push_back({static_cast<std::uint32_t>(index), static_cast<int>(step / work.table(i).unit)});
      }
    } else {
      const std::size_t parts = kind == Kind::table ? work.step(i).outputs : box_count;
      batch.taps.push_back({static_cast<std::uint32_t>(j * degree / parts), 1});
    }
    output.end = count_of(batch.taps);

    Whereabouts& own = sources_[work.plan->outputs(work.step(i))[j]];
    if (own.is_read_on_device) output.kept = own.slot = slots_->take();
    if (own.is_read_on_host || !own.is_read_on_device) {
      batch.replies.push_back(work.output(i, j));
      output.reply = count_of(batch.replies);
    }
    batch.outputs.push_back(output);
  }

  const Bootstrapper* bootstrapper_;
  Slots* slots_;
  std::vector<Whereabouts> sources_;
};

}  // namespace tfhepp2::detail::cuda
