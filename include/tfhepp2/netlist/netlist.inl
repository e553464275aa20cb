#pragma once

// The definitions of netlist.hpp, which is included first.

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tfhepp2/base/exclusive.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/os/file_error.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/gates/cell_writer.hpp"
#include "tfhepp2/lower/gates/mapper.hpp"
#include "tfhepp2/netlist/read.hpp"

namespace tfhepp2 {

namespace detail {

/// A design, and its cells for each set that it has run on.
class MappedDesign {
 public:
  explicit MappedDesign(Design read) : design(std::move(read)), is_live(design.logic.live_nodes()) {
    for (const Port& port : design.inputs) input_ports.emplace(port.name, input_ports.size());
  }

  const Design design;
  const std::vector<bool> is_live;  ///< by node
  std::unordered_map<std::string, std::size_t> input_ports;

  TFHEPP2_RARE const Cells& cells(const GridLimits& limits) {
    const auto mappings = mappings_.lock();
    for (const auto& [known, mapped] : *mappings) {
      if (known == limits) return mapped;
    }
    return mappings->emplace_back(limits, Mapper(design.logic, limits).map()).second;
  }

 private:
  Exclusive<std::list<std::pair<GridLimits, Cells>>> mappings_;
};

namespace op {

/// Its data is a shared `MappedDesign`.
inline constexpr Definition netlist = raw_definition("netlist", [](Builder& builder, Numerals in, const Op& op) {
  MappedDesign& mapped = *op.get<std::shared_ptr<MappedDesign>>();
  const Cells& cells = mapped.cells(GridLimits(builder.model()));
  return LeanVector{Numeral{write_cells(builder.graph(), mapped.design.logic, cells, joined(in).digits), {}}};
});

}  // namespace op
}  // namespace detail

TFHEPP2_RARE TFHEPP2_COMPILED Netlist Netlist::parse(std::string_view contents, std::string_view name) {
  return Netlist(std::make_shared<detail::MappedDesign>(detail::read_design(contents, name)));
}

TFHEPP2_RARE TFHEPP2_COMPILED Netlist Netlist::load(const std::filesystem::path& path) {
  detail::os::require_no_zero_byte(path);
  const std::string name = detail::os::name_of(path);
  std::ifstream file(path, std::ios_base::binary);
  if (!file) throw IoError("cannot open '" + name + "'");
  if (is_regular_file(path)) detail::Place{name}.limit(file_size(path), detail::most_netlist_bytes, "bytes");
  std::string contents;
  for (std::array<char, 4096> chunk{}; file && contents.size() <= detail::most_netlist_bytes;)
    contents.append(chunk.data(), static_cast<std::size_t>(file.read(chunk.data(), chunk.size()).gcount()));
  if (file.bad()) throw IoError("cannot read '" + name + "'");
  return parse(contents, name);
}

TFHEPP2_COMPILED const detail::Design& Netlist::design() const { return (*mapped_)->design; }

TFHEPP2_RARE TFHEPP2_COMPILED std::size_t Netlist::input_port(const std::string& name, std::size_t width) const {
  const auto found = (*mapped_)->input_ports.find(name);
  if (found == (*mapped_)->input_ports.end()) throw RangeError("the netlist has no input '" + name + "'");
  if (const std::size_t own = inputs()[found->second].positions.size(); own != width)
    throw SizeError("the input '" + name + "' has " + std::to_string(own) + " bits, and its value " +
                    std::to_string(width));
  return found->second;
}

TFHEPP2_RARE TFHEPP2_COMPILED void Netlist::require_ports(const std::vector<bool>& is_given) const {
  if (!design().unordered.empty())
    throw RangeError("the port '" + design().unordered +
                     "' is listed from its highest index down, and a file from ABC does not tell which end is the "
                     "least significant: declare it as [N:0] and list it from bit 0, or pass a vector of bits");
  for (std::size_t i = 0; i < is_given.size(); ++i) {
    if (!is_given[i] &&
        std::ranges::any_of(inputs()[i].positions, [&](std::size_t bit) { return (*mapped_)->is_live[bit + 1]; }))
      throw RangeError("the input '" + inputs()[i].name + "' has no value");
  }
}

TFHEPP2_RARE TFHEPP2_COMPILED std::vector<detail::Handle> Netlist::write(
    const detail::SharedRuntime& runtime, std::vector<detail::Handle> bits,
    const std::vector<detail::Handle>& state) const {
  using namespace detail;
  const DefaultFloatingPoint environment;
  require_size("the inputs of the netlist", bits.size(), input_bits());
  require_size("the latches of the netlist, which step() takes as its state", state.size(), latches());
  bits.insert(bits.end(), state.begin(), state.end());
  const std::size_t nodes = (*mapped_)->cells(GridLimits(backend_of(*runtime).model)).size();
  return record(op::netlist, bits, std::vector(design().logic.outputs.size(), flag_type),
                {.data = attach_shared(*mapped_, nodes)}, runtime);
}

}  // namespace tfhepp2
