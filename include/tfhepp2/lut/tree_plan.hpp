#pragma once

// The clear side of the tree method: a table over several digits, cut into subtables, of which none is computed twice.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2 {

/// The most entries, counting each output, that a table over several digits may have.
inline constexpr std::size_t max_table_entries = std::size_t{1} << 24U;

namespace detail {

/// The entries of a table over digits of these radices. Throws `RangeError` on a shape that no method takes.
inline std::size_t table_size(std::span<const unsigned> radices, std::size_t outputs, std::size_t largest_radix) {
  if (radices.empty() || outputs == 0) throw RangeError("a table needs at least one input digit and one output");
  std::size_t size = 1;
  for (const unsigned radix : radices) {
    if (radix < 2 || radix > largest_radix) {
      throw RangeError("a digit's radix lies between 2 and " + std::to_string(largest_radix) + ", not " +
                       std::to_string(radix));
    }
    if (size > max_table_entries / outputs / radix) {
      throw RangeError("a table has at most " + std::to_string(max_table_entries) + " entries, counting each output");
    }
    size *= radix;
  }
  return size;
}

/// Calls `visit(digits)` on every input, the first digit running fastest.
template <class Visit>
void for_each_input(std::span<const unsigned> radices, const Visit& visit) {
  std::vector<unsigned> digits(radices.size());
  for (bool wrapped = false; !wrapped;) {
    visit(std::span<const unsigned>(digits));
    wrapped = true;
    for (std::size_t place = 0; wrapped && place < radices.size(); ++place) {
      digits[place] = (digits[place] + 1) % radices[place];
      wrapped = digits[place] == 0;
    }
  }
}

class TreePlan {
 public:
  /// A node's value plus a clear number. Node 0 is zero.
  struct Value {
    std::size_t node = 0;
    std::int64_t offset = 0;
    friend auto operator<=>(const Value&, const Value&) = default;
  };

  enum class Kind : std::uint8_t {
    zero,
    linear,  ///< `base` plus `entries[1].offset` times the digit: no rotation
    clear,   ///< `base` plus the clear entry that the digit selects: a share of one rotation
    select,  ///< the entry that the digit selects: a packing and a rotation
    given    ///< the same from the encrypted test vector number `base`
  };

  struct Node {
    Kind kind = Kind::zero;
    std::size_t digit = 0;
    std::size_t base = 0;
    std::vector<Value> entries;
    friend auto operator<=>(const Node&, const Node&) = default;

    /// The multi-value bootstrap's first step is the sum of the first and the last entry, so a clear node is centred.
    [[nodiscard]] std::int64_t centre() const { return (entries.front().offset + entries.back().offset) / 2; }
    /// Its entry for a message, less that centre. Past the radix, the last one repeats.
    [[nodiscard]] std::int64_t centred(std::size_t m) const {
      return entries[std::min(m, entries.size() - 1)].offset - centre();
    }
  };

  /// Without `prune`, every subtable gets its own node, as in the papers.
  explicit TreePlan(bool prune) : prune_(prune) {}

  /// Adds an output. `leaves` is its values over the digits from `digit` on, the first of them running fastest.
  void add_output(std::vector<Value> leaves, std::span<const unsigned> radices, std::size_t digit) {
    for (; digit < radices.size(); ++digit) {
      const std::size_t count = leaves.size() / radices[digit];
      for (std::size_t i = 0; i < count; ++i)
        leaves[i] = join(digit, std::span(leaves).subspan(i * radices[digit], radices[digit]));
      leaves.resize(count);
    }
    outputs_.push_back(leaves[0]);
  }

  Value given(std::size_t vector) { return {add({.kind = Kind::given, .base = vector, .entries = {}}), 0}; }

  /// Each node comes after those that it reads.
  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Value> outputs() const { return outputs_; }

 private:
  Value join(std::size_t digit, std::span<const Value> parts) {
    Node node{.kind = Kind::select, .digit = digit, .entries = {parts.begin(), parts.end()}};
    const bool alike =
        std::all_of(parts.begin(), parts.end(), [&](const Value& part) { return part.node == parts[0].node; });
    if (!prune_) {
      if (alike && parts[0].node == 0) node.kind = Kind::clear;
      return {add(std::move(node)), 0};
    }
    // Subtables that differ by a clear number are the same node.
    bool linear = true;
    for (std::size_t m = 0; m < parts.size(); ++m) {
      node.entries[m].offset -= parts[0].offset;
      linear = linear && node.entries[m].offset == static_cast<std::int64_t>(m) * (parts[1].offset - parts[0].offset);
    }
    if (alike) {
      if (linear && parts[1] == parts[0]) return parts[0];
      node.kind = linear ? Kind::linear : Kind::clear;
      node.base = parts[0].node;
    }
    const auto [found, fresh] = known_.try_emplace(node, nodes_.size());
    if (fresh) add(std::move(node));
    return {found->second, parts[0].offset};
  }

  std::size_t add(Node node) {
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  bool prune_;
  std::vector<Node> nodes_{Node{}};
  std::vector<Value> outputs_;
  std::map<Node, std::size_t> known_;
};

}  // namespace detail
}  // namespace tfhepp2
