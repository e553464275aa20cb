#pragma once

// Functions of up to six bits. Bit m of a `Truth` is the value where variable i is bit i of m.

#include <array>
#include <cstddef>
#include <cstdint>

namespace tfhepp2::detail {

using Truth = std::uint64_t;
inline constexpr std::size_t most_variables = 6;

inline constexpr std::array<Truth, most_variables> variable_truth{0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                                                  0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                                                  0xffff0000ffff0000, 0xffffffff00000000};

/// The function with variable i fixed.
constexpr Truth cofactor(Truth truth, std::size_t i, bool value) {
  const Truth kept = truth & (value ? variable_truth[i] : ~variable_truth[i]);
  return kept | (value ? kept >> (1U << i) : kept << (1U << i));
}

constexpr bool depends_on(Truth truth, std::size_t i) { return cofactor(truth, i, false) != cofactor(truth, i, true); }

/// Whether it is variable i XOR a function of the others.
constexpr bool is_linear_in(Truth truth, std::size_t i) {
  return cofactor(truth, i, false) == ~cofactor(truth, i, true);
}

/// The function with variable `from` renamed to `to`, on which it does not depend.
constexpr Truth renamed(Truth truth, std::size_t from, std::size_t to) {
  return (cofactor(truth, from, true) & variable_truth[to]) | (cofactor(truth, from, false) & ~variable_truth[to]);
}

}  // namespace tfhepp2::detail
