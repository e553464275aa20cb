#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <span>
#include <string>
#include <system_error>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/io/input.hpp"
#include "tfhepp2/io/list.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2 {

struct LoadOptions {
  /// The largest payload to accept. A file that declares more throws `SizeLimitError` before any of it is read.
  /// So does one whose seeds or short words expand to more, when they reach the limit.
  std::uint64_t max_bytes = std::uint64_t{4} << 30U;
};

namespace detail {

template <class T>
Header read_header(Input& input, const LoadOptions& options) {
  Header::Bytes bytes{};
  const Header header = Header::decode(std::span(bytes).first(input.read_some(bytes)));
  require_type<T>(header.type);
  if (header.fingerprint != Serializer<T>::fingerprint()) {
    throw WrongParametersError("found " + type_name(header.type) + " that was made with other parameters");
  }
  if (header.payload_size > options.max_bytes) {
    throw SizeLimitError("the file declares " + std::to_string(header.payload_size) +
                         " bytes, and LoadOptions::max_bytes is " + std::to_string(options.max_bytes));
  }
  return header;
}

template <class T>
T read_object(Input& input, const LoadOptions& options) {
  const Header header = read_header<T>(input, options);
  const Source source = [&](std::span<std::uint8_t> bytes) { input.read(bytes); };
  input.mark(header.payload_size);
  Reader check(header, source, options.max_bytes);
  check.skip();
  check.verify_checksum();
  input.rewind();
  Reader reader(header, source, options.max_bytes);
  T object = read_as<T>(reader, header.type);
  reader.verify_checksum();  // again, since a file can change between the passes
  return object;
}

/// Rethrows the error in flight, with `prefix` before its message if it is of one of these types.
template <class First, class... Rest>
[[noreturn]] void rethrow_prefixed(const std::string& prefix) {
  try {
    throw;
  } catch (const First& error) {
    throw First(prefix + error.what());
  } catch (...) {
    if constexpr (sizeof...(Rest) > 0) rethrow_prefixed<Rest...>(prefix);
    throw;
  }
}

}  // namespace detail

/// Reads one object and leaves the stream just after it. Throws `IoError` or a subclass of `FormatError`.
template <class T>
T load(std::istream& stream, const LoadOptions& options = {}) {
  if (!stream) throw IoError("cannot read from a stream that has failed");
  detail::Input input(*stream.rdbuf());
  return detail::read_object<T>(input, options);
}

/// Reads a file that holds exactly one object. Errors are as for a stream, and name the file.
template <class T>
T load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  std::filebuf file;
  // A secret must leave no copy in the stream's buffer.
  if constexpr (detail::Serializer<T>::secret) file.pubsetbuf(nullptr, 0);
  if (file.open(path, std::ios_base::in | std::ios_base::binary) == nullptr) {
    const std::string reason = std::generic_category().message(errno);
    throw IoError("cannot open '" + path.string() + "': " + reason);
  }
  try {
    detail::Input input(file);
    T object = detail::read_object<T>(input, options);
    std::uint8_t extra = 0;
    if (input.read_some({&extra, 1}) != 0) throw CorruptFileError("there is data after the end of the object");
    return object;
  } catch (const Error&) {
    detail::rethrow_prefixed<IoError, TruncatedFileError, CorruptFileError, VersionError, WrongTypeError,
                             WrongParametersError, SizeLimitError>("'" + path.string() + "': ");
  }
}

}  // namespace tfhepp2
