#pragma once

// Runs a program through the library and through native code, side by side.

#include <tfhepp2/base/error.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "print.hpp"
#include "program.hpp"

namespace programs {

struct WrongResult : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The machines of one setting, which serve one program after another.
class Interpreter {
 public:
  /// `uses` counts the calls that gave results, for each operation of the catalogue.
  Interpreter(const Setting& setting, std::span<std::uint64_t> uses)
      : catalogue_(setting.catalogue), uses_(uses), machine_(catalogue_->open(setting)) {
    Setting simulated = setting;
    simulated.key = 0;
    if (setting.key != 0) simulator_ = catalogue_->open(simulated);
  }

  /// Throws `WrongResult`, or what the library does. Under a real key the program must also take the simulator's
  /// rotations, unless it stops a run, since where that ends depends on the threads.
  void run(const Program& program) {
    const auto rotations = run_on(*machine_, program);
    const auto simulated = simulator_ ? run_on(*simulator_, program) : rotations;
    if (rotations && simulated && *rotations != *simulated) {
      throw WrongResult("it takes " + std::to_string(*rotations) + " rotations, and " + std::to_string(*simulated) +
                        " on the simulator");
    }
  }

 private:
  std::optional<std::uint64_t> run_on(Machine& machine, const Program& program) {
    const std::uint64_t before = machine.rotations();
    Values values;
    bool was_stopped = false;
    for (const Step& step : program.steps) {
      try {
        take(machine, values, step);
      } catch (const tfhepp2::CancelledError&) {
        if (!machine.resume()) throw;
        was_stopped = true;
        // A bare run is left unfinished, so that the next steps build on what it has done.
        if (step.kind != Step::call || !step.operation->results.empty()) take(machine, values, step);
      }
    }
    machine.resume();
    return was_stopped ? std::nullopt : std::optional(machine.rotations() - before);
  }

  void take(Machine& machine, Values& values, const Step& step) {
    if (step.kind == Step::call) return call(machine, values, step);
    Value& value = values[step.name];
    if (step.kind == Step::drop || value.type == nullptr) {
      value = {};
    } else if (const Numbers got = value.type->decrypt(machine, value.secret); got != value.numbers) {
      throw WrongResult(spell(step.name) + " is " + spell(*value.type, got) + ", and should be " +
                        spell(*value.type, value.numbers));
    }
  }

  void call(Machine& machine, Values& values, const Step& step) {
    const Operation& operation = *step.operation;
    std::vector<Argument> arguments;
    if (!values.gather(arguments, step)) return;
    std::vector<Value> results;
    bool must_refuse = false;
    try {
      results = native_results(operation, arguments);
    } catch (const Refusal&) {
      must_refuse = true;
    }
    std::vector<Secret> secrets;
    try {
      secrets = operation.apply(machine, arguments);
    } catch (const tfhepp2::RangeError&) {
      if (must_refuse || operation.traits.may_refuse) return;
      throw;
    }
    if (must_refuse) throw WrongResult(spell(step) + " should throw RangeError");
    if (operation.traits.is_rounded) results = {rounded(step, arguments, results)};
    if (secrets.size() != results.size()) throw WrongResult(spell(step) + " gives a list of the wrong length");
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i].secret = secrets[i];
      values[step.name + i] = std::move(results[i]);
    }
    ++uses_[static_cast<std::size_t>(&operation - catalogue_->operations.data())];
  }

  /// The manual allows either neighbour, but the same one in every setting. So a plain simulator says which.
  Value rounded(const Step& step, std::vector<Argument> arguments, const std::vector<Value>& neighbours) {
    if (!plain_) plain_ = catalogue_->open({.catalogue = catalogue_});
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Parameter& parameter = step.operation->parameters[i];
      if (parameter.is_secret)
        arguments[i].secrets = catalogue_->input_of(parameter.type)->apply(*plain_, {&arguments[i], 1});
    }
    const Type& type = *neighbours[0].type;
    const Numbers got = type.decrypt(*plain_, step.operation->apply(*plain_, arguments)[0]);
    for (const Value& neighbour : neighbours) {
      if (neighbour.numbers == got) return neighbour;
    }
    throw WrongResult(spell(step) + " is " + spell(type, got) + ", and should be " +
                      spell(type, neighbours[0].numbers) + " or " + spell(type, neighbours[1].numbers));
  }

  const Catalogue* catalogue_;
  std::span<std::uint64_t> uses_;
  std::unique_ptr<Machine> machine_;
  std::unique_ptr<Machine> simulator_;
  std::unique_ptr<Machine> plain_;
};

}  // namespace programs
