// The files in models/ are from models/train.py, with each trainer's own predictions.

#include <tfhepp2/interop/models.hpp>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/predictions.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
std::filesystem::path models() { return std::filesystem::path(TFHEPP2_SOURCE_DIR) / "test/interop/models"; }

TEST_CASE("the scores equal those of LightGBM, scikit-learn and PyTorch", "[models]") {
  test::Session<params::insecure::TinyStandard> s(1, {.threads = 1, .deferred = true});
  std::size_t files = 0;
  for (const auto& path : std::vector<std::filesystem::path>(std::filesystem::directory_iterator(models()), {})) {
    if (path.extension() != ".txt" && path.extension() != ".onnx") continue;
    CAPTURE(path);
    ++files;
    const ModelFile file(path);
    const test::Predictions trainers(path, file.features());
    const TrainedModel model = load_model(path, trainers.rows, {.tolerance = 0});
    const bool is_linear = path.filename().string().starts_with("linear");
    CHECK(trainers.worst_error(model) < (file.layers() == nullptr ? 1e-6
                                         : is_linear              ? 0.003
                                                                  : 0.06) *
                                            trainers.spread());
    if (is_linear) CHECK(trainers.worst_error(LinearModel(*file.layers(), trainers.rows)) < 0.001 * trainers.spread());
    trainers.check_encrypted(s, model, file.layers() == nullptr ? 4 : 1);
  }
  CHECK(files == 27);
}

TEST_CASE("LightGBM's file gives its names, as Windows saves it too", "[models]") {
  const test::TemporaryFolder folder;
  std::string text = "\xef\xbb\xbf";
  for (const char c : test::contents_of(models() / "lightgbm-categories.txt"))
    text += c == '\n' ? "\r\n" : std::string(1, c);
  std::ofstream(folder / "model.onnx", std::ios::binary) << text;
  const ModelDescription description = load_model(folder / "model.onnx").description();
  CHECK(description == load_model(models() / "lightgbm-categories.txt").description());
  CHECK(description.names() == std::vector<FeatureName>{{"size_in_m"},
                                                        {"price"},
                                                        {"colour", {"blue", "grey", "grün", "red", "tan"}},
                                                        {"floor", {"10", "20", "35"}}});
  CHECK(ModelFile(models() / "lightgbm-ordered.txt").names() == description.names());
  CHECK_THROWS_AS(detail::read_model(text.substr(0, 900), {}), TruncatedFileError);
  text.replace(text.find("is_linear=0"), 11, "is_linear=1");
  CHECK_THROWS_AS(detail::read_model(text, {}), WrongTypeError);
}

TEST_CASE("an operator that is not supported is refused by its name", "[models]") {
  const auto changed = [](const char* name, const std::function<void(onnx::GraphProto&)>& change) {
    onnx::ModelProto model;
    REQUIRE(model.ParseFromString(test::contents_of(models() / name)));
    change(*model.mutable_graph());
    return detail::read_model(model.SerializeAsString(), models() / name);
  };
  const auto refusal = [&](const char* name, const std::function<void(onnx::GraphProto&)>& change) {
    return test::message_of<WrongTypeError>([&] { return changed(name, change); });
  };
  CHECK(refusal("script-image.onnx", [](auto& graph) { graph.mutable_node(1)->set_op_type("LSTM"); }) ==
        "the ONNX operator 'LSTM' is not supported");
  CHECK(test::contains(refusal("script-image.onnx", [](auto& graph) { graph.mutable_node(1)->set_domain("my"); }),
                       "'my.Relu'"));
  CHECK(test::contains(refusal("trees-votes.onnx", [](auto& graph) { graph.mutable_node(0)->set_op_type("Relu"); }),
                       "more than scaled features"));
  const auto leave_folder = [](onnx::GraphProto& graph) {
    for (auto& tensor : *graph.mutable_initializer()) {
      for (auto& entry : *tensor.mutable_external_data()) entry.set_value("../" + entry.value());
    }
  };
  CHECK(test::contains(refusal("dynamo-image.onnx", leave_folder), "its own folder"));
  const auto enlarge = [](onnx::GraphProto& graph) {
    graph.mutable_input(0)->mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(2)->set_dim_value(
        1 << 29);
  };
  CHECK_THROWS_AS(changed("script-image.onnx", enlarge), SizeLimitError);
  CHECK_THROWS_AS(changed("script-image.onnx", [](auto& graph) { graph.mutable_node()->SwapElements(0, 1); }),
                  CorruptFileError);

  CHECK(test::contains(test::message_of<SizeError>([] { return load_model(models() / "mlp-binary.onnx"); }),
                       "sample rows"));
  CHECK(test::contains(test::message_of<WrongTypeError>([] { return detail::read_model("\x80\x04", {}); }), "pickle"));
  CHECK_THROWS_AS(detail::read_model(test::contents_of(models() / "mlp-binary.onnx").substr(0, 500), {}),
                  CorruptFileError);
  CHECK_THROWS_AS(load_model(models()), IoError);
  CHECK_THROWS_AS(load_model(models() / "trees-forest.onnx").predict({0, 0, 0, std::nan("")}), FeatureError);
}

}  // namespace
