#pragma once

// AES under one encrypted key, as operations on values.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/runtime/record.hpp"

namespace tfhepp2::detail::aes {

inline void require_keys(const Backend& backend) {
  if (!contains(backend.keys, Keys::aes)) throw MissingKeyError("AES needs a server key made by server_key(Keys::aes)");
}

/// What counter mode keeps from one block to the next. Its input is public, so round 1 needs no bootstrap: the
/// selectors of the first round key look up a table that is permuted by the counter. A column after it depends on four
/// counter bytes only, so its lookups of round 2 hold for as long as those stay the same.
struct CounterColumn {
  AesBlock bytes{};
  Handle looked_up;
};
using CounterColumns = std::array<CounterColumn, 4>;

/// Threads may share one.
class KeyedCipher {
 public:
  /// `key` has the bits of the first round key, or of all, as entries. `log2_failure` bounds each rotation.
  TFHEPP2_COMPILED KeyedCipher(const Handle& key, double log2_failure);

  [[nodiscard]] const SharedRuntime& runtime() const { return keys_[0].runtime; }

  /// The cipher or its inverse on one block, a value for each byte.
  [[nodiscard]] TFHEPP2_COMPILED Handles apply(Direction direction, std::span<const Handle> bytes) const;

  /// The bytes of a block of the key stream from `first` on, each XORed with a mask.
  [[nodiscard]] TFHEPP2_COMPILED Handles key_stream(CounterColumns& kept, const AesBlock& counter, std::size_t first,
                                                    std::span<const std::uint8_t> masks) const;

 private:
  double log2_failure_;
  Handles keys_;  ///< all round keys as entries, and the first and the last as selectors
};

}  // namespace tfhepp2::detail::aes

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/aes/keyed_cipher.inl"
#endif
