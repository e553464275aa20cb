// The failure rates that depend on values. test/project/compile_errors has those that depend on types alone.

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/variants.hpp"

namespace {

using namespace tfhepp2;
using test::U64;

/// Its own bootstrap is sound, but leaves little room. With fewer key bits, its noise would differ much between keys.
struct Strict : test::Set<test::Lwe<test::U32, 32, -24>, test::Ring<U64, 256, 1, -50>, Gadget<15, 1>, Gadget<4, 5>> {
  static constexpr bool allow_high_failure = false;
};
struct Lenient : Strict {
  static constexpr bool allow_high_failure = true;
};
static_assert(log2_failure<Strict> <= -64);
using Ring = Strict::Ring;
using Trace = TraceKey<Ring, Gadget<15, 2>>;

TEST_CASE("a multi-value bootstrap refuses the tables that its set cannot carry, and their rate is true") {
  const std::array quiet{FactoredTable<Ring, 2>([](unsigned m) { return m / 2; })};
  const std::array loud{FactoredTable<Ring, 2>([](unsigned m) { return 20 * (m % 2); })};
  const auto unit = encode<U64, 2>(1);
  test::BareKeys<Strict> keys(1);
  test::Outputs<Strict> out(1);
  const auto in = test::encrypt_all(keys, {3}, 3);
  multi_value_bootstrap(out, keys.server.rotation, in, quiet, unit, keys.workspace);
  CHECK_THROWS_AS(multi_value_bootstrap(out, keys.server.rotation, in, loud, unit, keys.workspace), RangeError);
  CHECK_THROWS_AS(multi_value_bootstrap(out, keys.server.rotation, in, quiet, unit / 64, keys.workspace), RangeError);
  CHECK(decode<2>(phase(out[0], keys.ring.extracted())) == 1);
  Trlwe<Ring> accumulator;
  CHECK_THROWS_AS(multi_value_rotate(accumulator, keys.server.rotation, in, unit / 64, keys.workspace), RangeError);

  double failures = 0;
  const auto trials = test::measure<Lenient>(4, [&](auto& own, const auto& messages, auto& measured) {
    out.resize(messages.size());
    multi_value_bootstrap(out, own.server.rotation, test::encrypt_all(own, messages, 3), loud, unit / 2, own.workspace);
    for (std::size_t i = 0; i < out.size(); ++i) {
      failures += decode<3>(phase(out[i], own.ring.extracted())) != 20 * (messages[i] % 2) % 16 ? 1 : 0;
      measured.add(0);
    }
  });
  CHECK(failures / static_cast<double>(trials.count()) ==
        Approx(std::exp2(loud[0].log2_failure<Lenient>(unit / 2))).epsilon(0.3));
}

TEST_CASE("a tree is refused where it grows too noisy, as are digit functions on too many digits") {
  test::BareKeys<Strict> keys(1);
  const auto trace = test::make_key<Trace>(keys);
  const test::Outputs<Strict> zeros(2);
  test::Outputs<Strict> out(1);
  const auto parity = [](std::span<const unsigned> digits, std::size_t) {
    return 21 * ((digits[0] + digits[1] + 1) % 2);
  };
  const auto look_up = [&](unsigned output_bits) {
    tree_lookup(out, keys.server, trace, zeros, Tree<Strict>({4, 4}, 1, parity, {.output_bits = output_bits}),
                keys.workspace);
  };
  look_up(0);
  CHECK(test::contains(test::message_of<RangeError>([&] { look_up(2); }), "this tree would fail once in 2^"));
  CHECK(decode_unpadded<1>(phase(out[0], keys.ring.extracted())) == 1);

  compare_digits(out[0], keys.server, trace, zeros, zeros, keys.workspace);
  CHECK(decode<2>(phase(out[0], keys.ring.extracted())) == 0);
  const test::Outputs<Strict> many(400);
  CHECK_THROWS_AS(compare_digits(out[0], keys.server, trace, many, many, keys.workspace), RangeError);
}

}  // namespace
