#pragma once

// Between values of any structure and the lists of their leaves. A *model* is a wholly secret value that gives others
// their structure and the types of their leaves. An *anchor* is the runtime of new constants.

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "tfhepp2/container/leaves.hpp"
#include "tfhepp2/integer/coded.hpp"

namespace tfhepp2::detail {

/// Always true, but `ValueTraits` says why if the set cannot hold a T. Symbols, whose P is void, have no set to ask.
template <class T, class P>
inline constexpr bool is_checked = ValueTraits<T, typename FirstNotVoid<P, params::Integers>::Type>::blocks > 0;

/// A secret value of any structure, or one that is partly clear, with constants for what is clear. It
/// owns its leaves: any range but an array becomes a vector.
template <class P, class A>
auto secret_form(const A& value, const SharedRuntime& anchor) {
  const auto part = [&](const auto& own) { return secret_form<P>(own, anchor); };
  if constexpr (IsSecret<Base<A>>) {
    return Base<A>(value);
  } else if constexpr (EncryptedRecord<A>) {
    return value;
  } else if constexpr (Tuple<A>) {
    return map_tuple(value, part);
  } else if constexpr (is_std_array<A>) {
    auto all = blank<std::array<decltype(part(value[0])), std::tuple_size_v<A>>>();
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = part(value[i]);
    return all;
  } else if constexpr (List<A>) {
    return map_list(value, part);
  } else {
    static_assert(is_checked<A, P>);
    return constant_form<P>(anchor, value);
  }
}

/// A clear value as a leaf of the type T. Throws `RangeError` or `SizeError` if it does not fit.
template <class T, class A>
T as_leaf(const A& value) {
  static_assert(!ClearInteger<T> || ClearInteger<A>, "beside an encrypted integer, a clear value must be an integer");
  static_assert(!std::same_as<T, bool> || std::same_as<A, bool>,
                "beside an encrypted bool, a clear value must be a bool");
  static_assert(!Coded<T> || std::convertible_to<const A&, T>,
                "a clear value must convert to the encrypted type beside it");
  return fitted<T>(value);
}

/// Appends the leaves of a value that has the structure of the secret `model`. Those that are clear become constants
/// of the model's types. Throws `SizeError` if ranges differ in length.
template <class Secret, class A>
void append_leaves(Handles& leaves, const Secret& model, const A& value) {
  if constexpr (IsSecret<Base<Secret>>) {
    using T = ValueOf<Base<Secret>>;
    if constexpr (is_text<T> && is_text<ValueOf<Base<A>>>) {
      static_assert(std::same_as<T, ValueOf<Base<A>>>,
                    "these encrypted texts need one capacity: widen the shorter with cast<Text<N>>()");
      leaves.push_back(Access::handle(value));
    } else if constexpr (IsSecret<Base<A>>) {
      leaves.push_back(handle_as<CommonType<Base<Secret>, Base<A>>>(value));
    } else {
      leaves.push_back(handle_as<T>(as_leaf<T>(value), first_runtime(model)));
    }
  } else if constexpr (HasParts<Secret>) {
    static_assert(HasParts<A>, "the values differ in their structure");
    constexpr std::size_t count = std::tuple_size_v<PartsOf<Secret>>;
    static_assert(std::tuple_size_v<PartsOf<A>> == count, "the values differ in the number of their parts");
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (append_leaves(leaves, std::get<I>(parts_of(model)), std::get<I>(parts_of(value))), ...);
    }(std::make_index_sequence<count>{});
  } else {
    static_assert(List<A>, "the values differ in their structure");
    const auto elements = map_list(value, std::identity{});
    require_size("a range beside another", elements.size(), length_of(model));
    for (std::size_t i = 0; i < elements.size(); ++i) append_leaves(leaves, model[i], elements[i]);
  }
}

template <class Secret, class A>
Handles leaves_like(const Secret& model, const A& value) {
  static_assert(SecretsIn<Secret, A>::has_one_set, "the operands belong to different parameter sets");
  Handles leaves;
  append_leaves(leaves, model, value);
  return leaves;
}

/// Gives a secret value the leaves that end the list.
template <class Secret>
void replace_leaves(Secret& value, const Handles& leaves) {
  std::size_t count = 0;
  for_each_handle(value, [&](const Handle& /*handle*/) { ++count; });
  std::size_t next = leaves.size() - count;
  for_each_handle(value, [&](Handle& handle) { handle = leaves[next++]; });
}

template <class Secret>
Secret with_leaves(Secret model, const Handles& leaves) {
  replace_leaves(model, leaves);
  return model;
}

/// The anchor of some values: the runtime that an operation on all their leaves would belong to, or that of no key.
template <class... Values>
SharedRuntime anchor_of(const Values&... values) {
  static_assert(SecretsIn<Values...>::has_one_set, "the operands belong to different parameter sets");
  Handles leaves;
  (for_each_handle(values, [&](const Handle& handle) { leaves.push_back(handle); }), ...);
  return leaves.empty() ? keyless_runtime<typename SecretsIn<Values...>::Set>() : runtime_of(leaves);
}

/// `std::invoke`, where a pointer to a member of a struct also names that member of its encryption.
template <class Projection, class Element>
  requires std::invocable<const Projection&, const Element&>
decltype(auto) project(const Projection& projection, const Element& element) {
  return std::invoke(projection, element);
}

template <class Member, Record T, class P>
  requires(!std::is_function_v<Member>)
const SecretForm<Member, P>& project(Member T::* const& projection, const Encrypted<T, P>& record) {
  const SecretForm<Member, P>* found = nullptr;
  const auto look = [&]<class Pointer>(Pointer member, const auto& part) {
    if constexpr (std::same_as<Pointer, Member T::*>) found = member == projection ? &part : found;
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (look(std::get<I>(tfhepp2_members(std::type_identity<T>{})), std::get<I>(parts_of(record))), ...);
  }(std::make_index_sequence<std::tuple_size_v<PartsOf<T>>>{});
  if (found == nullptr) throw RangeError("a projection is a null pointer to a member");
  return *found;
}

/// A pointer to a member of a clear pair also names that member of a pair of encrypted values.
template <class Member, class A, class B, class First, class Second>
  requires(!std::same_as<std::pair<A, B>, std::pair<First, Second>> && !std::is_function_v<Member>)
const auto& project(Member std::pair<A, B>::* const& projection, const std::pair<First, Second>& pair) {
  if constexpr (std::same_as<A, B>) {
    return projection == &std::pair<A, B>::first ? pair.first : pair.second;
  } else {
    return std::get<std::same_as<Member, A> ? 0 : 1>(pair);
  }
}

template <class Projection, class Element>
concept Projects = requires(const Projection& projection, const Element& element) { project(projection, element); };

}  // namespace tfhepp2::detail
