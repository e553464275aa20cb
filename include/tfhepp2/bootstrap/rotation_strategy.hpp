#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "tfhepp2/base/bit_mask.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/params/set.hpp"

namespace tfhepp2 {

/// The algorithm behind a rotation tag, for the parameters P. Specialise it for a tag of your own, with:
///
///     // Writes the integer polynomial, zeroed beforehand, that TRGSW number `index` of the key encrypts.
///     static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret);
///
///     // Multiplies each accumulator by X^<a, s>, a being the mask of its input. Runs on one thread.
///     static void rotate(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, Gadget>> key,
///                        std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace);
///
/// `key_message` may take the ring secret as a fourth argument. A strategy may also own any other keys of the library,
/// which are then made, saved, sized and expanded with those samples. Its `rotate` takes them after `key`.
///
///     using OwnKeys = std::tuple<AutomorphismKeys<Ring, Gadget, 3>, TrlevKey<Ring, Gadget, 8>>;
///     // Gives a tuple of their `Seeded` forms.
///     static auto generate_own_keys(const TlweKey<Lwe>&, const TrlweKey<Ring>&, Random&, Workspace&);
template <class Tag, class P>
struct RotationStrategy {
  static_assert(detail::always_false<Tag>, "the set's Rotation tag has no RotationStrategy specialisation");
};

namespace detail {

/// How many ciphertexts share one pass over a rotation key. More would push their accumulators out of the cache.
inline constexpr std::size_t rotation_run = 2 * most_lanes;

/// As `Workspace::for_each_run` for runs of that length. A thread cuts its share so that most of it fills whole
/// vectors.
inline void for_each_rotation_run(std::size_t count, Workspace& workspace,
                                  FunctionRef<void(std::size_t, std::size_t, Workspace&)> body) {
  workspace.for_each_run(count, 2 * rotation_run, [&](std::size_t first, std::size_t size, Workspace& own) {
    const std::size_t head = size <= rotation_run ? size : size < 3 * most_lanes ? most_lanes : rotation_run;
    body(first, head, own);
    if (head < size) body(first + head, size - head, own);
  });
}

/// 1 or 0, with no branch.
constexpr std::int32_t is_zero(std::int32_t x) {
  const auto bits = static_cast<std::uint32_t>(x);
  return static_cast<std::int32_t>(bit_mask((~bits & (bits - 1)) >> 31U) & 1U);
}

/// The word that the library's strategies keep their accumulators in.
template <class P>
using AccumulatorWord =
    std::conditional_t<narrows_accumulator(rotation_shape<P>), std::uint32_t, typename P::Ring::Torus>;

/// Calls `rotate(words)` on a copy of the accumulators, end to end in `Word`s, and copies the result back.
template <class Word, class Ring, class Rotate>
void with_accumulator_words(std::span<Trlwe<Ring>> accumulators, Workspace& workspace, const Rotate& rotate) {
  using Torus = typename Ring::Torus;
  constexpr std::size_t size = Trlwe<Ring>::word_count;
  const auto words = workspace.borrow<Word>(accumulators.size() * size);
  for (std::size_t c = 0; c < accumulators.size(); ++c) {
    const auto own = accumulators[c].words();
    std::transform(own.begin(), own.end(), words.data() + c * size, [](Torus word) { return rescale<Word>(word); });
  }
  rotate(words.data());
  for (std::size_t c = 0; c < accumulators.size(); ++c) {
    const auto own = words.subspan(c * size, size);
    std::transform(own.begin(), own.end(), accumulators[c].words().data(),
                   [](Word word) { return rescale<Torus>(word); });
  }
}

}  // namespace detail

/// Writes X^exponent modulo X^N + 1 into its N coefficients. No branch and no address depends on the exponent, so that
/// may be secret. Throws `SizeError` unless N is a power of two.
inline void write_monomial(std::span<std::int32_t> message, std::int32_t exponent) {
  if (!std::has_single_bit(message.size())) throw SizeError("write_monomial needs a power of two of coefficients");
  const std::int32_t sign = 1 - 2 * (exponent >> detail::exact_log2(message.size()) & 1);
  const std::int32_t place = exponent & static_cast<std::int32_t>(message.size() - 1);
  for (std::size_t i = 0; i < message.size(); ++i)
    message[i] = sign * detail::is_zero(place - static_cast<std::int32_t>(i));
}

}  // namespace tfhepp2
