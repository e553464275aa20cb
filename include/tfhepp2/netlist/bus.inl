#pragma once

// The definitions of bus.hpp, which is included first.

#include <algorithm>
#include <cstddef>
#include <vector>

#include "tfhepp2/integer/integer_recording.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<Handle> split_into_bits(const IntegerOperand& x) {
  const IntegerRecording recording({&x, 1});
  Builder builder(recording.graph());
  std::vector<Handle> bits;
  for (const Wire& digit : recording.numeral(x).digits) {
    for (const Wire& bit :
         builder.lookups(digit, [](int value) { return value % 2; }, [](int value) { return value / 2; })) {
      if (bits.size() < x.shape.bits) bits.push_back(recording.make(bit));
    }
  }
  recording.finish();
  return bits;
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle join_bits(const std::vector<Handle>& bits, const ValueType& type) {
  const auto operands = map_list(bits, [](const Handle& bit) { return IntegerOperand::of(bit, value_type<bool>); });
  const IntegerRecording recording(operands);
  Builder builder(recording.graph());
  const auto bit = [&](std::size_t i) {
    const bool is_there = i < bits.size() || (type.shape().is_signed && i < type.bits);
    return is_there ? recording.read(bits[std::min(i, bits.size() - 1)])[0] : Wire{};
  };
  LeanVector<Wire> digits;
  for (std::size_t i = 0; i < type.bits; i += 2) {
    const Wire digit = bit(i) + 2 * bit(i + 1);
    digits.push_back(builder.readable(digit) ? digit : builder.clean(bit(i)) + 2 * builder.clean(bit(i + 1)));
  }
  Handle result = recording.make_numbers(digits, {&type, 1})[0];
  recording.finish();
  return result;
}

}  // namespace tfhepp2::detail
