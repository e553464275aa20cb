#pragma once

#include <cstddef>
#include <cstdint>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"

namespace tfhepp2 {

/// The number of threads to use when the caller names none. That is OMP_NUM_THREADS if it is set, and otherwise
/// OpenMP's number, up to the CPU quota of the process's control group. It is at most OMP_THREAD_LIMIT, and is 1
/// without OpenMP.
TFHEPP2_COMPILED std::size_t default_threads();

namespace detail {

#ifdef _OPENMP
/// `default_threads` under a quota of so many cores. OpenMP counts the cores that a process may run on, however little
/// of their time it gets.
TFHEPP2_COMPILED std::size_t threads_within(std::uint64_t quota);
#endif

/// Calls `body(index)` for each index below `count`, on as many threads.
/// One exception, if any is thrown, reaches the caller once the other calls have ended.
TFHEPP2_COMPILED void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body);

}  // namespace detail
}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/base/parallel.inl"
#endif
