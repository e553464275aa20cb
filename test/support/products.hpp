#pragma once

// A back end's products against the schoolbook's.

#include <tfhepp2/core/external_product.hpp>

#include <vector>

#include "catch.hpp"
#include "sampling.hpp"
#include "schoolbook.hpp"

namespace test {

/// Multiplies uniform polynomials by a uniform TRLev on each path. The error must be what the noise model expects of a
/// transform in doubles: not more, and with AVX2 or FFTW not much less.
template <class Ring, class G>
void check_products() {
  using namespace tfhepp2;
  using Torus = typename Ring::Torus;
  constexpr std::size_t n = Ring::degree;
  constexpr GadgetShape gadget{G::base_bits, G::levels, G::key_words};
  constexpr double modelled = noise_model::gadget_product(ring_shape<Ring>, gadget, 1, 0).arithmetic /
                              (1 + detail::mask_gain(ring_shape<Ring>.lwe));
  Inputs inputs(n);
  Workspace workspace;
  const auto factor = inputs.uniform<Trlev<Ring, G>>();
  const auto paths = supported_paths();
  std::vector<tfhepp2::NoiseMeter> errors(paths.size());
  while (errors[0].count() < least_errors) {
    const auto in = inputs.uniform<PolynomialOf<Ring>>();
    Trlwe<Ring> expected;
    for (std::size_t level = 0; level < G::levels; ++level) {
      std::vector<Torus> digits;
      for (const Torus word : in.words()) digits.push_back(static_cast<Torus>(decompose<G>(word)[level]));
      for (std::size_t first = 0; first < expected.word_count; first += n) {
        add_schoolbook_product(&expected.words()[first], std::span<const Torus>(digits), &factor.row(level)[first]);
      }
    }
    for (std::size_t path = 0; path < paths.size(); ++path) {
      auto actual = inputs.uniform<Trlwe<Ring>>();
      gadget_product(actual, FourierTrlev<Ring, G>(factor, paths[path]), in, workspace);
      for (std::size_t i = 0; i < actual.word_count; ++i) errors[path].add(actual.words()[i], expected.words()[i]);
    }
  }
  for (std::size_t path = 0; path < paths.size(); ++path) {
    CAPTURE(to_string(paths[path]), errors[path].variance() / modelled);
    if (modelled < detail::exp2(-16.0 * sizeof(Torus)) / 400) {  // so small an error is rounded away
      CHECK(errors[path].variance() == 0);
    } else {
      CHECK(errors[path].variance() < 1.15 * modelled);
      CHECK(errors[path].variance() > 0.6 * modelled);
    }
  }
}

}  // namespace test
