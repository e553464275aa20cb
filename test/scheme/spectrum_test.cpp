// The caps on the spectrum of a ring secret.

#include "tfhepp2/scheme/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using P = params::insecure::TinyStandard;
using Secret = std::vector<std::int32_t>;

Secret ternary(std::size_t size, test::Inputs& inputs) {
  return detail::map_indices(size, [&](std::size_t) { return static_cast<std::int32_t>(inputs.below(3)) - 1; });
}

TEST_CASE("the spectrum is the secret's square at each root") {
  test::Inputs inputs(1);
  const Secret secret = ternary(64, inputs);
  const auto spectrum = detail::spectrum_of(secret, 40);
  for (std::size_t j = 0; j < secret.size(); ++j) {
    const auto root = std::polar(1.0, std::numbers::pi * static_cast<double>(2 * j + 1) / 64);
    std::complex<double> value = 0;
    for (std::size_t i = secret.size(); i-- > 0;) value = value * root + static_cast<double>(secret[i]);
    CHECK(spectrum.data()[j] == Approx(std::norm(value) / 40));
  }
}

TEST_CASE("a flat spectrum has the noise of white errors") {
  const std::vector<double> flat(2048, 1.0);
  for (const unsigned splits : {0U, 3U, 5U})
    CHECK(detail::split_noise(flat, 5, splits) == Approx(detail::split_steps(splits)).epsilon(0.02));
}

TEST_CASE("random secrets keep to the caps, and one with a strong frequency does not") {
  test::Inputs inputs(2);
  const double heaviest = detail::mask_gain(ring_shape<P::Ring>.lwe);
  for (int i = 0; i < 50; ++i) CHECK(detail::keeps_spectrum(ternary(P::Ring::degree, inputs), heaviest));
  Secret skewed = ternary(P::Ring::degree, inputs);
  for (std::size_t i = 0; i < skewed.size(); i += 2) skewed[i] *= skewed[i];
  for (std::size_t i = 1; i < skewed.size() / 2; i += 2) skewed[i] *= skewed[i];
  CHECK_FALSE(detail::keeps_spectrum(skewed, heaviest));
}

TEST_CASE("an adopted secret that breaks the caps gets no ladders, and computes on digits") {
  auto random = test::seeded_random(1);
  Secret ones(P::Ring::degree);
  std::fill_n(ones.begin(), ones.size() / 2, 1);
  const auto client = ClientKey<P>::from_secrets(TlweKey<P::Lwe>::generate(random),
                                                 TrlweKey<P::Ring>(TlweKey<RestingLwe<P>>::from_coefficients(ones)));
  const Evaluator server(client.server_key(GENERATE(Keys::requests, Keys::quiet), random), {.deferred = true});
  CHECK(server.keys() == Keys::none);
  const auto x = server.bind(client.encrypt_compact(std::vector<std::uint8_t>{200, 7}, random));
  CHECK(client.decrypt(server.pack(x[0] + x[1]))[0] == 207);
  CHECK(server.bootstrap_count() > 0);
}

}  // namespace
