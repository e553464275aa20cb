#pragma once

// The compression function of SHA-256, as FIPS 180-4 states it, on clear or encrypted words.

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bench {

/// The first 32 bits of the fractions of the square or the cube roots of the first primes.
inline std::vector<std::uint32_t> root_fractions(double degree, std::size_t count) {
  std::vector<std::uint32_t> fractions;
  for (unsigned number = 2; fractions.size() < count; ++number) {
    unsigned divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number)
      fractions.push_back(static_cast<std::uint32_t>(std::fmod(std::pow(number, 1 / degree), 1) * 0x1p32));
  }
  return fractions;
}

/// The next state, from one of 8 words and a block of 16.
template <class Word>
std::vector<Word> sha256_block(std::vector<Word> state, std::vector<Word> w, std::size_t rounds = 64) {
  using std::rotr;
  const std::vector<std::uint32_t> k = root_fractions(3, rounds);
  for (std::size_t t = 16; t < rounds; ++t) {
    const Word s0 = rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ (w[t - 15] >> 3U);
    const Word s1 = rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ (w[t - 2] >> 10U);
    w.push_back(s1 + w[t - 7] + s0 + w[t - 16]);
  }
  std::vector<Word> v = state;
  for (std::size_t t = 0; t < rounds; ++t) {
    const Word &a = v[0], &b = v[1], &c = v[2], &d = v[3], &e = v[4], &f = v[5], &g = v[6], &h = v[7];
    const Word t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + k[t] + w[t];
    const Word t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    v = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (std::size_t i = 0; i < state.size(); ++i) state[i] += v[i];
  return state;
}

}  // namespace bench
