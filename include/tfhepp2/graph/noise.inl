#pragma once

// The noise of wires and of the outputs of nodes. graph.hpp is included first.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/base/math.hpp"

namespace tfhepp2::detail {

/// Noise that comes from the groups `first` to `last`.
struct NoisePart {
  std::uint32_t first;
  std::uint32_t last;
  double deviation;
  // For the own noise of a source that carries: where the carried part starts, and by how much the whole exceeds that.
  std::uint32_t oldest = none;
  double beside_carried = 0;
};

/// Parts whose groups overlap form a cluster. In one, deviations add, which bounds any correlation.
TFHEPP2_COMPILED double Graph::noise(const Wire& wire) const {
  LeanVector<NoisePart, 8> parts;
  const auto insert = [&](const NoisePart& part) {  // they come nearly in order
    parts.push_back(part);
    for (std::size_t i = parts.size() - 1; i > 0 && parts[i].first < parts[i - 1].first; --i)
      std::swap(parts[i], parts[i - 1]);
  };
  double inputs = 0;
  for (const Term& term : wire.terms) {
    const Source& source = sources_[term.source];
    const double weight = std::abs(term.weight);
    if (source.carries()) {
      const double carried = std::sqrt(square(source.norm) - 1);
      insert({source.oldest, source.newest, weight * carried});
      insert({source.group, source.group, weight, source.oldest, weight * (source.norm - carried)});
    } else if (source.group == 0) {
      inputs += weight * source.norm;
    } else {
      insert({source.group, source.group, weight * source.norm});
    }
  }
  // The inputs open the first cluster, and count as `inputs` again only if no other group joins them. Every other
  // cluster counts in `sum` and `squares`.
  double sum = 0;
  double squares = 0;
  NoisePart cluster{0, 0, std::exchange(inputs, 0)};
  const auto close = [&] {
    (cluster.last == 0 ? inputs : sum) += cluster.deviation;
    if (cluster.last > 0) squares += square(cluster.deviation);
  };
  for (const NoisePart& part : parts) {
    if (part.first > cluster.last) {
      close();
      cluster = part;
      continue;
    }
    cluster.last = std::max(cluster.last, part.last);
    cluster.deviation += part.oldest != none && part.oldest >= cluster.first ? part.beside_carried : part.deviation;
  }
  close();
  return combined_noise(inputs, sum, squares, model_->shared);
}

TFHEPP2_COMPILED bool Graph::is_clean(const Wire& wire) const { return wire.is_constant() || noise(wire) <= 1 + 1e-9; }

/// A bound on the variance of one output of a multi-value table, in bootstraps. White noise grows by the squares of its
/// steps, and smooth noise by at most the square of twice its largest entry; see `FactoredTable`.
inline double multi_value_gain(std::span<const Phase> entries, Phase unit) {
  double white = 0;
  double smooth = 0;
  for (std::size_t m = 0; m < entries.size(); ++m) {
    white += square(static_cast<double>(entries[m] - (m == 0 ? -entries.back() : entries[m - 1])) / unit);
    smooth = std::max(smooth, square(2.0 * entries[m] / unit));
  }
  return std::max(white, smooth);
}

TFHEPP2_COMPILED void Graph::rate_outputs() {
  const Node& node = nodes_.back();
  if (node.kind == Kind::rotate) return rate_rotated(node);
  const bool is_uploaded = node.kind == Kind::digits && maker(terms(node)[0].source).kind == Kind::page;
  for (std::uint32_t j = 0; is_uploaded && j < node.outputs; ++j) sources_[node.first_source + j].norm = uploaded_norm;
  if (node.to != Sort::block || !node.rotates()) return;
  const TableData& table = *tables_[node.table];
  for (std::uint32_t j = 0; j < node.outputs; ++j) {
    double& norm = sources_[node.first_source + j].norm;
    norm =
        node.kind == Kind::table
            ? 1
            : std::sqrt(multi_value_gain({table.entries.data() + std::size_t{box_count} * j, box_count}, table.unit));
  }
}

/// An output has the noise of the noisiest box that can reach it, of the packing, and of the rotation.
TFHEPP2_RARE TFHEPP2_COMPILED void Graph::rate_rotated(const Node& node) {
  const std::uint32_t packer = sources_[terms(operands(node)[1])[0].source].node;
  if (packer == none) return;
  const std::span<const Operand> boxes = operands(nodes_[packer]);
  std::array<double, box_count> noises{};
  for (std::size_t box = 0; box < box_count; ++box) noises[box] = noise(wire(boxes[box]));
  const Operand& index = operands(node)[0];
  const auto least = static_cast<std::size_t>(index.least / ordinary_unit);
  const auto most = least + static_cast<std::size_t>(index.extent / ordinary_unit);
  for (std::size_t j = 0; most + j < box_count; ++j) {
    Source& output = sources_[node.first_source + j];
    double carried = 0;
    output.newest = 0;
    for (std::size_t box = least + j; box <= most + j; ++box) {
      carried = std::max(carried, noises[box]);
      for (const Term& term : terms(boxes[box])) {
        output.oldest = std::min({output.oldest, sources_[term.source].oldest, sources_[term.source].group});
        output.newest = std::max(output.newest, sources_[term.source].group);
      }
    }
    if (!output.carries()) output.newest = none;
    output.norm = std::sqrt(carried + model_->packing + 1);
  }
}

}  // namespace tfhepp2::detail
