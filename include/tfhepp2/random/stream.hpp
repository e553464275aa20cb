#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/random/key_stream.hpp"
#include "tfhepp2/random/seed.hpp"

namespace tfhepp2::detail {

/// The AES-256-CTR key stream under `seed`, read as little-endian words. The counter block starts as `index` in 8
/// big-endian bytes and 8 zero bytes, so each row of a key has its own stream and rows can be made in any order.
class Stream {
 public:
  Stream(const Seed& seed, std::uint64_t index) : cipher_(seed), index_(index) {}
  // A copy would give the same words again.
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { wipe(batch_.data(), batch_.size()); }

  template <class T, std::size_t Extent>
  void fill(std::span<T, Extent> words) {
    fill_bytes(std::as_writable_bytes(words));
    swap_if_big_endian(words);
  }

 private:
  [[gnu::noinline]] void fill_bytes(std::span<std::byte> out) {
    out = take_unread(out);
    generate(out.first(out.size() - out.size() % batch_.size()));
    out = out.last(out.size() % batch_.size());
    if (out.empty()) return;
    generate(batch_);
    unread_ = batch_;
    take_unread(out);
  }

  /// Returns the part of `out` that is still to be filled.
  std::span<std::byte> take_unread(std::span<std::byte> out) {
    const std::size_t size = std::min(out.size(), unread_.size());
    std::copy_n(unread_.begin(), size, out.begin());
    unread_ = unread_.subspan(size);
    return out.subspan(size);
  }

  void generate(std::span<std::byte> blocks) {
    cipher_.write(blocks, index_, next_block_);
    next_block_ += blocks.size() / 16;
  }

  std::array<std::byte, KeyStream::batch_bytes> batch_{};
  KeyStream cipher_;
  std::uint64_t index_;
  std::uint64_t next_block_ = 0;
  std::span<const std::byte> unread_;
};

}  // namespace tfhepp2::detail
