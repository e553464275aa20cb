#include "tfhepp2/core/noise_meter.hpp"

#include <cmath>
#include <cstddef>
#include <sstream>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "support/sampling.hpp"

namespace {

using namespace tfhepp2;

TEST_CASE("a report has the mean, the spread and the worst of its keys") {
  auto random = test::seeded_random(1);
  double error = 0;
  // The variances are 1, 4 and 9: their mean is 14/3, and their deviation 7 / sqrt(3).
  const NoiseReport report = measure_noise(3, 2.0, random, [&](NoiseMeter& errors) {
    errors.add(++error);
    errors.add(-error);
  });
  CHECK(report.errors.count() == 6);
  CHECK(report.ratio() == Approx(7.0 / 3));
  CHECK(report.ratio_error == Approx(7.0 / 6));
  CHECK(report.worst_ratio == Approx(4.5));
  std::ostringstream text;
  text << report;
  CHECK(text.str() == "variance 4.66667, model 2, ratio 2.33333 +- 1.16667, worst of 3 keys 4.5; 6 errors");
}

TEST_CASE("a few errors match no model, however well they fit") {
  auto random = test::seeded_random(1);
  const auto fit = [](NoiseMeter& errors) { errors.add(0.5); };
  CHECK_FALSE(measure_noise(1000, 0.25, random, fit).matches());
  CHECK(measure_noise(2000, 0.25, random, fit).matches());
  CHECK_FALSE(measure_noise(2000, 0.25, random, fit).matches(0.03));
}

TEST_CASE("each trial gets new secrets, a capped one at its heaviest") {
  using Lwe = test::Lwe<test::U32, 200, -20, secret::Capped<secret::Binary>>;
  using Ring = test::Ring<test::U32, 256, 1, -20>;
  auto random = test::seeded_random(2);
  Trlwe<Ring> earlier;
  const auto trial = [&](NoiseMeter& errors, const TlweKey<Lwe>& lwe_key, const TrlweKey<Ring>& ring_key) {
    CHECK(test::weight_of(lwe_key) == lwe_shape<Lwe>.secret.heaviest(200));
    NoiseMeter stale;
    stale.add(phase(earlier, ring_key), {});
    CHECK((earlier == Trlwe<Ring>{} || stale.variance() > 0.05));
    earlier = encrypt_zero(ring_key, random);
    errors.add(phase(earlier, ring_key), {});
  };
  CHECK_REPORT(measure_noise<Lwe, Ring>(20, detail::exp2(-40), random, trial));
}

TEST_CASE("a measurement that could show nothing is refused") {
  auto random = test::seeded_random(1);
  const auto one = [](NoiseMeter& errors) { errors.add(1.0); };
  CHECK_THROWS_AS(measure_noise(1, 1.0, random, one), RangeError);
  CHECK_THROWS_AS(measure_noise(2, 0.0, random, one), RangeError);
  CHECK_THROWS_AS(measure_noise(2, 1.0, random, [](NoiseMeter& /*errors*/) {}), RangeError);
}

}  // namespace
