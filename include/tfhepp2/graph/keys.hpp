#pragma once

#include <cstdint>

namespace tfhepp2 {

/// What a server key holds. The optional keys include the default ones, and `|` joins them.
enum class Keys : std::uint8_t {
  /// Under 1 MB, and only for programs that take no rotation. A set that has no such programs gets `none`.
  requests = 4,
  none = 0,  ///< the default, with no optional keys
  /// For tables of 9 to 16 bits and `Array`; searches and reads of clear lists get faster too. This and the next need a
  /// set that names a `CircuitSet`, as `params::Integers` does.
  large_tables = 1,
  aes = 3,  ///< for AES and transciphering; it includes `large_tables`
  /// For faster products, decision trees, tables and hashes on values that are not fresh from the client. It needs a
  /// set that answers requests without rotations, as `params::Standard` does.
  quiet = 8
};

constexpr Keys operator|(Keys a, Keys b) {
  if (a == Keys::requests || b == Keys::requests) return a == Keys::requests ? b : a;
  return static_cast<Keys>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// Whether `keys` has all of `wanted`.
constexpr bool contains(Keys keys, Keys wanted) { return (keys | wanted) == keys; }

}  // namespace tfhepp2
