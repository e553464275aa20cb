#pragma once

// Writes the nodes of ladders and of the selectors that they need.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "tfhepp2/graph/bit_layout.hpp"
#include "tfhepp2/graph/graph.hpp"
#include "tfhepp2/lower/ladders/from_digits.hpp"

namespace tfhepp2::detail {

/// The bits of the page of an upload or, with `which` = 1, its ladders.
TFHEPP2_RARE inline Wire expanded_page(Graph& graph, std::uint32_t page, std::uint32_t which) {
  const Node node{Kind::page, Sort::page, Sort::list, graph.number(share({.outputs = 2}))};
  return Wire::anywhere(graph.add(node, std::array{Wire::anywhere(page)}) + which);
}

/// The digits of a word that is converted.
using DigitsOf = FunctionRef<const Numeral&(WordId)>;

class LadderNodes {
 public:
  /// Writes the selectors that some ladders need of uploads, which are of this sort.
  TFHEPP2_RARE LadderNodes(Graph& graph, const Ladders& ladders, Sort sort, std::span<const Ladder> roots)
      : graph_(&graph), ladders_(&ladders), sort_(sort), conversions_(graph) {
    LeanVector<bool> is_seen(ladders.size());
    LeanVector<bool> is_selected(ladders.selectors().size());
    for (const Ladder ladder : ladders.cone(roots, is_seen)) {
      const std::uint32_t selector = ladders[ladder].selector;
      if (selector != none && !ladders.selectors()[selector].is_computed()) is_selected[selector] = true;
    }
    write_selectors(is_selected);
    sources_.resize(ladders.size());
    is_written_.resize(ladders.size());
  }

  /// Writes all that some of those ladders still need.
  TFHEPP2_RARE void write(std::span<const Ladder> roots, DigitsOf digits_of) {
    for (const Ladder ladder : ladders_->cone(roots, is_written_))
      sources_[ladder] = write((*ladders_)[ladder], digits_of);
  }

  /// The page of some pieces with rising addresses, each with its ladder.
  TFHEPP2_RARE Wire merge(std::span<const BitField> pieces, std::span<const Ladder> ladders) {
    TableData table;
    LeanVector<Wire> operands;
    double rungs = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      rungs += pieces[i].bits;
      table.entries.push_back(static_cast<Phase>(pieces[i].width()));
      operands.push_back(wire(ladders[i]));
    }
    const auto failure = static_cast<float>(graph_->model().ladders.log2_limit + std::log2(rungs));
    const Node node{Kind::merge, Sort::list, Sort::list, graph_->number(share(std::move(table))), failure};
    return Wire::anywhere(graph_->add(node, operands));
  }

  /// Of one that is written.
  [[nodiscard]] Wire wire(Ladder ladder) const { return ladder == 0 ? Wire{} : Wire::anywhere(sources_[ladder]); }

 private:
  std::uint32_t add(Kind kind, Sort to, TableData table, std::span<const Wire> operands) {
    return graph_->add({kind, Sort::list, to, graph_->number(share(std::move(table)))}, operands);
  }

  void write_selectors(std::span<const bool> is_selected) {
    const auto groups = static_cast<std::uint32_t>(graph_->model().degree / (2 * bit_group));
    const std::span<const Ladders::Selector> all = ladders_->selectors();
    selectors_.resize(all.size());
    std::map<std::pair<std::uint32_t, std::uint32_t>, LeanVector<std::uint32_t>> members;  // by page and group
    for (std::uint32_t i = 0; i < all.size(); ++i) {
      if (!is_selected[i]) continue;
      if (all[i].width == 0) {
        members[{all[i].page, all[i].coefficient % groups}].push_back(i);
        continue;
      }
      TableData table{.entries = {static_cast<Phase>(all[i].width)}, .place = all[i].coefficient};
      selectors_[i] =
          add(Kind::word_selector, sort_, std::move(table), std::array{expanded_page(*graph_, all[i].page, 0)});
    }
    for (const auto& [group, bits] : members) {
      TableData table{.outputs = static_cast<std::uint32_t>(bits.size()), .place = group.second};
      for (const std::uint32_t i : bits) table.entries.push_back(static_cast<Phase>(all[i].coefficient / groups));
      std::uint32_t source =
          add(Kind::bit_selectors, sort_, std::move(table), std::array{expanded_page(*graph_, group.first, 0)});
      for (const std::uint32_t i : bits) selectors_[i] = source++;
    }
  }

  std::uint32_t selector(std::uint32_t number, DigitsOf digits_of) {
    const Ladders::Selector& own = ladders_->selectors()[number];
    return own.is_computed() ? conversions_.selector(own, digits_of(own.page)) : selectors_[number];
  }

  std::uint32_t write(const Ladders::Entry& entry, DigitsOf digits_of) {
    if (entry.digits != none) {
      const auto stride = static_cast<std::size_t>(entry.stride);
      return conversions_.ladder(entry.digits, digits_of(entry.digits), entry.extent / stride, stride);
    }
    if (entry.page != none) return expanded_page(*graph_, entry.page, 1).terms[0].source;
    if (entry.selector != none && entry.parts.empty()) {
      // The bound on the noise counts each choice as a product of its own.
      return graph_->add_apart(
          {ladders_->multiplies_clear(entry) ? Kind::clear_choice : Kind::choice, Sort::list, Sort::list},
          std::array{wire(entry.one), wire(entry.zero), Wire::anywhere(selector(entry.selector, digits_of))});
    }
    TableData table{.stride = static_cast<std::uint32_t>(entry.stride)};
    const std::span<const std::byte> clear = std::as_bytes(std::span(entry.clear));
    table.hidden = {clear.data(), clear.data() + clear.size()};
    LeanVector<Wire> operands;
    for (const auto& [ladder, exponent, factor] : entry.parts) {
      if (ladder == 0) continue;
      operands.push_back(wire(ladder));
      table.entries.push_back(exponent);
      table.entries.push_back(factor);
    }
    if (operands.empty()) operands.push_back({});  // every node has one
    return add(Kind::polynomial, Sort::list, std::move(table), operands);
  }

  Graph* graph_;
  const Ladders* ladders_;
  Sort sort_;
  Conversions conversions_;
  LeanVector<bool> is_written_;
  LeanVector<std::uint32_t> sources_;    ///< by ladder
  LeanVector<std::uint32_t> selectors_;  ///< their sources
};

}  // namespace tfhepp2::detail
