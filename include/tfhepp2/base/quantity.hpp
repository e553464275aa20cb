#pragma once

// Counts, times and sizes, as people read them.

#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>

namespace tfhepp2::detail {

/// With a comma between thousands.
inline std::string count_text(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

/// With one decimal below ten, and none above.
inline std::string amount_text(double amount, const char* unit) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::fixed << std::setprecision(amount < 9.95 ? 1 : 0) << amount << ' ' << unit;
  return text.str();
}

inline std::string seconds_text(double seconds) {
  if (seconds < 1) return amount_text(seconds * 1e3, "ms");
  if (seconds < 120) return amount_text(seconds, "s");
  return seconds < 7200 ? amount_text(seconds / 60, "min") : amount_text(seconds / 3600, "h");
}

inline std::string bytes_text(std::uint64_t count) {
  const auto bytes = static_cast<double>(count);
  if (bytes < 1e6) return amount_text(bytes / 1e3, "KB");
  return bytes < 1e9 ? amount_text(bytes / 1e6, "MB") : amount_text(bytes / 1e9, "GB");
}

}  // namespace tfhepp2::detail
