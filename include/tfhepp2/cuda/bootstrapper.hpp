#pragma once

// Runs batches on one key: a copy to the device, three launches, and a copy back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tfhepp2/base/pool.hpp"
#include "tfhepp2/cuda/batch.hpp"
#include "tfhepp2/cuda/keys.hpp"

namespace tfhepp2::detail::cuda {

/// Threads may share it. Each has a stream of its own, so one copies while the device computes for another.
class Bootstrapper {
 public:
  /// Throws `DeviceError`.
  Bootstrapper(const Context& context, const Specialised& set, const UntypedRows& rotation,
               const UntypedRows& key_switch, Workspace& workspace)
      : context_(&context),
        shape_(compile_all(context, set, workspace)),
        keys_(context, shape_, rotation, key_switch, workspace),
        combine_(context.function(combine_kernel(shape_))),
        key_switch_(context.function(switch_kernel(shape_))) {
    for (const Tiling& tiling : set.tilings)
      rotations_.push_back({context.function(rotation_kernel(shape_, tiling)), tiling.accumulators / shape_.parts});
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Of a sample at rest.
  [[nodiscard]] std::size_t sample_bytes() const { return (shape_.mask() + 1) * sizeof(std::uint64_t); }

  /// Returns when the outputs are written. Throws `DeviceError`, and then the device uses nothing of the batch any
  /// more.
  void run(Batch& batch) const {
    const kernels::Address addends = batch.send(batch.addends);
    const kernels::Address combinations = batch.send(batch.combinations);
    const kernels::Address rotations = batch.send(batch.rotations);
    const kernels::Address outputs = batch.send(batch.outputs);
    const kernels::Address taps = batch.send(batch.taps);

    // The device has what is sent, the replies, the masks and the switched samples, one after the other.
    const std::size_t reply_bytes = batch.replies.size() * sample_bytes();
    const std::size_t masks = batch.sent_bytes() + round_up(reply_bytes, 16);
    const std::size_t switched = masks + batch.combinations.size() * shape_.mask() * sizeof(std::uint32_t);
    Pool<Lane>::Lease lease(lanes_, *context_);
    Lane& lane = lease.get();
    lane.device.reserve(switched + batch.combinations.size() * shape_.switched() * sizeof(std::uint32_t));
    lane.pinned.reserve(std::max(batch.sent_bytes(), reply_bytes));
    for (const auto& [bytes, offset] : batch.parcels())
      std::copy(bytes.begin(), bytes.end(), lane.pinned.at<std::byte>(offset));

    const std::uint64_t sent = lane.device.address();
    const kernels::SwitchArguments switching{.roots = keys_.roots(),
                                             .key = keys_.key_switch(),
                                             .sent = sent,
                                             .addends = addends.resolve<kernels::Addend>(sent),
                                             .combinations = combinations.resolve<kernels::Combination>(sent),
                                             .masks = lane.device.at<std::uint32_t>(masks),
                                             .switched = lane.device.at<std::uint32_t>(switched),
                                             .count = count_of(batch.combinations)};
    const kernels::RotationArguments rotating{.roots = keys_.roots(),
                                              .key = keys_.rotation(),
                                              .zeros = keys_.zeros(),
                                              .sent = sent,
                                              .switched = switching.switched,
                                              .rotations = rotations.resolve<kernels::Rotation>(sent),
                                              .outputs = outputs.resolve<kernels::Output>(sent),
                                              .taps = taps.resolve<kernels::Tap>(sent),
                                              .replies = lane.device.at<std::uint64_t>(batch.sent_bytes()),
                                              .count = count_of(batch.rotations)};
    lane.stream.run([&] {
      lane.stream.upload(sent, lane.pinned.at<void>(), batch.sent_bytes());
      lane.stream.launch(combine_, switching.count, switching);
      lane.stream.launch(key_switch_, switch_blocks(switching.count), switching);
      const auto& [function, inputs] = rotation_for(rotating.count);
      lane.stream.launch(function, divide_up(rotating.count, inputs), rotating);
      lane.stream.download(lane.pinned.at<void>(), sent + batch.sent_bytes(), reply_bytes);
    });

    const std::byte* reply = lane.pinned.at<std::byte>();
    for (Sample* sample : batch.replies) {
      sample->bytes.append(reply, reply + sample_bytes());
      reply += sample_bytes();
    }
  }

  /// Copies a sample at rest from the device. Throws `DeviceError`.
  void download(std::byte* to, std::uint64_t from) const {
    Pool<Lane>::Lease lease(lanes_, *context_);
    Stream& stream = lease.get().stream;
    stream.run([&] { stream.download(to, from, sample_bytes()); });
  }

 private:
  struct Lane {
    explicit Lane(const Context& context)
        : stream(context), device(context, Place::device), pinned(context, Place::pinned) {}

    Stream stream;
    Memory device;
    Memory pinned;
  };

  struct Rotator {
    Function function;
    std::size_t inputs;  ///< of a block
  };

  /// Has the context compile all kernels of a set, side by side, and returns its shape.
  static Shape compile_all(const Context& context, const Specialised& set, Workspace& workspace) {
    const std::vector<KernelName> names = set.kernel_names();
    workspace.for_each_run(names.size(), 1, [&](std::size_t first, std::size_t size, Workspace& /*own*/) {
      for (std::size_t i = first; i < first + size; ++i) static_cast<void>(context.function(names[i]));
    });
    return set.shape;
  }

  [[nodiscard]] std::size_t switch_blocks(std::size_t count) const {
    if (shape_.switch_point_bits > 0) return count;
    return shape_.mask() / kernels::table_band * divide_up(count, kernels::table_tile);
  }

  /// The smallest blocks that the device can run all at once.
  [[nodiscard]] const Rotator& rotation_for(std::size_t count) const {
    return *std::find_if(rotations_.begin(), rotations_.end() - 1,
                         [&](const Rotator& own) { return count <= own.inputs * context_->processors; });
  }

  const Context* context_;
  Shape shape_;
  ExpandedKeys keys_;
  Function combine_;
  Function key_switch_;
  std::vector<Rotator> rotations_;
  mutable Pool<Lane> lanes_;
};

}  // namespace tfhepp2::detail::cuda
