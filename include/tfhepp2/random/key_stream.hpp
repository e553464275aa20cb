#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/random/seed.hpp"
#include "tfhepp2/simd/path.hpp"
#include "tfhepp2/simd/sliced_aes.hpp"
#include "tfhepp2/simd/vector_aes.hpp"

namespace tfhepp2::detail {

/// Whether a new `KeyStream` takes the CPU's AES instructions. A test may clear it, to run as on a CPU without them.
inline bool& uses_aes_instructions() {
  static bool uses = has_aes_instructions();
  return uses;
}

/// AES-256-CTR under a seed. On every CPU, no branch and no address depends on the seed, in the key schedule either.
/// Threads may share one.
class KeyStream {
 public:
  explicit KeyStream(const Seed& seed) : instructions_(uses_aes_instructions()) {
    // The key schedule of FIPS 197.
    for (std::size_t i = 0; i < 8; ++i) keys_[i] = get_little_endian<std::uint32_t>(&seed[4 * i]);
    for (std::size_t i = 8; i < keys_.size(); i += 4) {
      std::uint32_t word = substitute_word(keys_[i - 1]);
      if (i % 8 == 0) word = std::rotr(word, 8) ^ (1U << (i / 8 - 1));
      for (std::size_t j = i; j < i + 4; ++j) keys_[j] = word ^= keys_[j - 8];
    }
  }
  KeyStream(const KeyStream&) = default;
  KeyStream& operator=(const KeyStream&) = default;
  ~KeyStream() { wipe(keys_.data(), sizeof keys_); }

  /// Fills `out` from the counter `row` * 2^64 + `first` on.
  void write(std::span<std::byte> out, std::uint64_t row, std::uint64_t first) const {
#ifdef TFHEPP2_AES_INSTRUCTIONS
    if (instructions_) return native_aes::write_key_stream(out, keys_, row, first, {});
#endif
    sliced_aes::write_key_stream(out, keys_, row, first);
  }

  /// Fills `out` from the start of a row, on the widest vectors that `simd` allows, which prefetch `upcoming`.
  void write_row(std::span<std::byte> out, std::uint64_t row, [[maybe_unused]] Simd simd,
                 [[maybe_unused]] std::span<const std::byte> upcoming) const {
#ifdef __x86_64__
    if (instructions_ && has_vector_aes()) {
      if (simd == Simd::avx512) return vaes512::write_key_stream(out, keys_, row, 0, upcoming);
      if (simd == Simd::avx2) return vaes256::write_key_stream(out, keys_, row, 0, upcoming);
    }
#endif
    write(out, row, 0);
  }

 private:
  [[nodiscard]] std::uint32_t substitute_word(std::uint32_t word) const {
#ifdef TFHEPP2_AES_INSTRUCTIONS
    if (instructions_) return native_aes::substitute_word(word);
#endif
    return sliced_aes::substitute_word(word);
  }

  AesRoundKeys keys_{};
  [[maybe_unused]] bool instructions_;
};

}  // namespace tfhepp2::detail
