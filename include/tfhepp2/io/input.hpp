#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <ios>
#include <span>
#include <streambuf>
#include <string>
#include <vector>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail {

/// Reads the caller's bytes where they lie. It seeks only as an `Input` does: to tell its place, and to return to one.
class MemoryBuffer : public std::streambuf {
 public:
  explicit MemoryBuffer(std::span<const std::byte> bytes) {
    char* first = const_cast<char*>(reinterpret_cast<const char*>(bytes.data()));  // which it never writes
    setg(first, first, first + bytes.size());
  }

 protected:
  pos_type seekoff(off_type /*zero*/, std::ios_base::seekdir /*from_here*/, std::ios_base::openmode /*in*/) override {
    return gptr() - eback();
  }
  pos_type seekpos(pos_type place, std::ios_base::openmode /*in*/) override {
    setg(eback(), eback() + static_cast<off_type>(place), egptr());
    return place;
  }
};

/// A stream buffer that can be read a second time from a mark, so that a payload's checksum is verified before memory
/// is set aside for its object. A buffer that cannot seek is recorded, in step with the bytes that really arrive.
class Input {
 public:
  explicit Input(std::streambuf& buffer) : buffer_(&buffer) {}

  /// Returns how many bytes there were.
  std::size_t read_some(std::span<std::uint8_t> bytes) {
    return guarded([&] {
      return static_cast<std::size_t>(
          buffer_->sgetn(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())));
    });
  }

  /// Starts the part, of `size` bytes, that will be read twice. A small part is always recorded.
  void mark(std::uint64_t size) {
    if (size > small) {
      try {
        mark_ = buffer_->pubseekoff(0, std::ios_base::cur, std::ios_base::in);
      } catch (const std::exception&) {  // some filtering buffers throw where others return -1
        mark_ = nowhere;
      }
    }
    mode_ = mark_ == nowhere ? Mode::record : Mode::direct;
  }

  void rewind() {
    if (mode_ == Mode::record) {
      mode_ = Mode::replay;
    } else if (guarded([&] { return buffer_->pubseekpos(mark_, std::ios_base::in); }) != mark_) {
      throw IoError("the stream tells its position but cannot return to it");
    }
  }

  void read(std::span<std::uint8_t> bytes) {
    if (mode_ == Mode::replay) return replay(bytes);
    if (read_some(bytes) != bytes.size()) throw TruncatedFileError("the data ends before the length that it declares");
    if (mode_ == Mode::record) std::copy(bytes.begin(), bytes.end(), recorded_.emplace_back(bytes.size()).data());
  }

 private:
  enum class Mode : std::uint8_t { direct, record, replay };
  static constexpr std::uint64_t small = 65536;
  static constexpr std::streamoff nowhere = -1;

  template <class Call>
  static auto guarded(const Call& call) -> decltype(call()) {
    try {
      return call();
    } catch (const std::exception& error) {
      throw IoError(std::string("cannot read: ") + error.what());
    }
  }

  void replay(std::span<std::uint8_t> bytes) {
    while (!bytes.empty()) {
      const auto chunk = recorded_[chunk_].span().subspan(replayed_);
      const std::size_t size = std::min(chunk.size(), bytes.size());
      std::copy_n(chunk.begin(), size, bytes.begin());
      bytes = bytes.subspan(size);
      replayed_ = size < chunk.size() ? replayed_ + size : 0;
      if (replayed_ == 0) recorded_[chunk_++] = SecretBuffer<std::uint8_t>(0);  // frees it
    }
  }

  std::streambuf* buffer_;
  Mode mode_ = Mode::direct;
  std::streampos mark_ = nowhere;
  std::vector<SecretBuffer<std::uint8_t>> recorded_;
  std::size_t chunk_ = 0;
  std::size_t replayed_ = 0;
};

}  // namespace tfhepp2::detail
