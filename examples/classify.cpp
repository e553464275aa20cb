// Runs a model of XGBoost on encrypted rows. For each row, a client encrypts the features, a server evaluates the
// trees, and the client decrypts the scores.

#include <tfhepp2/interop/xgboost.hpp>
#include <tfhepp2/params/sets/fast_integers.hpp>
#include <tfhepp2/server.hpp>

#include <charconv>
#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/arguments.hpp"
#include "support/table_file.hpp"

namespace {

using namespace tfhepp2;
using P = params::FastIntegers;

constexpr std::string_view usage = R"(usage: classify MODEL.json [--simulate]
Reads rows of numbers from standard input, split by commas or spaces. Prints the raw scores of each on one line, as
XGBoost's output_margin gives them. With --simulate, the same program runs in the clear.
)";

double parse_feature(std::string_view text) {
  double value = 0;
  const std::string_view digits = text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (text.empty()) throw std::runtime_error("a value is missing, and the model takes no missing values");
  if (error != std::errc{} || end != digits.data() + digits.size())
    throw std::runtime_error("'" + std::string(text.substr(0, 40)) + "' is not a number");
  return value;
}

/// pandas heads columns that have no names with their numbers.
bool counts_columns(const example::Arguments& fields) {
  std::size_t column = 0;
  while (column < fields.size() && fields[column] == std::to_string(column)) ++column;
  return column == fields.size() && column > 1;
}

void classify(example::Arguments arguments) {
  const bool simulate = std::erase(arguments, "--simulate") > 0;
  if (arguments.size() != 1 || arguments[0].starts_with("--"))
    throw example::UsageError("expected one model, and no option but --simulate");

  // Leaves of 24 bits are as fine as the floats that XGBoost adds up.
  const TreeEnsemble model = load_xgboost(std::filesystem::path(arguments[0]), 24);
  const ModelDescription& description = model.description();
  const auto client = simulate ? ClientKey<P>::simulated() : ClientKey<P>::generate();
  const Evaluator<P> server(client.server_key(Keys::large_tables));
  server.watch({.progress = ProgressBar("classifying")});

  std::cout << std::setprecision(9);
  bool is_first = true;
  example::for_each_row(std::cin, "standard input", [&](const example::Arguments& fields) {
    example::require_fields(fields, description.features());
    if (std::exchange(is_first, false) && counts_columns(fields))
      throw std::runtime_error("this looks like a header that numbers the columns: remove it, or write its 0 as 0.0");
    std::vector<double> row;
    for (const std::string_view field : fields) row.push_back(parse_feature(field));

    const auto scores = model.evaluate(server, description.encrypt(client, row));

    const char* separator = "";
    for (const double score : description.decode(client.decrypt(scores)))
      std::cout << std::exchange(separator, " ") << score;
    std::cout << '\n' << std::flush;
  });
  if (!std::cout) throw IoError("cannot write the scores");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, classify); }
