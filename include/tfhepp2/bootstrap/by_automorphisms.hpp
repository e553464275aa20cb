#pragma once

// The blind rotation of Lee, Micciancio, Kim, Choi, Deryabin, Eom and Yoo, "Efficient FHEW Bootstrapping with Small
// Evaluation Keys, and Applications to Threshold Homomorphic Encryption". It uses public names alone.
//
// The key has a TRGSW of X^s for each coefficient s of the secret. An automorphism that follows a product by it turns
// that into X^(a s), for an odd a. Every odd number is 5^l or -5^l modulo 2N, with l < N/2. So the coefficients are
// sorted by sign and by falling l, and Horner's rule runs over them with X -> X^5 for its step. The mask is even, so 1
// is added to each of its words, and a last TRGSW, of X^-(s_1 + ... + s_n), takes that off again.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/bootstrap/modulus_switch.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"
#include "tfhepp2/keyswitch/automorphism_keys.hpp"
#include "tfhepp2/params/cost_model.hpp"

namespace tfhepp2 {
namespace rotation {

/// For any secret, at one speed and with the key size of a binary one. There are keys for 1 to `Window` of Horner's
/// steps at once, which skip the powers that no coefficient has. The set's `switched_modulus` must be at most the ring
/// degree.
template <unsigned Window = 10>
struct Automorphism {
  static_assert(Window >= 1 && Window <= 64, "rotation::Automorphism takes a window of 1 to 64");
  static constexpr std::string_view key_format = "automorphism";
  static constexpr std::array key_numbers{Window};

  static constexpr std::size_t key_count(const RotationShape& shape) { return shape.lwe.dimension + 1; }

  /// A mask of multiples of 4, plus 1, has only positive powers.
  static constexpr std::size_t signs(const RotationShape& shape) { return shape.theta == 1 ? 2 : 1; }

  /// The automorphisms of a rotation, on average.
  static constexpr double automorphisms(const RotationShape& shape) {
    const std::size_t powers = shape.ring.degree / 2;
    // Between the powers that can occur.
    const std::size_t stride = std::max<std::size_t>(signs(shape) * powers / shape.switched_modulus(), 1);
    double vacant = 1;
    for (std::size_t i = 0; i < shape.lwe.dimension; ++i)
      vacant *= 1 - 1 / static_cast<double>(shape.switched_modulus());
    std::array<double, Window> owed{1};  // the probability that so many steps have been put off
    double count = 1;                    // each sign starts with one
    for (std::size_t power = powers - 1; power-- > 0;) {
      const double goes_on = power == 0 ? 0 : power % stride == 0 ? vacant : 1;
      const double stops = 1 - goes_on * (1 - owed.back());
      for (std::size_t i = Window; i-- > 1;) owed[i] = goes_on * owed[i - 1];
      owed[0] = stops;
      count += stops;
    }
    return static_cast<double>(signs(shape)) * count;
  }

  static constexpr double variance(const RotationShape& shape) {
    const double fresh = noise_model::fresh(shape.ring.lwe);
    return static_cast<double>(key_count(shape)) *
               noise_model::external_product(shape.ring, shape.gadget, 1, fresh, Compensation::none).total() +
           automorphisms(shape) * noise_model::ring_key_switch(shape.ring, shape.ring, shape.gadget).at_message();
  }

  /// An automorphism has k of the k + 1 gadget vectors of an external product. Each input reads the key in an order of
  /// its own, so a batch gains nothing.
  static constexpr cost_model::Cost cost(const RotationShape& shape) {
    const auto products = static_cast<double>(key_count(shape));
    const double share = static_cast<double>(shape.ring.rank()) / static_cast<double>(shape.ring.rank() + 1);
    const cost_model::Cost own = cost_model::rotation(shape, key_count(shape));
    const double size = 1 + share * (Window + 1) / products;
    const double time = own.single_time + own.batch_time * share * automorphisms(shape) / products;
    return {size * own.stored_bytes, size * own.memory_bytes, time, time};
  }
};

}  // namespace rotation

template <unsigned Window, class P>
struct RotationStrategy<rotation::Automorphism<Window>, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  using Steps = AutomorphismKeys<Ring, G, Window + 1>;
  using OwnKeys = std::tuple<Steps>;
  static_assert(rotation_shape<P>.theta > 0,
                "rotation::Automorphism needs a switched_modulus of at most the ring degree");

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    std::int32_t exponent = 0;
    if (index < Lwe::dimension) exponent = secret.coefficients()[index];
    for (std::size_t i = 0; index == Lwe::dimension && i < Lwe::dimension; ++i) exponent -= secret.coefficients()[i];
    write_monomial(message, exponent);
  }

  static std::tuple<typename Steps::Seeded> generate_own_keys(const TlweKey<Lwe>& /*lwe_key*/,
                                                              const TrlweKey<Ring>& ring_key, Random& random,
                                                              Workspace& workspace) {
    std::array<std::int64_t, Window + 1> exponents{-5};
    for (std::size_t steps = 1; steps <= Window; ++steps) exponents[steps] = power(steps);
    return {Steps::Seeded::generate(ring_key, exponents, random, workspace)};
  }

  /// Throws `RangeError` on an input that was not switched to the set's `switched_modulus`.
  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                     const OwnKeys& own, std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    const auto order = workspace.borrow<Turn>(key.size());
    for (std::size_t c = 0; c < in.size(); ++c) {
      sort_turns(order, in[c].mask());
      Trlwe<Ring>& accumulator = accumulators[c];
      const auto step = [&](std::int64_t exponent) {
        automorphism(accumulator, std::get<Steps>(own), exponent, accumulator, workspace);
      };
      // The first automorphism undoes all the later ones, since 5^(N/2) is 1.
      step(signs == 2 ? -5 : 5);
      std::size_t place = signs == 2 ? 0 : n / 2;
      const auto advance = [&](std::size_t to) {
        while (place < to) {
          const std::size_t steps = std::min({to - place, std::size_t{Window}, n / 2 - 1 - place % (n / 2)});
          step(steps == 0 ? -5 : power(steps));
          place += std::max<std::size_t>(steps, 1);
        }
      };
      for (std::size_t i = 0; i < order.size(); ++i) {
        advance(order[i].first);
        external_product(accumulator, key[order[i].second], accumulator, workspace,
                         key[order[(i + 1) % order.size()].second]);
      }
    }
  }

 private:
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t signs = rotation::Automorphism<Window>::signs(rotation_shape<P>);

  /// A place in Horner's rule, from 0 for -5^(N/2 - 1) to N - 1 for 5^0, and the sample of the key that belongs there.
  using Turn = std::pair<std::size_t, std::size_t>;

  static constexpr std::int64_t power(std::size_t exponent) {
    std::size_t result = 1;
    for (; exponent > 0; --exponent) result = result * 5 % (2 * n);
    return static_cast<std::int64_t>(result);
  }

  static void sort_turns(std::span<Turn> order, std::span<const std::uint16_t> mask) {
    static const std::vector<std::size_t> places = [] {  // by the odd number
      std::vector<std::size_t> all(2 * n);
      for (std::size_t l = 0, odd = 1; l < n / 2; ++l, odd = odd * 5 % (2 * n)) {
        all[odd] = n - 1 - l;
        all[2 * n - odd] = n / 2 - 1 - l;
      }
      return all;
    }();
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] % (std::size_t{1} << rotation_shape<P>.theta) != 0)
        throw RangeError("rotation::Automorphism needs an input that is switched to the set's switched_modulus");
      order[i] = {places[(mask[i] + 1U) % (2 * n)], i};
    }
    order.back() = {places[1], mask.size()};
    std::ranges::sort(order);
  }
};

}  // namespace tfhepp2
