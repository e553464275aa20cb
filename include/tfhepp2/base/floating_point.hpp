#pragma once

#include <cfenv>

namespace tfhepp2::detail {

/// Gives this thread the default floating-point environment until the end of the scope: rounding to nearest, no traps,
/// and no flushing to zero. The caller then gets its own back, with its flags as they were.
///
/// The noise model counts on that rounding. A directed one makes the errors of a transform add up instead of cancel.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() noexcept {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace tfhepp2::detail
