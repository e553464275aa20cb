#pragma once

// A circuit as the mapper sees it: AND and XOR gates of two inputs, any of which may be negated.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tfhepp2/base/hash_index.hpp"

namespace tfhepp2::detail {

/// Twice the number of a node, plus 1 if it is negated. Node 0 is false.
using Literal = std::uint32_t;
inline constexpr Literal false_literal = 0;
inline constexpr Literal true_literal = 1;

constexpr std::uint32_t node_of(Literal literal) { return literal / 2; }
constexpr bool is_negated(Literal literal) { return literal % 2 == 1; }

struct LogicGate {
  std::array<Literal, 2> in{};
  bool is_xor = false;

  friend bool operator==(const LogicGate&, const LogicGate&) = default;
};

/// Node 0 is followed by the inputs, and those by the gates. A gate comes after what it reads, no two are equal, and
/// none reads a constant or one node twice.
class Logic {
 public:
  explicit Logic(std::size_t inputs = 0) : first_gate_(static_cast<std::uint32_t>(inputs + 1)) {}

  std::vector<Literal> outputs;

  [[nodiscard]] std::uint32_t first_gate() const { return first_gate_; }
  [[nodiscard]] std::uint32_t size() const { return first_gate_ + static_cast<std::uint32_t>(gates_.size()); }
  [[nodiscard]] const LogicGate& gate(std::uint32_t node) const { return gates_[node - first_gate_]; }

  Literal add_and(Literal a, Literal b) {
    if (b < a) std::swap(a, b);
    if (a == false_literal || a == (b ^ 1U)) return false_literal;
    if (a == true_literal || a == b) return b;
    // The OR of two that are never both true is their XOR, which is cheaper.
    if (is_negated(a) && is_negated(b) && exclude_each_other(node_of(a), node_of(b))) return add_xor(a, b) ^ 1U;
    return add({{a, b}, false});
  }

  Literal add_xor(Literal a, Literal b) {
    const Literal negation = (a ^ b) & 1U;
    if (b < a) std::swap(a, b);
    if (node_of(a) == node_of(b) || node_of(a) == 0) return a ^ b;
    return add({{a & ~1U, b & ~1U}, true}) ^ negation;
  }

  /// By node, whether an output depends on it.
  [[nodiscard]] std::vector<bool> live_nodes() const {
    std::vector<bool> live(size());
    for (const Literal output : outputs) live[node_of(output)] = true;
    for (std::uint32_t node = size(); node-- > first_gate_;) {
      if (!live[node]) continue;
      for (const Literal in : gate(node).in) live[node_of(in)] = true;
    }
    return live;
  }

 private:
  Literal add(const LogicGate& wanted) {
    const std::uint64_t hash = hash_in(hash_in(wanted.is_xor ? 1 : 0, wanted.in[0]), wanted.in[1]);
    const std::uint32_t node = index_.find_or_add(hash, size(), [&](std::uint32_t old) { return gate(old) == wanted; });
    if (node == size()) gates_.push_back(wanted);
    return 2 * node;
  }

  /// Whether both are ANDs, and one reads the negation of what the other reads.
  [[nodiscard]] bool exclude_each_other(std::uint32_t a, std::uint32_t b) const {
    if (a < first_gate_ || b < first_gate_ || gate(a).is_xor || gate(b).is_xor) return false;
    const auto opposes = [&](Literal in) { return (in ^ 1U) == gate(b).in[0] || (in ^ 1U) == gate(b).in[1]; };
    return opposes(gate(a).in[0]) || opposes(gate(a).in[1]);
  }

  std::uint32_t first_gate_;
  std::vector<LogicGate> gates_;
  HashIndex index_;
};

}  // namespace tfhepp2::detail
