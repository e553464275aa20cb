#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/scheme/access.hpp"
#include "tfhepp2/scheme/block_engine.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/mistakes.hpp"
#include "tfhepp2/scheme/no_branching.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {
/// An encrypted T that can be computed on. It shares ownership of its evaluator's keys, so it cannot dangle.
///
/// Operations never change their inputs, so threads may share a const value. They throw `KeyMismatchError` on operands
/// of different client keys, and `EmptyError` on a default-constructed or moved-from one.
template <class T, class P>
class Encrypted : public detail::isolated::NoBranching<T> {
  using Traits = detail::ValueTraits<T, P>;
  static_assert(Traits::blocks > 0);

 public:
  [[nodiscard]] bool empty() const noexcept { return engine_ == nullptr; }
  [[nodiscard]] const KeyId& key_id() const { return detail::Access::engine(*this)->key_id(); }

  /// The value as plain data, which `save` also uses. A sum is bootstrapped first, so that every `Ciphertext` of a type
  /// has the same bounds on its range and noise.
  [[nodiscard]] Ciphertext<T, P> ciphertext() const {
    std::vector<Tlwe<RestingLwe<P>>> samples;
    for (const auto& block : detail::Access::blocks(*this)) samples.push_back(block.sample);
    if constexpr (detail::is_small<T>) {
      const auto& block = blocks_->front();
      if (block.largest > Traits::max || block.norm > Traits::norm) {
        const Table<T, T, P> identity([](T value) { return value; });
        engine_->lookup(
            1, [&](std::size_t) -> const auto& { return block; },
            [&](std::size_t) -> const auto& { return identity.test_vector(); },
            [&](std::size_t, const auto& sample) { samples[0] = sample; });
      }
    }
    return {key_id(), std::move(samples)};
  }

 private:
  friend detail::Access;
  detail::SharedEngine<P> engine_;
  detail::Owned<std::vector<detail::Block<P>>> blocks_;
};

namespace detail {

template <class T, class P>
Encrypted<T, P> make_constant(const SharedEngine<P>& engine, T value) {
  using Sample = Tlwe<RestingLwe<P>>;
  std::vector<Block<P>> blocks;
  for (std::size_t i = 0; i < ValueTraits<T, P>::blocks; ++i) {
    const unsigned message = ValueTraits<T, P>::message(value, i);
    blocks.push_back({Sample::trivial(encode<typename Sample::Torus, table_bits<P>>(message)), message, 0});
  }
  return Access::make<Encrypted<T, P>>(engine, std::move(blocks));
}

template <class T, class P>
void append_blocks(std::vector<const Block<P>*>& blocks, const SharedEngine<P>& engine, const Encrypted<T, P>& value) {
  require_same_key(value.key_id(), engine->key_id());
  for (const Block<P>& block : Access::blocks(value)) blocks.push_back(&block);
}

/// Checks one operand of a batch. Operations check all of theirs before they write anything.
template <class Out, class In, class P>
void require_operand(const char* what, const SharedEngine<P>& engine, std::span<Out> out, std::span<const In> in) {
  require_matching(what, out, in);
  for (const In& value : in) require_same_key(value.key_id(), engine->key_id());
}

}  // namespace detail
}  // namespace tfhepp2
