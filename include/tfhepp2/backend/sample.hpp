#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tfhepp2/base/forms.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

/// It never changes while anything may read it, so any number of values may share it. Only a back end reads its bytes.
struct Sample {
  Sample(Sort own, std::size_t size) : sort(own), bytes(size) {}

  Sort sort;
  /// Its words. The simulator has only the phases of its messages, as points of the 64-bit torus.
  LeanVector<std::byte, 8> bytes;
  Forms forms;

  template <class T>
  [[nodiscard]] std::span<T> words() {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  /// A number that is random if the sample is: its first word.
  [[nodiscard]] std::uint64_t salt() { return bytes.size() < 8 ? 0 : words<std::uint64_t>()[0]; }
};

using SampleRef = std::shared_ptr<Sample>;

/// Samples that nothing holds any more. A step on ladders takes less time than the system does to map and clear the
/// memory of a new one.
class SpareSamples {
 public:
  /// One of a ladder or of its selectors. If there is none, it is new and has no bytes yet.
  SampleRef take(Sort sort) {
    Stack& own = of(sort);
    return own.count > 0 ? std::move(own.samples[--own.count]) : std::make_shared<Sample>(sort, 0);
  }

  /// Takes the reference if it is the last one, and there is room.
  void give(SampleRef& sample) {
    Stack& own = of(sample->sort);
    if (sample.use_count() > 1) sample = nullptr;
    if (sample && own.count < own.samples.size()) own.samples[own.count++] = std::move(sample);
  }

 private:
  struct Stack {
    std::array<SampleRef, 256> samples;  ///< as selectors of the real sets, at most 48 MB
    std::size_t count = 0;
  };

  Stack& of(Sort sort) { return stacks_[sort == Sort::list ? 0 : sort == Sort::lean ? 1 : 2]; }

  std::array<Stack, 3> stacks_;
};

/// One sample of a value, with public bounds on what it holds.
struct Block {
  SampleRef sample;  ///< a constant has none
  /// The message is at most this, and is this in a constant. From 2^table_bits on, the padding bit may be set.
  int largest = 0;
  double norm = 0;  ///< as in a `Source`
};

/// A sample whose phases the graph knows nothing of.
inline Block whole_block(SampleRef sample) { return {std::move(sample), turn / ordinary_unit, unrated}; }

using BlockList = LeanVector<Block, 1>;

}  // namespace tfhepp2::detail
