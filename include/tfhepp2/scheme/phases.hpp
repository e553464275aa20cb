#pragma once

// Between the phases of a graph and the words of a torus.

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

template <class T>
constexpr T to_torus(std::int64_t phase) {
  constexpr unsigned bits = sizeof(T) < 4 && TorusWord<T> ? 8 * sizeof(T) : turn_bits;
  return Arithmetic<T>::from_fraction(phase >> (turn_bits - bits), bits);
}

/// The multiple of `unit` that is nearest to a point.
template <class T>
Phase nearest_phase(T point, Phase unit) {
  return static_cast<Phase>(Arithmetic<T>::to_fraction(point, exact_log2(static_cast<std::size_t>(turn / unit)))) *
         unit;
}

/// Ring samples as `TableData::hidden` has them.
template <class Ring>
LeanVector<std::byte> hidden_bytes(std::span<const Trlwe<Ring>> vectors) {
  LeanVector<std::byte> bytes;
  for (const Trlwe<Ring>& vector : vectors) {
    const std::span<const std::byte> own = std::as_bytes(vector.words());
    bytes.append(own.data(), own.data() + own.size());
  }
  return bytes;
}

/// The table of a node that rotates an encrypted test vector over so many bits. The secrets of a simulated key are
/// zero, so the simulator reads its entries off the body.
template <class Ring>
SharedTable hidden_table(const Trlwe<Ring>& vector, unsigned bits, bool simulated) {
  TableData table{.hidden = hidden_bytes<Ring>({&vector, 1})};
  if (simulated) {
    table.shift = unit_of(bits) / 2;
    for (std::size_t m = 0; m >> bits == 0; ++m)
      table.entries.push_back(nearest_phase(vector.body()[m * (Ring::degree >> bits)], unit_of(bits)));
  }
  return share(std::move(table));
}

}  // namespace tfhepp2::detail
