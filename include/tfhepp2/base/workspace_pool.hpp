#pragma once

#include <cstddef>
#include <list>
#include <mutex>

#include "tfhepp2/base/workspace.hpp"

namespace tfhepp2::detail {

/// Workspaces for any number of threads. It holds as many as were ever in use at once, and ties none to a thread.
class WorkspacePool {
 public:
  /// Throws `RangeError` on a thread count that `Workspace` refuses.
  explicit WorkspacePool(std::size_t threads) : threads_(threads) { idle_.emplace_back(threads); }

  [[nodiscard]] std::size_t threads() const { return threads_; }

  /// Returns `use(workspace)`, on a workspace that is the caller's meanwhile.
  template <class Use>
  auto with_workspace(const Use& use) {
    Lease lease(*this);
    return use(lease.held.front());
  }

 private:
  struct Lease {
    explicit Lease(WorkspacePool& from) : pool(&from) {
      const std::scoped_lock lock(pool->mutex_);
      if (pool->idle_.empty()) pool->idle_.emplace_back(pool->threads_);
      held.splice(held.begin(), pool->idle_, pool->idle_.begin());
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::scoped_lock lock(pool->mutex_);
      pool->idle_.splice(pool->idle_.begin(), held);
    }

    WorkspacePool* pool;
    std::list<Workspace> held;
  };

  std::size_t threads_;
  std::mutex mutex_;
  std::list<Workspace> idle_;
};

}  // namespace tfhepp2::detail
