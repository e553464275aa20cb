#pragma once

#include <utility>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail {

/// A member of a public type, such as a vector, that would otherwise pass for a valid one after a move. Reaching into
/// it then throws `EmptyError`, as with a `Buffer`. Moving it to itself changes nothing.
template <class T>
class Owned {
 public:
  Owned() = default;
  explicit Owned(T value) : value_(std::move(value)) {}
  Owned(const Owned&) = default;
  Owned& operator=(const Owned&) = default;
  Owned(Owned&& other) noexcept : value_(std::move(other.value_)), moved_(std::exchange(other.moved_, true)) {}
  Owned& operator=(Owned&& other) noexcept {
    if (this != &other) {
      value_ = std::move(other.value_);
      moved_ = std::exchange(other.moved_, true);
    }
    return *this;
  }
  ~Owned() = default;

  /// Null if it was moved from.
  [[nodiscard]] const T* get() const noexcept { return moved_ ? nullptr : &value_; }

  /// Throws `EmptyError` if it was moved from.
  void require() const {
    if (moved_) fail_moved();
  }

  T& operator*() {
    require();
    return value_;
  }
  const T& operator*() const {
    require();
    return value_;
  }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

 private:
  T value_{};
  bool moved_ = false;
};

}  // namespace tfhepp2::detail
