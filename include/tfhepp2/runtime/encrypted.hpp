#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/runtime/handles.hpp"
#include "tfhepp2/runtime/mistakes.hpp"
#include "tfhepp2/runtime/no_branching.hpp"
#include "tfhepp2/runtime/sample_words.hpp"
#include "tfhepp2/runtime/setting.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2 {

/// What the function of `evaluate` or `elementwise` gets in place of an `Encrypted<T, P>`. It has the same operations,
/// which are deferred until that call ends. Using it after that, or after a move, throws `EmptyError`.
template <class T>
class Symbol : public detail::isolated::NoBranching<T> {
 private:
  friend detail::Access;

  explicit Symbol(detail::Handle handle) : handle_(std::move(handle)) {}

  detail::Handle handle_;
};

/// An encrypted T that can be computed on. It shares ownership of its evaluator's keys, so it cannot dangle, and its
/// copies share its samples, so they cost next to nothing.
///
/// Operations never change their inputs, so threads may share a const value. They throw `KeyMismatchError` on operands
/// of different client keys, and `EmptyError` on a default-constructed or moved-from one.
template <class T, class P>
class Encrypted : public detail::isolated::NoBranching<T> {
  using Traits = detail::ValueTraits<T, P>;
  static_assert(Traits::blocks > 0);

 public:
  Encrypted() = default;

  /// Lets a function on `Encrypted` values be called inside `evaluate`. The value expires with the symbol. Throws
  /// `KeyMismatchError` if that is of another set.
  Encrypted(const Symbol<T>& symbol) : handle_(detail::Access::handle(symbol)) {  // NOLINT(*-explicit-*)
    if (backend_of(handle_).set != detail::set_identity<P>())
      throw KeyMismatchError("values of different parameter sets were mixed");
  }

  [[nodiscard]] bool empty() const noexcept { return !handle_.value; }
  [[nodiscard]] const KeyId& key_id() const { return backend_of(handle_).key_id; }

  /// The value as plain data, which `save` also uses. If it is pending, all that is pending runs. A sum of `Small`
  /// values is bootstrapped first, so that every `Ciphertext` of a type has the same bounds on its range and noise.
  [[nodiscard]] Ciphertext<T, P> ciphertext() const {
    if constexpr (detail::is_small<T>) {
      return Encrypted(reduced_small(handle_, T::bits)).unreduced();
    } else {
      return unreduced();
    }
  }

 private:
  friend detail::Access;

  explicit Encrypted(detail::Handle handle) : handle_(std::move(handle)) {}

  /// The blocks as they are, which is enough for decryption.
  [[nodiscard]] Ciphertext<T, P> unreduced() const {
    using Sample = Tlwe<RestingLwe<P>>;
    constexpr detail::Phase unit = detail::unit_of(table_bits<P>);
    const detail::BlockList& blocks = settled_blocks(handle_);
    if (detail::is_simulated(key_id())) {
      std::vector<detail::Phase> phases;
      phases.reserve(blocks.size());
      for (const detail::Block& block : blocks)
        phases.push_back(block.sample ? block.sample->clear : block.largest * unit);
      return detail::Access::construct<Ciphertext<T, P>>(std::move(phases), key_id());
    }
    std::vector<Sample> samples(blocks.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (blocks[i].sample) {
        detail::load_words(samples[i], blocks[i].sample->bytes.data());
      } else {
        samples[i].body() = detail::to_torus<typename Sample::Torus>(blocks[i].largest * unit);
      }
    }
    return {key_id(), std::move(samples)};
  }

  detail::Handle handle_;
};

}  // namespace tfhepp2
