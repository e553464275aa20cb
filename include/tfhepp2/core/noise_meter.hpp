#pragma once

// Measuring noise. Errors tell much of a secret, so measure under keys that protect nothing.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ostream>
#include <tuple>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/core/seeded_rows.hpp"

namespace tfhepp2 {

/// The mean square of errors, in squared fractions of the torus. It is taken around zero, so a bias counts as noise.
class NoiseMeter {
 public:
  void add(double error) {
    squares_ += error * error;
    ++count_;
  }
  /// A torus word is no number of turns: pass `to_real` of it.
  template <TorusElement T>
  void add(T error) = delete;
  /// The error of a phase.
  template <TorusElement T>
  void add(T found, T expected) {
    add(to_real(detail::Arithmetic<T>::subtract(found, expected)));
  }
  /// The error of each coefficient.
  template <class T, std::size_t N>
  void add(const Polynomial<T, N>& found, const Polynomial<T, N>& expected) {
    for (std::size_t i = 0; i < N; ++i) add(found.words()[i], expected.words()[i]);
  }

  NoiseMeter& operator+=(const NoiseMeter& other) {
    squares_ += other.squares_;
    count_ += other.count_;
    return *this;
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] double variance() const { return squares_ / static_cast<double>(count_); }

 private:
  double squares_ = 0;
  std::size_t count_ = 0;
};

/// Measured noise beside its model.
struct NoiseReport {
  NoiseMeter errors;
  double model = 0;  ///< the predicted variance
  std::size_t keys = 1;
  double worst_ratio = 0;  ///< as `ratio()`, under the noisiest key
  /// The standard error of `ratio()`. It comes from the spread of the keys, and so holds for related errors too.
  double ratio_error = 0;

  [[nodiscard]] double ratio() const { return errors.variance() / model; }

  /// Whether the ratio is that near 1. Too little noise fails as too much does, since it may mean too little security.
  /// So do too few errors: chance moves the variance of k by sqrt(2 / k), which may be a quarter of the tolerance.
  [[nodiscard]] bool matches(double tolerance = 0.15) const {
    return 4 * std::sqrt(2 / static_cast<double>(errors.count())) <= tolerance && std::abs(ratio() - 1) < tolerance;
  }

  friend std::ostream& operator<<(std::ostream& out, const NoiseReport& report) {
    out << "variance " << report.errors.variance() << ", model " << report.model << ", ratio " << report.ratio();
    if (report.keys > 1)
      out << " +- " << report.ratio_error << ", worst of " << report.keys << " keys " << report.worst_ratio;
    return out << "; " << report.errors.count() << " errors";
  }
};

namespace detail {

/// A secret that the noise model speaks of: any, or one of the heaviest if its distribution is capped.
template <class P>
SecretOf<P> modelled_secret(Random& random) {
  if constexpr (IsRing<P>) {
    return TrlweKey<P>(modelled_secret<Extracted<P>>(random));
  } else {
    constexpr SecretShape secret = lwe_shape<P>.secret;
    for (;;) {
      auto key = TlweKey<P>::generate(random);
      const auto zeros = static_cast<std::size_t>(std::ranges::count(key.coefficients(), 0));
      if (!secret.capped || P::dimension - zeros == secret.heaviest(P::dimension)) return key;
    }
  }
}

}  // namespace detail

/// Measures an algorithm under so many keys, beside the variance that its model predicts.
///
/// Each time it draws a secret for each of the LWE and ring structs `Params`, and calls `trial(errors, secrets...)`.
/// That runs the algorithm, and adds what it finds to the `NoiseMeter`. A capped secret is drawn at its heaviest, as
/// the models assume. Throws `RangeError` on fewer than two keys, on a model that is not positive, or if a trial adds
/// nothing.
template <class... Params, class Trial>
NoiseReport measure_noise(std::size_t keys, double model, Random& random, const Trial& trial) {
  if (keys < 2 || !(model > 0)) throw RangeError("measure_noise needs at least two keys, and a positive variance");
  NoiseReport report{.errors = {}, .model = model, .keys = keys};
  double sum = 0;
  double squares = 0;
  for (std::size_t key = 0; key < keys; ++key) {
    const std::tuple<detail::SecretOf<Params>...> secrets{detail::modelled_secret<Params>(random)...};
    NoiseMeter own;
    std::apply([&](const auto&... all) { trial(own, all...); }, secrets);
    if (own.count() == 0) throw RangeError("a trial of measure_noise added no error to its meter");
    const double ratio = own.variance() / model;
    report.errors += own;
    report.worst_ratio = std::max(report.worst_ratio, ratio);
    sum += ratio;
    squares += ratio * ratio;
  }
  const auto count = static_cast<double>(keys);
  report.ratio_error = std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1) / count);
  return report;
}

}  // namespace tfhepp2
