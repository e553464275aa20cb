#pragma once

// The distributions of noise and secrets. None of them branches or indexes on what it draws.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/math.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/params/concepts.hpp"
#include "tfhepp2/random/normal.hpp"
#include "tfhepp2/random/stream.hpp"

namespace tfhepp2::detail {

/// Calls `emit(index, words)` with `PerItem` fresh uniform words for each index below `count`.
template <std::size_t PerItem, class Emit>
void for_each_draw(Stream& stream, std::size_t count, const Emit& emit) {
  constexpr std::size_t batch = 128;
  std::array<std::uint64_t, batch * PerItem> words;  // NOLINT(*-member-init): filled before each use
  for (std::size_t first = 0; first < count; first += batch) {
    const std::size_t size = std::min(batch, count - first);
    stream.fill(std::span(words).first(size * PerItem));
    for (std::size_t i = 0; i < size; ++i) emit(first + i, words.data() + i * PerItem);
  }
  wipe(words.data(), std::min(batch, count) * PerItem * sizeof(std::uint64_t));
}

inline Uint128 join_words(const std::uint64_t* words) { return static_cast<Uint128>(words[1]) << 64U | words[0]; }

/// Gaussian noise rounded to the word. Above 2^40 units the sampler's precision would leave gaps, so the sample is
/// drawn in coarser steps and spread uniformly over its step.
template <class P>
void add_gaussian_noise(std::span<typename P::Torus> words, Stream& stream) {
  using A = Arithmetic<typename P::Torus>;
  constexpr double units = P::noise_stddev * exp2(A::modulus_bits);
  constexpr unsigned step_bits = units > 0x1p41 ? static_cast<unsigned>(log2(units)) - 40 : 0;
  constexpr std::size_t spread_words = divide_up(step_bits, 64);
  constexpr unsigned scale_bits = units > 0x1p8 ? 20 : 52;
  constexpr auto scale = static_cast<std::int64_t>(units * exp2(1.0 * scale_bits - step_bits));
  constexpr unsigned shift = normal_fraction_bits + scale_bits;
  for_each_draw<3 + 2 * spread_words>(stream, divide_up(words.size(), 2), [&](std::size_t pair, const auto* uniform) {
    const auto normal = normal_pair(uniform);
    for (std::size_t i = 0; i < 2 && 2 * pair + i < words.size(); ++i) {
      Int128 noise = (static_cast<Int128>(normal[i]) * scale + (Int128{1} << (shift - 1))) >> shift;
      if constexpr (step_bits > 0) {
        const Uint128 spread = spread_words == 1 ? uniform[3 + i] : join_words(uniform + 3 + 2 * i);
        constexpr Uint128 step = Uint128{1} << step_bits;
        noise = static_cast<Int128>(static_cast<Uint128>(noise) * step + (spread & (step - 1)) - step / 2);
      }
      words[2 * pair + i] = A::add(words[2 * pair + i], A::from_integer(noise));
    }
  });
}

/// Noise uniform on [-B, B], with half weight on the two ends so that it takes a whole number of random bits.
template <class P>
void add_bounded_noise(std::span<typename P::Torus> words, Stream& stream) {
  using A = Arithmetic<typename P::Torus>;
  constexpr auto bound_bits = static_cast<unsigned>(log2(P::noise_bound) + A::modulus_bits);
  constexpr Uint128 bound = Uint128{1} << bound_bits;
  constexpr std::size_t per_item = divide_up(bound_bits + 2, 64);
  for_each_draw<per_item>(stream, words.size(), [&](std::size_t i, const auto* uniform) {
    const Uint128 bits = (per_item == 1 ? uniform[0] : join_words(uniform)) & (4 * bound - 1);
    words[i] = A::add(words[i], A::from_integer(static_cast<Int128>((bits + 1) / 2 - bound)));
  });
}

/// No coefficient of a secret lies above this, or below `least_coefficient`.
constexpr std::int32_t most_coefficient(const SecretShape& shape) {
  return shape.kind == SecretKind::gaussian ? gaussian_reach(sqrt(shape.variance)) : 1;
}

constexpr std::int32_t least_coefficient(const SecretShape& shape) {
  return shape.is_binary() ? 0 : -most_coefficient(shape);
}

/// 2^63 times the probability that a discrete Gaussian exceeds each size.
template <class Secret>
inline constexpr auto gaussian_tails = [] {
  constexpr auto most = static_cast<std::size_t>(most_coefficient(Secret::shape));
  std::array<double, most + 1> beyond{};
  for (std::size_t size = most; size > 0; --size) {
    const double exponent = square(static_cast<double>(size)) / (2 * Secret::shape.variance);
    beyond[size - 1] = beyond[size] + 2 * exp2(-exponent * std::numbers::log2e);
  }
  std::array<std::uint64_t, most> tails{};
  for (std::size_t size = 0; size < most; ++size) {
    tails[size] = static_cast<std::uint64_t>(beyond[size] / (1 + beyond[0]) * 0x1p63);
  }
  return tails;
}();

/// A discrete Gaussian from one uniform word, by scanning the whole table.
template <class Distribution>
std::int64_t discrete_gaussian(std::uint64_t uniform) {
  std::uint64_t size = 0;
  for (const std::uint64_t tail : gaussian_tails<Distribution>) size += ((uniform >> 1U) - tail) >> 63U;
  return static_cast<std::int64_t>((size ^ bit_mask(uniform)) - bit_mask(uniform));
}

/// The noise of P in units of its modulus, in the form of a secret's distribution.
template <class P>
struct NoiseInUnits {
  static constexpr SecretShape shape{SecretKind::gaussian, 0,
                                     square(P::noise_stddev* exp2(Arithmetic<typename P::Torus>::modulus_bits))};
};

/// Adds the noise of the LWE or ring struct P to each word.
template <class P>
void add_noise(std::span<typename P::Torus> words, Stream& stream) {
  using A = Arithmetic<typename P::Torus>;
  if constexpr (HasBound<P>) {
    add_bounded_noise<P>(words, stream);
  } else if constexpr (SampleTraits<P>::shape(0).noise_kind == NoiseKind::discrete_gaussian) {
    for_each_draw<1>(stream, words.size(), [&](std::size_t i, const std::uint64_t* uniform) {
      words[i] = A::add(words[i], A::from_integer(discrete_gaussian<NoiseInUnits<P>>(*uniform)));
    });
  } else {
    add_gaussian_noise<P>(words, stream);
  }
}

/// Whether coefficients of size 0 or 1 keep to the blocks and the cap of their distribution. Only that answer depends
/// on them.
template <class Secret>
bool keeps_weight(std::span<const std::int32_t> coefficients) {
  constexpr SecretShape shape = Secret::shape;
  if constexpr (!shape.capped) return true;
  std::int64_t weight = 0;
  std::int64_t crowded = 0;
  for (std::size_t first = 0; first < coefficients.size(); first += shape.block) {
    std::int64_t own = 0;
    for (const std::int32_t coefficient : coefficients.subspan(first, shape.block)) own += coefficient & 1;
    weight += own;
    crowded |= 1 - own;
  }
  return (crowded | (static_cast<std::int64_t>(shape.heaviest(coefficients.size())) - weight)) >= 0;
}

/// Whether the samplers draw just this distribution. The models would trust any other, and rate a key that is not
/// drawn.
constexpr bool is_sampled(const SecretShape& shape) {
  const auto has_moments = [&](const SecretShape& other) {
    return shape.mean == other.mean && shape.variance == other.variance && shape.block == other.block;
  };
  switch (shape.kind) {
    case SecretKind::binary: return has_moments(secret::Binary::shape);
    case SecretKind::ternary: return has_moments(secret::Ternary::shape);
    case SecretKind::block_binary: return has_moments(SecretShape::of_blocks(shape.block));
    case SecretKind::gaussian: break;
  }
  return shape.mean == 0 && shape.variance > 0 && shape.variance <= square(widest_gaussian) && shape.block == 1 &&
         !shape.capped;
}

template <class Secret>
void draw_secret(std::span<std::int32_t> coefficients, Stream& stream) {
  static_assert(is_sampled(Secret::shape),
                "only the distributions in tfhepp2::secret can be generated. Bring a key of another with "
                "from_coefficients");
  constexpr std::size_t block = Secret::shape.block;
  for_each_draw<1>(stream, coefficients.size() / block, [&](std::size_t i, const std::uint64_t* uniform) {
    if constexpr (block > 1) {
      const std::uint64_t pattern = multiply_high(*uniform, block + 1);
      for (std::size_t j = 0; j < block; ++j)
        coefficients[i * block + j] = static_cast<std::int32_t>(((pattern ^ j) - 1) >> 63U);
      return;
    }
    std::uint64_t value = 0;
    if constexpr (Secret::shape.kind == SecretKind::binary) {
      value = *uniform & 1U;
    } else if constexpr (Secret::shape.kind == SecretKind::ternary) {
      value = multiply_high(*uniform, 3) - 1;
    } else if constexpr (Secret::shape.kind == SecretKind::gaussian) {
      value = static_cast<std::uint64_t>(discrete_gaussian<Secret>(*uniform));
    }
    coefficients[i] = static_cast<std::int32_t>(value);
  });
}

/// The time shows how many keys were thrown away, which says nothing of the one that is kept.
template <class Secret>
void sample_secret(std::span<std::int32_t> coefficients, Stream& stream) {
  draw_secret<Secret>(coefficients, stream);
  while (!keeps_weight<Secret>(coefficients)) draw_secret<Secret>(coefficients, stream);
}

}  // namespace tfhepp2::detail
