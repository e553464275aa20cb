#pragma once

// What the readers of trained models have in common.

#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "tfhepp2/base/os/file_error.hpp"
#include "tfhepp2/model/trees.hpp"

namespace tfhepp2::detail {

inline constexpr std::size_t most_model_bytes = std::size_t{1} << 30U;

struct SavedTrees {
  std::size_t features = 0;
  std::vector<DecisionTree> trees = {};
  std::vector<double> bases = {};
  EnsembleOptions options = {};

  [[nodiscard]] TreeEnsemble quantised(unsigned leaf_bits) const {
    EnsembleOptions own = options;
    own.leaf_bits = leaf_bits;
    return {features, trees, bases, own};
  }
};

/// Throws `SizeLimitError` past `most_model_bytes`, and `IoError`.
inline std::string model_bytes(std::istream& stream) {
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    bytes.append(chunk.data(), static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > most_model_bytes) throw SizeLimitError("a model's file has at most 1 GB");
  }
  if (stream.bad()) throw IoError("cannot read the model");
  return bytes;
}

inline std::ifstream open_model(const std::filesystem::path& path) {
  os::require_no_zero_byte(path);
  std::ifstream file(path, std::ios_base::binary);
  if (!file || is_directory(path)) throw IoError("cannot open " + os::quoted_path(path));
  if (is_regular_file(path) && file_size(path) > most_model_bytes)
    throw SizeLimitError(os::quoted_path(path) + " has more than 1 GB");
  return file;
}

inline std::string model_bytes(const std::filesystem::path& path) {
  std::ifstream file = open_model(path);
  return model_bytes(file);
}

/// Without the mark and the blank lines that an editor may have put first.
inline std::string_view text_of(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  return bytes.substr(std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size()));
}

}  // namespace tfhepp2::detail
