// The files in xgboost/ are from xgboost/train.py, with XGBoost's own predictions.

#include <tfhepp2/interop/xgboost.hpp>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/predictions.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
std::filesystem::path models() { return std::filesystem::path(TFHEPP2_SOURCE_DIR) / "test/interop/xgboost"; }

TreeEnsemble load_text(const std::string& text) {
  std::istringstream stream(text);
  return load_xgboost(stream);
}

TEST_CASE("the scores equal XGBoost's own margins, in every version", "[xgboost]") {
  test::Session<params::insecure::TinyStandard> s(1, {.threads = 1, .deferred = true});
  std::size_t files = 0;
  for (const auto& path : std::vector<std::filesystem::path>(std::filesystem::directory_iterator(models()), {})) {
    if (path.extension() != ".json" && path.extension() != ".ubj") continue;
    CAPTURE(path);
    ++files;
    const TreeEnsemble model = load_xgboost(path, 24);
    const test::Predictions trainers(path, 4);
    CHECK(trainers.worst_error(model) < 1e-5);
    trainers.check_encrypted(s, model);
  }
  CHECK(files == 15 + 2 * 13);
}

TEST_CASE("a file gives the names of its features and of their categories", "[xgboost]") {
  const std::vector<FeatureName> names{
      {"size in m"}, {"price"}, {"colour", {"blue", "grey", "grün", "red", "tan"}}, {"floor", {"10", "20", "35"}}};
  CHECK(load_xgboost(models() / "categories-3.4.json").description().names() == names);
  CHECK(load_xgboost(models() / "categories-3.4.ubj").description().names() == names);
  CHECK(load_xgboost(models() / "binary-2.1.json").description().names().empty());
}

TEST_CASE("from version 3.2 on, a base probability is kept away from 0 and 1", "[xgboost]") {
  auto file = nlohmann::json::parse(test::contents_of(models() / "binary-3.2.json"));
  const auto score_with = [&](const char* base) {
    file["learner"]["learner_model_param"]["base_score"] = base;
    return load_text(file.dump()).predict(std::vector<double>(4)).at(0);
  };
  // A probability of one half adds nothing. Near 1, a float is too coarse to give the margin closely.
  const double trees = score_with("[5E-1]");
  CHECK(std::abs(score_with("[0E0]") - trees - std::log(1e-6)) < 1e-3);
  CHECK(std::abs(score_with("[1E0]") - trees + std::log(1e-6)) < 0.1);
  file["version"][1] = 1;
  CHECK_THROWS_AS(score_with("[1E0]"), RangeError);
}

TEST_CASE("what is not supported, or is no model, is refused", "[xgboost]") {
  const auto original = nlohmann::json::parse(test::contents_of(models() / "binary-2.1.json"));
  const auto with = [&](const std::string& pointer, const nlohmann::json& value) {
    nlohmann::json changed = original;
    changed[nlohmann::json::json_pointer(pointer)] = value;
    return load_text(changed.dump());
  };
  const std::string tree = "/learner/gradient_booster/model/trees/0/";
  CHECK(test::contains(
      test::message_of<WrongTypeError>([&] { return with("/learner/gradient_booster/name", "gblinear"); }),
      "'gblinear'"));
  CHECK_THROWS_AS(with(tree + "tree_param/size_leaf_vector", "3"), CorruptFileError);
  CHECK_THROWS_AS(with("/learner/objective/name", "reg:new"), WrongTypeError);
  CHECK_THROWS_AS(with("/version/0", 4), VersionError);
  CHECK_THROWS_AS(with("/version", {1, 5, 2}), VersionError);
  CHECK(test::contains(
      test::message_of<CorruptFileError>([&] { return with("/learner/attributes/best_iteration", "3"); }),
      "best_iteration, 3, is none of its rounds"));
  CHECK_THROWS_AS(load_text("{\"a\":" + std::string(100'000, '[')), SizeLimitError);
  CHECK_THROWS_AS(load_text("{i\1a" + std::string(100'000, '[')), SizeLimitError);
  CHECK_THROWS_AS(load_text("{i\1a[$Z#l\x7f\x7f\x7f\x7f}"), SizeLimitError);
  CHECK_THROWS_AS(with(tree + "left_children/0", -2), CorruptFileError);
  CHECK_THROWS_AS(with(tree + "right_children", nlohmann::json::array()), CorruptFileError);
  CHECK_THROWS_AS(with(tree + "right_children/0", 1), RangeError);
  CHECK_THROWS_AS(with("/learner/learner_model_param/num_feature", "999999999"), SizeError);
  CHECK_THROWS_AS(with("/learner/learner_model_param/base_score", "1"), RangeError);
  for (const char* text : {"", "[]", "{\"learner\": 1}", "{L"}) CHECK_THROWS_AS(load_text(text), CorruptFileError);
  CHECK_THROWS_AS(load_xgboost(models() / "missing.json"), IoError);
  CHECK_THROWS_AS(load_xgboost(models() / ("binary-2.1.json" + std::string(1, 0))), IoError);
  CHECK(load_text("\xef\xbb\xbf\r\n" + original.dump(1)).description() == load_text(original.dump()).description());
}

}  // namespace
