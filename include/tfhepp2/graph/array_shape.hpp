#pragma once

// How an `Array` holds its digits, and how much noise it may gather.
//
// A digit takes two coefficients. The first stands at its `gray_place`, and one rotation reads it while it is within an
// eighth of a turn. The second holds the low bit of that place, at half a turn. With it the first can be read while it
// is within a quarter turn, which is four times the variance, and so four times the writes between two refreshes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/graph/model.hpp"
#include "tfhepp2/graph/ring_layout.hpp"

namespace tfhepp2::detail {

inline constexpr std::size_t most_array_size = std::size_t{1} << 24U;

/// The noise of an array, in CMUXes. A refresh goes through its elements from the first on, a few with each write.
struct Wear {
  double most = 0;            ///< of the noisiest coefficient
  std::size_t refreshed = 0;  ///< the elements that a refresh under way has done
  double young = 0;           ///< the most among those

  friend bool operator==(const Wear&, const Wear&) = default;
};

struct ArrayShape {
  CircuitModel model;
  std::size_t digits;  ///< of an element
  std::size_t size;

  [[nodiscard]] RingLayout layout() const { return {model.degree, 2 * digits}; }
  [[nodiscard]] std::size_t polynomials() const { return layout().polynomials(size); }

  /// The wear of an array that was just packed. A fresh encryption has less.
  [[nodiscard]] double least_wear() const { return model.packing; }

  /// Whether an entry can be read from a coefficient of this wear, under so many selectors. A write reads the old
  /// element under its own selectors, so each may serve twice. A refresh adds a rotation's noise.
  [[nodiscard]] bool reads(double wear, double depth, Phase margin) const {
    return model.reads(wear + depth + model.packing, margin, 2);
  }

  /// Whether an entry can be read under every selector of an index, for a wear that is rounded up as a file has it.
  [[nodiscard]] bool allows(double wear) const { return reads(std::ceil(wear), index_bits(size) + 1, bit_margin); }

  /// Every coefficient gains the noise of the way down, and of the packing. The element that is written loses its
  /// old noise with its old value, and gains that of having been read.
  [[nodiscard]] double after_write(double wear, double depth) const {
    return std::max(wear, depth) + depth + model.packing;
  }

  [[nodiscard]] Wear after_write(const Wear& wear, double depth) const {
    return {after_write(wear.most, depth), wear.refreshed, wear.refreshed > 0 ? after_write(wear.young, depth) : 0};
  }

  /// Once so many next elements are refreshed. Others in their ring samples gain the noise of a packing.
  [[nodiscard]] Wear after_refresh(const Wear& wear, std::size_t count) const {
    const double young = wear.refreshed == 0 ? least_wear() : wear.young + model.packing;
    return wear.refreshed + count == size ? Wear{young}
                                          : Wear{wear.most + model.packing, wear.refreshed + count, young};
  }

  /// The largest wear that it allows.
  [[nodiscard]] double most_wear() const {
    double most = 0;
    for (int power = 31; power >= 0; --power) {
      if (const double more = most + std::ldexp(1.0, power); allows(more)) most = more;
    }
    return most;
  }

  /// How many elements to refresh before a write: an even share of those that are left, over the writes that the others
  /// can still bear. A file rounds the wear up, so each write counts as if it were saved.
  ///
  /// A refresh starts at 3/4 of the most wear, and so leaves 1/4. It then lasts a third of the time from one start to
  /// the next, and none of its writes takes much over three times the mean.
  [[nodiscard]] std::size_t due(const Wear& wear, double depth) const {
    const double limit = most_wear();
    const double writes = std::floor((limit - std::max(wear.most, depth)) / std::ceil(depth + 2 * model.packing));
    if (writes < 1) return size - wear.refreshed;
    if (wear.refreshed == 0 && wear.most < 0.75 * limit) return 0;
    return (size - wear.refreshed) / (static_cast<std::size_t>(writes) + 1);
  }

  /// Throws `SizeError` past the limit, and `RangeError` if not even one write would be safe.
  void require_sound() const {
    if (size > most_array_size)
      throw SizeError("an Array has at most " + std::to_string(most_array_size) + " elements, not " +
                      std::to_string(size));
    if (!allows(after_write(least_wear(), index_bits(size) + 1)))
      throw RangeError("this parameter set is too noisy for an Array of " + std::to_string(size) + " elements");
  }
};

}  // namespace tfhepp2::detail
