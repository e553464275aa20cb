#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tfhepp2/base/workspace_pool.hpp"
#include "tfhepp2/graph/plan.hpp"
#include "tfhepp2/runtime/value.hpp"
#include "tfhepp2/scheme/optional_keys.hpp"

namespace tfhepp2::detail {

/// Some steps of a plan, whose inputs are there and whose outputs have their memory.
struct Work {
  const Graph* graph;
  const Plan* plan;
  std::span<const std::uint32_t> steps;
  std::span<const SampleRef> samples;  ///< by source
  std::uint64_t salt;                  ///< a hash of the graph's inputs

  [[nodiscard]] std::size_t size() const { return steps.size(); }
  [[nodiscard]] const Step& step(std::size_t i) const { return plan->steps[steps[i]]; }
  [[nodiscard]] const Node& node(std::size_t i) const { return graph->nodes()[step(i).node]; }
  [[nodiscard]] const NodeTable& table(std::size_t i) const { return *graph->tables()[step(i).table]; }
  [[nodiscard]] const Operand& operand(std::size_t i, std::size_t which = 0) const {
    return graph->operands(node(i))[which];
  }
  /// Null if nothing needs it.
  [[nodiscard]] Sample* output(std::size_t i, std::size_t which = 0) const {
    const std::uint32_t source = plan->outputs(step(i))[which];
    return source == none ? nullptr : samples[source].get();
  }
};

/// The nodes that need further keys. A program compiles their kernels only if it can write them.
enum class Family : std::uint8_t { trees, circuits };

constexpr std::optional<Family> family_of(const Node& node) {
  if (node.from != Sort::block || node.to != Sort::block) return Family::circuits;
  return node.kind == Kind::table ? std::nullopt : std::optional(Family::trees);
}

class Backend;

struct Kernels {
  /// Expands the keys, unless it has.
  void (*prepare)(const Backend&);
  void (*run)(const Backend&, const Work&, Workspace&);
};

/// What a back end was made for.
struct Setting {
  Model model;
  KeyId key_id;
  Fingerprint set;
  Keys keys;
  bool has_trace;
  Simd simd;
  std::size_t threads;
};

/// What computes samples. Threads may share it.
class Backend : public Setting {
 public:
  /// Throws `RangeError` on a thread count that `Workspace` refuses.
  [[gnu::noinline]] explicit Backend(const Setting& setting)
      : Setting(setting), pool_(threads), samples_{store(Sort::block), store(Sort::entry), store(Sort::selector)} {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The steps are of one kind, and of the same sorts.
  virtual void run(const Work& work, Workspace& workspace) const = 0;
  /// The linear combination, of samples by source.
  virtual void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const = 0;

  [[nodiscard]] bool simulated() const { return is_simulated(key_id); }
  [[nodiscard]] WorkspacePool& pool() const { return pool_; }
  [[nodiscard]] const Recycler<Sample>& samples(Sort sort) const { return samples_[static_cast<std::size_t>(sort)]; }

  /// A sample that holds whatever its last user left.
  [[nodiscard]] SampleRef make_sample(Sort sort) const {
    SampleRef sample = samples(sort).take();
    sample->sort = sort;
    return sample;
  }

  /// Lets nodes of a family be written. Throws `MissingKeyError` if the server key lacks their keys.
  void enable(Family family, const Kernels& kernels) const {
    if (family == Family::trees) require_trace();
    if (family == Family::circuits && !contains(keys, Keys::large_tables))
      throw MissingKeyError("a table of more than 8 bits needs a server key made by server_key(Keys::large_tables)");
    if (!simulated()) kernels.prepare(*this);
    kernels_[static_cast<std::size_t>(family)].store(&kernels);
  }

  void require_trace() const {
    if (!has_trace)
      throw MissingKeyError("tables on integers and packed lists need a server key from ClientKey::server_key()");
  }

  /// Those of a family that is enabled.
  [[nodiscard]] const Kernels& kernels(Family family) const { return *kernels_[static_cast<std::size_t>(family)]; }

 private:
  /// Each sort keeps 8 MB of idle samples.
  [[nodiscard]] Recycler<Sample> store(Sort sort) const {
    const std::size_t size = simulated() ? 0 : model.bytes(sort);
    return {size, (std::size_t{8} << 20U) / (size + 256)};
  }

  mutable WorkspacePool pool_;
  std::array<Recycler<Sample>, sort_count> samples_;
  mutable std::array<std::atomic<const Kernels*>, 2> kernels_{};
};

}  // namespace tfhepp2::detail
