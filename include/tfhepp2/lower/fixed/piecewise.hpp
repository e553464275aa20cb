#pragma once

// A smooth function of an unsigned numeral, as a polynomial on each of up to 256 pieces. The top bits read the
// coefficients from a clear table, and Horner's rule runs on the rest.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "tfhepp2/lower/fixed/short_product.hpp"
#include "tfhepp2/lower/tables/clear_lists.hpp"

namespace tfhepp2::detail {

/// A function on the values of a numeral, in units of the result's last place.
struct Curve {
  FunctionRef<double(double)> value;
  /// Whether the piece that starts at a number is ever asked for.
  FunctionRef<bool(double)> is_needed;
  /// In the complex plane, within `radius` of any point of a needed piece, it stays within `bound` of some constant.
  double radius;
  double bound;
};

/// A numeral with so many more bits after the point.
struct Guarded {
  Numeral numeral;
  unsigned guard_bits;
};

/// The coefficients of the polynomial that meets a function at the Chebyshev points of [0, 1], from the constant up.
TFHEPP2_RARE inline LeanVector<double> interpolate(FunctionRef<double(double)> function, std::size_t degree) {
  LeanVector<double> points;
  LeanVector<double> coefficients;
  for (std::size_t i = 0; i <= degree; ++i) {
    points.push_back(
        (1 - std::cos(std::numbers::pi * static_cast<double>(2 * i + 1) / static_cast<double>(2 * degree + 2))) / 2);
    coefficients.push_back(function(points[i]));
  }
  for (std::size_t order = 1; order <= degree; ++order) {  // Newton's divided differences
    for (std::size_t i = degree; i >= order; --i)
      coefficients[i] = (coefficients[i] - coefficients[i - 1]) / (points[i] - points[i - order]);
  }
  for (std::size_t order = degree; order-- > 0;) {  // multiplied out
    for (std::size_t i = order; i < degree; ++i) coefficients[i] -= points[order] * coefficients[i + 1];
  }
  return coefficients;
}

/// The curve plus 1/2, so that cutting off the guard bits rounds it. Before that, its error is at most 3/8 less half
/// of the last guard bit, which is left for the caller.
///
/// By Cauchy's estimate, interpolation of degree d on a piece of width h is off by at most 2 bound (h / 4 radius)^(d +
/// 1), and the degree is raised until that is 1/8. In guard units, each coefficient is off by 1/2 and each product by
/// 3/4, which makes (5 d + 2) / 4. With the caller's 1/2 that must stay within a quarter of the last place.
TFHEPP2_RARE inline Guarded piecewise(Builder& builder, const Numeral& x, const Curve& curve) {
  const std::size_t rest_digits = x.digits.size() - std::min<std::size_t>(x.digits.size(), 4);
  const auto rest_bits = static_cast<unsigned>(2 * rest_digits);
  const Numeral rest{{x.digits.begin(), x.digits.begin() + rest_digits}, {rest_bits, false}};
  const Numeral piece{{x.digits.begin() + rest_digits, x.digits.end()}, {x.shape.bits - rest_bits, false}};
  const double width = std::ldexp(1.0, static_cast<int>(rest_bits));

  std::size_t degree = 0;
  const double ratio = width / (4 * curve.radius);
  double error = 2 * curve.bound * ratio;
  for (; rest_bits > 0 && error > 0.125; ++degree) error *= ratio;
  const unsigned guard_bits = 5 * degree + 4 <= 16 ? 4 : 5 * degree + 4 <= 64 ? 6 : 8;

  LeanVector<LeanVector<double>> pieces;
  for (std::size_t i = 0; i >> piece.shape.bits == 0; ++i) {
    const double start = static_cast<double>(i) * width;
    const auto on_piece = [&](double t) {
      return std::ldexp(curve.value(start + (rest_bits > 0 ? t * width : 0)) + 0.5, static_cast<int>(guard_bits));
    };
    pieces.push_back(curve.is_needed(start) ? interpolate(on_piece, degree) : LeanVector<double>(degree + 1));
  }

  // The rest is below 1, so a step of Horner's rule is at most the sum of the sizes of its coefficients, and its
  // errors, which are 1/2 + 3/4 for each.
  LeanVector<double> sizes(pieces.size());
  Numeral sum;
  for (std::size_t power = degree + 1; power-- > 0;) {
    double largest = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i)
      largest = std::max(largest, sizes[i] += std::abs(pieces[i][power]) + 1.25);
    const IntegerShape shape = WideInteger::of(-std::llround(largest) - 2).shape();
    ClearDigits rows(shape);
    for (const LeanVector<double>& coefficients : pieces)
      rows.push_back(WideInteger::of(std::llround(coefficients[power])));
    const Numeral coefficient = clean_digits(builder, read_rows(builder, rows, piece));
    sum = power == degree ? coefficient : short_product(builder, sum, rest, rest_bits, shape, &coefficient);
  }
  return {sum, guard_bits};
}

}  // namespace tfhepp2::detail
