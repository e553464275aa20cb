#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "support/session.hpp"
#include "support/variants.hpp"
#include "tfhepp2/keyswitch/embedding.hpp"
#include "tfhepp2/lut/digit_functions.hpp"
#include "tfhepp2/lut/tree_lookup.hpp"

namespace {

using namespace tfhepp2;
using test::On64;
using test::Outputs;
using test::Traced;
using Digits = std::span<const unsigned>;

struct Plain : test::VariantSet<On64::Ring, On64::RotationGadget> {};
using PlainTrace = TraceKey<Plain::Ring, Plain::RotationGadget>;
using BaseAware = BaseAwareKey<Plain::Ring, Gadget<4, 6, KeyRows::per_value>, 2>;

template <class P>
void append_digit(Outputs<P>& to, test::BareKeys<P>& keys, unsigned digit) {
  to.push_back(encrypt(encode<test::U64, 2>(digit), keys.ring.extracted(), keys.random));
}

template <class P>
Outputs<P> digits_of(test::BareKeys<P>& keys, unsigned value, std::size_t count) {
  Outputs<P> digits;
  for (; count > 0; --count, value /= 4) append_digit(digits, keys, value % 4);
  return digits;
}

template <class P>
unsigned value_of(const test::BareKeys<P>& keys, const Outputs<P>& digits) {
  std::uint64_t value = 0;
  for (std::size_t i = digits.size(); i-- > 0;) value = 4 * value + decode<2>(phase(digits[i], keys.ring.extracted()));
  return static_cast<unsigned>(value);
}

/// Looks every input up, as one batch.
template <class P, class Packing, class Function>
NoiseMeter check_tree(test::BareKeys<P>& keys, const Packing& packing, const Tree<P>& tree,
                      const std::vector<unsigned>& radices, const Function& function, double unit = 0.125,
                      NoiseMeter noise = {}) {
  Outputs<P> in;
  std::vector<double> expected;
  detail::for_each_input(radices, [&](Digits digits) {
    for (const unsigned digit : digits) append_digit(in, keys, digit);
    for (std::size_t output = 0; output < tree.outputs(); ++output) expected.push_back(unit * function(digits, output));
  });
  Outputs<P> out(expected.size());
  Workspace workspace(2);
  tree_lookup(out, keys.server, packing, in, tree, workspace);
  for (std::size_t i = 0; i < out.size(); ++i) test::record(noise, keys, out[i], expected[i]);
  return noise;
}

auto scrambled(unsigned seed) {
  return [seed](Digits digits, std::size_t output) {
    std::uint64_t x = seed + 977 * output;
    for (const unsigned digit : digits) x = ((x ^ x >> 29U) + digit + 1) * 0x9e3779b97f4a7c15;
    return static_cast<unsigned>((x ^ x >> 31U) * 0xbf58476d1ce4e5b9 >> 62U);
  };
}

TEMPLATE_TEST_CASE("a tree gives any table, in any radices, with either packing", "", PlainTrace, BaseAware) {
  test::BareKeys<Plain> keys(1);
  const auto packing = test::make_key<TestType>(keys);
  unsigned seed = 0;
  for (const std::vector<unsigned>& radices : {std::vector{4U}, {4U, 4U, 4U}, {3U, 2U, 4U, 3U}}) {
    const auto function = scrambled(++seed);
    const Tree<Plain> pruned(radices, 2, function);
    const Tree<Plain> spread(radices, 1, function, {.output_bits = 1, .prune = false, .scaling = Scaling::spread});
    const std::size_t inputs = std::reduce(radices.begin(), radices.end(), 1U, std::multiplies{});
    // Each output is compared with the function as it is counted.
    CHECK(check_tree(keys, packing, pruned, radices, function).count() == 2 * inputs);
    CHECK(check_tree(keys, packing, spread, radices, function, 0.25).count() == inputs);
  }
}

TEST_CASE("a tree prunes constant, repeated and linear subtables") {
  test::BareKeys<Plain> keys(2);
  const auto packing = test::make_key<PlainTrace>(keys);
  const std::vector radices{4U, 4U, 4U};
  const auto rotations = [&](const auto& function) {
    const Tree<Plain> tree(radices, 1, function);
    const auto noise = check_tree(keys, packing, tree, radices, function);
    CHECK(noise.variance() <= 2 * tree.variance<PlainTrace>(noise::fresh<Plain::Ring>));
    return tree.rotations();
  };
  CHECK(Tree<Plain>(radices, 3, scrambled(1), {.prune = false}).rotations() == 1 + 3 * (4 + 1));
  CHECK(rotations([](Digits, std::size_t) { return 3; }) == 0);
  CHECK(rotations([](Digits d, std::size_t) { return static_cast<int>(d[0] + 2 * d[1]) - static_cast<int>(d[2]); }) ==
        0);
  CHECK(rotations([](Digits d, std::size_t) { return d[2] * d[2]; }) == 1);
  CHECK(rotations([](Digits d, std::size_t) { return d[0] * d[0] + d[1] + d[2] / 2; }) == 2);
  CHECK(rotations([](Digits d, std::size_t) { return d[2] < 2 ? d[0] : 0; }) == 1);
  CHECK(rotations([](Digits d, std::size_t) { return d[2] % 2 == 1 ? d[0] ^ d[1] : 1; }) == 3);
}

TEST_CASE("an encrypted tree uses the TRGSW bootstrap where that is cheaper, with the modelled noise") {
  const std::vector radices{4U, 4U};
  const auto function = scrambled(5);
  for (const std::size_t outputs : {1U, 4U}) {
    NoiseMeter noise;
    double predicted = 0;
    for (std::uint8_t seed = 0; noise.count() < test::least_errors; ++seed) {
      test::BareKeys<Traced> keys(seed);
      const auto packing = test::make_key<EmbeddingKey<Traced>>(keys);
      const auto tree = Tree<Traced>::from_vectors(
          radices, outputs, Tree<Traced>::encrypt_vectors(radices, outputs, function, keys.ring, keys.random));
      REQUIRE(tree.rotations() == (outputs == 1 ? 4 + 1 : 6 + 4));
      for (int round = 0; round < 8; ++round) noise = check_tree(keys, packing, tree, radices, function, 0.125, noise);
      predicted = tree.variance<EmbeddingKey<Traced>>();
    }
    CHECK_NOISE(noise, predicted);
  }
}

TEST_CASE("a tree refuses bad shapes before it calls its function") {
  const auto never = [](Digits, std::size_t) -> int { throw std::logic_error("called"); };
  CHECK_THROWS_AS(Tree<Plain>({}, 1, never), RangeError);
  CHECK_THROWS_AS(Tree<Plain>({4, 5}, 1, never), RangeError);
  CHECK_THROWS_AS(Tree<Plain>({4}, 0, never), RangeError);
  CHECK_THROWS_AS(Tree<Plain>(std::vector(40, 4U), 1, never), RangeError);
  CHECK_THROWS_AS(Tree<Plain>({4}, 1, never, {.output_bits = 3}), RangeError);
  CHECK_THROWS_AS(Tree<Plain>::from_vectors({4, 4}, 1, {}), SizeError);
  test::BareKeys<Plain> keys(1);
  Outputs<Plain> three(3);
  CHECK_THROWS_AS(tree_lookup(three[0], keys.server, test::make_key<PlainTrace>(keys), three,
                              Tree<Plain>({4, 4}, 1, scrambled(1)), keys.workspace),
                  SizeError);
}

TEMPLATE_TEST_CASE("a packed table has each sample in its box, with the modelled noise", "",
                   (TraceKey<Traced::Ring, Traced::TraceGadget>), (BaseAwareKey<Traced::Ring, Gadget<15, 2>, 2>)) {
  using R = Traced::Ring;
  auto random = test::seeded_random(1);
  test::Inputs inputs(1);
  Workspace workspace;
  NoiseMeter noise;
  // A box keeps only the few lowest frequencies of the secret, so a trace's variance differs by a fifth between keys.
  const std::size_t key_count = std::is_same_v<TestType, TraceKey<R, Traced::TraceGadget>> ? 320 : 10;
  for (std::size_t round = 0; round < key_count; ++round) {
    const auto ring = TrlweKey<R>::generate(random);
    using Seeded = typename TestType::Seeded;
    const TestType key(test::from_bytes<Seeded>(test::bytes_of(Seeded::generate(ring, random, workspace))), workspace);
    Outputs<Traced> in(std::max<std::size_t>(5120 / key_count, 64));
    for (auto& sample : in) sample = inputs.uniform<Tlwe<Extracted<R>>>();
    std::vector<Trlwe<R>> out(in.size() / 4);
    pack_table<2>(out, key, in, workspace);
    for (std::size_t i = 0; i < out.size(); ++i) {
      noise.add(phase(out[i], ring),
                make_test_vector<R, 2>([&](unsigned m) { return phase(in[4 * i + m], ring.extracted()); }));
    }
  }
  CHECK_NOISE(noise, noise::table_packing<2, TestType>);
}

TEST_CASE("the paper's functions equal native arithmetic on all numbers of two digits") {
  test::BareKeys<Plain> keys(3);
  const auto packing = test::make_key<BaseAware>(keys);
  const auto as_signed = [](unsigned x) { return static_cast<int>(x ^ 8U) - 8; };
  for (unsigned x = 0; x < 16; ++x) {
    auto out = digits_of(keys, x, 2);
    relu_digits(out, keys.server, packing, out, keys.workspace);
    REQUIRE(as_signed(value_of(keys, out)) == std::max(as_signed(x), 0));
    for (unsigned y = 0; y < 16; ++y) {
      auto a = digits_of(keys, x, 2);
      const auto b = digits_of(keys, y, 2);
      compare_digits(out[0], keys.server, packing, a, b, keys.workspace);
      REQUIRE(value_of(keys, {out[0]}) == (x > y ? 1 : x == y ? 0 : 7));
      max_digits(out, keys.server, packing, a, b, keys.workspace);
      REQUIRE(as_signed(value_of(keys, out)) == std::max(as_signed(x), as_signed(y)));
      add_digits(a, keys.server, a, b, keys.workspace);
      REQUIRE(value_of(keys, a) == (x + y) % 16);
    }
  }
  Outputs<Plain> none;
  CHECK_THROWS_AS(add_digits(none, keys.server, none, none, keys.workspace), SizeError);
}

TEST_CASE("chains run as a batch, with a table for each step") {
  test::BareKeys<Plain> keys(4);
  // The parity of three bits, negated in the last step.
  const auto parity = [](unsigned flip) {
    return make_test_vector<Plain::Ring, 2>([=](unsigned m) { return encode<test::U64, 2>((m + flip) % 2); });
  };
  Outputs<Plain> bits;
  for (unsigned i = 0; i < 24; ++i) append_digit(bits, keys, i / 3 >> i % 3 & 1U);
  Outputs<Plain> out(8);
  Workspace workspace(2);
  chain(
      keys.server, 8, 3, [&](auto& sum, std::size_t item, std::size_t step) { sum += bits[3 * item + step]; },
      std::vector{parity(0), parity(0), parity(1)},
      [&](std::size_t item, std::size_t /*step*/, const auto& accumulator) { sample_extract(out[item], accumulator); },
      workspace);
  for (unsigned x = 0; x < 8; ++x) CHECK(value_of(keys, {out[x]}) == (std::popcount(x) % 2 == 0 ? 1 : 0));
}

}  // namespace
