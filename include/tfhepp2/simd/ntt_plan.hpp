#pragma once

// The tables of the negacyclic number-theoretic transform. Its passes run over whole vectors until a pair of them is
// left. Each further pass first swaps runs of lanes within the pair, so the results stay in an order of their own.

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/modular.hpp"

namespace tfhepp2::detail {

/// `ProductBits` is the width at which the kernels cut a product into its high and low part.
template <class T, std::size_t N, std::size_t Lanes, unsigned ProductBits>
class NttPlan {
  using Word = typename T::Word;
  using A = Arithmetic<T>;

 public:
  static constexpr std::size_t lane_passes = exact_log2(Lanes);

  /// Factors, and for each the quotient with which Shoup's method multiplies by it.
  template <std::size_t Size>
  struct Factors {
    alignas(cache_line) std::array<Word, Size> values;
    alignas(cache_line) std::array<Word, Size> quotients;

    void set(std::size_t i, T factor) {
      values[i] = factor.value;
      quotients[i] = static_cast<Word>((Uint128{factor.value} << ProductBits) / T::modulus);
    }
  };

  struct Twiddles {
    Factors<N / Lanes> shared;             ///< of group g in a pass of m groups, at m + g
    Factors<N / 2 * lane_passes> by_lane;  ///< pair by pair, then pass by pass
  };

  Twiddles forward;
  Twiddles inverse;
  /// Montgomery's factor R = 2^ProductBits, times R again and divided by N: it prepares a matrix for products.
  Word entry_scale;
  /// Result i is the value at root^points[i].
  std::array<std::uint16_t, N> points;
  /// R (root^e - 1), for each e.
  std::array<Word, 2 * N> steps;

  /// The tables have no destructor, so they outlive every key.
  static const NttPlan& get() {
    static const NttPlan plan;
    return plan;
  }

 private:
  static std::size_t reversed(std::size_t index) {
    std::size_t result = 0;
    for (std::size_t bit = 1; bit < N; bit *= 2, index /= 2) result = 2 * result + index % 2;
    return result;
  }

  NttPlan() {  // NOLINT(*-member-init): the body fills them
    constexpr std::uint64_t root = negacyclic_root(T::modulus, N);
    const T radix = A::from_integer(power_modulo(2, ProductBits, T::modulus));
    entry_scale =
        A::multiply(A::multiply(radix, radix), A::from_integer(power_modulo(N, T::modulus - 2, T::modulus))).value;
    std::vector<T> powers(2 * N, A::from_integer(1));
    for (std::size_t e = 0; e < 2 * N; ++e) {
      if (e > 0) powers[e] = A::multiply(powers[e - 1], A::from_integer(root));
      steps[e] = A::subtract(A::multiply(powers[e], radix), radix).value;
    }
    const auto set = [&](auto table, std::size_t place, std::size_t group) {
      (forward.*table).set(place, powers[reversed(group)]);
      (inverse.*table).set(place, powers[(2 * N - reversed(group)) % (2 * N)]);
    };
    for (std::size_t group = 0; group < N / Lanes; ++group) set(&Twiddles::shared, group, group);
    for (std::size_t first = 0, place = 0; first < N; first += 2 * Lanes) {
      std::array<std::size_t, 2 * Lanes> held{};  // which coefficient each lane of the pair holds
      std::iota(held.begin(), held.end(), first);
      for (std::size_t run = Lanes / 2; run > 0; run /= 2) {
        for (std::size_t lane = 0; lane < Lanes; ++lane) {
          if ((lane & run) != 0) std::swap(held[lane], held[Lanes + lane - run]);
        }
        for (std::size_t lane = 0; lane < Lanes; ++lane) set(&Twiddles::by_lane, place++, (N + held[lane]) / (2 * run));
      }
      for (std::size_t lane = 0; lane < 2 * Lanes; ++lane)
        points[first + lane] = static_cast<std::uint16_t>(2 * reversed(held[lane]) + 1);
    }
  }
};

}  // namespace tfhepp2::detail
