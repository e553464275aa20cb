#pragma once

// Runs programs in a child process, so that a crash or an endless loop is a failure like any other.

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>

#include "interpret.hpp"

namespace programs {

struct Failure {
  enum Kind : std::uint8_t { wrong = 1, threw, hung, crashed };

  Kind kind;
  std::string message;
  std::uint64_t index;  ///< of the program
};

class Watchdog {
 public:
  Watchdog() {
    void* memory = ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    shared_ = std::construct_at(static_cast<Shared*>(memory));
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { ::munmap(shared_, sizeof(Shared)); }

  /// How often each operation of a catalogue has given results.
  [[nodiscard]] std::span<const std::uint64_t> uses() const { return shared_->uses; }

  /// Runs `program(i)` for each i below `count`, up to the first that fails. Each gets so many seconds of CPU time, of
  /// which a busy machine takes nothing away. One that is blocked uses none, and gets twenty times as long by the
  /// clock.
  std::optional<Failure> run(const Setting& setting, std::uint64_t count,
                             const std::function<Program(std::uint64_t)>& program, unsigned seconds) {
    shared_->index = 0;
    shared_->message = {};
    const pid_t child = ::fork();
    if (child == 0) ::_exit(run_here(setting, count, program, seconds));
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child)
      throw std::system_error(errno, std::generic_category(), "a child process");
    if (status == 0) return std::nullopt;
    if (shared_->message[0] != '\0') return Failure{shared_->kind, shared_->message.data(), shared_->index};
    if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM))
      return Failure{Failure::hung, "it does not end", shared_->index};
    return Failure{Failure::crashed, "it crashes, with the status " + std::to_string(status), shared_->index};
  }

 private:
  struct Shared {
    std::uint64_t index;
    Failure::Kind kind;
    std::array<char, 2048> message;
    std::array<std::uint64_t, 1U << 16U> uses;
  };

  static void wind(unsigned seconds) {
    itimerval limit{};
    limit.it_value.tv_sec = seconds;
    ::setitimer(ITIMER_PROF, &limit, nullptr);
    ::alarm(20 * seconds);
  }

  int run_here(const Setting& setting, std::uint64_t count, const std::function<Program(std::uint64_t)>& program,
               unsigned seconds) {
    const auto fail = [&](Failure::Kind kind, const std::string& message) {
      shared_->kind = kind;
      message.copy(shared_->message.data(), shared_->message.size() - 1);
      return 1;
    };
    try {
      wind(seconds);
      Interpreter interpreter(setting, shared_->uses);
      for (; shared_->index < count; ++shared_->index) {
        wind(seconds);
        interpreter.run(program(shared_->index));
      }
      return 0;
    } catch (const WrongResult& error) {
      return fail(Failure::wrong, error.what());
    } catch (const std::exception& error) {
      return fail(Failure::threw, std::string("it throws: ") + error.what());
    }
  }

  Shared* shared_ = nullptr;
};

}  // namespace programs
