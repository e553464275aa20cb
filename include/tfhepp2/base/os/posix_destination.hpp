#pragma once

// Where a path leads. A file is replaced by renaming, which follows no link, so the last links of a path are read here.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/os/file_error.hpp"

namespace tfhepp2::detail::os {

/// For the reason in `errno`.
[[noreturn]] inline void fail_on_file(const char* verb, const std::filesystem::path& path) {
  fail_on_file(verb, path, std::generic_category().message(errno));
}

using FileStatus = struct stat;

inline std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

struct Destination {
  /// No link, unless it names an open descriptor.
  std::filesystem::path path;
  /// Of the file that is there, if any.
  std::optional<FileStatus> status;
  bool is_descriptor = false;
  /// Its number, if the descriptor is this process's.
  std::optional<int> own_descriptor;

  /// Throws `IoError` where the system would not follow the path, or on a link that a stranger may have planted.
  TFHEPP2_RARE explicit Destination(const std::filesystem::path& given) : path(given) {
    if (FileStatus found{}; ::stat(given.c_str(), &found) == 0) {
      status = found;
    } else if (errno != ENOENT) {
      fail_on_file("open", given);
    }
    for (int links = 0; !find_descriptor(); ++links) {
      FileStatus link{};
      if (::lstat(path.c_str(), &link) != 0 || !S_ISLNK(link.st_mode)) return;
      if (is_planted(link)) fail_on_file("open", given, "it leads through another user's link in a shared folder");
      std::error_code error;
      path = path.parent_path() / std::filesystem::read_symlink(path, error);
      // The system has just followed these links, so only a change meanwhile makes a loop of them.
      if (links == 40) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
      if (error) fail_on_file("open", given, error.message());
    }
  }

 private:
  /// Linux's rule of fs.protected_symlinks. A link may be planted after the system's own check, so it is applied again.
  [[nodiscard]] bool is_planted(const FileStatus& link) const {
    FileStatus folder{};
    if (::stat(folder_of(path).c_str(), &folder) != 0) return true;
    const bool shared = (folder.st_mode & S_ISVTX) != 0 && (folder.st_mode & S_IWOTH) != 0;
    return shared && link.st_uid != ::geteuid() && link.st_uid != folder.st_uid;
  }

  /// A descriptor's link reads as the name that its file once had, which is nothing to follow.
  TFHEPP2_RARE bool find_descriptor() {
    std::error_code ignored;
    const std::string folder = std::filesystem::canonical(folder_of(path), ignored).string();
    is_descriptor = status && folder.ends_with("/fd") && (folder == "/dev/fd" || folder.starts_with("/proc/"));
    const std::string self = std::filesystem::canonical("/proc/self", ignored).string() + "/";
    if (is_descriptor && !S_ISDIR(status->st_mode) && (folder == "/dev/fd" || folder.starts_with(self)))
      own_descriptor = std::stoi(path.filename().string());
    return is_descriptor;
  }
};

}  // namespace tfhepp2::detail::os
