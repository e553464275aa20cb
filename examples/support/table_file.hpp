#pragma once

// Reads a text of rows, whose fields are split by commas or by spaces.

#include <algorithm>
#include <cstddef>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"

namespace example {

/// Calls `visit(fields)` for each line that is not blank. A line with a comma is split at those, and any other at its
/// spaces. An error in a line is thrown again with the line's number.
template <class Visit>
void for_each_row(std::istream& in, const std::string& name, const Visit& visit) {
  constexpr std::size_t longest_line = std::size_t{1} << 24U;
  constexpr std::string_view spaces = " \t\r";
  const auto trimmed = [&](std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
    return text.substr(0, text.find_last_not_of(spaces) + 1);
  };
  std::vector<char> buffer(longest_line + 1);
  for (std::size_t number = 1; in.peek() != std::istream::traits_type::eof(); ++number) {
    try {
      if (!in.getline(buffer.data(), static_cast<std::streamsize>(buffer.size())))
        throw std::runtime_error("it is longer than 16 MB");
      std::string_view rest(buffer.data(), static_cast<std::size_t>(in.gcount()) - (in.eof() ? 0 : 1));
      if (number == 1 && rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);  // as spreadsheets save it
      rest = trimmed(rest);
      if (rest.empty()) continue;
      const std::string_view separators = rest.find(',') != std::string_view::npos ? "," : spaces;
      Arguments fields;
      for (std::size_t end = 0; end != std::string_view::npos; rest = trimmed(rest.substr(end + 1))) {
        end = rest.find_first_of(separators);
        fields.push_back(trimmed(rest.substr(0, end)));
      }
      visit(fields);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(name + ", line " + std::to_string(number) + ": " + error.what());
    }
  }
  if (in.bad()) throw std::runtime_error("cannot read " + name);
}

inline void require_fields(const Arguments& fields, std::size_t count) {
  if (fields.size() != count)
    throw std::runtime_error("expected " + std::to_string(count) + " values, found " + std::to_string(fields.size()));
}

}  // namespace example
