#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"

namespace tfhepp2::detail {

/// Stands where a number names nothing.
inline constexpr std::uint32_t none = UINT32_MAX;

/// A hash with one more word in it. It spreads words that nobody chose to collide, and is not cryptographic.
constexpr std::uint64_t hash_in(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32U;
}

/// Finds the elements of someone else's list by their hashes.
class HashIndex {
 public:
  /// The number of an element for which `equal` holds. If there is none, it enters `number` and returns that.
  std::uint32_t find_or_add(std::uint64_t hash, std::uint32_t number, FunctionRef<bool(std::uint32_t)> equal) {
    if (2 * count_ >= slots_.size()) grow();
    for (std::size_t place = static_cast<std::uint32_t>(hash);; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.number == none) {
        slot = {static_cast<std::uint32_t>(hash), number};
        ++count_;
        return number;
      }
      if (slot.hash == static_cast<std::uint32_t>(hash) && equal(slot.number)) return slot.number;
    }
  }

  /// The number of an element for which `equal` holds, or else `none`.
  [[nodiscard]] std::uint32_t find(std::uint64_t hash, FunctionRef<bool(std::uint32_t)> equal) const {
    for (std::size_t place = static_cast<std::uint32_t>(hash); count_ > 0; ++place) {
      const Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.number == none || (slot.hash == static_cast<std::uint32_t>(hash) && equal(slot.number)))
        return slot.number;
    }
    return none;
  }

  void clear() {
    if (std::exchange(count_, 0) > 0) slots_.assign(std::min<std::size_t>(slots_.size(), 64), {});
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = none;
  };

  [[gnu::noinline]] void grow() {
    LeanVector<Slot> moving(slots_.empty() ? 16 : 2 * slots_.size());
    std::swap(moving, slots_);
    for (const Slot& slot : moving) {
      if (slot.number == none) continue;
      std::size_t place = slot.hash;
      while (slots_[place & (slots_.size() - 1)].number != none) ++place;
      slots_[place & (slots_.size() - 1)] = slot;
    }
  }

  LeanVector<Slot> slots_;  ///< a power of two of them, at most half full
  std::size_t count_ = 0;
};

}  // namespace tfhepp2::detail
