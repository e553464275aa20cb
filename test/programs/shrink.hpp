#pragma once

// Makes a failing program small: it tries one simplification after another, and keeps each with which it still fails.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "program.hpp"

namespace programs {

class Shrinker {
 public:
  Shrinker(Program program, std::function<bool(const Program&)> fails)
      : program_(std::move(program)), fails_(std::move(fails)) {}

  Program shrink() && {
    do {
      has_shrunk_ = false;
      simplify_setting();
      remove_steps();
      for (std::size_t i = program_.steps.size(); i-- > 0;) {
        if (i >= program_.steps.size() || program_.steps[i].kind != Step::call) continue;
        replace_by_input(i);
        shorten_lists(i);
        lower_numbers(i);
        bypass(i);
      }
    } while (has_shrunk_);
    return std::move(program_);
  }

 private:
  /// `edit` returns whether it changed anything.
  bool attempt(const std::function<bool(Program&)>& edit) {
    Program candidate = program_;
    if (!edit(candidate) || !fails_(candidate)) return false;
    program_ = std::move(candidate);
    return has_shrunk_ = true;
  }

  template <class T>
  void try_setting(T Setting::* member, T plain) {
    attempt([&](Program& program) { return std::exchange(program.setting.*member, plain) != plain; });
  }

  void simplify_setting() {
    const Setting plain;
    try_setting(&Setting::key, plain.key);
    try_setting(&Setting::threads, plain.threads);
    try_setting(&Setting::deferred, plain.deferred);
    try_setting(&Setting::smoothie, plain.smoothie);
    try_setting(&Setting::head_start, plain.head_start);
    try_setting(&Setting::is_request, plain.is_request);
    try_setting(&Setting::has_forms, plain.has_forms);
    try_setting(&Setting::quiet, plain.quiet);
    try_setting(&Setting::is_public, plain.is_public);
    const auto needs_keys = [](const Step& step) {
      return step.kind == Step::call && step.operation->traits.needs_keys;
    };
    if (std::none_of(program_.steps.begin(), program_.steps.end(), needs_keys))
      try_setting(&Setting::large_tables, plain.large_tables);
  }

  /// Long stretches first, and from the end, since later steps depend on earlier ones.
  void remove_steps() {
    for (auto length = static_cast<std::ptrdiff_t>(program_.steps.size() / 2); length > 0; length /= 2) {
      for (auto end = static_cast<std::ptrdiff_t>(program_.steps.size()); end >= length; end -= length) {
        attempt([&](Program& program) {
          program.steps.erase(program.steps.begin() + end - length, program.steps.begin() + end);
          return true;
        });
      }
    }
  }

  /// Gives the readers of a step's result one of its operands. That takes a link out of a chain.
  void bypass(std::size_t i) {
    const Step step = program_.steps[i];
    for (std::size_t j = 0; j < step.operands.size() && !step.operation->results.empty(); ++j) {
      if (step.operands[j].names.empty() || step.operation->parameters[j].type != step.operation->results[0]) continue;
      attempt([&](Program& program) { return rename(program, step.name, step.operands[j].names[0]); });
    }
  }

  static bool rename(Program& program, Name from, Name to) {
    bool is_read = false;
    const auto replace = [&](Name& name) {
      is_read = is_read || name == from;
      if (name == from) name = to;
    };
    // `to` now lives for as long as `from` did.
    std::erase_if(program.steps, [&](const Step& step) { return step.kind == Step::drop && step.name == to; });
    for (Step& step : program.steps) {
      if (step.kind != Step::call) replace(step.name);
      for (Operand& operand : step.operands) std::for_each(operand.names.begin(), operand.names.end(), replace);
    }
    return is_read;
  }

  void replace_by_input(std::size_t i) {
    const Step step = program_.steps[i];
    if (step.operation->traits.is_input || step.operation->results.empty()) return;
    const Operation* input = program_.setting.catalogue->input_of(step.operation->results[0]);
    Numbers numbers = result_of(i);
    if (numbers.empty()) return;
    for (std::size_t j = 0; j < numbers.size(); ++j) numbers[j] = input->parameters[0].type->leaves[j].wrap(numbers[j]);
    attempt([&](Program& program) {
      program.steps[i] = {.name = step.name, .operation = input, .operands = {{numbers, {}}}};
      return true;
    });
  }

  /// The first result of a step by native code, if it has one.
  [[nodiscard]] Numbers result_of(std::size_t last) const {
    Values values;
    for (std::size_t i = 0; i <= last; ++i) {
      const Step& step = program_.steps[i];
      std::vector<Argument> arguments;
      if (step.kind != Step::call || !values.gather(arguments, step)) continue;
      try {
        Name name = step.name;
        for (Value& result : native_results(*step.operation, arguments)) values[name++] = std::move(result);
      } catch (const Refusal&) {  // NOLINT(*-empty-catch): then it has none
      }
    }
    return values[program_.steps[last].name].numbers;
  }

  void shorten_lists(std::size_t i) {
    for (std::ptrdiff_t count = list_length(program_.steps[i]) / 2; count > 0; count /= 2) {
      for (std::ptrdiff_t end = list_length(program_.steps[i]); end >= count; end -= count)
        attempt([&](Program& program) { return erase_elements(program.steps[i], end - count, end); });
    }
  }

  static std::ptrdiff_t list_length(const Step& step) {
    for (std::size_t j = 0; j < step.operands.size(); ++j) {
      const Parameter& parameter = step.operation->parameters[j];
      const Operand& operand = step.operands[j];
      if (parameter.is_list)
        return std::ssize(operand.names) + std::ssize(operand.clear) / std::ssize(parameter.type->leaves);
    }
    return 0;
  }

  /// It leaves no list empty.
  static bool erase_elements(Step& step, std::ptrdiff_t first, std::ptrdiff_t end) {
    if (end - first == list_length(step)) return false;
    for (std::size_t j = 0; j < step.operands.size(); ++j) {
      const Parameter& parameter = step.operation->parameters[j];
      auto& [clear, names] = step.operands[j];
      const std::ptrdiff_t each = std::ssize(parameter.type->leaves);
      if (parameter.is_list && parameter.is_secret) names.erase(names.begin() + first, names.begin() + end);
      if (parameter.is_list && !parameter.is_secret)
        clear.erase(clear.begin() + first * each, clear.begin() + end * each);
    }
    return true;
  }

  /// Each clear number becomes zero if it can, or else loses its lowest byte.
  void lower_numbers(std::size_t i) {
    for (std::size_t j = 0; j < program_.steps[i].operands.size(); ++j) {
      for (std::size_t k = 0; k < program_.steps[i].operands[j].clear.size(); ++k) {
        const Number number = program_.steps[i].operands[j].clear[k];
        for (const Number lower : {Number{0}, number / 256}) {
          const auto edit = [&](Program& program) {
            return std::exchange(program.steps[i].operands[j].clear[k], lower) != lower;
          };
          if (attempt(edit)) break;
        }
      }
    }
  }

  Program program_;
  std::function<bool(const Program&)> fails_;
  bool has_shrunk_ = false;
};

}  // namespace programs
