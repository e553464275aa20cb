#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/torus.hpp"

namespace tfhepp2::detail {

/// out += factor * in, word by word. `in` may be `out`. The time depends on the factor.
template <class T>
void add_scaled(std::span<T> out, const T* in, T factor) {
  using A = Arithmetic<T>;
  if (factor == A::from_integer(1)) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = A::add(out[i], in[i]);
  } else if (factor == A::from_integer(-1)) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = A::subtract(out[i], in[i]);
  } else {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = A::add(out[i], A::multiply(factor, in[i]));
  }
}

/// What polynomials and ciphertexts share: `Size` torus words on the heap, zero at first, and the linear operations.
/// Variances add under + and -, for independent operands, and grow by c^2 under a factor c. Operands may alias.
template <class Derived, TorusElement T, std::size_t Size>
class Words {
 public:
  using Torus = T;
  static constexpr std::size_t word_count = Size;

  /// Copies words in the order that `words()` gives. Throws `SizeError` on another length.
  static Derived from_words(std::span<const T> words) {
    require_size("from_words", words.size(), Size);
    Derived result;
    std::copy(words.begin(), words.end(), result.words().begin());
    return result;
  }

  [[nodiscard]] std::span<T, Size> words() { return std::span<T, Size>(words_.data(), Size); }
  [[nodiscard]] std::span<const T, Size> words() const { return std::span<const T, Size>(words_.data(), Size); }

  void set_zero() { std::fill_n(words_.data(), Size, T{}); }

  /// *this += factor * other, without a temporary.
  Derived& add_scaled(const Derived& other, std::int64_t factor) {
    detail::add_scaled<T>(words(), other.words().data(), Arithmetic<T>::from_integer(factor));
    return static_cast<Derived&>(*this);
  }
  Derived& operator+=(const Derived& other) { return add_scaled(other, 1); }
  Derived& operator-=(const Derived& other) { return add_scaled(other, -1); }
  Derived& operator*=(std::integral auto factor) {
    for (T& word : words()) word = Arithmetic<T>::multiply(word, Arithmetic<T>::from_integer(factor));
    return static_cast<Derived&>(*this);
  }

  friend Derived operator+(Derived a, const Derived& b) { return std::move(a += b); }
  friend Derived operator-(Derived a, const Derived& b) { return std::move(a -= b); }
  friend Derived operator-(Derived a) { return std::move(a *= -1); }
  friend Derived operator*(Derived a, std::integral auto factor) { return std::move(a *= factor); }
  friend Derived operator*(std::integral auto factor, Derived a) { return std::move(a *= factor); }
  friend bool operator==(const Derived& a, const Derived& b) {
    return std::equal(a.words().begin(), a.words().end(), b.words().begin());
  }

 protected:
  /// The `index`-th of the equal parts, of `Part` words each, that the words fall into.
  template <std::size_t Part>
  [[nodiscard]] std::span<T, Part> part(const char* what, std::size_t index) {
    require_index(what, index, Size / Part);
    return words().subspan(index * Part).template first<Part>();
  }
  template <std::size_t Part>
  [[nodiscard]] std::span<const T, Part> part(const char* what, std::size_t index) const {
    require_index(what, index, Size / Part);
    return words().subspan(index * Part).template first<Part>();
  }

 private:
  Buffer<T> words_{Size};
};

}  // namespace tfhepp2::detail
