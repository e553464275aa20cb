#pragma once

// The library's FFT, one polynomial at a time.

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/params/noise_model.hpp"
#include "tfhepp2/poly/decomposition.hpp"
#include "tfhepp2/poly/polynomial.hpp"
#include "tfhepp2/simd/dispatch.hpp"

namespace tfhepp2 {

namespace noise {

/// The variance that the FFT adds to a coefficient of a sum of products, over its mean square before it is taken
/// modulo 1. A product of a uniform torus polynomial by an integer one p has the mean square |p|^2 / 12.
template <std::size_t N>
inline constexpr double spectrum_product = detail::fft_error(N);

}  // namespace noise

/// A real polynomial modulo X^N + 1 in the Fourier domain, where a product takes N / 2 complex multiplications. A new
/// one is zero. Its form is opaque, belongs to one SIMD path and is never saved.
///
/// Outputs may be inputs. Spectra that meet must be of one path, or else `RangeError` is thrown.
template <std::size_t N>
class Spectrum {
  static_assert(detail::valid_degree<N>);

 public:
  explicit Spectrum(Simd simd = default_simd()) : simd_(simd) { detail::require_supported(simd); }

  [[nodiscard]] Simd simd() const { return simd_; }

  Spectrum& operator+=(const Spectrum& other) { return add(other, 1); }
  Spectrum& operator-=(const Spectrum& other) { return add(other, -1); }

  /// Transforms a polynomial on the torus of 32 or 64 bits, whose coefficients count from -1/2 to 1/2.
  template <class T>
  friend void to_fourier(Spectrum& out, const Polynomial<T, N>& in, Workspace& workspace) {
    out.transform(in.words().data(), unit<T>(), workspace);
  }

  /// Transforms a polynomial of integers. Throws `SizeError` unless there are N.
  friend void to_fourier(Spectrum& out, std::span<const std::int32_t> in, Workspace& workspace) {
    detail::require_size("to_fourier", in.size(), N);
    out.transform(in.data(), 1, workspace);
  }

  /// Transforms back, modulo 1. The coefficients must be below 2^50 in size. Rounds to multiples of 2^-51 or of the
  /// word.
  template <class T>
  friend void from_fourier(Polynomial<T, N>& out, const Spectrum& in, Workspace& workspace) {
    static_cast<void>(unit<T>());
    const auto scratch = workspace.borrow<double>(scratch_size);
    out.set_zero();
    in.run([&](auto path) { add_spectrum<N>(path, out.words().data(), in.points_.data(), scratch.data()); });
  }

  friend void multiply(Spectrum& out, const Spectrum& a, const Spectrum& b) { out.template product<false>(a, b); }
  /// out += a b.
  friend void multiply_add(Spectrum& out, const Spectrum& a, const Spectrum& b) { out.template product<true>(a, b); }

 private:
  static constexpr std::size_t scratch_size = detail::MatrixShape<N, 1, 1>::scratch_size;

  template <class T>
  static constexpr double unit() {
    static_assert(std::is_same_v<T, std::uint32_t> || std::is_same_v<T, std::uint64_t>,
                  "a Spectrum takes torus words of 32 or 64 bits");
    return detail::exp2(-8.0 * sizeof(T));
  }

  template <class Kernel>
  void run(const Kernel& kernel) const {
    const detail::DefaultFloatingPoint environment;
    detail::dispatch(simd_, kernel);
  }

  void require_same_path(const Spectrum& other) const {
    if (other.simd_ != simd_) throw RangeError("spectra of different SIMD paths were mixed");
  }

  template <class Integer>
  void transform(const Integer* coefficients, double scale, Workspace& workspace) {
    const auto scratch = workspace.borrow<double>(scratch_size);
    run([&](auto path) { write_spectrum<N>(path, points_.data(), coefficients, scale, scratch.data()); });
  }

  Spectrum& add(const Spectrum& other, double sign) {
    require_same_path(other);
    run([&](auto path) { combine_rows(path, points_.data(), points_.data(), 1.0, other.points_.data(), sign, N); });
    return *this;
  }

  template <bool Adds>
  void product(const Spectrum& a, const Spectrum& b) {
    require_same_path(a);
    require_same_path(b);
    run([&](auto path) { multiply_spectra<N, Adds>(path, points_.data(), a.points_.data(), b.points_.data()); });
  }

  detail::Buffer<double> points_{N};
  Simd simd_;
};

/// Writes the `G::levels` polynomials of the digits of `in`, the most significant first, as `decompose` gives them for
/// each word. Throws `SizeError` unless they fill `digits`.
template <class G, class T, std::size_t N>
void decompose(std::span<std::int32_t> digits, const Polynomial<T, N>& in, Simd simd = default_simd()) {
  static_assert(detail::GadgetTraits<G, T>::value.base_bits <= 31,
                "the digits of a polynomial must fit in 32-bit integers");
  detail::require_size("decompose", digits.size(), G::levels * N);
  detail::require_supported(simd);
  if constexpr (std::is_same_v<T, std::uint32_t> || std::is_same_v<T, std::uint64_t>) {
    detail::dispatch(
        simd, [&](auto path) { decompose_words<N, G::base_bits, G::levels>(path, digits.data(), in.words().data()); });
  } else {
    detail::decompose_polynomials<G, N>(digits.data(), std::span<const T>(in.words()),
                                        [](auto digit) { return static_cast<std::int32_t>(digit); });
  }
}

}  // namespace tfhepp2
