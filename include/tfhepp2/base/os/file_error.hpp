#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail::os {

/// In UTF-8, which every path has. On Windows, not every path has a form in the narrow encoding.
[[gnu::cold]] inline std::string name_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

[[gnu::cold]] inline std::string quoted_path(const std::filesystem::path& path) { return "'" + name_of(path) + "'"; }

[[noreturn, gnu::cold]] inline void fail_on_file(const char* verb, const std::filesystem::path& path,
                                                 const std::string& reason) {
  throw IoError(std::string("cannot ") + verb + " " + quoted_path(path) + ": " + reason);
}

[[noreturn, gnu::cold]] inline void fail_to_replace(const std::filesystem::path& path, const std::string& reason) {
  throw FileExistsError("will not replace " + quoted_path(path) + " without {.replace = true}: " + reason);
}

/// Every function that takes a path calls this first. The system would cut the path at a zero byte, and so take
/// another file.
[[gnu::cold]] inline void require_no_zero_byte(const std::filesystem::path& path) {
  const std::string name = name_of(path);
  if (const std::size_t zero = name.find('\0'); zero != std::string::npos)
    throw IoError("a path has a zero byte after '" + name.substr(0, zero) + "'");
}

}  // namespace tfhepp2::detail::os
