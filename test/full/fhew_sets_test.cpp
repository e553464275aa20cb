#include <type_traits>

#include "support/full_size.hpp"

namespace {

using namespace tfhepp2;
using namespace params::paper;

template <class P>
void check_if_it_fits() {
  if constexpr (BootstrapKey<P>::memory_bytes + SeededBootstrapKey<P>::stored_bytes <= 16'000'000'000) {
    test::Session<P> s(1, {});
    for (const bool a : {false, true}) {
      for (const bool b : {false, true}) CHECK(s.out(nand(s.in(a), s.in(b))) == !(a && b));
    }
  }
}

TEMPLATE_TEST_CASE("a set of the FHEW paper works at full size, by AP too where its keys fit in 16 GB", "", Std128,
                   Std128Ap, Std192, Std256, Std128Q, Std192Q, Std256Q, Std128Opt, Std128ApOpt, Std192Opt, Std256Opt,
                   Std128QOpt, Std192QOpt, Std256QOpt) {
  test::check_full_size<TestType>({default_simd()});
  if constexpr (std::is_same_v<typename TestType::Rotation, rotation::Ternary>) check_if_it_fits<ByAp<TestType>>();
}

}  // namespace
