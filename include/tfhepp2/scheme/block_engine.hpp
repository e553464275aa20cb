#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tfhepp2/base/workspace_pool.hpp"
#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/scheme/server_key.hpp"

namespace tfhepp2 {

struct EvaluatorOptions {
  /// Threads for one batch, and for expanding the key. By default, `default_threads()`.
  std::optional<std::size_t> threads = std::nullopt;
  /// By default, `default_simd()`.
  std::optional<Simd> simd = std::nullopt;
  /// Whether products with clear integers may use windows and buckets.
  bool smoothie = true;
  /// Whether sums may use wide blocks, if the set is quiet enough.
  bool head_start = true;
};

}  // namespace tfhepp2

namespace tfhepp2::detail {

/// One sample of an `Encrypted`, with public bounds on what it holds.
template <class P>
struct Block {
  Tlwe<RestingLwe<P>> sample;
  /// The message is at most this. From 2^table_bits on, the padding bit may be set.
  std::uint64_t largest = 0;
  /// The noise's deviation in units of a bootstrap's. Norms add, so the bound holds however operands are correlated.
  double norm = 0;

  [[nodiscard]] bool overflows() const { return largest >> table_bits<P> != 0; }
};

/// What an `Evaluator` and its `Encrypted` values share: the expanded keys, and bootstraps on blocks.
template <class P>
class BlockEngine {
  using Ring = typename P::Ring;
  using A = Arithmetic<typename Ring::Torus>;

 public:
  using Sample = Tlwe<RestingLwe<P>>;

  /// numerator / 2^log2_denominator, as a point that can be added to a block.
  static constexpr auto fraction(std::int64_t numerator, unsigned log2_denominator) {
    return Arithmetic<typename Sample::Torus>::from_fraction(numerator, log2_denominator);
  }

  BlockEngine(const ServerKey<P>& key, const EvaluatorOptions& options);

  [[nodiscard]] const EvaluatorOptions& options() const { return options_; }
  [[nodiscard]] Keys keys() const { return keys_; }

  /// Each expands its key on the first call, and throws `MissingKeyError` if the server key lacked it.
  [[nodiscard]] const typename TraceOf<P>::Key& trace_key() const;
  [[nodiscard]] const typename CircuitOf<P>::Key& circuit_keys() const;
  [[nodiscard]] const typename CircuitOf<P>::Loop& loop_key() const;

  /// Calls `use(workspace)`, which does so many blind rotations.
  template <class Use>
  void with_workspace(std::size_t rotations, const Use& use) const {
    pool_.with_workspace(use);
    bootstraps_.fetch_add(rotations, std::memory_order_relaxed);
  }

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] const BootstrapKey<P>& key() const { return key_; }
  [[nodiscard]] std::size_t threads() const { return pool_.threads(); }
  [[nodiscard]] std::uint64_t bootstrap_count() const { return bootstraps_.load(std::memory_order_relaxed); }

  /// For each item below `count`, `prepare(sample, item, term)` writes `Terms` samples. Each becomes the bit 1 if its
  /// phase lies in [0, 1/2) and 0 otherwise, and `finish(item, bits)` receives them.
  template <std::size_t Terms, class Prepare, class Finish>
  void threshold(std::size_t count, const Prepare& prepare, const Finish& finish) const {
    for_each_run(count, bootstrap_run / Terms, [&](std::size_t first, std::size_t size, Workspace& workspace) {
      const auto samples = workspace.borrow<Sample>(size * Terms);
      for (std::size_t i = 0; i < samples.size(); ++i) prepare(samples[i], first + i / Terms, i % Terms);
      refresh(samples, table_loader<Ring>(sign_vector_, size), workspace);
      for (Sample& sample : samples) sample.add_to_phase(fraction(1, table_bits<P> + 2));
      for (std::size_t i = 0; i < size; ++i) finish(first + i, samples.subspan(i * Terms, Terms));
    });
  }

  /// For each item below `count`, applies the test vector `table(item)` to the block `in(item)` modulo 2^table_bits,
  /// and gives the sample to `finish(item, sample)`. A block that overflows takes a second bootstrap.
  template <class In, class Tables, class Finish>
  void lookup(std::size_t count, const In& in, const Tables& table, const Finish& finish) const {
    for_each_run(count, bootstrap_run, [&](std::size_t first, std::size_t size, Workspace& workspace) {
      const auto samples = workspace.borrow<Sample>(size);
      // The padding bit of each block that may have one, at its own weight of 1/2, less 1/4.
      const auto paddings = workspace.borrow<Sample>(size);
      std::size_t overflowing = 0;
      for (std::size_t i = 0; i < size; ++i) {
        samples[i] = in(first + i).sample;
        if (in(first + i).overflows()) paddings[overflowing++] = samples[i];
      }
      refresh(paddings.first(overflowing), table_loader<Ring>(padding_vector_, size), workspace);
      for (std::size_t i = 0, next = 0; i < size; ++i) {
        if (in(first + i).overflows()) (samples[i] += paddings[next++]).add_to_phase(fraction(1, 2));
      }
      refresh(
          samples, [&](Trlwe<Ring>& accumulator, std::size_t i) { load_table(accumulator, table(first + i)); },
          workspace);
      for (std::size_t i = 0; i < size; ++i) finish(first + i, samples[i]);
    });
  }

 private:
  template <class Body>
  void for_each_run(std::size_t count, std::size_t longest, const Body& body) const {
    pool_.with_workspace([&](Workspace& workspace) { workspace.for_each_run(count, longest, body); });
  }

  void refresh(std::span<Sample> samples, LoadAccumulator<P> tables, Workspace& workspace) const;

  KeyId key_id_;
  EvaluatorOptions options_;
  mutable WorkspacePool pool_;
  BootstrapKey<P> key_;
  Keys keys_;
  LazyKey<typename TraceOf<P>::Key> trace_;
  LazyKey<typename CircuitOf<P>::Key> circuit_;
  LazyKey<typename CircuitOf<P>::Loop> loop_;
  PolynomialOf<Ring> sign_vector_;
  PolynomialOf<Ring> padding_vector_;
  mutable std::atomic<std::uint64_t> bootstraps_{0};
};

template <class P>
BlockEngine<P>::BlockEngine(const ServerKey<P>& key, const EvaluatorOptions& options)
    : key_id_(key.key_id()),
      options_(options),
      pool_(options.threads.value_or(default_threads())),
      key_(pool_.with_workspace([&](Workspace& workspace) {
        return BootstrapKey<P>(key.bootstrap_key(), workspace, options.simd ? *options.simd : default_simd());
      })),
      keys_(key.keys()),
      trace_(Access::further_keys(key).trace),
      circuit_(Access::further_keys(key).circuit),
      loop_(Access::further_keys(key).loop),
      padding_vector_(make_test_vector<Ring, table_bits<P>>([](unsigned /*m*/) { return A::from_fraction(-1, 2); })) {
  std::fill_n(sign_vector_.words().data(), Ring::degree, A::from_fraction(1, table_bits<P> + 2));
}

template <class P>
const typename TraceOf<P>::Key& BlockEngine<P>::trace_key() const {
  return trace_.get(pool_, key_.rotation.simd(),
                    "tables on integers and packed lists need a server key from ClientKey::server_key()");
}

template <class P>
const typename CircuitOf<P>::Key& BlockEngine<P>::circuit_keys() const {
  return circuit_.get(pool_, key_.rotation.simd(),
                      "a table of more than 8 bits needs a server key made by server_key(Keys::large_tables)");
}

template <class P>
const typename CircuitOf<P>::Loop& BlockEngine<P>::loop_key() const {
  return loop_.get(pool_, key_.rotation.simd(), "AES needs a server key made by server_key(Keys::aes)");
}

template <class P>
void BlockEngine<P>::refresh(std::span<Sample> samples, LoadAccumulator<P> tables, Workspace& workspace) const {
  bootstrap<P>(samples, key_, samples, tables, workspace);
  bootstraps_.fetch_add(samples.size(), std::memory_order_relaxed);
}

}  // namespace tfhepp2::detail
