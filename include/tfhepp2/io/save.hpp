#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/io/held.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2 {

struct SaveOptions {
  /// Whether to replace the file at a path whatever it holds. All that was encrypted under a key that is replaced is
  /// lost with it.
  bool replace = false;
  /// Whether to save what belongs to `ClientKey::simulated()` too. **That hides nothing.** Its file is marked, so that
  /// no real key opens it.
  bool simulated = false;
};

namespace detail {

/// Writes a whole object, from its header to its checksum.
using WriteObject = FunctionRef<void(Sink)>;

TFHEPP2_COMPILED void write_to(const std::filesystem::path& path, WriteObject write, bool secret,
                               const SaveOptions& options);
TFHEPP2_COMPILED void write_to(std::ostream& stream, WriteObject write, bool secret, const SaveOptions& options);
TFHEPP2_COMPILED void write_to(std::vector<std::byte>& bytes, WriteObject write, bool secret,
                               const SaveOptions& options);

/// `header` gets its size from the payload.
TFHEPP2_COMPILED void write_object(Sink sink, Header header, FunctionRef<void(Writer&)> write_payload);

/// For what `held_form` gave of a T.
template <class T, class Held>
void write_whole(Sink sink, const Held& held) {
  using S = Serializer<Stored<T>>;
  write_object(sink, {S::type, S::fingerprint(), common_key_id(held).value_or(KeyId{})},
               [&](Writer& writer) { write_held<Stored<T>>(writer, held); });
}

template <class Target, class T>
void save_to(Target& target, const T& object, bool secret, const SaveOptions& options) {
  // A pending value runs first, so that a long or stopped run holds no file open.
  const auto held = held_form<true>(object);
  if (!options.simulated)
    require_real(common_key_id(held).value_or(KeyId{}), "hides nothing, and is only saved with {.simulated = true}");
  write_to(target, [&](Sink sink) { write_whole<T>(sink, held); }, secret, options);
}

/// SHA-256 over the files of some objects, end to end.
template <class... Objects>
Checksum digest_of(const Objects&... objects) {
  return sha256([&](Sink sink) { (write_whole<Objects>(sink, held_form<true>(objects)), ...); });
}

}  // namespace detail

/// Writes `object` to a path, atomically, to a `std::ostream`, or over a `std::vector<std::byte>`. Throws `IoError`; an
/// old file is then left whole. A path that names a pipe, a device or an open descriptor is written in place. An
/// `Encrypted` loads as a `Ciphertext`. A range is one object, which loads as a `std::vector`; it throws
/// `KeyMismatchError` if it mixes client keys. What belongs to the simulator throws `SimulationError`, unless the
/// options take it. A file that holds a secret key is kept, with `FileExistsError`, unless the options say to replace
/// it.
template <class Target, class T>
void save(Target&& path_or_stream, const T& object, const SaveOptions& options = {}) {
  static_assert(!detail::Serializer<detail::Stored<T>>::secret, "this object is a secret: write it with save_secret()");
  detail::save_to(path_or_stream, object, false, options);
}

/// As `save`, for secrets too. The file is readable by its owner alone, and is not encrypted. A pipe or a device of
/// another user is refused. A file with other contents is kept, with `FileExistsError`, unless the options say to
/// replace it.
template <class Target, class T>
void save_secret(Target&& path_or_stream, const T& object, const SaveOptions& options = {}) {
  detail::save_to(path_or_stream, object, true, options);
}

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/io/save.inl"
#endif
