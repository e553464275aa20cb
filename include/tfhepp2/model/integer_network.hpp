#pragma once

// A network on integers. Its units are numbered as those of a `RealNetwork` are.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/model/trained_model.hpp"

namespace tfhepp2::detail {

/// A step of a feature is 2^-32 of a turn, so the rungs of a sum of features go up to 31.
inline constexpr unsigned feature_shift = 2;

/// Some bits of a weighted sum x of units: (x - origin) / 2^shift, rounded down and kept within so many bits.
struct IntegerSum {
  struct Term {
    std::uint32_t unit;
    std::int32_t weight;
  };

  std::vector<Term> terms = {};  ///< by rising unit
  LinearRange range = {};        ///< of x
  std::int64_t origin = 0;
  unsigned shift = 0;
  unsigned bits = 0;

  [[nodiscard]] std::int64_t read(std::int64_t x) const {
    return std::clamp<std::int64_t>((x - origin) >> shift, 0, (std::int64_t{1} << bits) - 1);
  }

  [[nodiscard]] std::int64_t of(std::span<const std::int64_t> codes) const {
    std::int64_t x = 0;
    for (const auto& [unit, weight] : terms) x += weight * codes[unit];
    return read(x);
  }
};

struct IntegerNetwork {
  /// The largest of its sums, through the table of its channel.
  struct Unit {
    std::vector<IntegerSum> sums;
    std::uint32_t channel;
  };
  struct Score {
    IntegerSum sum;
    std::int64_t base;
  };

  std::size_t features = 0;
  std::vector<Unit> hidden = {};
  std::vector<std::vector<std::uint64_t>> tables = {};  ///< by channel; empty for the identity
  std::vector<Score> scores = {};
};

TFHEPP2_COMPILED std::shared_ptr<const Scorer> make_scorer(IntegerNetwork network);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/integer_network.inl"
#endif
