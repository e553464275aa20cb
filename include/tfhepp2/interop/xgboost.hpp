#pragma once

// Loads the models that XGBoost 1.7 to 3 saves as JSON. It needs nlohmann/json, which is not part of the CMake target.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <istream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tfhepp2/base/os/file_error.hpp"
#include "tfhepp2/model/trees.hpp"

namespace tfhepp2 {

namespace detail::xgboost {

/// Its numbers are read as `float`, as XGBoost reads them, and so are rounded once.
using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, float>;

inline constexpr std::uintmax_t most_bytes = std::uintmax_t{1} << 30U;

/// A parameter is a string that holds a number or, from version 3.1 on, a list of them.
inline Json parameter(const Json& parameters, const char* name) { return Json::parse(parameters.value(name, "0")); }

inline std::size_t count_of(const Json& number) {
  if (!number.is_number_unsigned())
    throw CorruptFileError("expected a count or an index, found " + number.dump().substr(0, 40));
  return static_cast<std::size_t>(std::min<std::uint64_t>(number.get<std::uint64_t>(), SIZE_MAX));
}

/// The file has the base score as a prediction, and the trees add to its margin. From version 3.2 on, XGBoost keeps a
/// probability away from 0 and 1.
inline double margin_of(float score, const std::string& objective, bool clamps) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), objective) != names.end();
  };
  if (is_among({"binary:logistic", "reg:logistic"}))
    return -std::log(static_cast<double>(1 / (clamps ? std::clamp(score, 1e-6F, 1 - 1e-6F) : score) - 1));
  if (is_among({"count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"}))
    return std::log(static_cast<double>(score));
  if (is_among({"reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror",
                "reg:quantileerror", "binary:logitraw", "binary:hinge", "multi:softmax", "multi:softprob",
                "rank:pairwise", "rank:ndcg", "rank:map"}))
    return score;
  throw WrongTypeError("the objective '" + objective + "' is not supported");
}

inline std::vector<double> bases_of(const Json& learner, bool clamps) {
  const Json& parameters = learner.at("learner_model_param");
  const std::size_t outputs = std::max(
      {count_of(parameter(parameters, "num_class")), count_of(parameter(parameters, "num_target")), std::size_t{1}});
  const Json given = Json::parse(parameters.at("base_score").get<std::string>());
  const auto scores = given.is_array() ? given.get<std::vector<float>>() : std::vector{given.get<float>()};
  if (outputs > most_model_outputs || (scores.size() != 1 && scores.size() != outputs))
    throw CorruptFileError("the model has " + std::to_string(scores.size()) + " base scores for " +
                           std::to_string(outputs) + " outputs");
  const auto objective = learner.at("objective").at("name").get<std::string>();
  return map_indices(outputs, [&](std::size_t i) { return margin_of(scores[i % scores.size()], objective, clamps); });
}

inline DecisionTree tree_of(const Json& tree, std::size_t output) {
  if (count_of(parameter(tree.at("tree_param"), "size_leaf_vector")) > 1)
    throw WrongTypeError(
        "trees with a vector in each leaf are not supported: train with multi_strategy='one_output_per_tree'");
  const Json& left = tree.at("left_children");
  DecisionTree result{{}, output};
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (left.at(i) == -1) {
      result.nodes.push_back({.value = tree.at("split_conditions").at(i).get<float>()});
      continue;
    }
    if (tree.contains("split_type") && tree.at("split_type").at(i) != 0)
      throw WrongTypeError("categorical splits are not supported: encode the categories as numbers before training");
    if (left.at(i) == 0) throw CorruptFileError("a split leads back to its root");
    result.nodes.push_back({count_of(tree.at("split_indices").at(i)), tree.at("split_conditions").at(i).get<float>(),
                            count_of(left.at(i)), count_of(tree.at("right_children").at(i))});
  }
  return result;
}

/// Early stopping leaves the rounds after the best one in the file. From version 2 on, it lists where each round
/// starts. Before that, each has `num_parallel_tree` trees for each output.
inline std::size_t trees_in_use(const Json& learner, std::size_t outputs) {
  const Json& model = learner.at("gradient_booster").at("model");
  const std::size_t trees = model.at("trees").size();
  if (!learner.contains(Json::json_pointer("/attributes/best_iteration"))) return trees;
  const std::size_t best = count_of(parameter(learner.at("attributes"), "best_iteration"));
  if (const auto starts = model.find("iteration_indptr"); starts != model.end()) {
    if (best < starts->size() - 1 && count_of(starts->at(best + 1)) <= trees) return count_of(starts->at(best + 1));
  } else {
    const std::size_t parallel = count_of(parameter(model.at("gbtree_model_param"), "num_parallel_tree"));
    if (parallel > 0 && best < trees / outputs / parallel) return (best + 1) * parallel * outputs;
  }
  throw CorruptFileError("the model's best_iteration, " + std::to_string(best) + ", is none of its rounds");
}

/// Up to version 1.7, the classes for scikit-learn save the value that they take as missing. Their text is no JSON, as
/// that value is NaN by default.
inline void refuse_missing_value(const Json& learner) {
  const std::string saved = learner.value(Json::json_pointer("/attributes/scikit_learn"), std::string());
  const auto has = [&](const char* text) { return saved.find(text) != std::string::npos; };
  if (has(R"("missing":)") && !has(R"("missing": NaN)") && !has(R"("missing": null)"))
    throw WrongTypeError("the model takes a number as missing, which is not supported: train it without `missing`");
}

inline TreeEnsemble ensemble_of(const Json& file, unsigned leaf_bits) {
  const Json& learner = file.at("learner");
  const Json& booster = learner.at("gradient_booster");
  if (const auto name = booster.at("name").get<std::string>(); name != "gbtree")
    throw WrongTypeError("the booster '" + name + "' is not supported: only gbtree is");
  if (count_of(file.at("version").at(0)) > 3) throw VersionError("the model is of a version of XGBoost after 3");
  if (file.at("version") < Json{1, 6})
    throw VersionError("the model is of an old version of XGBoost: load it in 1.7 or later, and save it again");
  const Json& trees = booster.at("model").at("trees");
  const Json& outputs = booster.at("model").at("tree_info");
  if (booster.at("model").contains("weight_drop") || booster.contains("weight_drop"))
    throw WrongTypeError("trees with dropout weights are not supported");
  refuse_missing_value(learner);
  const std::vector<double> bases = bases_of(learner, file.at("version") >= Json{3, 2});
  const auto used = map_indices(trees_in_use(learner, bases.size()),
                                [&](std::size_t i) { return tree_of(trees.at(i), count_of(outputs.at(i))); });
  return {count_of(parameter(learner.at("learner_model_param"), "num_feature")), used, bases, leaf_bits};
}

}  // namespace detail::xgboost

/// Reads what `save_model("model.json")` wrote. The scores are those of `XGBModel.predict(output_margin=True)`, which
/// ends at the model's `best_iteration` if it has one. `leaf_bits` is as for `TreeEnsemble`, and so are the errors on
/// trees that are none. Throws `WrongTypeError` on another booster, on categorical splits, on vector leaves and on a
/// file that names a number as missing, and `CorruptFileError` on what is no such model.
inline TreeEnsemble load_xgboost(std::istream& stream, unsigned leaf_bits = 16) {
  using detail::xgboost::Json;
  try {
    return detail::xgboost::ensemble_of(Json::parse(stream), leaf_bits);
  } catch (const Json::parse_error& error) {
    throw CorruptFileError("not a model in JSON (byte " + std::to_string(error.byte) +
                           "). Save it under a name that ends in .json. Splits on categories or on missing values, "
                           "which are not supported, "
                           "also put NaN or Infinity there");
  } catch (const Json::exception& error) {
    throw CorruptFileError(std::string("not a model that XGBoost's save_model wrote: ") + error.what());
  }
}

/// The same for a file, which has at most 1 GB. Throws `IoError` if it cannot be read, and `SizeLimitError` on a larger
/// one.
inline TreeEnsemble load_xgboost(const std::filesystem::path& path, unsigned leaf_bits = 16) {
  detail::os::require_no_zero_byte(path);
  std::ifstream file(path, std::ios_base::binary);
  if (!file || is_directory(path)) throw IoError("cannot open " + detail::os::in_quotes(path));
  if (is_regular_file(path) && file_size(path) > detail::xgboost::most_bytes)
    throw SizeLimitError(detail::os::in_quotes(path) + " has more than 1 GB");
  return load_xgboost(file, leaf_bits);
}

}  // namespace tfhepp2
