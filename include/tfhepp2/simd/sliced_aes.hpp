#pragma once

// AES-256-CTR for a CPU without AES instructions. It is bitsliced: 32 blocks go through one fixed circuit of ANDs and
// XORs, so no branch and no address depends on the key.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/simd/attributes.hpp"

namespace tfhepp2::detail {

/// The 15 round keys. A word is a column, with its first row in the lowest byte.
using AesRoundKeys = std::array<std::uint32_t, 60>;

namespace sliced_aes {

/// One bit of one row of the state. Lane c has it for column c, and bit j of a lane is that of block j.
using Plane [[gnu::vector_size(16)]] = std::uint32_t;
/// Plane 8 r + b is bit b of row r.
using State = std::array<Plane, 32>;

// The S-box inverts in a tower of fields, as in Canright, "A Very Compact S-Box for AES". Each field is a pair over the
// one before, in the basis T, T + 1 for a root T of t^2 + t + N. The two roots are conjugate, so
//
//     (a, b) (c, d) = (a c + e, b d + e)   with e = N (a + b) (c + d),
//     1 / (a, b)    = (b, a) / n           with n = a b + N (a + b)^2.
//
// As bytes of AES, T and N are W = 0xbc and 1 for GF(4), 0x5c and W for GF(16), and 0xfe and 0xec for GF(256).

struct Gf4 {
  Plane a, b;
};
struct Gf16 {
  Gf4 a, b;
};

TFHEPP2_INLINE Gf4 operator+(const Gf4& x, const Gf4& y) { return {x.a ^ y.a, x.b ^ y.b}; }
TFHEPP2_INLINE Gf4 operator*(const Gf4& x, const Gf4& y) {
  const Plane e = (x.a ^ x.b) & (y.a ^ y.b);
  return {(x.a & y.a) ^ e, (x.b & y.b) ^ e};
}
/// In GF(4) this is the inverse too.
TFHEPP2_INLINE Gf4 squared(const Gf4& x) { return {x.b, x.a}; }
TFHEPP2_INLINE Gf4 times_w(const Gf4& x) { return {x.b, x.a ^ x.b}; }

TFHEPP2_INLINE Gf16 operator+(const Gf16& x, const Gf16& y) { return {x.a + y.a, x.b + y.b}; }
TFHEPP2_INLINE Gf16 operator*(const Gf16& x, const Gf16& y) {
  const Gf4 e = times_w((x.a + x.b) * (y.a + y.b));
  return {x.a * y.a + e, x.b * y.b + e};
}
TFHEPP2_INLINE Gf16 inverse(const Gf16& x) {
  const Gf4 scale = squared(x.a * x.b + times_w(squared(x.a + x.b)));
  return {x.b * scale, x.a * scale};
}
/// 0xec x^2, which is linear in the bits of x.
TFHEPP2_INLINE Gf16 scaled_square(const Gf16& x) { return {{x.a.a ^ x.a.b, x.a.b}, {x.a.b ^ x.b.b, x.a.a ^ x.b.a}}; }

/// The S-box, on the eight planes of a row.
TFHEPP2_NOINLINE inline void substitute(Plane* x) {
  // From the bits of a byte to its coordinates in the tower.
  const Plane x056 = x[0] ^ x[5] ^ x[6];
  const Plane x0156 = x056 ^ x[1];
  const Plane x013 = x[0] ^ x[1] ^ x[3];
  const Gf16 a{{x0156, x056 ^ x[7]}, {x0156 ^ x[2] ^ x[7], x056 ^ x[4]}};
  const Gf16 b{{x056, x013 ^ x[2] ^ x[6]}, {x013 ^ x[4] ^ x[7], x[0]}};

  const Gf16 scale = inverse(a * b + scaled_square(a + b));
  const Gf16 c = b * scale;
  const Gf16 d = a * scale;

  // Back to bits and through the S-box's affine map, as one matrix.
  const Plane shared = c.a.a ^ d.b.a;
  x[0] = ~(c.a.b ^ c.b.b ^ d.a.a);
  x[1] = ~(c.a.a ^ c.a.b ^ d.a.a);
  x[2] = shared ^ (c.b.b ^ d.a.b) ^ d.b.b;
  x[3] = shared ^ c.b.a ^ (c.a.b ^ c.b.b);
  x[4] = shared ^ c.b.a;
  x[5] = ~(c.b.b ^ d.a.b);
  x[6] = ~(c.b.a ^ d.b.a);
  x[7] = shared;
}

/// The S-box on each byte of a word, for the key schedule.
inline std::uint32_t substitute_word(std::uint32_t word) {
  std::array<Plane, 8> planes{};
  for (unsigned bit = 0; bit < 8; ++bit) planes[bit] = Plane{word >> bit};
  substitute(planes.data());
  std::uint32_t result = 0;
  for (unsigned bit = 0; bit < 8; ++bit) result |= (planes[bit][0] & 0x01010101U) << bit;
  return result;
}

TFHEPP2_INLINE void shift_rows(State& state) {
  TFHEPP2_UNROLL
  for (std::size_t bit = 0; bit < 8; ++bit) {
    state[8 + bit] = __builtin_shufflevector(state[8 + bit], state[8 + bit], 1, 2, 3, 0);
    state[16 + bit] = __builtin_shufflevector(state[16 + bit], state[16 + bit], 2, 3, 0, 1);
    state[24 + bit] = __builtin_shufflevector(state[24 + bit], state[24 + bit], 3, 0, 1, 2);
  }
}

/// With s(r) the sum of rows r and r + 1, row r becomes 2 s(r) + row (r + 1) + s(r + 2). Doubling moves each bit up,
/// and adds the top one to the bits of 0x1b.
TFHEPP2_INLINE void mix_columns(State& state) {
  const std::array top{state[7] ^ state[15], state[15] ^ state[23], state[23] ^ state[31], state[31] ^ state[7]};
  std::array<Plane, 4> below{};
  TFHEPP2_UNROLL
  for (std::size_t bit = 0; bit < 8; ++bit) {
    const std::array rows{state[bit], state[8 + bit], state[16 + bit], state[24 + bit]};
    const std::array sums{rows[0] ^ rows[1], rows[1] ^ rows[2], rows[2] ^ rows[3], rows[3] ^ rows[0]};
    TFHEPP2_UNROLL
    for (std::size_t row = 0; row < 4; ++row) {
      const Plane doubled = (0x1bU >> bit & 1U) != 0 ? below[row] ^ top[row] : below[row];
      state[8 * row + bit] = doubled ^ rows[(row + 1) % 4] ^ sums[(row + 2) % 4];
    }
    below = sums;
  }
}

/// All blocks have the same key, so each of its bits fills a lane.
TFHEPP2_INLINE void add_round_key(State& state, const std::uint32_t* columns) {
  using Signed [[gnu::vector_size(16)]] = std::int32_t;
  Plane key{columns[0], columns[1], columns[2], columns[3]};
  TFHEPP2_UNROLL
  for (std::size_t i = 0; i < state.size(); ++i) {
    state[31 - i] ^= __builtin_bit_cast(Plane, __builtin_bit_cast(Signed, key) >> 31);
    key += key;
  }
}

/// Turns 32 blocks into planes, or back: in each lane, bit j of vector i changes places with bit i of vector j.
TFHEPP2_NOINLINE inline void transpose(State& state) {
  std::uint32_t low_halves = 0xffff;
  for (unsigned width = 16; width > 0; width /= 2, low_halves ^= low_halves << width) {
    for (unsigned i = 0; i < state.size(); i = (i + width + 1) & ~width) {
      const Plane difference = ((state[i] >> width) ^ state[i + width]) & low_halves;
      state[i] ^= difference << width;
      state[i + width] ^= difference;
    }
  }
}

/// Fills `out` with the key stream whose counter starts at `row` * 2^64 + `first`.
TFHEPP2_NOINLINE inline void write_key_stream(std::span<std::byte> out, const AesRoundKeys& keys, std::uint64_t row,
                                              std::uint64_t first) {
  const auto column = [](std::uint64_t bits) { return __builtin_bswap32(static_cast<std::uint32_t>(bits)); };
  State state{};
  for (std::size_t done = 0; done < out.size(); done += sizeof state) {
    for (Plane& block : state) {
      block = Plane{column(row >> 32U), column(row), column(first >> 32U), column(first)};
      ++first;
    }
    transpose(state);
    for (std::size_t round = 0;; ++round) {
      add_round_key(state, &keys[4 * round]);
      if (round == 14) break;
      for (std::size_t plane = 0; plane < state.size(); plane += 8) substitute(&state[plane]);
      shift_rows(state);
      if (round < 13) mix_columns(state);
    }
    transpose(state);
    swap_if_big_endian(std::span(reinterpret_cast<std::uint32_t*>(state.data()), 4 * state.size()));
    std::memcpy(out.data() + done, state.data(), std::min(sizeof state, out.size() - done));
  }
}

}  // namespace sliced_aes
}  // namespace tfhepp2::detail
