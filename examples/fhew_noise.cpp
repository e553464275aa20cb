// Measures the deviation of refreshed ciphertexts modulo q, and derives the failure rate of a gate from it, as
// Micciancio and Polyakov do in "Bootstrapping in FHEW-like Cryptosystems".

#include <tfhepp2/tfhepp2.hpp>

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <string_view>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using namespace params::paper;

template <class P>
void measure(std::string_view name, std::size_t count, bool by_ap, int printed) {
  constexpr auto modulus = static_cast<double>(P::switched_modulus);
  const auto client = ClientKey<P>::generate();
  const Evaluator<P> evaluator(client.server_key());
  std::vector<Encrypted<bool, P>> bits(count);
  for (auto& bit : bits) bit = evaluator.bind(client.encrypt(true));
  evaluator.gate(bits, Gate::xor_, bits, bits);
  double squares = 0;
  RotationInput<P> switched;
  for (const auto& bit : bits) {
    modulus_switch<rotation_shape<P>.theta>(switched, bit.ciphertext().blocks()[0]);
    squares += std::pow(
        std::remainder(static_cast<double>(phase(switched, client.lwe_key()) >> rotation_shape<P>.theta), modulus), 2);
  }
  const double measured = std::sqrt(squares / static_cast<double>(count));
  const double formula = noise_model::fhew_deviation(P::row, by_ap);
  std::cout << std::left << std::setw(24) << name << std::right << std::fixed << std::setprecision(2) << std::setw(8)
            << measured << std::setw(8) << modulus * std::sqrt(noise::budget<P>.at_rotation(1)) << std::setw(9)
            << formula << std::setprecision(0) << std::setw(12) << noise_model::log2_fhew_failure(P::row, measured)
            << std::setw(9) << noise_model::log2_fhew_failure(P::row, formula) << std::setw(9) << printed << '\n';
}

void report(const example::Arguments& arguments) {
  const bool with_ap = !arguments.empty() && arguments.back() == "--ap";
  if (arguments.size() > (with_ap ? 2 : 1)) throw example::UsageError("wrong arguments");
  const std::size_t count = arguments.size() > (with_ap ? 1 : 0)
                                ? example::parse_number<std::size_t>("SAMPLES", arguments[0], 1, 100'000)
                                : 1000;
  std::cout << "                         deviation, in units       log2 of the failure rate\n"
               "set                     measured   model  formula    measured  formula  printed\n";
  measure<Std128>("STD128, shortcut", count, false, -52);
  measure<ByGinx<Std128>>("STD128, GINX", count, false, -52);
  measure<Std128Opt>("STD128_OPT, shortcut", count, false, -48);
  if (with_ap) measure<ByAp<Std128>>("STD128, AP", count, true, -52);
  if (with_ap) measure<Std128Ap>("STD128_AP", count, true, -36);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "usage: fhew_noise [SAMPLES] [--ap]   (1000; AP takes 3 GB)\n", report);
}
