#pragma once

// From a typed row to the operations of a catalogue:
//
//   table.add<Each, Clear<Number>>(integers, CALL(a + b), NATIVE(a + b));
//
// The template arguments are the parameters a, b and c, in which `Each` stands for each of the types in turn. CALL has
// the library's code, and may use that type as T and the `Session` as s. NATIVE has the same on exact numbers, and may
// use the type's `Leaf` as t. There a list, a record or an array is `Numbers`. Results are wrapped to their types.

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "session.hpp"
#include "types.hpp"

#define CALL(...)                                                                                            \
  #__VA_ARGS__, []<class T>(std::type_identity<T>, [[maybe_unused]] auto& s, [[maybe_unused]] const auto& a, \
                            [[maybe_unused]] const auto& b, [[maybe_unused]] const auto& c) { return __VA_ARGS__; }

#define NATIVE(...)                                                                                  \
  []([[maybe_unused]] const Leaf& t, [[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b, \
     [[maybe_unused]] const auto& c) { return __VA_ARGS__; }

namespace programs {

// The parameters of a row. A bare type is an encrypted value.
struct Each {};
struct None {};
template <class T>
struct Clear {};
template <class T>
struct List {};

template <class Form, class T>
struct Filled : std::type_identity<Form> {};
template <class T>
struct Filled<Each, T> : std::type_identity<T> {};
template <class Form, class T>
struct Filled<Clear<Form>, T> : std::type_identity<Clear<typename Filled<Form, T>::type>> {};
template <class Form, class T>
struct Filled<List<Form>, T> : std::type_identity<List<typename Filled<Form, T>::type>> {};

template <class T, class P>
struct SecretOf : std::type_identity<Encrypted<T, P>> {};
template <class T, class P>
struct SecretOf<std::vector<T>, P> : std::type_identity<Array<T, P>> {};

template <class T, class P>
const auto& typed(const Secret& secret) {
  return *static_cast<const typename SecretOf<T, P>::type*>(secret.get());
}

template <class T, class P>
const Type* secret_type() {
  const auto decrypt = [](Machine& machine, const Secret& secret) {
    Numbers numbers;
    Codec<T>::write(numbers, static_cast<Session<P>&>(machine).out(typed<T, P>(secret)));
    return numbers;
  };
  static const Type type{Codec<T>::name(), Codec<T>::leaves(), decrypt};
  return &type;
}

/// A parameter: its description, its value for the library, and whether native code gets one number for it.
template <class T, class P>
struct Form {
  static constexpr bool is_number = requires { Codec<T>::leaf; };
  static Parameter describe() { return {secret_type<T, P>()}; }
  static const auto& get(const Argument& argument) { return typed<T, P>(argument.secrets[0]); }
};

template <class P>
struct Form<None, P> {
  static constexpr bool is_number = false;
  static Parameter describe() { return {}; }
};

template <class T, class P>
struct Form<Clear<T>, P> {
  static constexpr bool is_number = Form<T, P>::is_number;
  static Parameter describe() {
    static const Type type{Codec<T>::name(), Codec<T>::leaves()};
    return {.type = &type, .is_secret = false};
  }
  static T get(const Argument& argument) {
    const Number* next = argument.numbers.data();
    return Codec<T>::read(next);
  }
};

template <class T, class P>
struct Form<List<T>, P> {
  static constexpr bool is_number = false;
  static Parameter describe() { return {.type = secret_type<T, P>(), .is_list = true}; }
  static auto get(const Argument& argument) {
    std::vector<Encrypted<T, P>> values;
    values.reserve(argument.secrets.size());
    for (const Secret& secret : argument.secrets) values.push_back(typed<T, P>(secret));
    return values;
  }
};

template <class T, class P>
struct Form<List<Clear<T>>, P> {
  static constexpr bool is_number = false;
  static Parameter describe() {
    return {.type = Form<Clear<T>, P>::describe().type, .is_secret = false, .is_list = true};
  }
  static auto get(const Argument& argument) {
    std::vector<T> values;
    const Number* next = argument.numbers.data();
    while (next != argument.numbers.data() + argument.numbers.size()) values.push_back(Codec<T>::read(next));
    return values;
  }
};

/// What a call returns: its types, and its values without them.
template <class R>
struct Result {
  static std::vector<const Type*> types() { return {}; }
};

template <class T, class P>
struct OneResult {
  using Own = typename SecretOf<T, P>::type;
  static std::vector<const Type*> types() { return {secret_type<T, P>()}; }
  static std::vector<Secret> erase(const Own& value) { return {std::make_shared<const Own>(value)}; }
};
template <class T, class P>
struct Result<Encrypted<T, P>> : OneResult<T, P> {};
template <class T, class P>
struct Result<Array<T, P>> : OneResult<std::vector<T>, P> {};

template <class A, class B>
struct Result<std::pair<A, B>> {
  static std::vector<const Type*> types() { return {Result<A>::types()[0], Result<B>::types()[0]}; }
  static std::vector<Secret> erase(const std::pair<A, B>& pair) {
    return {Result<A>::erase(pair.first)[0], Result<B>::erase(pair.second)[0]};
  }
};

template <class A>
struct Result<std::vector<A>> {
  static std::vector<const Type*> types() { return Result<std::pair<A, A>>::types(); }
  static std::vector<Secret> erase(const std::vector<A>& values) {
    std::vector<Secret> secrets;
    secrets.reserve(values.size());
    for (const A& value : values) secrets.push_back(Result<A>::erase(value)[0]);
    return secrets;
  }
};

template <bool IsNumber>
auto native_argument(Arguments arguments, std::size_t i) {
  if constexpr (IsNumber) {
    return arguments[i].numbers[0];
  } else {
    return i < arguments.size() ? arguments[i].numbers : Numbers();
  }
}

template <class Native, bool A, bool B, bool C>
Numbers call_native(const Leaf& subject, Arguments in) {
  return Numbers{Native{}(subject, native_argument<A>(in, 0), native_argument<B>(in, 1), native_argument<C>(in, 2))};
}

template <class F, class P>
decltype(auto) library_argument([[maybe_unused]] Arguments arguments, [[maybe_unused]] std::size_t i) {
  if constexpr (std::same_as<F, None>) {
    return None{};
  } else {
    return Form<F, P>::get(arguments[i]);
  }
}

/// One row on one type.
template <class P, class Call, class T, class A, class B, class C>
struct Bound {
  using Returned = decltype(Call{}(std::type_identity<T>{}, std::declval<Session<P>&>(), library_argument<A, P>({}, 0),
                                   library_argument<B, P>({}, 1), library_argument<C, P>({}, 2)));

  static std::vector<Secret> apply(Machine& machine, Arguments in) {
    auto& session = static_cast<Session<P>&>(machine);
    if constexpr (std::is_void_v<Returned>) {
      Call{}(std::type_identity<T>{}, session, library_argument<A, P>(in, 0), None{}, None{});
      return {};
    } else {
      return Result<Returned>::erase(Call{}(std::type_identity<T>{}, session, library_argument<A, P>(in, 0),
                                            library_argument<B, P>(in, 1), library_argument<C, P>(in, 2)));
    }
  }
};

/// The part of a table of rows that needs no types, and so is compiled once.
class UntypedRows {
 public:
  /// Later rows belong to this family.
  void start(Family family) { catalogue_.families.push_back(std::move(family)); }

  Catalogue finish(std::string set, std::unique_ptr<Machine> (*open)(const Setting&)) && {
    catalogue_.set = std::move(set);
    catalogue_.open = open;
    return std::move(catalogue_);
  }

 protected:
  /// An operation as constants, which take no code to build.
  struct Entry {
    const Type* (*subject)();
    std::array<Parameter (*)(), 3> parameters;
    std::vector<const Type*> (*results)();
    decltype(Operation::native) native;
    decltype(Operation::apply) apply;
  };

  [[gnu::noinline]] void add_entries(const char* text, std::span<const Entry> entries, const Traits& traits) {
    const std::size_t row = catalogue_.operations.empty() ? 0 : catalogue_.operations.back().row + 1;
    for (const Entry& entry : entries) {
      std::vector<Parameter> parameters;
      for (const auto describe : entry.parameters) {
        if (describe().type != nullptr) parameters.push_back(describe());
      }
      catalogue_.operations.push_back({text, entry.subject(), parameters, entry.results(), entry.native, entry.apply,
                                       traits, catalogue_.families.size() - 1, row});
    }
  }

 private:
  Catalogue catalogue_;
};

template <class P>
class Rows : public UntypedRows {
 public:
  template <class A = None, class B = None, class C = None, class... T, class Call, class Native>
  void add(Types<T...> /*types*/, const char* text, Call /*call*/, Native /*native*/, const Traits& traits = {}) {
    static constexpr std::array entries{entry<Call, Native, T, typename Filled<A, T>::type, typename Filled<B, T>::type,
                                              typename Filled<C, T>::type>...};
    add_entries(text, entries, traits);
  }

  /// Three rows: on two encrypted values, and with a clear `Literal` on either side.
  template <class Literal = Number, class List, class Call, class Native>
  void add_binary(List types, const char* text, Call call, Native native, Traits traits = {}) {
    add<Each, Each>(types, text, call, native, traits);
    traits.weight /= 2;
    add<Each, Clear<Literal>>(types, text, call, native, traits);
    add<Clear<Literal>, Each>(types, text, call, native, traits);
  }

 private:
  template <class Call, class Native, class T, class A, class B, class C>
  static constexpr Entry entry{secret_type<T, P>,
                               {Form<A, P>::describe, Form<B, P>::describe, Form<C, P>::describe},
                               Result<typename Bound<P, Call, T, A, B, C>::Returned>::types,
                               call_native<Native, Form<A, P>::is_number, Form<B, P>::is_number, Form<C, P>::is_number>,
                               Bound<P, Call, T, A, B, C>::apply};
};

/// `body.operator()<U>()` for each type U.
template <class... U, class Body>
void for_each_type(Types<U...> /*types*/, const Body& body) {
  (body.template operator()<U>(), ...);
}

}  // namespace programs
