#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/base/parallel.hpp"

namespace tfhepp2 {

/// The temporaries of the server's algorithms, and the number of threads that a batch may use.
///
/// A workspace serves every parameter set. It grows on first use and keeps what it has, so repeating a call on one
/// thread allocates nothing. Only one thread at a time may call into it.
class Workspace {
  struct Slot {
    const void* type;
    std::unique_ptr<void, void (*)(void*)> owner{nullptr, nullptr};
    void* data = nullptr;
    std::size_t size = 0;
    bool lent = false;
  };

 public:
  /// Objects on loan from a workspace, until the end of the scope. They hold whatever their last user left.
  template <class T>
  class [[nodiscard]] Loan : public std::span<T> {
   public:
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { slot_->lent = false; }

   private:
    friend Workspace;
    Loan(Slot& slot, std::size_t count) : std::span<T>(static_cast<T*>(slot.data), count), slot_(&slot) {
      slot.lent = true;
    }
    Slot* slot_;
  };

  static constexpr std::size_t max_threads = 4096;

  /// Throws `RangeError` unless `threads` lies between 1 and `max_threads`.
  explicit Workspace(std::size_t threads = 1) : threads_(threads) {
    if (threads == 0 || threads > max_threads) {
      throw RangeError("a thread count lies between 1 and " + std::to_string(max_threads) + ", not " +
                       std::to_string(threads));
    }
  }

  /// What a move leaves behind works on, as a new workspace would.
  Workspace(Workspace&&) = default;
  Workspace& operator=(Workspace&& other) noexcept {
    threads_ = other.threads_;
    slots_ = std::exchange(other.slots_, {});
    workers_ = std::exchange(other.workers_, {});
    return *this;
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() = default;

  [[nodiscard]] std::size_t threads() const noexcept { return threads_; }

  /// Lends `count` default-constructible objects, the first aligned to a cache line.
  template <class T>
  Loan<T> borrow(std::size_t count = 1) {
    Slot& slot = free_slot(&type_tag<T>);
    if (slot.size < count) grow<T>(slot, count);
    return Loan<T>(slot, count);
  }

  /// Cuts [0, count) into near-equal runs of at most `longest` items and spreads them over the threads, calling
  /// `body(first, size, workspace)` with a single-threaded workspace that is that thread's alone.
  [[gnu::noinline]] void for_each_run(std::size_t count, std::size_t longest,
                                      detail::FunctionRef<void(std::size_t, std::size_t, Workspace&)> body) {
    if (longest == 0) throw RangeError("for_each_run: a run holds at least one item");
    const std::size_t runs = std::min(count, detail::round_up(detail::divide_up(count, longest), threads_));
    if (threads_ > 1 && workers_.size() < std::min(runs, threads_)) workers_.resize(std::min(runs, threads_));
    // Each worker starts on a run of its own. The others go to whichever is free, since cores differ in speed.
    const std::size_t team = std::min(runs, threads_);
    std::atomic<std::size_t> next = team;
    detail::parallel_for(team, [&](std::size_t worker) {
      for (std::size_t run = worker; run < runs; run = next++) {
        const std::size_t first = run * (count / runs) + std::min(run, count % runs);
        body(first, count / runs + (run < count % runs ? 1 : 0), threads_ > 1 ? workers_[worker] : *this);
      }
    });
  }

 private:
  template <class T>
  static inline char type_tag = 0;  // not const: a linker may fold equal constants

  [[gnu::noinline]] Slot& free_slot(const void* type) {
    for (const auto& slot : slots_) {
      if (slot->type == type && !slot->lent) return *slot;
    }
    return *slots_.emplace_back(std::make_unique<Slot>(Slot{type}));
  }

  template <class T>
  [[gnu::cold]] static void grow(Slot& slot, std::size_t count) {
    auto* buffer = new detail::Buffer<T>(count);
    slot.owner = {buffer, [](void* owned) { delete static_cast<detail::Buffer<T>*>(owned); }};
    slot.data = buffer->data();
    slot.size = count;
  }

  std::size_t threads_;
  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<Workspace> workers_;
};

namespace detail {

/// A span that is made from one object, or from a contiguous range of them.
template <class T>
class OneOrMany : public std::span<T> {
 public:
  // NOLINTBEGIN(*-explicit-*, *-forwarding-reference-overload): converting is its purpose
  OneOrMany(T& one) : std::span<T>(&one, 1) {}
  OneOrMany(T* first, std::size_t count) : std::span<T>(first, count) {}
  template <std::convertible_to<std::span<T>> Range>
  OneOrMany(Range&& many) : std::span<T>(std::forward<Range>(many)) {}
  // NOLINTEND(*-explicit-*, *-forwarding-reference-overload)
};

/// A `OneOrMany` parameter, kept out of template deduction. A single call is a batch of one.
template <class T>
using Batch = std::type_identity_t<OneOrMany<T>>;

/// Checks a list that has one element for the whole batch or one for each item, and gives the accessor for either.
template <class T>
auto per_item(const char* what, std::span<const T> list, std::size_t count) {
  if (list.size() != 1) require_size(what, list.size(), count);
  return [list](std::size_t item) -> const T& { return list[list.size() == 1 ? 0 : item]; };
}

/// Calls `body(item, workspace)` for each item below `count`, over the workspace's threads.
template <class Body>
void for_each_item(std::size_t count, Workspace& workspace, const Body& body) {
  workspace.for_each_run(count, 1024, [&](std::size_t first, std::size_t size, Workspace& own) {
    for (std::size_t item = first; item < first + size; ++item) body(item, own);
  });
}

/// The size of the equal groups that `many` items make for `few`. Throws `SizeError` unless it lies in [1, most].
inline std::size_t group_size(const char* what, std::size_t many, std::size_t few, std::size_t most) {
  if (many == 0 && few == 0) return 1;
  if (few == 0 || many == 0 || many % few != 0 || many / few > most) {
    throw SizeError(std::string(what) + ": " + std::to_string(many) + " samples do not make " + std::to_string(few) +
                    " equal groups of 1 to " + std::to_string(most));
  }
  return many / few;
}

/// Batches run element by element, so an output span may be an input span but may not overlap it at an offset.
template <class Out, class In>
void require_matching(const char* what, std::span<Out> out, std::span<In> in) {
  require_size(what, in.size(), out.size());
  if constexpr (std::is_same_v<std::remove_const_t<Out>, std::remove_const_t<In>>) {
    const std::less<const Out*> before;
    if (out.data() != in.data() && before(out.data(), in.data() + in.size()) &&
        before(in.data(), out.data() + out.size())) {
      fail_overlap(what);
    }
  }
}

}  // namespace detail
}  // namespace tfhepp2
