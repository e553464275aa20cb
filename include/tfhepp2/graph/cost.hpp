#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <limits>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/graph/keys.hpp"
#include "tfhepp2/graph/plan.hpp"

namespace tfhepp2 {

/// What it would take to run all that is pending; see `Evaluator::cost`.
struct Cost {
  /// Blind rotations. `Evaluator::bootstrap_count` will grow by these, less `already_run`.
  std::uint64_t rotations = 0;
  /// The most rotations that must follow one another. No number of threads makes a run shorter than these.
  std::uint64_t depth = 0;
  /// On the evaluator's threads, if the machine is otherwise idle.
  double seconds = 0;
  /// The most memory that the results and what leads to them take at once. Keys and inputs are not counted.
  std::uint64_t bytes = 0;
  /// log2 of a bound on the probability that any rotation of the program fails, or that its reply is misread.
  double log2_failure = -std::numeric_limits<double>::infinity();
  /// The rotations of the part that a very long program has run by itself. Every field counts that part too.
  std::uint64_t already_run = 0;
  /// The least that `ClientKey::server_key` must be given for this plan.
  Keys keys = Keys::requests;
};

/// Prints one line, such as "252 rotations, 21 deep, 690 ms, 2.3 MB, fails with probability 2^-120".
TFHEPP2_COMPILED std::ostream& operator<<(std::ostream& out, const Cost& cost);

namespace detail {

/// The seconds that a thread takes for a batch.
struct Timing {
  double single = 1;          ///< of one rotation
  double further = 1;         ///< for each more
  double byte = 0;            ///< of all threads, to expand a byte of a key
  double device_single = 1;   ///< of one rotation on a device
  double device_further = 1;  ///< for each of a full batch there
};

/// The keys that the steps of a plan use.
TFHEPP2_COMPILED Keys keys_of(const Graph& graph, const Plan& plan);

/// The cost of two programs in a row.
TFHEPP2_COMPILED Cost in_a_row(const Cost& first, const Cost& second);

/// The cost of a plan, by a dry run of the real schedule.
TFHEPP2_COMPILED Cost cost_of(const Graph& graph, const Plan& plan, std::size_t threads, const Timing& timing);

}  // namespace detail
}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/graph/cost.inl"
#endif
