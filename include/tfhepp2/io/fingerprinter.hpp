#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/endian.hpp"

namespace tfhepp2::detail {

using Fingerprint = std::array<std::uint8_t, 16>;

/// Hashes a list of parameter values into a fingerprint.
class Fingerprinter {
 public:
  /// Every number counts as an IEEE double, so that the type of a struct's member does not matter.
  template <class... Numbers>
  Fingerprinter& numbers(Numbers... values) {
    for (const double value : {static_cast<double>(values)...}) add(value);
    return *this;
  }

  Fingerprinter& text(std::string_view text) {
    numbers(text.size());
    bytes_ += text;
    return *this;
  }

  [[nodiscard, gnu::cold]] Fingerprint finish() const {
    const Checksum digest =
        sha256([&](Sink sink) { sink({reinterpret_cast<const std::uint8_t*>(bytes_.data()), bytes_.size()}); });
    Fingerprint fingerprint{};
    std::copy_n(digest.begin(), fingerprint.size(), fingerprint.begin());
    return fingerprint;
  }

 private:
  [[gnu::noinline]] void add(double value) {
    bytes_.append(8, 0);
    put_little_endian(reinterpret_cast<std::uint8_t*>(&bytes_[bytes_.size() - 8]), std::bit_cast<std::uint64_t>(value));
  }

  std::string bytes_;
};

}  // namespace tfhepp2::detail
