#pragma once

// What a type's serializer writes to and reads from.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/io/header.hpp"

namespace tfhepp2::detail {

class Writer {
 public:
  /// A writer without a sink only counts.
  explicit Writer(std::function<void(std::span<const std::uint8_t>)> sink = {}) : sink_(std::move(sink)) {}

  template <class T, std::size_t Extent>
  void words(std::span<T, Extent> words) {
    if constexpr (std::endian::native == std::endian::big && sizeof(T) > 1) {
      for (auto word : words) {
        swap_if_big_endian(std::span(&word, 1));
        this->words(std::as_bytes(std::span(&word, 1)));
      }
    } else {
      size_ += words.size_bytes();
      if (sink_) sink_({reinterpret_cast<const std::uint8_t*>(words.data()), words.size_bytes()});
    }
  }

  template <class T>
  void number(T value) {
    std::array<std::uint8_t, sizeof(T)> bytes{};
    put_little_endian(bytes.data(), value);
    words(std::span(bytes));
  }

  /// A tag, a length, and what `write(writer)` writes.
  [[gnu::noinline]] void section(std::uint32_t tag, FunctionRef<void(Writer&)> write) {
    Writer counter;
    write(counter);
    number(tag);
    number(counter.size());
    write(*this);
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// A writer that only counts can be told of bytes without being given them.
  [[nodiscard]] bool only_counts() const { return !sink_; }
  void count(std::uint64_t bytes) { size_ += bytes; }

 private:
  std::function<void(std::span<const std::uint8_t>)> sink_;
  std::uint64_t size_ = 0;
};

/// Reads a payload, and never reads past it.
class Reader {
 public:
  /// `source` fills a whole span, or throws. It must outlive the reader.
  Reader(const Header& header, FunctionRef<void(std::span<std::uint8_t>)> source, std::uint64_t max_bytes)
      : header_(header), source_(source), left_(header.payload_size), max_bytes_(max_bytes) {}

  [[nodiscard]] const KeyId& key_id() const { return header_.key_id; }

  /// Call this before allocating room for `bytes` of the payload.
  [[gnu::noinline]] void require(std::uint64_t bytes) const {
    if (bytes > left_) throw CorruptFileError("the payload is too short for " + type_name(header_.type));
  }

  /// Call this before expanding a part of the payload into `bytes` of memory.
  [[gnu::noinline]] void allow_expansion(std::uint64_t bytes) {
    if (bytes > max_bytes_ - expanded_) {
      throw SizeLimitError("the file expands to more than LoadOptions::max_bytes, which is " +
                           std::to_string(max_bytes_));
    }
    expanded_ += bytes;
  }

  template <class T, std::size_t Extent>
  void words(std::span<T, Extent> words) {
    read_bytes({reinterpret_cast<std::uint8_t*>(words.data()), words.size_bytes()});
    swap_if_big_endian(words);
    if constexpr (requires { T::modulus; }) {
      if (std::any_of(words.begin(), words.end(), [](T word) { return word.value >= T::modulus; }))
        throw CorruptFileError("a word is not below its modulus");
    }
  }

  template <class T>
  T number() {
    T value{};
    words(std::span(&value, 1));
    return value;
  }

  [[nodiscard]] bool at_end() const { return left_ == 0; }

  /// Calls `read(tag)` for the next section, and skips it if that returns false.
  [[gnu::noinline]] void section(FunctionRef<bool(std::uint32_t)> read) {
    const auto tag = number<std::uint32_t>();
    const auto size = number<std::uint64_t>();
    require(size);
    const std::uint64_t after = std::exchange(left_, size) - size;
    if (!read(tag)) skip();
    if (left_ != 0) throw CorruptFileError("a section is too long for its contents");
    left_ = after;
  }

  /// Calls `section` for each one up to the end of the payload.
  void sections(FunctionRef<bool(std::uint32_t)> read) {
    while (!at_end()) section(read);
  }

  void skip() {
    std::array<std::uint8_t, 4096> chunk{};
    while (left_ > 0)
      words(std::span(chunk).first(static_cast<std::size_t>(std::min<std::uint64_t>(left_, chunk.size()))));
    wipe(chunk.data(), chunk.size());
  }

 private:
  [[gnu::noinline]] void read_bytes(std::span<std::uint8_t> bytes) {
    require(bytes.size());
    source_(bytes);
    left_ -= bytes.size();
  }

  Header header_;
  FunctionRef<void(std::span<std::uint8_t>)> source_;
  std::uint64_t left_;
  std::uint64_t max_bytes_;
  std::uint64_t expanded_ = 0;
};

/// How T is saved. A specialisation has `type`, `secret`, `fingerprint()`, `write(writer, object)` and `read(reader)`.
/// An object with a `key_id()` has it recorded in the header. If it also loads from a seeded form, there are `Seeded`,
/// which has `expand()`, and `expanded_bytes`.
template <class T>
struct Serializer {
  static_assert(always_false<T>,
                "this type cannot be saved or loaded; expanded keys and Fourier forms are rebuilt from their seeded "
                "forms, and an Encrypted loads as a Ciphertext");
};

/// A nested class cannot be matched by a specialisation, so it names its own.
template <class T>
  requires requires { typename T::SavedAs; }
struct Serializer<T> : T::SavedAs {};

template <class T>
concept LoadsFromSeeded = requires { typename Serializer<T>::Seeded; };

/// The other type of object that loads as a T: that of its seeded form, or else its own.
template <class T>
inline constexpr ObjectType seeded_type = Serializer<T>::type;
template <LoadsFromSeeded T>
inline constexpr ObjectType seeded_type<T> = Serializer<typename Serializer<T>::Seeded>::type;

/// Throws `WrongTypeError` unless `found` is one of the two.
[[gnu::noinline]] inline void require_object_type(ObjectType found, ObjectType own, ObjectType seeded) {
  if (found != own && found != seeded)
    throw WrongTypeError("expected " + type_name(own) + ", found " + type_name(found));
}

/// Throws `WrongParametersError` unless an object of this type was found with the fingerprint that is expected.
[[gnu::cold]] inline void require_fingerprint(ObjectType type, const Fingerprint& found, const Fingerprint& expected) {
  if (found != expected)
    throw WrongParametersError("found " + type_name(type) + " that was made with other parameters");
}

template <class T>
T read_as(Reader& reader, ObjectType found) {
  require_object_type(found, Serializer<T>::type, seeded_type<T>);
  if constexpr (LoadsFromSeeded<T>) {
    if (found != Serializer<T>::type) {
      reader.allow_expansion(Serializer<T>::expanded_bytes);
      return Serializer<typename Serializer<T>::Seeded>::read(reader).expand();
    }
  }
  return Serializer<T>::read(reader);
}

}  // namespace tfhepp2::detail
