#pragma once

// A context and its keys, behind the interfaces of backend/device.hpp.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "tfhepp2/cuda/run.hpp"

namespace tfhepp2::detail::cuda {

class CudaKey : public DeviceKey {
 public:
  CudaKey(const Context& context, const Specialised& set, const UntypedRows& rotation, const UntypedRows& key_switch,
          Workspace& workspace)
      : bootstrapper_(context, set, rotation, key_switch, workspace),
        slots_(bootstrapper_),
        batch_(set.batch(context.processors)) {}

  [[nodiscard]] bool is_usable() const override { return bootstrapper_.context().is_usable(); }

  [[nodiscard]] std::unique_ptr<DeviceRun> begin(const Graph& graph, const Plan& plan) const override {
    return std::make_unique<CudaRun>(bootstrapper_, slots_, graph, plan);
  }

  void time(Timing& timing) const override {
    timing.device_single = seconds_for(1);
    timing.device_further = seconds_for(batch_) / static_cast<double>(batch_);
  }

 private:
  /// The least of three tries, for multiples of one sample of noise. The first rotation has a reply.
  [[nodiscard]] double seconds_for(std::size_t count) const {
    std::vector<std::uint64_t> words(bootstrapper_.shape().mask() + 1);
    std::uint64_t bits = 0;
    for (std::uint64_t& word : words) word = bits = hash_in(bits, 1);
    double least = std::numeric_limits<double>::max();
    for (int tries = 0; tries < 3; ++tries) {
      const auto start = std::chrono::steady_clock::now();
      Sample reply(Sort::block, 0);
      Batch batch;
      batch.taps = {{0, 1}};
      batch.outputs = {{.first = 0, .end = 1, .reply = 1}};
      batch.replies = {&reply};
      for (std::uint32_t i = 0; i < count; ++i) {
        batch.addends.push_back({batch.send(words), 2 * i + 1});
        batch.combinations.push_back({i, i + 1, 0});
        batch.rotations.push_back(
            {.input = i, .end_output = i == 0 ? 1U : 0U, .vector = batch.send_constant(ordinary_unit), .entries = 1});
      }
      bootstrapper_.run(batch);
      least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return least;
  }

  Bootstrapper bootstrapper_;
  mutable Slots slots_;
  std::size_t batch_;
};

/// It must outlive its evaluators.
class CudaDevice : public Device {
 public:
  /// Throws `DeviceError`.
  CudaDevice(const Driver& driver, Nvrtc (*compiler)(int major), int ordinal) : context_(driver, compiler, ordinal) {}

  [[nodiscard]] std::string name() const override { return context_.name; }

  /// A processor of an H100 rotates about four times as fast as a core of the Xeon beside it. Its doubles have half the
  /// rate of floats, and those of other cards far less.
  [[nodiscard]] Offload offload(const UntypedSet& set) const override {
    return {.width = context_.processors,
            .batch = Specialised::of(set, context_.shared_bytes).batch(context_.processors),
            .lanes = lanes,
            .speed = 8.0 / context_.floats_per_double};
  }

  [[nodiscard]] std::unique_ptr<const DeviceKey> load(const UntypedSet& set, const UntypedRows& rotation,
                                                      const UntypedRows& key_switch,
                                                      Workspace& workspace) const override {
    if (!context_.is_usable()) throw DeviceError(name() + " is lost, or was opened before this process was forked");
    return std::make_unique<const CudaKey>(context_, Specialised::of(set, context_.shared_bytes), rotation, key_switch,
                                           workspace);
  }

 private:
  /// Copying the samples of a batch to and from new memory takes a thread of the host up to twice as long as the device
  /// takes for it. This is twice what that calls for.
  static constexpr std::size_t lanes = 6;

  Context context_;
};

}  // namespace tfhepp2::detail::cuda
