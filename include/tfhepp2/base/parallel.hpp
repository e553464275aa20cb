#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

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

#if defined(_OPENMP) && !defined(KMP_VERSION_MAJOR)
// A forked child hangs in its first parallel region if it inherits libgomp's thread pool, so the pool is released
// before each fork. LLVM's runtime needs no help.
inline const int fork_handler = ::pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

/// Calls `body(index, thread)` for each index below `count`, with `thread` below `threads`.
/// One exception, if any is thrown, reaches the caller once the other calls have ended.
template <class Body>
void parallel_for(std::size_t count, [[maybe_unused]] std::size_t threads, const Body& body) {
#ifdef _OPENMP
  if (const auto team = static_cast<int>(std::min(count, threads)); team > 1) {
    std::exception_ptr failure;
#pragma omp parallel for num_threads(team) schedule(dynamic) default(shared)
    for (std::size_t index = 0; index < count; ++index) {
      try {
        body(index, static_cast<std::size_t>(omp_get_thread_num()));
      } catch (...) {
#pragma omp critical(tfhepp2_parallel_for)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (std::size_t index = 0; index < count; ++index) body(index, std::size_t{0});
}

}  // namespace detail
}  // namespace tfhepp2
