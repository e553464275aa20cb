#pragma once

// Parameters as values. The noise and security models are functions of these, so the same code judges a parameter
// struct at compile time and millions of candidates in a search at run time.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/math.hpp"

namespace tfhepp2 {

namespace detail {

/// The largest deviation of a Gaussian secret: the square root of a dimension of 4096.
inline constexpr unsigned widest_gaussian = 64;

/// A Gaussian secret is cut off past nine deviations, where the tails hold less than 2^-61 of it.
constexpr std::int32_t gaussian_reach(double deviation) { return static_cast<std::int32_t>(9 * deviation) + 1; }

/// Whether a decomposition breaks ties by the sign of the word. That takes time, and leaves its digits and its rounding
/// without a bias, which matters with a small base or few dropped bits.
constexpr bool has_symmetric_ties(unsigned base_bits, unsigned dropped_bits) {
  return base_bits < 10 || (dropped_bits > 0 && dropped_bits < 9);
}

}  // namespace detail

enum class SecretKind : std::uint8_t { binary, ternary, gaussian, block_binary };

/// The distribution of one coefficient of a secret.
struct SecretShape {
  SecretKind kind = SecretKind::binary;
  double mean = 0.5;
  double variance = 0.25;
  unsigned block = 1;   ///< of so many neighbours, at most one is not zero
  bool capped = false;  ///< whether a key that is heavier than `heaviest` is drawn again

  /// Each block of so many coefficients is uniform over zero and the unit vectors.
  static constexpr SecretShape of_blocks(unsigned size) {
    const double mean = 1.0 / (size + 1);
    return {
        .kind = SecretKind::block_binary, .mean = mean, .variance = mean * (1 - mean), .block = size, .capped = true};
  }

  [[nodiscard]] constexpr double mean_square() const { return variance + mean * mean; }
  /// Whether each coefficient is 0 or 1.
  [[nodiscard]] constexpr bool is_binary() const {
    return kind == SecretKind::binary || kind == SecretKind::block_binary;
  }

  /// The most coefficients of a capped key that are not zero: two deviations above their mean number.
  [[nodiscard]] constexpr std::size_t heaviest(std::size_t dimension) const {
    const std::size_t blocks = dimension / block;
    const double share = block * mean_square();
    const double weight = static_cast<double>(blocks) * share;
    return std::min(static_cast<std::size_t>(weight + 2 * detail::sqrt(weight * (1 - share)) + 1e-6), blocks);
  }
};

enum class NoiseKind : std::uint8_t { gaussian, bounded_uniform, discrete_gaussian };

/// An LWE problem. A ring of rank k and degree N counts as dimension kN.
struct LweShape {
  std::size_t dimension = 0;
  double modulus_bits = 0;  ///< log2 q
  double noise_stddev = 0;  ///< as a fraction of the torus
  SecretShape secret = {};
  NoiseKind noise_kind = NoiseKind::gaussian;
};

struct RingShape {
  std::size_t degree = 0;
  LweShape lwe = {};
  bool exact_products = false;  ///< whether products are free of floating-point error
  bool by_limbs = false;        ///< whether those are by `backend::Limbs`

  [[nodiscard]] constexpr std::size_t rank() const { return lwe.dimension / degree; }
};

/// How a key that goes with a gadget is held in memory. The stored key is the same either way.
enum class KeyWords : std::uint8_t {
  full,
  trimmed,    ///< three quarters of each word: less memory to stream, for more noise
  compressed  ///< the bodies alone: a key switch expands each mask from the seed as it goes
};

/// What a key-switching key stores for each level of its gadget.
enum class KeyRows : std::uint8_t {
  per_level,  ///< one sample, which is multiplied by the digit
  per_value,  ///< one sample for each size of digit: B/2 times the key, and noise that does not grow with the base B
  /// One ring sample for a whole polynomial of input words, under the output key padded with zeros. The key is fifty
  /// times smaller, which makes the quietest base, 2, the fastest too. It adds an assumption; see docs/security.md.
  through_ring
};

/// What expands the masks of a key-switching key from its seed.
enum class Masks : std::uint8_t {
  aes,  ///< AES-256-CTR
  shake256,
  insecure_xoroshiro  ///< NOT cryptographic: such masks fall outside the LWE assumption, so security is unknown
};

/// Signed digits of `base_bits` bits at the weights 2^-base_bits, ..., 2^-(levels * base_bits).
struct GadgetShape {
  unsigned base_bits = 0;
  unsigned levels = 0;
  KeyWords key_words = KeyWords::full;
  KeyRows key_rows = KeyRows::per_level;
  Masks masks = Masks::aes;

  [[nodiscard]] constexpr unsigned bits() const { return base_bits * levels; }
  [[nodiscard]] constexpr std::size_t rows_per_level() const {
    return key_rows == KeyRows::per_value ? std::size_t{1} << (base_bits - 1) : 1;
  }
};

/// Whether the public mean of the rounding error is taken off the body first (de Ruijter, D'Anvers and Verbauwhede,
/// "Don't be mean"). It halves the rounding variance under a binary secret, takes a little off under a block secret,
/// and changes nothing under the others.
enum class Compensation : std::uint8_t { none, mean };

struct RotationShape {
  LweShape lwe = {};
  RingShape ring = {};
  GadgetShape gadget = {};
  unsigned unfolding = 1;                          ///< how many key bits one step of the rotation consumes
  Compensation compensation = Compensation::none;  ///< for the decomposition inside the rotation
  unsigned theta = 0;                              ///< inputs are rounded to multiples of 2^theta steps
  bool blockwise = false;                          ///< whether the bits of a step are one block of the secret
  unsigned extension = 1;                          ///< the steps of its input in one coefficient of the ring

  [[nodiscard]] constexpr std::size_t switched_modulus() const { return 2 * ring.degree * extension >> theta; }

  /// TRGSW samples in the key of the library's strategies: one per non-zero pattern of each group of key bits.
  [[nodiscard]] constexpr std::size_t key_count() const {
    if (blockwise) return lwe.dimension;
    const std::size_t short_group = (std::size_t{1} << lwe.dimension % unfolding) - 1;
    return lwe.dimension / unfolding * ((std::size_t{1} << unfolding) - 1) + short_group;
  }
};

/// Messages m of `message_bits + carry_bits` bits stand at m / 2^(message_bits + carry_bits + 1), under a padding bit.
struct EncodingShape {
  unsigned message_bits = 0;
  unsigned carry_bits = 0;
  double max_norm = 1;  ///< how many times a bootstrap's output deviation the input of a table may have

  [[nodiscard]] constexpr unsigned table_bits() const { return message_bits + carry_bits; }
};

/// The order of the two halves of a bootstrap, which decides the key that ciphertexts rest under.
enum class Order : std::uint8_t {
  key_switch_first,  ///< ciphertexts under the extracted ring key: larger, with far less noise
  rotation_first     ///< ciphertexts under the LWE key
};

/// A whole parameter set.
struct SetShape {
  RotationShape rotation = {};
  GadgetShape key_switch = {};
  EncodingShape encoding = {};
  Order order = Order::key_switch_first;
  Compensation compensation = Compensation::mean;  ///< for the key switch and the modulus switch
};

}  // namespace tfhepp2
