#pragma once

// Selection by a secret bit.

#include <cstdint>
#include <type_traits>

namespace tfhepp2::detail {

/// All ones if the low bit is set, else zero. The optimiser cannot see that, so it cannot turn a use into a branch.
constexpr std::uint64_t bit_mask(std::uint64_t bit) {
  std::uint64_t mask = 0 - (bit & 1U);
  if (!std::is_constant_evaluated()) __asm__("" : "+r"(mask));
  return mask;
}

}  // namespace tfhepp2::detail
