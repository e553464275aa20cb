#pragma once

#include <cstddef>

#include "tfhepp2/base/pool.hpp"
#include "tfhepp2/base/workspace.hpp"

namespace tfhepp2::detail {

/// Workspaces for any number of threads. It holds as many as were ever in use at once, and ties none to a thread.
class WorkspacePool {
 public:
  /// Throws `RangeError` on a thread count that `Workspace` refuses.
  explicit WorkspacePool(std::size_t threads) : threads_(threads) { const Lease first(pool_, threads); }

  [[nodiscard]] std::size_t threads() const { return threads_; }

  /// Returns `use(workspace)`, on a workspace that is the caller's meanwhile.
  template <class Use>
  auto with_workspace(const Use& use) {
    Lease lease(pool_, threads_);
    return use(lease.get());
  }

 private:
  using Lease = Pool<Workspace>::Lease;

  std::size_t threads_;
  Pool<Workspace> pool_;
};

}  // namespace tfhepp2::detail
