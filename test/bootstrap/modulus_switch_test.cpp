#include "tfhepp2/bootstrap/modulus_switch.hpp"

#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"
#include "tfhepp2/params/noise.hpp"

namespace {

using namespace tfhepp2;
using test::Lwe;

constexpr std::size_t degree = 2048;

template <class P>
NoiseMeter switch_noise(Compensation compensation) {
  using T = typename P::Torus;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  NoiseMeter noise;
  std::vector<Tlwe<P>> in(20);
  std::vector<SwitchedTlwe<P, degree>> out(in.size());
  while (noise.count() < test::least_close_errors) {
    const auto key = detail::modelled_secret<P>(random);
    for (auto& sample : in) sample = inputs.uniform<Tlwe<P>>();
    modulus_switch(std::span(out), in, workspace, compensation);
    for (std::size_t i = 0; i < in.size(); ++i) {
      noise.add(static_cast<T>(static_cast<T>(phase(out[i], key)) << (8 * sizeof(T) - 12)), phase(in[i], key));
    }
  }
  return noise;
}

TEMPLATE_TEST_CASE("a modulus switch adds the modelled noise", "", (Lwe<test::U16, 659, -14>),
                   (Lwe<test::U32, 866, -20>), (Lwe<test::U64, 9, -20>), (Lwe<test::U64, 100, -20, secret::Gaussian<>>),
                   (Lwe<test::U128, 101, -20, secret::Ternary>), (Lwe<test::U32, 200, -20, secret::BlockBinary<4>>)) {
  const auto plain = switch_noise<TestType>(Compensation::none);
  CHECK_NOISE_CLOSELY(plain, noise::modulus_switch<TestType, degree, Compensation::none>);
  const auto compensated = switch_noise<TestType>(Compensation::mean);
  CHECK_NOISE_CLOSELY(compensated, noise::modulus_switch<TestType, degree>);
}

TEST_CASE("mean compensation halves the modulus switch's noise, to the figure of its authors") {
  using P = Lwe<test::U32, 866, -20>;
  const auto plain = switch_noise<P>(Compensation::none);
  const auto compensated = switch_noise<P>(Compensation::mean);
  CHECK(compensated.variance() / plain.variance() == Approx(0.5).margin(0.04));
  CHECK(plain.variance() / 2.14e-6 == Approx(1).margin(0.05));
  CHECK(compensated.variance() / 1.08e-6 == Approx(1).margin(0.05));
}

}  // namespace
