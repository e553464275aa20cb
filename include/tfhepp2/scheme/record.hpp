#pragma once

// Values that have parts: pairs, tuples, arrays, ranges, and the structs of a program. What has none is a leaf.

#include <array>
#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfhepp2/io/list.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Lets a struct be encrypted whole: `TFHEPP2_RECORD(Employee, id, name, salary);` after it, in its namespace. The line
/// names every member, of which there are at most 64. An `Encrypted<Employee, P>` then has encrypted members of the
/// same names.
#define TFHEPP2_RECORD(Type, ...)                                                                              \
  template <class Tfhepp2Form>                                                                                 \
  auto tfhepp2_fields(std::type_identity<Type>, Tfhepp2Form) {                                                 \
    using Tfhepp2Record = Type;                                                                                \
    struct Fields {                                                                                            \
      TFHEPP2_EACH(TFHEPP2_FIELD, TFHEPP2_NOTHING, __VA_ARGS__)                                                \
      auto tfhepp2_parts() { return std::tie(__VA_ARGS__); }                                                   \
      auto tfhepp2_parts() const { return std::tie(__VA_ARGS__); }                                             \
    };                                                                                                         \
    return std::type_identity<Fields>{};                                                                       \
  }                                                                                                            \
  template <class Tfhepp2Check>                                                                                \
  constexpr bool tfhepp2_check_members(std::type_identity<Type>, Tfhepp2Check) {                               \
    using Tfhepp2Record = Type;                                                                                \
    TFHEPP2_EACH(TFHEPP2_CHECK, TFHEPP2_NOTHING, __VA_ARGS__)                                                  \
    return true;                                                                                               \
  }                                                                                                            \
  [[maybe_unused]] inline void tfhepp2_record_must_name_every_member(const Type& tfhepp2_record) {             \
    [[maybe_unused]] const auto& [TFHEPP2_EACH(TFHEPP2_BINDING, TFHEPP2_COMMA, __VA_ARGS__)] = tfhepp2_record; \
  }                                                                                                            \
  [[maybe_unused]] constexpr auto tfhepp2_members(std::type_identity<Type>) {                                  \
    using Tfhepp2Record = Type;                                                                                \
    return std::make_tuple(TFHEPP2_EACH(TFHEPP2_MEMBER, TFHEPP2_COMMA, __VA_ARGS__));                          \
  }                                                                                                            \
  static_assert(std::is_default_constructible_v<Type>, "a record needs a default constructor")

/// @cond
#define TFHEPP2_FIELD(name) typename Tfhepp2Form::template Of<decltype(Tfhepp2Record::name)> name;
#define TFHEPP2_CHECK(name)                                                                                      \
  static_assert(Tfhepp2Check::template passes<decltype(Tfhepp2Record::name)>(),                                  \
                "the member " #name                                                                              \
                " of this record cannot be encrypted: a string becomes a Text<N>, a vector a std::array, and a " \
                "struct needs its own TFHEPP2_RECORD");
#define TFHEPP2_BINDING(name) tfhepp2_member_##name
#define TFHEPP2_MEMBER(name) &Tfhepp2Record::name

// `item(name)` for each name, with `between()` between them. A macro cannot call itself, so each step leaves the next
// one for a later scan, and TFHEPP2_SCAN makes more than 64 of those.
#define TFHEPP2_EACH(item, between, ...) TFHEPP2_SCAN(TFHEPP2_STEP(item, between, __VA_ARGS__, ))
#define TFHEPP2_STEP(item, between, first, ...) \
  item(first) __VA_OPT__(between TFHEPP2_CALL TFHEPP2_NEXT TFHEPP2_CALL(item, between, __VA_ARGS__))
#define TFHEPP2_NEXT() TFHEPP2_STEP
#define TFHEPP2_CALL ()
#define TFHEPP2_COMMA() ,
#define TFHEPP2_NOTHING()
#define TFHEPP2_SCAN(...) TFHEPP2_SCAN16(TFHEPP2_SCAN16(TFHEPP2_SCAN16(TFHEPP2_SCAN16(__VA_ARGS__))))
#define TFHEPP2_SCAN16(...) TFHEPP2_SCAN4(TFHEPP2_SCAN4(TFHEPP2_SCAN4(TFHEPP2_SCAN4(__VA_ARGS__))))
#define TFHEPP2_SCAN4(...) TFHEPP2_SCAN1(TFHEPP2_SCAN1(TFHEPP2_SCAN1(TFHEPP2_SCAN1(__VA_ARGS__))))
#define TFHEPP2_SCAN1(...) __VA_ARGS__
/// @endcond
// NOLINTEND(bugprone-macro-parentheses)

namespace tfhepp2::detail {

/// A clear struct that `TFHEPP2_RECORD` has named.
template <class T>
concept Record = requires { tfhepp2_members(std::type_identity<T>{}); };

template <class T>
concept EncryptedRecord = requires(const T& record) { record.tfhepp2_parts(); };

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

/// It has a fixed number of parts, each of its own type.
template <class T>
concept HasParts = Tuple<T> || Record<T> || EncryptedRecord<T>;

/// A tuple of references to them.
template <class T>
constexpr auto parts_of(T& whole) {
  using Plain = std::remove_const_t<T>;
  if constexpr (Tuple<Plain>) {
    return std::apply([](auto&... parts) { return std::tie(parts...); }, whole);
  } else if constexpr (Record<Plain>) {
    return std::apply([&](auto... members) { return std::tie(whole.*members...); },
                      tfhepp2_members(std::type_identity<Plain>{}));
  } else {
    return whole.tfhepp2_parts();
  }
}

/// Their types, as a tuple.
template <class... Parts>
std::tuple<std::remove_cvref_t<Parts>...> plain_types(const std::tuple<Parts...>&);
template <class T>
using PartsOf = decltype(plain_types(parts_of(std::declval<T&>())));

/// Calls `visit(leaf)` for each leaf, in the order in which they are written.
template <class T, class Visit>
constexpr void for_each_leaf(T& whole, const Visit& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (HasParts<Plain>) {
    std::apply([&](auto&... parts) { (for_each_leaf(parts, visit), ...); }, parts_of(whole));
  } else if constexpr (List<Plain> && std::is_const_v<T>) {
    for (const std::ranges::range_value_t<Plain>& element : elements_of(whole)) for_each_leaf(element, visit);
  } else if constexpr (List<Plain>) {
    for (auto& element : whole) for_each_leaf(element, visit);
  } else {
    visit(whole);
  }
}

template <class... Types>
struct TypeList {
  template <class... Others>
  TypeList<Types..., Others...> operator+(TypeList<Others...>) const;
};

/// The types of the leaves, as a `TypeList`. The elements of a range count once.
template <class T>
struct LeafTypesOf {
  using Type = TypeList<T>;
};
template <class T>
using LeafTypes = typename LeafTypesOf<T>::Type;

template <class... Parts>
decltype((TypeList<>{} + ... + LeafTypes<Parts>{})) joined_leaf_types(const std::tuple<Parts...>&);

template <HasParts T>
struct LeafTypesOf<T> {
  using Type = decltype(joined_leaf_types(std::declval<PartsOf<T>>()));
};
template <List T>
  requires(!HasParts<T>)
struct LeafTypesOf<T> : LeafTypesOf<std::ranges::range_value_t<T>> {};

}  // namespace tfhepp2::detail
