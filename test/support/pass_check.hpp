#pragma once

// Checks each pass on words against the interpreter.

#include <cstdint>
#include <stdexcept>
#include <string>

#include "tfhepp2/ir/text.hpp"
#include "tfhepp2/runtime/runtime.hpp"

namespace test {

/// In turn: all zero, all ones, small numbers that are often equal, numbers just below a wrap, and any.
inline tfhepp2::detail::WideInteger trial_input(unsigned trial, int number) {
  using namespace tfhepp2::detail;
  std::uint64_t draw = hash_in(hash_in(trial, 1), static_cast<unsigned>(number));
  if (trial < 2) return WideInteger::of(-static_cast<int>(trial));
  if (trial < 6) return WideInteger::of(static_cast<int>(draw >> 61U) - (trial < 4 ? 0 : 5));
  WideInteger value;
  for (int word = 0; word < 4; ++word) value = value.shifted(64) + WideInteger::of(draw = hash_in(draw, 1));
  return value;
}

/// A `PassObserver` that throws `std::logic_error` if a pass changes an output.
inline void check_pass(const char* pass, const tfhepp2::detail::Program& before,
                       const tfhepp2::detail::Program& after) {
  using namespace tfhepp2::detail;
  for (unsigned trial = 0; trial < 10; ++trial) {
    const auto input = [&](int number) { return trial_input(trial, number); };
    if (interpret(before, input) != interpret(after, input))
      throw std::logic_error(std::string(pass) + " changed the meaning of\n" + to_text(before) + "to that of\n" +
                             to_text(after));
  }
}

}  // namespace test
