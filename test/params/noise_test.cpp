// The models against published figures. The tests beside each algorithm measure its variance.

#include <cmath>
#include <sstream>

#include "support/catch.hpp"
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
                           "at most 2^-128", "MB stored", "ms in a batch", "LWE.Parameters(n=2048, q=2**64"}) {
    CAPTURE(sound.str(), part);
    CHECK(test::contains(sound.str(), part));
  }
  std::ostringstream tiny;
  describe<insecure::TinyGates>(tiny);
  CHECK(test::contains(tiny.str(), "security unknown"));
}

}  // namespace
