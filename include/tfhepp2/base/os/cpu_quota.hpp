#pragma once

// How much CPU time Linux's control groups allow this process, as in a container that is started with `--cpus`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <istream>
#include <sstream>
#include <string>

#include "tfhepp2/base/compiled.hpp"

namespace tfhepp2::detail::os {

inline constexpr std::uint64_t no_quota = UINT64_MAX;

/// The quota that the group in `folder` sets, in cores, rounded up. Version 2 writes "max" for none, and version 1
/// "-1".
TFHEPP2_RARE inline std::uint64_t own_quota(const std::string& folder, bool version_2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version_2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<std::uint64_t>((quota - 1) / period + 1) : no_quota;
}

/// The next field of a line of mountinfo. A space or a backslash in it stands as a backslash and three octal digits.
TFHEPP2_RARE inline std::string mount_field(std::istream& line) {
  std::string field;
  line >> field;
  for (std::size_t i = 0; i + 3 < field.size(); ++i) {
    const auto digit = [&](std::size_t place) { return field[i + place] - '0'; };
    if (field[i] == '\\') field.replace(i, 4, 1, static_cast<char>(64 * digit(1) + 8 * digit(2) + digit(3)));
  }
  return field;
}

TFHEPP2_RARE inline bool names_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// The least quota of `group` and of those above it that are mounted.
TFHEPP2_RARE inline std::uint64_t nested_quota(const std::string& system, const std::string& group, bool version_2) {
  std::uint64_t least = no_quota;
  std::ifstream mounts(system + "/proc/self/mountinfo");
  for (std::string text; std::getline(mounts, text);) {
    // ID PARENT DEVICE TOP_GROUP FOLDER OPTIONS [TAG]... - TYPE SOURCE CONTROLLERS
    std::istringstream line(text);
    std::string skipped;
    line >> skipped >> skipped >> skipped;
    std::string top = mount_field(line);
    const std::string folder = system + mount_field(line);
    while (line && skipped != "-") line >> skipped;
    std::string type;
    std::string controllers;
    line >> type >> skipped >> controllers;
    if (version_2 ? type != "cgroup2" : type != "cgroup" || !names_cpu(controllers)) continue;
    if (top == "/") top.clear();
    if (!(group + "/").starts_with(top + "/")) continue;
    std::string below = group.substr(top.size()) + "/";
    if (below.starts_with("/../")) continue;  // outside this namespace
    while (!below.empty()) {
      below.erase(below.rfind('/'));
      least = std::min(least, own_quota(folder + below, version_2));
    }
  }
  return least;
}

/// The cores' worth of time that this process may use, rounded up, or `no_quota`, as on a system without these files.
/// A test gives the folder that stands for the root of the file system.
TFHEPP2_RARE inline std::uint64_t cpu_quota(const std::string& system = "") {
  std::uint64_t least = no_quota;
  std::ifstream groups(system + "/proc/self/cgroup");
  // ID:CONTROLLERS:GROUP, where version 2 names no controllers.
  for (std::string id, controllers, group;
       std::getline(std::getline(std::getline(groups, id, ':'), controllers, ':'), group);) {
    if (controllers.empty() || names_cpu(controllers))
      least = std::min(least, nested_quota(system, group, controllers.empty()));
  }
  return least;
}

}  // namespace tfhepp2::detail::os
