#pragma once

#include <list>

#include "tfhepp2/base/exclusive.hpp"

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
      const auto idle = pool.idle_.lock();
      if (idle->empty()) idle->emplace_back(arguments...);
      held_.splice(held_.begin(), *idle, idle->begin());
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    [[gnu::noinline]] ~Lease() {
      const auto idle = pool_->idle_.lock();
      idle->splice(idle->begin(), held_);
    }

    [[nodiscard]] T& get() { return held_.front(); }

   private:
    Pool* pool_;
    std::list<T> held_;
  };

 private:
  Exclusive<std::list<T>> idle_;
};

}  // namespace tfhepp2::detail
