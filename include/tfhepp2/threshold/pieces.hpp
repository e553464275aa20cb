#pragma once

// The pieces of the squashing ring's secret, and what a party computes from them. None of this depends on the set, and
// no branch and no address depends on a secret.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/io/save.hpp"
#include "tfhepp2/threshold/committee.hpp"
#include "tfhepp2/threshold/squashing_ring.hpp"

namespace tfhepp2::detail {

/// What one party holds. Each piece has a seed for its flooding. That also expands to the piece itself, but for the
/// first, which is the key less all the others.
struct Pieces {
  static constexpr std::size_t dimension = SquashedLwe::dimension;

  Committee committee;
  unsigned party = 0;
  std::vector<SecretSeed> seeds = {};
  SecretBuffer<Uint128> first{dimension};  ///< zeros for a party that does not hold it

  static void expand(std::span<Uint128> piece, const SecretSeed& seed) {
    Stream(seed.derive("piece").bytes(), 0).fill(piece);
  }

  /// For each party.
  static std::vector<Pieces> deal(const Committee& committee, const TlweKey<SquashedLwe>& key, Random& random) {
    const SecretSeed root = Entropy::draw_seed(random);
    SecretBuffer<Uint128> rest(dimension);
    SecretBuffer<Uint128> piece(dimension);
    std::ranges::transform(key.coefficients(), rest.data(), [](std::int32_t c) { return static_cast<Uint128>(c); });
    for (std::size_t place = 1, count = pieces_of(committee).size(); place < count; ++place) {
      expand(piece.span(), root.derive("piece seed", place));
      add_scaled<Uint128>(rest.span(), piece.data(), ~Uint128{0});
    }
    std::vector<Pieces> all;
    for (unsigned party = 0; party < committee.parties; ++party) {
      Pieces& own = all.emplace_back(Pieces{committee, party});
      for (const std::size_t place : pieces_held(committee, party)) {
        own.seeds.push_back(root.derive("piece seed", place));
        if (place == 0) std::ranges::copy(rest.span(), own.first.data());
      }
    }
    return all;
  }

  /// For each piece and then each slot: the product of the mask and the piece, flooded.
  ///
  /// The product depends on the mask alone, and so does the flooding. So all holders of a piece agree, and asking again
  /// gives nothing to average, whatever body or list the mask comes in.
  [[nodiscard]] std::vector<Uint128> flooded_products(std::span<const Tlwe<SquashedLwe>> slots) const {
    const std::vector<std::string> labels = map_list(slots, flood_label);
    const std::vector<std::size_t> places = pieces_held(committee, party);
    SecretBuffer<Uint128> expanded(dimension);
    SecretBuffer<Uint128> flood(2);
    std::vector<Uint128> products;
    for (std::size_t i = 0; i < places.size(); ++i) {
      expand(expanded.span(), seeds[i]);
      const Uint128* piece = places[i] == 0 ? first.data() : expanded.data();
      for (std::size_t slot = 0; slot < slots.size(); ++slot) {
        Stream(seeds[i].derive(labels[slot]).bytes(), 0).fill(flood.span());
        // The top 111 bits of each, less half their range.
        const Uint128 noise = (flood.data()[0] >> (127 - flood_bits)) + (flood.data()[1] >> (127 - flood_bits)) -
                              (Uint128{2} << flood_bits);
        products.push_back(std::inner_product(piece, piece + dimension, slots[slot].mask().begin(), noise));
      }
    }
    return products;
  }

 private:
  static std::string flood_label(const Tlwe<SquashedLwe>& slot) {
    Tlwe<SquashedLwe> mask = slot;
    mask.body() = 0;
    const Checksum digest = digest_of(mask);
    return "flood " + std::string(digest.begin(), digest.end());
  }
};

/// What a party publishes.
struct FloodedPart {
  KeyId key_id;
  Committee committee;
  unsigned party;
  Checksum list;  ///< the digest of what it decrypts
  std::vector<Uint128> products;
};

/// The phase of each slot, with the flooding of all pieces. Throws as `combine` does.
inline std::vector<Uint128> flooded_phases(const Committee& committee, std::span<const Tlwe<SquashedLwe>> slots,
                                           std::span<const FloodedPart> parts) {
  unsigned seen = 0;
  for (const FloodedPart& part : parts) {
    if ((seen >> part.party & 1U) != 0)
      throw RangeError("party " + std::to_string(part.party) + " has two partial decryptions here");
    seen |= 1U << part.party;
  }
  if (parts.size() < committee.threshold)
    throw SizeError("decrypting takes " + std::to_string(committee.threshold) + " partial decryptions, and there are " +
                    std::to_string(parts.size()));

  std::vector<Uint128> phases = map_list(slots, [](const Tlwe<SquashedLwe>& slot) { return slot.body(); });
  // For each piece: the first part that has it, and its products there.
  std::vector<std::pair<const FloodedPart*, std::span<const Uint128>>> taken(pieces_of(committee).size());
  for (const FloodedPart& part : parts) {
    const std::vector<std::size_t> places = pieces_held(committee, part.party);
    require_size("a partial decryption", part.products.size(), places.size() * slots.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto products = std::span(part.products).subspan(i * slots.size(), slots.size());
      auto& [giver, given] = taken[places[i]];
      if (giver == nullptr) {
        taken[places[i]] = {&part, products};
        add_scaled<Uint128>(phases, products.data(), ~Uint128{0});
      } else if (!std::ranges::equal(given, products)) {
        throw DisagreementError("parties " + std::to_string(giver->party) + " and " + std::to_string(part.party) +
                                " disagree on a piece of the key that both hold");
      }
    }
  }
  return phases;
}

}  // namespace tfhepp2::detail
