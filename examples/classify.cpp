// Runs a trained model on encrypted rows. For each row, a client encrypts the features, a server evaluates the model,
// and the client decrypts the scores or the class.

#include <tfhepp2/interop/models.hpp>
#include <tfhepp2/params/sets/fast_integers.hpp>
#include <tfhepp2/server.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/arguments.hpp"
#include "support/table_file.hpp"

namespace {

using namespace tfhepp2;
using P = params::FastIntegers;

constexpr std::string_view usage =
    R"(usage: classify MODEL [--samples FILE] [--labels] [--missing VALUE] [--tolerance SHARE] [--simulate]
MODEL is a file of XGBoost or LightGBM, or ONNX. Reads rows of features from standard input, as CSV or split by spaces,
and prints the raw scores of each on one line. A header's names go by the model's, or else by those of the samples.
  --samples FILE     rows like those, on which a linear model or a network is calibrated
  --labels           prints the index of the class instead
  --missing VALUE    a number that stands for a missing feature, as an empty cell does
  --tolerance SHARE  by how much of its deviation quantising a network may change a score; 0.03 by default
  --simulate         runs the same program in the clear
)";

/// Takes an option and its value out of the arguments.
std::optional<std::string> take_option(example::Arguments& arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments, name);
  if (found == arguments.end()) return std::nullopt;
  if (found + 1 == arguments.end()) throw example::UsageError(std::string(name) + " needs a value");
  std::string value(found[1]);
  arguments.erase(found, found + 2);
  return value;
}

std::vector<double> features_of(example::Table& table, std::size_t count) {
  std::vector<double> row;
  while (row.size() < count) row.push_back(table.number(row.size()));
  return row;
}

/// If there are no names, it takes those of the file's header.
std::vector<std::vector<double>> read_samples(const std::string& path, std::size_t count, example::Table::Names& names,
                                              double missing) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw IoError("cannot open " + path);
  example::Table table(file, path, count, names);
  std::vector<std::vector<double>> samples;
  table.for_each_row([&] {
    if (table.is_blank()) return;
    const std::vector<double>& row = samples.emplace_back(features_of(table, count));
    for (std::size_t i = 0; i < count; ++i) {
      if (!std::isfinite(row[i]) || row[i] == missing) table.fail(i, "this model takes no missing or infinite values");
    }
  });
  names = table.names();
  return samples;
}

void classify(example::Arguments arguments) {
  const std::optional<std::string> samples = take_option(arguments, "--samples");
  const std::optional<double> missing = example::number_in(take_option(arguments, "--missing").value_or(""));
  ModelOptions options;
  if (const auto share = take_option(arguments, "--tolerance"))
    options.tolerance = example::parse_number("--tolerance", *share, 0.0, 100.0);
  const bool simulate = std::erase(arguments, "--simulate") > 0;
  const bool labels = std::erase(arguments, "--labels") > 0;
  if (!missing) throw example::UsageError("--missing needs a number");
  if (arguments.size() != 1 || arguments[0].starts_with("--"))
    throw example::UsageError("expected one model, and no options but those below");

  const ModelFile file(arguments[0]);
  example::Table::Names names = file.names();
  if (file.layers() != nullptr && !samples)
    throw example::UsageError("a linear model or a network needs --samples, with rows such as it was trained on");
  const TrainedModel model = file.layers() == nullptr || !samples
                                 ? file.quantised()
                                 : file.quantised(read_samples(*samples, file.features(), names, *missing), options);
  const ModelDescription& description = model.description();
  const auto client = simulate ? ClientKey<P>::simulated() : ClientKey<P>::generate();
  const Evaluator<P> server(client.server_key(), {.deferred = true});
  server.watch({.progress = ProgressBar("classifying")});

  std::cout << std::setprecision(9);
  example::Table table(std::cin, "standard input", description.features(), names);
  table.for_each_row([&] {
    const auto input =
        description.encrypt(client, description.mark_missing(features_of(table, description.features()), *missing));
    if (labels) {
      std::cout << client.decrypt(server.pack(model.evaluate_label(server, input)))[0];
    } else {
      const char* separator = "";
      for (const double score : description.decode(client.decrypt(server.pack(model.evaluate(server, input)))))
        std::cout << std::exchange(separator, " ") << score;
    }
    std::cout << '\n' << std::flush;
  });
  if (!std::cout) throw IoError("cannot write the scores");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, classify); }
