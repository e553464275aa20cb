#pragma once

// Lists of objects as one object, and the type that a saved object loads as.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/io/header.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2::detail {

template <class T>
concept HasCiphertext = requires(const T& object) { object.ciphertext(); };

/// A range that a function can take as a constant. A string literal is none, since its final zero would count.
template <class T>
concept List = (std::ranges::input_range<const T> ||
                (std::ranges::view<T> && std::ranges::input_range<T> && std::copy_constructible<T>)) &&
               !std::same_as<std::ranges::range_value_t<T>, T> &&
               !(std::is_array_v<T> && std::same_as<std::ranges::range_value_t<T>, char>);

/// What to iterate over. A view that changes as it is read, such as a filter, is copied.
template <List T>
std::conditional_t<std::ranges::input_range<const T>, const T&, T> elements_of(const T& list) {
  return list;  // NOLINT(*-const-ref-from-parameter): callers use it within their loop
}

/// An `Encrypted` is stored as a `Ciphertext`, and any range as a vector.
template <class T>
struct StoredOf {
  using Type = T;
};
template <class T>
using Stored = typename StoredOf<T>::Type;
template <HasCiphertext T>
struct StoredOf<T> {
  using Type = decltype(std::declval<const T&>().ciphertext());
};
template <List T>
struct StoredOf<T> {
  using Type = std::vector<Stored<std::ranges::range_value_t<T>>>;
};

/// The vector of `function(element)` for each element of a range.
template <List Elements, class Function>
auto map_list(const Elements& elements, const Function& function) {
  using Element = std::ranges::range_value_t<Elements>;
  std::vector<std::remove_cvref_t<std::invoke_result_t<const Function&, const Element&>>> results;
  if constexpr (std::ranges::sized_range<const Elements>) results.reserve(detail::length_of(elements));
  for (const Element& element : elements_of(elements)) results.push_back(function(element));
  return results;
}

/// The vector of `function(index)` for each index below `count`.
template <class Function>
auto map_indices(std::size_t count, const Function& function) {
  std::vector<std::invoke_result_t<const Function&, std::size_t>> results;
  results.reserve(count);
  for (std::size_t i = 0; i < count; ++i) results.push_back(function(i));
  return results;
}

template <class T>
decltype(auto) stored_form(const T& object) {
  if constexpr (std::same_as<T, Stored<T>>) {
    return (object);
  } else if constexpr (HasCiphertext<T>) {
    return object.ciphertext();
  } else {
    return map_list(object, [](const auto& element) { return stored_form(element); });
  }
}

/// The one client key that an object, or all of a list, was made under. Throws `KeyMismatchError` if there are two.
template <class T>
std::optional<KeyId> common_key_id(const T& object, std::optional<KeyId> known = std::nullopt) {
  if constexpr (requires { object.key_id(); }) {
    if (known) require_same_key(*known, object.key_id());
    known = object.key_id();
  } else if constexpr (List<T>) {
    for (const auto& element : object) known = common_key_id(element, known);
  }
  return known;
}

/// A section for each element, whose tag is its type. No count is stored, so none can lie.
template <class T>
struct Serializer<std::vector<T>> {
  static constexpr ObjectType type = ObjectType::list;
  static constexpr bool secret = Serializer<T>::secret;
  static Fingerprint fingerprint() { return Serializer<T>::fingerprint(); }

  static void write(Writer& writer, const std::vector<T>& list) {
    for (const T& element : list) {
      writer.section(static_cast<std::uint32_t>(Serializer<T>::type),
                     [&](Writer& to) { Serializer<T>::write(to, element); });
    }
  }

  static std::vector<T> read(Reader& reader) {
    std::vector<T> list;
    reader.sections([&](std::uint32_t tag) {
      list.push_back(read_as<T>(reader, static_cast<ObjectType>(tag)));
      return true;
    });
    return list;
  }
};

}  // namespace tfhepp2::detail
