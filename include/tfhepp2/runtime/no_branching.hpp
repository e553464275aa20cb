#pragma once

#include <concepts>

#include "tfhepp2/base/error.hpp"

// A base class brings its namespace into argument-dependent lookup, so this one is alone in its own.
namespace tfhepp2::detail::isolated {

/// Turns a branch on an encrypted T into one message.
template <class T>
struct NoBranching {
  template <std::same_as<bool> Bool>
  explicit operator Bool() const& {
    return refuse<Bool>();
  }

  /// The standard algorithms return the result of a comparison as a `bool`, with no cast.
  template <std::same_as<bool> Bool>
  explicit(!std::same_as<T, bool>) operator Bool() const&& {  // NOLINT(*-explicit-*)
    return refuse<Bool>();
  }

 private:
  template <class Bool>
  static Bool refuse() {
    static_assert(always_false<Bool>,
                  "the server cannot branch on an encrypted value: use select(condition, a, b), or decrypt it. "
                  "std::sort, std::min and their like branch too");
    return false;
  }
};

}  // namespace tfhepp2::detail::isolated
