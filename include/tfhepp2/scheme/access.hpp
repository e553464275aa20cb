#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2::detail {

template <class P>
struct Block;
template <class P>
class BlockEngine;

template <class P>
using SharedEngine = std::shared_ptr<const BlockEngine<P>>;

/// The library's way into its public types, which name it as their friend.
struct Access {
  template <class T, class... Arguments>
  static T construct(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  template <class Key>
  static auto& further_keys(Key& server_key) {
    return server_key.further_;
  }

  template <class Key>
  static auto circuit_secrets(const Key& client_key) {
    return client_key.circuit_secrets();
  }

  template <class Key>
  static const auto& bits(const Key& aes_key) {
    return aes_key.bits_;
  }

  template <class AnyTable, class Key>
  static auto encrypt(const AnyTable& table, const Key& client_key, Random& random) {
    return table.encrypt_under(client_key, random);
  }

  template <class AnyTable>
  static const auto& outputs(const AnyTable& table) {
    return *table.outputs_;
  }

  template <class RingList>
  static const auto& slots(const RingList& list) {
    return *list.slots_;
  }

  template <class AnySymbol>
  static const auto& trace(const AnySymbol& symbol) {
    return *symbol.trace_;
  }

  template <class AnySymbol>
  static const auto& numeral(const AnySymbol& symbol) {
    return *symbol.numeral_;
  }

  // The rest is for an `Encrypted`.

  /// Throws `EmptyError` on an empty value, as does `block`.
  template <class Value>
  static const auto& engine(const Value& value) {
    if (value.empty())
      throw EmptyError("an empty Encrypted was used; get one from Evaluator::bind or Evaluator::constant");
    return value.engine_;
  }

  template <class Value>
  static const auto& block(const Value& value) {
    return blocks(value).front();
  }

  template <class Value>
  static auto blocks(const Value& value) {
    engine(value);
    return std::span(*value.blocks_);
  }

  template <class Value, class P>
  static Value make(SharedEngine<P> engine, std::vector<Block<P>> blocks) {
    Value value;
    value.engine_ = std::move(engine);
    *value.blocks_ = std::move(blocks);
    return value;
  }

  /// Sets a value of one block, in its own storage if it has any. `sample` may be that storage.
  template <class Value, class P>
  static void assign(Value& value, const SharedEngine<P>& engine, const Tlwe<RestingLwe<P>>& sample,
                     std::uint64_t largest, double norm) {
    if (value.empty()) value.blocks_ = Owned(std::vector<Block<P>>(1));
    Block<P>& own = value.blocks_->front();
    own.sample = sample;
    own.largest = largest;
    own.norm = norm;
    value.engine_ = engine;
  }

  /// For linear operations in place, on a value that is not empty.
  template <class Value>
  static auto& mutable_block(Value& value) {
    return value.blocks_->front();
  }
};

}  // namespace tfhepp2::detail
