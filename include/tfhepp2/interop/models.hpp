#pragma once

// Loads a model from the file that its trainer saved: XGBoost's, LightGBM's or ONNX; see docs/models.md.
// It needs nlohmann/json and ONNX, which the CMake target tfhepp2::models links.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tfhepp2/interop/models/lightgbm.hpp"
#include "tfhepp2/interop/models/onnx.hpp"
#include "tfhepp2/interop/xgboost.hpp"
#include "tfhepp2/model/network.hpp"

namespace tfhepp2 {

namespace detail {

/// Tells the format by the first bytes. The weights of an ONNX file may lie beside its path.
inline SavedModel read_model(std::string_view bytes, const std::filesystem::path& path) {
  const DefaultFloatingPoint environment;
  const std::string_view text = text_of(bytes);
  if (text.starts_with('{')) return xgboost::read(text);
  if (text.starts_with("tree\n") || text.starts_with("tree\r")) return lightgbm::read(text);
  if (std::optional<SavedModel> model = onnx::read(bytes, path)) return std::move(*model);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    throw WrongTypeError("the model's file is text in UTF-16: save it in UTF-8");
  if (bytes.starts_with('\x80') || bytes.starts_with("PK"))
    throw WrongTypeError("the model's file is a pickle of Python: call the model's save_model, or export it to ONNX");
  if (bytes.starts_with("binf"))
    throw WrongTypeError("the model is in XGBoost's old binary format: save it under a name that ends in .json");
  throw CorruptFileError("the file is no model of XGBoost, LightGBM or ONNX, or one that is cut off");
}

}  // namespace detail

struct ModelOptions {
  unsigned leaf_bits = 24;  ///< as for trees. These are as fine as the floats that trainers add up
  double tolerance = NetworkOptions{}.tolerance;  ///< as for a network
};

/// A model's file, before it is quantised. It says which features the samples must have.
class ModelFile {
 public:
  /// Throws `IoError`; `SizeLimitError` on over 1 GB, or on over 32 levels of nesting; `WrongTypeError` on an operator
  /// or a kind of model that is not supported, which it names; and another `Error` on a file that is no model.
  explicit ModelFile(const std::filesystem::path& path) : model_(detail::read_model(detail::model_bytes(path), path)) {}

  [[nodiscard]] std::size_t features() const {
    return layers() != nullptr ? detail::tensor_of(*layers()).draft->network.features : trees().features;
  }

  /// One for each feature, or none if the file has no names.
  [[nodiscard]] const std::vector<FeatureName>& names() const {
    return layers() != nullptr ? std::get<detail::SavedLayers>(*model_).names : trees().options.names;
  }

  /// The layers of a linear model or a network, for a `LinearModel` or a `Network` of your own. Null for trees.
  [[nodiscard]] const Layer* layers() const {
    const auto* saved = std::get_if<detail::SavedLayers>(&*model_);
    return saved != nullptr ? &saved->output : nullptr;
  }

  /// Trees need no samples. Throws as the constructors of `TreeEnsemble` and `Network` do.
  template <detail::NumberRows Rows = detail::RealRows>
  [[nodiscard]] TrainedModel quantised(const Rows& samples = {}, const ModelOptions& options = {}) const {
    if (layers() == nullptr) return trees().quantised(options.leaf_bits);
    return Network(*layers(), samples, {options.tolerance, names()});
  }

 private:
  [[nodiscard]] const detail::SavedTrees& trees() const { return std::get<detail::SavedTrees>(*model_); }

  detail::Owned<detail::SavedModel> model_;
};

/// Reads a model, whose format it tells from the contents, and quantises it. A linear model or a network needs some
/// sample rows for that. The scores are raw: a last sigmoid or softmax is left to the client. Throws as `ModelFile`
/// does.
template <detail::NumberRows Rows = detail::RealRows>
TrainedModel load_model(const std::filesystem::path& path, const Rows& samples = {}, const ModelOptions& options = {}) {
  return ModelFile(path).quantised(samples, options);
}

}  // namespace tfhepp2
