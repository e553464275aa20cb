#pragma once

// The records of a CSV file in UTF-8, by libcsv.

#include <csv.h>

#include <cstddef>
#include <deque>
#include <filesystem>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace example {

using Cells = std::vector<std::string>;

/// It reads no further than it must, so a program can answer each line of a pipe at once.
class CsvRecords {
 public:
  static constexpr std::size_t longest_record = std::size_t{1} << 24U;

  explicit CsvRecords(std::istream& in) : in_(&in), buffer_(longest_record + 1) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_blk_size(&parser_, 1U << 16U);
  }
  CsvRecords(const CsvRecords&) = delete;
  CsvRecords& operator=(const CsvRecords&) = delete;
  ~CsvRecords() { csv_free(&parser_); }

  /// The line on which the last record started, or the one that is being read.
  [[nodiscard]] std::size_t line() const { return start_; }
  [[nodiscard]] bool follows_blank() const { return blank_ + 1 == start_; }
  [[nodiscard]] char delimiter() const { return delimiter_; }

  /// False at the end. Blank lines are no records. Throws `std::runtime_error`.
  bool next(Cells& cells) {
    for (std::size_t size = 0; ready_.empty() && !is_done_; size = is_open_ ? size : 0) {
      if (!is_open_) start_ = lines_ + 1;
      size += read_line();
      if (size > longest_record) throw std::runtime_error("a quote is not closed within 16 MB");
    }
    if (ready_.empty()) return false;
    cells = std::move(ready_.front());
    ready_.pop_front();
    return true;
  }

 private:
  static void add_cell(void* bytes, std::size_t size, void* self) {
    static_cast<CsvRecords*>(self)->cells_.emplace_back(size == 0 ? "" : static_cast<const char*>(bytes), size);
  }
  static void end_record(int /*end*/, void* self) {
    auto& records = *static_cast<CsvRecords*>(self);
    records.ready_.push_back(std::exchange(records.cells_, {}));
  }

  /// The first of these that a line has outside quotes. A file with semicolons may have commas in its numbers.
  static char delimiter_of(std::string_view line) {
    std::string plain;
    bool is_quoted = false;
    for (const char c : line) {
      is_quoted = is_quoted != (c == '"');
      if (!is_quoted) plain += c;
    }
    for (const char candidate : {';', '\t'}) {
      if (plain.find(candidate) != std::string::npos && (candidate == ';' || plain.find(",\t") == std::string::npos))
        return candidate;
    }
    return ',';
  }

  /// Returns its length.
  std::size_t read_line() {
    if (in_->peek() == std::istream::traits_type::eof()) {
      if (in_->bad()) throw std::runtime_error("it cannot be read");
      is_done_ = true;
      if (csv_fini(&parser_, add_cell, end_record, this) != 0) throw std::runtime_error("a quote is not closed");
      return 0;
    }
    if (!in_->getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size())))
      throw std::runtime_error("it is longer than 16 MB");
    std::string line(buffer_.data(), static_cast<std::size_t>(in_->gcount()) - (in_->eof() ? 0 : 1));
    if (++lines_ == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);  // as spreadsheets save it
    try {
      std::ignore = std::filesystem::path(std::u8string(line.begin(), line.end())).u32string();
    } catch (const std::runtime_error&) {
      start_ = lines_;
      throw std::runtime_error("the text is not UTF-8: save the table in that encoding");
    }
    if (!is_open_ && line.find_first_not_of(" \r") == std::string::npos) {
      blank_ = lines_;
      return 0;
    }
    if (delimiter_ == 0) {
      const bool is_hint = line.starts_with("sep=") && line.size() > 4 && line.size() < 7;  // Excel's
      delimiter_ = is_hint ? line[4] : delimiter_of(line);
      csv_set_delim(&parser_, static_cast<unsigned char>(delimiter_));
      if (is_hint) return 0;
    }
    line += '\n';
    if (csv_parse(&parser_, line.data(), line.size(), add_cell, end_record, this) != line.size())
      throw std::runtime_error("column " + std::to_string(cells_.size() + 1) + " has a quote within its text");
    is_open_ = ready_.empty();
    return line.size();
  }

  std::istream* in_;
  std::vector<char> buffer_;
  csv_parser parser_{};
  char delimiter_ = 0;
  std::size_t lines_ = 0;
  std::size_t start_ = 0;
  std::size_t blank_ = 0;  ///< the last such line
  bool is_open_ = false;   ///< whether a quoted cell goes on in the next line
  bool is_done_ = false;
  Cells cells_;
  std::deque<Cells> ready_;
};

}  // namespace example
