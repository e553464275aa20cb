#pragma once

#include <atomic>
#include <cstdint>

#include "tfhepp2/base/os.hpp"

namespace tfhepp2::detail {

/// A number that is never 0, and is higher in a forked child than in its parent.
inline std::uint32_t process_generation() {
  static std::atomic<std::uint32_t> generation = 1;
  [[maybe_unused]] static const bool is_registered = (os::on_fork(+[] { ++generation; }), true);
  return generation.load(std::memory_order_relaxed);
}

/// An object that one thread uses at a time. A forked child lacks its parent's other threads, and would wait for ever
/// for a mutex that one of them held. Here it abandons the object, which may be half changed, and starts with a new
/// one.
template <class T>
class Exclusive {
 public:
  /// The object until the end of the scope.
  class Lock {
   public:
    [[gnu::noinline]] explicit Lock(Exclusive& owner) : owner_(&owner) {
      const std::uint32_t own = process_generation();
      for (std::uint32_t seen = 0; !owner.holder_.compare_exchange_weak(seen, own); seen = 0) {
        if (seen == own) owner.holder_.wait(own);
        if (seen == own || seen == 0 || !owner.holder_.compare_exchange_strong(seen, own)) continue;
        new (&owner.object_) T();
        return;
      }
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      owner_->holder_.store(0);
      owner_->holder_.notify_one();
    }

    T& operator*() const { return owner_->object_; }
    T* operator->() const { return &owner_->object_; }

   private:
    Exclusive* owner_;
  };

  Exclusive() = default;
  Exclusive(const Exclusive&) = delete;
  Exclusive& operator=(const Exclusive&) = delete;
  ~Exclusive() { static_cast<void>(lock()); }

  [[nodiscard]] Lock lock() { return Lock(*this); }

 private:
  std::atomic<std::uint32_t> holder_ = 0;  ///< its generation, or 0 if there is none
  T object_{};
};

}  // namespace tfhepp2::detail
