#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/integer/integer_operand.hpp"
#include "tfhepp2/runtime/encrypted.hpp"

namespace tfhepp2 {

namespace detail {

/// The bits of an integer, the least significant first, and the integer of at least one and at most all of its bits.
TFHEPP2_COMPILED std::vector<Handle> split_into_bits(const IntegerOperand& x);
TFHEPP2_COMPILED Handle join_bits(const std::vector<Handle>& bits, const ValueType& type);

template <class P>
std::vector<Handle> handles_of(const std::vector<Encrypted<bool, P>>& bits) {
  return map_list(bits, [](const Encrypted<bool, P>& bit) { return Access::handle(bit); });
}

template <class P>
std::vector<Encrypted<bool, P>> encrypted_bits(std::span<const Handle> handles) {
  return map_list(handles, [](const Handle& bit) { return Access::construct<Encrypted<bool, P>>(bit); });
}

}  // namespace detail

/// The encrypted bits at a port of a `Netlist`, the least significant first.
template <class P>
class Bus {
 public:
  Bus() = default;
  // NOLINTBEGIN(*-explicit-*): so that a value can stand beside the name of its port
  Bus(std::vector<Encrypted<bool, P>> bits) : bits_(std::move(bits)) {}
  Bus(const Encrypted<bool, P>& bit) : bits_{bit} {}
  /// Takes a rotation for each two bits.
  template <detail::ClearInteger T>
  Bus(const Encrypted<T, P>& integer)
      : bits_(detail::encrypted_bits<P>(detail::split_into_bits(
            detail::IntegerOperand::of(detail::Access::handle(integer), detail::value_type<T>)))) {}
  template <class T>
  Bus(const Symbol<T>& symbol) : Bus(Encrypted<T, P>(symbol)) {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] const std::vector<Encrypted<bool, P>>& bits() const { return bits_; }

  /// As a `bool`, or as an integer for a rotation to two bits. A signed type takes the top bit as the sign. Throws
  /// `SizeError` if there are no bits, or more than T has.
  template <class T>
    requires std::same_as<T, bool> || detail::ClearInteger<T>
  [[nodiscard]] Encrypted<T, P> as() const {
    constexpr detail::ValueType type = detail::value_type<T>;
    if (bits_.empty() || bits_.size() > type.bits)
      throw SizeError("a bus of " + std::to_string(bits_.size()) + " bits cannot be read as " + type.name());
    if constexpr (std::same_as<T, bool>) {
      return bits_[0];
    } else {
      return detail::Access::construct<Encrypted<T, P>>(detail::join_bits(detail::handles_of(bits_), type));
    }
  }

 private:
  std::vector<Encrypted<bool, P>> bits_;
};

/// The inputs or the outputs of a `Netlist`, by the names of their ports.
template <class P>
using Signals = std::map<std::string, Bus<P>, std::less<>>;

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/netlist/bus.inl"
#endif
