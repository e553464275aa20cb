#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tfhepp2::detail {

/// A list that takes no memory from the heap while it has at most `Few` elements.
template <class T, std::size_t Few>
class SmallVector {
 public:
  [[nodiscard]] std::size_t size() const { return many_.empty() ? count_ : many_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] T* begin() { return many_.empty() ? few_.data() : many_.data(); }
  [[nodiscard]] const T* begin() const { return many_.empty() ? few_.data() : many_.data(); }
  [[nodiscard]] T* end() { return begin() + size(); }
  [[nodiscard]] const T* end() const { return begin() + size(); }
  T& operator[](std::size_t i) { return begin()[i]; }
  const T& operator[](std::size_t i) const { return begin()[i]; }

  void push_back(T element) {
    if (many_.empty() && count_ < Few) {
      few_[count_++] = std::move(element);
    } else {
      spill(element);
    }
  }

  void clear() {
    for (; count_ > 0; --count_) few_[count_ - 1] = T{};
    many_.clear();
  }

 private:
  [[gnu::noinline]] void spill(T& element) {
    many_.reserve(4 * Few);
    for (std::uint32_t i = 0; i < count_; ++i) many_.push_back(std::move(few_[i]));
    count_ = 0;
    many_.push_back(std::move(element));
  }

  std::array<T, Few> few_{};
  std::uint32_t count_ = 0;
  std::vector<T> many_;
};

}  // namespace tfhepp2::detail
