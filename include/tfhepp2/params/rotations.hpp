#pragma once

// The strategies that a set may name as its `Rotation`. A tag names its key's format, counts the TRGSW samples in that
// key, states its noise and may state its `cost`; `RotationStrategy` holds the algorithm. They work on the torus and
// modulo a prime. bootstrap/by_automorphisms.hpp has one more.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2 {
namespace detail {

/// What one external product of a rotation adds, if its message has this mean square and its key noise this factor.
constexpr double rotation_product(const RotationShape& shape, double message_square, double key_factor = 1) {
  const auto terms = noise_model::external_product(shape.ring, shape.gadget, message_square,
                                                   noise_model::fresh(shape.ring.lwe), Compensation::none);
  return key_factor * (terms.key + terms.arithmetic) + terms.rounding +
         (narrows_accumulator(shape) ? narrowing_variance(shape) : 0);
}

/// As far as a coefficient of a secret can reach.
inline constexpr int widest_sum = gaussian_reach(widest_gaussian);

/// For each sum from `-widest_sum` up, the first subset of a tag's `key_numbers` that has it, as a bit for each number,
/// or -1.
template <class Tag>
inline constexpr auto subset_sums = [] {
  constexpr auto numbers = Tag::key_numbers;
  std::array<int, 2 * widest_sum + 1> first{};
  first.fill(-1);
  for (unsigned subset = 0; subset >> numbers.size() == 0; ++subset) {
    int sum = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) sum += (subset >> i & 1U) != 0 ? numbers[i] : 0;
    const auto place = static_cast<unsigned>(sum + widest_sum);
    if (place < first.size() && first[place] < 0) first[place] = static_cast<int>(subset);
  }
  return first;
}();

}  // namespace detail

namespace rotation {

/// For binary secrets: one CMUX per key bit (Chillotti, Gama, Georgieva and Izabachene). The default.
/// `Compensation::mean` halves its rounding noise and costs time.
template <Compensation C = Compensation::none>
struct Cggi {
  static constexpr std::string_view key_format = "cggi";
  static constexpr Compensation compensation = C;
  static constexpr std::size_t key_count(const RotationShape& shape) { return shape.key_count(); }
  static constexpr double variance(const RotationShape& shape) { return noise_model::blind_rotation(shape); }
};

/// `Cggi`, on the same key, with the probabilistic gadget decomposition of Genise, Micciancio and Polyakov, "Building
/// an Efficient Lattice Gadget Toolkit". It is slower and twice as noisy, and is for experiments on the independence of
/// noise. It needs `backend::Fft`.
struct Probabilistic {
  static constexpr std::string_view key_format = Cggi<>::key_format;
  static constexpr std::size_t key_count(const RotationShape& shape) { return shape.key_count(); }
  /// Each digit and each remainder is the difference of two uniform numbers, where that of `Cggi` is one.
  static constexpr double variance(const RotationShape& shape) {
    const auto product = noise_model::external_product(shape.ring, shape.gadget, shape.lwe.secret.mean_square(),
                                                       noise_model::fresh(shape.ring.lwe), Compensation::none);
    return 2 * static_cast<double>(shape.lwe.dimension) * product.total();
  }
};

/// For binary secrets: one step per `Bits` key bits, with a TRGSW for each non-zero pattern of those bits (Bourse,
/// Minelli, Minihold and Paillier). It takes fewer transforms, for a larger key and more noise.
template <unsigned Bits, Compensation C = Compensation::none>
struct Unfolded {
  static_assert(Bits >= 2 && Bits <= 8, "a rotation can be unfolded by 2 to 8 bits");
  static constexpr std::string_view key_format = "unfolded";
  static constexpr unsigned unfolding = Bits;
  static constexpr Compensation compensation = C;
  static constexpr std::size_t key_count(const RotationShape& shape) { return shape.key_count(); }
  static constexpr double variance(const RotationShape& shape) { return noise_model::blind_rotation(shape); }
};

/// For a `secret::BlockBinary`: one step for each block, with a TRGSW for each coefficient (Lee, Min, Seo and Song). A
/// plain binary secret counts as blocks of one.
///
/// With an `Extension` of 2, 4 or 8 it rotates as many accumulators as one of that many times the degree (Lee and Yoon,
/// "Discretization Error Reduction for High Precision Torus Fully Homomorphic Encryption"). The modulus switch is finer
/// by that factor, and so a table can have more bits, for as many times the time and the same keys.
template <unsigned Extension = 1>
struct Blockwise {
  static_assert(std::has_single_bit(Extension) && Extension <= 8, "a rotation can be extended 1, 2, 4 or 8 times");
  static constexpr std::string_view key_format = "blockwise";
  static constexpr bool blockwise = true;
  static constexpr unsigned extension = Extension;
  static constexpr std::size_t key_count(const RotationShape& shape) { return shape.key_count(); }
  static constexpr double variance(const RotationShape& shape) { return noise_model::blind_rotation(shape); }
};

/// For secrets that are sums of some of the numbers `U`: one CMUX for each of them and each key coefficient (Gama,
/// Izabachene, Nguyen and Xie). `Ginx<1, -1>` takes ternary secrets, and `Ginx<1, 2, 4, 8, 16, -32>` Gaussian ones
/// of 3.19.
template <int... U>
struct Ginx {
  static_assert(sizeof...(U) >= 1 && sizeof...(U) <= 12, "rotation::Ginx takes between 1 and 12 numbers");
  static constexpr std::string_view key_format = "ginx";
  static constexpr std::array<int, sizeof...(U)> key_numbers{U...};

  static constexpr std::size_t key_count(const RotationShape& shape) { return shape.lwe.dimension * sizeof...(U); }

  static constexpr double variance(const RotationShape& shape) {
    const auto& subsets = detail::subset_sums<Ginx>;
    double ones = 0;
    double total = 0;
    for (std::size_t i = 0; i < subsets.size(); ++i) {
      if (subsets[i] < 0) continue;
      const double weight = detail::secret_weight(shape.lwe.secret, static_cast<int>(i) - detail::widest_sum);
      total += weight;
      ones += weight * std::popcount(static_cast<unsigned>(subsets[i]));
    }
    return static_cast<double>(key_count(shape)) * detail::rotation_product(shape, ones / total / sizeof...(U));
  }
};

/// For ternary secrets: the keys of `Ginx<1, -1>`, with one decomposition for both CMUXes (Bonte, Iliashenko, Park,
/// Pereira and Smart). It takes half the transforms, for twice the key noise.
struct Ternary {
  static constexpr std::string_view key_format = Ginx<1, -1>::key_format;
  static constexpr auto key_numbers = Ginx<1, -1>::key_numbers;
  static constexpr std::size_t key_count(const RotationShape& shape) { return 2 * shape.lwe.dimension; }
  static constexpr double variance(const RotationShape& shape) {
    return static_cast<double>(shape.lwe.dimension) *
           detail::rotation_product(shape, 2 * shape.lwe.secret.mean_square(), 4);
  }
};

/// For any secret, at one speed: the mask is written in base `Base`, and each digit picks a TRGSW of a monomial
/// (Alperin-Sheriff and Peikert; Ducas and Micciancio). The key is about `Base` times as large as the others.
template <unsigned Base>
struct Ap {
  static_assert(Base >= 2, "rotation::Ap needs a base of at least 2");
  static constexpr std::string_view key_format = "ap";
  static constexpr std::array key_numbers{Base};

  /// The TRGSW samples for one key coefficient: one for each non-zero value of each digit of a number below `modulus`.
  static constexpr std::size_t per_coefficient(std::size_t modulus) {
    std::size_t count = 0;
    for (std::size_t largest = modulus - 1; largest > 0; largest /= Base)
      count += std::min<std::size_t>(largest, Base - 1);
    return count;
  }

  static constexpr std::size_t key_count(const RotationShape& shape) {
    return shape.lwe.dimension * per_coefficient(shape.switched_modulus());
  }

  /// The external products of a rotation, on average: a zero digit takes none.
  static constexpr double products(const RotationShape& shape) {
    const std::size_t modulus = shape.switched_modulus();
    std::size_t digits = 0;
    for (std::size_t weight = 1; weight < modulus; weight *= Base) {
      digits += modulus - modulus / (weight * Base) * weight - std::min(modulus % (weight * Base), weight);
    }
    return static_cast<double>(shape.lwe.dimension * digits) / static_cast<double>(modulus);
  }

  static constexpr double variance(const RotationShape& shape) {
    return products(shape) * detail::rotation_product(shape, 1);
  }
};

}  // namespace rotation
}  // namespace tfhepp2
