#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/params/cost_model.hpp"
#include "tfhepp2/params/list_noise.hpp"
#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/params/security.hpp"

namespace tfhepp2 {
namespace detail {

inline void describe_key(std::ostream& out, const LweShape& key) {
  constexpr std::array secrets{"binary", "ternary", "Gaussian", "block-binary"};
  out << key.modulus_bits << "-bit modulus, " << secrets.at(static_cast<std::size_t>(key.secret.kind)) << " secret";
  if (key.secret.block > 1) out << " in blocks of " << key.secret.block;
  if (key.secret.capped) out << " with a weight of at most " << key.secret.heaviest(key.dimension);
  out << ", ";
  if (key.noise_stddev > 0) {
    out << "deviation 2^" << std::log2(key.noise_stddev) << ", ";
  } else {
    out << "no noise, ";
  }
  if (const double bits = security::bits(key); bits > 0) {
    out << std::floor(10 * bits) / 10 << " bits of security\n";
  } else {
    const std::string_view reason = beyond_security_data(key);
    out << "security unknown: "
        << (reason.empty() ? "too little noise for this dimension, weaker than any problem that the model was fitted to"
                           : reason)
        << '\n';
  }
}

inline void describe_gadget(std::ostream& out, const GadgetShape& gadget) {
  constexpr std::array words{"", ", trimmed key", ", compressed key"};
  constexpr std::array masks{"", ", SHAKE256 masks", ", xoroshiro masks (NOT secure)"};
  out << "gadget 2^" << gadget.base_bits << " x " << gadget.levels
      << (gadget.key_rows == KeyRows::per_value ? ", a row per digit value" : "")
      << (gadget.key_rows == KeyRows::through_ring ? ", through a ring" : "")
      << words.at(static_cast<std::size_t>(gadget.key_words)) << masks.at(static_cast<std::size_t>(gadget.masks));
}

/// A line for the gadget with which a set packs results and tables, and what that adds.
inline std::string describe_trace(const RingShape& ring, const std::optional<GadgetShape>& gadget) {
  const DefaultFloatingPoint environment;
  if (!gadget) return "TraceGadget   none, so no packed lists and no tables on integers\n";
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "TraceGadget   ";
  describe_gadget(out, *gadget);
  out << ", variance " << std::setprecision(3) << noise_model::trace(ring, *gadget).at_message() << '\n';
  return out.str();
}

inline std::string describe_set(const SetShape& set, double rotation_variance, const cost_model::Cost& cost,
                                const std::string& trace_line) {
  const DefaultFloatingPoint environment;
  const RotationShape& rotation = set.rotation;
  const EncodingShape& encoding = set.encoding;
  const auto budget = noise_model::budget(set, rotation_variance);
  const double total = budget.at_rotation(encoding.max_norm);
  const bool switch_first = set.order == Order::key_switch_first;

  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << std::setprecision(4) << "LWE key       n = " << rotation.lwe.dimension << ", ";
  describe_key(out, rotation.lwe);
  out << "ring key      N = " << rotation.ring.degree << ", k = " << rotation.ring.rank() << ", ";
  describe_key(out, rotation.ring.lwe);
  out << "rotation      ";
  describe_gadget(out, rotation.gadget);
  if (rotation.unfolding > 1) out << (rotation.blockwise ? ", by blocks of " : ", unfolded by ") << rotation.unfolding;
  if (rotation.extension > 1) out << ", extended " << rotation.extension << " times";
  if (rotation.compensation == Compensation::mean) out << ", mean compensation";
  out << (rotation.ring.exact_products ? ", exact products" : "") << "\nkey switch    ";
  describe_gadget(out, set.key_switch);
  out << (switch_first ? ", before" : ", after") << " the rotation"
      << (set.compensation == Compensation::mean ? "" : "; no mean compensation in the switches") << '\n'
      << trace_line << "encoding      " << encoding.message_bits << " message and " << encoding.carry_bits
      << " carry bits, 2-norm " << encoding.max_norm << "\nvariance      ";
  out << std::setprecision(3) << "rotation " << budget.rotation << ", key switch " << budget.key_switch
      << ", modulus switch " << budget.modulus_switch << "\nnoise budget  " << total << " at that 2-norm: ";
  // After the rotation, the key switch is part of each input, and the 2-norm scales it.
  const double in_inputs = budget.output() >= budget.fresh ? square(encoding.max_norm) : 0;
  const double key_switch = (switch_first ? 1 : in_inputs) * budget.key_switch;
  out << std::fixed << std::setprecision(0) << 100 * (total - key_switch - budget.modulus_switch) / total
      << "% inputs, " << 100 * key_switch / total << "% key switch, " << 100 * budget.modulus_switch / total
      << "% modulus switch\n";
  out << std::setprecision(1) << "failure       at most 2^" << noise_model::log2_set_failure(budget, encoding)
      << " per bootstrap: tables 2^"
      << noise_model::log2_table_failure(budget, encoding.table_bits(), encoding.max_norm) << ", gates 2^"
      << noise_model::log2_gate_failure(budget, encoding.table_bits()) << "\nserver key    " << cost.stored_bytes / 1e6
      << " MB stored, " << cost.memory_bytes / 1e6 << " MB in memory\npredicted     " << cost.single_time * 1e3
      << " ms per bootstrap alone, " << cost.batch_time * 1e3 << " ms in a batch\n";
  for (const LweShape& key : {rotation.lwe, rotation.ring.lwe}) {
    const bool is_block = key.secret.kind == SecretKind::block_binary;
    if (key.noise_stddev <= 0 || (is_block && security::bits(key) == 0)) continue;
    out << "estimator     " << security::estimator_input(key)
        << (is_block ? "  # the binary problem that stands for the blocks" : "") << '\n';
  }
  return out.str();
}

}  // namespace detail

/// The report of `describe<P>()` for a set given as values, with what its rotation strategy states.
inline std::string describe(const SetShape& set, double rotation_variance, std::size_t rotation_key_count) {
  return detail::describe_set(set, rotation_variance, cost_model::bootstrap(set, rotation_key_count), "");
}

/// The report on a set given as values, with a line on its `TraceGadget`, or on its having none.
inline std::string describe(const SetShape& set, double rotation_variance, std::size_t rotation_key_count,
                            const std::optional<GadgetShape>& trace) {
  return detail::describe_set(set, rotation_variance, cost_model::bootstrap(set, rotation_key_count),
                              detail::describe_trace(set.rotation.ring, trace));
}

namespace detail {

template <class P>
std::string describe_own_keys() {
  std::optional<GadgetShape> trace;
  if constexpr (HasTrace<P>) trace = trace_shape<P>;
  return describe_set(set_shape<P>, noise::blind_rotation<P>, cost_model::of<P>,
                      describe_trace(rotation_shape<P>.ring, trace)) +
         (UsesWeakMasks<P> ? "masks         security unknown: those of a key switch are not cryptographic\n" : "");
}

}  // namespace detail

/// Prints a set's security, noise budget, failure rate, key sizes and predicted time, and the input with which
/// lattice-estimator checks its two keys; and then the same for its `CircuitSet`. It works on sets that `ClientKey`
/// refuses, too.
template <class P>
void describe(std::ostream& out = std::cout) {
  static_assert(detail::checked_circuit_set<P>);
  out << detail::describe_own_keys<P>();
  if constexpr (detail::HasCircuitSet<P>) {
    out << "CircuitSet    for Keys::large_tables and Keys::aes; its keys count towards the set's security"
        << (detail::SharesRingKey<P> ? ", and its ring key is the set's own\n" : "\n");
    std::istringstream lines(detail::describe_own_keys<typename P::CircuitSet>());
    for (std::string line; std::getline(lines, line);) out << "  " << line << '\n';
  } else {
    out << "CircuitSet    none, so no Keys::large_tables and no Keys::aes\n";
  }
}

}  // namespace tfhepp2
