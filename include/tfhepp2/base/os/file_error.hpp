#pragma once

#include <filesystem>
#include <string>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail::os {

/// In UTF-8, which every path has. On Windows, not every path has a form in the narrow encoding.
inline std::string name_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::string in_quotes(const std::filesystem::path& path) { return "'" + name_of(path) + "'"; }

[[noreturn]] inline void fail_on_file(const char* verb, const std::filesystem::path& path, const std::string& reason) {
  throw IoError(std::string("cannot ") + verb + " " + in_quotes(path) + ": " + reason);
}

}  // namespace tfhepp2::detail::os
