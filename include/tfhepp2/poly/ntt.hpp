#pragma once

#include <cstddef>
#include <span>

#include "tfhepp2/poly/engine.hpp"
#include "tfhepp2/simd/ntt.hpp"

namespace tfhepp2::detail {

template <class T, std::size_t N, class G, std::size_t Inputs, std::size_t Columns>
class Engine<backend::Ntt, T, N, G, Inputs, Columns> {
  using Shape = MatrixShape<N, Inputs * G::levels, Columns>;

 public:
  using Element = typename T::Word;
  static constexpr std::size_t size = Shape::size;

  Engine(Simd simd, Workspace& workspace)
      : simd_(simd), scratch_(workspace.borrow<Element>((Shape::rows + Columns + 1) * N)) {}

  void set_entry(Element* matrix, std::size_t row, std::size_t column, const T* polynomial) {
    dispatch_modulo<T>(simd_, [&](auto path) {
      transform_modular_entry<Shape>(path, matrix, row, column, polynomial, scratch_.data());
    });
  }

  void add_product(T* out, const T* in, const Element* matrix, Upcoming upcoming) {
    run(out, in, nullptr, 1, matrix, upcoming);
  }

  /// out += sum over m of (X^exponents[m] - 1) (digits of in) matrices[m], for adjacent matrices.
  template <std::size_t Most>
  void add_unfolded_product(T* out, const T* in, std::span<const std::size_t> exponents, const Element* matrices,
                            Upcoming upcoming) {
    run(out, in, exponents.data(), exponents.size(), matrices, upcoming);
  }

 private:
  void run(T* out, const T* in, const std::size_t* exponents, std::size_t count, const Element* matrices,
           Upcoming upcoming) {
    dispatch_modulo<T>(simd_, [&](auto path) {
      add_modular_products<Shape, G::base_bits, G::levels>(path, out, in, exponents, count, matrices, upcoming,
                                                           scratch_.data());
    });
  }

  Simd simd_;
  Workspace::Loan<Element> scratch_;
};

}  // namespace tfhepp2::detail
