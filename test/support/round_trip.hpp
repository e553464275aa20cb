#pragma once

// What every type that can be saved must do.

#include <istream>
#include <sstream>
#include <streambuf>
#include <string>
#include <utility>

#include "catch.hpp"
#include "files.hpp"
#include "session.hpp"

namespace test {

/// A stream that cannot seek, like a pipe.
class Pipe : public std::streambuf {
 public:
  explicit Pipe(std::string bytes) : bytes_(std::move(bytes)) {
    setg(bytes_.data(), bytes_.data(), bytes_.data() + bytes_.size());
  }

 private:
  std::string bytes_;
};

/// `reload(stream)` loads an object and gives its saved bytes.
inline void check_file(const std::string& bytes, std::string (*reload)(std::istream&)) {
  using namespace tfhepp2;
  CHECK((bytes == resealed(bytes)));
  Pipe pipe(bytes + bytes);
  std::istream piped(&pipe);
  std::istringstream seekable(bytes + bytes);
  for (std::istream* stream : {&piped, static_cast<std::istream*>(&seekable)}) {
    CHECK((reload(*stream) == bytes));
    CHECK((reload(*stream) == bytes));
    CHECK_THROWS_AS(reload(*stream), TruncatedFileError);
  }
  const auto from = [&](const std::string& file) {
    std::istringstream stream(file);
    reload(stream);
  };
  CHECK_THROWS_AS(from(with_payload(bytes, payload_of(bytes) + "x")), CorruptFileError);
  CHECK_THROWS_AS(from(with_payload(bytes, payload_of(bytes).substr(0, bytes.size() - 97))), CorruptFileError);
  CHECK_THROWS_AS(from(with_number(bytes, 12, 999, 4)), WrongTypeError);
  CHECK_THROWS_AS(from(with_number(bytes, 16, 0, 8)), WrongParametersError);
}

template <class T>
std::string reload(std::istream& stream) {
  return bytes_of(tfhepp2::load<T>(stream, {.simulated = true}), {.simulated = true});
}

}  // namespace test
