// The models against published figures. The tests beside each algorithm measure its variance.

#include <cmath>
#include <sstream>
#include <string>

#include "support/catch.hpp"
#include "support/params.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using namespace tfhepp2::params;

TEST_CASE("the model gives the failure rate that TFHE-rs publishes for its set") {
  CHECK(log2_table_failure<paper::TfheRsIntegers>() == Approx(-129.6).margin(1));
}

TEST_CASE("failure rates are Gaussian tails") {
  CHECK(std::exp2(noise_model::log2_failure(1, 1.959964)) == Approx(0.05).epsilon(1e-5));
  CHECK(noise_model::log2_failure(4, 2 * 9.155) == Approx(-64).margin(0.05));
  CHECK(noise_model::log2_failure(1, 13.109) == Approx(-128).margin(0.05));
  CHECK(log2_table_failure<Integers>(1) < log2_table_failure<Integers>(5));
}

TEMPLATE_TEST_CASE("a default set has 128 bits of security and fails at most once in 2^128", "", Gates, Integers,
                   Table1, Table2, Table3, Table4, Table5, Table6, Torus128) {
  using P = TestType;
  STATIC_REQUIRE(security_bits<P> >= 128);
  STATIC_REQUIRE(log2_failure<P> <= -128);
  CHECK(cost_model::of<P>.stored_bytes == Approx(SeededBootstrapKey<P>::stored_bytes).epsilon(0.001));
  CHECK(cost_model::of<P>.memory_bytes == Approx(BootstrapKey<P>::memory_bytes).epsilon(0.01));
}

TEST_CASE("the sets have the encodings that their names promise") {
  STATIC_REQUIRE(std::array{table_bits<Table1>, table_bits<Table2>, table_bits<Table3>, table_bits<Table4>,
                            table_bits<Table5>, table_bits<Table6>} == std::array{1U, 2U, 3U, 4U, 5U, 6U});
  constexpr EncodingShape blocks = set_shape<Integers>.encoding;
  STATIC_REQUIRE((blocks.message_bits == 2 && blocks.carry_bits == 2 && blocks.max_norm >= 5));
  STATIC_REQUIRE(SeededBootstrapKey<Integers>::stored_bytes <= 45'000'000);
}

TEST_CASE("Integers can read the last digit of a 6-bit sum") {
  // Head Start's last stage: a full chunk of 21 blocks and two subtracted digits, of 38 variances in all, is
  // multiplied by 10 and read at a spacing of 10/128.
  constexpr auto budget = noise::budget<Integers>;
  CHECK(noise_model::log2_failure(budget.at_rotation(10 * std::sqrt(38)), 10.0 / 256) <= -128);
}

TEST_CASE("the TFHE library's set reports that it has aged") {
  CHECK(security_bits<paper::TfheLibrary> > 110);
  CHECK(security_bits<paper::TfheLibrary> < 128);
}

TEST_CASE("describe reports on sound sets and on others") {
  std::ostringstream sound;
  describe<Integers>(sound);
  for (const char* part : {"N = 2048, k = 1", "128 bits of security", "2 message and 2 carry bits, 2-norm 5",
                           "at most 2^-128", "MB stored", "TraceGadget   gadget 2^15 x 2", "\n  LWE key       n = 616,",
                           "ms in a batch", "LWE.Parameters(n=2048, q=2**64"}) {
    CAPTURE(sound.str(), part);
    CHECK(test::contains(sound.str(), part));
  }
  std::ostringstream tiny;
  describe<insecure::TinyGates>(tiny);
  CHECK(test::contains(tiny.str(), "security unknown: the dimension is below 450"));
  CHECK(test::contains(tiny.str(), "TraceGadget   none"));
  CHECK_FALSE(
      test::contains(describe(set_shape<params::Integers>, noise::blind_rotation<params::Integers>, 1), "TraceGadget"));
  CHECK(test::contains(tiny.str(), "CircuitSet    none"));
}

template <class P>
std::string description() {
  std::ostringstream text;
  describe<P>(text);
  return text.str();
}

template <int Log2Stddev, class Torus = test::U32>
struct WithLweNoise : Integers {
  using Lwe = test::Lwe<Torus, 836, Log2Stddev>;
};
struct WeakMasks : Integers {
  using KeySwitchGadget = Gadget<3, 5, Masks::insecure_xoroshiro>;
};

TEST_CASE("describe says why a security level is unknown") {
  CHECK(test::contains(description<WithLweNoise<test::noiseless>>(), "unknown: there is no noise"));
  CHECK(test::contains(description<WithLweNoise<-31>>(), "unknown: the deviation is below 3.19 units"));
  CHECK(test::contains(description<WithLweNoise<-50, test::U64>>(), "unknown: too little noise for this dimension"));
  CHECK(test::contains(description<WeakMasks>(), "unknown: those of a key switch are not cryptographic"));
}

struct Nested : Integers {
  struct CircuitSet : insecure::TinyCircuit {};
};
struct WithoutCircuits : Integers {
  using CircuitSet = void;
};
/// None of these is a misspelling.
struct WithHelpers : Integers {
  using Order = tfhepp2::Order;
  static constexpr Order order = Order::rotation_first;
  using Rotations = rotation::Cggi<>;
  using Rotation = Rotations;
  static constexpr int ordering = 3;
};

TEST_CASE("a set may nest its CircuitSet, drop it, or keep helpers under names like those of its members") {
  STATIC_REQUIRE(security_bits<Nested> == 0);
  CHECK(test::contains(description<Nested>(), "\n  LWE key       n = 9,"));
  STATIC_REQUIRE(!detail::HasCircuitSet<WithoutCircuits>);
  STATIC_REQUIRE(security_bits<WithoutCircuits> >= 128);
  STATIC_REQUIRE((set_shape<WithHelpers>.order == Order::rotation_first && rotation_shape<WithHelpers>.unfolding == 1));
}

TEST_CASE("describe gives the key switch its share of the budget, also where it follows the rotation") {
  // Its variance is 3.3e-7, which the 2-norm of 5 makes 8.3e-6, beside 1.0e-6 for the modulus switch.
  CHECK(test::contains(description<WithHelpers>(), "0% inputs, 89% key switch, 11% modulus switch"));
  CHECK(test::contains(description<Integers>(), "3% inputs, 23% key switch, 73% modulus switch"));
}

// The figures of docs/security.md. Under mean compensation the rounding of the switches is the same for all binary
// keys.
TEST_CASE("a key three deviations out fails more often than the average one") {
  constexpr SetShape set = set_shape<Integers>;
  constexpr auto budget = noise::budget<Integers>;
  constexpr double total = budget.at_rotation(5);
  // A rotation's noise is nearly proportional to the weight of the ring key, whose relative deviation is 1 / sqrt(N).
  const double heavy = 3 / std::sqrt(2048.0);
  // A key switch adds up the squared errors of its 5 N rows, whose sum has the relative deviation sqrt(2 / 5 N).
  const auto terms = noise_model::key_switch(set.rotation.ring.lwe, set.rotation.lwe, set.key_switch, set.compensation);
  const double loud = 3 * std::sqrt(2 / (5 * 2048.0)) * (terms.key + terms.arithmetic);
  const double excess = std::hypot(loud, heavy * 25 * budget.rotation);
  CHECK(std::round(noise_model::log2_failure(total + excess, 1.0 / 64)) == -127);
}

TEST_CASE("where rotations fill the budget, programs are planned for the heavy key") {
  const detail::Model model = detail::model_of<Integers>({});
  constexpr auto budget = noise::budget<Integers>;
  // 1,092 ones among 2,048 are three deviations more than half.
  const double heavy = budget.rotation * 1092 / 1024;
  for (const int factor : {2, 4, 16}) {
    double most = 0;  // the noise, in rotations, up to which a block may be read at this factor
    while (2 * model.reach(most + 1, factor) <= factor * detail::ordinary_unit) ++most;
    const double variance = factor * factor * most * heavy + budget.key_switch + budget.modulus_switch;
    CHECK(noise_model::log2_failure(variance, factor / 64.0) == Approx(-129).margin(1));
  }
  // Each secret of a fast set is capped, so its budget is that of its heaviest key already.
  STATIC_REQUIRE(noise::heavy_budget<FastIntegers>.rotation == noise::budget<FastIntegers>.rotation);
}

TEST_CASE("so are diagrams and arrays") {
  using C = Integers::CircuitSet;
  const detail::CircuitModel model = detail::model_of<Integers>({}).circuit;
  double most = 1;
  while (model.reads(most + 1, detail::bit_margin)) ++most;
  // Two in three of 2,048 coefficients are not zero, and 1,429 are three deviations more. All of a CMUX's noise grows
  // at least in proportion, as that of so many more CMUXes would.
  const double heavy = 1429 / (2048 * 2.0 / 3);
  CHECK(noise::log2_cmux_failure<C>(most * heavy, model.switches, 0.25) == Approx(-131).margin(3));
}

}  // namespace
