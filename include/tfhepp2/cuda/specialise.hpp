#pragma once

// Which instances of the kernels a parameter set takes.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tfhepp2/backend/device.hpp"
#include "tfhepp2/cuda/compile.hpp"
#include "tfhepp2/params/noise_model.hpp"

namespace tfhepp2::detail::cuda {

using kernels::Shape;
using kernels::Tiling;

/// Why there are no kernels for a set, or null.
constexpr const char* refusal(const UntypedSet& set) {
  const RotationShape& rotation = set.shape.rotation;
  const GadgetShape& key_switch = set.shape.key_switch;
  if (rotation.ring.lwe.modulus_bits != 64 || rotation.ring.exact_products)
    return "its ring is not on the 64-bit torus, with products by FFT";
  if (rotation.ring.degree < 256 || rotation.ring.degree > 4096) return "its ring degree is not from 256 to 4096";
  if (rotation.lwe.modulus_bits > 32 || rotation.lwe.dimension > 2047)
    return "its LWE samples have over 32 bits a word, or over 2047 words in a mask";
  if (set.shape.order != Order::key_switch_first) return "it has Order::rotation_first";
  if (!set.has_plain_rotation || (!rotation.blockwise && rotation.unfolding > 3))
    return "its rotation is none of Cggi<>, Unfolded<2>, Unfolded<3> and Blockwise";
  if (rotation.gadget.base_bits > 30 || key_switch.bits() > 30)
    return "a digit of its rotation, or all those of its key switch, have over 30 bits";
  if (key_switch.key_rows == KeyRows::per_value) return "its key switch has KeyRows::per_value";
  return nullptr;
}

constexpr Shape shape_of(const UntypedSet& set) {
  const RotationShape& rotation = set.shape.rotation;
  const GadgetShape& key_switch = set.shape.key_switch;
  const unsigned word_bits = narrows_accumulator(rotation) ? 32 : 64;
  const auto rarity = [&](const SecretShape& secret) {
    return set.shape.compensation == Compensation::mean && secret.is_binary() ? secret.block + 1 : 0;
  };
  const bool is_through_ring = key_switch.key_rows == KeyRows::through_ring;
  // Two passes do eight stages, and the tail the rest. The many parts of an extended rotation leave no registers for
  // one.
  const unsigned point_bits = exact_log2(rotation.ring.degree / 2);
  const unsigned tail_bits = point_bits > 8 && point_bits <= 10 && rotation.extension <= 2 ? point_bits - 8 : 0;
  return {.point_bits = point_bits,
          .rank = static_cast<std::uint32_t>(rotation.ring.rank()),
          .dimension = static_cast<std::uint32_t>(rotation.lwe.dimension),
          .base_bits = rotation.gadget.base_bits,
          .levels = rotation.gadget.levels,
          .has_symmetric_ties = has_symmetric_ties(rotation.gadget.base_bits, word_bits - rotation.gadget.bits()),
          .word_bits = word_bits,
          .step_bits = rotation.unfolding,
          .is_blockwise = rotation.blockwise,
          .parts = rotation.extension,
          .theta = rotation.theta,
          .marks = set.marks,
          .switch_base_bits = key_switch.base_bits,
          .switch_levels = key_switch.levels,
          .switch_point_bits = is_through_ring ? exact_log2(switch_ring_degree(rotation.lwe.dimension) / 2) : 0,
          .ring_rarity = rarity(rotation.ring.lwe.secret),
          .lwe_rarity = rarity(rotation.lwe.secret),
          .tail_bits = tail_bits};
}

/// For a block of so many inputs, which may have so much shared memory. It has 256 threads, each of which may then have
/// all 255 registers. The ring of a streamed product takes up to 64 KB of the shared memory that is left.
constexpr Tiling tiling_of(const Shape& shape, std::uint32_t inputs, std::uint32_t shared_bytes) {
  Tiling tiling{.accumulators = inputs * shape.parts, .threads = 256, .pass_bits = 4, .ahead = 0};
  if (tiling.accumulators == 1) {
    // One small accumulator has too few items of 16 points to keep a processor busy.
    if (shape.points() <= 256) tiling.pass_bits = 3;
    // A lone product holds its part of the key twice, which for 16 entries is 128 registers.
    const std::uint32_t entries = (shape.rows() * shape.columns()) << shape.tail_bits;
    if (entries <= 16 && shape.points() >> shape.tail_bits <= tiling.threads) return tiling;
  }
  const std::uint32_t room = shared_bytes - std::min(rotation_needs(shape, tiling).shared_bytes, shared_bytes);
  tiling.ahead = std::max(std::min(room, 64U << 10U) / (16 * shape.columns() * tiling.threads), 2U);
  return tiling;
}

/// Whether such blocks fit, and are faster than smaller ones. For that their ring must hide the time of a read, which
/// takes four rows, and a thread's rows, sums and two monomials must stay in its registers, which have room for 44
/// complex numbers.
constexpr bool has_blocks_of(const Shape& shape, std::uint32_t inputs, std::uint32_t shared_bytes) {
  const Tiling tiling = tiling_of(shape, inputs, shared_bytes);
  const std::uint32_t numbers = tiling.accumulators * ((shape.rows() << shape.tail_bits) + shape.columns() + 2);
  return rotation_needs(shape, tiling).shared_bytes <= shared_bytes &&
         (inputs == 1 || (tiling.ahead >= 4 && numbers <= 44));
}

/// The sizes of block to try. Three inputs leave threads idle, so they are only for where four do not fit.
constexpr std::array<std::uint32_t, 3> block_inputs(const Shape& shape, std::uint32_t shared_bytes) {
  return {1, 2, has_blocks_of(shape, 4, shared_bytes) ? 4U : 3U};
}

// The kernels by name.

template <class Numbers>
std::string listed(const Numbers& numbers) {
  std::string text;
  for (const std::uint32_t number : std::bit_cast<std::array<std::uint32_t, sizeof numbers / 4>>(numbers))
    text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

inline std::string spelled(const Shape& shape) { return "Shape{" + listed(shape) + "}"; }

inline KernelName transform_kernel(std::uint32_t point_bits, std::uint32_t tail_bits, std::uint32_t step) {
  return {"TransformKey<" + listed(std::array{point_bits, tail_bits, step}) + ">", "transform_key",
          kernels::transform_needs(point_bits)};
}

inline KernelName rotation_key_kernel(const Shape& shape) {
  return transform_kernel(shape.point_bits, shape.tail_bits, shape.step_polynomials());
}

inline KernelName switch_key_kernel(const Shape& shape) { return transform_kernel(shape.switch_point_bits, 0, 1); }

inline KernelName combine_kernel(const Shape& shape) {
  return {"Combine<" + spelled(shape) + ">", "combine", kernels::combine_needs};
}

inline KernelName switch_kernel(const Shape& shape) {
  if (shape.switch_point_bits > 0)
    return {"RingSwitch<" + spelled(shape) + ">", "ring_switch", ring_switch_needs(shape)};
  return {"TableSwitch<" + spelled(shape) + ">", "table_switch", table_switch_needs(shape)};
}

inline KernelName rotation_kernel(const Shape& shape, const Tiling& tiling) {
  return {"Rotate<" + spelled(shape) + ", Tiling{" + listed(tiling) + "}>", "rotate", rotation_needs(shape, tiling)};
}

/// A set on one kind of device.
struct Specialised {
  Shape shape;
  std::vector<Tiling> tilings;  ///< those that fit, by rising size

  /// For blocks that may have so much shared memory. Throws `DeviceError` if the set has no kernels there.
  static Specialised of(const UntypedSet& set, std::uint32_t shared_bytes) {
    const std::string start = "CUDA has no kernels for this parameter set: ";
    if (const char* reason = refusal(set)) throw DeviceError(start + reason);
    Specialised own{shape_of(set), {}};
    for (const std::uint32_t inputs : block_inputs(own.shape, shared_bytes)) {
      if (has_blocks_of(own.shape, inputs, shared_bytes))
        own.tilings.push_back(tiling_of(own.shape, inputs, shared_bytes));
    }
    if (own.tilings.empty() || switch_kernel(own.shape).needs.shared_bytes > shared_bytes)
      throw DeviceError(start + "one sample takes more than the device's " + std::to_string(shared_bytes) +
                        " bytes of shared memory");
    return own;
  }

  /// The rotations that fill so many processors with the largest blocks.
  [[nodiscard]] std::size_t batch(std::size_t processors) const {
    return processors * tilings.back().accumulators / shape.parts;
  }

  /// All that it launches, those that take longest to compile first.
  [[nodiscard]] std::vector<KernelName> kernel_names() const {
    std::vector<KernelName> names;
    names.reserve(tilings.size() + 4);
    for (const Tiling& tiling : tilings) names.push_back(rotation_kernel(shape, tiling));
    names.insert(names.end(), {switch_kernel(shape), combine_kernel(shape), rotation_key_kernel(shape)});
    if (shape.switch_point_bits > 0) names.push_back(switch_key_kernel(shape));
    return names;
  }
};

}  // namespace tfhepp2::detail::cuda
