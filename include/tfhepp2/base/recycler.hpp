#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

namespace tfhepp2::detail {

/// Lends shared objects, and keeps some of those that come back, so that a loop soon stops allocating. A new one is
/// `T(size)`, and one that comes back is told to `reset()`. Threads may share a recycler, and objects may outlive it.
template <class T>
class Recycler {
  struct Store;
  struct Item {
    explicit Item(std::size_t size) : object(size) {}

    T object;
    std::atomic<std::size_t> owners = 0;
    std::shared_ptr<Store> home;  ///< while it is lent
    Item* next = nullptr;         ///< while it is not
  };

  struct Store {
    Store() = default;
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    ~Store() {
      while (first != nullptr) delete pop();
    }

    void push(Item* item) {
      item->next = std::exchange(first, item);
      ++count;
    }
    Item* pop() {
      --count;
      return std::exchange(first, first->next);
    }

    std::mutex mutex;
    Item* first = nullptr;
    std::size_t count = 0;
    std::size_t least = 0;
    std::size_t most = 0;
  };

 public:
  /// A shared pointer to a lent object.
  class Ref {
   public:
    Ref() = default;
    Ref(const Ref& other) noexcept : item_(other.item_) {
      if (item_ != nullptr) item_->owners.fetch_add(1, std::memory_order_relaxed);
    }
    Ref(Ref&& other) noexcept : item_(std::exchange(other.item_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
      std::swap(item_, other.item_);
      return *this;
    }
    ~Ref() {
      if (item_ != nullptr) release(item_);
    }

    explicit operator bool() const { return item_ != nullptr; }
    [[nodiscard]] T* get() const { return item_ == nullptr ? nullptr : &item_->object; }
    T& operator*() const { return item_->object; }
    T* operator->() const { return &item_->object; }
    [[nodiscard]] bool is_only_owner() const { return item_->owners.load(std::memory_order_acquire) == 1; }

   private:
    friend Recycler;
    Item* item_ = nullptr;
  };

  /// Keeps up to `most` idle objects.
  Recycler(std::size_t size, std::size_t most) : size_(size) { store_->most = most; }

  [[gnu::noinline]] Ref take() const {
    Ref taken;
    {
      const std::scoped_lock lock(store_->mutex);
      if (store_->first != nullptr) taken.item_ = store_->pop();
    }
    if (!taken) taken.item_ = new Item(size_);
    taken.item_->owners.store(1, std::memory_order_relaxed);
    taken.item_->home = store_;
    return taken;
  }

  /// Makes `spare` objects idle, or as many as any earlier call did, and keeps room for `returning` more. When it
  /// must raise that number it adds `margin`, so that a later call for up to so many more allocates nothing.
  void stock(std::size_t spare, std::size_t returning, std::size_t margin = 0) const {
    const std::scoped_lock lock(store_->mutex);
    if (spare > store_->least) store_->least = spare + margin;
    store_->most = std::max(store_->most, store_->least + returning);
    while (store_->count < store_->least) store_->push(new Item(size_));
  }

 private:
  [[gnu::noinline]] static void release(Item* item) noexcept {
    if (item->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    item->object.reset();
    const std::shared_ptr<Store> home = std::move(item->home);
    const std::scoped_lock lock(home->mutex);
    home->count < home->most ? home->push(item) : delete item;
  }

  std::size_t size_;
  std::shared_ptr<Store> store_ = std::make_shared<Store>();
};

}  // namespace tfhepp2::detail
