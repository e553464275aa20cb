#pragma once

// Automorphisms whose exponents are chosen at run time.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "tfhepp2/keyswitch/automorphism.hpp"

namespace tfhepp2 {

/// Turns the phase p(X) into p(X^exponent), with no key and no noise. The result is under the secret S(X^exponent),
/// which makes no difference to a trivial sample. `out` may be `in`. Throws `RangeError` on an even exponent.
template <class Ring>
void substitute(Trlwe<Ring>& out, const Trlwe<Ring>& in, std::int64_t exponent, Workspace& workspace,
                Simd simd = default_simd()) {
  detail::require_supported(simd);
  detail::substitute<Ring::degree, typename Ring::Torus>(out.words(), nullptr, in.words().data(),
                                                         detail::odd_exponent(exponent, Ring::degree), simd, workspace);
}

/// The keys for `Count` automorphisms, expanded for one SIMD path. They work on the torus and modulo a prime.
template <class Ring, class G, std::size_t Count>
class AutomorphismKeys : public detail::MatrixKey<Ring, G, Ring::rank, Count> {
 public:
  /// The stored form of the keys for `Count` automorphisms, with their exponents.
  class Seeded : public detail::SeededTrlevs<Seeded, Ring, G, Count * Ring::rank, true> {
    using Base = detail::SeededTrlevs<Seeded, Ring, G, Count * Ring::rank, true>;

   public:
    using Base::Base;
    static constexpr std::size_t stored_bytes = Base::stored_bytes + Count * sizeof(std::uint32_t);

    /// Exponents count modulo 2N. Throws `SizeError` unless there are `Count`, and `RangeError` on an even one.
    static Seeded generate(const TrlweKey<Ring>& key, std::span<const std::int64_t> exponents, Random& random,
                           Workspace& workspace) {
      detail::require_size("the exponents of AutomorphismKeys", exponents.size(), Count);
      std::array<std::uint32_t, Count> odd{};
      for (std::size_t i = 0; i < Count; ++i)
        odd[i] = static_cast<std::uint32_t>(detail::odd_exponent(exponents[i], Ring::degree));
      auto keys = Base::encrypt(key, random, workspace, [&](auto message, std::size_t index) {
        detail::substitute_secret(message, key, index % Ring::rank, odd[index / Ring::rank]);
        return Ring::rank;
      });
      keys.exponents_ = odd;
      return keys;
    }

    /// Each from 1 to 2N - 1.
    [[nodiscard]] const std::array<std::uint32_t, Count>& exponents() const { return exponents_; }

    struct SavedAs
        : detail::SeededSerializer<Seeded, detail::ObjectType::automorphism_keys, Ring, G, detail::Number<Count>> {
      static void write(detail::Writer& writer, const Seeded& keys) {
        SavedAs::SeededSerializer::write(writer, keys);
        writer.words(std::span(keys.exponents_));
      }
      static Seeded read(detail::Reader& reader) {
        Seeded keys = SavedAs::SeededSerializer::read(reader);
        reader.words(std::span(keys.exponents_));
        if (std::ranges::any_of(keys.exponents_, [](std::uint32_t e) { return e % 2 == 0 || e >= 2 * Ring::degree; }))
          throw CorruptFileError("the exponent of an automorphism is even, or too large");
        return keys;
      }
    };

   private:
    std::array<std::uint32_t, Count> exponents_{};
  };

  AutomorphismKeys(const Seeded& seeded, Workspace& workspace, Simd simd = default_simd())
      : AutomorphismKeys::MatrixKey(seeded, workspace, simd), exponents_(seeded.exponents()) {}

  /// Turns each phase p(X) into p(X^exponent), and adds `noise::automorphism<Ring, G>` variance. `out` may be `in`.
  /// Throws `MissingKeyError` if there is no key for the exponent, `RangeError` if that is even, and `SizeError` if the
  /// spans differ in length or overlap at an offset.
  friend void automorphism(detail::Batch<Trlwe<Ring>> out, const AutomorphismKeys& keys, std::int64_t exponent,
                           detail::Batch<const Trlwe<Ring>> in, Workspace& workspace) {
    detail::require_matching("automorphism", out, in);
    const std::size_t odd = detail::odd_exponent(exponent, Ring::degree);
    const auto index = static_cast<std::size_t>(std::ranges::find(keys.exponents_, odd) - keys.exponents_.begin());
    if (index == Count) throw MissingKeyError("there is no key for the automorphism " + std::to_string(exponent));
    detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      detail::switch_image(out[i], keys, index, odd, in[i], false, own, detail::Upcoming{});
    });
  }

 private:
  std::array<std::uint32_t, Count> exponents_;
};

}  // namespace tfhepp2
