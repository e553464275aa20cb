#pragma once

// Loads the models that XGBoost 1.7 to 3 saves, as JSON or UBJSON. It needs nlohmann/json, which is not part of the
// CMake target. models.hpp takes these and other formats.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/interop/models/contents.hpp"
#include "tfhepp2/interop/models/json.hpp"

namespace tfhepp2 {

namespace detail::xgboost {

using json::count_of;
using json::Json;
using json::real_of;

/// A parameter is a string that holds a number or, from version 3.1 on, a list of them.
inline Json parameter(const Json& parameters, const char* name) { return json::parse(parameters.value(name, "0")); }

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
                "reg:quantileerror", "reg:expectileerror", "binary:logitraw", "binary:hinge", "multi:softmax",
                "multi:softprob", "rank:pairwise", "rank:ndcg", "rank:map"}))
    return score;
  throw WrongTypeError("the objective " + in_quotes(objective) + " is not supported");
}

inline std::vector<double> bases_of(const Json& learner, bool clamps) {
  const Json& parameters = learner.at("learner_model_param");
  const std::size_t outputs = std::max(
      {count_of(parameter(parameters, "num_class")), count_of(parameter(parameters, "num_target")), std::size_t{1}});
  const Json given = json::parse(parameters.at("base_score").get<std::string>());
  const auto scores = given.is_array() ? given.get<std::vector<float>>() : std::vector{real_of(given)};
  if (outputs > most_model_outputs || (scores.size() != 1 && scores.size() != outputs))
    throw CorruptFileError("the model has " + std::to_string(scores.size()) + " base scores for " +
                           std::to_string(outputs) + " outputs");
  const auto objective = learner.at("objective").at("name").get<std::string>();
  return map_indices(outputs, [&](std::size_t i) {
    // So that expectiles never cross, each further margin is the step from the one before, less 10^-6, before a
    // softplus.
    if (objective != "reg:expectileerror" || i == 0) return margin_of(scores[i % scores.size()], objective, clamps);
    const double step = std::max(double{scores[i % scores.size()]} - scores[(i - 1) % scores.size()] - 1e-6, 1e-6);
    return step + std::log(-std::expm1(-step));
  });
}

/// From version 3.2 on, a leaf's right child is its place among the `leaf_weights`.
inline std::vector<double> leaf_vector(const Json& tree, std::size_t node, std::size_t size) {
  const bool is_apart = tree.contains("leaf_weights");
  const Json& weights = tree.at(is_apart ? "leaf_weights" : "base_weights");
  const std::size_t place = is_apart ? count_of(tree.at("right_children").at(node)) : node;
  if (place >= weights.size() / size || tree.at("left_children").size() / 2 > weights.size() / size)
    throw CorruptFileError("a leaf has no weights");
  return map_indices(size, [&](std::size_t i) { return double{real_of(weights.at(place * size + i))}; });
}

inline void add_categories(DecisionTree& result, const Json& tree) {
  if (!tree.contains("categories_nodes")) return;
  std::size_t next = 0;
  for (std::size_t i = 0; i < tree.at("categories_nodes").size(); ++i) {
    const std::size_t node = count_of(tree.at("categories_nodes").at(i));
    if (node >= result.nodes.size() || count_of(tree.at("categories_segments").at(i)) != next)
      throw CorruptFileError("the categories of a tree do not fit its nodes");
    auto& categories = result.nodes[node].categories.emplace();
    for (std::size_t left = count_of(tree.at("categories_sizes").at(i)); left > 0; --left)
      categories.push_back(static_cast<std::uint32_t>(count_of(tree.at("categories").at(next++))));
  }
}

/// The dropout of `dart` leaves each tree a weight.
inline DecisionTree tree_of(const Json& tree, std::size_t output, double weight) {
  const std::size_t size = count_of(parameter(tree.at("tree_param"), "size_leaf_vector"));
  const Json& left = tree.at("left_children");
  DecisionTree result{{}, output};
  for (std::size_t i = 0; i < left.size(); ++i) {
    DecisionTree::Node& node = result.nodes.emplace_back();
    const double condition = real_of(tree.at("split_conditions").at(i));
    if (left.at(i) == -1) {
      node.value = weight * condition;
      if (size > 1) node.values = map_list(leaf_vector(tree, i, size), [&](double value) { return weight * value; });
      continue;
    }
    if (left.at(i) == 0) throw CorruptFileError("a split leads back to its root");
    node = {count_of(tree.at("split_indices").at(i)), condition, count_of(left.at(i)),
            count_of(tree.at("right_children").at(i))};
    const Json& goes_left = tree.at("default_left").at(i);
    node.missing = goes_left == 1 || goes_left == true ? DecisionTree::Missing::below : DecisionTree::Missing::above;
    if (tree.contains("split_type") && tree.at("split_type").at(i) != 0) node.categories.emplace();
  }
  add_categories(result, tree);
  return result;
}

/// Early stopping leaves the rounds after the best one in the file. From version 2 on, it lists where each round
/// starts. Before that, each has `num_parallel_tree` trees for each output.
inline std::size_t trees_in_use(const Json& learner, const Json& model, std::size_t outputs) {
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

/// Up to version 1.7, the classes for scikit-learn save the value that they take as missing.
inline std::optional<double> sentinel_of(const Json& learner) {
  const Json saved = json::parse(learner.value(Json::json_pointer("/attributes/scikit_learn"), std::string("{}")));
  if (!saved.contains("missing") || !saved.at("missing").is_number()) return std::nullopt;
  return real_of(saved.at("missing"));
}

/// From version 3.1 on, a file has the categories of a data frame. Those that are text are bytes, end to end.
inline std::vector<std::string> categories_of(const Json& coding) {
  if (!coding.contains("offsets")) return json::names_of(coding.at("values"));
  std::vector<std::string> names;
  for (std::size_t i = 1, byte = 0; i < coding.at("offsets").size(); ++i) {
    std::string& name = names.emplace_back();
    while (byte < count_of(coding.at("offsets").at(i)))
      name += static_cast<char>(coding.at("values").at(byte++).get<int>());
  }
  return names;
}

inline std::vector<FeatureName> names_of(const Json& learner, const Json& model) {
  std::vector<FeatureName> names;
  for (const Json& name : learner.value("feature_names", Json::array())) names.push_back({name.get<std::string>()});
  const Json codings = model.value(Json::json_pointer("/cats/enc"), Json::array());
  for (std::size_t i = 0; i < std::min(codings.size(), names.size()); ++i)
    names[i].categories = categories_of(codings.at(i));
  return names;
}

inline SavedTrees trees_of(const Json& file) {
  const Json& learner = file.at("learner");
  const Json& booster = learner.at("gradient_booster");
  const auto name = booster.at("name").get<std::string>();
  if (name != "gbtree" && name != "dart")
    throw WrongTypeError("the booster " + in_quotes(name) + " is not supported: only gbtree and dart are");
  const std::pair version{count_of(file.at("version").at(0)), count_of(file.at("version").at(1))};
  if (version.first > 3) throw VersionError("the model is of a version of XGBoost after 3");
  if (version < decltype(version){1, 6})
    throw VersionError("the model is of an old version of XGBoost: load it in 1.7 or later, and save it again");
  const Json& model = (booster.contains("gbtree") ? booster.at("gbtree") : booster).at("model");
  const Json weights = (model.contains("weight_drop") ? model : booster).value("weight_drop", Json::array());
  SavedTrees saved{.features = count_of(parameter(learner.at("learner_model_param"), "num_feature")),
                   .bases = bases_of(learner, version >= decltype(version){3, 2}),
                   .options = {.sentinel = sentinel_of(learner), .names = names_of(learner, model)}};
  saved.trees = map_indices(trees_in_use(learner, model, saved.bases.size()), [&](std::size_t i) {
    return tree_of(model.at("trees").at(i), count_of(model.at("tree_info").at(i)),
                   weights.empty() ? 1 : real_of(weights.at(i)));
  });
  return saved;
}

/// In UBJSON, the length of the first key follows the brace.
inline SavedTrees read(std::string_view bytes) {
  const bool is_binary = bytes.size() > 1 && bytes[0] == '{' && std::string_view("iUIlL#").find(bytes[1]) != bytes.npos;
  try {
    return trees_of(is_binary ? json::parse(bytes, nlohmann::json::input_format_t::ubjson) : json::parse(bytes));
  } catch (const Json::exception& error) {
    throw CorruptFileError(std::string("not a model that XGBoost's save_model wrote: ") + error.what());
  }
}

}  // namespace detail::xgboost

/// Reads what `save_model` wrote, of at most 1 GB. The scores are those of `XGBModel.predict(output_margin=True)`,
/// which ends at the model's `best_iteration` if it has one. `leaf_bits` is as for `TreeEnsemble`, and so are the
/// errors on trees that are none. Throws `WrongTypeError` on a linear booster, `SizeLimitError` on a larger file or on
/// over 32 levels of nesting, and `CorruptFileError` on what is no such model.
inline TreeEnsemble load_xgboost(std::istream& stream, unsigned leaf_bits = 16) {
  return detail::xgboost::read(detail::model_bytes(stream)).quantised(leaf_bits);
}

/// As `load_xgboost` on a stream. Throws `IoError` if the file cannot be read.
inline TreeEnsemble load_xgboost(const std::filesystem::path& path, unsigned leaf_bits = 16) {
  return detail::xgboost::read(detail::model_bytes(path)).quantised(leaf_bits);
}

}  // namespace tfhepp2
