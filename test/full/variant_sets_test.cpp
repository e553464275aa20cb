// Each variant on its named set, and integers and the tree functions at their real size.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "support/session.hpp"
#include "support/variants.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
namespace sets = params::variants;

unsigned scramble(unsigned m) { return 5 * m + 3; }

/// Runs `apply(out, keys, in)` on every message of `bits` bits at m / 2^log2_denominator, for `scramble` of it.
template <class P, class Apply>
void check_messages(unsigned bits, unsigned log2_denominator, const Apply& apply) {
  test::BareKeys<P> keys(1);
  std::vector<unsigned> messages(1U << bits);
  std::iota(messages.begin(), messages.end(), 0U);
  test::Outputs<P> out(messages.size());
  apply(out, keys, test::encrypt_all(keys, messages, log2_denominator));
  for (const unsigned m : messages) {
    const double expected = std::ldexp(scramble(m) % (1U << bits), -static_cast<int>(log2_denominator));
    CHECK(std::abs(std::remainder(to_real(phase(out[m], keys.ring.extracted())) - expected, 1.0)) <
          std::ldexp(0.5, -static_cast<int>(log2_denominator)));
  }
}

template <class P>
FullDomainTable<P> full_table() {
  return FullDomainTable<P>([](unsigned m) { return scramble(m) % FullDomainTable<P>::size; });
}

TEST_CASE("each variant works on its named set") {
  check_messages<sets::MultiValue>(3, 4, [](auto& out, auto& keys, const auto& in) {
    const std::array tables{FactoredTable<sets::MultiValue::Ring, 3>([](unsigned m) { return scramble(m) % 8; })};
    multi_value_bootstrap(out, keys.server.rotation, in, tables, encode<test::U64, 3>(1), keys.workspace);
  });
  check_messages<sets::Chaining>(4, 4, [](auto& out, auto& keys, const auto& in) {
    chaining_full_domain_bootstrap(out, keys.server, in, full_table<sets::Chaining>(), keys.workspace);
  });
  check_messages<sets::PubMux>(4, 4, [](auto& out, auto& keys, const auto& in) {
    pub_mux_full_domain_bootstrap(out, keys.server.rotation, test::make_key<EmbeddingKey<sets::PubMux>>(keys), in,
                                  full_table<sets::PubMux>(), keys.workspace);
  });
  check_messages<sets::Tensor>(3, 3, [](auto& out, auto& keys, const auto& in) {
    using P = sets::Tensor;
    tensor_full_domain_bootstrap(out, keys.server.rotation, test::make_key<EmbeddingKey<P>>(keys),
                                 test::make_key<RelinearizationKey<P::Ring, P::RelinearizationGadget>>(keys), in,
                                 full_table<P>(), keys.workspace);
  });
  check_messages<sets::Trgsw>(3, 4, [](auto& out, auto& keys, const auto& in) {
    using P = sets::Trgsw;
    const auto table =
        encrypt(make_test_vector<P::Ring, 3>([](unsigned m) { return encode<test::U64, 3>(scramble(m) % 8); }),
                keys.ring, keys.random);
    std::vector<Trgsw<P::Ring, P::TrgswGadget>> monomials(in.size());
    trgsw_bootstrap<P::TrgswGadget>(monomials, keys.server.rotation, in, keys.workspace);
    for (std::size_t i = 0; i < in.size(); ++i) trgsw_lookup(out[i], FourierTrgsw(monomials[i]), table, keys.workspace);
  });
}

struct NoisyTrace : params::FastIntegers::CircuitSet {
  using TraceGadget = Gadget<17, 2>;
};

TEST_CASE("where the trace's FFT decides a selector's noise, the model counts the secret twice") {
  using P = NoisyTrace;
  NoiseMeter masks;
  for (std::uint8_t seed = 0; seed < 8; ++seed) {
    test::BareKeys<P> keys(seed);
    std::vector<Selector<P>> out(32);
    circuit_bootstrap<TableLayout::interleaved, 0>(
        out, keys.server.rotation, test::make_key<EmbeddingKey<P>>(keys), test::make_key<MaskRowKey<P>>(keys),
        test::encrypt_all(keys, std::vector(out.size(), 0U), 1), keys.workspace);
    for (const auto& selector : out) masks.add(phase(selector, 0, keys.ring), PolynomialOf<P::Ring>());
  }
  // Half the rows are mask rows, and have nearly all the noise. The FFT errs a fifth less on some paths.
  CHECK(masks.variance() / 2 < noise::circuit_bootstrap<P>);
  CHECK(masks.variance() / 2 > 0.6 * noise::circuit_bootstrap<P>);
}

TEST_CASE("integers equal native arithmetic at full size") {
  test::Session<params::Integers> s(1, {});
  test::Inputs inputs(1);
  for (int round = 0; round < 2; ++round) {
    const auto x = inputs.word<std::int32_t>();
    const auto y = inputs.word<std::int32_t>() / 5000;
    const auto a = s.in(x);
    const auto b = s.in(y);
    CHECK(s.out(widening_mul(a, b)) == std::int64_t{x} * y);
    CHECK(s.out(a / b - a % 1000) == x / y - x % 1000);
    CHECK(s.out(min(a, b) >> (b & 31)) == std::min(x, y) >> (y & 31));
    CHECK(s.out(sum<std::int64_t>(std::vector(100, a))) == std::int64_t{100} * x);
  }
}

}  // namespace
