// The server's algorithms are deterministic, so an output that is also an input must get the very same words.

#include <cstddef>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/variants.hpp"
#include "tfhepp2/keyswitch/ring_key_switch.hpp"
#include "tfhepp2/keyswitch/tlwe_product.hpp"
#include "tfhepp2/lut/digit_functions.hpp"
#include "tfhepp2/lut/tree_lookup.hpp"

namespace {

using namespace tfhepp2;

struct P : test::VariantSet<test::On64::Ring, test::On64::RotationGadget> {};
using Ring = P::Ring;
using G = P::RotationGadget;

template <class Sample, class Operation>
void check_aliased(const char* name, const Operation& operation) {
  INFO(name);
  test::Inputs inputs(1);
  const std::vector a{inputs.uniform<Sample>(), inputs.uniform<Sample>()};
  const std::vector b{inputs.uniform<Sample>(), inputs.uniform<Sample>()};
  const auto apart = [&](const auto& x, const auto& y) {
    std::vector<Sample> out(2);
    operation(out, x, y);
    return out;
  };
  auto out = a;
  operation(out, out, b);
  CHECK((out == apart(a, b)));
  out = b;
  operation(out, a, out);
  CHECK((out == apart(a, b)));
  out = a;
  operation(out, out, out);
  CHECK((out == apart(a, a)));
  CHECK((out != a));
}

TEST_CASE("the output of a product, a ring switch or a tree may be either input, or both") {
  using Lwe = Tlwe<Extracted<Ring>>;
  test::BareKeys<P> keys(1);
  Workspace workspace(2);
  const auto trace = test::make_key<TraceKey<Ring, G>>(keys);
  const auto relinearization = test::make_key<RelinearizationKey<Ring, G>>(keys);
  const RingKeySwitchKey<Ring, Ring, G> same_ring(
      RingKeySwitchKey<Ring, Ring, G>::Seeded::generate(keys.ring, keys.ring, keys.random, workspace), workspace);
  const Tree<P> tree({4, 4}, 2,
                     [](auto digits, std::size_t output) { return (digits[0] * digits[1] >> 2 * output) % 4; });

  check_aliased<Trlwe<Ring>>("tensor_product", [&](auto& out, const auto& a, const auto& b) {
    tensor_product<2>(out, relinearization, a, b, workspace);
  });
  check_aliased<Lwe>("tlwe_product", [&](auto& out, const auto& a, const auto& b) {
    tlwe_product<2>(out, trace, relinearization, a, b, workspace);
  });
  const auto ring_switch = [&](auto& out, const auto& a, const auto& /*b*/) {
    key_switch(out, same_ring, a, workspace);
  };
  check_aliased<Trlwe<Ring>>("key_switch on ring samples", ring_switch);
  check_aliased<Lwe>("key_switch on extracted samples", ring_switch);
  check_aliased<Lwe>("tree_lookup", [&](auto& out, const auto& a, const auto& /*b*/) {
    tree_lookup(out, keys.server, trace, a, tree, workspace);
  });
  check_aliased<Lwe>("max_digits", [&](auto& out, const auto& a, const auto& b) {
    max_digits(out, keys.server, trace, a, b, workspace);
  });
  check_aliased<Lwe>("add_digits",
                     [&](auto& out, const auto& a, const auto& b) { add_digits(out, keys.server, a, b, workspace); });
  check_aliased<Lwe>("compare_digits", [&](auto& out, const auto& a, const auto& b) {
    compare_digits(out[0], keys.server, trace, a, b, workspace);
    out[1] = out[0];
  });
}

}  // namespace
