#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;

using test::Tiny;

template <class P = Tiny>
struct Dealt {
  explicit Dealt(const Committee& committee, std::uint8_t seed = 1)
      : random(test::seeded_random(seed)), keys(deal<P>(committee, Keys::none, random)) {}

  template <class Values>
  auto squashed(const Values& values) {
    return squasher.squash(server.bind(keys.public_key.encrypt(values, random)));
  }

  /// Those of the parties in a mask.
  template <class List>
  [[nodiscard]] std::vector<PartialDecryption<P>> parts(const List& list, unsigned parties) const {
    std::vector<PartialDecryption<P>> all;
    for (const KeyShare<P>& share : keys.shares) {
      if ((parties >> share.party() & 1U) != 0) all.push_back(share.decrypt(list));
    }
    return all;
  }

  Random random;
  DealtKeys<P> keys;
  Evaluator<P> server{keys.server_key, {.threads = 2}};
  Squasher<P> squasher{server, keys.squashing_key};
};

static_assert(!std::is_copy_constructible_v<KeyShare<Tiny>> && detail::Serializer<KeyShare<Tiny>>::secret);

TEST_CASE("any group that reaches the threshold decrypts, and no smaller one has all pieces", "[threshold]") {
  const std::vector<std::pair<Int<7>, bool>> values{{Int<7>(-50), true}, {Int<7>(63), false}};
  for (const Committee committee : {Committee{1, 1}, {1, 3}, {2, 3}, {3, 3}, {3, 5}}) {
    Dealt dealt(committee);
    const auto list = dealt.squashed(values);
    for (unsigned group = 0; group >> committee.parties == 0; ++group) {
      const bool is_enough = std::cmp_greater_equal(std::popcount(group), committee.threshold);
      CHECK(std::ranges::all_of(detail::pieces_of(committee),
                                [&](unsigned holders) { return (holders & group) != 0; }) == is_enough);
      if (is_enough) CHECK(combine(list, dealt.parts(list, group)) == values);
      if (!is_enough) CHECK_THROWS_AS(combine(list, dealt.parts(list, group)), SizeError);
    }
  }
  Dealt largest({7, 13});
  const auto list = largest.squashed(std::uint8_t{0xf0});
  CHECK(combine(list, largest.parts(list, 0b1010101010101)) == std::vector<std::uint8_t>{0xf0});
  CHECK(detail::pieces_of({7, 13}).size() == 1716);
  for (const Committee wrong : {Committee{0, 3}, {4, 3}, {2, 14}}) CHECK_THROWS_AS(deal<Tiny>(wrong), RangeError);
}

TEST_CASE("a squashed list shows no constant, and is the same for whoever has the keys", "[threshold]") {
  Dealt dealt({2, 3});
  const std::vector constants(2, dealt.server.constant(Small<4>(7)));
  const std::string file = test::bytes_of(dealt.squasher.squash(constants));
  CHECK(std::ranges::count(file, 0) < std::ssize(file) / 50);
  const std::string payload = test::payload_of(file);
  constexpr std::size_t slot = detail::bytes_of<Tlwe<detail::SquashedLwe>>;
  CHECK((payload.substr(payload.size() - slot, 16) != payload.substr(payload.size() - 2 * slot, 16)));
  const Squasher again(Evaluator(dealt.keys.server_key), dealt.keys.squashing_key);
  CHECK((test::bytes_of(again.squash(constants)) == file));
}

TEST_CASE("computed results, constants, bits and empty lists are squashed", "[threshold]") {
  Dealt dealt({2, 3});
  const auto x = dealt.server.bind(dealt.keys.public_key.encrypt(std::uint8_t{23}));
  const auto list = dealt.squasher.squash(std::vector{x * x, dealt.server.constant(std::uint8_t{255})});
  CHECK(combine(list, dealt.parts(list, 6)) == std::vector<std::uint8_t>{17, 255});
  const auto empty = dealt.squashed(std::vector<bool>{});
  CHECK(combine(empty, dealt.parts(empty, 3)).empty());

  Dealt<params::insecure::TinyGates> gates({2, 2});
  const auto bit = gates.squasher.squash(!gates.server.constant(false));
  CHECK(combine(bit, gates.parts(bit, 3)) == std::vector{true});
}

TEST_CASE("parts are combined from any range", "[threshold]") {
  Dealt dealt({2, 3});
  const auto list = dealt.squashed(true);
  const auto parts = dealt.parts(list, 7);
  CHECK(combine(list, std::span(parts).last(2)) == std::vector{true});
  const auto decrypt = [&](const KeyShare<Tiny>& share) { return share.decrypt(list); };
  CHECK(combine(list, dealt.keys.shares | std::views::transform(decrypt)) == std::vector{true});
}

TEST_CASE("parts that do not belong together throw", "[threshold]") {
  Dealt dealt({2, 3});
  Dealt other({2, 3}, 2);
  const auto list = dealt.squashed(true);
  const auto parts = dealt.parts(list, 7);
  CHECK_THROWS_AS(combine(list, {parts[0], parts[0]}), RangeError);
  CHECK_THROWS_AS(combine(list, {parts[0], dealt.parts(dealt.squashed(true), 2)[0]}), KeyMismatchError);
  CHECK_THROWS_AS(combine(list, {parts[0], other.parts(other.squashed(true), 2)[0]}), KeyMismatchError);
  CHECK_THROWS_AS(other.keys.shares[0].decrypt(list), KeyMismatchError);
  CHECK_THROWS_AS(Squasher(dealt.server, other.keys.squashing_key), KeyMismatchError);
  CHECK_THROWS_AS(dealt.squasher.squash(other.server.constant(true)), KeyMismatchError);

  // Party 1 shares its first piece with party 0, and its second with party 2.
  const auto altered = [&](std::size_t piece) {
    auto part = parts[1];
    detail::Access::contents(part)->products[piece] += Uint128{1} << 118U;
    return part;
  };
  CHECK(test::contains(test::message_of<DisagreementError>([&] { return combine(list, {parts[0], altered(0)}); }),
                       "parties 0 and 1 disagree"));
  CHECK(test::contains(test::message_of<DisagreementError>([&] { return combine(list, {parts[0], altered(1)}); }),
                       "add up to no value"));
}

TEST_CASE("a mask gets the same answer, whenever and in whatever list it is asked about", "[threshold]") {
  Dealt dealt({2, 3});
  const KeyShare<Tiny>& share = dealt.keys.shares[0];
  const auto list = dealt.squashed(std::vector{true, false});
  CHECK((test::bytes_of(share.decrypt(list)) ==
         test::bytes_of(test::from_bytes<KeyShare<Tiny>>(test::bytes_of(share)).decrypt(list))));
  auto changed = list;
  auto& slots = detail::Access::contents(changed)->slots;
  slots.erase(slots.begin());
  ++slots[0].body();
  const auto before = share.decrypt(list);
  const auto after = share.decrypt(changed);
  CHECK((detail::Access::contents(after)->products[0] == detail::Access::contents(before)->products[1]));
}

/// The measured variance over the model's. With one party, the only piece is the key.
template <class P>
double squashed_noise(std::size_t count, std::uint8_t seed) {
  Dealt<P> dealt({1, 1}, seed);
  const auto list = dealt.squashed(std::vector<bool>(count));
  const auto key = detail::Access::contents(dealt.keys.shares[0])->first.span();
  double squares = 0;
  for (const auto& slot : detail::Access::contents(list)->slots)
    squares += detail::square(
        to_real(slot.body() - std::inner_product(key.begin(), key.end(), slot.mask().begin(), Uint128{0})));
  return squares / static_cast<double>(count) / noise::squashed<P>;
}

TEST_CASE("squashed noise is as modelled", "[threshold][noise]") {
  double ratio = 0;
  for (std::uint8_t seed = 1; seed <= 10; ++seed)
    ratio += squashed_noise<Tiny>(200, seed) / 10;  // nine key bits vary much
  CHECK(std::abs(ratio - 1) < 0.2);
  if (std::getenv("TFHEPP2_FULL_TESTS") == nullptr) return;
  // Four standard errors of 320 samples.
  const double full = squashed_noise<params::FastIntegers>(320, 1);
  WARN("the deviation is 2^" << 128 + std::log2(full * noise::squashed<params::FastIntegers>) / 2 << ", at " << full
                             << " of the model's variance");
  CHECK(std::abs(full - 1) < 0.32);
}

TEST_CASE("each piece floods with the sum of two uniform numbers", "[threshold][noise]") {
  auto random = test::seeded_random(1);
  const auto key = TlweKey<detail::SquashedLwe>::generate(random);
  const auto slots = detail::map_indices(3000, [&](std::size_t) { return encrypt_zero(key, random); });
  for (const Committee committee : {Committee{1, 1}, {3, 3}}) {
    std::vector<Uint128> phases = detail::map_list(slots, [](const auto& slot) { return slot.body(); });
    for (const detail::Pieces& pieces : detail::Pieces::deal(committee, key, random))
      detail::add_scaled<Uint128>(phases, pieces.flooded_products(slots).data(), ~Uint128{0});
    double squares = 0;
    double fourths = 0;
    int odd = 0;
    for (const Uint128 phase : phases) {
      squares += std::pow(to_real(phase), 2) / 3000;
      fourths += std::pow(to_real(phase), 4) / 3000;
      odd += static_cast<int>(phase >> 69U & 1U);
    }
    CHECK(std::abs(squares / (committee.parties * noise::flooding) - 1) < 0.1);
    // A sum of m uniform numbers has the kurtosis 3 - 1.2 / m.
    CHECK(std::abs(fourths / squares / squares - (3 - 0.6 / committee.parties)) < 0.25);
    CHECK(std::abs(odd - 1500) < 140);  // so it reaches down to the squashed noise
  }
}

TEST_CASE("the security model stays below the published results at small noise", "[threshold]") {
  // Bossuat et al., "Security Guidelines for Implementing Homomorphic Encryption": the largest modulus for a ternary
  // secret and a deviation of 3.19. None of these is in the fit.
  struct Row {
    std::size_t dimension;
    double modulus_bits;
    double bits;
  };
  for (const Row row : {Row{1024, 26, 128}, {2048, 53, 128}, {4096, 106.9, 128}, {4096, 73, 192}}) {
    const double bits = security::bits(
        {row.dimension, 128, 3.19 * std::exp2(-row.modulus_bits), lwe_shape<detail::SquashedLwe>.secret});
    CHECK((bits <= row.bits + (row.dimension == 1024 ? 4 : 1) && bits > row.bits - 2.5));
  }
  LweShape shape = lwe_shape<detail::SquashedLwe>;
  CHECK(std::abs(security::bits(shape) - 135) < 1);
  shape.noise_stddev = 0x1p-106;
  CHECK(security::bits(shape) == 0);
}

}  // namespace
