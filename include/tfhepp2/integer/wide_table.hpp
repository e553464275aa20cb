#pragma once

// A table over the blocks of integers, whatever their types, and the choice of the method that applies it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/wide_integer.hpp"
#include "tfhepp2/lut/tree_lookup.hpp"
#include "tfhepp2/lut/vertical_packing.hpp"
#include "tfhepp2/params/cost_model.hpp"
#include "tfhepp2/scheme/block_engine.hpp"

namespace tfhepp2::detail {

/// The widest input that the tree method takes, with the default server key, and the widest of all.
inline constexpr unsigned tree_table_bits = 8;
inline constexpr unsigned widest_table_bits = 16;

/// Whether a method fails no more often than the set, or than 2^-128.
template <class P>
constexpr bool reliable(double log2_rate) {
  return log2_rate <= std::max(log2_failure<P>, -128.0) + 1e-6;  // the set's own rate may be summed in another order
}

/// The bits of each input block. Together, the first block's lowest, they are the index of an entry.
struct TableInputs {
  std::vector<unsigned> block_bits;

  [[nodiscard]] unsigned bits() const { return std::accumulate(block_bits.begin(), block_bits.end(), 0U); }

  /// A tree reads two blocks at a time.
  [[nodiscard]] std::vector<unsigned> radices() const {
    std::vector<unsigned> result(divide_up(block_bits.size(), 2), 1);
    for (std::size_t i = 0; i < block_bits.size(); ++i) result[i / 2] <<= block_bits[i];
    return result;
  }
};

template <class P>
struct CircuitRing {
  using Type = typename P::Ring;
};
template <HasCircuitSet P>
struct CircuitRing<P> {
  using Type = typename P::CircuitSet::Ring;
};

/// Both methods leave each output digit at four times a block's scale, where its noise matters 16 times less. A last
/// bootstrap makes a clean block of it.
template <class P, bool Hidden>
class WideTable {
  static_assert(HasTrace<P>, "tables on integers need a set with a TraceGadget, such as params::Integers");
  using Ring = typename P::Ring;
  using Torus = typename Ring::Torus;
  using Sample = OutputTlwe<P>;
  using Trace = typename TraceOf<P>::Key;
  using PackedRing = typename CircuitRing<P>::Type;

 public:
  using Packed = PackedTable<PackedRing, std::conditional_t<Hidden, Trlwe<PackedRing>, PolynomialOf<PackedRing>>>;
  /// For each output, its digit at each index.
  using Planes = std::vector<std::vector<std::uint8_t>>;
  static constexpr TreeOptions tree_options{.output_bits = 2};

  static auto tree_function(const TableInputs& inputs, const Planes& planes) {
    return [&planes, radices = inputs.radices()](std::span<const unsigned> digits, std::size_t output) {
      std::size_t index = 0;
      for (std::size_t i = digits.size(); i-- > 0;) index = index * radices[i] + digits[i];
      return planes[output][index];
    };
  }

  static PackedTable<PackedRing> packed(const TableInputs& inputs, const Planes& planes) {
    return {inputs.bits(), planes.size(), [&](std::size_t index, std::size_t output) {
              return encode<typename PackedRing::Torus, 2>(planes[output][index]);
            }};
  }

  /// A clear table, in every method that takes it. Throws `RangeError` if the set is too noisy for all of them.
  WideTable(TableInputs inputs, const Planes& planes);

  /// A table in one given form.
  template <class Form>
    requires(Hidden)
  WideTable(TableInputs inputs, std::size_t outputs, Form form) : inputs_(std::move(inputs)), outputs_(outputs) {
    adopt(std::move(form));
    require_method();
  }

  [[nodiscard]] const std::optional<Tree<P>>& tree() const { return tree_; }
  [[nodiscard]] const std::optional<Packed>& packed() const { return packed_; }

  /// The clean blocks of each output, for each item's input blocks.
  [[nodiscard]] std::vector<Sample> apply(const BlockEngine<P>& engine, std::span<const Block<P>* const> in) const;

 private:
  static PolynomialOf<Ring> cleaning_vector() {
    return make_test_vector<Ring, 2>([](unsigned m) { return encode<Torus, 4>(m); });
  }

  void adopt(Tree<P> tree) {
    const DefaultFloatingPoint environment;
    if (reliable<P>(tree.template log2_failure<Trace>(noise_model::linear(noise::bootstrap<P>, 5))))
      tree_ = std::move(tree);
  }

  void adopt(Packed table) {
    const DefaultFloatingPoint environment;
    using Keys = CircuitKeys<P>;
    if (reliable<P>(std::max(Keys::log2_into_failure, Keys::log2_back_failure(inputs_.bits()))))
      packed_ = std::move(table);
  }

  void require_method() const {
    if (!tree_ && !packed_)
      throw RangeError("this parameter set is too noisy for this table: it would fail more often than the set does");
  }

  /// In rotations of the set, without the last bootstraps.
  [[nodiscard]] double packing_cost() const {
    double cost = inputs_.bits() - static_cast<double>(inputs_.block_bits.size());
    if constexpr (HasCircuitSet<P>)
      cost += inputs_.bits() * cost_model::of<typename P::CircuitSet>.batch_time / cost_model::of<P>.batch_time;
    return cost;
  }

  void apply_tree(const BlockEngine<P>& engine, std::span<Sample> out, std::span<const Block<P>* const> in) const {
    const std::size_t blocks = inputs_.block_bits.size();
    const std::size_t count = in.size() / blocks;
    const std::size_t each = divide_up(blocks, 2);
    std::vector<Sample> digits(count * each);
    for (std::size_t i = 0; i < in.size(); ++i) {
      const std::size_t block = i % blocks;
      digits[i / blocks * each + block / 2].add_scaled(in[i]->sample,
                                                       block % 2 == 0 ? 1 : 1 << inputs_.block_bits[block - 1]);
    }
    engine.with_workspace(out.size() + (tree_ ? count * tree_->rotations() : 0), [&](Workspace& workspace) {
      if (tree_) {
        tree_lookup(out, engine.key(), engine.trace_key(), digits, *tree_, workspace);
        return bootstrap<P>(out, engine.key(), out, cleaning_vector(), workspace);
      }
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = digits[i / outputs_];
      bootstrap<P>(
          out, engine.key(), out,
          [&](Trlwe<Ring>& accumulator, std::size_t i) { load_table(accumulator, direct_[i % outputs_]); }, workspace);
    });
  }

  void apply_packed([[maybe_unused]] const BlockEngine<P>& engine, [[maybe_unused]] std::span<Sample> out,
                    [[maybe_unused]] std::span<const Block<P>* const> in) const {
    if constexpr (HasCircuitSet<P>) {
      const auto& keys = engine.circuit_keys();
      const auto has_two = [&](std::size_t i) { return inputs_.block_bits[i % inputs_.block_bits.size()] == 2; };
      const std::size_t bit_count = in.size() / inputs_.block_bits.size() * inputs_.bits();
      engine.with_workspace(2 * bit_count - in.size() + out.size(), [&](Workspace& workspace) {
        const auto bits = keys.to_bits(engine.key(), in, has_two, workspace);
        const auto selected = workspace.borrow<Tlwe<Extracted<PackedRing>>>(out.size());
        vertical_lookup(selected, keys.selectors(keys.into, bits, workspace), require_key(packed_, "no packed table"),
                        workspace);
        keys.to_blocks(out, engine.key().rotation, selected, cleaning_vector(), workspace);
      });
    }
  }

  TableInputs inputs_;
  std::size_t outputs_;
  std::vector<PolynomialOf<Ring>> direct_;
  std::optional<Tree<P>> tree_;
  std::optional<Packed> packed_;
};

template <class P, bool Hidden>
WideTable<P, Hidden>::WideTable(TableInputs inputs, const Planes& planes)
    : inputs_(std::move(inputs)), outputs_(planes.size()) {
  if (inputs_.block_bits.size() <= 2) {
    for (const auto& plane : planes)
      direct_.push_back(
          make_test_vector<Ring, 4>([&](unsigned m) { return encode<Torus, 4>(plane[m % plane.size()]); }));
    return;
  }
  for (const bool prune : {true, false}) {
    if (tree_ || inputs_.bits() > tree_table_bits) break;
    adopt(Tree<P>(inputs_.radices(), outputs_, tree_function(inputs_, planes), {.output_bits = 2, .prune = prune}));
  }
  if constexpr (HasCircuitSet<P>) adopt(packed(inputs_, planes));
  require_method();
}

template <class P, bool Hidden>
std::vector<OutputTlwe<P>> WideTable<P, Hidden>::apply(const BlockEngine<P>& engine,
                                                       std::span<const Block<P>* const> in) const {
  const DefaultFloatingPoint environment;
  const std::size_t blocks = inputs_.block_bits.size();
  const std::size_t count = in.size() / blocks;
  std::vector<Sample> out(count * outputs_);
  const bool by_packing =
      packed_ && (!tree_ || (engine.keys() != Keys::none && packing_cost() < static_cast<double>(tree_->rotations())));
  const std::size_t together = (by_packing ? 4 : 16) * engine.threads();
  for (std::size_t first = 0; first < count; first += together) {
    const auto inputs = in.subspan(first * blocks, std::min(together, count - first) * blocks);
    const auto results = std::span(out).subspan(first * outputs_, inputs.size() / blocks * outputs_);
    by_packing ? apply_packed(engine, results, inputs) : apply_tree(engine, results, inputs);
  }
  return out;
}

}  // namespace tfhepp2::detail
