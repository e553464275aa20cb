#pragma once

// A table as pandas, R and spreadsheets save it: with or without a header, in which the columns may have another case
// or order, and others among them.

#include <tfhepp2/model/codes.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <iterator>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "csv_records.hpp"

namespace example {

/// Without the case of ASCII letters. LightGBM writes each space of a name as an underscore, and R as a point.
inline std::string folded(std::string text) {
  for (char& c : text) c = c == ' ' || c == '_' ? '.' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

inline std::string excerpt(const std::string& text) { return "'" + text.substr(0, 40) + "'"; }

/// NaN for a cell that is empty, or that says so.
inline std::optional<double> number_in(const std::string& text) {
  constexpr std::array absent{"", "na", "n/a", "#n/a", "<na>", "null", "none", "?"};
  const std::string word = folded(text);
  if (std::ranges::count(absent, word) > 0) return std::nan("");
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  double value = 0;
  const char* first = text.data() + (text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  const auto [end, error] = std::from_chars(first, text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Whether a number has one to three digits before its point, and three after it.
inline bool may_be_grouped(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  return number.size() > 4 && number.size() < 8 && number[0] != '0' && number[number.size() - 4] == '.';
}

/// The cells of each row are numbered as the wanted columns are.
class Table {
 public:
  using Names = std::vector<tfhepp2::FeatureName>;

  /// It has so many columns that matter, with these names if they have any.
  Table(std::istream& in, std::string title, std::size_t count, Names names)
      : records_(in), title_(std::move(title)), names_(std::move(names)), width_(count) {
    while (columns_.size() < count) columns_.push_back(columns_.size());
  }

  /// Those that it was given, or else those of its header.
  [[nodiscard]] const Names& names() const { return names_; }

  /// An error of `visit` is thrown again with its line, and with the column of a `FeatureError`.
  void for_each_row(const std::function<void()>& visit) {
    try {
      for (bool is_first = true; records_.next(cells_); is_first = false) {
        if (cells_.size() == 1 && width_ > 1 && !cells_[0].empty()) split_at_spaces();
        if (is_first && take_header()) continue;
        if (!is_first && width_ == 1 && records_.follows_blank())
          throw std::runtime_error("the blank line before it may be a missing value: write NA there, or remove it");
        if (cells_.size() != width_)
          throw std::runtime_error("expected " + std::to_string(width_) + " values, found " +
                                   std::to_string(cells_.size()));
        try {
          visit();
        } catch (const tfhepp2::FeatureError& error) {
          fail(error.feature, error.what());
        }
      }
    } catch (const CellError& error) {
      throw std::runtime_error(title_ + ", line " + std::to_string(records_.line()) + ", " + error.what());
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(title_ + ", line " + std::to_string(records_.line()) + ": " + error.what());
    }
  }

  // These are for `visit`.

  [[noreturn]] void fail(std::size_t i, const std::string& fault) const {
    const std::string name = names_.empty() ? "" : " (" + names_[i].name + ")";
    throw CellError("column " + std::to_string(columns_[i] + 1) + name + ": " + fault);
  }

  [[nodiscard]] const std::string& text(std::size_t i) const { return cells_[columns_[i]]; }
  [[nodiscard]] bool is_blank() const { return std::ranges::all_of(cells_, &std::string::empty); }

  /// NaN if it is missing. A category is its index.
  double number(std::size_t i) {
    const std::vector<std::string> no_categories;
    const std::vector<std::string>& categories = names_.empty() ? no_categories : names_[i].categories;
    const auto index = [&](auto found) { return static_cast<double>(found - categories.begin()); };
    if (const auto found = std::ranges::find(categories, text(i)); found != categories.end()) return index(found);
    const std::optional<double> value = number_in(with_point(i));
    if (categories.empty() && !value) fail(i, excerpt(text(i)) + " is not a number");
    if (value && (categories.empty() || std::isnan(*value))) return *value;
    // A cell without quotes has lost the spaces around it, and a model's file may have rounded a number to a float.
    const auto found = std::ranges::find_if(categories, [&](const std::string& name) {
      const std::optional<double> own = number_in(name);
      if (value && own) return *value == *own || (*own != std::floor(*own) && std::abs(*value / *own - 1) < 1e-7);
      const std::size_t first = std::min(name.find_first_not_of(' '), name.size());
      return name.substr(first, name.find_last_not_of(' ') + 1 - first) == text(i);
    });
    if (found == categories.end())
      fail(i, excerpt(text(i)) + " is none of the model's categories, such as " + excerpt(categories[0]));
    return index(found);
  }

  std::uint32_t whole_number(std::size_t i, std::uint32_t most) {
    const double value = number_in(with_point(i)).value_or(-1);
    if (std::isnan(value) || value < 0 || value > most || value != std::floor(value))
      fail(i, "expected a whole number from 0 to " + std::to_string(most) + ", not " + excerpt(text(i)));
    return static_cast<std::uint32_t>(value);
  }

 private:
  struct CellError : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  void split_at_spaces() {
    std::istringstream words(cells_[0]);
    cells_.assign(std::istream_iterator<std::string>(words), {});
  }

  /// Where commas do not split the cells, they may be decimal marks.
  [[nodiscard]] std::string with_point(std::string cell) const {
    if (records_.delimiter() != ',') std::ranges::replace(cell, ',', '.');
    return cell;
  }

  /// The same for a cell of the row. With both marks in one file, one of them separates thousands.
  std::string with_point(std::size_t i) {
    std::string plain = with_point(text(i));
    const std::size_t mark = plain.find('.');
    if (mark == std::string::npos || !number_in(plain)) return plain;
    if (mark_ != 0 && mark_ != text(i)[mark])
      fail(i, excerpt(text(i)) +
                  " has another decimal mark than the numbers before it: save them without separators of thousands");
    // Spreadsheets that split cells by semicolons group digits by points, and those that use tabs do so by commas.
    const char grouping = records_.delimiter() == ';' ? '.' : ',';
    const auto settles = [&](const std::string& cell) {
      return cell.find(grouping) != std::string::npos && number_in(with_point(cell)) &&
             !may_be_grouped(with_point(cell));
    };
    if (mark_ == 0 && text(i)[mark] == grouping && std::ranges::none_of(cells_, settles))
      fail(i, excerpt(text(i)) + " may have a separator of thousands: save numbers without one");
    mark_ = text(i)[mark];
    return plain;
  }

  /// Whether a cell can only be data.
  [[nodiscard]] bool is_data(const std::string& cell) const {
    const auto has_it = [&](const tfhepp2::FeatureName& own) { return std::ranges::count(own.categories, cell) > 0; };
    return !cell.empty() && (number_in(with_point(cell)) || std::ranges::any_of(names_, has_it));
  }

  /// pandas heads the columns that have no names with their numbers.
  [[nodiscard]] bool counts_columns(std::size_t first) const {
    std::size_t column = first;
    while (column < cells_.size() && cells_[column] == std::to_string(column - first)) ++column;
    return column == cells_.size() && column - first == width_;
  }

  /// Whether the first record is a header. If so, it finds the columns.
  bool take_header() {
    if (width_ > 1 && counts_columns(0))
      throw std::runtime_error("this looks like a header that numbers the columns: remove it, or write its 0 as 0.0");
    const std::size_t first = cells_[0].empty() || cells_[0] == "Unnamed: 0" ? 1 : 0;  // after pandas' index
    std::multimap<std::string, std::size_t> places;
    for (std::size_t i = 0; i < cells_.size(); ++i) places.emplace(folded(cells_[i]), i);
    const auto is_there = [&](const tfhepp2::FeatureName& own) { return places.contains(folded(own.name)); };
    const bool is_numbered = first == 1 && counts_columns(1);
    if (!is_numbered && (names_.empty() || !std::ranges::all_of(names_, is_there)) &&
        (is_blank() || std::ranges::any_of(cells_, [&](const std::string& cell) { return is_data(cell); })))
      return false;

    width_ = cells_.size();
    if (!is_numbered && !names_.empty()) {
      for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i] = column_called(names_[i].name, places);
      return true;
    }
    if (width_ != columns_.size() && width_ != first + columns_.size()) {
      throw std::runtime_error("the header has " + std::to_string(width_ - first) + " columns, and the model takes " +
                               std::to_string(columns_.size()) + ", for which it has no names");
    }
    for (std::size_t& column : columns_) {
      column += width_ - columns_.size();
      if (!is_numbered) names_.push_back({cells_[column]});
    }
    return true;
  }

  /// One in just that case goes before the others.
  [[nodiscard]] std::size_t column_called(const std::string& name,
                                          const std::multimap<std::string, std::size_t>& places) const {
    const auto [first, last] = places.equal_range(folded(name));
    if (first == last) throw std::runtime_error("the header has no column " + excerpt(name));
    const auto is_exact = [&](const auto& place) { return cells_[place.second] == name; };
    if (std::count_if(first, last, is_exact) == 1) return std::find_if(first, last, is_exact)->second;
    if (std::next(first) != last) {
      throw CellError("column " + std::to_string(std::next(first)->second + 1) + ": " + excerpt(name) +
                      " is the name of column " + std::to_string(first->second + 1) + " too");
    }
    return first->second;
  }

  CsvRecords records_;
  std::string title_;
  Names names_;
  std::size_t width_;                 ///< the cells of a record
  std::vector<std::size_t> columns_;  ///< the place of each wanted one
  Cells cells_;
  char mark_ = 0;  ///< the decimal mark so far
};

}  // namespace example
