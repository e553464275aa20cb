#pragma once

// Signed integers that each take one whole sample, or one coefficient of a ring sample, in the clear and as plain data.
// With b bits, 1 stands at 2^-(b + 2) of a turn. That leaves half a turn, which a table needs, and room for noise.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/core/rounded_slots.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2 {

template <class T, class P>
class Encrypted;

namespace detail {

/// Public bounds on some integers.
struct LinearRange {
  std::int64_t low = 0;
  std::int64_t high = 0;

  static constexpr LinearRange of_bits(unsigned bits) {
    return {-(std::int64_t{1} << (bits - 1)), (std::int64_t{1} << (bits - 1)) - 1};
  }

  /// The range of the type T, as far as so many bits hold it.
  template <ClearInteger T>
  static constexpr LinearRange of_type(unsigned bits) {
    constexpr IntegerShape shape = integer_shape<T>;
    const LinearRange all = of_bits(std::min(shape.bits + (shape.is_signed ? 0 : 1), bits));
    return {shape.is_signed ? all.low : 0, all.high};
  }

  /// Throws `RangeError`, which names the width that they need, unless the bounds fit in so many bits.
  static LinearRange checked(Int128 least, Int128 most, unsigned bits) {
    const auto text = [](Int128 value) { return WideInteger::of(value).to_string(); };
    if (most < least) throw RangeError("the range from " + text(least) + " to " + text(most) + " is empty");
    if (least < of_bits(bits).low || most > of_bits(bits).high) {
      const unsigned needed = WideInteger::of(std::min(least, -most - 1)).shape().bits;
      throw RangeError("values from " + text(least) + " to " + text(most) + " need " + std::to_string(needed) +
                       " bits, and a Linear<" + std::to_string(bits) + "> has fewer");
    }
    return {static_cast<std::int64_t>(least), static_cast<std::int64_t>(most)};
  }

  /// Throws `RangeError` if it is outside.
  template <ClearInteger T>
  [[nodiscard]] std::int64_t admit(const T& value) const {
    const WideInteger number = exact(value);
    if ((number - WideInteger::of(low)).negative() || (WideInteger::of(high) - number).negative())
      throw RangeError(number.to_string() + " is outside the range from " + std::to_string(low) + " to " +
                       std::to_string(high));
    return wrap_to<std::int64_t>(number);
  }

  friend bool operator==(const LinearRange&, const LinearRange&) = default;
};

template <unsigned Bits>
inline constexpr bool valid_linear_bits = [] {
  static_assert(Bits >= 2 && Bits <= 32, "a Linear has between 2 and 32 bits");
  return true;
}();

}  // namespace detail

/// A clear signed integer that is encrypted as one sample, on which sums and clear factors take no bootstrap. `Bits` is
/// the width that those may grow to. Its range is public, and says how far they can.
template <unsigned Bits>
class Linear {
  static_assert(detail::valid_linear_bits<Bits>);

 public:
  static constexpr unsigned bits = Bits;

  Linear() = default;
  /// With the range of its type, as far as `Bits` holds that. Both throw `RangeError` on a value outside the range.
  template <detail::ClearInteger T>
  explicit Linear(const T& value) : range_(detail::LinearRange::of_type<T>(Bits)), value_(range_.admit(value)) {}
  template <detail::ClearInteger T>
  Linear(const T& value, std::int64_t low, std::int64_t high)
      : range_(detail::LinearRange::checked(low, high, Bits)), value_(range_.admit(value)) {}

  [[nodiscard]] std::int64_t value() const { return value_; }
  operator std::int64_t() const { return value_; }  // NOLINT(*-explicit-*): it reads as a number
  [[nodiscard]] std::int64_t low() const { return range_.low; }
  [[nodiscard]] std::int64_t high() const { return range_.high; }

 private:
  friend detail::Access;

  Linear(detail::LinearRange range, std::vector<std::int64_t> values) : range_(range), value_(values[0]) {}

  detail::LinearRange range_;
  std::int64_t value_ = 0;
};

/// Any number of such integers with one range, which are encrypted as the coefficients of ring samples.
template <unsigned Bits>
class LinearVector {
  static_assert(detail::valid_linear_bits<Bits>);

 public:
  static constexpr unsigned bits = Bits;

  LinearVector() = default;
  /// These are as for `Linear`.
  template <detail::List R>
  explicit LinearVector(const R& values)
      : LinearVector(values, detail::LinearRange::of_type<std::ranges::range_value_t<R>>(Bits)) {}
  template <detail::List R>
  LinearVector(const R& values, std::int64_t low, std::int64_t high)
      : LinearVector(values, detail::LinearRange::checked(low, high, Bits)) {}

  [[nodiscard]] const std::vector<std::int64_t>& values() const { return values_; }
  [[nodiscard]] std::int64_t low() const { return range_.low; }
  [[nodiscard]] std::int64_t high() const { return range_.high; }

 private:
  friend detail::Access;

  template <class R>
  LinearVector(const R& values, detail::LinearRange range)
      : range_(range), values_(detail::map_list(values, [&](const auto& value) { return range.admit(value); })) {}
  LinearVector(detail::LinearRange range, std::vector<std::int64_t> values)
      : range_(range), values_(std::move(values)) {}

  detail::LinearRange range_;
  std::vector<std::int64_t> values_;
};

namespace detail {

template <class T>
inline constexpr bool is_linear = false;
template <unsigned Bits>
inline constexpr bool is_linear<Linear<Bits>> = true;
template <class T>
inline constexpr bool is_linear_vector = false;
template <unsigned Bits>
inline constexpr bool is_linear_vector<LinearVector<Bits>> = true;

template <class T>
concept AnyLinear = is_linear<T> || is_linear_vector<T>;

template <class P>
inline constexpr bool takes_linear = [] {
  static_assert(takes_integers<P> && std::is_same_v<typename P::Ring::Torus, std::uint64_t>,
                "a Linear needs a set like params::Integers, with a ring on the 64-bit torus");
  return true;
}();

constexpr std::uint64_t linear_point(std::int64_t value, unsigned bits) {
  return static_cast<std::uint64_t>(value) << (62 - bits);
}

/// The integer that is nearest to a point.
constexpr std::int64_t linear_value(std::uint64_t point, unsigned bits) {
  return static_cast<std::int64_t>(point + linear_point(1, bits) / 2) >> (62 - bits);
}

/// What a file says of its noise. These numbers are in files: never change or reuse one.
enum class LinearState : std::uint8_t { fresh = 1, exact = 2, approximate = 3, exact_in_steps = 4 };

}  // namespace detail

/// A `Linear` or a `LinearVector` as plain data. A fresh one has the range that it was given. A computed one has the
/// whole range of its type, and says only whether it is exact, and for a model's score the step that its description
/// has.
template <detail::AnyLinear T, class P>
class Ciphertext<T, P> {
  static_assert(detail::takes_linear<P>);
  using Ring = typename P::Ring;
  using Slots = detail::RoundedSlots<Ring>;

 public:
  Ciphertext() = default;

  [[nodiscard]] bool empty() const noexcept { return !data_; }
  [[nodiscard]] const KeyId& key_id() const { return data().key_id; }
  /// If so, `decrypt` refuses it.
  [[nodiscard]] bool is_approximate() const { return data().state == detail::LinearState::approximate; }

 private:
  friend detail::Access;
  friend detail::Serializer<Ciphertext>;
  friend Encrypted<T, P>;

  /// A vector fills whole samples, and a single value has one slot.
  struct Data {
    KeyId key_id;
    std::size_t size;
    detail::LinearState state;
    detail::LinearRange range;
    Slots slots;
    unsigned step_bits = 0;  ///< the values are multiples of 2^step_bits, and what lies below that is noise
  };

  explicit Ciphertext(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

  /// Encrypts. No branch and no address depends on a value.
  Ciphertext(const KeyId& key_id, const T& value, const TrlweKey<Ring>& key, Random& random) {
    const auto fill = [&](std::span<const std::int64_t> values) {
      Data data{key_id, values.size(), detail::LinearState::fresh, {value.low(), value.high()}, Slots(64)};
      PolynomialOf<Ring> message;
      for (std::size_t first = 0; first < values.size(); first += Ring::degree) {
        for (std::size_t i = first; i < std::min(first + Ring::degree, values.size()); ++i)
          message[i - first] = detail::linear_point(values[i], T::bits);
        data.slots.append(encrypt(message, key, random), detail::is_linear<T> ? 1 : Ring::degree);
        detail::wipe(message.words().data(), message.words().size_bytes());
      }
      data_ = std::make_shared<const Data>(std::move(data));
    };
    if constexpr (detail::is_linear<T>) {
      fill(std::array{value.value()});
    } else {
      fill(value.values());
    }
  }

  /// An approximate value may have strayed outside the range of its type, and is then taken back to its end.
  [[nodiscard]] T decrypt_under(const TrlweKey<Ring>& key) const {
    std::vector<std::int64_t> values;
    const detail::LinearRange range = data().range;
    data().slots.for_each_phase(key, [&](std::uint64_t point) {
      const std::int64_t value = detail::linear_value(point, T::bits - data().step_bits) << data().step_bits;
      if (values.size() < data().size) values.push_back(std::clamp(value, range.low, range.high));
    });
    return detail::Access::construct<T>(range, std::move(values));
  }

  [[nodiscard]] const Data& data() const {
    if (!data_) throw EmptyError("an empty Ciphertext was used");
    return *data_;
  }

  std::shared_ptr<const Data> data_;
};

namespace detail {

template <AnyLinear T, class P>
struct Serializer<Ciphertext<T, P>> : SetSerializer<ObjectType::linear, P> {
  using Data = typename Ciphertext<T, P>::Data;
  static constexpr std::size_t each = is_linear<T> ? 1 : P::Ring::degree;

  static std::string name(bool is_vector, unsigned bits) {
    return (is_vector ? "LinearVector<" : "Linear<") + std::to_string(bits) + ">";
  }

  static void write(Writer& writer, const Ciphertext<T, P>& ciphertext) {
    const Data& data = ciphertext.data();
    for (const unsigned byte : {is_linear_vector<T> ? 1U : 0U, T::bits, static_cast<unsigned>(data.state)})
      writer.number(static_cast<std::uint8_t>(byte));
    if (data.state == LinearState::exact_in_steps) writer.number(static_cast<std::uint8_t>(data.step_bits));
    writer.number(std::uint64_t{data.size});
    for (const std::int64_t bound : {data.range.low, data.range.high}) writer.number(static_cast<std::uint64_t>(bound));
    data.slots.write(writer);
  }

  static Ciphertext<T, P> read(Reader& reader) {
    const bool is_vector = reader.number<std::uint8_t>() != 0;
    if (const unsigned bits = reader.number<std::uint8_t>(); is_vector != is_linear_vector<T> || bits != T::bits)
      throw WrongTypeError("expected an encrypted " + name(is_linear_vector<T>, T::bits) + ", found " +
                           name(is_vector, bits));
    const auto state = static_cast<LinearState>(reader.number<std::uint8_t>());
    const unsigned step_bits = state == LinearState::exact_in_steps ? reader.number<std::uint8_t>() : 0;
    const auto size = reader.number<std::uint64_t>();
    const LinearRange range{reader.number<std::int64_t>(), reader.number<std::int64_t>()};
    RoundedSlots<typename P::Ring> slots(reader, each, state == LinearState::fresh ? 64 : 1);
    const LinearRange all = LinearRange::of_bits(T::bits);
    const bool is_known = state == LinearState::exact_in_steps
                              ? is_linear<T> && step_bits > 0 && step_bits < T::bits && range.low == all.low
                              : state >= LinearState::fresh && state <= LinearState::approximate;
    if (!is_known || range.low < all.low || range.high < range.low || all.high < range.high || size > slots.size() ||
        slots.size() - size >= each || (is_linear<T> && size != 1))
      throw CorruptFileError("an encrypted " + name(is_vector, T::bits) +
                             " declares a size, a range or a noise that none has");
    return Ciphertext<T, P>(
        Data{reader.key_id(), static_cast<std::size_t>(size), state, range, std::move(slots), step_bits});
  }
};

}  // namespace detail
}  // namespace tfhepp2
