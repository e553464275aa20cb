#pragma once

// A key of any design: gadget vectors of whatever polynomials an algorithm needs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/core/serializers.hpp"

namespace tfhepp2 {

/// The stored form of `Count` TRLevs: one seed for all masks, and the bodies.
template <class Ring, class G, std::size_t Count>
class SeededTrlevKey : public detail::SeededTrlevs<SeededTrlevKey<Ring, G, Count>, Ring, G, Count, true> {
 public:
  using SeededTrlevKey::SeededTrlevs::SeededTrlevs;

  /// `write(message, index)` writes the integer polynomial of TRLev `index` into N zeros, which are wiped afterwards.
  /// Any thread may call it, and more than once.
  static SeededTrlevKey generate(const TrlweKey<Ring>& key,
                                 detail::FunctionRef<void(std::span<std::int32_t>, std::size_t)> write, Random& random,
                                 Workspace& workspace) {
    return SeededTrlevKey::encrypt(key, random, workspace, [&](std::span<std::int32_t> message, std::size_t index) {
      std::ranges::fill(message, 0);
      write(message, index);
      return Ring::rank;
    });
  }
};

template <class Ring, class G, std::size_t Count>
struct detail::Serializer<SeededTrlevKey<Ring, G, Count>>
    : SeededSerializer<SeededTrlevKey<Ring, G, Count>, ObjectType::trlev_key, Ring, G, Number<Count>> {};

/// `Count` TRLevs, expanded for one SIMD path and for `gadget_product`. Immutable, so threads may share it.
template <class Ring, class G, std::size_t Count>
class TrlevKey {
  using Sample = FourierTrlev<Ring, G>;

 public:
  using Seeded = SeededTrlevKey<Ring, G, Count>;
  static constexpr std::size_t memory_bytes = Count * Sample::memory_bytes;

  TrlevKey(const SeededTrlevKey<Ring, G, Count>& seeded, Workspace& workspace, Simd simd = default_simd())
      : samples_(Sample::transform_all(Count, simd, workspace, [&](auto words, std::size_t index, std::size_t row) {
          seeded.expand_row(words, index * G::levels + row);
        })) {}

  /// Throws `RangeError` past the last.
  const Sample& operator[](std::size_t index) const {
    detail::require_index("TrlevKey", index, Count);
    return (*samples_)[index];
  }

 private:
  detail::Owned<std::vector<Sample>> samples_;
};

}  // namespace tfhepp2
