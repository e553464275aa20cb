// Prints the report of each named parameter set, with its input for lattice-estimator, or tables of them.

#include <tfhepp2/tfhepp2.hpp>

#include <array>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;

constexpr std::string_view usage =
    "usage: describe_sets [NAME | --table | --research]   (a NAME is like Integers or paper::TfheLibrary)\n";

template <class Visit>
void for_each_fhew_set(const Visit& visit) {
  using namespace params::paper;
  visit("paper::Std128", Std128{});
  visit("paper::Std128Ap", Std128Ap{});
  visit("paper::Std192", Std192{});
  visit("paper::Std256", Std256{});
  visit("paper::Std128Q", Std128Q{});
  visit("paper::Std192Q", Std192Q{});
  visit("paper::Std256Q", Std256Q{});
  visit("paper::Std128Opt", Std128Opt{});
  visit("paper::Std128ApOpt", Std128ApOpt{});
  visit("paper::Std192Opt", Std192Opt{});
  visit("paper::Std256Opt", Std256Opt{});
  visit("paper::Std128QOpt", Std128QOpt{});
  visit("paper::Std192QOpt", Std192QOpt{});
  visit("paper::Std256QOpt", Std256QOpt{});
}

template <class Visit>
void for_each_general_set(const Visit& visit) {
  visit("Gates", params::Gates{});
  visit("Integers", params::Integers{});
  visit("Standard", params::Standard{});
  visit("Table1", params::Table1{});
  visit("Table2", params::Table2{});
  visit("Table3", params::Table3{});
  visit("Table4", params::Table4{});
  visit("Table5", params::Table5{});
  visit("Table6", params::Table6{});
  visit("FastGates", params::FastGates{});
  visit("FastIntegers", params::FastIntegers{});
  visit("FastTable5", params::FastTable5{});
  visit("FastTable6", params::FastTable6{});
  visit("Torus128", params::Torus128{});
  visit("Nibbles", params::Nibbles{});
  visit("PrimeGates", params::PrimeGates{});
  visit("GaussianGates", params::GaussianGates{});
}

template <class Visit>
void for_each_variant_set(const Visit& visit) {
  visit("variants::Sliced", params::variants::Sliced{});
  visit("variants::MultiValue", params::variants::MultiValue{});
  visit("variants::ManyLut", params::variants::ManyLut{});
  visit("variants::Chaining", params::variants::Chaining{});
  visit("variants::PubMux", params::variants::PubMux{});
  visit("variants::Tensor", params::variants::Tensor{});
  visit("variants::Trgsw", params::variants::Trgsw{});
  visit("variants::Circuit", params::variants::Circuit{});
}

template <class Visit>
void for_each_paper_set(const Visit& visit) {
  visit("paper::Gba5562", params::paper::Gba5562{});
  visit("paper::Gba6463", params::paper::Gba6463{});
  visit("paper::Trama4", params::paper::Trama4{});
  visit("paper::Trama4Chaining", params::paper::Trama4Chaining{});
  visit("paper::Trama8", params::paper::Trama8{});
  visit("paper::Trama16", params::paper::Trama16{});
  visit("paper::Mosfhet", params::paper::Mosfhet{});
  visit("paper::TfheLibrary", params::paper::TfheLibrary{});
  visit("paper::TfheRsGates", params::paper::TfheRsGates{});
  visit("paper::TfheRsIntegers", params::paper::TfheRsIntegers{});
  for_each_fhew_set(visit);
}

template <class Visit>
void for_each_research_set(const Visit& visit) {
  for_each_variant_set(visit);
  for_each_paper_set(visit);
  visit("insecure::TinyGates", params::insecure::TinyGates{});
  visit("insecure::TinyIntegers", params::insecure::TinyIntegers{});
  visit("insecure::TinyStandard", params::insecure::TinyStandard{});
}

std::string gadget_text(const GadgetShape& gadget) {
  return "2^" + std::to_string(gadget.base_bits) + " x " + std::to_string(gadget.levels) +
         (gadget.key_rows == KeyRows::per_value ? ", per value" : "") +
         (gadget.key_rows == KeyRows::through_ring ? ", by a ring" : "") +
         std::array{"", ", trimmed", ", compressed"}.at(static_cast<std::size_t>(gadget.key_words));
}

constexpr std::string_view table_head =
    "| `params::` | Table bits | 2-norm | n | k x N | Words | Rotation | Key switch | Security, bits | Failure "
    "| Stored, MB | In memory, MB |\n|---|---|---|---|---|---|---|---|---|---|---|---|\n";

/// The cells for security and failure.
template <class P>
void print_rating() {
  std::cout << std::fixed << std::setprecision(0)
            << (security_bits<P> > 0 ? std::to_string(static_cast<int>(security_bits<P>)) : "none") << " | 2^"
            << std::ceil(log2_failure<P>) << " |";
}

constexpr auto print_row = []<class P>(std::string_view name, P /*set*/) {
  constexpr SetShape set = set_shape<P>;
  constexpr RotationShape rotation = set.rotation;
  std::cout << std::fixed << std::setprecision(0) << "| `" << name << "` | " << table_bits<P> << " | "
            << set.encoding.max_norm << " | " << rotation.lwe.dimension << " | " << rotation.ring.rank() << " x "
            << rotation.ring.degree << " | " << rotation.lwe.modulus_bits << ", "
            << (detail::IsModular<typename P::Ring::Torus> ? "prime of " : "") << rotation.ring.lwe.modulus_bits
            << " | " << gadget_text(rotation.gadget)
            << (rotation.unfolding > 1
                    ? (rotation.blockwise ? ", blocks of " : ", unfolded by ") + std::to_string(rotation.unfolding)
                    : "")
            << (rotation.extension > 1 ? ", extended x " + std::to_string(rotation.extension) : "") << " | "
            << gadget_text(set.key_switch) << " | ";
  print_rating<P>();
  std::cout << ' ' << std::setprecision(1) << SeededBootstrapKey<P>::stored_bytes / 1e6 << " | "
            << BootstrapKey<P>::memory_bytes / 1e6 << " |\n";
};

void print_table() {
  std::cout << "# Named parameter sets\n\n"
               "This page is the output of `describe_sets --table`. [Parameters](../parameters.md) explains the "
               "columns.\nSecurity and failure come from the models, and are rounded to the worse side.\n"
               "`describe_sets --research` prints all columns for the other sets, and the sizes of keys for AP.\n\n"
            << table_head;
  for_each_general_set(print_row);
}

void print_papers() {
  std::cout << "\n## Sets from papers\n\n| `params::paper::` | Security, bits | Failure |\n|---|---|---|\n";
  for_each_paper_set([]<class P>(std::string_view name, P /*set*/) {
    std::cout << "| `" << name.substr(name.rfind(':') + 1) << "` | ";
    print_rating<P>();
    std::cout << '\n';
  });
}

void print_variants() {
  namespace sets = params::variants;
  std::cout << "\n## Failure of the variants\n\n"
               "This rates each set's own [variant](../internals/research.md), on a key-switched output of that "
               "variant.\n\n| `params::` | Use | Failure |\n|---|---|---|\n";
  const auto row = [](std::string_view name, std::string_view use, double log2_rate) {
    std::cout << std::setprecision(0) << "| `" << name << "` | " << use << " | 2^" << std::ceil(log2_rate) << " |\n";
  };
  using Four = ManyLut<sets::ManyLut::Ring, 2, 4, TableLayout::interleaved>;
  row("variants::Sliced", "The middle 2 of 4 bits", noise::log2_sliced_failure<Slice{1, 2, 1}, sets::Sliced>());
  row("variants::MultiValue", "Any tables of 3 bits", noise::log2_multi_value_failure<sets::MultiValue>);
  row("variants::ManyLut", "4 interleaved tables of 2 bits", noise::log2_many_lut_failure<Four, sets::ManyLut>());
  row("variants::Chaining", "4 bits without padding", noise::log2_chaining_failure<sets::Chaining>);
  row("variants::PubMux", "4 bits without padding", noise::log2_pub_mux_failure<sets::PubMux>);
  row("variants::Tensor", "3 bits without padding", noise::log2_tensor_failure<sets::Tensor>);
  row("variants::Trgsw", "Encrypted tables of 3 bits", noise::log2_trgsw_failure<sets::Trgsw>);
  row("variants::Circuit", "A bit after 32 CMUXes", noise::log2_circuit_failure<sets::Circuit>(32));
  row("Circuit", "A bit without padding after 32 CMUXes",
      noise::log2_circuit_failure<params::Circuit, TableLayout::interleaved, 0>(32));
}

void print_ap_keys() {
  std::cout
      << "\n## Keys for AP\n\n"
         "The server key of `ByAp<Set>`. `scripts/test --full` runs it if it fits in 16 GB beside its stored form.\n\n"
         "| `params::` | Stored, GB | In memory, GB | Tested |\n|---|---|---|---|\n";
  for_each_fhew_set([]<class Set>(std::string_view name, Set /*set*/) {
    using Key = BootstrapKey<params::paper::ByAp<Set>>;
    constexpr double stored = Key::Seeded::stored_bytes / 1e9;
    constexpr double memory = Key::memory_bytes / 1e9;
    std::cout << std::setprecision(1) << "| `" << name << "` | " << stored << " | " << memory << " | "
              << (memory + stored <= 16 ? "yes" : "no") << " |\n";
  });
}

void print(const example::Arguments& arguments) {
  if (arguments.size() > 1) throw example::UsageError("expected at most one argument");
  if (!arguments.empty() && arguments[0] == "--table") {
    print_table();
    print_papers();
    return print_variants();
  }
  if (!arguments.empty() && arguments[0] == "--research") {
    std::cout << table_head;
    for_each_research_set(print_row);
    return print_ap_keys();
  }
  std::string others;
  bool found = false;
  const auto report = [&]<class P>(std::string_view name, P /*set*/) {
    const std::string full_name = "params::" + std::string(name);
    others.append(" ").append(name);
    if (!arguments.empty() && arguments[0] != name && arguments[0] != full_name) return;
    std::cout << (found ? "\n" : "") << full_name << '\n';
    describe<P>();
    found = true;
  };
  for_each_general_set(report);
  for_each_research_set(report);
  if (!found) throw example::UsageError("there is no set '" + std::string(arguments[0]) + "'; there are" + others);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, print); }
