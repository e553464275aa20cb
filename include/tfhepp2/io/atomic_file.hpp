#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail {

/// Writes a temporary file beside the target and renames it over the target on `commit()`, so that readers see the old
/// contents or the new and never a part. Symbolic links are followed. A pipe or a device is written directly.
class AtomicFile {
 public:
  /// A secret file has the mode 0600 from its first byte. Any other keeps the mode of the file that it replaces.
  AtomicFile(const std::filesystem::path& path, bool secret) : name_(path.string()) {
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
      descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
      if (descriptor_ < 0) fail("open");
      return;
    }
    target_ = follow_links(path);
    const mode_t mode = secret ? 0600 : exists ? old.st_mode & 0777 : 0666;
    static std::atomic<std::uint64_t> serial{0};
    do {
      temporary_ = target_.parent_path() / (".tfhepp2-" + std::to_string(::getpid()) + "-" + std::to_string(serial++));
      descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor_ < 0 && (errno == EEXIST || errno == EINTR));
    if (descriptor_ < 0) fail("create");
    if (secret || exists) ::fchmod(descriptor_, mode);  // undoes the umask; failing leaves the file only more private
  }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  void write(std::span<const std::uint8_t> bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) fail("write");
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  }

  void commit() {
    if (!temporary_.empty() && ::fsync(descriptor_) != 0) fail("write");
    if (::close(std::exchange(descriptor_, -1)) != 0) fail("write");
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail("replace");
    temporary_.clear();
    // Makes the rename durable where the file system can; the file is whole either way.
    descriptor_ = ::open(target_.has_parent_path() ? target_.parent_path().c_str() : ".", O_RDONLY | O_CLOEXEC);
    if (descriptor_ >= 0) ::fsync(descriptor_);
  }

 private:
  [[nodiscard]] std::filesystem::path follow_links(std::filesystem::path path) const {
    for (int links = 0; links < 40; ++links) {
      std::error_code not_a_link;
      const auto next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) return path;
      path = path.parent_path() / next;
    }
    errno = ELOOP;
    fail("open");
  }

  [[noreturn]] void fail(const char* verb) const {
    const std::string reason = std::generic_category().message(errno);
    throw IoError(std::string("cannot ") + verb + " '" + name_ + "': " + reason);
  }

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace tfhepp2::detail
