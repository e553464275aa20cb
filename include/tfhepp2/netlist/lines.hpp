#pragma once

// The text of a netlist, line by line, and errors that say where.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail {

inline constexpr std::size_t most_netlist_bytes = std::size_t{1} << 30U;
/// The most wires, counting those that a wide cover or a sub-circuit turns into.
inline constexpr std::size_t most_netlist_wires = std::size_t{1} << 25U;
/// The most input bits, and the most output bits.
inline constexpr std::size_t most_netlist_ports = std::size_t{1} << 20U;

/// A line of a file, whose name outlives it.
struct Place {
  std::string_view file;
  std::uint32_t line = 0;

  template <class Fault = CorruptFileError>
  [[noreturn]] void fail(const std::string& message) const {
    throw Fault(std::string(file) + ":" + std::to_string(line) + ": " + message);
  }

  void limit(std::uint64_t count, std::size_t most, const char* what) const {
    if (count > most) fail<SizeLimitError>("a netlist has at most " + std::to_string(most) + " " + what);
  }
};

class Lines {
 public:
  static constexpr std::string_view blanks = " \t\f\v";

  Lines(std::string_view text, std::string_view file) : place{file}, rest(text) {
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);  // the byte order mark of UTF-8
  }

  Place place;  ///< where the current line starts
  std::vector<std::string_view> words;
  std::string_view rest;  ///< all that follows the current line

  /// Moves to the next line that has words, and returns whether there is one. A comment runs from # to the end of its
  /// line, and a backslash there joins the next line.
  bool next() {
    words.clear();
    for (bool is_continued = false; !rest.empty() && (words.empty() || is_continued);) {
      std::string_view line = take_line();
      if (words.empty()) place.line = taken_;
      line = trimmed(line.substr(0, line.find('#')));
      is_continued = line.ends_with('\\');
      if (is_continued) line = trimmed(line.substr(0, line.size() - 1));
      while (!line.empty()) {
        words.push_back(line.substr(0, line.find_first_of(blanks)));
        line = trimmed(line.substr(words.back().size()));
      }
    }
    return !words.empty();
  }

  /// `next`, where the file must go on.
  void expect(const std::string& what) {
    if (!next()) place.fail("the file ends before " + what);
  }

  /// Moves to the next line, whatever it holds, and returns it without the blanks around it.
  std::string_view next_whole() {
    place.line = taken_ + 1;
    return trimmed(take_line());
  }

  [[nodiscard]] std::uint64_t number(std::string_view word) const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || end != word.data() + word.size())
      place.fail("expected a whole number below 2^64, found " + in_quotes(word));
    return value;
  }

  void require_words(std::size_t least, std::size_t most, const std::string& what) const {
    if (words.size() < least || words.size() > most)
      place.fail("expected " + what + ", found a line of " + std::to_string(words.size()) + " words");
  }

  static std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
  }

 private:
  std::string_view take_line() {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(std::min<std::size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
    ++taken_;
    return line;
  }

  std::uint32_t taken_ = 0;
};

}  // namespace tfhepp2::detail
