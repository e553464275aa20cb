#pragma once

// The attributes and the constants of an ONNX file. It needs ONNX's own classes, and Protocol Buffers.

#ifndef ONNX_ML
#define ONNX_ML 1
#endif
#include <onnx/onnx_pb.h>

#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "tfhepp2/base/endian.hpp"
#include "tfhepp2/interop/models/contents.hpp"
#include "tfhepp2/model/layer.hpp"

namespace tfhepp2::detail::onnx {

using TensorProto = ::onnx::TensorProto;

/// A length, an index or a code, of a size that any sum of a few can take. Throws `CorruptFileError` on any other.
inline std::int64_t whole(double number) {
  if (!is_finite(number) || std::abs(number) > 0x1p30) throw CorruptFileError("a size or an index is out of range");
  return static_cast<std::int64_t>(number);
}

inline std::size_t natural(double number) {
  if (whole(number) < 0) throw CorruptFileError("a size or an index is negative");
  return static_cast<std::size_t>(number);
}

/// Reads the numbers of tensors. Those of a large one may be in another file, which must lie beside the model's.
class TensorReader {
 public:
  explicit TensorReader(std::filesystem::path model) : model_(std::move(model)) {}

  std::vector<double> operator()(const TensorProto& tensor) {
    switch (tensor.data_type()) {
      case TensorProto::FLOAT: return read<float, std::uint32_t>(tensor, tensor.float_data());
      case TensorProto::DOUBLE: return read<double, std::uint64_t>(tensor, tensor.double_data());
      case TensorProto::INT32: return read<std::int32_t, std::uint32_t>(tensor, tensor.int32_data());
      case TensorProto::INT64: return read<std::int64_t, std::uint64_t>(tensor, tensor.int64_data());
      default:
        throw WrongTypeError("the tensor " + in_quotes(tensor.name()) + " is of the type " +
                             TensorProto::DataType_Name(tensor.data_type()) + ": export the model with floats");
    }
  }

 private:
  template <class Number, class Word>
  std::vector<double> read(const TensorProto& tensor, const auto& listed) {
    if (!listed.empty()) return doubles_of(listed);
    const std::string own = tensor.data_location() == TensorProto::EXTERNAL ? outside(tensor) : std::string();
    const std::string_view bytes = own.empty() ? tensor.raw_data() : own;
    return map_indices(bytes.size() / sizeof(Word), [&](std::size_t i) {
      const auto* word = reinterpret_cast<const std::uint8_t*>(bytes.data()) + i * sizeof(Word);
      return static_cast<double>(std::bit_cast<Number>(get_little_endian<Word>(word)));
    });
  }

  std::string outside(const TensorProto& tensor) {
    std::string name;
    std::size_t offset = 0;
    std::size_t length = SIZE_MAX;
    for (const auto& entry : tensor.external_data()) {
      const std::string& text = entry.value();
      if (entry.key() == "location") name = text;
      if (entry.key() == "offset") std::from_chars(text.data(), text.data() + text.size(), offset);
      if (entry.key() == "length") std::from_chars(text.data(), text.data() + text.size(), length);
    }
    if (name.find_first_of("/\\:") != std::string::npos || model_.empty())
      throw WrongTypeError("the model's weights must be in its own folder, and not in " + in_quotes(name));
    const std::filesystem::path path = model_.parent_path() / std::u8string(name.begin(), name.end());
    std::ifstream file = open_model(path);
    const std::uintmax_t size = is_regular_file(path) ? file_size(path) : 0;
    if (length == SIZE_MAX && offset <= size) length = static_cast<std::size_t>(size - offset);
    if (offset > size || length > size - offset)
      throw TruncatedFileError("the model's weights in " + in_quotes(name) + " are cut off");
    if (length > left_) throw SizeLimitError("a model's weights have at most 1 GB");
    left_ -= length;
    std::string bytes(length, 0);
    if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
      throw IoError("cannot read " + os::quoted_path(path));
    return bytes;
  }

  std::filesystem::path model_;
  std::size_t left_ = most_model_bytes;  ///< of those in other files
};

class Node {
 public:
  Node(const ::onnx::NodeProto& proto, TensorReader& tensors) : proto_(&proto), tensors_(&tensors) {}

  [[nodiscard]] const std::string& type() const { return proto_->op_type(); }
  [[nodiscard]] const ::onnx::NodeProto& proto() const { return *proto_; }

  /// Throws `WrongTypeError`, which names the operator.
  [[noreturn]] void refuse(const std::string& use = "") const {
    const bool is_standard = proto_->domain().empty() || proto_->domain().starts_with("ai.onnx");
    throw WrongTypeError("the ONNX operator " + in_quotes(is_standard ? type() : proto_->domain() + "." + type()) +
                         " is not supported" + (use.empty() ? "" : " ") + use);
  }

  /// Throws `CorruptFileError`.
  void require(bool holds, const char* fault) const {
    if (!holds) throw CorruptFileError("an ONNX operator " + in_quotes(type()) + " " + fault);
  }

  /// Null if it has none.
  [[nodiscard]] const ::onnx::AttributeProto* attribute(std::string_view name) const {
    for (const auto& own : proto_->attribute()) {
      if (own.name() == name) return &own;
    }
    return nullptr;
  }

  /// The numbers of an attribute of any kind, or of its twin that is a tensor.
  [[nodiscard]] std::vector<double> numbers(const std::string& name, std::vector<double> absent = {}) const {
    const auto* own = attribute(name);
    if (own == nullptr) own = attribute(name + "_as_tensor");
    if (own == nullptr) return absent;
    if (own->has_t()) return (*tensors_)(own->t());
    if (own->type() == ::onnx::AttributeProto::FLOAT) return {own->f()};
    if (own->type() == ::onnx::AttributeProto::INT) return {static_cast<double>(own->i())};
    return own->floats().empty() ? doubles_of(own->ints()) : doubles_of(own->floats());
  }

  [[nodiscard]] double number(const std::string& name, double absent) const {
    const std::vector<double> all = numbers(name, {absent});
    require(all.size() == 1, "has a list in place of a number");
    return all[0];
  }

  [[nodiscard]] std::string text(std::string_view name, const char* absent) const {
    return attribute(name) != nullptr ? attribute(name)->s() : absent;
  }

 private:
  const ::onnx::NodeProto* proto_;
  TensorReader* tensors_;
};

}  // namespace tfhepp2::detail::onnx
