#pragma once

// AES under one encrypted key, as operations on values.

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/runtime/backend.hpp"

namespace tfhepp2::detail::aes {

inline void require_keys(const Backend& backend) {
  if (!contains(backend.keys, Keys::aes)) throw MissingKeyError("AES needs a server key made by server_key(Keys::aes)");
}

/// What counter mode keeps from one block to the next. Its input is public, so round 1 needs no bootstrap: the
/// selectors of the first round key look up a table that is permuted by the counter. A column after it depends on four
/// counter bytes only, so its lookups of round 2 hold for as long as those stay the same.
struct CounterColumn {
  std::array<std::uint8_t, 4> bytes{};
  Handle looked_up;
};
using CounterColumns = std::array<CounterColumn, 4>;

/// Threads may share one.
class KeyedCipher {
 public:
  /// `key` has the bits of the first round key, or of all, as entries. `log2_failure` bounds each rotation.
  TFHEPP2_COMPILED KeyedCipher(const Handle& key, double log2_failure);

  [[nodiscard]] const SharedRuntime& runtime() const { return forward_.round_keys.runtime; }

  /// The cipher or its inverse on whole blocks, a value for each byte.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<Handle> apply(Direction direction, std::size_t count,
                                                           FunctionRef<const Handle&(std::size_t)> byte) const;

  /// The bytes of the key stream from `skipped` on, each XORed with a mask.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<Handle> key_stream(CounterColumns& kept, const AesBlock& counter,
                                                                std::size_t skipped,
                                                                std::span<const std::uint8_t> masks) const;

 private:
  /// What a direction needs of the key, in the order of its rounds.
  struct Schedule {
    Handle round_keys;
    Handle last_key;  ///< as selectors
    SharedTable round_table;
    SharedTable last_table;
  };

  [[nodiscard]] TFHEPP2_COMPILED const Schedule& inverse() const;

  double log2_failure_;
  std::array<std::uint8_t, 256> box_ = Direction{false}.box();
  Schedule forward_;
  Handle first_key_;  ///< as selectors
  mutable std::mutex mutex_;
  mutable std::optional<Schedule> inverse_;
};

/// One integer of the blocks of several, the lowest first.
TFHEPP2_COMPILED Handle concatenate(std::span<const Handle> parts);

}  // namespace tfhepp2::detail::aes

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/aes/keyed_cipher.inl"
#endif
