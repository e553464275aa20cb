#pragma once

#include <cstddef>
#include <exception>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

#include "tfhepp2/base/function_ref.hpp"

namespace tfhepp2 {

/// The number of threads to use when the caller names none: OpenMP's (see OMP_NUM_THREADS), or 1 without OpenMP.
inline std::size_t default_threads() {
#ifdef _OPENMP
  return static_cast<std::size_t>(omp_get_max_threads());
#else
  return 1;
#endif
}

namespace detail {

#ifdef _OPENMP

/// Whether this thread is the one that a forked child inherits. libgomp takes it to lead the parent's pool of threads,
/// and would wait for them for ever. LLVM's runtime sees to that itself.
inline thread_local bool leads_lost_pool = false;

#ifndef KMP_VERSION_MAJOR
inline const int fork_handler = ::pthread_atfork(nullptr, nullptr, [] { leads_lost_pool = true; });
#endif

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
  // A new thread gets a new pool.
  leads_lost_pool ? std::thread(lead).join() : lead();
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
