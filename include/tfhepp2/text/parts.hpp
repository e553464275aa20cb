#pragma once

// Taking encrypted texts apart, and joining them. A text is one number whose first byte is the most significant, so
// these are its shifts. A position or a count is an integer of any type, encrypted or clear.

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "tfhepp2/graph/ring_layout.hpp"
#include "tfhepp2/text/operations.hpp"

namespace tfhepp2 {

namespace detail {

/// A text, moved by so many bytes. A negative count moves them all out.
inline Handle move_bytes(const Handle& text, const Handle& count, bool to_front) {
  const WordType bits = WordType::of({type_of(count).bits + 3, type_of(count).is_signed});
  const Handle distance = record(op::slice, {&count, 1}, {&bits, 1}, {-3}, runtime_of(std::array{text, count}))[0];
  return record(op::shift, std::array{text, distance}, type_of(text), {to_front ? 1 : 0});
}

/// The `Text` that an operand of `+` is, or that a literal fills.
template <class A>
struct TextOf : std::conditional<is_text<TypeOf<A>>, TypeOf<A>, void> {};
template <std::size_t Size>
struct TextOf<char[Size]> : std::type_identity<Text<std::max<std::size_t>(Size - 1, 1)>> {};  // NOLINT(*-c-arrays)

}  // namespace detail

/// The byte at a position as an encrypted `char`, which `text[position]` gives too. From the end of the text on it is
/// zero. Outside the capacity an encrypted position gives zero as well, and a clear one throws `RangeError`.
template <detail::SecretText A, detail::AnyInteger I>
auto element_at(const A& text, const I& position) {
  using namespace detail;
  constexpr std::size_t capacity = ValueOf<A>::capacity;
  const auto byte = [&](std::size_t i) {
    return apply<char>(op::slice, {static_cast<int>(8 * (capacity - 1 - i))}, text);
  };
  if constexpr (IsSecret<I>) {
    return as_one_program([&] { return element_at(map_indices(capacity, byte), position); });
  } else {
    const WideInteger place = exact(position);
    if (place.negative() || !(place < exact(capacity)))
      throw RangeError("the position " + place.to_string() + " is outside a Text<" + std::to_string(capacity) + ">");
    return byte(static_cast<std::size_t>(place.word(0)));
  }
}

/// The text from a position on, which is empty if that is negative or past its end. With a `Count`, it is cut to a
/// `Text<Count>`.
template <std::size_t Count = 0, detail::SecretText A, detail::AnyInteger I>
auto substr(const A& text, const I& position) {
  using namespace detail;
  using T = Text<Count == 0 ? ValueOf<A>::capacity : Count>;
  return result_like<T, A, I>(as_one_program([&] {
    const Handle rest = move_bytes(Access::handle(text), number_of(position), true);
    return record(op::slice, {&rest, 1}, word_type<T>,
                  {static_cast<int>(type_of(rest).bits) - static_cast<int>(word_type<T>.bits)});
  }));
}

/// At most `count` bytes of that, in the type of the text. A negative count keeps them all.
template <detail::SecretText A, detail::AnyInteger I, detail::AnyInteger C>
auto substr(const A& text, const I& position, const C& count) {
  using namespace detail;
  constexpr WordType type = word_type<ValueOf<A>>;
  return result_like<ValueOf<A>, A, I, C>(as_one_program([&] {
    const Handle ones{first_runtime(text), clear_operand(WideInteger::of(-1), type).value};
    const Handle dropped = move_bytes(ones, number_of(count), false);
    const std::array in{move_bytes(Access::handle(text), number_of(position), true),
                        record(op::complement, {&dropped, 1}, type)};
    return record(op::bit_and, in, type);
  }));
}

/// One text after the other, with the sum of their capacities. One may be a clear `Text` or a literal.
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator+(const A& a, const B& b) {
  using namespace detail;
  using First = typename TextOf<A>::type;
  using Second = typename TextOf<B>::type;
  static_assert(is_text<First> && is_text<Second>,
                "the capacity of the result must be known: wrap the string in a Text<N>");
  using T = Text<First::capacity + Second::capacity>;
  return result_like<T, A, B>(as_one_program([&] {
    Handle count;
    if constexpr (IsSecret<A>) {
      count = number_of(length<UInt<index_bits(First::capacity + 1)>>(a));
    } else {
      count = number_of(std::string_view(a).size());
    }
    const Handle first = text_leaf(a, T::capacity);
    return record(op::bit_or, std::array{first, move_bytes(text_leaf(b, T::capacity), count, false)}, word_type<T>);
  }));
}

}  // namespace tfhepp2
