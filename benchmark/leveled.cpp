// The steps of programs without rotations, each with what it reads in the cache, and the limits of the machine.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "operations.hpp"
#include "tfhepp2/graph/passes/drop_dead.hpp"
#include "tfhepp2/graph/schedule.hpp"

namespace bench {
namespace {

using Standard = Sized<params::Standard, params::insecure::TinyStandard>;
using Ring = Standard::Ring;
using detail::LeanGadget;
constexpr std::size_t repeats = tiny ? 2 : 1000;

Trlwe<Ring> encrypt_term(Fixture<Standard>& f, std::size_t place, double turns) {
  PolynomialOf<Ring> message;
  message[place] = to_torus<Ring::Torus>(turns);
  return encrypt(message, f.ring, f.random);
}

void choose(benchmark::State& state, Simd simd) {
  Fixture<Standard> f(simd);
  const FourierTrgsw<Ring, LeanGadget> one(encrypt_trgsw<LeanGadget>(1, f.ring, f.random), simd);
  const Trlwe<Ring> if_one = encrypt_term(f, 0, 0.25);
  const Trlwe<Ring> if_zero = encrypt_term(f, 0, 0.5);
  Trlwe<Ring> out;
  time(state, [&] {
    for (std::size_t i = 0; i < repeats; ++i) cmux(out, one, if_one, if_zero, f.workspace);
  });
  f.expect(state, out, 0.25);
}

void substitute_power(benchmark::State& state, Simd simd) {
  Fixture<Standard> f(simd);
  const auto key = f.make<AutomorphismKey<Ring, detail::LadderTraceGadget, 5>>(f.ring);
  const Trlwe<Ring> in = encrypt_term(f, 1, 0.25);
  Trlwe<Ring> out;
  time(state, [&] {
    for (std::size_t i = 0; i < repeats; ++i) automorphism(out, key, in, f.workspace);
  });
  f.expect(state, to_real(phase(out, f.ring)[5]), 0.25);
}

/// 256 bits of a page, in eight groups. Every third is set. No call of the public API makes selectors and nothing else.
void select_listed(benchmark::State& state, Simd simd) {
  using Engine = FourierTrgsw<Ring, LeanGadget>::Multiplier;
  constexpr std::size_t stride = Ring::degree / (2 * detail::bit_group);
  constexpr std::size_t count = (tiny ? 1 : 8) * detail::bit_group;
  Fixture<Standard> f(simd);
  const auto keys = f.make<detail::LadderKeys<Ring>>(f.ring);
  PolynomialOf<Ring> bits;
  for (std::size_t i = 0; i < count; i += 3)
    bits[i / detail::bit_group + i % detail::bit_group * stride] = std::uint64_t{1} << (64 - detail::bit_place);
  const Trlwe<Ring> page = encrypt(bits, f.ring, f.random);
  detail::Buffer<double> selectors(count * Engine::size);
  time(state, [&] {
    for (std::size_t first = 0; first < count; first += detail::bit_group) {
      std::array<double*, detail::bit_group> out{};
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = selectors.data() + (first + i) * Engine::size;
      detail::SelectorMaker<Ring, LeanGadget>(keys, f.workspace)
          .select_bits(out, page.words().data(), first / out.size());
    }
  });
  const Trlwe<Ring> quarter = encrypt_term(f, 0, 0.25);
  for (std::size_t i = 0; i < count; ++i) {
    Trlwe<Ring> chosen;
    Engine(simd, f.workspace)
        .add_product(chosen.words().data(), quarter.words().data(), selectors.data() + i * Engine::size, {});
    f.expect(state, chosen, i % 3 == 0 ? 0.25 : 0);
  }
}

/// 32 rotations, with no key switch.
template <class P>
void rotate_batch(benchmark::State& state, Simd simd) {
  Fixture<P> f(simd);
  const auto key = f.rotation_key();
  std::vector<Tlwe<typename P::Lwe>> in(32);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = f.input(i % 2 == 0 ? 0 : 0.25);
  const auto table =
      make_test_vector<typename P::Ring, 1>([](unsigned m) { return to_torus<std::uint64_t>(0.125 * m); });
  std::vector<typename Fixture<P>::Output> out(in.size());
  time(state, [&] { functional_bootstrap(out, key, in, table, f.workspace); });
  for (std::size_t i = 0; i < out.size(); ++i) f.expect(state, out[i], 0.125 * static_cast<double>(i % 2));
}

/// What a run does under its lock, for 64 rows of 1,000 CMUXes.
void hand_out_chains(benchmark::State& state) {
  using namespace detail;
  const Model model{};
  Graph graph(model);
  Plan plan;
  const Wire selector = Wire::anywhere(graph.input(1));
  for (int row = 0; row < 64; ++row) {
    std::array operands{Wire::anywhere(graph.input(1)), Wire::anywhere(graph.input(1)), selector};
    for (std::size_t i = 0; i < repeats; ++i)
      operands[i % 2] = Wire::anywhere(graph.add({Kind::choice, Sort::list, Sort::list}, operands));
    plan.keep(operands[1]);
  }
  DropDead()(plan, graph, [](std::uint32_t /*source*/) { return false; });
  Schedule schedule;
  std::mutex mutex;
  LeanVector<std::uint32_t> batch;
  std::size_t steps = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (schedule.start(graph, plan, 16); !schedule.is_finished(); steps += batch.size()) {
      const std::scoped_lock lock(mutex);
      schedule.take(batch);
      schedule.finish(batch, [](std::uint32_t /*source*/) {});
    }
  }
  check(state, steps == 64 * repeats * static_cast<std::size_t>(state.iterations()));
  state.counters["steps"] = benchmark::Counter(static_cast<double>(steps), benchmark::Counter::kIsRate);
}

#ifdef __x86_64__
constexpr std::size_t chains = 12;
constexpr std::size_t rounds = tiny ? 100 : 1'000'000;

// Independent chains of x = x / 2 + 1, which tend to 2. An attribute cannot depend on a template's argument.
// NOLINTNEXTLINE(*-macro-usage)
#define TFHEPP2_PEAK(path, features)                           \
  [[gnu::target(features)]] double peak_on_##path() {          \
    using namespace detail::path;                              \
    Doubles sums[chains] = {}; /* NOLINT(*-c-arrays) */        \
    for (std::size_t round = 0; round < rounds; ++round) {     \
      TFHEPP2_UNROLL                                           \
      for (Doubles & sum : sums) {                             \
        sum = multiply_add(sum, broadcast(0.5), broadcast(1)); \
        __asm__ volatile("" : "+v"(sum));                      \
      }                                                        \
    }                                                          \
    return sums[0][0];                                         \
  }
TFHEPP2_PEAK(avx2, "avx2,fma")
TFHEPP2_PEAK(avx512, "avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")

/// The multiply-adds of doubles that one core can do.
void peak(benchmark::State& state, Simd simd) {
  const bool is_wide = simd == Simd::avx512;
  time(state, [&] { check(state, std::abs((is_wide ? peak_on_avx512() : peak_on_avx2()) - 2) < 1e-9); });
  state.counters["multiply_adds"] =
      benchmark::Counter((is_wide ? 8.0 : 4.0) * chains * rounds, benchmark::Counter::kIsIterationInvariantRate);
}
#endif

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_row("compare/cmux", choose, 40);
  add_row("compare/automorphism", substitute_power, 40);
  add_row("compare/listed-selector", select_listed, 20);
  add_row("compare/quiet-x32", rotate_batch<detail::QuietSet<QuietIntegers>>, 4);
  add_row("rotation/Standard-x32", rotate_batch<Standard>, 6);
  add_row("rotation/FastIntegers-x32", rotate_batch<FastIntegers>, 10);
  add_timed("scheduler/chains", 50, hand_out_chains);
#ifdef __x86_64__
  add_vector_rows("peak", peak, 100);
#endif
  return true;
}();

}  // namespace
}  // namespace bench
