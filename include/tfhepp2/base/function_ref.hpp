#pragma once

#include <concepts>
#include <memory>
#include <utility>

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
      : callable_(std::addressof(callable)), call_([](const void* target, Arguments... arguments) -> Result {
          return static_cast<Result>((*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...));
        }) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, std::forward<Arguments>(arguments)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace tfhepp2::detail
