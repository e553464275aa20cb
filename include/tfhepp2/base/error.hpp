#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tfhepp2 {

/// The base of everything the library throws, `std::bad_alloc` aside.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A clear value, index or option lies outside what is allowed.
struct RangeError : Error {
  using Error::Error;
};

/// A value is approximate, or would be, where only an exact one will do.
struct ApproximateError : RangeError {
  using RangeError::RangeError;
};

/// Spans have the wrong length, or overlap in part.
struct SizeError : Error {
  using Error::Error;
};

/// A default-constructed or moved-from object was used.
struct EmptyError : Error {
  using Error::Error;
};

/// Objects made under different client keys were mixed.
struct KeyMismatchError : Error {
  using Error::Error;
};

/// Partial decryptions contradict each other, or add up to no value.
struct DisagreementError : Error {
  using Error::Error;
};

/// The server key lacks an optional key that the operation needs.
struct MissingKeyError : Error {
  using Error::Error;
};

/// A run was stopped on request. What it did not finish is still pending.
struct CancelledError : Error {
  using Error::Error;
};

/// Something that belongs to the simulator was saved, or asked for samples or keys that it does not have.
struct SimulationError : Error {
  using Error::Error;
};

/// A SIMD path is unknown, or this CPU lacks it.
struct SimdError : Error {
  using Error::Error;
};

/// A device or its software is missing, has no kernels for a parameter set, is out of memory, or has failed.
struct DeviceError : Error {
  using Error::Error;
};

/// No safe randomness is to be had.
struct EntropyError : Error {
  using Error::Error;
};

/// The operating system or a stream refused a read or a write.
struct IoError : Error {
  using Error::Error;
};

/// A save would have replaced a secret, or a secret would have replaced other contents. The file is as it was.
struct FileExistsError : IoError {
  using IoError::IoError;
};

/// The base of the errors about a file's contents.
struct FormatError : Error {
  using Error::Error;
};

/// The data ends before the length it declares.
struct TruncatedFileError : FormatError {
  using FormatError::FormatError;
};

/// The data is not a tfhepp2 file, fails a checksum or contradicts itself.
struct CorruptFileError : FormatError {
  using FormatError::FormatError;
};

/// The file has a format version that this library does not know.
struct VersionError : FormatError {
  using FormatError::FormatError;
};

/// The file holds another type of object.
struct WrongTypeError : FormatError {
  using FormatError::FormatError;
};

/// The file was made with other parameters.
struct WrongParametersError : FormatError {
  using FormatError::FormatError;
};

/// The file declares more bytes than the caller allows.
struct SizeLimitError : FormatError {
  using FormatError::FormatError;
};

namespace detail {

/// The number of elements in a caller's range, whose own size may be signed, as Eigen's is.
template <class Range>
constexpr std::size_t length_of(const Range& range) {
  return static_cast<std::size_t>(std::ranges::size(range));
}

/// Text from a user or a file, as a message shows it: short, and with nothing that a terminal would obey.
[[gnu::cold]] inline std::string in_quotes(std::string_view text) {
  std::string shown(text.substr(0, 80));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return "'" + shown + (text.size() > shown.size() ? "...'" : "'");
}

// The checks below stand in thousands of places, so their messages are built apart from them.

[[noreturn, gnu::cold]] inline void fail_size(const char* what, std::size_t actual, std::size_t expected) {
  throw SizeError(std::string(what) + ": expected " + std::to_string(expected) + " elements, got " +
                  std::to_string(actual));
}

[[noreturn, gnu::cold]] inline void fail_index(const char* what, std::size_t index, std::size_t count) {
  throw RangeError(std::string(what) + " " + std::to_string(index) + " is not below " + std::to_string(count));
}

[[noreturn, gnu::cold]] inline void fail_overlap(const char* what) {
  throw SizeError(std::string(what) + ": the output overlaps an input at an offset");
}

[[noreturn, gnu::cold]] inline void fail_moved() { throw EmptyError("an object was used after it was moved from"); }

inline void require_size(const char* what, std::size_t actual, std::size_t expected) {
  if (actual != expected) fail_size(what, actual, expected);
}

inline void require_index(const char* what, std::size_t index, std::size_t count) {
  if (index >= count) fail_index(what, index, count);
}

/// Lets a `static_assert` fire only when its template is instantiated.
template <class...>
inline constexpr bool always_false = false;

}  // namespace detail
}  // namespace tfhepp2
