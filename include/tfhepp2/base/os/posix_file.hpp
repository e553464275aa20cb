#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/base/os/posix_destination.hpp"

namespace tfhepp2::detail::os {

/// Writes a temporary file beside the target and renames it over the target on `commit()`, so that readers see the old
/// contents or the new and never a part. Symbolic links are followed. A pipe, a device and a path that names an open
/// descriptor are written in place.
class AtomicFile {
 public:
  /// A secret file has the mode 0600 from its first byte. Any other keeps the mode of the file that it replaces.
  AtomicFile(const std::filesystem::path& path, bool secret) : name_(path), target_(path) {
    if (target_.is_descriptor || (target_.status && !S_ISREG(target_.status->st_mode))) {
      open_in_place(secret);
    } else {
      open_temporary(secret);
    }
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  void write(std::span<const std::uint8_t> bytes) const {
    while (!bytes.empty()) {
      if (const ssize_t written = ::write(file_.number, bytes.data(), bytes.size()); written >= 0) {
        bytes = bytes.subspan(static_cast<std::size_t>(written));
      } else if (errno == EAGAIN) {  // the program's own descriptor may be set not to block
        pollfd ready{file_.number, POLLOUT, 0};
        ::poll(&ready, 1, -1);
      } else if (errno != EINTR) {
        fail_on_file("write", name_);
      }
    }
  }

  void commit() {
    if (!temporary_.empty() && ::fsync(file_.number) != 0) fail_on_file("write", name_);
    if (::close(std::exchange(file_.number, -1)) != 0) fail_on_file("write", name_);
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), target_.path.c_str()) != 0) fail_on_file("replace", name_);
    temporary_.clear();
    // Makes the rename durable where the file system can; the file is whole either way.
    file_.number = ::open(folder_of(target_.path).c_str(), O_RDONLY | O_CLOEXEC);
    if (file_.number >= 0) ::fsync(file_.number);
  }

 private:
  struct Descriptor {
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
      if (number >= 0) ::close(number);
    }
    int number = -1;
  };

  void open_in_place(bool secret) {
    // Opening a pipe waits for its reader, so its owner is checked first, and again once it cannot be swapped.
    const bool must_own = secret && !target_.own_descriptor;
    if (must_own && target_.status) require_trusted_owner(*target_.status);
    // A copy of a descriptor shares its position, so the bytes go where the program's own would.
    file_.number =
        target_.own_descriptor
            ? ::fcntl(*target_.own_descriptor, F_DUPFD_CLOEXEC, 0)
            : ::open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | (target_.is_descriptor ? O_APPEND : 0));
    FileStatus opened{};
    if (file_.number < 0 || ::fstat(file_.number, &opened) != 0) fail_on_file("open", name_);
    if (must_own) require_trusted_owner(opened);
    if (secret && S_ISREG(opened.st_mode) && (opened.st_mode & 077) != 0 && ::fchmod(file_.number, 0600) != 0)
      fail_on_file("keep others from reading", name_);
  }

  /// The superuser owns the devices, and can read any secret as it is.
  void require_trusted_owner(const FileStatus& status) const {
    if (status.st_uid != ::geteuid() && status.st_uid != 0)
      fail_on_file("write a secret to", name_, "it belongs to another user");
  }

  void open_temporary(bool secret) {
    const mode_t mode = secret ? 0600 : target_.status ? target_.status->st_mode & 0777 : 0666;
    static std::atomic<std::uint64_t> serial{0};
    do {
      temporary_ =
          folder_of(target_.path) / (".tfhepp2-" + std::to_string(::getpid()) + "-" + std::to_string(serial++));
      file_.number = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (file_.number < 0 && (errno == EEXIST || errno == EINTR));
    if (file_.number < 0) fail_on_file("create", name_);
    // This undoes the umask; failing leaves the file only more private.
    if (secret || target_.status) ::fchmod(file_.number, mode);
  }

  std::filesystem::path name_;
  Destination target_;
  std::filesystem::path temporary_;
  Descriptor file_;
};

}  // namespace tfhepp2::detail::os
