#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/endian.hpp"

namespace tfhepp2 {

/// 256 bits from which a stream of any length is expanded.
using Seed = std::array<std::uint8_t, 32>;

namespace detail {

/// A seed that must stay secret: move-only, and wiped.
class SecretSeed {
 public:
  SecretSeed() = default;
  explicit SecretSeed(const Seed& seed) { bytes() = seed; }

  [[nodiscard]] Seed& bytes() { return *seed_.data(); }
  [[nodiscard]] const Seed& bytes() const { return *seed_.data(); }

  /// SHAKE256(seed, index as 8 little-endian bytes, label). Other labels or indices give independent seeds.
  [[nodiscard]] SecretSeed derive(std::string_view label, std::uint64_t index = 0) const {
    std::array<std::uint8_t, 8> counter{};
    put_little_endian(counter.data(), index);
    SecretSeed child;
    shake256(child.bytes(), {bytes(), counter, {reinterpret_cast<const std::uint8_t*>(label.data()), label.size()}});
    return child;
  }

 private:
  SecretBuffer<Seed> seed_{1};
};

}  // namespace detail
}  // namespace tfhepp2
