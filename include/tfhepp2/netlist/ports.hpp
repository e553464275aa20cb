#pragma once

// Joins the named bits of a file into ports: `a[3]` is a bit of `a`.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tfhepp2/netlist/design.hpp"

namespace tfhepp2::detail {

/// What a list such as `a[2] a[1] a[0]` means, which depends on the program that wrote it.
enum class FallingIndices : std::uint8_t {
  highest_first,  ///< as people write a number
  lowest_first,   ///< Yosys lists a port from its least significant bit, so this was declared `[0:2]`
  unknown         ///< ABC passes on a list of either kind
};

struct NamedBit {
  std::string_view name;
  std::size_t position;
};

/// The inputs of a netlist, or its outputs.
class PortList {
 public:
  std::vector<Port> ports;
  std::string unordered;  ///< a port whose least significant bit may be at either end, if there is one

  /// Bits of one name keep their order. None joins a port of an earlier call.
  void add(const std::vector<NamedBit>& bits, FallingIndices falling = FallingIndices::highest_first) {
    const auto whole = [](const NamedBit& bit) { return bit.name; };
    const auto stem = [](const NamedBit& bit) { return split(bit.name).stem; };
    for (const std::vector<NamedBit>& bus : grouped(bits, stem)) {
      if (add_indexed(bus, falling)) continue;
      for (const std::vector<NamedBit>& same : grouped(bus, whole)) add_port(same[0].name, same);
    }
  }

 private:
  struct Parts {
    std::string_view stem;
    std::optional<std::int64_t> index = {};
  };

  static Parts split(std::string_view name) {
    const std::size_t open = name.rfind('[');
    if (open == std::string_view::npos || open == 0 || !name.ends_with(']')) return {name};
    std::int32_t index = 0;
    const auto [end, error] = std::from_chars(&name[open + 1], &name.back(), index);
    return error == std::errc{} && end == &name.back() ? Parts{name.substr(0, open), index} : Parts{name};
  }

  /// In the order in which their keys first appear.
  static std::vector<std::vector<NamedBit>> grouped(const std::vector<NamedBit>& bits,
                                                    std::string_view (*key)(const NamedBit&)) {
    std::unordered_map<std::string_view, std::size_t> numbers;
    std::vector<std::vector<NamedBit>> groups;
    for (const NamedBit& bit : bits) {
      const auto [entry, is_new] = numbers.try_emplace(key(bit), groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(bit);
    }
    return groups;
  }

  /// A name that is taken gets the position of the first bit added to it.
  void add_port(std::string_view name, const std::vector<NamedBit>& bits) {
    Port port{std::string(name), {}};
    for (const NamedBit& bit : bits) port.positions.push_back(bit.position);
    while (!names_.insert(port.name).second) port.name.append("_").append(std::to_string(bits[0].position));
    ports.push_back(std::move(port));
  }

  /// Adds nothing and returns false unless the indices make a whole range. Past a gap, a bit would lose its weight.
  bool add_indexed(const std::vector<NamedBit>& bus, FallingIndices falling) {
    std::vector<std::int64_t> indices;
    for (const NamedBit& bit : bus) {
      const std::optional<std::int64_t> index = split(bit.name).index;
      if (!index) return false;
      indices.push_back(*index);
    }
    const std::int64_t lowest = *std::min_element(indices.begin(), indices.end());
    std::vector<NamedBit> by_index(bus.size());
    for (std::size_t i = 0; i < bus.size(); ++i) {
      const auto place = static_cast<std::size_t>(indices[i] - lowest);
      if (place >= bus.size() || !by_index[place].name.empty()) return false;
      by_index[place] = bus[i];
    }
    const bool falls = bus.size() > 1 && std::is_sorted(indices.rbegin(), indices.rend());
    add_port(split(bus[0].name).stem, falls && falling == FallingIndices::lowest_first ? bus : by_index);
    if (falls && falling == FallingIndices::unknown) unordered = ports.back().name;
    return true;
  }

  std::unordered_set<std::string> names_;
};

}  // namespace tfhepp2::detail
