// The definitions that lower/blocks.hpp declares, which is included first.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/ir/rewriter.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/tables/block_tables.hpp"

namespace tfhepp2::detail {

/// It takes no bootstrap until its noise would pass the set's `max_norm`. Then the noisier operand is refreshed first.
inline Wire add_small(Graph& graph, Wire x, Wire y, unsigned bits, bool subtract) {
  const Model& model = graph.model();
  const int mask = (1 << bits) - 1;
  const int whole_turn = 2 << model.table_bits;
  for (;;) {
    // x - y is x + (K - y), for a multiple K of 2^bits that y cannot exceed.
    const Wire sum = x + (subtract ? -1 * y + ((y.high + mask) & ~mask) : y);
    if (sum.is_constant()) return Wire::constant(sum.low & mask, model.unit());
    // Clearing the padding bit of a sum that overflows adds one bootstrap's noise before the next table sees it.
    if (std::sqrt(graph.noise(sum)) + (sum.high >> model.table_bits != 0 ? 1 : 0) <= model.max_norm + 1e-9)
      return sum.high < whole_turn ? sum : sum.wrapping(0, whole_turn - 1);
    Wire& noisier = graph.noise(x) >= graph.noise(y) ? x : y;
    noisier = reduced_block(graph, noisier, bits);
  }
}

inline ClearResults clear_identity(const Op& /*op*/, ClearOperands in) { return {in[0]}; }

TFHEPP2_DEFINITION op::small_sum{
    .name = "small_sum",
    .meaning = [](const Op& op,
                  ClearOperands in) { return ClearResults{op.number == 1 ? in[0] - in[1] : in[0] + in[1]}; },
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return only(add_small(builder.graph(), in[0].digits[0], in[1].digits[0], op.shape().bits, op.number == 1));
        },
    .is_raw = true,
    .is_searched = false};

TFHEPP2_DEFINITION op::reduce{
    .name = "reduce",
    .meaning = clear_identity,
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const Wire& block = in[0].digits[0];
          const bool is_reduced = block.high >> op.shape().bits == 0 && builder.is_clean(block);
          return only(is_reduced ? block : reduced_block(builder.graph(), block, op.shape().bits));
        },
    .is_raw = true,
    .is_searched = false};

TFHEPP2_DEFINITION op::block_table{
    .name = "block_table",
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          return only(write_block_table(builder.graph(), op.get<BlockTable>(), in[0].digits[0]));
        },
    .is_raw = true,
    .is_searched = false};

/// The pass that gives a word back its own slots, if they are as quiet as they must be.
TFHEPP2_RARE inline void keep_slots(Rewriter& r) {
  r.rewrite([&](const Op& op) {
    if (!op.is(op::to_slots) || op.number != static_cast<int>(SlotNoise::readable)) return WordIds{};
    const Op maker = r.old().maker(op.operands[0]);
    return maker.is(op::from_slots) && maker.number == 2 ? WordIds{r(maker.operands[0])} : WordIds{};
  });
}

inline constexpr std::array slot_passes{Pass{"keep_slots", 0, keep_slots}};

/// A block that comes from an input may have been stored already, and would gain noise each time.
TFHEPP2_RARE inline Numeral ready_slots(Builder& builder, Numeral word) {
  const auto is_input = [&](const Term& term) { return builder.graph().sources()[term.source].node == none; };
  for (Wire& block : word.digits)
    block = std::ranges::any_of(block.terms, is_input) ? builder.refresh(block, ordinary_unit) : builder.clean(block);
  return word;
}

/// The block of a flag or a `Small` is as quiet as any slot must be.
TFHEPP2_RARE inline Wire slot_of(Builder& builder, const Wire& lower, const Wire& upper, SlotNoise noise,
                                 WordType type) {
  if (noise == SlotNoise::refreshed) {
    const Wire slot = builder.lookup(upper, lower, [](int high, int low) { return 4 * high + low; });
    return builder.noise(slot) > 2 + 1e-9 ? builder.clean(slot) : slot;  // the table may have been folded away
  }
  Wire slot = lower + 4 * upper;
  const bool is_quiet = noise == SlotNoise::readable && builder.noise(slot) <= square(builder.model().max_norm);
  if (type.kind != WordType::integer || is_quiet) return slot;
  return builder.clean(lower) + 4 * builder.clean(upper);
}

TFHEPP2_DEFINITION op::to_slots{
    .name = "to_slots",
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          if (op.number == static_cast<int>(SlotNoise::ready)) return LeanVector{ready_slots(builder, in[0])};
          const auto noise = static_cast<SlotNoise>(op.number);
          const LeanVector<Wire>& blocks = in[0].digits;
          Numeral slots;
          for (std::size_t i = 0; i < blocks.size(); i += 2)
            slots.digits.push_back(
                slot_of(builder, blocks[i], i + 1 < blocks.size() ? blocks[i + 1] : Wire{}, noise, op.operand_type(0)));
          return LeanVector{slots};
        },
    .is_raw = true,
    .is_searched = false,
    .passes = slot_passes,
    .may_skip_operands = true};

inline LeanVector<Numeral> write_from_slots(Builder& builder, Numerals in, const Op& op) {
  const Model& model = builder.model();
  const WordType type = op.results[0];
  const auto shared = static_cast<std::size_t>(op.number);
  Numeral result;
  for (std::size_t i = 0; i < type.blocks(); ++i) {
    const unsigned largest = (1U << (type.kind == WordType::small ? type.bits : type.shape().digit_bits(i))) - 1;
    TableData table{.shift = model.unit() / 2};
    for (unsigned slot = 0; slot >> model.table_bits == 0; ++slot)
      table.entries.push_back(static_cast<Phase>(slot >> 2 * (i % shared) & largest) * model.unit());
    result.digits.push_back(
        builder.graph().apply(share(std::move(table)), in[0].digits[i / shared], 0, static_cast<int>(largest)));
  }
  return {result};
}

TFHEPP2_DEFINITION op::from_slots = raw_definition("from_slots", write_from_slots);

inline LeanVector<Numeral> write_lists(Builder& builder, Numerals in, const Op& /*op*/) {
  const LeanVector<Wire> slots = joined(in).digits;
  Numeral lists;
  for (std::span<const Wire> rest = slots; !rest.empty();) {
    const auto own = rest.first(std::min(rest.size(), builder.model().degree));
    rest = rest.subspan(own.size());
    // A slot is misread no more often than a table would misread it; see `packed_rounding`.
    const float failure = builder.model().log2_failure + std::log2(static_cast<float>(own.size()));
    const Node node{.kind = Kind::pack, .to = Sort::list, .log2_failure = failure};
    lists.digits.push_back(Wire::anywhere(builder.graph().add(node, own)));
  }
  return {lists};
}

TFHEPP2_DEFINITION op::pack = raw_definition("pack", write_lists);

/// The first half turn of the test vector has the upper half of a block's values, less their mean. The second has the
/// negatives, which are the lower half.
TFHEPP2_RARE inline LeanVector<Numeral> write_random_word(Builder& builder, Numerals in, const Op& op) {
  const WordType type = op.results[0];
  const Phase unit = builder.model().unit();
  Numeral result;
  for (const Wire& sample : in[0].digits) {
    const int count = 1 << (type.kind == WordType::small ? type.bits : type.shape().digit_bits(result.digits.size()));
    TableData table{.bias = (count - 1) * unit / 2};
    for (int odd = 1; odd < count; odd += 2) table.entries.push_back(odd * unit / 2);
    const Node node{.table = builder.graph().number(share(std::move(table))), .log2_failure = log2_never};
    const std::uint32_t source = builder.graph().add(node, std::array{Wire::anywhere(sample.terms[0].source)});
    result.digits.push_back(Wire::of(source, 0, count - 1, unit));
  }
  return {result};
}

TFHEPP2_DEFINITION op::random_word = raw_definition("random_word", write_random_word);

/// Each digit gets nodes of its own, even one that is a constant or equals another. runtime/sanitize.hpp has the
/// margins.
TFHEPP2_RARE inline LeanVector<Numeral> write_wash(Builder& builder, Numerals in, const Op& op) {
  Graph& graph = builder.graph();
  Node flood = op.get<KernelNodes>().node;
  flood.table = graph.number(op.get<KernelNodes>().tables[0]);
  const auto identity = [](Phase unit) {
    return share({.entries = {0, unit, 2 * unit, 3 * unit}, .shift = washing_unit / 2});
  };
  const std::array tables{identity(washing_unit), identity(ordinary_unit)};
  LeanVector<Numeral> words(in.data(), in.data() + in.size());
  for (Numeral& word : words) {
    for (Wire& digit : word.digits) {
      digit = digit.is_constant() ? Wire::constant(digit.low, washing_unit) : builder.refresh(digit, washing_unit);
      for (int left = op.number; left > 0; --left) {
        const Wire flooded = Wire::of(graph.add_apart(flood, {&digit, 1}), 0, 3, washing_unit);
        digit = graph.apply(tables[left == 1 ? 1 : 0], flooded, 0, 3);
        if (left > 1) digit.unit = washing_unit;
      }
    }
  }
  return words;
}

TFHEPP2_DEFINITION op::wash{.name = "wash", .lower = write_wash, .is_searched = false, .nodes = [](const Op& op) {
                              return 2 * static_cast<std::size_t>(op.number) * op.operands.size() *
                                     op.results[0].blocks();
                            }};

inline LeanVector<Numeral> write_kernels(Builder& builder, Numerals in, const Op& op) {
  const auto& [prototype, tables] = op.get<KernelNodes>();
  const LeanVector<Wire> blocks = joined(in).digits;
  Numeral outputs;
  for (std::size_t i = 0; i < (op.number == 1 ? blocks.size() : tables.size()); ++i) {
    const SharedTable& table = tables[op.number == 1 ? 0 : i];
    Node node = prototype;
    node.table = builder.graph().number(table);
    const std::span<const Wire> all = blocks;
    const std::uint32_t first = builder.graph().add(node, op.number == 1 ? all.subspan(i, 1) : all);
    for (std::uint32_t j = 0; j < table->outputs; ++j) outputs.digits.push_back(Wire::anywhere(first + j));
  }
  return {outputs};
}

TFHEPP2_DEFINITION op::kernel = raw_definition("kernel", write_kernels);

}  // namespace tfhepp2::detail
