#pragma once

// The two sides of `Cluster::spread`. The root hands a batch to each rank that has none, so a faster rank takes more.
//
// Each side waits for the other, so neither may leave a message half taken or unanswered, whatever throws. Sending and
// reporting a failure therefore allocate nothing.

#include <mpi.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "tfhepp2/interop/batch_message.hpp"
#include "tfhepp2/interop/mpi_runtime.hpp"

namespace tfhepp2::detail {

/// What a rank tells the others of its evaluator.
struct MpiMember {
  KeyId key_id;
  Fingerprint set;
  std::size_t threads;
};

/// Messages of a kind and some bytes, to and from one rank.
class MpiPeer {
 public:
  /// `batch` is a request or its reply. After a `failure`, the root may `blame` the rank in place of an `end`.
  enum Tag : std::uint8_t { batch = 1, failure, end, blame };

  /// `spare` has room for a piece.
  MpiPeer(MPI_Comm communicator, int rank, std::span<char> spare)
      : communicator_(communicator), rank_(rank), spare_(spare) {}

  [[nodiscard]] int rank() const { return rank_; }

  void send(Tag tag, std::string_view bytes = {}) const {
    const std::uint64_t length = bytes.size();
    check_mpi(MPI_Send(&length, 1, MPI_UINT64_T, rank_, tag, communicator_));
    in_pieces(bytes, [&](const char* piece, int count) {
      return MPI_Send(piece, count, MPI_BYTE, rank_, tag, communicator_);
    });
  }

  /// Takes a message if one has come. A receive that waits would keep a core spinning. If there is no room for
  /// the message, it is taken all the same, and dropped, before this throws.
  std::optional<Tag> receive(std::string& bytes) const {
    int has_come = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(rank_, MPI_ANY_TAG, communicator_, &has_come, &status));
    if (has_come == 0) return std::nullopt;
    const int tag = status.MPI_TAG;
    std::uint64_t length = 0;
    check_mpi(MPI_Recv(&length, 1, MPI_UINT64_T, rank_, tag, communicator_, MPI_STATUS_IGNORE));
    const auto take = [&](char* piece, int count) {
      return MPI_Recv(piece, count, MPI_BYTE, rank_, tag, communicator_, MPI_STATUS_IGNORE);
    };
    try {
      bytes.resize(length);
    } catch (...) {
      for (std::uint64_t first = 0; first < length; first += mpi_piece) check_mpi(take(spare_.data(), mpi_piece));
      throw;
    }
    in_pieces(bytes, take);
    return static_cast<Tag>(tag);
  }

  /// A small part of the time of any batch.
  static void pause() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

 private:
  MPI_Comm communicator_;
  int rank_;
  std::span<char> spare_;
};

/// The loop of every rank but the root. It throws if the root's function ended by this rank's failure.
inline void serve_root(const MpiPeer& root, BatchServer& server) {
  std::exception_ptr failure;
  for (;;) {
    std::optional<MpiPeer::Tag> tag;
    std::string bytes;
    try {
      tag = root.receive(bytes);
      if (tag == MpiPeer::batch) bytes = server.reply(std::move(bytes));
    } catch (...) {  // only a batch takes any memory, so the root is waiting for a reply
      failure = std::current_exception();
      root.send(MpiPeer::failure, message_in(failure));
      continue;
    }
    if (tag == MpiPeer::end) return;
    if (tag == MpiPeer::blame) std::rethrow_exception(failure);
    tag ? root.send(MpiPeer::batch, bytes) : MpiPeer::pause();
  }
}

/// The root's side. All its calls of MPI come from the thread that made it.
class MpiHelpers : public Helpers {
 public:
  /// Where MPI allows no second thread, the root only hands out batches.
  MpiHelpers(MPI_Comm communicator, Runtime& runtime, std::span<const MpiMember> members, bool allows_threads,
             std::span<char> spare)
      : runtime_(&runtime), works_too_(allows_threads), threads_(allows_threads ? members[0].threads : 0) {
    for (std::size_t rank = 1; rank < members.size(); ++rank) {
      ranks_.push_back({{communicator, static_cast<int>(rank), spare}, members[rank].threads});
      threads_ += members[rank].threads;
    }
  }

  /// Calls the root's function with the ranks helping, and then lets them go.
  void lead(FunctionRef<void()> function) {
    std::exception_ptr failure;
    runtime_->set_helpers(ranks_.empty() ? nullptr : this);
    try {
      function();
    } catch (...) {
      failure = std::current_exception();
    }
    runtime_->set_helpers(nullptr);
    bool blamed = false;
    for (const Rank& rank : ranks_) {
      const bool to_blame = failure && failure == rank.failure;
      rank.peer.send(to_blame ? MpiPeer::blame : MpiPeer::end);
      blamed = blamed || to_blame;
    }
    if (failure && !blamed) std::rethrow_exception(failure);
  }

  [[nodiscard]] std::size_t threads() const override { return threads_; }

  void drive(Run& run, FunctionRef<void()> work_here) override {
    const auto work = [&] {
      try {
        work_here();
      } catch (...) {
        run.fail({});
      }
    };
    const std::jthread worker = works_too_ ? std::jthread(work) : std::jthread();
    for (Rank& rank : ranks_) rank.sender.start_run();
    for (bool is_busy = true; is_busy || !run.is_over(); MpiPeer::pause()) {
      is_busy = false;
      for (Rank& rank : ranks_) {
        try {
          attend(run, rank);
        } catch (...) {
          rank.failure = rank.reported ? std::current_exception() : nullptr;
          run.fail(std::exchange(rank.batch, {}));
        }
        is_busy = is_busy || !rank.batch.empty();
      }
    }
  }

 private:
  struct Rank {
    MpiPeer peer;
    std::size_t threads;
    BatchSender sender = {};
    Run::Steps batch = {};            ///< the one that it has
    bool reported = false;            ///< whether its last reply was a failure
    std::exception_ptr failure = {};  ///< what the root's run threw for that
  };

  /// Takes a rank's reply if that has come, and gives it a batch if it has none.
  void attend(Run& run, Rank& rank) const {
    if (!rank.batch.empty()) {
      std::string bytes;
      const auto tag = rank.peer.receive(bytes);
      if (!tag) return;
      rank.reported = tag == MpiPeer::failure;
      if (rank.reported) throw RankError(rank.peer.rank(), bytes);
      BatchSender::accept(run.work(rank.batch), std::move(bytes));
      run.finish(std::exchange(rank.batch, {}));
    }
    rank.reported = false;
    while (run.take(rank.batch, rank.threads, false)) {
      if (is_worth_sending(run.work(rank.batch)))
        return rank.peer.send(MpiPeer::batch, rank.sender.request(runtime_->backend(), run.work(rank.batch)));
      runtime_->backend().pool().with_workspace([&](Workspace& workspace) { run.compute(rank.batch, workspace); });
      run.finish(std::exchange(rank.batch, {}));
    }
  }

  /// A CMUX takes less time than its selector does to travel, and a kernel cannot travel.
  static bool is_worth_sending(const Work& work) {
    bool is_worth = false;
    for (std::size_t i = 0; i < work.size(); ++i) {
      if (work.node(i).has_kernel() || work.node(i).is_leveled()) return false;
      is_worth = is_worth || work.node(i).rotates() || work.node(i).kind == Kind::pack;
    }
    return is_worth;
  }

  Runtime* runtime_;
  bool works_too_;
  std::size_t threads_;
  std::vector<Rank> ranks_;
};

}  // namespace tfhepp2::detail
