#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/random/seed.hpp"
#include "tfhepp2/simd/path.hpp"

namespace tfhepp2::detail {

/// Whether a new `KeyStream` takes the CPU's AES instructions. A test may clear it, to run as on a CPU without them.
TFHEPP2_COMPILED bool& uses_aes_instructions();

/// AES-256-CTR under a seed. On every CPU, no branch and no address depends on the seed, in the key schedule either.
/// Threads may share one.
class KeyStream {
 public:
  /// As much as the bitsliced cipher makes at a time.
  static constexpr std::size_t batch_bytes = 512;

  TFHEPP2_COMPILED explicit KeyStream(const Seed& seed);
  KeyStream(const KeyStream&) = default;
  KeyStream& operator=(const KeyStream&) = default;
  ~KeyStream() { wipe(keys_.data(), sizeof keys_); }

  /// Fills `out` from the counter `row` * 2^64 + `first` on. It takes the widest vectors that `simd` allows, which
  /// prefetch `upcoming`.
  TFHEPP2_COMPILED void write(std::span<std::byte> out, std::uint64_t row, std::uint64_t first,
                              Simd simd = Simd::portable, std::span<const std::byte> upcoming = {}) const;

 private:
  std::array<std::uint32_t, 60> keys_{};
  [[maybe_unused]] bool instructions_ = uses_aes_instructions();
};

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/random/key_stream.inl"
#endif
