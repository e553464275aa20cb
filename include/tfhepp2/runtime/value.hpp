#pragma once

// What an `Encrypted` refers to. None of it depends on the parameter set.

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tfhepp2/backend/sample.hpp"
#include "tfhepp2/graph/bit_layout.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

template <class T>
class Exclusive;
class Job;

/// Which runs compute a pending value that is held. Reading it always does, and so does `Evaluator::run`.
enum class Demand : std::uint8_t {
  any,     ///< all
  spare,   ///< not the next that a read starts: it is likely to die unread, as a temporary does
  stopped  ///< no others: its run ended early
};

/// A value in some pages, of an upload or of a reply. The address of its field counts from the first of them.
struct Paged {
  LeanVector<SampleRef, 1> pages;
  BitField field;
};
using SharedPaged = std::shared_ptr<const Paged>;

/// The pages of a field, out of a whole list of them.
inline SharedPaged paged(std::span<const SampleRef> pages, BitField field, std::size_t degree) {
  const SampleRef* first = &pages[field.page(degree)];
  const SampleRef* last = &pages[field[field.pieces() - 1].page(degree)];
  field.address %= degree / 2;
  return std::make_shared<const Paged>(Paged{{first, last + 1}, field});
}

/// A value is pending in a job until that has computed it, and is settled from then on.
struct Value {
  WordType type;
  std::atomic<bool> pending = false;
  BlockList blocks;    ///< once it is settled
  SharedPaged upload;  ///< the other forms of a fresh input

  // While it is pending.
  Exclusive<Job>* job = nullptr;
  std::uint32_t generation = 0;  ///< of that job
  WordId word = 0;               ///< which is read and written under that job's lock
  SharedPaged ladders;           ///< likewise: those that were computed for decrypting it
  std::atomic<Demand> demand = Demand::any;
  std::uint64_t call = 0;  ///< names the batch that gave it, if that threw; see `record_batch`
};

using ValueRef = std::shared_ptr<Value>;

class Runtime;
using SharedRuntime = std::shared_ptr<Runtime>;

/// A value with the evaluator that it belongs to. A clear operand has none.
struct Handle {
  SharedRuntime runtime;
  ValueRef value;
};

using Handles = std::vector<Handle>;

/// The pages of a reply, and for each piece, by rising address, the variance that its rungs can still take.
struct Reply {
  LeanVector<SampleRef> pages;
  LeanVector<double> rooms;
};

}  // namespace tfhepp2::detail
