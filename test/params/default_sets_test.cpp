#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/full_size.hpp"
#include "support/switch_noise.hpp"

namespace {

using namespace tfhepp2;

TEMPLATE_TEST_CASE("a default set works at full size", "", params::Gates, params::Integers, params::FastGates,
                   params::FastIntegers, params::Standard) {
  test::check_full_size<TestType>();
}

TEMPLATE_TEST_CASE("a default set has its modelled noise at full size", "", params::Gates, params::Integers,
                   params::FastGates, params::FastIntegers AND_IN_FULL(params::Standard)) {
  const auto noise = test::bootstrap_noise<TestType>(2, 2500);
  CHECK_NOISE(noise, noise::bootstrap<TestType>);
}

TEMPLATE_TEST_CASE("a default set's two switches have their modelled noise, to 3%", "", params::Integers,
                   params::FastIntegers, params::Standard AND_IN_FULL(params::Gates, params::FastGates)) {
  using From = Extracted<typename TestType::Ring>;
  using To = typename TestType::Lwe;
  using Key = typename BootstrapKey<TestType>::KeySwitch;
  constexpr double steps = 2 * TestType::Ring::degree;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  NoiseMeter key_switched;
  NoiseMeter modulus_switched;
  std::vector<Tlwe<From>> in(100);
  std::vector<Tlwe<To>> out(in.size());
  RotationInput<TestType> rounded;
  for (int round = 0; round < 8; ++round) {
    const auto from = detail::modelled_secret<From>(random);
    const auto to = detail::modelled_secret<To>(random);
    const Key key(SeededBootstrapKey<TestType>::KeySwitch::generate(from, to, random, workspace), workspace);
    for (int batch = 0; batch < 50; ++batch) {
      for (auto& sample : in) sample = inputs.uniform<Tlwe<From>>();
      key_switch(out, key, in, workspace);
      for (std::size_t i = 0; i < in.size(); ++i) {
        const auto point = phase(out[i], to);
        key_switched.add(detail::rescale<std::uint64_t>(point), phase(in[i], from));
        modulus_switch(rounded, out[i]);
        modulus_switched.add(std::remainder(static_cast<double>(phase(rounded, to)) / steps - to_real(point), 1));
      }
    }
  }
  CHECK_NOISE_CLOSELY(key_switched, test::mean_key_switch<From, To, typename TestType::KeySwitchGadget>());
  CHECK(key_switched.variance() < 1.03 * noise::budget<TestType>.key_switch);
  CHECK_NOISE_CLOSELY(modulus_switched, noise::budget<TestType>.modulus_switch);
}

}  // namespace
