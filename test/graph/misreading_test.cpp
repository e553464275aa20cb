// Every kind of node gives the right result when each rotation misreads its input by all that its writer allows.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "support/strayed_recipe.hpp"
#include "tfhepp2/backend/clear.hpp"
#include "tfhepp2/graph/moves.hpp"
#include "tfhepp2/ir/program.hpp"
#include "tfhepp2/lower/digits/nibbles.hpp"
#include "tfhepp2/lower/ladders/reading.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"
#include "tfhepp2/lower/tables/wide_table.hpp"

namespace {

using namespace tfhepp2::detail;
using test::StrayedRecipe;

constexpr IntegerShape one_digit{2, false};
constexpr IntegerShape one_byte{8, false};

/// A function of one unsigned number, as nodes and in the clear.
struct Lowered {
  std::string_view name;
  unsigned bits;
  Phase entry_margin;  ///< as its writer assumes it, or 0 if it has no entries
  std::function<Numeral(Builder&, const Numeral&)> write;
  std::function<unsigned(unsigned)> expected;

  [[nodiscard]] StrayedRecipe recipe() const {
    Model model = test::default_model();
    model.has_diagrams = entry_margin != 0;
    return {{{bits, false}}, [&](Builder& builder, Numerals in) { return write(builder, in[0]); }, 1, model};
  }

  /// Whether it is right on every value, with all rotations straying down, all up, and in two mixtures.
  [[nodiscard]] bool is_right(const StrayedRecipe& recipe, Phase margin) const {
    for (unsigned x = 0; x >> bits == 0; ++x) {
      for (const std::uint64_t strays : {0x0ULL, ~0x0ULL, 0x5555555555555555ULL, 0x9e3779b97f4a7c15ULL * (x + 1)}) {
        try {
          if (recipe.run(std::array{WideInteger::of(x)}, strays, margin) != WideInteger::of(expected(x))) return false;
        } catch (const tfhepp2::RangeError&) {
          return false;
        }
      }
    }
    return true;
  }
};

unsigned scrambled(unsigned x) { return (x * 0x9e3779b9U) >> 24U; }

/// The lowest byte of a row of a clear list.
Lowered clear_list(std::string_view name, bool has_diagrams) {
  constexpr unsigned size = 200;
  const auto write = [=](Builder& builder, const Numeral& index) {
    ClearDigits rows(one_byte);
    for (unsigned row = 0; row < size; ++row) rows.push_back(WideInteger::of(scrambled(row)));
    return has_diagrams ? read_by_diagram(Diagram(builder.graph()), rows, index) : read_rows(builder, rows, index);
  };
  return {name, 8, has_diagrams ? digit_margin : 0, write, [](unsigned x) { return x < size ? scrambled(x) : 0; }};
}

Lowered nibble_tests() {
  const auto write = [](Builder& builder, const Numeral& x) {
    return Numeral{{byte_at_least(builder, x.digits, 0x6b)}, one_digit};
  };
  const auto expected = [](unsigned x) {
    return (x / 16 > 6 ? 1U : 0U) + (x / 16 >= 6 ? 1U : 0U) + (x % 16 >= 11 ? 1U : 0U);
  };
  return {"tests of nibbles", 8, 0, write, expected};
}

Lowered comparison() {
  const auto write = [](Builder& builder, const Numeral& x) {
    const Diagram diagram(builder.graph());
    const Numeral limit = Numeral::constant(WideInteger::of(22), x.shape);
    return Numeral::bit(flag_by_diagram(diagram, selectors_of(diagram, x, x.shape.bits), limit, if_at_most));
  };
  return {"a comparison by a diagram", 5, bit_margin, write, [](unsigned x) { return x <= 22 ? 1U : 0U; }};
}

/// A packed table whose outputs are the four lowest digits, or bits, of `scrambled`.
Lowered packed_table(Phase unit) {
  const unsigned width = unit == coarse_unit ? 2 : 1;
  const auto write = [=](Builder& builder, const Numeral& x) {
    const CircuitNodes nodes(builder.graph(), builder.model().circuit.log2_limit);
    TableData table{.outputs = 4};
    for (unsigned i = 0; i < 4U << x.shape.bits; ++i)
      table.entries.push_back(static_cast<Phase>((scrambled(i / 4) >> (i % 4 * width)) % (1U << width)) * unit);
    LeanVector<Wire> selectors;
    for (const Wire& digit : x.digits) nodes.split(selectors, digit, 2);
    for (Wire& bit : selectors) bit = nodes.selector(bit, Sort::block);
    LeanVector<Wire> entries;
    nodes.look_up(entries, share(std::move(table)), selectors, unit);
    Numeral result{{}, one_byte};
    if (unit == coarse_unit) {
      for (const Wire& entry : entries) result.digits.push_back(nodes.to_block(entry, Sort::entry, 3));
      return result;
    }
    // As in a round of AES, a bit is refreshed as an entry, and is the selector of another table.
    for (Wire& entry : entries) entry = nodes.selector(nodes.refreshed(entry, Sort::entry), Sort::entry);
    TableData same{.outputs = 4};
    for (unsigned i = 0; i < 4 * 16; ++i) same.entries.push_back((i / 4 >> i % 4) % 2 == 1 ? half_turn : 0);
    LeanVector<Wire> bits;
    nodes.look_up(bits, share(std::move(same)), entries, half_turn);
    for (const Wire& bit : bits) result.digits.push_back(nodes.refreshed(bit, Sort::entry, Sort::block, ordinary_unit));
    return result;
  };
  if (unit == coarse_unit) return {"a packed table of digits", 6, coarse_unit / 2, write, scrambled};
  const auto bit_in_each_digit = [](unsigned x) {
    unsigned spread = 0;
    for (unsigned i = 0; i < 4; ++i) spread |= (scrambled(x) >> i) % 2 << 2 * i;
    return spread;
  };
  return {"a packed table of bits", 6, bit_margin, write, bit_in_each_digit};
}

/// As in an `Array`, digits are packed into a ring sample, and read by selectors. The top digit chooses the first or
/// the second by its low bit.
Lowered packed_digits() {
  const auto write = [](Builder& builder, const Numeral& x) {
    const Diagram diagram(builder.graph());
    LeanVector<Wire> entries;
    for (const Wire& digit : std::span(x.digits).first(2)) {
      LeanVector<Wire> bits;
      diagram.split(bits, digit, 2);
      const Wire low = diagram.refreshed(bits[0] ^ bits[1], Sort::block, Sort::entry, quarter_turn);
      entries.push_back(diagram.refreshed(bits[1], Sort::block).counted_in(quarter_turn) + low);
    }
    const RingWire ring{diagram.pack(entries)};
    const Wire second = selectors_of(diagram, {{x.digits[2]}, one_digit}, 1)[0];
    const RingWire chosen = diagram.cmux(second, ring, ring, -static_cast<int>(diagram.model().degree / 2));
    return numeral_of(diagram, diagram.extract(chosen, 1, 1), one_digit);
  };
  return {"digits in a ring sample", 6, digit_margin, write, [](unsigned x) { return (x >> x / 16 % 2 * 2) % 4; }};
}

/// A table on a byte, by a tree, whose digits are read at `coarse_unit`.
Lowered tree_table() {
  const auto write = [](Builder& builder, const Numeral& x) {
    WideTable table{{2, 2, 2, 2}, {4, std::vector<std::uint8_t>(256)}};
    for (unsigned i = 0; i < 4 * 256; ++i)
      table.planes[i % 4][i / 4] = static_cast<std::uint8_t>(scrambled(i / 4) >> i % 4 * 2 & 3U);
    const WordType type = WordType::of(one_byte);
    Program program;
    program.add(op::wide_table, {}, {&type, 1}, std::move(table).attributes());
    return op::wide_table.lower(builder, {&x, 1}, program[0])[0];
  };
  return {"a tree", 8, 0, write, scrambled};
}

std::vector<Lowered> lowerings() {
  return {tree_table(),
          clear_list("a list by moves", false),
          clear_list("a list by a diagram", true),
          nibble_tests(),
          comparison(),
          packed_table(coarse_unit),
          packed_table(half_turn),
          packed_digits()};
}

/// A new kind must be named here, and then needs a lowering above.
std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::table: return "table";
    case Kind::multi_value: return "multi_value";
    case Kind::rotate: return "rotate";
    case Kind::selector: return "selector";
    case Kind::pack: return "pack";
    case Kind::cmux: return "cmux";
    case Kind::extract: return "extract";
    case Kind::packed: return "packed";
    // runtime/conversions_test.cpp moves its input on real keys.
    case Kind::waves:
    // Their inputs have no noise that a graph knows. The tests of `Linear` and of squashing measure it on real keys.
    case Kind::sum:
    case Kind::kernel:
    case Kind::rotating_kernel:
    // These take no rotation. The rotations that read their ladders have a test below.
    case Kind::page:
    case Kind::wave_selectors:
    case Kind::digits:
    case Kind::bit_selectors:
    case Kind::word_selector:
    case Kind::choice:
    case Kind::clear_choice:
    case Kind::polynomial:
    case Kind::merge: break;
  }
  return {};
}

TEST_CASE("every kind of node is right, however far its rotations misread") {
  std::vector<Node> nodes;
  for (const Lowered& lowered : lowerings()) {
    INFO(lowered.name);
    const StrayedRecipe recipe = lowered.recipe();
    CHECK(lowered.is_right(recipe, lowered.entry_margin));
    for (const Node& node : recipe.nodes()) nodes.push_back(node);
  }
  for (std::uint8_t number = 0; Kind{number} <= Kind::kernel; ++number) {
    if (name_of(Kind{number}).empty()) continue;
    INFO(name_of(Kind{number}));
    CHECK(std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) { return node.kind == Kind{number}; }));
  }
  const auto has = [&](Kind kind, Sort from, Sort to) {
    return std::any_of(nodes.begin(), nodes.end(),
                       [&](const Node& node) { return node.kind == kind && node.from == from && node.to == to; });
  };
  for (const Sort from : {Sort::block, Sort::entry}) {
    CHECK(has(Kind::table, from, Sort::block));
    CHECK(has(Kind::table, from, Sort::entry));
    CHECK(has(Kind::selector, from, Sort::selector));
  }
  CHECK(has(Kind::pack, Sort::block, Sort::vector));
  CHECK(has(Kind::pack, Sort::entry, Sort::ring));
}

TEST_CASE("an entry that strays past its writer's margin is misread") {
  for (const Lowered& lowered : lowerings()) {
    INFO(lowered.name);
    if (lowered.entry_margin != 0) CHECK_FALSE(lowered.is_right(lowered.recipe(), lowered.entry_margin + 2));
  }
}

/// The digits that are read from the ladder of x, if rung k strays by so much, downwards where `strays` has bit k.
unsigned read_with_strays(Read way, unsigned x, unsigned bits, Phase stray, unsigned strays) {
  const Model model = test::default_model();
  Graph graph(model);
  const std::uint32_t ladder = graph.add({Kind::polynomial, Sort::list, Sort::list}, std::array{Wire{}});
  const LeanVector<Wire> digits = read_ladder(graph, Wire::anywhere(ladder), 1, bits, way);
  std::vector<Phase> phases(graph.sources().size());
  for (const Node& node : graph.nodes().subspan(1)) {
    const TableData& table = *graph.tables()[node.table];
    std::int64_t in = graph.operands(node)[0].offset;
    for (const Term& term : graph.terms(node)) in += std::int64_t{term.weight} * phases[term.source];
    for (std::uint32_t j = 0; j < node.outputs; ++j) {
      const auto k = static_cast<unsigned>(node.rotates() ? 0 : table.entries[j]);
      phases[node.first_source + j] =
          node.rotates()
              ? ClearBackend::look_up(table, reduced(in), j)
              : reduced((std::int64_t{x} << (turn_bits - 1 - k)) + ((strays >> k) % 2 == 1 ? -stray : stray));
    }
  }
  unsigned value = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    for (const Term& term : digits[i].terms)
      value += static_cast<unsigned>(phases[term.source] / ordinary_unit) << 2 * i;
  }
  return value;
}

TEST_CASE("a ladder is read right while its rungs keep to their margin, and no further") {
  const unsigned bits = GENERATE(7U, 8U);
  const Read way = GENERATE(Read::hastily, Read::in_pairs, Read::singly);
  const auto margin = static_cast<Phase>(tolerance_of(way, test::default_model()).margin * turn);
  const auto is_right = [&](Phase stray) {
    for (unsigned x = 0; x >> bits == 0; ++x) {
      for (const unsigned strays : {0x00U, 0xffU, 0x33U, 0xccU, 0x55U, 0xaaU}) {
        if (read_with_strays(way, x, bits, stray, strays) != x) return false;
      }
    }
    return true;
  };
  CHECK(is_right(margin - 1));
  CHECK_FALSE(is_right(margin + 1));
}

TEST_CASE("each kind of rotation misreads a block that is too noisy for it") {
  // 32 times a digit is whole turns, which add only noise.
  const auto is_right = [](int weight, const std::function<Wire(Builder&, const Wire&)>& copy_bit) {
    const auto write = [&](Builder& builder, const Numeral& x) {
      return Numeral::bit(copy_bit(builder, (x.digits[0] + weight * x.digits[0]).wrapping(0, 1)));
    };
    const Lowered lowered{"", 1, bit_margin, write, [](unsigned x) { return x; }};
    return lowered.is_right(lowered.recipe(), bit_margin);
  };
  const auto same = [] {
    TableData table{.entries = LeanVector<Phase>(box_count), .shift = ordinary_unit / 2, .unit = ordinary_unit};
    table.entries[1] = ordinary_unit;
    return table;
  };
  const auto by_table = [&](Builder& builder, const Wire& bit) { return builder.rotate(bit, same(), 0, 1); };
  const auto by_multi_value = [&](Builder& builder, const Wire& bit) {
    return Wire::of(builder.multi_value(bit, share(same())), 0, 1, ordinary_unit);
  };
  const auto by_boxes = [](Builder& builder, const Wire& bit) {
    LeanVector<Wire> boxes(box_count);
    boxes[1] = Wire::constant(1);
    return Wire::of(rotate_boxes(builder.graph(), bit, boxes, 0), 0, 1, ordinary_unit);
  };
  const auto by_selector = [](Builder& builder, const Wire& bit) {
    const Diagram diagram(builder.graph());
    const RingWire ring =
        diagram.cmux(diagram.selector((16 * bit).counted_in(half_turn), Sort::block), {.clear = {half_turn}}, {});
    return diagram.refreshed(diagram.extract(ring, 1, 1)[0], Sort::entry, Sort::block, ordinary_unit);
  };
  for (const int weight : {0, 32}) {
    CHECK(is_right(weight, by_table) == (weight == 0));
    CHECK(is_right(weight, by_multi_value) == (weight == 0));
    CHECK(is_right(weight, by_boxes) == (weight == 0));
    CHECK(is_right(weight, by_selector) == (weight == 0));
  }
}

}  // namespace
