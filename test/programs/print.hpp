#pragma once

// A program as C++, near enough to paste into a test.

#include <cctype>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "program.hpp"

namespace programs {

inline std::string spell(const Leaf& leaf, Number number) {
  std::ostringstream text;
  if (leaf.kind == Leaf::text) {
    text << std::quoted(string_of(number));
  } else if (leaf.kind == Leaf::flag) {
    text << std::boolalpha << (number != 0);
  } else {  // a long double holds 64 bits on x86-64 and aarch64
    text << std::setprecision(20) << static_cast<long double>(number) / (1U << leaf.fraction);
  }
  return text.str();
}

inline std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

inline std::string spell(const Type& type, std::span<const Number> numbers) {
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) parts.push_back(spell(type.leaves.at(i), numbers[i]));
  return type.name.empty() ? parts[0] : type.name + "{" + joined(parts) + "}";
}

inline std::string spell(Name name) { return "v" + std::to_string(name); }

inline std::string spell(const Parameter& parameter, const Operand& operand) {
  std::vector<std::string> parts;
  parts.reserve(operand.names.size());
  for (const Name name : operand.names) parts.push_back(spell(name));
  const std::size_t each = parameter.type->leaves.size();
  for (std::size_t i = 0; i < operand.clear.size(); i += each)
    parts.push_back(spell(*parameter.type, std::span(operand.clear).subspan(i, each)));
  return parameter.is_list ? "std::vector{" + joined(parts) + "}" : parts[0];
}

/// The operation's text, with what each name of one letter stands for.
inline std::string spell(const Step& step) {
  const Operation& operation = *step.operation;
  const std::string text = " " + operation.text + " ";
  const auto is_in_word = [&](std::size_t i) { return std::isalnum(text[i]) != 0 || text[i] == '_'; };
  std::string code;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    const char letter = is_in_word(i - 1) || is_in_word(i + 1) ? ' ' : text[i];
    if (const auto which = static_cast<std::size_t>(letter - 'a'); which < step.operands.size()) {
      code += spell(operation.parameters[which], step.operands[which]);
    } else if (letter == 'T' || letter == 'U') {
      code += (letter == 'T' ? operation.subject : operation.results[0])->name;
    } else {
      code += text[i];
    }
  }
  return code;
}

inline std::string spell(const Program& program) {
  const Setting& setting = program.setting;
  std::ostringstream text;
  text << std::boolalpha << "  // " << setting.catalogue->set << ", "
       << (setting.key == 0 ? "simulated" : "the key of Seed{" + std::to_string(setting.key) + "}")
       << (setting.large_tables ? ", Keys::large_tables" : "") << (setting.quiet ? ", Keys::quiet" : "")
       << (setting.is_public ? ", a public key" : "") << ", {.threads = " << setting.threads
       << ", .smoothie = " << setting.smoothie << ", .head_start = " << setting.head_start
       << ", .deferred = " << setting.deferred << (setting.accelerator == Accelerator::none ? "" : ", .device = device")
       << (setting.is_request  ? "}, as a request\n"
           : setting.has_forms ? "}\n"
                               : "}, on digits alone\n");
  for (const Step& step : program.steps) {
    if (step.kind == Step::check) {
      text << "  s.client.decrypt(" << spell(step.name) << ");\n";
    } else if (step.kind == Step::drop) {
      text << "  " << spell(step.name) << " = {};\n";
    } else if (step.operation->results.empty()) {
      text << "  " << spell(step) << ";\n";
    } else if (step.operation->results.size() == 1) {
      text << "  auto " << spell(step.name) << " = " << spell(step) << ";\n";
    } else {
      text << "  auto [" << spell(step.name) << ", " << spell(step.name + 1) << ", ...] = " << spell(step) << ";\n";
    }
  }
  return text.str();
}

}  // namespace programs
