#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using params::FastIntegers;
using params::Integers;
using test::Session;
using test::simulated;
using test::Tiny;

template <class T>
std::vector<T> random_values(std::size_t count) {
  test::Inputs inputs(count);
  std::vector<T> values(count);
  for (T& value : values) value = inputs.word<T>();
  return values;
}

/// Seeded writes and reads beside a `std::vector`, at indices inside and outside. Returns the rotations.
template <class T, class I, class P = Tiny>
std::uint64_t run_accesses(std::uint8_t key, bool deferred, std::size_t size, unsigned writes) {
  INFO(size << " elements, key " << +key << (deferred ? ", deferred" : ", eager"));
  Session<P> s(key, {.threads = deferred ? 2U : 1U, .deferred = deferred}, Keys::large_tables);
  test::Inputs inputs(size);
  std::vector<T> clear = random_values<T>(size);
  auto array = s.evaluator.bind(s.client.encrypt_array(clear, s.random));
  const auto random_index = [&] {
    return inputs.below(6) == 0 ? inputs.word<I>() : static_cast<I>(inputs.below(size + 1));
  };
  const auto is_inside = [&](I index) { return std::cmp_greater_equal(index, 0) && std::cmp_less(index, size); };
  for (unsigned write = 0; write < writes; ++write) {
    const I index = random_index();
    const T value = inputs.word<T>();
    switch (inputs.below(8)) {
      case 0: is_inside(index) ? array.set(index, s.in(value)) : array.set(s.evaluator.constant(index), value); break;
      case 1: array.set(s.in(index), value); break;
      default: array.set(s.in(index), s.in(value));
    }
    if (is_inside(index)) clear[static_cast<std::size_t>(index)] = value;
    if (inputs.below(4) != 0) continue;
    const I other = random_index();
    REQUIRE(s.out(inputs.below(8) == 0 && is_inside(other) ? array.get(other) : array.get(s.in(other))) ==
            (is_inside(other) ? clear[static_cast<std::size_t>(other)] : T{}));
  }
  REQUIRE(s.client.decrypt(array) == clear);
  REQUIRE(s.client.decrypt(array.values()) == clear);
  return s.evaluator.bootstrap_count();
}

TEST_CASE("an array equals a vector, at every size and by every kind of index") {
  for (const std::size_t size : {0U, 1U, 2U, 3U, 16U, 17U, 100U, 200U, 256U, 300U}) {
    for (const bool deferred : {false, true}) {
      run_accesses<std::int16_t, std::int8_t>(simulated, deferred, size, 150);
      run_accesses<std::int16_t, std::uint8_t>(simulated, deferred, size, 150);
      run_accesses<std::int16_t, int>(simulated, deferred, size, 150);
    }
  }
}

TEST_CASE("encrypted, it has the simulator's results and counts") {
  for (const bool deferred : {false, true}) {
    CHECK(run_accesses<std::int16_t, std::int8_t>(1, deferred, 70, 200) ==
          run_accesses<std::int16_t, std::int8_t>(simulated, deferred, 70, 200));
  }
}

TEST_CASE("where selectors are under the set's own ring key, it is right through refreshes, for fewer rotations") {
  for (const bool deferred : {false, true})
    run_accesses<std::int16_t, std::int8_t, FastIntegers>(simulated, deferred, 100, 1200);
  CHECK(run_accesses<std::uint8_t, std::uint8_t, FastIntegers>(1, true, 9, 20) ==
        run_accesses<std::uint8_t, std::uint8_t, FastIntegers>(simulated, true, 9, 20));

  Session<FastIntegers> s(simulated, {}, Keys::large_tables);
  auto array = s.evaluator.bind(s.client.encrypt_array(random_values<std::uint32_t>(256)));
  const auto writes = [&] {
    for (int i = 0; i < 500; ++i) array.set(s.in(std::uint8_t{201}), s.in(7U));
  };
  CHECK(s.cost(writes) == 500 * (4 + 8 + 16) + 256 * 16 * 2);  // one whole refresh

  // A file can claim any wear, which brings a real refresh about.
  Session<FastIntegers> real(1, {.threads = 2}, Keys::large_tables);
  const std::string file = test::bytes_of(real.client.encrypt_array(std::array<std::uint8_t, 3>{0x1b, 2, 0xe4}));
  std::uint32_t most = 0;
  while (detail::ArrayTraits<std::uint8_t, FastIntegers>::shape(3).allows(most + 1)) ++most;
  auto worn = real.evaluator.bind(test::from_bytes<ArrayCiphertext<std::uint8_t, FastIntegers>>(
      test::with_number(file, test::header_size + 7, most, 4)));
  CHECK(real.out(worn.get(real.in(UInt<2>(2)))) == 0xe4);
  CHECK(real.cost([&] { worn.set(real.in(UInt<2>(1)), real.in(std::uint8_t{0x93})); }) > 3 * 4 * 2);
  CHECK(real.client.decrypt(worn.values()) == std::vector<std::uint8_t>{0x1b, 0x93, 0xe4});
}

TEST_CASE("ten thousand writes leave an array whole") {
  run_accesses<std::uint8_t, std::uint8_t>(2, false, 40, 10'000);
}

TEMPLATE_TEST_CASE("an array is made from encrypted values of any width, and gives them back", "", bool, Int<5>,
                   UInt<200>) {
  Session s(1, {.threads = 2}, Keys::large_tables);
  const std::vector<TestType> clear{TestType(1), TestType(0), TestType(1)};
  Array array(s.evaluator.bind(s.client.encrypt(clear)));
  const auto copy = array;
  const auto index = s.in(UInt<1>(1));
  array.set(index, array.get(~index));
  CHECK(array.size() == 3);
  CHECK(s.client.decrypt(array.values()) == std::vector(3, TestType(1)));
  CHECK(s.client.decrypt(copy) == clear);
  CHECK(s.out(evaluate([&](const auto& own) { return copy.get(own); }, index)) == TestType(0));
  const auto clear_at = [&](const auto& own) {
    array.set(own, TestType(0));
    return array.get(own);
  };
  CHECK(s.out(evaluate(clear_at, index)) == TestType(0));
  CHECK(s.client.decrypt(array) == clear);
}

TEST_CASE("its rotations do not grow with its size, but for the refreshes") {
  Session<Integers> s(simulated, {}, Keys::large_tables);
  auto array = s.evaluator.bind(s.client.encrypt_array(random_values<std::uint32_t>(256)));
  const auto index = s.in(std::uint8_t{201});
  CHECK(s.cost([&] { static_cast<void>(array.get(index)); }) == 4 + 8 + 16);
  CHECK(s.cost([&] { array.set(index, s.in(7U)); }) == 4 + 8 + 3 * 16);
  while (array.wear() < 0.7) CHECK(s.cost([&] { array.set(index, s.in(7U)); }) == 60);
  CHECK(s.cost([&] { static_cast<void>(array.get(index)); }) == 4 + 8 + 3 * 16);

  // An idle server refreshes it, in as many parts as it likes.
  CHECK(s.cost([&] { array.refresh(100); }) == 100 * 16 * 4);
  CHECK(array.wear() >= 0.7);
  CHECK(s.cost([&] { array.refresh(200); }) == 156 * 16 * 4);
  CHECK(s.cost([&] { array.refresh(); }) == 0);
  CHECK((array.wear() < 0.01 && s.out(array.get(index)) == 7));
}

TEST_CASE("no write takes four times the mean, even if the array is saved after each") {
  Session<Integers> s(simulated, {}, Keys::large_tables);
  for (const bool saves : {false, true}) {
    auto array = s.evaluator.bind(s.client.encrypt_array(random_values<std::uint8_t>(1000)));
    const auto costs = detail::map_indices(300, [&](std::size_t i) {
      if (saves)
        array = s.evaluator.bind(from_bytes<ArrayCiphertext<std::uint8_t, Integers>>(
            to_bytes(array, {.simulated = true}), {.simulated = true}));
      return s.cost([&] { array.set(s.in(UInt<10>(i)), s.in(std::uint8_t{7})); });
    });
    CHECK(300 * std::ranges::max(costs) < 4 * std::accumulate(costs.begin(), costs.end(), std::uint64_t{0}));
    CHECK(std::ranges::max(costs) > 1000);
  }
}

TEST_CASE("a saved array keeps its wear, so that saving cannot put off a refresh") {
  Session s(1, {.threads = 2}, Keys::large_tables);
  auto array = s.evaluator.bind(s.client.encrypt_array(std::array<std::uint8_t, 4>{1, 2, 3, 4}));
  array.set(s.in(UInt<2>(2)), std::uint8_t{9});

  // After the value's type come the size and the wear.
  const auto with = [&](std::size_t offset, std::uint64_t number) {
    return test::from_bytes<ArrayCiphertext<std::uint8_t, Tiny>>(
        test::with_number(test::bytes_of(array), test::header_size + offset, number, 4));
  };
  // Two selectors on the way to the old element, two on the way back, and the packing.
  CHECK(test::payload_of(test::bytes_of(array)).substr(7, 4) == test::little_endian(5, 4));
  const auto write = [&](std::uint32_t wear) {
    auto loaded = s.evaluator.bind(with(7, wear));
    const std::uint64_t rotations = s.cost([&] { loaded.set(s.in(UInt<2>(0)), std::uint8_t{7}); });
    CHECK(s.client.decrypt(loaded.values()) == std::vector<std::uint8_t>{7, 2, 9, 4});
    return rotations;
  };
  std::uint32_t most = 5;
  // A file may have the wear that the mean key bears.
  while (detail::ArrayShape{detail::CircuitKeys<Tiny>::model(0), 4, 4}.allows(most + 1)) ++most;
  CHECK(write(5) == 3);
  CHECK(write(most) == 3 + 4 * 4 * 4);

  CHECK(with(3, 3).size() == 3);
  CHECK_THROWS_AS(with(3, 1U << 24U), FormatError);
  CHECK_THROWS_AS(with(3, 0xffffffff), CorruptFileError);
  CHECK_THROWS_AS(with(7, 0), CorruptFileError);
  CHECK_THROWS_AS(with(7, most + 1), CorruptFileError);
  CHECK_THROWS_AS((test::from_bytes<ArrayCiphertext<std::int8_t, Tiny>>(test::bytes_of(array))), WrongTypeError);
}

TEST_CASE("misuse throws, and leaves an array as it was") {
  Session s(1, {.threads = 1}, Keys::large_tables);
  Session stranger(2, {.threads = 1}, Keys::large_tables);
  const std::vector clear{5, 6, 7};
  const auto stored = s.client.encrypt_array(clear);
  auto array = s.evaluator.bind(stored);
  const Evaluator plain(s.client.server_key());
  CHECK(test::contains(test::message_of<MissingKeyError>([&] { static_cast<void>(plain.bind(stored)); }),
                       "Keys::large_tables"));
  CHECK_THROWS_AS(Array(plain.bind(s.client.encrypt(clear))), MissingKeyError);
  CHECK_THROWS_AS(Array(std::vector<Encrypted<int, Tiny>>()), SizeError);
  CHECK_THROWS_AS(s.client.encrypt_array(std::vector<bool>((std::size_t{1} << 24U) + 1)), SizeError);
  CHECK_THROWS_AS(stranger.evaluator.bind(stored), KeyMismatchError);
  CHECK_THROWS_AS(stranger.client.decrypt(array), KeyMismatchError);
  CHECK_THROWS_AS(array.set(stranger.in(1), 9), KeyMismatchError);
  CHECK_THROWS_AS(array.set(1, Encrypted<int, Tiny>()), EmptyError);
  CHECK_THROWS_AS((Array<int, Tiny>().get(0)), EmptyError);
  CHECK_THROWS_AS(test::bytes_of(ClientKey<Tiny>::simulated().encrypt_array(clear)), SimulationError);

  std::stop_source source;
  s.evaluator.watch(
      {[&](std::uint64_t done, std::uint64_t /*all*/) { done > 20 && source.request_stop(); }, source.get_token()});
  CHECK_THROWS_AS(array.set(s.in(1), s.in(9)), CancelledError);
  s.evaluator.watch({});
  CHECK(s.client.decrypt(array) == clear);
  array.set(s.in(1), s.in(9));
  CHECK(s.client.decrypt(array) == std::vector{5, 9, 7});
}

template <class Value>
concept Settable = requires(Array<std::uint8_t, Tiny> array, Value value) { array.set(0, value); };
enum Plain : std::uint16_t { large = 300 };
static_assert(!Settable<Plain> && !Settable<Linear<20>> && Settable<bool>);

TEST_CASE("a clear index must be inside an array, and a clear value must fit in it") {
  Session s(simulated, {}, Keys::large_tables);
  auto array = s.evaluator.bind(s.client.encrypt_array(std::vector<std::uint8_t>{5, 6, 7}));
  CHECK(test::message_of<RangeError>([&] { array.set(3, 1); }) == "the index 3 is outside an Array of 3 elements");
  CHECK_THROWS_AS(array.set(-1, s.in(std::uint8_t{1})), RangeError);
  CHECK_THROWS_AS(array.get(3U), RangeError);
  CHECK_THROWS_AS(array.get(-1), RangeError);
  CHECK_THROWS_AS(array.get(Uint128{1} << 64U), RangeError);
  CHECK_THROWS_AS(array.set(0, 256), RangeError);
  CHECK_THROWS_AS(array.set(s.in(0), -1), RangeError);
  STATIC_REQUIRE((Settable<int> && !Settable<double>));
  array.set(2, 255);
  CHECK(s.client.decrypt(array) == std::vector<std::uint8_t>{5, 6, 255});
}

/// The phases of an array's coefficients, read from its file.
template <class T, class P>
std::vector<typename P::CircuitSet::Ring::Torus> phases_of(const Array<T, P>& array, const ClientKey<P>& client) {
  using Sample = Trlwe<typename P::CircuitSet::Ring>;
  const std::string payload = test::payload_of(test::bytes_of(array));
  Sample last;
  detail::load_words(last,
                     reinterpret_cast<const std::byte*>(payload.data() + payload.size()) - last.words().size_bytes());
  const auto phases = phase(last, detail::Access::circuit_secrets(client).ring);
  return {phases.words().begin(), phases.words().end()};
}

TEMPLATE_TEST_CASE("at full size, an array has the noise that it counts, and takes under a kilobyte a value", "",
                   Integers, FastIntegers) {
  Session<TestType> s(test::modelled_seed<TestType>(), {.threads = 2}, Keys::large_tables);
  const auto stored = s.client.encrypt_array(std::vector<std::uint32_t>(256), s.random);
  auto array = s.evaluator.bind(stored);
  CHECK(test::bytes_of(array).size() < 256 * 1024);

  // The last polynomial lies under eight selectors of 1, which is the worst case.
  constexpr double cmux = noise::selected_cmux<typename TestType::CircuitSet>().total();
  NoiseMeter added;
  NoiseMeter total;
  auto before = phases_of(array, s.client);
  constexpr int writes = 40;  // before a refresh starts
  for (int write = 1; write <= writes; ++write) {
    array.set(s.in(std::uint8_t{255}), 0U);
    const auto after = phases_of(array, s.client);
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (i % 32 == 31) continue;  // the element that was written
      added.add(after[i], before[i]);
      if (write > writes - 6) total.add(to_real(after[i]) / std::sqrt(write));
    }
    before = after;
  }
  CHECK_NOISE(added, 8 * cmux);
  CHECK_NOISE(total, 8 * cmux);
  CHECK(s.out(array.get(s.in(std::uint8_t{254}))) == 0);
}

TEST_CASE("at full size, packing adds the noise that an array counts") {
  Session<Integers> s(1, {.threads = 2}, Keys::large_tables);
  const auto zeros = s.evaluator.bind(s.client.encrypt(std::vector<std::uint8_t>(128), s.random));
  const Array array(zeros);
  // A first coefficient is the sum of two rotations' outputs, and a second one twice one's.
  std::array<NoiseMeter, 2> noises;
  const auto phases = phases_of(array, s.client);
  for (std::size_t i = 0; i < phases.size(); ++i) noises[i / 128 % 2].add(to_real(phases[i]));
  using C = Integers::CircuitSet;
  const double counted = detail::CircuitKeys<Integers>::model().packing * noise::selected_cmux<C>().total();
  // 512 samples each leave a deviation of 6%.
  CHECK(noises[1].variance() / counted == Approx(1).margin(0.2));
  CHECK(noises[0].variance() / (counted - 2 * noise::blind_rotation<C>) == Approx(1).margin(0.2));
}

}  // namespace
