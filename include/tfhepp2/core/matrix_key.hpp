#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/core/fourier.hpp"
#include "tfhepp2/core/seeded_rows.hpp"
#include "tfhepp2/core/trgsw.hpp"

namespace tfhepp2::detail {

/// `Groups` TRLevs as one matrix, which multiplies the digits of as many polynomials and sums the products.
template <class Ring, class G, std::size_t Groups>
class FourierMatrix : public FourierRows<FourierMatrix<Ring, G, Groups>, Ring, G, Groups> {
  using Base = FourierRows<FourierMatrix, Ring, G, Groups>;

 public:
  explicit FourierMatrix(Base rows) : Base(std::move(rows)) {}
};

/// The stored form of a key that is `Count` TRLevs. `Derived` has the constructor from a mask seed.
template <class Derived, class Ring, class G, std::size_t Count, bool TakesPrimes = false>
class SeededTrlevs : public SeededSamples<Ring, Count * RingGadgetTraits<G, Ring>::value.levels> {
  static_assert(TakesPrimes || TorusWord<typename Ring::Torus>, "this key needs a ring on the torus");
  using Base = SeededSamples<Ring, Count * G::levels>;

 public:
  using Base::Base;

 protected:
  /// `write(message, index)` writes the integer polynomial m of a TRLev, and returns a place: k for a TRLev of m, or
  /// u < k for one of -S_u m.
  template <class Write>
  static Derived encrypt(const TrlweKey<Ring>& key, Random& random, Workspace& workspace, const Write& write) {
    const auto entropy = Entropy::draw(random);
    Derived rows(entropy.mask);
    encrypt_rows<Ring>(rows, key, entropy, workspace, [&] {
      return [&, message = SecretBuffer<std::int32_t>(Ring::degree)](auto plain, std::size_t row) mutable {
        const std::size_t place = write(message.span(), row / G::levels);
        add_gadget_row<Ring, G>(plain, message.span(), place * G::levels + row % G::levels);
      };
    });
    return rows;
  }
};

/// Writes -S_u, for the polynomials S_u of a ring secret.
template <class Ring>
void negate_secret(std::span<std::int32_t> out, const TrlweKey<Ring>& key, std::size_t u) {
  const auto* secret = key.extracted().coefficients().data() + u * Ring::degree;
  std::transform(secret, secret + Ring::degree, out.begin(), [](std::int32_t s) { return -s; });
}

/// The expanded form of `SeededTrlevs`: `Count` matrices of `Groups` TRLevs each. Immutable, so threads may share it.
template <class Ring, class G, std::size_t Groups, std::size_t Count>
class MatrixKey {
  using Matrix = FourierMatrix<Ring, G, Groups>;

 public:
  static constexpr std::size_t memory_bytes = Count * Matrix::memory_bytes;

  [[nodiscard]] Simd simd() const { return matrix(0).simd(); }

  /// out += the digits of the `Groups` polynomials at `in`, times matrix `index`. `in` may lie within `out`.
  /// It fetches `upcoming` meanwhile, or else the next matrix.
  friend void add_key_product(typename Ring::Torus* out, const MatrixKey& key, std::size_t index,
                              const typename Ring::Torus* in, Workspace& workspace,
                              std::optional<Upcoming> upcoming = {}) {
    const Matrix& matrix = key.matrix(index);
    typename Matrix::Multiplier(matrix.simd(), workspace)
        .add_product(out, in, matrix_of(matrix), upcoming.value_or(upcoming_after(matrix, 1, 0, 1)));
  }

 protected:
  /// Rows past the last of `seeded` are zero.
  template <class Seeded>
  MatrixKey(const Seeded& seeded, Workspace& workspace, Simd simd)
      : matrices_(Matrix::transform_all(Count, simd, workspace, [&](auto words, std::size_t index, std::size_t row) {
          row += index * Groups * G::levels;
          if (row < Seeded::row_count) return seeded.expand_row(words, row);
          std::fill(words.begin(), words.end(), typename Ring::Torus{});
        })) {}

 private:
  [[nodiscard]] const Matrix& matrix(std::size_t index) const { return (*matrices_)[index]; }

  Owned<std::vector<Matrix>> matrices_;
};

}  // namespace tfhepp2::detail
