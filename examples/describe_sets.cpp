// Prints the report of each named parameter set, with its input for lattice-estimator, or the table of them all.

#include <tfhepp2/tfhepp2.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;

constexpr std::string_view usage =
    "usage: describe_sets [NAME | --table]   (a NAME is like Integers or paper::TfheLibrary)\n";

template <class Visit>
void for_each_set(const Visit& visit) {
  visit("Gates", params::Gates{});
  visit("Integers", params::Integers{});
  visit("Table1", params::Table1{});
  visit("Table2", params::Table2{});
  visit("Table3", params::Table3{});
  visit("Table4", params::Table4{});
  visit("Table5", params::Table5{});
  visit("Table6", params::Table6{});
  visit("Torus128", params::Torus128{});
  visit("paper::TfheLibrary", params::paper::TfheLibrary{});
  visit("paper::TfheRsGates", params::paper::TfheRsGates{});
  visit("paper::TfheRsIntegers", params::paper::TfheRsIntegers{});
  visit("insecure::TinyGates", params::insecure::TinyGates{});
  visit("insecure::TinyIntegers", params::insecure::TinyIntegers{});
}

std::string gadget_text(const GadgetShape& gadget) {
  return "2^" + std::to_string(gadget.base_bits) + " x " + std::to_string(gadget.levels) +
         (gadget.key_words == KeyWords::packed ? ", packed" : "");
}

void print_table() {
  std::cout
      << "# Named parameter sets\n\n"
         "This page is the output of `describe_sets --table`. [Parameters](parameters.md) explains the columns.\n"
         "Security and failure come from the models, and are rounded to the worse side.\n\n"
         "| `params::` | Table bits | 2-norm | n | k x N | Words | Rotation | Key switch | Security, bits | Failure "
         "| Stored, MB | In memory, MB |\n|---|---|---|---|---|---|---|---|---|---|---|---|\n";
  for_each_set([]<class P>(std::string_view name, P /*set*/) {
    constexpr SetShape set = set_shape<P>;
    constexpr RotationShape rotation = set.rotation;
    std::cout << std::fixed << std::setprecision(0) << "| `" << name << "` | " << table_bits<P> << " | "
              << set.encoding.max_norm << " | " << rotation.lwe.dimension << " | " << rotation.ring.rank() << " x "
              << rotation.ring.degree << " | " << rotation.lwe.modulus_bits << ", " << rotation.ring.lwe.modulus_bits
              << " | " << gadget_text(rotation.gadget)
              << (rotation.unfolding > 1 ? ", unfolded by " + std::to_string(rotation.unfolding) : "") << " | "
              << gadget_text(set.key_switch) << " | "
              << (security_bits<P> > 0 ? std::to_string(static_cast<int>(security_bits<P>)) : "none") << " | 2^"
              << std::ceil(log2_failure<P>) << " | " << std::setprecision(1)
              << SeededBootstrapKey<P>::stored_bytes / 1e6 << " | " << BootstrapKey<P>::memory_bytes / 1e6 << " |\n";
  });
}

void print(const example::Arguments& arguments) {
  if (arguments.size() > 1) throw example::UsageError("expected at most one argument");
  if (!arguments.empty() && arguments[0] == "--table") return print_table();
  std::string others;
  bool found = false;
  for_each_set([&]<class P>(std::string_view name, P /*set*/) {
    const std::string full_name = "params::" + std::string(name);
    others.append(" ").append(name);
    if (!arguments.empty() && arguments[0] != name && arguments[0] != full_name) return;
    std::cout << (found ? "\n" : "") << full_name << '\n';
    describe<P>();
    found = true;
  });
  if (!found) throw example::UsageError("there is no set '" + std::string(arguments[0]) + "'; there are" + others);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, print); }
