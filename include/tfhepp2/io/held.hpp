#pragma once

// `save` goes over its object several times, since the header holds the length. It first gathers what to save, without
// copying a sample: pointers to plain data, and handles of encrypted values.

#include <concepts>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>

#include "tfhepp2/io/list.hpp"

namespace tfhepp2::detail {

/// What is kept of an object that has a `ciphertext()`. Whatever that has to compute is computed here, once.
template <class T>
struct AtRest {
  static auto of(const T& object) { return object.ciphertext(); }
  static KeyId key_id(const T& object) { return object.ciphertext().key_id(); }
};

/// `Stays` says that the object outlives the result. An element of a view may not, unless that only refers to a range.
template <bool Stays, class T>
auto held_form(const T& object) {
  if constexpr (std::same_as<T, Stored<T>>) {
    if constexpr (Stays) {
      return &object;
    } else {
      return object;
    }
  } else if constexpr (HasCiphertext<T>) {
    return AtRest<T>::of(object);
  } else if constexpr (Tuple<T>) {
    return map_tuple(object, [](const auto& part) { return held_form<Stays>(part); });
  } else {
    constexpr bool elements_stay = Stays && requires {
      requires !std::ranges::view<T> || std::ranges::borrowed_range<T>;
      requires std::ranges::forward_range<const T> &&
                   std::is_lvalue_reference_v<std::ranges::range_reference_t<const T>>;
    };
    return map_list(object, [](const auto& element) { return held_form<elements_stay>(element); });
  }
}

/// The one client key that an object, or all its parts, were made under. Throws `KeyMismatchError` if there are two.
template <class T>
std::optional<KeyId> common_key_id(const T& object, std::optional<KeyId> known = std::nullopt) {
  if constexpr (std::is_pointer_v<T>) {
    known = common_key_id(*object, known);
  } else if constexpr (requires { object.key_id(); }) {
    known = shared_key(known.value_or(keyless_id), object.key_id());
  } else if constexpr (HasCiphertext<T>) {
    known = shared_key(known.value_or(keyless_id), AtRest<T>::key_id(object));
  } else if constexpr (Tuple<T>) {
    std::apply([&](const auto&... parts) { ((known = common_key_id(parts, known)), ...); }, object);
  } else if constexpr (List<T>) {
    for (const auto& element : object) known = common_key_id(element, known);
  }
  return known;
}

}  // namespace tfhepp2::detail
