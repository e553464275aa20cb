#pragma once

// What a graph is made of. It is all plain data, so that another machine can run a batch of nodes.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "tfhepp2/base/forms.hpp"
#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/wire.hpp"

namespace tfhepp2::detail {

/// The kinds of sample.
enum class Sort : std::uint8_t {
  block,     ///< an LWE sample of the set, as a `Ciphertext` holds
  vector,    ///< an encrypted test vector of the set, with `box_count` boxes
  entry,     ///< an LWE sample under the ring key of the set's `CircuitSet`
  selector,  ///< a bit as a TRGSW sample of that set
  ring,      ///< a ring sample of that set
  list,      ///< a ring sample of the set itself, whose coefficients are slots
  page,      ///< a page of an upload, as an `UploadPage` reads it. It sizes itself
  lean,      ///< a selector for ladders, as a transformed TRGSW sample of the set
  fine,      ///< one with a finer gadget
  foreign    ///< what a `Kernel` gives under a key of its own, and sizes itself
};
inline constexpr std::size_t sort_count = 10;

constexpr bool is_of_circuit_set(Sort sort) { return sort >= Sort::entry && sort <= Sort::ring; }

inline constexpr std::uint32_t box_count = 16;

/// What a node does. Those up to `selector` take one rotation, by their first operand, and the others none.
/// The kinds from `page` on are *leveled*.
enum class Kind : std::uint8_t {
  /// Rotates a test vector, whose entries cover half a turn evenly. Output j reads it j / outputs of the way further
  /// on.
  table,
  /// The multi-value bootstrap of a block m: output j is entry 16 j + m, a multiple of the table's `unit`.
  multi_value,
  /// Rotates the second operand, a vector, by a block m: output j is box m + j.
  rotate,
  /// The table's `Kernel`, which takes one rotation.
  rotating_kernel,
  /// The quiet rotation of a number of `wave_bits` that fills the turn. It gives a square wave for each level of a lean
  /// selector, interleaved in a list.
  waves,
  /// The circuit bootstrap of a bit that stands at half a turn.
  selector,
  /// Blocks into the boxes of a vector, or entries into a ring sample, or blocks into a list, spread evenly over its
  /// coefficients.
  pack,
  /// Gives the first operand times X^exponent or, if there are three and the third is a selector of 0, the second. The
  /// table's entries are clear polynomials of equal length, which are first added to those one or two.
  cmux,
  /// Output j is coefficient j * stride of a ring sample.
  extract,
  /// Vertical packing: selectors spell an index i, its lowest bit first, and output j is entry i * outputs + j.
  packed,
  /// The sum of each operand times a factor of 64 bits, and of a constant. The table's words are those, in that order.
  sum,
  /// The table's `Kernel`.
  kernel,
  /// The two ring samples of a page of an upload: its bits and its ladders.
  page,
  /// The table's entries are coefficients of a list. Each output is a block, with the sum of `stride` of them times the
  /// table's `unit`, times 1, 2, 4 and so on.
  digits,
  /// The selectors of some bits of a page's group `place`. The table's entries are their places in the group.
  bit_selectors,
  /// The selector of the polynomial of the piece from coefficient `place` on, whose width is the table's entry.
  word_selector,
  /// The selectors of the number behind some waves: each lower bit XORed with the top one, and then that.
  wave_selectors,
  /// The second ladder, plus a selector times the step from it to the first.
  choice,
  /// A choice between two ladders that have no masks.
  clear_choice,
  /// The sum of each ladder times X^e f, for the table's pairs of entries e and f, and of its words, `stride` apart.
  polynomial,
  /// Ladders into a page of a reply. The table's entries are their widths, which never rise.
  merge
};

/// Where the digits that trees and packed tables give stand. Their noise matters 16 times less there than in a block.
inline constexpr Phase coarse_unit = unit_of(2);

struct Kernel;

/// The table of a node, if its kind has one.
struct TableData {
  LeanVector<Phase> entries = {};
  std::uint32_t outputs = 1;
  Phase shift = 0;           ///< is added to the input of a test vector, to centre each value on its entries
  Phase bias = 0;            ///< is added to the outputs of a test vector
  Phase used = half_turn;    ///< the shifted input stays below this, whatever its noise
  Phase unit = 0;            ///< of a multi-value table
  std::uint32_t stride = 0;  ///< the distance between the coefficients or entries that belong to neighbours
  std::uint32_t place = 0;   ///< in a page, of what a selector is made from
  int exponent = 0;          ///< of the monomial of a CMUX
  /// The words of an encrypted table's ring samples, which are centred already. Only the simulator has its entries.
  LeanVector<std::byte> hidden = {};
  std::shared_ptr<const Kernel> kernel = nullptr;
  double price = 0;  ///< of a step of that kernel, in rotations of the set

  /// Word i of `hidden`.
  [[nodiscard]] std::uint64_t word(std::size_t i) const {
    std::uint64_t value = 0;
    std::memcpy(&value, hidden.data() + sizeof value * i, sizeof value);
    return value;
  }

  [[nodiscard]] std::size_t bytes() const { return sizeof(Phase) * entries.size() + hidden.size(); }

  friend bool operator==(const TableData&, const TableData&) = default;
};

class NodeTable : public TableData {
 public:
  explicit NodeTable(TableData data) : TableData(std::move(data)) {
    for (const Phase entry : entries)
      hash_ = std::rotl(hash_, 7) + static_cast<std::uint32_t>(entry) * 0x2545f4914f6cdd1dU;
    hash_ = hash_in(hash_, entries.size() + (std::uint64_t{static_cast<std::uint32_t>(shift)} << 32U));
    hash_ = hash_in(hash_, place + (std::uint64_t{static_cast<std::uint32_t>(exponent)} << 32U));
    for (std::size_t i = 0; i + 8 <= hidden.size(); i += 8) hash_ = hash_in(hash_, word(i / 8));
    hash_ = hash_in(hash_, reinterpret_cast<std::uintptr_t>(kernel.get()));
  }

  [[nodiscard]] std::uint64_t hash() const { return hash_; }

  Forms forms;

 private:
  std::uint64_t hash_ = 0;
};

using SharedTable = std::shared_ptr<const NodeTable>;

/// Either may be null.
inline bool is_same_table(const SharedTable& a, const SharedTable& b) {
  return a == b || (a && b && static_cast<const TableData&>(*a) == *b);
}

[[gnu::noinline]] inline SharedTable share(TableData data) {
  return std::make_shared<const NodeTable>(std::move(data));
}

/// A wire as a node keeps it. Its phase is planned to lie in [least, least + extent], modulo a turn.
struct Operand {
  std::uint32_t first_term;
  std::uint32_t terms;
  Phase offset;
  Phase least;
  Phase extent;
};

struct Node {
  Kind kind = Kind::table;
  Sort from = Sort::block;
  Sort to = Sort::block;
  std::uint32_t table = none;
  /// A bound on the probability that it misreads its input, or that the client misreads its output.
  float log2_failure = 0;
  bool is_apart = false;  ///< whether it must have noise of its own, and so is merged with no other
  std::uint32_t first_operand = 0;
  std::uint32_t operands = 0;
  std::uint32_t first_source = 0;  ///< its outputs are the sources from this one on
  std::uint32_t outputs = 0;

  [[nodiscard]] bool rotates() const { return kind <= Kind::selector; }
  [[nodiscard]] bool can_fail() const {
    return rotates() || kind == Kind::merge || (kind == Kind::pack && to == Sort::list);
  }
  [[nodiscard]] bool has_kernel() const { return kind == Kind::kernel || kind == Kind::rotating_kernel; }
  [[nodiscard]] bool needs_circuit_set() const { return is_of_circuit_set(from) || is_of_circuit_set(to); }
  [[nodiscard]] bool is_leveled() const { return kind >= Kind::page; }
  /// Whether it gives ladders or their selectors. Such steps take microseconds, and so run in *chains*.
  [[nodiscard]] bool is_chained() const { return is_leveled() && to != Sort::block; }
  [[nodiscard]] Sort sort_of_operand(std::size_t which) const {
    if (kind == Kind::rotate && which == 1) return Sort::vector;
    return kind == Kind::cmux && which == 2 ? Sort::selector : from;
  }
};

/// An input of a graph, or an output of one of its nodes.
struct Source {
  std::uint32_t node = none;
  /// The sources of one group may be fully correlated. All inputs are group 0, and each node has the next number.
  std::uint32_t group = 0;
  /// An output of `Kind::rotate` has one bootstrap's noise of its own. The rest it carries from whichever box was
  /// chosen, and that comes from the groups between these two.
  std::uint32_t oldest = none;
  std::uint32_t newest = none;
  double norm = 1;  ///< its deviation, in units of a bootstrap's

  /// Whether it is a cleaned block that an operation has taken, so that others have it for nothing.
  bool is_paid_for = false;

  [[nodiscard]] bool carries() const { return oldest != none; }
};

/// The norm of what is no ordinary block. Whoever writes such nodes judges their noise as a whole, and no table that is
/// checked by norms accepts one.
inline constexpr double unrated = 1e6;

}  // namespace tfhepp2::detail
