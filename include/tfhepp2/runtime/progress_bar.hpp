#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>

#include "tfhepp2/base/os.hpp"
#include "tfhepp2/base/quantity.hpp"

namespace tfhepp2 {

/// A `RunOptions::progress` for terminals. It redraws one line, at most ten times a second, and ends it with the run:
///
///     sorting [############------------------] 41%, 12 s left
///
/// A run that takes under a tenth of a second draws nothing, so a bar may watch an eager evaluator too.
class ProgressBar {
 public:
  /// Draws on the standard error stream if that is a terminal, and otherwise nowhere.
  explicit ProgressBar(std::string label = {})
      : label_(std::move(label)), out_(detail::os::errors_go_to_terminal() ? &std::cerr : nullptr) {}

  /// Draws on a stream, which must outlive the bar.
  ProgressBar(std::string label, std::ostream& out) : label_(std::move(label)), out_(&out) {}

  /// A call with `done` at 0 starts the clock again.
  void operator()(std::uint64_t done, std::uint64_t all) {
    const Clock::time_point now = Clock::now();
    if (done == 0) start_ = drawn_ = now;
    const bool ended = done >= all;
    const bool is_due = now - drawn_ >= std::chrono::milliseconds(100) || (ended && width_ > 0);
    if (out_ == nullptr || !is_due) return;
    drawn_ = now;
    const double share = ended ? 1 : static_cast<double>(done) / static_cast<double>(all);
    const double seconds = std::chrono::duration<double>(now - start_).count();
    const auto filled = static_cast<std::size_t>(share * length);
    std::string line = label_ + (label_.empty() ? "[" : " [") + std::string(filled, '#') +
                       std::string(length - filled, '-') + "] " + std::to_string(static_cast<int>(100 * share)) + "%, ";
    line += ended ? detail::seconds_text(seconds) : detail::seconds_text(seconds / share - seconds) + " left";
    if (line.size() < width_) line.resize(width_, ' ');
    width_ = ended ? 0 : line.size();
    *out_ << '\r' + line + (ended ? "\n" : "") << std::flush;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t length = 30;

  std::string label_;
  std::ostream* out_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
  std::size_t width_ = 0;  ///< of the line that stands, which the next one must cover
};

}  // namespace tfhepp2
