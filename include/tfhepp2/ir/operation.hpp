#pragma once

// An operation as data. Its operands and results are *words*, each a whole value such as an integer or a flag.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/base/wide_integer.hpp"

namespace tfhepp2::detail {

/// The number of a value in a `Program`.
using WordId = std::uint32_t;
using WordIds = LeanVector<WordId, 2>;

struct WordType {
  enum Kind : std::uint8_t {
    integer,  ///< digits in base 4, as which a `Text` and each coded type count too
    flag,     ///< one bit, which a gate may leave with more noise than a digit has
    small,    ///< one block, whose value counts modulo 2^bits
    addend,   ///< digits in wide blocks
    samples   ///< `bits` samples that only their own operations understand
  };

  Kind kind = integer;
  bool is_signed = false;
  unsigned bits = 0;

  static constexpr WordType of(IntegerShape shape) { return {integer, shape.is_signed, shape.bits}; }
  static constexpr WordType of_samples(std::size_t count) { return {samples, false, static_cast<unsigned>(count)}; }

  [[nodiscard]] constexpr IntegerShape shape() const { return {bits, is_signed}; }
  [[nodiscard]] constexpr std::size_t blocks() const {
    return kind == samples ? bits : kind == small ? 1 : shape().digits();
  }
  /// Whether its blocks are digits.
  [[nodiscard]] constexpr bool is_number() const { return kind <= flag; }

  friend constexpr bool operator==(const WordType&, const WordType&) = default;
};

inline constexpr WordType flag_type{WordType::flag, false, 1};

/// What the clear data of an operation says of itself.
struct Measures {
  std::uint64_t hash = 0;
  std::size_t bytes = 0;
  std::size_t nodes = 0;  ///< about how many it makes its operation write
};

/// The clear data of an operation, such as a table. It never changes.
struct OpData : Measures {
  OpData(const Measures& measures, const void* own_tag) : Measures(measures), tag(own_tag) {}
  OpData(const OpData&) = delete;
  OpData& operator=(const OpData&) = delete;
  virtual ~OpData() = default;

  [[nodiscard]] virtual bool equals(const OpData& other) const = 0;

  const void* tag;  ///< of its type
};

using SharedData = std::shared_ptr<const OpData>;

template <class T>
struct DataOf final : OpData {
  DataOf(T own, const Measures& measures) : OpData(measures, &type_tag), value(std::move(own)) {}

  [[nodiscard]] bool equals(const OpData& other) const override {
    return this == &other || (other.tag == tag && static_cast<const DataOf&>(other).value == value);
  }

  static inline char type_tag = 0;  // not const: a linker may fold equal constants
  T value;
};

template <class T>
SharedData attach(T value, const Measures& measures = {}) {
  return std::make_shared<const DataOf<T>>(std::move(value), measures);
}

template <class T>
const T& data_in(const SharedData& data) {
  return static_cast<const DataOf<T>&>(*data).value;
}

/// `attach` for an object that others share, and that equals only itself.
template <class T>
SharedData attach_shared(std::shared_ptr<T> object, std::size_t nodes) {
  const auto address = reinterpret_cast<std::uintptr_t>(object.get());
  return attach(std::move(object), {.hash = address, .nodes = nodes});
}

/// All that an operation has beside its operands. Its definition says what they mean.
struct Attributes {
  int number = 0;
  SharedData data = nullptr;
};

struct Definition;

/// A view of one operation, which holds until its program changes.
struct Op {
  const Definition* definition;
  std::span<const WordId> operands;
  WordId first_result;
  std::span<const WordType> results;
  int number;
  const SharedData* data;  ///< null if it has none
  const WordType* types;   ///< of all words

  [[nodiscard]] bool is(const Definition& other) const { return definition == &other; }
  [[nodiscard]] WordType operand_type(std::size_t i) const { return types[operands[i]]; }
  /// The shape of its first result.
  [[nodiscard]] IntegerShape shape() const { return results[0].shape(); }
  [[nodiscard]] Attributes attributes() const { return {number, data != nullptr ? *data : nullptr}; }

  template <class T>
  [[nodiscard]] const T& get() const {
    return data_in<T>(*data);
  }
};

/// The exact values of the operands, and those of the results before they are wrapped to their types.
using ClearOperands = std::span<const WideInteger>;
using ClearResults = LeanVector<WideInteger, 2>;

/// A *bound* says that a word lies from 0 to that number. This one says nothing, not even of the sign.
inline constexpr std::uint64_t unbounded = UINT64_MAX;
using Bounds = std::span<const std::uint64_t>;

class Rewriter;
class Builder;
struct Numeral;
struct LadderRules;

struct Pass {
  const char* name;
  int order;  ///< lower ones run first
  void (*run)(Rewriter&);
};

/// All that is known of one kind of operation. Only an operator that records it names it, so a program compiles just
/// the lowerings and the passes that it can reach.
struct Definition {
  const char* name = nullptr;
  /// Without one, a pass knows only that equal operands give equal results.
  ClearResults (*meaning)(const Op&, ClearOperands) = nullptr;
  /// A bound on each result before it is wrapped, from those on the operands.
  std::uint64_t (*bound)(const Op&, Bounds) = nullptr;
  /// Writes the nodes. The digits that it returns are those of all results, end to end.
  LeanVector<Numeral> (*lower)(Builder&, std::span<const Numeral>, const Op&) = nullptr;
  /// Whether that takes and gives blocks as they are, and not digits. Only such an operation works on any set.
  bool is_raw = false;
  /// Whether it is called for each choice of the knobs, and the cheapest is kept for operands of the same form.
  /// Otherwise it writes straight into the program.
  bool is_searched = true;
  /// The fewest rotations that it usually takes for a digit of its result, which a table must beat to replace it.
  float rotations = 0;
  /// Whether it is `op::gate`. A pass that asked by that name would make every program compile the mapper.
  bool is_gate = false;
  /// About how many nodes it writes, if that grows faster than its blocks.
  std::size_t (*nodes)(const Op&) = nullptr;
  /// The passes that a program with this operation gains by.
  std::span<const Pass> passes = {};
  /// Whether a pass may find that it needs no operand computed.
  bool may_skip_operands = false;
  /// How it is written without rotations.
  const LadderRules* ladders = nullptr;
};

/// The definition of an operation on samples as they are, which has one way to be written.
constexpr Definition raw_definition(const char* name, decltype(Definition::lower) lower) {
  return {.name = name, .lower = lower, .is_raw = true, .is_searched = false};
}

/// The `nodes` of an operation in which each digit meets every other.
inline std::size_t quadratic_nodes(const Op& op) {
  std::size_t blocks = 0;
  for (std::size_t i = 0; i < op.operands.size(); ++i) blocks += op.operand_type(i).blocks();
  return op.operand_type(0).blocks() * blocks;
}

/// About how many nodes an operation writes. It only decides where a long program is cut.
inline std::size_t size_of(const Op& op) {
  std::size_t read = 0;
  for (std::size_t i = 0; i < op.operands.size(); ++i) read += op.operand_type(i).blocks();
  std::size_t size = read / 4 + (op.data != nullptr ? (*op.data)->nodes : 0);
  for (const WordType& result : op.results) size += result.blocks();
  return size + (op.definition->nodes != nullptr ? op.definition->nodes(op) : 0);
}

namespace op {

/// Its number tells it from the other inputs.
inline constexpr Definition input{.name = "input"};

/// Its data is a `WideInteger` that its type holds.
inline constexpr Definition constant{
    .name = "constant",
    .meaning = [](const Op& op, ClearOperands) { return ClearResults{op.get<WideInteger>()}; },
    .bound =
        [](const Op& op, Bounds) {
          const auto& value = op.get<WideInteger>();
          return value.wrapped({63, false}) == value ? value.word(0) : unbounded;
        }};

}  // namespace op

inline Attributes constant_attributes(const WideInteger& value) {
  Measures measures{.bytes = 2 * sizeof value + value.shape().bits / 8};
  for (std::size_t i = 0; 64 * i < value.shape().bits; ++i) measures.hash = hash_in(measures.hash, value.word(i));
  return {.data = attach(value, measures)};
}

}  // namespace tfhepp2::detail
