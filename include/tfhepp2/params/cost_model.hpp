#pragma once

// Predicted sizes and times of a set. The times are a least-squares fit to this library's AVX-512 kernels on one core
// of an AMD EPYC (Zen 4); docs/parameters.md has the method. They rank sets well, and are no promise for another
// machine.

#include <algorithm>
#include <cstddef>

#include "tfhepp2/base/math.hpp"
#include "tfhepp2/params/limb_shape.hpp"
#include "tfhepp2/params/noise_model.hpp"
#include "tfhepp2/params/set.hpp"
#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2::detail {

inline constexpr double transform_seconds = 0.080e-9;  ///< for each coefficient and each bit of the degree
inline constexpr double product_seconds = 0.129e-9;    ///< for each coefficient of a product in the Fourier domain
inline constexpr double streamed_bytes = 18e9;         ///< of a key, in a second

}  // namespace tfhepp2::detail

namespace tfhepp2::cost_model {

/// Sizes are in bytes, and times in seconds per bootstrap.
struct Cost {
  double stored_bytes = 0;
  double memory_bytes = 0;
  double single_time = 0;
  double batch_time = 0;

  friend constexpr Cost operator+(const Cost& a, const Cost& b) {
    return {a.stored_bytes + b.stored_bytes, a.memory_bytes + b.memory_bytes, a.single_time + b.single_time,
            a.batch_time + b.batch_time};
  }
};

/// A blind rotation whose key has `key_count` TRGSW samples.
constexpr Cost rotation(const RotationShape& shape, std::size_t key_count) {
  const auto degree = static_cast<double>(shape.ring.degree);
  const auto columns = static_cast<double>(shape.ring.rank() + 1);
  const double rows = columns * shape.gadget.levels;
  const double bits = shape.ring.lwe.modulus_bits;
  const bool prime = bits != 32 && bits != 64 && bits != 128;
  const double word = !prime ? bits / 8 : bits <= 30 ? 4 : 8;
  const auto keys = static_cast<double>(key_count);
  const auto steps = static_cast<double>(detail::divide_up(shape.lwe.dimension, shape.unfolding));
  const double stored = keys * rows * degree * word;
  if (prime) {  // by the NTT: a rough figure, for two products to a key coefficient
    const double time =
        0.022e-9 * word * degree * steps * ((rows + columns) * detail::log2(degree) + 4 * rows * columns);
    return {stored, stored * columns, time, time};
  }
  if (shape.ring.by_limbs) {  // where an unfolded step shares nothing
    const detail::LimbShape limbs(shape.ring.degree, static_cast<std::size_t>(rows), shape.gadget.base_bits);
    const double inputs = rows * limbs.parts;
    const double outputs = columns * limbs.count;
    const double memory = keys * inputs * outputs * degree * 8;
    const double time = keys * degree *
                        (detail::transform_seconds * (inputs + outputs) * detail::log2(degree) +
                         detail::product_seconds * inputs * outputs);
    return {stored, memory, std::max(time, memory / detail::streamed_bytes), time};
  }
  if (shape.ring.exact_products) {
    const double product = detail::exp2(detail::log2(3) * detail::log2(degree)) * (word > 8 ? 5e-9 : 2e-9);
    const double time = keys * rows * columns * product;
    return {stored, stored * columns, time, time};
  }
  const double memory = keys * rows * columns * degree * (shape.gadget.key_words == KeyWords::trimmed ? 6 : 8);
  const double multiplications =
      shape.unfolding == 1 && !shape.blockwise ? keys * rows * columns : (keys + steps) * rows * columns + keys;
  const bool wide = word == 8 && !detail::narrows_accumulator(shape);
  const double per_coefficient = detail::transform_seconds * steps * (rows + columns) * detail::log2(degree) +
                                 detail::product_seconds * multiplications + (wide ? 0.23e-9 * steps * columns : 0) +
                                 (shape.compensation == Compensation::mean ? 1.5e-9 * steps * columns : 0);
  // A step's part of the key should share the second-level cache with the next step's.
  const double spilled = memory > 500e3 * steps ? memory - 500e3 * steps : 0;
  const double arithmetic = degree * shape.extension * per_coefficient + 0.0043e-9 * spilled;
  // Alone, a rotation streams its key while it computes, and the two overlap all but perfectly.
  const double streaming = memory / detail::streamed_bytes;
  const double single =
      detail::sqrt(detail::sqrt(detail::square(arithmetic * arithmetic) + detail::square(streaming * streaming)));
  return {stored, memory, single, arithmetic};
}

constexpr Cost key_switch(const LweShape& from, const LweShape& to, const GadgetShape& gadget) {
  const double rows = static_cast<double>(from.dimension) * gadget.levels;
  const double word = to.modulus_bits / 8;
  if (gadget.key_rows == KeyRows::through_ring) {
    const std::size_t degree = detail::switch_ring_degree(to.dimension);
    const auto coefficients = static_cast<double>(detail::round_up(from.dimension, degree) * gadget.levels);
    const double time = coefficients * (detail::transform_seconds * detail::log2(static_cast<double>(degree)) +
                                        2 * detail::product_seconds + 0.3e-9);
    return {coefficients * word, coefficients * 16, time + coefficients * 16 / detail::streamed_bytes, time};
  }
  const auto row_bytes = static_cast<std::size_t>(static_cast<double>(to.dimension + 1) * word);
  const double full = rows * static_cast<double>(detail::round_up(row_bytes, 256));
  const auto copies = static_cast<double>(gadget.rows_per_level());
  const double stored = rows * copies * word;
  const double digits = rows * 3e-9;
  if (gadget.key_words == KeyWords::compressed) return {stored, stored, digits + full / 20e9, digits + full / 20e9};
  if (copies > 1) return {stored, full * copies, digits + full / 15e9, digits + full / 15e9};
  const bool trimmed = gadget.key_words == KeyWords::trimmed;
  const double memory = trimmed ? 0.75 * full : full;
  const double arithmetic = full * (trimmed ? 0.0075e-9 : 0.0065e-9);
  return {stored, memory, digits + arithmetic + memory / 22e9, digits + arithmetic};
}

constexpr Cost key_switch(const SetShape& set) {
  return key_switch(set.rotation.ring.lwe, set.rotation.lwe, set.key_switch);
}

constexpr Cost bootstrap(const SetShape& set, std::size_t key_count) {
  return rotation(set.rotation, key_count) + key_switch(set);
}

/// The rotation of a parameter set: what its tag states as `cost(shape)`, or else one product for each of its samples.
template <class P>
inline constexpr Cost rotation_of = [] {
  using Tag = typename detail::RotationTraits<P>::Strategy;
  if constexpr (requires { Tag::cost(rotation_shape<P>); }) return Cost{Tag::cost(rotation_shape<P>)};
  return rotation(rotation_shape<P>, detail::RotationTraits<P>::key_count);
}();

/// A whole bootstrap of a parameter set.
template <class P>
inline constexpr Cost of = rotation_of<P> + key_switch(set_shape<P>);

}  // namespace tfhepp2::cost_model
