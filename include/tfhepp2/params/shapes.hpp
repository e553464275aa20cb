#pragma once

// Parameters as values. The noise and security models are functions of these, so the same code judges a parameter
// struct at compile time and millions of candidates in a search at run time.

#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/math.hpp"

namespace tfhepp2 {

enum class SecretKind : std::uint8_t { binary, ternary, gaussian };

/// The distribution of one coefficient of a secret.
struct SecretShape {
  SecretKind kind = SecretKind::binary;
  double mean = 0.5;
  double variance = 0.25;

  [[nodiscard]] constexpr double mean_square() const { return variance + mean * mean; }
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

  [[nodiscard]] constexpr std::size_t rank() const { return lwe.dimension / degree; }
};

/// How a key that goes with a gadget is held in memory. The stored key is the same either way.
enum class KeyWords : std::uint8_t {
  full,
  trimmed,    ///< the top three quarters of each word: less memory to stream, for more noise
  compressed  ///< the bodies alone: a key switch expands each mask from the seed as it goes
};

/// What a key-switching key stores for each level of its gadget.
enum class KeyRows : std::uint8_t {
  per_level,  ///< one sample, which is multiplied by the digit
  per_value   ///< one sample for each size of digit: B/2 times the key, and noise that does not grow with the base B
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
/// "Don't be mean"). It halves the rounding variance under a binary secret and changes nothing under the others.
enum class Compensation : std::uint8_t { none, mean };

struct RotationShape {
  LweShape lwe = {};
  RingShape ring = {};
  GadgetShape gadget = {};
  unsigned unfolding = 1;                          ///< how many key bits one step of the rotation consumes
  Compensation compensation = Compensation::none;  ///< for the decomposition inside the rotation
  unsigned theta = 0;                              ///< inputs are rounded to multiples of 2^theta steps

  [[nodiscard]] constexpr std::size_t switched_modulus() const { return 2 * ring.degree >> theta; }

  /// TRGSW samples in the key of the library's strategies: one per non-zero pattern of each group of key bits.
  [[nodiscard]] constexpr std::size_t key_count() const {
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
