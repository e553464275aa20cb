#include "tfhepp2/poly/fftw.hpp"

#include "support/params.hpp"
#include "support/products.hpp"

namespace {

using namespace tfhepp2;

template <class T, std::size_t N, std::size_t Rank>
using Ring = test::WithBackend<test::Ring<T, N, Rank, -25>, backend::Fftw>;

TEMPLATE_TEST_CASE_SIG("FFTW agrees with the schoolbook", "", ((std::size_t N), N), 256, 512, 1024, 2048, 4096, 8192,
                       16384) {
  test::check_products<Ring<test::U64, N, 1>, Gadget<23, 1>>();
}

TEST_CASE("FFTW's small products on the 32-bit torus are exact") {
  test::check_products<Ring<test::U32, 512, 3>, Gadget<7, 3>>();
}

}  // namespace
