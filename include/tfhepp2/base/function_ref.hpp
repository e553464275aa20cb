#pragma once

#include <concepts>

namespace tfhepp2::detail {

template <class Signature>
class FunctionRef;

/// A parameter that takes any constant callable without copying it, so that the function is compiled once for all.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
    requires(!std::same_as<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)  // NOLINT(*-explicit-*): converting is its purpose
      : callable_(__builtin_addressof(callable)), call_(call<Callable>) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, static_cast<Arguments&&>(arguments)...); }

 private:
  // Hundreds of these are made, and a lambda, `std::addressof` and `std::forward` would each add functions to compile.
  template <class Callable>
  static Result call(const void* callable, Arguments... arguments) {
    return static_cast<Result>((*static_cast<const Callable*>(callable))(static_cast<Arguments&&>(arguments)...));
  }

  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace tfhepp2::detail
