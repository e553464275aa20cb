#pragma once

// The operations on encrypted text. Either of two operands may be clear: a `Text`, or anything that converts to a
// `std::string_view`. Their capacities may differ. A clear one throws `RangeError` on a zero byte, and `SizeError` on
// more than 65,536 bytes.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tfhepp2/container/structure.hpp"
#include "tfhepp2/text/text_nodes.hpp"

namespace tfhepp2 {

namespace detail {

inline constexpr std::size_t most_clear_text = 65536;

template <class A>
concept SecretText = is_text<ValueOf<A>>;

template <class A>
concept AnyText = SecretText<A> || std::convertible_to<const A&, std::string_view>;

template <class A, class B>
concept TextOperands = AnyText<A> && AnyText<B> && (SecretText<A> || SecretText<B>);

constexpr ValueType text_type(std::size_t capacity) { return {ValueKind::text, 8 * static_cast<unsigned>(capacity)}; }

template <class A>
std::size_t capacity_of([[maybe_unused]] const A& text) {
  if constexpr (SecretText<A>) {
    return ValueOf<A>::capacity;
  } else if constexpr (is_text<A>) {
    return A::capacity;
  } else {
    return std::string_view(text).size();
  }
}

/// A text with at least this capacity. One that is clear becomes a constant beside `other`.
template <class A>
Leaf text_leaf(const A& text, const Handle& other, std::size_t least = 1) {
  const ValueType type = text_type(std::max(capacity_of(text), least));
  if constexpr (SecretText<A>) {
    Leaf own{Access::handle(text), value_type<ValueOf<A>>};
    if (type == own.type) return own;
    return {apply_operation(std::array{own.number()}, type.shape(), {&type, 1}, pad_text)[0], type};
  } else {
    std::string bytes(std::string_view{text});
    require_no_padding(bytes);
    bytes.resize(type.bits / 8);
    return constant_leaf(other, type, [&](std::size_t i) { return text_digit(bytes, i); });
  }
}

/// Two texts, which have one capacity if they `are_aligned`.
template <class A, class B>
std::array<Leaf, 2> text_leaves(const A& a, const B& b, bool are_aligned) {
  const std::size_t longer = std::max(capacity_of(a), capacity_of(b));
  if (longer > most_clear_text)
    throw SizeError("a clear text has at most " + std::to_string(most_clear_text) + " bytes, not " +
                    std::to_string(longer));
  const Handle& first = first_secret(a, b);
  return {text_leaf(a, first, are_aligned ? longer : 1), text_leaf(b, first, are_aligned ? longer : 1)};
}

template <class A, class B>
auto compare_texts(const A& a, const B& b, const Outcomes& outcomes) {
  const std::array<Leaf, 2> both = text_leaves(a, b, true);
  return result_like<bool, A, B>(compare_leaves({both.data(), 1}, {&both[1], 1}, outcomes));
}

/// An operation on a text, a pattern and a clear number of the first result's type, or a byte if that is a flag.
template <class A, class B>
LeanVector<Handle> match_texts(Operation operation, const A& text, const B& pattern, std::span<const ValueType> results,
                               std::size_t number = 0) {
  const std::array<Leaf, 2> both = text_leaves(text, pattern, false);
  const IntegerShape shape = results[0] == value_type<bool> ? IntegerShape{8, false} : results[0].shape();
  const std::array operands{both[0].number(), both[1].number(),
                            IntegerOperand{nullptr, shape, false, WideInteger::of(number)}};
  return apply_operation(operands, shape, results, operation);
}

template <class A, class B>
auto test_texts(Operation operation, const A& text, const B& pattern, unsigned char byte = 0) {
  return result_like<bool, A, B>(match_texts(operation, text, pattern, {&value_type<bool>, 1}, byte)[0]);
}

/// Throws `RangeError` on a pattern that ends in an escape.
inline void require_whole_escapes(std::string_view pattern, char escape) {
  for (std::size_t i = 0; escape != '\0' && i < pattern.size(); ++i) {
    if (pattern[i] != escape) continue;
    if (++i == pattern.size()) throw RangeError("like: the pattern ends in its escape character");
  }
}

}  // namespace detail

// Texts are ordered by their bytes, as `std::string` is.
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator==(const A& a, const B& b) {
  return detail::compare_texts(a, b, {0, 1, 0});
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator!=(const A& a, const B& b) {
  return detail::compare_texts(a, b, {1, 0, 1});
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator<(const A& a, const B& b) {
  return detail::compare_texts(a, b, {1, 0, 0});
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator<=(const A& a, const B& b) {
  return detail::compare_texts(a, b, {1, 1, 0});
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator>(const A& a, const B& b) {
  return detail::compare_texts(a, b, {0, 0, 1});
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto operator>=(const A& a, const B& b) {
  return detail::compare_texts(a, b, {0, 1, 1});
}

/// Gives a text a larger capacity, for no bootstrap.
template <class To, detail::SecretText A>
auto cast(const A& text) {
  using namespace detail;
  static_assert(is_text<To> && blocks_of<To> >= blocks_of<ValueOf<A>>,
                "a Text is never cut: cast it to one of at least its capacity");
  return result_like<To, A>(text_leaf(text, {}, To::capacity).handle);
}

/// The number of bytes before the padding. Throws `RangeError` if the capacity does not fit in `Result`.
template <detail::ClearInteger Result = std::uint32_t, detail::SecretText A>
auto length(const A& text) {
  detail::require_position<Result>("length", detail::capacity_of(text));
  return detail::apply_numerals<Result, Result>(detail::text_length, text);
}

/// These change the letters of ASCII, and no other byte.
template <detail::SecretText A>
A to_lower(const A& text) {
  return detail::apply_numerals<detail::ValueOf<A>, detail::ValueOf<A>>(detail::text_to_lower, text);
}
template <detail::SecretText A>
A to_upper(const A& text) {
  return detail::apply_numerals<detail::ValueOf<A>, detail::ValueOf<A>>(detail::text_to_upper, text);
}

/// Every text starts with the empty one, ends with it and contains it.
template <class A, class B>
  requires detail::TextOperands<A, B>
auto starts_with(const A& text, const B& prefix) {
  return detail::test_texts(detail::text_starts_with, text, prefix);
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto ends_with(const A& text, const B& suffix) {
  return detail::test_texts(detail::text_ends_with, text, suffix);
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto contains(const A& text, const B& part) {
  return detail::test_texts(detail::text_contains, text, part);
}

/// The byte at which `part` first stands, or else the capacity of the text; and whether it stands anywhere. Throws
/// `RangeError` if the capacity does not fit in `Result`.
template <detail::ClearInteger Result = std::uint32_t, class A, class B>
  requires detail::TextOperands<A, B>
auto find(const A& text, const B& part) {
  using namespace detail;
  require_position<Result>("find", capacity_of(text));
  const LeanVector<Handle> results =
      match_texts(text_find, text, part, std::array{value_type<Result>, value_type<bool>}, capacity_of(text));
  return std::pair{result_like<Result, A, B>(results[0]), result_like<bool, A, B>(results[1])};
}

/// SQL's LIKE: in the pattern, `%` stands for any number of bytes and `_` for one. The byte after an `escape` stands
/// for itself. A pattern that ends in an escape throws `RangeError` if it is clear, and otherwise matches nothing.
template <class A, class B>
  requires detail::TextOperands<A, B>
auto like(const A& text, const B& pattern, char escape = '\0') {
  if constexpr (!detail::SecretText<B>) detail::require_whole_escapes(pattern, escape);
  return detail::test_texts(detail::text_like, text, pattern, static_cast<unsigned char>(escape));
}

}  // namespace tfhepp2
