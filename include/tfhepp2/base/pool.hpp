#pragma once

#include <list>
#include <mutex>

namespace tfhepp2::detail {

/// Lends each object to one user at a time, the last returned first. It holds as many as were ever in use at once, and
/// none moves or dies before the pool.
template <class T>
class Pool {
 public:
  /// An object until the end of the scope. If none is idle, it is a new `T(arguments...)`.
  class Lease {
   public:
    template <class... Arguments>
    [[gnu::noinline]] explicit Lease(Pool& pool, const Arguments&... arguments) : pool_(&pool) {
      const std::scoped_lock lock(pool.mutex_);
      if (pool.idle_.empty()) pool.idle_.emplace_back(arguments...);
      held_.splice(held_.begin(), pool.idle_, pool.idle_.begin());
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    [[gnu::noinline]] ~Lease() {
      const std::scoped_lock lock(pool_->mutex_);
      pool_->idle_.splice(pool_->idle_.begin(), held_);
    }

    [[nodiscard]] T& get() { return held_.front(); }

   private:
    Pool* pool_;
    std::list<T> held_;
  };

 private:
  std::mutex mutex_;
  std::list<T> idle_;
};

}  // namespace tfhepp2::detail
