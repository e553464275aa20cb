#pragma once

// Lists and tuples of objects as one object, and the type that a saved object loads as.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/lists.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2::detail {

template <class T>
concept HasCiphertext = requires(const T& object) { object.ciphertext(); };

/// An `Encrypted` is stored as a `Ciphertext`, any range as a vector, and a pair or a tuple part by part.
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

template <class A, class B>
struct StoredOf<std::pair<A, B>> {
  using Type = std::pair<Stored<std::remove_cvref_t<A>>, Stored<std::remove_cvref_t<B>>>;
};
template <class... Parts>
struct StoredOf<std::tuple<Parts...>> {
  using Type = std::tuple<Stored<std::remove_cvref_t<Parts>>...>;
};

/// Writes the payload of an S, given as itself or in the form of held.hpp. One element at a time becomes plain data.
template <class S, class Held>
void write_held(Writer& writer, const Held& held) {
  if constexpr (std::is_pointer_v<Held>) {
    Serializer<S>::write(writer, *held);
  } else if constexpr (HasCiphertext<Held>) {
    if constexpr (requires { Serializer<S>::count(writer); }) {
      if (writer.only_counts()) return Serializer<S>::count(writer);
    }
    Serializer<S>::write(writer, held.ciphertext());
  } else {
    Serializer<S>::write(writer, held);
  }
}

/// An element is a section whose tag is its type, T.
template <class T, class Held>
void write_element(Writer& writer, const Held& element) {
  writer.section(static_cast<std::uint32_t>(Serializer<T>::type), [&](Writer& to) { write_held<T>(to, element); });
}

template <class T>
T read_element(Reader& reader) {
  std::optional<T> element;
  reader.section([&](std::uint32_t tag) {
    element.emplace(read_as<T>(reader, static_cast<ObjectType>(tag)));
    return true;
  });
  return std::move(*element);  // NOLINT(*-unchecked-optional-access): it has one, or reading threw
}

/// Its elements, one after the other. No count is stored, so none can lie.
template <class T>
struct Serializer<std::vector<T>> {
  static constexpr ObjectType type = ObjectType::list;
  static constexpr bool secret = Serializer<T>::secret;
  static Fingerprint fingerprint() { return Serializer<T>::fingerprint(); }

  template <class Held>
  static void write(Writer& writer, const std::vector<Held>& list) {
    for (const Held& element : list) write_element<T>(writer, element);
  }

  static std::vector<T> read(Reader& reader) {
    std::vector<T> list;
    while (!reader.at_end()) list.push_back(read_element<T>(reader));
    return list;
  }
};

/// The number of parts, and then a section for each, as in a list. The parts have one fingerprint.
template <Tuple Whole>
struct Serializer<Whole> {
  template <std::size_t I>
  using Part = std::tuple_element_t<I, Whole>;
  static constexpr std::size_t count = std::tuple_size_v<Whole>;
  static_assert(count > 0, "an empty tuple cannot be saved");

  static constexpr ObjectType type = ObjectType::tuple;
  static constexpr bool secret = []<std::size_t... I>(std::index_sequence<I...>) {
    return (Serializer<Part<I>>::secret || ...);
  }(std::make_index_sequence<count>{});

  /// Throws `KeyMismatchError` if the parts are of different sets.
  static Fingerprint fingerprint() {
    const Fingerprint first = Serializer<Part<0>>::fingerprint();
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      if (((Serializer<Part<I>>::fingerprint() != first) || ...))
        throw KeyMismatchError("the parts of a pair or a tuple in one file must have the same parameters");
    }(std::make_index_sequence<count>{});
    return first;
  }

  template <class Held>
  static void write(Writer& writer, const Held& whole) {
    writer.number(static_cast<std::uint32_t>(count));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (write_element<Part<I>>(writer, std::get<I>(whole)), ...);
    }(std::make_index_sequence<count>{});
  }

  static Whole read(Reader& reader) {
    if (const auto found = reader.number<std::uint32_t>(); found != count)
      throw WrongTypeError("expected " + std::to_string(count) + " parts, found " + std::to_string(found));
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Whole{read_element<Part<I>>(reader)...};
    }(std::make_index_sequence<count>{});
  }
};

}  // namespace tfhepp2::detail
