#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/runtime/record.hpp"

namespace test {

using NodeWriter = std::function<tfhepp2::detail::LeanVector<tfhepp2::detail::Wire>(
    tfhepp2::detail::Builder&, std::span<const tfhepp2::detail::Wire>)>;

/// Records an operation that writes its own nodes on the blocks of a value, and gives so many samples.
inline tfhepp2::detail::Handle record_nodes(const tfhepp2::detail::Handle& in, std::size_t count, NodeWriter write) {
  using namespace tfhepp2::detail;
  static constexpr Definition nodes = raw_definition("nodes", [](Builder& builder, Numerals operands, const Op& op) {
    return LeanVector{Numeral{(*op.get<std::shared_ptr<NodeWriter>>())(builder, operands[0].digits), {}}};
  });
  return record(nodes, {&in, 1}, WordType::of_samples(count),
                {.data = attach_shared(std::make_shared<NodeWriter>(std::move(write)), 0)});
}

}  // namespace test
