#pragma once

// Objects as bytes in memory, for the bodies of messages and the values of a database.

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "tfhepp2/io/load.hpp"
#include "tfhepp2/io/save.hpp"

namespace tfhepp2 {

/// What `save` writes. It takes no secret, and throws as that does.
template <class T>
std::vector<std::byte> to_bytes(const T& object, const SaveOptions& options = {}) {
  std::vector<std::byte> bytes;
  save(bytes, object, options);
  return bytes;
}

/// Reads a span, a vector, a string or a string view that holds exactly one object. It has the limits and the errors of
/// `load`.
template <class T, detail::ByteRange Bytes>
T from_bytes(const Bytes& bytes, const LoadOptions& options = {}) {
  const std::span<const std::byte> all = std::as_bytes(std::span(bytes));
  return detail::load_from<T>(all, options);
}

/// What the header of an object says. Its sender chose all of it, and only loading checks the rest.
struct ObjectInfo {
  std::string kind;    ///< such as "a server key"
  KeyId key_id;        ///< zeros if the object belongs to no client key
  std::uint64_t size;  ///< of the whole object, in bytes
  bool is_simulated;
};

/// Reads only the first 64 bytes, which are enough. Throws a `FormatError` if those are no header.
template <detail::ByteRange Bytes>
ObjectInfo inspect(const Bytes& bytes) {
  using namespace detail;
  const Header header = Header::decode({reinterpret_cast<const std::uint8_t*>(std::ranges::data(bytes)),
                                        std::min(length_of(bytes), sizeof(Header::Bytes))});
  constexpr std::uint64_t frame = sizeof(Header::Bytes) + sizeof(Checksum);
  if (header.payload_size > UINT64_MAX - frame) throw CorruptFileError("the header declares a size that no object has");
  return {type_name(header.type), header.key_id, frame + header.payload_size, is_simulated(header.key_id)};
}

}  // namespace tfhepp2
