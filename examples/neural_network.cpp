// A small quantised network on an encrypted image: it tells a horizontal, a vertical and a diagonal stroke apart.
// The weights are set by hand. Each hidden unit looks for one line of a 4 by 4 image, and each class adds up its lines.

#include <Eigen/Core>

#include <tfhepp2/interop/eigen.hpp>
#include <tfhepp2/server.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iostream>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using P = params::Integers;

constexpr std::array classes{"horizontal", "vertical", "diagonal"};
constexpr int bias = 40;

void classify(const example::Arguments& arguments) {
  if (!arguments.empty()) throw example::UsageError("expected no argument");
  Eigen::Matrix<int, 10, 16> hidden;
  Eigen::Matrix<int, 3, 10> output = Eigen::Matrix<int, 3, 10>::Zero();
  for (int unit = 0; unit < 10; ++unit) {
    output(unit / 4, unit) = 3;
    for (int pixel = 0; pixel < 16; ++pixel) {
      const std::array lines{pixel / 4, 4 + pixel % 4, pixel % 5 == 0 ? 8 : -1, pixel / 4 + pixel % 4 == 3 ? 9 : -1};
      hidden(unit, pixel) = std::count(lines.begin(), lines.end(), unit) > 0 ? 5 : -1;
    }
  }
  Eigen::Matrix<int, 16, 1> image;
  image << 1, 0, 14, 2, 0, 3, 15, 0, 2, 1, 12, 4, 0, 0, 13, 1;
  const Eigen::Vector3i expected =
      output * ((hidden * image).array() - bias).max(0).unaryExpr([](int v) { return v / 4; }).matrix();

  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key(), {.deferred = true});
  std::vector<Encrypted<UInt<4>, P>> pixels;
  for (const int pixel : image) pixels.push_back(evaluator.bind(client.encrypt(UInt<4>(pixel))));

  const auto activate = [](const auto& sum) { return cast<UInt<8>>(max(sum - bias, 0) >> 2); };
  const auto scores = matrix_product<UInt<10>>(output, elementwise(activate, matrix_product<Int<10>>(hidden, pixels)));
  const auto best = select(scores[2] > max(scores[0], scores[1]), UInt<2>(2), cast<UInt<2>>(scores[1] > scores[0]));
  std::cout << evaluator.cost() << '\n';
  evaluator.run({.progress = ProgressBar("classifying")});

  for (std::size_t i = 0; i < classes.size(); ++i) {
    const int clear = expected[static_cast<Eigen::Index>(i)];
    std::cout << classes[i] << ": " << client.decrypt(scores[i]) << " encrypted, " << clear << " in the clear\n";
    if (client.decrypt(scores[i]) != clear) throw Error("the results differ");
  }
  std::cout << "The stroke is " << classes.at(static_cast<std::size_t>(client.decrypt(best))) << ", after "
            << evaluator.bootstrap_count() << " bootstraps.\n";
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "usage: neural_network\n", classify); }
