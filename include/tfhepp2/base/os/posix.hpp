#pragma once

// The process's part of base/os.hpp, for Linux and other POSIX systems, and for Emscripten.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail::os {

inline std::int64_t process_id() { return ::getpid(); }

/// At most 256 bytes.
inline void fill_with_entropy(std::span<std::uint8_t> bytes) {
  if (::getentropy(bytes.data(), bytes.size()) != 0)
    throw EntropyError("the operating system gave no entropy: " + std::generic_category().message(errno));
}

inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size) {
#ifdef __linux__
  ::madvise(memory, size, MADV_HUGEPAGE);
#endif
}

inline bool errors_go_to_terminal() { return ::isatty(STDERR_FILENO) != 0; }

inline constexpr bool has_text_mode = false;

inline constexpr bool has_fork = true;
inline void on_fork(void (*in_child)()) { ::pthread_atfork(nullptr, nullptr, in_child); }

#ifdef __EMSCRIPTEN__

/// WebAssembly has no signals.
class PipeSignalBlock {};

#else

/// Until the end of the scope, this thread's writes to a closed pipe fail with EPIPE, where they would kill the
/// process. The program's own handling of SIGPIPE is untouched.
class PipeSignalBlock {
 public:
  PipeSignalBlock() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
    was_pending_ = pending();
  }
  PipeSignalBlock(const PipeSignalBlock&) = delete;
  PipeSignalBlock& operator=(const PipeSignalBlock&) = delete;

  ~PipeSignalBlock() {
    int taken = 0;
    if (!was_pending_ && pending()) ::sigwait(&pipe_, &taken);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  static bool pending() {
    sigset_t signals;
    return ::sigpending(&signals) == 0 && sigismember(&signals, SIGPIPE) == 1;
  }

  sigset_t pipe_{};
  sigset_t before_{};
  bool was_pending_ = false;
};

#endif

}  // namespace tfhepp2::detail::os
