// Runs seeded random programs against native C++, and prints the first that fails, shrunk.
// docs/internals/architecture.md says how to use and extend it.

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "generate.hpp"
#include "shrink.hpp"
#include "watchdog.hpp"

namespace {

using namespace programs;

constexpr std::string_view usage = R"(usage: random_programs [OPTION VALUE]...
  --keys simulated|tiny|secure   the simulator of three sets (default), or real keys of the tiny or the secure ones
  --device emulated|cuda         rotations on the emulation of a small GPU, or on a real one
  --first SEED                   of the first program (0)
  --count N                      at most so many programs (1000)
  --seconds N                    and for about so long
  --family NAME                  the theme of every program, such as sums
  --least-uses N                 fail unless each row of the catalogue gave results so often (0)
)";

struct Options {
  Mode mode = Mode::simulated;
  std::string keys = "simulated";
  std::string device;
  std::uint64_t first = 0;
  std::uint64_t count = 1000;
  std::uint64_t seconds = UINT32_MAX;
  std::string family;
  std::uint64_t least_uses = 0;

  /// The watchdog's limit, which is many times what the slowest program takes.
  [[nodiscard]] unsigned patience() const { return mode == Mode::simulated ? 20 : mode == Mode::tiny ? 100 : 3000; }

  [[nodiscard]] Setting setting(std::uint64_t seed) const {
    Setting own = setting_for(mode, seed);
    own.accelerator = device.empty() ? Accelerator::none : device == "cuda" ? Accelerator::cuda : Accelerator::emulated;
    return own;
  }

  /// The options that choose the program of a seed.
  [[nodiscard]] std::string spelled(std::uint64_t seed) const {
    return "--keys " + keys + (device.empty() ? "" : " --device " + device) + " --first " + std::to_string(seed) +
           (family.empty() ? "" : " --family '" + family + "'");
  }
};

std::uint64_t parse_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw std::invalid_argument(std::string(usage));
  return number;
}

Options parse(std::span<char*> words) {
  Options options;
  const auto& families = catalogues()[0].families;
  for (; words.size() >= 2; words = words.subspan(2)) {
    const std::string_view name = words[0];
    const std::string_view value = words[1];
    const auto is_named = [&](const Family& family) { return family.name == value; };
    if (name == "--keys" && (value == "simulated" || value == "tiny" || value == "secure")) {
      options.keys = value;
      options.mode = value == "simulated" ? Mode::simulated : value == "tiny" ? Mode::tiny : Mode::secure;
    } else if (name == "--device" && (value == "emulated" || value == "cuda")) {
      options.device = value;
    } else if (name == "--family" && std::any_of(families.begin(), families.end(), is_named)) {
      options.family = value;
    } else if (name == "--first") {
      options.first = parse_number(value);
    } else if (name == "--count") {
      options.count = parse_number(value);
    } else if (name == "--seconds") {
      options.seconds = parse_number(value);
    } else if (name == "--least-uses") {
      options.least_uses = parse_number(value);
    } else {
      break;
    }
  }
  if (words.empty()) return options;
  std::string message = std::string(usage) + "The families are:";
  for (const Family& family : families) message += " '" + family.name + "'";
  throw std::invalid_argument(message);
}

Program generate(const Options& options, std::uint64_t seed) {
  return Generator(options.setting(seed), seed, options.family).write();
}

void report(const Options& options, std::uint64_t seed, Failure failure) {
  std::cout << "The program of " << options.spelled(seed) << " fails: " << failure.message << '\n' << std::flush;
  Watchdog watchdog;
  const auto fails = [&](const Program& program) {
    const unsigned seconds = options.patience() / 20;  // each attempt that hangs takes all of it
    const auto again = watchdog.run(program.setting, 1, [&](std::uint64_t) { return program; }, seconds);
    if (!again || again->kind != failure.kind) return false;
    failure = *again;
    return true;
  };
  const Program program = generate(options, seed);
  if (!fails(program)) {
    std::cout << "It passes alone. Its evaluator had run the programs from --first "
              << std::max(options.first, seed - seed % seeds_per_setting) << " on.\n"
              << spell(program);
    return;
  }
  std::cout << "Shrunk:\n" << spell(Shrinker(program, fails).shrink()) << "  // " << failure.message << '\n';
}

/// A row that never runs tests nothing, as when its calls are always refused.
bool covers_rows(const Options& options, std::span<const std::uint64_t> uses) {
  const std::vector<Operation>& operations = catalogues()[0].operations;
  std::vector<std::uint64_t> by_row(operations.back().row + 1);
  for (std::size_t i = 0; i < operations.size(); ++i) by_row[operations[i].row] += uses[i];
  bool covers = true;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const std::size_t row = operations[i].row;
    if (by_row[row] >= options.least_uses || (i > 0 && operations[i - 1].row == row)) continue;
    std::cout << operations[i].text << " gave results " << by_row[row] << " times\n";
    covers = false;
  }
  return covers;
}

bool run(const Options& options) {
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  Watchdog watchdog;
  std::uint64_t done = 0;
  while (done < options.count && seconds() < static_cast<double>(options.seconds)) {
    const std::uint64_t first = options.first + done;
    const std::uint64_t count = std::min(seeds_per_setting - first % seeds_per_setting, options.count - done);
    const auto program = [&](std::uint64_t i) { return generate(options, first + i); };
    if (const auto failure = watchdog.run(options.setting(first), count, program, options.patience())) {
      report(options, first + std::min(failure->index, count - 1), *failure);
      return false;
    }
    done += count;
  }
  std::cout << done << " programs of " << options.spelled(options.first) << " passed in " << seconds() << " s\n";
  return covers_rows(options, watchdog.uses());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(parse({argv + 1, argv + argc})) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
