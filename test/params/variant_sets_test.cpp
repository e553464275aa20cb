#include "support/catch.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
namespace sets = params::variants;

TEMPLATE_TEST_CASE("a variant's set has 128 bits of security", "", sets::Sliced, sets::MultiValue, sets::ManyLut,
                   sets::Chaining, sets::PubMux, sets::Tensor, sets::Trgsw, sets::Circuit, params::Circuit) {
  CHECK(security_bits<TestType> >= 128);
}

TEST_CASE("each variant fails at most once in 2^128 on its set") {
  CHECK(noise::log2_sliced_failure<Slice{1, 2, 1}, sets::Sliced>() <= -128);
  CHECK(noise::log2_multi_value_failure<sets::MultiValue> <= -128);
  CHECK(noise::log2_multi_value_failure<sets::MultiValue, Scaling::spread> <= -128);
  CHECK(noise::log2_many_lut_failure<ManyLut<sets::ManyLut::Ring, 2, 4, TableLayout::interleaved>, sets::ManyLut>() <=
        -128);
  CHECK(noise::log2_many_lut_failure<ManyLut<sets::ManyLut::Ring, 3, 2, TableLayout::blocks>, sets::ManyLut>() <= -128);
  CHECK(noise::log2_chaining_failure<sets::Chaining> <= -128);
  CHECK(noise::log2_pub_mux_failure<sets::PubMux> <= -128);
  CHECK(noise::log2_tensor_failure<sets::Tensor> <= -128);
  CHECK(noise::log2_trgsw_failure<sets::Trgsw> <= -128);
  CHECK(noise::log2_circuit_failure<sets::Circuit>(32) <= -128);
  CHECK(noise::log2_circuit_failure<params::Circuit, TableLayout::interleaved, 0>(32) <= -128);
}

}  // namespace
