#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/io/list.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/runtime/encrypted.hpp"

namespace tfhepp2 {

namespace detail {

namespace op {

/// The bits of an integer, the least significant first.
inline constexpr Definition split_bits{
    .name = "split_bits",
    .lower =
        [](Builder& builder, Numerals in, const Op& /*op*/) {
          Numeral bits;
          for (const Wire& digit : in[0].digits) {
            for (const Wire& bit :
                 builder.lookups(digit, [](int value) { return value % 2; }, [](int value) { return value / 2; }))
              bits.digits.push_back(bit);
          }
          return LeanVector{bits};
        },
    .is_searched = false};

/// The integer of at least one and at most all of its bits.
inline constexpr Definition join_bits{
    .name = "join_bits",
    .lower =
        [](Builder& builder, Numerals in, const Op& op) {
          const auto bit = [&](std::size_t i) {
            const bool is_there = i < in.size() || (op.shape().is_signed && i < op.shape().bits);
            return is_there ? in[std::min(i, in.size() - 1)].digits[0] : Wire{};
          };
          Numeral number;
          for (std::size_t i = 0; i < op.shape().bits; i += 2) {
            const Wire digit = bit(i) + 2 * bit(i + 1);
            number.digits.push_back(builder.readable(digit) ? digit
                                                            : builder.clean(bit(i)) + 2 * builder.clean(bit(i + 1)));
          }
          return LeanVector{number};
        },
    .is_searched = false};

}  // namespace op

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
      : bits_(detail::encrypted_bits<P>(record(detail::op::split_bits, {&detail::Access::handle(integer), 1},
                                               std::vector(detail::integer_shape<T>.bits, detail::flag_type)))) {}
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
      return detail::Access::construct<Encrypted<T, P>>(
          record(detail::op::join_bits, detail::handles_of(bits_), type.word()));
    }
  }

 private:
  std::vector<Encrypted<bool, P>> bits_;
};

/// The inputs or the outputs of a `Netlist`, by the names of their ports.
template <class P>
using Signals = std::map<std::string, Bus<P>, std::less<>>;

}  // namespace tfhepp2
