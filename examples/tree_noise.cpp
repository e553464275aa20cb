// The noise experiments of Guimaraes, Borin and Aranha, "Revisiting the Functional Bootstrap in TFHE": its Table 3,
// Figure 4, Figure 3, and the error rates of its Tables 4 to 8.

#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <span>
#include <string_view>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using params::paper::Gba5562;
using params::paper::Gba6463;
using Ring = Gba5562::Ring;
using Output = Tlwe<Extracted<Ring>>;

/// Figure 4a: a gadget of 20 bits.
struct Coarse : Gba5562 {
  using RotationGadget = Gadget<4, 5>;
};

/// The same with the probabilistic decomposition, which the paper tried.
struct CoarseByCoins : Coarse {
  using Rotation = rotation::Probabilistic;
};

/// The inputs of the experiment on the error rate, whose variance is 1.7e-4.
struct NoisyLwe : Gba5562::Lwe {
  static constexpr double noise_stddev = 0.013038;
};

/// The model's error rates for Tables 4 to 8, beside the published ones.
template <class P>
void error_rate_row(std::string_view name, const std::array<double, 5>& published) {
  using Key = BaseAwareKey<Ring, typename P::BaseAwareGadget, 2>;
  const auto entry = [](std::span<const unsigned> digits, std::size_t output) {
    const unsigned value = digits[0] + 4 * digits[1] + 16 * digits[2];
    return (value * 0x9e3779b1U * (value + 3)) >> (26 + 2 * output) & 3U;
  };
  const Tree<P> table({4, 4, 4}, 3, entry, {.scaling = Scaling::spread});
  const std::array modelled{table.template log2_failure<Key>(), noise::log2_selection_failure<P, Key>(16),
                            noise::log2_selection_failure<P, Key>(1), noise::log2_selection_failure<P, Key>(4 + 2),
                            noise::log2_add_digits_failure<P>};
  std::cout << name;
  for (std::size_t i = 0; i < modelled.size(); ++i)
    std::cout << std::setw(8) << modelled[i] << " (" << std::setw(6) << published[i] << ')';
  std::cout << '\n';
}

struct Lab {
  std::size_t samples;
  Random random{};
  Workspace workspace{default_threads()};
  TlweKey<Gba5562::Lwe> lwe = TlweKey<Gba5562::Lwe>::generate(random);
  TrlweKey<Ring> ring = TrlweKey<Ring>::generate(random);

  /// Accumulators of the constant 1/32 around their constant term.
  template <class P>
  std::vector<Trlwe<Ring>> rotated() {
    const RotationKey<P> key(SeededRotationKey<P>::generate(lwe, ring, random, workspace), workspace);
    std::vector<Tlwe<typename P::Lwe>> in(samples);
    for (auto& sample : in) sample = encrypt(encode<std::uint32_t, 2>(2), lwe, random);
    std::vector<Trlwe<Ring>> accumulators(samples);
    multi_value_rotate(accumulators, key, in, to_torus<std::uint32_t>(1.0 / 16), workspace);
    return accumulators;
  }

  /// The variance of the multi-value extract.
  [[nodiscard]] double scaled(const std::vector<Trlwe<Ring>>& accumulators, std::size_t factor) const {
    double squares = 0;
    Output out;
    for (const auto& accumulator : accumulators) {
      scaled_extract(out, accumulator, factor);
      squares +=
          std::pow(std::remainder(to_real(phase(out, ring.extracted())) - static_cast<double>(factor) / 32, 1.0), 2);
    }
    return squares / static_cast<double>(accumulators.size());
  }

  template <class P>
  void table_row(std::string_view name, double published_bootstrap, double published_packing) {
    using Key = BaseAwareKey<Ring, typename P::BaseAwareGadget, 2>;
    const Key key(Key::Seeded::generate(ring, random, workspace), workspace);
    std::vector<Output> zeros(samples / 4 * 4);
    for (auto& sample : zeros) sample = encrypt_zero(ring.extracted(), random);
    std::vector<Trlwe<Ring>> packed(zeros.size() / 4);
    pack_table<2>(packed, key, zeros, workspace);
    double squares = 0;
    for (std::size_t i = 0; i < zeros.size(); ++i)
      squares += std::pow(to_real(phase(packed[i / 4], ring)[i % 4 * Ring::degree / 4]), 2);
    std::cout << name << "  bootstrap  " << scaled(rotated<P>(), 1) << "  " << noise::blind_rotation<P> << "  "
              << published_bootstrap << '\n'
              << name << "  packing    " << squares / static_cast<double>(zeros.size()) << "  "
              << noise::table_packing<2, Key> << "  " << published_packing << '\n';
  }

  /// Which box a bootstrap reads is settled by its modulus switch, so the rotations are left out.
  void misreading_row(std::size_t count) {
    const auto key = TlweKey<NoisyLwe>::from_coefficients(lwe.coefficients());
    constexpr std::size_t half_box = Ring::degree / 8;
    SwitchedTlwe<NoisyLwe, Ring::degree> switched;
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < count; ++i) {
      modulus_switch(switched, encrypt_zero(key, random));
      if ((phase(switched, key) + half_box) % (2 * Ring::degree) >= 2 * half_box) ++wrong;
    }
    const double variance = noise::fresh<NoisyLwe> + noise::budget<Gba5562>.modulus_switch;
    std::cout << "Inputs of variance 1.7e-4: " << wrong << " of " << count << " were misread. The model expects "
              << static_cast<double>(count) * std::exp2(noise_model::log2_failure(variance, 1.0 / 16))
              << ". The paper found 39 of 15438720.\n";
  }

  template <class P>
  void growth_row(std::string_view name) {
    const auto accumulators = rotated<P>();
    constexpr auto split = noise::accumulator<P>;
    std::cout << name;
    for (const double factor : {2, 4, 8, 16}) {
      std::cout << std::setw(8) << scaled(accumulators, static_cast<std::size_t>(factor)) / scaled(accumulators, 1)
                << " (" << std::setw(5) << factor * (split.white + factor * split.smooth) / split.at_message() << ')';
    }
    std::cout << "  " << std::scientific << scaled(accumulators, 1) << std::fixed << '\n';
  }
};

void report(const example::Arguments& arguments) {
  if (arguments.size() > 1) throw example::UsageError("expected at most one argument");
  Lab lab{arguments.empty() ? 4096 : example::parse_number<std::size_t>("SAMPLES", arguments[0], 4, 1U << 16U)};

  std::cout << std::scientific << std::setprecision(2) << "Table 3: variances  measured  model     published\n";
  lab.table_row<Gba5562>("5_5_6_2", 4.94e-7, 2.53e-6);
  lab.table_row<Gba6463>("6_4_6_3", 1.70e-7, 6.38e-10);
  lab.misreading_row(4096 * lab.samples);
  std::cout << "The paper's library truncates in its gadget decomposition. That biases every coefficient alike, and "
               "the secret\n"
               "adds the bias up, so its rounding term is about N/2 times the one here, which rounds.\n\n"
            << std::fixed << std::setprecision(1)
            << "Figure 4: growth of the variance under the multi-value extract, measured (model)\n"
            << "factor         2               4               8              16    variance at 1\n";
  lab.growth_row<Coarse>("2^4 x 5 ");
  lab.growth_row<CoarseByCoins>("by coins");
  lab.growth_row<Gba5562>("2^5 x 5 ");
  std::cout
      << "Multiplying would give 4, 16, 64 and 256. Key noise grows linearly. Half the rounding noise is common "
         "to neighbouring\n"
         "coefficients and grows quadratically, which shows with the coarser gadget; with truncation nearly all "
         "of it does.\n"
         "The probabilistic decomposition doubles the noise and changes its growth little: what neighbours share comes "
         "from the mean\n"
         "of the secret, not from the digits.\n\n"
      << "Figure 3: log2 of the error rate of an 8-bit function in base 4, by the variance of its inputs\n"
      << "variance       tree   chain s=2       s=4       s=6      s=10\n";
  for (const double variance : {1e-6, 1e-5, 3e-5, 1e-4, 2e-4}) {
    std::cout << std::scientific << std::setprecision(1) << variance << std::fixed << "  ";
    for (const double scaling : {1, 2, 4, 6, 10}) {  // four digits are read, each with so many times that variance
      std::cout << std::setw(10)
                << std::min(2 + noise_model::log2_failure(scaling * variance + noise::budget<Gba5562>.modulus_switch,
                                                          1.0 / 16),
                            0.0);
    }
    std::cout << '\n';
  }
  std::cout << "The paper counts n/48N^2 for the modulus switch. A binary key halves that and mean compensation halves "
               "it again,\n"
               "so these rates are lower than the paper's where the inputs are quiet.\n\n"
            << "Tables 4 to 8: log2 of the error rate, model (published)\n"
            << "          6-bit table       comparison             ReLU          maximum         addition\n";
  error_rate_row<Gba5562>("5_5_6_2", {-59.59, -26.51, -137.092, -50.0874, -124.7});
  error_rate_row<Gba6463>("6_4_6_3", {-134.84, -129.58, -180.973, -156.744, -176.139});
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "usage: tree_noise [SAMPLES]   (4096)\n", report); }
