#pragma once

// Circuits from files in the Bristol, BLIF and AIGER formats; see docs/models.md.

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/netlist/bus.hpp"
#include "tfhepp2/netlist/design.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

namespace tfhepp2 {

namespace detail {

class MappedDesign;

template <class R, class P>
concept BitList = List<R> && std::same_as<std::ranges::range_value_t<R>, Encrypted<bool, P>>;

}  // namespace detail

/// A Boolean circuit, perhaps with latches. It is mapped to rotations when it is first used on a parameter set. Its
/// copies share that work, and threads may share it.
class Netlist {
 public:
  /// Reads the contents of a file, whose format it tells by the first word. `name` stands for the file in errors.
  /// Throws `CorruptFileError` with the line of a fault, and `SizeLimitError` on over 1 GB, 2^25 wires, or 2^20 input
  /// or output bits.
  TFHEPP2_COMPILED static Netlist parse(std::string_view contents, std::string_view name = "netlist");
  /// Reads a file. Throws `IoError` if it cannot be read, and otherwise as `parse` does.
  TFHEPP2_COMPILED static Netlist load(const std::filesystem::path& path);

  [[nodiscard]] const std::vector<Port>& inputs() const { return design().inputs; }
  [[nodiscard]] const std::vector<Port>& outputs() const { return design().outputs; }
  [[nodiscard]] std::size_t input_bits() const { return design().input_bits(); }
  [[nodiscard]] std::size_t output_bits() const { return design().output_bits(); }
  [[nodiscard]] std::size_t latches() const { return design().initial.size(); }
  /// The distinct AND and XOR gates of two inputs that the file comes to.
  [[nodiscard]] std::size_t gates() const { return design().logic.size() - design().logic.first_gate(); }

  /// The output bits for the input bits, both in the file's order. Throws `SizeError` on another number of inputs, and
  /// on a netlist with latches.
  template <class P, detail::BitList<P> Bits>
  [[nodiscard]] std::vector<Encrypted<bool, P>> evaluate(const Evaluator<P>& server, const Bits& bits) const {
    std::vector<Encrypted<bool, P>> no_state;
    return step(server, no_state, bits);
  }

  template <class P>
  [[nodiscard]] auto evaluate(const Evaluator<P>& server, std::initializer_list<Encrypted<bool, P>> bits) const {
    return evaluate(server, std::span(bits));
  }

  /// The outputs for the inputs, by ports. One on which nothing depends, such as a clock, may be left out. Throws
  /// `RangeError` on an unknown or a missing port, or if the file leaves the order of a port's bits open, and
  /// `SizeError` on a value of another width.
  template <class P>
  [[nodiscard]] Signals<P> evaluate(const Evaluator<P>& server, const Signals<std::type_identity_t<P>>& signals) const {
    std::vector<Encrypted<bool, P>> no_state;
    return step(server, no_state, signals);
  }

  /// A constant for each latch. One that the file gives no initial value starts at 0.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<bool, P>> initial_state(const Evaluator<P>& server) const {
    return detail::map_list(design().initial, [&](bool value) { return server.constant(value); });
  }

  /// One cycle of the clock. Returns the outputs before its edge, and leaves `state` as it is after it. If it throws,
  /// the state is unchanged.
  template <class P, detail::BitList<P> Bits>
  std::vector<Encrypted<bool, P>> step(const Evaluator<P>& server, std::vector<Encrypted<bool, P>>& state,
                                       const Bits& bits) const {
    using namespace detail;
    const std::vector<Handle> results =
        write(Access::runtime(server), handles_of(map_list(bits, std::identity{})), handles_of(state));
    auto output = encrypted_bits<P>(std::span(results).first(output_bits()));
    state = encrypted_bits<P>(std::span(results).subspan(output_bits()));
    return output;
  }

  template <class P>
  auto step(const Evaluator<P>& server, std::vector<Encrypted<bool, P>>& state,
            std::initializer_list<Encrypted<bool, P>> bits) const {
    return step(server, state, std::span(bits));
  }

  template <class P>
  Signals<P> step(const Evaluator<P>& server, std::vector<Encrypted<bool, P>>& state,
                  const Signals<std::type_identity_t<P>>& signals) const {
    using namespace detail;
    std::vector bits(input_bits(), server.constant(false));
    std::vector<bool> is_given(inputs().size());
    for (const auto& [name, bus] : signals) {
      const std::size_t port = input_port(name, bus.bits().size());
      is_given[port] = true;
      for (std::size_t i = 0; i < bus.bits().size(); ++i) bits[inputs()[port].positions[i]] = bus.bits()[i];
    }
    require_ports(is_given);
    std::vector<Encrypted<bool, P>> next = state;
    const std::vector<Encrypted<bool, P>> output = step(server, next, bits);
    Signals<P> results;
    for (const Port& port : outputs())
      results.emplace(port.name, map_list(port.positions, [&](std::size_t i) { return output[i]; }));
    state = std::move(next);
    return results;
  }

 private:
  explicit Netlist(std::shared_ptr<detail::MappedDesign> mapped) : mapped_(std::move(mapped)) {}

  [[nodiscard]] TFHEPP2_COMPILED const detail::Design& design() const;
  [[nodiscard]] TFHEPP2_COMPILED std::size_t input_port(const std::string& name, std::size_t width) const;
  TFHEPP2_COMPILED void require_ports(const std::vector<bool>& is_given) const;
  /// Returns the outputs and then the next state.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<detail::Handle> write(const detail::SharedRuntime& runtime,
                                                                   std::vector<detail::Handle> bits,
                                                                   const std::vector<detail::Handle>& state) const;

  detail::Owned<std::shared_ptr<detail::MappedDesign>> mapped_;
};

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/netlist/netlist.inl"
#endif
