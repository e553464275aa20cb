#pragma once

// AES keys and blocks on the command line.

#include <tfhepp2/aes/cipher.hpp>

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

#include "arguments.hpp"

namespace example {

/// Throws `UsageError`, naming `what`, unless `text` is 32 hexadecimal digits, in either case.
inline tfhepp2::AesBlock parse_block(const std::string& what, std::string_view text) {
  if (text.size() != 32) throw UsageError(what + " must be 32 hexadecimal digits, not " + std::to_string(text.size()));
  if (const std::size_t bad = text.find_first_not_of("0123456789abcdefABCDEF"); bad != std::string_view::npos) {
    throw UsageError(what + " has '" + text[bad] + "' at position " + std::to_string(bad + 1) +
                     ", which is no hexadecimal digit");
  }
  tfhepp2::AesBlock block{};
  for (std::size_t i = 0; i < block.size(); ++i) std::from_chars(&text[2 * i], &text[2 * i] + 2, block[i], 16);
  return block;
}

}  // namespace example
