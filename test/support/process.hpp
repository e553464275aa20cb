#pragma once

// Temporary folders, child processes and threads with small stacks. Windows has no child processes of this kind.

#include <pthread.h>

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#ifdef __linux__
#include <grp.h>
#include <sys/xattr.h>
#endif

#include <array>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>

namespace test {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::random_device random;
    do {
      path_ = std::filesystem::temp_directory_path() / ("tfhepp2-test-" + std::to_string(random()));
    } while (!std::filesystem::create_directory(path_));
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

inline std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

#ifndef _WIN32

inline std::string read_to_end(int descriptor) {
  std::string bytes;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = ::read(descriptor, chunk.data(), chunk.size())) > 0;) {
    bytes.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return bytes;
}

/// What `body()` returns in a forked child. Throws if the child does not end normally within a minute.
inline std::string in_child_process(const std::function<std::string()>& body) {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    std::string result;
    try {
      result = body();
    } catch (const std::exception& error) {
      result = std::string("the child threw: ") + error.what();
    }
    ::_exit(::write(ends[1], result.data(), result.size()) == static_cast<ssize_t>(result.size()) ? 0 : 1);
  }
  ::close(ends[1]);
  std::string result = read_to_end(ends[0]);
  ::close(ends[0]);
  int status = 0;
  if (child < 0 || ::waitpid(child, &status, 0) != child || status != 0) throw std::runtime_error("the child failed");
  return result;
}

#endif

/// Runs `body` on a thread with a stack of 256 KiB, and passes on what it throws.
inline void on_small_stack(const std::function<void()>& body) {
  struct Job {
    const std::function<void()>* body;
    std::exception_ptr failure;
  } job{&body, nullptr};
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, std::size_t{256} << 10U);
#ifndef _WIN32
  ::pthread_attr_setguardsize(&attributes, std::size_t{64} << 20U);  // no large frame can jump over it
#endif
  pthread_t thread{};
  const auto run = [](void* argument) -> void* {
    auto* own = static_cast<Job*>(argument);
    try {
      (*own->body)();
    } catch (...) {
      own->failure = std::current_exception();
    }
    return nullptr;
  };
  const int error = ::pthread_create(&thread, &attributes, run, &job);
  ::pthread_attr_destroy(&attributes);
  if (error != 0) throw std::runtime_error("cannot start a thread");
  ::pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace test
