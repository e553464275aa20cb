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

/// `Count` TRLevs, expanded for one SIMD path and for `gadget_product`. Immutable, so threads may share it.
template <class Ring, class G, std::size_t Count>
class TrlevKey {
  using Sample = FourierTrlev<Ring, G>;

 public:
  /// The stored form of `Count` TRLevs: one seed for all masks, and the bodies.
  class Seeded : public detail::SeededTrlevs<Seeded, Ring, G, Count, true> {
   public:
    using Seeded::SeededTrlevs::SeededTrlevs;
    using SavedAs = detail::SeededSerializer<Seeded, detail::ObjectType::trlev_key, Ring, G, detail::Number<Count>>;

    /// `write(message, index)` writes the integer polynomial of TRLev `index` into N zeros, which are wiped afterwards.
    /// Any thread may call it, and more than once.
    static Seeded generate(const TrlweKey<Ring>& key,
                           detail::FunctionRef<void(std::span<std::int32_t>, std::size_t)> write, Random& random,
                           Workspace& workspace) {
      return Seeded::encrypt(key, random, workspace, [&](std::span<std::int32_t> message, std::size_t index) {
        std::ranges::fill(message, 0);
        write(message, index);
        return Ring::rank;
      });
    }
  };

  static constexpr std::size_t memory_bytes = Count * Sample::memory_bytes;

  TrlevKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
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
