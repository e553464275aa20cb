#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <ostream>
#include <span>
#include <string>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/io/atomic_file.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/io/list.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2 {
namespace detail {

template <class T>
void write_object(const Sink& sink, const T& given) {
  using S = Serializer<Stored<T>>;
  const Stored<T>& object = stored_form(given);
  Writer counter;
  S::write(counter, object);
  const Header::Bytes bytes =
      Header{S::type, S::fingerprint(), common_key_id(object).value_or(KeyId{}), counter.size()}.encode();
  Writer writer(sink);
  writer.words(std::span(bytes));
  S::write(writer, object);
  writer.write_checksum();
}

template <class T>
void save_to(const std::filesystem::path& path, const T& object, bool secret) {
  AtomicFile file(path, secret);
  write_object([&](std::span<const std::uint8_t> bytes) { file.write(bytes); }, object);
  file.commit();
}

template <class T>
void save_to(std::ostream& stream, const T& object, bool /*secret*/) {
  const auto checked = [&](const auto& call) {
    try {
      call();
    } catch (const std::exception& error) {  // the stream may be set to throw
      throw IoError(std::string("cannot write to the stream: ") + error.what());
    }
    if (!stream) throw IoError("cannot write to the stream");
  };
  write_object(
      [&](std::span<const std::uint8_t> bytes) {
        checked([&] {
          stream.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
        });
      },
      object);
  checked([&] { stream.flush(); });
}

}  // namespace detail

/// Writes `object` to a path, atomically, or to a `std::ostream`. Throws `IoError`; an old file is then left whole.
/// An `Encrypted` loads as a `Ciphertext`. A range is one object, which loads as a `std::vector`; it throws
/// `KeyMismatchError` if it mixes client keys.
template <class Target, class T>
void save(Target&& path_or_stream, const T& object) {
  static_assert(!detail::Serializer<detail::Stored<T>>::secret, "this object is a secret: write it with save_secret()");
  detail::save_to(path_or_stream, object, false);
}

/// As `save`, for secrets too. The file is readable by its owner alone, and is not encrypted.
template <class Target, class T>
void save_secret(Target&& path_or_stream, const T& object) {
  detail::save_to(path_or_stream, object, true);
}

}  // namespace tfhepp2
