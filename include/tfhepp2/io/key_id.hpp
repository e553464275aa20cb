#pragma once

// Which client key an object belongs to.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2 {

/// Names a client key, and is carried by all that is made under it. It is public and says nothing of the key.
struct KeyId : std::array<std::uint8_t, 16> {};

namespace detail {

inline std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string text;
  for (const unsigned byte : bytes) text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return text;
}

}  // namespace detail

/// 32 hexadecimal digits.
inline std::string to_string(const KeyId& key_id) { return detail::to_hex(key_id); }

inline std::ostream& operator<<(std::ostream& out, const KeyId& key_id) { return out << to_string(key_id); }

namespace detail {

inline void require_same_key(const KeyId& a, const KeyId& b) {
  if (a != b) throw KeyMismatchError("objects that were made under different client keys were mixed");
}

/// The identifier of a constant that belongs to no key, such as the count of an empty range. Its samples have no masks,
/// so every key opens them.
inline constexpr KeyId keyless_id{{'n', 'e', 'e', 'd', 's', ' ', 'n', 'o', ' ', 'k', 'e', 'y'}};

/// The key that two values are under. Throws `KeyMismatchError` if there is none.
inline KeyId shared_key(const KeyId& a, const KeyId& b) {
  if (a != keyless_id && b != keyless_id) require_same_key(a, b);
  return a == keyless_id ? b : a;
}

/// The identifier of a simulated key starts with this. That of a real one does with the probability 2^-96.
inline constexpr std::string_view simulated_prefix = "simulated id";

inline bool is_simulated(const KeyId& key_id) {
  return std::equal(simulated_prefix.begin(), simulated_prefix.end(), key_id.begin());
}

inline void require_real(const KeyId& key_id, const char* refusal) {
  if (is_simulated(key_id)) throw SimulationError(std::string("what belongs to ClientKey::simulated() ") + refusal);
}

}  // namespace detail
}  // namespace tfhepp2

/// @cond
// Of all its bytes, since a sender can choose them.
template <>
struct std::hash<tfhepp2::KeyId> {
  std::size_t operator()(const tfhepp2::KeyId& key_id) const noexcept {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(key_id.data()), key_id.size()});
  }
};
/// @endcond
