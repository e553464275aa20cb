#include "support/params.hpp"
#include "support/products.hpp"
#include "tfhepp2/params/sets/torus128.hpp"

namespace {

using namespace tfhepp2;
using test::Ring;

TEMPLATE_TEST_CASE_SIG("the FFT agrees with the schoolbook on every path", "", ((std::size_t N), N), 256, 512, 1024,
                       2048, 4096, 8192, 16384) {
  test::check_products<Ring<test::U64, N, 1, -50>, Gadget<23, 1>>();
}

TEST_CASE("small products on the 32-bit torus are exact") {
  test::check_products<Ring<test::U32, 1024, 1, -25>, Gadget<7, 3>>();
}

TEST_CASE("a trimmed key errs as modelled") {
  test::check_products<Ring<test::U64, 256, 2, -50>, Gadget<12, 2, KeyWords::trimmed>>();
}

TEMPLATE_TEST_CASE("Karatsuba's back end is exact", "", test::U32, test::U64, test::U128) {
  test::check_products<test::WithBackend<Ring<TestType, 256, 2, -25>, backend::Karatsuba>, Gadget<15, 2>>();
}

TEST_CASE("the FFT on limbs is exact, for short digits and for those that it cuts") {
  test::check_products<test::ByLimbs<Ring<test::U128, 256, 2, -100>>, Gadget<15, 2>>();
  test::check_products<test::ByLimbs<Ring<test::U128, 256, 1, -100>>, Gadget<64, 2>>();
  test::check_products<params::Torus128::Ring, params::Torus128::RotationGadget>();
}

}  // namespace
