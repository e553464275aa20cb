// The files in xgboost/ are from xgboost/train.py, with XGBoost's own predictions.

#include <tfhepp2/interop/xgboost.hpp>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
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
  test::Session s(1, {.threads = 1}, Keys::large_tables);
  std::size_t files = 0;
  for (auto path : std::vector<std::filesystem::path>(std::filesystem::directory_iterator(models()), {})) {
    if (path.extension() != ".json") continue;
    CAPTURE(path);
    ++files;
    const TreeEnsemble model = load_xgboost(path, 24);
    std::ifstream rows(path.replace_extension(".csv"));
    for (std::string line; std::getline(rows, line);) {
      const auto numbers = nlohmann::json::parse("[" + line + "]").get<std::vector<double>>();
      const auto row = std::span(numbers).first(4);
      const auto scores = model.description().decode(
          s.client.decrypt(model.evaluate(s.evaluator, model.description().encrypt(s.client, row))));
      REQUIRE(scores.size() == numbers.size() - 4);
      for (std::size_t i = 0; i < scores.size(); ++i) REQUIRE(std::abs(scores[i] - numbers[4 + i]) < 1e-5);
    }
  }
  CHECK(files == 15);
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
  CHECK(
      test::contains(test::message_of<WrongTypeError>([&] { return with(tree + "split_type/0", 1); }), "categorical"));
  CHECK(test::contains(test::message_of<WrongTypeError>([&] { return with("/learner/gradient_booster/name", "dart"); }),
                       "'dart'"));
  CHECK_THROWS_AS(with(tree + "tree_param/size_leaf_vector", "3"), WrongTypeError);
  CHECK_THROWS_AS(with("/learner/objective/name", "reg:new"), WrongTypeError);
  CHECK_THROWS_AS(with("/version/0", 4), VersionError);
  CHECK_THROWS_AS(with("/version", {1, 5, 2}), VersionError);
  CHECK(test::contains(
      test::message_of<CorruptFileError>([&] { return with("/learner/attributes/best_iteration", "3"); }),
      "best_iteration, 3, is none of its rounds"));
  CHECK_THROWS_AS(with("/learner/attributes/scikit_learn", R"({"missing": -999, "n_jobs": null})"), WrongTypeError);
  CHECK_THROWS_AS(with(tree + "left_children/0", -2), CorruptFileError);
  CHECK_THROWS_AS(with(tree + "right_children", nlohmann::json::array()), CorruptFileError);
  CHECK_THROWS_AS(with(tree + "right_children/0", 1), RangeError);
  CHECK_THROWS_AS(with("/learner/learner_model_param/num_feature", "99999999999"), SizeError);
  CHECK_THROWS_AS(with("/learner/learner_model_param/base_score", "1"), RangeError);
  for (const char* text : {"", "[]", "{\"learner\": 1}", "{L"}) CHECK_THROWS_AS(load_text(text), CorruptFileError);
  CHECK_THROWS_AS(load_xgboost(models() / "missing.json"), IoError);
  CHECK_THROWS_AS(load_xgboost(models() / ("binary-2.1.json" + std::string(1, 0))), IoError);
  CHECK(load_text("\xef\xbb\xbf\r\n" + original.dump(1)).description() == load_text(original.dump()).description());
}

}  // namespace
