#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "tfhepp2/simd/path.hpp"

namespace tfhepp2 {

class Device;

struct EvaluatorOptions {
  /// Threads for one run, and for expanding the key. By default, `default_threads()`.
  std::optional<std::size_t> threads = std::nullopt;
  /// By default, `default_simd()`.
  std::optional<Simd> simd = std::nullopt;
  /// Whether products with clear integers may use windows and buckets.
  bool smoothie = true;
  /// Whether sums may use wide blocks, if the set is quiet enough.
  bool head_start = true;
  /// Whether operations are only recorded, and run as one program when a result is needed.
  bool deferred = false;
  /// What does the rotations in place of the threads, such as `cuda_device()` of <tfhepp2/cuda.hpp>.
  const Device* device = nullptr;
};

/// A `std::stop_token`, or anything else with a `stop_requested()` that threads may call at once: libc++ has that type
/// only from version 20.
class StopToken {
 public:
  StopToken() = default;
  template <class Token>
    requires requires(const Token& token) { token.stop_requested(); }
  StopToken(Token token)  // NOLINT(*-explicit-*): it stands for the token
      : requested_([held = std::move(token)] { return held.stop_requested(); }) {}

  [[nodiscard]] bool stop_requested() const { return requested_ && requested_(); }
  [[nodiscard]] bool stop_possible() const { return static_cast<bool>(requested_); }

 private:
  std::function<bool()> requested_;
};

/// How a run is watched and stopped; see `Evaluator::run` and `Evaluator::watch`.
struct RunOptions {
  /// Is called with the rotations that are done and those of the whole run, at its start and after each batch. The
  /// calls come one at a time, from any of the run's threads. The function may throw, which ends the run like a stop.
  /// It may not compute on the evaluator that calls it.
  std::function<void(std::uint64_t done, std::uint64_t all)> progress = {};
  /// Once a stop is requested, no further batch starts, and the run throws `CancelledError`.
  StopToken stop = {};
};

}  // namespace tfhepp2
