#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tfhepp2/io/payload.hpp"

namespace tfhepp2 {

/// Any `threshold` of the `parties` can decrypt, and fewer learn nothing. Parties are numbered from 0.
struct Committee {
  /// With 14, the key could have C(14, 7) = 3,432 pieces, and a slot has room for the flooding of 2,047.
  static constexpr unsigned most_parties = 13;

  unsigned threshold = 0;
  unsigned parties = 0;

  friend bool operator==(const Committee&, const Committee&) = default;
};

namespace detail {

template <class Fault>
void require_valid(const Committee& committee) {
  if (committee.threshold < 1 || committee.threshold > committee.parties || committee.parties > Committee::most_parties)
    throw Fault("a committee has 1 to 13 parties and a threshold from 1 to their number, not " +
                std::to_string(committee.threshold) + " of " + std::to_string(committee.parties));
}

/// The key is a sum of *pieces*: one for each group of `threshold` - 1 parties, which all the others hold. So any such
/// group lacks one, and any larger group has all. A piece is named by the mask of its holders, and they come in rising
/// order. There are at most C(13, 6) = 1,716.
inline std::vector<unsigned> pieces_of(const Committee& committee) {
  std::vector<unsigned> pieces;
  for (unsigned holders = 1; holders >> committee.parties == 0; ++holders) {
    if (static_cast<unsigned>(std::popcount(holders)) + committee.threshold == committee.parties + 1)
      pieces.push_back(holders);
  }
  return pieces;
}

/// The places, among all pieces, of those that a party holds.
inline std::vector<std::size_t> pieces_held(const Committee& committee, unsigned party) {
  const std::vector<unsigned> all = pieces_of(committee);
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < all.size(); ++place) {
    if ((all[place] >> party & 1U) != 0) places.push_back(place);
  }
  return places;
}

inline void write_committee(Writer& writer, const Committee& committee) {
  writer.number(static_cast<std::uint8_t>(committee.threshold));
  writer.number(static_cast<std::uint8_t>(committee.parties));
}

inline Committee read_committee(Reader& reader) {
  const Committee committee{reader.number<std::uint8_t>(), reader.number<std::uint8_t>()};
  require_valid<CorruptFileError>(committee);
  return committee;
}

inline unsigned read_party(Reader& reader, const Committee& committee) {
  const unsigned party = reader.number<std::uint8_t>();
  if (party >= committee.parties) throw CorruptFileError("the file names a party that its committee does not have");
  return party;
}

}  // namespace detail

}  // namespace tfhepp2
