#pragma once

// The definitions of parallel.hpp, which is included first.

#ifdef _OPENMP

#include <algorithm>
#include <cstdlib>
#include <exception>

#include "tfhepp2/base/os/cpu_quota.hpp"
#include "tfhepp2/base/team_leader.hpp"

namespace tfhepp2 {

TFHEPP2_COMPILED std::size_t detail::threads_within(std::uint64_t quota) {
  const auto threads = static_cast<std::size_t>(std::min(omp_get_max_threads(), omp_get_thread_limit()));
  const char* asked = std::getenv("OMP_NUM_THREADS");
  return (asked != nullptr && *asked != '\0') || threads <= quota ? threads : static_cast<std::size_t>(quota);
}

TFHEPP2_COMPILED std::size_t default_threads() {
  static const std::uint64_t quota = detail::os::cpu_quota();
  return detail::threads_within(quota);
}

TFHEPP2_COMPILED void detail::parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
  if (count == 0) return;
  if (count == 1) return body(0);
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

}  // namespace tfhepp2

#else

namespace tfhepp2 {

TFHEPP2_COMPILED std::size_t default_threads() { return 1; }

TFHEPP2_COMPILED void detail::parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
  for (std::size_t index = 0; index < count; ++index) body(index);
}

}  // namespace tfhepp2

#endif
