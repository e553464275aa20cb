#pragma once

// The products of Chillotti, Gama, Georgieva and Izabachene, "TFHE: Fast Fully Homomorphic Encryption over the Torus".
// Outputs may alias inputs.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/fourier.hpp"
#include "tfhepp2/core/trgsw.hpp"
#include "tfhepp2/poly/decomposition.hpp"

namespace tfhepp2 {
namespace detail {

/// External products on bare words, which may be narrower than the ring's. Holds its scratch for a run of products.
template <class Ring, class G, class Word = typename Ring::Torus>
class ExternalMultiplier {
  using Factor = FourierTrgsw<Ring, G>;

 public:
  static constexpr std::size_t size = Trlwe<Ring>::word_count;

  ExternalMultiplier(Simd simd, Compensation compensation, Workspace& workspace)
      : engine_(simd, workspace),
        words_(workspace.borrow<Word>(size + Ring::degree)),
        compensates_(compensates<Ring>(compensation)) {}

  typename Factor::Multiplier& engine() { return engine_; }

  /// Where the caller writes the sample to be multiplied.
  std::span<Word> operand() { return words_.first(size); }

  /// The operand, with its body compensated if that was asked for. Call it once per operand.
  const Word* compensated_operand() {
    if constexpr (TorusWord<Word>) {
      if (compensates_) compensate_body<G, Ring::degree, Ring::rank>(words_.data(), words_.data() + size);
    }
    return words_.data();
  }

  /// out += factor * operand.
  void add_to(Word* out, const Factor& factor, Upcoming upcoming = {}) {
    engine_.add_product(out, compensated_operand(), matrix_of(factor), upcoming);
  }

  /// out = factor * in.
  void multiply(Word* out, const Factor& factor, const Word* in, Upcoming upcoming = {}) {
    std::copy_n(in, size, words_.data());
    std::fill_n(out, size, Word{});
    add_to(out, factor, upcoming);
  }

  /// out = if_zero + factor * (if_one - if_zero), with no compensation.
  void choose(Word* out, const Factor& factor, const Word* if_one, const Word* if_zero) {
    const Factors<Word, 2> difference{{if_one, if_zero}};
    if constexpr (requires { engine_.product(out, if_zero, difference, matrix_of(factor), Upcoming{}); }) {
      engine_.product(out, if_zero, difference, matrix_of(factor), {});
    } else {
      std::transform(if_one, if_one + size, if_zero, words_.data(), Arithmetic<Word>::subtract);
      if (out != if_zero) std::copy_n(if_zero, size, out);
      engine_.add_product(out, static_cast<const Word*>(words_.data()), matrix_of(factor), {});
    }
  }

  /// words += sum over m of (X^exponents[m] - 1) (factors[m] * words), for at most `Most` adjacent factors of one key.
  /// The library's own transforms decompose and transform `words` once for all of them.
  template <std::size_t Most>
  void add_monomial_products(Word* words, std::span<const std::size_t> exponents, std::span<const Factor> factors,
                             Upcoming upcoming, Workspace& workspace) {
    constexpr bool fused = requires {
      engine_.template add_unfolded_product<Most>(words, words, exponents, matrix_of(factors[0]), upcoming);
    };
    const Word* in = words;
    if (!fused || compensates_) {
      std::copy_n(words, size, words_.data());
      in = compensated_operand();
    }
    if constexpr (fused) {
      engine_.template add_unfolded_product<Most>(words, in, exponents, matrix_of(factors[0]), upcoming);
    } else {
      const auto product = workspace.borrow<Word>(size);
      for (std::size_t m = 0; m < factors.size(); ++m) {
        std::fill(product.begin(), product.end(), Word{});
        engine_.add_product(product.data(), in, matrix_of(factors[m]), {});
        add_rotation_difference<Ring::degree>(std::span(words, size), product.data(), exponents[m]);
      }
    }
  }

 private:
  typename Factor::Multiplier engine_;
  Workspace::Loan<Word> words_;
  bool compensates_;
};

}  // namespace detail

/// Multiplies the message of each `in[i]` by that of `factor`, over the workspace's threads.
/// For a factor of 0, 1 or a monomial, adds at most `noise::external_product<Ring, G, compensation>` variance.
/// Throws `SizeError` if the spans differ in length or overlap at an offset.
template <class Ring, class G>
void external_product(detail::Batch<Trlwe<Ring>> out, const FourierTrgsw<Ring, G>& factor,
                      detail::Batch<const Trlwe<Ring>> in, Workspace& workspace,
                      Compensation compensation = Compensation::none) {
  detail::require_matching("external_product", out, in);
  workspace.for_each_run(out.size(), 1024, [&](std::size_t first, std::size_t size, Workspace& own) {
    detail::ExternalMultiplier<Ring, G> multiplier(factor.simd(), compensation, own);
    for (std::size_t i = 0; i < size; ++i) {
      multiplier.multiply(out[first + i].words().data(), factor, in[first + i].words().data(),
                          upcoming_after(factor, 1, i, size));
    }
  });
}

/// The external product of one sample, which fetches `next` from memory meanwhile. That is for an algorithm that does
/// not read a key in its own order.
template <class Ring, class G>
void external_product(Trlwe<Ring>& out, const FourierTrgsw<Ring, G>& factor, const Trlwe<Ring>& in,
                      Workspace& workspace, const FourierTrgsw<Ring, G>& next) {
  detail::ExternalMultiplier<Ring, G> multiplier(factor.simd(), Compensation::none, workspace);
  multiplier.multiply(out.words().data(), factor, in.words().data(), bytes_of_matrix(next));
}

/// A ring sample of the clear torus polynomial `in` times the message of `factor`.
/// Adds the variance of `noise_model::gadget_product`, and the decomposition's remainder times that message.
template <class Ring, class G>
void gadget_product(Trlwe<Ring>& out, const FourierTrlev<Ring, G>& factor, const PolynomialOf<Ring>& in,
                    Workspace& workspace) {
  typename FourierTrlev<Ring, G>::Multiplier engine(factor.simd(), workspace);
  const auto* words = in.words().data();
  out.set_zero();
  engine.add_product(out.words().data(), words, matrix_of(factor), {});
}

/// Multiplies the message of a TRGSW by that of `factor`: one external product per row, each with its noise.
template <class Ring, class G, class OutGadget>
void internal_product(Trgsw<Ring, OutGadget>& out, const FourierTrgsw<Ring, G>& factor,
                      const Trgsw<Ring, OutGadget>& in, Workspace& workspace) {
  detail::ExternalMultiplier<Ring, G> multiplier(factor.simd(), Compensation::none, workspace);
  for (std::size_t row = 0; row < out.row_count; ++row)
    multiplier.multiply(out.row(row).data(), factor, in.row(row).data());
}

/// `if_one` where `selector` encrypts 1 and `if_zero` where it encrypts 0. Adds the noise of one external product.
template <class Ring, class G>
void cmux(Trlwe<Ring>& out, const FourierTrgsw<Ring, G>& selector, const Trlwe<Ring>& if_one,
          const Trlwe<Ring>& if_zero, Workspace& workspace) {
  detail::ExternalMultiplier<Ring, G> multiplier(selector.simd(), Compensation::none, workspace);
  multiplier.choose(out.words().data(), selector, if_one.words().data(), if_zero.words().data());
}

}  // namespace tfhepp2
