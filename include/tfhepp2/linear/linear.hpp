#pragma once

// Arithmetic on encrypted `Linear` values; see docs/values.md. Sums and clear factors take no bootstrap. An operation
// that could overflow throws `RangeError` and names the width that it needs. So does one whose noise would make an
// exact value inexact. Only the calls that say "approximate" make a value that is not exact.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include "tfhepp2/integer/ranges.hpp"
#include "tfhepp2/linear/linear_reading.hpp"

namespace tfhepp2 {

/// An encrypted `Linear`. It is no leaf of a record, and `evaluate` passes it as it is.
template <unsigned Bits, class P>
class Encrypted<Linear<Bits>, P> : public detail::isolated::NoBranching<Linear<Bits>> {
  static_assert(detail::takes_linear<P>);
  using Stored = Ciphertext<Linear<Bits>, P>;
  using Ring = typename P::Ring;

 public:
  Encrypted() = default;

  [[nodiscard]] bool empty() const noexcept { return !contents_.handle.value; }
  [[nodiscard]] const KeyId& key_id() const { return backend_of(contents_.handle).key_id; }

  /// Public bounds on its value.
  [[nodiscard]] std::int64_t low() const { return bounds().range.low; }
  [[nodiscard]] std::int64_t high() const { return bounds().range.high; }

  /// Whether it comes from a call that says "approximate". If so, `decrypt` refuses it.
  [[nodiscard]] bool is_approximate() const { return bounds().is_approximate; }

  /// By how much its decryption may differ from the same computation in the clear, but for the set's failure rate. It
  /// is 0 unless the value is approximate.
  [[nodiscard]] double error() const { return bounds().error(backend_of(contents_.handle).model); }

  /// `lookup_approximate` applies its function to a number in the range that is at most this far from the exact value.
  [[nodiscard]] double lookup_error() const {
    return detail::Reading(backend_of(contents_.handle).model, bounds()).error + bounds().misread;
  }

  /// The value as plain data, which `save` also uses. If it is pending, all that is pending runs. Each call masks the
  /// sample anew, and throws `RangeError` or `MissingKeyError` if its noise leaves no room for that.
  [[nodiscard]] Stored ciphertext() const {
    Trlwe<Ring> masked = sample();
    detail::mask_linear<P>(backend_of(contents_.handle), bounds(), masked, 1);
    return stored(masked, key_id());
  }

 private:
  friend detail::Access;

  explicit Encrypted(detail::LinearValue value) : contents_(std::move(value)) {}
  Encrypted(const detail::SharedRuntime& runtime, std::int64_t value) {
    Tlwe<Extracted<Ring>> sample;
    sample.body() = detail::linear_point(value, Bits);
    contents_ = {detail::linear_handle(runtime, sample), {Bits, {value, value}}};
  }
  Encrypted(const detail::SharedRuntime& runtime, const Stored& given) {
    const auto& data = given.data();
    const auto own = detail::LinearBounds::stored(Bits, data, noise::fresh<Ring>, backend_of(*runtime).model);
    contents_ = {detail::linear_handle(runtime, data.slots.extract(0)), own, own.deviation};
  }

  [[nodiscard]] const detail::LinearBounds& bounds() const {
    backend_of(contents_.handle);
    return contents_.bounds;
  }

  [[nodiscard]] Trlwe<Ring> sample() const {
    using Whole = Tlwe<Extracted<Ring>>;
    Trlwe<Ring> result;
    detail::unextract(result, detail::read_sample<Whole>(backend_of(contents_.handle),
                                                         settled_blocks(contents_.handle)[0].sample.get()));
    return result;
  }

  [[nodiscard]] Stored stored(const Trlwe<Ring>& whole, const KeyId& key) const {
    detail::RoundedSlots<Ring> slots(64);
    slots.append(whole, 1);
    return Stored(typename Stored::Data{key, 1, bounds().state(), detail::LinearRange::of_bits(Bits), std::move(slots),
                                        bounds().step_bits});
  }

  [[nodiscard]] Stored unreduced(const KeyId& client) const {
    const KeyId key = detail::shared_key(key_id(), client);
    return stored(sample(), key);
  }

  detail::LinearValue contents_;
};

namespace detail {

template <class A>
inline constexpr bool is_encrypted_linear = false;
template <unsigned Bits, class P>
inline constexpr bool is_encrypted_linear<Encrypted<Linear<Bits>, P>> = true;

template <class A>
concept SecretLinear = is_encrypted_linear<A>;

template <class R>
concept LinearList = IndexedRange<R> && SecretLinear<std::ranges::range_value_t<R>>;

/// Throws `RangeError` if it has more than 64 bits.
template <ClearInteger T>
std::int64_t linear_factor(const T& value) {
  if constexpr (NativeInteger<T> && integer_shape<T>.bits - (integer_shape<T>.is_signed ? 1 : 0) < 64) {
    return value;
  } else {
    return narrow_to<std::int64_t>(exact(value));
  }
}

template <SecretLinear A>
A sum_of_terms(std::initializer_list<LinearTerm> terms, std::int64_t constant = 0) {
  return Access::construct<A>(linear_sum(terms, constant));
}

template <SecretLinear A>
LinearTerm term_of(const A& x, std::int64_t weight) {
  return {&Access::contents(x), weight};
}

/// The sum of each element times `weight(i)`.
template <LinearList R>
auto weighted_sum(const char* what, const R& values, FunctionRef<std::int64_t(std::size_t)> weight) {
  const auto elements = map_list(values, std::identity{});
  if (elements.empty()) throw SizeError(std::string(what) + ": the range is empty");
  const auto terms = map_indices(elements.size(), [&](std::size_t i) { return term_of(elements[i], weight(i)); });
  return Access::construct<std::ranges::range_value_t<R>>(linear_sum(terms, 0));
}

template <class Out, class P>
auto linear_lookup(const LinearValue& x, LinearFunction function) {
  if constexpr (is_linear<Out>) {
    return Access::construct<Encrypted<Out, P>>(linear_table(x, function, Out::bits));
  } else {
    static_assert(std::same_as<Out, bool> || is_small<Out>,
                  "a table on a Linear gives a Linear, a bool or a Small: write lookup<Linear<Bits>>(x, f)");
    return Access::construct<Encrypted<Out, P>>(linear_block_table(x, function, word_type<Out>));
  }
}

}  // namespace detail

template <detail::SecretLinear A>
A operator+(const A& a, const A& b) {
  return detail::sum_of_terms<A>({detail::term_of(a, 1), detail::term_of(b, 1)});
}
template <detail::SecretLinear A>
A operator-(const A& a, const A& b) {
  return detail::sum_of_terms<A>({detail::term_of(a, 1), detail::term_of(b, -1)});
}
template <detail::SecretLinear A>
A operator-(const A& a) {
  return detail::sum_of_terms<A>({detail::term_of(a, -1)});
}

template <detail::SecretLinear A, detail::ClearInteger T>
A operator+(const A& a, const T& b) {
  return detail::sum_of_terms<A>({detail::term_of(a, 1)}, detail::linear_factor(b));
}
template <detail::ClearInteger T, detail::SecretLinear A>
A operator+(const T& a, const A& b) {
  return b + a;
}
template <detail::SecretLinear A, detail::ClearInteger T>
A operator-(const A& a, const T& b) {
  return a + -Int128{detail::linear_factor(b)};
}
template <detail::ClearInteger T, detail::SecretLinear A>
A operator-(const T& a, const A& b) {
  return detail::sum_of_terms<A>({detail::term_of(b, -1)}, detail::linear_factor(a));
}
template <detail::SecretLinear A, detail::ClearInteger T>
A operator*(const A& a, const T& b) {
  return detail::sum_of_terms<A>({detail::term_of(a, detail::linear_factor(b))});
}
template <detail::ClearInteger T, detail::SecretLinear A>
A operator*(const T& a, const A& b) {
  return b * a;
}

template <detail::SecretLinear A, class B>
  requires std::same_as<B, A> || detail::ClearInteger<B>
A& operator+=(A& a, const B& b) {
  return a = a + b;
}
template <detail::SecretLinear A, class B>
  requires std::same_as<B, A> || detail::ClearInteger<B>
A& operator-=(A& a, const B& b) {
  return a = a - b;
}
template <detail::SecretLinear A, detail::ClearInteger T>
A& operator*=(A& a, const T& b) {
  return a = a * b;
}

/// These are as for integers, and throw `SizeError` on an empty range and on lengths that disagree.
template <detail::LinearList R>
auto sum(const R& values) {
  return detail::weighted_sum("sum", values, [](std::size_t) { return 1; });
}

template <detail::LinearList R, detail::ClearRange W>
auto dot(const R& values, const W& weights) {
  const auto factors = detail::map_list(weights, [](const auto& weight) { return detail::linear_factor(weight); });
  detail::require_size("dot", factors.size(), detail::length_of(values));
  return detail::weighted_sum("dot", values, [&](std::size_t i) { return factors[i]; });
}

template <std::ranges::input_range M, detail::LinearList R>
  requires detail::ClearRange<std::ranges::range_value_t<M>>
auto matrix_product(const M& matrix, const R& vector) {
  return detail::as_one_program(
      [&] { return detail::map_list(matrix, [&](const auto& row) { return dot(vector, row); }); });
}

/// Applies a callable exactly. It is called on every `std::int64_t` of the range, and its result is rounded. `Out` is a
/// narrow `Linear`, or by default the `bool` or `Small` that it returns. A range of up to 8 numbers takes one
/// bootstrap. A larger one takes one for each three or four bits of the range, for each place where the result changes.
///
/// Throws `RangeError` if a result does not fit or would not be exact, if the range has over 2^24 numbers, or if the
/// result changes over 32 times.
template <class Out = void, unsigned Bits, class P, std::invocable<std::int64_t> Function>
auto lookup(const Encrypted<Linear<Bits>, P>& x, const Function& function) {
  using Result =
      typename detail::FirstNotVoid<Out,
                                    std::remove_cvref_t<std::invoke_result_t<const Function&, std::int64_t>>>::Type;
  return detail::linear_lookup<Result, P>(detail::Access::contents(x),
                                          [&](std::int64_t value) { return static_cast<double>(function(value)); });
}

/// Applies a callable to the top bits of a value, in one bootstrap. It gets a `std::int64_t` within `x.lookup_error()`
/// of the value, and its result is rounded to the `Linear` type `Out`, which is approximate. Throws `RangeError` if a
/// result does not fit.
template <class Out, unsigned Bits, class P, std::invocable<std::int64_t> Function>
Encrypted<Out, P> lookup_approximate(const Encrypted<Linear<Bits>, P>& x, const Function& function) {
  static_assert(detail::is_linear<Out>,
                "only a Linear can be approximate: write lookup_approximate<Linear<Bits>>(x, f)");
  return detail::Access::construct<Encrypted<Out, P>>(detail::approximate_table(
      detail::Access::contents(x), [&](std::int64_t value) { return static_cast<double>(function(value)); },
      Out::bits));
}

/// To a narrower `Linear`, for no bootstrap, which throws `RangeError` unless the range and the noise fit. Or to an
/// integer type, wrapped, for about two bootstraps a bit of its range, which throws `ApproximateError` unless the value
/// is exact.
template <class To, unsigned Bits, class P>
Encrypted<To, P> cast(const Encrypted<Linear<Bits>, P>& x) {
  using namespace detail;
  if constexpr (is_linear<To>) {
    static_assert(To::bits <= Bits, "a Linear cannot become wider: encrypt it at the width that the computation needs");
    return Access::construct<Encrypted<To, P>>(narrowed(Access::contents(x), To::bits));
  } else {
    static_assert(ClearInteger<To>,
                  "a Linear converts to an integer type or to a narrower Linear; lookup gives a bool");
    return Access::construct<Encrypted<To, P>>(linear_to_blocks(Access::contents(x), word_type<To>));
  }
}

/// From an integer or a flag, for a bootstrap to four bits. Throws `RangeError` unless that is exact, which allows
/// 7 bits.
template <class To, detail::Integral T, class P>
  requires detail::is_linear<To>
Encrypted<To, P> cast(const Encrypted<T, P>& x) {
  return detail::Access::construct<Encrypted<To, P>>(linear_from_blocks(detail::Access::handle(x), To::bits, false));
}

/// From an integer or a flag to a `Linear` of any width, which is approximate.
template <class To, detail::Integral T, class P>
  requires detail::is_linear<To>
Encrypted<To, P> approximate(const Encrypted<T, P>& x) {
  return detail::Access::construct<Encrypted<To, P>>(linear_from_blocks(detail::Access::handle(x), To::bits, true));
}

}  // namespace tfhepp2
