#pragma once

// Values as bytes, for another process of the same program.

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

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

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
  requires(List<T> && !TupleLike<T>)
struct Message<T> {
  using Element = std::ranges::range_value_t<const T>;
  using Received = std::conditional_t<std::is_same_v<T, std::string>, T, std::vector<detail::Received<Element>>>;

  static void write(std::ostream& out, const T& list) {
    Message<std::uint64_t>::write(out, std::ranges::size(list));
    for (const Element& element : list) Message<Element>::write(out, element);
  }
  static Received read(std::istream& in) {
    Received list;
    for (auto left = Message<std::uint64_t>::read(in); left > 0; --left) list.push_back(Message<Element>::read(in));
    return list;
  }
};

/// A pair, a tuple or an array keeps its type if its elements do, and otherwise becomes a tuple.
template <class T, class Indices = std::make_index_sequence<std::tuple_size_v<T>>>
struct TupleMessage;
template <class T, std::size_t... I>
struct TupleMessage<T, std::index_sequence<I...>> {
  template <std::size_t Index>
  using Part = Message<std::remove_cvref_t<std::tuple_element_t<Index, T>>>;
  using Received = std::conditional_t<(std::is_same_v<typename Part<I>::Received, std::tuple_element_t<I, T>> && ...),
                                      T, std::tuple<typename Part<I>::Received...>>;

  static void write(std::ostream& out, const T& parts) { (Part<I>::write(out, std::get<I>(parts)), ...); }
  static Received read(std::istream& in) { return Received{Part<I>::read(in)...}; }
};

template <TupleLike T>
struct Message<T> : TupleMessage<T> {};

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
