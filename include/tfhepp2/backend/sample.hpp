#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "tfhepp2/base/forms.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

/// It never changes once it is computed, so any number of values may share it. Only a back end reads its bytes.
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

/// One sample of a value, with public bounds on what it holds.
struct Block {
  SampleRef sample;  ///< a constant has none
  /// The message is at most this, and is this in a constant. From 2^table_bits on, the padding bit may be set.
  int largest = 0;
  double norm = 0;  ///< as in a `Source`
};

using BlockList = LeanVector<Block, 1>;

}  // namespace tfhepp2::detail
