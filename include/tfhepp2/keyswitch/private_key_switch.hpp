#pragma once

// The private functional key switch of Chillotti, Gama, Georgieva and Izabachene. The linear map
// f(x_0, ..., x_(Maps-1)) = sum of F_z x_z is part of the key, so the server does not learn it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/keyswitch/digit_table.hpp"
#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2 {

namespace noise {

/// What one map adds to a coefficient where its factor is `factor`. The input's variance is multiplied by its square.
template <class From, class To, class G>
constexpr double private_key_switch(double factor) {
  constexpr LweShape from = lwe_shape<From>;
  constexpr GadgetShape gadget = detail::DigitRows<From, To, G>::gadget;
  constexpr auto terms = noise_model::key_switch(from, detail::key_shape<To>(), gadget, Compensation::mean);
  return terms.key * (1 + 1.0 / from.dimension) +
         factor * factor * (terms.rounding + detail::rounding_variance(gadget.bits(), from.modulus_bits));
}

}  // namespace noise

/// A private key-switching key, ready for one SIMD path. Immutable, so threads may share it.
template <class From, class To, class G, std::size_t Maps = 1>
class PrivateKeySwitchKey {
  static_assert(Maps >= 1, "a private key switch needs at least one map");
  using Table = detail::DigitTable<From, To, G, From::dimension + 1>;
  using Out = detail::SampleOf<To>;
  static_assert(!detail::SwitchGadgetTraits<G, From, To>::trimmed, "a private key switch takes no KeyWords::trimmed");

 public:
  /// The stored form of a private key-switching key, into the LWE or ring struct `To`. For each z it has the rows of a
  /// `SeededKeySwitchKey` of F_z s, with -1 appended to s for the input's body.
  class Seeded : public detail::DigitRows<From, To, G>::template Seeded<Maps*(From::dimension + 1)> {
    using Rows = detail::DigitRows<From, To, G>;
    using Base = typename Rows::template Seeded<Maps*(From::dimension + 1)>;
    static constexpr std::size_t factor_size = detail::body_size<To>;

   public:
    using Base::Base;
    using SavedAs =
        detail::SeededSerializer<Seeded, detail::ObjectType::private_key_switch_key, From, To, G, detail::Number<Maps>>;

    /// `factors` is the F_z, end to end: one integer each, or the N coefficients of a polynomial for a ring.
    /// Throws `SizeError` on another length.
    static Seeded generate(const TlweKey<From>& from, const detail::SecretOf<To>& to,
                           std::span<const std::int32_t> factors, Random& random, Workspace& workspace) {
      using A = detail::Arithmetic<typename To::Torus>;
      detail::require_size("the factors of a private key switch", factors.size(), Maps * factor_size);
      const auto entropy = detail::Entropy::draw(random);
      Seeded key(entropy.mask);
      detail::encrypt_rows<To>(key, to, entropy, workspace, [&] {
        return [&](auto plain, std::size_t row) {
          const std::size_t word = row / Rows::per_word % (From::dimension + 1);
          const auto* factor = factors.data() + row / Rows::per_word / (From::dimension + 1) * factor_size;
          const auto weight =
              A::multiply(A::from_integer(word < From::dimension ? from.coefficients()[word] : -1), Rows::weight(row));
          for (std::size_t i = 0; i < factor_size; ++i) {
            plain[detail::mask_size<To> + i] = A::multiply(A::from_integer(factor[i]), weight);
          }
        };
      });
      return key;
    }

    /// The key with F_u = -S_u, from a ring's extracted key back to that ring. It makes the mask rows of a TRGSW.
    static Seeded generate(const detail::SecretOf<To>& key, Random& random, Workspace& workspace)
      requires(detail::IsRing<To> && Maps == To::rank)
    {
      const auto secret = key.extracted().coefficients();
      detail::SecretBuffer<std::int32_t> negated(secret.size());
      std::transform(secret.begin(), secret.end(), negated.data(), [](std::int32_t s) { return -s; });
      return generate(key.extracted(), key, negated.span(), random, workspace);
    }
  };

  static constexpr std::size_t memory_bytes = Maps * Table::memory_bytes;

  PrivateKeySwitchKey(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd()) {
    tables_->reserve(Maps);
    for (std::size_t z = 0; z < Maps; ++z) tables_->emplace_back(seeded, z * Seeded::row_count / Maps, workspace, simd);
  }

  /// Each output gets f of the next `Maps` inputs. Throws `SizeError` unless there are that many for each.
  friend void private_key_switch(detail::Batch<Out> out, const PrivateKeySwitchKey& key,
                                 detail::Batch<const Tlwe<From>> in, Workspace& workspace) {
    detail::require_size("private_key_switch", in.size(), Maps * out.size());
    const auto sums = workspace.borrow<Out>(out.size());  // `out` may lie within `in`
    workspace.for_each_run(out.size(), detail::table_run<To>, [&](std::size_t first, std::size_t size, Workspace& own) {
      const auto terms = own.borrow<Out>(size);
      for (std::size_t z = 0; z < Maps; ++z) {
        key.apply(z == 0 ? sums.subspan(first, size) : terms.first(size), z, in.subspan(first * Maps + z), Maps, own);
        for (std::size_t c = 0; z > 0 && c < size; ++c) sums[first + c] += terms[c];
      }
    });
    std::copy(sums.begin(), sums.end(), out.begin());
  }

  /// Each output gets F_map times its one input. Throws `RangeError` unless `map < Maps`.
  friend void private_key_switch(detail::Batch<Out> out, const PrivateKeySwitchKey& key, std::size_t map,
                                 detail::Batch<const Tlwe<From>> in, Workspace& workspace) {
    detail::require_matching("private_key_switch", out, in);
    detail::require_index("private_key_switch: map", map, Maps);
    workspace.for_each_run(out.size(), detail::table_run<To>, [&](std::size_t first, std::size_t size, Workspace& own) {
      key.apply(out.subspan(first, size), map, in.subspan(first), 1, own);
    });
  }

 private:
  void apply(std::span<Out> out, std::size_t map, std::span<const Tlwe<From>> in, std::size_t stride,
             Workspace& workspace) const {
    const auto compensated = workspace.borrow<Tlwe<From>>(out.size());
    for (std::size_t c = 0; c < out.size(); ++c) {
      compensated[c] = in[c * stride];
      compensated[c].body() = detail::compensated_body<G>(in[c * stride], Compensation::mean);
    }
    detail::apply_table(out, (*tables_)[map], [&](std::size_t c) { return compensated[c].words().data(); }, workspace);
  }

  detail::Owned<std::vector<Table>> tables_;
};

}  // namespace tfhepp2
