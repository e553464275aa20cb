#pragma once

// Seeded inputs, and the measurement of noise.

#include <tfhepp2/base/torus.hpp>
#include <tfhepp2/core/tlwe.hpp>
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

/// A key that the noise model speaks of: any, or one of the heaviest if its distribution is capped.
template <class P>
tfhepp2::TlweKey<P> modelled_key(tfhepp2::Random& random) {
  constexpr tfhepp2::SecretShape secret = tfhepp2::lwe_shape<P>.secret;
  for (;;) {
    auto key = tfhepp2::TlweKey<P>::generate(random);
    if (!secret.capped || weight_of(key) == secret.heaviest(P::dimension)) return key;
  }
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

/// The mean square of errors. It is taken around zero, so a bias counts as noise.
class Noise {
 public:
  /// Fewer samples leave too much of the tolerance to chance.
  static constexpr std::size_t least_samples = 5000;
  static constexpr std::size_t least_close_samples = 40'000;

  void add_real(double error) {
    squares_ += error * error;
    ++count_;
  }
  template <class T>
  void add(T actual, T expected) {
    add_real(tfhepp2::to_real(static_cast<T>(actual - expected)));
  }
  /// For each coefficient of two polynomials.
  template <class Polynomial>
  void add_all(const Polynomial& actual, const Polynomial& expected) {
    for (std::size_t i = 0; i < Polynomial::word_count; ++i) add(actual.words()[i], expected.words()[i]);
  }

  Noise& operator+=(const Noise& other) {
    squares_ += other.squares_;
    count_ += other.count_;
    return *this;
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] double variance() const { return squares_ / static_cast<double>(count_); }

  /// Whether there are enough samples, and they are within 15% of the model on either side.
  [[nodiscard]] bool matches(double predicted) const {
    return count_ >= least_samples && variance() > 0.85 * predicted && variance() < 1.15 * predicted;
  }

  /// Whether they are within 3%. That takes so many samples that chance moves their variance by 0.7%.
  [[nodiscard]] bool matches_closely(double predicted) const {
    return count_ >= least_close_samples && variance() > 0.97 * predicted && variance() < 1.03 * predicted;
  }

 private:
  double squares_ = 0;
  std::size_t count_ = 0;
};

}  // namespace test

/// Checks a `test::Noise` against the variance that the model predicts.
#define CHECK_NOISE(measured, ...)                                                                            \
  do {                                                                                                        \
    INFO((measured).count() << " samples; measured / predicted = " << (measured).variance() / (__VA_ARGS__)); \
    CHECK((measured).matches(__VA_ARGS__));                                                                   \
  } while (false)

/// As `CHECK_NOISE`, to 3%. It is for the switches, which decide a set's failure rate: 15% would let 2^-128 be 2^-112.
#define CHECK_NOISE_CLOSELY(measured, ...)                                                                    \
  do {                                                                                                        \
    INFO((measured).count() << " samples; measured / predicted = " << (measured).variance() / (__VA_ARGS__)); \
    CHECK((measured).matches_closely(__VA_ARGS__));                                                           \
  } while (false)
