#pragma once

#ifdef _OPENMP

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/os.hpp"

namespace tfhepp2::detail {

/// A thread that starts the library's OpenMP teams, while the caller waits.
///
/// libgomp keeps a pool of threads for each thread that starts a team. On the caller's thread, our teams would resize
/// the program's own pool, which loses its threadprivate values, and a forked child would wait for that pool for ever.
class TeamLeader {
 public:
  /// Runs `job`, which must not throw, on the calling thread's leader. That starts on first use, and ends with the
  /// thread.
  static void run(FunctionRef<void()> job) {
    // A forked child has none of its parent's other threads, so it forgets the leader.
    static std::once_flag registered;
    std::call_once(registered, os::on_fork, +[] { own = nullptr; });
    // `own` has no destructor, so a destructor that runs after this one's can still compute.
    static thread_local const std::unique_ptr<TeamLeader*, void (*)(TeamLeader**)> ending(
        &own, [](TeamLeader** leader) { delete std::exchange(*leader, nullptr); });
    if (own == nullptr) own = new TeamLeader;
    own->post([&] { own->job_ = &job; });
    std::unique_lock lock(own->mutex_);
    own->changed_.wait(lock, [] { return own->job_ == nullptr; });
  }

  TeamLeader(const TeamLeader&) = delete;
  TeamLeader& operator=(const TeamLeader&) = delete;

 private:
  TeamLeader() = default;
  ~TeamLeader() {
    post([&] { ended_ = true; });
    thread_.join();
  }

  /// Makes a change that the other thread waits for.
  void post(FunctionRef<void()> change) {
    {
      const std::scoped_lock lock(mutex_);
      change();
    }
    changed_.notify_all();
  }

  bool await_job() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return job_ != nullptr || ended_; });
    return !ended_;
  }

  void serve() {
    while (await_job()) {
      (*job_)();
      post([&] { job_ = nullptr; });
    }
  }

  static inline thread_local TeamLeader* own = nullptr;

  std::mutex mutex_;
  std::condition_variable changed_;
  const FunctionRef<void()>* job_ = nullptr;
  bool ended_ = false;
  std::thread thread_{&TeamLeader::serve, this};
};

}  // namespace tfhepp2::detail

#endif
