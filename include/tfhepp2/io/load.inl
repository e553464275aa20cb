#pragma once

// The definitions of load.hpp, which is included first.

#include <cerrno>
#include <span>
#include <string>
#include <system_error>

#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/os/file_error.hpp"
#include "tfhepp2/io/input.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE inline Header read_header(Input& input, const Loader& loader, const LoadOptions& options) {
  Header::Bytes bytes{};
  const Header header = Header::decode(std::span(bytes).first(input.read_some(bytes)));
  if (is_simulated(header.key_id) && !options.simulated)
    throw CorruptFileError("the file names a simulated key, and is only read with {.simulated = true}");
  require_object_type(header.type, loader.type, loader.seeded_type);
  require_fingerprint(header.type, header.fingerprint, loader.fingerprint);
  if (header.payload_size > options.max_bytes) {
    throw SizeLimitError("the file declares " + std::to_string(header.payload_size) +
                         " bytes, and LoadOptions::max_bytes is " + std::to_string(options.max_bytes));
  }
  return header;
}

/// One pass over a payload and the checksum after it.
TFHEPP2_RARE inline void read_checked(Input& input, const Header& header, const LoadOptions& options,
                                      FunctionRef<void(Reader&)> read) {
  const Checksum digest = sha256([&](Sink hash) {
    hash(header.encode());
    const auto source = [&](std::span<std::uint8_t> bytes) {
      input.read(bytes);
      hash(bytes);
    };
    Reader reader(header, source, options.max_bytes);
    read(reader);
    if (!reader.at_end()) throw CorruptFileError("the payload is too long for " + type_name(header.type));
  });
  Checksum checksum{};
  input.read(checksum);
  if (!same_checksum(checksum, digest)) throw CorruptFileError("the data is damaged: its checksum is wrong");
}

TFHEPP2_RARE inline void read_object(Input& input, const Loader& loader, const LoadOptions& options) {
  const Header header = read_header(input, loader, options);
  input.mark(header.payload_size);
  read_checked(input, header, options, [](Reader& reader) { reader.skip(); });
  input.rewind();
  // The checksum is verified again, since a file can change between the passes.
  read_checked(input, header, options, [&](Reader& reader) { loader.read_payload(reader, header.type); });
}

/// Reads the object of a buffer that must hold nothing else.
TFHEPP2_RARE inline void read_only_object(std::streambuf& buffer, const Loader& loader, const LoadOptions& options) {
  Input input(buffer);
  read_object(input, loader, options);
  std::uint8_t extra = 0;
  if (input.read_some({&extra, 1}) != 0) throw CorruptFileError("there is data after the end of the object");
}

TFHEPP2_RARE TFHEPP2_COMPILED void read_from(std::span<const std::byte> bytes, const Loader& loader,
                                             const LoadOptions& options) {
  MemoryBuffer buffer(bytes);
  read_only_object(buffer, loader, options);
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

TFHEPP2_RARE TFHEPP2_COMPILED void read_from(std::istream& stream, const Loader& loader, const LoadOptions& options) {
  if (!stream) throw IoError("cannot read from a stream that has failed");
  Input input(*stream.rdbuf());
  read_object(input, loader, options);
}

TFHEPP2_RARE TFHEPP2_COMPILED void read_from(const std::filesystem::path& path, const Loader& loader,
                                             const LoadOptions& options) {
  os::require_no_zero_byte(path);
  // libc++ would read a folder as an empty file.
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    os::fail_on_file("read", path, "it is a folder");
  std::filebuf file;
  // A secret must leave no copy in the stream's buffer.
  if (loader.secret) file.pubsetbuf(nullptr, 0);
  if (file.open(path, std::ios_base::in | std::ios_base::binary) == nullptr)
    os::fail_on_file("open", path, std::generic_category().message(errno));
  try {
    read_only_object(file, loader, options);
  } catch (const Error&) {
    rethrow_prefixed<IoError, TruncatedFileError, CorruptFileError, VersionError, WrongTypeError, WrongParametersError,
                     SizeLimitError>(os::quoted_path(path) + ": ");
  }
}

}  // namespace tfhepp2::detail
