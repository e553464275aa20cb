// Arithmetic, tables and AES on encrypted integers.

#include <cryptopp/aes.h>
#include <cryptopp/modes.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "operations.hpp"

namespace bench {
namespace {

constexpr auto x32 = static_cast<std::uint32_t>(first_operand);
constexpr auto y32 = static_cast<std::uint32_t>(second_operand) >> 9U;

template <class P = Integers, class A, class B, class Function>
void add_binary(const std::string& name, A a, B b, Function function, int iterations) {
  add_timed("compare/" + name, iterations, [=](benchmark::State& state) {
    const Server<P> s;
    const auto x = s.in(a);
    const auto y = s.in(b);
    s.time(state, [&] { return function(x, y); }, s.equals(function(a, b)));
  });
}

/// A dot product of 16-bit terms, or their plain sum.
template <bool AreAddends = false>
void add_terms(const std::string& name, std::size_t count, bool weighted,
               const EvaluatorOptions& options = {.threads = 1}) {
  add_timed(name, 1, [=](benchmark::State& state) {
    const Server s(Keys::none, options);
    const auto clear = words<std::uint16_t>(first_operand, count);
    const auto weights = weighted ? words<std::uint16_t>(second_operand, count) : std::vector<std::uint16_t>(count, 1);
    using Term = std::conditional_t<AreAddends, Addend<std::uint16_t>, std::uint16_t>;
    const auto values = s.in_each(detail::map_list(clear, [](std::uint16_t value) { return Term{value}; }));
    unsigned expected = 0;
    for (std::size_t i = 0; i < count; ++i) expected += unsigned{clear[i]} * weights[i];
    s.time(
        state, [&] { return weighted ? dot(values, weights) : sum(values); },
        s.equals(static_cast<std::uint16_t>(expected)));
  });
}

template <class T>
void table(benchmark::State& state) {
  const Server s(sizeof(T) > 1 ? Keys::large_tables : Keys::none);
  const auto function = [](T v) { return static_cast<T>(std::rotl(static_cast<T>(1U * v * v), 3) ^ v * 167U); };
  const Table<T, T, Integers> built(function);
  const auto x = s.in(static_cast<T>(first_operand));
  s.time(state, [&] { return lookup(x, built); }, s.equals(function(static_cast<T>(first_operand))));
  if (sizeof(T) > 1) state.counters["extra_key_mb"] = detail::CircuitKeys<Integers>::memory_bytes / 1e6;
}

/// From the extracted ring key to selectors in Fourier form, as a batch.
void circuit_bootstraps(benchmark::State& state, Simd simd) {
  using C = Integers::CircuitSet;
  Fixture<C> f(simd);
  const auto key = f.make<BootstrapKey<C>>(f.lwe, f.ring);
  const auto embedding = f.make<EmbeddingKey<C>>(f.ring);
  const auto mask_rows = f.make<MaskRowKey<C>>(f.ring);
  std::vector<Fixture<C>::Output> in(64);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = f.extracted(i % 2 == 1 ? 0.5 : 0);
  std::vector<Tlwe<C::Lwe>> switched(in.size());
  std::vector<Selector<C>> out(in.size());
  time(state, [&] {
    key_switch(switched, key.key_switch, in, f.workspace);
    circuit_bootstrap<TableLayout::interleaved, 0>(out, key.rotation, embedding, mask_rows, switched, f.workspace);
    benchmark::DoNotOptimize(to_fourier<C::Ring, C::CircuitGadget>(out, simd, f.workspace));
  });
  for (std::size_t i = 0; i < out.size(); ++i) f.expect_selector(state, out[i], i % 2 == 1);
  state.counters["rotations"] = static_cast<double>(in.size());
  state.counters["security_bits"] = security_bits<C>;
  state.counters["log2_failure"] = noise::log2_circuit_failure<C, TableLayout::interleaved, 0>(32);
}

/// One block of counter mode to a 128-bit integer. Each call starts with nothing cached.
template <class P>
void add_aes(const std::string& name, std::size_t threads) {
  add_timed(name, 1, [=](benchmark::State& state) {
    const Server<P> s(Keys::aes, {.threads = threads});
    const AesBlock key{0x2b, 0x7e, 0x15, 0x16, 0x28, 0xae, 0xd2, 0xa6, 0xab, 0xf7, 0x15, 0x88, 0x09, 0xcf, 0x4f, 0x3c};
    const AesBlock counter = detail::aes::advanced({}, 7);
    const Uint128 message = Uint128{0x0123456789abcdef} << 64U | 0xfedcba9876543210;
    AesBlock sent{};
    detail::put_little_endian(sent.data(), message);
    CryptoPP::CTR_Mode<CryptoPP::AES>::Encryption(key.data(), key.size(), counter.data())
        .ProcessString(sent.data(), sent.size());
    const Aes<P> aes(s.evaluator, encrypt_aes_key(s.client, key));
    s.time(state, [&] { return aes.template transcipher<Uint128>(sent, counter)[0]; }, s.equals(message));
  });
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_binary("u32-add", x32, y32, std::plus<>{}, 10);
  add_binary("u32-mul", x32, y32, std::multiplies<>{}, 2);
  add_binary<FastIntegers>("fast-u32-add", x32, y32, std::plus<>{}, 15);
  add_binary("u32-lt", x32, y32, std::less<>{}, 15);
  add_binary(
      "u32-max", x32, y32,
      [](const auto& a, const auto& b) {
        using std::max;
        return max(a, b);
      },
      6);
  add_binary("u32-div", x32, y32, std::divides<>{}, 1);
  add_binary("u32-shl", x32, std::uint8_t{13}, [](const auto& a, const auto& b) { return a << b; }, 3);
  add_binary("u64-mul", first_operand, second_operand, std::multiplies<>{}, 1);
  add_binary(
      "u64-smul", first_operand, true, [](const auto& a, const auto& /*unused*/) { return a * second_operand; }, 2);
  add_terms("compare/sum256", 256, false);
  add_terms("compare/dot64", 64, true);
  for (const std::size_t count : {2400U, 4096U, 9216U}) {
    const std::size_t terms = tiny ? count / 100 : count;
    add_terms("poster/" + std::to_string(count) + "/plain", terms, true, {.smoothie = false, .head_start = false});
    add_terms("poster/" + std::to_string(count) + "/smoothie", terms, true, {.head_start = false});
    add_terms("poster/" + std::to_string(count) + "/combined", terms, true, {});
    add_terms<true>("poster/" + std::to_string(count) + "/addends", terms, true, {});
  }
  add_row("compare/circuit-x64", circuit_bootstraps, 4);
  add_timed("compare/u8-lut", 25, table<std::uint8_t>);
  add_timed("tables/u16-lut", 8, table<std::uint16_t>);
  add_aes<Integers>("compare/aes", 1);
  add_aes<FastIntegers>("compare/fast-aes", 1);
  add_aes<Integers>("two_threads/aes", 2);
  return true;
}();

}  // namespace
}  // namespace bench
