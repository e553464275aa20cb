#pragma once

// The product of two ring samples, with relinearisation (Chillotti, Ligier, Orfila and Tap, "Improved Programmable
// Bootstrapping with Larger Precision and Efficient Arithmetic Circuits for TFHE"). Messages have `Bits` bits and no
// padding: m stands at m / 2^Bits, and products wrap.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/core/matrix_key.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/params/ring_noise.hpp"
#include "tfhepp2/poly/karatsuba.hpp"

namespace tfhepp2 {
namespace detail {

/// The pairs u <= v below `rank`, and the place of one among them.
constexpr std::size_t pair_count(std::size_t rank) { return rank * (rank + 1) / 2; }
constexpr std::size_t pair_index(std::size_t u, std::size_t v) { return pair_count(std::max(u, v)) + std::min(u, v); }

inline constexpr auto lift_word = [](auto word) {
  return static_cast<Uint128>(static_cast<std::int64_t>(rescale<std::uint64_t>(word)));
};

/// Writes 2^Bits times the product of polynomial u of one sample and polynomial v of the other, modulo 1, for each u
/// and then each v. The words are rounded to 64 bits at most, and lifted to signed numbers.
template <unsigned Bits, class Ring>
void tensor_terms(backend::Karatsuba /*method*/, Uint128* terms, const Trlwe<Ring>& a, const Trlwe<Ring>& b,
                  Simd /*simd*/, Workspace& workspace) {
  constexpr std::size_t n = Ring::degree;
  constexpr std::size_t size = Trlwe<Ring>::word_count;
  const auto words = workspace.borrow<Uint128>(2 * size + 4 * n);
  std::transform(a.words().begin(), a.words().end(), words.data(), [&](auto word) { return lift_word(word) << Bits; });
  std::transform(b.words().begin(), b.words().end(), words.data() + size, lift_word);
  for (std::size_t u = 0; u < size; u += n) {
    for (std::size_t v = 0; v < size; v += n, terms += n) {
      karatsuba(terms, words.data() + u, words.data() + size + v, n, words.data() + 2 * size);
    }
  }
}

/// The exact terms, by the FFT on limbs. Three digits of 22 bits hold a lifted word of a, and b makes the matrix.
template <unsigned Bits, class Ring>
void tensor_terms(backend::Limbs /*method*/, Uint128* terms, const Trlwe<Ring>& a, const Trlwe<Ring>& b, Simd simd,
                  Workspace& workspace) {
  using G = Gadget<22, 3>;
  constexpr std::size_t n = Ring::degree;
  LimbEngine<n, G, 1, Ring::rank + 1, true> engine(simd, workspace);
  const auto matrix = workspace.borrow<double>(engine.size);
  const auto words = workspace.borrow<Uint128>(n);
  const auto shifted = [&](const Trlwe<Ring>& sample, std::size_t polynomial, unsigned shift) {
    for (std::size_t i = 0; i < n; ++i) words[i] = lift_word(sample.words()[polynomial * n + i]) << shift;
    return words.data();
  };
  for (std::size_t v = 0; v <= Ring::rank; ++v) {
    for (unsigned level = 0; level < G::levels; ++level)
      engine.set_entry(matrix.data(), level, v, shifted(b, v, Bits + G::base_bits * (G::levels - 1 - level)));
  }
  std::fill_n(terms, (Ring::rank + 1) * Trlwe<Ring>::word_count, Uint128{});
  for (std::size_t u = 0; u <= Ring::rank; ++u)
    engine.add_product(terms + u * Trlwe<Ring>::word_count, shifted(a, u, 128 - G::base_bits * G::levels),
                       matrix.data(), {});
}

template <unsigned Bits, class Ring>
void tensor_terms(backend::Fft /*method*/, std::uint64_t* terms, const Trlwe<Ring>& a, const Trlwe<Ring>& b, Simd simd,
                  Workspace& workspace) {
  constexpr std::size_t n = Ring::degree;
  constexpr std::size_t size = Trlwe<Ring>::word_count;
  using Shape = MatrixShape<n, 1, Ring::rank + 1>;
  const DefaultFloatingPoint environment;
  const auto doubles = workspace.borrow<double>(Shape::size + Shape::scratch_size + n);
  double* scratch = doubles.data() + Shape::size;
  double* reals = scratch + Shape::scratch_size;
  for (std::size_t v = 0; v <= Ring::rank; ++v) {
    std::transform(b.words().data() + v * n, b.words().data() + (v + 1) * n, terms,
                   [](auto word) { return rescale<std::uint64_t>(word); });
    dispatch(simd,
             [&](auto path) { transform_entry<Shape>(path, doubles.data(), 0, v, terms, exp2(Bits - 64.0), scratch); });
  }
  std::fill_n(terms, (Ring::rank + 1) * size, std::uint64_t{});
  for (std::size_t u = 0; u <= Ring::rank; ++u) {
    std::transform(a.words().data() + u * n, a.words().data() + (u + 1) * n, reals,
                   [](auto word) { return to_real(word); });
    dispatch(simd,
             [&](auto path) { add_plain_product<Shape>(path, terms + u * size, reals, doubles.data(), scratch); });
  }
}

}  // namespace detail

/// A relinearisation key, expanded for one SIMD path.
template <class Ring, class G>
class RelinearizationKey : public detail::MatrixKey<Ring, G, detail::pair_count(Ring::rank), 1> {
 public:
  /// The stored form of a relinearisation key: the TRLevs of S_u S_v for u <= v, ordered by v and then by u.
  class Seeded : public detail::SeededTrlevs<Seeded, Ring, G, detail::pair_count(Ring::rank)> {
   public:
    using Seeded::SeededTrlevs::SeededTrlevs;
    using SavedAs = detail::SeededSerializer<Seeded, detail::ObjectType::relinearization_key, Ring, G>;

    static Seeded generate(const TrlweKey<Ring>& key, Random& random, Workspace& workspace) {
      return Seeded::encrypt(key, random, workspace, [&](auto message, std::size_t index) {
        std::size_t v = 0;
        while (detail::pair_count(v + 1) <= index) ++v;
        detail::negate_secret(message, key, v);
        return index - detail::pair_count(v);
      });
    }
  };

  RelinearizationKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : RelinearizationKey::MatrixKey(seeded, workspace, simd) {}
};

namespace detail {

/// What the error of one operand becomes. It is multiplied by the other's phase before reduction modulo 1.
constexpr double tensor_input_variance(const RingShape& ring, unsigned bits, const noise_model::RingNoise& in) {
  const auto degree = static_cast<double>(ring.degree);
  const auto narrowing = mask_rounding(ring, 64);
  const double smooth = mask_gain(ring.lwe) * smooth_share(ring.lwe) * (in.smooth + narrowing.smooth);
  return exp2(2.0 * bits) * degree / 12 *
         ((1 + mask_gain(ring.lwe)) * (in.mean(ring.degree) + narrowing.at_message()) + smooth * degree / 3);
}

/// What the arithmetic of a tensor product and its relinearisation add.
constexpr double tensor_own_variance(const RingShape& ring, const GadgetShape& gadget, unsigned bits, bool exact) {
  const auto rank = static_cast<double>(ring.rank());
  const double squares = rank * secret_product_norm(ring, true);
  const double mixed = rank * (rank - 1) / 2 * secret_product_norm(ring, false);
  const double word = ring.lwe.modulus_bits;
  // The FFT errs in proportion to a sum of N products of two uniform words, whose variance is 1/12 each, and then
  // rounds its results to multiples of 2^-51.
  const double floating =
      exp2(2.0 * bits) * static_cast<double>(ring.degree) / 144 * fft_error({ring.degree, ring.lwe, exact}) +
      (exact ? 0 : 0x1p-102 / 12);
  return noise_model::gadget_product(ring, gadget, pair_count(ring.rank()), noise_model::fresh(ring.lwe)).total() +
         (squares + mixed) * rounding_variance(gadget.bits(), word) +
         (1 + mask_gain(ring.lwe) + squares + mixed) * exp2(-2 * word) / 12 +
         (1 + 2 * mask_gain(ring.lwe) + squares + 2 * mixed) * floating;
}

/// Whether a product of this variance leaves a message of so many bits wrong at most once in 2^64. It takes the whole
/// noise for one product of two Gaussians, whose tail is the heaviest possible.
constexpr bool product_has_precision(double variance, unsigned bits) {
  return noise_model::log2_failure(0, variance, 1, exp2(-1.0 - bits)) <= -64;
}

/// The method that keeps a ring's own precision.
template <class Ring>
using TensorBackend = std::conditional_t<ring_shape<Ring>.exact_products, backend::Limbs, backend::Fft>;

}  // namespace detail

namespace noise {

/// The variance of a product, for operands with independent noise. Its tails are heavier than a Gaussian's.
template <unsigned Bits, class Ring, class G, class Backend = detail::TensorBackend<Ring>>
constexpr double tensor_product(const noise_model::RingNoise& a, const noise_model::RingNoise& b) {
  constexpr RingShape ring = ring_shape<Ring>;
  return detail::tensor_input_variance(ring, Bits, a) + detail::tensor_input_variance(ring, Bits, b) +
         detail::tensor_own_variance(ring, detail::RingGadgetTraits<G, Ring>::value, Bits, Backend::exact);
}

}  // namespace noise

/// Multiplies the message polynomials of `a[i]` and `b[i]` modulo 2^Bits. `Backend` forms the products of the masks:
/// `backend::Fft` in doubles, or `backend::Limbs` or `backend::Karatsuba` exactly, in 128 bits. By default it is exact
/// if the ring's products are. `out` may be either input. Throws `SizeError` if the spans differ in length or overlap
/// at an offset.
template <unsigned Bits, class Backend = void, class Ring, class G>
void tensor_product(detail::Batch<Trlwe<Ring>> out, const RelinearizationKey<Ring, G>& key,
                    detail::Batch<const Trlwe<Ring>> a, detail::Batch<const Trlwe<Ring>> b, Workspace& workspace) {
  using Method = std::conditional_t<std::is_void_v<Backend>, detail::TensorBackend<Ring>, Backend>;
  static_assert(std::is_same_v<Method, backend::Fft> || std::is_same_v<Method, backend::Karatsuba> ||
                    std::is_same_v<Method, backend::Limbs>,
                "a tensor product is by backend::Fft or backend::Karatsuba, or by backend::Limbs");
  using Word = std::conditional_t<Method::exact, Uint128, std::uint64_t>;
  using Torus = typename Ring::Torus;
  constexpr noise_model::RingNoise fresh{noise_model::fresh(ring_shape<Ring>.lwe)};
  static_assert(Bits >= 1, "a tensor product needs at least one message bit");
  static_assert(detail::product_has_precision(noise::tensor_product<Bits, Ring, G, Method>(fresh, fresh), Bits),
                "this tensor product lacks the precision even for fresh operands: take fewer bits, a finer "
                "relinearisation gadget, a wider torus or backend::Karatsuba");
  constexpr std::size_t n = Ring::degree;
  constexpr std::size_t k = Ring::rank;
  detail::require_matching("tensor_product", out, a);
  detail::require_matching("tensor_product", out, b);
  detail::for_each_item(out.size(), workspace, [&](std::size_t item, Workspace& own) {
    const auto terms = own.borrow<Word>((k + 1) * (k + 1) * n);
    const auto quadratic = own.borrow<Torus>(detail::pair_count(k) * n);
    detail::tensor_terms<Bits>(Method{}, terms.data(), a[item], b[item], key.simd(), own);
    for (std::size_t v = 0; v <= k; ++v) {
      for (std::size_t u = 0; u <= v; ++u) {
        // A mask times a body is a mask of the result, and two masks go with S_u S_v.
        Torus* to = v == k ? out[item].words().data() + u * n : quadratic.data() + detail::pair_index(u, v) * n;
        const auto* first = terms.data() + (u * (k + 1) + v) * n;
        const auto* second = terms.data() + (v * (k + 1) + u) * n;
        for (std::size_t i = 0; i < n; ++i) to[i] = detail::rescale<Torus>(u == v ? first[i] : first[i] + second[i]);
      }
    }
    add_key_product(out[item].words().data(), key, 0, quadratic.data(), own);
  });
}

}  // namespace tfhepp2
