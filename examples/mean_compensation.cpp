// Measures what mean compensation is worth (de Ruijter, D'Anvers and Verbauwhede, "Don't be mean"): the noise of a
// modulus switch by four methods, and the time of a bootstrap on the best sets with and without it.

#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <string_view>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;

/// The shape of the authors' table.
struct Lwe {
  using Torus = std::uint32_t;
  static constexpr std::size_t dimension = 866;
  static constexpr double noise_stddev = 2e-6;
};
constexpr std::size_t degree = 2048;
constexpr double steps = 2 * degree;

/// What anyone can tell about the error that rounding a sample's mask will cause under a binary secret.
struct Forecast {
  double mean = 0;
  double variance = 0;

  explicit Forecast(const Tlwe<Lwe>& sample) {
    for (const std::uint32_t word : sample.mask()) {
      const double remainder = to_real<std::uint32_t>(word * std::uint32_t{2 * degree}) / steps;
      mean += remainder / 2;
      variance += remainder * remainder / 4;
    }
  }

  /// The error that is exceeded once in 2^128.
  [[nodiscard]] double reach(Compensation compensation) const {
    return (compensation == Compensation::mean ? 0 : std::abs(mean)) + 13.11 * std::sqrt(variance);
  }
};

/// Rerandomisation (Bernard, Joye, Smart and Walter, "Drifting towards better error probabilities"): the best of the
/// sample and its sums with public encryptions of zero.
Tlwe<Lwe> rerandomised(const Tlwe<Lwe>& sample, std::span<const Tlwe<Lwe>> zeros, Compensation compensation) {
  Tlwe<Lwe> best = sample;
  double least = Forecast(sample).reach(compensation);
  for (const Tlwe<Lwe>& zero : zeros) {
    const Tlwe<Lwe> candidate = sample + zero;
    if (const double reach = Forecast(candidate).reach(compensation); reach < least) {
      best = candidate;
      least = reach;
    }
  }
  return best;
}

struct Method {
  std::string_view name;
  std::size_t zeros;
  Compensation compensation;
  double published;
};

void measure_noise(const Method& method) {
  constexpr int keys = 200;
  constexpr int samples_per_key = 200;
  Random random(Seed{1});  // a public seed, for figures that can be repeated: nothing here is secret
  std::array<double, 3> variances{};
  for (int round = 0; round < keys; ++round) {
    const auto key = TlweKey<Lwe>::generate(random);
    std::vector<Tlwe<Lwe>> zeros(method.zeros);
    for (auto& zero : zeros) zero = encrypt_zero(key, random);
    for (int i = 0; i < samples_per_key; ++i) {
      const auto sample = rerandomised(encrypt_zero(key, random), zeros, method.compensation);
      SwitchedTlwe<Lwe, degree> switched;
      modulus_switch(switched, sample, method.compensation);
      const double error =
          std::remainder(static_cast<double>(phase(switched, key)) / steps - to_real(phase(sample, key)), 1);
      const double mean = method.compensation == Compensation::mean ? 0 : Forecast(sample).mean;
      const std::array parts{error - mean, mean, error};
      for (std::size_t part = 0; part < parts.size(); ++part)
        variances[part] += parts[part] * parts[part] / (keys * samples_per_key);
    }
  }
  std::cout << std::left << std::setw(19) << method.name << std::setw(7) << method.zeros << std::scientific
            << std::setprecision(2);
  for (const double variance : variances) std::cout << std::setw(12) << variance;
  std::cout << method.published << '\n';
}

/// From `find_parameters --message-bits 2 --carry-bits 2 --norm 5 --compensation off`. Without the last option, that
/// command gives `params::Integers`.
struct Uncompensated : params::Integers {
  struct Ring : params::Integers::Ring {
    static constexpr double noise_stddev = 2.169e-19;
    static constexpr std::size_t degree = 4096;
  };
  static constexpr auto compensation = Compensation::none;
};
static_assert(log2_failure<Uncompensated> <= -128);

template <class P>
class Timer {
 public:
  void time_one() {
    const auto start = std::chrono::steady_clock::now();
    evaluator_.lookup(value_, value_, identity_);
    times_.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    if (client_.decrypt(value_) != 9) throw Error("wrong result");
  }

  double print(std::string_view name) {
    std::sort(times_.begin(), times_.end());
    const double median = times_[times_.size() / 2];
    std::cout << std::fixed << std::setprecision(1) << name << ": N = " << P::Ring::degree << ", failure 2^"
              << log2_failure<P> << ", " << median << " ms\n";
    return median;
  }

 private:
  ClientKey<P> client_ = ClientKey<P>::generate();
  Evaluator<P> evaluator_{client_.server_key(), {.threads = 1}};
  Encrypted<Small<4>, P> value_ = evaluator_.bind(client_.encrypt(Small<4>(9)));
  Table<Small<4>, Small<4>, P> identity_{[](unsigned x) { return x; }};
  std::vector<double> times_;
};

void measure(const example::Arguments& arguments) {
  if (!arguments.empty() && arguments != example::Arguments{"--noise-only"})
    throw example::UsageError("wrong arguments");
  std::cout << "Variance of a modulus switch, n = " << Lwe::dimension << ", N = " << degree
            << "\nmethod             zeros  spread      mean        total       published total\n";
  measure_noise({"Baseline", 0, Compensation::none, 2.14e-6});
  measure_noise({"Rerandomised", 15, Compensation::none, 1.06e-6});
  measure_noise({"Mean compensation", 0, Compensation::mean, 1.06e-6});
  measure_noise({"Hybrid", 2, Compensation::mean, 1.05e-6});
  if (!arguments.empty()) return;

  std::cout << "\nMedian time of a 4-bit table on the fastest set at 128 bits of security\n";
  Timer<Uncompensated> without;
  Timer<params::Integers> with;
  for (int round = 0; round < 101; ++round) {
    without.time_one();
    with.time_one();
  }
  const double slow = without.print("without compensation");
  const double fast = with.print("with compensation");
  std::cout << "gain: " << std::setprecision(2) << slow / fast << " times (published: 2.06)\n";
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "usage: mean_compensation [--noise-only]\n", measure);
}
