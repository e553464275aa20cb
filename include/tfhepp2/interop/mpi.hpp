#pragma once

// Independent jobs, or the batches of one program, over the ranks of an MPI program. MPI is not part of the CMake
// target: link MPI::MPI_CXX too.

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <ranges>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include <mpi.h>

#include "tfhepp2/interop/message.hpp"
#include "tfhepp2/interop/mpi_helpers.hpp"
#include "tfhepp2/interop/mpi_runtime.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

namespace tfhepp2 {

/// The ranks of a communicator, of which rank 0 is the root. Every rank makes the same calls in the same order, from
/// the thread that started MPI. If they do not, or a function that is given to one of them throws on any rank, the call
/// throws `RankError` on all, and the cluster stays usable. Such a function may not call the cluster in turn.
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
    agree_on<RunCall>();
    return step(function);
  }

  /// Calls `make()` on the root alone, and returns what it made on every rank. This is how a server key gets there.
  template <class Make>
  [[nodiscard]] auto broadcast(Make&& make) const {
    using T = std::remove_cvref_t<std::invoke_result_t<Make&>>;
    agree_on<BroadcastCall<detail::Received<T>>>();
    std::string bytes = step([&] { return is_root() ? detail::to_message<T>(make()) : std::string(); });
    std::uint64_t length = bytes.size();
    detail::check_mpi(MPI_Bcast(&length, 1, MPI_UINT64_T, 0, communicator_));
    step([&] { bytes.resize(length); });
    detail::in_pieces(bytes,
                      [&](char* piece, int count) { return MPI_Bcast(piece, count, MPI_BYTE, 0, communicator_); });
    return step([&] { return detail::from_message<T>(std::move(bytes)); });
  }

  /// Calls `function(job)` for each of the root's `jobs`, job i on rank i modulo `size()`. The root gets a vector of
  /// the results in order. The other ranks' jobs are ignored, and they get an empty vector. A rank stops at its first
  /// exception, which is reported when the others have done their shares.
  template <detail::List Jobs, class Function>
  [[nodiscard]] auto map(const Jobs& jobs, Function&& function) const {
    using Job = std::ranges::range_value_t<Jobs>;
    using Result = std::remove_cvref_t<std::invoke_result_t<Function&, detail::Received<Job>>>;
    static_assert(!std::is_void_v<Result>, "the function of Cluster::map must return a result");
    agree_on<MapCall<detail::Received<Job>, detail::Received<Result>>>();
    const auto ranks = static_cast<std::size_t>(size_);
    std::size_t count = 0;
    std::vector<std::stringstream> shares;
    std::vector<std::string> parcels = step([&] {
      shares.resize(is_root() ? ranks : 1);
      for (auto& share : shares) share.exceptions(std::ios_base::badbit);
      if (is_root()) {
        for (const Job& job : detail::elements_of(jobs)) append(shares[count++ % ranks], job);
      }
      return detail::map_indices(shares.size(), [&](std::size_t i) { return std::move(shares[i]).str(); });
    });
    exchange(parcels, true);
    step([&] {
      shares[0].str(std::move(parcels[0]));
      std::ostringstream out;
      out.exceptions(std::ios_base::badbit);
      while (has_next(shares[0])) append<Result>(out, function(detail::Message<Job>::read(shares[0])));
      parcels[0] = std::move(out).str();
    });
    exchange(parcels, false);
    return step([&] {
      for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = std::stringstream(std::move(parcels[i]));
      return detail::map_indices(count, [&](std::size_t i) {
        if (!has_next(shares[i % ranks])) throw TruncatedFileError("a rank returned too few results");
        return detail::Message<Result>::read(shares[i % ranks]);
      });
    });
  }

  /// Calls `function()` on the root alone. Whatever its thread runs on `evaluator` meanwhile is shared out among all
  /// ranks, each of which takes a batch when it is free. Each rank passes an evaluator of its own, for one client key.
  /// What a rank fails to compute stays pending on the root, whose run throws.
  template <class P, class Function>
  void spread(const Evaluator<P>& evaluator, Function&& function) const {
    using namespace detail;
    agree_on<SpreadCall>();
    const SharedRuntime runtime = step([&] { return Access::runtime(evaluator); });
    const Backend& backend = runtime->backend();
    const MpiMember own{backend.key_id, backend.set, runtime->threads};
    std::vector<MpiMember> members = step([&] { return std::vector<MpiMember>(static_cast<std::size_t>(size_)); });
    check_mpi(MPI_Allgather(&own, sizeof own, MPI_BYTE, members.data(), sizeof own, MPI_BYTE, communicator_));
    // Once the last step has begun, the others wait for the root, so all that can fail before comes in this one.
    std::string spare;
    std::optional<MpiHelpers> helpers;
    std::optional<BatchServer> server;
    step([&] {
      require_same_key(own.key_id, members[0].key_id);
      if (own.set != members[0].set) throw KeyMismatchError("the ranks' evaluators are of different parameter sets");
      if (backend.device != nullptr) throw DeviceError("Cluster::spread takes no evaluator with a device");
      spare.resize(mpi_piece);
      if (is_root()) {
        helpers.emplace(communicator_, *runtime, members, runtime_.allows_threads(), spare);
      } else {
        server.emplace(runtime);
      }
    });
    step([&] {
      if (helpers) helpers->lead([&] { static_cast<void>(function()); });
      if (server) serve_root({communicator_, 0, spare}, *server);
    });
  }

 private:
  struct RunCall {};
  template <class T>
  struct BroadcastCall {};
  template <class Job, class Result>
  struct MapCall {};
  struct SpreadCall {};

  /// Every call starts with this. Ranks that went on in different calls would hang, or take an `int` for a `float`.
  template <class Call>
  void agree_on() const {
    agree_on(std::hash<std::string_view>{}(typeid(Call).name()));
  }

  void agree_on(std::uint64_t call) const {
    runtime_.require_thread();
    if (running_) throw MpiError("a function that a Cluster runs may not call that Cluster");
    std::uint64_t roots = call;
    detail::check_mpi(MPI_Bcast(&roots, 1, MPI_UINT64_T, 0, communicator_));
    step([&] {
      if (call != roots) throw MpiError("the ranks disagree on which call to make, or on the types that it sends");
    });
  }

  /// Calls `function()` on every rank, and throws on all if it does on any.
  template <class Function, class Result = std::remove_cvref_t<std::invoke_result_t<Function&>>>
  Result step(Function&& function) const {
    if constexpr (std::is_void_v<Result>) {
      step([&] {
        function();
        return true;
      });
    } else {
      std::optional<Result> result;
      std::exception_ptr failure;
      running_ = true;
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

  template <class T>
  static void append(std::ostream& out, const T& value) {
    detail::Message<T>::write(out.put(detail::element_follows), value);
  }
  static bool has_next(std::istream& in) { return in.get() == detail::element_follows; }

  /// Moves the root's parcel r to the only parcel of rank r, or back. All room is made before anything is sent.
  void exchange(std::vector<std::string>& parcels, bool outward) const {
    const bool sends = is_root() == outward;
    std::vector<std::uint64_t> lengths =
        step([&] { return detail::map_list(parcels, [](auto& p) -> std::uint64_t { return p.size(); }); });
    const auto with_each_peer = [&](const auto& use) {
      if (!is_root()) return use(0, std::size_t{0});
      for (int peer = 1; peer < size_; ++peer) use(peer, static_cast<std::size_t>(peer));
    };
    const auto transfer = [&](int peer, void* data, int count, MPI_Datatype type) {
      return sends ? MPI_Send(data, count, type, peer, 0, communicator_)
                   : MPI_Recv(data, count, type, peer, 0, communicator_, MPI_STATUS_IGNORE);
    };
    with_each_peer([&](int peer, std::size_t i) { detail::check_mpi(transfer(peer, &lengths[i], 1, MPI_UINT64_T)); });
    step([&] { with_each_peer([&](int /*peer*/, std::size_t i) { parcels[i].resize(lengths[i]); }); });
    with_each_peer([&](int peer, std::size_t i) {
      detail::in_pieces(parcels[i], [&](char* piece, int count) { return transfer(peer, piece, count, MPI_BYTE); });
    });
  }

  /// Throws on every rank if any has a failure. It allocates nothing until all know.
  void share(const std::exception_ptr& failure) const {
    int first = failure ? rank_ : size_;
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_));
    if (first == size_) return;
    std::array<char, 1024> text{};
    if (failure) std::string_view(detail::message_in(failure)).copy(text.data(), text.size() - 1);
    detail::check_mpi(MPI_Bcast(text.data(), text.size(), MPI_CHAR, first, communicator_));
    const RankError shared(first, text.data());
    shared_error_ = shared.rank_;
    if (!failure) throw RankError(shared);
    try {
      std::rethrow_exception(failure);
    } catch (...) {
      std::throw_with_nested(shared);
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
