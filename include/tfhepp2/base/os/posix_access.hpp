#pragma once

// Gives a new file the access rights of the one that it replaces.

#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string>

#include "tfhepp2/base/os/posix_destination.hpp"

namespace tfhepp2::detail::os {

/// Gives `file`, which is its owner's alone, the access list of `old`, or its mode if it has none. Where a step fails,
/// or the system's access lists are unknown here, `file` stays as it is.
inline void copy_rights([[maybe_unused]] int file, [[maybe_unused]] const std::filesystem::path& old,
                        [[maybe_unused]] mode_t mode, [[maybe_unused]] bool same_group) {
#ifdef __linux__
  constexpr const char* posix_list = "system.posix_acl_access";
  const auto there_is_none = [] { return errno == ENODATA || errno == ENOTSUP; };
  std::string list(std::size_t{1} << 16U, 0);  // the most that an attribute holds
  for (const char* name : {posix_list, "system.nfs4_acl"}) {
    const ssize_t size = ::getxattr(old.c_str(), name, list.data(), list.size());
    // Setting a list sets the mode too. Under another group, its entry for the group would be for other people.
    if (size >= 0 && same_group) ::fsetxattr(file, name, list.data(), static_cast<std::size_t>(size), 0);
    if (size >= 0 || !there_is_none()) return;
  }
  // The mode would bring to life a list that the new file inherited from its folder.
  if (::fremovexattr(file, posix_list) != 0 && !there_is_none()) return;
  // Under another group anyone may have moved between the group and the others, so both get what both had.
  const mode_t common = mode & mode >> 3U & 07U;
  ::fchmod(file, same_group ? mode : (mode & 0700U) | common << 3U | common);
#endif
}

/// Gives `file` the group, the rights and the owner of `old`, as far as this user may. What cannot be kept narrows the
/// access: nobody but this user gains any, at any step.
inline void copy_access(int file, const std::filesystem::path& old, const FileStatus& status) {
  ::fchmod(file, status.st_mode & 0700U);
  const bool same_group = ::fchown(file, static_cast<uid_t>(-1), status.st_gid) == 0;
  copy_rights(file, old, status.st_mode & 0777U, same_group);
  [[maybe_unused]] const int refused = ::fchown(file, status.st_uid, static_cast<gid_t>(-1));  // unless privileged
}

}  // namespace tfhepp2::detail::os
