#pragma once

// Seeded inputs, and the measurement of noise.

#include <tfhepp2/base/torus.hpp>
#include <tfhepp2/core/noise_meter.hpp>
#include <tfhepp2/random/random.hpp>
#include <tfhepp2/simd/path.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace test {

inline tfhepp2::Random seeded_random(std::uint8_t number) { return tfhepp2::Random(tfhepp2::Seed{number}); }

template <class P>
std::size_t weight_of(const tfhepp2::TlweKey<P>& key) {
  return P::dimension - static_cast<std::size_t>(std::ranges::count(key.coefficients(), 0));
}

/// Reproducible test data that owes nothing to the library's generator.
class Inputs {
 public:
  explicit Inputs(std::uint64_t seed) : engine_(seed) {}

  template <class T>
  T word() {
    const tfhepp2::Uint128 high = engine_();
    return static_cast<T>(high << 64U | engine_());
  }
  unsigned below(std::size_t bound) { return static_cast<unsigned>(engine_() % bound); }
  bool bit() { return below(2) == 1; }

  /// A polynomial or sample with uniform words.
  template <class Object>
  Object uniform() {
    Object object;
    for (auto& each : object.words()) each = word<typename Object::Torus>();
    return object;
  }

 private:
  std::mt19937_64 engine_;
};

inline std::vector<tfhepp2::Simd> supported_paths() {
  std::vector<tfhepp2::Simd> paths;
  for (const tfhepp2::Simd path : tfhepp2::all_simd_paths) {
    if (tfhepp2::is_supported(path)) paths.push_back(path);
  }
  return paths;
}

/// Fewer errors leave too much of a tolerance to chance: of 15%, and of 3%.
inline constexpr std::size_t least_errors = 5000;
inline constexpr std::size_t least_close_errors = 40'000;

/// The report on what a test has measured in a loop of its own.
inline tfhepp2::NoiseReport beside(const tfhepp2::NoiseMeter& errors, double model) { return {errors, model}; }

}  // namespace test

/// Checks a `NoiseReport`, on so many errors or more.
#define CHECK_REPORT_WITHIN(tolerance, least, ...)                            \
  do {                                                                        \
    const tfhepp2::NoiseReport checked = __VA_ARGS__;                         \
    INFO(checked);                                                            \
    CHECK((checked.errors.count() >= (least) && checked.matches(tolerance))); \
  } while (false)

#define CHECK_REPORT(...) CHECK_REPORT_WITHIN(0.15, test::least_errors, __VA_ARGS__)

/// Checks a `NoiseMeter` against the variance that the model predicts.
#define CHECK_NOISE(measured, ...) CHECK_REPORT(test::beside(measured, __VA_ARGS__))

/// As `CHECK_NOISE`, to 3%. It is for the switches, which decide a set's failure rate: 15% would let 2^-128 be 2^-112.
#define CHECK_NOISE_CLOSELY(measured, ...) \
  CHECK_REPORT_WITHIN(0.03, test::least_close_errors, test::beside(measured, __VA_ARGS__))
