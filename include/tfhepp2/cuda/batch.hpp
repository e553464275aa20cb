#pragma once

// Some bootstraps, as the lists that the kernels read.

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "tfhepp2/backend/sample.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/cuda/kernels/key_switch.hpp"
#include "tfhepp2/cuda/kernels/rotation.hpp"

namespace tfhepp2::detail::cuda {

class Batch {
 public:
  /// Bytes of the host that go to the device with the batch.
  struct Parcel {
    std::span<const std::byte> bytes;
    std::size_t offset;
  };

  std::vector<kernels::Addend> addends;
  std::vector<kernels::Combination> combinations;
  std::vector<kernels::Rotation> rotations;
  std::vector<kernels::Output> outputs;
  std::vector<kernels::Tap> taps;
  std::vector<Sample*> replies;  ///< the samples that get the bytes of outputs

  /// Where some elements will be. They must stay until the batch has run, and go only once, however often they are
  /// named.
  template <class Range>
  kernels::Address send(const Range& elements) {
    const auto bytes = std::as_bytes(std::span(elements.data(), elements.size()));
    const auto [place, is_new] = offsets_.try_emplace(bytes.data(), sent_bytes_);
    if (is_new) {
      parcels_.push_back({bytes, sent_bytes_});
      sent_bytes_ += round_up(bytes.size(), 16);
    }
    return {place->second + 1};
  }

  /// Where a test vector of one entry will be.
  kernels::Address send_constant(Phase phase) { return send(std::span(&*constants_.insert(phase).first, 1)); }

  [[nodiscard]] std::span<const Parcel> parcels() const { return parcels_; }
  [[nodiscard]] std::size_t sent_bytes() const { return sent_bytes_; }

 private:
  std::vector<Parcel> parcels_;
  std::unordered_map<const std::byte*, std::size_t> offsets_;
  std::set<Phase> constants_;
  std::size_t sent_bytes_ = 0;
};

/// The length of one of a batch's lists.
template <class T>
std::uint32_t count_of(const std::vector<T>& list) {
  return static_cast<std::uint32_t>(list.size());
}

}  // namespace tfhepp2::detail::cuda
