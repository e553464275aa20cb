#pragma once

// Starting and ending MPI, and its errors.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/parallel.hpp"

namespace tfhepp2 {

/// MPI is not running, or one of its calls failed.
struct MpiError : Error {
  using Error::Error;
};

/// Something threw on one rank. Every rank gets this error, with that one's message. On a rank that threw, the original
/// is nested in it.
class RankError : public Error {
 public:
  RankError(const RankError&) = default;  // and no move, which would leave one without its rank
  RankError& operator=(const RankError&) = default;
  RankError(int rank, const std::string& message)
      : Error("on rank " + std::to_string(rank) + ": " + message), rank_(std::make_shared<int>(rank)) {}

  /// The lowest rank that threw.
  [[nodiscard]] int rank() const noexcept { return *rank_; }

 private:
  friend class Cluster;
  std::shared_ptr<const int> rank_;  ///< shared, so that a cluster can tell whether its error is still about
};

namespace detail {

inline void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int size = 0;
  MPI_Error_string(code, text.data(), &size);
  throw MpiError(std::string("MPI failed: ") + text.data());
}

/// A message travels in pieces of at most so many bytes, since MPI counts in `int`.
inline constexpr std::size_t mpi_piece = std::size_t{1} << 20U;

/// Calls `transfer(piece, count)` for each piece of a message.
template <class Bytes, class Transfer>
void in_pieces(Bytes& bytes, const Transfer& transfer) {
  for (std::size_t first = 0; first < bytes.size(); first += mpi_piece)
    check_mpi(transfer(bytes.data() + first, static_cast<int>(std::min(mpi_piece, bytes.size() - first))));
}

/// The message of an exception, which lives as long as that does. It allocates nothing.
inline const char* message_in(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

inline bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

/// Starts MPI unless the program has, and then ends it too. `MPI_THREAD_SINGLE` allows a process no second thread, so
/// at that level `default_threads()` is 1 meanwhile.
class MpiRuntime {
 public:
  MpiRuntime() {
    if (mpi_has_ended()) throw MpiError("MPI has ended, and cannot start again: keep the first Cluster alive");
    int started = 0;
    MPI_Initialized(&started);
    int level = 0;
    if (started == 0) check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level));
    owned_ = started == 0;
    check_mpi(MPI_Query_thread(&level_));
#ifdef _OPENMP
    if (level_ == MPI_THREAD_SINGLE && single_threaded++ == 0) {
      threads_before = omp_get_max_threads();
      omp_set_num_threads(1);
    }
#endif
  }
  MpiRuntime(const MpiRuntime&) = delete;
  MpiRuntime& operator=(const MpiRuntime&) = delete;
  ~MpiRuntime() {
#ifdef _OPENMP
    if (level_ == MPI_THREAD_SINGLE && --single_threaded == 0) omp_set_num_threads(threads_before);
#endif
    if (owned_ && !mpi_has_ended()) MPI_Finalize();
  }

  /// Throws `MpiError` unless the thread level lets this thread call MPI.
  void require_thread() const {
    int is_main = 0;
    check_mpi(MPI_Is_thread_main(&is_main));
    if (is_main == 0 && level_ < MPI_THREAD_SERIALIZED)
      throw MpiError("below MPI_THREAD_SERIALIZED, only the thread that started MPI may use a Cluster");
  }

  [[nodiscard]] bool allows_threads() const { return level_ != MPI_THREAD_SINGLE; }

  void leave_running() { owned_ = false; }

 private:
  // How many are alive at that level, where only one thread can reach this, and what the first of them found.
  static inline int single_threaded = 0;
  static inline int threads_before = 1;

  bool owned_;
  int level_ = MPI_THREAD_SINGLE;
};

/// Until the end of the scope, errors on a communicator come back as codes. By default they abort the program.
class ReturnedErrors {
 public:
  explicit ReturnedErrors(MPI_Comm communicator) : communicator_(communicator) {
    check_mpi(MPI_Comm_get_errhandler(communicator, &before_));
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
  }
  ReturnedErrors(const ReturnedErrors&) = delete;
  ReturnedErrors& operator=(const ReturnedErrors&) = delete;
  ~ReturnedErrors() {
    MPI_Comm_set_errhandler(communicator_, before_);
    MPI_Errhandler_free(&before_);
  }

 private:
  MPI_Comm communicator_;
  MPI_Errhandler before_ = MPI_ERRHANDLER_NULL;
};

}  // namespace detail
}  // namespace tfhepp2
