#include <tfhepp2/tfhepp2.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

std::vector<std::uint32_t> numbers(std::size_t count) {
  test::Inputs inputs(1);
  return detail::map_indices(count, [&](std::size_t) { return inputs.word<std::uint32_t>(); });
}

template <class P>
void check_rounds(Session<P>& s, int rounds) {
  using Row = std::tuple<std::uint8_t, bool, Int<5>>;
  Row clear{200, true, Int<5>(-7)};
  std::string file = test::bytes_of(s.evaluator.store(s.evaluator.bind(s.client.encrypt(clear, s.random))));
  for (int round = 0; round < rounds; ++round) {
    const auto [x, flag, y] = s.evaluator.bind(test::from_bytes<StoredList<Row, P>>(file), 0);
    file = test::bytes_of(s.evaluator.store(std::tuple{select(flag, x + 77, ~x), select(flag, y > 0, x > 99), y + 3}));
    const auto [a, b, c] = clear;
    clear = {static_cast<std::uint8_t>(b ? a + 77 : ~a), b ? c > 0 : a > 99, Int<5>::wrap(static_cast<int>(c) + 3)};
    REQUIRE(s.client.decrypt(test::from_bytes<StoredList<Row, P>>(file)) == std::vector{clear});
  }
}

TEST_CASE("state lasts 100 rounds of storing, loading and computing", "[stored]") {
  Session tiny;
  Session deferred(1, {.threads = 2, .deferred = true});
  Session<params::Integers> standard(1, {.threads = 2, .deferred = true});
  Session<params::FastIntegers> fast(1, {.threads = 2, .deferred = true});
  check_rounds(tiny, 100);
  check_rounds(deferred, 100);
  check_rounds(standard, std::getenv("TFHEPP2_FULL_TESTS") != nullptr ? 100 : 3);
  check_rounds(fast, std::getenv("TFHEPP2_FULL_TESTS") != nullptr ? 100 : 3);
}

TEST_CASE("a stored list is bound whole or by element, and mistakes throw", "[stored]") {
  Session s;
  const auto clear = numbers(70);  // more than two ring samples
  const auto list = s.evaluator.store(s.evaluator.bind(s.client.encrypt(clear)));
  CHECK(s.client.decrypt(s.evaluator.bind(list)) == clear);
  CHECK(s.cost([&] { CHECK(s.out(s.evaluator.bind(list, 69)) == clear[69]); }) == 16);
  CHECK_THROWS_AS(s.evaluator.bind(list, 70), RangeError);
  CHECK_THROWS_AS(Session(2).evaluator.bind(list), KeyMismatchError);
  CHECK_THROWS_AS(s.evaluator.store(Session(2).in(1)), KeyMismatchError);
  CHECK_THROWS_AS((test::from_bytes<StoredList<bool, Tiny>>(test::bytes_of(s.evaluator.pack(s.in(true))))),
                  WrongTypeError);
  CHECK(s.evaluator.bind(s.evaluator.store(std::vector<Encrypted<bool, Tiny>>{})).empty());
  CHECK(s.out(s.evaluator.bind(s.evaluator.store(s.in(Small<4>(9)) + s.in(Small<4>(12))), 0)) == 5);
  CHECK(s.out(s.evaluator.bind(s.evaluator.store(s.evaluator.constant(Int<7>(-9))), 0)) == -9);

  Session<params::Integers> simulator(test::simulated);
  const auto in_the_clear = simulator.evaluator.store(simulator.evaluator.bind(simulator.client.encrypt(clear)));
  CHECK(simulator.client.decrypt(simulator.evaluator.bind(in_the_clear)) == clear);

  Session<params::Gates> gates;
  const auto bits = gates.evaluator.bind(gates.evaluator.store(std::vector{gates.in(true), gates.in(false)}));
  CHECK((gates.out(bits[0] & !bits[1])));
}

TEST_CASE("a stored list changes as a vector does, and leaves its other values as they are", "[stored]") {
  using List = StoredList<std::uint32_t, Tiny>;
  Session s(1, {.threads = 1, .deferred = true});
  const auto store = [&](const std::vector<std::uint32_t>& values) {
    return s.evaluator.store(s.evaluator.bind(s.client.encrypt(values)));
  };
  std::vector<std::uint32_t> clear = numbers(40);
  List list;
  CHECK_THROWS_AS(list.key_id(), EmptyError);
  list.append(store(clear));
  const List before = list;
  test::Inputs inputs(2);
  for (int round = 0; round < 30; ++round) {
    const std::size_t index = 1 + inputs.below(clear.size() - 2);
    const auto value = inputs.word<std::uint32_t>();
    if (round % 3 == 0) {
      list.append(store({value}));
      clear.push_back(value);
    } else {
      round % 3 == 1 ? list.set(index, store({value, ~value})) : list.set({index + 1, index}, store({~value, value}));
      clear[index] = value;
      clear[index + 1] = ~value;
    }
    list = test::from_bytes<List>(test::bytes_of(list));
    REQUIRE(s.client.decrypt(list) == clear);
  }
  CHECK(s.client.decrypt(s.evaluator.bind(list, 38, 5)) == std::vector(&clear[38], &clear[43]));
  CHECK(detail::Access::contents(list)[0](3) == detail::Access::contents(before)[0](3));
  CHECK(s.client.decrypt(before) == numbers(40));

  CHECK_THROWS_AS(s.evaluator.bind(list, 2, SIZE_MAX), RangeError);
  CHECK_THROWS_AS(list.set(clear.size() - 1, store({1, 2})), RangeError);
  CHECK_THROWS_AS(list.set({1, 2}, store({1})), SizeError);
  CHECK_THROWS_AS(list.set({1}, store({1, 2})), SizeError);
  Session other(2);
  CHECK_THROWS_AS(list.append(other.evaluator.store(other.in(1U))), KeyMismatchError);
  list.append(list);
  CHECK(s.client.decrypt(s.evaluator.bind(list, clear.size(), clear.size())) == clear);
}

TEST_CASE("the file of a stored list has nothing of a value that was replaced", "[stored]") {
  Session s;
  auto list = s.evaluator.store(std::vector{s.in(1U), s.in(2U)});
  const auto nonzero_bodies = [](const auto& stored, std::size_t index) {
    auto value = detail::Access::contents(stored)[1];
    value.index = index;
    return std::ranges::count_if(std::views::iota(0U, 16U), [&](unsigned slot) { return value(slot).body() != 0; });
  };
  list.set(0, s.evaluator.store(s.in(3U)));
  const auto saved = test::from_bytes<decltype(list)>(test::bytes_of(list));
  CHECK(nonzero_bodies(list, 0) > 12);
  CHECK(nonzero_bodies(saved, 0) == 0);
  CHECK(s.client.decrypt(saved) == std::vector{3U, 2U});
}

TEST_CASE("a result is stored and bound for no bootstrap, and its noise does not grow from trip to trip",
          "[stored][noise]") {
  Session s(1, {.threads = 1, .deferred = true});
  const auto clear = numbers(16);
  const auto sums = elementwise(std::plus<>{}, s.evaluator.bind(s.client.encrypt(clear)), s.in(0U));
  const std::uint64_t planned = s.evaluator.cost().rotations;
  auto list = s.evaluator.store(sums);
  CHECK((s.client.decrypt(s.evaluator.bind(list)) == clear && s.evaluator.bootstrap_count() == planned));

  double added = 0;
  for (int trip = 0; trip < 40; ++trip) {
    const auto bound = s.evaluator.bind(list);
    CHECK(s.cost([&] { list = s.evaluator.store(bound); }) == 16 * 16);
    const auto fresh = elementwise(std::bit_xor<>{}, bound, s.in(0U));
    const auto stored = s.evaluator.store(fresh);
    for (std::size_t i = 0; i < 256; ++i) {
      auto difference = detail::Access::contents(stored)[i / 16](i % 16);
      difference -= detail::Access::unreduced(fresh[i / 16], s.client.key_id()).blocks()[i % 16];
      added += detail::square(to_real(phase(difference, s.client.resting_key())));
    }
  }
  const double ratio = added / (40 * 256) / detail::ReadyRounding<Tiny>::value.variance;
  CHECK((ratio > 0.5 && ratio < 1.5));  // half of it is common to the slots of a list
  STATIC_REQUIRE((detail::ReadyRounding<params::Standard>::fits && detail::ReadyRounding<params::Integers>::fits));
}

/// The values are fresh, so this measures what packing and rounding add. Under a binary secret half of that is common
/// to the slots of a ring sample, so each value goes into a list of its own.
template <class P>
void check_stored_noise() {
  using Rounding = detail::StoredRounding<P>;
  Session<P> s(1, {.threads = 1});
  const auto clear = numbers(1000);
  const auto values = s.evaluator.bind(s.client.encrypt(clear, s.random));
  const auto packed = [&](const auto& some) {
    return detail::pack_leaves<P>(detail::Access::runtime(s.evaluator), detail::resting_leaves(some),
                                  detail::SlotNoise::quiet, Rounding::value);
  };
  double squares = 0;
  for (std::size_t i = 0; i < clear.size(); ++i) {
    std::uint32_t rest = clear[i];
    packed(std::vector{values[i]}).for_each_phase(s.client.ring_key(), [&](std::uint64_t phase) {
      squares += detail::square(to_real(phase - encode<std::uint64_t, 4>(rest % 16)));
      rest /= 16;
    });
  }
  const double inputs = (Rounding::refreshes ? 2 : 25) * noise::bootstrap<P>;
  CHECK(std::abs(squares / (8 * 1000) / (noise::stored_list<P> - inputs) - 1) < 0.15);
  CHECK(test::bytes_of(detail::Access::construct<StoredList<std::uint32_t, P>>(
                           s.client.key_id(), detail::StoredPart<std::uint32_t, P>{packed(values), false}))
            .size() <= 40 * 1000);
}

TEST_CASE("a stored list has its modelled noise, and takes under 40 bytes for 32 bits", "[stored][noise]") {
  check_stored_noise<params::Integers>();
  check_stored_noise<params::FastIntegers>();
}

TEST_CASE("saving a range holds one element at a time, and computes each once", "[stored]") {
  Session s;
  const auto ciphertexts = s.client.encrypt(numbers(200));
  const auto values = s.evaluator.bind(ciphertexts);
  const std::string expected = test::bytes_of(ciphertexts);
  const std::deque<Ciphertext<std::uint32_t, Tiny>> queue(ciphertexts.begin(), ciphertexts.end());
  CHECK((test::bytes_of(values).size() == expected.size() && test::bytes_of(queue) == expected));
  CHECK(s.client.decrypt(test::from_bytes<std::vector<Ciphertext<std::uint32_t, Tiny>>>(test::bytes_of(values))) ==
        numbers(200));
  // A copy would hold 3,200 blocks.
  const auto most_kept = [](const auto& range) { return test::heap_use([&] { save("/dev/null", range); }).most_kept; };
  CHECK(most_kept(values) < 100);
  CHECK(most_kept(queue) < 100);
  CHECK(most_kept(std::pair{std::span(values), values[0]}) < 100);

  const auto sums = values | std::views::take(3) |
                    std::views::transform([&](const auto&) { return s.in(Small<2>(3)) + s.in(Small<2>(2)); });
  std::string file;
  CHECK(s.cost([&] { file = test::bytes_of(sums); }) == 3);
  CHECK(s.client.decrypt(test::from_bytes<std::vector<Ciphertext<Small<2>, Tiny>>>(file)) ==
        std::vector(3, Small<2>(1)));
}

TEST_CASE("values and stored lists move to another client's key", "[transfer]") {
  Session old(1);
  Session next(2);
  const auto key =
      test::from_bytes<TransferKey<Tiny>>(test::bytes_of(TransferKey<Tiny>::generate(old.client, next.client)));
  const auto clear = numbers(40);
  const auto ciphertexts = old.client.encrypt(clear);
  CHECK(next.client.decrypt(key.bind(next.evaluator, ciphertexts)) == clear);
  CHECK(next.out(key.bind(next.evaluator, ciphertexts[3]) + next.in(1U)) == clear[3] + 1);
  CHECK(next.client.decrypt(key.bind(next.evaluator, old.evaluator.store(old.evaluator.bind(ciphertexts)))) == clear);
  CHECK(next.client.decrypt(key.bind(next.evaluator, old.client.public_key().encrypt_compact(clear))) == clear);
  CHECK((key.source_id() == old.client.key_id() && key.key_id() == next.client.key_id()));
  CHECK_THROWS_AS(key.bind(next.evaluator, next.client.public_key().encrypt_compact(true)), KeyMismatchError);
  CHECK_THROWS_AS(key.bind(old.evaluator, ciphertexts), KeyMismatchError);
  CHECK_THROWS_AS(key.bind(next.evaluator, next.client.encrypt(true)), KeyMismatchError);
  CHECK_THROWS_AS(key.bind(next.evaluator, next.evaluator.store(next.in(true))), KeyMismatchError);
}

TEST_CASE("values move from a standard set to a fast one", "[transfer]") {
  Session<params::Integers> old;
  Session<params::FastIntegers> fast(2);
  const auto key = TransferKey<params::Integers, params::FastIntegers>::generate(old.client, fast.client);
  const auto sum = old.in(std::int16_t{-300}) + old.in(std::int16_t{45});
  CHECK(fast.out(key.bind(fast.evaluator, sum.ciphertext()) + 1) == -254);
  CHECK(fast.out(key.bind(fast.evaluator, old.evaluator.store(sum))[0]) == -255);
  CHECK_THROWS_AS(test::from_bytes<TransferKey<params::FastIntegers>>(test::bytes_of(key)), WrongParametersError);

  Session<params::Gates> gates;
  Session<params::FastGates> fast_gates(2);
  const auto for_bits = TransferKey<params::Gates, params::FastGates>::generate(gates.client, fast_gates.client);
  CHECK(fast_gates.out(for_bits.bind(fast_gates.evaluator, (gates.in(true) ^ gates.in(false)).ciphertext())));
}

TEST_CASE("on request, values move to a set of fewer bits of security", "[transfer]") {
  using Old = params::paper::TfheRsIntegers;
  STATIC_REQUIRE(security_bits<Old> > security_bits<params::Integers> + 1);
  auto random = test::seeded_random(3);
  const auto old = ClientKey<Old>::generate(random);
  const Session<params::Integers> next;
  const auto key = TransferKey<Old, params::Integers>::generate<Downgrade::allow>(old, next.client, random);
  CHECK(next.out(key.bind(next.evaluator, old.encrypt(std::uint8_t{201}, random))) == 201);
}

TEST_CASE("re-randomising keeps the values, and depends on the nonce and on every input", "[rerandomize][noise]") {
  Session s;
  const auto key = s.client.public_key();
  const auto clear = numbers(40);
  const auto inputs =
      std::tuple{key.encrypt_compact(clear), s.client.encrypt_seeded(true), s.client.encrypt(Int<5>(-3))};
  const auto fresh = key.rerandomize(inputs, "round 1");
  CHECK(s.client.decrypt(fresh) == std::tuple{clear, true, Int<5>(-3)});
  CHECK((fresh == key.rerandomize(inputs, "round 1")));
  CHECK((std::get<2>(fresh) != std::get<2>(key.rerandomize(inputs, "round 2"))));
  auto other = inputs;
  std::get<1>(other) = s.client.encrypt_seeded(true);
  CHECK((std::get<2>(fresh) != std::get<2>(key.rerandomize(other, "round 1"))));
  CHECK_THROWS_AS(key.rerandomize(Session(2).client.encrypt(true), ""), KeyMismatchError);

  // A trivial sample has no noise of its own, and gets a mask. Much of that noise is the public key's, so each round
  // has one.
  const std::vector constants(32,
                              Ciphertext<unsigned, Tiny>(s.client.key_id(), std::vector<Tlwe<RestingLwe<Tiny>>>(16)));
  double squares = 0;
  for (int round = 0; round < 100; ++round) {
    const auto zeros = s.client.public_key(s.random).rerandomize(constants, "");
    for (const auto& zero : zeros) {
      for (const auto& block : zero.blocks()) squares += detail::square(to_real(phase(block, s.client.resting_key())));
    }
    REQUIRE((zeros[0] != zeros[16] && zeros[0].blocks()[0].mask()[0] != 0));
  }
  CHECK(std::abs(squares / (100 * 32 * 16) / noise_model::public_encryption(ring_shape<Tiny::Ring>) - 1) < 0.2);
}

}  // namespace
