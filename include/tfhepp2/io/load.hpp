#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/io/header.hpp"
#include "tfhepp2/io/list.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2 {

struct LoadOptions {
  /// The largest payload to accept. A file that declares more throws `SizeLimitError` before any of it is read.
  /// So does one whose seeds or short words expand to more, when they reach the limit.
  std::uint64_t max_bytes = std::uint64_t{4} << 30U;
  /// Whether to take what belongs to `ClientKey::simulated()` too, which hides nothing.
  bool simulated = false;
};

namespace detail {

/// A contiguous range of `std::byte`, or of characters of one byte. A string literal is none, as its final zero would
/// count.
template <class R>
concept ByteRange = std::ranges::contiguous_range<const R> && std::ranges::sized_range<const R> && List<R> &&
                    sizeof(std::ranges::range_value_t<R>) == 1 && std::is_scalar_v<std::ranges::range_value_t<R>>;

/// What is particular to the type that is being loaded.
struct Loader {
  ObjectType type;
  ObjectType seeded_type;
  Fingerprint fingerprint;
  bool secret;
  FunctionRef<void(Reader&, ObjectType)> read_payload;
};

TFHEPP2_COMPILED void read_from(std::istream& stream, const Loader& loader, const LoadOptions& options);
TFHEPP2_COMPILED void read_from(const std::filesystem::path& path, const Loader& loader, const LoadOptions& options);
TFHEPP2_COMPILED void read_from(std::span<const std::byte> bytes, const Loader& loader, const LoadOptions& options);

template <class T, class From>
T load_from(From& from, const LoadOptions& options) {
  std::optional<T> object;
  const auto read = [&](Reader& reader, ObjectType found) { object.emplace(read_as<T>(reader, found)); };
  read_from(from,
            {.type = Serializer<T>::type,
             .seeded_type = seeded_type<T>,
             .fingerprint = Serializer<T>::fingerprint(),
             .secret = Serializer<T>::secret,
             .read_payload = read},
            options);
  return std::move(*object);  // NOLINT(*-unchecked-optional-access): it has one, or reading threw
}

}  // namespace detail

/// Reads one object and leaves the stream just after it. Throws `IoError` or a subclass of `FormatError`.
template <class T>
T load(std::istream& stream, const LoadOptions& options = {}) {
  return detail::load_from<T>(stream, options);
}

/// Reads a file that holds exactly one object. Errors are as for a stream, and name the file.
template <class T>
T load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return detail::load_from<T>(path, options);
}

/// Bytes in memory are read by `from_bytes`, since a string here is a path.
template <class T, detail::ByteRange Bytes>
  requires(!std::convertible_to<Bytes, std::filesystem::path>)
T load(const Bytes& /*bytes*/, const LoadOptions& /*options*/ = {}) {
  static_assert(detail::always_false<T>,
                "load reads a path or a stream: for bytes in memory, call from_bytes<T>(bytes)");
}

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/io/load.inl"
#endif
