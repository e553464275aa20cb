#pragma once

// The definitions of array_operations.hpp, which is included first.
//
// A read is vertical packing. A write reads the old element in that way, packs the new one less the old, and sends
// that difference down a tree of CMUXes to its place. Every other place gets an encryption of zero.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/graph/array_shape.hpp"
#include "tfhepp2/lower/diagrams/indexing.hpp"
#include "tfhepp2/lower/tables/clear_digits.hpp"

namespace tfhepp2::detail {

/// One operation on an array, while it writes its nodes.
class ArrayWriter {
 public:
  ArrayWriter(Builder& builder, const Op& op)
      : builder_(&builder),
        diagram_(builder.graph()),
        element_(op.get<ArrayForm>().element.shape()),
        shape_{diagram_.model(), element_.digits(), op.get<ArrayForm>().size} {}

  [[nodiscard]] IndexSelectors selectors(const Numeral& index, bool fresh) const {
    return {diagram_, clean_digits(*builder_, index), shape_.size, fresh};
  }

  /// The two entries of each digit of the element that an index names.
  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> entries_at(std::span<const Wire> rings,
                                                         const IndexSelectors& index) const {
    const RingWire element =
        index.read(diagram_, shape_.layout(), shape_.size, [&](std::size_t i) { return RingWire{rings[i]}; });
    return diagram_.extract(element, 2 * shape_.digits, shape_.layout().each);
  }

  /// The entries of every element, end to end.
  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> all_entries(std::span<const Wire> rings) const {
    const RingLayout layout = shape_.layout();
    LeanVector<Wire> entries;
    LeanVector<Wire> coefficients;
    for (std::size_t element = 0; element < shape_.size; ++element) {
      if (element % layout.each == 0)
        coefficients = diagram_.extract({rings[element / layout.each]}, shape_.model.degree, 1);
      for (std::size_t z = 0; z < 2 * shape_.digits; ++z) entries.push_back(coefficients[layout.place(element, z)]);
    }
    return entries;
  }

  /// The ring samples that hold the entries of every element.
  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> pack_all(std::span<const Wire> entries) const {
    const RingLayout layout = shape_.layout();
    const std::size_t width = 2 * shape_.digits;
    LeanVector<Wire> rings;
    for (std::size_t first = 0; first < shape_.size; first += layout.each) {
      LeanVector<Wire> coefficients(shape_.model.degree);
      for (std::size_t j = first * width; j < std::min(first + layout.each, shape_.size) * width; ++j)
        coefficients[layout.place(j / width, j % width)] = entries[j];
      rings.push_back(diagram_.pack(coefficients));
    }
    rings.resize(shape_.polynomials());
    return rings;
  }

  /// Appends the entries of a number, for three rotations a digit, or one under a shared key.
  TFHEPP2_RARE void append_entries(LeanVector<Wire>& entries, const Numeral& value) const {
    Builder& builder = *builder_;
    constexpr int half = half_turn / ordinary_unit;
    for (const Wire& digit : value.digits) {
      if (shape_.model.shares_key && !digit.is_constant()) {
        append_directly(entries, builder.readable(digit.wrapping(0, box_count - 1)) ? digit : builder.clean(digit));
        continue;
      }
      // The low and the high bit of its `gray_place`, each at half a turn.
      const auto bits =
          builder.lookups(digit, [](int d) { return (d ^ d / 2) % 2 * half; }, [](int d) { return d / 2 * half; });
      append_digit(entries, diagram_.refreshed(bits[0].counted_in(half_turn), Sort::block, Sort::entry, quarter_turn),
                   diagram_.refreshed(bits[1].counted_in(half_turn), Sort::block));
    }
  }

  /// Refreshes the elements from `first` to before `last`. A ring sample that has others too gains the difference
  /// between their new entries and their old ones.
  TFHEPP2_RARE void refresh(LeanVector<Wire>& rings, std::size_t first, std::size_t last) const {
    const RingLayout layout = shape_.layout();
    for (std::size_t ring = first / layout.each; ring * layout.each < last; ++ring) {
      const std::size_t start = ring * layout.each;
      const std::size_t end = std::min(start + layout.each, shape_.size);
      const bool is_whole = first <= start && end <= last;
      const LeanVector<Wire> old = diagram_.extract({rings[ring]}, shape_.model.degree, 1);
      LeanVector<Wire> change(shape_.model.degree);
      for (std::size_t element = std::max(first, start); element < std::min(last, end); ++element) {
        for (std::size_t z = 0; z < 2 * shape_.digits; z += 2) {
          const std::array places{layout.place(element, z), layout.place(element, z + 1)};
          const LeanVector<Wire> fresh = refreshed(old[places[0]], old[places[1]]);
          for (std::size_t i = 0; i < 2; ++i) change[places[i]] = is_whole ? fresh[i] : fresh[i] - old[places[i]];
        }
      }
      rings[ring] = diagram_.sample({ring_sum(is_whole ? Wire{} : rings[ring], diagram_.pack(change))});
    }
  }

  /// The digits of some elements as clean blocks, for one rotation each or, if they are worn, three.
  [[nodiscard]] TFHEPP2_RARE LeanVector<Wire> digits_of(std::span<const Wire> entries, double wear,
                                                        double depth) const {
    const bool is_worn = !shape_.reads(wear, depth, digit_margin);
    LeanVector<Wire> digits;
    for (std::size_t i = 0; 2 * i < entries.size(); ++i) {
      const Wire& place = entries[2 * i];
      const int largest = (1 << element_.digit_bits(i % shape_.digits)) - 1;
      digits.push_back(is_worn && !place.is_constant() ? worn_digit(place, entries[2 * i + 1], largest)
                                                       : diagram_.digit(place, largest));
    }
    return digits;
  }

  /// Adds an element to the one that an index names.
  TFHEPP2_RARE void add_at(LeanVector<Wire>& rings, const IndexSelectors& index, LeanVector<Wire> entries) const {
    const RingLayout layout = shape_.layout();
    entries.resize(layout.width);
    RingWire change = diagram_.cmux(index.inside, {diagram_.pack(entries)}, {});
    // The low bits of the index turn the change to its place within a ring sample.
    const std::size_t turning = std::min<std::size_t>(index.bits.size(), layout.place_bits());
    for (std::size_t bit = 0; bit < turning; ++bit) change = diagram_.cmux(index.bits[bit], change, change, 1 << bit);
    // Each high bit then splits every part in two, of which one is zero, until each ring sample has its own.
    LeanVector<Wire> parts(rings.size());
    parts[0] = change.hidden;
    for (std::size_t bit = index.bits.size(); bit-- > turning;) {
      const std::size_t half = std::size_t{1} << (bit - turning);
      for (std::size_t first = 0; first + half < parts.size(); first += 2 * half) {
        parts[first + half] = diagram_.cmux(index.bits[bit], {parts[first]}, {}).hidden;
        parts[first] = ring_sum(parts[first], parts[first + half], -1);
      }
    }
    for (std::size_t i = 0; i < rings.size(); ++i) rings[i] = diagram_.sample({ring_sum(rings[i], parts[i])});
  }

 private:
  /// The entries of a digit with the noise of one rotation each, for four rotations, or two under a shared key.
  [[nodiscard]] LeanVector<Wire> refreshed(const Wire& place, const Wire& low_bit) const {
    LeanVector<Wire> fresh;
    const Wire low = refreshed_bit(low_bit, quarter_turn);
    append_digit(fresh, low, refreshed_bit(place - low, half_turn));
    return fresh;
  }

  /// From an entry that stands at no or half a turn, one in which 1 stands at `unit`. Without a shared key, no key
  /// leads from entries to their own rotation, so it becomes a block on the way.
  [[nodiscard]] Wire refreshed_bit(const Wire& entry, Phase unit) const {
    if (entry.is_constant()) return Wire::constant(entry.low / 2, unit);
    if (shape_.model.shares_key) return diagram_.refreshed(entry, Sort::entry, Sort::entry, unit);
    return diagram_.refreshed(diagram_.refreshed(entry, Sort::entry, Sort::block), Sort::block, Sort::entry, unit);
  }

  /// From the two bits of its place, as entries at a quarter and at half a turn.
  static void append_digit(LeanVector<Wire>& entries, const Wire& low, const Wire& high) {
    entries.push_back(high.counted_in(quarter_turn) + low);
    entries.push_back(2 * low);
  }

  /// Under a shared key, the two outputs of one rotation are the two entries.
  void append_directly(LeanVector<Wire>& entries, const Wire& digit) const {
    const SharedTable& both = fixed_table(4, [](Phase unit) {
      TableData table{.entries = LeanVector<Phase>(16), .outputs = 2, .shift = unit / 2};
      for (unsigned m = 0; m < 4; ++m) {
        table.entries[m] = static_cast<Phase>(gray_place(m)) * quarter_turn;
        table.entries[8 + m] = reduced(2 * table.entries[m]);
      }
      return table;
    });
    const std::uint32_t first = diagram_.add(Kind::table, Sort::block, Sort::entry, both, {&digit, 1});
    entries.push_back(Wire::of(first, 0, 3, quarter_turn));
    entries.push_back(Wire::of(first + 1, 0, 2, quarter_turn));
  }

  /// One rotation tells both 0 from 2 and 1 from 3, each with a margin of a quarter turn. The low bit says which of the
  /// two answers counts.
  [[nodiscard]] TFHEPP2_RARE Wire worn_digit(const Wire& place, const Wire& low, int largest) const {
    const SharedTable& signs = fixed_table(4, [](Phase unit) {
      return TableData{.entries = {-unit / 2}, .outputs = 2, .shift = quarter_turn, .bias = unit / 2};
    });
    const std::uint32_t first = diagram_.add(Kind::table, Sort::entry, Sort::block, signs, {&place, 1});
    const Wire is_odd = diagram_.refreshed(low, Sort::entry, Sort::block, 4 * ordinary_unit).counted_in(ordinary_unit);
    const Wire all = is_odd + 2 * Wire::of(first, 0, 1, ordinary_unit) + Wire::of(first + 1, 0, 1, ordinary_unit);
    return builder_->lookup(all, [&](int value) {
      const unsigned quarters = value < 4 ? (value >= 2 ? 2 : 0) : (value % 2 == 1 ? 1 : 3);
      return std::min(static_cast<int>(gray_place(quarters)), largest);
    });
  }

  Builder* builder_;
  Diagram diagram_;
  IntegerShape element_;
  ArrayShape shape_;
};

namespace op {

// The data of each is the `ArrayForm` before it. Its operands are those of the functions below.
inline constexpr Definition pack_array = raw_definition("pack_array", [](Builder& builder, Numerals in, const Op& op) {
  const ArrayWriter writer(builder, op);
  LeanVector<Wire> entries;
  for (const Numeral& value : in) writer.append_entries(entries, value);
  return LeanVector{Numeral{writer.pack_all(entries), {}}};
});

inline constexpr Definition unpack_array = raw_definition("unpack_array", [](Builder& builder, Numerals in,
                                                                             const Op& op) {
  const ArrayWriter writer(builder, op);
  return LeanVector{Numeral{writer.digits_of(writer.all_entries(in[0].digits), op.get<ArrayForm>().wear.most, 0), {}}};
});

inline constexpr Definition refresh_array =
    raw_definition("refresh_array", [](Builder& builder, Numerals in, const Op& op) {
      const std::size_t first = op.get<ArrayForm>().wear.refreshed;
      LeanVector rings{in[0]};
      ArrayWriter(builder, op).refresh(rings[0].digits, first, first + static_cast<std::size_t>(op.number));
      return rings;
    });

inline constexpr Definition read_array = raw_definition("read_array", [](Builder& builder, Numerals in, const Op& op) {
  const ArrayWriter writer(builder, op);
  const IndexSelectors index = writer.selectors(in[1], false);
  return LeanVector{Numeral{
      writer.digits_of(writer.entries_at(in[0].digits, index), op.get<ArrayForm>().wear.most, index.depth()), {}}};
});

inline constexpr Definition write_array =
    raw_definition("write_array", [](Builder& builder, Numerals in, const Op& op) {
      const ArrayWriter writer(builder, op);
      // The same selectors in two writes would add the same noise twice.
      const IndexSelectors index = writer.selectors(in[1], true);
      LeanVector rings{in[0]};
      if (index.inside.is_constant() && index.inside.low == 0) return rings;
      LeanVector<Wire> change;
      writer.append_entries(change, in[2]);
      const LeanVector<Wire> old = writer.entries_at(in[0].digits, index);
      for (std::size_t i = 0; i < change.size(); ++i) change[i] = change[i] - old[i];
      writer.add_at(rings[0].digits, index, std::move(change));
      return rings;
    });

}  // namespace op

/// The shape of an array, on the evaluator of these operands, which is checked.
TFHEPP2_RARE inline ArrayShape checked_shape(const ArrayForm& array, std::span<const Handle> operands) {
  const DefaultFloatingPoint environment;
  const Backend& backend = backend_of(*runtime_of(operands));
  backend.require_circuits("an Array");
  const ArrayShape shape{backend.model.circuit, array.element.blocks(), array.size};
  shape.require_sound();
  return shape;
}

/// An operation writes a few nodes for each ring sample, and for each digit of so many elements.
inline Attributes array_attributes(const ArrayForm& array, const ArrayShape& shape, std::size_t elements = 0) {
  return {static_cast<int>(elements),
          attach(array, {.nodes = 64 + 4 * shape.polynomials() + 4 * elements * shape.digits})};
}

/// The array is the first of the operands, which decide the evaluator.
inline void refresh_next(ArrayForm& array, const ArrayShape& shape, std::span<Handle> operands, std::size_t count) {
  if (count == 0) return;
  const WordType type = type_of(operands[0]);
  operands[0] = record(op::refresh_array, operands.first(1), {&type, 1}, array_attributes(array, shape, count),
                       runtime_of(operands))[0];
  array.wear = shape.after_refresh(array.wear, count);
}

TFHEPP2_RARE TFHEPP2_COMPILED ArrayState pack_array(WordType element, std::span<const Handle> values) {
  ArrayState array{{element, values.size()}};
  const ArrayShape shape = checked_shape(array, values);
  array.handle = record(op::pack_array, values, WordType::of_samples(shape.polynomials()),
                        array_attributes(array, shape, array.size));
  array.wear = {shape.least_wear()};
  return array;
}

TFHEPP2_RARE TFHEPP2_COMPILED Handles unpack_array(const ArrayState& array) {
  const std::span operands(&array.handle, 1);
  const Attributes attributes = array_attributes(array, checked_shape(array, operands), array.size);
  return record(op::unpack_array, operands, std::vector(array.size, array.element), attributes);
}

TFHEPP2_RARE TFHEPP2_COMPILED Handle read_array(const ArrayState& array, const Handle& index) {
  const std::array operands{array.handle, index};
  return record(op::read_array, operands, array.element, array_attributes(array, checked_shape(array, operands)));
}

TFHEPP2_RARE TFHEPP2_COMPILED ArrayState write_array(ArrayState array, const Handle& index, const Handle& value) {
  const DefaultFloatingPoint environment;
  std::array operands{std::move(array.handle), index, value};
  const ArrayShape shape = checked_shape(array, operands);
  // A selector for each bit that counts, and one for whether the index is inside, unless it must be.
  const IntegerShape width = type_of(index).shape();
  const bool is_inside = !width.is_signed && reachable(array.size + 1, width) <= array.size;
  const double depth = index.runtime ? std::min(index_bits(array.size), width.bits) + (is_inside ? 0 : 1) : 0;
  Deferral deferral;
  refresh_next(array, shape, operands, shape.due(array.wear, depth));
  // A refresh that was begun when the array was idle may have lasted for nearly all the wear.
  if (!shape.allows(shape.after_write(array.wear.most, depth)))
    refresh_next(array, shape, operands, array.size - array.wear.refreshed);
  array.handle = record(op::write_array, operands, type_of(operands[0]), array_attributes(array, shape));
  array.wear = shape.after_write(array.wear, depth);
  operands = {};
  deferral.finish();
  return array;
}

TFHEPP2_RARE TFHEPP2_COMPILED ArrayState refresh_array(ArrayState array, std::size_t count) {
  const DefaultFloatingPoint environment;
  const ArrayShape shape = checked_shape(array, {&array.handle, 1});
  if (array.wear.most <= std::ceil(shape.least_wear())) return array;
  if (count >= array.size || !shape.allows(array.wear.most + shape.model.packing)) {
    array.wear.refreshed = 0;
    count = array.size;
  }
  refresh_next(array, shape, {&array.handle, 1}, std::min(count, array.size - array.wear.refreshed));
  return array;
}

}  // namespace tfhepp2::detail
