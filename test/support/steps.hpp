#pragma once

// The binary operations by number, on encrypted values and on exact clear ones.

#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <array>

namespace test {

inline constexpr unsigned step_count = 14;

template <class T, class A, class B>
auto encrypted_step(unsigned operation, const A& a, const B& b) {
  using namespace tfhepp2;
  switch (operation) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return a * b;
    case 3: return a / b;
    case 4: return a % b;
    case 5: return a & b;
    case 6: return a | b;
    case 7: return a ^ b;
    case 8: return a << (b & 15);
    case 9: return a >> (b & 15);
    case 10: return min(a, b);
    case 11: return max(a, b);
    case 12: return select(a <= b, b, a);
    default: return cast<T>(a != b) + cast<T>(a > b);
  }
}

inline tfhepp2::Int128 clear_step(unsigned operation, tfhepp2::Int128 a, tfhepp2::Int128 b) {
  const std::array<tfhepp2::Int128, step_count> results{a + b,
                                                        a - b,
                                                        a * b,
                                                        b == 0 ? -1 : a / b,
                                                        b == 0 ? a : a % b,
                                                        a & b,
                                                        a | b,
                                                        a ^ b,
                                                        a * (1 << (b & 15)),
                                                        a >> (b & 15),
                                                        std::min(a, b),
                                                        std::max(a, b),
                                                        std::max(a, b),
                                                        (a != b ? 1 : 0) + (a > b ? 1 : 0)};
  return results.at(operation);
}

}  // namespace test
