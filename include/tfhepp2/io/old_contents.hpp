#pragma once

// What a save must know of the file that it would replace.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/base/os/old_file.hpp"
#include "tfhepp2/io/header.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE inline Checksum digest_of_file(os::ReadAt read) {
  return sha256([&](Sink hash) {
    SecretBuffer<std::uint8_t> chunk(4096);
    std::uint64_t offset = 0;
    while (const std::size_t size = read(offset, chunk.span())) {
      hash(chunk.span().first(size));
      offset += size;
    }
  });
}

/// Whether the payload in [first, end) is a secret, or a list or a tuple with one in it.
TFHEPP2_RARE inline bool payload_has_secret(os::ReadAt read, ObjectType type, std::uint64_t first, std::uint64_t end) {
  if (type != ObjectType::list && type != ObjectType::tuple) return is_secret(type);
  // A list's payload is its elements' sections, and so is a tuple's after its count. So one pass that steps into those
  // two, and over all else, sees the tag of every section at any depth.
  std::array<std::uint8_t, 12> head{};
  for (std::uint64_t at = first + (type == ObjectType::tuple ? 4 : 0); at < end && read(at, head) == head.size();) {
    const auto tag = static_cast<ObjectType>(get_little_endian<std::uint32_t>(head.data()));
    if (is_secret(tag)) return true;
    const std::uint64_t size = std::min(get_little_endian<std::uint64_t>(&head[4]), end - at);
    at += head.size() + (tag == ObjectType::list ? 0 : tag == ObjectType::tuple ? 4 : size);
  }
  return false;
}

/// Whether any object in a file of `size` bytes has a secret; a stream may have written several. Checksums are not
/// asked, since a damaged key may still be mended.
TFHEPP2_RARE inline bool holds_secret(os::ReadAt read, std::uint64_t size) {
  Header::Bytes header{};
  for (std::uint64_t at = 0; at < size && read(at, header) == header.size();) {
    if (!std::equal(Header::magic.begin(), Header::magic.end(), header.begin())) break;
    const auto type = static_cast<ObjectType>(get_little_endian<std::uint32_t>(&header[12]));
    const std::uint64_t first = at + header.size();
    const std::uint64_t end = first + std::min(get_little_endian<std::uint64_t>(&header[48]), size);
    if (payload_has_secret(read, type, first, end)) return true;
    at = end + sizeof(Checksum);
  }
  return false;
}

}  // namespace tfhepp2::detail
