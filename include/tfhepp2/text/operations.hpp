#pragma once

// The operations on encrypted text. Either of two operands may be clear: a `Text`, or anything that converts to a
// `std::string_view`. Their capacities may differ. A clear one throws `RangeError` on a zero byte, and `SizeError` on
// more than 65,536 bytes.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tfhepp2/container/structure.hpp"
#include "tfhepp2/text/definitions.hpp"

namespace tfhepp2 {

namespace detail {

inline constexpr std::size_t most_clear_text = 65536;

template <class A>
concept SecretText = is_text<ValueOf<A>>;

template <class A>
concept AnyText = SecretText<A> || std::convertible_to<const A&, std::string_view>;

template <class A, class B>
concept TextOperands = AnyText<A> && AnyText<B> && (SecretText<A> || SecretText<B>);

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

/// A text with at least this capacity.
template <class A>
Handle text_leaf(const A& text, std::size_t least) {
  const WordType type = WordType::of({8 * static_cast<unsigned>(std::max(capacity_of(text), least)), false});
  if constexpr (SecretText<A>) {
    const int missing = static_cast<int>(type.bits - word_type<ValueOf<A>>.bits);
    return missing == 0 ? Access::handle(text) : record(op::slice, {&Access::handle(text), 1}, type, {-missing});
  } else {
    std::string bytes(std::string_view{text});
    require_no_padding(bytes);
    bytes.resize(type.bits / 8);
    return make_settled(nullptr, type,
                        [&](std::size_t i) { return Block{{}, static_cast<int>(text_digit(bytes, i)), 0}; });
  }
}

/// Two texts, which have one capacity if they `are_aligned`.
template <class A, class B>
std::array<Handle, 2> text_leaves(const A& a, const B& b, bool are_aligned) {
  const std::size_t longer = std::max(capacity_of(a), capacity_of(b));
  if (longer > most_clear_text)
    throw SizeError("a clear text has at most " + std::to_string(most_clear_text) + " bytes, not " +
                    std::to_string(longer));
  return {text_leaf(a, are_aligned ? longer : 1), text_leaf(b, are_aligned ? longer : 1)};
}

/// Texts are ordered by their bytes, as `std::string` is.
template <class A, class B>
  requires TextOperands<A, B>
struct Comparison<A, B> {
  static auto of(const A& a, const B& b, const Outcomes& outcomes) {
    return result_like<bool, A, B>(record(op::compare, text_leaves(a, b, true), flag_type, {outcomes.number()}));
  }
};

template <class A, class B>
auto test_texts(const Definition& definition, const A& text, const B& pattern, unsigned char byte = 0) {
  return result_like<bool, A, B>(record(definition, text_leaves(text, pattern, false), flag_type, {byte}));
}

/// Throws `RangeError` on a pattern that ends in an escape.
inline void require_whole_escapes(std::string_view pattern, char escape) {
  for (std::size_t i = 0; escape != '\0' && i < pattern.size(); ++i) {
    if (pattern[i] != escape) continue;
    if (++i == pattern.size()) throw RangeError("like: the pattern ends in its escape character");
  }
}

}  // namespace detail

/// Gives a text a larger capacity, for no bootstrap.
template <class To, detail::SecretText A>
auto cast(const A& text) {
  using namespace detail;
  static_assert(is_text<To> && blocks_of<To> >= blocks_of<ValueOf<A>>,
                "a Text is never cut: cast it to one of at least its capacity");
  return result_like<To, A>(text_leaf(text, To::capacity));
}

/// The number of bytes before the padding. Throws `RangeError` if the capacity does not fit in `Result`.
template <detail::ClearInteger Result = std::uint32_t, detail::SecretText A>
auto length(const A& text) {
  detail::require_position<Result>("length", detail::capacity_of(text));
  return detail::apply<Result>(detail::op::text_length, {}, text);
}

/// These change the letters of ASCII, and no other byte.
template <detail::SecretText A>
A to_lower(const A& text) {
  return detail::apply<detail::ValueOf<A>>(detail::op::change_case, {1}, text);
}
template <detail::SecretText A>
A to_upper(const A& text) {
  return detail::apply<detail::ValueOf<A>>(detail::op::change_case, {0}, text);
}

/// Every text starts with the empty one, ends with it and contains it.
template <class A, class B>
  requires detail::TextOperands<A, B>
auto starts_with(const A& text, const B& prefix) {
  return detail::test_texts(detail::op::starts_with, text, prefix);
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto ends_with(const A& text, const B& suffix) {
  return detail::test_texts(detail::op::ends_with, text, suffix);
}
template <class A, class B>
  requires detail::TextOperands<A, B>
auto contains(const A& text, const B& part) {
  return detail::test_texts(detail::op::contains, text, part);
}

/// The byte at which `part` first stands, or else the capacity of the text; and whether it stands anywhere. Throws
/// `RangeError` if the capacity does not fit in `Result`.
template <detail::ClearInteger Result = std::uint32_t, class A, class B>
  requires detail::TextOperands<A, B>
auto find(const A& text, const B& part) {
  using namespace detail;
  require_position<Result>("find", capacity_of(text));
  return record_pair<Result, bool, A, B>(op::find, text_leaves(text, part, false),
                                         {static_cast<int>(capacity_of(text))});
}

/// SQL's LIKE: in the pattern, `%` stands for any number of bytes and `_` for one. The byte after an `escape` stands
/// for itself. A pattern that ends in an escape throws `RangeError` if it is clear, and otherwise matches nothing.
template <class A, class B>
  requires detail::TextOperands<A, B>
auto like(const A& text, const B& pattern, char escape = '\0') {
  if constexpr (!detail::SecretText<B>) detail::require_whole_escapes(pattern, escape);
  return detail::test_texts(detail::op::like, text, pattern, static_cast<unsigned char>(escape));
}

}  // namespace tfhepp2
