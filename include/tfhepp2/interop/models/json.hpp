#pragma once

// JSON and UBJSON as trainers write them, within limits on their nesting and their size.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfhepp2/base/error.hpp"

namespace tfhepp2::detail::json {

/// Its numbers are read as `float`, as XGBoost reads them, and so are rounded once.
using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, float>;

/// The parser of UBJSON nests its calls, and a few bytes of it can stand for any number of values.
class LimitedBuilder {
 public:
  /// XGBoost's files have 8 levels.
  static constexpr std::size_t deepest = 32;

  LimitedBuilder(Json& root, std::size_t most_values) : root_(&root), left_(most_values) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(float value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  bool binary(const Json::binary_t& value) { return add(value); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return end_array(); }

  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    key_ = name;
    return true;
  }
  static bool parse_error(std::size_t byte, const std::string& /*token*/, const std::exception& /*error*/) {
    throw CorruptFileError("not a model in JSON or UBJSON, or one that is cut off (near byte " + std::to_string(byte) +
                           ")");
  }

 private:
  bool add(Json value) {
    if (left_-- == 0) throw SizeLimitError("the model has more values than its file has bytes");
    last_ = open_.empty() ? root_ : open_.back()->is_array() ? &open_.back()->emplace_back() : &(*open_.back())[key_];
    *last_ = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() == deepest) throw SizeLimitError("the model nests more than 32 levels deep");
    add(std::move(container));
    open_.push_back(last_);
    return true;
  }

  Json* root_;
  Json* last_ = nullptr;
  std::vector<Json*> open_;
  std::string key_;
  std::size_t left_;
};

inline Json parse(std::string_view bytes, nlohmann::json::input_format_t format) {
  Json root;
  LimitedBuilder builder(root, bytes.size());
  Json::sax_parse(bytes, &builder, format);
  return root;
}

/// XGBoost and Python write NaN, Infinity and -Infinity, which are no JSON. They become strings, for `real_of`.
inline Json parse(std::string_view text) {
  std::string quoted;
  quoted.reserve(text.size());
  bool is_in_string = false;
  while (!text.empty()) {
    std::size_t length = is_in_string && text[0] == '\\' ? 2 : 1;
    if (text[0] == '"') is_in_string = !is_in_string;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"})
      length = !is_in_string && text[0] == word[0] && text.starts_with(word) ? word.size() : length;
    if (length > 2) quoted += '"';
    quoted += text.substr(0, length);
    if (length > 2) quoted += '"';
    text.remove_prefix(std::min(length, text.size()));
  }
  return parse(quoted, nlohmann::json::input_format_t::json);
}

inline float real_of(const Json& number) {
  if (number.is_number()) return number.get<float>();
  if (number == "NaN") return std::numeric_limits<float>::quiet_NaN();
  if (number != "Infinity" && number != "-Infinity") throw CorruptFileError("expected a number, found another value");
  return number == "Infinity" ? HUGE_VALF : -HUGE_VALF;
}

inline std::size_t count_of(const Json& number) {
  if (!number.is_number_integer() || number.get<std::int64_t>() < 0 || number.get<std::int64_t>() > UINT32_MAX - 1)
    throw CorruptFileError("expected a count or an index below 2^32, found another value");
  return number.get<std::size_t>();
}

/// The names of some categories, which may be numbers.
inline std::vector<std::string> names_of(const Json& categories) {
  std::vector<std::string> names;
  for (const Json& name : categories) {
    // As Python prints a number with few digits. In full, the float would differ from its double.
    std::array<char, 32> digits{};
    if (name.is_number_float()) std::to_chars(digits.data(), &digits.back(), name.get<float>());
    names.push_back(name.is_string() ? name.get<std::string>() : name.is_number_float() ? digits.data() : name.dump());
  }
  return names;
}

}  // namespace tfhepp2::detail::json
