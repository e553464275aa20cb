#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <type_traits>

namespace tfhepp2::detail {

// NOLINTBEGIN(*-c-arrays, *-multi-level-implicit-pointer-conversion, *-sizeof-expression)

/// The vector of graphs and of what writes and runs them, for two reasons. It takes nothing from the heap while it has
/// at most `Few` elements, which most wires and words do. And it is a tenth as many functions to compile as
/// a `std::vector`, of which there would be forty kinds in every program. Moving an element must not throw.
template <class T, std::uint32_t Few = 0>
class LeanVector {
 public:
  LeanVector() noexcept {}  // NOLINT(*-member-init, *-use-equals-default): the room for the few stays raw
  explicit LeanVector(std::size_t count) : LeanVector() { resize(count); }
  LeanVector(const T* first, const T* last) : LeanVector() { append(first, last); }
  LeanVector(std::initializer_list<T> elements) : LeanVector(elements.begin(), elements.end()) {}
  LeanVector(const LeanVector& other) : LeanVector(other.begin(), other.end()) {}
  LeanVector(LeanVector&& other) noexcept : LeanVector() { steal(other); }
  LeanVector& operator=(const LeanVector& other) {
    if (this == &other) return *this;
    clear();
    append(other.begin(), other.end());
    return *this;
  }
  LeanVector& operator=(LeanVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    steal(other);
    return *this;
  }
  ~LeanVector() { release(); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  [[nodiscard]] T& back() { return data_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return data_[size_ - 1]; }

  T& push_back(T element) {
    if (size_ == capacity_) grow(std::size_t{size_} + 1);
    return *new (data_ + size_++) T(static_cast<T&&>(element));
  }
  void pop_back() { data_[--size_].~T(); }

  /// The elements are not the vector's own.
  [[gnu::noinline]] void append(const T* first, const T* last) {
    const auto count = static_cast<std::size_t>(last - first);
    reserve(size_ + count);
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (count > 0) std::memcpy(static_cast<void*>(data_ + size_), static_cast<const void*>(first), count * sizeof(T));
      size_ += static_cast<std::uint32_t>(count);
    } else {
      for (; first != last; ++first, ++size_) new (data_ + size_) T(*first);
    }
  }

  void reserve(std::size_t count) {
    if (count > capacity_) grow(count);
  }

  [[gnu::noinline]] void resize(std::size_t count) {
    reserve(count);
    truncate(count);
    if constexpr (std::is_scalar_v<T>) {  // a loop would store the size again for each byte of a sample
      std::memset(data_ + size_, 0, (count - size_) * sizeof(T));
      size_ = static_cast<std::uint32_t>(count);
    }
    for (; size_ < count; ++size_) new (data_ + size_) T();
  }

  [[gnu::noinline]] void assign(std::size_t count, const T& value) {
    clear();
    reserve(count);
    std::uninitialized_fill_n(data_, count, value);
    size_ = static_cast<std::uint32_t>(count);
  }

  /// Keeps the first `count` elements, and the memory.
  void truncate(std::size_t count) {
    if (std::is_trivially_destructible_v<T> && size_ > count) size_ = static_cast<std::uint32_t>(count);
    while (size_ > count) pop_back();
  }
  void clear() { truncate(0); }

  friend bool operator==(const LeanVector& a, const LeanVector& b) {
    bool same = a.size_ == b.size_;
    for (std::size_t i = 0; same && i < a.size_; ++i) same = a[i] == b[i];
    return same;
  }

 private:
  [[nodiscard]] T* few() { return reinterpret_cast<T*>(few_); }

  /// Bytes hold samples, which kernels read by whole cache lines. The byte before them tells how far they were moved.
  static constexpr std::size_t line = std::is_same_v<T, std::byte> ? 64 : 0;

  static T* allocate(std::size_t capacity) {
    T* const memory = static_cast<T*>(::operator new(capacity * sizeof(T) + line));
    if constexpr (line > 0) {
      const std::size_t moved = line - reinterpret_cast<std::uintptr_t>(memory) % line;
      memory[moved - 1] = static_cast<T>(moved);
      return memory + moved;
    }
    return memory;
  }

  static void deallocate(T* data) noexcept {
    if constexpr (line > 0) data -= static_cast<std::size_t>(data[-1]);
    ::operator delete(data);
  }

  void move_to(T* place) {
    for (std::size_t i = 0; i < size_; ++i) {
      new (place + i) T(static_cast<T&&>(data_[i]));
      data_[i].~T();
    }
  }

  [[gnu::noinline]] void grow(std::size_t least) {
    const std::size_t doubled = 2 * std::size_t{capacity_} + 2;
    const std::size_t capacity = least > doubled ? least : doubled;
    if (capacity > UINT32_MAX || capacity > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length();
    T* const place = allocate(capacity);
    move_to(place);
    if (capacity_ > Few) deallocate(data_);
    data_ = place;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }

  /// This one has nothing, and the other is left so.
  void steal(LeanVector& other) noexcept {
    if (Few > 0 && other.capacity_ == Few) {
      other.move_to(data_);
    } else if (other.capacity_ > Few) {
      data_ = other.data_;
      capacity_ = other.capacity_;
      other.data_ = other.few();
      other.capacity_ = Few;
    }
    size_ = other.size_;
    other.size_ = 0;
  }

  [[gnu::noinline]] void release() noexcept {
    clear();
    if (capacity_ > Few) deallocate(data_);
    data_ = few();
    capacity_ = Few;
  }

  T* data_ = few();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Few;
  alignas(T) unsigned char few_[Few > 0 ? Few * sizeof(T) : 1];
};

// NOLINTEND(*-c-arrays, *-multi-level-implicit-pointer-conversion, *-sizeof-expression)

template <class T>
LeanVector(std::initializer_list<T>) -> LeanVector<T>;

template <class T, std::uint32_t Few, class Predicate>
void erase_if(LeanVector<T, Few>& list, const Predicate& predicate) {
  list.truncate(static_cast<std::size_t>(std::remove_if(list.begin(), list.end(), predicate) - list.begin()));
}

/// Sorts some numbers, and drops those that repeat.
template <std::uint32_t Few>
[[gnu::noinline]] void sort_distinct(LeanVector<std::uint32_t, Few>& numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.truncate(static_cast<std::size_t>(std::unique(numbers.begin(), numbers.end()) - numbers.begin()));
}

}  // namespace tfhepp2::detail
