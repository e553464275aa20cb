#pragma once

// What a trainer itself predicts for a model's file.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "catch.hpp"
#include "session.hpp"

namespace test {

struct Predictions {
  std::vector<std::vector<double>> rows;
  std::vector<std::vector<double>> scores;

  /// From the CSV file beside the model, whose lines have so many features and then the scores.
  Predictions(std::filesystem::path model, std::size_t features) {
    std::ifstream lines(model.replace_extension(".csv"));
    for (std::string line; std::getline(lines, line);) {
      std::vector<double> numbers;
      for (std::size_t next = 0, length = 0; next < line.size(); next += length + 1)
        numbers.push_back(std::stod(line.substr(next), &length));
      const auto middle = numbers.begin() + static_cast<std::ptrdiff_t>(features);
      rows.emplace_back(numbers.begin(), middle);
      scores.emplace_back(middle, numbers.end());
    }
    REQUIRE(rows.size() >= 4);
  }

  template <class AnyModel>
  [[nodiscard]] double worst_error(const AnyModel& model) const {
    double worst = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::vector<double> own = model.predict(rows[i]);
      REQUIRE(own.size() == scores[i].size());
      for (std::size_t j = 0; j < own.size(); ++j) worst = std::max(worst, std::abs(own[j] - scores[i][j]));
    }
    return worst;
  }

  /// The most that one score varies from row to row.
  [[nodiscard]] double spread() const {
    double most = 0;
    for (const std::vector<double>& own : scores) {
      for (std::size_t j = 0; j < own.size(); ++j) most = std::max(most, std::abs(own[j] - scores[0][j]));
    }
    return most;
  }

  /// On so many of the last rows, the decrypted scores must be those of `predict`.
  template <class P>
  void check_encrypted(Session<P>& s, const tfhepp2::TrainedModel& model, std::size_t count = 4) const {
    for (const std::vector<double>& row : std::span(rows).last(count)) {
      const auto reply = s.evaluator.pack(model.evaluate(s.evaluator, model.description().encrypt(s.client, row)));
      REQUIRE(model.description().decode(s.client.decrypt(reply)) == model.predict(row));
    }
  }
};

}  // namespace test
