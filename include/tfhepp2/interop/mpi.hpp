#pragma once

// Independent jobs over the ranks of an MPI program. MPI is not part of the CMake target: link MPI::MPI_CXX too.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <ranges>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/parallel.hpp"
#include "tfhepp2/interop/message.hpp"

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

/// The ranks of a communicator, of which rank 0 is the root. Every rank makes the same calls in the same order, from
/// the thread that started MPI. If a function that is given to one of them throws on any rank, the call throws
/// `RankError` on all, and the cluster stays usable. Such a function may not call the cluster in turn.
///
/// What travels is whatever `save` takes, clear numbers, strings, and ranges, pairs and tuples of those. An `Encrypted`
/// arrives as a `Ciphertext`, and a range other than an array as a vector. Nothing is authenticated, and clear values
/// travel in the clear.
class Cluster {
 public:
  /// Starts MPI if the program has not, and then ends it when it dies. Throws `MpiError`, as on an intercommunicator.
  explicit Cluster(MPI_Comm communicator = MPI_COMM_WORLD) {
    if (communicator == MPI_COMM_NULL) throw MpiError("a Cluster needs a communicator, not MPI_COMM_NULL");
    runtime_.require_thread();
    const detail::ReturnedErrors on_world(MPI_COMM_WORLD);  // which hears of a handle that is no communicator
    const detail::ReturnedErrors on_given(communicator);
    int joins_groups = 0;
    detail::check_mpi(MPI_Comm_test_inter(communicator, &joins_groups));
    if (joins_groups != 0) throw MpiError("a Cluster needs one group of ranks: merge an intercommunicator first");
    detail::check_mpi(MPI_Comm_dup(communicator, &communicator_));  // the copy keeps MPI_ERRORS_RETURN
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  /// Ending MPI waits for the other ranks. So if an exception other than a `RankError` is leaving this one, MPI is left
  /// running: the rank can report its error, and `mpirun` stops the others when it exits.
  ~Cluster() {
    if (std::uncaught_exceptions() > exceptions_ && shared_error_.expired()) {
      runtime_.leave_running();
    } else if (!detail::mpi_has_ended()) {
      MPI_Comm_free(&communicator_);
    }
  }

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }
  [[nodiscard]] bool is_root() const noexcept { return rank_ == 0; }

  /// Calls `function()` on every rank, and returns each its own result. Put all that may throw between two other calls
  /// in here: a rank that left on its own would keep the others waiting.
  template <class Function>
  auto run(Function&& function) const {
    using Result = std::remove_cvref_t<std::invoke_result_t<Function&>>;
    if constexpr (std::is_void_v<Result>) {
      run([&] { return function(), true; });
    } else {
      runtime_.require_thread();
      if (std::exchange(running_, true)) throw MpiError("a function that a Cluster runs may not call that Cluster");
      std::optional<Result> result;
      std::exception_ptr failure;
      try {
        result.emplace(function());
      } catch (...) {
        failure = std::current_exception();
      }
      running_ = false;
      share(failure);
      return std::move(*result);  // NOLINT(*-unchecked-optional-access): it has one, or `share` threw
    }
  }

  /// Calls `make()` on the root alone, and returns what it made on every rank. This is how a server key gets there.
  template <class Make>
  [[nodiscard]] auto broadcast(Make&& make) const {
    using T = std::remove_cvref_t<std::invoke_result_t<Make&>>;
    std::string bytes = run([&] { return is_root() ? detail::to_message<T>(make()) : std::string(); });
    std::uint64_t length = bytes.size();
    detail::check_mpi(MPI_Bcast(&length, 1, MPI_UINT64_T, 0, communicator_));
    run([&] { bytes.resize(length); });
    in_pieces(bytes, [&](char* piece, int count) { return MPI_Bcast(piece, count, MPI_BYTE, 0, communicator_); });
    return run([&] { return detail::from_message<T>(std::move(bytes)); });
  }

  /// Calls `function(job)` for each of the root's `jobs`, job i on rank i modulo `size()`. The root gets a vector of
  /// the results in order. The other ranks' jobs are ignored, and they get an empty vector. A rank stops at its first
  /// exception, which is reported when the others have done their shares.
  template <detail::List Jobs, class Function>
  [[nodiscard]] auto map(const Jobs& jobs, Function&& function) const {
    using Job = std::ranges::range_value_t<Jobs>;
    using Result = std::remove_cvref_t<std::invoke_result_t<Function&, detail::Received<Job>>>;
    static_assert(!std::is_void_v<Result>, "the function of Cluster::map must return a result");
    const auto ranks = static_cast<std::size_t>(size_);
    std::size_t count = 0;
    std::vector<std::stringstream> shares;
    std::vector<std::string> parcels = run([&] {
      shares.resize(is_root() ? ranks : 1);
      for (auto& share : shares) share.exceptions(std::ios_base::badbit);
      if (is_root()) {
        for (const Job& job : detail::elements_of(jobs)) append(shares[count++ % ranks], job);
      }
      return detail::map_indices(shares.size(), [&](std::size_t i) { return std::move(shares[i]).str(); });
    });
    exchange(parcels, true);
    run([&] {
      shares[0].str(std::move(parcels[0]));
      std::ostringstream out;
      out.exceptions(std::ios_base::badbit);
      while (has_next(shares[0])) append<Result>(out, function(detail::Message<Job>::read(shares[0])));
      parcels[0] = std::move(out).str();
    });
    exchange(parcels, false);
    return run([&] {
      for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = std::stringstream(std::move(parcels[i]));
      return detail::map_indices(count, [&](std::size_t i) {
        if (!has_next(shares[i % ranks])) throw TruncatedFileError("a rank returned too few results");
        return detail::Message<Result>::read(shares[i % ranks]);
      });
    });
  }

 private:
  template <class T>
  static void append(std::ostream& out, const T& value) {
    detail::Message<T>::write(out.put(detail::more), value);
  }
  static bool has_next(std::istream& in) { return in.get() == detail::more; }

  /// MPI counts in `int`.
  template <class Transfer>
  static void in_pieces(std::string& bytes, const Transfer& transfer) {
    constexpr std::size_t piece = std::size_t{1} << 20U;
    for (std::size_t first = 0; first < bytes.size(); first += piece)
      detail::check_mpi(transfer(bytes.data() + first, static_cast<int>(std::min(piece, bytes.size() - first))));
  }

  /// Moves the root's parcel r to the only parcel of rank r, or back. All room is made before anything is sent.
  void exchange(std::vector<std::string>& parcels, bool outward) const {
    const bool sends = is_root() == outward;
    std::vector<std::uint64_t> lengths =
        run([&] { return detail::map_list(parcels, [](auto& p) -> std::uint64_t { return p.size(); }); });
    const auto with_each_peer = [&](const auto& use) {
      if (!is_root()) return use(0, std::size_t{0});
      for (int peer = 1; peer < size_; ++peer) use(peer, static_cast<std::size_t>(peer));
    };
    const auto transfer = [&](int peer, void* data, int count, MPI_Datatype type) {
      return sends ? MPI_Send(data, count, type, peer, 0, communicator_)
                   : MPI_Recv(data, count, type, peer, 0, communicator_, MPI_STATUS_IGNORE);
    };
    with_each_peer([&](int peer, std::size_t i) { detail::check_mpi(transfer(peer, &lengths[i], 1, MPI_UINT64_T)); });
    run([&] { with_each_peer([&](int /*peer*/, std::size_t i) { parcels[i].resize(lengths[i]); }); });
    with_each_peer([&](int peer, std::size_t i) {
      in_pieces(parcels[i], [&](char* piece, int count) { return transfer(peer, piece, count, MPI_BYTE); });
    });
  }

  /// Throws on every rank if any has a failure. It allocates nothing until all know.
  void share(const std::exception_ptr& failure) const {
    int first = failure ? rank_ : size_;
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_));
    if (first == size_) return;
    std::array<char, 1024> text{};
    const auto error = [&](std::string_view message) {
      message.copy(text.data(), text.size() - 1);
      detail::check_mpi(MPI_Bcast(text.data(), text.size(), MPI_CHAR, first, communicator_));
      RankError shared(first, text.data());
      shared_error_ = shared.rank_;
      return shared;
    };
    if (!failure) throw error("");
    try {
      std::rethrow_exception(failure);
    } catch (const std::exception& original) {
      std::throw_with_nested(error(original.what()));
    } catch (...) {
      std::throw_with_nested(error("an exception that is no std::exception"));
    }
  }

  detail::MpiRuntime runtime_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int exceptions_ = std::uncaught_exceptions();
  mutable std::weak_ptr<const int> shared_error_;
  mutable bool running_ = false;
};

}  // namespace tfhepp2
