#pragma once

// The text form of a program, for tests and for debugging a pass. A line such as
//
//     w4: u32 = sum w1 - 3 w2 + w0 * w3
//
// is an operation that gives the word 4. Dead operations are left out, and the others are numbered anew.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tfhepp2/ir/operations.hpp"
#include "tfhepp2/ir/program.hpp"

namespace tfhepp2::detail {

inline std::string to_text(WordType type) {
  if (type.kind == WordType::flag) return "flag";
  constexpr std::array kinds{"", "", "small ", "addend ", "samples "};
  return kinds[type.kind] + ((type.is_signed ? "i" : "u") + std::to_string(type.bits));
}

/// What follows the name of an operation, whose operands have these names.
inline std::string to_text(const Op& op, std::span<const std::string> names) {
  if (op.is(op::constant)) return " " + op.get<WideInteger>().to_string();
  std::string text = op.number != 0 ? "<" + std::to_string(op.number) + ">" : "";
  if (!op.is(op::sum)) {
    for (const WordId word : op.operands) text += " " + names[word];
    return text;
  }
  for (const Summand& summand : op.get<Summands>()) {
    text += summand.factor.negative() ? " - " : text.empty() ? " " : " + ";
    if (!summand.is_unit()) text += summand.factor.magnitude().to_string() + " ";
    text += names[op.operands[summand.x]] + (summand.is_product() ? " * " + names[op.operands[summand.y]] : "");
  }
  return text;
}

inline std::string to_text(const Program& program) {
  LeanVector<std::uint32_t> uses;
  count_uses(uses, program);
  std::vector<std::string> names(program.words());
  std::size_t next = 0;
  std::string text;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Op op = program[i];
    if (!is_used(op, uses)) continue;
    for (std::size_t j = 0; j < op.results.size(); ++j) {
      names[op.first_result + j] = "w" + std::to_string(next++);
      text += (j > 0 ? ", " : "") + names[op.first_result + j] + ": " + to_text(op.results[j]);
    }
    text += std::string(" = ") + op.definition->name + to_text(op, names) + '\n';
  }
  text += "return";
  for (const WordId word : program.outputs) text += " " + names[word];
  return text + '\n';
}

}  // namespace tfhepp2::detail
