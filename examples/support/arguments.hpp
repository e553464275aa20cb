#pragma once

// What the example programs share: parsing numbers, and turning an exception into a message and an exit status.

#include <charconv>
#include <exception>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace example {

/// The command line is wrong: the exit status is 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Arguments = std::vector<std::string_view>;

/// Throws `UsageError`, naming `what`, unless all of `text` is a number from `least` to `most`.
template <class Number>
Number parse_number(std::string_view what, std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && value >= least && value <= most) return value;
  std::ostringstream message;
  message << what << " must be a " << (std::is_integral_v<Number> ? "whole " : "") << "number from " << least << " to "
          << most << ", not '" << text << "'";
  throw UsageError(message.str());
}

/// Runs `body(arguments)`, or prints `usage` for --help.
template <class Body>
int run(int argc, char** argv, std::string_view usage, const Body& body) noexcept {
  try {
    const Arguments arguments(argv + 1, argv + argc);
    for (const std::string_view argument : arguments) {
      if (argument != "--help" && argument != "-h") continue;
      std::cout << usage;
      return 0;
    }
    body(arguments);
    return 0;
  } catch (const UsageError& error) {
    std::cerr << "error: " << error.what() << "\n\n" << usage;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace example
