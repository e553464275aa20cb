#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/backend/device.hpp"
#include "tfhepp2/base/exclusive.hpp"
#include "tfhepp2/base/workspace_pool.hpp"
#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/scheme/optional_keys.hpp"

namespace tfhepp2::detail {

class Backend;

/// What computes nodes with a key or data of its own. A program compiles it only if it can write such nodes.
struct Kernel {
  std::function<void(const Backend&, const Work&, Workspace&)> run;
};

/// The table of such a node, whose step takes `price` rotations of the set.
inline SharedTable kernel_table(Kernel kernel, double price) {
  return share({.kernel = std::make_shared<const Kernel>(std::move(kernel)), .price = price});
}

/// What a back end was made for.
struct Setting {
  Model model;
  KeyId key_id;
  Fingerprint set;
  Keys keys;
  bool has_trace;
  Simd simd;
  std::size_t threads;
  // Of the optional keys, once they are expanded.
  std::uint64_t circuit_key_bytes = 0;
  std::uint64_t quiet_key_bytes = 0;
  /// Whether it is the simulator that holds the constants of no key; see `keyless_runtime`.
  bool is_keyless = false;
  const Device* device = nullptr;  ///< as the options named it
};

/// What computes samples. Threads may share it.
class Backend : public Setting {
 public:
  /// Throws `RangeError` on a thread count that `Workspace` refuses.
  explicit Backend(const Setting& setting) : Setting(setting), pool_(threads) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The steps are of one kind, and have the same sorts and kernel.
  virtual void run(const Work& work, Workspace& workspace) const = 0;
  /// The linear combination, of samples by source.
  virtual void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const = 0;

  /// Null unless a device, which is not lost, computes what `Model::offload` takes.
  [[nodiscard]] virtual const DeviceKey* device_key() const { return nullptr; }

  [[nodiscard]] bool simulated() const { return is_keyless || is_simulated(key_id); }
  [[nodiscard]] WorkspacePool& pool() const { return pool_; }

  /// How many of so many threads are worth starting.
  [[nodiscard]] std::size_t team(std::size_t wanted) const { return simulated() ? 1 : wanted; }

  /// A sample of zeros.
  [[nodiscard]] SampleRef make_sample(Sort sort) const {
    const std::size_t points = sort == Sort::vector                       ? box_count
                               : sort == Sort::ring                       ? model.circuit.degree
                               : sort == Sort::list                       ? model.degree
                               : sort == Sort::lean || sort == Sort::fine ? 2
                                                                          : 1;
    return std::make_shared<Sample>(sort, simulated() ? points * sizeof(std::uint64_t) : model.bytes(sort));
  }

  /// Whether the outputs of a node are spares, which hold anything at first. All others are zero.
  [[nodiscard]] bool recycles(const Node& node) const { return node.is_chained() && !simulated(); }
  [[nodiscard]] Exclusive<SpareSamples>& spares() const { return spares_; }

  /// What a block of the back end of no key holds.
  static Block as_constant(Sample& sample, Phase unit) {
    return {nullptr, phase_of(sample.words<std::uint64_t>()[0]) / unit, 0};
  }

  /// The bytes of some keys that are not expanded yet.
  [[nodiscard]] std::uint64_t bytes_to_prepare(Keys needed) const {
    const auto lacks = [&](Keys part) { return contains(needed, part) && !contains(prepared_, part); };
    return (lacks(Keys::large_tables) ? circuit_key_bytes : 0) + (lacks(Keys::quiet) ? quiet_key_bytes : 0);
  }

  /// Expands those that a plan needs, on all threads. Throws `MissingKeyError` if it needs more than `Keys::requests`,
  /// and there is no more.
  void prepare(const Graph& graph, const Plan& plan) const {
    if (model.rotates && bytes_to_prepare(keys) == 0) return;
    const Keys needed = keys_of(graph, plan);
    if (!model.rotates && needed != Keys::requests) fail_to_rotate();
    if (bytes_to_prepare(needed) == 0) return;
    expand(needed);
    prepared_ = prepared_ | needed;  // a race only makes a later run look again
  }

  [[noreturn]] static void fail_to_rotate() {
    throw MissingKeyError(
        "this takes rotations, which a server key of Keys::requests cannot do; cost(results).keys names the keys that "
        "a program needs");
  }

  void require_circuits(const char* what) const {
    if (!contains(keys, Keys::large_tables))
      throw MissingKeyError(std::string(what) + " needs a server key made by server_key(Keys::large_tables)");
  }

  void require_trace() const {
    if (!has_trace)
      throw MissingKeyError("tables on integers and packed lists need a server key from ClientKey::server_key()");
  }

 private:
  virtual void expand(Keys /*needed*/) const {}

  mutable WorkspacePool pool_;
  mutable Exclusive<SpareSamples> spares_;
  mutable std::atomic<Keys> prepared_ = Keys::none;
};

}  // namespace tfhepp2::detail
