#pragma once

// Reads the text that LightGBM's `save_model` writes: blocks of lines `key=value`, one for the model and one a tree.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/interop/models/contents.hpp"
#include "tfhepp2/interop/models/json.hpp"

namespace tfhepp2::detail::lightgbm {

/// Takes the text up to a separator off the rest.
inline std::string_view take(std::string_view& rest, char separator) {
  const std::string_view part = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part.substr(0, part.find_last_not_of('\r') + 1);
}

template <class Number>
std::vector<Number> numbers_in(std::string_view text, char separator, std::string_view key) {
  std::vector<Number> numbers;
  while (!text.empty()) {
    const std::string_view word = take(text, separator);
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
    if (error != std::errc{} || end != word.data() + word.size())
      throw CorruptFileError("the model's " + std::string(key) + " has " + in_quotes(word) + " for a number");
  }
  return numbers;
}

class Block {
 public:
  void add(std::string_view line) {
    const std::string_view key = take(line, '=');
    values_[key] = line;
  }

  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(key); }

  [[nodiscard]] std::string_view text(std::string_view key) const {
    if (!has(key)) throw CorruptFileError("the model of LightGBM lacks a line " + in_quotes(key));
    return values_.at(key);
  }

  template <class Number>
  [[nodiscard]] std::vector<Number> numbers(std::string_view key, std::size_t count) const {
    std::vector<Number> all = count == 0 ? std::vector<Number>{} : numbers_in<Number>(text(key), ' ', key);
    if (all.size() != count)
      throw CorruptFileError("the model's " + std::string(key) + " should have " + std::to_string(count) + " numbers");
    return all;
  }

  [[nodiscard]] std::size_t count(std::string_view key) const { return numbers<std::uint32_t>(key, 1)[0]; }

 private:
  std::map<std::string_view, std::string_view> values_;
};

/// The sets of a tree's splits on categories, each of which is a string of bits in words of 32.
inline std::vector<std::vector<std::uint32_t>> category_sets(const Block& tree) {
  const std::size_t count = tree.count("num_cat");
  if (count == 0) return {};
  const auto starts = tree.numbers<std::uint32_t>("cat_boundaries", count + 1);
  const auto words = tree.numbers<std::uint32_t>("cat_threshold", starts.back());
  if (!std::ranges::is_sorted(starts)) throw CorruptFileError("the model's cat_boundaries fall");
  return map_indices(count, [&](std::size_t i) {
    std::vector<std::uint32_t> set;
    for (std::size_t bit = 0; bit / 32 < starts[i + 1] - starts[i]; ++bit) {
      if ((words[starts[i] + bit / 32] >> bit % 32 & 1U) == 1) set.push_back(static_cast<std::uint32_t>(bit));
    }
    return set;
  });
}

/// The type of a split has a bit for categories, one that sends a missing feature left, and two for what is missing:
/// nothing, zero and NaN, or NaN alone. Where NaN is not missing, it counts as zero. Categories of the set go left.
inline DecisionTree tree_of(const Block& tree, std::size_t output, double weight) {
  using Missing = DecisionTree::Missing;
  if (tree.has("is_linear") && tree.count("is_linear") != 0)
    throw WrongTypeError("trees with linear leaves are not supported: train without linear_tree");
  const auto leaves = tree.numbers<double>("leaf_value", std::max<std::size_t>(tree.count("num_leaves"), 1));
  const std::size_t splits = leaves.size() - 1;
  const auto features = tree.numbers<std::uint32_t>("split_feature", splits);
  const auto thresholds = tree.numbers<double>("threshold", splits);
  const auto types = tree.numbers<std::uint32_t>("decision_type", splits);
  const auto left = tree.numbers<std::int32_t>("left_child", splits);
  const auto right = tree.numbers<std::int32_t>("right_child", splits);
  auto sets = category_sets(tree);
  const auto node_of = [&](std::int32_t child) {
    if (child == 0) throw CorruptFileError("a split leads back to its root");
    return child < 0 ? splits + static_cast<std::size_t>(~child) : static_cast<std::size_t>(child);
  };
  DecisionTree result{{}, output};
  for (std::size_t i = 0; i < splits; ++i) {
    DecisionTree::Node& node =
        result.nodes.emplace_back(DecisionTree::Node{features[i], thresholds[i], node_of(left[i]), node_of(right[i])});
    const unsigned missing = types[i] >> 2U & 3U;
    node.or_equal = true;
    node.missing = (missing == 0 ? 0 <= thresholds[i] : (types[i] & 2U) != 0) ? Missing::below : Missing::above;
    node.zero_is_missing = missing == 1;
    if (types[i] % 2 == 0) continue;
    const bool is_known = thresholds[i] >= 0 && thresholds[i] < static_cast<double>(sets.size());
    if (!is_known || sets[static_cast<std::size_t>(thresholds[i])].empty())
      throw CorruptFileError("a split on categories has no set of its own");
    node = {.feature = node.feature,
            .below = node.above,
            .above = node.below,
            .categories = std::exchange(sets[static_cast<std::size_t>(thresholds[i])], {}),
            .missing = Missing::below};
  }
  for (const double leaf : leaves) result.nodes.push_back({.value = weight * leaf});
  return result;
}

/// Whether a feature can hold the indices of so many categories. Its entry in `feature_infos` is its categories, or
/// its range in brackets, or "none".
inline bool can_index(std::string_view info, std::size_t count) {
  if (info == "none") return true;
  if (info.starts_with('[')) info = info.substr(1, info.size() - 2);
  return std::ranges::all_of(numbers_in<double>(info, ':', "feature_infos"),
                             [&](double x) { return x >= -1 && x < static_cast<double>(count) && x == std::floor(x); });
}

/// The file lists the categories of each such column of a data frame, and not which features those are. They are the
/// features that were `declared` as categories, unless a column was ordered or was declared by hand. Then there must
/// be only one way in which they fit, which is so if the earliest is the latest.
inline std::vector<std::uint32_t> category_columns(const json::Json& lists, const std::vector<std::string_view>& infos,
                                                   std::vector<std::uint32_t> declared) {
  const auto fits = [&](std::size_t list, std::size_t feature) {
    return feature < infos.size() && can_index(infos[feature], lists[list].size());
  };
  std::size_t fitting = 0;
  while (declared.size() == lists.size() && fitting < lists.size() && fits(fitting, declared[fitting])) ++fitting;
  if (fitting == lists.size()) return declared;
  std::vector<std::uint32_t> earliest;
  std::vector<std::uint32_t> latest;
  for (std::uint32_t i = 0; i < infos.size(); ++i) {
    const auto back = static_cast<std::uint32_t>(infos.size() - 1 - i);
    if (earliest.size() < lists.size() && fits(earliest.size(), i)) earliest.push_back(i);
    if (latest.size() < lists.size() && fits(lists.size() - 1 - latest.size(), back)) latest.push_back(back);
  }
  if (earliest.size() == lists.size() && std::ranges::equal(earliest, std::views::reverse(latest))) return earliest;
  throw WrongTypeError(
      "the model does not say which features its pandas_categorical are for: train it on the codes of ordered "
      "categories");
}

inline std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  while (!line.empty()) words.push_back(take(line, ' '));
  return words;
}

/// `rest` follows the trees.
inline std::vector<FeatureName> names_of(const Block& model, std::string_view rest) {
  auto names = map_list(words_of(model.text("feature_names")),
                        [](std::string_view name) { return FeatureName{std::string(name)}; });
  if (names.empty() || names[0].name == "Column_0") return {};
  std::vector<std::uint32_t> declared;
  json::Json lists;
  while (!rest.empty()) {
    std::string_view line = take(rest, '\n');
    const std::string_view key = take(line, ':');
    if (key == "[categorical_feature" && line.size() > 2 && line.find_first_not_of(" 0123456789,]") == line.npos)
      declared = numbers_in<std::uint32_t>(line.substr(1, line.size() - 2), ',', "categorical_feature");
    if (key == "pandas_categorical") lists = json::parse(line);
  }
  if (!lists.is_array() || lists.empty()) return names;
  const std::vector<std::string_view> infos = words_of(model.text("feature_infos"));
  if (infos.size() != names.size()) throw CorruptFileError("the model's feature_infos do not fit its feature_names");
  const std::vector<std::uint32_t> columns = category_columns(lists, infos, std::move(declared));
  for (std::size_t i = 0; i < columns.size(); ++i) names[columns[i]].categories = json::names_of(lists[i]);
  return names;
}

inline SavedTrees read(std::string_view rest) {
  Block model;
  std::vector<Block> trees;
  for (std::string_view line; line != "end of trees";) {
    if (rest.empty()) throw TruncatedFileError("the model of LightGBM ends before its line 'end of trees'");
    line = take(rest, '\n');
    if (line.starts_with("Tree=")) trees.emplace_back();
    (trees.empty() ? model : trees.back()).add(line);
  }
  if (model.text("version") != "v3" && model.text("version") != "v4")
    throw VersionError("the model has LightGBM's format " + in_quotes(model.text("version")) + ", and not v3 or v4");
  const std::size_t outputs = model.count("num_tree_per_iteration");
  if (outputs == 0 || outputs > most_model_outputs) throw SizeError("a model has from 1 to 65,536 scores");
  SavedTrees saved{.features = model.count("max_feature_idx") + 1,
                   .bases = std::vector<double>(outputs),
                   .options = {.on_doubles = true, .names = names_of(model, rest)}};
  const std::size_t rounds = model.has("average_output") ? divide_up(trees.size(), outputs) : 1;
  for (std::size_t i = 0; i < trees.size(); ++i)
    saved.trees.push_back(tree_of(trees[i], i % outputs, 1 / static_cast<double>(rounds)));
  return saved;
}

}  // namespace tfhepp2::detail::lightgbm
