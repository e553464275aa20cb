#pragma once

// Writes a whole program as ladders, and merges its outputs into the pages of a reply.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/lower/ladders/nodes.hpp"
#include "tfhepp2/lower/ladders/noise.hpp"
#include "tfhepp2/lower/ladders/writer.hpp"

namespace tfhepp2::detail {

struct ReplyWires {
  LeanVector<Wire> pages;
  /// For each piece, by rising address, the variance that its rungs can still take. It may be negative.
  LeanVector<double> rooms;
};

/// Writes the outputs of a program, which are the leaves of a layout, with the leanest selectors that are quiet enough.
/// Throws `NeedsRotations` if there are none, or as a `LadderWriter` does that is allowed `most` rotations.
TFHEPP2_RARE inline ReplyWires write_reply(Graph& graph, const Program& program, const BitLayout& layout,
                                           FunctionRef<LeanVector<Wire>(int)> input, double most) {
  const Model& model = graph.model();
  LadderWriter writer(program, input, model);
  writer.allow(most);
  const LeanVector<BitField> pieces = layout.pieces();
  LeanVector<Ladder> roots(pieces.size());
  for (std::size_t leaf = 0; leaf < program.outputs.size(); ++leaf) {
    const BitField field = layout[leaf];
    const auto first = static_cast<std::size_t>(
        std::ranges::lower_bound(pieces, field.address, {}, &BitField::address) - pieces.begin());
    for (std::size_t i = 0; i < field.pieces(); ++i) roots[first + i] = writer.write(program.outputs[leaf], field, i);
  }

  for (const Sort sort : {Sort::lean, Sort::fine}) {
    const SelectorNoise& selectors = sort == Sort::lean ? model.ladders.lean : model.ladders.fine;
    LadderNoise noise_of(writer.ladders, model, selectors);
    ReplyWires reply;
    const auto is_quiet = [&](Ladder root) {
      const RungNoise noise = noise_of(root);
      const double room = reply.rooms.push_back(noise.room(model.ladders, selectors));
      return room >= 0 || noise_of.is_quiet(noise, {model.ladders.reply, 0.25});
    };
    if (!std::ranges::all_of(roots, is_quiet)) continue;
    LadderNodes nodes(graph, writer.ladders, sort, roots);
    nodes.write(roots, [](WordId) -> const Numeral& { throw NeedsRotations{}; });
    for (std::size_t first = 0, last = 0; first < pieces.size(); first = last) {
      while (last < pieces.size() && pieces[last].page(model.degree) == reply.pages.size()) ++last;
      reply.pages.push_back(
          nodes.merge(std::span(pieces).subspan(first, last - first), std::span(roots).subspan(first, last - first)));
    }
    return reply;
  }
  throw NeedsRotations{};
}

}  // namespace tfhepp2::detail
