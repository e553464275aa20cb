#pragma once

// A random program as plain data. Nothing here knows a type of the library: a value is a list of exact numbers, beside
// a pointer that only the operations can read.

#include <tfhepp2/base/torus.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tfhepp2 {
class Device;
}

namespace programs {

using Number = tfhepp2::Int128;
using Numbers = std::vector<Number>;
using Secret = std::shared_ptr<const void>;

/// Native code throws this where the library must throw `RangeError`.
struct Refusal : std::exception {};

/// One number of a value. That of a `Fixed` counts in its units, and that of a `Text` has the first byte lowest.
struct Leaf {
  /// A `literal` is a clear integer of no particular type.
  enum Kind : std::uint8_t { integer, literal, flag, fixed, text };

  Kind kind = integer;
  unsigned bits = 64;
  bool is_signed = true;
  unsigned fraction = 0;

  /// The low bits of x, as an unsigned number.
  [[nodiscard]] Number pattern(Number x) const { return x & ((Number{1} << bits) - 1); }
  [[nodiscard]] Number least() const { return is_signed ? -(Number{1} << (bits - 1)) : 0; }
  [[nodiscard]] Number most() const { return least() + pattern(-1); }
  [[nodiscard]] Number wrap(Number x) const { return pattern(pattern(x) - least()) + least(); }
  [[nodiscard]] Number fit(Number x) const { return wrap(x) == x ? x : throw Refusal(); }
};

/// A clear `double` is a multiple of 2^-10, which is finer than any `Fixed` here.
inline constexpr unsigned real_fraction = 10;

inline std::string string_of(Number text) {
  std::string bytes;
  for (; text != 0; text >>= 8) bytes += static_cast<char>(text & 255);
  return bytes;
}

inline Number number_of(std::string_view text) {
  return text.empty() ? 0 : number_of(text.substr(1)) << 8 | static_cast<unsigned char>(text[0]);
}

/// A client and its evaluator.
class Machine {
 public:
  virtual ~Machine() = default;
  [[nodiscard]] virtual std::uint64_t rotations() const = 0;
  /// Withdraws a request to stop, and returns whether there was one.
  virtual bool resume() = 0;
};

struct Type {
  std::string name;
  std::vector<Leaf> leaves;
  Numbers (*decrypt)(Machine&, const Secret&) = nullptr;
};

struct Parameter {
  const Type* type = nullptr;
  bool is_secret = true;
  bool is_list = false;  ///< all lists of one call have one length
};

/// What an operation gets for a parameter. The elements of a list stand end to end.
struct Argument {
  Numbers numbers;
  std::vector<Secret> secrets;
};
using Arguments = std::span<const Argument>;

struct Traits {
  double weight = 1;         ///< how often it is drawn, within its family
  bool is_steep = false;     ///< its cost grows as the square of the width, so wide types get it less often
  std::size_t longest = 6;   ///< of its lists
  bool needs_keys = false;   ///< `Keys::large_tables`
  bool may_refuse = false;   ///< it may throw `RangeError` for reasons that native code does not model
  bool is_rounded = false;   ///< native code gives two neighbours, and the result is either
  bool is_input = false;     ///< it encrypts its one clear argument
  std::size_t threads = 64;  ///< the most that its evaluator may have
};

struct Operation {
  std::string text;  ///< C++ on the arguments a, b and c, the subject's type T and the result's type U
  const Type* subject = nullptr;
  std::vector<Parameter> parameters;
  std::vector<const Type*> results;  ///< the last one repeats in a list
  /// The exact results, end to end and not yet wrapped.
  Numbers (*native)(const Leaf& subject, Arguments) = nullptr;
  std::vector<Secret> (*apply)(Machine&, Arguments) = nullptr;
  Traits traits;
  std::size_t family = 0;
  std::size_t row = 0;  ///< which its other types and forms share
};

struct Family {
  std::string name;
  /// How often a program has it as a theme, and its share of the steps if not.
  double theme = 1;
  double background = 0;
};

struct Setting;

/// The operations on one parameter set.
struct Catalogue {
  std::string set;
  std::unique_ptr<Machine> (*open)(const Setting&) = nullptr;
  std::vector<Family> families;
  std::vector<Operation> operations;

  [[nodiscard]] const Operation* input_of(const Type* type) const {
    for (const Operation& operation : operations) {
      if (operation.traits.is_input && operation.results[0] == type) return &operation;
    }
    throw std::logic_error("no row makes an input of the type " + type->name);
  }
};

/// Those of `TinyStandard`, `Integers` and `FastIntegers`, which have the same rows.
const std::vector<Catalogue>& catalogues();

enum class Accelerator : std::uint8_t { none, emulated, cuda };

/// Opens it on the first call. The emulation has the kernels of the sets of the catalogues.
const tfhepp2::Device* device_of(Accelerator accelerator);

struct Setting {
  const Catalogue* catalogue = nullptr;
  std::uint8_t key = 0;  ///< its seed, or 0 for the simulator
  bool large_tables = false;
  std::size_t threads = 1;
  bool deferred = false;
  bool smoothie = true;
  bool head_start = true;
  bool is_request = false;  ///< whether inputs come by `encrypt_compact`, and results go by `pack`
  bool has_forms = false;   ///< whether other inputs are more than digits
  bool quiet = false;
  bool is_public = false;  ///< whether a public key encrypts those of a request
  Accelerator accelerator = Accelerator::none;

  friend bool operator==(const Setting&, const Setting&) = default;
};

/// Values are numbered, and each is assigned once.
using Name = std::size_t;

struct Operand {
  Numbers clear;
  std::vector<Name> names;
};

/// A step whose operands are missing is skipped, so a program stays valid whatever is taken out of it.
struct Step {
  enum Kind : std::uint8_t { call, check, drop };

  Kind kind = call;
  Name name = 0;  ///< of the value that is checked or dropped, or of the first result
  const Operation* operation = nullptr;
  std::vector<Operand> operands = {};
};

struct Program {
  Setting setting;
  std::vector<Step> steps;
};

struct Value {
  const Type* type = nullptr;  ///< null if there is no such value now
  Numbers numbers;
  Secret secret;
};

/// The values of a program, by their names.
class Values {
 public:
  Value& operator[](Name name) {
    if (name >= values_.size()) values_.resize(name + 1);
    return values_[name];
  }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

  /// Returns false if an operand is missing.
  bool gather(std::vector<Argument>& arguments, const Step& step) {
    for (const Operand& operand : step.operands) {
      Argument& argument = arguments.emplace_back();
      argument.numbers = operand.clear;
      for (const Name name : operand.names) {
        const Value& value = (*this)[name];
        if (value.type == nullptr) return false;
        argument.numbers.insert(argument.numbers.end(), value.numbers.begin(), value.numbers.end());
        argument.secrets.push_back(value.secret);
      }
    }
    return true;
  }

 private:
  std::vector<Value> values_;
};

/// The results by native code, wrapped to their types. Throws `Refusal`.
inline std::vector<Value> native_results(const Operation& operation, Arguments arguments) {
  const Numbers numbers = operation.native(operation.subject->leaves[0], arguments);
  std::vector<Value> results;
  for (std::size_t next = 0; next < numbers.size();) {
    const Type* type =
        results.size() < operation.results.size() ? operation.results[results.size()] : operation.results.back();
    Value& value = results.emplace_back();
    value.type = type;
    for (const Leaf& leaf : type->leaves) value.numbers.push_back(leaf.wrap(numbers.at(next++)));
  }
  return results;
}

}  // namespace programs
