#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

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
  /// Of an operand that is one source.
  [[nodiscard]] Sample& source(std::size_t i, std::size_t which) const {
    return *samples[graph->terms(operand(i, which))[0].source];
  }
  /// What a CMUX adds to its first or second operand.
  [[nodiscard]] std::span<const Phase> clear_polynomial(std::size_t i, std::size_t which) const {
    const std::size_t length = table(i).entries.size() / (node(i).operands == 1 ? 1 : 2);
    return {table(i).entries.data() + which * length, length};
  }
  /// Null if nothing needs it.
  [[nodiscard]] Sample* output(std::size_t i, std::size_t which = 0) const {
    const std::uint32_t source = plan->outputs(step(i))[which];
    return source == none ? nullptr : samples[source].get();
  }
};

class Backend;

/// Those of the nodes of a `CircuitSet`, which a program compiles only if it can write such nodes.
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
  /// Whether it is the simulator that holds the constants of no key; see `keyless_runtime`.
  bool is_keyless = false;
};

/// What computes samples. Threads may share it.
class Backend : public Setting {
 public:
  /// Throws `RangeError` on a thread count that `Workspace` refuses.
  [[gnu::noinline]] explicit Backend(const Setting& setting)
      : Setting(setting),
        pool_(threads),
        samples_{store(Sort::block), store(Sort::vector), store(Sort::entry), store(Sort::selector),
                 store(Sort::ring)} {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The steps are of one kind, and of the same sorts.
  virtual void run(const Work& work, Workspace& workspace) const = 0;
  /// The linear combination, of samples by source.
  virtual void combine(Sample& out, const Wire& wire, std::span<const SampleRef> samples) const = 0;

  [[nodiscard]] bool simulated() const { return is_keyless || is_simulated(key_id); }
  [[nodiscard]] WorkspacePool& pool() const { return pool_; }
  [[nodiscard]] const Recycler<Sample>& samples(Sort sort) const { return samples_[static_cast<std::size_t>(sort)]; }

  /// A sample that holds whatever its last user left.
  [[nodiscard]] SampleRef make_sample(Sort sort) const {
    SampleRef sample = samples(sort).take();
    sample->sort = sort;
    return sample;
  }

  /// Null until `allow_circuits`.
  [[nodiscard]] const Kernels* circuits() const { return circuits_; }

  /// Lets nodes of the `CircuitSet` be written, if the server key has their keys. The first to run expands those.
  void allow_circuits(const Kernels* kernels) const {
    if (kernels != nullptr && contains(keys, Keys::large_tables)) circuits_ = kernels;
  }

  /// The same for one who needs them, and expands the keys at once. Throws `MissingKeyError` if they are not there.
  void enable_circuits(const Kernels& kernels, const char* what = "a table of more than 8 bits") const {
    if (!contains(keys, Keys::large_tables))
      throw MissingKeyError(std::string(what) + " needs a server key made by server_key(Keys::large_tables)");
    if (!simulated()) kernels.prepare(*this);
    circuits_ = &kernels;
  }

  void require_trace() const {
    if (!has_trace)
      throw MissingKeyError("tables on integers and packed lists need a server key from ClientKey::server_key()");
  }

 private:
  /// Each sort keeps 8 MB of idle samples. Each counts 256 bytes beside its words, since a simulated one may have none.
  [[nodiscard]] Recycler<Sample> store(Sort sort) const {
    const std::size_t phases = sort == Sort::vector ? box_count : sort == Sort::ring ? model.circuit.degree : 0;
    const std::size_t size = simulated() ? phases * sizeof(Phase) : model.bytes(sort);
    return {size, (std::size_t{8} << 20U) / (size + 256)};
  }

  mutable WorkspacePool pool_;
  std::array<Recycler<Sample>, sort_count> samples_;
  mutable std::atomic<const Kernels*> circuits_ = nullptr;
};

}  // namespace tfhepp2::detail
