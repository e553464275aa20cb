#pragma once

// The operations on blocks as they are, on any parameter set.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/bit_layout.hpp"
#include "tfhepp2/lower/tables/block_table.hpp"

namespace tfhepp2::detail {

/// The nodes of some kernels, which take samples of one sort and give those of another.
struct KernelNodes {
  Node node;
  LeanVector<SharedTable> tables;

  friend bool operator==(const KernelNodes& a, const KernelNodes& b) { return a.tables == b.tables; }
};

/// For `op::kernel`: one that reads each block of the operands, or several that each read all.
inline Attributes kernel_attributes(const Node& node, LeanVector<SharedTable> tables, bool reads_each,
                                    std::size_t bytes = 0) {
  const Measures measures{.hash = tables.empty() ? 0 : tables[0]->hash(), .bytes = bytes};
  return {reads_each ? 1 : 0, attach(KernelNodes{node, std::move(tables)}, measures)};
}

/// For `op::from_bits`: twice the address in the first page, plus 1 if the field is cut into bytes.
inline Attributes field_attributes(const BitField& field) {
  return {static_cast<int>(2 * field.address) + (field.piece == field.bits ? 0 : 1)};
}

/// Where a digit stands while it is washed.
inline constexpr Phase washing_unit = turn / 8;

/// How quiet the slots of a word must be.
enum class SlotNoise : std::uint8_t {
  readable,   ///< by a table of the set
  quiet,      ///< a clean block plus four times another
  refreshed,  ///< as a flag is
  ready       ///< one clean block, which no list has held before
};

constexpr std::size_t blocks_per_slot(SlotNoise noise) { return noise == SlotNoise::ready ? 1 : 2; }

namespace op {

/// a + b or, with the number 1, a - b, for `Small` words.
extern const Definition small_sum;
/// A `Small` word with nothing above its bits, and the noise of one bootstrap.
extern const Definition reduce;
/// Its data is a `BlockTable`.
extern const Definition block_table;

/// The *slots* of a word in a list, each a block plus four times the next, unless it is ready. Its number is a
/// `SlotNoise`.
extern const Definition to_slots;
/// A word from slots that a table can read. Its number is the blocks in a slot, 1 or 2.
extern const Definition from_slots;
/// A leaf from the pages of an upload that it lies in. It has `field_attributes`.
extern const Definition from_bits;
/// The slots of all operands, end to end, in the coefficients of lists.
extern const Definition pack;

/// A word with a uniform value in each block, from samples whose phases are uniform.
extern const Definition random_word;
/// Its operands again, after as many rounds of flooding as its number says. Its data is the `KernelNodes` that flood.
extern const Definition wash;

/// Its data is `KernelNodes`. Each reads all blocks of the operands or, with the number 1, the only one reads each.
extern const Definition kernel;

}  // namespace op
}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/lower/definitions/blocks.inl"
#include "tfhepp2/lower/definitions/uploads.inl"
#endif
