#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "tfhepp2/io/list.hpp"
#include "tfhepp2/scheme/encrypted.hpp"
#include "tfhepp2/scheme/gates.hpp"
#include "tfhepp2/scheme/lookup.hpp"
#include "tfhepp2/scheme/packing.hpp"
#include "tfhepp2/scheme/server_key.hpp"
#include "tfhepp2/scheme/small_arithmetic.hpp"

namespace tfhepp2 {

/// A server key, expanded. Threads may share an evaluator, and its copies share the expanded key.
///
/// The gates and `lookup` write into the caller's outputs, and once warm they allocate nothing. Each argument is one
/// value, or a contiguous range for a batch, which is faster per item and uses the evaluator's threads. An output may
/// be any of its own inputs. Bad arguments throw `SizeError`, `EmptyError` or `KeyMismatchError` before any output is
/// written.
template <class P>
class Evaluator {
  using Batch = detail::GateBatch<P>;
  using Outputs = detail::OneOrMany<Encrypted<bool, P>>;
  using Inputs = detail::OneOrMany<const Encrypted<bool, P>>;

 public:
  /// Throws `SimdError` on a path that this CPU lacks, and `RangeError` on zero threads.
  explicit Evaluator(const ServerKey<P>& key, const EvaluatorOptions& options = {})
      : engine_(std::make_shared<const detail::BlockEngine<P>>(key, options)) {}

  [[nodiscard]] const KeyId& key_id() const { return engine()->key_id(); }
  [[nodiscard]] Simd simd() const { return bootstrap_key().rotation.simd(); }
  [[nodiscard]] std::size_t threads() const { return engine()->threads(); }
  /// The optional keys that it has.
  [[nodiscard]] Keys keys() const { return engine()->keys(); }
  /// How many bootstraps this evaluator, its copies and their values have done. Each blind rotation counts as one.
  [[nodiscard]] std::uint64_t bootstrap_count() const { return engine()->bootstrap_count(); }
  /// For the algorithms on bare samples.
  [[nodiscard]] const BootstrapKey<P>& bootstrap_key() const { return engine()->key(); }

  /// Makes plain data computable. Throws `KeyMismatchError` if it is of another client key.
  template <class T>
  [[nodiscard]] Encrypted<T, P> bind(const Ciphertext<T, P>& ciphertext) const {
    using Traits = detail::ValueTraits<T, P>;
    detail::require_same_key(ciphertext.key_id(), key_id());
    std::vector<detail::Block<P>> blocks;
    for (const auto& sample : ciphertext.blocks())
      blocks.push_back({sample, Traits::largest(blocks.size()), Traits::norm});
    return detail::Access::make<Encrypted<T, P>>(engine(), std::move(blocks));
  }

  template <class T>
  [[nodiscard]] Encrypted<T, P> bind(const SeededCiphertext<T, P>& ciphertext) const {
    return bind(ciphertext.expand());
  }

  /// The same for each value of a list. Every value then takes a whole `Ciphertext` of memory, so check the `size()` of
  /// a stranger's list first.
  template <detail::List Ciphertexts>
  [[nodiscard]] auto bind(const Ciphertexts& ciphertexts) const {
    return detail::map_list(ciphertexts, [&](const auto& ciphertext) { return bind(ciphertext); });
  }
  template <class T>
  [[nodiscard]] std::vector<Encrypted<T, P>> bind(const CompactList<T, P>& list) const {
    detail::require_same_key(list.key_id(), key_id());
    return detail::map_indices(list.size(), [&](std::size_t i) { return bind(list.expand(i)); });
  }

  /// Makes a range of results, or just one, small for the way back to the client. It adds `noise::packed_list<P>`.
  template <class T>
  [[nodiscard]] PackedList<T, P> pack(const Encrypted<T, P>& value) const {
    return pack(std::span(&value, 1));
  }
  template <detail::List Values>
  [[nodiscard]] auto pack(const Values& values) const {
    using T = typename detail::EncryptedValue<std::ranges::range_value_t<Values>>::Type;
    return detail::pack_values<T>(*engine(), values);
  }

  /// A clear value in the form of an encrypted one. It hides nothing.
  template <class T>
  [[nodiscard]] Encrypted<T, P> constant(T value) const {
    return detail::make_constant(engine(), value);
  }

  /// `gates` is one gate for the whole batch, or one for each item.
  void gate(Outputs out, detail::OneOrMany<const Gate> gates, Inputs a, Inputs b) const {
    Batch::gate(engine(), out, gates, a, b);
  }
  void negate(Outputs out, Inputs in) const { Batch::negate(engine(), out, in); }
  void majority(Outputs out, Inputs a, Inputs b, Inputs c) const { Batch::majority(engine(), out, a, b, c); }
  void select(Outputs out, Inputs condition, Inputs if_true, Inputs if_false) const {
    Batch::mux(engine(), out, condition, if_true, if_false);
  }

  /// `tables` is one `Table` or `EncryptedTable` for the whole batch, or one for each item.
  template <class Out, class In, class Tables>
  void lookup(Out&& out, const In& in, const Tables& tables) const {
    static_assert(detail::is_table<typename decltype(as_span(tables))::value_type>,
                  "Evaluator::lookup takes a Table, which is built once from a callable");
    lookup_batch(engine(), as_span(out), as_const_span(in), as_const_span(tables));
  }

 private:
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

  [[nodiscard]] const detail::SharedEngine<P>& engine() const {
    if (!engine_) throw EmptyError("an Evaluator was used after it was moved from");
    return engine_;
  }

  detail::SharedEngine<P> engine_;
};

}  // namespace tfhepp2
