// The sigmoid of encrypted fixed-point numbers, by a table of 8 bits and one of 16, and its error.

#include <tfhepp2/server.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <limits>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using P = params::Integers;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// `In` spans -8 to 8, and `Out` spans 0 to 1.
template <class In, class Out>
void show(const ClientKey<P>& client, const Evaluator<P>& evaluator) {
  const double in_step = 8.0 / (std::numeric_limits<In>::max() + 1);
  const double out_step = 1.0 / std::numeric_limits<Out>::max();
  const Table<In, Out, P> table([&](In x) { return std::lround(sigmoid(x * in_step) / out_step); });

  const std::vector<double> points{-7.3, -2.5, -0.4, 0, 0.77, 1.9, 5.1};
  std::vector<Encrypted<In, P>> in;
  in.reserve(points.size());
  for (const double x : points) in.push_back(evaluator.bind(client.encrypt(static_cast<In>(std::lround(x / in_step)))));
  std::vector<Encrypted<Out, P>> out(in.size());
  const std::uint64_t before = evaluator.bootstrap_count();
  evaluator.lookup(out, in, table);

  std::cout << 8 * sizeof(In) << " bits, " << (evaluator.bootstrap_count() - before) / in.size() << " rotations each\n";
  double worst = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double result = client.decrypt(out[i]) * out_step;
    worst = std::max(worst, std::abs(result - sigmoid(points[i])));
    std::cout << "  sigmoid(" << points[i] << ") = " << result << '\n';
  }
  // The slope is at most 1/4, and each side is rounded by at most half a step.
  const double bound = in_step / 8 + out_step / 2;
  std::cout << "  largest error " << worst << "; rounding allows " << bound << '\n';
  if (worst > bound) throw Error("the error is too large");
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "usage: sigmoid\n", [](const example::Arguments& arguments) {
    if (!arguments.empty()) throw example::UsageError("expected no argument");
    const auto client = ClientKey<P>::generate();
    const Evaluator<P> evaluator(client.server_key(Keys::large_tables));
    show<std::int8_t, std::uint8_t>(client, evaluator);
    show<std::int16_t, std::uint16_t>(client, evaluator);
  });
}
