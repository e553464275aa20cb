#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <concepts>
#include <cstddef>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2 {

namespace detail {

inline constexpr std::size_t most_text_capacity = 4096;

/// Throws `RangeError` on a zero byte, which stands for padding.
constexpr void require_no_padding(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw RangeError("a text cannot hold a zero byte");
}

/// Block i of a text, which is one number whose first byte is the most significant. So texts sort as numbers do.
constexpr unsigned text_digit(std::span<const char> bytes, std::size_t i) {
  return static_cast<unsigned char>(bytes[bytes.size() - 1 - i / 4]) >> 2 * (i % 4) & 3U;
}

/// A string is a range, whose encryption has as many parts as it has bytes.
template <class Range>
constexpr void refuse_string() {
  static_assert(!std::convertible_to<const Range&, std::string_view>,
                "an encrypted string would show its length: wrap it in a Text<N>, or pass std::span(bytes)");
}

}  // namespace detail

/// A clear text of at most `Capacity` bytes, to be encrypted or decrypted. It is padded with zeros, so its encryption
/// shows the capacity and not the length. Bytes pass as they are, so UTF-8 does too.
template <std::size_t Capacity>
class Text {
  static_assert(Capacity >= 1 && Capacity <= detail::most_text_capacity, "Text has a capacity of 1 to 4096 bytes");

 public:
  using Bytes = std::array<char, Capacity>;
  static constexpr std::size_t capacity = Capacity;

  constexpr Text() = default;

  /// Throws `SizeError` if it does not fit, and `RangeError` on a zero byte.
  template <std::convertible_to<std::string_view> String>
  constexpr Text(const String& text) {  // NOLINT(*-explicit-*): it is written as a string
    const std::string_view given = text;
    if (given.size() > Capacity) {
      throw SizeError("a text of " + std::to_string(given.size()) + " bytes does not fit in Text<" +
                      std::to_string(Capacity) + ">");
    }
    detail::require_no_padding(given);
    std::copy(given.begin(), given.end(), bytes_.begin());
  }

  /// The bytes from the first zero on are padding, and become zeros. No branch depends on a byte.
  static constexpr Text from_bytes(const Bytes& bytes) {
    Text text;
    unsigned kept = 0xffU;
    for (std::size_t i = 0; i < Capacity; ++i) {
      const auto byte = static_cast<unsigned char>(bytes[i]);
      kept &= (0U - byte) >> 8U;  // the negation has its upper bits set unless the byte is zero
      text.bytes_[i] = static_cast<char>(byte & kept);
    }
    return text;
  }
  /// With the padding.
  [[nodiscard]] constexpr const Bytes& bytes() const { return bytes_; }

  [[nodiscard]] constexpr std::size_t size() const {
    return static_cast<std::size_t>(std::find(bytes_.begin(), bytes_.end(), '\0') - bytes_.begin());
  }
  [[nodiscard]] constexpr bool empty() const { return bytes_[0] == '\0'; }
  [[nodiscard]] std::string str() const { return {bytes_.data(), size()}; }
  /// It is valid for as long as this text is.
  constexpr operator std::string_view() const { return {bytes_.data(), size()}; }  // NOLINT(*-explicit-*)

  template <std::convertible_to<std::string_view> String>
  constexpr bool operator==(const String& other) const {
    return std::string_view(*this) == std::string_view(other);
  }
  template <std::convertible_to<std::string_view> String>
  constexpr std::strong_ordering operator<=>(const String& other) const {
    return std::string_view(*this) <=> std::string_view(other);
  }
  friend std::ostream& operator<<(std::ostream& out, const Text& text) { return out << std::string_view(text); }

 private:
  Bytes bytes_{};
};

/// A literal fills its text.
template <std::size_t Size>
Text(const char (&)[Size]) -> Text<std::max<std::size_t>(Size - 1, 1)>;

namespace detail {

template <class T>
inline constexpr bool is_text = false;
template <std::size_t Capacity>
inline constexpr bool is_text<Text<Capacity>> = true;

}  // namespace detail
}  // namespace tfhepp2
