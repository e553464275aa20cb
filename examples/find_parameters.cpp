// Searches for the fastest parameter set that meets a request, and prints it as a struct to paste into a program.

#include <tfhepp2/params/describe.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "support/arguments.hpp"
#include "support/parameter_search.hpp"

namespace {

using namespace tfhepp2;
using example::parse_number;
using example::UsageError;

constexpr std::string_view usage = R"(usage: find_parameters --message-bits BITS [OPTION VALUE]...
  --message-bits BITS        bits in a message
  --carry-bits BITS          further bits that a table reads (0)
  --norm NORM                2-norm of the sums that enter a table (3, which adding Small values needs;
                             for 2 message and 2 carry bits 5, which integers need)
  --security BITS            least security (128)
  --failure RATE             most failures per bootstrap, as 2^-128, -128 or 1e-40 (2^-128)
  --torus BITS               the ring's word: 32, 64 or 128 (64)
  --optimize GOAL            single, batch or both (both)
  --max-key-mb MB            largest stored server key
  --max-rotation-variance V  largest variance of a bootstrap's output
  --max-unfolding BITS       1 for the plain rotation only (3)
  --compensation on|off      mean compensation (on)
  --blocks SIZE              a block-binary LWE key, in blocks of 2 to 4, and a capped ring key (none)
  --key-switch table|ring    by a table of LWE samples, or through a ring (table)
  --max-extension TIMES      how far the rotation may be extended: 1, 2, 4 or 8 (1)
  --trim-rotation on|off     whether the rotation key may have short words (off)
  --name NAME                the struct's name (MyParams)
)";

struct Options {
  example::Request request;
  std::string name = "MyParams";
  bool has_norm = false;
};

double parse_failure(std::string_view text) {
  if (text.starts_with("2^") || text.starts_with('-')) {
    return parse_number("the exponent of --failure", text.substr(text.starts_with('-') ? 0 : 2), -1000.0, -1.0);
  }
  return std::log2(parse_number("--failure, unless written as 2^-128,", text, 1e-300, 0.5));
}

/// The place of `value` among `choices`.
unsigned parse_choice(std::string_view option, std::string_view value,
                      std::initializer_list<std::string_view> choices) {
  const auto* found = std::find(choices.begin(), choices.end(), value);
  if (found != choices.end()) return static_cast<unsigned>(found - choices.begin());
  std::string list;
  for (const std::string_view choice : choices) list.append(list.empty() ? "" : ", ").append(choice);
  throw UsageError(std::string(option) + " must be one of " + list + ", not '" + std::string(value) + "'");
}

std::string parse_name(std::string_view text) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  // A capital first letter rules out every keyword; a struct may not share the name of a member type.
  constexpr std::array members{"Lwe",      "Ring",     "RotationGadget", "KeySwitchGadget",
                               "Encoding", "Rotation", "TraceGadget",    "CircuitSet"};
  if (text.empty() || std::isupper(static_cast<unsigned char>(text[0])) == 0 ||
      !std::all_of(text.begin(), text.end(), allowed) ||
      std::find(members.begin(), members.end(), text) != members.end()) {
    throw UsageError("--name must be a C++ name that starts with a capital and is not that of a member, not '" +
                     std::string(text) + "'");
  }
  return std::string(text);
}

void set_option(Options& options, std::string_view option, std::string_view value) {
  example::Request& request = options.request;
  if (option == "--message-bits") {
    request.encoding.message_bits = parse_number(option, value, 1U, 13U);
  } else if (option == "--carry-bits") {
    request.encoding.carry_bits = parse_number(option, value, 0U, 12U);
  } else if (option == "--norm") {
    request.encoding.max_norm = parse_number(option, value, 1.0, 1e9);
    options.has_norm = true;
  } else if (option == "--security") {
    request.security_bits = parse_number(option, value, 1.0, 1000.0);
  } else if (option == "--failure") {
    request.log2_failure = parse_failure(value);
  } else if (option == "--torus") {
    request.torus_bits = 32U << parse_choice(option, value, {"32", "64", "128"});
  } else if (option == "--optimize") {
    request.batch_weight = 0.5 * parse_choice(option, value, {"single", "both", "batch"});
  } else if (option == "--max-key-mb") {
    request.max_stored_bytes = 1e6 * parse_number(option, value, 0.0, 1e6);
  } else if (option == "--max-rotation-variance") {
    request.max_rotation_variance = parse_number(option, value, 0.0, 1.0);
  } else if (option == "--max-unfolding") {
    request.max_unfolding = parse_number(option, value, 1U, 4U);
  } else if (option == "--compensation") {
    request.compensate = parse_choice(option, value, {"off", "on"}) == 1;
  } else if (option == "--blocks") {
    request.block = parse_number(option, value, 2U, 4U);
  } else if (option == "--key-switch") {
    request.through_ring = parse_choice(option, value, {"table", "ring"}) == 1;
  } else if (option == "--max-extension") {
    request.max_extension = 1U << parse_choice(option, value, {"1", "2", "4", "8"});
  } else if (option == "--trim-rotation") {
    request.trim_rotation = parse_choice(option, value, {"off", "on"}) == 1;
  } else if (option == "--name") {
    options.name = parse_name(value);
  } else {
    throw UsageError("there is no option '" + std::string(option) + "'");
  }
}

bool holds_digits(const EncodingShape& encoding) { return encoding.message_bits == 2 && encoding.carry_bits == 2; }

Options parse(const example::Arguments& arguments) {
  Options options;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    if (const std::size_t equals = argument.find('='); equals != std::string_view::npos) {
      set_option(options, argument.substr(0, equals), argument.substr(equals + 1));
    } else {
      set_option(options, argument, ++i < arguments.size() ? arguments[i] : "");
    }
  }
  if (options.request.encoding.message_bits == 0) throw UsageError("--message-bits is required");
  if (holds_digits(options.request.encoding) && !options.has_norm) options.request.encoding.max_norm = 5;
  return options;
}

void print_key(const LweShape& key) {
  std::cout << "    using Torus = "
            << (key.modulus_bits > 64 ? "tfhepp2::Uint128"
                                      : "std::uint" + std::to_string(std::lround(key.modulus_bits)) + "_t")
            << ";\n    static constexpr double noise_stddev = " << std::setprecision(4) << key.noise_stddev << ";\n";
  if (key.secret.block > 1) {
    std::cout << "    using Secret = tfhepp2::secret::BlockBinary<" << key.secret.block << ">;\n";
  } else if (key.secret.capped) {
    std::cout << "    using Secret = tfhepp2::secret::Capped<tfhepp2::secret::"
              << (key.secret.is_binary() ? "Binary" : "Ternary") << ">;\n";
  }
}

void print_gadget(std::string_view name, const GadgetShape& gadget) {
  std::cout << "  using " << name << " = tfhepp2::Gadget<" << gadget.base_bits << ", " << gadget.levels
            << (gadget.key_words == KeyWords::trimmed ? ", tfhepp2::KeyWords::trimmed" : "")
            << (gadget.key_rows == KeyRows::through_ring ? ", tfhepp2::KeyRows::through_ring" : "") << ">;\n";
}

void print_encoding(const EncodingShape& encoding) {
  if (encoding.max_norm == std::floor(encoding.max_norm)) {
    std::cout << "  using Encoding = tfhepp2::Blocks<" << encoding.message_bits << ", " << encoding.carry_bits << ", "
              << std::lround(encoding.max_norm) << ">;\n";
  } else {
    std::cout << "  struct Encoding : tfhepp2::Blocks<" << encoding.message_bits << ", " << encoding.carry_bits
              << "> {\n    static constexpr double max_norm = " << std::setprecision(15) << encoding.max_norm
              << ";\n  };\n";
  }
}

void print_struct(const std::string& name, const SetShape& set, const std::optional<GadgetShape>& trace) {
  const RotationShape& rotation = set.rotation;
  std::cout << "struct " << name << " {\n  struct Lwe {\n";
  print_key(rotation.lwe);
  std::cout << "    static constexpr std::size_t dimension = " << rotation.lwe.dimension
            << ";\n  };\n  struct Ring {\n";
  print_key(rotation.ring.lwe);
  if (rotation.ring.by_limbs) std::cout << "    using Backend = tfhepp2::backend::Limbs;\n";
  std::cout << "    static constexpr std::size_t degree = " << rotation.ring.degree
            << ";\n    static constexpr std::size_t rank = " << rotation.ring.rank() << ";\n  };\n";
  const std::string mean = rotation.compensation == Compensation::mean ? "tfhepp2::Compensation::mean" : "";
  if (rotation.blockwise) {
    std::cout << "  using Rotation = tfhepp2::rotation::Blockwise<"
              << (rotation.extension > 1 ? std::to_string(rotation.extension) : "") << ">;\n";
  } else if (rotation.unfolding > 1) {
    std::cout << "  using Rotation = tfhepp2::rotation::Unfolded<" << rotation.unfolding << (mean.empty() ? "" : ", ")
              << mean << ">;\n";
  } else if (!mean.empty()) {
    std::cout << "  using Rotation = tfhepp2::rotation::Cggi<" << mean << ">;\n";
  }
  print_gadget("RotationGadget", rotation.gadget);
  print_gadget("KeySwitchGadget", set.key_switch);
  print_encoding(set.encoding);
  if (trace) print_gadget("TraceGadget", *trace);
  if (set.compensation == Compensation::none) {
    std::cout << "  static constexpr auto compensation = tfhepp2::Compensation::none;\n";
  }
  if (std::min(security::bits(rotation.lwe), security::bits(rotation.ring.lwe)) < 128) {
    std::cout << "  static constexpr bool allow_low_security = true;\n";
  }
  if (noise_model::log2_set_failure(noise_model::budget(set, noise_model::blind_rotation(rotation)), set.encoding) >
      -64) {
    std::cout << "  static constexpr bool allow_high_failure = true;\n";
  }
  std::cout << "};\n";
}

void find_set(const example::Arguments& arguments) {
  const Options options = parse(arguments);
  const example::ParameterSearch search(options.request);
  if (!search.knows_keys()) {
    throw std::runtime_error(
        "no set: the security model knows no binary LWE key that strong; ask for at most 192 bits");
  }
  const auto& set = search.best();
  if (!set) {
    throw std::runtime_error(
        "no set with a ring degree up to 16384 meets this request; ask for fewer bits, a smaller norm, a higher "
        "failure rate, a wider torus or looser limits");
  }
  const auto trace = example::ParameterSearch::trace_gadget(*set);
  print_struct(options.name, *set, trace);
  if (holds_digits(set->encoding) && set->encoding.max_norm < 5)
    std::cout << "// Integers need a --norm of 5 or more, so this set is for bits and Small values only.\n";
  std::istringstream report(
      describe(*set, noise_model::blind_rotation(set->rotation), set->rotation.key_count(), trace));
  for (std::string line; std::getline(report, line);) std::cout << "// " << line << '\n';
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, find_set); }
