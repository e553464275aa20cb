#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/os/cpu_quota.hpp"
#include "tfhepp2/base/team_leader.hpp"

namespace tfhepp2 {

#ifdef _OPENMP
namespace detail {

/// OpenMP counts the cores that a process may run on, however little of their time it gets.
inline std::size_t threads_within(std::uint64_t quota) {
  const auto threads = static_cast<std::size_t>(std::min(omp_get_max_threads(), omp_get_thread_limit()));
  const char* asked = std::getenv("OMP_NUM_THREADS");
  return (asked != nullptr && *asked != '\0') || threads <= quota ? threads : static_cast<std::size_t>(quota);
}

}  // namespace detail
#endif

/// The number of threads to use when the caller names none. That is OMP_NUM_THREADS if it is set, and otherwise
/// OpenMP's number, up to the CPU quota of the process's control group. It is at most OMP_THREAD_LIMIT, and is 1
/// without OpenMP.
inline std::size_t default_threads() {
#ifdef _OPENMP
  static const std::uint64_t quota = detail::os::cpu_quota();
  return detail::threads_within(quota);
#else
  return 1;
#endif
}

namespace detail {

#ifdef _OPENMP

/// `parallel_for` on a team of two threads or more.
inline void run_team(std::size_t count, FunctionRef<void(std::size_t)> body) {
  const auto team = static_cast<int>(count);
  std::exception_ptr failure;
  const auto lead = [&] {
#pragma omp parallel for num_threads(team) schedule(dynamic) default(shared)
    for (std::size_t index = 0; index < count; ++index) {
      try {
        body(index);
      } catch (...) {
#pragma omp critical(tfhepp2_parallel_for)
        failure = std::current_exception();
      }
    }
  };
  // Inside a parallel region, the program's own limits on nesting hold. Windows has no fork, and a leader could not be
  // joined there: a thread's destructors hold a lock that the other needs to end.
  omp_get_level() > 0 || !os::has_fork ? lead() : TeamLeader::run(lead);
  if (failure) std::rethrow_exception(failure);
}

#endif

/// Calls `body(index)` for each index below `count`, on as many threads.
/// One exception, if any is thrown, reaches the caller once the other calls have ended.
inline void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
#ifdef _OPENMP
  if (count > 1) return run_team(count, body);
#endif
  for (std::size_t index = 0; index < count; ++index) body(index);
}

}  // namespace detail
}  // namespace tfhepp2
