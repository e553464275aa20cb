#include <cstdlib>
#include <memory>
#include <string>

#include "tfhepp2/poly/fftw.hpp"

#include "support/environment.hpp"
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

using Small32 = Ring<test::U32, 512, 3>;

/// A product whose factor was transformed earlier.
auto prepared_product() {
  test::Inputs inputs(1);
  return [factor = FourierTrlev<Small32, Gadget<7, 3>>(inputs.uniform<Trlev<Small32, Gadget<7, 3>>>()),
          in = inputs.uniform<PolynomialOf<Small32>>()] {
    Workspace workspace;
    Trlwe<Small32> out;
    gadget_product(out, factor, in, workspace);
    return std::string(reinterpret_cast<const char*>(out.words().data()), out.words().size_bytes());
  };
}

TEST_CASE("FFTW's products do not depend on the caller's floating-point environment", "[fork]") {
  test::check_any_environment([] { return prepared_product()(); });
}

TEST_CASE("a program can clean FFTW up and go on with its keys") {
  const auto product = prepared_product();
  const std::string before = product();
  release_fftw_plans();
  fftw_cleanup();
  const auto wisdom = [] {
    const std::unique_ptr<char, void (*)(void*)> text(fftw_export_wisdom_to_string(), std::free);
    return std::string(text.get());
  };
  const std::string forgotten = wisdom();
  CHECK((product() == before));
  CHECK(wisdom() != forgotten);  // so the plans are new ones
}

}  // namespace
