#pragma once

// What a back end asks of a device. Nothing here has the type of a parameter set, so a device specialises its kernels
// at run time, and a program that uses none compiles none.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "tfhepp2/backend/sample.hpp"
#include "tfhepp2/backend/work.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/graph/offload.hpp"
#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2 {
namespace detail {

/// A parameter set, as far as a bootstrap depends on it.
struct UntypedSet {
  SetShape shape;
  bool has_plain_rotation;  ///< whether that is `rotation::Cggi<>`, `Unfolded<Bits>` or `Blockwise<Extension>`
  bool marks;               ///< whether its test vectors are marked; see `mark_test_vector`
};

/// The rows of a seeded key. Threads may call `expand` at once.
struct UntypedRows {
  std::size_t count;
  std::size_t words;  ///< of each
  /// Writes a row's mask and body, each word as a point of the 64-bit torus.
  std::function<void(std::span<std::uint64_t> words, std::size_t row)> expand;
};

/// The part of one run that is on a device. An output that only the device reads stays there, and its sample on the
/// host has no bytes. Threads may share it.
class DeviceRun {
 public:
  DeviceRun() = default;
  DeviceRun(const DeviceRun&) = delete;
  DeviceRun& operator=(const DeviceRun&) = delete;
  virtual ~DeviceRun() = default;

  /// Computes steps that `Offload::takes`, whose outputs are samples without bytes at first.
  virtual void run(const Work& work) = 0;
  /// Is told of a source that no further step reads.
  virtual void release(std::uint32_t source) noexcept = 0;
  /// After a run that ended early, gives each sample its bytes. Returns whether it could.
  [[nodiscard]] virtual bool fetch(std::span<const SampleRef> samples) noexcept = 0;
};

/// A bootstrap key on a device. Threads may share it.
class DeviceKey {
 public:
  DeviceKey() = default;
  DeviceKey(const DeviceKey&) = delete;
  DeviceKey& operator=(const DeviceKey&) = delete;
  virtual ~DeviceKey() = default;

  /// False if the device is lost for good. Then the host takes its steps.
  [[nodiscard]] virtual bool is_usable() const = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceRun> begin(const Graph& graph, const Plan& plan) const = 0;
  /// Measures `Timing::device_single` and `device_further`.
  virtual void time(Timing& timing) const = 0;
};

}  // namespace detail

/// An accelerator, for `EvaluatorOptions::device`. <tfhepp2/cuda.hpp> opens one. Evaluators and threads may share it.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Such as "NVIDIA H100 80GB HBM3".
  [[nodiscard]] virtual std::string name() const = 0;

  // The evaluator calls these. Both throw `DeviceError` on a set that the device has no kernels for.

  /// All but the `host_price`.
  [[nodiscard]] virtual detail::Offload offload(const detail::UntypedSet& set) const = 0;
  [[nodiscard]] virtual std::unique_ptr<const detail::DeviceKey> load(const detail::UntypedSet& set,
                                                                      const detail::UntypedRows& rotation,
                                                                      const detail::UntypedRows& key_switch,
                                                                      Workspace& workspace) const = 0;
};

}  // namespace tfhepp2
