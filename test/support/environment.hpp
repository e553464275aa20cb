#pragma once

// Runs code under the floating-point environments that a caller may have.

#include <array>
#include <cfenv>
#include <string>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "support/catch.hpp"
#include "support/process.hpp"

namespace test {

/// Rounding, traps, flushing and flags.
inline std::array<int, 4> floating_point_state() {
#ifdef __x86_64__
  const auto control = static_cast<int>(_mm_getcsr());
#else
  const int control = 0;
#endif
  return {std::fegetround(), ::fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT), control};
}

/// `compute()` must give the same bytes whatever the environment of this thread and of OpenMP's, and leave both as they
/// were. Each run has a process of its own, so tables that were not yet in use are first made in that environment.
template <class Compute>
void check_any_environment(const Compute& compute) {
  const auto under = [&](int rounding) {
    return in_child_process([&] {
      std::string bytes;
      bool kept = true;
      // The thread that a child inherits cannot lead OpenMP's.
      on_small_stack([&] {
        const auto on_each_thread = [](const auto& body) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#pragma omp critical
#endif
          body();
        };
        const auto set_environment = [&] {
          std::feclearexcept(FE_ALL_EXCEPT);
          std::fesetround(rounding);
          if (rounding == FE_TONEAREST) return;
          ::feenableexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
          _mm_setcsr(_mm_getcsr() | 0x8040U);  // subnormal numbers count as zero
#endif
        };
        on_each_thread(set_environment);
        set_environment();  // LLVM's OpenMP undoes this thread's changes at the end of a region
        const auto before = floating_point_state();
        bytes = compute();
        on_each_thread([&] { kept = kept && floating_point_state() == before; });
      });
      return kept ? "kept " + bytes : "changed";
    });
  };
  const std::string expected = under(FE_TONEAREST);
  CHECK(expected.substr(0, 5) == "kept ");
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    CAPTURE(rounding);
    CHECK((under(rounding) == expected));
  }
}

}  // namespace test
