#pragma once

// Where a pattern stands in a text. Each byte of the pattern gives a few mismatches, which are 0 or 1. They cannot
// cancel, so one rotation reads the sum of many.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/lower/digits/comparison.hpp"
#include "tfhepp2/lower/digits/nibbles.hpp"

namespace tfhepp2::detail {

/// `if_so` if all of some wires are zero, and otherwise 0. None of them is ever negative.
inline Wire all_zero(Builder& builder, const LeanVector<Wire>& wires, int if_so = 1) {
  const auto is_set = [](const Wire& wire) { return wire.low > 0; };
  return std::any_of(wires.begin(), wires.end(), is_set) ? Wire{} : is_nonzero(builder, {wires, {}}, 0, if_so);
}

inline Wire any_nonzero(Builder& builder, const LeanVector<Wire>& wires) { return negated(all_zero(builder, wires)); }

/// The bytes of a text, which are zero past its capacity.
class TextBytes {
 public:
  explicit TextBytes(const Numeral& text) : digits_(text.digits) {}

  [[nodiscard]] std::size_t capacity() const { return digits_.size() / 4; }

  /// The four digits of a byte, the lowest first.
  [[nodiscard]] LeanVector<Wire> operator[](std::size_t i) const {
    if (i >= capacity()) return LeanVector<Wire>(4);
    const Wire* first = digits_.data() + 4 * (capacity() - 1 - i);
    return {first, first + 4};
  }

  [[nodiscard]] Wire is_padding(Builder& builder, std::size_t i) const { return all_zero(builder, (*this)[i]); }

  /// Without the padding, if no byte is a secret.
  [[nodiscard]] TFHEPP2_RARE std::optional<LeanVector<int>> clear() const {
    LeanVector<int> bytes;
    for (std::size_t i = 0; i < capacity(); ++i) {
      const auto byte = Numeral{(*this)[i], {8, false}}.clear();
      if (!byte) return std::nullopt;
      if (*byte != WideInteger{}) bytes.push_back(static_cast<int>(byte->bits(0, 8)));
    }
    return bytes;
  }

  /// Appends the mismatches of byte i and a clear one. The byte takes two rotations, for all the clear ones there are.
  TFHEPP2_RARE void append_mismatches(Builder& builder, LeanVector<Wire>& mismatches, std::size_t i, int byte) const {
    const LeanVector<Wire> digits = (*this)[i];
    const auto equal = [](int value, int other) { return value == other ? 1 : 0; };
    mismatches.push_back(negated(test_nibble(builder, digits, byte % 16, equal)));
    mismatches.push_back(negated(test_nibble(builder, std::span(digits).subspan(2), byte / 16, equal)));
  }

  [[nodiscard]] Wire equals(Builder& builder, std::size_t i, int byte) const {
    LeanVector<Wire> mismatches;
    append_mismatches(builder, mismatches, i, byte);
    return all_zero(builder, mismatches);
  }

 private:
  std::span<const Wire> digits_;
};

/// The mismatches of an encrypted pattern with a text.
///
/// For each digit of the pattern, two rotations say which of the four values differ from it. A digit of the text then
/// chooses among those answers, for four bytes of the pattern in one rotation.
class SecretPattern {
 public:
  /// A byte of the pattern whose flag in `ignored` is set matches anything.
  TFHEPP2_RARE SecretPattern(Builder& builder, const TextBytes& text, const TextBytes& pattern,
                             std::span<const Wire> ignored)
      : builder_(&builder), text_(text), pattern_(pattern) {
    const bool moves = builder.moves();
    // An ignored byte takes a digit, or a difference of two, past all its own values.
    for (const Wire& flag : ignored)
      shifted_.push_back(builder.lookup(flag, [&](int value) { return value * (moves ? 4 : 8); }));
    for (std::size_t j = 0; moves && j < 4 * pattern.capacity(); ++j) {
      const Wire both = pattern[j / 4][j % 4] + shifted_[j / 4];
      for (int value = 0; value < 4; value += 2) {
        const auto differs = [](int other) { return [other](int own) { return own < 4 && own != other; }; };
        for (const Wire& answer : builder.lookups(both, differs(value), differs(value + 1))) answers_.push_back(answer);
      }
    }
  }

  /// Appends those of byte i of the text and byte j of the pattern.
  TFHEPP2_RARE void append_mismatches(LeanVector<Wire>& mismatches, std::size_t i, std::size_t j) const {
    const std::size_t first = j / 4 * 4;
    for (std::size_t d = 0; d < 4; ++d) {
      const Wire digit = text_[i][d];
      if (answers_.empty()) {
        const Wire both = digit - pattern_[j][d] + shifted_[j];
        mismatches.push_back(builder_->lookup(both, [](int value) { return value < 4 && value != 0; }));
        continue;
      }
      // The same four bytes give the same nodes, which the graph merges.
      const auto answer = [&](std::size_t byte, int value) {
        return answers_[16 * (first + byte) + 4 * d + static_cast<std::size_t>(value)];
      };
      mismatches.push_back(
          move_blocks(*builder_, digit, std::min<std::size_t>(pattern_.capacity() - first, 4), answer)[j - first]);
    }
  }

 private:
  Builder* builder_;
  TextBytes text_;
  TextBytes pattern_;
  LeanVector<Wire> shifted_;
  LeanVector<Wire> answers_;  ///< by byte, digit and value
};

/// Whether a pattern stands at each of the first `starts` bytes of a text. With `to_the_end`, nothing may follow it.
TFHEPP2_RARE inline LeanVector<Wire> matches_at(Builder& builder, const TextBytes& text, const TextBytes& pattern,
                                                std::size_t starts, bool to_the_end) {
  const auto clear = pattern.clear();
  std::optional<SecretPattern> secret;
  if (!clear) {
    // Up to the end, the padding of the pattern must match that of the text.
    LeanVector<Wire> ignored(pattern.capacity());
    for (std::size_t j = 0; j < ignored.size() && !to_the_end; ++j) ignored[j] = pattern.is_padding(builder, j);
    secret.emplace(builder, text, pattern, ignored);
  }
  const std::size_t length = clear ? clear->size() : pattern.capacity();
  LeanVector<Wire> matches;
  for (std::size_t start = 0; start < starts; ++start) {
    LeanVector<Wire> mismatches;
    // Past the first byte of padding, a text has nothing new to differ in.
    for (std::size_t j = 0; j < length && start + j <= text.capacity(); ++j) {
      if (secret) secret->append_mismatches(mismatches, start + j, j);
      if (clear) text.append_mismatches(builder, mismatches, start + j, (*clear)[j]);
    }
    if (to_the_end && clear) text.append_mismatches(builder, mismatches, start + length, 0);
    if (to_the_end && secret) mismatches.push_back(negated(text.is_padding(builder, start + length)));
    matches.push_back(all_zero(builder, mismatches));
  }
  return matches;
}

}  // namespace tfhepp2::detail
