#pragma once

// Functions of the bits that have selectors, as nested choices. None is ever computed as a value:
// `LadderChooser::choose` follows one down to the selectors of those bits. So they need no order of the bits, as a
// decision diagram would.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <utility>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/params/ladder_noise.hpp"

namespace tfhepp2::detail {

/// Ends the attempt to write a program without rotations. It never reaches the caller.
struct NeedsRotations : std::exception {};

/// Twice the number of a function, plus 1 for its negation. 0 and 1 are the constants.
using Flag = std::uint32_t;
/// The bits of a word, the lowest first.
using Flags = LeanVector<Flag>;

class FlagGraph {
 public:
  /// A bit with a selector has no condition, and its selector for `one`.
  struct Entry {
    Flag condition = none;
    Flag one = 0;
    Flag zero = 0;
    float depth = 0;  ///< the most CMUXes in a row that choosing by it takes
  };

  std::size_t most = 0;  ///< past so many functions, it throws `NeedsRotations`

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Entry operator[](Flag flag) const { return entries_[flag / 2]; }

  Flag input(std::uint32_t selector) { return add({none, selector, 0, 1}); }

  [[gnu::noinline]] Flag choose(Flag condition, Flag one, Flag zero) {
    if (condition % 2 == 1) return choose(condition ^ 1U, zero, one);
    one = given(one, condition, 1, wave_bits);
    zero = given(zero, condition, 0, wave_bits);
    if (one / 2 == condition / 2) one = 1 - one % 2;
    if (zero / 2 == condition / 2) zero %= 2;
    if (condition == 0 || one == zero) return zero;
    if (one < 2 && zero < 2) return condition ^ zero;
    const float depth = (*this)[condition].depth + std::max((*this)[one].depth, (*this)[zero].depth);
    return add({condition, one ^ zero % 2, zero ^ zero % 2, depth}) ^ zero % 2;
  }

  Flag both(Flag a, Flag b) { return choose(a, b, 0); }
  Flag either(Flag a, Flag b) { return choose(a, 1, b); }
  Flag differ(Flag a, Flag b) { return choose(a, b ^ 1U, b); }

  /// If a flag is the XOR of two bits with selectors, the one that it asks first. Otherwise it is `none`.
  [[nodiscard]] Flag top_of(Flag flag) const {
    const Entry entry = (*this)[flag];
    const auto has_selector = [&](Flag bit) { return bit > 1 && (*this)[bit].condition == none; };
    const bool is_xor = entry.condition != none && entry.one == (entry.zero ^ 1U);
    return is_xor && has_selector(entry.condition) && has_selector(entry.zero) ? entry.condition : none;
  }

  Flag any(std::span<const Flag> flags) {
    Flag result = 0;
    for (const Flag flag : flags) result = either(flag, result);
    return result;
  }

  /// One of three flags, as a number is below, equal to or above another of as many bits.
  Flag compare(std::span<const Flag> a, std::span<const Flag> b, bool is_signed, Flag below, Flag equal, Flag above) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (is_signed && i + 1 == a.size()) std::swap(below, above);
      Flag x = a[i];
      Flag y = b[i];
      // Where two top bits must be equal too, so may the XORs with them be, which have selectors.
      const std::size_t top = i | (wave_bits - 1);
      if (below == above && top < a.size() && top_of(x) / 2 == a[top] / 2 && top_of(y) / 2 == b[top] / 2) {
        x = differ(a[top], x);
        y = differ(b[top], y);
      }
      const Flag if_set = choose(y, equal, above);
      equal = choose(x, if_set, choose(y, below, equal));
    }
    return equal;
  }

  /// sum += term 2^shift, or sum -= that. The term has enough bits.
  void add_to(Flags& sum, std::span<const Flag> term, std::size_t shift, bool subtracts) {
    const Flag flip = subtracts ? 1 : 0;
    Flag carry = flip;
    for (std::size_t i = shift; i < sum.size(); ++i) {
      const Flag other = term[i - shift] ^ flip;
      const Flag own = std::exchange(sum[i], differ(differ(sum[i], other), carry));
      const Flag if_set = either(other, carry);
      carry = choose(own, if_set, both(other, carry));
    }
  }

 private:
  /// A flag where a bit is known. The lower bits of a digit come XORed with its top bit, which then costs nothing.
  Flag given(Flag flag, Flag top, Flag value, unsigned depth) {
    const Entry entry = (*this)[flag];
    if (depth == 1 || entry.condition == none) return flag;
    if (top_of(flag) == top) return entry.zero ^ value ^ flag % 2;
    if (top_of(entry.condition) != top) return flag;
    const Flag one = given(entry.one, top, value, depth - 1);
    return choose((*this)[entry.condition].zero ^ value, one, given(entry.zero, top, value, depth - 1)) ^ flag % 2;
  }

  Flag add(const Entry& entry) {
    if (entries_.size() > most) throw NeedsRotations{};
    const auto next = static_cast<std::uint32_t>(entries_.size());
    const std::uint64_t hash = hash_in(hash_in(hash_in(0, entry.condition), entry.one), entry.zero);
    const std::uint32_t found = index_.find_or_add(hash, next, [&](std::uint32_t i) {
      return entries_[i].condition == entry.condition && entries_[i].one == entry.one && entries_[i].zero == entry.zero;
    });
    if (found == next) entries_.push_back(entry);
    return 2 * found;
  }

  LeanVector<Entry> entries_{Entry{}};
  HashIndex index_;
};

/// `flag ? one : zero`, for flags or for ladders.
using AnyChoice = FunctionRef<std::uint32_t(Flag, std::uint32_t, std::uint32_t)>;

/// The one of some flags or ladders that an index names, or 0.
inline std::uint32_t pick(LeanVector<std::uint32_t> candidates, std::span<const Flag> index, AnyChoice choose) {
  for (const Flag bit : index) {
    candidates.resize(divide_up(candidates.size(), 2) * 2);
    for (std::size_t i = 0; i < candidates.size(); i += 2)
      candidates[i / 2] = choose(bit, candidates[i + 1], candidates[i]);
    candidates.truncate(candidates.size() / 2);
  }
  return candidates.empty() ? 0 : candidates[0];
}

/// Calls `visit(place, sign)` for each digit of the non-adjacent form of a number that is not zero, below a place.
inline void for_each_signed_digit(const WideInteger& number, std::size_t places,
                                  FunctionRef<void(std::size_t, int)> visit) {
  for (std::size_t place = 0, carry = 0; place < places; ++place) {
    const std::size_t sum = number.bit(place) + carry;
    carry = sum == 1 ? number.bit(place + 1) : sum / 2;
    if (sum == 1) visit(place, carry == 1 ? -1 : 1);
  }
}

}  // namespace tfhepp2::detail
