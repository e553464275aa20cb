#pragma once

// The generators that expand a public seed into the masks of a key. Each row has its own stream, which is the same on
// every machine and SIMD path; docs/reference/file-format.md defines them.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/base/modular.hpp"
#include "tfhepp2/params/shapes.hpp"
#include "tfhepp2/random/key_stream.hpp"
#include "tfhepp2/random/seed.hpp"
#include "tfhepp2/random/stream.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2::detail {

/// `fill(words, row, upcoming)` writes the start of a row's stream, and may prefetch as many bytes of `upcoming`
/// meanwhile. Threads may share an expander.
template <Masks M>
class MaskExpander;

template <>
class MaskExpander<Masks::aes> {
 public:
  explicit MaskExpander(const Seed& seed, Simd simd = Simd::portable) : cipher_(seed), simd_(simd) {}

  template <class T, std::size_t Extent>
  void fill(std::span<T, Extent> words, std::uint64_t row, Upcoming upcoming = {}) const {
    cipher_.write(std::as_writable_bytes(words), row, 0, simd_, upcoming);
    swap_if_big_endian(words);
  }

 private:
  KeyStream cipher_;
  Simd simd_;
};

template <>
class MaskExpander<Masks::shake256> {
 public:
  explicit MaskExpander(const Seed& seed, Simd /*simd*/ = Simd::portable) : seed_(seed) {}

  template <class T, std::size_t Extent>
  void fill(std::span<T, Extent> words, std::uint64_t row, Upcoming /*upcoming*/ = {}) const {
    std::array<std::uint8_t, 8> number{};
    put_little_endian(number.data(), row);
    shake256({reinterpret_cast<std::uint8_t*>(words.data()), words.size_bytes()}, {seed_, number});
    swap_if_big_endian(words);
  }

 private:
  Seed seed_;
};

template <>
class MaskExpander<Masks::insecure_xoroshiro> {
 public:
  explicit MaskExpander(const Seed& seed, Simd simd = Simd::portable)
      : start_(get_little_endian<std::uint64_t>(seed.data())), simd_(simd) {}

  template <class T, std::size_t Extent>
  void fill(std::span<T, Extent> words, std::uint64_t row, Upcoming upcoming = {}) const {
    constexpr std::size_t generators = 16;
    std::array<std::uint64_t, 2 * generators> state{};
    for (std::size_t i = 0; i < state.size(); ++i) state[i] = split_mix(row * state.size() + i);
    std::array<std::byte, 8 * generators> last{};
    const auto bytes = std::as_writable_bytes(words);
    const Lookahead ahead{reinterpret_cast<std::uintptr_t>(upcoming.empty() ? bytes.data() : upcoming.data()),
                          upcoming.size() < bytes.size() ? 0 : cache_line};
    dispatch(simd_, [&](auto path) {
      run_xoroshiro<generators>(path, bytes.data(), state.data(), bytes.size() / last.size(), ahead);
      run_xoroshiro<generators>(path, last.data(), state.data(), 1, ahead);
    });
    const auto rest = bytes.last(bytes.size() % last.size());
    std::copy_n(last.begin(), rest.size(), rest.begin());
    static_assert(std::endian::native == std::endian::little || always_false<T>,
                  "xoroshiro masks need a little-endian machine");
  }

 private:
  /// Output number `index` of SplitMix64, which seeds the generators.
  [[nodiscard]] std::uint64_t split_mix(std::uint64_t index) const {
    std::uint64_t x = start_ + (index + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27U) * 0x94d049bb133111eb;
    return x ^ x >> 31U;
  }

  std::uint64_t start_;
  Simd simd_;
};

/// The mask of a row. Modulo a prime, each word is cut to the prime's bits. One that is then too large is replaced by
/// the next that is not from a second stream, that of the row 2^63 further on.
template <Masks M, class T, std::size_t Extent>
void expand_mask(std::span<T, Extent> mask, const Seed& seed, std::uint64_t row) {
  MaskExpander<M>(seed).fill(mask, row);
  if constexpr (IsModular<T>) {
    std::optional<Stream> spare;
    for (T& word : mask) {
      while ((word.value &= std::bit_ceil(T::modulus) - 1) >= T::modulus) {
        if (!spare) spare.emplace(seed, row | std::uint64_t{1} << 63U);
        spare->fill(std::span(&word.value, 1));
      }
    }
  }
}

}  // namespace tfhepp2::detail
