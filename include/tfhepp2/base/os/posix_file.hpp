#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/os/old_file.hpp"
#include "tfhepp2/base/os/posix_access.hpp"
#include "tfhepp2/base/os/posix_destination.hpp"

namespace tfhepp2::detail::os {

/// Writes a temporary file beside the target and renames it over the target on `commit()`, so that readers see the old
/// contents or the new and never a part. Symbolic links are followed. A pipe, a device and a path that names an open
/// descriptor are written in place.
class AtomicFile {
 public:
  /// A secret file has the mode 0600 from its first byte. Any other gets the access rights of the file that it
  /// replaces.
  TFHEPP2_RARE AtomicFile(const std::filesystem::path& path, bool secret)
      : name_(path), target_(path), secret_(secret) {
    if (target_.is_descriptor || (target_.status && !S_ISREG(target_.status->st_mode))) {
      open_in_place();
    } else {
      open_temporary();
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

  /// If a file is there, `check` is called on it first, and may throw to keep it.
  TFHEPP2_RARE void commit(CheckOldFile check) {
    if (!temporary_.empty() && ::fsync(file_.number) != 0) fail_on_file("write", name_);
    // Closing may report a failed write. The copy is for setting the access rights.
    const Descriptor copy(::fcntl(file_.number, F_DUPFD_CLOEXEC, 0));
    if (::close(std::exchange(file_.number, -1)) != 0) fail_on_file("write", name_);
    if (temporary_.empty()) return;
    if (copy.number < 0) fail_on_file("write", name_);
    for (bool done = false; !done;) done = take_free_name() || replace(copy.number, check);
    temporary_.clear();
    // Makes the rename durable where the file system can; the file is whole either way.
    file_.number = ::open(folder_of(target_.path).c_str(), O_RDONLY | O_CLOEXEC);
    if (file_.number >= 0) ::fsync(file_.number);
  }

 private:
  struct Descriptor {
    explicit Descriptor(int opened = -1) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
      if (number >= 0) ::close(number);
    }
    int number;
  };

  /// Renames the temporary file unless the target exists, in one step.
  TFHEPP2_RARE [[nodiscard]] bool take_free_name() {
    const char* target = target_.path.c_str();
#if defined(__linux__) && defined(RENAME_NOREPLACE)
    if (::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target, RENAME_NOREPLACE) == 0) return true;
    if (errno == EEXIST) return false;
#endif
    if (::link(temporary_.c_str(), target) == 0) {
      ::unlink(temporary_.c_str());
      return true;
    }
    if (errno == EEXIST) return false;
    // A file system that can do neither gets an empty file, which is then replaced.
    const Descriptor empty(::open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret_ ? 0600 : 0666));
    made_empty_target_ = empty.number >= 0;
    if (!made_empty_target_ && errno != EEXIST) fail_on_file("create", name_);
    return false;
  }

  /// Checks the target and renames the temporary file over it, under a lock that keeps other saves from coming between
  /// the two. Returns false if one of them came first.
  TFHEPP2_RARE [[nodiscard]] bool replace(int file, CheckOldFile check) const {
    const char* target = target_.path.c_str();
    const Descriptor old(::open(target, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY));
    const int open_error = old.number < 0 ? errno : 0;
    if (open_error == ENOENT) return false;
    if (open_error == 0) wait_for_lock([&] { return ::flock(old.number, LOCK_EX | LOCK_NB) != 0 && errno == EAGAIN; });
    FileStatus status{};
    if (::lstat(target, &status) != 0) {
      if (errno == ENOENT) return false;
      fail_on_file("replace", name_);
    }
    if (!S_ISREG(status.st_mode)) fail_on_file("replace", name_, "it is no longer a file");
    if (FileStatus locked{}; ::fstat(old.number, &locked) == 0 && locked.st_ino != status.st_ino) return false;
    check(static_cast<std::uint64_t>(status.st_size), [&](std::uint64_t offset, std::span<std::uint8_t> bytes) {
      const ssize_t size = ::pread(old.number, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (size < 0) fail_unchecked(name_, std::generic_category().message(open_error != 0 ? open_error : errno));
      return static_cast<std::size_t>(size);
    });
    const bool is_new = made_empty_target_ && status.st_size == 0;
    if (!secret_ && !is_new) copy_access(file, target_.path, status);
    if (std::rename(temporary_.c_str(), target) != 0) fail_on_file("replace", name_);
    return true;
  }

  TFHEPP2_RARE void open_in_place() {
    // Opening a pipe waits for its reader, so its owner is checked first, and again once it cannot be swapped.
    const bool must_own = secret_ && !target_.own_descriptor;
    if (must_own && target_.status) require_trusted_owner(*target_.status);
    // A copy of a descriptor shares its position, so the bytes go where the program's own would.
    file_.number =
        target_.own_descriptor
            ? ::fcntl(*target_.own_descriptor, F_DUPFD_CLOEXEC, 0)
            : ::open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | (target_.is_descriptor ? O_APPEND : 0));
    FileStatus opened{};
    if (file_.number < 0 || ::fstat(file_.number, &opened) != 0) fail_on_file("open", name_);
    if (must_own) require_trusted_owner(opened);
    if (secret_ && S_ISREG(opened.st_mode) && (opened.st_mode & 077) != 0 && ::fchmod(file_.number, 0600) != 0)
      fail_on_file("keep others from reading", name_);
  }

  /// The superuser owns the devices, and can read any secret as it is.
  void require_trusted_owner(const FileStatus& status) const {
    if (status.st_uid != ::geteuid() && status.st_uid != 0)
      fail_on_file("write a secret to", name_, "it belongs to another user");
  }

  TFHEPP2_RARE void open_temporary() {
    const mode_t mode = secret_ || target_.status ? 0600 : 0666;
    static std::atomic<std::uint64_t> serial{0};
    do {
      temporary_ =
          folder_of(target_.path) / (".tfhepp2-" + std::to_string(::getpid()) + "-" + std::to_string(serial++));
      file_.number = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (file_.number < 0 && (errno == EEXIST || errno == EINTR));
    if (file_.number < 0) fail_on_file("create", name_);
    // This undoes the umask; failing leaves the file only more private.
    if (mode == 0600) ::fchmod(file_.number, mode);
  }

  std::filesystem::path name_;
  Destination target_;
  bool secret_;
  bool made_empty_target_ = false;
  std::filesystem::path temporary_;
  Descriptor file_;
};

}  // namespace tfhepp2::detail::os
