#pragma once

// Takes a program from words to nodes. This is the only caller of a definition's lowering.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "tfhepp2/graph/passes/place_cleaning.hpp"
#include "tfhepp2/ir/program.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/lower/recipes.hpp"
#include "tfhepp2/lower/tables/block_tables.hpp"

namespace tfhepp2::detail {

/// The blocks of a word as digits.
TFHEPP2_RARE inline Numeral to_digits(Builder& builder, Numeral x, WordType::Kind kind) {
  if (kind == WordType::addend) {
    // Four times a wide block is an ordinary one, and `Builder::widened` takes the factor off again.
    for (Wire& wide : x.digits) wide = wide.is_constant() ? wide : (4 * wide).wrapping(wide.low, wide.high);
  } else if (kind == WordType::small) {
    // A sum of `Small` values may have run into the padding bit.
    const Wire block = x.digits[0].high > 15 ? reduced_block(builder.graph(), x.digits[0], x.shape.bits) : x.digits[0];
    x.digits.clear();
    for (unsigned i = 0; i < x.shape.digits(); ++i) {
      const int mask = (1 << x.shape.digit_bits(i)) - 1;
      x.digits.push_back(builder.lookup(block, [&](int value) { return value >> (2 * i) & mask; }));
    }
  }
  return x;
}

/// Makes digits the blocks of a word. A single bit is cleaned at once, since its readers do not clean it.
TFHEPP2_RARE inline void from_digits(Builder& builder, Numeral& x, WordType::Kind kind) {
  if (kind == WordType::small) {
    const Wire upper = x.digits.size() > 1 ? x.digits[1] : Wire{};
    x.digits = {builder.lookup(upper, x.digits[0], [](int high, int low) { return 4 * high + low; })};
    return;
  }
  for (std::size_t i = 0; kind != WordType::samples && i < x.digits.size(); ++i) {
    Wire& digit = x.digits[i];
    if (kind == WordType::addend) {
      // The blocks of a word count in ordinary units, as those of a settled one do. The range from 0 covers its phases.
      digit = builder.widened(digit);
      if (!digit.is_constant()) digit.low = 0;
      digit.unit = ordinary_unit;
    } else {
      // A short top digit may have been moved as if it were a whole one.
      digit.high = std::min(digit.high, (1 << x.shape.digit_bits(i)) - 1);
      digit.low = std::max(digit.low, 0);
      if (x.shape == one_bit) digit = builder.clean(digit);
    }
  }
}

/// The threads that each operation of a program gets of so many: its share of the work of those that are as far from
/// the inputs as it is, as a power of two.
TFHEPP2_RARE inline LeanVector<std::uint32_t> share_threads(const Program& program, std::size_t threads) {
  LeanVector<std::uint32_t> uses;
  count_uses(uses, program);
  const auto counts = [&](const Op& op) {
    return op.definition->lower != nullptr && op.definition->is_searched && is_used(op, uses);
  };
  LeanVector<std::uint32_t> levels(program.words());
  LeanVector<std::size_t> work;  // by level
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Op op = program[i];
    std::uint32_t level = 0;
    for (const WordId word : op.operands) level = std::max(level, levels[word]);
    if (counts(op)) {
      work.resize(std::max<std::size_t>(work.size(), ++level));
      work[level - 1] += size_of(op);
    }
    std::fill_n(&levels[op.first_result], op.results.size(), level);
  }
  LeanVector<std::uint32_t> shares;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Op op = program[i];
    const std::uint64_t share =
        counts(op) ? std::uint64_t{threads} * size_of(op) / work[levels[op.first_result] - 1] : 0;
    shares.push_back(static_cast<std::uint32_t>(std::bit_floor(std::max<std::uint64_t>(share, 1))));
  }
  return shares;
}

class ProgramLowering {
 public:
  ProgramLowering(const Program& program, Graph& graph, Recipes& recipes)
      : program_(&program), builder_(graph), recipes_(&recipes), values_(program.words()) {
    count_uses(uses_, program);
  }

  /// Returns the blocks of each output, which are clean if they are digits. `input(number)` gives those of an input,
  /// and `threads(i)` the threads that operation i is written for.
  [[gnu::noinline]] LeanVector<Numeral> write(FunctionRef<LeanVector<Wire>(int)> input,
                                              FunctionRef<std::size_t(std::size_t)> threads) && {
    for (const WordId word : program_->outputs) uses_[word] |= is_output;
    for (std::size_t i = 0; i < program_->size(); ++i) {
      const Op op = (*program_)[i];
      if (!is_used(op, uses_)) continue;
      if (op.is(op::input)) {
        values_[op.first_result] = {input(op.number), op.shape()};
      } else if (op.is(op::constant)) {
        set_results(op, Numeral::constant(op.get<WideInteger>(), op.shape()).digits, true);
      } else {
        write(op, threads(i));
      }
    }
    LeanVector<Numeral> outputs;
    for (const WordId word : program_->outputs) {
      const bool has_digits = program_->type(word).kind == WordType::integer;
      outputs.push_back(has_digits ? clean_digits(builder_, values_[word]) : values_[word]);
    }
    return outputs;
  }

 private:
  /// Is added to the uses of an output.
  static constexpr std::uint32_t is_output = 1U << 31U;

  static LeanVector<Wire> end_to_end(LeanVector<Numeral> numerals) {
    return std::move(numerals.size() == 1 ? numerals[0] : numerals.push_back(joined(numerals))).digits;
  }

  void write(const Op& op, std::size_t threads) {
    const Definition& definition = *op.definition;
    operands_.clear();
    for (const WordId word : op.operands) {
      Numeral blocks = --uses_[word] == 0 ? std::move(values_[word]) : values_[word];
      const WordType type = program_->type(word);
      const bool is_ready = definition.is_raw || type.is_number();
      operands_.push_back(is_ready ? std::move(blocks) : to_digits(builder_, std::move(blocks), type.kind));
    }
    set_results(op,
                definition.is_searched ? search(op, threads) : end_to_end(definition.lower(builder_, operands_, op)),
                definition.is_raw);
  }

  void set_results(const Op& op, const LeanVector<Wire>& wires, bool are_raw) {
    const Wire* first = wires.data();
    for (std::size_t i = 0; i < op.results.size(); ++i) {
      const WordType type = op.results[i];
      const std::size_t count = !are_raw && type.kind == WordType::small ? type.shape().digits() : type.blocks();
      Numeral& result = values_[op.first_result + i] = {{first, first + count}, type.shape()};
      first += count;
      if (!are_raw) from_digits(builder_, result, type.kind);
      if (count == 1 && type.kind != WordType::samples && result.digits[0].is_constant())
        result.digits[0] = Wire::constant(result.digits[0].low, builder_.model().unit());
    }
  }

  /// Writes an operation by its recipe, on its operands as they are or cleaned; see place_cleaning.hpp.
  [[gnu::noinline]] LeanVector<Wire> search(const Op& op, std::size_t threads) {
    const LeanVector<Wire> wires = joined(operands_).digits;
    LeanVector<Wire> cleaned;  // empty if all are clean. A single bit is taken with the noise that it has
    std::size_t place = 0;
    for (const Numeral& operand : operands_) {
      for (const Wire& digit : operand.digits) {
        if (operand.shape != one_bit && !builder_.is_clean(digit)) {
          if (cleaned.empty()) cleaned = wires;
          cleaned[place] = builder_.clean(digit);
        }
        ++place;
      }
    }
    const auto lower = [&](Builder& builder, std::span<const Wire> in) {
      LeanVector<Numeral> numerals;
      numerals.reserve(operands_.size());
      for (const Numeral& operand : operands_) {
        numerals.push_back({{in.data(), in.data() + operand.digits.size()}, operand.shape});
        in = in.subspan(operand.digits.size());
      }
      return end_to_end(op.definition->lower(builder, numerals, op));
    };
    const Aim aim{.threads = threads, .is_lazy = uses_[op.first_result] < is_output};
    const bool is_long = operands_.size() > 3;  // more than a choice has
    return write_operation(builder_.graph(), wires, cleaned.empty() ? wires : cleaned, is_long,
                           [&](const Form& form) { return recipes_->find(builder_.model(), aim, op, form, lower); });
  }

  const Program* program_;
  Builder builder_;
  Recipes* recipes_;
  LeanVector<std::uint32_t> uses_;  ///< by word: those that are yet to come
  LeanVector<Numeral> values_;      ///< by word: its blocks, until their last use
  LeanVector<Numeral> operands_;    ///< of the operation that is being written
};

}  // namespace tfhepp2::detail
