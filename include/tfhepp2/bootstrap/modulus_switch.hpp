#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/poly/decomposition.hpp"

namespace tfhepp2 {

/// An LWE sample modulo 2N, whose words are exponents of X in a ring of degree N. `words()` is the mask, then the body;
/// they count modulo 2N.
template <class Lwe, std::size_t N>
class SwitchedTlwe {
  static_assert(detail::valid_degree<N>);
  static_assert(lwe_shape<Lwe>.modulus_bits > detail::log2(2.0 * N),
                "the LWE modulus must be larger than twice the ring degree");

 public:
  [[nodiscard]] std::span<std::uint16_t> words() { return words_.span(); }
  [[nodiscard]] std::span<const std::uint16_t> words() const { return words_.span(); }
  [[nodiscard]] std::span<const std::uint16_t> mask() const { return words().first(Lwe::dimension); }
  [[nodiscard]] std::uint16_t body() const { return words().back(); }

 private:
  detail::Buffer<std::uint16_t> words_{Lwe::dimension + 1};
};

/// Rounds `in`, with `offset` added to its phase, to multiples of 2^Theta / 2N.
/// Adds `noise::modulus_switch<Lwe, N, compensation, Theta>` variance.
template <unsigned Theta = 0, class Lwe, std::size_t N>
void modulus_switch(SwitchedTlwe<Lwe, N>& out, const Tlwe<Lwe>& in, Compensation compensation = Compensation::mean,
                    typename Lwe::Torus offset = {}) {
  using Torus = typename Lwe::Torus;
  using A = detail::Arithmetic<Torus>;
  static_assert(Theta < detail::exact_log2(N), "theta must be below log2 of the ring degree");
  using Rounding = Gadget<detail::exact_log2(2 * N) - Theta, 1>;
  const auto round = [](Torus word) {
    return static_cast<std::uint16_t>((static_cast<std::size_t>(decompose<Rounding>(word)[0]) << Theta) % (2 * N));
  };
  const auto words = out.words();
  const auto mask = in.mask();
  detail::MeanUnder<Lwe> mean;
  for (std::size_t i = 0; i < Lwe::dimension; ++i) {
    words[i] = round(mask[i]);
    mean.add(detail::decomposition_remainder<Rounding>(mask[i]));
  }
  const Torus body = A::add(in.body(), offset);
  words.back() = round(detail::compensates<Lwe>(compensation) ? A::subtract(body, mean.value()) : body);
}

/// `modulus_switch` of each `in[i]`, over the workspace's threads. Throws `SizeError` if the spans differ in length.
template <unsigned Theta = 0, class Lwe, std::size_t N>
void modulus_switch(std::span<SwitchedTlwe<Lwe, N>> out, detail::Batch<const Tlwe<Lwe>> in, Workspace& workspace,
                    Compensation compensation = Compensation::mean, typename Lwe::Torus offset = {}) {
  detail::require_matching("modulus_switch", out, in);
  detail::for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& /*own*/) {
    modulus_switch<Theta>(out[i], in[i], compensation, offset);
  });
}

/// The phase in steps of 1/2N, from 0 to 2N - 1.
template <class Lwe, std::size_t N>
std::size_t phase(const SwitchedTlwe<Lwe, N>& sample, const TlweKey<Lwe>& key) {
  std::size_t steps = sample.body();
  for (std::size_t i = 0; i < Lwe::dimension; ++i) {
    steps -= sample.mask()[i] * static_cast<std::size_t>(key.coefficients()[i]);
  }
  return steps % (2 * N);
}

}  // namespace tfhepp2
