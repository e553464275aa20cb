#pragma once

// What the full-domain bootstraps share. Their messages have `table_bits<P>` bits and no padding bit: m stands at
// m / 2^bits, so sums of messages wrap around.

#include <concepts>
#include <cstdint>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {

/// The torus point m / 2^Bits. Throws `RangeError` if m has more bits.
template <TorusElement T, unsigned Bits>
constexpr T encode_unpadded(std::uint64_t message) {
  static_assert(Bits >= 1 && Bits < 63 && Bits < detail::Arithmetic<T>::modulus_bits,
                "the message bits must fit in the torus word");
  if (message >> Bits != 0) detail::fail_message(message, Bits);
  return detail::Arithmetic<T>::from_fraction(static_cast<std::int64_t>(message), Bits);
}

/// The message nearest to `point`.
template <unsigned Bits, TorusElement T>
constexpr std::uint64_t decode_unpadded(T point) {
  static_assert(encode_unpadded<T, Bits>(0) == T{});
  return detail::Arithmetic<T>::to_fraction(point, Bits);
}

/// A function from the messages of the set P to themselves.
template <class P>
class FullDomainTable {
 public:
  using Torus = typename P::Ring::Torus;
  static constexpr unsigned size = 1U << table_bits<P>;

  /// Calls `function` once on each message. Throws `RangeError` if a result is no message.
  template <std::invocable<unsigned> Function>
  explicit FullDomainTable(Function function) : points_(size) {
    for (unsigned m = 0; m < size; ++m)
      points_.data()[m] = encode_unpadded<Torus, table_bits<P>>(static_cast<std::uint64_t>(function(m)));
  }

  /// The encoded entry m of the lower or the upper half. Throws `RangeError` past that half.
  [[nodiscard]] Torus at(bool upper, unsigned m) const {
    detail::require_index("table entry", m, size / 2);
    return points_.data()[upper ? size / 2 + m : m];
  }

 private:
  detail::Buffer<Torus> points_;
};

}  // namespace tfhepp2
