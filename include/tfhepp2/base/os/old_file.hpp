#pragma once

// What every system's `AtomicFile` does about the file that it is to replace.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <thread>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/os/file_error.hpp"

namespace tfhepp2::detail::os {

/// Reads from an offset on, and returns the number of bytes. That is short only at the end of the file.
using ReadAt = FunctionRef<std::size_t(std::uint64_t, std::span<std::uint8_t>)>;
/// Gets the size of the old file and a way to read it, and throws if it must be kept.
using CheckOldFile = FunctionRef<void(std::uint64_t, ReadAt)>;

[[noreturn]] inline void fail_unchecked(const std::filesystem::path& path, const std::string& reason) {
  fail_to_replace(path, "it may hold a secret, and cannot be read: " + reason);
}

/// `is_taken()` tries for a lock, and tells whether another has it. A save holds one for a moment. So one that lasts
/// for seconds is not a save's, and may well be the caller's own; waiting on would never end.
inline void wait_for_lock(FunctionRef<bool()> is_taken) {
  for (int tries = 0; tries < 2000 && is_taken(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace tfhepp2::detail::os
