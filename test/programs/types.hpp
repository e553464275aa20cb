#pragma once

// The types of the programs, each between its clear form and its numbers.

#include <tfhepp2/tfhepp2.hpp>

#include <bit>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "program.hpp"

namespace programs {

using namespace tfhepp2;

struct Row {
  UInt<3> key;
  Text<2> name;
  std::int16_t amount = 0;
  bool flag = false;
};
TFHEPP2_RECORD(Row, key, name, amount, flag);

/// `read` makes a T of the numbers at `next`, and moves on.
template <class T>
struct Codec;

/// For a type of one leaf, whose codec has `leaf`, `from` and `to`.
template <class T>
struct OneLeaf {
  static std::vector<Leaf> leaves() { return {Codec<T>::leaf}; }
  static T read(const Number*& next) { return Codec<T>::from(*next++); }
  static void write(Numbers& numbers, const T& value) { numbers.push_back(Codec<T>::to(value)); }
};

template <class T>
struct NativeLeaf : OneLeaf<T> {
  static T from(Number number) { return static_cast<T>(number); }
  static Number to(const T& value) { return static_cast<Number>(value); }
};

template <>
struct Codec<bool> : NativeLeaf<bool> {
  static constexpr Leaf leaf{Leaf::flag, 1, false};
  static std::string name() { return "bool"; }
};

template <>
struct Codec<Number> : NativeLeaf<Number> {
  static constexpr Leaf leaf{Leaf::literal};
  static std::string name() { return {}; }
};

template <std::integral T>
  requires(sizeof(T) <= 8)
struct Codec<T> : NativeLeaf<T> {
  static constexpr Leaf leaf{Leaf::integer, 8 * sizeof(T), std::numeric_limits<T>::is_signed};
  static std::string name() { return (leaf.is_signed ? "std::int" : "std::uint") + std::to_string(leaf.bits) + "_t"; }
};

template <unsigned Bits, bool Signed>
struct Codec<FixedInt<Bits, Signed>> : NativeLeaf<FixedInt<Bits, Signed>> {
  static constexpr Leaf leaf{Leaf::integer, Bits, Signed};
  static std::string name() { return (Signed ? "Int<" : "UInt<") + std::to_string(Bits) + ">"; }
};

template <unsigned Bits>
struct Codec<Small<Bits>> : OneLeaf<Small<Bits>> {
  static constexpr Leaf leaf{Leaf::integer, Bits, false};
  static std::string name() { return "Small<" + std::to_string(Bits) + ">"; }
  static Small<Bits> from(Number number) { return Small<Bits>(static_cast<unsigned>(number)); }
  static Number to(Small<Bits> value) { return value.value(); }
};

template <class T>
struct Codec<Addend<T>> : OneLeaf<Addend<T>> {
  static constexpr Leaf leaf = Codec<T>::leaf;
  static std::string name() { return "Addend<" + Codec<T>::name() + ">"; }
  static Addend<T> from(Number number) { return {Codec<T>::from(number)}; }
  static Number to(Addend<T> value) { return Codec<T>::to(value.value); }
};

/// It never wraps, so its leaf is wider than it can get.
template <unsigned Bits>
struct Codec<Linear<Bits>> : OneLeaf<Linear<Bits>> {
  static constexpr Leaf leaf{};
  static std::string name() { return "Linear<" + std::to_string(Bits) + ">"; }
  static Number to(const Linear<Bits>& value) { return value.value(); }
};

template <unsigned Whole, unsigned Fraction>
struct Codec<Fixed<Whole, Fraction>> : OneLeaf<Fixed<Whole, Fraction>> {
  using T = Fixed<Whole, Fraction>;
  static constexpr Leaf leaf{Leaf::fixed, Whole + Fraction, true, Fraction};
  static std::string name() { return "Fixed<" + std::to_string(Whole) + ", " + std::to_string(Fraction) + ">"; }
  static T from(Number number) { return T::from_raw(typename T::Raw(number)); }
  static Number to(const T& value) { return static_cast<Number>(value.raw()); }
};

/// Its number is its bits.
template <>
struct Codec<float> : OneLeaf<float> {
  static constexpr Leaf leaf{Leaf::integer, 32, true};
  static std::string name() { return "std::bit_cast<float>"; }
  static float from(Number number) { return std::bit_cast<float>(static_cast<std::int32_t>(number)); }
  static Number to(float value) { return std::bit_cast<std::int32_t>(value); }
};

using Money = Decimal<4, 2>;

template <>
struct Codec<Money> : OneLeaf<Money> {
  static constexpr Leaf leaf{Leaf::integer, 15, true};
  static std::string name() { return "Money::from_raw"; }
  static Money from(Number number) { return Money::from_raw(Money::Raw(number)); }
  static Number to(const Money& value) { return static_cast<Number>(value.raw()); }
};

enum class Colour : std::int8_t {};

template <>
struct Codec<Colour> : NativeLeaf<Colour> {
  static constexpr Leaf leaf = Codec<std::int8_t>::leaf;
  static std::string name() { return "Colour"; }
};

using Days = std::chrono::duration<std::int16_t, std::chrono::days::period>;
using Weeks = std::chrono::duration<std::int16_t, std::chrono::weeks::period>;

template <class Period>
struct Codec<std::chrono::duration<std::int16_t, Period>> : OneLeaf<std::chrono::duration<std::int16_t, Period>> {
  using T = std::chrono::duration<std::int16_t, Period>;
  static constexpr Leaf leaf = Codec<std::int16_t>::leaf;
  static std::string name() { return std::same_as<T, Days> ? "Days" : "Weeks"; }
  static T from(Number number) { return T(static_cast<std::int16_t>(number)); }
  static Number to(const T& value) { return value.count(); }
};

template <>
struct Codec<double> : OneLeaf<double> {
  static constexpr Leaf leaf{Leaf::fixed, 20, true, real_fraction};
  static std::string name() { return {}; }
  static double from(Number number) { return static_cast<double>(number) / (1U << real_fraction); }
};

template <std::size_t Capacity>
struct Codec<Text<Capacity>> : OneLeaf<Text<Capacity>> {
  static constexpr Leaf leaf{Leaf::text, 8 * Capacity, false};
  static std::string name() { return "Text<" + std::to_string(Capacity) + ">"; }
  static Text<Capacity> from(Number number) { return string_of(number); }
  static Number to(const Text<Capacity>& value) { return number_of(value); }
};

template <>
struct Codec<Row> {
  static std::string name() { return "Row"; }
  static std::vector<Leaf> leaves() {
    return {Codec<UInt<3>>::leaf, Codec<Text<2>>::leaf, Codec<std::int16_t>::leaf, Codec<bool>::leaf};
  }
  static Row read(const Number*& next) {
    return {Codec<UInt<3>>::read(next), Codec<Text<2>>::read(next), Codec<std::int16_t>::read(next),
            Codec<bool>::read(next)};
  }
  static void write(Numbers& numbers, const Row& row) {
    numbers.insert(numbers.end(), {static_cast<Number>(row.key), number_of(row.name), row.amount, row.flag ? 1 : 0});
  }
};

/// A vector is the clear form of an `Array`.
inline constexpr std::size_t array_size = 6;

template <class T>
struct Codec<std::vector<T>> {
  static std::string name() { return "std::vector<" + Codec<T>::name() + ">"; }
  static std::vector<Leaf> leaves() { return {array_size, Codec<T>::leaf}; }
  static std::vector<T> read(const Number*& next) {
    std::vector<T> values(array_size);
    for (T& value : values) value = Codec<T>::read(next);
    return values;
  }
  static void write(Numbers& numbers, const std::vector<T>& values) {
    for (const T& value : values) Codec<T>::write(numbers, value);
  }
};

template <class... T>
struct Types {};

// Each further type adds seconds of compiling.
inline constexpr Types<UInt<1>, UInt<3>, Int<5>, std::uint8_t, std::int16_t, std::uint32_t, std::int64_t> integers;
inline constexpr Types<Int<5>, std::uint8_t> few_integers;
inline constexpr Types<bool> flags;
inline constexpr Types<Small<3>, Small<4>> smalls;
inline constexpr Types<Addend<std::uint8_t>, Addend<std::int16_t>> addends;
inline constexpr Types<Linear<7>, Linear<16>, Linear<32>> linears;
inline constexpr Types<Fixed<4, 3>, Fixed<8, 8>> reals;
inline constexpr Types<Text<2>, Text<5>> texts;
inline constexpr Types<float, Money, Colour, Days, Weeks> coded;
inline constexpr Types<Row> rows;
inline constexpr Types<std::vector<Int<5>>, std::vector<std::uint8_t>> arrays;

template <class... A, class... B>
constexpr Types<A..., B...> operator+(Types<A...> /*first*/, Types<B...> /*second*/) {
  return {};
}

}  // namespace programs
