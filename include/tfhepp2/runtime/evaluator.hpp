#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "tfhepp2/backend/cpu/calibration.hpp"
#include "tfhepp2/io/list.hpp"
#include "tfhepp2/runtime/random_words.hpp"
#include "tfhepp2/runtime/requests.hpp"
#include "tfhepp2/runtime/sanitize.hpp"
#include "tfhepp2/scheme/array_ciphertext.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {

enum class Gate : std::uint8_t;

namespace detail {

/// The operations that write into outputs are in boolean/gates.hpp, and with the tables.
template <class P>
struct GateBatch;

template <class P>
SharedRuntime make_runtime(const ServerKey<P>& key, const EvaluatorOptions& options) {
  const Setting setting = setting_of(key, options);
  return make_runtime(make_backend(setting, key), setting, options);
}

}  // namespace detail

/// A server key, expanded. Threads may share an evaluator, and its copies share the expanded key and what is pending.
///
/// An eager evaluator runs each operation at once. A deferred one records them, and runs all that is pending as one
/// program when the samples of a pending value are needed, or on `run`. Errors of use are thrown by the operation.
///
/// The gates and `lookup` write into the caller's outputs. Each argument is one value, or a contiguous range for a
/// batch, which is faster per item and uses the evaluator's threads. An output may be any of its own inputs. Bad
/// arguments throw `SizeError`, `EmptyError` or `KeyMismatchError` before any output is written.
template <class P>
class Evaluator {
  using Batch = detail::GateBatch<P>;
  using Outputs = detail::OneOrMany<Encrypted<bool, P>>;
  using Inputs = detail::OneOrMany<const Encrypted<bool, P>>;

 public:
  /// Throws `SimdError` on a path that this CPU lacks, `RangeError` on zero threads, and `DeviceError` if the device
  /// cannot take the key.
  explicit Evaluator(const ServerKey<P>& key, const EvaluatorOptions& options = {})
      : runtime_(detail::make_runtime(key, options)) {}

  /// An evaluator for one request. It shares the other's expanded keys, its device and at most its threads, but has its
  /// own pending program, progress, stop and count. An operation on values of both belongs to this one. Throws
  /// `SimdError` on another path than the other's, and `DeviceError` on another device.
  Evaluator(const Evaluator& other, const EvaluatorOptions& options)
      : runtime_(make_runtime(*other.runtime(), options)) {}

  [[nodiscard]] const KeyId& key_id() const { return backend().key_id; }
  [[nodiscard]] Simd simd() const { return backend().simd; }
  [[nodiscard]] std::size_t threads() const { return threads_of(*runtime()); }
  [[nodiscard]] Keys keys() const { return backend().keys; }
  /// How many bootstraps this evaluator, its copies and their values have done. Each blind rotation counts as one.
  [[nodiscard]] std::uint64_t bootstrap_count() const { return rotations_of(*runtime()); }
  /// For the algorithms on bare samples. Throws `SimulationError` on the simulator.
  [[nodiscard]] const BootstrapKey<P>& bootstrap_key() const {
    detail::require_real(key_id(), "has no bootstrap key");
    return detail::CpuBackend<P>::of(backend()).key();
  }

  /// What `run` would take now, or what it would on so many threads. It runs nothing of the program. The first call
  /// times a few bootstraps. Throws `RangeError` on zero threads.
  [[nodiscard]] Cost cost(std::optional<std::size_t> threads = std::nullopt) const {
    if (threads == 0U) throw RangeError("a cost needs at least one thread");
    return pending_cost(runtime(), detail::Demand::stopped, threads, [&] { return detail::calibrate<P>(backend()); });
  }

  /// What `pack` would take on a range of results, or on just one.
  template <class Results>
    requires(detail::ListOrTuple<Results> || detail::HasCiphertext<Results>)
  [[nodiscard]] Cost cost(const Results& results) const {
    if constexpr (detail::List<Results>) {
      return detail::packing_cost<detail::ClearForm<std::ranges::range_value_t<Results>>>(
          runtime(), detail::leaves_of(results), [&] { return detail::calibrate<P>(backend()); });
    } else {
      return cost(std::span(&results, 1));
    }
  }

  /// Computes every pending value that the program still holds. If the run is stopped, it throws `CancelledError`. What
  /// a stopped or failed run did not finish stays pending, and the next run goes on from there.
  void run(const RunOptions& options) const { run_pending(runtime(), &options); }
  void run() const { run_pending(runtime(), nullptr); }

  /// Sets the options of every later run that has none of its own: each operation of an eager evaluator, and each run
  /// that a result sets off. An eager operation that was stopped goes on where it was if it is called again next.
  void watch(const RunOptions& options) const { detail::watch(*runtime(), options); }

  /// Makes plain data computable: an `Encrypted<T, P>`, or a pair, a tuple or an array of those if T is one. Throws
  /// `KeyMismatchError` if it is of another client key.
  template <class T>
  [[nodiscard]] auto bind(const Ciphertext<T, P>& ciphertext) const {
    detail::shared_key(ciphertext.key_id(), key_id());
    return detail::bind_blocks(runtime_, ciphertext);
  }
  template <detail::AnyLinear T>
  [[nodiscard]] Encrypted<T, P> bind(const Ciphertext<T, P>& ciphertext) const {
    detail::require_same_key(ciphertext.key_id(), key_id());
    return detail::Access::construct<Encrypted<T, P>>(runtime(), ciphertext);
  }
  template <class T>
  [[nodiscard]] auto bind(const SeededCiphertext<T, P>& ciphertext) const {
    return bind(ciphertext.expand());
  }

  /// Makes a value of another evaluator this one's too, for no copy, so that operations on it alone belong here. If it
  /// is pending there, it is computed first.
  template <class T>
    requires(!detail::AnyLinear<T>)
  [[nodiscard]] Encrypted<T, P> bind(Encrypted<T, P> value) const {
    detail::for_each_leaf(value, [&](auto& leaf) {
      detail::Handle& handle = detail::Access::handle(leaf);
      if (handle.runtime == runtime_of({&handle, 1}, runtime())) return;
      settled_blocks(handle);
      handle.runtime = runtime_;
    });
    return value;
  }

  /// Binds each value of a list. Every value then takes a whole `Ciphertext` of memory, so check the `size()` of
  /// a stranger's list first.
  template <detail::List Ciphertexts>
  [[nodiscard]] auto bind(const Ciphertexts& ciphertexts) const {
    return detail::map_list(ciphertexts, [&](const auto& ciphertext) { return bind(ciphertext); });
  }
  /// Binds each part of a pair or a tuple.
  template <detail::Tuple Parts>
  [[nodiscard]] auto bind(const Parts& parts) const {
    return detail::map_tuple(parts, [&](const auto& part) { return this->bind(part); });
  }
  template <class T>
  [[nodiscard]] auto bind(const CompactList<T, P>& list) const {
    detail::require_same_key(list.key_id(), key_id());
    if constexpr (detail::HasLadders<P>) {
      if (const auto& bits = detail::Access::contents(list)) return detail::bind_upload<T, P>(runtime(), *bits);
    }
    return detail::map_indices(list.size(), [&](std::size_t i) { return bind(list.expand(i)); });
  }

  /// All values of a stored list, or one, or so many from `first` on. One that is not ready takes a bootstrap to each
  /// block. Throws `RangeError` on a value that the list does not have.
  template <class T>
  [[nodiscard]] auto bind(const StoredList<T, P>& list) const {
    return detail::bind_stored(runtime(), list, 0, list.size());
  }
  template <class T>
  [[nodiscard]] auto bind(const StoredList<T, P>& list, std::size_t index) const {
    return detail::bind_stored(runtime(), list, index, 1).front();
  }
  template <class T>
  [[nodiscard]] auto bind(const StoredList<T, P>& list, std::size_t first, std::size_t count) const {
    return detail::bind_stored(runtime(), list, first, count);
  }

  /// Throws `MissingKeyError` unless the evaluator has `Keys::large_tables`.
  template <class T>
  [[nodiscard]] Array<T, P> bind(const ArrayCiphertext<T, P>& ciphertext) const {
    return detail::Access::construct<Array<T, P>>(runtime(), ciphertext);
  }

  /// Makes a range of results, or just one, small for the way back to the client. If they are pending, and come from
  /// fresh inputs, this may take no bootstrap, and then leaves all that is pending so.
  /// Otherwise it adds `noise::packed_list<P>`.
  template <class T>
  [[nodiscard]] PackedList<T, P> pack(const Encrypted<T, P>& value) const {
    return pack(std::span(&value, 1));
  }
  /// A temporary is not cleaned for later readers.
  template <class T>
  [[nodiscard]] PackedList<T, P> pack(Encrypted<T, P>&& value) const {  // NOLINT(*-rvalue-reference-param-not-moved)
    detail::spare_temporary<Encrypted<T, P>>(value);
    return pack(std::span<const Encrypted<T, P>>(&value, 1));
  }
  template <detail::Tuple Parts>
  [[nodiscard]] auto pack(const Parts& parts) const {
    return pack(std::span(&parts, 1));
  }
  template <detail::List Values>
  [[nodiscard]] auto pack(const Values& values) const {
    using T = detail::ClearForm<std::ranges::range_value_t<Values>>;
    return detail::pack_values<T, P>(runtime(), detail::resting_leaves(values));
  }

  /// Makes a range of values, or just one, small in a way that `bind` can undo. docs/services.md has what that takes.
  template <class Values>
  [[nodiscard]] auto store(const Values& values) const {
    if constexpr (detail::List<Values>) {
      return detail::store_values<detail::ClearForm<std::ranges::range_value_t<Values>>, P>(runtime(), values);
    } else {
      return store(std::span(&values, 1));
    }
  }

  /// The same value of any structure, from which even the holder of the client key learns nothing else of the program:
  /// its noise is within a statistical distance of 2^-40 of any other program's, if the keys and the inputs are honest.
  /// That takes about nine bootstraps a block. Throws `MissingKeyError` if the server key has no public key.
  template <class Value>
  [[nodiscard]] auto sanitize(const Value& value) const {
    return detail::sanitized<P>(runtime(), value);
  }

  /// A uniform `bool`, `Small` or integer that only the client key can read, or a vector of so many, for a bootstrap to
  /// each block. The seed is public, and may be any bytes. Calls with one seed and type repeat nearly the same values.
  template <class T>
  [[nodiscard]] std::vector<Encrypted<T, P>> random(std::string_view seed, std::size_t count) const {
    static_assert(detail::Integral<T> && detail::ValueTraits<T, P>::blocks > 0,
                  "random gives a bool, a Small or an integer");
    return detail::map_list(
        detail::random_words<P>(runtime(), seed, detail::value_type<T>, count),
        [](const detail::Handle& word) { return detail::Access::construct<Encrypted<T, P>>(word); });
  }
  template <class T>
  [[nodiscard]] Encrypted<T, P> random(std::string_view seed) const {
    return random<T>(seed, 1).front();
  }

  /// Does for bare samples what `save` does for a value: adds to each a fresh encryption of zero, so that it does not
  /// show how it was computed. That has about 2kN times the variance of a fresh sample, and they are not flooded.
  /// Throws `MissingKeyError` if the server key has no public key, and `SimulationError` on the simulator.
  void mask(detail::Batch<Tlwe<Extracted<typename P::Ring>>> samples) const {
    detail::require_real(key_id(), "has no public key");
    const auto& zeros = detail::CpuBackend<P>::of(backend()).zeros();
    zeros.require_public_key();
    Random system;
    for (auto& sample : samples) detail::add_zero(sample, zeros, system, simd());
  }

  /// A clear value in the form of an encrypted one. It is hidden only once it leaves the server.
  template <class T>
  [[nodiscard]] auto constant(T value) const {
    static_assert(detail::ValueTraits<T, P>::blocks > 0);
    return detail::constant_form<P>(runtime(), value);
  }

  template <unsigned Bits>
  [[nodiscard]] Encrypted<Linear<Bits>, P> constant(Linear<Bits> value) const {
    return detail::Access::construct<Encrypted<Linear<Bits>, P>>(runtime(), value.value());
  }

  /// `gates` is one gate for the whole batch, or one for each item.
  void gate(Outputs out, detail::OneOrMany<const Gate> gates, Inputs a, Inputs b) const {
    Batch::gate(runtime(), out, gates, a, b);
  }
  void negate(Outputs out, Inputs in) const { Batch::negate(runtime(), out, in); }
  void majority(Outputs out, Inputs a, Inputs b, Inputs c) const { Batch::majority(runtime(), out, a, b, c); }
  void select(Outputs out, Inputs condition, Inputs if_true, Inputs if_false) const {
    Batch::mux(runtime(), out, condition, if_true, if_false);
  }

  /// `tables` is one `Table` or `EncryptedTable` for the whole batch, or one for each item.
  template <class Out, class In, class Tables>
  void lookup(Out&& out, const In& in, const Tables& tables) const {
    static_assert(detail::is_table<typename decltype(as_span(tables))::value_type>,
                  "Evaluator::lookup takes a Table, which is built once from a callable");
    lookup_batch(runtime(), as_span(out), as_const_span(in), as_const_span(tables));
  }

 private:
  friend detail::Access;

  template <class T>
  static auto as_span(T& one_or_many) {
    if constexpr (std::ranges::contiguous_range<T>) {
      return std::span(std::ranges::data(one_or_many), detail::length_of(one_or_many));
    } else {
      return std::span<T>(&one_or_many, 1);
    }
  }

  template <class T>
  static auto as_const_span(const T& one_or_many) {
    return std::span<const typename decltype(as_span(one_or_many))::value_type>(as_span(one_or_many));
  }

  [[nodiscard]] const detail::SharedRuntime& runtime() const {
    if (!runtime_) throw EmptyError("an Evaluator was used after it was moved from");
    return runtime_;
  }
  [[nodiscard]] const detail::Backend& backend() const { return backend_of(*runtime()); }

  detail::SharedRuntime runtime_;
};

}  // namespace tfhepp2
