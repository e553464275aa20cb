#pragma once

// base/os.hpp for Windows.

#ifdef _WIN32

#include <io.h>

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifdef WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#define WIN32_LEAN_AND_MEAN  // or the first version of Winsock would keep a program from including the second
#include <windows.h>
#undef WIN32_LEAN_AND_MEAN
#endif

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "tfhepp2/base/os/file_error.hpp"
#include "tfhepp2/base/os/old_file.hpp"

// This is RtlGenRandom. Its header, <ntsecapi.h>, would give every program global names such as `Network`.
extern "C" BOOLEAN WINAPI SystemFunction036(PVOID buffer, ULONG size);

namespace tfhepp2::detail::os {

inline std::int64_t process_id() { return ::GetCurrentProcessId(); }

/// Crypto++'s way would stop working once static objects are destroyed.
inline void fill_with_entropy(std::span<std::uint8_t> bytes) {
  if (::SystemFunction036(bytes.data(), static_cast<ULONG>(bytes.size())) == 0)
    throw EntropyError("the operating system gave no entropy");
}

/// Large pages take a privilege that programs seldom have.
inline void prefer_huge_pages(void* /*memory*/, std::size_t /*size*/) {}

inline bool errors_go_to_terminal() { return ::_isatty(::_fileno(stderr)) != 0; }

inline constexpr bool has_text_mode = true;

inline constexpr bool has_fork = false;
inline void on_fork(void (* /*in_child*/)()) {}

/// Writing to a closed pipe raises no signal.
class PipeSignalBlock {};

/// Writes a temporary file beside the target and moves it over the target on `commit()`. Links to a file are followed.
/// A pipe or a device is written in place, and gets no secret, since its reader is unknown.
class AtomicFile {
 public:
  /// A secret file is open to this user alone from its first byte. Any other keeps the access list of the file that it
  /// replaces.
  AtomicFile(const std::filesystem::path& path, bool secret) : name_(path), target_(path) {
    file_ = open(path, OPEN_EXISTING, nullptr);
    if (!file_ && ::GetLastError() != ERROR_FILE_NOT_FOUND) fail("open");
    if (file_ && ::GetFileType(file_.get()) != FILE_TYPE_DISK) {
      if (secret) fail_on_file("write a secret to", name_, "it is not a file");
      return;
    }
    if (file_) target_ = final_path();
    if (secret) {
      open_private_temporary();
    } else {
      open_temporary(file_ ? access_list().data() : nullptr);
    }
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    file_.reset();
    if (!temporary_.empty()) ::DeleteFileW(temporary_.c_str());
  }

  void write(std::span<const std::uint8_t> bytes) const {
    for (DWORD written = 0; !bytes.empty(); bytes = bytes.subspan(written)) {
      const auto size = static_cast<DWORD>(bytes.size() < MAXDWORD ? bytes.size() : MAXDWORD);
      if (::WriteFile(file_.get(), bytes.data(), size, &written, nullptr) == 0) fail("write");
    }
  }

  /// If a file is there, `check` is called on it first, and may throw to keep it.
  void commit(CheckOldFile check) {
    if (temporary_.empty()) return;
    if (::FlushFileBuffers(file_.get()) == 0) fail("write");
    file_.reset();
    if (::MoveFileExW(temporary_.c_str(), target_.c_str(), MOVEFILE_WRITE_THROUGH) == 0) {
      if (::GetLastError() != ERROR_ALREADY_EXISTS) fail("create");
      const Handle held = lock();
      check_target(check);
      if (::MoveFileExW(temporary_.c_str(), target_.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) == 0)
        fail("replace");
    }
    temporary_.clear();
  }

 private:
  struct Close {
    void operator()(HANDLE handle) const { ::CloseHandle(handle); }
  };
  using Handle = std::unique_ptr<void, Close>;

  static constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

  static Handle adopt(HANDLE file) { return Handle(file == INVALID_HANDLE_VALUE ? nullptr : file); }

  static Handle open(const std::filesystem::path& path, DWORD creation, SECURITY_ATTRIBUTES* security,
                     DWORD access = GENERIC_WRITE) {
    return adopt(::CreateFileW(path.c_str(), access, share_all, security, creation, FILE_ATTRIBUTE_NORMAL, nullptr));
  }

  static std::string last_error() { return std::system_category().message(static_cast<int>(::GetLastError())); }

  [[noreturn]] void fail(const char* verb) const { fail_on_file(verb, name_, last_error()); }

  /// Keeps other saves in this folder from replacing a file. An open file cannot be replaced, so the lock is another
  /// one, which the system deletes when it is closed.
  [[nodiscard]] Handle lock() const {
    const std::filesystem::path path = target_.parent_path() / ".tfhepp2-lock";
    Handle held;
    wait_for_lock([&] {
      held = adopt(
          ::CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr));
      return !held;
    });
    return held;
  }

  void check_target(CheckOldFile check) const {
    WIN32_FILE_ATTRIBUTE_DATA found{};
    if (::GetFileAttributesExW(target_.c_str(), GetFileExInfoStandard, &found) == 0) fail("replace");
    Handle old;
    check(std::uint64_t{found.nFileSizeHigh} << 32U | found.nFileSizeLow,
          [&](std::uint64_t offset, std::span<std::uint8_t> bytes) {
            if (!old) old = open(target_, OPEN_EXISTING, nullptr, GENERIC_READ);
            LARGE_INTEGER position{};
            position.QuadPart = static_cast<LONGLONG>(offset);
            DWORD size = 0;
            if (!old || ::SetFilePointerEx(old.get(), position, nullptr, FILE_BEGIN) == 0 ||
                ::ReadFile(old.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &size, nullptr) == 0)
              fail_unchecked(name_, last_error());
            return size;
          });
  }

  /// Of the open file, with no link in it.
  [[nodiscard]] std::wstring final_path() const {
    std::wstring path(UNICODE_STRING_MAX_CHARS, 0);
    path.resize(::GetFinalPathNameByHandleW(file_.get(), path.data(), UNICODE_STRING_MAX_CHARS, 0));
    if (path.empty()) fail("open");
    return path;
  }

  /// Of the open file, as a security descriptor.
  [[nodiscard]] std::vector<std::byte> access_list() const {
    DWORD size = 0;
    ::GetKernelObjectSecurity(file_.get(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    std::vector<std::byte> descriptor(size);
    if (::GetKernelObjectSecurity(file_.get(), DACL_SECURITY_INFORMATION, descriptor.data(), size, &size) == 0)
      fail("read the access list of");
    return descriptor;
  }

  /// Its access list has one entry, and inherits none from the folder.
  void open_private_temporary() {
    struct {
      TOKEN_USER user;
      std::array<std::byte, SECURITY_MAX_SID_SIZE> room;
    } own{};
    struct alignas(DWORD) {
      ACL head;
      std::array<std::byte, sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE> room;
    } list{};
    SECURITY_DESCRIPTOR descriptor{};
    HANDLE token = nullptr;
    if (::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &token) == 0) fail("keep others from reading");
    const Handle closed_at_end(token);
    DWORD size = 0;
    if (::GetTokenInformation(token, TokenUser, &own, sizeof own, &size) == 0 ||
        ::InitializeAcl(&list.head, sizeof list, ACL_REVISION) == 0 ||
        ::AddAccessAllowedAce(&list.head, ACL_REVISION, FILE_ALL_ACCESS, own.user.User.Sid) == 0 ||
        ::InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) == 0 ||
        ::SetSecurityDescriptorDacl(&descriptor, TRUE, &list.head, FALSE) == 0 ||
        ::SetSecurityDescriptorControl(&descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED) == 0)
      fail("keep others from reading");
    open_temporary(&descriptor);
  }

  void open_temporary(PSECURITY_DESCRIPTOR descriptor) {
    SECURITY_ATTRIBUTES security{sizeof security, descriptor, FALSE};
    static std::atomic<std::uint64_t> serial{0};
    file_.reset();
    do {
      temporary_ =
          target_.parent_path() / (".tfhepp2-" + std::to_string(process_id()) + "-" + std::to_string(serial++));
      file_ = open(temporary_, CREATE_NEW, &security);
    } while (!file_ && ::GetLastError() == ERROR_FILE_EXISTS);
    if (!file_) fail("create");
  }

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Handle file_;
};

}  // namespace tfhepp2::detail::os

#endif
