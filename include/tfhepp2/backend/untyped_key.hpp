#pragma once

// From the types of a parameter set to the numbers that a device takes.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/backend/device.hpp"
#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

template <class Strategy>
inline constexpr bool is_plain_rotation = std::same_as<Strategy, rotation::Cggi<>>;
template <unsigned Bits>
inline constexpr bool is_plain_rotation<rotation::Unfolded<Bits>> = true;
template <unsigned Extension>
inline constexpr bool is_plain_rotation<rotation::Blockwise<Extension>> = true;

template <class P>
inline constexpr UntypedSet untyped_set{.shape = set_shape<P>,
                                        .has_plain_rotation = is_plain_rotation<typename RotationTraits<P>::Strategy>,
                                        .marks = takes_integers<P>};

/// The rows must outlive the result.
template <class Torus, std::size_t Rows, std::size_t MaskSize, std::size_t BodySize, Masks M>
UntypedRows untyped_rows(const SeededRows<Torus, Rows, MaskSize, BodySize, M>& rows) {
  const auto expand = [&]([[maybe_unused]] std::span<std::uint64_t> words, [[maybe_unused]] std::size_t row) {
    if constexpr (TorusWord<Torus>) {  // no device takes a set modulo a prime
      std::vector<Torus> own(words.size());
      rows.expand_row(own, row);
      std::ranges::transform(own, words.begin(), [](Torus word) { return rescale<std::uint64_t>(word); });
    }
  };
  return {.count = Rows, .words = MaskSize + BodySize, .expand = expand};
}

template <class P>
std::unique_ptr<const DeviceKey> load_key(const Device& device, const SeededBootstrapKey<P>& key,
                                          Workspace& workspace) {
  return device.load(untyped_set<P>, untyped_rows(key.rotation), untyped_rows(key.key_switch), workspace);
}

}  // namespace tfhepp2::detail
