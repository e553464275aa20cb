#pragma once

// Circuits for the benchmarks and the tests, as plain lists of gates that can be written in Bristol Fashion.

#include <algorithm>
#include <array>
#include <cstddef>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace sample {

struct Circuit {
  struct Gate {
    std::string kind;  ///< AND, OR, XOR or INV
    std::size_t a;
    std::size_t b;
  };

  std::size_t inputs = 0;
  std::vector<Gate> gates = {};  ///< gate i drives wire `inputs + i`
  std::vector<std::size_t> outputs = {};

  [[nodiscard]] std::size_t wires() const { return inputs + gates.size(); }

  std::size_t add(const std::string& kind, std::size_t a, std::size_t b = 0) {
    gates.push_back({kind, a, b});
    return wires() - 1;
  }

  /// Adds a bit and `carry` to `sum`, and leaves the carry out in `carry`.
  void add_bit(std::size_t& sum, std::size_t bit, std::size_t& carry) {
    const std::size_t differs = add("XOR", sum, carry);
    carry = add("XOR", carry, add("AND", differs, add("XOR", bit, carry)));
    sum = add("XOR", differs, bit);
  }

  [[nodiscard]] std::vector<bool> evaluate(std::vector<bool> values) const {
    for (const auto& [kind, a, b] : gates) {
      const bool x = values[a];
      const bool y = values[b];
      values.push_back(kind == "AND" ? x && y : kind == "OR" ? x || y : kind == "XOR" ? x != y : !x);
    }
    std::vector<bool> results(outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) results[i] = values[outputs[i]];
    return results;
  }

  [[nodiscard]] std::string bristol() const {
    std::ostringstream text;
    text << gates.size() + outputs.size() << ' ' << wires() + outputs.size() << "\n1 " << inputs << "\n1 "
         << outputs.size() << "\n\n";
    std::size_t wire = inputs;
    for (const auto& [kind, a, b] : gates)
      text << (kind == "INV" ? "1 1 " : "2 1 " + std::to_string(b) + " ") << a << ' ' << wire++ << ' ' << kind << '\n';
    for (const std::size_t output : outputs) text << "1 1 " << output << ' ' << wire++ << " EQW\n";
    return text.str();
  }
};

/// The sum of two numbers of so many bits, wrapped.
inline Circuit adder(std::size_t bits) {
  Circuit circuit{2 * bits};
  std::size_t carry = circuit.add("XOR", 0, 0);
  for (std::size_t i = 0; i < bits; ++i) circuit.add_bit(circuit.outputs.emplace_back(i), bits + i, carry);
  return circuit;
}

/// Their product, by rows of adders.
inline Circuit multiplier(std::size_t bits) {
  Circuit circuit{2 * bits};
  const std::size_t zero = circuit.add("XOR", 0, 0);
  circuit.outputs.assign(bits, zero);
  for (std::size_t row = 0; row < bits; ++row) {
    std::size_t carry = zero;
    for (std::size_t i = row; i < bits; ++i)
      circuit.add_bit(circuit.outputs[i], circuit.add("AND", i - row, bits + row), carry);
  }
  return circuit;
}

/// Each gate reads two of the `reach` wires before it, and is an XOR with about this chance. Every eighth is an output.
inline Circuit random_circuit(std::mt19937_64& random, std::size_t inputs, std::size_t gates, std::size_t reach,
                              unsigned percent_xor) {
  Circuit circuit{inputs};
  const auto earlier = [&] {
    return circuit.wires() - 1 - static_cast<std::size_t>(random() % std::min(reach, circuit.wires()));
  };
  for (std::size_t i = 0; i < gates; ++i) {
    const char* kind = random() % 100 < percent_xor ? "XOR" : std::array{"AND", "OR", "INV"}[random() % 3];
    const std::size_t a = earlier();
    const std::size_t wire = circuit.add(kind, a, earlier());
    if (i % 8 == 7) circuit.outputs.push_back(wire);
  }
  return circuit;
}

}  // namespace sample
