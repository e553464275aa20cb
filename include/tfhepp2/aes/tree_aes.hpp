#pragma once

// AES-128 as a sequence of tables, by the method of Trama, Clet, Boudguiga and Sirdey, "A Homomorphic AES Evaluation in
// Less than 30 Seconds by Means of TFHE". A byte is a few digits in base 2^table_bits, and the S-box, the products in
// GF(256) and even XOR are trees. `Aes` is several times faster.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/aes/cipher.hpp"
#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/keyswitch/embedding.hpp"
#include "tfhepp2/lut/tree_lookup.hpp"

namespace tfhepp2 {

/// The paper's general operator: the tree of `function(a, b)`, for two digits of the set. It takes two rotations.
template <class P, std::invocable<unsigned, unsigned> Function>
Tree<P> two_digit_table(const Function& function) {
  constexpr unsigned base = 1U << table_bits<P>;
  return {{base, base},
          1,
          [&](std::span<const unsigned> digits, std::size_t /*output*/) { return function(digits[0], digits[1]); },
          {.prune = false}};
}

/// How the tables on one byte are evaluated.
enum class TreeSharing : std::uint8_t {
  none,   ///< each output digit by a tree of its own, which gives the paper's counts of bootstraps
  shared  ///< all by one pruned tree, and the S-box together with its multiples
};

/// The tables of the cipher, for a set with a `TraceGadget`. Bytes are spans of `digits_per_byte` samples under the
/// extracted ring key, the least significant first. A digit fills a table, except in `ChainingAes`.
template <class P, unsigned DigitBits = table_bits<P>>
class TreeAes {
  static_assert(table_bits<P> >= 2 && table_bits<P> <= 4, "the tree AES works in base 4, 8 or 16");
  static_assert(DigitBits == table_bits<P> || (DigitBits == 2 && table_bits<P> == 4),
                "the chaining AES works in base 4, on a set with tables of 4 bits");
  static constexpr unsigned bits = DigitBits;
  static constexpr bool chains = bits < table_bits<P>;
  using Ring = typename P::Ring;
  using Direction = detail::aes::Direction;

 public:
  using Sample = Tlwe<Extracted<Ring>>;
  using Bytes = std::vector<Sample>;
  static constexpr std::size_t digits_per_byte = detail::divide_up(8, bits);

  static Bytes encrypt_bytes(std::span<const std::uint8_t> bytes, const TrlweKey<Ring>& key, Random& random) {
    const auto entropy = detail::Entropy::draw(random);
    Bytes digits(bytes.size() * digits_per_byte);
    for (std::size_t i = 0; i < digits.size(); ++i) {
      const auto point = detail::Arithmetic<typename Ring::Torus>::from_fraction(
          digit(bytes[i / digits_per_byte], i % digits_per_byte), table_bits<P> + 1);
      detail::encrypt_row(digits[i], point, key.extracted(), entropy, i);
    }
    return digits;
  }

  /// The eleven round keys of an AES key, which the client expands.
  static Bytes encrypt_round_keys(const AesBlock& aes_key, const TrlweKey<Ring>& key, Random& random) {
    return encrypt_bytes(detail::aes::expand_key(aes_key).span(), key, random);
  }

  /// Throws `SizeError` unless the digits make whole bytes.
  static std::vector<std::uint8_t> decrypt_bytes(std::span<const Sample> digits, const TrlweKey<Ring>& key) {
    std::vector<std::uint8_t> bytes(digits.size() / digits_per_byte);
    detail::require_size("decrypt_bytes", digits.size(), bytes.size() * digits_per_byte);
    for (std::size_t i = 0; i < digits.size(); ++i) {
      bytes[i / digits_per_byte] |= static_cast<std::uint8_t>(decode<table_bits<P>>(phase(digits[i], key.extracted()))
                                                              << (bits * (i % digits_per_byte)));
    }
    return bytes;
  }

  explicit TreeAes(TreeSharing sharing = TreeSharing::shared)
      : sharing_(sharing),
        xor_(chains ? Trees{} : Trees{two_digit_table<P>(std::bit_xor<>{})}),
        tables_({make_tables({false}), make_tables({true})}) {}

  /// The rotations of an XOR of two bytes, and of the S-box on one.
  [[nodiscard]] std::size_t xor_rotations() const { return digits_per_byte * (chains ? 1 : rotations(*xor_)); }
  [[nodiscard]] std::size_t table_rotations() const {
    return rotations(tables_->front().box) + (chains ? digits_per_byte : 0);
  }

  /// log2 of the probability that the noisiest digit is misread.
  [[nodiscard]] double log2_failure() const {
    // In 4a + b the deviations add, since the digits may be equal.
    const double input = noise_model::linear(noise::blind_rotation<P>, chains ? 4 + 1 : 1);
    double worst = detail::log2_misreading<P>(input, table_bits<P>);
    for (const Tables& tables : *tables_) {
      for (const auto* trees : {&*xor_, &tables.box, &tables.multiples}) {
        for (const Tree<P>& tree : *trees) worst = std::max(worst, tree.template log2_failure<EmbeddingKey<P>>(input));
      }
    }
    return worst;
  }

  /// The S-box on each byte, in place.
  void substitute(Bytes& bytes, const BootstrapKey<P>& key, const EmbeddingKey<P>& packing,
                  Workspace& workspace) const {
    bytes = Run{this, &key, &packing, &workspace}.look_up(tables_->front().box, bytes);
  }

  /// Encrypts or decrypts whole blocks in place, over the workspace's threads, and returns the rotations that it took.
  /// Throws `SizeError` unless `blocks` is whole blocks and `round_keys` is from `encrypt_round_keys`.
  std::size_t encrypt(Bytes& blocks, const BootstrapKey<P>& key, const EmbeddingKey<P>& packing,
                      const Bytes& round_keys, Workspace& workspace) const {
    return Run{this, &key, &packing, &workspace}.cipher(blocks, round_keys, {false});
  }
  std::size_t decrypt(Bytes& blocks, const BootstrapKey<P>& key, const EmbeddingKey<P>& packing,
                      const Bytes& round_keys, Workspace& workspace) const {
    return Run{this, &key, &packing, &workspace}.cipher(blocks, round_keys, {true});
  }

 private:
  /// Trees on the same input, whose outputs follow each other.
  using Trees = std::vector<Tree<P>>;

  struct Tables {
    Trees box;
    Trees multiples;  ///< by each of `factors`, and of the S-box's output if `fused`
    std::vector<unsigned> factors;
    bool fused;
  };

  static unsigned digit(unsigned byte, std::size_t place) { return byte >> (bits * place) & ((1U << bits) - 1); }

  static std::size_t rotations(const Trees& trees) {
    return std::accumulate(trees.begin(), trees.end(), std::size_t{0},
                           [](std::size_t sum, const Tree<P>& tree) { return sum + tree.rotations(); });
  }

  template <class Function>
  [[nodiscard]] Trees make_trees(std::size_t bytes, const Function& function) const {
    constexpr unsigned in_bits = table_bits<P>;
    std::vector<unsigned> radices(detail::divide_up(8, in_bits), 1U << in_bits);
    const auto entry = [&](std::span<const unsigned> digits, std::size_t output) {
      unsigned byte = 0;
      for (std::size_t i = 0; i < digits.size(); ++i) byte |= digits[i] << (in_bits * i);
      return digit(function(byte % 256, output / digits_per_byte), output % digits_per_byte);
    };
    Trees trees;
    if (sharing_ == TreeSharing::shared) {
      radices.back() = 256 >> (in_bits * (radices.size() - 1));
      trees.emplace_back(radices, bytes * digits_per_byte, entry, TreeOptions{.output_bits = bits});
      return trees;
    }
    for (std::size_t output = 0; output < bytes * digits_per_byte; ++output) {
      trees.emplace_back(
          radices, 1, [&](auto digits, std::size_t) { return entry(digits, output); },
          TreeOptions{.output_bits = bits, .prune = false});
    }
    return trees;
  }

  [[nodiscard]] Tables make_tables(Direction direction) const {
    const auto box = direction.box();
    // The inverse cipher adds its round key between the S-box and the products.
    const bool fused = sharing_ == TreeSharing::shared && !direction.inverse;
    std::vector<unsigned> factors(direction.inverse ? 4 : fused ? 3 : 2);
    for (std::size_t distance = 0; distance < factors.size(); ++distance)
      factors[distance] = direction.factor(distance);
    return {make_trees(1, [&](unsigned x, std::size_t) { return box[x]; }),
            make_trees(factors.size(),
                       [&](unsigned x, std::size_t i) { return detail::aes::times(fused ? box[x] : x, factors[i]); }),
            factors, fused};
  }

  struct Run {
    const TreeAes* aes;
    const BootstrapKey<P>* key;
    const EmbeddingKey<P>* packing;
    Workspace* workspace;
    std::size_t rotations = 0;

    Bytes apply(const Trees& trees, const Bytes& in) {
      const std::size_t count = in.size() / trees[0].inputs();
      const std::size_t each = trees[0].outputs();
      Bytes out(count * trees.size() * each);
      Bytes part(count * each);
      for (std::size_t t = 0; t < trees.size(); ++t) {
        tree_lookup(part, *key, *packing, in, trees[t], *workspace);
        for (std::size_t i = 0; i < part.size(); ++i)
          std::swap(out[(i / each * trees.size() + t) * each + i % each], part[i]);
        rotations += count * trees[t].rotations();
      }
      return out;
    }

    /// The chaining method's linear step: makes one sample, 4b + a, of each two digits a and b.
    static Bytes joined(const Bytes& digits) {
      detail::require_size("the digits", digits.size(), digits.size() / 2 * 2);
      Bytes pairs;
      for (std::size_t i = 0; i < digits.size(); i += 2) pairs.emplace_back(digits[i]).add_scaled(digits[i + 1], 4);
      return pairs;
    }

    /// Turns each message m of `InBits` bits into the digit `function(m)`, with the noise of one bootstrap.
    template <unsigned InBits, class Function>
    Bytes bootstrapped(Bytes samples, const Function& function) {
      const auto entry = [&](unsigned m) { return encode<typename Ring::Torus, table_bits<P>>(function(m)); };
      bootstrap<P>(samples, *key, samples, make_test_vector<Ring, InBits>(entry), *workspace);
      rotations += samples.size();
      return samples;
    }

    /// Tables on each byte. A tree's outputs are too noisy to be joined, so for chaining they are bootstrapped.
    Bytes look_up(const Trees& trees, const Bytes& bytes) {
      if constexpr (chains) {
        return bootstrapped<bits>(apply(trees, joined(bytes)), std::identity{});
      } else {
        return apply(trees, bytes);
      }
    }

    /// `count` bytes, of which byte i is byte `place(i)` of `from`.
    template <class Place>
    static Bytes gathered(const Bytes& from, std::size_t count, const Place& place) {
      Bytes bytes;
      for (std::size_t i = 0; i < count * digits_per_byte; ++i)
        bytes.push_back(from[place(i / digits_per_byte) * digits_per_byte + i % digits_per_byte]);
      return bytes;
    }

    Bytes exclusive_or(std::span<const Sample> a, std::span<const Sample> b) {
      Bytes pairs;
      for (std::size_t i = 0; i < 2 * a.size(); ++i) pairs.push_back((i % 2 == 0 ? a : b)[i / 2]);
      if constexpr (chains) {
        return bootstrapped<table_bits<P>>(joined(pairs), [](unsigned m) { return (m / 4) ^ (m % 4); });
      } else {
        return apply(*aes->xor_, pairs);
      }
    }

    /// What each byte of a mixed column gets from the byte `distance` below it.
    static Bytes term(const Bytes& state, const Bytes& multiples, const Tables& tables, Direction direction,
                      std::size_t distance) {
      const auto& factors = tables.factors;
      const auto which = static_cast<std::size_t>(
          std::find(factors.begin(), factors.end(), direction.factor(distance)) - factors.begin());
      const bool plain = which == factors.size();
      return gathered(plain ? state : multiples, state.size() / digits_per_byte, [&](std::size_t i) {
        return plain ? detail::aes::below(i, distance) : detail::aes::below(i, distance) * factors.size() + which;
      });
    }

    Bytes mix_columns(const Bytes& state, const Tables& tables, Direction direction) {
      const Bytes multiples = look_up(tables.multiples, state);
      const auto terms = [&](std::size_t first_distance) {
        Bytes two = term(state, multiples, tables, direction, first_distance);
        Bytes second = term(state, multiples, tables, direction, first_distance + 1);
        std::move(second.begin(), second.end(), std::back_inserter(two));
        return two;
      };
      // The four terms are added in pairs, which makes two batches where a chain has three.
      const Bytes halves = exclusive_or(terms(0), terms(2));
      return exclusive_or(std::span(halves).first(state.size()), std::span(halves).last(state.size()));
    }

    std::size_t cipher(Bytes& blocks, const Bytes& round_keys, Direction direction) {
      using detail::aes::round_count;
      detail::require_size("the round keys", round_keys.size(), detail::aes::schedule_bytes * digits_per_byte);
      const std::size_t count = blocks.size() / digits_per_byte / 16 * 16;
      detail::require_size("AES blocks", blocks.size(), count * digits_per_byte);
      const Tables& tables = (*aes->tables_)[direction.inverse ? 1 : 0];
      const auto add_key = [&](const Bytes& state, std::size_t round) {
        return exclusive_or(state, gathered(round_keys, count, [&](std::size_t i) {
                              return 16 * (direction.inverse ? round_count - round : round) + i % 16;
                            }));
      };
      Bytes state = add_key(blocks, 0);
      for (std::size_t round = 1; round <= round_count; ++round) {
        state = gathered(state, count, [&](std::size_t i) { return i / 16 * 16 + direction.source(i % 16); });
        if (!tables.fused || round == round_count) state = look_up(tables.box, state);
        if (direction.inverse) state = add_key(state, round);
        if (round < round_count) state = mix_columns(state, tables, direction);
        if (!direction.inverse) state = add_key(state, round);
      }
      blocks = std::move(state);
      return rotations;
    }
  };

  TreeSharing sharing_;
  detail::Owned<Trees> xor_;
  detail::Owned<std::array<Tables, 2>> tables_;
};

/// The paper's other method, in base 4 on a set with tables of 4 bits. Two digits are joined by a linear step and read
/// by one bootstrap, so an XOR takes one rotation for each digit, and the tables on a byte are trees on two inputs.
template <class P>
using ChainingAes = TreeAes<P, 2>;

}  // namespace tfhepp2
