#pragma once

// Values as bytes, for another process of the same program.

#include <array>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <ostream>
#include <ranges>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/io/load.hpp"
#include "tfhepp2/io/save.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

template <class T>
concept PlainValue = std::is_arithmetic_v<T> || std::is_enum_v<T> || ClearInteger<T> || is_small<T>;

/// This byte comes before each element of a list, whose length need not be known, and which may be of empty things.
inline constexpr char element_follows = 1;

/// How a T is written, and the type that it is read as. By default as a file, which refuses a secret.
template <class T>
struct Message {
  using Received = Stored<T>;
  static void write(std::ostream& out, const T& value) { save(out, value); }
  static Received read(std::istream& in) { return load<Received>(in, {.max_bytes = UINT64_MAX}); }
};

template <class T>
using Received = typename Message<std::remove_cvref_t<T>>::Received;

template <PlainValue T>
struct Message<T> {
  using Received = T;
  static void write(std::ostream& out, const T& value) {
    out.write(reinterpret_cast<const char*>(&value), sizeof value);
  }
  static T read(std::istream& in) {
    T value{};
    if (!in.read(reinterpret_cast<char*>(&value), sizeof value))
      throw TruncatedFileError("a message is too short: the ranks disagree on its type");
    return value;
  }
};

template <class T>
  requires(List<T> && !is_std_array<T>)
struct Message<T> {
  using Element = std::ranges::range_value_t<T>;
  using Received = std::conditional_t<std::is_same_v<T, std::string>, T, std::vector<detail::Received<Element>>>;

  static void write(std::ostream& out, const T& list) {
    for (const Element& element : elements_of(list)) Message<Element>::write(out.put(element_follows), element);
    out.put(0);
  }
  static Received read(std::istream& in) {
    Received list;
    while (Message<char>::read(in) == element_follows) list.push_back(Message<Element>::read(in));
    return list;
  }
};

/// A pair, a tuple or an array stays one.
template <class T, class R, class Indices = std::make_index_sequence<std::tuple_size_v<T>>>
struct TupleMessage;
template <class T, class R, std::size_t... I>
struct TupleMessage<T, R, std::index_sequence<I...>> {
  using Received = R;
  template <std::size_t Index>
  using Part = Message<std::remove_cvref_t<std::tuple_element_t<Index, T>>>;

  static void write([[maybe_unused]] std::ostream& out, [[maybe_unused]] const T& parts) {
    (Part<I>::write(out, std::get<I>(parts)), ...);
  }
  static R read([[maybe_unused]] std::istream& in) { return R{Part<I>::read(in)...}; }
};

template <class A, class B>
struct Message<std::pair<A, B>> : TupleMessage<std::pair<A, B>, std::pair<Received<A>, Received<B>>> {};
template <class... Parts>
struct Message<std::tuple<Parts...>> : TupleMessage<std::tuple<Parts...>, std::tuple<Received<Parts>...>> {};
template <class T, std::size_t Size>
struct Message<std::array<T, Size>> : TupleMessage<std::array<T, Size>, std::array<Received<T>, Size>> {};

template <class T>
std::string to_message(const T& value) {
  std::ostringstream out;
  out.exceptions(std::ios_base::badbit);
  Message<T>::write(out, value);
  return std::move(out).str();
}

template <class T>
Received<T> from_message(std::string bytes) {
  std::istringstream in(std::move(bytes));
  Received<T> value = Message<T>::read(in);
  if (in.peek() != std::istream::traits_type::eof())
    throw CorruptFileError("a message is too long: the ranks disagree on its type");
  return value;
}

}  // namespace tfhepp2::detail
