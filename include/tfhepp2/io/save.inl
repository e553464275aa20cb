#pragma once

// The definitions of save.hpp, which is included first.

#include <cstdint>
#include <exception>
#include <span>
#include <string>

#include "tfhepp2/base/os.hpp"

namespace tfhepp2::detail {

TFHEPP2_RARE TFHEPP2_COMPILED void write_to(const std::filesystem::path& path, WriteObject write, bool secret) {
  [[maybe_unused]] const os::PipeSignalBlock block;
  os::AtomicFile file(path, secret);
  write([&](std::span<const std::uint8_t> bytes) { file.write(bytes); });
  file.commit();
}

TFHEPP2_RARE TFHEPP2_COMPILED void write_to(std::ostream& stream, WriteObject write, bool /*secret*/) {
  [[maybe_unused]] const os::PipeSignalBlock block;
  const auto checked = [&](const auto& call) {
    try {
      call();
    } catch (const std::exception& error) {  // the stream may be set to throw
      throw IoError(std::string("cannot write to the stream: ") + error.what());
    }
    if (!stream) throw IoError("cannot write to the stream");
  };
  write([&](std::span<const std::uint8_t> bytes) {
    checked(
        [&] { stream.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())); });
  });
  checked([&] { stream.flush(); });
}

TFHEPP2_RARE TFHEPP2_COMPILED void write_object(const Sink& sink, Header header,
                                                FunctionRef<void(Writer&)> write_payload) {
  require_real(header.key_id, "hides nothing, and cannot be saved");
  Writer counter;
  write_payload(counter);
  header.payload_size = counter.size();
  const Header::Bytes bytes = header.encode();
  Writer writer(sink);
  writer.words(std::span(bytes));
  write_payload(writer);
  writer.write_checksum();
}

}  // namespace tfhepp2::detail
