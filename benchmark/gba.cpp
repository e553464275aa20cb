// Tables 4 to 8 of Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in TFHE", and its pruned sigmoid:
// each function on the paper's two sets, and gate by gate on the TFHE library's.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fixture.hpp"

namespace bench {
namespace {

enum class Function : std::uint8_t { table6, compare32, relu8, max8, add8, sigmoid8 };

constexpr unsigned x = 0x9e37795b;
constexpr unsigned y = 0x9e3779b7;

constexpr int signed_byte(unsigned value) { return static_cast<std::int8_t>(value); }
constexpr unsigned input_bits(Function function) {
  return function == Function::table6 ? 6 : function == Function::compare32 ? 32 : 8;
}

/// The paper's approximation, from -8 to 8 in steps of 1/16: constant beyond 6, and linear up to 1.
unsigned sigmoid(unsigned byte) {
  const double t = signed_byte(byte) / 16.0;
  const double value = t < -6 ? 0 : t >= 6 ? 1 : t >= -1 && t < 1 ? 0.5 + t / 4 : 1 / (1 + std::exp(-t));
  return static_cast<unsigned>(std::min(std::lround(256 * value), 255L));
}

unsigned expected(Function function, unsigned a = x) {
  switch (function) {
    case Function::table6: return (a % 64 * 0x9e3779b1U * (a % 64 + 3)) >> 26U;
    case Function::compare32: return a < y ? 1 : 0;
    case Function::relu8: return static_cast<unsigned>(std::max(signed_byte(a), 0));
    case Function::max8: return static_cast<unsigned>(std::max(signed_byte(a), signed_byte(y))) % 256;
    case Function::add8: return (a + y) % 256;
    case Function::sigmoid8: break;
  }
  return sigmoid(a);
}

struct TinyDigits : params::insecure::TinyGates {
  using Encoding = Blocks<2>;
  using BaseAwareGadget = Gadget<8, 3>;
};

template <class P>
void by_digits(benchmark::State& state, Function function, bool prune) {
  using Packing = BaseAwareKey<typename P::Ring, typename P::BaseAwareGadget, 2>;
  Fixture<P> f(default_simd());
  const auto key = f.template make<BootstrapKey<P>>(f.lwe, f.ring);
  const auto packing = f.template make<Packing>(f.ring);
  std::vector<typename Fixture<P>::Output> a;
  auto b = a;
  for (unsigned shift = 0; shift < input_bits(function); shift += 2) {
    a.push_back(f.extracted((x >> shift & 3U) / 8.0));
    b.push_back(f.extracted((y >> shift & 3U) / 8.0));
  }
  auto out = a;
  const bool is_table = function == Function::table6 || function == Function::sigmoid8;
  const auto entry = [&](std::span<const unsigned> digits, std::size_t output) {
    unsigned value = 0;
    for (std::size_t i = 0; i < digits.size(); ++i) value |= digits[i] << (2 * i);
    return expected(function, value) >> (2 * output) & 3U;
  };
  const Tree<P> tree(std::vector(is_table ? a.size() : 1, 4U), a.size(), entry,
                     {.prune = prune, .scaling = Scaling::spread});
  time(state, [&] {
    if (is_table) tree_lookup(out, key, packing, a, tree, f.workspace);
    if (function == Function::compare32) compare_digits(out[0], key, packing, a, b, f.workspace);
    if (function == Function::relu8) relu_digits(out, key, packing, a, f.workspace);
    if (function == Function::max8) max_digits(out, key, packing, a, b, f.workspace);
    if (function == Function::add8) add_digits(out, key, a, b, f.workspace);
  });
  if (function == Function::compare32) return f.expect(state, out[0], -0.125);
  for (std::size_t i = 0; i < out.size(); ++i) f.expect(state, out[i], (expected(function) >> (2 * i) & 3U) / 8.0);
  if (is_table) state.counters["rotations"] = static_cast<double>(tree.rotations());
}

using Gates = Sized<params::paper::TfheLibrary>;
using Bit = Encrypted<bool, Gates>;
using Bits = std::vector<Bit>;

/// Whether a < b, by a chain of borrows.
Bit below(const Bits& a, const Bits& b) {
  Bit borrow = b[0] & !a[0];
  for (std::size_t i = 1; i < a.size(); ++i) borrow = majority(!a[i], b[i], borrow);
  return borrow;
}

/// One output bit of a table, as a decision diagram in which equal subtables are computed once.
Bit decided(const Bits& in, std::size_t width, const std::vector<bool>& column,
            std::map<std::vector<bool>, Bit>& known) {
  if (const auto found = known.find(column); found != known.end()) return found->second;
  if (width == 1) return column[0] == column[1] ? (in[0] & false) ^ column[0] : in[0] ^ column[0];
  const auto middle = column.begin() + static_cast<std::ptrdiff_t>(column.size() / 2);
  const Bit low = decided(in, width - 1, {column.begin(), middle}, known);
  return known[column] = std::equal(column.begin(), middle, middle)
                             ? low
                             : select(in[width - 1], decided(in, width - 1, {middle, column.end()}, known), low);
}

Bits gate_circuit(Function function, Bits a, Bits b) {
  if (function == Function::compare32) return {below(a, b)};
  Bits out;
  if (function == Function::relu8) {
    for (std::size_t i = 0; i + 1 < a.size(); ++i) out.push_back(a[i] & !a.back());
  } else if (function == Function::max8) {
    std::swap(a.back(), b.back());  // which makes the unsigned comparison a signed one
    const Bit less = below(a, b);
    std::swap(a.back(), b.back());
    for (std::size_t i = 0; i < a.size(); ++i) out.push_back(select(less, b[i], a[i]));
  } else if (function == Function::add8) {
    Bit carry = a[0] & b[0];
    out.push_back(a[0] ^ b[0]);
    for (std::size_t i = 1; i < a.size(); ++i) {
      out.push_back(a[i] ^ b[i] ^ carry);
      if (i + 1 < a.size()) carry = majority(a[i], b[i], carry);
    }
  } else {
    std::map<std::vector<bool>, Bit> known;
    for (std::size_t bit = 0; bit < a.size(); ++bit) {
      std::vector<bool> column;
      for (unsigned value = 0; value >> a.size() == 0; ++value)
        column.push_back((expected(function, value) >> bit & 1U) != 0);
      out.push_back(decided(a, a.size(), column, known));
    }
  }
  return out;
}

void by_gates(benchmark::State& state, Function function) {
  const auto client = ClientKey<Gates>::generate();
  const Evaluator<Gates> evaluator(client.server_key(), {.threads = 1});
  Bits a;
  Bits b;
  for (unsigned bit = 0; bit < input_bits(function); ++bit) {
    a.push_back(evaluator.bind(client.encrypt((x >> bit & 1U) != 0)));
    b.push_back(evaluator.bind(client.encrypt((y >> bit & 1U) != 0)));
  }
  Bits out;
  for ([[maybe_unused]] auto iteration : state) out = gate_circuit(function, a, b);
  unsigned result = 0;
  for (std::size_t bit = 0; bit < out.size(); ++bit) result |= (client.decrypt(out[bit]) ? 1U : 0U) << bit;
  check(state, result == expected(function));
  state.counters["rotations"] =
      benchmark::Counter(static_cast<double>(evaluator.bootstrap_count()), benchmark::Counter::kAvgIterations);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  const std::array<std::string, 6> names{"table6", "compare32", "relu8", "max8", "add8", "sigmoid8"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto function = static_cast<Function>(i);
    add_timed("gba/" + names[i] + "/5_5_6_2", 4,
              [=](auto& state) { by_digits<Sized<params::paper::Gba5562, TinyDigits>>(state, function, true); });
    add_timed("gba/" + names[i] + "/6_4_6_3", 4,
              [=](auto& state) { by_digits<Sized<params::paper::Gba6463, TinyDigits>>(state, function, true); });
    add_timed("gba/" + names[i] + "/gates", 4, [=](auto& state) { by_gates(state, function); });
  }
  add_timed("gba/sigmoid8-unpruned/5_5_6_2", 2, [](auto& state) {
    by_digits<Sized<params::paper::Gba5562, TinyDigits>>(state, Function::sigmoid8, false);
  });
  return true;
}();

}  // namespace
}  // namespace bench
