#pragma once

// The definitions of save.hpp, which is included first.

#include <algorithm>
#include <cstdint>
#include <exception>
#include <fstream>
#include <span>
#include <string>

#include "tfhepp2/base/os.hpp"
#include "tfhepp2/io/old_contents.hpp"

#ifndef _WIN32
#include "tfhepp2/base/os/posix_file.hpp"
#endif

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED void write_to(const std::filesystem::path& path, WriteObject write, bool secret,
                                            const SaveOptions& options) {
  os::require_no_zero_byte(path);
  [[maybe_unused]] const os::PipeSignalBlock block;
  os::AtomicFile file(path, secret);
  const Checksum digest = sha256([&](Sink hash) {
    write([&](std::span<const std::uint8_t> bytes) {
      if (secret) hash(bytes);
      file.write(bytes);
    });
  });
  file.commit([&](std::uint64_t size, os::ReadAt read) {
    if (options.replace || size == 0) return;
    if (secret && !same_checksum(digest_of_file(read), digest)) os::fail_to_replace(path, "it has other contents");
    if (!secret && holds_secret(read, size)) os::fail_to_replace(path, "it holds a secret key");
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED void write_to(std::ostream& stream, WriteObject write, bool /*secret*/,
                                            const SaveOptions& /*options*/) {
  [[maybe_unused]] const os::PipeSignalBlock block;
  const auto checked = [&](const auto& call) {
    try {
      call();
    } catch (const std::exception& error) {  // the stream may be set to throw
      throw IoError(std::string("cannot write to the stream: ") + error.what());
    }
    if (!stream) throw IoError("cannot write to the stream");
  };
  const auto put = [&](std::span<const std::uint8_t> bytes) {
    checked(
        [&] { stream.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())); });
  };
  // A file that is open as text writes two bytes for a line's end, and would never load. The first one shows that.
  bool may_be_text = os::has_text_mode && dynamic_cast<std::filebuf*>(stream.rdbuf()) != nullptr;
  write([&](std::span<const std::uint8_t> bytes) {
    const auto line_end = may_be_text ? std::find(bytes.begin(), bytes.end(), '\n') : bytes.end();
    put({bytes.begin(), line_end});
    if (line_end == bytes.end()) return;
    may_be_text = false;
    std::streamoff growth = 0;
    checked([&] {
      const std::streampos before = stream.flush().tellp();
      growth = stream.put('\n').flush().tellp() - before;
    });
    if (growth == 2) throw IoError("cannot save to a file that is open as text: open it with std::ios::binary");
    put({line_end + 1, bytes.end()});
  });
  checked([&] { stream.flush(); });
}

TFHEPP2_RARE TFHEPP2_COMPILED void write_to(std::vector<std::byte>& bytes, WriteObject write, bool /*secret*/,
                                            const SaveOptions& /*options*/) {
  bytes.clear();
  write([&](std::span<const std::uint8_t> more) {
    // The header comes first, and has the size of the rest. A secret then leaves no copy behind either.
    if (bytes.empty())
      bytes.reserve(more.size() + static_cast<std::size_t>(Header::decode(more).payload_size) + sizeof(Checksum));
    bytes.insert(bytes.end(), std::as_bytes(more).begin(), std::as_bytes(more).end());
  });
}

TFHEPP2_RARE TFHEPP2_COMPILED void write_object(Sink sink, Header header, FunctionRef<void(Writer&)> write_payload) {
  Writer counter;
  write_payload(counter);
  header.payload_size = counter.size();
  sink(sha256([&](Sink hash) {
    Writer writer([&](std::span<const std::uint8_t> bytes) {
      hash(bytes);
      sink(bytes);
    });
    const Header::Bytes bytes = header.encode();
    writer.words(std::span(bytes));
    write_payload(writer);
  }));
}

}  // namespace tfhepp2::detail
