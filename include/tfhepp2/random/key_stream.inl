#pragma once

// The definitions of key_stream.hpp, which is included first.

#include <bit>

#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/simd/sliced_aes.hpp"
#include "tfhepp2/simd/vector_aes.hpp"

namespace tfhepp2::detail {

static_assert(KeyStream::batch_bytes == sizeof(sliced_aes::State));

TFHEPP2_COMPILED bool& uses_aes_instructions() {
  static bool uses = has_aes_instructions();
  return uses;
}

// The key schedule of FIPS 197.
TFHEPP2_COMPILED KeyStream::KeyStream(const Seed& seed) {
  const auto substitute_word = [&](std::uint32_t word) {
#ifdef TFHEPP2_AES_INSTRUCTIONS
    if (instructions_) return native_aes::substitute_word(word);
#endif
    return sliced_aes::substitute_word(word);
  };
  for (std::size_t i = 0; i < 8; ++i) keys_[i] = get_little_endian<std::uint32_t>(&seed[4 * i]);
  for (std::size_t i = 8; i < keys_.size(); i += 4) {
    std::uint32_t word = substitute_word(keys_[i - 1]);
    if (i % 8 == 0) word = std::rotr(word, 8) ^ (1U << (i / 8 - 1));
    for (std::size_t j = i; j < i + 4; ++j) keys_[j] = word ^= keys_[j - 8];
  }
}

TFHEPP2_COMPILED void KeyStream::write(std::span<std::byte> out, std::uint64_t row, std::uint64_t first,
                                       [[maybe_unused]] Simd simd,
                                       [[maybe_unused]] std::span<const std::byte> upcoming) const {
#ifdef __x86_64__
  if (instructions_ && has_vector_aes()) {
    if (simd == Simd::avx512) return vaes512::write_key_stream(out, keys_, row, first, upcoming);
    if (simd == Simd::avx2) return vaes256::write_key_stream(out, keys_, row, first, upcoming);
  }
#endif
#ifdef TFHEPP2_AES_INSTRUCTIONS
  if (instructions_) return native_aes::write_key_stream(out, keys_, row, first, {});
#endif
  sliced_aes::write_key_stream(out, keys_, row, first);
}

}  // namespace tfhepp2::detail
