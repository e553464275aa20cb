#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/params/concepts.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2::detail {

/// How a back end multiplies the gadget digits of `Inputs` polynomials by a matrix of `Inputs * G::levels` rows and
/// `Columns` columns of torus polynomials. An engine is a local variable of one thread, borrows its scratch from a
/// workspace, and has:
///
/// - `Element` and `size`: a matrix in the back end's own form is `size` elements;
/// - `set_entry(matrix, row, column, polynomial)`;
/// - `add_product(out, in, matrix, upcoming)`: adds the `Columns` results to `out`, which may be `in`, and may prefetch
///   `upcoming` meanwhile. An inexact back end also takes 32-bit words where the torus has 64 bits.
template <class Backend, class Torus, std::size_t N, class G, std::size_t Inputs, std::size_t Columns>
class Engine {
  static_assert(always_false<Backend>,
                "backend::Fftw needs #include <tfhepp2/poly/fftw.hpp> and the target tfhepp2::fftw");
};

template <class Torus, std::size_t N, class G, std::size_t Inputs, std::size_t Columns>
class Engine<backend::Fft, Torus, N, G, Inputs, Columns> {
  using Shape =
      MatrixShape<N, Inputs * G::levels, Columns, GadgetTraits<G, Torus>::value.key_words == KeyWords::trimmed>;

 public:
  using Element = double;
  static constexpr std::size_t size = Shape::size;

  Engine(Simd simd, Workspace& workspace)
      : simd_(simd),
        scratch_(workspace.borrow<double>(Shape::scratch_size)),
        digits_(workspace.borrow<std::int32_t>(G::levels * N)) {}

  void set_entry(double* matrix, std::size_t row, std::size_t column, const Torus* polynomial) {
    constexpr double unit = exp2(-Arithmetic<Torus>::modulus_bits);
    dispatch(simd_,
             [&](auto path) { transform_entry<Shape>(path, matrix, row, column, polynomial, unit, scratch_.data()); });
  }

  template <class Word>
  void add_product(Word* out, const Word* in, const double* matrix, Upcoming upcoming) {
    product(out, out, Factors<Word, 1>{{in}}, matrix, upcoming);
  }

  /// out = base + (digits of in) matrix, for `Factors` or a `Turned`, which are made in the pass that decomposes them.
  template <class Word, class In>
  void product(Word* out, const Word* base, const In& in, const double* matrix, Upcoming upcoming) {
    dispatch(simd_, [&](auto path) {
      matrix_product<Shape, G::base_bits, G::levels>(path, out, base, in, matrix, upcoming, digits_.data(),
                                                     scratch_.data());
    });
  }

  /// words += (digits of (X^exponent - 1) words) matrix.
  template <class Word>
  void add_rotated_product(Word* words, std::size_t exponent, const double* matrix, Upcoming upcoming) {
    product(words, words, Turned<Word>{words, exponent}, matrix, upcoming);
  }

  /// out += sum over m of (X^exponents[m] - 1) (digits of in) matrices[m], for at most `Most` adjacent matrices.
  template <std::size_t Most, class Word>
  void add_unfolded_product(Word* out, const Word* in, std::span<const std::size_t> exponents, const double* matrices,
                            Upcoming upcoming) {
    dispatch(simd_, [&](auto path) {
      add_monomial_products<Shape, G::base_bits, G::levels, Most>(path, out, in, exponents.data(), exponents.size(),
                                                                  matrices, upcoming, digits_.data(), scratch_.data());
    });
  }

  /// How many of so many samples can go abreast through unfolded steps of `Count` matrices.
  template <std::size_t Count>
  [[nodiscard]] std::size_t most_abreast(std::size_t samples) const {
    std::size_t lanes = 0;
    dispatch(simd_, [&](auto path) { lanes = lanes_abreast<Shape, Count>(path); });
    return lanes == 0 ? 0 : samples / lanes * lanes;
  }

  /// Rearranges so many samples to go abreast, or `Back`.
  template <bool Back, class Word>
  void line_up(Word* words, std::size_t samples, Workspace& workspace) const {
    const auto copy = workspace.borrow<Word>(std::min(samples, most_lanes) * Columns * N);
    dispatch(simd_, [&](auto path) { line_up_samples<N, Back>(path, words, samples, Columns * N, copy.data()); });
  }

  /// One step for each sample that is lined up, with `Count` exponents of its own.
  template <std::size_t Count, class Word>
  void add_products_abreast(Word* words, std::size_t samples, const std::size_t* exponents, const double* matrices,
                            Workspace& workspace) const {
    dispatch(simd_, [&](auto path) {
      if constexpr (constexpr std::size_t lanes = lanes_abreast<Shape, Count>(decltype(path){}); lanes > 0) {
        const auto scratch = workspace.borrow<double>(std::min(samples, lanes) * Shape::scratch_size);
        for (std::size_t c = 0; c < samples; c += lanes) {
          add_group_products<Shape, G::base_bits, G::levels, Count>(path, words + c * Columns * N,
                                                                    exponents + c * Count, matrices, scratch.data());
        }
      }
    });
  }

  /// As `add_unfolded_product` for `Count` matrices, and `Parts` samples that stand for one of as many times the
  /// degree.
  template <std::size_t Count, std::size_t Parts, class Word>
    requires(!Shape::trimmed)
  void add_extended_product(Word* words, const std::size_t* exponents, const double* matrices, Upcoming upcoming,
                            Workspace& workspace) {
    const auto scratch = workspace.borrow<double>(Parts * Shape::scratch_size);
    dispatch(simd_, [&](auto path) {
      add_extended_products<Shape, G::base_bits, G::levels, Count, Parts>(path, words, exponents, matrices, upcoming,
                                                                          digits_.data(), scratch.data());
    });
  }

  /// out += digits * matrix, for a polynomial of small numbers in place of each row's digits.
  void add_digit_product(Torus* out, const std::int32_t* digits, const double* matrix) {
    dispatch(simd_, [&](auto path) { add_plain_product<Shape>(path, out, digits, matrix, scratch_.data()); });
  }

 private:
  DefaultFloatingPoint environment_;
  Simd simd_;
  Workspace::Loan<double> scratch_;
  Workspace::Loan<std::int32_t> digits_;
};

}  // namespace tfhepp2::detail
