// The noise of ladders beside its bound, on the ring of the real sets. Every ladder here is zero, and so are those that
// share its page. So each of the 2,048 coefficients is an error.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "tfhepp2/lower/ladders/reading.hpp"

namespace {

using namespace tfhepp2;
using P = params::FastIntegers;
using Word = Encrypted<std::uint64_t, P>;
using Words = std::vector<Word>;
using Bits = std::vector<Encrypted<bool, P>>;

constexpr detail::LadderModel model = detail::LadderKeys<P::Ring>::model(-128);

struct Measured {
  double variance = 0;
  double room = 0;
};

/// A program on 16 zeros, on words of all ones, and on 256 flags that are set; the mean over some keys.
template <class Program>
Measured measure(const Program& program, bool is_public = false) {
  static const auto sessions = detail::map_indices(std::max({4U AND_IN_FULL(24U)}), [](std::size_t i) {
    return test::Session<P>(static_cast<std::uint8_t>(1 + i), {.threads = 1, .deferred = true});
  });
  Measured mean;
  for (const auto& s : sessions) {
    const auto upload = [&](const auto& values) {
      return s.evaluator.bind(is_public ? s.client.public_key().encrypt_compact(values)
                                        : s.client.encrypt_compact(values));
    };
    // In this order, the ones are the word of a product, and the zeros its ladder. A word of zeros adds no noise.
    const Bits flags = upload(std::vector(256, true));
    const Words ones = upload(std::vector(16, UINT64_MAX));
    const Words zeros = upload(std::vector<std::uint64_t>(16));
    const Word result = program(zeros, ones, flags);
    const auto reply = run_reply({&detail::Access::handle(result), 1}, detail::BitLayout({{0, 64, 64}}, 1));
    if (!reply) return {};
    Trlwe<P::Ring> page;
    load_words(page, reply->pages[0]->bytes.data());
    const auto errors = phase(page, s.client.ring_key());
    for (const std::uint64_t error : errors.words())
      mean.variance += detail::square(to_real(error)) / static_cast<double>(P::Ring::degree * sessions.size());
    mean.room = reply->rooms[0];
  }
  return mean;
}

/// The variance that the planner counted, if it left room.
double bound_of(const Measured& measured, const detail::SelectorNoise& selectors) {
  return detail::RungNoise{}.room(model, selectors) - measured.room;
}

Word chain(Word word, const Word& other, const Bits& flags, std::size_t length) {
  for (std::size_t i = 0; i < length; ++i) word = select(flags[i % flags.size()], word, other);
  return word;
}

TEST_CASE("a choice by a lean and by a fine selector has its modelled noise", "[noise]") {
  const bool is_fine = GENERATE(false, true);
  const detail::SelectorNoise& selectors = is_fine ? model.fine : model.lean;
  const std::size_t length = is_fine ? 4096 : 256;
  const bool is_public = GENERATE(false, true);
  const Measured measured = measure(
      [&](const Words& zeros, const Words&, const Bits& flags) { return chain(zeros[0], zeros[1], flags, length); },
      is_public);
  const double modelled = static_cast<double>(length) * selectors.of_bit();
  CHECK(bound_of(measured, selectors) == Approx(modelled).epsilon(0.001));
  // The model speaks of the heaviest key and of the paths whose FFT errs most, which is a fifth more than on AVX2.
  INFO("a CMUX adds " << measured.variance / static_cast<double>(length) << " of " << selectors.of_bit());
  CHECK(measured.variance / modelled < 1);
  CHECK(measured.variance / modelled > 0.6);
}

TEST_CASE("a product by a word has its modelled noise", "[noise]") {
  const auto program = [](const Words& zeros, const Words& ones, const Bits&) {
    Word total = ones[0] * zeros[0];
    for (std::size_t i = 1; i < ones.size(); ++i) total += ones[i] * zeros[i];
    return total;
  };
  const Measured measured = measure(program, GENERATE(false, true));
  // The bound has 3.9 times the mean, for the keys that suit a word worst.
  CHECK(measured.variance / (16 * model.lean.of_word(64, 16)) == Approx(0.26).margin(0.15));
}

TEST_CASE("the bound counts noise that several terms of a sum share", "[noise]") {
  const Measured shared = measure([](const Words& zeros, const Words&, const Bits& flags) {
    const Word noisy = chain(zeros[0], zeros[1], flags, 16);
    Word total = zeros[2];
    for (std::size_t i = 0; i < 8; ++i) total += select(flags[100 + i], noisy, zeros[3 + i]);
    return total;
  });
  CHECK(bound_of(shared, model.lean) / model.lean.of_bit() == Approx(8 * 8 * 16 + 8).epsilon(0.001));
  CHECK(shared.variance / bound_of(shared, model.lean) == Approx(0.8).margin(0.25));
}

TEST_CASE("the bound counts a product that a sum has many times", "[noise]") {
  const Measured measured = measure(
      [](const Words& zeros, const Words& ones, const Bits&) { return dot(Words(4, ones[0]), Words(4, zeros[0])); });
  CHECK(bound_of(measured, model.lean) / model.lean.of_word(64, 16) == Approx(4 * 4).epsilon(0.001));
  CHECK(measured.variance / bound_of(measured, model.lean) == Approx(0.26).margin(0.15));
}

TEST_CASE("the bound counts the noise of a ciphertext that is bound many times", "[noise]") {
  test::Session<P> s(test::simulated, {.deferred = true});
  const auto variance = [&](bool is_repeated) {
    const auto flag = s.client.encrypt(true);
    Word total = s.evaluator.constant(std::uint64_t{0});
    for (int i = 0; i < 10; ++i) total += s.evaluator.bind(is_repeated ? flag : s.client.encrypt(true));
    const auto reply = run_reply({&detail::Access::handle(total), 1}, detail::BitLayout({{0, 64, 64}}, 1));
    return reply ? detail::RungNoise{.bias = 10 * model.lean.bias}.room(model, model.lean) - reply->rooms[0] : 0;
  };
  CHECK(variance(true) / variance(false) == Approx(10).epsilon(0.01));
}

TEST_CASE("products of one mask have errors of their own", "[noise]") {
  // The first sum rounds one mask 64 times, and the second multiplies it by one selector 13 times.
  const Measured one_ladder = measure([](const Words& zeros, const Words&, const Bits& flags) {
    Word total = zeros[0];
    for (std::size_t i = 0; i < 64; ++i) total += select(flags[i], zeros[1], 0U);
    return total;
  });
  CHECK(one_ladder.variance / (64 * model.lean.of_bit()) == Approx(0.8).margin(0.2));

  const Measured one_selector = measure([](const Words& zeros, const Words&, const Bits& flags) {
    Word total = zeros[0];
    for (std::size_t i = 3; i < 16; ++i) total += select(flags[0], zeros[i] + zeros[1], zeros[i] + zeros[2]);
    return total;
  });
  CHECK(one_selector.variance / (13 * model.lean.of_bit()) == Approx(0.8).margin(0.3));
}

TEST_CASE("a program that is too noisy for fine selectors gets no ladders") {
  const auto program = [](const Words& zeros, const Words&, const Bits& flags) {
    const Word noisy = chain(zeros[0], zeros[1], flags, 100);
    Word total = zeros[2];
    for (std::size_t i = 0; i < 30; ++i) total += select(flags[100 + i], noisy, zeros[3]);
    return total;
  };
  CHECK(measure(program).variance == 0);
}

TEST_CASE("a ladder at the limit of its noise is read by rotations, with its modelled margin", "[noise]") {
  // The longest chain that one ladder bears, by the bound alone.
  const detail::Model whole = detail::model_of<P>({});
  const auto bears = [&](std::size_t length, const detail::Tolerance& tolerance) {
    const auto count = static_cast<double>(length);
    const double heavy = count * model.fine.heavy;
    const detail::RungNoise noise{count * model.fine.of_bit(), 0, heavy, heavy / 256 / model.fine.terms};
    return noise.log2_failure(tolerance) <= -128;
  };
  CHECK(bears(4000, tolerance_of(detail::Read::in_pairs, whole)));
  CHECK(!bears(7000, tolerance_of(detail::Read::in_pairs, whole)));
  CHECK(bears(25'000, tolerance_of(detail::Read::singly, whole)));
  CHECK(!bears(35'000, tolerance_of(detail::Read::singly, whole)));

  test::Session<P> s(1, {.deferred = true});
  const auto words = s.evaluator.bind(s.client.encrypt_compact(std::array<std::uint64_t, 2>{0x1b1be4e4ffff0000, 0}));
  const Bits flags = s.evaluator.bind(s.client.encrypt_compact(std::vector(256, true)));
  const Word result = chain(words[0], words[1], flags, 3000);
  CHECK(s.client.decrypt(result.ciphertext()) == 0x1b1be4e4ffff0000);
  CHECK(s.evaluator.bootstrap_count() == 64);
}

TEST_CASE("a reply is flooded and rounded up to the variance that is safe", "[noise]") {
  test::Session<P> s(1, {.deferred = true});
  const auto zeros = s.evaluator.bind(s.client.encrypt_compact(std::vector<std::uint64_t>(64)));
  const auto reply = s.evaluator.pack(detail::map_list(zeros, [&](const Word& word) { return word + zeros[0]; }));
  double variance = 0;
  for (const auto& page : detail::Access::slots(reply).samples()) {
    const auto errors = phase(page, s.client.ring_key());
    for (const std::uint64_t error : errors.words().first(1024)) variance += detail::square(to_real(error)) / 4096;
  }
  CHECK(variance / (detail::RungNoise{}.room(model, model.lean) + model.reply) == Approx(1).margin(0.1));
}

}  // namespace
