#pragma once

// A rotation as a user would write it, with keys of its own: a CMUX for each key bit s, by TRLevs of -S s and of s.

#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>

#include "params.hpp"

namespace test {

struct Halves {
  static constexpr std::string_view key_format = "halves";
  static constexpr std::size_t key_count(const tfhepp2::RotationShape& /*shape*/) { return 1; }
  static constexpr double variance(const tfhepp2::RotationShape& shape) {
    return tfhepp2::noise_model::blind_rotation(shape);
  }
};

struct ByHalves {
  using Lwe = test::Lwe<U32, 6, -22>;
  using Ring = test::Ring<U64, 256, 1, -45>;
  using RotationGadget = tfhepp2::Gadget<23, 1>;
  using Rotation = Halves;
};

}  // namespace test

template <class P>
struct tfhepp2::RotationStrategy<test::Halves, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;
  using G = typename P::RotationGadget;
  using Bits = TrlevKey<Ring, G, Lwe::dimension>;
  using OwnKeys = std::tuple<Bits, Bits>;

  static void key_message(std::span<std::int32_t> message, std::size_t /*index*/, const TlweKey<Lwe>& /*lwe_key*/,
                          const TrlweKey<Ring>& ring_key) {
    std::ranges::copy(ring_key.extracted().coefficients(), message.begin());
  }

  static auto generate_own_keys(const TlweKey<Lwe>& lwe_key, const TrlweKey<Ring>& ring_key, Random& random,
                                Workspace& workspace) {
    const auto for_mask = [&](std::span<std::int32_t> message, std::size_t i) {
      for (std::size_t j = 0; j < message.size(); ++j)
        message[j] = -ring_key.extracted().coefficients()[j] * lwe_key.coefficients()[i];
    };
    const auto for_body = [&](std::span<std::int32_t> message, std::size_t i) {
      message[0] = lwe_key.coefficients()[i];
    };
    return std::tuple{Bits::Seeded::generate(ring_key, for_mask, random, workspace),
                      Bits::Seeded::generate(ring_key, for_body, random, workspace)};
  }

  static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> /*samples*/,
                     const OwnKeys& own, std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    Trlwe<Ring> product;
    for (std::size_t c = 0; c < in.size(); ++c) {
      for (std::size_t i = 0; i < Lwe::dimension; ++i) {
        Trlwe<Ring> change = accumulators[c];
        multiply_by_monomial(change, in[c].mask()[i]);
        change -= accumulators[c];
        gadget_product(product, std::get<0>(own)[i], PolynomialOf<Ring>::from_words(change.mask()), workspace);
        accumulators[c] += product;
        gadget_product(product, std::get<1>(own)[i], PolynomialOf<Ring>::from_words(change.body()), workspace);
        accumulators[c] += product;
      }
    }
  }
};
