#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "support/variants.hpp"
#include "tfhepp2/bootstrap/full_domain_chaining.hpp"
#include "tfhepp2/bootstrap/full_domain_pub_mux.hpp"
#include "tfhepp2/bootstrap/full_domain_tensor.hpp"

namespace {

using namespace tfhepp2;
using test::On128;
using test::On32;
using test::On64;
using test::Outputs;
using test::Traced;

using Entries = std::array<unsigned, 4>;

/// Runs `make(keys)(out, in, tables)` on every message, each input having a table of its own from `entries_of(i)`.
template <class P, class Make, class EntriesOf>
NoiseMeter measure_tables(const Make& make, const EntriesOf& entries_of) {
  return test::measure<P>(
      4,
      [&](auto& keys, const auto& messages, auto& measured) {
        std::vector<Entries> entries;
        std::vector<FullDomainTable<P>> tables;
        for (std::size_t i = 0; i < messages.size(); ++i) {
          entries.push_back(entries_of());
          tables.emplace_back([&](unsigned m) { return entries[i][m]; });
        }
        const auto in = test::encrypt_all(keys, messages, 2);
        const auto apply = make(keys);
        Outputs<P> out(in.size());
        apply(out, in, tables);
        for (std::size_t i = 0; i < out.size(); ++i)
          test::record(measured, keys, out[i], entries[i][messages[i]] / 4.0);
        CHECK_THROWS_AS(apply(out, in, std::span(tables).first(2)), SizeError);
      },
      256);
}

auto random_entries() {
  return [inputs = std::make_shared<test::Inputs>(1)] {
    // A table of zeros would stay a noiseless sample, so neither half is one, nor is their sum.
    return Entries{1 + inputs->below(2), inputs->below(4), 1, inputs->below(4)};
  };
}

TEMPLATE_TEST_CASE("chaining reads the full domain, with the plain bootstrap's variance", "", On32,
                   On64 AND_IN_FULL(On128)) {
  const auto make = [](auto& keys) {
    return [&](auto& out, const auto& in, const auto& tables) {
      chaining_full_domain_bootstrap(out, keys.server, in, tables, keys.workspace);
    };
  };
  const auto measured = measure_tables<TestType>(make, random_entries());
  CHECK_NOISE(measured, noise::blind_rotation<TestType>);
}

template <class P, TableLayout Layout>
NoiseMeter measure_tensor() {
  const auto make = [](auto& keys) {
    return [&, embedding = test::make_key<EmbeddingKey<P>>(keys),
            relinearization = test::make_key<RelinearizationKey<typename P::Ring, typename P::RelinearizationGadget>>(
                keys)](auto& out, const auto& in, const auto& tables) {
      tensor_full_domain_bootstrap<Layout>(out, keys.server.rotation, embedding, relinearization, in, tables,
                                           keys.workspace);
    };
  };
  return measure_tables<P>(make, random_entries());
}

TEMPLATE_TEST_CASE("the tensor method reads the full domain", "", On64 AND_IN_FULL(Traced, On128)) {
  // The layouts have one variance, and its heavy tails need the samples of both.
  auto measured = measure_tensor<TestType, TableLayout::separate>();
  measured += measure_tensor<TestType, TableLayout::interleaved>();
  CHECK_NOISE(measured, noise::tensor_full_domain<TestType>);
}

/// Nearly all of its noise is the FFT's, in the rotation and in the trace.
template <class Secret>
struct Quiet : test::VariantSet<test::Ring<test::U64, 256, 1, -55, Secret>, Gadget<15, 3>> {
  using Lwe = test::Lwe<test::U32, 4, -24>;
  using TraceGadget = Gadget<15, 3>;
  using RelinearizationGadget = TraceGadget;
};

TEMPLATE_TEST_CASE("on a very quiet set, the tensor method has about its modelled noise", "", Quiet<secret::Binary>,
                   Quiet<secret::Ternary>) {
  const double ratio =
      measure_tensor<TestType, TableLayout::interleaved>().variance() / noise::tensor_full_domain<TestType>;
  CHECK(ratio < 1.15);  // as for any estimate. Its heavy tails leave this figure uncertain by 4%
  CHECK(ratio > 0.55);  // the FFT errs a fifth less on the AVX2 path, and a binary secret's figure is an upper bound
}

template <class P, TableLayout Layout>
auto pub_mux(test::BareKeys<P>& keys) {
  return [&, embedding = test::make_key<EmbeddingKey<P>>(keys)](auto& out, const auto& in, const auto& tables) {
    pub_mux_full_domain_bootstrap<Layout>(out, keys.server.rotation, embedding, in, tables, keys.workspace);
  };
}

TEMPLATE_TEST_CASE("PubMux reads the full domain", "", Traced AND_IN_FULL(On64, On128)) {
  using P = TestType;
  // With one level, this table has every digit as large as it can be. With more, no table has.
  const auto worst = measure_tables<P>(pub_mux<P, TableLayout::separate>, [] { return Entries{0, 3, 2, 3}; });
  if (P::PubMuxGadget::levels == 1) CHECK_NOISE(worst, noise::pub_mux_full_domain<P>);
  const auto usual = measure_tables<P>(pub_mux<P, TableLayout::interleaved>, random_entries());
  CHECK(std::max(worst.variance(), usual.variance()) < 1.15 * noise::pub_mux_full_domain<P>);
  CHECK(usual.variance() > noise::blind_rotation<P>);
}

TEST_CASE("a full-domain table refuses an entry that is no message") {
  CHECK_THROWS_AS(FullDomainTable<On64>([](unsigned m) { return m + 1; }), RangeError);
  CHECK_THROWS_AS(FullDomainTable<On64>([](unsigned) { return -1; }), RangeError);
  CHECK(decode_unpadded<3>(encode_unpadded<test::U32, 3>(7) + encode_unpadded<test::U32, 3>(3)) == 2);
}

}  // namespace
