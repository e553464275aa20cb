#pragma once

// A network as it was trained. Its *units* are its features and the outputs of its activations and maxima. All that
// lies between those is affine, and is folded into one sparse sum for each unit.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail {

struct RealSum {
  struct Term {
    std::uint32_t unit;
    double weight;
  };

  std::vector<Term> terms = {};  ///< each of another unit
  double bias = 0;
};

/// Empty for the identity.
using Activation = std::function<double(double)>;

/// The features are the first units, and each hidden one comes after those that it reads.
struct RealNetwork {
  /// The activation of the largest of its sums.
  struct Unit {
    std::vector<RealSum> sums;
    std::uint32_t channel;
  };

  std::size_t features = 0;
  std::vector<Unit> hidden = {};
  /// By channel. The units of one stand together, read none of each other, and share their scale.
  std::vector<Activation> activations = {};

  std::uint32_t add_channel(Activation activation) {
    activations.push_back(std::move(activation));
    return static_cast<std::uint32_t>(activations.size() - 1);
  }

  /// Returns the unit as a sum.
  RealSum add_unit(std::vector<RealSum> sums, std::uint32_t channel) {
    hidden.push_back({std::move(sums), channel});
    return {{{static_cast<std::uint32_t>(features + hidden.size() - 1), 1}}};
  }
};

/// A network that is being built, within limits on the memory and the time of all its layers.
class NetworkDraft {
 public:
  /// At up to 32 bytes each, these take 1 GB.
  static constexpr std::size_t most_cells = std::size_t{1} << 25U;
  /// Multiplying out linear layers that follow one another then takes some seconds.
  static constexpr std::uint64_t most_products = std::uint64_t{1} << 31U;

  RealNetwork network;

  /// Counts sums or terms before they are made. Throws `SizeLimitError`.
  void spend(std::size_t cells) {
    if (cells > most_cells - cells_)
      throw SizeLimitError("the layers of a network have at most 2^25 values and weights");
    cells_ += cells;
  }

  /// Counts products before they are taken. Throws `SizeLimitError`.
  void work(std::size_t products) {
    products_ += products;
    if (products_ > most_products) throw SizeLimitError("folding the layers of a network takes over 2^31 products");
  }

  /// Adds to the sum at hand.
  void add(const RealSum& sum, double factor) {
    work(1 + sum.terms.size());
    places_.resize(network.features + network.hidden.size());
    sum_.bias += factor * sum.bias;
    for (const auto& [unit, weight] : sum.terms) {
      std::uint32_t& place = places_[unit];
      if (place >= sum_.terms.size() || sum_.terms[place].unit != unit) {
        place = static_cast<std::uint32_t>(sum_.terms.size());
        sum_.terms.push_back({unit, 0});
      }
      sum_.terms[place].weight += factor * weight;
    }
  }

  /// Ends that sum.
  RealSum take(double bias = 0) {
    RealSum sum = std::exchange(sum_, {});
    std::erase_if(sum.terms, [](const RealSum::Term& term) { return term.weight == 0; });
    sum.bias += bias;
    spend(sum.terms.size());
    return sum;
  }

  /// Forgets what a call that threw has left of it.
  void restart() { sum_ = {}; }

 private:
  RealSum sum_;
  std::vector<std::uint32_t> places_;  ///< by unit: its term in that sum, if it has one
  std::size_t cells_ = 0;
  std::uint64_t products_ = 0;
};

}  // namespace tfhepp2::detail
