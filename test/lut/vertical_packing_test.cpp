#include <cstddef>
#include <utility>
#include <vector>

#include "support/variants.hpp"
#include "tfhepp2/bootstrap/circuit_bootstrap.hpp"
#include "tfhepp2/lut/vertical_packing.hpp"

namespace {

using namespace tfhepp2;
using P = test::Traced;
using Ring = P::Ring;

unsigned entry(std::size_t index, std::size_t output) {
  return (index * 0x9e3779b1 + output * index * index) >> 13U & 3U;
}

PackedTable<Ring> clear_table(unsigned bits, std::size_t outputs) {
  return {bits, outputs,
          [](std::size_t index, std::size_t output) { return encode<test::U64, 2>(entry(index, output)); }};
}

template <class Table>
void look_up(test::BareKeys<P>& keys, const Table& table, const std::vector<unsigned>& indices, NoiseMeter& noise) {
  std::vector<unsigned> bits;
  bits.reserve(indices.size() * table.bits());
  for (std::size_t i = 0; i < indices.size() * table.bits(); ++i)
    bits.push_back(indices[i / table.bits()] >> i % table.bits() & 1U);
  std::vector<Selector<P>> selectors(bits.size());
  circuit_bootstrap(selectors, keys.server.rotation, test::make_key<EmbeddingKey<P>>(keys),
                    test::make_key<MaskRowKey<P>>(keys), test::encrypt_all(keys, bits, 2), keys.workspace);
  test::Outputs<P> out(indices.size() * table.outputs());
  vertical_lookup(out, to_fourier<Ring, P::CircuitGadget>(selectors, default_simd(), keys.workspace), table,
                  keys.workspace);
  for (std::size_t i = 0; i < out.size(); ++i)
    test::record(noise, keys, out[i], entry(indices[i / table.outputs()], i % table.outputs()) / 8.0);
}

TEST_CASE("vertical packing gives clear and encrypted tables of 1 to 16 bits") {
  test::BareKeys<P> keys(1);
  test::Inputs inputs(1);
  NoiseMeter noise;
  for (const auto& [bits, outputs] : {std::pair{1U, 1U}, {3U, 256U}, {6U, 3U}, {8U, 1U}, {9U, 5U}, {16U, 2U}}) {
    std::vector indices{0U, (1U << bits) - 1};
    for (int i = 0; i < 4; ++i) indices.push_back(inputs.below(1U << bits));
    look_up(keys, clear_table(bits, outputs), indices, noise);
    look_up(keys, encrypt(clear_table(bits, outputs), keys.ring, keys.random), indices, noise);
  }
  CHECK(noise.count() == 12 * 268);
}

TEST_CASE("vertical packing adds the noise of one CMUX per bit") {
  const auto noise = test::measure<P>(
      16,
      [](auto& keys, const auto& indices, auto& measured) {
        look_up(keys, encrypt(clear_table(4, 32), keys.ring, keys.random), indices, measured);
      },
      16);
  CHECK_NOISE(noise, 4 * noise::selected_cmux<P>(0.5).total());
}

TEST_CASE("vertical packing refuses bad shapes") {
  CHECK_THROWS_AS(clear_table(0, 1), RangeError);
  CHECK_THROWS_AS(clear_table(2, 257), RangeError);
  CHECK_THROWS_AS(clear_table(70, 1), RangeError);
  Workspace workspace;
  const std::vector selectors(3, FourierSelector<P>(Selector<P>{}));
  test::Outputs<P> out(1);
  CHECK_THROWS_AS(vertical_lookup(out, selectors, clear_table(2, 1), workspace), SizeError);
  Trlwe<Ring> leaf;
  CHECK_THROWS_AS(cmux_tree(leaf, selectors, std::vector<Trlwe<Ring>>(7), workspace), SizeError);
}

}  // namespace
