// Feeds bytes to the readers of netlists, which may only throw a `FormatError`. What they accept is mapped, and its
// cells must then give what its gates give.

#include <tfhepp2/lower/gates/mapper.hpp>
#include <tfhepp2/netlist/read.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace {

using namespace tfhepp2::detail;

void check_cells(const Logic& logic) {
  // Each bit of a word is one assignment of the inputs.
  std::vector<std::uint64_t> values(logic.size());
  const auto value = [&](Literal literal) {
    return is_negated(literal) ? ~values[node_of(literal)] : values[node_of(literal)];
  };
  for (std::uint32_t node = 1; node < logic.first_gate(); ++node) values[node] = hash_in(1, node);
  for (std::uint32_t node = logic.first_gate(); node < logic.size(); ++node) {
    const auto [a, b] = logic.gate(node).in;
    values[node] = logic.gate(node).is_xor ? value(a) ^ value(b) : value(a) & value(b);
  }
  const auto check = [&](const Cell& cell, const Weights& weights, int offset, std::uint64_t expected) {
    for (unsigned bit = 0; bit < 64; ++bit) {
      int point = offset;
      for (std::size_t i = 0; i < cell.leaves.size; ++i)
        point += (values[cell.leaves.nodes[i]] >> bit & 1U) != 0 ? weights.grid + weights.of[i] : 0;
      if (weights.value_at(point) != ((expected >> bit & 1U) != 0)) std::abort();
    }
  };
  const Model model{.table_bits = 4, .rotation = 1e-9, .switches = 1e-6, .allowed = 1.1e-6};
  for (const Cell& cell : Mapper(logic, GridLimits(model)).map()) {
    check(cell, cell.first.weights, 0, values[cell.first.node]);
    if (cell.second.node == none) continue;
    check(cell, cell.second.weights, 0, values[cell.second.node]);
    check(cell, cell.joint, 0, values[cell.first.node]);
    check(cell, cell.joint, cell.joint.grid / 4,
          cell.joint.negates_second ? ~values[cell.second.node] : values[cell.second.node]);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const Design design = read_design({reinterpret_cast<const char*>(data), size}, "input");
    if (design.logic.size() < 200) check_cells(design.logic);
  } catch (const tfhepp2::FormatError&) {  // NOLINT(*-empty-catch): refusing is right
  }
  return 0;
}
