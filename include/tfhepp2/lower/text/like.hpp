#pragma once

// SQL's LIKE on bytes: `%` stands for any number of them, and `_` for one.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/lower/text/matching.hpp"

namespace tfhepp2::detail {

/// Stands for a `_` among the bytes of a run.
inline constexpr int any_byte = -1;

/// The runs of bytes between the `%` of a clear pattern. The first starts where the text does, and may be empty. There
/// are none if the pattern ends in its escape.
TFHEPP2_RARE inline LeanVector<LeanVector<int>> like_runs(std::span<const int> pattern, int escape) {
  LeanVector<LeanVector<int>> runs(1);
  for (std::size_t j = 0; j < pattern.size(); ++j) {
    if (pattern[j] == escape) {
      if (++j == pattern.size()) return {};
      runs.back().push_back(pattern[j]);
    } else if (pattern[j] != '%') {
      runs.back().push_back(pattern[j] == '_' ? any_byte : pattern[j]);
    } else if (runs.size() == 1 || !runs.back().empty()) {
      runs.push_back({});
    }
  }
  // The last run ends at the padding. If it has nothing else, it always finds some.
  if (runs.size() > 1 && runs.back().empty()) {
    runs.pop_back();
  } else {
    runs.back().push_back(0);
  }
  return runs;
}

/// Each run of a clear pattern must start where the one before has ended, or later.
TFHEPP2_RARE inline Wire like_clear(Builder& builder, const TextBytes& text, std::span<const int> pattern, int escape) {
  const LeanVector<LeanVector<int>> runs = like_runs(pattern, escape);
  if (runs.empty()) return {};  // as for an encrypted pattern, which a constant stands for
  // A run starts or ends before a byte, before the first padding past them, or after that.
  const std::size_t places = text.capacity() + 2;
  LeanVector<Wire> may_start(places);
  may_start[0] = Wire::constant(1);
  for (const LeanVector<int>& run : runs) {
    LeanVector<Wire> ends(places);
    for (std::size_t start = 0; start + run.size() < places; ++start) {
      if (may_start[start] == Wire{}) continue;
      LeanVector mismatches{negated(may_start[start])};
      for (std::size_t j = 0; j < run.size(); ++j) {
        if (run[j] != any_byte) {
          text.append_mismatches(builder, mismatches, start + j, run[j]);
        } else {
          mismatches.push_back(text.is_padding(builder, start + j));
        }
      }
      ends[start + run.size()] = all_zero(builder, mismatches);
    }
    // Each place looks back to a multiple of eight, so that the last one is a few rotations deep.
    for (std::size_t i = 0; i < places; ++i) {
      const std::size_t first = i / 8 * 8;
      LeanVector<Wire> earlier(ends.data() + first, ends.data() + i + 1);
      if (first > 0) earlier.push_back(may_start[first - 1]);
      may_start[i] = any_nonzero(builder, earlier);
    }
  }
  return may_start.back();
}

/// An encrypted pattern takes the usual table: `row[i]` says whether the pattern so far matches the first i bytes.
TFHEPP2_RARE inline Wire like_secret(Builder& builder, const TextBytes& text, const TextBytes& pattern, int escape) {
  // An entry is a match if `role + 2 * above + left + 4 * step` is at least 4, where `step` says that the entry above
  // and to the left is one, and the two bytes agree. So padding and an escape keep the row, `%` also passes a match on
  // to the right, and any other byte needs its step.
  enum Role : std::uint8_t { one_byte = 0, skipped = 2, any_bytes = 3 };
  LeanVector<Wire> roles;
  LeanVector<Wire> ignored;
  Wire escaped;
  const auto unless_escaped = [&](const Wire& flag) {
    return builder.lookup(flag, escaped, [](int a, int b) { return a > b; });
  };
  for (std::size_t j = 0; j < pattern.capacity(); ++j) {
    const auto is = [&](int byte) {
      return byte == escape ? Wire{} : unless_escaped(pattern.equals(builder, j, byte));
    };
    const Wire escapes = escape == 0 ? Wire{} : unless_escaped(pattern.equals(builder, j, escape));
    const Wire skips = (escapes + unless_escaped(pattern.is_padding(builder, j))).within(0, 1);
    roles.push_back(builder.lookup(is('%'), skips, [](int any, int skip) {
      return any == 1 ? any_bytes : skip == 1 ? skipped : one_byte;
    }));
    ignored.push_back(is('_'));
    escaped = escapes;
  }

  const SecretPattern secret(builder, text, pattern, ignored);
  LeanVector<Wire> row(text.capacity() + 1);
  row[0] = Wire::constant(1);
  for (std::size_t j = 0; j < pattern.capacity(); ++j) {
    const Wire is_special = builder.lookup(roles[j], [](int role) { return role != one_byte; });
    LeanVector<Wire> next;
    for (std::size_t i = 0; i < row.size(); ++i) {
      Wire sum = roles[j] + 2 * row[i];
      if (i > 0) {
        LeanVector mismatches{is_special, negated(row[i - 1])};
        secret.append_mismatches(mismatches, i - 1, j);
        sum = sum + next.back() + all_zero(builder, mismatches, 4);
      }
      next.push_back(builder.lookup(sum, [](int value) { return value >= 4; }));
    }
    row = std::move(next);
  }

  // A match counts if it ends where the text does. An escape at the very end has nothing to match.
  LeanVector<Wire> whole;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Wire was_over = i == 0 ? Wire{} : text.is_padding(builder, i - 1);
    whole.push_back(all_zero(builder, {negated(row[i]), negated(text.is_padding(builder, i)), was_over, escaped}));
  }
  return is_nonzero(builder, {whole, {}});
}

}  // namespace tfhepp2::detail
